//! `wardsmith gateway`.

use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use wardsmith_checkpoint::{Caller, Checkpoint, PolicyFile, Receipts};
use wardsmith_gateway::{Asking, Relay, Server};
use wardsmith_issuer::key_file;
use wardsmith_service::approvals::Announcer;
use wardsmith_service::{Config, Followed, Service, note_roots};
use wardsmith_telemetry::Telemetry;
use wardsmith_warrant::{PublicKey, Verifier};

use super::fronts::{self, Plan};
use super::place::{Place, open_log};
use super::process::{self, LogFormat};
use crate::exit::{Failure, Finished, Outcome};

/// Enforce a policy in front of MCP servers, a model API or an agent
#[derive(clap::Args)]
#[command(
    group(clap::ArgGroup::new("behind").required(true).args(["command", "mcp_url", "servers", "model_upstream", "agent_endpoint"])),
    group(clap::ArgGroup::new("listens").multiple(true).args(["port", "model_upstream", "agent_endpoint"])),
    after_help = "Examples:
  wardsmith gateway --policy out/policy.yaml -- npx -y @modelcontextprotocol/server-filesystem ~/work
  wardsmith gateway --policy out/policy.yaml --servers mcp.json --port 8080
  wardsmith gateway --policy out/policy.yaml --model-upstream https://api.openai.com --port 8090
  wardsmith gateway --policy report.json --agent-endpoint http://127.0.0.1:8080
  wardsmith gateway --observe --record episodes.jsonl --servers mcp.json"
)]
pub(crate) struct Arguments {
    #[command(flatten)]
    place: Place,
    /// A policy that judges the same calls and decides nothing; `wardsmith audit` lists where it differs
    #[arg(long, value_name = "FILE", requires = "policy")]
    candidate: Option<PathBuf>,
    /// The command that starts a stdio server
    #[arg(last = true)]
    command: Vec<String>,
    /// The address of a remote server; `wardsmith login` signs in to one
    #[arg(long, value_name = "URL")]
    mcp_url: Option<String>,
    /// Try the older HTTP+SSE transport first, and Streamable HTTP second
    #[arg(long, requires = "mcp_url")]
    sse: bool,
    /// A header for that server; ${VAR} is read from the environment
    #[arg(long, value_name = "NAME: VALUE", requires = "mcp_url")]
    header: Vec<String>,
    /// A header for that server, whose whole value is in an environment variable
    #[arg(long, value_name = "NAME=VARIABLE", requires = "mcp_url")]
    header_env: Vec<String>,
    /// A client's mcpServers file; tools are named SERVER__tool
    #[arg(long, value_name = "FILE")]
    servers: Option<PathBuf>,
    /// Judge the one server's tools as SERVER__tool; the client still sees their own names
    #[arg(long, value_name = "SERVER", conflicts_with = "servers")]
    name: Option<String>,
    #[command(flatten)]
    fronts: fronts::Flags,
    /// Listen on this port; 0 picks a free one. MCP is then at /mcp instead of on stdio; the other forms default to 8090
    #[arg(long)]
    port: Option<u16>,
    /// The address to listen on; any but loopback needs callers in --config
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", requires = "listens")]
    host: IpAddr,
    /// Callers, TLS, limits, warrants and approvers' sign-in; see docs/reference/gateway-service.md
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Gateways with the same state and scope are one conversation
    #[arg(long, value_name = "NAME", default_value = "local")]
    scope: String,
    /// A scope with no call for this long starts clean: a number with s, m, h or d, or `never`
    #[arg(long, value_name = "TIME", default_value = "24h", value_parser = duration)]
    forget_after: Duration,
    /// Keep a held call open this long for an answer [default: 2m by elicitation, otherwise not at all]
    #[arg(long, value_name = "TIME", value_parser = duration, conflicts_with = "agent_endpoint")]
    approval_wait: Option<Duration>,
    /// A held call can be answered for this long
    #[arg(long, value_name = "TIME", default_value = "8h", value_parser = duration)]
    approval_life: Duration,
    /// Never ask for approval through the client, as when it would answer without a person
    #[arg(long)]
    no_elicitation: bool,
    /// Believe what a client says in `_meta` of which chat a call is from, and of what its user asked for
    #[arg(long, conflicts_with_all = ["model_upstream", "agent_endpoint"])]
    trust_meta: bool,
    /// A public key whose warrants are trusted, in hex
    #[arg(long, value_name = "KEY")]
    trust_root: Vec<PublicKey>,
    /// Block NOTHING: only audit, and record episodes for `analyze --traces`
    #[arg(long)]
    observe: bool,
    /// Where observed episodes are appended [default: beside the default state]
    #[arg(long, value_name = "FILE", requires = "observe")]
    record: Option<PathBuf>,
    /// The form of the logs on standard error
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
}

impl Arguments {
    pub(crate) fn run(mut self) -> Outcome {
        if self.place.policy.is_none() && !self.observe {
            return Err(Failure::input(
                "give --policy, which `wardsmith analyze` writes; or --observe, to block nothing and record",
            ));
        }
        process::start_logs(self.log_format);
        let plan = self.fronts.plan(&mut self.place)?;
        let converts = plan.as_ref().is_some_and(Plan::converts);
        let policy = if converts { PolicyFile::empty().map_err(Failure::input)? } else { self.place.policy()? };
        let candidate = self.candidate.clone().map(|path| Place::new(Some(path), None, None).policy());
        let policy = Arc::new(policy.with_candidate(candidate.transpose()?));
        let servers = if plan.is_some() { Vec::new() } else { self.servers()? };
        let mut config =
            self.config.as_deref().map(Config::read).transpose().map_err(Failure::input)?.unwrap_or_default();
        config.warrants.roots.extend_from_slice(&self.trust_root);
        let (announcer, replica) = (Announcer::new(&config).map_err(Failure::input)?, process::replica_name());
        let _telemetry = Telemetry::start("wardsmith-gateway", &replica);
        let checkpoint = Arc::new(self.checkpoint(&config)?.named(replica));
        wardsmith_telemetry::exporter().inspect(|exporter| checkpoint.metrics().export_to(*exporter));
        note_roots(&checkpoint, &[], &config.warrants.roots);
        checkpoint.watch(&policy);
        let caller = Caller { name: "local".into(), scope: self.scope.clone(), policy: policy.clone() };
        self.place.policy.iter().filter(|_| converts).for_each(|path| checkpoint.protected().freeze(path));
        let record = self.record()?;
        let front = plan.map(|plan| {
            plan.open(checkpoint.clone(), &config, self.forget_after, self.approval_wait, record.as_deref())
        });
        let (front, port) = (front.transpose()?, self.port.or(self.fronts.default_port()));
        if front.is_none() && checkpoint.taint(&caller.scope).is_ok_and(|taint| taint.untrusted || taint.secret) {
            tracing::info!("scope `{}` goes on from earlier calls; see `wardsmith taint show`", caller.scope);
        }
        let asking = Asking { elicit: !self.no_elicitation, wait: self.approval_wait };
        let servers = crate::commands::confine::servers::behind_a_gateway(servers, &policy, &checkpoint)?;
        let relay = Relay::new(checkpoint.clone(), servers, asking, config.limits, self.trust_meta);

        let runtime = process::runtime(port.is_some())?;
        let served = runtime.block_on(async {
            let stop = process::stop_signal()?;
            config.warrants.load_revocations(checkpoint.verifier()).await;
            announcer.start(&checkpoint);
            let follow = |callers: Option<Arc<_>>| {
                let (checkpoint, config, roots) = (checkpoint.clone(), config.clone(), self.trust_root.clone());
                self.config.clone().map(|path| {
                    tokio::spawn(async move {
                        let followed =
                            Followed { checkpoint: &checkpoint, callers: callers.as_deref(), extra_roots: &roots };
                        followed.follow(&path, &config).await;
                    })
                })
            };
            let Some(port) = port else {
                if config.approvals.sign_in.is_some() {
                    tracing::info!(
                        "without --port, it is another gateway on this state that serves the approvals page"
                    );
                }
                follow(None);
                return wardsmith_gateway::serve_stdio(relay, caller, stop).await.map_err(Failure::unfinished);
            };
            let service =
                Service::bind(SocketAddr::new(self.host, port), config.clone(), checkpoint.clone(), caller).await;
            let service = service.map_err(Failure::input)?;
            follow(Some(service.callers()));
            if let Some(front) = front {
                return front.serve(service, checkpoint, &policy, stop).await;
            }
            tracing::info!("listening on {}/mcp", service.url());
            wardsmith_gateway::serve_http(relay, service, stop).await.map_err(Failure::unfinished)
        });
        // A thread may still be blocked on standard input.
        runtime.shutdown_timeout(Duration::from_millis(200));
        served.map(|()| Finished::Done)
    }

    fn servers(&self) -> Result<Vec<Server>, Failure> {
        if let Some(path) = &self.servers {
            return crate::inputs::read_servers(path);
        }
        let mut headers = self.header.clone();
        for pair in &self.header_env {
            let (name, variable) = pair.split_once('=').ok_or(Failure::input("--header-env takes NAME=VARIABLE"))?;
            headers.push(format!("{name}: ${{{variable}}}"));
        }
        let server = match &self.mcp_url {
            Some(url) => Server::url(url, &headers),
            None => Server::command(self.command.clone()),
        };
        let server = server.map_err(Failure::input)?;
        let server = if self.sse { server.preferring_sse() } else { server };
        if let Some(program) = server.command_line().and_then(<[_]>::first).filter(|program| !can_be_found(program)) {
            return Err(Failure::unfinished(format!("the server could not be started: `{program}` was not found")));
        }
        Ok(vec![self.name.iter().fold(server, |server, name| server.known_as(name))])
    }

    /// Where episodes go, when observing.
    fn record(&self) -> Result<Option<PathBuf>, Failure> {
        let path = || self.record.clone().map_or_else(|| self.place.home().map(|home| home.episodes()), Ok);
        self.observe.then(path).transpose()
    }

    fn checkpoint(&self, config: &Config) -> Result<Checkpoint, Failure> {
        let mut settings = self.place.settings()?;
        (settings.forget_after, settings.approval_life) = (self.forget_after, self.approval_life);
        settings.verifier = Verifier::new(config.warrants.trust());
        if let (Some(path), Some(key)) = (&config.warrants.receipts, &config.warrants.receipt_key) {
            let receipts = Receipts::open(path, key_file::read(key).map_err(Failure::input)?);
            settings.receipts = Some(receipts.map_err(|error| Failure::input(format!("{}: {error}", path.display())))?);
        }
        if let Some(path) = self.record()? {
            settings.observe = Some(open_log(&path)?);
            tracing::warn!("OBSERVE MODE: NOTHING IS BLOCKED. Calls are recorded in {}", path.display());
        } else {
            tracing::info!("enforcing; decisions are audited in {}", settings.audit.path().display());
        }
        let checkpoint = self.place.checkpoint(settings)?;
        let with_secrets = self.servers.iter().chain(&self.config).map(PathBuf::as_path).chain(config.key_files());
        with_secrets.for_each(|path| checkpoint.protected().hide(path));
        config.trust_files().for_each(|path| checkpoint.protected().freeze(path));
        Ok(checkpoint)
    }
}

/// A server is started only when a client speaks, and a mistyped name should not wait for that.
fn can_be_found(program: &str) -> bool {
    let on_path =
        || std::env::var_os("PATH").is_none_or(|path| std::env::split_paths(&path).any(|at| at.join(program).exists()));
    !cfg!(unix) || if program.contains('/') { Path::new(program).exists() } else { on_path() }
}

fn duration(text: &str) -> Result<Duration, String> {
    if text == "never" {
        return Ok(Duration::MAX);
    }
    let units = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400)];
    let seconds =
        units.iter().find_map(|(unit, size)| text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(*size));
    let seconds = seconds.filter(|seconds| *seconds > 0);
    seconds.map(Duration::from_secs).ok_or_else(|| "write a time such as 90s, 15m, 24h or 7d, or `never`".to_owned())
}
