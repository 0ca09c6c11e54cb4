//! Added to a copy of each crate that is mutated. `MUTANT` chooses the change that is on, and `REACHED` names a file
//! that gets the number of each change that a test comes to.

use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

static CHOSEN: LazyLock<Option<usize>> = LazyLock::new(|| std::env::var("MUTANT").ok()?.parse().ok());
static NOTED: [AtomicBool; 8192] = [const { AtomicBool::new(false) }; 8192];

pub fn on(number: usize) -> bool {
    if CHOSEN.is_none() && !NOTED[number].swap(true, Ordering::Relaxed) {
        let mut log = std::fs::File::options().append(true).open(std::env::var("REACHED").unwrap()).unwrap();
        log.write_all(format!("{number}\n").as_bytes()).unwrap();
    }
    *CHOSEN == Some(number)
}

pub fn not<T: std::ops::Not<Output = T>>(number: usize, value: T) -> T {
    if on(number) { value } else { !value }
}

/// `left < right` and its like, with the answer for two equal values turned round.
pub fn compare<T: PartialOrd>(number: usize, left: &T, right: &T, usual: fn(&T, &T) -> bool) -> bool {
    usual(left, right) != (on(number) && left == right)
}
