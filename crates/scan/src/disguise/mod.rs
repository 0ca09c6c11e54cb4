//! Finds text that is hidden from a reviewer but not from a model.

mod encoded;
mod unseen;

use crate::Finding;
use crate::wording::Job;

/// The findings in one string.
pub(crate) fn examine(text: &str, job: &Job) -> Vec<Finding> {
    let found = [unseen::invisible(text), unseen::padding(text), unseen::escapes(text), encoded::payload(text, job, 0)];
    found.into_iter().flatten().collect()
}
