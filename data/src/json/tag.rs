//! Finds the tag of a tagged enum's object, which may come after the fields that it decides.

use std::fmt;

use serde::de::{Deserializer as _, IgnoredAny, MapAccess, Visitor};

/// The text at `key` in the object `json`, if there is one.
pub fn find(json: &str, key: &str) -> Option<String> {
    let mut found = None;
    // The parser objects to an object that is left unfinished, but the tag has been noted by then.
    _ = serde_json::Deserializer::from_str(json).deserialize_map(Search { key, found: &mut found });
    found
}

struct Search<'a> {
    key: &'a str,
    found: &'a mut Option<String>,
}

impl<'de> Visitor<'de> for Search<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if key == self.key {
                return map.next_value().map(|name| *self.found = Some(name));
            }
            map.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}
