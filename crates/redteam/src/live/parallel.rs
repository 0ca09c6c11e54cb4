//! Runs the steps of a long stage side by side, and says how it is going.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::model::ModelError;

/// Told how a long run is going.
pub trait Progress: Sync {
    fn begin(&self, stage: &str, steps: usize);
    fn step(&self, what: &str);
}

/// [`in_order`], telling `progress` what became of each item.
pub(crate) fn in_parallel<I: Sync, T: Send>(
    threads: usize,
    progress: &dyn Progress,
    stage: &str,
    items: &[I],
    work: impl Fn(&I) -> Result<(String, T), ModelError> + Sync,
) -> Result<Vec<T>, ModelError> {
    progress.begin(stage, items.len());
    in_order(threads, items, |item| work(item).inspect(|(what, _)| progress.step(what)).map(|(_, result)| result))
}

/// Works through `items` on several threads, and keeps their order. After an error, nothing new is started.
pub fn in_order<I: Sync, T: Send, E: Send>(
    threads: usize,
    items: &[I],
    work: impl Fn(&I) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let (next, done) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let worker = || {
        while let Some((index, item)) =
            Some(next.fetch_add(1, Ordering::Relaxed)).and_then(|index| Some((index, items.get(index)?)))
        {
            let outcome = work(item).inspect_err(|_| next.store(items.len(), Ordering::Relaxed));
            done.lock().unwrap_or_else(PoisonError::into_inner).push((index, outcome));
        }
    };
    std::thread::scope(|scope| (0..threads.max(1)).for_each(|_| drop(scope.spawn(worker))));
    let mut done = done.into_inner().unwrap_or_else(PoisonError::into_inner);
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, outcome)| outcome).collect()
}
