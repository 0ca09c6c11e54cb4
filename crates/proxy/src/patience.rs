//! Keeps a request open while a person is asked about one of its calls.
//!
//! A format's filter judges a call in the midst of its own work, so the wait blocks. An exchange that may wait
//! therefore runs on a thread of its own.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use wardsmith_checkpoint::{Answer, Checkpoint, Refusal};

use crate::out::KEEP_ALIVE;

const POLL: Duration = Duration::from_millis(100);

/// What is left of one request's time to wait.
pub(super) struct Patience {
    pub checkpoint: Arc<Checkpoint>,
    pub left: Duration,
    /// It closes when the application hangs up.
    pub application: mpsc::Sender<Bytes>,
    /// What a stream is sent meanwhile.
    pub sign_of_life: Option<&'static str>,
}

impl Patience {
    /// Waits for the answer to a held call. `Ok` means that it is worth judging again.
    pub(crate) fn wait(&mut self, refusal: Box<Refusal>) -> Result<(), Box<Refusal>> {
        let Some((id, ticket)) = refusal.held.as_ref().map(|held| (held.id.clone(), held.ticket())) else {
            return Err(refusal);
        };
        let mut last_sent = Instant::now();
        while !self.left.is_zero() {
            let step = POLL.min(self.left);
            std::thread::sleep(step);
            self.left -= step;
            // A call that nobody is left to take must not use up its approval, or its budget.
            if self.application.is_closed() {
                break;
            }
            match self.checkpoint.approval(&id)? {
                Some(held) if held.approved_by.is_none() => {}
                Some(_) => return Ok(()),
                None => {
                    let answered = self.checkpoint.answer_to(&ticket)?.and_then(|closed| closed.answered);
                    let is_approved = answered.is_some_and(|answered| answered.answer != Answer::Refuse);
                    return if is_approved { Ok(()) } else { Err(Refusal::declined()) };
                }
            }
            if let Some(nothing) = self.sign_of_life.filter(|_| last_sent.elapsed() >= KEEP_ALIVE) {
                let _ = self.application.try_send(nothing.into());
                last_sent = Instant::now();
            }
        }
        Err(refusal)
    }
}

/// Runs an exchange in the background. If no thread can be had, it is dropped, and the application gets an error.
pub(super) fn spawn(may_wait: bool, work: impl Future<Output = ()> + Send + 'static) {
    let (runtime, work) = (Handle::current(), wardsmith_telemetry::in_this_trace(work));
    if !may_wait {
        runtime.spawn(work);
    } else if let Err(error) = std::thread::Builder::new().spawn(move || runtime.block_on(work)) {
        tracing::error!("no thread could be started for a request: {error}");
    }
}
