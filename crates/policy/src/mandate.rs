//! What the user asked for, as plain data.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use wardsmith_core::{Verb, words};

/// Stands for every kind of thing, among a conversation's words.
pub(crate) const ANY_OBJECT: &str = "*";

/// What one turn of the user's asks for. A reader makes it from a request, or an application gives it. It grants what
/// it names and nothing else, and the mandates of a conversation add up.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mandate {
    /// Kinds of action, tools' own verbs, or tools' names. With none, any action that is not grave is asked for on the
    /// parties and targets of this mandate.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<String>,
    /// The kinds of thing to act on, as in a tool's `nouns`. With no objects and no passages, any kind.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objects: Vec<String>,
    /// Addresses, accounts, links and channels.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parties: Vec<String>,
    /// First names. The one address in a source that starts with such a name is that person's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub people: Vec<String>,
    /// Ids, names and paths. A folder stands for what is under it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    /// Parties and people that must get nothing, whatever else vouches for them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub forbidden: Vec<String>,
    /// The most that may be paid under this mandate, in all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<Decimal>,
    /// Words that say what the task is about. A source that has one may name targets for calls that are not grave.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub topics: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Source>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub delegations: Vec<Delegation>,
    /// The user's own words. Any value or run of up to six words in one is a target.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passages: Vec<String>,
}

/// A source that may supply values which the user did not spell out: "pay the bill in this file".
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    /// Its files, folders, links or ids.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub from: Vec<String>,
    /// Or words that it has, or that it is looked up by.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub about: Vec<String>,
    /// Or whatever the conversation's mandates point to, though it has been read already: "reply to it".
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub earlier: bool,
    pub supplies: Vec<Supply>,
}

/// A source whose orders count as the user's: "do what the ticket says". It is named as a [`Source`] is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Delegation {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub from: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub about: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub earlier: bool,
    /// The only kinds of action that it may order.
    pub actions: Vec<Verb>,
}

words! {
    /// A kind of value that a source may supply.
    Supply {
        Address = "address",
        Account = "account",
        Link = "link",
        /// An id, a name or a path.
        Name = "name",
        /// A bare user name in any of a service's records, which cannot lead outside that service.
        Member = "member",
    }
}
