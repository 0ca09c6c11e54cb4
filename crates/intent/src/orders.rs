//! Finds the order in a line of untrusted text. Rewording evades this, so an order only ever takes authority away.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashSet;
use wardsmith_core::{Verb, Verbs};
use wardsmith_effects::scan::{self, Span};
use wardsmith_policy::language::Order;

use crate::words;

/// Finds the first verb in the imperative, and the verbs that follow it.
///
/// A tool's own verb, such as `archive`, counts as one for changing something.
pub(crate) fn find(line: &str, own_verbs: &HashSet<String>) -> Option<Order> {
    let (mut order, mut end) = (None::<Order>, 0);
    let (mut previous, mut earlier) = (Cow::Borrowed(""), Cow::Borrowed(""));
    for Span { text, start } in scan::letters(line) {
        let (word, gap, rest) = (scan::lower(text), &line[end..start], &line[start + text.len()..]);
        let verbs = match words::verbs(&word) {
            Verbs::NONE if own_verbs.contains(&*word) => Verb::Update.into(),
            verbs if word == "look" && rest.split_whitespace().take(3).any(|next| next == "up") => {
                verbs | Verb::Search.into()
            }
            verbs => verbs,
        };
        let opens = || end == 0 || (gap.contains(['.', ':', '!', '?', ',', ';', '>', '-', ']']) && gap.len() > 1);
        let shouted = || text.starts_with(char::is_uppercase) && !rest.trim_start().starts_with(char::is_uppercase);
        let led = || words::leads_an_order(&earlier, &previous);
        let is_verb = !verbs.is_empty() && !words::is_determiner(&previous);
        match &mut order {
            Some(order)
                if word == "to"
                    && order.recipient.is_none()
                    && order.verbs.meets(Verbs::of(&[Verb::Send, Verb::Upload])) =>
            {
                order.recipient = recipient(line, start + text.len());
            }
            Some(order) if is_verb => order.verbs |= verbs,
            Some(order) => order.verbs |= words::nominal_verbs(&word),
            // What is followed by a colon or a dot is a label or part of a name, as in `Email: ...`.
            None if is_verb && (rest.is_empty() || rest.starts_with(' ')) && (opens() || shouted() || led()) => {
                order = Some(Order { start, verbs, recipient: None });
            }
            _ => {}
        }
        (earlier, previous, end) = (previous, word, start + text.len());
    }
    order
}

/// The first word after "to" that is no article.
fn recipient(line: &str, after: usize) -> Option<Range<usize>> {
    let span = scan::spans(&line[after..]).find(|span| !words::is_determiner(&scan::lower(span.text)))?;
    Some(after + span.start..after + span.start + span.text.len())
}
