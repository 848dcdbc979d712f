//! Turns values into text. A compound value shows as it would be written. Its parts are appended to
//! one growing text, so the cost is linear however deep the value is.

use ribo_lower::{Arm, Binary, Expr, Local, Primitive};

use super::Lowerer;
use super::descriptors::{Descriptors, Helper};
use super::operators::operator;
use crate::hir::{AdtId, Need, Shape, Variant};
use crate::syntax::ast::BinaryOp;
use crate::types::{Head, Ty};

/// Past this many bytes a glimpse leaves out further values. `brief` in the prelude keeps less.
const GLIMPSE_BYTES: i64 = 4_000;

impl Lowerer<'_> {
    /// The value as `${value:spec}` shows it.
    pub(super) fn show(&mut self, ty: Ty, value: Expr, spec: &str, given: &Descriptors) -> Expr {
        let (spec, quote) = spec.strip_suffix('?').map_or((spec, false), |spec| (spec, true));
        let format = |how, value| Expr::primitive(how, [value, Expr::text(spec)]);
        let text = match self.program.types.head(ty) {
            Head::Int | Head::Float | Head::Bool => return format(Primitive::Format, value),
            Head::UInt => return format(Primitive::FormatUnsigned, value),
            Head::Text if quote => Expr::primitive(Primitive::TextQuote, [value]),
            Head::Text => value,
            Head::Function => Expr::block([value], Expr::text("<function>")),
            _ => self.write(Need::Show, ty, Expr::text(""), value, Expr::bool(quote), given),
        };
        if spec.is_empty() { text } else { format(Primitive::Format, text) }
    }

    /// The start of the value, as it would be written.
    pub(super) fn glimpse(&mut self, ty: Ty, value: Expr, given: &Descriptors) -> Expr {
        self.write(Need::Glimpse, ty, Expr::text(""), value, Expr::bool(true), given)
    }

    /// `out` with the value appended. A text is put in quotes if `quote` is true. The need is
    /// `Show` or `Glimpse`.
    pub(super) fn write(
        &mut self,
        need: Need,
        ty: Ty,
        out: Expr,
        value: Expr,
        quote: Expr,
        given: &Descriptors,
    ) -> Expr {
        let text = match self.program.types.head(ty) {
            Head::Param(position, _) => {
                return given.get(position, need).call([out, value, quote]);
            }
            Head::Tuple | Head::Array | Head::Dict | Head::Adt(_) => {
                return self.call_helper(need, ty, [out, value], given);
            }
            Head::Text => Expr::if_else(quote, self.show(ty, value.clone(), "?", given), value),
            _ => self.show(ty, value, "", given),
        };
        unless_full(need, out.clone(), out.binary(Binary::JoinTexts, text))
    }

    pub(super) fn show_helper(
        &mut self,
        helper: Helper,
        given: &Descriptors,
    ) -> (Vec<Local>, Expr) {
        let [out, value] = self.locals(["out", "value"]);
        let part = |position, part| {
            Expr::assign(
                out,
                given.get(position, helper.need).call([out.get(), part, Expr::bool(true)]),
            )
        };
        let steps = match helper.head {
            Head::Adt(adt) => self.write_adt(helper.need, adt, out, value.get(), given),
            Head::Array => {
                let each =
                    self.write_each(out, value, |index| vec![part(0, value.get().index(index))]);
                vec![append(out, "["), each, append(out, "]")]
            }
            Head::Dict => {
                let [keys, values] = self.locals(["keys", "values"]);
                let each = self.write_each(out, keys, |index| {
                    vec![
                        part(0, keys.get().index(index.clone())),
                        append(out, ": "),
                        part(1, values.get().index(index)),
                    ]
                });
                vec![
                    Expr::let_(keys, Expr::primitive(Primitive::DictKeys, [value.get()])),
                    Expr::let_(values, Expr::primitive(Primitive::DictValues, [value.get()])),
                    append(out, "{"),
                    each,
                    append(out, "}"),
                ]
            }
            _ => {
                let parts = (0..helper.arity)
                    .map(|at| (String::new(), part(at as u32, value.get().element(at))));
                listing(out, "", parts, if helper.arity == 1 { ",)" } else { ")" })
            }
        };
        (vec![out, value], unless_full(helper.need, out.get(), Expr::block(steps, out.get())))
    }

    /// Runs `steps` for each index of `array`, with commas between.
    fn write_each(
        &mut self,
        out: Local,
        array: Local,
        steps: impl FnOnce(Expr) -> Vec<Expr>,
    ) -> Expr {
        self.each_index(array, |index| {
            let is_later = index.clone().binary(Binary::NotEqual, Expr::int(0));
            let comma = Expr::if_then(is_later, append(out, ", "));
            Expr::block([comma].into_iter().chain(steps(index)), Expr::unit())
        })
    }

    fn write_adt(
        &mut self,
        need: Need,
        adt: AdtId,
        out: Local,
        value: Expr,
        given: &Descriptors,
    ) -> Vec<Expr> {
        let (symbols, declared) = (&self.program.symbols, &self.program.adts[adt]);
        let part = |this: &mut Self, ty, part| {
            Expr::assign(out, this.write(need, ty, out.get(), part, Expr::bool(true), given))
        };
        match &declared.shape {
            Shape::Struct(fields) => {
                let parts = fields.iter().map(|(&name, &ty)| {
                    (
                        format!("{}: ", &symbols[name]),
                        part(self, ty, value.clone().field(&symbols[name])),
                    )
                });
                listing(out, &symbols[declared.name.symbol], parts, ")")
            }
            Shape::Enum(variants) => {
                let arms = variants.iter().enumerate().map(|(position, (&name, payload))| {
                    let (pattern, locals) = self.open_variant(Variant { adt, position });
                    let parts = payload
                        .iter()
                        .zip(locals)
                        .map(|(&ty, local)| (String::new(), part(self, ty, local.get())));
                    let steps = match payload.len() {
                        0 => vec![append(out, &symbols[name])],
                        _ => listing(out, &symbols[name], parts, ")"),
                    };
                    Arm::new(pattern, Expr::block(steps, Expr::unit()))
                });
                vec![if variants.is_empty() { Expr::unit() } else { value.match_exhaustive(arms) }]
            }
        }
    }
}

/// `longer`, or for a glimpse that is long enough `out` as it is.
fn unless_full(need: Need, out: Expr, longer: Expr) -> Expr {
    if need != Need::Glimpse {
        return longer;
    }
    let length = Expr::primitive(Primitive::TextLen, [out.clone()]);
    let is_full = length.binary(operator(BinaryOp::Gt, Head::Int), Expr::int(GLIMPSE_BYTES));
    Expr::if_else(is_full, out, longer)
}

fn append(out: Local, text: &str) -> Expr {
    Expr::update(out, Binary::JoinTexts, Expr::text(text))
}

/// Writes `name(a, b` and `close`. Each part is its label and the step that writes it.
fn listing(
    out: Local,
    name: &str,
    parts: impl Iterator<Item = (String, Expr)>,
    close: &str,
) -> Vec<Expr> {
    let mut steps = vec![append(out, &format!("{name}("))];
    for (index, (label, step)) in parts.enumerate() {
        let before = if index == 0 { label } else { format!(", {label}") };
        steps.extend((!before.is_empty()).then(|| append(out, &before)));
        steps.push(step);
    }
    steps.push(append(out, close));
    steps
}
