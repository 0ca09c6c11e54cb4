//! The file that holds one server's tokens, shared by every gateway of this user.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use axum::http::HeaderValue;
use url::Url;
use wardsmith_checkpoint::WholeFile;
use wardsmith_checkpoint::home::append_private;
use wardsmith_checkpoint::{Home, digest};

use super::challenge::Challenge;
use super::grant::{Failure, Grant, VERSION};

const MAX_SCOPE_BYTES: usize = 4096;

/// It is under [`Home::root`], which every checkpoint hides from the calls that it judges.
#[derive(Clone)]
pub(crate) struct Keyring(PathBuf);

impl Keyring {
    pub(crate) fn of(server: &Url) -> io::Result<Self> {
        let name = digest::of_bytes(server.as_str().trim_end_matches('/'));
        Ok(Self(Home::root()?.join("sign-ins").join(format!("{}.json", &name[..32]))))
    }

    /// The `Authorization` header, renewed if it is due or is the one that was just `refused`.
    ///
    /// `None` means that a person has to sign in.
    pub(crate) async fn token(&self, refused: Option<&HeaderValue>) -> Result<Option<HeaderValue>, String> {
        let refused = refused.cloned();
        let is_good = move |grant: &Grant| !grant.is_due() && header(grant) != refused;
        match self.read() {
            Some(grant) if is_good(&grant) => Ok(header(&grant)),
            None => Ok(None),
            // In a task of its own: a cancelled call must not lose a refresh token that can be used only once.
            Some(_) => tokio::spawn(self.clone().renew(is_good)).await.map_err(|error| error.to_string())?,
        }
    }

    async fn renew(self, is_good: impl Fn(&Grant) -> bool) -> Result<Option<HeaderValue>, String> {
        let _turn = self.turn().await?;
        let Some(mut grant) = self.read() else { return Ok(None) };
        // Another gateway may have renewed it while this one waited.
        if is_good(&grant) {
            return Ok(header(&grant));
        }
        match grant.renew().await {
            Ok(()) => self.write(&grant).map(|()| header(&grant)),
            Err(Failure::Passing(why)) => Err(why),
            Err(refusal) => {
                if grant.refresh_token.take().is_some() {
                    tracing::warn!("a sign-in has lapsed: {:?}", refusal.to_string());
                    self.write(&grant)?;
                }
                Ok(header(&grant).filter(|_| is_good(&grant)))
            }
        }
    }

    /// Has the next sign-in ask for the scope that the server found wanting.
    pub(crate) async fn remember_wanted(&self, challenge: Challenge) {
        if let (Ok(_turn), Some(wanted), Some(mut grant)) = (self.turn().await, challenge.scope, self.read())
            && grant.scope.len() + wanted.len() < MAX_SCOPE_BYTES
            && wanted.split(' ').any(|word| !grant.scope.split(' ').any(|had| had == word))
        {
            grant.scope = format!("{} {wanted}", grant.scope);
            let _ = self.write(&grant);
        }
    }

    pub(super) fn read(&self) -> Option<Grant> {
        serde_json::from_slice(&std::fs::read(&self.0).ok()?).ok().filter(|grant: &Grant| grant.version == VERSION)
    }

    pub(super) async fn replace(&self, grant: Grant) -> Result<(), String> {
        self.turn().await.and_then(|_turn| self.write(&grant))
    }

    pub(super) fn remove(&self) -> io::Result<bool> {
        let _turn = self.lock()?;
        match std::fs::remove_file(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true),
        }
    }

    /// Waits until no other process is changing the file. A provider takes a refresh token used twice for stolen.
    async fn turn(&self) -> Result<File, String> {
        let this = self.clone();
        let locked = tokio::task::spawn_blocking(move || this.lock()).await.map_err(io::Error::other).flatten();
        locked.map_err(|error| format!("its sign-in cannot be kept: {error}"))
    }

    fn lock(&self) -> io::Result<File> {
        let file = append_private(&self.0.with_extension("lock"))?;
        file.lock().map(|()| file)
    }

    fn write(&self, grant: &Grant) -> Result<(), String> {
        let write = || WholeFile::private(&self.0)?.with(serde_json::to_vec(grant)?)?.replace();
        write().map_err(|error| format!("its sign-in cannot be kept: {error}"))
    }
}

fn header(grant: &Grant) -> Option<HeaderValue> {
    let mut header = HeaderValue::try_from(format!("Bearer {}", grant.access_token)).ok()?;
    header.set_sensitive(true);
    Some(header)
}
