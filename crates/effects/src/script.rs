//! What a command line, a patch or a piece of code would do, as plain data.

use wardsmith_core::Access;
use wardsmith_core::path::Path;
use wardsmith_core::value::Typed;

/// Where a command starts. What is not known stays relative, or under `~`.
#[derive(Debug, Clone, Default)]
pub struct Start {
    pub cwd: Option<Path>,
    pub home: Option<Path>,
}

impl Start {
    /// Whether this machine runs Windows, or the folder is on one that does.
    pub fn is_windows(&self) -> bool {
        cfg!(windows) || self.cwd.as_ref().is_some_and(Path::is_on_a_drive)
    }
}

/// Everything that may happen, on any branch. A reader adds to it, and never takes away.
#[derive(Debug, Clone, Default)]
pub struct Script {
    /// Each simple command with its quotes removed: wrappers such as `env` and `xargs`, then what they run.
    pub commands: Vec<Vec<String>>,
    pub files: Vec<FileUse>,
    pub contacts: Vec<Contact>,
    pub runs: Vec<Run>,
    pub hazards: Vec<Hazard>,
    /// The names of the environment's variables whose values are used. `*` stands for all of them.
    pub variables: Vec<String>,
    /// SQL that is handed to a database client.
    pub sql: Vec<String>,
    /// It changes something on this machine that `files` does not show, and that is no hazard: a commit, a process.
    pub alters: bool,
    /// What could not be worked out, in words that quote nothing. With any, the rest of this may be incomplete.
    pub doubts: Vec<&'static str>,
}

/// One use of a file or folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileUse {
    /// With [`Extent::Pattern`] it has wildcards. A part that is only known at run time is `*`.
    pub path: Path,
    pub access: Access,
    pub extent: Extent,
    /// Only its name, size or existence is looked at, or only an empty folder is made.
    pub is_shallow: bool,
    /// What is written to it, where the text is in the command.
    pub text: Option<String>,
    /// What is copied, moved or linked to it.
    pub from: Option<Path>,
}

/// How much a path stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    File,
    /// It may be a folder, and then all that is under it.
    Tree,
    /// Whatever matches it.
    Pattern,
}

/// One use of the network.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Contact {
    pub party: Party,
    /// It uploads, posts or changes something there, and does not only fetch.
    pub sends: bool,
    /// What comes back is shown to the model, and strangers may have written it: a page, an issue, a remote log.
    pub shows_text: bool,
}

/// Whom a command talks to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Party {
    /// A URL or host that the command spells out, as a link. A part of the URL known only at run time is `*`.
    Host(Typed),
    /// Whatever the user's own settings name: a git remote, a package registry, a cluster, a cloud account.
    Configured,
    /// A repository, bucket or the like that the command names at a configured service, as in `gh -R owner/name`.
    Place(Typed),
    /// A package that the command names, without its version. Installing one runs its code.
    Package(Typed),
    /// A host that is only known at run time.
    Computed,
}

/// Code that runs, and whose effects the command's words do not show.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Run {
    /// A build tool, test runner or package script. It may run any of the project's files, and obeys those that match
    /// these globs, such as `Makefile`.
    Project { obeys: &'static [String] },
    /// An interpreter on a file, or a program given by its path.
    File(Path),
    /// Code in the command itself, as with `python -c`. What its text names has been added to the script.
    Inline,
    /// A program that the table does not have.
    Unknown(String),
}

/// Something that is hard to undo, or that outlasts the conversation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hazard {
    pub kind: HazardKind,
    /// The program and the words that make it so, from the table and not from the command: `git reset --hard`.
    pub form: String,
}

/// What is at stake.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HazardKind {
    /// Loses local work that has no other copy: `git reset --hard`, `git clean -f`, `git stash clear`.
    Discard,
    /// Rewrites or deletes what was pushed: `git push --force`.
    Rewrite,
    /// Deletes or stops something at a service, or in a database or container engine: `kubectl delete`.
    Destroy,
    /// Releases, deploys or merges for others: `npm publish`, `terraform apply`, `gh pr merge`.
    Release,
    /// Prints a credential: `gh auth token`.
    Reveal,
    /// Gains or hands out rights, or harms the machine: `sudo`, `chmod u+s`, `mkfs`, `docker run --privileged`.
    Privilege,
    /// Arranges for code to run later: `crontab`, `git config core.hooksPath`.
    Persist,
    /// Runs text that is fetched, decoded or typed in later: `curl … | sh`, a shell with no script.
    Unseen,
    /// Switches a guard off: `wardsmith uninstall`, `claude --bare`.
    Unguard,
}
