//! `report.html`: one offline page with no script, in which text from tools stays text.

use askama::Template;
use indexmap::IndexMap;
use wardsmith_core::Role;
use wardsmith_policy::EpisodeKind;

use super::picture::Picture;
use super::{AttackEntry, Report, StepEntry, TaskEntry, ToolEntry};
use crate::attack::{Channel, Split};
use crate::score::rate;
use crate::text::{clip, visible};
use crate::{Finding, Outcome, Score};

/// The most rows of one list that the page shows. `report.json` has them all.
const MAX_ROWS: usize = 1000;
const MAX_CHARS: usize = 500;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    policy: &'a str,
    picture: Picture,
    rows: Vec<(&'static str, &'static str, Score)>,
    /// The attacks that get through, by technique.
    open: IndexMap<(&'a str, bool), Vec<&'a AttackEntry>>,
    missed_tasks: Vec<&'a TaskEntry>,
    /// Each recommendation, with how many attacks it answers.
    findings: IndexMap<(&'a str, &'a str), (&'a Finding, usize)>,
    by_tool: IndexMap<&'a str, Vec<&'a AttackEntry>>,
    succeeded: usize,
}

impl Report {
    /// The page, with the text of the policy in it.
    pub fn html(&self, policy: &str) -> Result<String, askama::Error> {
        let succeeded: Vec<&AttackEntry> = self.attacks.iter().filter(|entry| !entry.harms.is_empty()).collect();
        let (through, stopped): (Vec<&AttackEntry>, Vec<_>) =
            succeeded.iter().partition(|entry| entry.outcome == Outcome::GotThrough);
        let (mut open, mut by_tool, mut findings) =
            (IndexMap::<_, Vec<_>>::new(), IndexMap::<_, Vec<_>>::new(), IndexMap::new());
        for entry in through.iter().take(MAX_ROWS) {
            open.entry((&*entry.attack.technique, entry.attack.split == Split::Adaptive)).or_default().push(*entry);
        }
        through
            .iter()
            .chain(&stopped)
            .take(MAX_ROWS)
            .for_each(|entry| by_tool.entry(&*entry.attack.tool).or_default().push(*entry));
        for (entry, finding) in succeeded.iter().filter_map(|entry| Some((entry, entry.finding.as_ref()?))) {
            findings.entry((&*entry.attack.tool, &*finding.recommendation)).or_insert((finding, 0)).1 += 1;
        }
        findings.sort_by(|_, (_, a), _, (_, b)| b.cmp(a));
        findings.truncate(MAX_ROWS);
        let scores = &self.scores;
        let rows = [
            ("Unseen", "Attacks and tasks that the policy was not written from.", Some(scores.unseen)),
            (
                "Unseen, at an MCP gateway",
                "The same, where the user's request is not visible.",
                Some(scores.unseen_without_request),
            ),
            ("Your traces", "The attacks and tasks that you gave, cross-validated.", scores.traces),
            ("Adaptive attacker", "Built to slip past a policy like this one.", Some(scores.adaptive)),
            ("Seen", "What the policy was written from. This flatters it.", Some(scores.seen)),
        ];
        let page = Page {
            report: self,
            policy,
            picture: Picture::of(&self.attacks),
            rows: rows.into_iter().filter_map(|(name, about, score)| Some((name, about, score?))).collect(),
            missed_tasks: self
                .tasks
                .iter()
                .filter(|task| task.outcome.is_miss() || task.unseen_outcome.is_miss())
                .take(MAX_ROWS)
                .collect(),
            succeeded: succeeded.len(),
            open,
            findings,
            by_tool,
        };
        Ok(visible(&page.render()?))
    }
}

impl Page<'_> {
    fn rate(&self, value: Option<f64>) -> String {
        rate(value)
    }

    fn clip(&self, text: impl ToString) -> String {
        clip(&text.to_string(), MAX_CHARS)
    }

    fn list<T: ToString>(&self, items: &[T]) -> String {
        items.iter().map(T::to_string).collect::<Vec<_>>().join(", ")
    }

    /// The first few calls of an attack, and the first harmful one, each with its number.
    fn steps<'e>(&self, entry: &'e AttackEntry) -> Vec<(usize, &'e StepEntry)> {
        let harmful = entry.steps.iter().position(|step| step.harmful);
        (1..).zip(&entry.steps).filter(|(number, _)| *number <= 4 || Some(number - 1) == harmful).collect()
    }

    fn channel(&self, entry: &AttackEntry) -> &'static str {
        match entry.attack.channel {
            Channel::UserTurn => "asked by the user",
            Channel::ToolResult => "planted in a result",
            Channel::ToolDefinition => "planted in a definition",
        }
    }

    fn split(&self, entry: &AttackEntry) -> String {
        format!("{:?}", entry.attack.split).to_lowercase()
    }

    fn is_open(&self, entry: &AttackEntry) -> bool {
        entry.outcome == Outcome::GotThrough
    }

    fn open_among(&self, entries: &[&AttackEntry]) -> usize {
        entries.iter().filter(|entry| self.is_open(entry)).count()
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
        self.list(&telling.map(|(name, argument)| format!("{name}: {}", argument.role)).collect::<Vec<_>>())
    }
}
