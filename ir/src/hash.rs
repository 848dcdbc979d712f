//! Content hashes: a format code followed by the SHA-256 of an entity's canonical CBOR.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The name of an entity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Hash([u8; 32]);

const FORMAT_CODE: u8 = 0;
const DISPLAY_PREFIX: &str = "ecfv1-sha256:";

impl Hash {
    /// The length of [`Hash::to_bytes`].
    pub const ENCODED_LENGTH: usize = 33;

    /// The hash of an encoded entity.
    pub fn of(encoded: &[u8]) -> Hash {
        Hash(Sha256::digest(encoded).into())
    }

    /// Reads a hash as data holds it: the format code, then the digest.
    pub fn from_bytes(bytes: &[u8]) -> Option<Hash> {
        Some(Hash(bytes.strip_prefix(&[FORMAT_CODE])?.try_into().ok()?))
    }

    pub fn to_bytes(&self) -> [u8; Hash::ENCODED_LENGTH] {
        let mut bytes = [FORMAT_CODE; Hash::ENCODED_LENGTH];
        bytes[1..].copy_from_slice(&self.0);
        bytes
    }

    /// The digest as 64 hexadecimal digits, without the format code.
    pub fn hex(&self) -> String {
        hex::encode(self.0)
    }

    /// The inverse of [`Hash::hex`].
    pub fn from_hex(digits: &str) -> Option<Hash> {
        hex::FromHex::from_hex(digits).ok().map(Hash)
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{DISPLAY_PREFIX}{}", self.hex())
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a hash is `{DISPLAY_PREFIX}` followed by 64 hexadecimal digits")]
pub struct ParseHashError;

impl FromStr for Hash {
    type Err = ParseHashError;

    fn from_str(text: &str) -> Result<Hash, ParseHashError> {
        text.strip_prefix(DISPLAY_PREFIX).and_then(Hash::from_hex).ok_or(ParseHashError)
    }
}
