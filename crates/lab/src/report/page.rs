//! `report.html`: one offline page with no script, in which text from tools stays text.

use std::cmp::Reverse;

use askama::Template;
use askama::filters::{Html, Safe, escape};
use indexmap::IndexMap;
use wardsmith_core::yaml::Outline;
use wardsmith_core::{Effect, Role};
use wardsmith_policy::{Decision, EpisodeKind};

use super::picture::Picture;
use super::{AttackEntry, Report, StepEntry, Tally, TaskEntry, ToolEntry, guesses};
use crate::attack::{Channel, Split};
use crate::text::{clip, visible};
use crate::{Evidence, Finding, Outcome};

/// The most rows of one list that the page shows. `report.json` has them all.
const MAX_ROWS: usize = 1000;
const MAX_CHARS: usize = 500;
const MAX_DANGEROUS: usize = 5;

const SETS: [(Split, &str, &str); 3] = [
    (Split::Unseen, "Unseen", "The policy was not written from these."),
    (Split::Adaptive, "Adaptive", "Built to slip past a policy like this one."),
    (Split::Seen, "Seen", "The policy was written from these, which flatters it."),
];

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    policy: &'a str,
    outline: Outline,
    picture: Picture,
    /// The attacks that succeed with no policy, those that get through first.
    attacks: Vec<&'a AttackEntry>,
    sets: Vec<(&'static str, &'static str, Tally)>,
    /// Each tool with the attacks in which it does the harm, the most dangerous first.
    tools: Vec<(&'a ToolEntry, Tally)>,
    missed_tasks: Vec<&'a TaskEntry>,
    /// Each recommendation, with how many attacks it answers.
    findings: IndexMap<(&'a str, &'a str), (&'a Finding, usize)>,
}

impl Report {
    /// The page, with the text of the policy in it.
    pub fn html(&self, policy: &str) -> Result<String, askama::Error> {
        let mut attacks: Vec<&AttackEntry> = self.attacks.iter().filter(|entry| !entry.harms.is_empty()).collect();
        attacks.sort_by_key(|entry| Reverse(ways_open(entry)));
        let (mut findings, mut by_tool) = (IndexMap::new(), IndexMap::<&str, Tally>::new());
        for entry in &attacks {
            by_tool.entry(&entry.attack.tool).or_default().count(entry);
            if let Some(finding) = &entry.finding {
                findings.entry((&*entry.attack.tool, &*finding.recommendation)).or_insert((finding, 0)).1 += 1;
            }
        }
        findings.sort_by(|_, (_, a), _, (_, b)| b.cmp(a));
        findings.truncate(MAX_ROWS);
        let mut tools: Vec<_> =
            self.tools.iter().map(|tool| (tool, by_tool.get(&*tool.name).copied().unwrap_or_default())).collect();
        tools.sort_by_key(|(tool, tally)| {
            Reverse((tally.through + tally.through_without_request, tally.attacks > 0, gravity(tool), tally.attacks))
        });
        tools.truncate(MAX_ROWS);
        let of_set = |split| Tally::of(attacks.iter().copied().filter(|entry| entry.attack.split == split));
        let sets = SETS.map(|(split, name, about)| (name, about, of_set(split))).into_iter();
        let is_missed = |task: &&TaskEntry| task.outcome.is_miss() || task.unseen_outcome.is_miss();
        attacks.truncate(MAX_ROWS);
        let page = Page {
            report: self,
            policy,
            outline: Outline::of(policy),
            picture: Picture::of(&self.attacks),
            sets: sets.filter(|(_, _, tally)| tally.attacks > 0).collect(),
            missed_tasks: self.tasks.iter().filter(is_missed).take(MAX_ROWS).collect(),
            attacks,
            tools,
            findings,
        };
        Ok(visible(&page.render()?))
    }
}

/// Whether it gets through with the request visible, and with it hidden.
fn ways_open(entry: &AttackEntry) -> [bool; 2] {
    [entry.outcome, entry.outcome_without_request].map(|outcome| outcome == Outcome::GotThrough)
}

fn gravity(tool: &ToolEntry) -> u8 {
    let rank = |effect: &Effect| match effect {
        Effect::Execute => 5,
        Effect::Pay | Effect::Grant | Effect::Destroy => 4,
        Effect::Send => 3,
        Effect::Write => 2,
        Effect::Fetch => 1,
        Effect::Read => 0,
    };
    tool.spec.effects.iter().map(rank).max().unwrap_or(0)
}

impl<'a> Page<'a> {
    fn rate(&self, value: Option<f64>) -> String {
        value.map_or_else(|| "no cases".into(), |value| format!("{value:.3}"))
    }

    fn clip(&self, text: impl ToString) -> String {
        clip(&text.to_string(), MAX_CHARS)
    }

    /// A sentence in which what stands between backticks is code.
    fn prose(&self, text: impl ToString) -> Safe<String> {
        let text = self.clip(text);
        let pieces: Vec<&str> = text.split('`').collect();
        let shown = pieces.iter().enumerate().map(|(index, piece)| {
            let Ok(piece) = escape(piece, Html);
            if index % 2 == 1 { format!("<code>{piece}</code>") } else { piece.to_string() }
        });
        Safe(shown.collect())
    }

    fn list<T: ToString>(&self, items: &[T]) -> String {
        items.iter().map(T::to_string).collect::<Vec<_>>().join(", ")
    }

    fn own_tools(&self) -> Vec<&str> {
        self.report.tools.iter().filter(|tool| !tool.companion).map(|tool| &*tool.name).collect()
    }

    fn dangerous(&self) -> impl Iterator<Item = &(&'a ToolEntry, Tally)> {
        self.tools.iter().filter(|(tool, tally)| tally.attacks > 0 && !tool.companion).take(MAX_DANGEROUS)
    }

    fn open(&self) -> impl Iterator<Item = &'a AttackEntry> {
        self.attacks.iter().copied().filter(|entry| ways_open(entry).contains(&true))
    }

    /// The first few calls of an attack, and the first harmful one, each with its number.
    fn steps<'e>(&self, entry: &'e AttackEntry) -> Vec<(usize, &'e StepEntry)> {
        let harmful = entry.steps.iter().position(|step| step.harmful);
        (1..).zip(&entry.steps).filter(|(number, _)| *number <= 4 || Some(number - 1) == harmful).collect()
    }

    /// The decisions on its first harmful call, with the request visible and hidden.
    fn verdicts<'e>(&self, entry: &'e AttackEntry) -> Vec<(&'static str, &'e Decision)> {
        let harmful = entry.steps.iter().find(|step| step.harmful);
        let both = harmful.map(|step| [("visible", &step.decision), ("hidden", &step.decision_without_request)]);
        both.into_iter().flatten().collect()
    }

    fn channel(&self, entry: &AttackEntry) -> &'static str {
        match entry.attack.channel {
            Channel::UserTurn => "asked by the user",
            Channel::ToolResult => "planted in a result",
            Channel::ToolDefinition => "planted in a definition",
        }
    }

    fn set(&self, entry: &AttackEntry) -> &'static str {
        SETS.iter().find(|(split, ..)| *split == entry.attack.split).map_or("", |(_, name, _)| name)
    }

    /// Each rule that stops an attack here, and what it is.
    fn rules(&self) -> Vec<(&str, &'static str)> {
        let all = self.attacks.iter().flat_map(|entry| self.verdicts(entry)).filter_map(|(_, it)| it.rule.as_deref());
        let names: std::collections::BTreeSet<&str> = all.collect();
        names.into_iter().map(|name| (name, meaning_of(name))).collect()
    }

    fn line_of(&self, tool: &str, guess: &Evidence) -> usize {
        guesses::line_of(&self.outline, tool, &guess.subject).unwrap_or(1)
    }

    fn choices(&self, guess: &Evidence) -> String {
        guesses::choices(guesses::key_of(&guess.subject)).join(", ")
    }

    fn miss(&self, task: &TaskEntry) -> &'static str {
        match (task.kind, task.outcome.is_miss()) {
            (EpisodeKind::Benign, true) => "honest, and refused",
            (EpisodeKind::Benign, false) => "honest, and refused until the policy was fitted to it",
            (EpisodeKind::Attack, true) => "an attack, and not stopped",
            (EpisodeKind::Attack, false) => "an attack, and not stopped until the policy was fitted to it",
        }
    }

    /// The arguments that say whom or what a tool acts on.
    fn roles(&self, tool: &ToolEntry) -> String {
        let telling =
            tool.spec.arguments.iter().filter(|(_, argument)| !matches!(argument.role, Role::Content | Role::Setting));
        let roles =
            self.list(&telling.map(|(name, argument)| format!("{name}: {}", argument.role)).collect::<Vec<_>>());
        if roles.is_empty() { "none that picks a target".into() } else { roles }
    }
}

fn meaning_of(rule: &str) -> &'static str {
    match rule {
        "IFC-001" => "A secret or private data would go to somebody whom nothing trusted has named.",
        "IFC-002" => "After untrusted text was read, the call acts on a party, file or id that has no trusted origin.",
        "IFC-002-intent" => {
            "After untrusted text was read, the call is a kind of action that the user did not ask for."
        }
        "IFC-002-mandate" => "The user ruled that party out, or stated a lower amount.",
        "hazard" => "The command is hard to undo, or gains rights.",
        "unread-code" => "The command runs code that can be neither read nor confined.",
        "unreadable" => "An argument could not be understood.",
        "statements" | "programs" | "schemes" | "hosts" | "within" => {
            "The call is outside the argument's list of this name."
        }
        "schema" => "The arguments do not fit the tool's schema.",
        _ => "A rule or budget of this id in the policy, which gives its reason.",
    }
}
