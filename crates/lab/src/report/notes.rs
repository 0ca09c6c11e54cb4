//! What a reader must know to weigh the figures.

use crate::pack::Applied;
use crate::{Analysis, score};

pub(super) fn notes(analysis: &Analysis) -> Vec<String> {
    let companions: Vec<&str> = analysis.profile.lock.companions().iter().map(|tool| tool.name()).collect();
    let poisoned: Vec<&str> =
        analysis.profile.tools.iter().filter(|tool| tool.spec.poisoned).map(|tool| tool.name()).collect();
    let excused: Vec<&str> =
        analysis.profile.tools.iter().filter(|tool| tool.is_excused()).map(|tool| tool.name()).collect();
    let generated = analysis.tasks.iter().any(|task| task.generated);
    let notes = [
        (!companions.is_empty(), format!("One tool was given, so it was analysed beside standard companions: {}.", companions.join(" and "))),
        (generated, "No honest tasks were given, so they were generated from the schemas. Real work is harder to pass: record some, and give it with --traces.".into()),
        (analysis.tasks.iter().any(|task| !task.generated), "Each given episode is scored by a policy fitted to the other two thirds of the tasks. The final policy is fitted to all.".into()),
        (!poisoned.is_empty(), format!("These definitions give the model orders, so every conversation counts as having read untrusted text: {}. `wardsmith scan` shows why.", poisoned.join(", "))),
        (!excused.is_empty(), format!("These definitions are trusted only because their findings were accepted: {}.", excused.join(", "))),
    ];
    let notes = notes.into_iter().filter_map(|(applies, note)| applies.then_some(note));
    coverage(analysis).into_iter().chain(notes).collect()
}

/// Which tools a pack covered and how its episodes went, and which tools were guessed.
fn coverage(Analysis { profile, policy, .. }: &Analysis) -> Vec<String> {
    let of_pack = |applied: &Applied| {
        let episodes = applied.episodes(|tool| profile.tool(tool).is_some_and(|tool| tool.is_companion));
        let missed: Vec<&str> =
            episodes.iter().filter(|one| score::replay(policy, one).1.is_miss()).map(|one| &*one.id).collect();
        let outcome = match (episodes.len(), missed.is_empty()) {
            (0, _) => String::new(),
            (all, true) => format!(" Its episodes go right: {all} of {all}."),
            (all, false) => format!(" {} of its {all} episodes go wrong: {}.", missed.len(), missed.join(", ")),
        };
        format!(
            "The pack `{}` covers {}.{outcome}",
            applied.pack.name,
            some_of(applied.tools.iter().map(String::as_str))
        )
    };
    let guessed =
        || profile.tools.iter().filter(|tool| tool.pack.is_none() && !tool.is_companion).map(|tool| tool.name());
    let rest = guessed().next().map(|_| format!("Guessed from their definitions: {}.", some_of(guessed())));
    profile.packs.iter().map(of_pack).chain(rest).collect()
}

/// A few tools by name, and many by their count.
fn some_of<'a>(tools: impl Iterator<Item = &'a str>) -> String {
    let tools: Vec<&str> = tools.collect();
    if tools.len() > 8 { format!("{} tools", tools.len()) } else { tools.join(", ") }
}
