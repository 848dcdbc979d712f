//! Lowers the operators of the library's own types, and how those are shown.

use ribo_lower::{Binary, Comparison, Expr, Function, Local, Numeric, Primitive};

use super::Lowerer;
use crate::hir::{AdtId, DATE, DECIMAL, Origin, REGEX, TIME};
use crate::library::DecimalOperator;
use crate::types::Head;

impl Lowerer<'_> {
    pub(super) fn decimal(&mut self, words: [i64; 2]) -> Expr {
        Expr::record(&self.record(DECIMAL), ["low", "high"].into_iter().zip(words.map(Expr::int)))
    }

    pub(super) fn decimal_operator(&mut self, operator: DecimalOperator) -> Function {
        let definitions = &self.program.definitions;
        let id = *self.decimal_operators.entry(operator).or_insert_with(|| {
            let full_name = format!("decimal.{}", operator.name());
            let found = definitions
                .iter()
                .find(|(_, it)| it.origin == Origin::Library && it.full_name == full_name);
            found.expect("the checker loads the operators wherever there is a decimal").0
        });
        self.function(id)
    }

    /// `as`, where one of the two types is `Decimal`.
    pub(super) fn cast_decimal(&mut self, value: Expr, from: Head, to: Head) -> Expr {
        let operator = match (from, to) {
            (Head::Int, _) => DecimalOperator::FromInt,
            (Head::UInt, _) => DecimalOperator::FromUInt,
            (Head::Float, _) => DecimalOperator::FromFloat,
            (_, Head::Int) => return self.on_fields(Primitive::DecimalToInt, DECIMAL, value, None),
            (_, Head::UInt) => {
                return self.on_fields(Primitive::DecimalToUInt, DECIMAL, value, None);
            }
            (_, Head::Float) => {
                return self.on_fields(Primitive::DecimalToFloat, DECIMAL, value, None);
            }
            _ => return value,
        };
        self.decimal_operator(operator).call([value])
    }

    /// The three-way comparison. With the same places and upper word, the lower words decide.
    pub(super) fn compare_decimals(&mut self, sides: [Local; 2]) -> Expr {
        let [lows, highs] = ["low", "high"].map(|word| sides.map(|side| side.get().field(word)));
        let words = [&lows[0], &highs[0], &lows[1], &highs[1]].map(Expr::clone);
        let [left, right] = highs;
        let is_alike = left.binary(Binary::Compare(Comparison::Eq, Numeric::Int), right);
        Expr::if_else(
            is_alike,
            self.compare_scalars(Head::Int, lows),
            Expr::primitive(Primitive::DecimalCompare, words),
        )
    }

    /// For a decimal, a date, a time, a regular expression or JSON. Only a decimal takes `spec`.
    pub(super) fn show_scalar(&mut self, adt: AdtId, value: Expr, spec: &str) -> Expr {
        match adt {
            DECIMAL => self.on_fields(Primitive::DecimalFormat, adt, value, Some(spec)),
            DATE => self.on_fields(Primitive::DateShow, adt, value, None),
            TIME => self.on_fields(Primitive::TimeShow, adt, value, None),
            REGEX => {
                let pattern = Expr::primitive(Primitive::TextQuote, [value.field("pattern")]);
                Expr::join_texts([Expr::text("regex("), pattern, Expr::text(")")])
            }
            _ => Expr::primitive(Primitive::JsonWrite, [value]),
        }
    }

    /// An operation whose operands are the fields of a struct in declared order, and perhaps a text.
    fn on_fields(
        &mut self,
        operation: Primitive,
        adt: AdtId,
        value: Expr,
        last: Option<&str>,
    ) -> Expr {
        let (program, whole) = (self.program, self.module.local("value"));
        let names = program.adts[adt].fields().into_iter().flat_map(|fields| fields.keys());
        let fields = names.map(|&name| whole.get().field(&program.symbols[name]));
        Expr::block(
            [Expr::let_(whole, value)],
            Expr::primitive(operation, fields.chain(last.map(Expr::text))),
        )
    }
}
