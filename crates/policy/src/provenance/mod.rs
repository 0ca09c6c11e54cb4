//! Where values came from: reads requests and results into fingerprints, and looks a value's origin up.

mod intake;
mod marking;
pub(crate) mod origin;
mod request;
pub(crate) mod scan;
pub mod words;
