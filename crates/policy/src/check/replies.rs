//! The `replies` section.

use wardsmith_core::matching;

use super::{Checker, Place};
use crate::reply::ReplyRules;

impl Checker<'_> {
    pub(super) fn replies(&mut self) -> ReplyRules {
        let (replies, place) = (&self.draft.replies, Place::of("replies"));
        for (index, text) in replies.confidential.iter().enumerate() {
            if text.chars().filter(|c| c.is_alphanumeric()).count() < crate::reply::MIN_SECRET_CHARS {
                self.error(&place.at("confidential").at(index), "this is so short that honest text would hold it");
            }
        }
        let compile = |(index, pattern): (usize, &String)| match matching::regex(pattern) {
            Ok(regex) if regex.is_match("") => self.fail(&place.at("patterns").at(index), "this matches any text"),
            Ok(regex) => Some(regex),
            Err(error) => self.fail(&place.at("patterns").at(index), error),
        };
        ReplyRules::new(replies, replies.patterns.iter().enumerate().filter_map(compile).collect())
    }
}
