//! Access tokens from a company's identity provider.

use data_encoding::BASE64URL_NOPAD;
use serde_json::Value;
use tokio::time::Instant;
use wardsmith_checkpoint::store;

use super::callers::Unknown;
use super::config::{ConfigError, Jwt};
use super::keys::{Key, Keys};

/// How far the provider's clock may be from ours.
const LEEWAY_SECONDS: f64 = 60.0;

pub(super) struct Provider {
    settings: Jwt,
    audience: String,
    keys: Keys,
}

impl Provider {
    pub(crate) async fn new(settings: &Jwt, public_url: &str) -> Result<Self, ConfigError> {
        let in_the_clear =
            url::Url::parse(&settings.keys).is_ok_and(|url| url.scheme() == "http" && !crate::is_loopback(&url));
        if in_the_clear {
            return Err(ConfigError("`jwt.keys` must be a file or an https URL".into()));
        }
        let keys =
            Keys::open(&settings.keys).await.map_err(|why| ConfigError(format!("`jwt.keys` cannot be used: {why}")))?;
        Ok(Self {
            audience: settings.audience.clone().unwrap_or_else(|| public_url.to_owned()),
            settings: settings.clone(),
            keys,
        })
    }

    /// The token's subject and conversation, if it is the provider's, is meant for this gateway, and is in date.
    pub(crate) async fn verify(&self, token: &str) -> Result<(String, Option<String>), Unknown> {
        let claims = self.claims(token).await.ok_or(Unknown::BadToken)?;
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

    /// Whether the provider's keys have been read lately enough for any token to pass.
    pub(crate) async fn has_keys(&self) -> bool {
        !self.keys.current().await.is_empty()
    }

    /// All that a token says, if it passes the same checks.
    pub(crate) async fn claims(&self, token: &str) -> Option<Value> {
        let (arrived, (message, signature)) = (Instant::now(), token.rsplit_once('.')?);
        let (header, claims) = message.split_once('.')?;
        // The claims come first only so that a token which could never pass costs the provider no request.
        let (header, claims) = (decoded(header)?, decoded(claims).filter(|claims| self.is_for_us_now(claims))?);
        let (algorithm, id) = (header["alg"].as_str().filter(|_| header["crit"].is_null())?, header["kid"].as_str());
        let signed = |key: &Key| (id.is_none() || key.id.as_deref() == id) && key.signed(algorithm, message, signature);
        // After a rotation, the key may be new, or new under an old id.
        (self.keys.current().await.iter().any(signed) || self.keys.newer_than(arrived).await.iter().any(signed))
            .then_some(claims)
    }

    fn is_for_us_now(&self, claims: &Value) -> bool {
        let (now, audience) = (store::now() as f64 / 1000.0, &claims["aud"]);
        let audiences = audience.as_array().map_or(std::slice::from_ref(audience), Vec::as_slice);
        claims["iss"] == self.settings.issuer
            && audiences.iter().any(|audience| *audience == self.audience)
            && claims["exp"].as_f64().is_some_and(|end| now <= end + LEEWAY_SECONDS)
            && claims.get("nbf").is_none_or(|start| start.as_f64().is_some_and(|start| start <= now + LEEWAY_SECONDS))
    }
}

fn decoded(part: &str) -> Option<Value> {
    let bytes = BASE64URL_NOPAD.decode(part.as_bytes()).ok()?;
    wardsmith_core::json::parse(std::str::from_utf8(&bytes).ok()?).ok()
}
