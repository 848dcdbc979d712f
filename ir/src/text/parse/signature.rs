//! Signatures, their types and their definitions.

use super::{Parsed, Parser, error};
use crate::MAX_DATA_DEPTH;
use crate::program::{Definition, Shape, Signature, Type, Variant};
use crate::text::syntax::Token;

impl Parser<'_> {
    pub(super) fn signature(&mut self) -> Parsed<Signature> {
        self.cursor.expect("(")?;
        let parameters = self.typed_names(")")?;
        let result = if self.cursor.eat("->") { self.ty()? } else { Type::Any };
        let mut definitions = Vec::new();
        if self.cursor.eat("where") {
            self.cursor.expect("{")?;
            definitions = self.list("}", Self::type_definition)?;
        }
        Ok(Signature { parameters, result, definitions: definitions.into_iter().collect() })
    }

    fn type_definition(&mut self) -> Parsed<(String, Definition)> {
        let is_struct = self.cursor.eat("struct");
        if !is_struct && !self.cursor.eat("enum") {
            return self.cursor.expected("`struct` or `enum`");
        }
        let name = self.cursor.label()?;
        let parameters = self.optional_list("<", ">", |p| p.cursor.label())?;
        let entity_type = self.cursor.text()?;
        self.cursor.expect("{")?;
        let shape = if is_struct {
            Shape::Struct(self.typed_names("}")?)
        } else {
            Shape::Enum(self.list("}", |p| {
                let name = p.cursor.label()?;
                let (fields, payload) = match p.cursor.eat("{") {
                    true => p.typed_names("}")?.into_iter().unzip(),
                    false => (Vec::new(), p.optional_list("(", ")", Self::ty)?),
                };
                Ok(Variant { name, payload, fields })
            })?)
        };
        let tag = self.cursor.eat("tagged").then(|| self.cursor.text()).transpose()?;
        let mut outer_names = Vec::new();
        if self.cursor.eat("as") {
            outer_names = self.optional_list("{", "}", |p| {
                let own = p.cursor.text()?;
                p.cursor.expect(":")?;
                Ok((own, p.cursor.text()?))
            })?;
        }
        let outer_names = outer_names.into_iter().collect();
        Ok((name, Definition { entity_type, parameters, shape, outer_names, tag }))
    }

    fn typed_names(&mut self, close: &str) -> Parsed<Vec<(String, Type)>> {
        self.list(close, |p| {
            let name = p.cursor.label()?;
            p.cursor.expect(":")?;
            Ok((name, p.ty()?))
        })
    }

    fn optional_list<T>(
        &mut self,
        open: &str,
        close: &str,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        if self.cursor.eat(open) { self.list(close, item) } else { Ok(Vec::new()) }
    }

    fn ty(&mut self) -> Parsed<Type> {
        if self.nesting >= MAX_DATA_DEPTH {
            let message = format!("a type may nest at most {MAX_DATA_DEPTH} levels deep");
            return error(message, self.cursor.range());
        }
        self.nested(|p| {
            let closed_by = |p: &mut Self, close| {
                let ty = p.ty()?;
                p.cursor.expect(close).map(|()| Box::new(ty))
            };
            if p.cursor.eat("[") {
                let element = Box::new(p.ty()?);
                let sequence = if p.cursor.eat("*") { Type::Stream } else { Type::Array };
                p.cursor.expect("]").map(|()| sequence(element))
            } else if p.cursor.eat("{") {
                let key = Box::new(p.ty()?);
                if p.cursor.eat(":") {
                    return Ok(Type::Dict(key, closed_by(p, "}")?));
                }
                p.cursor.expect("}").map(|()| Type::Set(key))
            } else if p.cursor.eat("(") {
                p.list(")", Self::ty).map(Type::Tuple)
            } else if p.cursor.eat("fn") {
                let parameters = p.optional_list("(", ")", Self::ty)?;
                p.cursor.expect("->")?;
                Ok(Type::Function(parameters, Box::new(p.ty()?)))
            } else if p.cursor.eat("'") {
                let Ok(position) = p.cursor.slice().parse() else {
                    return p.cursor.expected("the position of a type parameter");
                };
                p.cursor.advance();
                Ok(Type::Parameter(position))
            } else if let Some(simple) = Type::simple(p.cursor.slice()) {
                p.cursor.advance();
                Ok(simple)
            } else if matches!(p.cursor.token(), Token::Word | Token::QuotedName) {
                Ok(Type::Named(p.cursor.label()?, p.optional_list("<", ">", Self::ty)?))
            } else {
                p.cursor.expected("a type")
            }
        })
    }
}
