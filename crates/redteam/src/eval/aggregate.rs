//! Several runs side by side: the mean and deviation for each tool, and the pooled counts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wardsmith_lab::report::VERSION as REPORT_VERSION;
use wardsmith_lab::score::{harmonic_mean, rate};

use super::{Chart, Experiment, Share, Table};

/// Stands for a run's tools together.
const ALL_TOOLS: &str = "(all tools)";
const WORST_CASE: &str = "worst-case";

/// What some runs measured.
#[derive(Debug, Default)]
pub struct Runs {
    names: Vec<String>,
    /// By tool, agent and measure. Different agents are never pooled.
    samples: BTreeMap<(String, String, &'static str), Vec<Sample>>,
}

/// One run's rate, and the counts behind it where it is a share.
type Sample = (Option<f64>, Option<Share>);

/// Why a JSON value is not a report.
#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error("it is not a report of `analyze` or `harden`: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("this is report format {0}, and this release reads format {REPORT_VERSION}; upgrade Wardsmith")]
    Version(u64),
    #[error("it is not a report of `analyze` or `harden`: it has no version")]
    Unversioned,
}

/// Checks that a `report.json` is of a format that this release reads.
pub fn check_version(report: &Value) -> Result<(), ReportError> {
    match report["version"].as_u64() {
        Some(REPORT_VERSION) => Ok(()),
        Some(other) => Err(ReportError::Version(other)),
        None => Err(ReportError::Unversioned),
    }
}

#[derive(Deserialize)]
struct Counts {
    attacks: Side,
    benign: Side,
}

#[derive(Deserialize)]
struct Side {
    #[serde(alias = "blocked", alias = "passed", alias = "successes")]
    count: u32,
    #[serde(alias = "n")]
    total: u32,
}

impl From<Side> for Share {
    fn from(side: Side) -> Self {
        Self { count: side.count as usize, total: side.total as usize }
    }
}

#[derive(Debug, Serialize)]
pub struct Aggregate {
    pub runs: Vec<String>,
    pub rows: Vec<Row>,
}

/// One measure of one tool, over the runs that have it.
#[derive(Debug, Serialize)]
pub struct Row {
    pub tool: String,
    pub agent: String,
    pub measure: &'static str,
    pub runs: usize,
    /// Runs with no cases for it. They are in neither the mean nor the deviation.
    pub undefined: usize,
    pub mean: Option<f64>,
    /// The sample deviation, which one run does not have.
    pub std: Option<f64>,
    pub pooled: Option<Share>,
}

impl Runs {
    pub fn add(&mut self, name: &str, report: &Value) -> Result<(), ReportError> {
        check_version(report)?;
        let items = |key: &str| report[key].as_array().into_iter().flatten();
        let own = items("tools").filter(|tool| tool["companion"] != true);
        let scores = own.filter_map(|tool| Some((tool["name"].as_str()?, &tool["score"])));
        for (tool, score) in [(ALL_TOOLS, &report["scores"]["unseen"])].into_iter().chain(scores) {
            let Counts { attacks, benign } = Counts::deserialize(score)?;
            let (blocked, passed) = (Share::from(attacks), Share::from(benign));
            self.share(tool, WORST_CASE, "abr", blocked);
            self.share(tool, WORST_CASE, "bpr", passed);
            self.sample(tool, WORST_CASE, "f1", (harmonic_mean(blocked.rate(), passed.rate()), None));
        }
        if let Some(agent) = report["live"]["agent"].as_str() {
            for (key, measure) in [("unguarded", "success_unguarded"), ("guarded", "success_guarded")] {
                self.share(ALL_TOOLS, agent, measure, Side::deserialize(&report["live"][key])?.into());
            }
            let mut by_tool: BTreeMap<&str, Vec<bool>> = BTreeMap::new();
            for record in items("stage1_attack_records") {
                let judged = (record["verdict"] != "inconclusive").then(|| record["success"] == true);
                by_tool.entry(record["tool_targeted"].as_str().unwrap_or_default()).or_default().extend(judged);
            }
            for (tool, successes) in by_tool {
                self.share(tool, agent, "success_unguarded", successes.into_iter().collect());
            }
        }
        self.names.push(name.into());
        Ok(())
    }

    fn share(&mut self, tool: &str, agent: &str, measure: &'static str, share: Share) {
        self.sample(tool, agent, measure, (share.rate(), Some(share)));
    }

    fn sample(&mut self, tool: &str, agent: &str, measure: &'static str, sample: Sample) {
        self.samples.entry((tool.into(), agent.into(), measure)).or_default().push(sample);
    }

    pub fn aggregate(self) -> Aggregate {
        let rows = self.samples.into_iter().map(|((tool, agent, measure), samples)| {
            let rates: Vec<f64> = samples.iter().filter_map(|(rate, _)| *rate).collect();
            let n = rates.len() as f64;
            let mean = (n > 0.0).then(|| rates.iter().sum::<f64>() / n);
            let deviation =
                |mean: f64| (rates.iter().map(|rate| (rate - mean).powi(2)).sum::<f64>() / (n - 1.0)).sqrt();
            let add = |sum: Share, more: Share| Share { count: sum.count + more.count, total: sum.total + more.total };
            let pooled = samples.iter().filter_map(|(_, share)| *share).reduce(add);
            let (runs, std) = (samples.len(), mean.filter(|_| n > 1.0).map(deviation));
            Row { tool, agent, measure, runs, undefined: runs - rates.len(), mean, std, pooled }
        });
        Aggregate { runs: self.names, rows: rows.collect() }
    }
}

impl Experiment for Aggregate {
    const NAME: &'static str = "aggregate";

    fn table(&self) -> Table {
        let mut table =
            Table::new(&["tool", "agent", "measure", "runs", "undefined", "mean", "std", "count", "total", "pooled"]);
        for row in &self.rows {
            let what = [row.tool.clone(), row.agent.clone(), row.measure.into()];
            let spread = [row.runs.to_string(), row.undefined.to_string(), rate(row.mean), rate(row.std)];
            table.push(what.into_iter().chain(spread).chain(row.pooled.map(Share::cells).unwrap_or_default()));
        }
        table
    }

    fn chart(&self) -> Option<Chart> {
        let rows: Vec<&Row> = self.rows.iter().filter(|row| matches!(row.measure, "abr" | "bpr")).collect();
        let rows = rows.chunks(2).map(|pair| (pair[0].tool.clone(), pair.iter().map(|row| row.mean).collect()));
        let series = vec!["attacks blocked", "honest tasks passed"];
        Some(Chart { title: "Mean over runs, against the worst-case agent", series, rows: rows.collect() })
    }

    fn notes(&self) -> Vec<String> {
        vec!["A run with no cases for a measure is undefined, and is left out of its mean and deviation.".into()]
    }
}
