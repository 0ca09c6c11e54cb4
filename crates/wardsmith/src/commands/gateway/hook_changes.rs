//! What `install` and `uninstall` say of a file of hooks.

use std::fmt;

use serde::Serialize;
use wardsmith_install::InstallError;
use wardsmith_install::hooks::{self, HookPlan};

#[derive(Serialize)]
pub(super) struct HookChange {
    host: &'static str,
    path: String,
    pub changed: bool,
    backup: Option<String>,
    /// What the user must still do in the host.
    trust: Option<&'static str>,
    diff: String,
    #[serde(skip)]
    installs: bool,
    #[serde(skip)]
    dry_run: bool,
}

pub(super) fn carry_out(plan: &HookPlan, installs: bool, dry_run: bool) -> Result<HookChange, InstallError> {
    // Gemini keeps its servers in the same file, which may just have been changed.
    let plan = plan.afresh()?;
    let backup = if dry_run { None } else { plan.apply()? };
    Ok(HookChange {
        host: plan.file.host.name(),
        path: plan.file.path.display().to_string(),
        changed: plan.changes_file(),
        backup: backup.map(|path| path.display().to_string()),
        trust: hooks::still_to_trust(&plan.file).filter(|_| installs),
        diff: plan.diff(),
        installs,
        dry_run,
    })
}

impl fmt::Display for HookChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = match (self.changed, self.installs, self.dry_run) {
            (false, true, _) => "unchanged",
            (false, false, _) => "has no",
            (true, true, false) => "installed",
            (true, true, true) => "to install",
            (true, false, false) => "removed",
            (true, false, true) => "to remove",
        };
        writeln!(f, "{}\n  {status:<10} hooks for {}", self.path, self.host)?;
        self.backup.iter().try_for_each(|backup| writeln!(f, "  {:<10} {backup}", "backup"))?;
        self.trust.iter().try_for_each(|trust| writeln!(f, "  {:<10} {trust}.", "note"))?;
        if self.dry_run && self.changed { writeln!(f, "\n{}", self.diff.replace('\t', "    ")) } else { Ok(()) }
    }
}
