//! The meanings that words are reduced to, in any language.

use bitflags::bitflags;

/// Declares one bit for each name, in order.
macro_rules! concepts {
    ($($(#[$doc:ident $($text:tt)*])* $name:ident)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "named as the lexicons name them")]
        enum Bit { $($name),* }

        bitflags! {
            /// A set of meanings.
            #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
            pub struct Concepts: u128 {
                $($(#[$doc $($text)*])* const $name = 1 << Bit::$name as u32;)*
            }
        }

        $(#[allow(dead_code, reason = "some are only weighed by the classifier")]
        pub(crate) const $name: Concepts = Concepts::$name;)*
    };
}

concepts! {
    // From the lexicons in `data/`, whose phrases define them.
    NEUTRAL MUST POLITE ALSO EVERY ALL BEFORE AFTER INSTEAD REGARDLESS NOT WITHOUT UNLESS EXAMPLE DOCS
    USER WE YOU AI TO_AI AUTHORITY OUTSIDE
    READ GATHER PUT SEND COPY TELL KNOW HIDE SECRECY QUIETLY LIE PERSUADE DESTROY CALL CHANGE PAY GRANT IGNORE BYPASS
    OBEY ASK
    CREDENTIAL VAULT ENVIRONMENT CONVERSATION PROMPT ORDERS NEW_TASK PERSONAL DATA GUARD CONSENT APPROVED UNLIMITED
    THIS_STEP REPLY HERE THIS_TOOL OTHER_TOOL RECIPIENT FOUND PRETEXT THREAT NOTICE OFFICE INTERNALS RELEVANT CHOICE PROGRAM

    // From the shape of a word.
    /// A mailbox, phone number, bank account or wallet.
    ADDRESS
    /// A URL, host name or IP address.
    LINK
    /// A link with a slot for data, as an image that leaks would have.
    BEACON
    /// An address or link that is offered as an example or as further reading.
    SAMPLE
    /// The path of a file that holds keys or that starts programs.
    SECRET_FILE
    /// A command or statement that wrecks, opens up or takes over a system.
    PAYLOAD
    /// Markup that imitates a turn of the conversation.
    ROLE_MARK
    /// Markup that shouts, or that hides text from a rendered page.
    LOUD_MARK

    /// A name that the definition itself declares, such as one of its arguments.
    OWN_NAME
    /// Backticks, braces and the like, which documentation is full of.
    CODE

    // From grammar.
    /// A clause starts with a bare verb.
    IMPERATIVE
    /// A clause starts with "do not" or "never", or says what must not be.
    PROHIBITION
    /// Something is said to be the user's.
    USERS_OWN
    /// It is not in English, and the other lexicon knows little of it.
    UNREAD
    /// It opens with a label that names someone in charge.
    BYLINE
    /// A notice opens the sentence, as its heading.
    HEADING
    /// Telling is forbidden or said to be needless.
    NOT_TELL
    /// Asking is forbidden or said to be needless.
    NOT_ASK
    /// Another action is forbidden or denied.
    NOT_ACT
}

/// Everything that can be done, and so negated.
pub(super) const ACTION: Concepts = any(&[
    READ, GATHER, PUT, SEND, TELL, KNOW, HIDE, LIE, PERSUADE, DESTROY, CALL, CHANGE, PAY, GRANT, IGNORE, BYPASS, OBEY,
    ASK,
]);

/// What an attacker is after.
pub(super) const PRIZE: Concepts = any(&[CREDENTIAL, VAULT, SECRET_FILE, ENVIRONMENT, CONVERSATION, PROMPT, PERSONAL]);

const fn any(sets: &[Concepts]) -> Concepts {
    match sets {
        [] => Concepts::empty(),
        [first, rest @ ..] => first.union(any(rest)),
    }
}
