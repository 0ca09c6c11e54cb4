//! From a request's token to its caller, policy and scope.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use wardsmith_checkpoint::{Caller, Checkpoint, PolicyFile, digest};

use super::config::{Config, ConfigError};
use super::jwt::Provider;

/// Carries a caller's token where `Authorization` is taken, as it is by a model provider's key.
pub const TOKEN_HEADER: &str = "x-wardsmith-token";
const MAX_CONVERSATION_BYTES: usize = 128;

pub(super) enum Unknown {
    NoToken,
    BadToken,
    NoScope,
}

pub(super) struct Callers {
    local: Caller,
    /// By the token's digest, so that neither the file nor the time of a lookup gives a token away.
    by_token: HashMap<String, Caller>,
    by_subject: HashMap<String, Caller>,
    provider: Option<Provider>,
    conversation_header: Option<String>,
}

impl Callers {
    pub async fn new(config: &Config, checkpoint: &Checkpoint, local: Caller) -> Result<Self, ConfigError> {
        let (mut by_token, mut by_subject) = (HashMap::new(), HashMap::new());
        let mut policies = HashMap::<&PathBuf, Arc<PolicyFile>>::new();
        for known in &config.callers {
            if let Some(path) = known.policy.as_ref().filter(|path| !policies.contains_key(path)) {
                let policy = Arc::new(PolicyFile::open(path).map_err(|error| ConfigError(error.to_string()))?);
                checkpoint.watch(&policy);
                policies.insert(path, policy);
            }
            let policy = known.policy.as_ref().and_then(|path| policies.get(path)).unwrap_or(&local.policy);
            let caller = named(known.name.clone(), policy.clone());
            by_token.extend(known.token_sha256.as_ref().map(|token| (token.to_ascii_lowercase(), caller.clone())));
            by_subject.extend(known.subject.clone().map(|subject| (subject, caller)));
        }
        let provider = match &config.jwt {
            Some(jwt) => Some(Provider::new(jwt, config.public_url.as_deref().unwrap_or_default()).await?),
            None => None,
        };
        Ok(Self { local, by_token, by_subject, provider, conversation_header: config.conversation_header.clone() })
    }

    pub(crate) fn must_authenticate(&self) -> bool {
        !self.by_token.is_empty() || self.provider.is_some()
    }

    /// A request that names no conversation is in its caller's wide scope, never in a clean one.
    pub(crate) async fn identify(&self, headers: &HeaderMap) -> Result<Caller, Unknown> {
        let (mut caller, signed) = match self.must_authenticate() {
            true => self.authenticate(bearer(headers).ok_or(Unknown::NoToken)?).await?,
            false => (self.local.clone(), None),
        };
        let header =
            || Some(String::from_utf8_lossy(headers.get(self.conversation_header.as_ref()?)?.as_bytes()).into_owned());
        if let Some(conversation) = signed.or_else(header).filter(|conversation| !conversation.is_empty()) {
            let short =
                if conversation.len() > MAX_CONVERSATION_BYTES { digest::of_bytes(conversation) } else { conversation };
            caller.scope = format!("{}/{}", caller.scope, escaped(&short));
        }
        Ok(caller)
    }

    async fn authenticate(&self, token: &str) -> Result<(Caller, Option<String>), Unknown> {
        if let Some(caller) = self.by_token.get(&digest::of_bytes(token)) {
            return Ok((caller.clone(), None));
        }
        let (subject, conversation) = self.provider.as_ref().ok_or(Unknown::BadToken)?.verify(token).await?;
        let unlisted = || named(format!("jwt:{subject}"), self.local.policy.clone());
        Ok((self.by_subject.get(&subject).cloned().unwrap_or_else(unlisted), conversation))
    }
}

fn named(name: String, policy: Arc<PolicyFile>) -> Caller {
    Caller { scope: escaped(&name), name, policy }
}

/// So that no caller's name can spell another's conversation.
fn escaped(part: &str) -> String {
    part.replace('%', "%25").replace('/', "%2F")
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    if let Some(token) = headers.get(TOKEN_HEADER) {
        return token.to_str().ok();
    }
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
