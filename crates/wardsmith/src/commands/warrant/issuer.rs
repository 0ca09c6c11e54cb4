//! `issuer`: serves until it is told to stop.

use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;

use tokio::net::TcpListener;
use wardsmith_issuer::{Config, Issuer};

use crate::exit::{Failure, Finished, Outcome};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith issuer --config issuer.yaml --port 8750")]
pub struct Serve {
    /// Names the root key, the callers and their templates
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
    /// 0 picks a free one
    #[arg(long, default_value_t = 8750)]
    port: u16,
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,
    /// Listen beyond loopback without TLS, where a proxy or a mesh already encrypts the way
    #[arg(long)]
    danger_plain_http: bool,
}

impl Serve {
    pub fn run(self) -> Outcome {
        if !self.host.is_loopback() && !self.danger_plain_http {
            return Err(Failure::input(
                "callers' tokens would cross the network in the clear; see --danger-plain-http",
            ));
        }
        let issuer = Issuer::open(Config::load(&self.config).map_err(Failure::input)?).map_err(Failure::unfinished)?;
        tracing_subscriber::fmt().json().flatten_event(true).with_target(false).with_writer(std::io::stderr).init();
        let serving = async {
            let listener = TcpListener::bind((self.host, self.port)).await?;
            eprintln!("signing as {}\nlistening on http://{}", issuer.root(), listener.local_addr()?);
            issuer.serve(listener).await
        };
        let served = tokio::runtime::Runtime::new().and_then(|runtime| runtime.block_on(serving));
        served
            .map(|()| Finished::Done)
            .map_err(|cause| Failure::unfinished(format!("cannot serve on {}:{}: {cause}", self.host, self.port)))
    }
}
