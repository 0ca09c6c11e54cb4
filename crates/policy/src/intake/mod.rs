//! Turns each event of a conversation into an update: a mandate, a call that goes ahead, a result, an approval.

mod call;
mod fields;
mod mandate;
mod mentions;
mod result;
mod sensitive;
mod sources;
