//! What a machine can enforce.

use std::fmt;

use serde::Serialize;

/// What a machine can enforce. It prints as a few lines for a person.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Support {
    /// `wardsmith confine` works here.
    pub confine: bool,
    /// Servers can be kept from Wardsmith's own files, and from the user's secret files.
    pub servers: bool,
    /// Why one of those is false, and what would mend it.
    pub reason: Option<String>,
    /// The kernel's version of Landlock, which is a second wall behind the namespaces.
    pub landlock: Option<u32>,
    /// What a newer kernel would stop, and this one does not.
    pub gaps: Vec<String>,
}

impl Support {
    pub(crate) fn none(reason: String) -> Self {
        Self { confine: false, servers: false, reason: Some(reason), landlock: None, gaps: Vec::new() }
    }
}

impl fmt::Display for Support {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = self.reason.as_deref().unwrap_or_default();
        match (self.confine, self.servers, self.landlock) {
            (true, _, Some(version)) => write!(f, "confinement works: namespaces, seccomp and Landlock {version}")?,
            (true, _, None) => write!(f, "confinement works: namespaces and seccomp, without Landlock")?,
            (false, true, _) => {
                write!(f, "servers are kept from Wardsmith's files, but no more is enforced: {reason}")?
            }
            (false, false, _) => write!(f, "nothing can be confined: {reason}")?,
        }
        self.gaps.iter().try_for_each(|gap| write!(f, "\nnot stopped on this kernel: {gap}"))
    }
}
