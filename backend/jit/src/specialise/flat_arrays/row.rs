//! How an element of a flat array lies in its words.
//!
//! If it holds a reference, that is its first word, so the runtime can count it without knowing the rest.

use std::rc::Rc;
use std::sync::Arc;

use cranelift_codegen::ir::condcodes::IntCC;
use ribo_runtime::ssa::{Var, Vars};
use ribo_runtime::value::Kind;
use ribo_runtime::value::object::Storage;

use crate::mir::{Codes, Conversion, Op, Part, RecordTypeId, Ty, Writer};

#[derive(Clone)]
pub(super) enum Row {
    /// A number or a boolean.
    Word(Ty),
    /// A float in a word that another variant may have an integer in.
    Bits,
    /// A variant without fields, as its code.
    Code(Arc<Codes>),
    /// The whole element, which is an integer from 0 to 255 or a code. It takes a byte and not a word.
    Byte(Rc<Row>),
    /// In a variant it is a text, since that alone has a value that needs no count.
    Reference(Ty, Option<RecordTypeId>),
    Struct(Fields),
    /// A stamp, and then the fields of the variant that has it.
    Enum(Rc<[Fields]>),
}

#[derive(Clone)]
pub(super) struct Fields {
    pub record_type: RecordTypeId,
    pub stamp: u32,
    pub rows: Rc<[Row]>,
}

/// Those of one element.
#[derive(Default)]
struct Words {
    reference: Option<Var>,
    plain: Vars,
}

impl Row {
    /// In elements of its storage.
    pub(super) fn width(&self) -> usize {
        self.references() + self.plain_words()
    }

    pub(super) fn references(&self) -> usize {
        match self {
            Self::Reference(..) => 1,
            Self::Struct(fields) => fields.total(Self::references),
            Self::Enum(variants) => largest(variants, Self::references),
            _ => 0,
        }
    }

    fn plain_words(&self) -> usize {
        match self {
            Self::Reference(..) => 0,
            Self::Struct(fields) => fields.total(Self::plain_words),
            Self::Enum(variants) => 1 + largest(variants, Self::plain_words),
            _ => 1,
        }
    }

    /// `None` if the runtime has none for such rows.
    pub(super) fn storage(&self) -> Option<Storage> {
        match (self, self.references()) {
            (Self::Byte(_), _) => Some(Storage::Raw),
            (_, 0) => Some(Storage::Packed(Kind::Int)),
            (_, 1) => Storage::of_rows(self.width()),
            _ => None,
        }
    }

    /// Puts an element together from the words of `array` at these indices.
    pub(super) fn read(&self, write: &mut Writer<'_>, array: Var, indices: &[Var]) -> Var {
        let mut load = |write: &mut Writer<'_>, position: usize, ty| {
            write.value(Op::Load(Part::Element), &[array, indices[position]], ty)
        };
        self.assemble(write, &mut load, self.references())
    }

    /// Its plain words start at the position `first`.
    fn assemble(
        &self,
        write: &mut Writer<'_>,
        load: &mut dyn FnMut(&mut Writer<'_>, usize, Ty) -> Var,
        first: usize,
    ) -> Var {
        let (op, args) = match self {
            Self::Word(Ty::Bool) => {
                (Op::Convert(Conversion::IntToBool), vec![load(write, first, Ty::Int)])
            }
            &Self::Word(ty) => return load(write, first, ty),
            Self::Bits => (Op::Convert(Conversion::BitsToFloat), vec![load(write, first, Ty::Int)]),
            Self::Code(codes) => (Op::Variant(codes.clone()), vec![load(write, first, Ty::Int)]),
            Self::Byte(row) => {
                let mut widened = |write: &mut Writer<'_>, position, ty| {
                    let byte = load(write, position, Ty::Byte);
                    write.value(Op::Convert(Conversion::ByteToInt), &[byte], ty)
                };
                return row.assemble(write, &mut widened, first);
            }
            &Self::Reference(ty, record_type) => {
                let reference = load(write, 0, ty);
                write.function.body.vars[reference].record_type = record_type;
                return reference;
            }
            Self::Struct(fields) => {
                (Op::New(fields.record_type), fields.assemble(write, load, first))
            }
            Self::Enum(variants) => {
                let mut args = vec![load(write, first, Ty::Int)];
                variants.iter().for_each(|it| args.extend(it.assemble(write, load, first + 1)));
                (Op::OneOf(variants.iter().map(|it| it.record_type).collect()), args)
            }
        };
        self.value(write, op, &args)
    }

    /// The words of an element.
    pub(super) fn words(&self, write: &mut Writer<'_>, element: Var) -> Vars {
        let Words { reference, plain } = self.take_apart(write, element, false);
        reference.into_iter().chain(plain).collect()
    }

    /// If the value is `uncertain`, it is a field of a variant that may be another, and then any words will do.
    fn take_apart(&self, write: &mut Writer<'_>, value: Var, is_uncertain: bool) -> Words {
        let word = match self {
            Self::Word(Ty::Bool) => {
                write.value(Op::Convert(Conversion::BoolToInt), &[value], Ty::Int)
            }
            Self::Word(_) => value,
            Self::Bits => write.value(Op::Convert(Conversion::FloatToBits), &[value], Ty::Int),
            Self::Code(codes) => {
                let stamp = write.value(Op::Stamp, &[value], Ty::Int);
                codes.encode(write, stamp)
            }
            Self::Byte(row) => {
                let word = row.words(write, value);
                write.value(Op::Convert(Conversion::IntToByte), &word, Ty::Byte)
            }
            Self::Reference(..) => return Words { reference: Some(value), ..Words::default() },
            Self::Struct(fields) => return fields.take_apart(write, value, is_uncertain),
            Self::Enum(variants) => {
                let stamp = write.value(Op::Stamp, &[value], Ty::Int);
                let mut words = Words { reference: None, plain: Vars::from_slice(&[stamp]) };
                for variant in variants.iter() {
                    let is_it = write.compare_with(IntCC::Equal, stamp, variant.stamp.into());
                    let own = variant.take_apart(write, value, true);
                    words.reference = match (own.reference, words.reference) {
                        (Some(own), Some(other)) => Some(write.select(is_it, own, other)),
                        (own, other) => own.or(other),
                    };
                    for (index, own) in (1..).zip(own.plain) {
                        match words.plain.get_mut(index) {
                            Some(other) => *other = write.select(is_it, own, *other),
                            None => words.plain.push(own),
                        }
                    }
                }
                return words;
            }
        };
        Words { reference: None, plain: Vars::from_slice(&[word]) }
    }

    /// Writes an instruction that gives such an element.
    fn value(&self, write: &mut Writer<'_>, op: Op, args: &[Var]) -> Var {
        let value = write.value(op.clone(), args, self.ty());
        let data = &mut write.function.body.vars[value];
        match (self, op) {
            (Self::Struct(fields), Op::New(_) | Op::Load(_)) => {
                data.record_type = Some(fields.record_type)
            }
            (&Self::Reference(_, record_type), _) => data.record_type = record_type,
            (Self::Code(_), _) => data.is_bare = true,
            _ => {}
        }
        value
    }

    fn ty(&self) -> Ty {
        match self {
            &Self::Word(ty) | &Self::Reference(ty, _) => ty,
            Self::Bits => Ty::Float,
            Self::Byte(row) => row.ty(),
            Self::Code(_) | Self::Struct(_) | Self::Enum(_) => Ty::Record,
        }
    }
}

impl Fields {
    fn total(&self, measure: fn(&Row) -> usize) -> usize {
        self.rows.iter().map(measure).sum()
    }

    fn assemble(
        &self,
        write: &mut Writer<'_>,
        load: &mut dyn FnMut(&mut Writer<'_>, usize, Ty) -> Var,
        mut next: usize,
    ) -> Vec<Var> {
        let mut field = |row: &Row| {
            next += row.plain_words();
            row.assemble(write, load, next - row.plain_words())
        };
        self.rows.iter().map(&mut field).collect()
    }

    fn take_apart(&self, write: &mut Writer<'_>, record: Var, is_uncertain: bool) -> Words {
        let mut words = Words::default();
        for (slot, row) in (0..).zip(self.rows.iter()) {
            let read = match is_uncertain {
                true => Op::Peek(self.record_type, slot),
                false => Op::Load(Part::Field(self.record_type, slot)),
            };
            let field = row.value(write, read, &[record]);
            let own = row.take_apart(write, field, is_uncertain);
            words.reference = words.reference.or(own.reference);
            words.plain.extend(own.plain);
        }
        words
    }
}

fn largest(variants: &[Fields], measure: fn(&Row) -> usize) -> usize {
    variants.iter().map(|variant| variant.total(measure)).max().unwrap_or(0)
}
