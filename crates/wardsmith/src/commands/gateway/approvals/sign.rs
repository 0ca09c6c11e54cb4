//! Signs a call that its warrant holds.

use std::path::Path;

use wardsmith_checkpoint::SignError;
use wardsmith_issuer::key_file;

use super::{Person, Place, the_one};
use crate::exit::Failure;
use crate::terminal::print;

pub(super) fn give(place: &Place, person: &Person, id: &str, key: &Path) -> Result<(), Failure> {
    let (by, checkpoint) = (person.present()?, place.existing()?);
    let key = key_file::read(key).map_err(|error| Failure::input(format!("{}: {error}", key.display())))?;
    let held = the_one(checkpoint.approvals()?, id, |held| &held.id)?;
    let held = held.ok_or_else(|| Failure::input(format!("no call `{id}` is waiting; it may have expired")))?;
    if !person.agrees(&held.to_string(), "Sign an approval of this call?")? {
        return print("Left unanswered.");
    }
    match checkpoint.sign(&held, &key, &by) {
        Ok(0) => print("Signed. If the agent is not still waiting, have it make the same call within ten minutes."),
        Ok(lacking) => print(format!("Signed. It needs {lacking} more, within ten minutes.")),
        Err(SignError::Fault(fault)) => Err(fault.into()),
        Err(refused) => Err(Failure::input(refused)),
    }
}
