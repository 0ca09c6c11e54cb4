//! What a long-running command needs: a runtime, logs, and word of when to stop.

use tokio::runtime::{Builder, Runtime};

use crate::exit::Failure;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    Json,
}

/// Sends this program's logs to standard error.
pub(crate) fn start_logs(format: LogFormat) {
    // A client that has gone may have closed standard error, which is no reason to panic.
    let logs = tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    let _ = match format {
        LogFormat::Text => logs.try_init(),
        LogFormat::Json => logs.json().flatten_event(true).try_init(),
    };
}

/// What this process is called in the audit log and in telemetry: `WARDSMITH_REPLICA`, or else its host and id.
pub(crate) fn replica_name() -> String {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    variable("WARDSMITH_REPLICA").unwrap_or_else(|| {
        let host = std::fs::read_to_string("/proc/sys/kernel/hostname").ok();
        let host = host.or_else(|| variable("HOSTNAME")).or_else(|| variable("COMPUTERNAME"));
        format!("{}/{}", host.as_deref().map_or("localhost", str::trim), std::process::id())
    })
}

/// With one client, one thread is fastest: no message has to cross to another.
pub(crate) fn runtime(many_clients: bool) -> Result<Runtime, Failure> {
    let mut builder = if many_clients { Builder::new_multi_thread() } else { Builder::new_current_thread() };
    builder.max_blocking_threads(32).enable_all().build().map_err(Failure::unfinished)
}

/// Completes on SIGINT, SIGTERM or SIGHUP. They are caught from this call on, not from the first poll.
#[cfg(unix)]
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>, Failure> {
    use tokio::signal::unix::{SignalKind, signal};
    let catch = |kind| signal(kind).map_err(Failure::unfinished);
    let mut signals = [catch(SignalKind::interrupt())?, catch(SignalKind::terminate())?, catch(SignalKind::hangup())?];
    Ok(std::future::poll_fn(move |context| {
        match signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready()) {
            true => std::task::Poll::Ready(()),
            false => std::task::Poll::Pending,
        }
    }))
}

#[cfg(not(unix))]
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>, Failure> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
