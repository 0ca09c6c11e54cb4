//! The change to one host's file of hooks.

use std::io;
use std::path::{Path, PathBuf};

use wardsmith_checkpoint::WholeFile;
use wardsmith_effects::secrets;
use wardsmith_hook::Host;

use super::{HookFile, Installed, plugin, settings};
use crate::InstallError;
use crate::storage::{self, Backups};

/// A file's text before and after. `None` means that there is no file.
pub struct HookPlan {
    pub file: HookFile,
    command: Option<Vec<String>>,
    before: Option<String>,
    after: Option<String>,
}

impl HookFile {
    /// `None` if it has no hook of ours.
    pub fn installed(&self) -> Result<Option<Installed>, InstallError> {
        match (self.read()?, self.host) {
            (None, _) => Ok(None),
            (Some(text), Host::OpenCode) => Ok(plugin::installed(&text)),
            (Some(text), host) => settings::installed(host, &text).map_err(|why| self.unusable(why)),
        }
    }

    fn read(&self) -> Result<Option<String>, InstallError> {
        match storage::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !self.path.is_symlink() => Ok(None),
            other => other.map(Some).map_err(|error| self.unusable(error.to_string())),
        }
    }

    fn edited(&self, text: &str, command: Option<&[String]>) -> Result<Option<String>, String> {
        match self.host {
            Host::OpenCode => plugin::edited(text, command),
            host => settings::edited(host, text, command),
        }
    }

    /// The backup that gives this text, byte for byte, when the present hooks are added to it.
    fn original(&self, text: &str) -> Option<String> {
        let mut command = self.installed().ok()??.command;
        command.pop();
        Backups::of(&self.path).ok()?.newest_first().find(|old| {
            let edited = |command| self.edited(old, command).ok().flatten();
            edited(None).as_ref() == Some(old) && edited(Some(&command)).as_deref() == Some(text)
        })
    }

    fn unusable(&self, why: String) -> InstallError {
        InstallError::Unusable { path: self.path.clone(), why }
    }
}

impl HookPlan {
    /// Works out the new text, and writes nothing. `command` is the hook's words, but for the event's name; `None`
    /// takes the hooks out.
    pub fn new(file: HookFile, command: Option<&[String]>) -> Result<Self, InstallError> {
        let before = file.read()?;
        let edited = |text: &str| file.edited(text, command).map_err(|why| file.unusable(why));
        let after = match (&before, command) {
            (None, None) => None,
            (Some(text), None) => match file.original(text) {
                Some(original) => Some(original),
                // A link is the user's own doing, so what it leads to is emptied and not removed.
                None => {
                    edited(text)?.or((file.path.is_symlink() && file.host != Host::OpenCode).then(|| "{}\n".into()))
                }
            },
            (None, Some(_)) => edited("")?,
            // Starting again from the original keeps it within reach of `uninstall`.
            (Some(text), Some(_)) => edited(file.original(text).as_ref().unwrap_or(text))?,
        };
        Ok(Self { file, command: command.map(<[_]>::to_vec), before, after })
    }

    /// The same change, to the file as it is now.
    pub fn afresh(&self) -> Result<Self, InstallError> {
        Self::new(self.file.clone(), self.command.as_deref())
    }

    pub fn changes_file(&self) -> bool {
        self.before != self.after
    }

    /// The change to our own hooks, as a unified diff. The rest of the file stays, and may hold credentials.
    pub fn diff(&self) -> String {
        let ours = if self.file.host == Host::OpenCode { str::to_owned } else { settings::listing };
        let [before, after] = [&self.before, &self.after]
            .map(|text| secrets::redact_text(&text.as_deref().map(ours).unwrap_or_default()).to_string());
        let name = self.file.path.display().to_string();
        similar::TextDiff::from_lines(&before, &after).unified_diff().context_radius(2).header(&name, &name).to_string()
    }

    /// Makes the change in one step, and gives the backup of a file that was there.
    pub fn apply(&self) -> Result<Option<PathBuf>, InstallError> {
        self.write().map_err(|source| InstallError::Unwritten { path: self.file.path.clone(), source })
    }

    fn write(&self) -> io::Result<Option<PathBuf>> {
        let path = &self.file.path;
        match (&self.before, &self.after) {
            (Some(before), after) if self.changes_file() => {
                let staged = after.as_ref().map(|after| storage::stage(path, after)).transpose()?;
                let backup = Backups::of(path)?.save(before)?;
                staged.map_or_else(|| std::fs::remove_file(path), |staged| staged.commit(before))?;
                Ok(Some(backup))
            }
            (None, Some(after)) => create(path, after).map(|()| None),
            _ => Ok(None),
        }
    }
}

fn create(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    WholeFile::private(path)?.with(text)?.create()
}
