//! What the store holds of one caller's replies. Names are hashed, and exposure is fingerprints.

use std::sync::Arc;
use std::time::Duration;

use data_encoding::HEXLOWER;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use wardsmith_checkpoint::{Caller, Checkpoint, Fault, Session, store};
use wardsmith_core::Call;
use wardsmith_policy::{Conversation, Update};

/// Its number is the version of these records. Another version's are not found, and so count as unseen history.
const PREFIX: &str = "model1:";
/// How many replies one name may lead to.
const MAX_NAMESAKES: usize = 8;

pub(super) struct Records<'a> {
    pub checkpoint: &'a Arc<Checkpoint>,
    pub caller: &'a Caller,
    pub life: Duration,
}

/// What is remembered of a reply that a later request may name instead of repeating it.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Followed {
    pub state: Update,
    /// The digests of the mandates in that state. One that is sent again must not add its amount again.
    #[serde(default)]
    pub mandates: Vec<String>,
    /// The calls that the application got, whose results are to come.
    pub open: Vec<(String, Call)>,
    /// Results for the refused calls. The provider expects them, and the application does not know of them.
    pub owed: Vec<Value>,
    /// The provider's name for the reply, which differs from the application's if the model was asked again.
    pub id: String,
}

/// Leads from a name to the loose names of the replies that bear it.
#[derive(Default, Serialize, Deserialize)]
struct Alias {
    replies: Vec<String>,
    /// There were more than it lists.
    is_full: bool,
}

/// A key and its value, to be written with others.
pub(super) type Record = (String, String);

impl Records<'_> {
    pub(super) fn get<T: DeserializeOwned>(&self, kind: &str, name: impl AsRef<[u8]>) -> Result<Option<T>, Fault> {
        let found = self.checkpoint.recall(&self.key(kind, name));
        found.or_else(|fault| if self.checkpoint.is_observing() { Ok(None) } else { Err(fault) })
    }

    pub(super) fn record(&self, kind: &str, name: impl AsRef<[u8]>, value: &impl Serialize) -> Result<Record, Fault> {
        Ok((self.key(kind, name), serde_json::to_string(value)?))
    }

    pub(super) fn key(&self, kind: &str, name: impl AsRef<[u8]>) -> String {
        let digest = Sha256::new().chain_update(Sha256::digest(&self.caller.scope)).chain_update(name).finalize();
        format!("{PREFIX}{kind}:{}", HEXLOWER.encode(&digest[..20]))
    }

    /// Adds to what is known under a loose name. Replacing it would let one conversation wipe another's record.
    pub(super) fn loose(&self, name: &str, exposure: &Update) -> Result<Record, Fault> {
        match self.get::<Update>("loose", name)?.filter(|earlier| earlier != exposure) {
            Some(earlier) => self.record("loose", name, &union(&[earlier.without_spending(), exposure.clone()])),
            None => self.record("loose", name, exposure),
        }
    }

    pub(super) fn alias(&self, name: &str, loose: &str) -> Result<Record, Fault> {
        let mut alias: Alias = self.get("alias", name)?.unwrap_or_default();
        alias.replies.retain(|other| other != loose);
        alias.replies.insert(0, loose.to_owned());
        alias.is_full |= alias.replies.len() > MAX_NAMESAKES;
        alias.replies.truncate(MAX_NAMESAKES);
        self.record("alias", name, &alias)
    }

    /// All that the replies under an alias were exposed to, with the spending of the latest.
    pub(super) fn aliased(&self, name: &str) -> Result<Option<Update>, Fault> {
        let Some(Alias { replies, is_full: mut has_more }) = self.get("alias", name)? else { return Ok(None) };
        let mut all = Vec::new();
        for (place, loose) in replies.iter().enumerate() {
            match self.get::<Update>("loose", loose)? {
                Some(exposure) => all.push(if place == 0 { exposure } else { exposure.without_spending() }),
                None if place == 0 => return Ok(None),
                None => has_more = true,
            }
        }
        all.extend(has_more.then(|| self.recent()).transpose()?);
        Ok(Some(union(&all)))
    }

    /// All that this caller's conversations were exposed to, for at least as long as a record lives.
    pub(super) fn recent(&self) -> Result<Update, Fault> {
        let exposure = |periods_ago| Ok::<_, Fault>(self.period(periods_ago).conversation()?.cautions());
        match exposure(0).and_then(|now| Ok(union(&[now, exposure(1)?]))) {
            Err(_) if self.checkpoint.is_observing() => Ok(Update::default()),
            recent => recent,
        }
    }

    pub(super) fn note_recent(&self, exposure: &Update) -> Result<(), Fault> {
        self.period(0).inherit(&exposure.clone().without_spending())
    }

    /// All that the agent of this name has read, if it is known.
    pub(super) fn read_by(&self, agent: &str) -> Result<Option<Update>, Fault> {
        let is_known = self.get::<bool>("agent", agent)?.is_some();
        is_known.then(|| Ok(self.agent(agent).conversation()?.cautions())).transpose()
    }

    /// Adds to that. The record says that the agent is known.
    pub(super) fn note_read_by(&self, agent: &str, exposure: &Update) -> Result<Record, Fault> {
        self.agent(agent).inherit(&exposure.clone().without_spending())?;
        self.record("agent", agent, &true)
    }

    fn agent(&self, name: &str) -> Session<'static> {
        Session::stored(self.checkpoint, &self.caller.clone().apart(&format!("agent-{name}")))
    }

    /// Counts periods of one record's life. A single scope would never be idle, and so would never forget.
    pub(super) fn period_number(&self) -> i64 {
        store::now() / store::later(0, self.life).max(1)
    }

    fn period(&self, periods_ago: i64) -> Session<'static> {
        let scope = format!("recent-{}", self.period_number() - periods_ago);
        Session::stored(self.checkpoint, &self.caller.clone().apart(&scope))
    }
}

fn union(exposures: &[Update]) -> Update {
    let mut all = Conversation::default();
    exposures.iter().for_each(|exposure| all.apply(exposure));
    all.cautions()
}
