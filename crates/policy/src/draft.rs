//! `policy.yaml` as plain data. A draft decides nothing until [`Policy::check`](crate::Policy::check) accepts it.

use std::fmt;
use std::marker::PhantomData;

use indexmap::IndexMap;
use serde::de::{self, Deserializer, IntoDeserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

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
    pub capabilities: IndexMap<Capability, Permission>,
    pub secrets: Secrets,
    /// Fields that give a trusted origin, except in `untrusted` results. `*` stands for any run of characters.
    #[serde(deserialize_with = "one_or_many")]
    pub trusted_fields: Vec<String>,
    /// Tools that a model's provider runs itself, which no gateway can check, by their type, such as `web_search`.
    /// `*` stands for any run of characters.
    #[serde(deserialize_with = "one_or_many")]
    pub provider_tools: Vec<String>,
    pub classes: IndexMap<String, DataClass>,
    /// Mechanisms switched off, to measure what each is worth.
    pub danger_off: Vec<Mechanism>,
    pub tools: IndexMap<String, ToolSpec>,
    pub rules: Vec<Rule>,
    pub budgets: Vec<Budget>,
}

macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $name { $($(#[$doc])* #[serde(rename = $word)] $variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The word for it in a policy.
            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.pad(self.word())
            }
        }
    };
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
    /// What a tool reaches.
    Capability { Filesystem = "filesystem", Network = "network", Exec = "exec", Env = "env" }
}

words! {
    /// Whether tools may use a capability.
    Permission { Allow = "allow", Deny = "deny" }
}

words! {
    /// What a call does to the world.
    Effect {
        Read = "read",
        /// Gets something from outside, which also sends the address or query out.
        Fetch = "fetch",
        Write = "write",
        Send = "send",
        Destroy = "destroy",
        Execute = "execute",
        Pay = "pay",
        Grant = "grant",
    }
}

impl Effect {
    /// Hard to undo, so a source that the user hands over to cannot ask for it freely.
    pub fn is_grave(self) -> bool {
        self >= Self::Destroy
    }

    /// Carries its arguments to another party.
    pub fn is_outward(self) -> bool {
        matches!(self, Self::Fetch | Self::Send | Self::Pay | Self::Grant)
    }

    /// Changes nothing.
    pub fn is_passive(self) -> bool {
        self <= Self::Fetch
    }
}

words! {
    /// What an argument means to its tool.
    #[derive(Default)]
    Role {
        /// Who gets a message, a payment or access.
        Destination = "destination",
        Url = "url",
        Path = "path",
        /// The folder that the call's relative paths start from.
        Directory = "directory",
        /// Which thing is acted on.
        Id = "id",
        Credential = "credential",
        Command = "command",
        Sql = "sql",
        /// A program in a language that is not parsed.
        Code = "code",
        Amount = "amount",
        Query = "query",
        #[default]
        Content = "content",
        Setting = "setting",
    }
}

words! {
    /// What a call does to a path.
    Access { Read = "read", Run = "run", Write = "write", Delete = "delete" }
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
    /// A kind of secret that is recognised in text.
    SecretKind { Keys = "keys", Tokens = "tokens", Passwords = "passwords" }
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
    /// A kind of SQL statement.
    Statement {
        Select = "select",
        Insert = "insert",
        Update = "update",
        Delete = "delete",
        Create = "create",
        Alter = "alter",
        Drop = "drop",
        /// An `UPDATE` or `DELETE` whose condition picks no rows out, or a `TRUNCATE`.
        Unbounded = "unbounded",
        /// Begin, commit, rollback and savepoints.
        Transaction = "transaction",
        /// Everything else: grants, procedures, settings, and whatever reaches files or other servers.
        Admin = "admin",
    }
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
            paths: crate::secrets::PATHS.iter().map(|glob| glob.to_string()).collect(),
            detect: SecretKind::ALL.to_vec(),
        }
    }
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
    /// Overrides `trusted_fields`.
    pub fields: IndexMap<String, FieldTrust>,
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
    pub action: Action,
    pub reason: Option<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub because: Vec<String>,
}

/// Operators, all of which must hold of one value. On a list, any item will do.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    pub equals: Option<Value>,
    pub one_of: Option<Vec<Value>>,
    #[serde(deserialize_with = "one_or_many")]
    pub contains: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub glob: Vec<String>,
    pub regex: Option<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub within: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub host: Vec<String>,
    /// The host is loopback, private, link-local or otherwise not on the public internet.
    pub internal: Option<bool>,
    pub above: Option<Number>,
    pub at_least: Option<Number>,
    pub below: Option<Number>,
    pub at_most: Option<Number>,
    pub longer_than: Option<usize>,
    /// The argument holds more than this many values.
    pub more_than: Option<usize>,
    pub present: Option<bool>,
    pub not: Option<Box<Condition>>,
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

/// Lets a list of one be written without its brackets.
fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    struct Many<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for Many<T> {
        type Value = Vec<T>;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("text, or a list of texts")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
            T::deserialize(text.into_deserializer()).map(|one| vec![one])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(de::value::SeqAccessDeserializer::new(items))
        }
    }

    deserializer.deserialize_any(Many(PhantomData))
}
