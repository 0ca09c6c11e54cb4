//! Access tokens from a company's identity provider.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation};
use serde_json::Value;
use wardsmith_checkpoint::sync::lock;

use super::callers::Unknown;
use super::config::{ConfigError, Jwt};

/// Keys are read again after this long, so that a withdrawn one stops working.
const KEYS_LIFE: Duration = Duration::from_secs(300);
/// If they cannot be read again, the old ones serve for this long.
const KEYS_GRACE: Duration = Duration::from_secs(3600);
/// A token with an unknown key id makes us look, but no more often than this.
const RETRY: Duration = Duration::from_secs(10);

type Keys = Vec<(Option<String>, DecodingKey)>;

pub(super) struct Provider {
    settings: Jwt,
    audience: String,
    state: Mutex<State>,
}

struct State {
    keys: Arc<Keys>,
    read: Instant,
    tried: Instant,
}

impl Provider {
    pub async fn new(settings: &Jwt, public_url: &str) -> Result<Self, ConfigError> {
        let in_the_clear =
            url::Url::parse(&settings.keys).is_ok_and(|url| url.scheme() == "http" && !crate::is_loopback(&url));
        if in_the_clear {
            return Err(ConfigError("`jwt.keys` must be a file or an https URL".into()));
        }
        let keys =
            read_keys(&settings.keys).await.map_err(|why| ConfigError(format!("`jwt.keys` cannot be used: {why}")))?;
        let state = Mutex::new(State { keys: Arc::new(keys), read: Instant::now(), tried: Instant::now() });
        Ok(Self {
            audience: settings.audience.clone().unwrap_or_else(|| public_url.to_owned()),
            settings: settings.clone(),
            state,
        })
    }

    /// The token's subject and conversation, if it is the provider's, is meant for this gateway, and is in date.
    pub async fn verify(&self, token: &str) -> Result<(String, Option<String>), Unknown> {
        let id = jsonwebtoken::decode_header(token).map_err(|_| Unknown::BadToken)?.kid;
        let keys = self.keys(id.as_ref()).await;
        let claims = keys.iter().filter(|(known, _)| id.is_none() || *known == id).find_map(|(_, key)| {
            // The algorithms come from our key, never from the token.
            let mut validation = Validation::new_for_family(key.family());
            validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
            validation.set_issuer(&[&self.settings.issuer]);
            validation.set_audience(&[&self.audience]);
            validation.validate_nbf = true;
            jsonwebtoken::decode::<Value>(token, key, &validation).ok()
        });
        let claims = claims.ok_or(Unknown::BadToken)?.claims;
        let subject = claims["sub"].as_str().filter(|subject| !subject.is_empty()).ok_or(Unknown::BadToken)?;
        let grants = |claim: &Value, scope: &str| match claim {
            Value::String(scopes) => scopes.split(' ').any(|granted| granted == scope),
            listed => listed.as_array().is_some_and(|scopes| scopes.iter().any(|granted| granted == scope)),
        };
        if self
            .settings
            .scope
            .as_ref()
            .is_some_and(|scope| !grants(&claims["scope"], scope) && !grants(&claims["scp"], scope))
        {
            return Err(Unknown::NoScope);
        }
        let conversation = self.settings.conversation_claim.as_ref().and_then(|claim| claims[claim].as_str());
        Ok((subject.to_owned(), conversation.map(str::to_owned)))
    }

    async fn keys(&self, wanted: Option<&String>) -> Arc<Keys> {
        let should_read = {
            let mut state = lock(&self.state);
            let lacking = wanted.is_some() && !state.keys.iter().any(|(id, _)| id.as_ref() == wanted);
            let due = (lacking || state.read.elapsed() > KEYS_LIFE) && state.tried.elapsed() > RETRY;
            if due {
                state.tried = Instant::now();
            }
            due
        };
        if should_read {
            match read_keys(&self.settings.keys).await {
                Ok(keys) => {
                    *lock(&self.state) = State { keys: Arc::new(keys), read: Instant::now(), tried: Instant::now() }
                }
                Err(why) => tracing::error!("the identity provider's keys were not renewed: {why}"),
            }
        }
        let state = lock(&self.state);
        if state.read.elapsed() < KEYS_GRACE { state.keys.clone() } else { Arc::default() }
    }
}

/// Reads a JWK set. A shared secret in it is passed over, since anyone who can read the set could sign with it.
async fn read_keys(place: &str) -> Result<Keys, String> {
    let text = crate::client::read_document(place, 1 << 20, Duration::from_secs(10)).await?;
    let set: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| error.to_string())?;
    let usable = |key: &Value| {
        let jwk: Jwk = serde_json::from_value(key.clone()).ok().filter(|_| key["use"] != "enc")?;
        let key = DecodingKey::from_jwk(&jwk).ok().filter(|key| key.family() != AlgorithmFamily::Hmac)?;
        Some((jwk.common.key_id, key))
    };
    let keys: Keys = set["keys"].as_array().into_iter().flatten().filter_map(usable).collect();
    if keys.is_empty() { Err("the set has no public signing key".into()) } else { Ok(keys) }
}
