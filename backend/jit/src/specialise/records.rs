//! Entities: building them, reading their fields and tags, and comparing them.

use std::sync::Arc;

use cranelift_codegen::ir::condcodes::IntCC;
use ribo_ir::{Comparison, VARIANT_FIELD};
use ribo_runtime::code::Constant;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::Var;
use ribo_runtime::value::{Class, Family, Kind, Text};

use super::flow::vars;
use super::walker::{Flow, Typed, Walker};
use crate::mir::{Immediate, IntOp, Op, Part, RecordType, RecordTypeId, Tables, Ty};
use crate::shape::{Kinds, Shape, Shapes, Variant};

/// A field is read inline from at most so many classes.
const MAX_FIELD_CLASSES: usize = 8;
/// Records of at most so many fields, with those of the records in them, are compared inline.
const MAX_COMPARED_FIELDS: usize = 8;

impl Walker<'_, '_, '_> {
    pub(super) fn construct(&mut self, class: &Arc<Class>, fields: &[Typed]) -> Flow {
        let shape =
            self.shapes().record(class.intern()?, fields.iter().map(|field| field.shape).collect());
        let record_type =
            RecordType { class: class.clone(), stamp: class.stamp(), kinds: self.kinds_of(fields) };
        let record_type = self.specialiser.tables.record_type(record_type);
        Ok(self.typed(Op::New(record_type), &vars(fields), shape))
    }

    pub(super) fn field(&mut self, operation: &Operation, name: &str, entity: Typed) -> Flow {
        let node = &self.specialiser.shapes[entity.shape];
        if name == VARIANT_FIELD
            && node.kinds == Kind::Entity.into()
            && self.has_classes(entity.shape, usize::MAX)
            && node.variants.iter().all(|variant| tag(variant).is_some())
        {
            let text = self.total(operation, &[entity], Shape::of(Kind::Text));
            self.tags.insert(text.var, entity);
            return Ok(text);
        }
        let general = |walker: &mut Self, result| walker.runtime(operation, &[entity], result);
        if !self.has_classes(entity.shape, MAX_FIELD_CLASSES) {
            let result = self.field_shape(entity.shape, name);
            return general(self, result);
        }
        let others = self.shapes().restrict(entity.shape, Kinds::ALL - Kind::Entity.into());
        let of_others = self.field_shape(others, name);
        let of_entity = |walker: &mut Self, args: &[Typed]| {
            walker.by_class(args[0], |walker, record, variant| {
                match variant.class.get().slot(name) {
                    Some(slot) => Ok(walker.load_field(record, variant, slot)),
                    None => {
                        let result = walker.field_shape(record.shape, name);
                        general(walker, result)
                    }
                }
            })
        };
        self.when(&[entity], &[Kind::Entity.into()], of_entity, |walker| general(walker, of_others))
    }

    pub(super) fn load_field(&mut self, record: Typed, variant: &Variant, slot: usize) -> Typed {
        let record_type = self.record_type(variant);
        let load = Op::Load(Part::Field(record_type, slot as u32));
        let field = self.typed(load, &[record.var], variant.fields[slot]);
        self.fields.insert(field.var, (record.var, slot));
        field
    }

    /// `record` with what the tests on the way here have shown of its fields.
    ///
    /// A pair of a `Result` and a state is passed on as it is once the first is seen to be an `Err`.
    /// Without this, its `Ok` would be mixed with that of the function, which may hold another type.
    pub(super) fn narrow_by_fields(&mut self, record: Typed) -> Typed {
        let node = &self.specialiser.shapes[record.shape];
        let (Some(Kind::Entity), [variant]) = (node.kinds.single(), &node.variants[..]) else {
            return record;
        };
        let mut narrower = None;
        for &(var, narrowed) in self.refined.iter().filter(|(var, narrowed)| *var == narrowed.var) {
            if let Some(&(_, slot)) = self.fields.get(&var).filter(|field| field.0 == record.var)
                && self.kind(narrowed.shape) == Some(Kind::Entity)
                && variant.fields.get(slot).is_some_and(|&it| self.kind(it) == Some(Kind::Entity))
            {
                narrower.get_or_insert_with(|| variant.fields.clone())[slot] = narrowed.shape;
            }
        }
        let class = variant.class;
        narrower
            .map_or(record, |fields| Typed { shape: self.shapes().record(class, fields), ..record })
    }

    pub(super) fn record_type(&mut self, variant: &Variant) -> RecordTypeId {
        record_type(self.specialiser.shapes, &mut self.specialiser.tables, variant)
    }

    /// The type of the records of a shape, if they all have the same.
    pub(super) fn only_record_type(&mut self, shape: Shape) -> Option<RecordTypeId> {
        if let Some(&known) = self.specialiser.record_types.get(&shape) {
            return Some(known);
        }
        let [variant] = &self.specialiser.shapes[shape].variants[..] else { return None };
        let record_type = self.record_type(&variant.clone());
        self.specialiser.record_types.insert(shape, record_type);
        Some(record_type)
    }

    /// `eq` of two values that are not both numbers, where that takes no general code.
    pub(super) fn equality(&mut self, left: Typed, right: Typed) -> Option<Var> {
        let family = |kinds: Kinds| {
            [Kinds::NUMBERS, Kinds::CLASSED]
                .into_iter()
                .filter(|&family| kinds.meets(family))
                .fold(kinds, |a, b| a | b)
        };
        if !family(self.kinds(left.shape)).meets(self.kinds(right.shape)) {
            return Some(self.out.bool(false));
        }
        for (left, right) in [(left, right), (right, left)] {
            if right.shape == Shape::of(Kind::Null) {
                return Some(self.test_kind(left, Kind::Null.into()));
            }
            if let (Some(&record), Some(text)) =
                (self.tags.get(&left.var), self.constant_text(right))
            {
                return Some(self.has_class(self.latest(record), |variant| {
                    tag(variant).is_some_and(|tag| *tag == text)
                }));
            }
        }
        let is_short = self.out.bits(left.var).or(self.out.bits(right.var)).is_some();
        match (self.kind(left.shape)?, self.kind(right.shape)?) {
            (Kind::Text, Kind::Text) if !is_short => {
                Some(self.write().value(Op::TextEqual, &[left.var, right.var], Ty::Bool))
            }
            (Kind::Text, Kind::Text) | (Kind::Bool, Kind::Bool) => {
                Some(self.write().compare(IntCC::Equal, left.var, right.var))
            }
            _ => None,
        }
    }

    /// Whether both are entities whose classes are known, and equal only to themselves.
    pub(super) fn are_plain_entities(&mut self, left: Shape, right: Shape) -> bool {
        let both = self.shapes().join(left, right);
        let is_plain =
            |variant: &Variant| matches!(variant.class.get().family, Family::Entity { .. });
        self.kind(both) == Some(Kind::Entity)
            && self.has_classes(both, usize::MAX)
            && self.specialiser.shapes[both].variants.iter().all(is_plain)
    }

    pub(super) fn entity_equality(&mut self, left: Typed, right: Typed) -> Flow {
        let both = self.shapes().join(left.shape, right.shape);
        let [a, b] = [left, right].map(|side| &self.specialiser.shapes[side.shape]);
        let with_fields: Vec<_> = a
            .variants
            .iter()
            .filter(|variant| !variant.fields.is_empty() && b.variant(variant.class).is_some())
            .map(|variant| variant.class)
            .collect();
        let mut same_class = self.out.bool(true);
        if self.specialiser.shapes[both].variants.len() != 1 {
            let [a, b] =
                [left, right].map(|side| self.write().value(Op::Stamp, &[side.var], Ty::Int));
            same_class = self.write().compare(IntCC::Equal, a, b);
        }
        let decided = |_: &mut Self| Ok(Typed::of(Kind::Bool, same_class));
        let has_fields = self.has_class(left, |variant| with_fields.contains(&variant.class));
        let needs_fields = self.write().int(IntOp::And, has_fields, same_class);
        let by_fields = |walker: &mut Self| {
            let shape =
                walker.shapes().select(left.shape, |variant| with_fields.contains(&variant.class));
            if with_fields.len() > MAX_FIELD_CLASSES {
                return Ok(walker.general_equality(left, right));
            }
            walker.by_class(Typed { shape, ..left }, |walker, left, variant| {
                walker.field_equality(left, right, variant)
            })
        };
        self.if_else(needs_fields, by_fields, decided)
    }

    /// Both have the class of `variant`, which is of the left one's shape.
    fn field_equality(&mut self, left: Typed, right: Typed, variant: &Variant) -> Flow {
        let other = self.specialiser.shapes[right.shape].variant(variant.class).cloned();
        let Some(other) =
            other.filter(|it| self.are_few(variant, it, &mut { MAX_COMPARED_FIELDS }))
        else {
            return Ok(self.general_equality(left, right));
        };
        let mut all_equal = self.out.bool(true);
        for slot in 0..variant.fields.len() {
            let (left, right) =
                (self.load_field(left, variant, slot), self.load_field(right, &other, slot));
            if self.ty(left.shape) == Ty::Array {
                let by_elements = |walker: &mut Self| walker.array_equality(left, right);
                let differ = |walker: &mut Self| Ok(Typed::of(Kind::Bool, walker.out.bool(false)));
                all_equal = self.if_else(all_equal, by_elements, differ)?.var;
                continue;
            }
            let is_equal = match self.equality(left, right) {
                Some(is_equal) => is_equal,
                None if self.ty(left.shape) == Ty::Record => self.entity_equality(left, right)?.var,
                None => self.write().compare(IntCC::Equal, left.var, right.var),
            };
            all_equal = self.write().int(IntOp::And, all_equal, is_equal);
        }
        Ok(Typed::of(Kind::Bool, all_equal))
    }

    /// Whether the fields of two records of one class can be compared inline, within the `room` for them.
    fn are_few(&mut self, left: &Variant, right: &Variant, room: &mut usize) -> bool {
        let Some(rest) = room.checked_sub(left.fields.len()) else { return false };
        *room = rest;
        // These are equal within an entity exactly if they are outside one.
        let is_plain = |kind| matches!(kind, Some(Kind::Int | Kind::Bool | Kind::Text));
        left.fields.iter().zip(&right.fields).all(|(&left, &right)| {
            match self.kind(left).filter(|&kind| self.kind(right) == Some(kind)) {
                Some(Kind::Entity) if self.are_plain_entities(left, right) => {
                    let [left, right] = [left, right].map(|it| self.specialiser.shapes[it].clone());
                    left.variants.iter().all(|ours| {
                        right
                            .variant(ours.class)
                            .is_none_or(|theirs| self.are_few(ours, theirs, room))
                    })
                }
                Some(Kind::Array) => {
                    let [left, right] = [left, right].map(|it| self.kind(self.element(it)));
                    left == right && is_plain(left)
                }
                kind => is_plain(kind),
            }
        })
    }

    /// Whether it is an array that is sure to equal itself, as one that holds a NaN does not.
    pub(super) fn is_reflexive_array(&self, shape: Shape) -> bool {
        let element = self.element(shape);
        self.kind(shape) == Some(Kind::Array)
            && matches!(
                self.kind(element),
                Some(Kind::Bool | Kind::Int | Kind::Text | Kind::Entity)
            )
    }

    /// The first test folds where generic code asks whether an array equals itself.
    pub(super) fn array_equality(&mut self, left: Typed, right: Typed) -> Flow {
        let is_same = self.write().compare(IntCC::Equal, left.var, right.var);
        let same = |walker: &mut Self| Ok(Typed::of(Kind::Bool, walker.out.bool(true)));
        self.if_else(is_same, same, |walker| {
            let [a, b] = [left, right].map(|it| walker.write().value(Op::Len, &[it.var], Ty::Int));
            let is_as_long = walker.write().compare(IntCC::Equal, a, b);
            let differ = |walker: &mut Self| Ok(Typed::of(Kind::Bool, walker.out.bool(false)));
            walker.if_else(is_as_long, |walker| Ok(walker.general_equality(left, right)), differ)
        })
    }

    fn general_equality(&mut self, left: Typed, right: Typed) -> Typed {
        self.total(
            &Operation::Compare { op: Comparison::Eq, unsigned: false },
            &[left, right],
            Shape::of(Kind::Bool),
        )
    }

    /// What reading the field `name` of such a value can give.
    fn field_shape(&mut self, shape: Shape, name: &str) -> Shape {
        let node = self.specialiser.shapes[shape].clone();
        if node.kinds.meets(Kinds::of(&[Kind::Map, Kind::Closure, Kind::Error])) {
            return Shape::ANY;
        }
        let of_variant = |variant: &Variant| match variant.class.get() {
            _ if name == VARIANT_FIELD && tag(variant).is_some() => Shape::of(Kind::Text),
            class if matches!(class.family, Family::Entity { .. }) => {
                class.slot(name).map_or(Shape::NEVER, |slot| variant.fields[slot])
            }
            _ => Shape::ANY,
        };
        self.shapes().join_all(node.variants.iter().map(of_variant))
    }

    fn constant_text(&self, value: Typed) -> Option<String> {
        match self.out.body.vars[value.var]
            .value
            .filter(|_| value.shape == Shape::of(Kind::Text))?
        {
            Immediate::Bits(bits) => Some(Text::short_to_string(bits)),
            Immediate::Object(index) => match &self.specialiser.tables.objects[index] {
                Constant::Text(text) => Some(text.to_string()),
                _ => None,
            },
        }
    }
}

pub(super) fn record_type(shapes: &Shapes, tables: &mut Tables, variant: &Variant) -> RecordTypeId {
    let kinds = variant.fields.iter().map(|&field| shapes.kind(field)).collect();
    tables.record_type(RecordType { class: variant.class.get(), stamp: variant.stamp, kinds })
}

fn tag(variant: &Variant) -> Option<Arc<str>> {
    if let Family::Entity { tag, .. } = &variant.class.get().family { tag.clone() } else { None }
}
