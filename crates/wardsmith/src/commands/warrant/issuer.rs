//! `issuer`: serves until it is told to stop.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use wardsmith_issuer::{Config, Issuer};
use wardsmith_service::Listener;
use wardsmith_telemetry::Telemetry;

use crate::commands::gateway::process::{self, LogFormat};
use crate::exit::{Failure, Finished, Outcome};

const MAX_CONNECTIONS: usize = 4096;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith issuer --config issuer.yaml --port 8750")]
pub(crate) struct Serve {
    /// Names the root key, the callers and their templates
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
    /// A SQLite file, or a redis:// URL that replicas share, in place of the configuration's `state`
    #[arg(long, value_name = "PATH_OR_URL", env = "WARDSMITH_ISSUER_STATE", hide_env_values = true)]
    state: Option<String>,
    /// 0 picks a free one
    #[arg(long, default_value_t = 8750)]
    port: u16,
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,
    /// Listen beyond loopback without `tls`, where a proxy or a mesh already encrypts the way
    #[arg(long)]
    danger_plain_http: bool,
}

impl Serve {
    pub(crate) fn run(self) -> Outcome {
        let config = Config::load(&self.config, self.state.as_deref()).map_err(Failure::input)?;
        let tls = config.tls.clone();
        if !self.host.is_loopback() && tls.is_none() && !self.danger_plain_http {
            let why = "callers' tokens would cross the network in the clear; give `tls`, or see --danger-plain-http";
            return Err(Failure::input(why));
        }
        process::start_logs(LogFormat::Json);
        let issuer = Issuer::open(config).map_err(Failure::unfinished)?;
        let _telemetry = Telemetry::start("wardsmith-issuer", &process::replica_name());
        process::runtime(true)?.block_on(async {
            let stop = process::stop_signal()?;
            let listener = Listener::bind(SocketAddr::new(self.host, self.port), tls.as_ref(), MAX_CONNECTIONS).await;
            let listener = listener.map_err(Failure::unfinished)?;
            eprintln!("signing as {}\nlistening on {}", issuer.root(), listener.url());
            issuer.serve(listener, stop).await.map(|()| Finished::Done).map_err(Failure::unfinished)
        })
    }
}
