//! Constant arrays and records whose parts the passes can read while compiling.

use ribo_runtime::code::Constant;
use ribo_runtime::ssa::Var;
use ribo_runtime::value::{Kind, Text};

use super::{Function, Immediate, Tables, Ty, VarData};

impl Tables {
    /// The index of an object. Its parts get theirs too, so that reading one changes no table.
    pub fn object(&mut self, constant: &Constant) -> usize {
        let (index, is_new) = self.objects.insert_full(constant.clone());
        for part in constant.parts().into_iter().filter(|_| is_new).flat_map(|parts| &**parts) {
            if short_payload(part).is_none() {
                self.object(part);
            }
        }
        index
    }
}

impl Function {
    pub fn object(&mut self, tables: &mut Tables, ty: Ty, constant: Constant) -> Var {
        let value = Some(Immediate::Object(tables.object(&constant)));
        self.like(VarData::new(ty, value))
    }

    /// The object that a variable stands for.
    pub fn object_of<'t>(&self, tables: &'t Tables, var: Var) -> Option<&'t Constant> {
        let Immediate::Object(index) = self.body.vars[var].value? else { return None };
        Some(&tables.objects[index])
    }

    /// The constant that a variable of this kind stands for.
    pub fn constant_of(&self, tables: &Tables, var: Var, kind: Kind) -> Option<Constant> {
        match self.body.vars[var].value? {
            Immediate::Object(index) => Some(tables.objects[index].clone()),
            Immediate::Bits(bits) if kind == Kind::Text => {
                Some(Constant::Text(Text::short_to_string(bits).into()))
            }
            Immediate::Bits(bits) => (!kind.is_counted()).then_some(Constant::Scalar(kind, bits)),
        }
    }

    /// The stamp of a record, if it is a constant.
    pub fn stamp_of_constant(&mut self, tables: &Tables, record: Var) -> Option<Var> {
        let (Constant::Bare(class) | Constant::Record(class, _)) =
            self.object_of(tables, record)?
        else {
            return None;
        };
        Some(self.int(class.stamp().into()))
    }

    /// The variable for a part of a constant, if it has the type `ty`.
    pub fn part_of_constant(&mut self, tables: &Tables, part: &Constant, ty: Ty) -> Option<Var> {
        let own = match part {
            &Constant::Scalar(kind, _) => Ty::of(Some(kind)),
            Constant::Text(_) => Ty::Text,
            Constant::Bare(_) | Constant::Record(..) => Ty::Record,
            Constant::Array(_) => Ty::Array,
            _ => return None,
        };
        let object = || tables.objects.get_index_of(part).map(Immediate::Object);
        let value = short_payload(part).map(Immediate::Bits).or_else(object)?;
        (own == ty).then(|| self.like(VarData::new(ty, Some(value))))
    }
}

/// The payload of a constant that is no object.
fn short_payload(constant: &Constant) -> Option<u64> {
    match constant {
        &Constant::Scalar(_, bits) => Some(bits),
        Constant::Text(text) => Text::short_bits(text),
        _ => None,
    }
}
