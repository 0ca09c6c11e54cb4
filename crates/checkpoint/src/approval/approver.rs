//! Who gives an answer, and whether the policy lets them.

use serde::{Deserialize, Serialize};
use wardsmith_policy::Approvers;

/// A person who answers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approver {
    /// Who and by what means, for the audit log.
    pub by: String,
    /// Absent at a terminal, in a client's form or on the local page, where nobody has proved a name.
    pub identity: Option<Identity>,
}

/// What an identity provider says of a person.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub subject: String,
    /// Only one that the provider has verified.
    pub email: Option<String>,
    /// One that it has not. It admits the person to nothing, and can still show a request to be their own.
    #[serde(default)]
    pub claimed_email: Option<String>,
    pub groups: Vec<String>,
    /// The callers whose calls are this person's own requests.
    pub callers: Vec<String>,
}

impl Approver {
    /// Somebody with access to the state itself.
    pub fn local(by: &str) -> Self {
        Self { by: by.to_owned(), identity: None }
    }

    /// Whether this person may see, and refuse, a call with these approvers.
    ///
    /// Anyone may be able to sign in at a provider, so a name that no entry has is given nothing.
    pub fn may_see(&self, approvers: &[Approvers], caller: &str) -> bool {
        self.identity
            .as_ref()
            .is_none_or(|person| person.is_behind(caller) || approvers.iter().any(|entry| person.is_among(entry)))
    }

    /// Why this person may not approve such a call.
    pub fn objection(&self, approvers: &[Approvers], caller: &str) -> Option<String> {
        let Some(person) = &self.identity else {
            let why = "the policy's `approvers` names who may approve this call, so it takes signing in";
            return (!approvers.is_empty()).then(|| why.to_owned());
        };
        if let Some(entry) = approvers.iter().find(|entry| !person.is_among(entry)) {
            return Some(format!("only {} may approve this call", names(entry)));
        }
        let why = match () {
            () if approvers.is_empty() => "the policy's `approvers` names nobody for this call",
            () if person.is_behind(caller) && approvers.iter().any(|entry| !entry.requester) => {
                "this is your own request, so somebody else must approve it"
            }
            () => return None,
        };
        Some(why.to_owned())
    }
}

impl Identity {
    /// Whether a configuration's word for a person may stand for this one.
    pub fn may_be(&self, name: &str) -> bool {
        self.is_called(name) || self.claimed_email.as_ref().is_some_and(|email| email.eq_ignore_ascii_case(name))
    }

    fn is_called(&self, name: &str) -> bool {
        self.subject == name || self.email.as_ref().is_some_and(|email| email.eq_ignore_ascii_case(name))
    }

    fn is_among(&self, entry: &Approvers) -> bool {
        entry.people.iter().any(|name| self.is_called(name)) || entry.groups.iter().any(|it| self.groups.contains(it))
    }

    fn is_behind(&self, caller: &str) -> bool {
        self.callers.iter().any(|own| own == caller) || self.may_be(caller.strip_prefix("jwt:").unwrap_or(caller))
    }
}

pub(super) fn names(entry: &Approvers) -> String {
    let groups = entry.groups.iter().map(|group| format!("the group {group}"));
    entry.people.iter().cloned().chain(groups).collect::<Vec<_>>().join(" or ")
}
