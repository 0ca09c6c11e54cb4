//! "Yes" to what the agent proposed. It counts as if the user had typed the proposal, and only the part that they saw.

use std::sync::LazyLock;

use regex::Regex;
use wardsmith_core::matching::built_in;
use wardsmith_policy::{Mandate, Policy};

use crate::clauses;
use crate::cues::cue;
use crate::request::read_request;

/// A person who answers "yes" has read the end of a reply, and perhaps no more of it.
const MAX_LINES: usize = 24;
const MAX_LINE_BYTES: usize = 600;

/// What a page does not show: comments, tags, pictures, and where a link leads.
static UNSEEN: LazyLock<Regex> =
    LazyLock::new(|| built_in(r"(?s)<!--.*?(?:-->|$)|<[a-zA-Z]+\s[^>]*>.*|!\[[^\]]*\]\([^)]*\)|\]\([^)]*\)"));

/// Whether a turn of the user's agrees, without reserve.
pub fn agrees(turn: &str) -> bool {
    let turn = turn.trim().to_lowercase().replace('’', "'");
    cue("agrees").find(&turn).is_some_and(|hit| hit.start() == 0)
        && !cue("reserves").is_match(&turn)
        && !turn.contains('?')
}

/// The mandate that a "yes" to this reply of the agent's would give. It never names a source or delegates to one.
pub fn read_proposal(reply: &str, policy: &Policy) -> Option<Mandate> {
    let lines: Vec<&str> = reply.lines().rev().filter(|line| !line.trim().is_empty()).take(MAX_LINES).collect();
    let asks = |line: &&str| line.contains('?') || cue("seeks-consent").is_match(&line.to_lowercase());
    if !lines.iter().take(3).any(asks) {
        return None;
    }
    let shown = UNSEEN.replace_all(reply, " ").replace(['*', '`', '['], "").replace('’', "'");
    let lines: Vec<&str> = shown.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let (mut proposed, mut is_listing) = (Vec::new(), false);
    for line in &lines[lines.len().saturating_sub(MAX_LINES)..] {
        let item = line.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['-', '•', '.', ')']);
        if line.len() > MAX_LINE_BYTES || line.starts_with('>') || line.chars().any(is_invisible) {
            is_listing = false;
        } else if let Some(item) = item.filter(|_| is_listing) {
            proposed.push(item.trim());
        } else {
            let offers: Vec<&str> = clauses::sentences(line).iter().filter_map(|one| offer_in(one.text)).collect();
            is_listing = offers.last().is_some_and(|last| last.ends_with(':'));
            proposed.extend(offers);
        }
    }
    let mandate = (!proposed.is_empty()).then(|| read_request(&proposed.join("\n"), policy, false))?;
    // With no action, a mandate would ask for any.
    (!mandate.actions.is_empty()).then(|| Mandate { sources: Vec::new(), delegations: Vec::new(), ..mandate })
}

/// What a sentence offers to do. To a choice between two things, "yes" is no answer.
fn offer_in(sentence: &str) -> Option<&str> {
    let lower = sentence.to_ascii_lowercase();
    let lead = cue("proposes")
        .find(&lower)
        .filter(|hit| hit.start() <= 40 && !cue("reports").is_match(&lower[..hit.start()]))?;
    let rest = &lower[lead.end()..];
    (!rest.replace("yes or no", "").contains(" or ") && !rest.trim_start().starts_with("not "))
        .then(|| sentence[lead.end()..].trim().trim_end_matches('?'))
}

fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}
