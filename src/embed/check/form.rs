//! Whether data of one type can be read as another, where either may be ribo's or Rust's.
//!
//! Serde cannot describe a type without a value, so a Rust type is known by its name alone. Only the
//! standard library's are recognised, and any other is taken to fit.

use std::fmt;

use ribo_diagnostics::wording::quoted;
use ribo_ir::program::{Shape, Signature, Type};

use crate::data::written;

/// The most pairs of types that are compared, since types may be recursive. The rest is taken to fit.
const MAX_COMPARISONS: u32 = 1_000;

#[derive(Clone, Copy)]
pub enum Side<'a> {
    /// With the signature that defines the types which it names.
    Ribo(&'a Type, &'a Signature),
    /// As [`std::any::type_name`] gives it.
    Rust(&'a str),
}

/// The outermost level of a type, as data has it.
#[derive(Clone, Copy)]
enum Form<'a> {
    Unknown,
    Unit,
    Bool,
    Integer,
    Float,
    Text,
    Decimal,
    /// A date, a time or a pattern, which is a text in data.
    Spelled,
    Optional(Side<'a>),
    List(Side<'a>),
    Outcome([Side<'a>; 2]),
    /// A tuple or a dict, whose parts are not compared.
    Collection,
    Struct(&'a [(String, Type)], &'a Signature),
}

pub fn fits(given: Side<'_>, wanted: Side<'_>) -> bool {
    let (mut pending, mut left) = (vec![(given.form(), wanted.form())], MAX_COMPARISONS);
    while let Some(pair) = pending.pop()
        && left > 0
    {
        use Form::*;
        left -= 1;
        match pair {
            (Unknown, _) | (_, Unknown) | (Unit, Unit | Optional(_)) | (Bool, Bool) => {}
            (Integer, Integer | Float | Decimal) | (Float, Float | Decimal) => {}
            (Text, Text | Decimal | Spelled)
            | (Decimal, Decimal | Text)
            | (Spelled, Spelled | Text) => {}
            (Optional(given), Optional(wanted)) | (List(given), List(wanted)) => {
                pending.push((given.form(), wanted.form()));
            }
            (Outcome(given), Outcome(wanted)) => {
                pending.extend(given.map(Side::form).into_iter().zip(wanted.map(Side::form)));
            }
            (given, Optional(wanted)) => pending.push((given, wanted.form())),
            (Collection, List(_) | Collection | Struct(..) | Outcome(_))
            | (List(_) | Struct(..) | Outcome(_), Collection) => {}
            (Struct(given, ours), Struct(wanted, theirs)) => {
                for (name, ty) in wanted {
                    let field = given.iter().find(|(own, _)| letters(own).eq(letters(name)));
                    let field = field.map_or(Unit, |(_, ty)| Side::Ribo(ty, ours).form());
                    pending.push((field, Side::Ribo(ty, theirs).form()));
                }
            }
            _ => return false,
        }
    }
    true
}

/// What is left of a field's name in any convention for writing it.
fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase)
}

impl<'a> Side<'a> {
    fn form(self) -> Form<'a> {
        match self {
            Self::Ribo(ty, signature) => ribo_form(ty, signature),
            Self::Rust(name) => rust_form(name),
        }
    }
}

fn ribo_form<'a>(ty: &'a Type, signature: &'a Signature) -> Form<'a> {
    match ty {
        Type::Unit => Form::Unit,
        Type::Bool => Form::Bool,
        Type::Int | Type::UInt => Form::Integer,
        Type::Float => Form::Float,
        Type::Text => Form::Text,
        Type::Array(element) | Type::Set(element) | Type::Stream(element) => {
            Form::List(Side::Ribo(element, signature))
        }
        Type::Tuple(_) | Type::Dict(..) => Form::Collection,
        Type::Named(name, arguments) => {
            match (&**name, &arguments[..], signature.definitions.get(name)) {
                ("Option", [inner], _) => Form::Optional(Side::Ribo(inner, signature)),
                ("Result", [value, error], _) => {
                    Form::Outcome([value, error].map(|ty| Side::Ribo(ty, signature)))
                }
                ("ribo/Decimal", ..) => Form::Decimal,
                ("ribo/Date" | "ribo/Time" | "ribo/Regex", ..) => Form::Spelled,
                (.., Some(definition)) => match &definition.shape {
                    Shape::Struct(_) if !definition.outer_names.is_empty() => Form::Collection,
                    Shape::Struct(fields) => Form::Struct(fields, signature),
                    Shape::Enum(_) => Form::Unknown,
                },
                (.., None) => Form::Unknown,
            }
        }
        Type::Any | Type::Function(..) | Type::Parameter(_) => Form::Unknown,
    }
}

fn rust_form(name: &str) -> Form<'_> {
    let name = name.trim_start_matches('&');
    let (path, inner) =
        name.strip_suffix('>').and_then(|it| it.split_once('<')).unwrap_or((name, ""));
    let is_standard = ["core::", "alloc::", "std::"].iter().any(|root| path.starts_with(root));
    match if is_standard { path.rsplit("::").next().unwrap_or(path) } else { path } {
        "()" => Form::Unit,
        "bool" => Form::Bool,
        "i8" | "i16" | "i32" | "i64" | "i128" | "isize" => Form::Integer,
        "u8" | "u16" | "u32" | "u64" | "u128" | "usize" => Form::Integer,
        "f32" | "f64" => Form::Float,
        "String" | "str" | "char" => Form::Text,
        "Option" => Form::Optional(Side::Rust(inner)),
        "Vec" | "VecDeque" | "HashSet" | "BTreeSet" => Form::List(Side::Rust(inner)),
        "Result" if let Some(halves) = halves(inner) => Form::Outcome(halves.map(Side::Rust)),
        "HashMap" | "BTreeMap" => Form::Collection,
        "Box" | "Arc" | "Rc" => rust_form(inner),
        _ => Form::Unknown,
    }
}

/// The two types in `A, B`, either of which may have commas of its own.
fn halves(list: &str) -> Option<[&str; 2]> {
    let is_closed = |it: &str| it.matches(['<', '(']).count() == it.matches(['>', ')']).count();
    let (comma, _) = list.match_indices(", ").find(|&(at, _)| is_closed(&list[..at]))?;
    Some([&list[..comma], &list[comma + 2..]])
}

/// In ribo's words, for the script's author.
impl fmt::Display for Side<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn in_ribo(side: Side<'_>) -> String {
            match (side, side.form()) {
                (Side::Ribo(ty, _), _) => written(ty, 0),
                (_, Form::Unit) => "()".into(),
                (_, Form::Bool) => "Bool".into(),
                (_, Form::Integer) => "Int".into(),
                (_, Form::Float) => "Float".into(),
                (_, Form::Text) => "Text".into(),
                (_, Form::Optional(inner)) => format!("Option<{}>", in_ribo(inner)),
                (_, Form::List(element)) => format!("[{}]", in_ribo(element)),
                (_, Form::Outcome(sides)) => format!("Result<{}>", sides.map(in_ribo).join(", ")),
                (_, Form::Collection) => "Dict<_, _>".into(),
                _ => "_".into(),
            }
        }
        f.write_str(&quoted(&in_ribo(*self)))?;
        let Form::Struct(fields, _) = self.form() else { return Ok(()) };
        let fields = fields.iter().map(|(name, ty)| format!("{name}: {}", written(ty, 0)));
        write!(f, " with {}", quoted(&Vec::from_iter(fields).join(", ")))
    }
}
