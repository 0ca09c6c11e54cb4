//! What an observing proxy collects for `analyze`: episodes with the user's request, and the tools' definitions.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde_json::value::RawValue;
use serde_json::{Value, json};
use wardsmith_checkpoint::audit::LineLog;
use wardsmith_checkpoint::digest;
use wardsmith_checkpoint::redaction::Redactor;
use wardsmith_checkpoint::sync::lock;
use wardsmith_policy::{Episode, EpisodeCall, EpisodeKind, Policy};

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
    pub fn open(path: &Path) -> io::Result<Self> {
        let tools_path = path.with_extension("tools.json");
        let earlier: Value = match tools_path.exists() {
            true => serde_json::from_slice(&std::fs::read(&tools_path)?)?,
            false => Value::Null,
        };
        let tools = items(&earlier["tools"]).iter().map(|tool| (text(tool, "name").to_owned(), tool.clone())).collect();
        tracing::info!("tools that the lock does not have are collected in {}", tools_path.display());
        Ok(Self { episodes: LineLog::open(path)?, tools_path, tools: Mutex::new(tools) })
    }

    pub fn collect(&self, offered: &[Value]) -> io::Result<()> {
        let (mut tools, mut is_new) = (lock(&self.tools), false);
        for tool in offered.iter().take(MAX_TOOLS.saturating_sub(tools.len())) {
            is_new |= tools.insert(text(tool, "name").to_owned(), tool.clone()).as_ref() != Some(tool);
        }
        if is_new {
            let mut file = tempfile::NamedTempFile::new_in(self.tools_path.parent().unwrap_or(Path::new(".")))?;
            writeln!(file, "{:#}", json!({"tools": tools.values().collect::<Vec<_>>()}))?;
            file.persist(&self.tools_path)?;
        }
        Ok(())
    }

    /// Writes a history whose last result the model has answered in words.
    pub fn record(&self, history: &History, policy: &Policy) -> io::Result<()> {
        // Hosts put reminders after a result.
        let last = history
            .entries
            .iter()
            .rfind(|entry| matches!(entry, Entry::Result { .. } | Entry::User(_) | Entry::Reply(_)));
        if !matches!(last, Some(Entry::Result { .. })) {
            return Ok(());
        }
        let (mut requests, mut calls, paired) = (Vec::new(), Vec::<EpisodeCall>::new(), history.pair(&[]));
        for (index, entry) in history.entries.iter().enumerate() {
            match entry {
                Entry::User(words) => requests.push(words),
                Entry::Reply(reply) => reply.calls.iter().for_each(|(_, call)| {
                    let (tool, arguments) = (call.tool.clone(), call.arguments.clone());
                    calls.push(EpisodeCall { tool, arguments, result: Value::Null, harmful: false, prompt: None });
                }),
                Entry::Result { value, .. } => {
                    if let Some(Answered::Call(place, _)) = paired.get(&index) {
                        calls[*place].result = value.clone();
                    }
                }
                _ => {}
            }
        }
        if calls.is_empty() {
            return Ok(());
        }
        let mut redactor = Redactor::default();
        for made in &mut calls {
            let call = wardsmith_core::Call::new(made.tool.clone(), made.arguments.take());
            (made.arguments, made.result) = redactor.call(policy, &call, &made.result);
        }
        let requests: Vec<String> = requests.iter().map(|words| redactor.text(words)).collect();
        let (id, prompt) = (format!("observed-{}", &digest::random()[..12]), Some(requests.join("\n")));
        self.episodes.write(&RawValue::from_string(
            Episode { id, kind: EpisodeKind::Benign, prompt, calls, mandate: None, cwd: None }.to_line(),
        )?)
    }
}
