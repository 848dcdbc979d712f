//! Ed25519 identities, and the signatures that they make (§1.5, §3.5 and §7.3).

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use ribo_ir::{Data, Entity, Hash};
use sha2::{Digest, Sha256};

use crate::wire::Envelope;

pub(crate) const KEY_TYPE: &str = "ed25519";
const PEER: &str = "system/peer";
const SIGNATURE: &str = "system/signature";

/// The codes that an id starts with: the type of key, and whether the key follows or its SHA-256.
const WITH_KEY: [u8; 2] = [1, 0];
const WITH_DIGEST: [u8; 2] = [1, 1];

pub struct Identity(SigningKey);

impl Identity {
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self(SigningKey::from_bytes(seed))
    }

    /// The name by which other peers know it, and grant it access.
    pub fn id(&self) -> String {
        id(WITH_KEY, self.0.verifying_key().as_bytes())
    }

    /// The entity by whose hash requests, tokens and signatures refer to it.
    pub fn entity(&self) -> Entity {
        let fields = [("public_key", self.public_key()), ("key_type", KEY_TYPE.into())];
        Entity::new(PEER, Data::map(fields))
    }

    pub fn sign(&self, target: Hash) -> Entity {
        let fields = [
            ("target", target.into()),
            ("signer", self.entity().hash().into()),
            ("algorithm", KEY_TYPE.into()),
            ("signature", Data::Bytes(self.0.sign(&target.to_bytes()).to_bytes().into())),
        ];
        Entity::new(SIGNATURE, Data::map(fields))
    }

    pub(crate) fn public_key(&self) -> Data {
        Data::Bytes(self.0.verifying_key().to_bytes().into())
    }
}

impl Envelope {
    /// Whether it includes a valid signature of `target` by `signer`, whose id is `peer_id`.
    pub fn is_signed(&self, target: Hash, signer: Hash, peer_id: &str) -> bool {
        let Some(key) = self.included.get(&signer).and_then(key_of) else { return false };
        let ids = [id(WITH_KEY, key.as_bytes()), id(WITH_DIGEST, &Sha256::digest(key.as_bytes()))];
        let mut signatures = self.included.values().filter(|it| it.type_name() == SIGNATURE);
        // Only one is checked, or a frame full of them would outlast the deadline.
        let signature = signatures.find_map(|entity| {
            let names =
                |field, hash| entity.data().get(field).and_then(Data::as_hash) == Some(hash);
            let is_wanted = names("target", target) && names("signer", signer);
            Signature::from_slice(entity.data().get("signature").filter(|_| is_wanted)?.as_bytes()?)
                .ok()
        });
        ids.iter().any(|id| id == peer_id)
            && signature.is_some_and(|it| key.verify_strict(&target.to_bytes(), &it).is_ok())
    }
}

fn key_of(peer: &Entity) -> Option<VerifyingKey> {
    let bytes = peer.data().get("public_key").filter(|_| peer.type_name() == PEER)?.as_bytes()?;
    VerifyingKey::from_bytes(bytes.try_into().ok()?).ok()
}

fn id(codes: [u8; 2], rest: &[u8]) -> String {
    bs58::encode([&codes, rest].concat()).into_string()
}
