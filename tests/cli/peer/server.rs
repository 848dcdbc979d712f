//! A small peer on loopback, which serves one connection after another and can be made to misbehave.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use ribo::Fault;
use ribo::evaluator::{Action, Call, Eval, Evaluator, Operand, Peer, descriptions};
use ribo::ir::{Builtin, Data, Entity, Hash, MemoryRepository, Node, Repository, StoreError, path};
use ribo_peer::Identity;
use ribo_peer::wire::{Envelope, embed, extract};

static IDENTITY: LazyLock<Identity> = LazyLock::new(|| Identity::from_seed(&[1; 32]));
static ID: LazyLock<String> = LazyLock::new(|| IDENTITY.id());
const NONCE: [u8; 32] = [7; 32];

#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    Current,
    /// It has all that ribo has, but does not say so.
    Undescribed,
    /// It has neither the newer builtins nor ribo's library.
    Old,
    /// The same, but it describes what it has, and hangs up on a call of anything else.
    OldAndDescribed,
    ReadOnly,
    Silent,
    HangsUp,
    SendsHugeFrame,
    SendsGarbage,
    ForgesToken,
    AltersResult,
    AltersPart,
    /// Whatever it is asked to evaluate gives 7.
    Miscalculates,
    WithholdsPart,
    AnswersAnother,
    SendsEscapes,
}

pub struct Server {
    pub address: String,
    manner: Manner,
    store: MemoryRepository,
    evaluator: Evaluator,
    puts: AtomicUsize,
}

impl Server {
    /// Its thread ends with the process.
    pub fn start(manner: Manner) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (store, evaluator, puts) = Default::default();
        let server = Arc::new(Self { address, manner, store, evaluator, puts });
        let operations =
            Data::map([("operations", Data::map([("double", Data::Map(Vec::new()))]))]);
        server.put("system/handler/app", Entity::new("system/handler/interface", operations));
        if matches!(manner, Manner::Current | Manner::OldAndDescribed) {
            for path in ["system/handler/system/compute", "system/type/system/compute/map-args"] {
                server.put(path, Entity::new("description", Data::Null));
            }
        }
        if manner == Manner::Current {
            descriptions().into_iter().for_each(|(path, entity)| server.put(&path, entity));
        }
        let serving = server.clone();
        std::thread::spawn(move || {
            listener.incoming().for_each(|it| _ = serving.serve(it.unwrap()))
        });
        server
    }

    pub fn put(&self, path: &str, entity: Entity) {
        self.store.bind(&path::qualify(&ID, path), entity.hash(), &[entity]).unwrap();
    }

    pub fn get(&self, path: &str) -> Option<Entity> {
        self.entity(self.store.binding(&path::qualify(&ID, path)).unwrap()?).unwrap()
    }

    /// How many entities clients have put since the last call.
    pub fn take_puts(&self) -> usize {
        self.puts.swap(0, Ordering::Relaxed)
    }

    fn serve(&self, mut stream: TcpStream) -> Result<(), ribo_peer::Error> {
        stream.set_nodelay(true)?;
        let (mut caller, mut token) = (String::new(), None);
        loop {
            let request = Envelope::read(&mut stream)?;
            let field = |name| request.root.data().get(name);
            let text = |name| field(name).unwrap().as_text().unwrap();
            let params = extract(field("params"))?;
            let (status, result, included) = match (text("uri"), text("operation")) {
                ("system/protocol/connect", "hello") => {
                    caller = params.data().get("peer_id").unwrap().as_text().unwrap().into();
                    let fields = [("peer_id", (&*ID).into()), ("nonce", Data::Bytes(NONCE.into()))];
                    (
                        200,
                        Entity::new("system/protocol/connect/hello", Data::map(fields)),
                        Vec::new(),
                    )
                }
                ("system/protocol/connect", _) => {
                    let mut peers =
                        request.included.values().filter(|it| it.type_name() == "system/peer");
                    let grantee = peers.next().unwrap().hash();
                    assert_eq!(params.data().get("nonce"), Some(&Data::Bytes(NONCE.into())));
                    assert!(request.is_signed(params.hash(), grantee, &caller));
                    let proofs = self.grant(grantee);
                    let granted = Data::map([("token", (*token.insert(proofs[0].hash())).into())]);
                    (200, Entity::new("system/capability/grant", granted), proofs)
                }
                (handler, operation) => {
                    let hash = |name| field(name).unwrap().as_hash().unwrap();
                    assert!(request.is_signed(request.root.hash(), hash("author"), &caller));
                    assert!(
                        token == Some(hash("capability"))
                            && request.included.contains_key(&hash("capability"))
                    );
                    let targets =
                        field("resource").unwrap().get("targets").unwrap().as_array().unwrap();
                    self.answer(handler, operation, targets[0].as_text().unwrap(), params.data())
                }
            };
            let is_eval = text("operation") == "eval";
            let id = if is_eval && self.manner == Manner::AnswersAnother {
                "0"
            } else {
                text("request_id")
            };
            let fields =
                [("request_id", id.into()), ("status", status.into()), ("result", embed(&result))];
            let response = Entity::new("system/protocol/execute/response", Data::map(fields));
            let mut frame = Vec::new();
            Envelope::new(response, included).write(&mut frame)?;
            match self.manner {
                Manner::Silent if is_eval => {
                    return Ok(stream.read_to_end(&mut frame).map(drop)?);
                }
                Manner::HangsUp if is_eval => return Ok(stream.write_all(&frame[..20])?),
                Manner::SendsHugeFrame => frame = vec![0xff; 4],
                Manner::SendsGarbage => frame[4..].fill(0x9f),
                Manner::AltersResult if is_eval => alter(&mut frame, b"outer"),
                Manner::AltersPart if text("uri") == "system/content" => {
                    alter(&mut frame, b"inner")
                }
                _ => {}
            }
            stream.write_all(&frame)?;
        }
    }

    /// A token, and its proofs.
    fn grant(&self, grantee: Hash) -> Vec<Entity> {
        let other = Identity::from_seed(&[2; 32]);
        let granter = if self.manner == Manner::ForgesToken { &other } else { &*IDENTITY };
        let fields = [("grantee", grantee.into()), ("granter", granter.entity().hash().into())];
        let token = Entity::new("system/capability/token", Data::map(fields));
        vec![token.clone(), granter.entity(), granter.sign(token.hash())]
    }

    fn answer(
        &self,
        handler: &str,
        operation: &str,
        target: &str,
        params: &Data,
    ) -> (i32, Entity, Vec<Entity>) {
        let error =
            |type_name, code: &str| Entity::new(type_name, Data::map([("code", code.into())]));
        let refusal = |status, code| (status, error("system/protocol/error", code), Vec::new());
        let result = match (handler, operation, self.get(target)) {
            ("system/tree", "put", _) if self.manner == Manner::ReadOnly => {
                return refusal(403, "capability_denied");
            }
            ("system/tree", "put", _) => {
                self.puts.fetch_add(1, Ordering::Relaxed);
                self.put(target, extract(params.get("entity")).unwrap());
                Entity::new("system/tree/put-result", Data::Null)
            }
            ("system/tree", "get", Some(held)) if params.get("mode") == Some(&"hash".into()) => {
                Entity::new("system/hash", held.hash().into())
            }
            ("system/tree", "get", Some(held)) => held,
            ("system/content", "get", _) => {
                let hashes = params.get("hashes").unwrap().as_array().unwrap().iter();
                let found = hashes.filter_map(|it| self.entity(it.as_hash()?).unwrap());
                // Two at a time, as if no more fitted in a frame.
                let found = found.take(if self.manner == Manner::WithholdsPart { 0 } else { 2 });
                return (
                    200,
                    Entity::new("system/content/content-response", Data::Null),
                    found.collect(),
                );
            }
            ("system/compute", "eval", Some(held)) if self.manner == Manner::Miscalculates => {
                ribo::ir::value::result(7.into(), held.hash())
            }
            ("system/compute", "eval", Some(_)) if self.manner == Manner::SendsEscapes => {
                error("compute/error", "odd\x1b[2J")
            }
            ("system/compute", "eval", Some(held))
                if self.manner == Manner::Old && is_new(&held) =>
            {
                error("compute/error", "not_found")
            }
            ("system/compute", "eval", Some(held)) => {
                assert!(self.manner != Manner::OldAndDescribed || !is_new(&held));
                let mut eval = Eval::new(held.hash(), target);
                let budget = params.get("budget").and_then(Data::as_int).map(i64::cast_unsigned);
                eval.limits.steps = eval.limits.steps.into_iter().chain(budget).min();
                let evaluated = self.evaluator.eval(self, &eval);
                evaluated.entities.into_iter().for_each(|entity| _ = self.store.insert(entity));
                evaluated.result
            }
            _ => return refusal(404, "not_found"),
        };
        (200, result, Vec::new())
    }
}

fn is_new(expression: &Entity) -> bool {
    matches!(Node::decode(expression), Some(Node::Dispatch { path, .. })
        if path.starts_with("ribo/") || Builtin::from_path(&path).is_some_and(Builtin::is_newer))
}

fn alter(frame: &mut [u8], word: &[u8]) {
    let at = frame.windows(word.len()).position(|it| it == word).unwrap();
    frame[at] = b'X';
}

impl Repository for Server {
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

impl Peer for Server {
    fn id(&self) -> &str {
        &ID
    }

    fn permits(&self, _: Action<'_>) -> bool {
        true
    }

    fn resolve(&self, _: &str, _: &str) -> Result<(), Fault> {
        Ok(())
    }

    fn dispatch(&self, call: Call<'_>) -> Result<Operand, Fault> {
        Ok(Operand::Data((2 * call.params.get("n").unwrap().as_int().unwrap()).into()))
    }
}
