//! The values of a type as the readers build them, in the terms that the JIT compiles for.

use ribo_engine::Values;
use ribo_engine::runtime::value::{ClassId, Kind};

use super::schema::{Form, Id, Product};

pub(super) fn values(form: &Form) -> Values {
    match form {
        Form::Any | Form::Opaque(_) => Values::Any,
        Form::Unit => Values::Of(Kind::Null),
        Form::Bool => Values::Of(Kind::Bool),
        Form::Int | Form::UInt => Values::Of(Kind::Int),
        Form::Float => Values::Of(Kind::Float),
        Form::Text => Values::Of(Kind::Text),
        Form::Array(element) => Values::Arrays(*element),
        Form::Dict(key, value) => Values::Dicts(*key, *value),
        Form::Tuple(product) | Form::Struct(product) => Values::Records(vec![record(product)]),
        Form::Enum(variants) => Values::Records(variants.all.iter().map(record).collect()),
        Form::Option(optional) => {
            Values::Records(vec![(optional.none, vec![]), (optional.some, vec![optional.inner])])
        }
    }
}

fn record(product: &Product) -> (ClassId, Vec<Id>) {
    let mut fields = Vec::from_iter(&product.fields);
    fields.sort_by_key(|field| field.slot);
    (product.class, fields.iter().map(|field| field.ty).collect())
}
