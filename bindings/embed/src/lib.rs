//! What the Python and TypeScript packages share. Each adds only its language's values, errors and context.

mod error;
mod guard;
mod opening;
pub mod warrants;

pub use error::{Error, Refused, Result, in_file, invalid, unavailable};
pub use guard::{Guard, Judged};
pub use opening::Plan;
