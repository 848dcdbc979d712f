//! The handlers under `ribo/`: the shapes of their replies, and intrinsics for those that have one.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use ribo_library::{Behaviour, Library, Parameter, Type};
use ribo_runtime::convert::TyKind;
use ribo_runtime::library::kind_of;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::Var;
use ribo_runtime::value::{Dict, Family, Kind, Text};

use super::arrays::ARRAY;
use super::flow::vars;
use super::walker::{Flow, Typed, Walker};
use crate::mir::{Bits, Failure, FloatOp, IntOp, Key, Op, Part, Ty};
use crate::shape::{Kinds, Shape, Variant};

const INT: Shape = Shape::of(Kind::Int);
const FLOAT: Shape = Shape::of(Kind::Float);
const TEXT: Shape = Shape::of(Kind::Text);

impl Walker<'_, '_, '_> {
    pub(super) fn library(
        &mut self,
        operation: &Operation,
        handler: Library,
        args: &[Typed],
    ) -> Flow {
        use Library::*;
        let op = match handler {
            BitAnd => Op::Int(IntOp::And),
            BitOr => Op::Int(IntOp::Or),
            BitXor => Op::Int(IntOp::Xor),
            ShiftLeft => Op::Int(IntOp::Shl),
            ShiftRight => Op::Int(IntOp::Shr),
            ShiftRightUnsigned => Op::Int(IntOp::UShr),
            CountOnes => Op::CountBits(Bits::Ones),
            LeadingZeros => Op::CountBits(Bits::LeadingZeros),
            TrailingZeros => Op::CountBits(Bits::TrailingZeros),
            FloatAbs => Op::Float(FloatOp::Abs),
            FloatSqrt => Op::Float(FloatOp::Sqrt),
            FloatFloor => Op::Float(FloatOp::Floor),
            FloatCeil => Op::Float(FloatOp::Ceil),
            TextLen => Op::TextLen,
            TextConcat => Op::TextConcat,
            FloatMin | FloatMax if args.iter().all(|arg| arg.shape == FLOAT) => {
                return Ok(self.pick(handler, args));
            }
            MemoryLoad | MemoryLoadByte | MemoryStore | MemoryStoreByte => {
                return self.requiring(operation, args, &[Kinds::INTEGERS; 2], |walker, args| {
                    walker.memory(handler, args)
                });
            }
            TextByte if args[0].shape == TEXT && args[1].shape == INT => {
                let (text, index) = (args[0].var, args[1].var);
                let len = self.write().value(Op::TextLen, &[text], Ty::Int);
                let is_within = self.write().compare(IntCC::UnsignedLessThan, index, len);
                self.guard(is_within, Failure::Index, &[index, len])?;
                return Ok(self.typed(Op::TextByte, &[text, index], INT));
            }
            ArraySlice => {
                return self.requiring(operation, args, &[ARRAY], |walker, args| {
                    walker.slice(operation, args)
                });
            }
            ArrayInsert | ArrayRemove => {
                return self.requiring(operation, args, &[ARRAY], |walker, args| {
                    walker.insert_or_remove(operation, args)
                });
            }
            DictInsert | DictRemove | DictLen | DictKeys | DictValues | DictContains | DictAt => {
                return self.dict(operation, handler, args);
            }
            Format
                if args[1].shape == TEXT
                    && self.out.bits(args[1].var) == Some(Text::EMPTY_BITS) =>
            {
                return match args[0].shape {
                    TEXT => Ok(args[0]),
                    INT => Ok(self.typed(Op::TextConcat, &[args[1].var, args[0].var], TEXT)),
                    FLOAT => Ok(self.total(operation, args, TEXT)),
                    _ => self.runtime(operation, args, TEXT),
                };
            }
            TextBytes if args[0].shape == TEXT => {
                let bytes = self.shapes().array(INT);
                return Ok(self.total(operation, args, bytes));
            }
            StreamNext => return self.next_row(operation, args),
            JsonParse | JsonDecode => {
                let result = self.decoded_shape(args[1])?;
                return self.runtime(operation, args, result);
            }
            _ if handler.signature().is_math() => Op::Math(handler),
            _ => {
                let result = self.reply_shape(handler)?;
                return match self.cannot_fail(handler, args) {
                    true => Ok(self.total(operation, args, result)),
                    false => self.runtime(operation, args, result),
                };
            }
        };
        self.unboxed(operation, handler, op, args)
    }

    /// Whether the operation is total, and the arguments are known to have its types.
    fn cannot_fail(&mut self, handler: Library, args: &[Typed]) -> bool {
        let signature = handler.signature();
        let fits = |(param, arg): (&Parameter, &Typed)| match param.ty {
            Type::Int | Type::UInt | Type::Float | Type::Text => {
                self.kind(arg.shape) == kind_of(param.ty)
            }
            Type::Array(Type::Text) => {
                self.kind(arg.shape) == Some(Kind::Array) && self.element(arg.shape) == TEXT
            }
            _ => false,
        };
        signature.behaviour == Behaviour::Total && signature.params.iter().zip(args).all(fits)
    }

    /// Writes `op` on arguments that are checked against the signature, and converted to its types.
    fn unboxed(&mut self, operation: &Operation, handler: Library, op: Op, args: &[Typed]) -> Flow {
        let params = handler.signature().params;
        let wanted = Vec::from_iter(params.iter().map(|param| match param.ty {
            Type::Int | Type::UInt => Kinds::INTEGERS,
            Type::Float => Kinds::NUMBERS,
            other => kind_of(other).map_or(Kinds::ALL, Kinds::from),
        }));
        let result = self.reply_shape(handler)?;
        self.requiring(operation, args, &wanted, |walker, args| {
            let operand = |(&arg, param): (&Typed, &Parameter)| match param.ty {
                Type::Int | Type::UInt => Ok(walker.integer(arg)),
                Type::Float => walker.as_float(arg).map(|float| float.var),
                _ => Ok(arg.var),
            };
            let operands = args.iter().zip(params).map(operand).collect::<Flow<Vec<_>>>()?;
            Ok(walker.typed(op, &operands, result))
        })
    }

    /// What is known of a reply without looking at the arguments.
    fn reply_shape(&mut self, handler: Library) -> Flow<Shape> {
        match handler {
            Library::DictNew => self.declared_shape(Type::Dict(&Type::Never, &Type::Never)),
            _ => self.declared_shape(handler.signature().result),
        }
    }

    /// The shape of what is read from JSON. The descriptor has its type as the first of a pair.
    fn decoded_shape(&mut self, descriptor: Typed) -> Flow<Shape> {
        if let Some(described) = self.described(descriptor)?
            && let TyKind::Tuple(pair) = described.schema.result().kind
            && let [result, _] = &pair.fields[..]
        {
            return self.described_shape(&described, result.ty);
        }
        Ok(Shape::ANY)
    }

    fn declared_shape(&mut self, ty: Type) -> Flow<Shape> {
        Ok(match ty {
            Type::Never => Shape::NEVER,
            Type::Array(&element) | Type::Option(&element) => {
                let element = self.declared_shape(element)?;
                self.shapes().array(element)
            }
            Type::Dict(key, value) => {
                let keys = self.declared_shape(Type::Array(key))?;
                let values = self.declared_shape(Type::Array(value))?;
                self.shapes().dict(Dict::class().intern()?, keys, values)
            }
            _ => kind_of(ty).map_or(Shape::ANY, Shape::of),
        })
    }

    fn pick(&mut self, handler: Library, args: &[Typed]) -> Typed {
        let (left, right) = (args[0].var, args[1].var);
        let beats =
            if handler == Library::FloatMin { FloatCC::GreaterThan } else { FloatCC::LessThan };
        let mut write = self.write();
        let is_beaten = write.value(Op::FloatCompare(beats), &[left, right], Ty::Bool);
        let is_nan = write.value(Op::FloatCompare(FloatCC::Unordered), &[left, left], Ty::Bool);
        let better = write.select(is_beaten, right, left);
        Typed::of(Kind::Float, write.select(is_nan, right, better))
    }

    fn memory(&mut self, handler: Library, args: &[Typed]) -> Flow {
        let width =
            if matches!(handler, Library::MemoryLoad | Library::MemoryStore) { 8 } else { 1 };
        let args: Vec<_> = args.iter().map(|&arg| self.integer(arg)).collect();
        let starts = self.write().value(Op::MemoryStarts(width), &[], Ty::Int);
        let is_within = self.write().compare(IntCC::UnsignedLessThan, args[0], starts);
        self.guard(is_within, Failure::Address, &args[..1])?;
        if args.len() == 1 {
            return Ok(self.typed(Op::MemoryLoad(width), &args, INT));
        }
        self.charge(Op::Checkpoint, &[]);
        self.write().effect(Op::MemoryStore(width), &args);
        Ok(self.null())
    }

    fn dict(&mut self, operation: &Operation, handler: Library, args: &[Typed]) -> Flow {
        let dict = args[0];
        let variant = match &self.specialiser.shapes[dict.shape].variants[..] {
            [variant]
                if variant.class.get().family == Family::Dict
                    && self.kind(dict.shape).is_some() =>
            {
                variant.clone()
            }
            _ => {
                let result = self.reply_shape(handler)?;
                return self.runtime(operation, args, result);
            }
        };
        let [keys, values] = [Dict::KEYS, Dict::VALUES].map(|column| variant.fields[column]);
        if let Some(key) = args.get(1) {
            let known = self.specialiser.elements[self.id][dict.var].unwrap_or(Shape::NEVER);
            self.specialiser.elements[self.id][dict.var] =
                Some(self.shapes().join(known, key.shape));
        }
        match handler {
            Library::DictLen => Ok(self.load_field(dict, &variant, Dict::LEN)),
            Library::DictKeys => Ok(self.total(operation, args, keys)),
            Library::DictValues => Ok(self.total(operation, args, values)),
            Library::DictRemove => Ok(self.total(operation, args, dict.shape)),
            _ => self.dict_entry(operation, handler, &variant, args),
        }
    }

    /// The slot of `key` in a dict whose keys have the shape `keys`, or else a negative number.
    fn find(&mut self, dict: Typed, keys: Shape, key: Typed) -> Var {
        let are_words = |variant: &Variant| {
            (1..=Dict::MAX_MIXED_FIELDS).contains(&variant.fields.len())
                && variant.fields.iter().all(|&field| field == INT || field == TEXT)
                && variant.class.get().is_told_apart_by_fields()
        };
        let variants = self.specialiser.shapes[key.shape].variants.clone();
        let (form, operands) = match (self.kind(key.shape), &variants[..]) {
            (Some(_), [variant]) if keys == key.shape && are_words(variant) => {
                let slots = 0..variant.fields.len();
                let fields = slots.map(|slot| self.load_field(key, variant, slot).var);
                if variant.fields.contains(&TEXT) {
                    (Key::Words(variant.stamp), fields.chain([key.var]).collect())
                } else {
                    (Key::Integers(variant.stamp), fields.collect())
                }
            }
            _ if self.specialiser.shapes[key.shape].is_bare()
                && self.kind(keys) == Some(Kind::Entity)
                && variants.iter().all(|it| it.class.get().is_told_apart_by_fields())
                && self.are_plain_entities(keys, key.shape) =>
            {
                (Key::Bare, vec![key.var])
            }
            (Some(kind), _) if keys == key.shape => (Key::Packed(kind), vec![key.var]),
            (kind, _) => (Key::Of(kind), vec![key.var]),
        };
        self.typed(Op::DictFind(form), &[&[dict.var], &operands[..]].concat(), INT).var
    }

    /// Each of these finds the key's slot first, so that a lookup and an update share one search.
    fn dict_entry(
        &mut self,
        operation: &Operation,
        handler: Library,
        variant: &Variant,
        args: &[Typed],
    ) -> Flow {
        let [keys, values] =
            [Dict::KEYS, Dict::VALUES].map(|column| self.element(variant.fields[column]));
        let (dict, key) = (args[0], args[1]);
        let slot = self.find(dict, keys, key);
        let is_present = self.write().compare_with(IntCC::SignedGreaterThanOrEqual, slot, 0);
        match handler {
            Library::DictContains if keys == Shape::NEVER => {
                Ok(Typed::of(Kind::Bool, self.out.bool(false)))
            }
            Library::DictContains => Ok(Typed::of(Kind::Bool, is_present)),
            Library::DictAt if values == Shape::NEVER || self.kind(values).is_none() => {
                self.runtime(operation, args, values)
            }
            Library::DictAt => {
                let load = |walker: &mut Self| {
                    Ok(walker.typed(Op::Load(Part::Entry), &[dict.var, slot], values))
                };
                self.if_else(is_present, load, |walker| {
                    walker.runtime(operation, args, Shape::NEVER)
                })
            }
            _ => {
                let (keys, values) = (
                    self.shapes().join(keys, key.shape),
                    self.shapes().join(values, args[2].shape),
                );
                let columns = [keys, values].map(|element| self.shapes().array(element));
                let result = self.shapes().dict(variant.class, columns[0], columns[1]);
                Ok(match self.kind(values) {
                    Some(value) => {
                        let op = Op::DictPut { key: Key::Of(self.kind(key.shape)), value };
                        self.typed(op, &[&[dict.var, slot], &vars(&args[1..])[..]].concat(), result)
                    }
                    None => self.total(operation, args, result),
                })
            }
        }
    }
}
