//! What reaches the model with no call: prompts, attachments and files of instructions.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::{Value, json};
use wardsmith_checkpoint::{Fault, Proposal, Session, digest};
use wardsmith_core::Call;

use crate::event::Part;
use crate::guard::Guard;
use crate::lineage::CONVERSATION_LIFE;
use crate::setup::Error;

/// More than a host puts in the context from one file.
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_FILES: usize = 64;

impl Guard<'_> {
    pub(crate) fn prompt(&self, parts: &[Part]) -> Result<(), Error> {
        let mut files = 0;
        for part in parts {
            match part {
                Part::Typed(text) if text.trim().is_empty() => {}
                Part::Typed(text) => self.typed(text)?,
                Part::Attached(text) => self.tell(|session| session.read_local("an attached file", &json!(text)))?,
                Part::Outside(text) => {
                    self.tell(|session| session.read("text that came with a prompt", &json!(text)))?
                }
                Part::File(name) if files < MAX_FILES => files += usize::from(self.attach(name)?),
                Part::File(_) | Part::Unseen => self.tell(Session::gap)?,
            }
        }
        Ok(())
    }

    /// Remembers the prompts that a call leaves for later, since they will arrive as if the user had typed them.
    pub(crate) fn note_scheduled(&self, call: &Call) -> Result<(), Fault> {
        let name = call.tool.to_lowercase();
        let schedules = ["cron", "schedule", "wakeup", "trigger"].iter().any(|word| name.contains(word));
        match call.arguments["prompt"].as_str().filter(|_| schedules) {
            Some(prompt) => self.checkpoint.keep(scheduled_key(prompt), &self.root, CONVERSATION_LIFE * 24),
            None => Ok(()),
        }
    }

    pub(crate) fn instructions(&self, path: &Path) -> Result<(), Fault> {
        let Some(text) = contents(path) else { return Ok(()) };
        self.tell(|session| session.read_local(&path.file_name().unwrap_or_default().to_string_lossy(), &text))
    }

    /// Keeps what the model has offered to do until the user's next turn.
    pub(crate) fn reply(&self, text: &str) -> Result<(), Fault> {
        let proposals: Vec<Proposal> = self.sessions().map(|session| session.proposal(text)).collect();
        self.checkpoint.keep(self.proposal_key(), &proposals, CONVERSATION_LIFE)
    }

    fn proposal_key(&self) -> String {
        format!("hook-proposal:{}", digest::of_json(&json!([self.host.name(), self.root])))
    }

    fn typed(&self, text: &str) -> Result<(), Error> {
        match self.checkpoint.recall::<String>(&scheduled_key(text))? {
            Some(author) if author == self.root => {}
            Some(author) => {
                self.inherit(&author)?;
                self.tell(|session| session.read("a prompt that the model scheduled", &json!(text)))?;
            }
            None => {
                let proposals = self.checkpoint.take::<Vec<Proposal>>(&self.proposal_key())?.unwrap_or_default();
                let of = |rank: usize| proposals.get(rank).cloned().unwrap_or_default();
                self.sessions().enumerate().try_for_each(|(rank, mut session)| session.answer(|_| of(rank), text))?;
                self.pass_on_request(&of(0), text);
            }
        }
        Ok(())
    }

    /// Takes a file in as if the host's own tool had read it, so that a secret one counts as a secret.
    fn attach(&self, name: &str) -> Result<bool, Fault> {
        let from_home = name.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        let path = from_home.unwrap_or_else(|| self.cwd.join(name));
        let (Some(text), Some((tool, argument))) = (contents(&path), self.host.read_tool()) else { return Ok(false) };
        let read = Call::new(tool, json!({argument: path.to_string_lossy()}));
        self.tell(|session| session.result_in(&read, self.cwd.to_str(), &text)).map(|()| true)
    }
}

fn scheduled_key(prompt: &str) -> String {
    format!("hook-scheduled:{}", digest::of_bytes(prompt.trim()))
}

/// The text of a regular file. Opening anything else could wait for ever.
pub(crate) fn contents(path: &Path) -> Option<Value> {
    let mut bytes = Vec::new();
    File::open(Some(path).filter(|path| path.is_file())?).ok()?.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into())
}
