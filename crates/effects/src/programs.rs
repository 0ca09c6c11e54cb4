//! What common programs do with their arguments. A program that is not named here is assumed to do anything.

use wardsmith_core::Access;

/// Programs that only print what is in or about files.
const VIEWERS: &[&str] = &[
    "cat",
    "head",
    "tail",
    "wc",
    "ls",
    "tree",
    "stat",
    "file",
    "du",
    "df",
    "grep",
    "rg",
    "find",
    "diff",
    "cmp",
    "sort",
    "uniq",
    "cut",
    "nl",
    "jq",
    "sha256sum",
    "md5sum",
    "realpath",
];
/// Programs whose arguments are not files.
const TALKERS: &[&str] = &[
    "echo", "printf", "pwd", "date", "whoami", "id", "uname", "uptime", "which", "true", "false", "tr", "free", "sleep",
];
const WRITERS: &[&str] = &["touch", "mkdir", "tee", "chmod", "chown", "truncate", "ln"];
const REMOVERS: &[&str] = &["rm", "rmdir", "unlink", "shred"];
const INTERPRETERS: &[&str] = &["python", "python3", "node", "ruby", "perl", "php", "sh", "bash", "zsh"];
const LOCAL_GIT: &[&str] = &["status", "diff", "log", "show", "blame", "branch", "rev-parse", "ls-files", "add"];

/// Options by which a program runs other code or writes where no operand says. A short one counts inside a cluster.
const ESCAPES: &[(&[&str], &[&str])] = &[
    (&["find"], &["-exec", "-execdir", "-ok", "-okdir", "-delete", "-fprint", "-fprint0", "-fprintf", "-fls"]),
    (&["sort"], &["-o", "--output", "--compress-program"]),
    (&["tree"], &["-o"]),
    (&["rg"], &["--pre", "--hostname-bin"]),
    (&["date"], &["-s", "--set", "-f", "--file"]),
    (&["cp", "mv", "ln"], &["-t", "--target-directory"]),
    (&["python", "python3"], &["-c", "-m", "-i"]),
    (&["node"], &["-e", "-p", "-r", "--eval", "--print", "--require", "--import", "--loader"]),
    (&["ruby", "perl", "php"], &["-e", "-E", "-r", "-M"]),
    (&["sh", "bash", "zsh"], &["-c", "-s", "-i"]),
    (&["git"], &["--output", "--ext-diff", "--exec", "--upload-pack", "--receive-pack", "--open-files-in-pager"]),
    (&["git"], &["-D", "--delete", "--force", "--hard", "--config"]),
    (&["make"], &["-f", "-E", "--file", "--makefile", "--eval"]),
    (&["cargo"], &["--config", "-Z"]),
    (&["go"], &["-exec", "-toolexec", "-vettool"]),
    (&["npm", "pnpm", "yarn"], &["--script-shell", "--node-options", "--userconfig"]),
    (&["pytest"], &["--basetemp"]),
    (&["tar"], &["--to-command", "--checkpoint-action", "--use-compress-program", "-I"]),
    (&["jq"], &["-n", "--null-input"]),
];

/// A program's name without the system folder that it may be given in.
pub(super) fn bare_name(program: &str) -> &str {
    let name = ["/bin/", "/usr/bin/", "/usr/local/bin/"].iter().find_map(|folder| program.strip_prefix(folder));
    name.filter(|name| !name.contains('/')).unwrap_or(program)
}

/// Whether `NAME=value` before a command cannot change what it runs.
pub(super) fn is_harmless_setting(assignment: &str) -> bool {
    const NAMES: &[&str] =
        &["CI", "DEBUG", "LANG", "LC_ALL", "NODE_ENV", "NO_COLOR", "RUST_BACKTRACE", "RUST_LOG", "TZ"];
    assignment.split_once('=').is_some_and(|(name, _)| NAMES.contains(&name))
}

/// Whether a command can do no more than look at or move files.
pub(super) fn is_confined(words: &[String]) -> bool {
    let known = match words {
        [git, verb, ..] if git == "git" => LOCAL_GIT.contains(&&**verb),
        [_, version] if version == "--version" => true,
        [program, ..] => {
            [VIEWERS, TALKERS, WRITERS, REMOVERS, &["cp", "mv"]].iter().any(|set| set.contains(&&**program))
        }
        [] => true,
    };
    known && !escapes(words, 1)
}

/// Whether a command, past its first `listed` words, uses an option that defeats an allow-list.
pub(super) fn escapes(words: &[String], listed: usize) -> bool {
    let Some((program, all)) = words.split_first() else {
        return false;
    };
    let mut rest = words.get(listed..).unwrap_or_default();
    if INTERPRETERS.contains(&&**program) {
        // Given no file, an interpreter runs what is piped to it. Any word may be an option's value, not the file.
        let script = all.iter().position(|word| !word.starts_with('-'));
        if script.is_none() && !matches!(all, [only] if matches!(&**only, "--version" | "-V" | "--help")) {
            return true;
        }
        if script.and_then(|at| all.get(at)).is_some_and(|file| file.starts_with("/dev/") || file.starts_with("/proc/"))
        {
            return true;
        }
        rest = if listed > 1 { &[] } else { all };
    }
    // `make CC=...` names a program, and jq's `env` prints the environment.
    if (program == "make" && rest.iter().any(|word| word.contains('=') && !word.starts_with("--")))
        || (program == "jq" && rest.iter().any(|word| word.starts_with("env") || word.contains("$ENV")))
    {
        return true;
    }
    let options =
        ESCAPES.iter().filter(|(programs, _)| programs.contains(&&**program)).flat_map(|(_, options)| *options);
    options.into_iter().any(|option| rest.iter().any(|word| spells(word, option)))
}

fn spells(word: &str, option: &str) -> bool {
    let name = word.split('=').next().unwrap_or(word);
    match option.strip_prefix('-') {
        // GNU programs take any unambiguous prefix of a long option.
        Some(long) if long.starts_with('-') => name.len() > 3 && option.starts_with(name),
        Some(letter) if letter.len() == 1 => name.starts_with('-') && !name.starts_with("--") && name.contains(letter),
        _ => name == option || name.strip_prefix('-') == Some(option),
    }
}

/// The files that a command may touch. Any word might be one, so all are at least read.
pub(super) fn operands(words: &[String]) -> Vec<(String, Access)> {
    let Some((program, arguments)) = words.split_first().filter(|(program, _)| !TALKERS.contains(&&***program)) else {
        return Vec::new();
    };
    let (options, plain): (Vec<&String>, Vec<&String>) = arguments.iter().partition(|word| word.starts_with('-'));
    let access = |index: usize| match &**program {
        "cp" | "mv" | "uniq" if index > 0 && index + 1 == plain.len() => Access::Write,
        "mv" => Access::Delete,
        "chmod" | "chown" if index == 0 => Access::Read,
        name if WRITERS.contains(&name) => Access::Write,
        name if REMOVERS.contains(&name) => Access::Delete,
        name if INTERPRETERS.contains(&name) && index == 0 && !options.iter().any(|o| *o == "-m") => Access::Run,
        _ => Access::Read,
    };
    let mut found: Vec<(String, Access)> =
        plain.iter().enumerate().map(|(index, word)| (word.to_string(), access(index))).collect();
    if let ("cp" | "mv" | "ln", Some((folder, sources))) = (&**program, plain.split_last()) {
        // The last operand may be a folder, in which each source then lands under its own name.
        let names = sources.iter().filter_map(|source| source.trim_end_matches('/').rsplit('/').next());
        found.extend(names.map(|name| (format!("{folder}/{name}"), Access::Write)));
    }
    // A file may follow `=`, `:` or `@`, as in `--file=x`, `HEAD:x` and `@x`, or a short option directly.
    let attached = arguments.iter().filter_map(|word| match word.split_once(['=', ':', '@']) {
        Some((_, value)) => Some(value),
        None => word.strip_prefix('-').filter(|rest| !rest.starts_with('-'))?.get(1..),
    });
    found.extend(attached.filter(|value| !value.is_empty()).map(|value| (value.to_owned(), Access::Read)));
    if program.contains('/') {
        found.push((program.clone(), Access::Run));
    }
    found
}
