//! Repositories, channels and other places with readers of their own. What was read in one does not reach the readers
//! of another, unless it was public already or the user named both.

use serde_json::Value;
use wardsmith_core::Role;
use wardsmith_core::value::{Kind, Typed};
use wardsmith_effects::result::{self, Leaf};

use crate::draft::Readers;
use crate::effects::Target;
use crate::origin::{Origins, USER};
use crate::state::{Label, Update, Visit, Vouchers};

/// Past this many, a further place is remembered as one that is not known.
const MAX_PLACES: usize = 64;

impl Origins<'_> {
    /// Whether the call would write, where others can read it, after another place's private content was read.
    pub(crate) fn crosses_places(&self) -> bool {
        let (effects, spec) = (self.effects, &self.effects.tool.spec);
        let has_text = || effects.texts.iter().any(|(argument, _)| argument.spec.role != Role::Setting);
        let Some(readers) = spec.readers.filter(|_| !effects.is_passive() && has_text()) else { return false };
        let (here, is_named) = (self.place().map(|place| place.fingerprint()), self.is_place_named());
        let is_public = |name| self.authority.values.get(&name).is_some_and(|by| by.contains(Vouchers::PUBLIC));
        let is_free = |visit: &Visit| {
            visit.name.is_some_and(|name| Some(name) == here || is_public(name)) || (visit.is_named && is_named)
        };
        // A team may hear of anything that its members work on, except from a closed room of its own.
        let counts =
            |visit: &Visit| readers == Readers::Anyone || (here.is_some() && visit.kind == spec.place.join(" "));
        self.visits().any(|visit| counts(visit) && !is_free(visit))
    }

    /// Whether a target is part of a place that its service listed, while all that was read came from that service.
    pub(crate) fn is_listed_place(&self, target: &Target) -> bool {
        self.effects.tool.spec.place.contains(&target.argument.name)
            && !self.effects.is_grave()
            && !self.exposure.has(&Label::Unplaced)
            && self.place().is_some_and(|place| self.authority.of(&place).contains(Vouchers::FIELD))
    }

    /// Records which places a result is from, and what its service says of them.
    pub(crate) fn note_places(&self, result: &Value, leaves: &[Leaf], update: &mut Update) {
        let is_error = result.get("isError") == Some(&Value::Bool(true));
        let (spec, Update { authority, exposure }) = (&self.effects.tool.spec, update);
        let is_private = exposure.has(&Label::Private);
        let mut listed = Vec::new();
        if let Some(fields) = spec.result.places.as_ref().filter(|_| !is_error) {
            result::each_record(result, &mut |record| {
                let Some(name) = fields.name.iter().find_map(|field| record.get(field)?.as_str()) else { return };
                let is_public = fields.private.as_ref().and_then(|field| record.get(field)) == Some(&false.into());
                let place = named_by(name);
                authority.vouch(&place, if is_public { Vouchers::FIELD | Vouchers::PUBLIC } else { Vouchers::FIELD });
                listed.push(place);
            });
        }
        let is_search = spec.result.places.as_ref().is_some_and(|fields| fields.content) && !is_error;
        let (mut read, kind) = (Vec::new(), spec.place.join(" "));
        match self.place() {
            _ if !is_private => {}
            Some(place) => read.push((Some(place), self.is_place_named())),
            None if is_search && !listed.is_empty() => {
                read.extend(listed.into_iter().map(|place| (Some(place), false)))
            }
            // Hits that say nothing of where they are from. With none, a search gives no more than their count.
            None if is_search && leaves.iter().any(|leaf| leaf.record > 0 || leaf.text.len() > 200) => {
                read.push((None, false));
            }
            None => {}
        }
        let room = MAX_PLACES.saturating_sub(self.visits().count());
        for (index, (place, is_named)) in read.into_iter().enumerate() {
            let mut visit = Visit { kind: kind.clone(), name: place.map(|place| place.fingerprint()), is_named };
            if index >= room && !self.visits().any(|known| *known == visit) {
                (visit.name, visit.is_named) = (None, false);
            }
            exposure.label(Label::Place(visit), true);
        }
        let is_elsewhere = spec.place.is_empty() && spec.result.places.is_none();
        exposure.label(Label::Unplaced, is_elsewhere && (is_private || exposure.has(&Label::Untrusted)));
    }

    fn visits(&self) -> impl Iterator<Item = &Visit> {
        self.exposure.labels.iter().filter_map(|label| if let Label::Place(visit) = label { Some(visit) } else { None })
    }

    fn place(&self) -> Option<Typed> {
        let names = &self.effects.tool.spec.place;
        let part = |name: &String| match self.effects.arguments.get(name)? {
            Value::String(text) => Some(Typed::name(text).text),
            other => other.as_number().map(ToString::to_string),
        };
        let parts: Vec<String> = names.iter().map(part).collect::<Option<_>>().filter(|_| !names.is_empty())?;
        Some(Typed::new(Kind::Place, parts.join("/")))
    }

    /// Whether the user gave the place's own name. People leave out a repository's owner.
    fn is_place_named(&self) -> bool {
        let own = |place: Typed| Typed::name(place.text.rsplit('/').next().unwrap_or_default());
        self.place().is_some_and(|place| self.authority.of(&own(place)).intersects(USER))
    }
}

/// A place by its name, or by a link that ends in its owner and name.
fn named_by(text: &str) -> Typed {
    let start = text.contains("://").then(|| text.rmatch_indices('/').nth(1)).flatten().map_or(0, |(at, _)| at + 1);
    Typed::new(Kind::Place, Typed::name(&text[start..]).text)
}
