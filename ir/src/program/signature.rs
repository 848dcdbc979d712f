//! The types at a program's boundary: enough to read arguments and write results without the
//! frontend. The IR itself is untyped, and the backend trusts none of this.

use std::collections::BTreeMap;

use crate::Data;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub parameters: Vec<(String, Type)>,
    pub result: Type,
    /// The structs and enums that the types reach, by the name in [`Type::Named`].
    pub definitions: BTreeMap<String, Definition>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Any value, as it is.
    Any,
    Unit,
    Bool,
    Int,
    UInt,
    Float,
    Text,
    Array(Box<Type>),
    Tuple(Vec<Type>),
    Dict(Box<Type>, Box<Type>),
    /// Held as a dict whose values are null.
    Set(Box<Type>),
    /// Passed as an array, which the handler `ribo/stream` may continue.
    Stream(Box<Type>),
    Function(Vec<Type>, Box<Type>),
    /// A struct or enum of [`Signature::definitions`], applied to its type arguments.
    Named(String, Vec<Type>),
    /// A type parameter of the enclosing definition or generic function, by position.
    Parameter(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// The type of the entities that represent its values.
    pub entity_type: String,
    /// The names of its type parameters.
    pub parameters: Vec<String>,
    pub shape: Shape,
    /// The names that data has for some of its parts: by `field`, `Variant` or `Variant.field`.
    pub outer_names: BTreeMap<String, String>,
    /// For an enum whose variants are objects in data, the key that holds the variant's name.
    pub tag: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// The fields in declared order.
    Struct(Vec<(String, Type)>),
    Enum(Vec<Variant>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    pub name: String,
    pub payload: Vec<Type>,
    /// The fields that hold the payload. If there are none, those are "0", "1" and so on.
    pub fields: Vec<String>,
}

impl Type {
    /// The types without parts, and their names.
    pub const SIMPLE: [(Type, &str); 7] = [
        (Type::Any, "Any"),
        (Type::Unit, "Unit"),
        (Type::Bool, "Bool"),
        (Type::Int, "Int"),
        (Type::UInt, "UInt"),
        (Type::Float, "Float"),
        (Type::Text, "Text"),
    ];

    pub fn simple(name: &str) -> Option<Type> {
        Type::SIMPLE.into_iter().find(|simple| simple.1 == name).map(|simple| simple.0)
    }

    pub fn simple_name(&self) -> Option<&'static str> {
        Type::SIMPLE.into_iter().find(|simple| simple.0 == *self).map(|simple| simple.1)
    }

    /// A name, a parameter's position, or an array of a constructor and its parts.
    fn to_data(&self) -> Data {
        let (head, first, last): (Vec<Data>, &[Type], Option<&Type>) = match self {
            Type::Array(element) => (vec!["array".into()], &[], Some(element)),
            Type::Set(item) => (vec!["set".into()], &[], Some(item)),
            Type::Stream(element) => (vec!["stream".into()], &[], Some(element)),
            Type::Tuple(elements) => (vec!["tuple".into()], elements, None),
            Type::Dict(key, value) => (vec!["dict".into(), key.to_data()], &[], Some(value)),
            Type::Function(parameters, result) => (vec!["fn".into()], parameters, Some(result)),
            Type::Named(name, arguments) => (vec!["named".into(), name.into()], arguments, None),
            Type::Parameter(position) => return Data::Int((*position).into()),
            _ => return self.simple_name().map_or(Data::Null, Data::from),
        };
        Data::array(head.into_iter().chain(first.iter().chain(last).map(Type::to_data)))
    }

    fn from_data(data: &Data) -> Option<Type> {
        let one = |data| Type::from_data(data).map(Box::new);
        let all = |data: &[Data]| data.iter().map(Type::from_data).collect::<Option<_>>();
        let (constructor, parts) = match data {
            Data::Text(name) => return Type::simple(name),
            Data::Int(position) => return Some(Type::Parameter((*position).try_into().ok()?)),
            _ => data.as_array()?.split_first()?,
        };
        Some(match (constructor.as_text()?, parts) {
            ("array", [element]) => Type::Array(one(element)?),
            ("set", [item]) => Type::Set(one(item)?),
            ("stream", [element]) => Type::Stream(one(element)?),
            ("tuple", elements) => Type::Tuple(all(elements)?),
            ("dict", [key, value]) => Type::Dict(one(key)?, one(value)?),
            ("fn", [parameters @ .., result]) => Type::Function(all(parameters)?, one(result)?),
            ("named", [name, arguments @ ..]) => Type::Named(name.to_text()?, all(arguments)?),
            _ => return None,
        })
    }
}

impl Signature {
    /// For a value of a type that needs no definitions.
    pub fn of(result: Type) -> Signature {
        Signature { parameters: Vec::new(), result, definitions: BTreeMap::new() }
    }

    pub fn to_data(&self) -> Data {
        let definitions = self.definitions.iter().map(|(name, inner)| (name, inner.to_data()));
        Data::map([
            ("parameters", typed_names_to_data(&self.parameters)),
            ("result", self.result.to_data()),
            ("definitions", Data::map(definitions)),
        ])
    }

    pub fn from_data(data: &Data) -> Option<Signature> {
        Some(Signature {
            parameters: typed_names_from_data(data.get("parameters")?)?,
            result: Type::from_data(data.get("result")?)?,
            definitions: data.get("definitions")?.fields(Definition::from_data)?,
        })
    }
}

impl Definition {
    fn to_data(&self) -> Data {
        let variant = |Variant { name, payload, fields }: &Variant| {
            let fields = (!fields.is_empty()).then(|| Data::array(fields));
            Data::array(
                [name.into(), Data::array(payload.iter().map(Type::to_data))]
                    .into_iter()
                    .chain(fields),
            )
        };
        let shape = match &self.shape {
            Shape::Struct(fields) => ("fields", typed_names_to_data(fields)),
            Shape::Enum(variants) => ("variants", Data::array(variants.iter().map(variant))),
        };
        let entity_type = Data::from(&self.entity_type);
        let names = self.outer_names.iter().map(|(own, outer)| (own, Data::from(outer)));
        let names = (!self.outer_names.is_empty()).then(|| ("names", Data::map(names)));
        let tag = self.tag.as_ref().map(|key| ("tag", Data::from(key)));
        let always = [("type", entity_type), ("parameters", Data::array(&self.parameters)), shape];
        Data::map(always.into_iter().chain(names).chain(tag))
    }

    fn from_data(data: &Data) -> Option<Definition> {
        let shape = match data.get("fields") {
            Some(fields) => Shape::Struct(typed_names_from_data(fields)?),
            None => Shape::Enum(data.get("variants")?.elements(|variant| {
                let ([name, payload], rest) = variant.as_array()?.split_first_chunk()?;
                let (name, payload) = (name.to_text()?, payload.elements(Type::from_data)?);
                let fields = match rest {
                    [] => Vec::new(),
                    [fields] => fields
                        .elements(Data::to_text)
                        .filter(|it: &Vec<_>| it.len() == payload.len())?,
                    _ => return None,
                };
                Some(Variant { name, payload, fields })
            })?),
        };
        let parameters = data.get("parameters")?.elements(Data::to_text)?;
        let outer_names =
            data.get("names").map_or(Some(BTreeMap::new()), |it| it.fields(Data::to_text))?;
        let tag = data.get("tag").map_or(Some(None), |it| it.to_text().map(Some))?;
        Some(Definition {
            entity_type: data.get("type")?.to_text()?,
            parameters,
            shape,
            outer_names,
            tag,
        })
    }
}

fn typed_names_to_data(names: &[(String, Type)]) -> Data {
    Data::array(names.iter().map(|(name, ty)| Data::array([name.into(), ty.to_data()])))
}

fn typed_names_from_data(data: &Data) -> Option<Vec<(String, Type)>> {
    data.elements(|pair| {
        let [name, ty] = pair.as_array()? else { return None };
        Some((name.to_text()?, Type::from_data(ty)?))
    })
}
