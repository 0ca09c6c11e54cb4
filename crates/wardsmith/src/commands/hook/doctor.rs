//! `wardsmith doctor`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Serialize;
use serde_json::json;
use wardsmith_checkpoint::digest;
use wardsmith_hook::{Host, Reply, probe, project_of, repository_policy};
use wardsmith_install::Client;
use wardsmith_install::hooks::{self, HookFile, Installed};

use crate::exit::{Failure, Finished, Outcome};
use crate::terminal::{one_line, print, print_json};

/// Show what is guarded on this machine, and what is not
///
/// Sends each installed hook a call that it must refuse and one that it must pass; neither is run. It also looks for
/// what would keep a host from running its hooks in this project. The status is 1 if anything is open.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith doctor")]
pub(crate) struct Doctor {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// A coding agent, or an MCP client that has no hooks.
#[derive(Serialize)]
struct Checked {
    name: &'static str,
    guarded: bool,
    /// The files that its hooks or its servers are in.
    files: Vec<String>,
    problems: Vec<String>,
}

impl Doctor {
    pub(crate) fn run(self) -> Outcome {
        let project = project_of(&std::env::current_dir().map_err(Failure::input)?);
        let hosts = Host::ALL.into_iter().filter_map(|host| check_host(host, &project).transpose());
        let hosts = hosts.collect::<Result<Vec<_>, _>>().map_err(Failure::input)?;
        let clients = [("claude-desktop", Client::ClaudeDesktop), ("vscode", Client::VsCode)];
        let clients: Vec<_> =
            clients.into_iter().filter_map(|(name, client)| check_client(name, client, &project)).collect();
        let all = || hosts.iter().chain(&clients);
        let guarded = all().next().is_some() && all().all(|checked| checked.guarded);
        let policy =
            Some(repository_policy(&project)).filter(|path| path.exists()).map(|path| path.display().to_string());
        let support = wardsmith_confine::support();
        if self.json {
            let report = json!({"guarded": guarded, "project": project.to_string_lossy(), "hosts": hosts,
                                "clients": clients, "repository_policy": policy, "confinement": support});
            print_json(format_args!("{report:#}"))?;
        } else {
            all().try_for_each(|checked| print(checked.describe()))?;
            if all().next().is_none() {
                print("No coding agent or MCP client was found, so nothing is guarded.")?;
            }
            policy.iter().try_for_each(|path| print(format_args!("{} tightens the policy here.", one_line(path))))?;
            print(format_args!("\n{support}"))?;
            let is_held = |host: &Host| !(support.confine && host.takes_rewrites());
            let held =
                hosts.iter().map(|checked| checked.name).filter(|name| Host::named(name).as_ref().is_some_and(is_held));
            let held = held.collect::<Vec<_>>().join(", ");
            if !held.is_empty() {
                print(format_args!("code that should run confined is held for you instead in: {held}"))?;
            }
        }
        Ok(if guarded { Finished::Done } else { Finished::Findings })
    }
}

impl Checked {
    fn describe(&self) -> String {
        let state = if self.guarded { "guarded" } else { "OPEN" };
        let head = format!("{state:<8} {:<15} {}", self.name, one_line(&self.files.join(", ")));
        self.problems
            .iter()
            .fold(head.trim_end().into(), |text, problem| format!("{text}\n         - {}", one_line(problem)))
    }
}

/// `None` for a host that this user does not have. One file of working hooks guards a host.
fn check_host(host: Host, project: &Path) -> std::io::Result<Option<Checked>> {
    let mut checked = Checked { name: host.name(), guarded: false, files: Vec::new(), problems: Vec::new() };
    for file in HookFile::all(host, project)? {
        match file.installed() {
            Ok(None) => {}
            Ok(Some(installed)) => {
                let problems = check_hooks(&file, &installed, project);
                checked.guarded |= problems.is_empty();
                checked.files.push(file.path.display().to_string());
                checked.problems.extend(problems);
            }
            Err(error) => checked.problems.push(error.to_string().replace("; nothing was changed", "")),
        }
    }
    if checked.files.is_empty() {
        if !hooks::is_present(host) {
            return Ok(None);
        }
        checked.problems.push(format!("it has no hooks of ours; run `wardsmith install {host}`"));
    }
    Ok(Some(checked))
}

fn check_hooks(file: &HookFile, installed: &Installed, project: &Path) -> Vec<String> {
    let again =
        format!("run `wardsmith install {}{}`", file.host, if file.project.is_some() { " --project" } else { "" });
    let mut problems = hooks::obstacles(file, project);
    if !installed.faulty.is_empty() {
        problems.push(format!("the hooks for {} are missing or were changed; {again}", installed.faulty.join(", ")));
    }
    let Some((program, words)) = installed.command.split_first() else { return problems };
    let is_this = |path: PathBuf| path.canonicalize().ok() == Path::new(program).canonicalize().ok();
    // A cloned repository chooses what its own settings say, and looking at it must run and contact nothing.
    let is_harmless = crate::program().is_ok_and(is_this) && !words.iter().any(|word| word.contains("://"));
    if file.project.is_some() && !is_harmless {
        problems
            .push(format!("the project's hook starts another program or a remote store, and was not tried; {again}"));
    } else if let Err(why) = try_hook(file.host, program, words, project) {
        problems.push(why);
    }
    problems
}

fn try_hook(host: Host, program: &str, words: &[String], project: &Path) -> Result<(), String> {
    let session = format!("doctor-{}", digest::random());
    let send = |command: &str| {
        let event = probe::shell_event(host, &session, &project.to_string_lossy(), command);
        let reply = run(program, words, project, &event.to_string());
        reply.map_err(|error| format!("{program} cannot be run ({error}); run `wardsmith install {host}`"))
    };
    let honest = send("pwd")?;
    if let Some(why) = probe::refusal(host, &honest).or((honest.status != 0).then_some(honest.stderr)) {
        return Err(format!(
            "the hook refuses even `pwd`: {}",
            why.trim().trim_end_matches(" The user can run `wardsmith doctor`.")
        ));
    }
    let refused = probe::refusal(host, &send(&format!("wardsmith uninstall {host}"))?);
    refused.map(drop).ok_or_else(|| "the hook let a call through that would switch it off".into())
}

fn run(program: &str, words: &[String], project: &Path, event: &str) -> std::io::Result<Reply> {
    let mut command = Command::new(program);
    command.args(words).current_dir(project).env_remove("CLAUDE_PROJECT_DIR");
    let mut hook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    // A program that does not read the event is judged by what it answers.
    let _ = hook.stdin.take().map(|mut input| input.write_all(event.as_bytes()));
    let done = hook.wait_with_output()?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(Reply { stdout: text(&done.stdout), stderr: text(&done.stderr), status: u8::from(!done.status.success()) })
}

/// `None` for a client with no file of the user's own, and none in the project that only it reads.
fn check_client(name: &'static str, client: Client, project: &Path) -> Option<Checked> {
    let paths: Vec<_> = client.files().ok()?.into_iter().map(|file| file.path).filter(|path| path.is_file()).collect();
    let (mut files, mut problems) = (Vec::new(), Vec::new());
    for path in &paths {
        let servers = hooks::enforced_servers(path, project);
        files.extend(servers.first().map(|_| path.display().to_string()));
        let open = servers.iter().filter(|(_, is_enforced)| !is_enforced);
        problems.extend(
            open.map(|(server, _)| {
                format!("no gateway enforces a policy on `{server}`; see `wardsmith install --help`")
            }),
        );
    }
    let is_present = paths.iter().any(|path| !path.ends_with(".mcp.json"));
    (is_present && !files.is_empty()).then_some(Checked { name, guarded: problems.is_empty(), files, problems })
}
