//! Checks `approvers` and `approved`.

use wardsmith_core::{Diagnostic, matching};

use super::{Checker, Place};
use crate::approved::Cover;
use crate::draft::UnknownTools;

impl Checker<'_> {
    pub(super) fn approvals(&mut self) {
        let draft = self.draft;
        let rules = draft.rules.iter().map(|rule| &*rule.id).chain(draft.budgets.iter().map(|budget| &*budget.id));
        let rules: Vec<&str> = rules.chain(["IFC-001"]).collect();
        for (index, entry) in draft.approvers.iter().enumerate() {
            let place = Place::of("approvers").at(index);
            if entry.people.is_empty() && entry.groups.is_empty() {
                self.report::<()>(&place, Diagnostic::error("the entry names neither `people` nor `groups`"));
            }
            entry.tools.iter().for_each(|pattern| self.some_tool(&place.at("tools"), pattern));
            for rule in entry.rules.iter().filter(|rule| !rules.contains(&rule.as_str())) {
                let problem = Diagnostic::error(format!("there is no rule or budget `{rule}`"));
                self.report::<()>(&place.at("rules"), problem.suggesting(rule, rules.iter().copied()));
            }
        }
        for (cover, entry) in draft.approved.entries() {
            let place = Place::of("approved").at(cover);
            let is_site = !entry.contains("://") && !entry.starts_with("www.") && !entry.contains('*');
            let problem = match cover {
                _ if entry.trim_matches('/').trim().is_empty() => "is empty, or takes in everything",
                Cover::Site | Cover::Host | Cover::Repository if !is_site => "must have no scheme, `www.` or `*`",
                Cover::Tool => {
                    self.some_tool(&place, &entry.replace('*', "\\*"));
                    continue;
                }
                _ => continue,
            };
            self.report::<()>(&place, Diagnostic::error(format!("`{entry}` in `approved.{cover}` {problem}")));
        }
    }

    fn some_tool(&mut self, place: &Place, pattern: &str) {
        let is_known = self.draft.tools.keys().any(|name| matching::wildcard(pattern, name));
        if !is_known && self.draft.unknown_tools == UnknownTools::Deny {
            let problem = Diagnostic::error(format!("no tool of the policy's is `{pattern}`"));
            self.report::<()>(place, problem.suggesting(pattern, self.draft.tools.keys().map(String::as_str)));
        }
    }
}
