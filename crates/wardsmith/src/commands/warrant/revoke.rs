//! `warrant revoke`: keep a revocation list by hand, or ask an issuer to add to its own.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde_json::json;
use wardsmith_checkpoint::WholeFile;
use wardsmith_warrant::{Chain, RevocationList, RevocationRequest, SigningKey, WarrantId};

use super::input::{self, Clock, in_file};
use crate::exit::{Failure, Finished, Outcome};

#[derive(clap::Args)]
#[command(after_help = "Revoking a warrant revokes all that come from it.

Examples:
  wardsmith warrant revoke task.warrant --key root.key --list revoked.list
  wardsmith warrant revoke --key root.key --list revoked.list    # sign it again, so that it stays fresh
  wardsmith warrant revoke task.warrant --key agent.key --request 'task finished' |
      curl --data-binary @- http://127.0.0.1:8750/v1/revocation-requests")]
pub(crate) struct Revoke {
    /// Ids, or files of chains whose last link is meant
    #[arg(value_name = "WARRANT")]
    warrants: Vec<String>,
    /// For a list, a root's private key. For a request, that of the warrant's holder or issuer
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The list to make or add to
    #[arg(long, value_name = "FILE", required_unless_present = "request")]
    list: Option<PathBuf>,
    /// Print a signed request to an issuer, for one chain's file, giving this reason
    #[arg(long, value_name = "REASON", conflicts_with = "list")]
    request: Option<String>,
    #[command(flatten)]
    clock: Clock,
}

impl Revoke {
    pub(crate) fn run(self) -> Outcome {
        let (key, now) = (input::private_key(&self.key)?, self.clock.now()?);
        match (&self.list, self.warrants.as_slice()) {
            (Some(list), _) => self.update(list, &key, now),
            (None, [file]) => {
                let chain: Chain = input::parsed(Path::new(file))?;
                let request = RevocationRequest::sign(&key, chain.leaf().id, &self.request.unwrap_or_default(), now);
                input::print(json!({"request": request.to_string(), "warrant": chain.to_string()}), Finished::Done)
            }
            (None, _) => Err(Failure::input("--request takes the file of exactly one chain")),
        }
    }

    fn update(&self, path: &Path, key: &SigningKey, now: u64) -> Outcome {
        let added: Vec<WarrantId> = self.warrants.iter().map(|given| id_of(given)).collect::<Result<_, _>>()?;
        // A refresh on a timer must not undo a revocation made at the same moment.
        let turn =
            File::options().append(true).create(true).open(path.with_added_extension("lock")).map_err(in_file(path))?;
        turn.lock().map_err(Failure::unfinished)?;

        let earlier: Option<RevocationList> = path.exists().then(|| input::parsed(path)).transpose()?;
        let mut ids = earlier.as_ref().map(|list| list.ids().clone()).unwrap_or_default();
        ids.extend(added);
        let version = earlier.map_or(1, |list| list.version().saturating_add((*list.ids() != ids).into()));
        let list = RevocationList::sign(key, ids, version, now);
        WholeFile::like_the_old(path)
            .and_then(|file| file.with(format!("{list}\n"))?.replace())
            .map_err(|cause| Failure::unfinished(format!("cannot write {}: {cause}", path.display())))?;
        input::print(format!("version {version}, {} revoked", list.ids().len()), Finished::Done)
    }
}

fn id_of(given: &str) -> Result<WarrantId, Failure> {
    match given.parse() {
        Err(cause) if given.starts_with("tnu_wrt_") => Err(Failure::input(format!("{given}: {cause}"))),
        parsed => parsed.or_else(|_| input::parsed(Path::new(given)).map(|chain: Chain| chain.leaf().id)),
    }
}
