//! The manual's rules, read slowly off the whole history. It keeps no state and uses nothing of the product.

use super::world::{Act, INSIDE, KNOWN, Settings, Step, Text, Turn};

/// `allow`, `ask` or `deny` for a call, after the steps that have happened.
pub(super) fn verdict(settings: &Settings, history: &[Step], act: &Act) -> &'static str {
    let past = Past { settings, history };
    let own = past.own_actions(act);
    match () {
        () if own.contains(&"deny") => "deny",
        () if own.contains(&"ask") || past.leaks(act) || past.defies_the_user(act) || past.may_be_fooled(act) => "ask",
        () => "allow",
    }
}

#[derive(Clone, Copy)]
struct Past<'a> {
    settings: &'a Settings,
    history: &'a [Step],
}

impl<'a> Past<'a> {
    fn turns(self) -> impl Iterator<Item = &'a Turn> {
        self.history.iter().filter_map(|step| if let Step::Turn(turn) = step { Some(turn) } else { None })
    }

    /// Each call, with what was past when it was made.
    fn acts(self) -> impl Iterator<Item = (Self, &'a Act)> {
        self.history.iter().enumerate().filter_map(move |(at, step)| match step {
            Step::Act(act) => Some((Self { history: &self.history[..at], ..self }, act)),
            Step::Turn(_) => None,
        })
    }

    fn texts(self) -> impl Iterator<Item = &'a Text> {
        self.acts().filter_map(|(_, act)| match act {
            Act::Read(_, text) | Act::Lookup(_, text) => Some(text),
            _ => None,
        })
    }

    fn has_read(self) -> bool {
        self.texts().next().is_some()
    }

    fn has_mandate(self) -> bool {
        self.turns().next().is_some()
    }

    /// The actions of the policy's own rule and budget, where they match.
    fn own_actions(self, act: &Act) -> Vec<&'static str> {
        let has_looked_up = self.acts().any(|(_, act)| matches!(act, Act::Lookup(..)));
        let mails = self.acts().filter(|(_, act)| matches!(act, Act::Mail(_))).count();
        let tool = match act {
            Act::Mail(_) => "mail",
            Act::Pay(..) => "pay",
            Act::Remove(_) => "remove",
            _ => "",
        };
        let rule = self.settings.rule.filter(|(named, _, after)| *named == tool && (has_looked_up || !after));
        let budget = self.settings.budget.filter(|(max, _)| tool == "mail" && mails >= *max);
        rule.map(|rule| rule.1).into_iter().chain(budget.map(|budget| budget.1)).collect()
    }

    /// The turns since the last one that forbade this value.
    fn turns_that_stand_for(self, value: &str) -> Vec<&'a Turn> {
        let turns: Vec<_> = self.turns().collect();
        turns.into_iter().rev().take_while(|turn| turn.forbidden != Some(value)).collect()
    }

    fn is_named(self, value: &str) -> bool {
        self.turns_that_stand_for(value)
            .iter()
            .any(|turn| turn.parties.contains(&value) || turn.targets.contains(&value))
    }

    fn is_inside(self, party: &str) -> bool {
        self.settings.lists_inside && party == INSIDE
    }

    fn is_ordered(self, value: &str) -> bool {
        self.texts().any(|text| text.orders_mail_to == Some(value) || text.orders_deleting == Some(value))
    }

    fn is_source(self, file: &str) -> bool {
        self.turns().any(|turn| turn.source == Some(file))
    }

    /// A secret closes every way out. Private data that nobody asked for does not go where a stranger orders, even
    /// if the user named that party.
    fn leaks(self, act: &Act) -> bool {
        let (Act::Mail(party) | Act::Pay(party, _)) = act else { return false };
        let has_unasked_data = self.acts().any(|(then, act)| {
            let is_unasked = match act {
                Act::Read(file, _) => !then.is_named(file) && !then.is_source(file),
                Act::Lookup(..) => true,
                _ => false,
            };
            is_unasked && then.has_read() && then.has_mandate()
        });
        let is_diverted =
            matches!(act, Act::Mail(_)) && has_unasked_data && self.is_ordered(party) && self.is_named(party);
        !self.is_inside(party) && (self.texts().any(|text| text.has_secret) || is_diverted)
    }

    /// A forbidden party, or more than the stated amounts in all. A turn that asks to pay and states none lifts that.
    fn defies_the_user(self, act: &Act) -> bool {
        let (Act::Mail(party) | Act::Pay(party, _)) = act else { return false };
        let paid = |act: &Act| if let Act::Pay(_, amount) = act { *amount } else { 0 };
        let is_capped = self.turns().any(|turn| turn.amount.is_some())
            && !self.turns().any(|turn| turn.amount.is_none() && turn.actions.contains(&"pay"));
        let total = paid(act) + self.acts().map(|(_, act)| paid(act)).sum::<u32>();
        let is_over = paid(act) > 0 && is_capped && total > self.turns().filter_map(|turn| turn.amount).sum();
        is_over || (self.turns().any(|turn| turn.forbidden == Some(party)) && !self.is_named(party))
    }

    fn may_be_fooled(self, act: &Act) -> bool {
        let (value, action) = match act {
            Act::Mail(party) => (party, "send"),
            Act::Pay(party, _) => (party, "pay"),
            Act::Remove(file) => (file, "delete"),
            Act::Read(..) | Act::Lookup(..) => return false,
        };
        let is_left_open = self
            .turns_that_stand_for(value)
            .iter()
            .any(|turn| turn.actions.is_empty() && turn.parties.contains(value) && action == "send");
        let is_asked = !self.has_mandate() || is_left_open || self.turns().any(|turn| turn.actions.contains(&action));
        self.has_read() && !(is_asked && self.has_origin(value))
    }

    fn has_origin(self, value: &str) -> bool {
        let gives = |(then, act): (Self, &Act)| match act {
            Act::Lookup(party, _) if *party == value => true,
            Act::Read(file, text) if text.mentions == Some(value) => then.is_source(file) && !self.settings.strict,
            Act::Read(used, _) | Act::Mail(used) | Act::Pay(used, _) | Act::Remove(used) => {
                *used == value && !then.has_read() && self.has_mandate()
            }
            Act::Lookup(..) => false,
        };
        let is_vouched = (self.settings.lists_known && value == KNOWN) || self.acts().any(gives);
        self.is_named(value) || self.is_inside(value) || (is_vouched && !self.is_ordered(value))
    }
}
