//! Reads tool files for scanning, and finds the line that a finding is on.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use serde_json::Value;
use wardsmith_core::yaml::{self, Outline};
use wardsmith_core::{Position, json};
use wardsmith_lab::definitions::Syntax;
use wardsmith_scan::{Finding, Kind, Source};

use crate::exit::Failure;
use crate::files::read_text;
use crate::inputs::{parse_definitions, syntax_of, tool_files};

/// A tool file, with whatever else of a server it records beside the tools.
pub(crate) struct ToolFile {
    pub source: Source,
    /// The file as it was written. Null if it holds several documents.
    pub document: Value,
    text: String,
    outline: OnceCell<Outline>,
}

/// Each file once. A folder stands for the YAML and JSON files directly in it.
pub(crate) fn read(paths: &[PathBuf]) -> Result<Vec<ToolFile>, Failure> {
    let (files, mut seen) = (tool_files(paths)?, std::collections::HashSet::new());
    let distinct = files.iter().filter(|file| seen.insert(file.canonicalize().unwrap_or((*file).clone())));
    distinct.map(|file| ToolFile::open(file)).collect()
}

impl ToolFile {
    fn open(path: &Path) -> Result<Self, Failure> {
        let text = read_text(path)?;
        let document = match syntax_of(path) {
            Syntax::Json => json::parse(&text).unwrap_or_default(),
            Syntax::Yaml => yaml::parse(&text).unwrap_or_default(),
        };
        let server = document.get("result").unwrap_or(&document);
        // In a file that is one tool, such keys are the tool's own, and are read with it.
        let is_tool = server.get("name").is_some() && server.get("tools").is_none();
        let beside = |key: &str| if is_tool { &Value::Null } else { &server[key] };
        let list = |key: &str| beside(key).as_array().cloned().unwrap_or_default();
        let mut source = Source {
            name: path.display().to_string(),
            tools: Vec::new(),
            instructions: beside("instructions").as_str().map(str::to_owned),
            about: None,
            prompts: list("prompts"),
            resources: [list("resources"), list("resourceTemplates")].concat(),
        };
        let has_no_tools = server.get("tools").is_none_or(|tools| tools.as_array().is_some_and(Vec::is_empty));
        if !has_no_tools || server.get("tool").is_some() || source.definitions().next().is_none() {
            source.tools = parse_definitions(path, &text)?;
        }
        Ok(Self { source, document, text, outline: OnceCell::new() })
    }

    /// Where the finding's string stands or, failing that, the nearest thing around it.
    pub(crate) fn locate(&self, finding: &Finding) -> Option<Position> {
        let mut path = match finding.kind {
            Kind::Instructions => self.document.get("result").map(|_| "result".to_owned()).into_iter().collect(),
            _ => path_to(&self.document, &finding.tool)?,
        };
        path.extend(finding.pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")));
        self.outline.get_or_init(|| Outline::of(&self.text)).find(&path)
    }
}

fn path_to(value: &Value, name: &str) -> Option<Vec<String>> {
    if value["name"] == name {
        return Some(Vec::new());
    }
    let under = |step: String, child| path_to(child, name).map(|rest| [vec![step], rest].concat());
    match value {
        Value::Array(items) => items.iter().enumerate().find_map(|(index, item)| under(index.to_string(), item)),
        Value::Object(members) if !members.contains_key("inputSchema") => {
            members.iter().find_map(|(key, member)| under(key.clone(), member))
        }
        _ => None,
    }
}
