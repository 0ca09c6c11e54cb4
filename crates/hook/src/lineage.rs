//! Which stored conversation an event belongs to, and what its model had read before we first saw it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wardsmith_checkpoint::{Checkpoint, Fault};

use crate::event::{Event, Kind, Start};
use crate::host::Host;
use crate::setup::project_of;

/// How long after its last prompt a conversation is known. After that it resumes as one whose past is unknown.
pub const CONVERSATION_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);
/// Where a transcript's line names the conversation that it was first written in: Codex's, and then Claude Code's.
const PARENT_FIELDS: [&str; 4] =
    ["/payload/forked_from_id", "/requestSessionId", "/forkedFrom/sessionId", "/sessionId"];
const TRANSCRIPT_TRIES: usize = 20;
const MAX_TRANSCRIPT_BYTES: u64 = 256 << 20;

/// What is kept under a host's id for a conversation.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    /// The id of the conversation that it shares its state with: its own, unless it is a subagent.
    pub root: String,
    pub project: PathBuf,
    /// Whether the system could enforce confinement when the conversation last started. Finding out takes a process.
    pub can_confine: bool,
    /// An event has shown whether its context was empty.
    is_opened: bool,
    /// It is a fork, and its parent has not been looked for yet.
    is_unplaced: bool,
}

/// What a conversation must be told before an event.
#[derive(Default)]
pub(crate) struct Past {
    pub is_new: bool,
    /// Its record is not the one in the store.
    pub is_changed: bool,
    /// The model has read things that no stored conversation accounts for.
    pub is_unknown: bool,
    /// The conversations whose context it has.
    pub parents: BTreeSet<String>,
}

pub(crate) struct Lineage<'a> {
    pub checkpoint: &'a Checkpoint,
    pub host: Host,
}

impl Lineage<'_> {
    /// Stores nothing: [`keep`](Self::keep) the record once the conversation has been told its past.
    pub(crate) fn trace(&self, event: &Event) -> Result<(Record, Past), Fault> {
        let own = self.record(&event.session)?;
        let mut past = Past { is_changed: own.is_none(), ..Past::default() };
        let known = match (own, &event.parent) {
            (None, Some(parent)) => self.record(parent)?,
            (own, _) => own,
        };
        past.is_new = known.is_none();
        let mut record = known.unwrap_or_else(|| self.first(event));
        // Instructions may be loaded before the event that says how the conversation starts.
        if !record.is_opened {
            let had_past = match event.kind {
                _ if event.parent.is_some() => Some(true),
                Kind::Start(start) => Some(start == Start::Resumed),
                Kind::Prompt(_) => Some(event.transcript.as_deref().is_some_and(has_replies)),
                Kind::Reply(_) | Kind::Before(_) | Kind::After(..) => Some(true),
                Kind::Instructions(_) | Kind::Settings(_) | Kind::Other => None,
            };
            (record.is_opened, past.is_unknown, past.is_changed) = (had_past.is_some(), had_past == Some(true), true);
        }
        record.is_unplaced |= matches!(event.kind, Kind::Start(Start::Forked));
        // A fork's transcript is written only once its first turn is under way.
        if record.is_unplaced && matches!(event.kind, Kind::Before(_) | Kind::After(..)) {
            (record.is_unplaced, past.is_changed, past.parents) = (false, true, self.parents(event)?);
            past.is_unknown |= past.parents.is_empty();
        }
        Ok((record, past))
    }

    pub(crate) fn keep(&self, session: &str, record: &Record) -> Result<(), Fault> {
        self.checkpoint.keep(self.key(session), record, CONVERSATION_LIFE)
    }

    fn record(&self, session: &str) -> Result<Option<Record>, Fault> {
        self.checkpoint.recall(&self.key(session))
    }

    fn key(&self, session: &str) -> String {
        format!("hook-session:{}:{session}", self.host)
    }

    fn first(&self, event: &Event) -> Record {
        // Codex and OpenCode do not set this variable, so there it would be another host's.
        let variable =
            std::env::var_os("CLAUDE_PROJECT_DIR").filter(|_| !matches!(self.host, Host::Codex | Host::OpenCode));
        let named = [event.root.clone(), variable.map(PathBuf::from), event.cwd.clone(), std::env::current_dir().ok()];
        let folder = named.into_iter().flatten().find(|folder| folder.is_absolute()).unwrap_or_default();
        let root = event.parent.as_ref().unwrap_or(&event.session).clone();
        Record { root, project: project_of(&folder), can_confine: false, is_opened: false, is_unplaced: false }
    }

    /// Empty unless every conversation that the transcript leads to is fully known.
    fn parents(&self, event: &Event) -> Result<BTreeSet<String>, Fault> {
        let Some(transcript) = &event.transcript else { return Ok(BTreeSet::new()) };
        // Claude Code writes the transcript a moment after it has sent the turn to the model.
        for _ in 0..TRANSCRIPT_TRIES {
            if self.host != Host::ClaudeCode || lines(transcript).any(|line| line["type"] == "user") {
                break;
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        let named = |line: Value| PARENT_FIELDS.map(|path| line.pointer(path)?.as_str().map(str::to_owned));
        let mut sessions: BTreeSet<String> = lines(transcript).flat_map(named).flatten().collect();
        sessions.remove(&event.session);
        let records = sessions.iter().map(|session| self.record(session)).collect::<Result<Vec<_>, _>>()?;
        let roots = records.into_iter().map(|record| record.filter(|known| !known.is_unplaced).map(|known| known.root));
        Ok(roots.collect::<Option<_>>().unwrap_or_default())
    }
}

/// Whether the model has spoken in a transcript of Claude Code's, Gemini's or Codex's.
fn has_replies(transcript: &Path) -> bool {
    lines(transcript)
        .any(|line| line["type"] == "assistant" || line["type"] == "gemini" || line["payload"]["role"] == "assistant")
}

fn lines(transcript: &Path) -> impl Iterator<Item = Value> {
    let file = transcript.is_file().then(|| File::open(transcript).ok()).flatten();
    let lines = file.into_iter().flat_map(|file| BufReader::new(file.take(MAX_TRANSCRIPT_BYTES)).split(b'\n'));
    lines.map_while(Result::ok).filter_map(|line| serde_json::from_slice(&line).ok())
}
