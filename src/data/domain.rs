//! The values of a type as the converter builds them, in the terms that the JIT compiles for.

use ribo_engine::runtime::convert::{Product, Schema, TyId, TyKind};
use ribo_engine::runtime::value::{ClassId, Kind};
use ribo_engine::{Domain, Values};

/// All that can be read for the parameters, for compiling before any of it has been.
pub fn domain(schema: &Schema) -> Domain {
    Domain {
        sets: schema.kinds().iter().map(values).collect(),
        parameters: schema.parameters().into(),
    }
}

fn values(kind: &TyKind) -> Values {
    match kind {
        TyKind::Any | TyKind::Untyped | TyKind::Opaque(_) => Values::Any,
        TyKind::Unit => Values::Of(Kind::Null),
        TyKind::Bool => Values::Of(Kind::Bool),
        TyKind::Int | TyKind::UInt => Values::Of(Kind::Int),
        TyKind::Float => Values::Of(Kind::Float),
        TyKind::Text => Values::Of(Kind::Text),
        TyKind::Array(element) => Values::Arrays(*element),
        TyKind::Dict(dict) => Values::Dicts(dict.key, dict.value),
        TyKind::Set(set) => Values::Dicts(set.item, set.unit),
        TyKind::Tuple(product) | TyKind::Struct(product) | TyKind::Payload(product) => {
            Values::Records(vec![record(product)])
        }
        TyKind::Scalar(scalar) => Values::Records(vec![record(&scalar.product)]),
        TyKind::Json(json) => Values::Records(json.variants.iter().map(record).collect()),
        TyKind::Enum(variants) => Values::Records(variants.iter().map(record).collect()),
        TyKind::Option(optional) => {
            Values::Records(vec![(optional.none, vec![]), (optional.some, vec![optional.inner])])
        }
    }
}

fn record(product: &Product) -> (ClassId, Vec<TyId>) {
    let mut fields = Vec::from_iter(&product.fields);
    fields.sort_by_key(|field| field.slot);
    (product.class, fields.iter().map(|field| field.ty).collect())
}
