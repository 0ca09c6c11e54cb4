//! Puts a gateway in front of each server in an MCP client's configuration, and takes it out again.
//!
//! A [`Plan`] is worked out in memory for every file before any is written. It changes only the bytes of the entries
//! that it wraps, so comments, layout and other settings stay as they were.

mod clients;
mod document;
mod entry;
pub mod hooks;
mod masking;
mod storage;

use std::path::{Path, PathBuf};

pub use clients::{Client, ConfigFile};
use document::{Document, Listed};
use entry::{Entry, Launcher};
use serde::Serialize;
use storage::Backups;
use wardsmith_core::Lock;
use wardsmith_effects::secrets;
use wardsmith_gateway::Server;

/// What to do with the servers of a file.
pub struct Request<'a> {
    /// The gateway to put in front of them. `None` takes gateways out.
    pub gateway: Option<Gateway<'a>>,
    /// The names of the servers to touch. Empty means all.
    pub only: &'a [String],
}

/// How a client is to start the gateway.
pub struct Gateway<'a> {
    /// The absolute path of the `wardsmith` program.
    pub program: String,
    /// What follows the word `gateway`, up to the server. Paths are absolute: clients start servers anywhere.
    pub options: Vec<String>,
    /// The tools of the policy, if there is one.
    pub lock: Option<&'a Lock>,
    pub observe: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error("{}: {why}; nothing was changed", path.display())]
    Unusable { path: PathBuf, why: String },
    #[error("cannot write {}: {source}", path.display())]
    Unwritten { path: PathBuf, source: std::io::Error },
}

/// What becomes of one server's entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Wrapped,
    Restored,
    /// It is already as asked.
    Unchanged,
    /// It is switched off, or is another project's.
    Skipped,
    /// It could not be made as asked, and the note says why.
    Failed,
}

#[derive(Debug, Clone, Serialize)]
pub struct ServerOutcome {
    pub name: String,
    /// The project that Claude Code keeps it for, in the user's own file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// The change to one file.
pub struct Plan {
    pub path: PathBuf,
    pub servers: Vec<ServerOutcome>,
    before: String,
    after: String,
    backups: Backups,
}

/// What becomes of an entry, and its new text if it has one.
struct Step {
    status: Status,
    note: Option<String>,
    text: Option<String>,
}

impl Step {
    fn leave(status: Status, note: impl Into<String>) -> Self {
        Self { status, note: Some(note.into()), text: None }
    }

    const UNCHANGED: Self = Self { status: Status::Unchanged, note: None, text: None };
}

impl Plan {
    /// Reads a file and works out its new text. Writes nothing.
    pub fn new(file: &ConfigFile, request: &Request) -> Result<Self, InstallError> {
        let unusable = |why: String| InstallError::Unusable { path: file.path.clone(), why };
        let before = storage::read(&file.path).map_err(|error| unusable(error.to_string()))?;
        let backups = Backups::of(&file.path).map_err(|error| unusable(error.to_string()))?;
        let document = Document::parse(&before).map_err(unusable)?;
        let (mut servers, mut edits) = (Vec::new(), Vec::new());
        for listed in document.servers().map_err(unusable)? {
            if !request.only.is_empty() && !request.only.contains(&listed.name) {
                continue;
            }
            let step = match &request.gateway {
                Some(_) if !file.covers(listed.project.as_deref()) => {
                    Ok(Step::leave(Status::Skipped, "it is another project's; run this command in that folder"))
                }
                Some(gateway) => wrap(&listed, gateway, &backups),
                None => restore(&listed, &backups),
            };
            let Step { status, note, text } = step.unwrap_or_else(|why| Step::leave(Status::Failed, why));
            edits.extend(text.map(|text| (listed.span, text)));
            servers.push(ServerOutcome { name: listed.name, project: listed.project, status, note });
        }
        let after = document.edited(edits);
        // A mistake of ours must not cost anyone their settings.
        Document::parse(&after).map_err(|why| unusable(format!("the edited file would not be valid ({why})")))?;
        Ok(Self { path: file.path.clone(), servers, before, after, backups })
    }

    pub fn changes_file(&self) -> bool {
        self.before != self.after
    }

    /// The change as a unified diff, without anything that could be a credential.
    pub fn diff(&self) -> String {
        let [before, after] = [&self.before, &self.after].map(|text| {
            let masked = Document::parse(text).map(|document| masking::masked(&document)).unwrap_or_default();
            secrets::redact_text(&masked).replace("\r\n", "\n")
        });
        let name = self.path.display().to_string();
        similar::TextDiff::from_lines(&before, &after).unified_diff().context_radius(2).header(&name, &name).to_string()
    }

    /// Carries out the plans, and gives each changed file's backup.
    ///
    /// Every backup and new text is on disk before the first file is replaced, and each replacement is one rename.
    pub fn apply(plans: &[Self]) -> Result<Vec<Option<PathBuf>>, InstallError> {
        let (mut staged, mut saved) = (Vec::new(), Vec::new());
        for plan in plans {
            if plan.changes_file() {
                staged.push((plan, storage::stage(&plan.path, &plan.after).map_err(unwritten(&plan.path))?));
                saved.push(Some(plan.backups.save(&plan.before).map_err(unwritten(plan.backups.folder()))?));
            } else {
                saved.push(None);
            }
        }
        for (plan, replacement) in staged {
            replacement.commit(&plan.before).map_err(unwritten(&plan.path))?;
        }
        Ok(saved)
    }
}

fn unwritten(path: &Path) -> impl FnOnce(std::io::Error) -> InstallError {
    move |source| InstallError::Unwritten { path: path.to_owned(), source }
}

fn wrap(listed: &Listed, gateway: &Gateway, backups: &Backups) -> Result<Step, String> {
    let present = Entry::parse(listed.text)?;
    if let (Some(words), None) = (present.meaning.gateway_words(), present.launcher()) {
        return match gateway.observe || enforces(&words, gateway) {
            true => Ok(Step::leave(Status::Unchanged, "it is a gateway with servers of its own")),
            false if present.meaning.is_disabled() => Ok(Step::leave(Status::Skipped, "it is disabled")),
            false => Err("it is a gateway of its own that does not enforce this policy; edit its options".into()),
        };
    }
    let bare_text = original(listed, &present, backups)?;
    let bare = Entry::parse(bare_text.as_deref().unwrap_or(listed.text))?;
    let wrapped = launcher(bare.meaning.text("prefix").unwrap_or(&listed.name), gateway)
        .and_then(|launcher| bare.wrapped(&launcher));
    match wrapped {
        Ok(text) if Entry::parse(&text)?.means_the_same(&present) => Ok(Step::UNCHANGED),
        Ok(text) => {
            let note = bare.caution().or(names_no_server(gateway).then_some(UNNAMED));
            Ok(Step { status: Status::Wrapped, note: note.map(str::to_owned), text: Some(text) })
        }
        Err(_) if bare.meaning.is_disabled() => Ok(Step::leave(Status::Skipped, "it is disabled")),
        Err(why) if bare_text.is_some() => Err(format!("{why}; it keeps the gateway options that it had")),
        Err(why) => Err(format!("{why}; it is not guarded")),
    }
}

/// Whether a gateway that starts with these words enforces the policy that is being installed.
fn enforces(words: &[String], gateway: &Gateway) -> bool {
    let policy = |words: &[String]| {
        let apart = words.windows(2).find(|pair| pair[0] == "--policy" || pair[0] == "-p").map(|pair| pair[1].as_str());
        Path::new(apart.or_else(|| words.iter().find_map(|word| word.strip_prefix("--policy=")))?).canonicalize().ok()
    };
    !words.iter().any(|word| word == "--observe")
        && policy(words).is_some_and(|own| Some(own) == policy(&gateway.options))
}

const UNNAMED: &str = "the policy names no server; if it was written for another, this one's tools will be withheld";

/// Whether the policy was written for a single server, which cannot be told from the others without starting it.
fn names_no_server(gateway: &Gateway) -> bool {
    !gateway.observe && gateway.lock.is_some_and(|lock| lock.tools().all(|tool| !tool.name().contains("__")))
}

fn restore(listed: &Listed, backups: &Backups) -> Result<Step, String> {
    let text = original(listed, &Entry::parse(listed.text)?, backups)?;
    Ok(text.map_or(Step::UNCHANGED, |text| Step { status: Status::Restored, note: None, text: Some(text) }))
}

/// The entry as it was before it was wrapped, or `None` if it is not wrapped.
///
/// A backup's entry is taken only if wrapping it gives the present one byte for byte, so later edits are never lost.
fn original(listed: &Listed, present: &Entry, backups: &Backups) -> Result<Option<String>, String> {
    let Some(launcher) = present.launcher() else { return Ok(None) };
    let saved = backups.newest_first().find_map(|backup| {
        let document = Document::parse(&backup).ok()?;
        let old = document.servers().ok()?.into_iter().find(|old| old.is_the_same_server(listed))?;
        (Entry::parse(old.text).ok()?.wrapped(&launcher).ok()? == listed.text).then(|| old.text.to_owned())
    });
    saved.map_or_else(|| present.unwrapped(), Ok).map(Some)
}

/// The words that start a gateway for one server, which must call its tools what the policy does.
fn launcher(name: &str, gateway: &Gateway) -> Result<Launcher, String> {
    let server = Server::command(vec![gateway.program.clone()]).map_err(|error| error.to_string())?;
    let prefix = server.known_as(name).policy_name("");
    let has = |test: &dyn Fn(&str) -> bool| gateway.lock.is_some_and(|lock| lock.tools().any(|tool| test(tool.name())));
    let is_prefixed = if has(&|tool| tool.starts_with(&prefix)) {
        true
    } else if has(&|tool| !tool.contains("__")) {
        false
    } else if gateway.observe {
        true
    } else {
        return Err(format!("the policy has no tool named `{prefix}…` and would refuse all of this server's"));
    };
    let mut words = vec!["gateway".to_owned()];
    words.extend_from_slice(&gateway.options);
    if is_prefixed && !name.is_empty() {
        // A separate word that starts with a dash would be read as an option.
        words.extend(if name.starts_with('-') {
            vec![format!("--name={name}")]
        } else {
            vec!["--name".into(), name.into()]
        });
    }
    Ok(Launcher { program: gateway.program.clone(), words })
}
