//! Lists live servers for scanning. A configuration's commands are shown, and started only with consent.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use wardsmith_checkpoint::redaction::Redactor;
use wardsmith_gateway::{Configured, Endpoint, Server, Survey};
use wardsmith_scan::Source;

use crate::commands::confine::servers::to_be_listed;
use crate::exit::Failure;
use crate::terminal::one_line;

#[derive(clap::Args)]
#[command(next_help_heading = "Live servers")]
pub(super) struct Servers {
    /// List this remote server. No tool is called
    #[arg(long, value_name = "URL")]
    mcp_url: Option<String>,
    /// A header for that server; ${VAR} is read from the environment
    #[arg(long, value_name = "NAME: VALUE", requires = "mcp_url")]
    header: Vec<String>,
    /// List every server of a client's mcpServers file. Shows what it would start, and asks first
    #[arg(long, value_name = "FILE")]
    servers: Option<PathBuf>,
    /// Start that file's servers without asking
    #[arg(short, long, requires = "servers")]
    yes: bool,
    /// How long a server may take to start and list what it has
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=3600))]
    list_timeout: u64,
    /// Let a server that you trust read your secret files while it is listed
    #[arg(long)]
    danger_unconfined: bool,
    /// Start this stdio server, and list it. No tool is called
    #[arg(last = true)]
    command: Vec<String>,
}

impl Servers {
    pub(super) fn configuration(&self) -> Option<String> {
        self.servers.as_ref().map(|path| path.display().to_string())
    }

    /// What each server offers, and why the others could not be listed.
    pub(super) fn list(&self) -> Result<(Vec<Source>, Vec<String>), Failure> {
        let configured =
            self.servers.as_deref().map(wardsmith_gateway::read_servers).transpose().map_err(Failure::input)?;
        let by_url = self.mcp_url.as_deref().map(|url| Server::url(url, &self.header));
        let by_command = (!self.command.is_empty()).then(|| Server::command(self.command.clone()));
        let named = by_url.into_iter().chain(by_command).collect::<Result<Vec<_>, _>>().map_err(Failure::input)?;
        let Configured { servers, left_out: mut errors } = configured.unwrap_or_default();
        if !servers.is_empty() {
            self.consent(&servers)?;
        }
        let mut sources = Vec::new();
        for server in &to_be_listed([servers, named].concat(), self.danger_unconfined)? {
            match wardsmith_gateway::survey(server, Duration::from_secs(self.list_timeout)) {
                Ok(Survey { tools, instructions, about, prompts, resources, unread }) => {
                    errors.extend(unread);
                    sources.push(Source { name: server.name.clone(), tools, instructions, about, prompts, resources });
                }
                Err(error) => errors.push(error.to_string()),
            }
        }
        Ok((sources, errors))
    }

    fn consent(&self, servers: &[Server]) -> Result<(), Failure> {
        eprintln!("Listing these servers runs their commands as you, and sends their headers:");
        for server in servers {
            eprintln!(
                "  {}",
                one_line(&format!("{}: {}", server.name, Redactor::default().text(&describe(&server.endpoint))))
            );
        }
        if self.yes {
            return Ok(());
        }
        if !std::io::stdin().is_terminal() {
            return Err(Failure::input(
                "nothing was started, since there is no terminal to ask at; to go ahead, add --yes",
            ));
        }
        eprint!("Go ahead? [y/N] ");
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer).map_err(Failure::input)?;
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err(Failure::input("nothing was started; to scan without starting anything, use --tool-file")),
        }
    }
}

/// A variable such as `NODE_OPTIONS` can run code too, so each is named. Values are often secrets, and are not shown.
fn describe(endpoint: &Endpoint) -> String {
    match endpoint {
        Endpoint::Command { words, env, cwd, .. } => {
            let quoted =
                |word: &String| if word.contains(char::is_whitespace) { format!("{word:?}") } else { word.clone() };
            let line = env.keys().map(|name| format!("{name}=…")).chain(words.iter().map(quoted));
            let folder = cwd.iter().map(|folder| format!("(in {})", folder.display()));
            line.chain(folder).collect::<Vec<_>>().join(" ")
        }
        Endpoint::Http { .. } => format!("connects to {endpoint:?}"),
    }
}
