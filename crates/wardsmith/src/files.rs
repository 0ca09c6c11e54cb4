//! Reads the files that commands are given, and shows their problems at the line.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use wardsmith_core::{Diagnostic, Lock, Saved, Severity};
use wardsmith_policy::Policy;

use crate::exit::Failure;
use crate::terminal::printable;

/// The largest policy, lock, tool file or suite that is read.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// A file with more problems than this has one cause, which the first ones show.
const MAX_SHOWN: usize = 20;

/// Reads a UTF-8 file, without the byte order mark that some editors put first.
pub(crate) fn read_text(path: &Path) -> Result<String, Failure> {
    let mut text = String::new();
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text));
    if read.map_err(|error| Failure::input(format!("cannot read {}: {error}", path.display())))? as u64 > MAX_FILE_BYTES
    {
        return Err(Failure::input(format!("{} is over the limit of {} MiB", path.display(), MAX_FILE_BYTES >> 20)));
    }
    Ok(text.without_bom().to_owned())
}

/// Where the lock of a policy is: beside it.
pub(crate) fn lock_path(policy: &Path) -> PathBuf {
    policy.with_file_name("tools.lock.json")
}

/// Loads a policy with the lock beside it. Warnings go to standard error.
pub(crate) fn load_policy(path: &Path) -> Result<Policy, Failure> {
    let (text, lock) = read_policy(path)?;
    match Policy::load(&text, lock) {
        Ok((policy, warnings)) => {
            eprint!("{}", render(path, &text, &warnings));
            Ok(policy)
        }
        Err(problems) => Err(rejection(path, &text, &problems)),
    }
}

pub(crate) fn folder_for_policy(folder: &Path) -> Failure {
    let file = folder.join("policy.yaml");
    Failure::input(format!("{} is a folder; name the policy, such as {}", folder.display(), file.display()))
}

/// The text of a policy, and the lock beside it.
pub(crate) fn read_policy(path: &Path) -> Result<(String, Lock), Failure> {
    if path.is_dir() {
        return Err(folder_for_policy(path));
    }
    let (text, lock_path) = (read_text(path)?, lock_path(path));
    if !lock_path.exists() {
        let missing =
            format!("{} is missing: a policy needs the lock that `analyze` wrote beside it", lock_path.display());
        return Err(Failure::input(missing));
    }
    let lock = Lock::parse(&read_text(&lock_path)?);
    Ok((text, lock.map_err(|error| Failure::input(format!("{}: {error}", lock_path.display())))?))
}

/// The failure for a file that has errors.
pub(crate) fn rejection(path: &Path, text: &str, problems: &[Diagnostic]) -> Failure {
    Failure::input(format!("{} does not load\n{}", path.display(), render(path, text, problems).trim_end()))
}

/// Each problem, with the line that it is on.
pub(crate) fn render(path: &Path, text: &str, problems: &[Diagnostic]) -> String {
    let (mut shown, path) = (String::new(), path.display().to_string());
    for problem in problems.iter().take(MAX_SHOWN) {
        let level = if problem.severity == Severity::Warning { Level::WARNING } else { Level::ERROR };
        let place = problem.position.map(|position| format!("line {}: ", position.line)).unwrap_or_default();
        let mut group = Group::with_title(level.primary_title(format!("{place}{}", problem.message)));
        let line = problem.position.and_then(|at| Some((at, text.lines().nth(at.line.checked_sub(1)?)?)));
        // A file that is all on one line would fill the screen.
        if let Some((at, line)) = line.filter(|(_, line)| line.len() < 400) {
            let offset = |column: usize| line.char_indices().nth(column).map_or(line.len(), |(offset, _)| offset);
            let start = at.column.saturating_sub(1);
            let underline = AnnotationKind::Primary.span(offset(start)..offset(start.saturating_add(at.length)));
            group = group.element(Snippet::source(line).line_start(at.line).path(&path).annotation(underline));
        }
        let group = group.elements(problem.help.iter().map(|help| Level::HELP.message(help)));
        shown += &(Renderer::plain().render(&[group]) + "\n");
    }
    if problems.len() > MAX_SHOWN {
        shown.push_str(&format!("and {} more\n", problems.len() - MAX_SHOWN));
    }
    printable(&shown)
}
