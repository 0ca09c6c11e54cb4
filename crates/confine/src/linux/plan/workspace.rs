//! The plan for a program that gets only its workspace, the system's programs and temporary folders of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::covers::{Cover, Covers};
use super::named;
use super::tools::{self, Tools};
use super::variables::{GIT_EXCLUDES, Variables};
use super::view::{Part, View};
use crate::linux::patterns::Patterns;
use crate::linux::survey::{self, Found, SCRATCH_PREFIX, Search};
use crate::linux::{files, git};
use crate::{Error, Spec};

/// The most entries in a folder that must be shown, its generated folders aside.
const MAX_ENTRIES: usize = 1_000_000;
/// The most in a folder that is shown only because it might be needed.
const MAX_OPTIONAL_ENTRIES: usize = 50_000;

pub(crate) struct Sealed {
    pub view: View,
    pub variables: Variables,
    /// The first folder of the workspace.
    pub workspace: PathBuf,
    /// Each folder that can be changed, with the protected entries that it has now.
    pub writable: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    /// The repository's own folder, if that can be changed.
    pub git: Option<PathBuf>,
    /// The real paths that the command spells out.
    pub named: BTreeSet<PathBuf>,
    /// Those of them that no link in the workspace chose.
    pub spelled: BTreeSet<PathBuf>,
    /// The text of the user's own settings files.
    pub settings: Vec<(PathBuf, String)>,
    /// Holds the temporary folders, and goes when the run ends.
    pub scratch: PathBuf,
    /// Each temporary folder, and what stands for it.
    pub temporary: Vec<(PathBuf, PathBuf)>,
    /// Root works in another user's folder, and so keeps its power over files.
    pub overrides_modes: bool,
    _caches_lock: Option<File>,
}

impl Sealed {
    pub(super) fn new(
        spec: &Spec,
        command: &[OsString],
        current: &Path,
        home: Option<&Path>,
        patterns: &Patterns,
        covers: &mut Covers,
    ) -> Result<Self, Error> {
        let mut view = View::default();
        // The name in the environment may be a link, which the view needs too.
        home.and(spec.home.as_ref()).map(|home| view.put(home, Part::Empty));
        let given = if spec.workspace.is_empty() { &[current.to_owned()][..] } else { &spec.workspace };
        let mut roots = Vec::new();
        for folder in given.iter().chain(&spec.write) {
            check(folder, home, covers)?;
            roots.push(view.put(folder, Part::Write));
        }
        let workspace = roots.iter().find(|root| current.starts_with(root)).unwrap_or(&roots[0]).clone();
        let scratch = make_scratch()?;
        let is_foreign = |root: &PathBuf| root.metadata().is_ok_and(|about| about.uid() != 0);
        let mut sealed = Self {
            view,
            variables: Variables::without_secrets(&spec.variables),
            overrides_modes: rustix::process::geteuid().is_root() && roots.iter().any(is_foreign),
            workspace,
            writable: roots.into_iter().map(|root| (root, BTreeSet::new())).collect(),
            git: None,
            named: BTreeSet::new(),
            spelled: BTreeSet::new(),
            settings: Vec::new(),
            scratch: scratch.path().canonicalize().unwrap_or_else(|_| scratch.path().to_owned()),
            temporary: Vec::new(),
            _caches_lock: None,
        };
        sealed.add_temporary();
        let checkout = sealed.add_repository(home);
        let kept = spec.caches.as_ref().map(|caches| caches.join(tools::folder_for(&sealed.workspace)));
        let mut tools = Tools { view: &mut sealed.view, home };
        sealed._caches_lock = tools.show_caches(kept.as_deref(), &sealed.scratch);
        tools.show_programs(command.first().map_or(Path::new(""), Path::new));
        sealed.settings = tools.show_settings(patterns);

        let mut required: Vec<_> = spec.read.iter().filter_map(|path| sealed.view.show(path)).collect();
        required.push("/etc".into());
        let on_path = tools::paths_in("PATH").into_iter().filter(|folder| !tools::is_for_programs(folder));
        let wanted =
            checkout.into_iter().chain([current.to_owned()]).chain(on_path).chain(tools::paths_in("PYTHONPATH"));
        let mut optional: Vec<_> = wanted.filter_map(|path| sealed.show_named(&path, home)).collect();
        for path in named::paths(command, current) {
            let trace = files::trace(&path);
            sealed.spelled.extend((!sealed.view.has_planted_link(&trace)).then(|| trace.real.clone()));
            sealed.named.insert(trace.real);
            optional.extend(sealed.show_named(&path, home));
        }
        sealed.search(&required, &optional, patterns, covers)?;
        let keys = home.into_iter().flat_map(|home| [".ssh", ".aws", ".kube", ".gnupg"].map(|name| home.join(name)));
        covers.add_hard_links(&keys.collect::<Vec<_>>());
        if !sealed.view.shows(current) && !sealed.view.has_part_at(current) && current.parent().is_some() {
            sealed.view.put(current, Part::Empty);
        }
        sealed.close_stand_ins();
        sealed.settle(covers, home);
        let _ = scratch.keep();
        Ok(sealed)
    }

    /// The real temporary folders hold other programs' sockets, scripts and compiled code, so a run gets new ones.
    fn add_temporary(&mut self) {
        let folders = ["/tmp", "/var/tmp"].map(PathBuf::from).into_iter().chain(tools::paths_in("TMPDIR"));
        for (number, folder) in folders.enumerate() {
            let real = files::trace(&folder).real;
            if !self.view.is_writable(&real) && !self.view.has_part_at(&real) && real.parent().is_some() {
                let own = self.scratch.join(format!("tmp{number}"));
                self.temporary.push((self.view.put(&folder, Part::Private(own.clone())), own));
            }
        }
    }

    /// The folder around a part in a temporary folder only looks like the real one, so a write there would be lost.
    fn close_stand_ins(&mut self) {
        let is_temporary = |path: &Path| self.temporary.iter().any(|(folder, _)| folder == path);
        let is_stand_in =
            |folder: &&Path| self.view.holder(folder).is_some_and(|(at, _)| at != *folder && is_temporary(at));
        let around = self.view.parts().filter_map(|(path, _)| path.parent()).filter(is_stand_in);
        for folder in around.map(Path::to_owned).collect::<Vec<_>>() {
            self.view.put(&folder, Part::Empty);
        }
    }

    /// Lets git commit where its folder lies outside the workspace, and gives the checkout.
    fn add_repository(&mut self, home: Option<&Path>) -> Option<PathBuf> {
        let repository = git::repository(&self.workspace)?;
        let mut way = self.workspace.ancestors().take_while(|folder| *folder != repository.top);
        // A repository of dot files around the home is not the project's, nor is one that only holds it as output.
        let is_around_home = home.is_some_and(|home| home.starts_with(&repository.top));
        if repository.top != self.workspace && (is_around_home || way.any(survey::is_generated)) {
            return None;
        }
        if !self.view.is_writable(&repository.common) {
            self.writable.insert(self.view.put(&repository.common, Part::Write), BTreeSet::new());
        }
        self.git = Some(repository.common);
        Some(repository.top)
    }

    /// Shows a path that the command seems to need, and gives it if it was not shown before.
    fn show_named(&mut self, path: &Path, home: Option<&Path>) -> Option<PathBuf> {
        let real = path.canonicalize().ok().filter(|real| named::may_be_shown(real, home))?;
        let real = self.view.show(path).filter(|shown| *shown == real)?;
        // `> /tmp/log` and `-B /tmp/build` mean the real ones, which the next command will look for.
        let is_temporary = self.temporary.iter().any(|(folder, _)| real.parent() == Some(folder));
        let is_ours = real.metadata().is_ok_and(|about| about.uid() == rustix::process::geteuid().as_raw());
        if is_temporary && is_ours && self.spelled.contains(&real) && !self.view_has_more_under(&real) {
            self.view.put(&real, Part::Write);
            self.writable.extend(real.is_dir().then(|| (real.clone(), BTreeSet::new())));
        }
        Some(real)
    }

    fn view_has_more_under(&self, folder: &Path) -> bool {
        self.view.parts().any(|(path, _)| path != folder && path.starts_with(folder))
    }

    /// Searches what is shown, and covers what is found.
    fn search(
        &mut self,
        required: &[PathBuf],
        optional: &[PathBuf],
        patterns: &Patterns,
        covers: &mut Covers,
    ) -> Result<(), Error> {
        let roots: BTreeSet<_> = self.writable.keys().chain(required).chain(optional).cloned().collect();
        for root in &roots {
            let is_optional = optional.contains(root);
            let limit = if is_optional { MAX_OPTIONAL_ENTRIES } else { MAX_ENTRIES };
            let mut found = match root.is_dir() {
                true => self.survey(root, patterns, limit),
                false => {
                    let is_secret = patterns.is_secret(&patterns.subject(root, root));
                    Found { secret: Vec::from_iter(is_secret.then(|| root.clone())), ..Found::default() }
                }
            };
            match (found.is_partial, is_optional) {
                (true, true) => {
                    self.view.remove(root);
                    self.writable.remove(root);
                }
                (true, false) => {
                    let why = format!("{} has more than {MAX_ENTRIES} entries to search for secrets", root.display());
                    return Err(Error::Unenforceable(why));
                }
                _ => {
                    covers.add_secrets(&mut found, |file| patterns.is_named_secret(&patterns.subject(file, root)));
                    covers.add_the_rest(&found);
                    self.writable.entry(root.clone()).and_modify(|protected| *protected = found.protected);
                }
            }
        }
        Ok(())
    }

    pub(crate) fn survey(&self, root: &Path, patterns: &Patterns, limit: usize) -> Found {
        let skip = |folder: &Path| self.view.has_part_at(folder) || holds_certificates(folder);
        Search { patterns, is_writable: self.writable.contains_key(root), skip: &skip, limit }.of(root)
    }

    /// Drops the covers over what cannot be reached anyway, and keeps git from tripping over the rest.
    fn settle(&mut self, covers: &mut Covers, home: Option<&Path>) {
        // A newer Landlock refuses these by itself. Without it, one may lie in a folder that was not searched.
        if crate::linux::sys::landlock_version() < Some(crate::linux::kernel::LANDLOCK_SOCKETS) {
            let sockets = std::fs::read_to_string("/proc/net/unix").unwrap_or_default();
            let paths = sockets.lines().filter_map(|line| Some(&line[line.find(" /")? + 1..]));
            paths.collect::<BTreeSet<_>>().into_iter().for_each(|path| covers.add(path.as_ref(), Cover::Hide));
        }
        // A global `core.hooksPath` that is relative names a folder of every checkout.
        for hooks in self.settings.iter().flat_map(|(_, text)| git::values(text, "hookspath")) {
            covers.add(&self.workspace.join(crate::spec::path(hooks)), Cover::Freeze);
        }
        covers.all.retain(|path, cover| match cover {
            Cover::Freeze => self.view.is_writable(path),
            _ => self.view.shows(path),
        });
        let Some(top) = self.git.as_ref().and_then(|_| Some(git::repository(&self.workspace)?.top)) else { return };
        let secrets = covers.all.iter().filter(|(_, cover)| **cover != Cover::Freeze);
        let secrets = secrets.filter_map(|(path, _)| path.strip_prefix(&top).ok()?.to_str());
        let secrets = secrets.filter(|path| !path.starts_with(".git/") && !path.contains('\n'));
        let escaped = |c: char| "\\*?[ ".contains(c).then_some('\\').into_iter().chain([c]);
        let lines: String =
            secrets.map(|path| format!("/{}\n", String::from_iter(path.chars().flat_map(escaped)))).collect();
        let own = self.settings.iter().flat_map(|(_, text)| git::values(text, "excludesfile")).last();
        let own = own.map(crate::spec::path);
        if lines.is_empty() && own.is_none() {
            return;
        }
        // `git add -A` would stop at a file that it cannot read, and `commit -a` at one that seems to have changed.
        // A hidden file keeps its size and time, and git is told to compare no more.
        let own = own.or_else(|| Some(home?.join(".config/git/ignore"))).and_then(|file| files::text(&file));
        self.view.put(GIT_EXCLUDES.as_ref(), Part::Text(format!("{}\n{lines}", own.unwrap_or_default())));
        self.variables.set_for_git("core.excludesFile", GIT_EXCLUDES);
        if !lines.is_empty() {
            self.variables.set_for_git("core.checkStat", "minimal");
            self.variables.set_for_git("core.trustCtime", "false");
        }
    }
}

/// Refuses a folder in which being able to write means being able to do anything.
fn check(folder: &Path, home: Option<&Path>, covers: &Covers) -> Result<(), Error> {
    let real = folder.canonicalize().ok().filter(|real| real.is_dir());
    let real = real.ok_or_else(|| Error::Input(format!("there is no folder {}", folder.display())))?;
    let is_the_systems = ["/", "/usr", "/etc", "/var", "/home", "/run"].iter().any(|at| real == Path::new(at))
        || ["/proc", "/sys", "/dev"].iter().any(|at| real.starts_with(at));
    let what = match () {
        () if Some(&*real) == home => "the whole home folder",
        () if is_the_systems => "the system's",
        () if covers.over(&real) == Some(&Cover::Hide) => "Wardsmith's own",
        () => return Ok(()),
    };
    Err(Error::Unenforceable(format!("{} is {what}; work in a project's folder, or give --workspace", real.display())))
}

fn make_scratch() -> Result<tempfile::TempDir, Error> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(SCRATCH_PREFIX).permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let made = builder.tempdir_in("/tmp").or_else(|_| builder.tempdir());
    made.map_err(|error| Error::Unenforceable(format!("no temporary folder can be made: {error}")))
}

/// The system's large folders of public certificates and links.
pub(super) fn holds_certificates(folder: &Path) -> bool {
    const FOLDERS: &[&str] = &["ssl/certs", "pki/ca-trust", "ca-certificates", "alternatives", "fonts"];
    folder.strip_prefix("/etc").is_ok_and(|name| FOLDERS.iter().any(|known| name == Path::new(known)))
}
