//! What can go wrong between a client and a peer.

use std::io;

use ribo_diagnostics::wording::{cut, printable};
use ribo_ir::{Data, DecodeError, Hash};

/// Each message goes on from "the peer at ADDRESS".
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot be reached: {0}")]
    Unreachable(io::Error),
    #[error("did not answer within the time limit")]
    Timeout,
    #[error("closed the connection")]
    Closed,
    #[error("sent a frame of {bytes} bytes, and the limit is {limit}")]
    LargeFrame { bytes: usize, limit: usize },
    #[error("would be sent a frame of {bytes} bytes, and the limit is {limit}")]
    LargeRequest { bytes: usize, limit: usize },
    #[error("sent a frame that cannot be read: {0}")]
    Undecodable(#[from] DecodeError),
    #[error("sent an entity that does not match its hash {0}")]
    WrongHash(Hash),
    #[error("does not follow the protocol: {0}")]
    Protocol(&'static str),
    #[error("{} to {request}: {reason} (status {status})", if *status < 500 { "refused" } else { "failed" })]
    Refused { request: String, status: i64, reason: String },
    #[error("does not give out {0}, which is a part of the result")]
    Withheld(Hash),
    #[error("gave a result that is larger than the memory limit of {0} bytes")]
    LargeResult(usize),
}

impl Error {
    /// Whether the peer knows the request, but does not let this identity make it.
    pub fn is_denial(&self) -> bool {
        matches!(self, Self::Refused { status: 401 | 403, .. })
    }

    /// `error` is the data of the peer's reply.
    pub(crate) fn refused(request: String, status: i64, error: &Data) -> Self {
        let parts = ["code", "message"].into_iter().filter_map(|key| error.get(key)?.as_text());
        let reason = Vec::from_iter(parts.map(|part| printable(&cut(part, 300)))).join(": ");
        Self::Refused { request, status, reason }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{BrokenPipe, ConnectionReset, TimedOut, UnexpectedEof, WouldBlock};
        match error.kind() {
            TimedOut | WouldBlock => Self::Timeout,
            UnexpectedEof | ConnectionReset | BrokenPipe => Self::Closed,
            _ => Self::Unreachable(error),
        }
    }
}
