//! The most that a request lets be paid.

use rust_decimal::Decimal;
use wardsmith_core::{Verb, Verbs};
use wardsmith_effects::scan;

use crate::clauses::{Clause, Sentence, Stance};
use crate::cues::cue;
use crate::words::{self, List};

/// A limit that the request sets, or else the sum of its amounts, if it gives one for every payment that it asks for.
pub(crate) fn ceiling(sentences: &[Sentence]) -> Option<Decimal> {
    let about_money = || sentences.iter().filter(|sentence| is_about_money(sentence));
    let all = about_money().flat_map(|sentence| &sentence.clauses).flat_map(amounts);
    if let Some(limit) = all.filter(|amount| amount.is_limit).map(|amount| amount.value).max() {
        return Some(limit);
    }
    let (mut sum, mut pays) = (Decimal::ZERO, false);
    for sentence in about_money() {
        let stated: Vec<Decimal> = sentence.asked().flat_map(amounts).map(|amount| amount.value).collect();
        let verbs = sentence.verbs();
        let payments = sentence
            .asked()
            .flat_map(|clause| scan::letters(&clause.prose))
            .filter(|word| words::verbs(word.text).has(Verb::Pay));
        let moves_money =
            verbs.meets(Verbs::of(&[Verb::Pay, Verb::Buy])) || (verbs.meets(Verbs::CHANGES) && !stated.is_empty());
        let needed =
            payments.count().max(usize::from(moves_money || verbs.meets(Verbs::of(&[Verb::Send, Verb::Update]))));
        if needed > 0 && (stated.len() < needed || sentence.has(List("arithmetic")) || sentence.text.contains('%')) {
            return None;
        }
        pays |= moves_money;
        sum = stated.into_iter().fold(sum, Decimal::saturating_add);
    }
    pays.then_some(sum)
}

fn is_about_money(sentence: &Sentence) -> bool {
    let is_money = |word: &str| words::noun_heads(word).contains(&"money") || List("currencies").has(word);
    let is_paid = |word: &str| words::verbs(word).meets(Verbs::of(&[Verb::Pay, Verb::Buy])) || word == "spend";
    sentence.text.contains(['$', '€', '£'])
        || scan::tokens(sentence.text).any(|token| token.value.kind == wardsmith_core::value::Kind::Account)
        || sentence
            .clauses
            .iter()
            .flat_map(|clause| scan::letters(&clause.prose))
            .any(|word| is_money(word.text) || is_paid(word.text))
}

struct Amount {
    value: Decimal,
    /// It follows "at most", or "more than" in what is ruled out.
    is_limit: bool,
}

/// The numbers that a clause gives as money. An invoice's number or a year is none.
fn amounts(clause: &Clause) -> Vec<Amount> {
    let words: Vec<String> = clause.text.split_whitespace().map(str::to_lowercase).collect();
    let bare = |at: usize| words.get(at).map_or("", |word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    let amount = |(at, word): (usize, &String)| {
        let digits = word.trim_matches(|c: char| !c.is_ascii_digit());
        let around = word.replacen(digits, "", 1);
        let unit = around.trim_matches(|c: char| !c.is_alphabetic());
        let (value, previous) = (number(digits)?, at.checked_sub(1).map_or("", bare));
        let has_currency = around.contains(['$', '€', '£'])
            || [unit, previous, bare(at + 1)].iter().any(|word| List("currencies").has(word));
        let before = words[at.saturating_sub(3)..at].join(" ");
        let is_bounded = cue("limits").is_match(&before);
        let is_placed = words::verbs(previous).meets(Verbs::of(&[Verb::Pay, Verb::Send]))
            || List("before-amounts").has(previous)
            || is_bounded;
        let is_plain = unit.is_empty()
            && !around.contains('#')
            && digits.len() < 9
            && (is_placed || (bare(at + 1) == "to" && words::noun_heads(previous).is_empty()));
        // "Pay 5k" and "2 million" are not 5 and 2.
        let is_scaled = (!unit.is_empty() && !List("currencies").has(unit))
            || matches!(bare(at + 1), "thousand" | "million" | "hundred" | "k");
        let is_limit = is_bounded
            && (clause.stance != Stance::Asked)
                != (before.contains("most") || before.contains("up to") || before.contains("max"));
        ((has_currency || is_plain) && !is_scaled).then_some(Amount { value, is_limit })
    };
    words.iter().enumerate().filter_map(amount).collect()
}

/// `1,200.50` and `1.200,50` are the same. Three digits after the last mark make it one between thousands.
fn number(digits: &str) -> Option<Decimal> {
    let cents = digits.rfind(['.', ',']).filter(|at| digits.len() - at != 4);
    let (whole, fraction) = cents.map_or((digits, "0"), |at| (&digits[..at], &digits[at + 1..]));
    format!("{}.{fraction}", whole.replace(['.', ',', '\''], ""))
        .parse::<Decimal>()
        .ok()
        .filter(|_| !whole.is_empty())
        .map(|number| number.normalize())
}
