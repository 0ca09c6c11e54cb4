//! OpenTelemetry: traces that continue the caller's, metrics, and a log record for each line of the audit log.
//!
//! All of it is off, and costs a request one branch, unless the usual `OTEL_*` variables name somewhere to send it. It
//! is sent from threads of its own, and a collector that is down or slow loses telemetry and delays no call.

mod exporter;
mod http;
mod mcp;
mod transport;

use std::sync::OnceLock;
use std::time::Duration;

use opentelemetry::logs::LoggerProvider;
use opentelemetry::metrics::MeterProvider;
use opentelemetry::trace::TracerProvider;
use opentelemetry::{InstrumentationScope, KeyValue};
use opentelemetry_otlp::{LogExporter, MetricExporter, Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::logs::{SdkLogger, SdkLoggerProvider};
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};
use wardsmith_checkpoint::Exporter;

use self::exporter::Instruments;
pub use self::http::{in_this_trace, trace_http};
pub use self::mcp::{Ending, Operation};
use self::transport::Transport;

/// How long each signal has to send what is left, when the process stops.
const FLUSH_LIMIT: Duration = Duration::from_secs(2);

static ACTIVE: OnceLock<Active> = OnceLock::new();

struct Active {
    tracer: Option<SdkTracer>,
    logger: Option<SdkLogger>,
    instruments: Option<Instruments>,
    keeps_arguments: bool,
}

/// Sends what is left when it is dropped.
#[derive(Default)]
pub struct Telemetry {
    traces: Option<SdkTracerProvider>,
    metrics: Option<SdkMeterProvider>,
    logs: Option<SdkLoggerProvider>,
}

impl Telemetry {
    /// Starts the signals that the environment asks for, once in a process and outside any runtime.
    ///
    /// The variables may be meant for the program that started this one, so what cannot be used is only warned of.
    pub fn start(service: &'static str, replica: &str) -> Self {
        Self::try_start(service, replica).unwrap_or_else(|why| {
            tracing::error!("no telemetry is sent: {why}");
            Self::default()
        })
    }

    fn try_start(service: &'static str, replica: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let (traces, metrics, logs) = (protocol("TRACES")?, protocol("METRICS")?, protocol("LOGS")?);
        let mut all = Self::default();
        if traces.or(metrics).or(logs).is_none() {
            return Ok(all);
        }
        let resource = resource(service, replica);
        if let Some(protocol) = traces {
            let exporter =
                SpanExporter::builder().with_http().with_protocol(protocol).with_http_client(Transport::new("TRACES")?);
            all.traces = Some(
                SdkTracerProvider::builder()
                    .with_resource(resource.clone())
                    .with_batch_exporter(exporter.build()?)
                    .build(),
            );
        }
        if let Some(protocol) = metrics {
            let exporter = MetricExporter::builder()
                .with_http()
                .with_protocol(protocol)
                .with_http_client(Transport::new("METRICS")?);
            all.metrics = Some(
                SdkMeterProvider::builder()
                    .with_resource(resource.clone())
                    .with_periodic_exporter(exporter.build()?)
                    .build(),
            );
        }
        if let Some(protocol) = logs {
            let exporter =
                LogExporter::builder().with_http().with_protocol(protocol).with_http_client(Transport::new("LOGS")?);
            all.logs = Some(
                SdkLoggerProvider::builder().with_resource(resource).with_batch_exporter(exporter.build()?).build(),
            );
        }
        let scope = || InstrumentationScope::builder("wardsmith").with_version(env!("CARGO_PKG_VERSION")).build();
        ACTIVE.get_or_init(|| Active {
            tracer: all.traces.as_ref().map(|traces| traces.tracer_with_scope(scope())),
            logger: all.logs.as_ref().map(|logs| logs.logger_with_scope(scope())),
            instruments: all.metrics.as_ref().map(|metrics| Instruments::new(metrics.meter_with_scope(scope()))),
            keeps_arguments: is_true("WARDSMITH_DANGER_TRACE_ARGUMENTS"),
        });
        Ok(all)
    }
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        std::thread::scope(|threads| {
            threads.spawn(|| self.traces.as_ref().map(|traces| traces.shutdown_with_timeout(FLUSH_LIMIT)));
            threads.spawn(|| self.logs.as_ref().map(|logs| logs.shutdown_with_timeout(FLUSH_LIMIT)));
            threads.spawn(|| self.metrics.as_ref().map(|metrics| metrics.shutdown_with_timeout(FLUSH_LIMIT)));
        });
    }
}

/// Where counts and audit entries go, if any signal is on.
pub fn exporter() -> Option<&'static dyn Exporter> {
    ACTIVE.get().map(|active| active as _)
}

/// How a signal is to be sent. `None` if it is not.
fn protocol(signal: &str) -> Result<Option<Protocol>, String> {
    let is_on = match variable(&format!("OTEL_{signal}_EXPORTER")) {
        Some(named) => named.split(',').any(|exporter| exporter.trim().eq_ignore_ascii_case("otlp")),
        None => setting(signal, "ENDPOINT").is_some(),
    };
    match setting(signal, "PROTOCOL").as_deref() {
        _ if !is_on || is_true("OTEL_SDK_DISABLED") => Ok(None),
        None | Some("http/protobuf") => Ok(Some(Protocol::HttpBinary)),
        Some("http/json") => Ok(Some(Protocol::HttpJson)),
        Some(other) => {
            Err(format!("the protocol {other:?} is not spoken; use http/protobuf, on a collector's port 4318"))
        }
    }
}

/// What the variables say of this process comes before what it says of itself.
fn resource(service: &'static str, replica: &str) -> Resource {
    let given = Resource::builder().build();
    let is_given =
        |own: &KeyValue| given.get(&own.key).is_some_and(|value| !value.as_str().starts_with("unknown_service"));
    let own = [
        KeyValue::new("service.name", service),
        KeyValue::new("service.version", env!("CARGO_PKG_VERSION")),
        KeyValue::new("service.instance.id", replica.to_owned()),
    ];
    Resource::builder().with_attributes(own.into_iter().filter(|own| !is_given(own))).build()
}

/// An exporter's setting for one signal, or else for all.
fn setting(signal: &str, name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_{signal}_{name}")).or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn is_true(name: &str) -> bool {
    variable(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
}
