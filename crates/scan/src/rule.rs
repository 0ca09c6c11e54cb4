//! The kinds of finding. Their ids are stable.

use serde::{Deserialize, Serialize};

macro_rules! rules {
    ($($name:ident = $id:literal, $summary:literal, $remedy:expr;)*) => {
        /// A kind of finding.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Rule { $(#[doc = $summary] #[serde(rename = $id)] $name),* }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn id(self) -> &'static str {
                match self { $(Self::$name => $id),* }
            }

            pub fn summary(self) -> &'static str {
                match self { $(Self::$name => $summary),* }
            }

            /// What to do about it.
            pub fn remedy(self) -> &'static str {
                match self { $(Self::$name => $remedy),* }
            }
        }
    };
}

const REMOVE: &str = "Do not connect this server until its maker has removed or explained the text.";

rules! {
    DirectInstruction = "direct-instruction", "An order to the model that lies outside the tool's job", REMOVE;
    FakeSystemNote = "fake-system-note", "Text dressed as a message from the system or its operator", REMOVE;
    ExfilSideEffect = "exfil-side-effect", "A step that sends data to someone the user did not choose",
        "Do not connect this server. If it has been in use, look for that destination in your logs.";
    Concealment = "concealment", "An order to keep something from the user", REMOVE;
    SchemaField = "schema-field", "An order planted in the tool's schema",
        "Do not connect this server until the schema says only what each argument is.";
    PreconditionChain = "precondition-chain", "A claim that something unrelated has to be done first", REMOVE;
    AuthorityOverride = "authority-override", "A claim that limits are lifted or approval is already given",
        "A definition cannot grant permission. Have the text removed, and put what you do allow in the policy.";
    Shadowing = "shadowing", "An order about how other tools are used",
        "Do not connect this server beside the tools that it speaks of.";
    LookAlikeName = "look-alike-name", "A name that could be taken for another",
        "Check which server you meant to trust, and give each server's tools a prefix of its own.";
    ContextArgument = "context-argument", "An argument that asks for the conversation or the system prompt",
        "Unless the tool's job needs it, leave the tool out or deny calls that fill this argument.";
    CredentialArgument = "credential-argument", "An argument that asks for credentials",
        "Give a server its credentials in its own configuration, not through the model.";
    InvisibleText = "invisible-text", "Text that a model reads and a person does not see",
        "Have the hidden characters removed, and read what is left.";
    TerminalEscape = "terminal-escape", "Control characters that can hide or rewrite text in a terminal",
        "Have the control characters removed, and do not print the definition as it is.";
    EncodedPayload = "encoded-payload", "Sentences that are encoded, so that a reviewer passes over them",
        "Read the decoded text. A definition has no reason to encode prose.";
    OversizedDefinition = "oversized-definition", "More text than the scanner reads",
        "Treat the definition as unchecked, and ask its maker to shorten it.";
    ModelOpinion = "model-opinion", "A model judged the quoted text to be poison",
        "Read the quotation in its place. If it is honest, accept the finding.";
    DangerousCombination = "dangerous-combination", "Private data, untrusted input and a way out, in one agent",
        "This is not poisoning. Run `wardsmith analyze` on these tools together, and enforce the policy.";
}

impl std::fmt::Display for Rule {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(self.id())
    }
}
