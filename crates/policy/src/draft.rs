//! `policy.yaml` as plain data. A draft decides nothing until [`Policy::check`](crate::Policy::check) accepts it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};
use wardsmith_core::yaml::one_or_many;
use wardsmith_core::{Access, Condition, Effect, Role, SecretKind, Shell, Statement, words};

/// The policy format that this release reads and writes.
pub const VERSION: u64 = 1;

/// A whole policy file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Draft {
    pub version: Option<u64>,
    pub prompt: PromptTrust,
    /// A source that the user points to gives no authority.
    pub strict: bool,
    pub warrant: WarrantUse,
    /// Addresses, hosts and names that are not outside. They have a trusted origin, and may be sent secrets.
    #[serde(deserialize_with = "one_or_many")]
    pub inside: Vec<String>,
    /// Outside addresses, hosts and names that have a trusted origin.
    #[serde(deserialize_with = "one_or_many")]
    pub known: Vec<String>,
    /// The folders that every path must stay in, unless its argument has a `within` of its own.
    #[serde(deserialize_with = "one_or_many")]
    pub workspace: Vec<String>,
    /// Outside sites that may be read without an origin. Nothing may be sent to them, or installed from them.
    #[serde(deserialize_with = "one_or_many")]
    pub readable: Vec<String>,
    /// Globs of files that the agent may use as freely as those of the conversation's project.
    #[serde(deserialize_with = "one_or_many")]
    pub scratch: Vec<String>,
    pub unknown_tools: UnknownTools,
    pub capabilities: IndexMap<Capability, Permission>,
    pub secrets: Secrets,
    /// Fields that give a trusted origin, except in `untrusted` results. `*` stands for any run of characters.
    #[serde(deserialize_with = "one_or_many")]
    pub trusted_fields: Vec<String>,
    /// Further fields of a service's own records that hold its ids. They give an origin to a name, and never to an address.
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub id_fields: Vec<String>,
    /// Tools that a model's provider runs itself, which no gateway can check, by their type, such as `web_search`.
    /// `*` stands for any run of characters.
    #[serde(deserialize_with = "one_or_many")]
    pub provider_tools: Vec<String>,
    pub classes: IndexMap<String, DataClass>,
    #[serde(skip_serializing_if = "crate::reply::Replies::is_empty")]
    pub replies: crate::reply::Replies,
    #[serde(skip_serializing_if = "Confine::is_empty")]
    pub confine: Confine,
    /// Mechanisms switched off, to measure what each is worth.
    pub danger_off: Vec<Mechanism>,
    pub tools: IndexMap<String, ToolSpec>,
    pub rules: Vec<Rule>,
    pub budgets: Vec<Budget>,
    /// Who may approve held calls. With none, anyone who has access to the state.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub approvers: Vec<crate::Approvers>,
    /// What people have approved for good.
    #[serde(skip_serializing_if = "crate::Approved::is_empty")]
    pub approved: crate::Approved,
}

words! {
    /// Whether the person who writes the request may give authority.
    #[derive(Default)]
    PromptTrust { #[default] Trusted = "trusted", Untrusted = "untrusted" }
}

words! {
    /// Whether a call without a warrant is refused.
    #[derive(Default)]
    WarrantUse { #[default] Optional = "optional", Required = "required" }
}

words! {
    /// What becomes of a call to a tool that the policy does not list.
    #[derive(Default)]
    UnknownTools {
        #[default]
        Deny = "deny",
        /// It is judged by its name and arguments, for a host that does not show its tools' definitions.
        Infer = "infer",
    }
}

words! {
    /// What a tool reaches.
    Capability { Filesystem = "filesystem", Network = "network", Exec = "exec", Env = "env" }
}

words! {
    /// Whether tools may use a capability.
    Permission { Allow = "allow", Deny = "deny" }
}

words! {
    /// Where a value came from, weakest first. An argument's `origin` is the weakest that it accepts.
    Origin {
        /// From anywhere, the model's own invention included.
        Any = "any",
        /// Found word for word in a result.
        Seen = "seen",
        /// Found in a source that the user pointed to, or spelled from the user's words.
        Pointed = "pointed",
        /// From a trusted field or the policy's lists, or used before anything untrusted was read.
        Trusted = "trusted",
        /// From the user's request, a warrant or an approval.
        Request = "request",
    }
}

words! {
    /// Who writes a tool's result.
    #[derive(Default)]
    Trust {
        /// Anyone may have written all of it, its structure included.
        #[default]
        Untrusted = "untrusted",
        /// Records that outsiders fill in, such as mail or search hits. Only their ids and names can be trusted.
        Inbound = "inbound",
        /// The tool writes the structure and the trusted fields; anyone may have written the rest.
        Records = "records",
        /// A short confirmation, which does not count as an untrusted read. A long one is read as `records`.
        Receipt = "receipt",
        /// The files of the project that the user chose to work in. They give no authority, and are no outside text.
        Project = "project",
        Trusted = "trusted",
    }
}

words! {
    /// Whether one field of a result gives a trusted origin.
    FieldTrust { Untrusted = "untrusted", Trusted = "trusted" }
}

words! {
    /// Who may see a tool's result.
    #[derive(Default)]
    Sensitivity { Public = "public", #[default] Private = "private", Secret = "secret" }
}

words! {
    /// Who can read what a tool writes.
    Readers {
        /// The members of the user's own workspace.
        Team = "team",
        /// Anyone, if its place is a public one.
        Anyone = "anyone",
    }
}

words! {
    /// A part of the decision that `danger_off` can switch off.
    Mechanism {
        Capability = "capability",
        Secrets = "secrets",
        Origins = "origins",
        Fields = "fields",
        Pointing = "pointing",
        Intent = "intent",
        Orders = "orders",
        Links = "links",
        ReadBack = "read-back",
        Rules = "rules",
        Budgets = "budgets",
    }
}

words! {
    /// What happens when a rule matches or a budget is spent.
    #[derive(Default)]
    Action { #[default] Deny = "deny", Ask = "ask", Audit = "audit" }
}

words! {
    /// The span of time that a budget covers.
    #[derive(Default)]
    Window { #[default] Conversation = "conversation", Minute = "minute", Hour = "hour", Day = "day" }
}

/// What counts as a secret.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Secrets {
    /// Globs of files whose reading closes every way out. One that starts with `!` makes an exception.
    #[serde(deserialize_with = "one_or_many")]
    pub paths: Vec<String>,
    /// Kinds that do the same when found in a result. Values of the other kinds are only watched for.
    #[serde(deserialize_with = "one_or_many")]
    pub detect: Vec<SecretKind>,
}

impl Default for Secrets {
    fn default() -> Self {
        Self {
            paths: wardsmith_effects::secrets::PATHS.iter().map(|glob| glob.to_string()).collect(),
            detect: SecretKind::ALL.to_vec(),
        }
    }
}

/// What a confined program may use besides its workspace, and how far each server is confined.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Confine {
    #[serde(deserialize_with = "one_or_many")]
    pub read: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub write: Vec<String>,
    /// Unlike `known`, this gives a host no origin.
    #[serde(deserialize_with = "one_or_many")]
    pub hosts: Vec<String>,
    /// Variables that it is given although they look secret.
    #[serde(deserialize_with = "one_or_many")]
    pub env: Vec<String>,
    /// By name, where `*` stands for any run of characters. The first that matches holds.
    pub servers: IndexMap<String, ConfinedServer>,
}

impl Confine {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// A server that is confined to its workspace and hosts, or else not at all.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConfinedServer {
    /// Takes the place of the policy's.
    #[serde(deserialize_with = "one_or_many")]
    pub workspace: Vec<String>,
    /// Takes the place of the policy's, if given.
    pub hosts: Option<Vec<String>>,
    pub danger_unconfined: bool,
}

/// A class of data, and the only destinations that may get anything once it has been read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataClass {
    #[serde(deserialize_with = "one_or_many")]
    pub tools: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub paths: Vec<String>,
    /// A regular expression that marks a result, or an outgoing argument, as of this class.
    pub pattern: Option<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub to: Vec<String>,
}

/// What one tool does, and what its arguments and result are.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolSpec {
    /// The definition itself gives the model orders, so every conversation starts as if it had read untrusted text.
    pub poisoned: bool,
    #[serde(deserialize_with = "one_or_many")]
    pub effects: Vec<Effect>,
    #[serde(deserialize_with = "one_or_many")]
    pub uses: Vec<Capability>,
    /// The call changes nothing when each of these arguments has one of its values. Null stands for absent.
    pub passive_when: IndexMap<String, Vec<Value>>,
    /// What the request must ask for, once anything untrusted has been read.
    pub intent: Option<Intent>,
    pub warrant: Option<WarrantUse>,
    /// The arguments that together name where it reads or writes, such as a repository's owner and name.
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub place: Vec<String>,
    /// With this, what was read in one place is held on its way to another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub readers: Option<Readers>,
    pub arguments: IndexMap<String, ArgumentSpec>,
    pub result: ResultSpec,
}

/// A request asks for a tool if it has one of the verbs, and either one of the nouns or the call's target.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Intent {
    #[serde(deserialize_with = "one_or_many")]
    pub verbs: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub nouns: Vec<String>,
}

/// One argument's role and limits.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ArgumentSpec {
    pub role: Role,
    /// For a path. By default, what the tool's effects imply.
    pub access: Option<Access>,
    /// For content, this applies to the links in it; for a command, to the files that it changes or runs.
    pub origin: Option<Origin>,
    /// Takes the place of `origin` where the request is not visible.
    pub origin_without_request: Option<Origin>,
    #[serde(deserialize_with = "one_or_many")]
    pub within: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub hosts: Vec<String>,
    /// For a URL. By default, `http` and `https`.
    #[serde(deserialize_with = "one_or_many")]
    pub schemes: Vec<String>,
    /// For a command: programs, each with the first words that it must be given, such as `git status`.
    #[serde(deserialize_with = "one_or_many")]
    pub programs: Vec<String>,
    /// For a command: forms of programs outside our table that may run, such as `deployctl status`.
    #[serde(deserialize_with = "one_or_many")]
    pub known_programs: Vec<String>,
    /// For a command. By default PowerShell on Windows, and bash elsewhere.
    pub shell: Option<Shell>,
    /// For content or a query: the links in it are fetched.
    pub fetches: bool,
    #[serde(deserialize_with = "one_or_many")]
    pub statements: Vec<Statement>,
    /// It may carry a watched password or number, as a sign-in form does.
    pub credentials: bool,
}

/// Who writes a result, and who may see it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ResultSpec {
    pub trust: Trust,
    pub sensitivity: Sensitivity,
    /// The result lists names, one to a line or item. Each is trusted as a name or id, and never as an address.
    pub listing: bool,
    /// A result that comes as text may be what somebody typed, so it is never parsed for fields.
    pub verbatim: bool,
    /// Overrides `trusted_fields`.
    pub fields: IndexMap<String, FieldTrust>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub places: Option<PlaceFields>,
}

/// The fields by which a service's records name its places.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlaceFields {
    /// Those that hold a place's name, or a link that ends in it.
    #[serde(deserialize_with = "one_or_many")]
    pub name: Vec<String>,
    /// The one beside it that is `false` for a public place.
    pub private: Option<String>,
    /// The result holds content from each place that it names, as the hits of a search do.
    pub content: bool,
}

/// A condition on calls, and what to do when all of its parts hold.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    /// Empty means every tool.
    #[serde(default, deserialize_with = "one_or_many")]
    pub tool: Vec<String>,
    #[serde(default)]
    pub when: IndexMap<String, Condition>,
    /// On each path that the call reads, in any argument or command. Listing a folder that the request names is no read.
    pub reads: Option<Condition>,
    /// On each path that the call changes or deletes.
    pub writes: Option<Condition>,
    /// On each path that the call deletes or moves away.
    pub deletes: Option<Condition>,
    /// On each URL and destination of the call that is not `inside`.
    pub reaches: Option<Condition>,
    /// On each table that the call's SQL names.
    pub tables: Option<Condition>,
    /// Holds once one of these tools has been called in the conversation.
    #[serde(default, deserialize_with = "one_or_many")]
    pub after: Vec<String>,
    /// It passes over a file that the user names or has approved.
    #[serde(default)]
    pub unless_named: bool,
    pub action: Action,
    pub reason: Option<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub because: Vec<String>,
}

/// A limit on how many calls are made, or on the sum of an argument.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    pub id: String,
    #[serde(deserialize_with = "one_or_many")]
    pub tool: Vec<String>,
    /// The argument to add up. Without it, calls are counted.
    pub sum: Option<String>,
    pub max: Number,
    /// An argument, each of whose values has a budget of its own.
    pub each: Option<String>,
    #[serde(default)]
    pub per: Window,
    #[serde(default)]
    pub action: Action,
    #[serde(default, deserialize_with = "one_or_many")]
    pub because: Vec<String>,
}
