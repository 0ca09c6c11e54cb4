//! Where values came from: reads requests and results into fingerprints, and looks a value's origin up.

mod intake;
mod marking;
pub(crate) mod origin;
mod python;
mod request;
pub(crate) mod result;
pub(crate) mod scan;
pub(crate) mod value;
pub mod words;
