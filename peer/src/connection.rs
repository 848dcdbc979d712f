//! An authenticated connection (§4), and requests on it (§3.2).

use std::io::{self, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant, SystemTime};

use ribo_diagnostics::wording::quoted;
use ribo_ir::{Data, Entities, Entity, Hash, capability};

use crate::identity::KEY_TYPE;
use crate::wire::{self, Envelope};
use crate::{Error, Identity};

const CONNECT: &str = "system/protocol/connect";
/// How many requests may await their responses. It is few enough for short responses to fit in the
/// socket's buffers, so that neither side's writing waits for the other's.
const WINDOW: usize = 32;

pub struct Connection {
    stream: Timed,
    identity: Identity,
    /// The token that the peer has granted, and the entities that prove it.
    authority: Option<(Hash, Vec<Entity>)>,
    requests_sent: usize,
}

pub(crate) struct Request {
    pub handler: &'static str,
    pub operation: &'static str,
    /// The path that it acts on.
    pub target: Option<String>,
    pub params: Entity,
    pub budget: Option<u64>,
}

pub(crate) struct Response {
    pub status: i64,
    pub result: Entity,
    pub included: Entities,
}

impl Connection {
    /// Connects to `HOST:PORT` and authenticates. All use of the connection ends within `timeout`.
    pub fn open(address: &str, identity: Identity, timeout: Duration) -> Result<Self, Error> {
        let stream = Timed::connect(address, timeout)?;
        let mut connection = Self { stream, identity, authority: None, requests_sent: 0 };
        let hello = connection.hello()?;
        let (Some(peer_id), Some(nonce @ Data::Bytes(_))) =
            (hello.data().get("peer_id").and_then(Data::as_text), hello.data().get("nonce"))
        else {
            return Err(Error::Protocol("its hello lacks an id or a nonce"));
        };
        connection.authority = Some(connection.authenticate(peer_id, nonce)?);
        Ok(connection)
    }

    fn hello(&mut self) -> Result<Entity, Error> {
        let mut nonce = vec![0; 32];
        getrandom::fill(&mut nonce).map_err(io::Error::other)?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        let fields = [
            ("peer_id", self.identity.id().into()),
            ("nonce", Data::Bytes(nonce)),
            ("protocols", Data::array(["entity-core/1.0"])),
            ("timestamp", now.into()),
            ("hash_formats", Data::array(["ecfv1-sha256"])),
            ("key_types", Data::array([KEY_TYPE])),
        ];
        let hello = Entity::new(format!("{CONNECT}/hello"), Data::map(fields));
        Ok(self.require(Request::new(CONNECT, "hello", None, hello))?.result)
    }

    /// Signs the peer's nonce, and checks the token that it grants for that.
    fn authenticate(&mut self, peer_id: &str, nonce: &Data) -> Result<(Hash, Vec<Entity>), Error> {
        let fields = [
            ("peer_id", self.identity.id().into()),
            ("public_key", self.identity.public_key()),
            ("key_type", KEY_TYPE.into()),
            ("nonce", nonce.clone()),
        ];
        let proof = Entity::new(format!("{CONNECT}/authenticate"), Data::map(fields));
        let granted = self.require(Request::new(CONNECT, "authenticate", None, proof))?;
        let envelope = Envelope { root: granted.result, included: granted.included };
        let hash_in = |entity: &Entity, field| entity.data().get(field)?.as_hash();
        let token = hash_in(&envelope.root, "token").and_then(|it| envelope.included.get(&it));
        let token = token.ok_or(Error::Protocol("it granted no capability"))?;
        let is_genuine = hash_in(token, "grantee") == Some(self.identity.entity().hash())
            && hash_in(token, "granter")
                .is_some_and(|it| envelope.is_signed(token.hash(), it, peer_id));
        if !is_genuine {
            return Err(Error::Protocol("its capability is not signed by it for this identity"));
        }
        Ok((token.hash(), envelope.included.into_values().collect()))
    }

    pub(crate) fn ask(&mut self, request: &Request) -> Result<Response, Error> {
        let mut answers = self.exchange(std::slice::from_ref(request), |_, it| Ok(it))?;
        Ok(answers.swap_remove(0))
    }

    /// The response to a request that has to succeed.
    pub(crate) fn require(&mut self, request: Request) -> Result<Response, Error> {
        self.ask(&request)?.to(&request)
    }

    /// What `keep` makes of the response to each of `requests`, in their order, though the peer may
    /// answer in another. Only one response is in memory at a time.
    pub(crate) fn exchange<T>(
        &mut self,
        requests: &[Request],
        keep: impl Fn(&Request, Response) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut kept = Vec::new();
        for window in requests.chunks(WINDOW) {
            let first = self.requests_sent;
            window.iter().try_for_each(|request| self.send(request))?;
            let mut slots = Vec::from_iter(window.iter().map(|request| (request, None)));
            for _ in window {
                let (number, response) = self.receive()?;
                match number.checked_sub(first).and_then(|at| slots.get_mut(at)) {
                    Some((request, slot @ None)) => *slot = Some(keep(request, response)?),
                    _ => return Err(Error::Protocol("it answered a request that was not made")),
                }
            }
            kept.extend(slots.into_iter().filter_map(|(_, slot)| slot));
        }
        Ok(kept)
    }

    fn send(&mut self, request: &Request) -> Result<(), Error> {
        let (author, token) = (self.identity.entity(), self.authority.as_ref().map(|it| it.0));
        let fields = [
            ("request_id", Some(self.requests_sent.to_string().into())),
            ("uri", Some(request.handler.into())),
            ("operation", Some(request.operation.into())),
            ("resource", request.target.as_deref().map(capability::resource)),
            ("params", Some(wire::embed(&request.params))),
            ("bounds", request.budget.map(|budget| Data::map([("budget", budget.into())]))),
            ("author", token.map(|_| author.hash().into())),
            ("capability", token.map(Data::from)),
        ];
        let execute = Entity::new("system/protocol/execute", Data::record(fields));
        // Until there is a token, it is the parameters that are signed.
        let signed = if token.is_some() { &execute } else { &request.params };
        let own = [author, self.identity.sign(signed.hash())];
        let proofs = self.authority.iter().flat_map(|it| it.1.iter().cloned());
        self.requests_sent += 1;
        Envelope::new(execute, own.into_iter().chain(proofs)).write(&mut self.stream)
    }

    /// A response, and the number of its request.
    fn receive(&mut self) -> Result<(usize, Response), Error> {
        let Envelope { root, included } = Envelope::read(&mut self.stream)?;
        let field = |name| root.data().get(name);
        let number = field("request_id").and_then(|id| id.as_text()?.parse().ok());
        let (Some(number), Some(status), "system/protocol/execute/response") =
            (number, field("status").and_then(Data::as_int), root.type_name())
        else {
            return Err(Error::Protocol("it sent something other than a response"));
        };
        Ok((number, Response { status, result: wire::extract(field("result"))?, included }))
    }
}

impl Request {
    pub fn new(
        handler: &'static str,
        operation: &'static str,
        target: Option<String>,
        params: Entity,
    ) -> Self {
        Self { handler, operation, target, params, budget: None }
    }
}

impl Response {
    /// Itself, if it says that `request` succeeded.
    pub fn to(self, request: &Request) -> Result<Self, Error> {
        if (200..300).contains(&self.status) {
            return Ok(self);
        }
        let asked = match &request.target {
            Some(target) => format!("{} {}", request.operation, quoted(target)),
            None => format!("accept the `{}`", request.operation),
        };
        Err(Error::refused(asked, self.status, self.result.data()))
    }
}

/// A socket with one deadline for all its reads and writes, which a slow trickle cannot put off.
struct Timed {
    socket: TcpStream,
    started: Instant,
    timeout: Duration,
}

impl Timed {
    fn connect(address: &str, timeout: Duration) -> Result<Self, Error> {
        let started = Instant::now();
        let mut outcome = Err(io::Error::other("its name has no address"));
        for address in address.to_socket_addrs().map_err(Error::Unreachable)? {
            if outcome.is_err() {
                outcome = TcpStream::connect_timeout(&address, time_left(started, timeout)?);
            }
        }
        let socket = outcome?;
        socket.set_nodelay(true)?;
        Ok(Self { socket, started, timeout })
    }
}

fn time_left(started: Instant, timeout: Duration) -> io::Result<Duration> {
    let left = timeout.saturating_sub(started.elapsed());
    if left.is_zero() { Err(io::ErrorKind::TimedOut.into()) } else { Ok(left) }
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.socket.set_read_timeout(Some(time_left(self.started, self.timeout)?))?;
        self.socket.read(buffer)
    }
}

impl Write for Timed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.set_write_timeout(Some(time_left(self.started, self.timeout)?))?;
        self.socket.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.socket.flush()
    }
}
