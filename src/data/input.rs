//! One argument: typed in place, or a file in one of the formats.

use std::io;
use std::path::Path;

use ribo_diagnostics::Source;
use ribo_engine::runtime::value::{Array, Value};
use ribo_engine::{Fault, codes};

use super::schema::{ANY, Form, Ty};
use super::{Problem, Progress, Reading, json, scalar, table};
use crate::{Error, file};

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
        let limit = limit.unwrap_or(usize::MAX);
        let (name, bytes) = match path {
            "-" => ("<stdin>", file::read_stream(io::stdin().lock(), 0, limit)),
            _ => (path, file::read(path.as_ref(), limit)),
        };
        bytes.map(|bytes| Self::File { name, bytes }).map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge => {
                Fault::new(codes::MEMORY_EXHAUSTED, format!("{name}: {error}")).into()
            }
            _ => Error::unreadable(name.as_ref(), &error),
        })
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
        // A file with no line feed at all may end its lines as old Macs did.
        let is_old = !text.contains('\n') && text.contains('\r');
        let text = if is_old { text.replace('\r', "\n").into() } else { text };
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

fn parse(reading: &Reading<'_>, ty: Ty<'_>, name: &str, text: &str) -> Result<Value, Problem> {
    let syntax = Syntax::of(name, ty.required(), text);
    let element = match ty.form {
        Form::Array(element) => Some(ty.part(*element)),
        Form::Any => Some(ty.part(ANY)),
        _ => None,
    };
    match (syntax, ty.form, element) {
        (Syntax::Json, Form::Text, _) if !text.trim_start().starts_with('"') => whole(text),
        (Syntax::Json, ..) if text.trim().is_empty() => Err(Problem::new("the file is empty")),
        (Syntax::Json, ..) => json::value(reading, ty, text, 0..text.len()).map_err(|problem| {
            let help = "a file with one value a line is named `.jsonl`";
            if json::has_lines(text) { problem.help(help) } else { problem.with_rows() }
        }),
        (_, Form::Option(optional), _) => {
            Ok(optional.some(parse(reading, ty.required(), name, text)?)?)
        }
        (_, Form::Text, _) | (Syntax::Text, Form::Any, _) => whole(text),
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

/// The file as one text, which is the same wherever the file was saved.
fn whole(text: &str) -> Result<Value, Problem> {
    Ok(Value::text(&text.replace("\r\n", "\n"))?)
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
