//! Reads the files that commands are given, and shows their problems at the line.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, SourceOffset};
use wardsmith_core::{Diagnostic, Lock, Saved, Severity};
use wardsmith_policy::Policy;

use crate::exit::Failure;
use crate::terminal::printable;

/// The largest policy, lock, tool file or suite that is read.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// A file with more problems than this has one cause, which the first ones show.
const MAX_SHOWN: usize = 20;

/// Reads a UTF-8 file, without the byte order mark that some editors put first.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    let mut text = String::new();
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text));
    if read.map_err(|error| Failure::input(format!("cannot read {}: {error}", path.display())))? as u64 > MAX_FILE_BYTES
    {
        return Err(Failure::input(format!("{} is over the limit of {} MiB", path.display(), MAX_FILE_BYTES >> 20)));
    }
    Ok(text.without_bom().to_owned())
}

/// Where the lock of a policy is: beside it.
pub fn lock_path(policy: &Path) -> PathBuf {
    policy.with_file_name("tools.lock.json")
}

/// Loads a policy with the lock beside it. Warnings go to standard error.
pub fn load_policy(path: &Path) -> Result<Policy, Failure> {
    let (text, lock) = read_policy(path)?;
    match Policy::load(&text, lock) {
        Ok((policy, warnings)) => {
            eprint!("{}", render(path, &text, &warnings));
            Ok(policy)
        }
        Err(problems) => Err(rejection(path, &text, &problems)),
    }
}

pub fn folder_for_policy(folder: &Path) -> Failure {
    let file = folder.join("policy.yaml");
    Failure::input(format!("{} is a folder; name the policy, such as {}", folder.display(), file.display()))
}

/// The text of a policy, and the lock beside it.
pub fn read_policy(path: &Path) -> Result<(String, Lock), Failure> {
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
pub fn rejection(path: &Path, text: &str, problems: &[Diagnostic]) -> Failure {
    Failure::input(format!("{} does not load\n{}", path.display(), render(path, text, problems).trim_end()))
}

/// Each problem, with the line that it is on.
pub fn render(path: &Path, text: &str, problems: &[Diagnostic]) -> String {
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode_nocolor()).with_wrap_lines(false);
    let mut shown = String::new();
    for problem in problems.iter().take(MAX_SHOWN) {
        let place = problem.position.map(|position| format!("line {}: ", position.line)).unwrap_or_default();
        let mut diagnostic = MietteDiagnostic::new(format!("{place}{}", problem.message));
        diagnostic.help = problem.help.clone();
        if problem.severity == Severity::Warning {
            diagnostic = diagnostic.with_severity(miette::Severity::Warning);
            diagnostic.message.insert_str(0, "warning: ");
        }
        // A file that is all on one line would fill the screen.
        let is_short = |line: usize| text.lines().skip(line.saturating_sub(2)).take(3).all(|line| line.len() < 400);
        if let Some(position) = problem.position.filter(|position| is_short(position.line)) {
            let start = SourceOffset::from_location(text, position.line, position.column).offset();
            let rest = text.get(start..).unwrap_or_default().lines().next().unwrap_or_default();
            let length: usize = rest.chars().take(position.length).map(char::len_utf8).sum();
            diagnostic = diagnostic.with_label(LabeledSpan::underline(start..start + length));
        }
        let report = miette::Report::new(diagnostic)
            .with_source_code(NamedSource::new(path.display().to_string(), text.to_owned()));
        if handler.render_report(&mut shown, report.as_ref()).is_err() {
            shown.push_str(&format!("{problem}\n"));
        }
    }
    if problems.len() > MAX_SHOWN {
        shown.push_str(&format!("and {} more\n", problems.len() - MAX_SHOWN));
    }
    printable(&shown)
}
