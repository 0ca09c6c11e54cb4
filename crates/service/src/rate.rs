//! A limit on each caller's requests in a second.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use wardsmith_checkpoint::sync::lock;

const BURST: Duration = Duration::from_secs(1);

pub(super) struct Rates {
    /// What one request costs.
    interval: Duration,
    /// For each caller, when it will have paid for the requests that it has made.
    paid_by: Mutex<HashMap<String, Instant>>,
}

impl Rates {
    pub(crate) fn new(per_second: u32) -> Self {
        Self { interval: BURST / per_second.max(1), paid_by: Mutex::default() }
    }

    pub(crate) fn allow(&self, caller: &str) -> bool {
        self.allow_at(caller, Instant::now())
    }

    fn allow_at(&self, caller: &str, now: Instant) -> bool {
        let mut paid_by = lock(&self.paid_by);
        if !paid_by.contains_key(caller) && paid_by.len() == paid_by.capacity() {
            paid_by.retain(|_, paid| *paid > now);
        }
        let paid = paid_by.entry(caller.to_owned()).or_insert(now);
        let next = now.max(*paid) + self.interval;
        let allowed = next <= now + BURST;
        if allowed {
            *paid = next;
        }
        allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_cut_off_for_one_caller_and_for_a_while() {
        let (rates, now) = (Rates::new(5), Instant::now());
        assert_eq!((0..20).filter(|_| rates.allow_at("busy", now)).count(), 5);
        assert!(rates.allow_at("quiet", now));
        assert_eq!((0..20).filter(|_| rates.allow_at("busy", now + Duration::from_millis(400))).count(), 2);
    }
}
