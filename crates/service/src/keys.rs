//! An identity provider's public keys, kept current through a rotation.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use aws_lc_rs::signature::{ECDSA_P521_SHA512_FIXED, UnparsedPublicKey};
use data_encoding::BASE64URL_NOPAD;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{AlgorithmFamily, DecodingKey};
use serde_json::Value;
use tokio::time::Instant;
use wardsmith_checkpoint::sync::lock;
use wardsmith_core::Saved;

/// Keys are read again after this long, so that a withdrawn one stops working.
const LIFE: Duration = Duration::from_secs(300);
/// If they cannot be read again, the old ones serve for this long, and are tried for again this often.
const GRACE: Duration = Duration::from_secs(3600);
const RETRY: Duration = Duration::from_secs(10);
/// However many tokens ask for it, the provider is asked no more often than this.
const PAUSE: Duration = Duration::from_secs(1);
const P521_BYTES: usize = 66;

pub(super) struct Keys {
    place: String,
    /// With when the reading of them began.
    latest: Mutex<(Arc<[Key]>, Instant)>,
    /// When the last try began. Whoever reads holds this.
    tried: tokio::sync::Mutex<Instant>,
}

pub(super) struct Key {
    pub id: Option<String>,
    material: Material,
}

enum Material {
    Usual(DecodingKey),
    /// An uncompressed point, for ES512, which `jsonwebtoken` lacks.
    P521(Vec<u8>),
}

impl Keys {
    pub(crate) async fn open(place: &str) -> Result<Self, String> {
        let began = Instant::now();
        Ok(Self { place: place.to_owned(), latest: Mutex::new((read(place).await?, began)), tried: began.into() })
    }

    pub(crate) async fn current(&self) -> Arc<[Key]> {
        let age = lock(&self.latest).1.elapsed();
        if age >= GRACE {
            return self.newer_than(Instant::now()).await;
        }
        if age > LIFE
            && let Ok(mut tried) = self.tried.try_lock()
            && tried.elapsed() > RETRY
        {
            self.renew(&mut tried).await;
        }
        self.in_date()
    }

    /// The keys as the provider has published them since `moment`. Those who ask together share one request, and one
    /// who comes too soon after another waits, where a refusal would turn away a good token.
    pub(crate) async fn newer_than(&self, moment: Instant) -> Arc<[Key]> {
        let mut tried = self.tried.lock().await;
        if *tried < moment {
            tokio::time::sleep_until(*tried + PAUSE).await;
            self.renew(&mut tried).await;
        }
        self.in_date()
    }

    async fn renew(&self, tried: &mut Instant) {
        let began = Instant::now();
        // Should this request be dropped half way, the next must neither take it for done nor follow at once.
        *tried = (*tried).max(began.checked_sub(PAUSE / 2).unwrap_or(began));
        match read(&self.place).await {
            Ok(keys) => *lock(&self.latest) = (keys, began),
            Err(why) => tracing::error!("the identity provider's keys were not renewed: {why}"),
        }
        *tried = began;
    }

    fn in_date(&self) -> Arc<[Key]> {
        let (keys, read) = &*lock(&self.latest);
        if read.elapsed() < GRACE { keys.clone() } else { Arc::default() }
    }
}

impl Key {
    /// The token only chooses among the algorithms that this key is for.
    pub(crate) fn signed(&self, algorithm: &str, message: &str, signature: &str) -> bool {
        match (&self.material, algorithm.parse()) {
            (Material::P521(point), _) => {
                let key = UnparsedPublicKey::new(&ECDSA_P521_SHA512_FIXED, point);
                let signature = BASE64URL_NOPAD.decode(signature.as_bytes()).unwrap_or_default();
                algorithm == "ES512" && key.verify(message.as_bytes(), &signature).is_ok()
            }
            (Material::Usual(key), Ok(algorithm)) if key.family().algorithms().contains(&algorithm) => {
                jsonwebtoken::crypto::verify(signature, message.as_bytes(), key, algorithm).unwrap_or(false)
            }
            (Material::Usual(_), _) => false,
        }
    }

    /// A shared secret is passed over, since anyone who can read the set could sign with it.
    fn of(jwk: &Value) -> Option<Self> {
        let material = match (jwk["use"].as_str(), jwk["crv"].as_str()) {
            (Some("enc"), _) => return None,
            (_, Some("P-521")) => {
                // Some providers drop the leading zero that half of all coordinates have.
                let coordinate = |name: &str| {
                    let bytes = BASE64URL_NOPAD.decode(jwk[name].as_str()?.trim_end_matches('=').as_bytes()).ok()?;
                    Some([vec![0; P521_BYTES.checked_sub(bytes.len())?], bytes].concat())
                };
                Material::P521([vec![4], coordinate("x")?, coordinate("y")?].concat())
            }
            _ => {
                let key = DecodingKey::from_jwk(&serde_json::from_value::<Jwk>(jwk.clone()).ok()?).ok();
                Material::Usual(key.filter(|key| key.family() != AlgorithmFamily::Hmac)?)
            }
        };
        Some(Self { id: jwk["kid"].as_str().map(str::to_owned), material })
    }
}

async fn read(place: &str) -> Result<Arc<[Key]>, String> {
    let text = crate::client::read_document(place, 1 << 20, Duration::from_secs(10)).await?;
    let set: Value = serde_json::from_str(text.without_bom()).map_err(|error| error.to_string())?;
    let keys: Arc<[Key]> = set["keys"].as_array().into_iter().flatten().filter_map(Key::of).collect();
    if keys.is_empty() { Err("the set has no public signing key".into()) } else { Ok(keys) }
}
