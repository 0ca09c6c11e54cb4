//! A checkpoint's counts as metrics, and its audit entries as log records and as attributes of the running span.

use std::collections::HashMap;
use std::sync::{PoisonError, RwLock};
use std::time::{Duration, SystemTime};

use opentelemetry::logs::{AnyValue, LogRecord, Logger, Severity};
use opentelemetry::metrics::{Counter, Gauge, Histogram, Meter};
use opentelemetry::trace::TraceContextExt;
use opentelemetry::{Context, KeyValue};
use opentelemetry_sdk::logs::SdkLogRecord;
use serde_json::Value;
use wardsmith_checkpoint::Exporter;
use wardsmith_checkpoint::audit::Entry;

use crate::Active;

/// In seconds. From 0.01 on, they are those that the conventions for MCP advise.
const BOUNDS: [f64; 18] =
    [0.0001, 0.0005, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1., 2., 5., 10., 30., 60., 120., 300.];

pub(crate) struct Instruments {
    meter: Meter,
    counters: Named<Counter<u64>>,
    gauges: Named<Gauge<i64>>,
    durations: Named<Histogram<f64>>,
}

/// Instruments that are made on first use.
struct Named<T>(RwLock<HashMap<&'static str, T>>);

impl<T: Clone> Named<T> {
    fn get(&self, name: &'static str, make: impl FnOnce() -> T) -> T {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(name).cloned();
        known.unwrap_or_else(|| {
            self.0.write().unwrap_or_else(PoisonError::into_inner).entry(name).or_insert_with(make).clone()
        })
    }
}

impl Instruments {
    pub(crate) fn new(meter: Meter) -> Self {
        Self {
            meter,
            counters: Named(RwLock::default()),
            gauges: Named(RwLock::default()),
            durations: Named(RwLock::default()),
        }
    }

    /// A name with no dot in it is one of our own.
    pub(crate) fn time(&self, name: &'static str, took: Duration, attributes: &[KeyValue]) {
        let full = || if name.contains('.') { name.to_owned() } else { own(name) };
        let make = || self.meter.f64_histogram(full()).with_unit("s").with_boundaries(BOUNDS.into()).build();
        self.durations.get(name, make).record(took.as_secs_f64(), attributes);
    }
}

impl Exporter for Active {
    fn count(&self, name: &'static str, labels: &[(&'static str, String)]) {
        let Some(all) = &self.instruments else { return };
        let labels: Vec<KeyValue> = labels.iter().map(|(key, value)| KeyValue::new(*key, value.clone())).collect();
        all.counters.get(name, || all.meter.u64_counter(own(name)).build()).add(1, &labels);
    }

    fn set(&self, name: &'static str, value: i64) {
        let Some(all) = &self.instruments else { return };
        all.gauges.get(name, || all.meter.i64_gauge(own(name)).build()).record(value, &[]);
    }

    fn time(&self, name: &'static str, took: Duration) {
        self.instruments.iter().for_each(|all| all.time(name, took, &[]));
    }

    fn trace_id(&self) -> Option<String> {
        Context::map_current(|now| {
            Some(now.span().span_context()).filter(|it| it.is_valid()).map(|it| it.trace_id().to_string())
        })
    }

    fn audited(&self, entry: &Entry) {
        Context::map_current(|now| {
            if entry.event == "decision" && now.span().is_recording() {
                now.span().add_event("wardsmith.decision", verdict(entry));
                now.span().set_attributes(verdict(entry));
            }
        });
        let (Some(logger), true) = (&self.logger, entry.event != "probe") else { return };
        let mut record = logger.create_log_record();
        let is_notable = entry.event == "lost" || entry.decision.as_deref().is_some_and(|decision| decision != "allow");
        let severity = if is_notable { Severity::Warn } else { Severity::Info };
        record.set_event_name(if entry.event == "decision" { "wardsmith.decision" } else { "wardsmith.audit" });
        record.set_timestamp(SystemTime::now());
        record.set_severity_number(severity);
        record.set_severity_text(severity.name());
        let words = [Some(&entry.event), entry.decision.as_ref(), entry.tool.as_ref(), entry.rule.as_ref()];
        record.set_body(words.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" ").into());
        if let Some(tool) = entry.tool.as_ref().filter(|_| entry.route.as_deref() == Some("tool")) {
            record.add_attribute("gen_ai.tool.name", tool.clone());
        }
        add_fields(&mut record, "wardsmith".into(), serde_json::to_value(entry).unwrap_or_default());
        logger.emit(record);
    }
}

fn verdict(entry: &Entry) -> Vec<KeyValue> {
    let fields = [
        ("wardsmith.decision", &entry.decision),
        ("wardsmith.gate", &entry.gate),
        ("wardsmith.rule", &entry.rule),
        ("wardsmith.tool", &entry.tool),
        ("wardsmith.caller", &entry.caller),
        ("wardsmith.approval", &entry.approval),
    ];
    fields.into_iter().filter_map(|(key, value)| Some(KeyValue::new(key, value.clone()?))).collect()
}

/// Each field under a dotted name, since a log store indexes flat attributes best.
fn add_fields(record: &mut SdkLogRecord, name: String, value: Value) {
    match value {
        Value::Object(fields) => {
            fields.into_iter().for_each(|(key, field)| add_fields(record, [&name, ".", &key].concat(), field))
        }
        Value::Array(items) => {
            let texts = items.iter().filter_map(Value::as_str).map(str::to_owned);
            record.add_attribute(name, texts.collect::<AnyValue>());
        }
        Value::String(text) => record.add_attribute(name, text),
        Value::Bool(flag) => record.add_attribute(name, flag),
        Value::Number(number) => record.add_attribute(name, number.as_i64().unwrap_or_default()),
        Value::Null => {}
    }
}

fn own(name: &str) -> String {
    format!("wardsmith.{name}")
}
