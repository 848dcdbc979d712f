//! A peer that has ribo evaluate its expressions: with its own store, its own check of the caller's
//! capability, and its own handler.
//!
//!     cargo run --release --example evaluator

use std::error::Error;

use ribo::evaluator::{Action, Call, Eval, Evaluator, Operand, Peer};
use ribo::ir::capability::Capability;
use ribo::ir::{Data, Entity, Hash, MemoryRepository, Repository, StoreError, path, text};
use ribo::{Fault, codes};

const ID: &str = "2KExampLePeer1111111111111111111111111111111111";

/// The peer, as it serves one caller.
struct Serving<'a> {
    store: &'a MemoryRepository,
    capability: Capability<'a>,
}

impl Repository for Serving<'_> {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        self.store.entity(hash)
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        self.store.binding(path)
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        self.store.bind(path, hash, entities)
    }
}

impl Peer for Serving<'_> {
    fn id(&self) -> &str {
        ID
    }

    fn permits(&self, action: Action<'_>) -> bool {
        match action {
            Action::Get(path) => self.capability.covers_path("get", path),
            Action::Put(path) => self.capability.covers_path("put", path),
            Action::Call { path, operation, resource } => {
                self.capability.covers(path, operation, resource)
            }
        }
    }

    fn resolve(&self, path: &str, operation: &str) -> Result<(), Fault> {
        match (path, operation) {
            ("shop/stock", "count") => Ok(()),
            ("shop/stock", _) => Err(Fault::no_operation(path, operation)),
            _ => Err(Fault::no_handler(path)),
        }
    }

    fn dispatch(&self, call: Call<'_>) -> Result<Operand, Fault> {
        let targets = call.resource.as_ref().and_then(|it| it.get("targets")?.as_array());
        match targets.and_then(|it| it.first()?.as_text()) {
            Some("shop/tea") => Ok(Operand::Data(12.into())),
            _ => Err(Fault::new(codes::NOT_FOUND, "there is no such item")),
        }
    }
}

const EXPRESSION: &str = r#"root =
    (call "shop/stock" count() on ({targets: ["shop/tea"]})).value * (tree "shop/tea").price;"#;

/// A token for every operation on these paths.
fn token(paths: &str) -> Data {
    let scope = |pattern| Data::map([("include", Data::array([pattern]))]);
    let grant = [("handlers", scope("*")), ("operations", scope("*")), ("resources", scope(paths))];
    Data::map([("grants", Data::array([Data::map(grant)]))])
}

/// What the tea in stock is worth, to a caller who may use `paths`.
fn worth(evaluator: &Evaluator, paths: &str) -> Result<Entity, Box<dyn Error>> {
    let store = &MemoryRepository::default();
    let tea = Entity::new("shop/item", Data::map([("price", 350.into())]));
    store.bind(&path::qualify(ID, "shop/tea"), tea.hash(), &[tea])?;
    let program = text::parse("worth.rir", EXPRESSION).map_err(|error| error.to_string())?;
    program.entities.into_values().for_each(|entity| _ = store.insert(entity));

    let capability = Capability { token: &token(paths), peer: ID };
    let mut eval = Eval::new(program.program.root, "shop/worth");
    eval.limits = eval.limits.within(capability);
    Ok(evaluator.eval(&Serving { store, capability }, &eval).result)
}

fn main() -> Result<(), Box<dyn Error>> {
    let evaluator = Evaluator::default();
    for paths in ["shop/*", "garden/*"] {
        println!("{paths}: {:?}", worth(&evaluator, paths)?);
    }
    Ok(())
}

#[test]
fn each_caller_gets_what_its_capability_covers() {
    let evaluator = Evaluator::default();
    let field = |paths, name| worth(&evaluator, paths).unwrap().data().get(name).cloned();
    assert_eq!(field("shop/*", "value"), Some(4200.into()));
    assert_eq!(field("garden/*", "code"), Some(codes::PERMISSION_DENIED.into()));
}
