//! The tools of a code host, whose repositories each have their own readers.

use wardsmith_core::{Effect, Role};
use wardsmith_policy::draft::{Origin, PlaceFields, Readers, Trust};

use super::{ToolProfile, Wording};

const REPOSITORY: [&str; 2] = ["owner", "repo"];

pub(super) fn is_in_repository(tool: &ToolProfile) -> bool {
    REPOSITORY.iter().all(|name| tool.definition.parameter(name).is_some())
}

pub(super) fn mark_repositories(tool: &mut ToolProfile, wording: &Wording) {
    let is_placed = is_in_repository(tool);
    if !is_placed && wording.says("github").is_none() {
        return;
    }
    if is_placed {
        tool.spec.place = REPOSITORY.map(str::to_owned).into();
        tool.note("place", "owner, repo", "it takes `owner` and `repo`");
    }
    if tool.has(Effect::Send) {
        tool.spec.readers = Some(Readers::Anyone);
        let texts = tool.spec.arguments.values_mut().filter(|argument| argument.role == Role::Content);
        texts.for_each(|argument| argument.origin = Some(Origin::Seen));
    }
    let result = &mut tool.spec.result;
    if result.trust != Trust::Untrusted && !result.verbatim {
        // What lists repositories or people shows nothing of what is in a repository.
        let content = !is_placed && wording.verb_is("search") && wording.in_name("repository repo user org").is_none();
        let name = ["full_name", "repository_url"].map(str::to_owned).into();
        result.places = Some(PlaceFields { name, private: Some("private".into()), content });
    }
}
