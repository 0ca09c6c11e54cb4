//! Counts for Prometheus. No label takes its value from a call, so callers cannot multiply the series.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::audit::Entry;

type Counters<const N: usize> = Family<[(&'static str, String); N], Counter>;

/// A checkpoint's counts, and those of the front around it.
pub struct Metrics {
    registry: Registry,
    decisions: Counters<2>,
    decision_seconds: Histogram,
    faults: Counter,
    server_failures: Counters<1>,
    rejections: Counters<1>,
    sessions: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        let (decisions, faults, server_failures, rejections, sessions) = Default::default();
        let decision_seconds = Histogram::new(exponential_buckets(0.000_025, 4.0, 9));
        let registry = Registry::with_prefix("wardsmith");
        let mut all = Self { registry, decisions, decision_seconds, faults, server_failures, rejections, sessions };
        let registry = &mut all.registry;
        registry.register("decisions", "Decisions, by verdict and gate", all.decisions.clone());
        registry.register("decision_seconds", "Time to decide, store and audit", all.decision_seconds.clone());
        registry.register("faults", "Failures of the store or the audit log", all.faults.clone());
        registry.register("server_failures", "Failures to start or reach a server", all.server_failures.clone());
        registry.register("rejections", "HTTP requests turned away, by status", all.rejections.clone());
        registry.register("sessions", "Open HTTP sessions", all.sessions.clone());
        all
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

    pub(crate) fn count_decision(&self, entry: &Entry, took: Duration) {
        let label = |value: &Option<String>| value.clone().unwrap_or_default();
        self.decisions.get_or_create(&[("decision", label(&entry.decision)), ("gate", label(&entry.gate))]).inc();
        self.decision_seconds.observe(took.as_secs_f64());
    }

    pub(crate) fn count_fault(&self) {
        self.faults.inc();
    }

    pub fn count_server_failure(&self, server: &str) {
        self.server_failures.get_or_create(&[("server", server.replace(['"', '\\', '\n'], "_"))]).inc();
    }

    pub fn count_rejection(&self, status: u16) {
        self.rejections.get_or_create(&[("status", status.to_string())]).inc();
    }

    pub fn set_sessions(&self, count: usize) {
        self.sessions.set(i64::try_from(count).unwrap_or(i64::MAX));
    }
}
