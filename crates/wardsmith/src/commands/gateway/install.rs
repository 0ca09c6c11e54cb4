//! `install` and `uninstall`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::json;
use wardsmith_install::{Client, ConfigFile, Gateway, InstallError, Plan, Request, Status};

use crate::exit::{Failure, Finished, Outcome};
use crate::files::load_policy;
use crate::terminal::printable;

/// Puts the gateway in front of each server in an MCP client's configuration
///
/// Only the servers' entries change, each file is backed up first, and `uninstall` undoes it. Run it again to change
/// the options. The status is 1 if a server could not be wrapped.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wardsmith install claude-desktop --observe --dry-run
  wardsmith install cursor vscode --policy wardsmith-out/policy.yaml
  wardsmith install --config .mcp.json --only github --policy wardsmith-out/policy.yaml")]
pub struct Install {
    #[command(flatten)]
    selection: Selection,
    /// The policy to enforce
    #[arg(long, value_name = "FILE", required_unless_present = "observe")]
    policy: Option<PathBuf>,
    /// Block nothing, and record episodes for `analyze --traces`
    #[arg(long)]
    observe: bool,
    /// Where the gateways record episodes
    #[arg(long, value_name = "FILE", requires = "observe")]
    record: Option<PathBuf>,
    /// Where the gateways keep their state
    #[arg(long, value_name = "PATH_OR_URL")]
    state: Option<String>,
    /// Where the gateways write their audit log
    #[arg(long, value_name = "FILE")]
    audit_log: Option<PathBuf>,
    /// The scope that the gateways share taint and budgets in
    #[arg(long, value_name = "NAME")]
    scope: Option<String>,
}

/// Takes the gateway out of an MCP client's configuration
///
/// Each entry gets back the text that it had. Whatever else has changed in the file since `install` stays.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith uninstall claude-desktop")]
pub struct Uninstall {
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args)]
struct Selection {
    /// The clients whose files to edit: this user's, and the project's in the current folder
    #[arg(value_name = "CLIENT", required_unless_present = "config")]
    clients: Vec<ClientName>,
    /// A file with an `mcpServers` or `servers` object, in place of a client's usual files; repeatable
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,
    /// Touch this server only; repeatable
    #[arg(long, value_name = "SERVER")]
    only: Vec<String>,
    /// Show the change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ClientName {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    Gemini,
    Opencode,
    #[value(alias = "vs-code")]
    Vscode,
}

impl From<ClientName> for Client {
    fn from(name: ClientName) -> Self {
        match name {
            ClientName::ClaudeDesktop => Self::ClaudeDesktop,
            ClientName::ClaudeCode => Self::ClaudeCode,
            ClientName::Cursor => Self::Cursor,
            ClientName::Gemini => Self::Gemini,
            ClientName::Opencode => Self::OpenCode,
            ClientName::Vscode => Self::VsCode,
        }
    }
}

impl Install {
    pub fn run(self) -> Outcome {
        // A gateway whose policy does not load never starts, and the client would lose every server.
        let policy = self.policy.as_deref().map(load_policy).transpose()?;
        let gateway = Gateway {
            program: absolute(&crate::program().map_err(Failure::unfinished)?)?,
            options: self.options()?,
            lock: policy.as_ref().map(|policy| policy.lock()),
            observe: self.observe,
        };
        let finished = self.selection.carry_out(Some(gateway))?;
        if self.observe {
            eprintln!(
                "OBSERVE MODE BLOCKS NOTHING. To enforce a policy, install again with --policy and no --observe."
            );
        }
        Ok(finished)
    }

    fn options(&self) -> Result<Vec<String>, Failure> {
        let mut words = Vec::from_iter(self.observe.then(|| "--observe".to_owned()));
        for (flag, path) in [("--policy", &self.policy), ("--record", &self.record), ("--audit-log", &self.audit_log)] {
            if let Some(path) = path {
                words.extend([flag.to_owned(), absolute(path)?]);
            }
        }
        if let Some(state) = &self.state {
            let place = if state.contains("://") { state.clone() } else { absolute(Path::new(state))? };
            words.extend(["--state".to_owned(), place]);
        }
        words.extend(self.scope.iter().map(|scope| format!("--scope={scope}")));
        Ok(words)
    }
}

impl Uninstall {
    pub fn run(self) -> Outcome {
        self.selection.carry_out(None)
    }
}

fn absolute(path: &Path) -> Result<String, Failure> {
    let text = std::path::absolute(path).map_err(Failure::input)?.into_os_string().into_string();
    text.map_err(|_| Failure::input(format!("{} is not UTF-8, so JSON cannot name it", path.display())))
}

impl Selection {
    fn carry_out(&self, gateway: Option<Gateway>) -> Outcome {
        let plans = self.plan(&Request { gateway, only: &self.only })?;
        let backups = if self.dry_run { vec![None; plans.len()] } else { Plan::apply(&plans).map_err(failure)? };
        if self.json {
            let files = plans.iter().zip(&backups).map(|(plan, backup)| {
                json!({
                    "path": plan.path.to_string_lossy(),
                    "changed": plan.changes_file(),
                    "backup": backup.as_deref().map(Path::to_string_lossy),
                    "servers": plan.servers,
                    "diff": plan.diff(),
                })
            });
            println!("{:#}", json!({"dry_run": self.dry_run, "files": files.collect::<Vec<_>>()}));
        } else {
            for (plan, backup) in plans.iter().zip(&backups) {
                print!("{}", printable(&self.describe(plan, backup.as_deref())));
            }
        }
        if self.dry_run {
            eprintln!("This was a dry run: nothing was written.");
        } else if plans.iter().any(Plan::changes_file) {
            eprintln!("Restart the client for this to take effect.");
        }
        let failed = plans.iter().flat_map(|plan| &plan.servers).any(|server| server.status == Status::Failed);
        Ok(if failed { Finished::Findings } else { Finished::Done })
    }

    /// A plan for each file that lists a chosen server.
    fn plan(&self, request: &Request) -> Result<Vec<Plan>, Failure> {
        let mut files: Vec<ConfigFile> = self.config.iter().cloned().map(ConfigFile::named).collect();
        if self.config.is_empty() {
            for client in &self.clients {
                files.extend(Client::from(*client).files().map_err(Failure::input)?);
            }
        }
        let (mut plans, mut seen) = (Vec::new(), HashSet::new());
        for file in files.iter().filter(|file| !self.config.is_empty() || file.path.exists()) {
            // Two clients may share a file, under one name or by a link.
            if seen.insert(file.path.canonicalize().unwrap_or_else(|_| file.path.clone())) {
                plans.push(Plan::new(file, request).map_err(failure)?);
            }
        }
        plans.retain(|plan| !plan.servers.is_empty());
        let is_listed = |name: &String| plans.iter().flat_map(|plan| &plan.servers).any(|server| server.name == *name);
        let missing = match self.only.iter().find(|name| !is_listed(name)) {
            Some(name) => format!("no server is named `{name}`"),
            None if plans.is_empty() => "no MCP server is listed".to_owned(),
            None => return Ok(plans),
        };
        let places: String = files.iter().map(|file| format!("\n  {}", file.path.display())).collect();
        Err(Failure::input(format!("{missing} in:{places}")))
    }

    fn describe(&self, plan: &Plan, backup: Option<&Path>) -> String {
        let mut text = format!("{}\n", plan.path.display());
        for server in &plan.servers {
            let status = match (server.status, self.dry_run) {
                (Status::Wrapped, false) => "wrapped",
                (Status::Wrapped, true) => "to wrap",
                (Status::Restored, false) => "restored",
                (Status::Restored, true) => "to restore",
                (Status::Unchanged, _) => "unchanged",
                (Status::Skipped, _) => "skipped",
                (Status::Failed, _) => "NOT DONE",
            };
            let project = server.project.as_ref().map(|project| format!(" (in {project})")).unwrap_or_default();
            let note = server.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
            text += &format!("  {status:<10} {}{project}{note}\n", server.name.escape_debug());
        }
        text.extend(backup.map(|backup| format!("  {:<10} {}\n", "backup", backup.display())));
        if self.dry_run && plan.changes_file() {
            text += &format!("\n{}\n", plan.diff().replace('\t', "    "));
        }
        text
    }
}

fn failure(error: InstallError) -> Failure {
    match error {
        InstallError::Unusable { .. } => Failure::input(error),
        InstallError::Unwritten { .. } => Failure::unfinished(error),
    }
}
