//! Paths under a root, judged as text: no file is opened, and links are not followed.

use crate::value::Value;

/// An absolute path, or a list of them, under `root`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subpath {
    /// Taken as written. [`Subpath::new`] normalises it.
    pub root: String,
    pub case_sensitive: bool,
    /// Whether the root itself matches.
    pub allow_equal: bool,
}

impl Subpath {
    /// `None` unless `root` is absolute.
    pub fn new(root: &str, case_sensitive: bool, allow_equal: bool) -> Option<Self> {
        let root = normalise(root, &['/', '\\'])?;
        Some(Self { root: if case_sensitive { root } else { root.to_lowercase() }, case_sensitive, allow_equal })
    }

    pub(super) fn matches(&self, value: &Value) -> bool {
        self.holds_each(value.as_list().unwrap_or(std::slice::from_ref(value)))
    }

    pub(super) fn holds_each(&self, paths: &[Value]) -> bool {
        paths.iter().all(|path| path.as_text().is_some_and(|path| self.holds(path)))
    }

    pub(super) fn covers(&self, inner: &Self) -> bool {
        (inner.case_sensitive || !self.case_sensitive)
            && (self.allow_equal || !inner.allow_equal)
            && self.holds(&inner.root)
    }

    fn holds(&self, path: &str) -> bool {
        // To POSIX a backslash is a letter, so `/root/a\b/../../x` climbs one level further than it seems to.
        let read_two_ways = path.starts_with('/') && path.contains('\\') && path.split('/').any(|part| part == "..");
        self.holds_as(path, &['/', '\\']) && (!read_two_ways || self.holds_as(path, &['/']))
    }

    fn holds_as(&self, path: &str, separators: &[char]) -> bool {
        let Some(path) = normalise(path, separators) else { return false };
        let path = if self.case_sensitive { path } else { path.to_lowercase() };
        (self.allow_equal && path == self.root)
            || path.strip_prefix(self.root.trim_end_matches('/')).is_some_and(|rest| rest.starts_with('/'))
    }
}

fn normalise(path: &str, separators: &[char]) -> Option<String> {
    let (drive, rest) = match path.as_bytes() {
        _ if path.contains('\0') => return None,
        [b'/', ..] => ("", path),
        [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic() => path.split_at(2),
        _ => return None,
    };
    let mut parts = Vec::new();
    for part in rest.split(separators) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            name => parts.push(name),
        }
    }
    Some([drive, "/", &parts.join("/")].concat())
}
