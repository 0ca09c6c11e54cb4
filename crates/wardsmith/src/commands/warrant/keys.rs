//! `warrant keygen` and `warrant pubkey`. A private key is never printed.

use std::io::ErrorKind;
use std::path::PathBuf;

use wardsmith_issuer::key_file;

use super::input::{self, in_file};
use crate::exit::{Finished, Outcome};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith warrant keygen root.key > root.pub")]
pub(crate) struct Keygen {
    /// The file to make. Only its owner can read it, and an existing file is never replaced
    file: PathBuf,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith warrant pubkey root.key")]
pub(crate) struct Pubkey {
    /// A private key's file
    file: PathBuf,
}

impl Keygen {
    pub(crate) fn run(self) -> Outcome {
        let key = key_file::create(&self.file).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => in_file(&self.file)("it exists, and a key is never replaced"),
            _ => in_file(&self.file)(error),
        })?;
        input::print(key.public(), Finished::Done)
    }
}

impl Pubkey {
    pub(crate) fn run(self) -> Outcome {
        input::print(input::private_key(&self.file)?.public(), Finished::Done)
    }
}
