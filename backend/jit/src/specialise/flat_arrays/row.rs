//! How an element of a flat array lies in its words.

use std::rc::Rc;

use cranelift_codegen::ir::condcodes::IntCC;
use ribo_runtime::ssa::{Var, Vars};
use ribo_runtime::value::{Family, Kind};

use crate::mir::{Op, Part, RecordTypeId, Tables, Ty, Writer};
use crate::shape::{Shape, Shapes};
use crate::specialise::records::record_type;

/// A larger element costs more to copy than a reference to it does to count.
const MAX_WORDS: usize = 8;

#[derive(Clone)]
pub(super) enum Row {
    /// A number, a boolean, or a variant without fields, whose reference is not counted.
    Word(Ty),
    Struct(RecordTypeId, Rc<[Row]>),
}

impl Row {
    /// `None` unless an array of such elements gains by being flat.
    pub(super) fn of(shapes: &Shapes, tables: &mut Tables, element: Shape) -> Option<Self> {
        let is_entity = shapes[element].kinds == Kind::Entity.into();
        let row =
            is_entity.then(|| Self::within(shapes, tables, element, &mut (2 * MAX_WORDS)))??;
        (row.width() <= MAX_WORDS).then_some(row)
    }

    /// `room` is how many more values may be visited, which ends a recursive type.
    fn within(
        shapes: &Shapes,
        tables: &mut Tables,
        shape: Shape,
        room: &mut usize,
    ) -> Option<Self> {
        *room = room.checked_sub(1)?;
        let node = &shapes[shape];
        match (node.kinds.single()?, &node.variants[..]) {
            (kind, _) if !kind.is_counted() => Some(Self::Word(Ty::of(Some(kind)))),
            (Kind::Entity, [_, ..]) if node.variants.iter().all(|it| it.fields.is_empty()) => {
                Some(Self::Word(Ty::Record))
            }
            (Kind::Entity, [only]) if matches!(only.class.get().family, Family::Entity { .. }) => {
                let fields = only.fields.iter().map(|&it| Self::within(shapes, tables, it, room));
                let fields = fields.collect::<Option<_>>()?;
                Some(Self::Struct(record_type(shapes, tables, only), fields))
            }
            _ => None,
        }
    }

    pub(super) fn width(&self) -> usize {
        match self {
            Self::Word(_) => 1,
            Self::Struct(_, fields) => fields.iter().map(Self::width).sum(),
        }
    }

    /// Puts an element together from the words of `array` at the next of the `indices`.
    pub(super) fn read(
        &self,
        write: &mut Writer<'_>,
        array: Var,
        indices: &mut impl Iterator<Item = Var>,
    ) -> Var {
        match self {
            &Self::Word(ty) => {
                let index = indices.next().expect("each word has its index");
                let stored = if ty == Ty::Bool { Ty::Int } else { ty };
                let word = write.value(Op::Load(Part::Element), &[array, index], stored);
                if ty == Ty::Bool { write.compare_with(IntCC::NotEqual, word, 0) } else { word }
            }
            Self::Struct(record_type, fields) => {
                let fields =
                    Vars::from_iter(fields.iter().map(|it| it.read(write, array, indices)));
                self.value(write, Op::New(*record_type), &fields)
            }
        }
    }

    /// Takes an element apart, and adds its words to `words`.
    pub(super) fn spread(&self, write: &mut Writer<'_>, value: Var, words: &mut Vars) {
        match self {
            Self::Word(Ty::Bool) => {
                let [one, zero] = [1, 0].map(|it| write.function.int(it));
                words.push(write.select(value, one, zero));
            }
            Self::Word(_) => words.push(value),
            Self::Struct(record_type, fields) => {
                for (slot, field) in (0..).zip(fields.iter()) {
                    let part =
                        field.value(write, Op::Load(Part::Field(*record_type, slot)), &[value]);
                    field.spread(write, part, words);
                }
            }
        }
    }

    /// Writes an instruction that gives such an element.
    fn value(&self, write: &mut Writer<'_>, op: Op, args: &[Var]) -> Var {
        let (ty, record_type) = match *self {
            Self::Word(ty) => (ty, None),
            Self::Struct(record_type, _) => (Ty::Record, Some(record_type)),
        };
        let value = write.value(op, args, ty);
        write.function.body.vars[value].record_type = record_type;
        value
    }
}
