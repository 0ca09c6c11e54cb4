//! The files that an analysis leaves, and writing them so that no edit is lost and none is half-written.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use wardsmith_core::json;
use wardsmith_lab::attack::Split;
use wardsmith_lab::text::redacted;
use wardsmith_lab::{Analysis, Report};

use super::job::Given;
use crate::exit::Failure;
use crate::files::read_text;
use crate::outputs::{episode_lines, unwritable};

const MANIFEST_VERSION: u64 = 1;
const MANIFEST: &str = "run_manifest.json";
const POLICY: &str = "policy.yaml";

/// The files of one run. Nothing in them depends on the time, or on where the inputs were.
pub(crate) struct Bundle {
    pub files: BTreeMap<&'static str, String>,
    pub manifest: Map<String, Value>,
}

impl Bundle {
    pub(crate) fn of(analysis: &Analysis, report: &Report, reviewed: &Given) -> Result<Self, Failure> {
        let policy = analysis.policy_text();
        let lines = |split| episode_lines(analysis.successes(split).map(|trial| &trial.episode));
        // Given episodes are somebody's real work, and the output folder is made to be shared.
        let tasks: String = analysis
            .tasks
            .iter()
            .map(|task| if task.generated { task.episode.to_line() } else { redacted(task.episode.clone()).to_line() } + "\n")
            .collect();
        let given = analysis.tasks.iter().filter(|task| !task.generated);
        let given: Vec<String> = given.map(|task| json::digest(&json!(task.episode))).collect();
        let lock = analysis.policy.lock();
        let manifest = [
            ("version", json!(MANIFEST_VERSION)),
            ("wardsmith", json!(env!("CARGO_PKG_VERSION"))),
            ("agent", json!("worst-case")),
            ("settings", json!(analysis.settings)),
            ("tools", lock.tools().map(|tool| json!({"name": tool.name(), "sha256": tool.digest()})).collect()),
            ("given_episodes", json!({"count": given.len(), "sha256": json::digest(&json!(given))})),
            ("repeat", json!(repeat(analysis, !given.is_empty(), reviewed))),
        ];
        let mut files = BTreeMap::from([
            ("tools.lock.json", lock.to_json()),
            ("episodes.jsonl", [lines(Split::Seen), lines(Split::Unseen), tasks.clone()].concat()),
            ("adaptive_episodes.jsonl", lines(Split::Adaptive)),
            ("given_episodes.jsonl", tasks.split_inclusive('\n').take(given.len()).collect()),
            ("warrant_template.yaml", analysis.warrant_template()),
            ("report.json", serde_json::to_string_pretty(report).map_err(Failure::unfinished)? + "\n"),
            ("report.html", report.html(&policy).map_err(Failure::unfinished)?),
            (POLICY, policy),
        ]);
        files.retain(|name, _| *name != "given_episodes.jsonl" || !given.is_empty());
        files.extend((!reviewed.packs.is_empty()).then(|| ("given_packs.yaml", reviewed.packs.join("\n---\n"))));
        files.extend(reviewed.accepted.as_ref().map(|accepted| ("given_accepted.json", accepted.to_json())));
        Ok(Self { files, manifest: manifest.into_iter().map(|(key, value)| (key.to_owned(), value)).collect() })
    }
}

/// The words of a command that repeats the run from inside the output folder.
fn repeat(analysis: &Analysis, has_traces: bool, reviewed: &Given) -> Vec<String> {
    let settings = &analysis.settings;
    let mut words: Vec<String> =
        ["wardsmith", "analyze", "--tool-file", "tools.lock.json", "-o", "again"].map(String::from).into();
    words.push(format!("--seed={}", settings.seed));
    words.extend(settings.inside.iter().map(|entry| format!("--inside={entry}")));
    words.extend(settings.workspace.iter().map(|folder| format!("--workspace={folder}")));
    let is_public = settings.prompt == wardsmith_policy::draft::PromptTrust::Untrusted;
    let flags = [
        (has_traces, "--traces=given_episodes.jsonl"),
        (reviewed.accepted.is_some(), "--accepted=given_accepted.json"),
        (!reviewed.packs.is_empty(), "--pack=given_packs.yaml"),
        (settings.strict, "--strict"),
        (is_public, "--untrusted-prompt"),
    ];
    words.extend(flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag.to_owned()));
    words
}

/// An output folder. It is made only when there is something to put in it.
pub(crate) struct Folder {
    path: PathBuf,
    force: bool,
}

impl Folder {
    pub(crate) fn claim(path: &Path, force: bool) -> Result<Self, Failure> {
        if path.exists() && !path.is_dir() {
            return Err(Failure::input(format!("{} is not a folder; choose another with -o", path.display())));
        }
        let folder = Self { path: path.to_owned(), force };
        folder.edited_policy()?;
        Ok(folder)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The policy that is there now, if it is not the one that the last run wrote. Without `force`, that is an error.
    fn edited_policy(&self) -> Result<Option<PathBuf>, Failure> {
        let policy = self.path.join(POLICY);
        let manifest =
            read_text(&self.path.join(MANIFEST)).ok().and_then(|text| json::parse(&text).ok()).unwrap_or_default();
        if !policy.exists() || read_text(&policy).is_ok_and(|text| manifest["policy_sha256"] == digest(&text)) {
            return Ok(None);
        }
        if self.force {
            return Ok(Some(policy));
        }
        Err(Failure::input(format!(
            "{} was edited, or was not written by `analyze`, so nothing was changed. Write to another folder with -o and \
             merge, or replace it with --force, which keeps a copy",
            policy.display()
        )))
    }

    /// Every file is complete on disk before the first one takes its name.
    pub(crate) fn write(&self, Bundle { files, mut manifest }: Bundle) -> Result<(), Failure> {
        manifest.insert("policy_sha256".into(), json!(files.get(POLICY).map(|text| digest(text))));
        let manifest = format!("{:#}\n", Value::Object(manifest));
        let edited = self.edited_policy()?;
        let write = || -> io::Result<()> {
            std::fs::create_dir_all(&self.path)?;
            let staging = tempfile::Builder::new().prefix(".wardsmith-").tempdir_in(&self.path)?;
            let mut files: Vec<(&str, &String)> =
                files.iter().map(|(name, text)| (*name, text)).chain([(MANIFEST, &manifest)]).collect();
            // A running gateway reloads when the policy changes, and must then find the new lock.
            files.sort_by_key(|(name, _)| [POLICY, MANIFEST].iter().position(|last| last == name));
            for (name, text) in &files {
                let mut file = std::fs::File::create(staging.path().join(name))?;
                file.write_all(text.as_bytes())?;
                file.sync_all()?;
            }
            if let Some(edited) = edited {
                let copy = (1..)
                    .map(|number| self.path.join(format!("policy.edited-{number}.yaml")))
                    .find(|copy| !copy.exists());
                let copy = copy.unwrap_or_default();
                std::fs::copy(edited, &copy)?;
                eprintln!("the edited policy is kept as {}", copy.display());
            }
            files.iter().try_for_each(|(name, _)| std::fs::rename(staging.path().join(name), self.path.join(name)))
        };
        write().map_err(|error| unwritable(&self.path, error))
    }
}

/// A checkout that changes line ends has not edited the policy.
fn digest(policy: &str) -> String {
    json::digest(&json!(policy.lines().collect::<Vec<_>>()))
}
