//! The issuer's counts, for Prometheus and over OTLP. Callers and templates are named by the configuration alone.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;

type Counters = Family<Vec<(&'static str, String)>, Counter>;

#[derive(Clone, Copy)]
pub(super) enum Count {
    Minted,
    Revoked,
    Refusals,
    Reloads,
}

const SERIES: [(&str, &str); 4] = [
    ("issuer_minted", "Warrants minted, by caller and template"),
    ("issuer_revoked", "Revocations, by who asked"),
    ("issuer_refusals", "Requests that were not met, by status"),
    ("issuer_reloads", "Changes to the configuration, by outcome"),
];

pub(super) struct Metrics {
    registry: Registry,
    counters: [Counters; SERIES.len()],
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let mut registry = Registry::with_prefix("wardsmith");
        let counters = SERIES.map(|(name, help)| {
            let counters = Counters::default();
            registry.register(name, help, counters.clone());
            counters
        });
        Self { registry, counters }
    }

    pub(crate) fn count(&self, what: Count, labels: &[(&'static str, &str)]) {
        let labels: Vec<_> = labels.iter().map(|(key, value)| (*key, value.replace(['"', '\\', '\n'], "_"))).collect();
        self.counters[what as usize].get_or_create(&labels).inc();
        wardsmith_telemetry::exporter().inspect(|exporter| exporter.count(SERIES[what as usize].0, &labels));
    }

    /// In the OpenMetrics text format.
    pub(crate) fn render(&self) -> String {
        let mut text = String::new();
        // Cannot fail: the writer is memory.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
