//! Ribo as a peer's evaluator.

use std::sync::Mutex;

use ribo_engine::evaluator::{Action, Call, Eval, Evaluator, Operand, Peer};
use ribo_engine::vector::{Expectation, Hex};
use ribo_engine::{Fault, Tier};
use ribo_ir::{Data, Entity, Hash, MemoryRepository, Repository, StoreError, path, value};

const ID: &str = "2KLocaL111111111111111111111111111111111111111";

/// A call's parameters, resource, capability and entities.
type Logged = (Data, Option<Data>, Option<Entity>, Vec<Entity>);

/// Denies what has `denied` in its path, and logs its calls.
#[derive(Default)]
struct Host {
    store: MemoryRepository,
    denied: Option<&'static str>,
    calls: Mutex<Vec<Logged>>,
}

impl Host {
    fn with(text: &str) -> (Self, Eval) {
        let host = Self::default();
        let eval = host.add(text);
        (host, eval)
    }

    fn add(&self, text: &str) -> Eval {
        let artifact = ribo_ir::text::parse("test.rir", text).unwrap();
        artifact.entities.into_values().for_each(|entity| _ = self.store.insert(entity));
        for (bound, hash) in artifact.program.bindings {
            self.store.bind(&path::qualify(ID, &bound), hash, &[]).unwrap();
        }
        Eval::new(artifact.program.root, "job")
    }

    /// The primitive or the failure's code.
    fn run(&self, evaluator: &Evaluator, eval: &Eval) -> Data {
        let result = evaluator.eval(self, eval).result;
        result.data().get("value").or(result.data().get("code")).unwrap().clone()
    }
}

impl Repository for Host {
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

impl Peer for Host {
    fn id(&self) -> &str {
        ID
    }

    fn permits(&self, action: Action<'_>) -> bool {
        let (Action::Get(path) | Action::Put(path) | Action::Call { path, .. }) = action;
        self.denied.is_none_or(|denied| !path.contains(denied))
    }

    fn resolve(&self, path: &str, _: &str) -> Result<(), Fault> {
        if path == "app" { Ok(()) } else { Err(Fault::no_handler(path)) }
    }

    fn dispatch(&self, call: Call<'_>) -> Result<Operand, Fault> {
        assert_ne!(call.operation, "panic");
        *call.budget = call.budget.saturating_sub(1000);
        self.calls.lock().unwrap().push((
            call.params,
            call.resource,
            call.capability,
            call.entities,
        ));
        Ok(Operand::Data(7.into()))
    }
}

#[test]
fn it_gives_the_results_of_the_vectors() {
    let evaluator = Evaluator::default();
    for vector in crate::conformance::vectors("compute.jsonl") {
        let loaded = vector.load(Default::default()).unwrap();
        let bindings = loaded.repository.bindings();
        let host = Host { store: loaded.repository, ..Host::default() };
        for (bound, hash) in bindings {
            host.bind(&path::qualify(ID, &bound), hash, &[]).unwrap();
        }
        let names = loaded.entry.scope.iter().map(|name| name.to_string());
        let eval = Eval {
            scope: names.zip(loaded.scope.into_iter().map(Operand::Data)).collect(),
            limits: loaded.limits,
            has_content_access: true,
            ..Eval::new(loaded.entry.expression, "")
        };
        let evaluated = evaluator.eval(&host, &eval);
        let expected = match vector.expect.unwrap() {
            Expectation::Value { cbor } => {
                value::result(Data::decode(&cbor.0).unwrap(), eval.expression).hash()
            }
            Expectation::Entity { hash: Hex(hash) } => Hash::from_bytes(&hash).unwrap(),
            Expectation::Error { code } => value::error(&code).hash(),
        };
        assert_eq!(evaluated.result.hash(), expected, "{}", vector.id);
        assert!(vector.steps.is_none() || vector.steps == evaluated.stats.steps, "{}", vector.id);
    }
}

#[test]
fn kept_code_serves_each_caller_within_its_own_permissions() {
    for tier in Tier::ALL {
        let evaluator = Evaluator::new(tier);
        let (mut host, eval) = Host::with(
            r#"fn f(n) = n + 1; bind "rule" = 10; bind "data" = entity "n" {n: 100}; bind "unused" = 0;
               root = if true then @f(n: 0) + tree "rule" + (tree "data").n else tree "unused";"#,
        );
        for denied in ["code/", "rule", "data"] {
            host.denied = Some("unused");
            assert_eq!(host.run(&evaluator, &eval), 111.into());
            host.denied = Some(denied);
            assert_eq!(host.run(&evaluator, &eval), "permission_denied".into(), "{denied}");
        }
        host.denied = None;
        assert_eq!(host.run(&evaluator, &eval), 111.into());
        let function = host.store.bindings().into_keys().find(|it| it.contains("code/")).unwrap();
        host.bind(&function, host.add("root = fn(n) => 2;").expression, &[]).unwrap();
        assert_eq!(host.run(&evaluator, &eval), 112.into());
    }
}

#[test]
fn an_entity_that_arrives_later_is_found() {
    let (host, evaluator) = (Host::default(), Evaluator::default());
    let operand = Host::with("root = 41;").1.expression;
    let eval = host.add(&format!("root = #{} + 1;", operand.hex()));
    assert_eq!(host.run(&evaluator, &eval), "not_found".into());
    host.add("root = 41;");
    assert_eq!(host.run(&evaluator, &eval), 42.into());
}

#[test]
fn a_write_is_the_peers_to_allow() {
    let text = format!(
        r#"root = let _ = builtin store(path: "out", value: new "n" {{n: 5}}) in (tree "/{ID}/out").n;"#
    );
    let ((mut host, eval), evaluator) = (Host::with(&text), Evaluator::default());
    host.denied = Some("out");
    assert_eq!(host.run(&evaluator, &eval), "permission_denied".into());
    assert!(host.store.bindings().is_empty());
    host.denied = None;
    assert_eq!(host.run(&evaluator, &eval), 5.into());
}

#[test]
fn data_is_read_by_hash_only_if_it_is_sealed() {
    let (host, mut eval) = Host::with(
        r#"def &n = entity "n" {n: 3}; bind "held" = &n; root = (hash(&n) at "held").n;"#,
    );
    let evaluator = Evaluator::default();
    assert_eq!(host.run(&evaluator, &eval), "not_found".into());
    eval.sealed = host.store.bindings().into_values().collect();
    assert_eq!(host.run(&evaluator, &eval), 3.into());
}

#[test]
fn the_dispatcher_gets_the_resource_and_the_capability() {
    for tier in Tier::ALL {
        let (mut host, mut eval) = Host::with(&format!(
            r#"bind "token" = entity "system/capability/token" {{grants: [{{handlers: {{include: ["app"]}},
                   operations: {{include: ["go"]}}, resources: {{include: ["/{ID}/a/*"]}}}}]}};
               root = (call "app" go(n: 1, p: new "p" {{}}) on ({{targets: ["a/b"]}}) with (tree "token")).value;"#
        ));
        let evaluator = Evaluator::new(tier);
        assert_eq!(evaluator.eval(&host, &eval).stats.steps, Some(1006));
        let (point, token) =
            (Entity::new("p", Data::Map(Vec::new())), host.store.bindings().pop_first());
        let expected = (
            Data::map([("n", 1.into()), ("p", point.hash().into())]),
            Some(ribo_ir::capability::resource("a/b")),
            host.entity(token.unwrap().1).unwrap(),
            vec![point],
        );
        assert_eq!(host.calls.lock().unwrap().pop(), Some(expected));

        host.denied = Some("app");
        assert_eq!(host.run(&evaluator, &eval), "permission_denied".into());
        assert!(host.calls.lock().unwrap().is_empty());
        (host.denied, eval.limits.steps) = (None, Some(500));
        assert_eq!(host.run(&evaluator, &eval), "budget_exhausted".into());
        for (call, code) in [(r#""app" panic"#, "internal_error"), (r#""other" go"#, "not_found")] {
            assert_eq!(
                host.run(&evaluator, &host.add(&format!("root = call {call}();"))),
                code.into()
            );
        }
    }
}
