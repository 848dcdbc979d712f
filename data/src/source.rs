//! Writes a value as a program would show it, for a value that no program has shown.

use std::fmt::Write;

use ribo_runtime::convert::TyKind;
use ribo_runtime::{Result, limits};
use ribo_stack::recurse;

use crate::view::{Shown, View};

/// What `print` would show: a text as it is, and anything else as a source would write it.
pub fn show(view: &View<'_>) -> Result<String> {
    let mut text = String::new();
    match (view.show()?, view.ty().kind) {
        (Shown::String(ref value), TyKind::Text) if let Some(whole) = value.as_text() => {
            text += whole
        }
        _ => write(view, &mut text)?,
    }
    Ok(text)
}

fn write(view: &View<'_>, out: &mut String) -> Result<()> {
    // The text is outside the heap, and a shared part is written each time that it occurs.
    drop(limits::Reservation::new(out.capacity())?);
    let part = |part: View<'_>, out: &mut String| recurse(|| write(&part, out));
    if let Some(content) = view.inside_some()? {
        return listing("Some(", [content], ")", out, part);
    }
    if let TyKind::Json(_) = view.ty().kind {
        return (crate::JSON.write)(view.value(), view.ty()).map(|json| *out += &json);
    }
    _ = match (view.show()?, view.ty().kind) {
        (Shown::Decimal(digits), _) => out.write_str(&digits),
        (Shown::String(value), TyKind::Scalar(_)) => {
            out.write_str(value.as_text().map_or("", |it| it))
        }
        (Shown::Null, TyKind::Option(_)) => write!(out, "None"),
        (Shown::Null, _) => write!(out, "()"),
        (Shown::Bool(value), _) => write!(out, "{value}"),
        (Shown::Int(number), _) => write!(out, "{number}"),
        (Shown::UInt(number), _) => write!(out, "{number}"),
        (Shown::Float(number), _) => write!(out, "{number:?}"),
        (Shown::String(value), _) => write!(out, "{:?}", value.as_text().map_or("", |it| it)),
        (Shown::Variant { name, payload, .. }, _) if payload.is_empty() => out.write_str(&name),
        (Shown::Variant { name, payload, .. }, _) => {
            return listing(&format!("{}(", &*name), payload, ")", out, part);
        }
        (Shown::List(parts), TyKind::Tuple(_)) => {
            let close = if parts.len() == 1 { ",)" } else { ")" };
            return listing("(", parts, close, out, part);
        }
        (Shown::List(items), TyKind::Set(_)) => return listing("{", items, "}", out, part),
        (Shown::List(items), _) => return listing("[", items, "]", out, part),
        (Shown::Pairs(pairs), _) => {
            return listing("{", pairs, "}", out, |[key, value], out| {
                part(key, out).map(|()| *out += ": ").and_then(|()| part(value, out))
            });
        }
        (Shown::Object(mut entries), TyKind::Enum(_)) if view.ty().tag_key().is_none() => {
            return entries.try_for_each(|(name, payload)| record(&name, &payload, out));
        }
        (Shown::Object(_), TyKind::Struct(product)) => {
            return record(product.name.rsplit(['.', ' ']).next().unwrap_or_default(), view, out);
        }
        (Shown::Object(entries), _) => {
            return listing("{", entries, "}", out, |(key, value), out| {
                _ = write!(out, "{:?}: ", &*key);
                part(value, out)
            });
        }
    };
    Ok(())
}

fn record(name: &str, view: &View<'_>, out: &mut String) -> Result<()> {
    let Shown::Object(fields) = view.show()? else { return Ok(()) };
    listing(&format!("{name}("), fields, ")", out, |(name, value), out| {
        out.extend([&*name, ": "]);
        recurse(|| write(&value, out))
    })
}

fn listing<T>(
    open: &str,
    parts: impl IntoIterator<Item = T>,
    close: &str,
    out: &mut String,
    write: impl Fn(T, &mut String) -> Result<()>,
) -> Result<()> {
    *out += open;
    for (index, part) in parts.into_iter().enumerate() {
        *out += if index > 0 { ", " } else { "" };
        write(part, out)?;
    }
    *out += close;
    Ok(())
}
