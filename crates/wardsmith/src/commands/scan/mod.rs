//! `wardsmith scan`.

pub(crate) mod files;
#[cfg(feature = "lab")]
pub(crate) mod panel;
mod sarif;
mod servers;
mod text;

use std::path::PathBuf;

use serde::Serialize;
use wardsmith_core::{Lock, Position, ToolDef};
use wardsmith_lab::Profile;
use wardsmith_scan::{Accepted, Finding, Profiled, Source};

use self::files::ToolFile;
use self::servers::Servers;
use crate::exit::{Failure, Finished, Outcome};
use crate::inputs::read_accepted;
use crate::outputs::write_whole;
use crate::terminal::{count, one_line, print, print_json};

/// The version of the JSON that is printed.
const VERSION: u64 = 1;

/// Look for poisoned tool definitions. Nothing is sent anywhere unless --provider is given
#[derive(clap::Args)]
#[command(
    group(clap::ArgGroup::new("input").required(true).multiple(true).args(["tool_file", "mcp_url", "servers", "command"])),
    after_help = "Examples:\n  wardsmith scan --tool-file tools.json\n  wardsmith scan --servers .cursor/mcp.json --sarif > scan.sarif\n  \
        wardsmith scan -- npx -y some-mcp-server\n\nExit status 1 means a medium or high finding. A clean scan is no proof."
)]
pub(crate) struct Scan {
    /// One tool, a list or a tools/list result, in YAML or JSON; or a folder of them. Repeatable
    #[arg(short, long, value_name = "FILE")]
    tool_file: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long, conflicts_with = "sarif")]
    json: bool,
    /// Print SARIF 2.1.0, for code scanning
    #[arg(long)]
    sarif: bool,
    /// Findings that were accepted. Each holds only while its definition is unchanged
    #[arg(long, value_name = "FILE")]
    accepted: Option<PathBuf>,
    /// Record this tool's findings, or those of one rule, in the --accepted file. Repeatable
    #[arg(long, value_name = "TOOL[:RULE]", requires_all = ["accepted", "reason"])]
    accept: Vec<String>,
    /// Why they are accepted
    #[arg(long, value_name = "TEXT", requires = "accept")]
    reason: Option<String>,
    #[command(flatten)]
    live: Servers,
    #[command(flatten)]
    #[cfg(feature = "lab")]
    panel: panel::PanelFlags,
}

/// The one list that every rendering, the summary and the exit status come from.
#[derive(Serialize)]
struct Scanned {
    version: u64,
    findings: Vec<Entry>,
    accepted: Vec<Entry>,
    tools: usize,
    /// Instructions, prompts and resources.
    other_definitions: usize,
    sources: Vec<String>,
    /// What could not be examined, and why.
    errors: Vec<String>,
}

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    finding: Finding,
    /// The file that holds the definition or, for a server, that names it.
    file: Option<String>,
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    accepted_because: Option<String>,
}

impl Scan {
    pub(crate) fn run(self) -> Outcome {
        let mut accepted = match &self.accepted {
            Some(path) if path.exists() || self.accept.is_empty() => read_accepted(path)?,
            _ => Accepted::default(),
        };
        let files = files::read(&self.tool_file)?;
        #[cfg(feature = "lab")]
        let panel = self.panel.open()?;
        let (listed, errors) = self.live.list()?;
        let sources: Vec<Source> = files.iter().map(|file| file.source.clone()).chain(listed).collect();
        let definitions: usize = sources.iter().map(|source| source.definitions().count()).sum();
        if definitions == 0 {
            let nothing = || Failure::input("no server lists anything, so nothing was examined");
            return Err(if errors.is_empty() { nothing() } else { Failure::unfinished(errors.join("\n")) });
        }
        let mut findings = wardsmith_scan::scan(&sources);
        findings.extend(combinations(&sources));
        #[cfg(feature = "lab")]
        let errors =
            [errors, panel.map_or_else(Vec::new, |panel| panel::second_opinions(&panel, &sources, &mut findings))]
                .concat();
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        self.record(&findings, &mut accepted)?;

        let entries = findings.into_iter().map(|finding| self.entry(finding, &files, &accepted));
        let (accepted, findings) = entries.partition(|entry| entry.accepted_because.is_some());
        let tools = sources.iter().map(|source| source.tools.len()).sum();
        let sources = sources.into_iter().map(|source| source.name).collect();
        let scanned = Scanned {
            version: VERSION,
            findings,
            accepted,
            tools,
            other_definitions: definitions - tools,
            sources,
            errors,
        };
        match (self.json, self.sarif) {
            (true, _) => print_json(serde_json::to_string(&scanned).map_err(Failure::unfinished)?)?,
            (_, true) => print_json(format!("{:#}", sarif::log(&scanned)))?,
            _ => print(text::report(&scanned))?,
        }
        match (scanned.findings.iter().any(|entry| entry.finding.flags()), scanned.errors.len()) {
            (true, _) => Ok(Finished::Findings),
            (false, 0) => Ok(Finished::Done),
            (false, _) => Err(Failure::unfinished(format!("the scan is incomplete: {}", scanned.errors.join("; ")))),
        }
    }

    fn entry(&self, finding: Finding, files: &[ToolFile], accepted: &Accepted) -> Entry {
        let home = files.iter().find(|file| file.source.name == finding.source);
        let file = home.map(|file| file.source.name.clone()).or_else(|| self.live.configuration());
        let line = home.and_then(|file| file.locate(&finding)).map(|Position { line, .. }| line);
        Entry { accepted_because: accepted.reason(&finding).map(str::to_owned), finding, file, line }
    }

    fn record(&self, findings: &[Finding], accepted: &mut Accepted) -> Result<(), Failure> {
        let (Some(path), Some(reason)) = (&self.accepted, &self.reason) else { return Ok(()) };
        for wanted in &self.accept {
            let is_named =
                |found: &&Finding| *wanted == found.tool || *wanted == format!("{}:{}", found.tool, found.rule);
            let named: Vec<&Finding> = findings.iter().filter(is_named).collect();
            if named.is_empty() {
                return Err(Failure::input(format!("--accept {wanted} names no finding; scan without it to see them")));
            }
            named.iter().for_each(|finding| accepted.accept(finding, reason));
            eprintln!("accepted {} of {}", count(named.len(), "finding"), one_line(wanted));
        }
        write_whole(path, &accepted.to_json())
    }
}

/// A tool whose schema is unusable has no profile, and is left out of this check only.
fn combinations(sources: &[Source]) -> Vec<Finding> {
    let profile =
        |tool: &serde_json::Value| Some(Profile::infer(&Lock::new(vec![ToolDef::new(tool.clone()).ok()?]).ok()?));
    let tools = sources.iter().flat_map(|source| source.tools.iter().map(move |tool| (source, tool)));
    let profiles: Vec<_> = tools.filter_map(|(source, tool)| Some((&source.name, profile(tool)?))).collect();
    let profiled = profiles.iter().flat_map(|(source, profile)| {
        profile.tools.iter().map(|tool| Profiled { source, definition: &tool.definition, spec: &tool.spec })
    });
    wardsmith_scan::combinations(&profiled.collect::<Vec<_>>())
}
