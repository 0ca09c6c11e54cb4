//! Reads tool files, benign suites and episodes from the paths that a command is given.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;
use wardsmith_core::{Saved, ToolDef, ToolError};
use wardsmith_gateway::{Configured, Server};
use wardsmith_lab::definitions::{self, DefinitionsError, Syntax};
use wardsmith_lab::pack::Pack;
use wardsmith_lab::suite;
use wardsmith_policy::{Episode, EpisodeError};
use wardsmith_scan::Accepted;

use crate::exit::Failure;
use crate::files::read_text;
use crate::terminal::warn;

/// The longest line of an episodes file. The file itself may be of any length.
const MAX_EPISODE_BYTES: u64 = 64 << 20;

/// The tools in files and folders, in the order given. Two tools of one name are an error. One whose schema cannot be
/// used is left out by name, unless no other is left.
pub(crate) fn read_tools(paths: &[PathBuf]) -> Result<Vec<ToolDef>, Failure> {
    let (mut tools, mut homes, mut unusable) = (Vec::new(), HashMap::new(), Vec::new());
    for file in tool_files(paths)? {
        for definition in parse_definitions(&file, &read_text(&file)?)? {
            let tool = match ToolDef::new(definition) {
                Ok(tool) => tool,
                Err(error) => {
                    unusable.push(format!("{}: {error}", file.display()));
                    continue;
                }
            };
            if let Some(first) = homes.insert(tool.name().to_owned(), file.clone()) {
                let places = match first == file {
                    true => format!("both in {}", file.display()),
                    false => format!("in {} and in {}", first.display(), file.display()),
                };
                return Err(Failure::input(format!("two tools are named `{}`, {places}; rename one", tool.name())));
            }
            tools.push(tool);
        }
    }
    if tools.is_empty() && !unusable.is_empty() {
        return Err(Failure::input(unusable.join("\n")));
    }
    unusable.iter().for_each(|why| warn(format!("{why}; it is left out")));
    Ok(tools)
}

/// The servers of a client's configuration. Each entry that cannot be used is named.
pub(crate) fn read_servers(path: &Path) -> Result<Vec<Server>, Failure> {
    let Configured { servers, left_out } = wardsmith_gateway::read_servers(path).map_err(Failure::input)?;
    left_out.iter().for_each(warn);
    Ok(servers)
}

/// The tool files at these paths. A folder stands for the YAML and JSON files directly in it.
pub(crate) fn tool_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let at =
        |path: &PathBuf| if path.is_dir() { files_in(path, &["yaml", "yml", "json"]) } else { Ok(vec![path.clone()]) };
    Ok(paths.iter().map(at).collect::<Result<Vec<_>, _>>()?.concat())
}

pub(crate) fn syntax_of(file: &Path) -> Syntax {
    if has_extension(file, &["json"]) { Syntax::Json } else { Syntax::Yaml }
}

/// The named definitions in the text of one file. Their schemas need not be valid.
pub(crate) fn parse_definitions(file: &Path, text: &str) -> Result<Vec<Value>, Failure> {
    let in_file = |error: DefinitionsError| Failure::input(format!("{}: {error}", file.display()));
    let entries = definitions::entries(text, syntax_of(file)).map_err(in_file)?;
    match entries.iter().position(|entry| entry["name"].as_str().is_none_or(|name| name.trim().is_empty())) {
        Some(index) => Err(in_file(DefinitionsError::Tool { number: index + 1, cause: ToolError::Unnamed })),
        None => Ok(entries),
    }
}

/// A file of findings that were accepted with `scan --accept`.
pub(crate) fn read_accepted(file: &Path) -> Result<Accepted, Failure> {
    Accepted::parse(&read_text(file)?).map_err(|error| Failure::input(format!("{}: {error}", file.display())))
}

/// The text of a file of packs that a user wrote, and the packs.
pub(crate) fn read_packs(file: &Path) -> Result<(String, Vec<Pack>), Failure> {
    let text = read_text(file)?;
    let packs = Pack::parse(&text).map_err(|problem| Failure::input(format!("{}: {problem}", file.display())))?;
    Ok((text, packs))
}

/// The honest tasks in the suite of one tool.
pub(crate) fn read_suite(tool: &str, file: &Path) -> Result<Vec<Episode>, Failure> {
    suite::parse(tool, &read_text(file)?).map_err(|problem| Failure::input(format!("{}: {problem}", file.display())))
}

/// The files directly in a folder that have one of these extensions, by name. Finding none is an error.
pub(crate) fn files_in(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, Failure> {
    let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = listed.map_err(|error| unreadable(folder, error))?;
    // Editors and archivers leave hidden copies, such as `._tools.json`.
    let is_hidden = |file: &Path| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    files.retain(|file| has_extension(file, extensions) && !is_hidden(file) && !file.is_dir());
    files.sort();
    if files.is_empty() {
        return Err(Failure::input(format!("{} holds no .{} file", folder.display(), extensions.join(" or ."))));
    }
    Ok(files)
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|extension| extensions.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted)))
}

/// Every episode in the files.
pub(crate) fn read_episodes(paths: &[PathBuf]) -> Result<Vec<Episode>, Failure> {
    let mut episodes = Vec::new();
    each_episode(paths, |episode| episodes.push(episode))?;
    Ok(episodes)
}

/// Hands over each episode as it is read. Blank lines and comments are skipped; a file with nothing else is an error.
pub(crate) fn each_episode(paths: &[PathBuf], mut take: impl FnMut(Episode)) -> Result<(), Failure> {
    for path in paths {
        let mut reader = BufReader::new(File::open(path).map_err(|error| unreadable(path, error))?);
        let (mut line, mut is_empty, mut unreviewed) = (String::new(), true, 0);
        for number in 1.. {
            let at_line = |cause: String| Failure::input(format!("{}, line {number}: {cause}", path.display()));
            line.clear();
            match (&mut reader).take(MAX_EPISODE_BYTES + 1).read_line(&mut line) {
                Ok(0) => break,
                Ok(length) if length as u64 > MAX_EPISODE_BYTES => {
                    return Err(at_line(format!("it is over the limit of {} MiB", MAX_EPISODE_BYTES >> 20)));
                }
                Ok(_) => {}
                Err(error) => return Err(at_line(error.to_string())),
            }
            if let Some(text) = episode_in(&line) {
                let parsed = Episode::parse(text);
                if matches!(parsed, Err(EpisodeError::Unreviewed)) {
                    unreviewed += 1;
                    continue;
                }
                let episode = parsed.map_err(|error| {
                    let hint = if matches!(text, "{" | "[") { "; write each episode on one line" } else { "" };
                    at_line(format!("not an episode: {error}{hint}"))
                })?;
                take(episode);
                is_empty = false;
            }
        }
        if unreviewed > 0 {
            let (file, episodes) = (path.display(), crate::terminal::count(unreviewed, "observed episode"));
            warn(format!(
                "{file}: left out {episodes} that the policy would have stopped; see `wardsmith review {file}`"
            ));
        } else if is_empty {
            return Err(Failure::input(format!("{} holds no episodes", path.display())));
        }
    }
    Ok(())
}

/// The text of a line of an episodes file, unless it is blank or a comment.
pub(crate) fn episode_in(line: &str) -> Option<&str> {
    let text = line.without_bom().trim();
    (!(text.is_empty() || text.starts_with('#') || text.starts_with("//"))).then_some(text)
}

fn unreadable(path: &Path, error: std::io::Error) -> Failure {
    Failure::input(format!("cannot read {}: {error}", path.display()))
}
