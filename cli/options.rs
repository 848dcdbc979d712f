//! The options that say how a program is run.

use std::path::Path;
use std::time::Duration;

use clap::builder::FalseyValueParser;
use clap::{Args, ValueEnum};
use ribo::data::{Encoding, ReadOptions};
use ribo::language::Task;
use ribo::{Error, Grants, Kind, Limits, Loop, Loops, Policy, Program, Run, codes};
use ribo_engine::runtime::Access;

use crate::context::Context;
use crate::terminal::{Terminal, progress};
use crate::watchdog::{RAISE_TIMEOUT, Watchdog};

#[derive(Args)]
pub struct Execution {
    /// How the program is executed
    #[arg(long, value_enum, default_value_t)]
    tier: Tier,
    /// Run it even if the store has its result from an earlier run
    #[arg(long, env = "RIBO_NO_MEMO", hide_env_values = true, value_parser = FalseyValueParser::new())]
    no_memo: bool,
    /// The adaptive loops that run, by name or number, with commas; or all, or none [default: heat,window,window_width]
    #[arg(long, value_name = "LIST", value_parser = loops, help_heading = TUNING)]
    loops: Option<Loops>,
    /// How much native code stays loaded [default: 32M]
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = TUNING)]
    code_cache: Option<usize>,

    /// The step budget [default: none; for a bundle 1000000000]
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Limits")]
    steps: Option<u64>,
    /// The logical depth [default: room for 100,000 nested calls]
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Limits")]
    depth: Option<u64>,
    #[command(flatten)]
    pub resources: Resources,

    /// Let it read these paths of the tree, where * is any text
    #[arg(long, value_name = "GLOB", help_heading = GRANTS)]
    allow_read: Vec<String>,
    /// Let it write these paths
    #[arg(long, value_name = "GLOB", help_heading = GRANTS)]
    allow_write: Vec<String>,
    /// Let it call the handlers at these paths
    #[arg(long, value_name = "GLOB", help_heading = GRANTS)]
    allow_call: Vec<String>,
}

/// The limits that hold for compiling as well as for running.
#[derive(Args)]
pub struct Resources {
    /// The limit on memory, such as 64M or 2G [default: 4G; for a bundle 1G]
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Limits")]
    memory: Option<usize>,
    /// The wall-clock limit [default: none; for a bundle 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    timeout: Option<Duration>,
}

const TUNING: &str = "The tier auto";
const GRANTS: &str = "Grants (without any, a source has all of the tree's data, and a bundle none)";

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Tier {
    /// Interpret, and compile what gets hot
    #[default]
    Auto,
    /// Only interpret
    Interp,
    /// Compile before running, and interpret only what cannot be compiled
    Native,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Json,
    Jsonl,
    Csv,
    Cbor,
}

#[derive(Clone, Copy, ValueEnum)]
enum InputFormat {
    Json,
    Jsonl,
    Csv,
    Tsv,
    Lines,
}

impl Resources {
    /// The defaults for a kind of program, with these options in their place.
    pub fn for_kind(&self, kind: Kind) -> Limits {
        let default = kind.default_limits();
        let (memory, timeout) = (self.memory.or(default.memory), self.timeout.or(default.timeout));
        Limits { memory, timeout, ..default }
    }

    /// Does the compiler's `work` on the program at `path`, within these limits.
    pub fn compile<T>(
        &self,
        path: &Path,
        work: impl FnOnce(&Task) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let task = Task::compiling(self.for_kind(Kind::of_file(path)));
        let _watchdog = Watchdog::start(task.limits_of_part().timeout);
        work(&task).map_err(explained)
    }
}

/// If a limit on memory or time is the cause, names the option that raises it.
pub fn explained(mut error: Error) -> Error {
    if let Error::Failed(failure) = &mut error {
        failure.diagnostic.help = raising(failure.fault.code()).or(failure.diagnostic.help.take());
    }
    error
}

fn raising(code: &str) -> Option<String> {
    match code {
        codes::MEMORY_EXHAUSTED => Some("raise the limit with `--memory SIZE`".into()),
        codes::TIMEOUT => Some(RAISE_TIMEOUT.into()),
        _ => None,
    }
}

/// For the commands that read data files.
#[derive(Args)]
pub struct DataFiles {
    /// The format of data files [default: what each one's name or start shows]
    #[arg(long, value_enum, value_name = "FORMAT")]
    input: Option<InputFormat>,
    /// The encoding of data files without a byte order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
}

impl DataFiles {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            format: self.input.map(Into::into),
            encoding: self.encoding.unwrap_or_default(),
            progress: progress::on_terminal(),
            on_warning: Some(Terminal::show),
            ..ReadOptions::default()
        }
    }
}

impl Execution {
    /// The defaults for a kind of program, with these options in their place.
    pub fn for_kind(&self, kind: Kind) -> Run {
        let default = Run::new(kind);
        let limits = Limits {
            steps: self.steps.or(default.limits.steps),
            depth: self.depth.or(default.limits.depth),
            ..self.resources.for_kind(kind)
        };
        let [read, write, call] =
            [&self.allow_read, &self.allow_write, &self.allow_call].map(Vec::clone);
        let named = Grants { read, write, call, content: false };
        let grants = if named == Grants::default() { default.grants } else { named };
        let policy = Policy {
            loops: self.loops.unwrap_or(default.tuning.policy.loops),
            code_cache: self.code_cache.unwrap_or(default.tuning.policy.code_cache),
            ..default.tuning.policy
        };
        Run {
            tier: self.tier.into(),
            tuning: policy.into(),
            limits,
            grants,
            memoizes: !self.no_memo,
            ..default
        }
    }

    /// Loads a program, and shows its warnings. The time that this uses is missing from its run.
    pub fn load(&mut self, path: &Path, context: &mut Context) -> Result<Program, Error> {
        let store = context.optional_store()?;
        if Kind::of_file(path) == Kind::Bundle {
            context.terminal.out.distrust();
        }
        let (program, left) = self.resources.compile(path, |task| {
            Ok((Program::load_within(path, &store, task)?, task.limits_left()))
        })?;
        self.resources.timeout = left.timeout;
        context.terminal.report(program.warnings());
        Ok(program)
    }

    /// If a limit or a grant stopped the program, names the option that would let it go on.
    pub fn explain(&self, error: &mut Error) {
        let Error::Failed(failure) = error else { return };
        let raise = |option| Some(format!("raise the limit with `{option}`"));
        failure.diagnostic.help = match failure.fault.code() {
            codes::BUDGET_EXHAUSTED => raise("--steps N"),
            code @ (codes::MEMORY_EXHAUSTED | codes::TIMEOUT) => raising(code),
            codes::DEPTH_EXCEEDED if failure.fault.is_containable() && self.depth.is_some() => {
                raise("--depth N")
            }
            codes::DEPTH_EXCEEDED if !failure.fault.trace().is_empty() => Some(
                "look for a recursion that does not end; loops and tail calls use no stack".into(),
            ),
            _ => Access::refused_by(&failure.fault)
                .map(|access| format!("allow it with `--allow-{access} GLOB`")),
        };
    }
}

impl From<Tier> for ribo::Tier {
    fn from(tier: Tier) -> Self {
        match tier {
            Tier::Auto => Self::Auto,
            Tier::Interp => Self::Interp,
            Tier::Native => Self::Native,
        }
    }
}

impl From<Format> for ribo::data::Format {
    fn from(format: Format) -> Self {
        match format {
            Format::Json => Self::Json,
            Format::Jsonl => Self::JsonLines,
            Format::Csv => Self::Csv,
            Format::Cbor => Self::Cbor,
        }
    }
}

impl From<InputFormat> for ribo::data::InputFormat {
    fn from(format: InputFormat) -> Self {
        match format {
            InputFormat::Json => Self::Json,
            InputFormat::Jsonl => Self::JsonLines,
            InputFormat::Csv => Self::Csv,
            InputFormat::Tsv => Self::Tsv,
            InputFormat::Lines => Self::Lines,
        }
    }
}

pub fn loops(text: &str) -> Result<Loops, String> {
    let named = |word: &str| {
        let numbered = || Loop::ALL.get(word.parse::<usize>().ok()?.checked_sub(1)?).copied();
        Loop::ALL.into_iter().find(|it| it.name() == word).or_else(numbered)
    };
    match text {
        "all" => Ok(Loops::ALL),
        "none" => Ok(Loops::NONE),
        _ => text.split(',').map(named).collect::<Option<_>>().ok_or_else(|| {
            format!("expected all, none, or some of {}", Loop::ALL.map(Loop::name).join(","))
        }),
    }
}

fn count(text: &str) -> Result<u64, &'static str> {
    let digits = text.replace('_', "");
    let scaled = || {
        let number = digits.parse::<f64>().ok()?;
        (number.fract() == 0.0 && (0.0..u64::MAX as f64).contains(&number)).then_some(number as u64)
    };
    digits.parse().ok().or_else(scaled).ok_or("expected a whole number, such as 5000 or 1e9")
}

/// Units are powers of 1024, and may be written `M`, `MB` or `MiB` in either case.
pub fn size(text: &str) -> Result<usize, &'static str> {
    let text = text.to_ascii_uppercase();
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = text[number.len()..].trim_end_matches("IB").trim_end_matches('B');
    let power = ["", "K", "M", "G", "T"].iter().position(|known| *known == unit);
    let bytes = power
        .zip(number.trim().parse::<f64>().ok())
        .map(|(power, n)| n * 1024_f64.powi(power as i32));
    bytes
        .filter(|bytes| *bytes >= 0.0)
        .map(|bytes| bytes as usize)
        .ok_or("expected a size, such as 64M or 2G")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("expected a number of seconds, such as 60 or 0.5")
}
