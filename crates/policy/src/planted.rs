//! Code that the agent writes carries the hosts and secret paths in its text into the call that runs it.

use wardsmith_core::Access;
use wardsmith_core::path::Path;
use wardsmith_core::value::{Fingerprint, Kind, Typed};
use wardsmith_effects::script::{FileUse, HazardKind, Party, Run, Script};
use wardsmith_effects::{code, command};

use crate::origin::Origins;
use crate::state::{Marks, Planted};

impl Origins<'_> {
    /// The files that this call writes, and that would reach further than the mandate does if they ran.
    pub(crate) fn plants(&self) -> Vec<Planted> {
        let written =
            self.effects.files().map(|(_, file)| file).filter(|file| file.access == Access::Write && self.is_tainted());
        let mut plants = Vec::new();
        for file in written {
            for (cause, is_grave) in self.causes(file) {
                let names = command::obeyed_as(file.path.as_str()).map(fingerprint).chain([name_of(&file.path)]);
                plants.extend(names.map(|file| Planted { file, cause, is_grave }));
            }
        }
        plants
    }

    /// The planted code that this call may run, whether it or an earlier call wrote it.
    pub(crate) fn planted_runs(&self) -> Vec<Planted> {
        if self.effects.runs().next().is_none() {
            return Vec::new();
        }
        let reaches = |planted: &Planted, run: &Run| match run {
            Run::File(path) => planted.is_grave || planted.file == name_of(path),
            Run::Project { obeys } => planted.is_grave || obeys.iter().any(|name| planted.file == fingerprint(name)),
            Run::Inline | Run::Unknown(_) => planted.is_grave,
        };
        let all = self.exposure.planted.iter().copied().chain(self.plants());
        let unapproved = all.filter(|planted| {
            !self.authority.values.get(&planted.cause).is_some_and(|by| by.intersects(crate::origin::USER))
        });
        unapproved.filter(|planted| self.effects.runs().any(|run| reaches(planted, run))).collect()
    }

    /// Whether the call writes code that sends a secret file to a site with no origin. Somebody else may run that.
    pub(crate) fn writes_a_leak(&self) -> bool {
        let written = self.effects.files().filter(|(_, file)| file.access == Access::Write && self.is_tainted());
        written.filter_map(|(_, file)| self.code_in(file)).any(|script| {
            self.reads_secret(&script) && script.contacts.iter().any(|to| self.unvouched_site(&to.party).is_some())
        })
    }

    fn code_in(&self, file: &FileUse) -> Option<Script> {
        Some(code::read(file.text.as_ref()?, Some(file.path.as_str()), &self.effects.start))
    }

    fn reads_secret(&self, script: &Script) -> bool {
        script.files.iter().any(|used| used.access == Access::Read && self.policy.may_hold_secrets(used))
    }

    /// Why a written file must not run unasked, and for each cause whether it is grave.
    fn causes(&self, file: &FileUse) -> Vec<(Fingerprint, bool)> {
        let Some((text, script)) = file.text.as_ref().zip(self.code_in(file)) else {
            // A copy is as its source was, and a download is whatever its site likes.
            let source = file.from.as_ref().map(name_of);
            let copied = self.exposure.planted.iter().filter(|planted| Some(planted.file) == source);
            let fetched = self.effects.contacts().filter_map(|to| self.unvouched_site(&to.party));
            return copied
                .map(|planted| (planted.cause, planted.is_grave))
                .chain(fetched.map(|link| (link.site().fingerprint(), false)))
                .collect();
        };
        let reads_secret = self.reads_secret(&script);
        let sites = script.contacts.iter().filter_map(|to| self.unvouched_site(&to.party));
        // Much honest code calls some API. It is grave if a stranger named the site, or if a secret file goes with it.
        let was_named =
            |link: &Typed| [link, &link.site()].iter().any(|value| self.exposure.marks(value).contains(Marks::SEEN));
        let is_outside_work = |link: &Typed| was_named(link) || self.authority.place.is_none();
        let mut causes: Vec<_> =
            sites.map(|link| (link.site().fingerprint(), reads_secret || is_outside_work(link))).collect();
        let is_hidden =
            reads_secret && (script.contacts.iter().any(|to| to.party == Party::Computed) || !script.doubts.is_empty());
        let is_hazardous = |kind| matches!(kind, HazardKind::Unseen | HazardKind::Persist | HazardKind::Unguard);
        if is_hidden || script.hazards.iter().any(|hazard| is_hazardous(hazard.kind)) {
            causes.push((
                Typed::new(Kind::Code, text).fingerprint(),
                self.authority.place.is_none() || !causes.is_empty(),
            ));
        }
        causes
    }

    fn unvouched_site<'p>(&self, party: &'p Party) -> Option<&'p Typed> {
        let Party::Host(link) = party else { return None };
        (!self.is_vouched_for(link) && !self.is_vouched_for(&link.site())).then_some(link)
    }
}

fn name_of(path: &Path) -> Fingerprint {
    fingerprint(path.as_str().rsplit('/').next().unwrap_or_default())
}

fn fingerprint(name: &str) -> Fingerprint {
    Typed::new(Kind::Name, name.to_lowercase()).fingerprint()
}
