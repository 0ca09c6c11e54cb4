//! Counts for Prometheus, and for an exporter. No label takes its value from a call, so callers cannot multiply the series.

use std::sync::OnceLock;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::audit::Entry;

type Counters<const N: usize> = Family<[(&'static str, String); N], Counter>;

/// Takes counts and audit entries elsewhere as well. It must not block, and cannot fail a call.
pub trait Exporter: Sync {
    fn count(&self, name: &'static str, labels: &[(&'static str, String)]);
    fn set(&self, name: &'static str, value: i64);
    fn time(&self, name: &'static str, took: Duration);
    /// The id of the trace that the running code is part of.
    fn trace_id(&self) -> Option<String>;
    fn audited(&self, entry: &Entry);
}

/// A checkpoint's counts, and those of the front around it.
pub struct Metrics {
    registry: Registry,
    series: Series,
    decision_seconds: Histogram,
    exporter: OnceLock<&'static dyn Exporter>,
}

#[derive(Default)]
struct Series {
    decisions: Counters<2>,
    candidate_decisions: Counters<2>,
    faults: Counter,
    server_failures: Counters<1>,
    rejections: Counters<1>,
    reloads: Counters<2>,
    webhooks: Counters<1>,
    sessions: Gauge,
    state_lost: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        let (all, mut registry) = (Series::default(), Registry::with_prefix("wardsmith"));
        let decision_seconds = Histogram::new(exponential_buckets(0.000_025, 4.0, 9));
        registry.register("decisions", "Decisions, by verdict and gate", all.decisions.clone());
        registry.register("decision_seconds", "Time to decide, store and audit", decision_seconds.clone());
        registry.register("candidate_decisions", "Calls judged by a candidate too", all.candidate_decisions.clone());
        registry.register("faults", "Failures of the store or the audit log", all.faults.clone());
        registry.register("server_failures", "Failures to start or reach a server", all.server_failures.clone());
        registry.register("rejections", "HTTP requests turned away, by status", all.rejections.clone());
        registry.register("reloads", "Files and lists read again, by kind and outcome", all.reloads.clone());
        registry.register("webhooks", "Tries to announce a held call, by outcome", all.webhooks.clone());
        registry.register("sessions", "Open HTTP sessions", all.sessions.clone());
        registry.register("state_lost", "1 while a loss of the state waits for a person", all.state_lost.clone());
        Self { registry, series: all, decision_seconds, exporter: OnceLock::new() }
    }
}

impl Metrics {
    /// In the OpenMetrics text format.
    pub fn render(&self) -> String {
        let mut text = String::new();
        // Cannot fail: the writer is memory.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }

    pub fn export_to(&self, exporter: &'static dyn Exporter) {
        self.exporter.get_or_init(|| exporter);
    }

    pub(crate) fn exporter(&self) -> Option<&dyn Exporter> {
        self.exporter.get().copied()
    }

    pub(crate) fn count_decision(&self, entry: &Entry, took: Duration) {
        let label = |value: &Option<String>| value.clone().unwrap_or_default();
        self.count(
            "decisions",
            &self.series.decisions,
            [("decision", label(&entry.decision)), ("gate", label(&entry.gate))],
        );
        if let Some(opinion) = &entry.candidate {
            let labels = [("enforced", label(&entry.decision)), ("candidate", opinion.decision.clone())];
            self.count("candidate_decisions", &self.series.candidate_decisions, labels);
        }
        self.decision_seconds.observe(took.as_secs_f64());
        self.exporter().inspect(|exporter| exporter.time("decision_duration", took));
    }

    pub(crate) fn count_fault(&self) {
        self.series.faults.inc();
        self.exporter().inspect(|exporter| exporter.count("faults", &[]));
    }

    pub fn count_server_failure(&self, server: &str) {
        self.count(
            "server_failures",
            &self.series.server_failures,
            [("server", server.replace(['"', '\\', '\n'], "_"))],
        );
    }

    pub fn count_rejection(&self, status: u16) {
        self.count("rejections", &self.series.rejections, [("status", status.to_string())]);
    }

    /// `what` is `policy`, `config` or `revocations`.
    pub fn count_reload(&self, what: &'static str, succeeded: bool) {
        self.count("reloads", &self.series.reloads, [("what", what.into()), ("outcome", outcome(succeeded))]);
    }

    pub fn count_webhook(&self, succeeded: bool) {
        self.count("webhooks", &self.series.webhooks, [("outcome", outcome(succeeded))]);
    }

    pub fn set_sessions(&self, count: usize) {
        self.set("sessions", &self.series.sessions, i64::try_from(count).unwrap_or(i64::MAX));
    }

    pub(crate) fn set_state_lost(&self, is_lost: bool) {
        self.set("state_lost", &self.series.state_lost, is_lost.into());
    }

    fn count<const N: usize>(&self, name: &'static str, family: &Counters<N>, labels: [(&'static str, String); N]) {
        family.get_or_create(&labels).inc();
        self.exporter().inspect(|exporter| exporter.count(name, &labels));
    }

    fn set(&self, name: &'static str, gauge: &Gauge, value: i64) {
        gauge.set(value);
        self.exporter().inspect(|exporter| exporter.set(name, value));
    }
}

fn outcome(succeeded: bool) -> String {
    if succeeded { "ok" } else { "failed" }.into()
}
