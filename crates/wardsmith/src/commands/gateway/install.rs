//! `install` and `uninstall`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::json;
use wardsmith_hook::{Host, project_of};
use wardsmith_install::hooks::{self, HookFile, HookPlan};
use wardsmith_install::{Client, ConfigFile, Gateway, InstallError, Plan, Request, Status};
use wardsmith_policy::Policy;

use super::hook_changes;
use crate::exit::{Failure, Finished, Outcome};
use crate::files::load_policy;
use crate::terminal::printable;

/// Guards a coding agent with hooks, and an MCP client's servers with the gateway
///
/// A coding agent needs no policy. With --policy or --observe, the gateway is put in front of each of the client's
/// servers. The rest of each file stays as it was, it is backed up first, and `uninstall` undoes the change. Run it
/// again to change the options. The status is 1 if a server could not be wrapped.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wardsmith install claude-code
  wardsmith install codex gemini --project --dry-run
  wardsmith install claude-desktop --observe
  wardsmith install cursor vscode --policy wardsmith-out/policy.yaml
  wardsmith install --config .mcp.json --only github --policy wardsmith-out/policy.yaml")]
pub(crate) struct Install {
    #[command(flatten)]
    selection: Selection,
    /// The policy to enforce: in the hooks if it lists the host's shell tool, and in gateways if it lists servers' tools
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Install no hooks, and gateways that block nothing and record episodes for `analyze --traces`
    #[arg(long)]
    observe: bool,
    /// Where the gateways record episodes
    #[arg(long, value_name = "FILE", requires = "observe")]
    record: Option<PathBuf>,
    /// Where the hooks and gateways keep their state
    #[arg(long, value_name = "PATH_OR_URL")]
    state: Option<String>,
    /// Where the hooks and gateways write their audit log
    #[arg(long, value_name = "FILE")]
    audit_log: Option<PathBuf>,
    /// The scope that the gateways share taint and budgets in
    #[arg(long, value_name = "NAME")]
    scope: Option<String>,
}

/// Takes the hooks and the gateway out of a client's configuration
///
/// Each entry gets back the text that it had. Whatever else has changed in the file since `install` stays.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith uninstall claude-code")]
pub(crate) struct Uninstall {
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args)]
struct Selection {
    /// The coding agents and MCP clients whose files to edit
    #[arg(value_name = "CLIENT", required_unless_present = "config")]
    clients: Vec<ClientName>,
    /// The hooks of the project in the current folder, in place of the user's
    #[arg(long, conflicts_with_all = ["config", "only"])]
    project: bool,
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
    ClaudeCode,
    Codex,
    Gemini,
    Copilot,
    Opencode,
    Cursor,
    ClaudeDesktop,
    #[value(alias = "vs-code")]
    Vscode,
}

impl ClientName {
    /// `None` if it has no hooks.
    fn host(self) -> Option<Host> {
        Host::named(clap::ValueEnum::to_possible_value(&self)?.get_name())
    }

    /// `None` if its servers are guarded only by its hooks.
    fn client(self) -> Option<Client> {
        match self {
            Self::ClaudeDesktop => Some(Client::ClaudeDesktop),
            Self::ClaudeCode => Some(Client::ClaudeCode),
            Self::Cursor => Some(Client::Cursor),
            Self::Vscode => Some(Client::VsCode),
            Self::Gemini => Some(Client::Gemini),
            Self::Opencode => Some(Client::OpenCode),
            Self::Codex | Self::Copilot => None,
        }
    }
}

impl Install {
    pub(crate) fn run(self) -> Outcome {
        // With a policy that does not load, a hook refuses every call and a gateway never starts.
        let policy = self.policy.as_deref().map(load_policy).transpose()?;
        let program = absolute(&super::lasting_program::lasting_program(self.selection.dry_run)?)?;
        let hosts = if self.observe { Vec::new() } else { self.selection.hosts() };
        let hooks = hosts
            .iter()
            .map(|host| self.selection.plan_hooks(*host, Some(&self.hook_words(&program, *host, policy.as_ref())?)));
        let hooks = hooks.collect::<Result<Vec<_>, _>>()?;
        let servers = match self.wraps_servers(&hosts, policy.as_ref())? {
            true => {
                let lock = policy.as_ref().map(|policy| policy.lock());
                let gateway = Some(Gateway { program, options: self.options()?, lock, observe: self.observe });
                self.selection.plan(&Request { gateway, only: &self.selection.only }, hooks.is_empty())?
            }
            false => Vec::new(),
        };
        let finished = self.selection.carry_out(&servers, &hooks, true)?;
        if !self.selection.dry_run && !servers.is_empty() {
            hooks::vouch_for(&self.options()?).map_err(Failure::unfinished)?;
        }
        if self.observe {
            eprintln!(
                "OBSERVE MODE BLOCKS NOTHING. To enforce a policy, install again with --policy and no --observe."
            );
        }
        Ok(finished)
    }

    /// Whether there is anything for gateways to do. Fails where a client would be left as it is.
    fn wraps_servers(&self, hosts: &[Host], policy: Option<&Policy>) -> Result<bool, Failure> {
        let clients = &self.selection.clients;
        let needs_gateways = hosts.is_empty() || clients.iter().any(|name| name.host().is_none());
        let Some(policy) = policy else {
            return match (self.observe, needs_gateways) {
                (true, _) if self.selection.config.is_empty() && clients.iter().any(|name| name.client().is_none()) => {
                    Err(Failure::input("hooks cannot observe; name the file of this client's servers with --config"))
                }
                (false, true) => {
                    Err(Failure::input("a gateway needs --policy, or --observe to block nothing and record"))
                }
                (observes, _) => Ok(observes),
            };
        };
        let is_for = |host: Host| policy.lock().get(host.shell_tool()).is_some();
        if let Some(host) = clients
            .iter()
            .filter(|name| name.client().is_none())
            .filter_map(|name| name.host())
            .find(|host| !is_for(*host))
            && self.selection.config.is_empty()
        {
            let tool = host.shell_tool();
            return Err(Failure::input(format!(
                "the policy has no `{tool}` tool; `wardsmith analyze --builtin {host}` writes one that has"
            )));
        }
        let has_servers =
            policy.lock().tools().any(|tool| tool.name().contains("__") && !tool.name().starts_with("mcp__"));
        Ok(needs_gateways || has_servers || !hosts.iter().all(|host| is_for(*host)))
    }

    /// What starts a host's hook, but for the event's name.
    fn hook_words(&self, program: &str, host: Host, policy: Option<&Policy>) -> Result<Vec<String>, Failure> {
        let is_hosts = policy.is_some_and(|policy| policy.lock().get(host.shell_tool()).is_some());
        let options = self.options()?;
        let is_wanted = |pair: &&[String]| pair.len() == 2 && (is_hosts || pair[0] != "--policy");
        // Without --observe the options come in pairs, and last of all a scope, which a hook has of its own.
        let options = options.chunks(2).filter(is_wanted).flatten().cloned();
        Ok([program, "hook", host.name()].map(str::to_owned).into_iter().chain(options).collect())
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
    pub(crate) fn run(self) -> Outcome {
        let selection = &self.selection;
        let hooks = selection.hosts().into_iter().map(|host| selection.plan_hooks(host, None));
        let hooks = hooks.collect::<Result<Vec<_>, _>>()?;
        let servers = selection.plan(&Request { gateway: None, only: &selection.only }, hooks.is_empty())?;
        selection.carry_out(&servers, &hooks, false)
    }
}

fn absolute(path: &Path) -> Result<String, Failure> {
    let text = std::path::absolute(path).map_err(Failure::input)?.into_os_string().into_string();
    // Each of Windows's shells reads `/` as it stands, and they differ on `\`.
    let text = text.map(|text| if cfg!(windows) { text.replace('\\', "/") } else { text });
    text.map_err(|_| Failure::input(format!("{} is not UTF-8, so JSON cannot name it", path.display())))
}

impl Selection {
    /// The hosts whose hooks are meant. Naming a file or a server means gateways alone.
    fn hosts(&self) -> Vec<Host> {
        let named = |host: &Host| self.clients.iter().any(|name| name.host() == Some(*host));
        Host::ALL.into_iter().filter(named).filter(|_| self.config.is_empty() && self.only.is_empty()).collect()
    }

    fn plan_hooks(&self, host: Host, command: Option<&[String]>) -> Result<HookPlan, Failure> {
        let project = self.project.then(std::env::current_dir).transpose().map_err(Failure::input)?;
        let file = HookFile::new(host, project.map(|here| project_of(&here)).as_deref()).map_err(Failure::input)?;
        HookPlan::new(file, command).map_err(failure)
    }

    fn carry_out(&self, plans: &[Plan], hooks: &[HookPlan], installs: bool) -> Outcome {
        let backups = if self.dry_run { vec![None; plans.len()] } else { Plan::apply(plans).map_err(failure)? };
        let hooks = hooks.iter().map(|plan| hook_changes::carry_out(plan, installs, self.dry_run).map_err(failure));
        let hooks = hooks.collect::<Result<Vec<_>, _>>()?;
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
            println!("{:#}", json!({"dry_run": self.dry_run, "files": files.collect::<Vec<_>>(), "hooks": hooks}));
        } else {
            hooks.iter().for_each(|change| print!("{}", printable(&change.to_string())));
            for (plan, backup) in plans.iter().zip(&backups) {
                print!("{}", printable(&self.describe(plan, backup.as_deref())));
            }
        }
        if self.dry_run {
            eprintln!("This was a dry run: nothing was written.");
        } else if plans.iter().any(Plan::changes_file) || hooks.iter().any(|change| change.changed) {
            let check =
                if installs && !hooks.is_empty() { " `wardsmith doctor` then shows what is guarded." } else { "" };
            eprintln!("Restart the client for this to take effect.{check}");
        }
        let failed = plans.iter().flat_map(|plan| &plan.servers).any(|server| server.status == Status::Failed);
        Ok(if failed { Finished::Findings } else { Finished::Done })
    }

    /// A plan for each file that lists a chosen server. With `needs_one`, it is a mistake if there is none.
    fn plan(&self, request: &Request, needs_one: bool) -> Result<Vec<Plan>, Failure> {
        let mut files: Vec<ConfigFile> = self.config.iter().cloned().map(ConfigFile::named).collect();
        if self.config.is_empty() {
            for client in self.clients.iter().filter_map(|name| name.client()) {
                files.extend(client.files().map_err(Failure::input)?);
            }
        }
        if self.project {
            let here = std::env::current_dir().and_then(dunce::canonicalize).map_err(Failure::input)?;
            files.retain(|file| file.path.starts_with(&here));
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
            None if plans.is_empty() && needs_one => "no MCP server is listed".to_owned(),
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
