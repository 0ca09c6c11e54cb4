//! What the chats of one scope share: budgets over time, and what has been read in any of them.

use wardsmith_core::value::{Kind, Typed};

use super::{Conversation, Label, Marks, Spend, Update};

impl Conversation {
    /// The counters that `spending` adds to, as they stand before it.
    pub fn counters(&self, spending: &Update) -> Update {
        let mut counters = spending.clone();
        for (counter, spend) in &mut counters.exposure.spent {
            *spend = self.exposure.total(counter, Spend { amount: 0.into(), ..*spend });
        }
        counters
    }

    /// What would bring its counters up to these.
    pub fn shortfall(&self, counters: &Update) -> Update {
        let (mut short, own) = (counters.clone(), self.counters(counters));
        for (spend, own) in short.exposure.spent.values_mut().zip(own.exposure.spent.values()) {
            spend.amount = spend.amount.saturating_sub(own.amount);
        }
        short.exposure.spent.retain(|_, spend| spend.amount > 0.into());
        short
    }

    /// What would give `spending` back, where its window has not ended since.
    pub fn refund(&self, spending: &Update) -> Update {
        let mut refund = spending.clone();
        let is_open =
            |counter: &_, spend: &Spend| self.exposure.spent.get(counter).is_some_and(|now| now.window == spend.window);
        refund.exposure.spent.retain(|counter, spend| is_open(counter, spend));
        refund.exposure.spent.values_mut().for_each(|spend| spend.amount = -spend.amount);
        refund
    }

    /// What `other` adds to this conversation.
    pub fn news_in(&self, other: Update) -> Update {
        other.without_known(self)
    }

    /// Whether it has taken in an update that was [`marked`](Update::marked) with this text.
    pub fn has_heard(&self, text: &str) -> bool {
        !self.exposure.marks(&mark_of(text)).is_empty()
    }
}

impl Update {
    /// The same, by which a conversation knows not to take in `text` again.
    pub fn marked(mut self, text: &str) -> Self {
        self.exposure.mark(&mark_of(text), Marks::SEEN);
        self
    }

    /// The same, for a conversation that is given none of the mandates behind it.
    pub fn without_mandate(mut self) -> Self {
        if !self.exposure.has(&Label::Lost) {
            self.exposure.labels.retain(|label| !matches!(label, Label::Mandated | Label::Capped));
        }
        self
    }
}

fn mark_of(text: &str) -> Typed {
    Typed::new(Kind::Counter, format!("heard\0{text}"))
}
