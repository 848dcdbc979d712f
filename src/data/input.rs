//! One argument: typed in place, or a file in one of the formats.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ribo_engine::runtime::value::{Array, Value};
use ribo_engine::{Fault, codes};
use ribo_frontend::Source;

use super::schema::{ANY, Form, Ty};
use super::{Problem, Progress, Reading, json, scalar, table};
use crate::Error;

pub enum Input<'a> {
    Typed(&'a str),
    File { name: &'a str, bytes: Vec<u8> },
}

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Json,
    JsonLines,
    /// With the separator to assume if the rows do not show one.
    Table(u8),
    Text,
}

impl<'a> Input<'a> {
    /// `@name` is a file of at most `limit` bytes, `@-` is standard input, and `@@` stands for `@`.
    pub fn gather(argument: &'a str, limit: Option<usize>) -> Result<Self, Error> {
        let path = match argument.strip_prefix('@') {
            Some(rest) if rest.starts_with('@') => return Ok(Self::Typed(rest)),
            Some(path) if !path.is_empty() => path,
            _ => return Ok(Self::Typed(argument)),
        };
        let name = if path == "-" { "<stdin>" } else { path };
        let limit = limit.map_or(u64::MAX, |limit| limit as u64);
        match read(path, limit).map_err(|error| Error::unreadable(name.as_ref(), &error))? {
            Some(bytes) => Ok(Self::File { name, bytes }),
            None => {
                let message = format!("{name} is larger than the {limit} bytes of memory allowed");
                Err(Fault::new(codes::MEMORY_EXHAUSTED, message).into())
            }
        }
    }

    /// `role` is what a message calls an input that is no file.
    pub fn read(
        self,
        role: &str,
        ty: Ty<'_>,
        progress: Option<&dyn Progress>,
    ) -> Result<Value, Error> {
        let (name, bytes) = match self {
            Self::File { name, bytes } => (name, bytes),
            Self::Typed(text) => {
                return scalar::typed(ty, text).map_err(|problem| {
                    let is_json = text.trim_start().starts_with(['[', '{', '"']);
                    let is_file = !is_json && Path::new(text).is_file();
                    let help = format!("to read the file, write `@{text}`");
                    let problem = if is_file { problem.help(help) } else { problem };
                    problem.into_error(role, is_json.then(|| Source::new("<argument>", text)))
                });
            }
        };
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let value = if is_malformed {
            let start = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            Err(Problem::new("the file is not in UTF-8")
                .at(start..start + 1)
                .help("save it as UTF-8"))
        } else {
            let report = |items| progress.into_iter().for_each(|it| it.advance(name, items));
            parse(&Reading::reporting(&report), ty, name, &text)
        };
        progress.inspect(|progress| progress.finish());
        value.map_err(|problem| problem.into_error(name, Some(Source::new(name, text))))
    }
}

/// `None` if there is more than `limit`.
fn read(path: &str, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let (source, size): (Box<dyn Read>, _) = if path == "-" {
        (Box::new(io::stdin().lock()), 0)
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        (Box::new(file), size)
    };
    if size > limit {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize)?;
    source.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= limit).then_some(bytes))
}

fn parse(reading: &Reading<'_>, ty: Ty<'_>, name: &str, text: &str) -> Result<Value, Problem> {
    let syntax = Syntax::of(name, ty.required(), text);
    let element = match ty.form {
        Form::Array(element) => Some(ty.part(*element)),
        Form::Any => Some(ty.part(ANY)),
        _ => None,
    };
    match (syntax, ty.form, element) {
        (Syntax::Json, Form::Text, _) if !text.trim_start().starts_with('"') => {
            Ok(Value::text(text)?)
        }
        (Syntax::Json, ..) if text.trim().is_empty() => Err(Problem::new("the file is empty")),
        (Syntax::Json, ..) => json::value(reading, ty, text, 0..text.len()).map_err(|problem| {
            let help = "a file with one value a line is named `.jsonl`";
            if json::has_lines(text) { problem.help(help) } else { problem.with_rows() }
        }),
        (_, Form::Option(optional), _) => {
            Ok(optional.some(parse(reading, ty.required(), name, text)?)?)
        }
        (_, Form::Text, _) | (Syntax::Text, Form::Any, _) => Ok(Value::text(text)?),
        (Syntax::JsonLines, _, Some(element)) => json::lines(reading, element, text),
        (Syntax::Table(separator), _, Some(row)) => {
            table::read(reading, row, text, separator).map(Value::from)
        }
        (Syntax::Table(separator), Form::Struct(_), _) => {
            match table::read(reading, ty, text, separator)? {
                rows if rows.len() == 1 => Ok(rows.at(0).owned()),
                rows => Err(Problem::new(format!("expected one row, found {}", rows.len()))),
            }
        }
        (Syntax::Table(_), ..) => Err(Problem::mismatch(ty, "a table")),
        (Syntax::Text, ..) if is_lines(ty) => {
            Ok(Array::collect(text.lines().map(Value::text))?.into())
        }
        (Syntax::Text | Syntax::JsonLines, ..) => scalar::typed(ty, text),
    }
}

impl Syntax {
    fn of(name: &str, ty: Ty<'_>, text: &str) -> Self {
        let extension = Path::new(name).extension().unwrap_or_default().to_ascii_lowercase();
        match (extension.to_str(), ty.form) {
            (Some("json"), _) => Self::Json,
            (Some("jsonl" | "ndjson"), _) => Self::JsonLines,
            (Some("csv"), _) => Self::Table(b','),
            (Some("tsv" | "tab"), _) => Self::Table(b'\t'),
            (Some("txt" | "log"), Form::Any) => Self::Text,
            (Some("txt" | "log"), _) if is_lines(ty) => Self::Text,
            _ => Self::shown(ty, text),
        }
    }

    /// For standard input and other extensions, by what is expected and how the text starts.
    fn shown(ty: Ty<'_>, text: &str) -> Self {
        let first = text.trim_start().chars().next();
        match (ty.form, first) {
            (Form::Text, _) => Self::Text,
            (Form::Array(_), Some('{')) => Self::JsonLines,
            (Form::Array(_), Some('[')) | (Form::Any, _) if json::has_lines(text) => {
                Self::JsonLines
            }
            (_, Some('[' | '{')) | (Form::Any, _) => Self::Json,
            _ if is_lines(ty) => Self::Text,
            (Form::Array(_) | Form::Struct(_), _) => Self::Table(b','),
            _ => Self::Text,
        }
    }
}

fn is_lines(ty: Ty<'_>) -> bool {
    matches!(ty.form, Form::Array(element) if matches!(ty.part(*element).form, Form::Text))
}
