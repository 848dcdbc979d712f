//! Entities as lines of JSON.

use foldhash::HashMap;
use ribo_ir::{DECODED_NODE_BYTES, Data, Entities};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Subject, append};
use crate::Error;

#[derive(Serialize)]
struct Line<'a> {
    hash: String,
    /// Of the function whose body this is.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    r#type: &'a str,
    data: Value,
}

impl Subject {
    /// The program entity and all that it holds, or the nodes of the chosen function.
    pub fn entities(&self) -> Result<String, Error> {
        let (program, all) = (self.artifact.program.to_entity(), &self.artifact.entities);
        let task = self.task();
        task.budget().allocate(all.len() * DECODED_NODE_BYTES);
        task.budget().check()?;
        let mut roots = Vec::from_iter(self.shown().map(|(_, item)| item.hash));
        let mut entities = Vec::new();
        if self.choice.is_none() {
            entities.push(&program);
            program.data().visit_hashes(&mut |hash| roots.push(hash));
        }
        entities.extend(self.artifact.reached(roots, |_| true));

        let names = HashMap::from_iter(self.shown().map(|(_, item)| (item.hash, &*item.name)));
        let mut text = String::new();
        for entity in entities {
            let _json = task.budget().reserve(2 * entity.data().footprint());
            task.budget().check()?;
            let line = Line {
                hash: entity.hash().to_string(),
                name: names.get(&entity.hash()).copied(),
                r#type: entity.type_name(),
                data: to_json(entity.data(), all),
            };
            append(&mut text, &json_line(&line)?, &task)?;
        }
        Ok(text)
    }
}

pub fn json_line(value: &impl Serialize) -> Result<String, Error> {
    Ok(serde_json::to_string(value).map_err(|error| Error::Output(error.into()))? + "\n")
}

/// What JSON has no form for is an object with one key that starts with `$`.
fn to_json(data: &Data, known: &Entities) -> Value {
    let inner = |data| to_json(data, known);
    match data {
        Data::Null => Value::Null,
        Data::Bool(value) => json!(value),
        Data::Int(number) => json!(number),
        Data::UInt(number) => json!(number),
        Data::Float(number) if number.is_finite() => json!(number),
        Data::Float(number) => json!({ "$float": number.to_string() }),
        Data::Text(text) => json!(text),
        Data::Bytes(bytes) => match data.as_hash().filter(|hash| known.contains_key(hash)) {
            Some(hash) => hash.to_string().into(),
            None => json!({ "$bytes": hex::encode(bytes) }),
        },
        Data::Array(elements) => elements.iter().map(inner).collect(),
        Data::Map(entries) if entries.iter().all(|(key, _)| key.as_text().is_some()) => {
            entries.iter().filter_map(|(key, value)| Some((key.as_text()?, inner(value)))).collect()
        }
        Data::Map(entries) => {
            let pairs = entries.iter().map(|(key, value)| vec![inner(key), inner(value)]);
            Value::from_iter([("$map", Value::from_iter(pairs))])
        }
    }
}
