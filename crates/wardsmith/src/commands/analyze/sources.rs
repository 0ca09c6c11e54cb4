//! Where the tools to analyse come from: files, live servers or the built-in corpus.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;
use wardsmith_core::{Diagnostic, ToolDef, definition_digest, json};
use wardsmith_gateway::{ListError, ListedServer, Listing, Server};
use wardsmith_lab::corpus;
use wardsmith_scan::{Accepted, scan_tool};

use crate::commands::confine::servers::to_be_listed;
use crate::exit::Failure;
use crate::inputs::{read_servers, read_tools};
use crate::terminal::warn;

#[derive(clap::Args)]
#[command(
    next_help_heading = "Tools",
    group(clap::ArgGroup::new("tools").required(true).multiple(true).args(["tool_file", "mcp_url", "servers", "corpus", "builtin", "command"]))
)]
pub(super) struct Sources {
    /// One tool, a list or a tools/list result, in YAML or JSON; or a folder of them. Repeatable
    #[arg(short, long, value_name = "FILE")]
    tool_file: Vec<PathBuf>,
    /// List the tools of this remote server. None is called
    #[arg(long, value_name = "URL")]
    mcp_url: Option<String>,
    /// A header for that server; ${VAR} is read from the environment
    #[arg(long, value_name = "NAME: VALUE", requires = "mcp_url")]
    header: Vec<String>,
    /// Start and list every server of a client's mcpServers file; tools are named SERVER__tool
    #[arg(long, value_name = "FILE")]
    servers: Option<PathBuf>,
    /// The ten built-in tools, with their honest tasks
    #[arg(long)]
    pub corpus: bool,
    /// A coding agent's own tools. Alone, this writes the policy that `hook HOST` uses by default
    #[arg(long, value_name = "HOST", value_parser = wardsmith_lab::Host::names())]
    pub builtin: Option<String>,
    /// Leave out every other tool. Repeatable
    #[arg(long, value_name = "TOOL")]
    only: Vec<String>,
    /// How long a server may take to start and list its tools
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=3600))]
    list_timeout: u64,
    /// Let a server that you trust read your secret files while it is listed
    #[arg(long)]
    danger_unconfined: bool,
    /// Start this stdio server, and list its tools. None is called
    #[arg(last = true)]
    command: Vec<String>,
}

impl Sources {
    /// The tools, under the names that the policy will use. What was accepted of a server's tool follows it to that name.
    pub(super) fn read(&self, mut accepted: Option<&mut Accepted>) -> Result<Vec<ToolDef>, Failure> {
        let mut tools = read_tools(&self.tool_file)?;
        if self.corpus {
            tools.extend(corpus::tools().map_err(Failure::unfinished)?);
        }
        let servers = to_be_listed(self.servers()?, self.danger_unconfined)?;
        let listing = wardsmith_gateway::list_tools(&servers, Duration::from_secs(self.list_timeout));
        let Listing { listed, failed } = listing.map_err(|error| match error {
            ListError::Collision { .. } => Failure::input(error),
            ListError::Unfinished { .. } => Failure::unfinished(error),
        })?;
        if listed.is_empty() && !failed.is_empty() {
            return Err(Failure::unfinished(failed.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")));
        }
        failed.iter().for_each(|error| warn(format!("{error}; the policy has none of its tools")));
        for listing in listed {
            if let Some(accepted) = accepted.as_deref_mut() {
                listing.tools.iter().for_each(|tool| follow_renaming(&listing.server, tool, accepted));
            }
            tools.extend(usable(&listing));
        }
        if let Some(name) = self.only.iter().find(|name| !tools.iter().any(|tool| tool.name() == *name)) {
            let problem = Diagnostic::error(format!("--only names `{name}`, and there is no such tool"));
            return Err(Failure::input(problem.suggesting(name, tools.iter().map(ToolDef::name))));
        }
        tools.retain(|tool| self.only.is_empty() || self.only.iter().any(|name| name == tool.name()));
        if tools.is_empty() && self.builtin.is_none() {
            Err(Failure::input("no server lists any tool, so there is nothing to analyse"))
        } else {
            Ok(tools)
        }
    }

    fn servers(&self) -> Result<Vec<Server>, Failure> {
        let mut servers = self.servers.as_deref().map(read_servers).transpose()?.unwrap_or_default();
        let by_url = self.mcp_url.as_deref().map(|url| Server::url(url, &self.header));
        for named in by_url.into_iter().chain((!self.command.is_empty()).then(|| Server::command(self.command.clone())))
        {
            servers.push(named.map_err(Failure::input)?);
        }
        Ok(servers)
    }
}

/// A server's tools. One that a gateway could not judge is left out by name, and costs no other its policy.
fn usable(ListedServer { server, tools, .. }: &ListedServer) -> impl Iterator<Item = ToolDef> {
    let mut counts = HashMap::<&str, usize>::new();
    tools.iter().filter_map(|tool| tool["name"].as_str()).for_each(|name| *counts.entry(name).or_default() += 1);
    tools.iter().filter_map(move |tool| {
        let why = match ToolDef::new(tool.clone()) {
            Ok(tool) if counts.get(tool.name()) == Some(&1) => return Some(tool),
            Ok(tool) => format!("it lists `{}` more than once", tool.name()),
            Err(error) => error.to_string(),
        };
        warn(format!("server `{}`: {why}; that tool is left out", server.name));
        None
    })
}

/// `scan` sees a tool under the server's own name for it, and an acceptance holds for one exact definition.
fn follow_renaming(server: &Server, renamed: &Value, accepted: &mut Accepted) {
    let (name, prefix) = (renamed["name"].as_str().unwrap_or_default(), format!("{}__", server.name));
    let Some(own_name) = name.strip_prefix(&prefix) else { return };
    let mut own = renamed.clone();
    own["name"] = own_name.into();
    for mut finding in scan_tool(&own) {
        if let Some(reason) = accepted.reason(&finding).map(str::to_owned) {
            (finding.tool, finding.sha256) = (name.to_owned(), json::digest(renamed));
            finding.likeness = Some(definition_digest(renamed));
            accepted.accept(&finding, &reason);
        }
    }
}
