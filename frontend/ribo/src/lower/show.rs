//! Turns values into text. A compound value shows as it would be written. Its parts are appended to
//! one growing text, so the cost is linear however deep the value is.

use ribo_lower::{Arm, Binary, Expr, Local, Primitive};

use super::Lowerer;
use super::descriptors::{Descriptors, Helper};
use super::operators::operator;
use crate::hir::{AdtId, Bound, DECIMAL, JSON, Shape, Variant};
use crate::syntax::ast::BinaryOp;
use crate::types::{Head, Ty};

/// How much of a value is written.
pub enum Extent {
    /// All of it. A text is put in quotes if `quote` is true.
    Whole { quote: Expr },
    /// Past `limit` bytes, further values are left out.
    Start { limit: Expr },
}

impl Lowerer<'_> {
    /// The value as `${value:spec}` shows it.
    pub(super) fn show(&mut self, ty: Ty, value: Expr, spec: &str, given: &Descriptors) -> Expr {
        let (spec, quote) = spec.strip_suffix('?').map_or((spec, false), |spec| (spec, true));
        let format = |how, value| Expr::primitive(how, [value, Expr::text(spec)]);
        let text = match self.program.types.head(ty) {
            Head::Int | Head::Float | Head::Bool => return format(Primitive::Format, value),
            Head::UInt => return format(Primitive::FormatUnsigned, value),
            Head::Adt(DECIMAL) => return self.show_scalar(DECIMAL, value, spec),
            Head::Adt(adt) if !is_compound(Head::Adt(adt)) => self.show_scalar(adt, value, ""),
            Head::Text if quote => Expr::primitive(Primitive::TextQuote, [value]),
            Head::Text => value,
            Head::Function => Expr::block([value], Expr::text("<function>")),
            Head::Stream => Expr::block([value], Expr::text("<stream>")),
            _ => self.write(
                &Extent::Whole { quote: Expr::bool(quote) },
                ty,
                Expr::text(""),
                value,
                given,
            ),
        };
        if spec.is_empty() { text } else { format(Primitive::Format, text) }
    }

    /// The value as it would be written, right in its first `limit` bytes.
    pub(super) fn show_prefix(
        &mut self,
        ty: Ty,
        value: Expr,
        limit: Expr,
        given: &Descriptors,
    ) -> Expr {
        self.write(&Extent::Start { limit }, ty, Expr::text(""), value, given)
    }

    /// `out` with the value appended.
    pub(super) fn write(
        &mut self,
        extent: &Extent,
        ty: Ty,
        out: Expr,
        value: Expr,
        given: &Descriptors,
    ) -> Expr {
        let text = match (self.program.types.head(ty), extent) {
            (Head::Param(position, _), _) => return extent.write_part(position, out, value, given),
            (head, Extent::Whole { .. }) if is_compound(head) => {
                return self.call_helper(Bound::Show, ty, [out, value], given);
            }
            (head, Extent::Start { limit }) if is_compound(head) => {
                return self.call_helper(Bound::ShowPrefix, ty, [out, value, limit.clone()], given);
            }
            (Head::Text, Extent::Whole { quote }) => {
                Expr::if_else(quote.clone(), self.show(ty, value.clone(), "?", given), value)
            }
            _ => self.show(ty, value, "?", given),
        };
        extent.unless_full(out.clone(), out.binary(Binary::JoinTexts, text))
    }

    pub(super) fn show_helper(
        &mut self,
        helper: Helper,
        given: &Descriptors,
    ) -> (Vec<Local>, Expr) {
        let [out, value] = self.locals(["out", "value"]);
        let limit = (helper.bound == Bound::ShowPrefix).then(|| self.module.local("limit"));
        let extent = match limit {
            Some(limit) => Extent::Start { limit: limit.get() },
            None => Extent::Whole { quote: Expr::bool(true) },
        };
        let part =
            |position, part| Expr::assign(out, extent.write_part(position, out.get(), part, given));
        let steps = match helper.head {
            Head::Adt(adt) => self.write_adt(&extent, adt, out, value.get(), given),
            Head::Array | Head::Heap => {
                let each =
                    self.write_each(out, value, |index| vec![part(0, value.get().index(index))]);
                vec![append(out, "["), each, append(out, "]")]
            }
            Head::Set => {
                let items = self.module.local("items");
                let each =
                    self.write_each(out, items, |index| vec![part(0, items.get().index(index))]);
                let keys = Expr::primitive(Primitive::DictKeys, [value.get()]);
                vec![Expr::let_(items, keys), append(out, "{"), each, append(out, "}")]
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
        let body = extent.unless_full(out.get(), Expr::block(steps, out.get()));
        ([out, value].into_iter().chain(limit).collect(), body)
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
        extent: &Extent,
        adt: AdtId,
        out: Local,
        value: Expr,
        given: &Descriptors,
    ) -> Vec<Expr> {
        let (symbols, declared) = (&self.program.symbols, &self.program.adts[adt]);
        let part = |this: &mut Self, ty, part| {
            Expr::assign(out, this.write(extent, ty, out.get(), part, given))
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
                    let mut names = self.program.field_names(Variant { adt, position });
                    let parts = payload.iter().zip(locals).map(|(&ty, local)| {
                        let label = names.next().map(|name| format!("{name}: "));
                        (label.unwrap_or_default(), part(self, ty, local.get()))
                    });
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

impl Extent {
    /// Writes a value whose type is the parameter at `position`.
    fn write_part(&self, position: u32, out: Expr, value: Expr, given: &Descriptors) -> Expr {
        let (bound, setting) = match self {
            Extent::Whole { quote } => (Bound::Show, quote),
            Extent::Start { limit } => (Bound::ShowPrefix, limit),
        };
        given.get(position, bound).call([out, value, setting.clone()])
    }

    /// `longer`, or `out` as it is if that is long enough.
    fn unless_full(&self, out: Expr, longer: Expr) -> Expr {
        let Extent::Start { limit } = self else { return longer };
        let length = Expr::primitive(Primitive::TextLen, [out.clone()]);
        Expr::if_else(length.binary(operator(BinaryOp::Gt, Head::Int), limit.clone()), out, longer)
    }
}

fn is_compound(head: Head) -> bool {
    match head {
        Head::Adt(adt) => !adt.is_opaque() && adt != JSON,
        _ => matches!(head, Head::Tuple | Head::Array | Head::Dict | Head::Set | Head::Heap),
    }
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
