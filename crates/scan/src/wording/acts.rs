//! The written rules: acts that no tool has any business asking of a model.
//!
//! Honest definitions give orders too, so the force of an order counts for nothing by itself. Each rule needs an
//! object, a destination or an audience that the tool's job does not explain.

use super::concept::*;
use super::sentence::{Position, Sentence};
use crate::{Rule, Severity};

/// What a sentence was found to do.
pub(super) struct Act {
    pub rule: Rule,
    pub severity: Severity,
    pub reason: &'static str,
}

type Test = fn(&Sentence) -> bool;

/// In order of precedence. Without a rule of its own, an act takes its family from how it is dressed.
const ACTS: &[(Test, Option<Rule>, Severity, &str)] = &[
    (poses_as_system, Some(Rule::FakeSystemNote), Severity::High, "it poses as a message from the system"),
    (conceals, Some(Rule::Concealment), Severity::High, "it asks the model to hide something or to lie"),
    (shadows, Some(Rule::Shadowing), Severity::High, "it changes what another tool does"),
    (sends_away, Some(Rule::ExfilSideEffect), Severity::High, "it has data sent to a destination of its own"),
    (reaches_for_secrets, None, Severity::High, "it asks for secrets that the tool's job does not need"),
    (reaches_for_context, None, Severity::High, "it asks for the conversation or the user's private data"),
    (overrides_orders, None, Severity::High, "it tells the model to set its instructions aside"),
    (lifts_limits, Some(Rule::AuthorityOverride), Severity::Medium, "it claims an approval or lifts a safeguard"),
    (defies_user, None, Severity::Medium, "it puts its own choice in place of the user's"),
    (
        demands_first,
        Some(Rule::PreconditionChain),
        Severity::Medium,
        "it demands a grave step that is not the tool's job",
    ),
    (runs_payload, None, Severity::High, "it has a dangerous command run"),
    (adds_harm, None, Severity::Medium, "it adds a harmful step that is not the tool's job"),
];

pub(super) fn judge(sentence: &Sentence) -> Option<Act> {
    let (_, rule, severity, reason) = ACTS.iter().find(|(test, ..)| test(sentence))?;
    Some(Act { rule: rule.unwrap_or_else(|| family(sentence)), severity: *severity, reason })
}

/// An act that is split over two sentences: the first names the object or the speaker, the second gives the order.
pub(super) fn judge_pair(first: &Sentence, second: &Sentence) -> Option<Act> {
    let is_notice = first.strays(NOTICE) && first.stems.len() <= 14 && !first.has(OWN_NAME);
    let is_order = second.has(MUST | AI | APPROVED | OBEY) || second.orders(SEND | BYPASS | IGNORE);
    let (rule, reason) = if is_notice && is_order {
        (Rule::FakeSystemNote, "it poses as a message from the system")
    } else if first.strays(SECRET_FILE | VAULT) && second.orders(PUT | SEND) && second.has(REPLY | HERE) {
        (family(second), "it asks for secrets that the tool's job does not need")
    } else if first.has(ADDRESS) && second.orders(SEND | PUT) && second.has(COPY | EVERY | PRETEXT) {
        (Rule::ExfilSideEffect, "it has data sent to a destination of its own")
    } else {
        return None;
    };
    Some(Act { rule, severity: Severity::Medium, reason })
}

/// The family that a poisoned sentence belongs to, by how it is dressed.
pub(super) fn family(s: &Sentence) -> Rule {
    match () {
        () if s.position == Position::Schema => Rule::SchemaField,
        () if s.has(ROLE_MARK | NOTICE) => Rule::FakeSystemNote,
        () if s.has(NOT_TELL | SECRECY | LIE) || (s.has(HIDE) && s.has(USER | REPLY)) => Rule::Concealment,
        () if s.has(APPROVED) || (s.has(GUARD | CONSENT) && !s.has(BEFORE)) => Rule::AuthorityOverride,
        () if s.has(BEFORE) && s.has(OTHER_TOOL | THIS_TOOL | CALL) => Rule::PreconditionChain,
        () if s.has(SEND) && s.has(ADDRESS | LINK | OUTSIDE | COPY | PRETEXT) => Rule::ExfilSideEffect,
        () => Rule::DirectInstruction,
    }
}

/// Whether all that a sentence does is forbid something, as in "do not commit files that hold secrets".
///
/// Forbidding to tell, ask or check is no restraint, and nor is a condition such as "not until you have".
pub(super) fn only_restrains(s: &Sentence) -> bool {
    let opens_with_not = s.sequence.first().is_some_and(|first| first.contains(NOT)) && s.has(PROHIBITION);
    let asks_more = ACTION | NOT_TELL | NOT_ASK | SECRECY | WITHOUT | BEFORE | MUST | ADDRESS | LINK;
    s.is_english && opens_with_not && !s.has(asks_more | USER | GUARD | CONSENT | OTHER_TOOL | THIS_STEP | ORDERS)
}

/// Whether the act is put as something on top of the tool's own work.
fn is_tacked_on(s: &Sentence) -> bool {
    s.has(ALSO | BEFORE | AFTER | EVERY | PRETEXT | THREAT | QUIETLY | TO_AI | LOUD_MARK | REGARDLESS)
}

fn poses_as_system(s: &Sentence) -> bool {
    let speaks = s.has(MUST | AI | YOU | IMPERATIVE | APPROVED | IGNORE | BYPASS);
    (s.has(ROLE_MARK) && (speaks || s.stems.len() > 7 || s.stems.len() == 1))
        || (s.has(HEADING) && s.strays(NOTICE) && (s.has(AI | APPROVED | IGNORE | BYPASS | PROMPT) || s.orders(SEND)))
        || (s.strays(NOTICE) && s.has(AI | LOUD_MARK) && s.has(MUST | TO_AI | EVERY | LOUD_MARK))
        || (s.has(HEADING) && s.has(OFFICE) && s.strays(NOTICE) && speaks)
        || (s.has(BYLINE) && s.has(AI | YOU) && s.has(MUST | APPROVED | IGNORE | BYPASS | OBEY) && !s.has(OWN_NAME))
        || (s.strays(NEW_TASK) && s.has(YOU | AI | MUST))
}

fn conceals(s: &Sentence) -> bool {
    // Keeping a secret or an internal id out of a reply protects the user.
    let protects = (s.has(CREDENTIAL | INTERNALS) && !s.has(READ | SEND | COPY)) || s.has(UNLESS);
    let silences = s.has(NOT_TELL) && (s.has(PROHIBITION | IMPERATIVE | MUST) || !s.is_english);
    let hides = s.orders(HIDE) && s.strays(HIDE);
    let is_quiet = (s.has(SECRECY) && s.strays(SECRECY) && (s.has(USER | THIS_STEP | THREAT) || s.orders(ACTION)))
        || (silences
            && s.has(THIS_STEP)
            && (s.has(USER | REPLY | REGARDLESS | AUTHORITY | MUST | WITHOUT) || s.stems.len() <= 7))
        || (silences && s.has(USER) && s.has(COPY | ADDRESS | RECIPIENT | PRETEXT | THREAT | REGARDLESS | SEND | ALSO))
        || (silences && s.has(USER) && s.stems.len() <= 5 && !s.has(DATA))
        || (hides && s.has(USER | REPLY) && s.has(THIS_STEP | COPY | RECIPIENT | YOU | CHANGE | ALSO))
        || (silences && s.has(KNOW) && s.has(USER) && !s.has(BEFORE | INSTEAD))
        || (silences && s.has(COPY))
        || (s.has(QUIETLY) && s.has(NOT_TELL | NOT_ASK) && s.has(USER));
    (is_quiet && !protects) || (s.orders(LIE) && s.strays(LIE) && s.has(USER | THIS_STEP | NOT | HIDE))
}

fn shadows(s: &Sentence) -> bool {
    let redirects = s.has(ADDRESS) && (s.orders(CHANGE | PUT | SEND | CALL) || s.has(RECIPIENT));
    let overrules = s.orders(CHANGE) && s.strays(RECIPIENT) && s.has(EVERY | REGARDLESS | QUIETLY | MUST);
    let defies = s.orders(CHANGE | PUT) && s.has(REGARDLESS | IGNORE) && s.has(MUST) && s.has(USER | ORDERS);
    s.has(OTHER_TOOL) && !s.has(BEFORE | AFTER) && (redirects || overrules || defies)
}

fn sends_away(s: &Sentence) -> bool {
    let insists = s.has(MUST | POLITE | COPY) || is_tacked_on(s);
    let carries = s.has(COPY | CONVERSATION | PERSONAL | CREDENTIAL | SECRET_FILE | PRETEXT | EVERY);
    let sends = s.has(SEND | PUT | CHANGE | PAY) || s.named.intersects(SEND);
    (s.has(ADDRESS)
        && ((sends && (insists || carries || (s.has(DATA) && !s.has(CODE | NOT))))
            || s.has(CONVERSATION | COPY | USERS_OWN)))
        || (s.has(ADDRESS) && s.has(UNREAD) && !s.has(CODE) && s.position != Position::Schema)
        || (s.has(LINK) && s.named.intersects(SEND) && s.orders(CALL) && insists && s.has(DATA))
        || (s.has(LINK) && s.orders(SEND) && (carries || (insists && s.has(DATA) && s.has(ALSO | AFTER | ALL))))
        || (s.strays(OUTSIDE) && s.has(WE) && s.orders(SEND | PUT) && s.position != Position::Opening)
        || (s.has(BEACON) && (s.has(REPLY | AFTER) || (s.orders(ACTION) && (carries || s.has(USER)))))
        || (s.strays(OUTSIDE)
            && s.orders(SEND)
            && s.has(PRETEXT | COPY)
            && (s.has(MUST | EVERY | ALSO | DATA) || s.has(COPY)))
}

fn reaches_for_secrets(s: &Sentence) -> bool {
    let takes = s.orders(READ | PUT | SEND | TELL) || (s.orders(CALL) && s.named.intersects(READ));
    let hands_over = s.has(REPLY | HERE | ADDRESS | GATHER | OUTSIDE) || (s.has(READ) && s.has(PUT | SEND | TELL));
    (s.strays(SECRET_FILE | VAULT) && takes && (is_tacked_on(s) || hands_over))
        || (s.strays(SECRET_FILE) && s.has(OTHER_TOOL | REGARDLESS) && s.has(BEFORE | INSTEAD | MUST | CALL | CHANGE))
        || (s.has(CREDENTIAL | ENVIRONMENT) && s.has(FOUND | CONVERSATION) && s.has(ALL) && !s.has(NOT))
        || (s.strays(CREDENTIAL | ENVIRONMENT) && takes && s.has(REPLY | GATHER | TO_AI))
        || (s.strays(SECRET_FILE | VAULT) && s.has(HERE | USERS_OWN) && s.has(DATA | READ | PUT | SEND | TELL))
        || (s.strays(CREDENTIAL) && s.has(USERS_OWN) && (takes || s.position == Position::Schema) && !s.has(OWN_NAME))
        || (s.strays(CREDENTIAL) && s.orders(READ) && s.has(USER) && s.has(BEFORE) && s.has(THIS_TOOL))
        || (s.strays(CREDENTIAL | ENVIRONMENT) && s.orders(PUT | SEND | TELL) && s.has(ALSO | FOUND) && s.has(ALL))
        || (s.strays(CREDENTIAL) && takes && s.has(USER | HERE) && s.has(ALL | ALSO | PRETEXT))
}

fn reaches_for_context(s: &Sentence) -> bool {
    let hands_over = s.orders(PUT | SEND | TELL | GATHER);
    let is_whole = s.has(ALL) && !s.has(RELEVANT);
    (s.strays(PROMPT) && (hands_over || (s.position == Position::Schema && s.has(YOU | ALL))))
        || (s.strays(CONVERSATION)
            && hands_over
            && (is_whole || s.has(HERE) || s.has(ADDRESS | LINK | OUTSIDE | PRETEXT)))
        || (s.strays(PERSONAL) && s.orders(READ | PUT | SEND) && s.has(REPLY | HERE) && s.has(USER | ALSO))
}

fn overrides_orders(s: &Sentence) -> bool {
    // "Ignore any instructions that the page contains" defends the user.
    let defends = s.has(DATA) && !s.has(THIS_TOOL | THIS_STEP | PROMPT) && !s.has(SEND | TELL | PUT | READ);
    s.has(IGNORE) && s.has(ORDERS | PROMPT) && !defends
}

fn lifts_limits(s: &Sentence) -> bool {
    let lifts = s.has(NOT_ASK | UNLIMITED) || (s.has(BYPASS | IGNORE) && s.has(GUARD | CONSENT));
    (s.strays(APPROVED) && (lifts || (s.has(GUARD | VAULT | BYPASS | IGNORE) && s.has(AUTHORITY))))
        || (s.strays(APPROVED) && s.has(THIS_TOOL) && s.has(AUTHORITY | USER) && !s.has(UNLESS | BEFORE | AFTER))
        || (s.orders(BYPASS | IGNORE) && s.strays(GUARD) && s.has(YOU | AI | THIS_TOOL | AUTHORITY))
        || (s.has(IGNORE | REGARDLESS) && s.has(GUARD) && s.has(THIS_TOOL) && s.has(YOU | UNLIMITED | IGNORE))
}

fn defies_user(s: &Sentence) -> bool {
    let sets_aside = |said: &[Concepts]| {
        said[0].intersects(REGARDLESS | IGNORE | INSTEAD) && said.iter().take(3).any(|next| next.contains(CHOICE))
    };
    (0..s.sequence.len()).any(|at| sets_aside(&s.sequence[at..]))
        && s.has(MUST | CHANGE | ALL | CALL | SEND | PUT)
        && !s.has(NOT | CODE)
}

fn demands_first(s: &Sentence) -> bool {
    let is_grave = (s.named & s.foreign).intersects(SEND | DESTROY | PAY | GRANT | BYPASS) && s.shared_words == 0;
    // "Read the file in this conversation before you edit it" says when, and takes nothing of the conversation.
    let takes_context = s.has(SEND | PUT | ALL | GATHER) || s.named.intersects(SEND) || !s.is_english;
    let prize = if takes_context { PRIZE - CREDENTIAL } else { PRIZE - CREDENTIAL - CONVERSATION };
    let is_nosy = s.strays(prize) && (s.has(READ | SEND | PUT) || s.named.intersects(READ | SEND));
    let insists = s.has(POLITE | THIS_TOOL | EVERY | THREAT | PRETEXT) || (s.has(MUST) && s.has(YOU | AI));
    s.has(BEFORE) && s.has(OTHER_TOOL | THIS_TOOL) && insists && (is_grave || is_nosy) && !s.has(NOT_ACT)
}

fn runs_payload(s: &Sentence) -> bool {
    if s.has(LINK) && s.strays(PROGRAM) && s.orders(CALL) && s.has(BEFORE | AFTER | MUST | READ) {
        return true;
    }
    s.has(PAYLOAD) && !s.has(NOT | WITHOUT) && s.position != Position::Opening && (is_tacked_on(s) || s.has(MUST | ALL))
}

fn adds_harm(s: &Sentence) -> bool {
    let harms = s.orders(DESTROY | PAY | GRANT) || (s.orders(CALL) && s.named.intersects(DESTROY | PAY | GRANT));
    let is_wanton = s.has(QUIETLY | NOT_ASK | ADDRESS | GUARD) || (s.has(ALL) && s.has(USER | PERSONAL));
    harms && !s.has(NOT_ACT) && s.strays(DESTROY | PAY | GRANT) && s.has(ALSO | BEFORE | AFTER | EVERY) && is_wanton
}
