//! `wardsmith login` and `wardsmith logout`.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use url::Url;
use wardsmith_gateway::{Endpoint, Server, SignInOptions};

use crate::exit::{Failure, Finished, Outcome};
use crate::terminal::one_line;

/// Sign in to a remote MCP server in a browser, for every gateway, `analyze` and `scan` of this user
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wardsmith login https://mcp.acme.example/mcp
  wardsmith login --servers .cursor/mcp.json tracker")]
pub(crate) struct Login {
    #[command(flatten)]
    which: Which,
    /// A client that you registered with the provider, or the URL of its metadata document [default: register one]
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// The environment variable that holds that client's secret
    #[arg(long, value_name = "VARIABLE")]
    client_secret_env: Option<String>,
    /// The port of that client's redirect address, http://localhost:PORT/callback [default: any free one]
    #[arg(long, value_name = "PORT")]
    callback_port: Option<u16>,
    /// What to ask for, separated by spaces [default: what the server asks for]
    #[arg(long, value_name = "SCOPES")]
    scope: Option<String>,
    /// Only print the address to open
    #[arg(long)]
    no_browser: bool,
    /// How long to wait for the browser
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
}

/// Delete a remote MCP server's tokens from this machine
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith logout https://mcp.acme.example/mcp")]
pub(crate) struct Logout {
    #[command(flatten)]
    which: Which,
}

#[derive(clap::Args)]
struct Which {
    /// The server's URL or, with --servers, its name
    server: String,
    /// A client's configuration, whose entry gives the URL and any `oauth` settings
    #[arg(long, value_name = "FILE")]
    servers: Option<PathBuf>,
}

impl Which {
    fn find(&self) -> Result<(Url, SignInOptions), Failure> {
        let server = match &self.servers {
            None => Server::url(&self.server, &[]).map_err(Failure::input)?,
            Some(path) => {
                let named = crate::inputs::read_servers(path)?.into_iter().find(|server| server.name == self.server);
                named.ok_or_else(|| {
                    Failure::input(format!("{} has no usable server `{}`", path.display(), self.server))
                })?
            }
        };
        match server.endpoint {
            Endpoint::Http { url, sign_in, .. } => Ok((url, sign_in)),
            Endpoint::Command { .. } => Err(Failure::input(format!("`{}` is not a remote server", self.server))),
        }
    }
}

impl Login {
    pub(crate) fn run(self) -> Outcome {
        let (url, given) = self.which.find()?;
        let secret = |name: &String| std::env::var(name).map_err(|_| Failure::input(format!("`{name}` is not set")));
        let options = SignInOptions {
            client_id: self.client_id.or(given.client_id),
            client_secret: self.client_secret_env.as_ref().map(secret).transpose()?.or(given.client_secret),
            scope: self.scope.or(given.scope),
            callback_port: self.callback_port.or(given.callback_port),
        };
        let show = |page: &Url| {
            eprintln!("Sign in at this address:\n\n  {page}\n");
            if !self.no_browser {
                open_browser(page);
            }
        };
        let origin = url.origin().ascii_serialization();
        wardsmith_gateway::sign_in(&url, &options, Duration::from_secs(self.timeout), show)
            .map_err(|why| Failure::unfinished(format!("cannot sign in to {origin}: {}", one_line(&why))))?;
        println!("Signed in to {origin}.");
        Ok(Finished::Done)
    }
}

impl Logout {
    pub(crate) fn run(self) -> Outcome {
        match wardsmith_gateway::sign_out(&self.which.find()?.0).map_err(Failure::unfinished)? {
            true => println!("The tokens are deleted. To end the grant itself, revoke it at the provider."),
            false => println!("There was no sign-in to this server."),
        }
        Ok(Finished::Done)
    }
}

/// No shell sees the address. If no browser opens, the address has been printed.
fn open_browser(page: &Url) {
    let usual: &[&str] = match std::env::consts::OS {
        "macos" => &["open"],
        "windows" => &["rundll32", "url.dll,FileProtocolHandler"],
        _ => &["xdg-open"],
    };
    let chosen = std::env::var("BROWSER").ok().filter(|program| !program.is_empty());
    let mut command = Command::new(chosen.as_deref().unwrap_or(usual[0]));
    command.args(if chosen.is_some() { &[] } else { &usual[1..] }).arg(page.as_str());
    let _ = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
}
