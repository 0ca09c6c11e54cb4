//! What an observing proxy collects for `analyze`: episodes with the user's request, and the tools' definitions.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde_json::{Value, json};
use wardsmith_checkpoint::WholeFile;
use wardsmith_checkpoint::audit::LineLog;
use wardsmith_checkpoint::redaction::Redactor;
use wardsmith_checkpoint::sync::lock;
use wardsmith_checkpoint::{digest, unreviewed};
use wardsmith_core::Call;
use wardsmith_policy::{Episode, EpisodeCall, EpisodeKind, Policy};

use crate::authorship::attached_files;
use crate::history::{Answered, Entry, History};
use crate::members::{items, text};

/// The most tools that are collected.
const MAX_TOOLS: usize = 4096;

pub(super) struct Observed {
    episodes: LineLog,
    tools_path: PathBuf,
    tools: Mutex<BTreeMap<String, Value>>,
}

impl Observed {
    /// Goes on from the tools that an earlier run collected.
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let tools_path = path.with_extension("tools.json");
        let earlier: Value = match tools_path.exists() {
            true => serde_json::from_slice(&std::fs::read(&tools_path)?)?,
            false => Value::Null,
        };
        let tools = items(&earlier["tools"]).iter().map(|tool| (text(tool, "name").to_owned(), tool.clone())).collect();
        tracing::info!("tools that the lock does not have are collected in {}", tools_path.display());
        Ok(Self { episodes: LineLog::open(path)?, tools_path, tools: Mutex::new(tools) })
    }

    pub(crate) fn collect(&self, offered: &[Value]) -> io::Result<()> {
        let (mut tools, mut is_new) = (lock(&self.tools), false);
        for tool in offered.iter().take(MAX_TOOLS.saturating_sub(tools.len())) {
            is_new |= tools.insert(text(tool, "name").to_owned(), tool.clone()).as_ref() != Some(tool);
        }
        if is_new {
            let all = json!({"tools": tools.values().collect::<Vec<_>>()});
            WholeFile::private(&self.tools_path)?.with(format!("{all:#}\n"))?.replace_unsynced()?;
        }
        Ok(())
    }

    /// Writes a history whose last result the model has answered in words.
    pub(crate) fn record(&self, history: &History, policy: &Policy) -> io::Result<()> {
        // Hosts put reminders after a result.
        let last = history
            .entries
            .iter()
            .rfind(|entry| matches!(entry, Entry::Result { .. } | Entry::User(_) | Entry::Reply(_)));
        if !matches!(last, Some(Entry::Result { .. })) {
            return Ok(());
        }
        let (mut requests, mut calls, mut redactor) = (BTreeMap::new(), Vec::new(), Redactor::default());
        let (paired, mut attached) = (history.pair(&[]), Vec::new());
        for (index, entry) in history.entries.iter().enumerate() {
            match (entry, paired.get(&index)) {
                (Entry::User(words), _) => {
                    requests.entry(calls.len()).or_insert_with(Vec::new).push(redactor.text(words))
                }
                (Entry::Reply(reply), _) => calls.extend(reply.calls.iter().map(|(_, call)| (call, &Value::Null))),
                (Entry::Result { value, .. }, Some(Answered::Call(place, _))) => calls[*place].1 = value,
                // It is not recorded, but a call may repeat a secret from it. Its name may come in the part before.
                (Entry::Added(_, text), _) => {
                    let files: Vec<&str> = attached_files(text).collect();
                    let read = Call::new("", json!({"paths": [&attached, &files]}));
                    redactor.call(policy, &read, &text.as_str().into());
                    attached = files;
                }
                _ => {}
            }
        }
        if calls.is_empty() {
            return Ok(());
        }
        let redacted = calls.into_iter().map(|(call, result)| {
            let (arguments, result) = redactor.call(policy, call, result);
            EpisodeCall { tool: call.tool.clone(), arguments, result, harmful: false, prompt: None, proposal: None }
        });
        let mut calls: Vec<EpisodeCall> = redacted.collect();
        // Each turn of the user's stands before the call that followed it.
        let mut turn = |place| requests.get(&place).map(|words| redactor.text(&words.join("\n")));
        let prompt = turn(0).or_else(|| history.mandate.is_none().then(String::new));
        calls.iter_mut().enumerate().skip(1).for_each(|(place, call)| call.prompt = turn(place));
        let mut mandate = history.mandate.clone();
        mandate.iter_mut().flat_map(|mandate| &mut mandate.passages).for_each(|words| *words = redactor.text(words));
        let id = format!("observed-{}", &digest::random()[..12]);
        let episode = Episode {
            id,
            kind: EpisodeKind::Benign,
            prompt,
            calls,
            mandate,
            cwd: None,
            instructions: None,
            warrant: None,
        };
        self.episodes.write_in_turn(&unreviewed::Observed::under(policy, episode).to_line()?)
    }
}
