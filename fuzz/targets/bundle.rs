//! The bytes as edits to the bundle of an example. Hashes would stop nearly every edit, so they are
//! mended afterwards, as a forger would. What the reader accepts is then inspected and run.

#![no_main]

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use arbitrary::{Result, Unstructured};
use ribo::inspect::Subject;
use ribo_frontend::Options;
use ribo_ir::{Artifact, CODE, Data, Entity, Hash, bundle};

const EXAMPLES: [&str; 4] = [
    "ir/tests/fixtures/tour.rir",
    "examples/collatz.ribo",
    "examples/sales/by_customer.ribo",
    "examples/pricing/rule.ribo",
];

/// Each example's entities, with the program first and its descriptions next.
static SEEDS: LazyLock<[Vec<Entity>; 4]> = LazyLock::new(|| {
    EXAMPLES.map(|name| {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name);
        let built = ribo::language::build(
            &path,
            Options { exports: true, tests: true },
            &ribo::language::Task::compiling(Default::default()),
        )
        .unwrap();
        let Artifact { program, mut entities } = built.artifact;
        let parts = Vec::from_iter(program.parts().filter_map(|it| entities.shift_remove(&it)));
        [program.to_entity()].into_iter().chain(parts).chain(entities.into_values()).collect()
    })
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(bytes) = forge(&mut Unstructured::new(bytes)) else { return };
    let Ok(artifact) = bundle::decode(&bytes) else { return };
    if let Ok(subject) = Subject::new("forged", artifact.clone(), None) {
        _ = (subject.source(), subject.ast(), subject.ir(), subject.entities());
        _ = (subject.hashes(), subject.effects(), subject.dot());
    }
    ribo_fuzz::run(artifact);
});

fn forge(choices: &mut Unstructured) -> Result<Vec<u8>> {
    let seed = choices.choose(&*SEEDS)?;
    let (moves_code, is_damaged) = (choices.arbitrary()?, choices.ratio(1, 8)?);
    let damage = (choices.arbitrary::<u32>()? as usize, choices.arbitrary::<u8>()?);
    let mut drafts = HashMap::from_iter(seed.iter().map(|it| (it.hash(), fields(it))));
    while !choices.is_empty() {
        // The program and its descriptions have the most readers.
        let candidates = if choices.arbitrary()? { &seed[..4] } else { seed };
        edit(drafts.get_mut(&choices.choose(candidates)?.hash()).unwrap(), seed, choices)?;
    }
    let mut mender = Mender { drafts, mended: HashMap::new(), moves_code };
    let root = mender.mend(seed[0].hash()).unwrap();
    let included = mender.mended.values().filter(|it| **it != root);
    let included = Data::map(included.map(|it| (it.hash(), signed(it))));
    let envelope = Data::map([("root", signed(&root)), ("included", included)]);
    let mut bytes = signed(&Entity::new("system/envelope", envelope)).encode();
    if is_damaged {
        let at = damage.0 % bytes.len();
        if damage.1 == 0 { bytes.truncate(at) } else { bytes[at] ^= damage.1 }
    }
    Ok(bytes)
}

/// Changes some part of `data`.
fn edit(data: &mut Data, seed: &[Entity], choices: &mut Unstructured) -> Result<()> {
    match (choices.int_in_range(0..=15)?, &mut *data) {
        (0, _) => *data = any_data(seed, choices)?,
        (1, Data::Array(parts)) => _ = parts.remove(choices.choose_index(parts.len())?),
        (1, Data::Map(parts)) => _ = parts.remove(choices.choose_index(parts.len())?),
        (2, Data::Array(parts)) => parts.push(choices.choose(parts)?.clone()),
        (2, Data::Map(parts)) => parts.push((any_data(seed, choices)?, any_data(seed, choices)?)),
        (_, Data::Array(parts)) => {
            edit(choices.choose_iter(parts.iter_mut())?, seed, choices)?;
        }
        (_, Data::Map(parts)) => {
            edit(&mut choices.choose_iter(parts.iter_mut())?.1, seed, choices)?
        }
        (_, Data::Bytes(bytes)) if Hash::from_bytes(bytes).is_none() => {
            *choices.choose_iter(bytes.iter_mut())? = choices.arbitrary()?;
        }
        (_, Data::Bytes(_)) => *data = choices.choose(seed)?.hash().into(),
        _ => *data = any_data(seed, choices)?,
    }
    Ok(())
}

fn any_data(seed: &[Entity], choices: &mut Unstructured) -> Result<Data> {
    Ok(match choices.int_in_range(0..=11)? {
        0 => Data::Null,
        1 => choices.arbitrary::<bool>()?.into(),
        2 => i64::from(choices.arbitrary::<i8>()?).into(),
        3 => choices.arbitrary::<u64>()?.into(),
        4 => choices.arbitrary::<f64>()?.into(),
        5 => choices.arbitrary::<&str>()?.into(),
        6 => choices.choose(seed)?.hash().into(),
        7 => Data::array([choices.choose(seed)?.hash()]),
        // A part of any entity, which brings the names that the readers look for.
        _ => {
            let mut part = &fields(choices.choose(seed)?);
            while choices.ratio(7, 8)? {
                part = match part {
                    Data::Array(parts) => choices.choose(parts)?,
                    Data::Map(parts) => {
                        let (key, value) = choices.choose(parts)?;
                        if choices.ratio(1, 4)? { key } else { value }
                    }
                    _ => break,
                };
            }
            part.clone()
        }
    })
}

/// Makes entities of the drafts, each after those that it refers to.
struct Mender {
    /// By the hash that each had before it was edited.
    drafts: HashMap<Hash, Data>,
    mended: HashMap<Hash, Entity>,
    /// A function's path pins its body, so edits to one get further under another path.
    moves_code: bool,
}

impl Mender {
    /// A reference that leads round in a circle is left dangling.
    fn mend(&mut self, old: Hash) -> Option<Entity> {
        if let Some(draft) = self.drafts.remove(&old) {
            let type_name = draft.get("type").and_then(Data::as_text).unwrap_or_default();
            let data = self.relink(draft.get("data").unwrap_or(&draft));
            self.mended.insert(old, Entity::new(type_name, data));
        }
        self.mended.get(&old).cloned()
    }

    fn relink(&mut self, data: &Data) -> Data {
        match data {
            Data::Array(parts) => Data::array(parts.iter().map(|part| self.relink(part))),
            Data::Map(parts) => {
                Data::map(parts.iter().map(|(k, v)| (self.relink(k), self.relink(v))))
            }
            Data::Text(text) if self.moves_code => text.replacen(CODE, "moved/", 1).into(),
            _ => (data.as_hash().and_then(|hash| self.mend(hash)))
                .map_or_else(|| data.clone(), |entity| entity.hash().into()),
        }
    }
}

fn fields(entity: &Entity) -> Data {
    Data::map([("type", entity.type_name().into()), ("data", entity.data().clone())])
}

fn signed(entity: &Entity) -> Data {
    let (type_name, data) = (entity.type_name().into(), entity.data().clone());
    Data::map([("type", type_name), ("data", data), ("content_hash", entity.hash().into())])
}
