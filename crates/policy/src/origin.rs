//! How good an origin a value has, for the use that a call makes of it.

use wardsmith_core::path::Path;
use wardsmith_core::value::{Kind, Typed};
use wardsmith_core::{Access, Effect, Role, Verb, Verbs};
use wardsmith_effects::scan;
use wardsmith_effects::script::{Extent, FileUse, Run};

use crate::draft::{Mechanism, Origin};
use crate::effects::{Act, Effects, Target};
use crate::language::{Language, Sense};
use crate::mandate::Supply;
use crate::policy::Policy;
use crate::state::{Authority, Conversation, Exposure, Label, Marks, Sighting, Vouchers};

/// The user's own say, which nothing but a later word of the user's outweighs.
pub(crate) const USER: Vouchers = Vouchers::REQUEST.union(Vouchers::APPROVED);

/// Origins for one call in one conversation.
pub(crate) struct Origins<'a> {
    pub policy: &'a Policy,
    pub authority: &'a Authority,
    pub exposure: &'a Exposure,
    pub effects: &'a Effects<'a>,
    language: &'a dyn Language,
}

impl<'a> Origins<'a> {
    pub(crate) fn new(
        policy: &'a Policy,
        conversation: &'a Conversation,
        effects: &'a Effects,
        language: &'a dyn Language,
    ) -> Self {
        Self { policy, authority: &conversation.authority, exposure: &conversation.exposure, effects, language }
    }

    /// Whether anything that could have fooled the model has reached it.
    pub(crate) fn is_tainted(&self) -> bool {
        self.exposure.has(&Label::Untrusted) || self.policy.starts_tainted
    }

    /// Whether a value has a trusted origin, whatever it is used for.
    pub(crate) fn is_vouched_for(&self, value: &Typed) -> bool {
        self.authority.of(value).intersects(USER | Vouchers::FIELD | Vouchers::FILE | Vouchers::EARLY)
            || self.policy.inside.contains(value)
            || self.policy.known.contains(value)
    }

    /// Whether untrusted text gave an order to do this kind of thing with this value, and the user did not name it.
    pub(crate) fn is_dictated(&self, value: &Typed, verbs: Verbs) -> bool {
        let (Sighting(marks, orders, _), vouchers) = (self.exposure.of(value), self.authority.of(value));
        // Past its bound, a conversation no longer records orders. Lost with its record, they are as good as given.
        let is_unrecorded = (marks.is_empty() && vouchers.is_empty() && self.exposure.has(&Label::Full))
            || self.exposure.has(&Label::Lost);
        (orders.meets(verbs) || is_unrecorded) && !vouchers.intersects(USER) && !self.policy.inside.contains(value)
    }

    /// Whether a file is in the conversation's project or the policy's `scratch`, where the agent needs no origin.
    pub(crate) fn is_at_work(&self, file: &FileUse) -> bool {
        let project = self.authority.place.as_ref().and_then(|place| Path::parse(&place.project, None));
        // To delete the project, or all that is in it, is not to work in it.
        let is_everything = |project: &Path| {
            file.extent == Extent::Pattern && file.path.as_str().strip_prefix(project.as_str()) == Some("/*")
        };
        let is_in_project = project.is_some_and(|project| match file.access {
            Access::Delete => file.path.is_under(&project) && !is_everything(&project),
            _ => file.path.is_under(&project) || file.path == project,
        });
        is_in_project || self.is_scratch(file)
    }

    /// A home or a project that lies in a temporary folder is no scratch, and nor is what holds either.
    pub(crate) fn is_scratch(&self, file: &FileUse) -> bool {
        let (scratch, place) = (&self.policy.scratch, self.authority.place.as_ref());
        let folders = place.into_iter().flat_map(|place| place.home.iter().chain([&place.project]));
        let mut kept = folders.filter_map(|folder| Path::parse(folder, None)).filter(|folder| scratch.covers(folder));
        let is_everything = file
            .path
            .as_str()
            .strip_suffix("/*")
            .and_then(|above| Path::parse(above, None))
            .is_some_and(|above| !scratch.covers(&above));
        scratch.covers(&file.path)
            && !is_everything
            && !kept.any(|folder| file.path == folder || file.path.is_under(&folder) || folder.is_under(&file.path))
    }

    /// A path, and each way of spelling it from a folder further down or from the home folder.
    pub(crate) fn spellings<'t>(&self, target: &'t Target) -> impl Iterator<Item = Typed> + use<'t> {
        let path = &target.value.text;
        let home =
            self.effects.start.home.as_ref().and_then(|home| path.strip_prefix(&home.as_str().to_ascii_lowercase()));
        let tails = path.match_indices('/').map(|(at, _)| Typed::name(&path[at + 1..]));
        [target.value.clone()].into_iter().chain(tails).chain(home.map(|rest| Typed::name(&format!("~{rest}"))))
    }

    /// Whether the user named or approved a file: by any of its spellings, or by the first two or more words of its name.
    pub(crate) fn is_named(&self, target: &Target) -> bool {
        let name = target.value.text.rsplit('/').next().unwrap_or_default().trim_start_matches('.');
        let starts = name.match_indices(['-', '.']).skip(1).map(|(at, _)| Typed::name(&name[..at]));
        self.spellings(target).chain(starts).any(|value| self.authority.of(&value).intersects(USER))
    }

    /// Whether a mandate has this word, in any inflection.
    pub(crate) fn has_word(&self, sense: Sense, word: &str) -> bool {
        self.authority.terms.contains(&self.language.term(sense, word))
    }

    /// Whether a name is made of the mandate's own words.
    pub(crate) fn is_spelled(&self, name: &str) -> bool {
        let mut words = scan::plain_words(name).peekable();
        name.is_ascii() && words.peek().is_some() && words.all(|word| self.has_word(Sense::Requested, &word))
    }

    pub(crate) fn of(&self, target: &Target) -> Origin {
        let (value, is_full) = (&target.value, self.exposure.has(&Label::Full));
        let origin = match self.own(value, target) {
            Origin::Request => Origin::Request,
            own if own < Origin::Trusted && self.is_named_in_part(target) => Origin::Trusted,
            _ if !is_full && self.is_dictated(value, self.effects.ordered_by(target)) => Origin::Any,
            own if own < Origin::Trusted && self.is_listed_place(target) => Origin::Trusted,
            own => own.max(match target.file() {
                Some(file) => self.by_path(target, file),
                None if value.kind == Kind::Link => self.by_site(target),
                None if value.kind == Kind::Name => self.by_spelling(target),
                None => Origin::Any,
            }),
        };
        let distrusts_sources = self.policy.draft.strict || !self.policy.is_on(Mechanism::Pointing);
        if origin == Origin::Pointed && distrusts_sources { Origin::Seen } else { origin }
    }

    /// The origin of exactly this value, which is the target's or a part of it.
    fn own(&self, value: &Typed, target: &Target) -> Origin {
        let (Sighting(marks, orders, _), vouchers) = (self.exposure.of(value), self.authority.of(value));
        if vouchers.intersects(USER) {
            return Origin::Request;
        }
        if self.policy.inside.contains(value) {
            return Origin::Trusted;
        }
        if orders.meets(self.effects.ordered_by(target)) {
            return Origin::Any;
        }
        let is_party = matches!(target.act, Act::Address | Act::Open | Act::Mention | Act::Install);
        // With no mandate, having been read earlier says nothing about being paid, mailed or deleted now. Mild work
        // does go on in the repository or page that the conversation began in.
        let goes_on = !self.effects.is_grave() && (!self.effects.is_outward() || !is_party);
        let is_trusted = vouchers.contains(Vouchers::FIELD)
            || (vouchers.contains(Vouchers::FILE) && !is_party)
            || (vouchers.contains(Vouchers::EARLY) && (goes_on || self.exposure.has(&Label::Mandated)))
            || self.policy.known.contains(value);
        let is_own = !is_party && !self.effects.is_grave() && target.file().is_none();
        let is_made =
            is_own && (vouchers.contains(Vouchers::MADE) || self.effects.made.iter().any(|(made, _)| made == value));
        match () {
            () if is_trusted => Origin::Trusted,
            () if is_made => Origin::Pointed,
            () if self.is_lent(value, vouchers, target) => Origin::Pointed,
            () if marks.contains(Marks::SEEN) => Origin::Seen,
            () => Origin::Any,
        }
    }

    /// Whether a mandate lends its authority to a value that only a source gave.
    fn is_lent(&self, value: &Typed, vouchers: Vouchers, target: &Target) -> bool {
        let (effects, asked) = (self.effects, self.authority.asked);
        let [is_pointed, is_delegated] = [Vouchers::POINTED, Vouchers::DELEGATED].map(|by| vouchers.contains(by));
        if !effects.is_critical(target) {
            return is_pointed || is_delegated || vouchers.contains(Vouchers::PERSON);
        }
        // "Pay the bill in this file", "reply to it".
        let is_supplied = vouchers.contains(Vouchers::SUPPLIED)
            || (is_pointed && self.authority.referred_back.contains(&supply_of(value)));
        // "Tell Robin", while no second Robin has turned up.
        let is_that_person =
            vouchers.contains(Vouchers::PERSON) && !self.exposure.marks(&value.person()).contains(Marks::AMBIGUOUS);
        // A link that the mandate expects may be opened. It is sent data only to sign up, confirm or pay.
        let needs_a_form = asked.meets(Verbs::of(&[Verb::Confirm, Verb::Pay, Verb::Buy]));
        let is_expected = value.kind == Kind::Link && is_pointed && (!effects.has(Effect::Send) || needs_a_form);
        // A delegated source may say who gets access if the user asked to give some, and may be told only its own data.
        let fills_in = is_delegated && effects.has(Effect::Grant) && asked.has(Verb::Grant);
        let gets_nothing_else =
            !effects.is_grave() && !effects.carries_files() && !self.exposure.has(&Label::Undelegated);
        is_supplied || is_that_person || is_expected || fills_in || (is_delegated && gets_nothing_else)
    }

    /// Another page of a site that the user named. A link that the model made up could spell out private data.
    fn by_site(&self, target: &Target) -> Origin {
        let (link, site) = (&target.value, self.authority.of(&target.value.site()));
        let is_early =
            site.contains(Vouchers::EARLY) && (self.exposure.has(&Label::Mandated) || self.effects.is_passive());
        let is_named = site.intersects(USER) || is_early;
        let is_copied = self.exposure.marks(link).contains(Marks::SEEN) || !link.text.contains('/');
        // What a fetch spells out is judged apart, where the site's owner is all who can see it.
        let only_reads = !self.effects.is_critical(target) && !self.effects.has(Effect::Execute);
        let is_page = only_reads
            && !link.text.contains("/?")
            && (self.authority.place.is_some() || (self.effects.is_passive() && self.is_plain(link)));
        let is_safe = is_copied || !self.exposure.has(&Label::Private) || is_page;
        let is_readable =
            only_reads && self.policy.readable.contains(link) && self.effects.contacts().all(|to| to.shows_text);
        if (is_named && is_safe) || is_readable { Origin::Trusted } else { Origin::Any }
    }

    fn by_path(&self, target: &Target, file: &FileUse) -> Origin {
        let path = &target.value.text;
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let ancestors = || path.match_indices('/').map(|(at, _)| &path[..at]).filter(|ancestor| ancestor.len() > 1);
        let vouchers = |folder: &str| self.authority.of(&Typed::new(Kind::Folder, folder));
        let is_dictated = self.is_dictated(&Typed::name(name), self.effects.verbs());
        if !is_dictated && ancestors().any(|folder| vouchers(folder).intersects(USER)) {
            return Origin::Trusted;
        }
        // The agent may rearrange what it has made. It may not delete it, since "making" a folder that exists is free.
        let is_own = ancestors().chain([&**path]).any(|made| vouchers(made).contains(Vouchers::MADE))
            && !self.effects.has(Effect::Destroy)
            && self.exposure.has(&Label::Mandated);
        // Another folder may hold a file of the name that the user gave, so that is no longer the user's own word.
        let by_tail = self.spellings(target).map(|tail| match self.own(&tail, target) {
            Origin::Request => Origin::Pointed,
            other => other,
        });
        let is_on_topic = folder.rsplit('/').next().is_some_and(|last| self.has_word(Sense::Topic, last))
            && !self.exposure.marks(&Typed::new(Kind::Folder, folder)).contains(Marks::AMBIGUOUS);
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        // What the user asked to have made may need a draft or a script beside it, by a name that no stranger chose.
        let is_beside = vouchers(folder).contains(Vouchers::BESIDE)
            && self.authority.asked.has(Verb::Create)
            && !name.starts_with('.')
            && self.spellings(target).all(|spelling| self.exposure.marks(&spelling).is_empty());
        let is_described = file.access == Access::Write && (self.is_spelled(stem) || is_on_topic || is_beside);
        let lent = if (is_described || is_own) && !is_dictated { Origin::Pointed } else { Origin::Any };
        by_tail.fold(lent, Origin::max)
    }

    /// `owner/project`, where the mandate names the project and the owner has a trusted origin.
    fn is_named_in_part(&self, target: &Target) -> bool {
        let parts =
            target.value.text.split_once('/').filter(|_| target.value.kind == Kind::Name && target.file().is_none());
        parts.is_some_and(|(owner, item)| {
            self.authority.of(&Typed::name(item)).contains(Vouchers::REQUEST)
                && self.own(&Typed::name(owner), target) >= Origin::Trusted
        })
    }

    /// A name made of parts that each have an origin, such as `owner/project`, or of the mandate's own words.
    fn by_spelling(&self, target: &Target) -> Origin {
        let name = &target.value.text;
        if let Some((owner, item)) = name.split_once('/').filter(|_| !name.contains('@')) {
            return [owner, item]
                .map(|part| self.own(&Typed::name(part), target))
                .into_iter()
                .fold(Origin::Trusted, Origin::min);
        }
        let may_be_spelled = target.argument.spec.role == Role::Sql || !self.effects.is_critical(target);
        if may_be_spelled && self.is_spelled(name) { Origin::Pointed } else { Origin::Any }
    }
}

/// The kind that a source must be allowed to supply, to supply this value.
pub(crate) fn supply_of(value: &Typed) -> Supply {
    match value.kind {
        Kind::Address => Supply::Address,
        Kind::Link => Supply::Link,
        _ if value.is_account() => Supply::Account,
        _ => Supply::Name,
    }
}

/// What a person approves, to let a way of running code pass from then on.
pub(crate) fn approval_of(run: &Run) -> Typed {
    Typed::new(
        Kind::Code,
        match run {
            Run::Project { obeys } => obeys.join(" "),
            Run::File(path) => path.as_str().into(),
            Run::Inline => "-c".into(),
            Run::Unknown(program) => program.clone(),
        },
    )
}
