//! How an element of a flat array lies in its words.

use std::rc::Rc;

use cranelift_codegen::ir::condcodes::IntCC;
use ribo_runtime::ssa::{Var, Vars};
use ribo_runtime::value::{Family, Kind};

use crate::mir::{Conversion, Op, Part, RecordTypeId, Tables, Ty, Writer};
use crate::shape::{Shape, Shapes, Variant};
use crate::specialise::records::record_type;

/// A larger element costs more to copy than a reference to it does to count.
const MAX_WORDS: usize = 8;
/// The most where words are wasted, as a small variant's are, or moved, as by an insertion.
const MAX_NARROW_WORDS: usize = 4;
/// The most values in an element's type, which also ends the walk of a recursive one.
const MAX_VALUES: usize = 40;

#[derive(Clone)]
pub(super) enum Row {
    /// A number, a boolean, or a variant without fields, whose reference is not counted.
    Word(Ty),
    /// A float in a word that another variant may have an integer in.
    Bits,
    /// An integer from 0 to 255, as the whole element. It takes a byte and not a word.
    Byte,
    Struct(Fields),
    /// A stamp, and then the fields of the variant that has it.
    Enum(Rc<[Fields]>),
}

#[derive(Clone)]
pub(super) struct Fields {
    record_type: RecordTypeId,
    stamp: u32,
    rows: Rc<[Row]>,
}

struct Planner<'a> {
    shapes: &'a Shapes,
    tables: &'a mut Tables,
    values_left: usize,
}

impl Planner<'_> {
    /// The words of a variant are read whichever variant they hold, so none may be a reference.
    fn row(&mut self, shape: Shape, is_in_variant: bool) -> Option<Row> {
        self.values_left = self.values_left.checked_sub(1)?;
        let node = &self.shapes[shape];
        Some(match (node.kinds.single()?, &node.variants[..]) {
            (Kind::Float, _) if is_in_variant => Row::Bits,
            (kind, _) if !kind.is_counted() => Row::Word(Ty::of(Some(kind))),
            _ if !is_in_variant && node.is_bare() => Row::Word(Ty::Record),
            (Kind::Entity, [only]) => Row::Struct(self.fields(only, is_in_variant)?),
            (Kind::Entity, variants @ [_, ..])
                if variants.len() <= Op::MAX_CHOICES
                    && variants.is_sorted_by(|a, b| a.stamp < b.stamp) =>
            {
                Row::Enum(variants.iter().map(|it| self.fields(it, true)).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    fn fields(&mut self, variant: &Variant, is_in_variant: bool) -> Option<Fields> {
        let Family::Entity { .. } = variant.class.get().family else { return None };
        let rows = variant.fields.iter().map(|&it| self.row(it, is_in_variant));
        let rows = rows.collect::<Option<_>>()?;
        let record_type = record_type(self.shapes, self.tables, variant);
        Some(Fields { record_type, stamp: variant.stamp, rows })
    }
}

impl Row {
    /// `None` unless such elements are records, and an array of them gains by being flat.
    pub(super) fn of(shapes: &Shapes, tables: &mut Tables, element: Shape) -> Option<Self> {
        let mut planner = Planner { shapes, tables, values_left: MAX_VALUES };
        let is_entity = shapes.kind(element) == Some(Kind::Entity);
        is_entity.then(|| planner.row(element, false))?.filter(|row| match row {
            Self::Enum(_) => row.is_narrow(),
            _ => row.width() <= MAX_WORDS,
        })
    }

    pub(super) fn is_narrow(&self) -> bool {
        self.width() <= MAX_NARROW_WORDS
    }

    pub(super) fn width(&self) -> usize {
        match self {
            Self::Word(_) | Self::Bits | Self::Byte => 1,
            Self::Struct(fields) => fields.width(),
            Self::Enum(variants) => 1 + variants.iter().map(Fields::width).max().unwrap_or(0),
        }
    }

    /// Puts an element together from the words of `array` at these indices.
    pub(super) fn read(&self, write: &mut Writer<'_>, array: Var, indices: &[Var]) -> Var {
        let mut load = |ty| write.value(Op::Load(Part::Element), &[array, indices[0]], ty);
        let (op, args) = match self {
            Self::Word(Ty::Bool) => (
                Op::Compare(IntCC::NotEqual),
                Vars::from_slice(&[load(Ty::Int), write.function.int(0)]),
            ),
            Self::Word(_) => (Op::Load(Part::Element), [array, indices[0]][..].into()),
            Self::Bits => (Op::Convert(Conversion::BitsToFloat), [load(Ty::Int)][..].into()),
            Self::Byte => (Op::Convert(Conversion::ByteToInt), [load(Ty::Bool)][..].into()),
            Self::Struct(fields) => {
                (Op::New(fields.record_type), fields.read(write, array, indices))
            }
            Self::Enum(variants) => {
                let mut args = Vars::from_slice(&[load(Ty::Int)]);
                variants.iter().for_each(|it| args.extend(it.read(write, array, &indices[1..])));
                (Op::OneOf(variants.iter().map(|it| it.record_type).collect()), args)
            }
        };
        self.value(write, op, &args)
    }

    /// The words of an element. If it is `uncertain`, it is a field of a variant that may be another,
    /// and then any words will do.
    pub(super) fn words(&self, write: &mut Writer<'_>, value: Var, is_uncertain: bool) -> Vars {
        let word = match self {
            Self::Word(Ty::Bool) => {
                let [one, zero] = [1, 0].map(|it| write.function.int(it));
                write.select(value, one, zero)
            }
            Self::Word(_) => value,
            Self::Bits => write.value(Op::Convert(Conversion::FloatToBits), &[value], Ty::Int),
            Self::Byte => unreachable!("an array of bytes is only read"),
            Self::Struct(fields) => return fields.words(write, value, is_uncertain),
            Self::Enum(variants) => {
                let stamp = write.value(Op::Stamp, &[value], Ty::Int);
                let mut words = Vars::from_slice(&[stamp]);
                for variant in variants.iter() {
                    let is_it = write.compare_with(IntCC::Equal, stamp, variant.stamp.into());
                    for (index, own) in (1..).zip(variant.words(write, value, true)) {
                        match words.get_mut(index) {
                            Some(other) => *other = write.select(is_it, own, *other),
                            None => words.push(own),
                        }
                    }
                }
                return words;
            }
        };
        Vars::from_slice(&[word])
    }

    /// Writes an instruction that gives such an element.
    fn value(&self, write: &mut Writer<'_>, op: Op, args: &[Var]) -> Var {
        let value = write.value(op.clone(), args, self.ty());
        let data = &mut write.function.body.vars[value];
        match (self, op) {
            (Self::Struct(fields), Op::New(_) | Op::Load(_)) => {
                data.record_type = Some(fields.record_type)
            }
            (Self::Word(Ty::Record), _) => data.is_bare = true,
            _ => {}
        }
        value
    }

    fn ty(&self) -> Ty {
        match *self {
            Self::Word(ty) => ty,
            Self::Bits => Ty::Float,
            Self::Byte => Ty::Int,
            Self::Struct(_) | Self::Enum(_) => Ty::Record,
        }
    }
}

impl Fields {
    fn width(&self) -> usize {
        self.rows.iter().map(Row::width).sum()
    }

    fn read(&self, write: &mut Writer<'_>, array: Var, mut indices: &[Var]) -> Vars {
        let mut own =
            |row: &Row| indices.split_off(..row.width()).expect("each word has its index");
        self.rows.iter().map(|row| row.read(write, array, own(row))).collect()
    }

    fn words(&self, write: &mut Writer<'_>, record: Var, is_uncertain: bool) -> Vars {
        let mut words = Vars::new();
        for (slot, row) in (0..).zip(self.rows.iter()) {
            let read = match is_uncertain {
                true => Op::Peek(self.record_type, slot),
                false => Op::Load(Part::Field(self.record_type, slot)),
            };
            let field = row.value(write, read, &[record]);
            words.extend(row.words(write, field, is_uncertain));
        }
        words
    }
}
