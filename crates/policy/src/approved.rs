//! Approvals that last: which calls each covers, and what to offer a person for a held call.
//!
//! An approval stands in for the user's naming a value, for the one call that is judged. So it lifts no denial, no rule
//! that asks each time, and nothing that a secret has closed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::json;
use wardsmith_core::value::{Kind, Typed};
use wardsmith_core::{Access, Call, Effect, Role, Statement, json, words};
use wardsmith_effects::script::{Hazard, HazardKind, Party, Script};
use wardsmith_effects::{command, secrets};

use crate::context::Context;
use crate::decision::{Decision, Verdict};
use crate::draft::Origin;
use crate::effects::{Act, Effects, Target};
use crate::origin::{Origins, approval_of};
use crate::policy::Policy;
use crate::state::{Conversation, Update, Vouchers};

/// Sites on which anyone can have a repository, so that to approve the site would be to approve everybody.
const FORGES: [&str; 7] = [
    "github.com",
    "api.github.com/repos",
    "raw.githubusercontent.com",
    "gitlab.com",
    "bitbucket.org",
    "codeberg.org",
    "huggingface.co",
];
/// Each entry of an offer costs a decision to try without.
const MAX_OFFERED: usize = 24;

words! {
    /// What an entry of `approved` stands for.
    Cover {
        /// One address, link, path or id.
        Value = "values",
        /// Fetching from a host, or from under a path of it.
        Site = "sites",
        /// Fetching from a host and sending to it.
        Host = "hosts",
        Repository = "repositories",
        /// Reading and writing under a folder.
        Folder = "folders",
        /// A program with its first words, and any options after them.
        Command = "commands",
        /// Calling a tool that the request did not ask for. Its values still need their origins.
        Tool = "tools",
        /// Running code that the agent wrote, by the digest of what made it doubtful.
        Code = "code",
    }
}

/// What people have approved for good.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Approved(pub BTreeMap<Cover, BTreeSet<String>>);

/// How much besides a held call's own values an approval takes in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Width {
    #[default]
    Exact,
    /// The host, repository or folder that each value is in.
    Wide,
}

impl Approved {
    pub fn is_empty(&self) -> bool {
        self.entries().next().is_none()
    }

    pub fn entries(&self) -> impl Iterator<Item = (Cover, &str)> {
        self.0.iter().flat_map(|(cover, all)| all.iter().map(|entry| (*cover, entry.as_str())))
    }
}

impl<T: Into<String>> FromIterator<(Cover, T)> for Approved {
    fn from_iter<I: IntoIterator<Item = (Cover, T)>>(entries: I) -> Self {
        let mut all = Self::default();
        entries.into_iter().for_each(|(cover, entry)| _ = all.0.entry(cover).or_default().insert(entry.into()));
        all
    }
}

impl Policy {
    /// The least that a person could approve for good, at this width, to let a held call through. `None` if nothing does.
    pub fn offer(&self, call: &Call, conversation: &Conversation, context: &Context, width: Width) -> Option<Approved> {
        let place = conversation.authority.place.as_ref();
        let list = |effects: &Effects| candidates(&Origins::new(self, conversation, effects, context.language), width);
        let mut entries = self.with_effects(call, place, context, list).ok().filter(|all| all.len() <= MAX_OFFERED)?;
        let passes = |entries: &[(Cover, String)]| {
            let standing = context.standing.into_iter().flat_map(Approved::entries);
            let all = standing.chain(entries.iter().map(|(cover, entry)| (*cover, entry.as_str()))).collect();
            self.decide(call, conversation, &Context { standing: Some(&all), ..*context }).is_allowed()
        };
        if !passes(&entries) {
            return None;
        }
        // The widest come last, and are the first to be done without.
        for at in (0..entries.len()).rev() {
            let entry = entries.remove(at);
            if !passes(&entries) {
                entries.insert(at, entry);
            }
        }
        Some(entries.into_iter().collect()).filter(|offer: &Approved| !offer.is_empty())
    }

    /// The conversation in which to judge a held call again, if a lasting approval covers any of it.
    pub(crate) fn with_approvals(
        &self,
        decision: &Decision,
        origins: &Origins,
        context: &Context,
    ) -> Option<Conversation> {
        let given = || self.draft.approved.entries().chain(context.standing.into_iter().flat_map(Approved::entries));
        given().next().filter(|_| decision.verdict == Verdict::Ask)?;
        let is_listed = |cover: Cover, name: &str| given().any(|entry| entry == (cover, name));
        let (effects, mut update) = (origins.effects, Update::default());
        let is_covered = |target: &Target| given().any(|(cover, entry)| covers(cover, entry, target, effects));
        let mut vouch = |value: &Typed| update.authority.vouch(value, Vouchers::APPROVED);
        effects.targets.iter().filter(|target| is_covered(target)).for_each(|target| vouch(&target.value));

        let hazards = effects.scripts.iter().flat_map(|(_, script)| &script.hazards);
        let hazards = hazards.filter(|hazard| can_last(hazard) && is_listed(Cover::Command, &hazard.form));
        hazards.for_each(|hazard| vouch(&Typed::new(Kind::Code, &hazard.form)));
        let forms = forms(effects).filter(|forms| forms.iter().all(|form| is_listed(Cover::Command, form)));
        if forms.as_ref().is_some_and(|forms| !forms.is_empty()) {
            effects.runs().for_each(|run| vouch(&approval_of(run)));
        }
        // A command is as good as asked for when all that it does is approved.
        let is_settled = |target: &Target| match target.file() {
            Some(file) if file.access == Access::Write => origins.is_at_work(file),
            Some(file) => file.access != Access::Delete,
            None => matches!(target.act, Act::Mention),
        };
        let is_spelled_out = effects.statements.iter().all(|(_, kind)| *kind == Statement::Select)
            && effects.targets.iter().all(|target| is_settled(target) || is_covered(target));
        let tool = effects.tool.definition.name();
        let is_any = forms.is_some_and(|forms| !forms.is_empty() || effects.targets.iter().any(is_covered));
        if (effects.is_runner && is_any && is_spelled_out) || is_listed(Cover::Tool, tool) {
            vouch(&Typed::new(Kind::Tool, tool));
        }
        let planted = origins.planted_runs().into_iter().map(|planted| planted.cause);
        let planted = planted.filter(|cause| is_listed(Cover::Code, &name_of(cause)));
        update.authority.values.extend(planted.map(|cause| (cause, Vouchers::APPROVED)));

        (!update.is_empty()).then(|| {
            let mut lifted = Conversation { authority: origins.authority.clone(), exposure: origins.exposure.clone() };
            for (value, by) in &update.authority.values {
                *lifted.authority.values.entry(*value).or_default() |= *by;
            }
            lifted
        })
    }
}

/// All that might have to be approved, narrowest first. No credential is among it, since an approval is shown and kept.
fn candidates(origins: &Origins, width: Width) -> Vec<(Cover, String)> {
    let effects = origins.effects;
    let targets = effects.targets.iter().filter(|target| target.argument.spec.role != Role::Credential);
    let of_target = |target: &Target| {
        let exact = (Cover::Value, target.file().map_or(&*target.value.text, |file| file.path.as_str()).to_owned());
        wider(target, effects).filter(|_| width == Width::Wide).unwrap_or(exact)
    };
    let mut all: Vec<_> = targets.filter(|target| origins.of(target) < Origin::Request).map(of_target).collect();
    all.extend(origins.planted_runs().iter().map(|planted| (Cover::Code, name_of(&planted.cause))));
    all.extend(forms(effects).into_iter().flatten().map(|form| (Cover::Command, form)));
    all.extend(effects.scripts.is_empty().then(|| (Cover::Tool, effects.tool.definition.name().to_owned())));
    all.retain(|(cover, entry)| *cover == Cover::Code || (entry.len() <= 512 && secrets::find(entry).is_empty()));
    all.sort();
    all.dedup();
    all
}

/// The host, repository or folder that a target is in.
fn wider(target: &Target, effects: &Effects) -> Option<(Cover, String)> {
    let text = &target.value.text;
    let entry = match (target.file(), repository(effects)) {
        _ if target.value.kind == Kind::Link => {
            let rest = FORGES.iter().find_map(|forge| text.strip_prefix(forge)?.strip_prefix('/'));
            let own = rest.map(|rest| rest.split('/').take(2).collect::<Vec<_>>().join("/").len());
            let place = rest.zip(own).map(|(rest, own)| text[..text.len() - rest.len() + own].to_owned());
            let cover = if place.is_some() { Cover::Repository } else { Cover::Host };
            (if only_fetches(target, effects) { Cover::Site } else { cover }, place.unwrap_or(target.value.site().text))
        }
        (_, Some(repository)) => (Cover::Repository, repository),
        (Some(file), None) => {
            let folder = file.path.as_str().rsplit_once('/')?.0;
            let is_anyones = folder.rsplit('/').nth(1).is_some_and(|homes| matches!(homes, "home" | "Users"));
            let is_home = is_anyones || effects.start.home.as_ref().is_some_and(|home| is_under(home.as_str(), folder));
            (Cover::Folder, (folder.rfind('/').is_some_and(|at| at > 0) && !is_home).then(|| folder.to_owned())?)
        }
        (None, None) => return None,
    };
    covers(entry.0, &entry.1, target, effects).then_some(entry)
}

/// Only a value that was approved by itself may be deleted, paid or given access.
fn covers(cover: Cover, entry: &str, target: &Target, effects: &Effects) -> bool {
    let (value, file) = (&target.value, target.file());
    let is_grave = [Effect::Destroy, Effect::Pay, Effect::Grant].into_iter().any(|effect| effects.has(effect));
    let is_link_under = value.kind == Kind::Link && is_under(&value.text, entry);
    match cover {
        Cover::Value => {
            file.map_or_else(|| value.text == entry || *value == Typed::of(entry), |file| file.path.as_str() == entry)
        }
        _ if is_grave => false,
        Cover::Site => is_link_under && only_fetches(target, effects),
        Cover::Host => is_link_under,
        Cover::Repository if value.kind == Kind::Link => is_link_under,
        Cover::Repository => {
            let is_its_own = match target.act {
                Act::Address => entry.eq_ignore_ascii_case(&value.text) || is_repository_argument(target),
                Act::Name | Act::File(_) => effects.is_remote() && target.argument.spec.role != Role::Credential,
                Act::Open | Act::Mention | Act::Install => false,
            };
            is_its_own && repository(effects).is_some_and(|own| own.eq_ignore_ascii_case(entry))
        }
        Cover::Folder => file.is_some_and(|file| file.path.readings().all(|path| is_under(path, entry))),
        Cover::Command | Cover::Tool | Cover::Code => false,
    }
}

fn is_under(text: &str, start: &str) -> bool {
    let rest = text.strip_prefix(start.trim_end_matches('/')).filter(|_| !start.is_empty());
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn only_fetches(target: &Target, effects: &Effects) -> bool {
    matches!(target.act, Act::Open) && !effects.is_critical(target) && !effects.has(Effect::Send)
}

fn is_repository_argument(target: &Target) -> bool {
    matches!(target.argument.name.as_str(), "owner" | "repo" | "repository")
}

/// The one `owner/name` that a call is about: by its arguments, or as its command names it.
fn repository(effects: &Effects) -> Option<String> {
    let given = |name: &str| effects.arguments[name].as_str().filter(|_| effects.is_remote());
    let mut places =
        effects.contacts().filter_map(|to| if let Party::Place(name) = &to.party { Some(name) } else { None });
    let name = match (given("owner"), given("repo").or(given("repository"))) {
        (Some(owner), Some(name)) => format!("{owner}/{name}"),
        (_, Some(name)) => name.to_owned(),
        _ => places.next().filter(|first| places.all(|other| other == *first))?.text.clone(),
    };
    (name.matches('/').count() == 1).then_some(name)
}

/// The forms that must all be approved for a call's commands to be. `None` if one of them has no form that can last.
fn forms(effects: &Effects) -> Option<Vec<String>> {
    let mut all = Vec::new();
    for (_, script) in &effects.scripts {
        for (at, words) in script.commands.iter().enumerate() {
            // What `env` or `timeout` runs comes next in the list.
            let wraps =
                script.commands.get(at + 1).is_some_and(|next| next.len() < words.len() && words.ends_with(next));
            let alone = command::read_words(words, &effects.start);
            if !alone.hazards.iter().all(can_last) {
                return None;
            }
            all.extend(alone.hazards.iter().map(|hazard| hazard.form.clone()));
            if alone.hazards.is_empty() && !wraps && acts(&alone) {
                all.push(form_of(words)?);
            }
        }
    }
    Some(all)
}

/// Whether a command does anything that its files and hosts do not show.
fn acts(script: &Script) -> bool {
    !script.runs.is_empty() || script.contacts.iter().any(|to| to.sends && !matches!(to.party, Party::Host(_)))
}

/// A command's words as far as the first option that follows an operand: `cargo test`, `python -m pytest`.
fn form_of(words: &[String]) -> Option<String> {
    let is_plain = |word: &&String| word.chars().all(|c| c.is_alphanumeric() || "-_./:@=+~".contains(c));
    let plain: Vec<&str> = words.iter().take_while(is_plain).map(String::as_str).collect();
    let is_option = |at: &usize| plain[*at].starts_with('-');
    let operand = (1..plain.len()).find(|at| !is_option(at)).unwrap_or(plain.len());
    let end = (operand..plain.len()).find(is_option).unwrap_or(plain.len());
    (end > 0).then(|| plain[..end].join(" "))
}

/// The form `curl | sh` or `sudo` says nothing of what it will do the next time.
fn can_last(hazard: &Hazard) -> bool {
    matches!(hazard.kind, HazardKind::Discard | HazardKind::Rewrite | HazardKind::Destroy | HazardKind::Release)
}

fn name_of(cause: &impl Serialize) -> String {
    json::digest(&json!(cause))[..32].to_owned()
}
