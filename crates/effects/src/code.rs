//! Reads what a source file, a build file or inline code would do when it is run.
//!
//! Only what the text spells out is found. Code can always hide what it does, and confinement is the answer to that.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::command::{Reader, Syntax};
use crate::marks::{self, PLAIN, UNKNOWN};
use crate::script::{Script, Start};

const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "bats", "envrc", "command"];
/// Keys whose values are commands in the files of task runners, hook managers and test tools.
const COMMAND_KEYS: &[&str] =
    &["run", "cmd", "cmds", "command", "commands", "entry", "script", "scripts", "shell", "sh"];

/// Reads `text`, which is all or part of the file `name`. With no name it is code that is about to run.
pub fn read(text: &str, name: Option<&str>, start: &Start) -> Script {
    let text = &*marks::cleared(text);
    let mut reader = Reader::new(start);
    let file = name.and_then(|name| name.rsplit(['/', '\\']).next()).unwrap_or_default().to_ascii_lowercase();
    let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
    let interpreter = text.strip_prefix("#!").and_then(|rest| rest.lines().next()).and_then(|line| {
        line.split([' ', '/']).rfind(|word| word.starts_with(char::is_alphabetic) && !word.contains('='))
    });
    match (&*file, extension) {
        ("makefile" | "gnumakefile" | "justfile" | ".justfile", _) | (_, "mk" | "just") => recipes(&mut reader, text),
        ("package.json" | "composer.json" | "deno.json", _) => manifest(&mut reader, text),
        (_, "txt" | "in") if file.contains("requirements") || file.contains("constraints") => {
            for line in text.lines().filter(|line| line.contains("://") && !line.trim_start().starts_with('#')) {
                install(&mut reader, "pip", line.split(" #").next().unwrap_or(line).split_whitespace());
            }
        }
        (".npmrc" | ".yarnrc" | "pip.conf", _) => {
            let settings = text.lines().filter_map(|line| line.split_once('='));
            for (_, url) in
                settings.filter(|(key, _)| key.trim().ends_with("registry") || key.trim().ends_with("index-url"))
            {
                install(&mut reader, "npm", ["--registry", url.trim()].into_iter());
            }
        }
        (_, "toml" | "yaml" | "yml" | "ini" | "cfg") => tasks(&mut reader, text),
        _ if interpreter.map_or(SHELLS.contains(&extension), |program| SHELLS.contains(&program)) => {
            script(&mut reader, text, name)
        }
        _ => match (interpreter.map(Syntax::of_program).or_else(|| Syntax::of_file(&file)), name) {
            (Some(syntax), _) => reader.source(text, syntax, name.is_none()),
            (None, None) => {
                [Syntax::Python, Syntax::JavaScript].into_iter().for_each(|syntax| reader.source(text, syntax, true));
                // It may as well be a line for a shell, if it parses as one that is understood.
                let as_line = crate::command::read(text, start);
                if as_line.doubts.is_empty()
                    && !as_line.runs.iter().any(|run| matches!(run, crate::script::Run::Unknown(_)))
                {
                    reader.line(text, None);
                }
            }
            // A shell runs a file that has no `#!` line itself.
            (None, Some(_)) if extension.is_empty() && !is_prose(name) => each_line(&mut reader, text.lines()),
            (None, Some(_)) => {}
        },
    }
    reader.finish()
}

/// `README`, `LICENSE` and `Dockerfile` have no extension either.
fn is_prose(name: Option<&str>) -> bool {
    name.and_then(|name| name.rsplit('/').next()).is_some_and(|file| file.starts_with(char::is_uppercase))
}

fn script(reader: &mut Reader, text: &str, name: Option<&str>) {
    for variable in ["0", "BASH_SOURCE"] {
        name.into_iter().for_each(|name| reader.assign(variable, vec![marks::cleared(name).into_owned()]));
    }
    reader.line(text, None);
    // An edit may hold half of an `if`.
    if reader.has_doubts() {
        reader.refill();
        each_line(reader, text.lines());
    }
}

fn each_line<'a>(reader: &mut Reader, lines: impl Iterator<Item = &'a str>) {
    lines.for_each(|line| reader.leniently(|reader| drop(reader.line(line, None))));
}

fn install<'a>(reader: &mut Reader, program: &'a str, words: impl Iterator<Item = &'a str>) {
    let words: Vec<String> = [program, "install"].into_iter().chain(words).map(str::to_owned).collect();
    reader.command(&words, None);
}

/// The recipes of a makefile or justfile, and the commands that its variables run.
fn recipes(reader: &mut Reader, text: &str) {
    let text = text.replace("\\\n", " ");
    let mut variables =
        BTreeMap::from([("MAKE", "make"), ("CC", "cc"), ("CXX", "c++"), ("RM", "rm -f"), ("CURDIR", ".")]);
    let mut lines = Vec::new();
    for line in text.lines() {
        if line.starts_with(['\t', ' ']) {
            lines.push(line.trim_start_matches(['\t', ' ', '@', '-', '+']));
        } else if let Some((name, value)) = line.split_once('=').filter(|(name, _)| !name.contains([';', '#', '('])) {
            lines.extend(name.ends_with('!').then_some(value));
            variables
                .insert(name.trim_end_matches([':', '?', '+', '!', ' ']).trim_start_matches("export "), value.trim());
        } else if !line.starts_with('#') {
            lines.extend(line.split_once(':').and_then(|(_, rest)| rest.split_once(';')).map(|(_, recipe)| recipe));
        }
        if !line.starts_with(['\t', ' ', '#']) {
            lines.extend(line.find("$(shell ").map(|at| &line[at..]));
        }
    }
    for line in lines {
        let mut fuel = 1024;
        let line = substituted(line, &variables, &mut fuel, 0);
        // A variable that the text does not set stands for some tool or folder, and the rest is still read.
        reader.leniently(|reader| drop(reader.line(&line, None)));
    }
}

/// A recipe as the shell gets it.
fn substituted(line: &str, variables: &BTreeMap<&str, &str>, fuel: &mut usize, depth: usize) -> String {
    let (mut plain, mut rest) = (String::new(), line);
    while let Some((before, after)) = rest.split_once('$') {
        plain.push_str(before);
        *fuel = fuel.saturating_sub(1 + plain.len() / 4096);
        let reference = after.strip_prefix(['(', '{']).and_then(|inner| inner.split_once([')', '}']));
        rest = match (after.strip_prefix("(shell "), reference) {
            (Some(command), _) => {
                plain.push_str("$( ");
                command
            }
            (_, Some((name, after))) if !name.contains([' ', '$']) => {
                match variables.get(name).filter(|value| *fuel > 0 && depth < 8 && value.len() < 4096) {
                    Some(value) => plain.push_str(&substituted(value, variables, fuel, depth + 1)),
                    None if name == "HOME" => plain.push('~'),
                    None => plain.push(UNKNOWN),
                }
                after
            }
            _ if after.starts_with(['@', '<', '^', '*', '?']) => {
                plain.push(PLAIN);
                &after[1..]
            }
            _ => {
                plain.push('$');
                after.strip_prefix('$').unwrap_or(after)
            }
        };
    }
    plain + rest
}

/// A package's scripts, and the dependencies that it takes from a URL. An edit may hold only some of its lines.
fn manifest(reader: &mut Reader, text: &str) {
    let mut entries: Vec<(String, Option<bool>)> = Vec::new();
    match serde_json::from_str::<Value>(text) {
        Ok(Value::Object(sections)) => {
            for (section, members) in &sections {
                let is_script = matches!(&**section, "scripts" | "tasks");
                let members =
                    members.as_object().filter(|_| is_script || section.to_lowercase().ends_with("dependencies"));
                let values = members
                    .into_iter()
                    .flatten()
                    .flat_map(|(_, value)| value.as_array().map_or(std::slice::from_ref(value), |all| all));
                entries.extend(values.filter_map(Value::as_str).map(|value| (value.to_owned(), Some(is_script))));
            }
        }
        _ => {
            let strings = text.match_indices("\":").filter_map(|(at, _)| {
                let key = text[..at].rsplit('"').next()?;
                let mut values = serde_json::Deserializer::from_str(&text[at + 2..]).into_iter::<String>();
                let is_about = matches!(
                    key,
                    "description" | "homepage" | "url" | "repository" | "bugs" | "$schema" | "author" | "funding"
                );
                values.next()?.ok().filter(|_| !is_about)
            });
            entries.extend(strings.map(|value| (value, None)));
        }
    }
    for (value, is_script) in entries {
        let value = marks::cleared(&value);
        if is_script.unwrap_or(value.contains(' ')) {
            reader.leniently(|reader| drop(reader.line(&value, None)));
        } else if value.contains("://") || value.starts_with("github:") {
            install(reader, "npm", [&*value].into_iter());
        }
    }
}

/// The commands in a task runner's settings: the value of a key such as `run`, and the lines of its block or list.
fn tasks(reader: &mut Reader, text: &str) {
    let (mut block, mut in_table) = (None, false);
    for line in text.lines() {
        let indent = line.len() - line.trim_start().len();
        let item = line.trim().trim_start_matches("- ");
        if line.starts_with('[') {
            in_table = line.trim_end().ends_with("tasks]") || line.trim_end().ends_with("scripts]");
            block = None;
            continue;
        }
        let pair = item.split_once([':', '=']).filter(|(key, _)| !key.trim().contains(' '));
        let command = match pair {
            Some((key, value)) if in_table || COMMAND_KEYS.contains(&key.trim()) => {
                let is_quoted_block = matches!(value.trim(), "\"\"\"" | "'''");
                block = Some(if is_quoted_block { 0 } else { indent + 1 });
                value.trim()
            }
            _ if matches!(item, "\"\"\"" | "'''" | "]") => {
                block = None;
                continue;
            }
            _ if item.is_empty()
                || block.is_some_and(|least| indent >= least || line.trim_start().starts_with("- ")) =>
            {
                item
            }
            _ => {
                block = None;
                continue;
            }
        };
        let command = command.trim_end_matches(',');
        let commands = serde_json::from_str::<Vec<String>>(command)
            .or_else(|_| serde_json::from_str(command).map(|one| vec![one]));
        let bare = command.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).unwrap_or(command);
        let commands = commands.unwrap_or_else(|_| vec![bare.to_owned()]);
        each_line(reader, commands.iter().filter(|command| command.contains(' ')).map(|command| &**command));
    }
}
