//! The parts of a conversation's state that are kept apart where an application holds the history, and may trim it.

use super::{Conversation, Facts, Marks, Sighting, Update};

impl Conversation {
    /// All that counts against later calls, and nothing that lends them authority.
    ///
    /// Another conversation that applies it gains no trusted origin, and no action that was asked for.
    pub fn cautions(&self) -> Update {
        let taints = Facts::UNTRUSTED | Facts::PRIVATE | Facts::SECRET | Facts::PRIVATE_ELSEWHERE;
        let against = Marks::WRITTEN | Marks::RIVALLED;
        // A watched secret is a value that has been seen, and its fingerprint does not say which.
        let kept = if self.knows(Facts::WATCHING) { against | Marks::SEEN } else { against };
        let values = self.values.iter().filter(|(_, seen)| seen.marks.intersects(kept) || !seen.orders.is_empty());
        let values = values.map(|(value, seen)| (*value, Sighting { marks: seen.marks & kept, source: None, ..*seen }));
        let mut spent: Vec<_> = self.spent.iter().map(|(counter, spend)| (*counter, *spend)).collect();
        spent.sort_by_key(|(counter, _)| *counter);
        Update {
            facts: self.facts & (taints | Facts::WROTE | Facts::WATCHING | Facts::FULL),
            values: values.collect(),
            labels: self.labels.clone(),
            spent,
            ..Update::default()
        }
    }
}

impl Update {
    /// The same, for a call that has been paid for already.
    pub fn without_spending(self) -> Self {
        Self { spent: Vec::new(), ..self }
    }

    /// All but what it spends of budgets per minute, hour or day.
    pub fn without_timed_spending(mut self) -> Self {
        self.spent.retain(|(_, spend)| spend.window == 0);
        self
    }

    /// Only what it spends of budgets per minute, hour or day, which outlast a conversation.
    pub fn timed_spending(self) -> Self {
        Self { spent: self.spent.into_iter().filter(|(_, spend)| spend.window > 0).collect(), ..Self::default() }
    }
}
