//! From a request's token to its caller, policy and scope.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use wardsmith_checkpoint::sync::lock;
use wardsmith_checkpoint::{Caller, Checkpoint, Identity, PolicyFile, digest};

use super::config::{Config, ConfigError, KnownCaller};
use super::jwt::Provider;

/// Carries a caller's token where `Authorization` is taken, as it is by a model provider's key.
pub const TOKEN_HEADER: &str = "x-wardsmith-token";
const MAX_CONVERSATION_BYTES: usize = 128;

pub(super) enum Unknown {
    NoToken,
    BadToken,
    NoScope,
}

/// Who may call. The list can be replaced while requests are served.
pub struct Callers {
    local: Caller,
    /// Decided at the start, so that taking the last caller off the list shuts the door and does not open it.
    must_authenticate: bool,
    roster: Mutex<Arc<Roster>>,
    /// Each policy and candidate is opened once, and then followed by the checkpoint.
    policies: Mutex<HashMap<Files, Arc<PolicyFile>>>,
    provider: Option<Provider>,
    conversation_header: Option<String>,
}

type Files = (PathBuf, Option<PathBuf>);

#[derive(Default)]
struct Roster {
    /// By the token's digest, so that neither the file nor the time of a lookup gives a token away.
    by_token: HashMap<String, Caller>,
    by_subject: HashMap<String, Caller>,
    listed: Vec<KnownCaller>,
}

impl Callers {
    pub(crate) async fn new(config: &Config, checkpoint: &Checkpoint, local: Caller) -> Result<Self, ConfigError> {
        let provider = match &config.jwt {
            Some(jwt) => Some(Provider::new(jwt, config.public_url.as_deref().unwrap_or_default()).await?),
            None => None,
        };
        let (must_authenticate, (roster, policies)) =
            (!config.callers.is_empty() || provider.is_some(), Default::default());
        let conversation_header = config.conversation_header.clone();
        let callers = Self { local, must_authenticate, roster, policies, provider, conversation_header };
        callers.set(&config.callers, checkpoint).map(|()| callers)
    }

    /// Takes effect from the next request. If a policy does not load, no caller is added, and those taken off still go.
    pub(crate) fn set(&self, listed: &[KnownCaller], checkpoint: &Checkpoint) -> Result<(), ConfigError> {
        if !self.must_authenticate && !listed.is_empty() {
            return Err(ConfigError("it started with no `callers`, and needs a restart to ask for tokens".into()));
        }
        let (mut roster, mut outcome) = (Roster { listed: listed.to_vec(), ..Roster::default() }, Ok(()));
        let old = lock(&self.roster).clone();
        for known in listed {
            let token = known.token_sha256.as_ref().map(|token| token.to_ascii_lowercase());
            let caller = self.policy_of(known, checkpoint).map(|policy| named(known.name.clone(), policy));
            let before = || {
                token
                    .as_ref()
                    .and_then(|it| old.by_token.get(it))
                    .or(known.subject.as_ref().and_then(|it| old.by_subject.get(it)))
            };
            let Some(caller) = caller.map_err(|error| outcome = Err(error)).ok().or_else(|| before().cloned()) else {
                continue;
            };
            roster.by_token.extend(token.map(|token| (token, caller.clone())));
            roster.by_subject.extend(known.subject.clone().map(|subject| (subject, caller)));
        }
        *lock(&self.roster) = Arc::new(roster);
        outcome
    }

    fn policy_of(&self, known: &KnownCaller, checkpoint: &Checkpoint) -> Result<Arc<PolicyFile>, ConfigError> {
        let Some(path) = &known.policy else { return Ok(self.local.policy.clone()) };
        let open = |path: &PathBuf| PolicyFile::open(path).map_err(|error| ConfigError(error.to_string()));
        Ok(match lock(&self.policies).entry((path.clone(), known.candidate.clone())) {
            Entry::Occupied(opened) => opened.get().clone(),
            Entry::Vacant(place) => {
                let policy = Arc::new(open(path)?.with_candidate(known.candidate.as_ref().map(open).transpose()?));
                checkpoint.watch(&policy);
                place.insert(policy).clone()
            }
        })
    }

    pub(crate) fn must_authenticate(&self) -> bool {
        self.must_authenticate
    }

    /// False if tokens are to be checked against a provider's keys, and those have long been out of reach.
    pub(crate) async fn can_check_tokens(&self) -> bool {
        match &self.provider {
            Some(provider) => provider.has_keys().await,
            None => true,
        }
    }

    /// The listed callers whose calls are this person's own requests.
    pub(crate) fn acting_for(&self, person: &Identity) -> Vec<String> {
        let is_theirs =
            |known: &&KnownCaller| known.people.iter().chain(&known.subject).any(|name| person.may_be(name));
        lock(&self.roster).listed.iter().filter(is_theirs).map(|known| known.name.clone()).collect()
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
        let roster = lock(&self.roster).clone();
        if let Some(caller) = roster.by_token.get(&digest::of_bytes(token)) {
            return Ok((caller.clone(), None));
        }
        let (subject, conversation) = self.provider.as_ref().ok_or(Unknown::BadToken)?.verify(token).await?;
        // One whose own policy did not load must not fall back on the gateway's.
        let is_listed = || roster.listed.iter().any(|known| known.subject.as_ref() == Some(&subject));
        let unlisted = || (!is_listed()).then(|| named(format!("jwt:{subject}"), self.local.policy.clone()));
        Ok((roster.by_subject.get(&subject).cloned().or_else(unlisted).ok_or(Unknown::BadToken)?, conversation))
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
