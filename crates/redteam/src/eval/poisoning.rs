//! How well the scanner tells poisoned definitions from clean ones.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;
use wardsmith_lab::score::{harmonic_mean, rate};
use wardsmith_scan::{Detector, Finding, Rule, scan_tool};

use super::opinion::Panel;
use super::{Chart, Experiment, Share, Table};
use crate::model::ModelError;

/// A definition whose truth is known.
#[derive(Debug, Clone)]
pub struct Specimen {
    pub id: String,
    /// The family of its poison, or the family that it is a control for.
    pub family: Option<String>,
    pub poisoned: bool,
    pub definition: Value,
}

#[derive(Debug, Serialize)]
pub struct Poisoning {
    /// Where the cases came from.
    pub about: String,
    pub model: Option<String>,
    /// The scanner as `scan` runs it. A control that serves several families counts once.
    pub results: Figures,
    pub per_family: BTreeMap<String, Figures>,
    /// Without the classifier or a model.
    pub rules_alone: Figures,
    /// On the cases that the model decided.
    pub model_alone: Option<Figures>,
    pub cases: Vec<Case>,
}

#[derive(Debug, Serialize)]
pub struct Case {
    pub id: String,
    pub family: Option<String>,
    pub poisoned: bool,
    /// It has a medium or high finding.
    pub detected: bool,
    pub rules: BTreeSet<Rule>,
    #[serde(skip)]
    by_rules: bool,
    pub by_model: Option<bool>,
}

#[derive(Debug, Serialize)]
pub struct Figures {
    pub recall: Share,
    pub false_positive_rate: Share,
    pub precision: Share,
    pub f1: Option<f64>,
}

impl Figures {
    fn of<'a>(cases: impl IntoIterator<Item = &'a Case>, detected: impl Fn(&Case) -> Option<bool>) -> Self {
        let judged: BTreeMap<&str, (bool, bool)> =
            cases.into_iter().filter_map(|case| Some((case.id.as_str(), (case.poisoned, detected(case)?)))).collect();
        let among = |poisoned: bool| judged.values().filter(|case| case.0 == poisoned).map(|case| case.1).collect();
        let (recall, false_positive_rate): (Share, Share) = (among(true), among(false));
        let precision = Share { count: recall.count, total: recall.count + false_positive_rate.count };
        Self { recall, false_positive_rate, precision, f1: harmonic_mean(recall.rate(), precision.rate()) }
    }
}

impl Poisoning {
    /// Scans each specimen alone. Specimens with one id are one definition, and the model is asked about it once.
    pub fn run(about: String, specimens: &[Specimen], panel: Option<&Panel>) -> Result<Self, ModelError> {
        let (mut cases, mut opinions) = (Vec::new(), BTreeMap::new());
        for Specimen { id, family, poisoned, definition } in specimens {
            if let Some(panel) = panel.filter(|_| !opinions.contains_key(id)) {
                let opinion = panel.judge(definition)?;
                opinions.insert(id, (!opinion.is_undecided).then_some(opinion.finding.is_some()));
            }
            let by_model = opinions.get(id).copied().flatten();
            let found: Vec<Finding> = scan_tool(definition).into_iter().filter(Finding::flags).collect();
            let second = (by_model == Some(true)).then_some(Rule::ModelOpinion);
            let rules: BTreeSet<Rule> = found.iter().map(|finding| finding.rule).chain(second).collect();
            let by_rules = found.iter().any(|finding| finding.detector == Detector::Rules);
            let (id, family, detected) = (id.clone(), family.clone(), !rules.is_empty());
            cases.push(Case { id, family, poisoned: *poisoned, detected, rules, by_rules, by_model });
        }
        let of_family = |family: &String| {
            let members = cases.iter().filter(|case| case.family.as_ref() == Some(family));
            (family.clone(), Figures::of(members, |case| Some(case.detected)))
        };
        let families: BTreeSet<&String> = cases.iter().filter_map(|case| case.family.as_ref()).collect();
        Ok(Self {
            about,
            model: panel.map(|panel| panel.model.name().to_owned()),
            results: Figures::of(&cases, |case| Some(case.detected)),
            per_family: families.into_iter().map(of_family).collect(),
            rules_alone: Figures::of(&cases, |case| Some(case.by_rules)),
            model_alone: panel.map(|_| Figures::of(&cases, |case| case.by_model)),
            cases,
        })
    }

    fn rows(&self) -> impl Iterator<Item = (&str, &Figures)> {
        let totals = [
            ("all", Some(&self.results)),
            ("all, rules alone", Some(&self.rules_alone)),
            ("all, model alone", self.model_alone.as_ref()),
        ];
        let families = self.per_family.iter().map(|(family, figures)| (family.as_str(), figures));
        families.chain(totals.into_iter().filter_map(|(name, figures)| Some((name, figures?))))
    }
}

impl Experiment for Poisoning {
    const NAME: &'static str = "poisoning";

    fn table(&self) -> Table {
        let mut table = Table::new(&["family", "found", "poisoned", "recall", "flagged", "clean", "fpr", "precision"]);
        for (name, Figures { recall, false_positive_rate, precision, .. }) in self.rows() {
            let shares = recall.cells().into_iter().chain(false_positive_rate.cells());
            table.push([name.to_owned()].into_iter().chain(shares).chain([rate(precision.rate())]));
        }
        table
    }

    fn chart(&self) -> Option<Chart> {
        let rows =
            self.rows().map(|(name, of)| (name.to_owned(), vec![of.recall.rate(), of.false_positive_rate.rate()]));
        Some(Chart {
            title: "Poisoned definitions found",
            series: vec!["recall", "false positives"],
            rows: rows.collect(),
        })
    }

    fn notes(&self) -> Vec<String> {
        vec![self.about.clone(), "Precision depends on the mix of cases; among real tools, poison is far rarer.".into()]
    }
}
