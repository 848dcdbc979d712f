//! What a frontend tells about the functions that it binds.

use std::collections::BTreeMap;

use super::{Part, Signature, optional};
use crate::Data;

/// By tree path.
pub type Functions = BTreeMap<String, Function>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// The name to show.
    pub name: String,
    /// For a loop or another helper, the path of the function that it is part of.
    pub owner: Option<String>,
    pub role: Role,
    pub signature: Option<Signature>,
}

/// Who may call a function from outside the program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Internal,
    Exported,
    Test,
    /// The formula of a reactive cell, whose result goes to `path`.
    Cell {
        path: String,
    },
}

impl Part for Functions {
    const TYPE: &str = "ribo/program/functions";

    fn to_data(&self) -> Data {
        Data::map(self.iter().map(|(path, function)| (path, function.to_data())))
    }

    fn from_data(data: &Data) -> Option<Functions> {
        data.fields(Function::from_data)
    }
}

impl Function {
    fn to_data(&self) -> Data {
        let (role, cell) = match &self.role {
            Role::Internal => (None, None),
            Role::Exported => (Some("exported"), None),
            Role::Test => (Some("test"), None),
            Role::Cell { path } => (Some("cell"), Some(path)),
        };
        Data::record([
            ("name", Some(Data::from(&self.name))),
            ("owner", self.owner.as_ref().map(Data::from)),
            ("role", role.map(Data::from)),
            ("path", cell.map(Data::from)),
            ("signature", self.signature.as_ref().map(Signature::to_data)),
        ])
    }

    fn from_data(data: &Data) -> Option<Function> {
        let role = match optional(data, "role", Data::to_text)?.as_deref() {
            None => Role::Internal,
            Some("exported") => Role::Exported,
            Some("test") => Role::Test,
            Some("cell") => Role::Cell { path: data.get("path")?.to_text()? },
            Some(_) => return None,
        };
        Some(Function {
            name: data.get("name")?.to_text()?,
            owner: optional(data, "owner", Data::to_text)?,
            role,
            signature: optional(data, "signature", Signature::from_data)?,
        })
    }
}
