//! Paths as a file system will resolve them, judged from their text alone. Links are not followed.

mod globs;
mod pattern;

use percent_encoding::percent_decode_str;

pub use self::globs::Globs;

/// Longer than any file system accepts.
const MAX_BYTES: usize = 8192;

/// A path with `.` and `..` resolved and `/` between its parts. It starts with `/`, `~`, a drive, `..` or a name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Path {
    text: String,
    /// Other files that some targets take the same text to mean.
    aliases: Vec<String>,
}

impl Path {
    /// Reads `given`, from the folder `base` if it is relative. Control characters and overlong paths are refused.
    pub fn parse(given: &str, base: Option<&Path>) -> Option<Self> {
        let written = given;
        let given = given.trim().trim_matches(['"', '\'']);
        if written.len() > MAX_BYTES || given.contains(char::is_control) {
            return None;
        }
        let given = match given.get(..5) {
            Some(scheme) if scheme.eq_ignore_ascii_case("file:") => without_authority(&given[5..]),
            _ => given,
        };
        let text = resolve(given, base);
        let mut aliases = Vec::from_iter(posix_reading(given, base));
        // Not every target drops blanks, quotes and `file:`.
        if written != given && (written.starts_with('/') || written.contains("..")) {
            aliases.push(resolve(written, base));
            aliases.extend(posix_reading(written, base));
        }
        let mut decoded = given.to_owned();
        // Twice, since a server and the library under it may each decode once.
        for _ in 0..2 {
            if decoded.contains('%') {
                decoded = percent_decode_str(&decoded).decode_utf8_lossy().into_owned();
                let before_nul = decoded.split('\0').next().unwrap_or_default();
                aliases.push(resolve(before_nul, base));
                aliases.extend(posix_reading(before_nul, base));
            }
        }
        let mut path = Self { text, aliases };
        let folded: Vec<String> = path.readings().filter_map(windows_reading).collect();
        path.aliases.extend(folded);
        // Enough `..` reach the root from any folder.
        let rooted: Vec<String> = path.readings().filter_map(rooted_reading).collect();
        path.aliases.extend(rooted);
        Some(path)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn readings(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.text).chain(&self.aliases).map(String::as_str)
    }

    /// Whether every reading lies in one of `roots`. A relative path does if it never climbs out of its folder.
    pub fn is_within(&self, roots: &[Path]) -> bool {
        self.readings().all(|reading| {
            let stays = !is_anchored(reading) && reading.split('/').next() != Some("..");
            stays || roots.iter().any(|root| root.contains(reading))
        })
    }

    /// Whether every reading lies under `folder`, and none is the folder itself.
    pub fn is_under(&self, folder: &Path) -> bool {
        self.readings().all(|reading| folder.contains(reading) && reading != folder.text)
    }

    /// Adds another file that the same text leads to, such as a link's target.
    pub fn also(&mut self, other: &str) {
        self.aliases.push(resolve(other, None));
    }

    fn contains(&self, other: &str) -> bool {
        let folder = self.text.trim_end_matches('/');
        other.split_at_checked(folder.len()).is_some_and(|(start, rest)| {
            let is_same = start == folder || (self.is_on_a_drive() && start.eq_ignore_ascii_case(folder));
            is_same && (rest.is_empty() || rest.starts_with('/'))
        })
    }

    /// Whether it starts from one of Windows's drives, where letter case does not count.
    pub fn is_on_a_drive(&self) -> bool {
        is_drive(self.text.split('/').next().unwrap_or_default())
    }
}

/// Why a path for which [`is_remote`] holds is not understood.
pub const REMOTE: &str = "it names a file on another machine, or a device";

/// Whether Windows takes this for a share or a device. Merely looking at a share sends the user's sign-in to its host.
pub fn is_remote(given: &str) -> bool {
    let given = without_verbatim(given.trim().trim_matches(['"', '\'']));
    matches!(given.as_bytes(), [b'/' | b'\\', b'/' | b'\\', ..] | [b'/' | b'\\', b'?', b'?', ..])
}

/// `\\?\C:\a` is `C:\a`.
fn without_verbatim(path: &str) -> &str {
    path.strip_prefix(r"\\?\").filter(|rest| has_drive(rest)).unwrap_or(path)
}

fn is_drive(part: &str) -> bool {
    part.len() == 2 && has_drive(part)
}

fn without_authority(rest: &str) -> &str {
    match rest.strip_prefix("//") {
        Some(rest) => rest.find('/').map_or("/", |start| &rest[start..]),
        None => rest,
    }
}

fn is_anchored(path: &str) -> bool {
    path.starts_with(['/', '\\', '~', '$', '%']) || has_drive(path)
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// Outside Windows, a backslash and a drive are only parts of a name, so `..` climbs further and `/work\a` is not
/// in `/work`.
fn posix_reading(given: &str, base: Option<&Path>) -> Option<String> {
    let climbs = given.contains("..");
    let differs = (given.contains('\\') && (climbs || given.starts_with('/'))) || (climbs && has_drive(given));
    differs.then(|| resolve(&given.replacen(':', "_", has_drive(given).into()).replace('\\', "_"), base))
}

/// Resolves `.`, `..` and repeated separators.
pub fn resolve(given: &str, base: Option<&Path>) -> String {
    let joined = match base {
        Some(base) if !is_anchored(given) => &format!("{}/{given}", base.text),
        _ => without_verbatim(given),
    };
    let absolute = joined.starts_with(['/', '\\']);
    let mut parts: Vec<&str> = Vec::new();
    for part in joined.split(['/', '\\']) {
        match (part, &parts[..]) {
            ("" | ".", _) => {}
            ("..", []) if absolute => {}
            ("..", [drive]) if !absolute && is_drive(drive) => {}
            ("..", [home]) if !absolute && is_anchored(home) => parts = vec![".."],
            ("..", [.., last]) if *last != ".." => drop(parts.pop()),
            ("$HOME" | "${HOME}" | "%USERPROFILE%", []) => parts.push("~"),
            _ => parts.push(part),
        }
    }
    match (absolute, parts.join("/")) {
        (true, joined) => format!("/{joined}"),
        (false, joined) if joined.is_empty() => ".".into(),
        (false, joined) if is_drive(parts[0]) => joined[..1].to_ascii_uppercase() + &joined[1..],
        (false, joined) => joined,
    }
}

/// Windows drops the dots and spaces that end a name, and `name::$DATA` is the file itself.
fn windows_reading(path: &str) -> Option<String> {
    fn fold(part: &str) -> &str {
        if part.starts_with("..") || part == "." {
            return part.trim_end();
        }
        part.split("::").next().unwrap_or(part).trim_end_matches(['.', ' '])
    }
    path.split('/').any(|part| fold(part) != part).then(|| {
        let parts: Vec<&str> = path.split('/').map(fold).collect();
        resolve(&parts.join("/"), None)
    })
}

fn rooted_reading(path: &str) -> Option<String> {
    (path == ".." || path.starts_with("../")).then(|| resolve(&format!("/{path}"), None))
}
