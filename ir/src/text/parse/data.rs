//! Literals and raw entities. In their data, `ref(expression)` stands for that expression's hash.

use foldhash::{HashMap, HashSet};

use super::{Parsed, Parser, error};
use crate::text::syntax::{self, Token};
use crate::{Data, Entity, Expr, Hash, MAX_DATA_DEPTH, Node};

/// The expression that each placeholder stands for.
pub(super) type Holes = HashMap<Hash, Expr>;

impl Parser<'_> {
    pub(super) fn literal(&mut self) -> Parsed<Expr> {
        let mut holes = Holes::default();
        let value = self.data(&mut holes, MAX_DATA_DEPTH - 1, "an expression")?;
        if holes.is_empty() {
            return Ok(self.builder.literal(value));
        }
        Ok(self.builder.template(Node::Literal(value).to_entity(), holes))
    }

    pub(super) fn entity(&mut self) -> Parsed<Expr> {
        let mut holes = Holes::default();
        let type_name = self.cursor.text()?;
        let data = self.data(&mut holes, MAX_DATA_DEPTH, "the entity's data")?;
        Ok(self.builder.template(Entity::new(type_name, data), holes))
    }

    /// Reads an expression in parentheses, and gives the placeholder for its hash.
    pub(super) fn reference(&mut self, holes: &mut Holes) -> Parsed<Hash> {
        let expr = self.parenthesised()?;
        let placeholder =
            Hash::of(&[&self.salt.to_bytes()[..], &expr.index().to_le_bytes()].concat());
        holes.insert(placeholder, expr);
        Ok(placeholder)
    }

    /// Data that nests at most `room` levels deep.
    fn data(&mut self, holes: &mut Holes, room: usize, expected: &str) -> Parsed<Data> {
        let range = self.cursor.range();
        if room == 0 && (self.cursor.is("[") || self.cursor.is("{")) {
            return error(format!("data may nest at most {MAX_DATA_DEPTH} levels deep"), range);
        }
        let mut inner = |p: &mut Self| p.nested(|p| p.data(holes, room - 1, "a constant"));
        if self.cursor.eat("[") {
            self.list("]", inner).map(Data::Array)
        } else if self.cursor.eat("{") {
            let mut keys = HashSet::default();
            let entries = self.list("}", |p| {
                let range = p.cursor.range();
                let is_bare = syntax::is_plain_variable(p.cursor.slice());
                let key = if is_bare { p.cursor.advance().into() } else { inner(p)? };
                if !keys.insert(key.encode()) {
                    return error("this key is given twice", range);
                }
                p.cursor.expect(":")?;
                Ok((key, inner(p)?))
            });
            entries.map(Data::map)
        } else if self.cursor.eat("ref") {
            self.reference(holes).map(Data::from)
        } else {
            self.scalar(expected)
        }
    }

    fn scalar(&mut self, expected: &str) -> Parsed<Data> {
        let start = self.cursor.range().start;
        let is_negative = self.cursor.eat("-");
        let (text, range) = (self.cursor.slice(), start..self.cursor.range().end);
        let signed = |magnitude: f64| Data::Float(if is_negative { -magnitude } else { magnitude });
        let value = match (self.cursor.token(), text) {
            (Token::Integer, _) => {
                let magnitude = text.parse::<u64>().ok();
                let negative = |magnitude| 0i64.checked_sub_unsigned(magnitude).map(Data::Int);
                let value = if is_negative {
                    magnitude.and_then(negative)
                } else {
                    magnitude.map(Data::from)
                };
                value.ok_or("this integer does not fit in 64 bits")
            }
            (Token::Float, _) => {
                let magnitude = text.parse().ok().filter(|number: &f64| number.is_finite());
                magnitude.map(signed).ok_or("this number is too large for a float")
            }
            (_, "inf") => Ok(signed(f64::INFINITY)),
            _ if is_negative => return self.cursor.expected("a number after `-`"),
            (_, "nan") => Ok(Data::Float(f64::NAN)),
            (_, "null") => Ok(Data::Null),
            (_, "true" | "false") => Ok(Data::Bool(text == "true")),
            (Token::Bytes, _) => hex::decode(&text[2..text.len() - 1])
                .map(Data::Bytes)
                .or(Err("bytes are written as pairs of hexadecimal digits")),
            (Token::Text, _) => return self.cursor.text().map(Data::Text),
            _ => return self.cursor.expected(expected),
        };
        self.cursor.advance();
        value.or_else(|message| error(message, range))
    }
}
