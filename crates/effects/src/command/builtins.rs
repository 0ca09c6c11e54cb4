//! Commands that change the shell's own state, or whose output can be worked out.

use std::rc::Rc;

use wardsmith_core::{Access, path};

use super::lift;
use super::reader::{MAX_CHOICES, Reader, Stream, bounded};
use super::record::Use;
use super::table::Row;
use crate::marks::{self, BREAK, OPAQUE, PLAIN, UNKNOWN, UNSEEN};
use crate::script::{HazardKind, Run};

/// Under this name, which no variable can have, `pushd` keeps the folders that it left.
const STACK: &str = "(stack)";

pub(super) fn declares(name: &str) -> bool {
    matches!(name, "export" | "local" | "declare" | "typeset" | "readonly")
}

impl Reader {
    pub(super) fn is_known(&self, name: &str) -> bool {
        Row::program(name).is_some() || matches!(name, "echo" | "printf" | "xargs" | "dd" | "eval" | "exec" | "command")
    }

    pub(super) fn builtin(&mut self, name: &str, words: &[String], input: Option<&Stream>) -> Option<Stream> {
        let (options, operands) =
            words.split_at(words.iter().take_while(|word| word.len() > 1 && word.starts_with('-')).count());
        let has = |letter: char| options.iter().any(|option| !option.starts_with("--") && option.contains(letter));
        let first = operands.first().map(|word| &**word);
        match name {
            "echo" => {
                let is_option = |word: &&String| {
                    word.len() > 1
                        && word.strip_prefix('-').is_some_and(|rest| rest.trim_matches(['n', 'e', 'E']).is_empty())
                };
                let text = words[words.iter().take_while(is_option).count()..].join(" ");
                let is_names = text.contains(marks::GLOB) && words.len() == 1;
                // Some shells' `echo` resolves backslashes unasked.
                return Some(Stream {
                    is_names,
                    ..Stream::of(marks::unescaped(&text) + if has('n') { "" } else { "\n" })
                });
            }
            "printf" => match words {
                [option, name, rest @ ..] if option == "-v" => self.assign(name, vec![printf(rest)]),
                [end, rest @ ..] if end == "--" => return Some(Stream::of(printf(rest))),
                _ => return Some(Stream::of(printf(words))),
            },
            "cd" | "pushd" | "popd" | "chdir" => self.change_folder(name, first),
            "pwd" => return Some(Stream::names(&self.state.folders)),
            "mktemp" => return Some(self.temporary(words)),
            "dirname" | "basename" | "realpath" | "readlink" => return Some(self.part_of_path(name, operands)),
            "exit" => self.state.has_exited = self.functions.is_empty(),
            _ if declares(name) => {
                if operands.is_empty() && name != "local" && !has('f') && !has('F') {
                    self.uses_variable("*");
                }
                if has('n') || has('l') || has('u') {
                    self.doubt("it declares a variable that stands for another, or changes its case");
                }
                for operand in operands {
                    match operand.split_once('=') {
                        Some((name, value)) => self.assign(name, vec![value.to_owned()]),
                        None if has('p') => self.uses_variable(operand),
                        // As with `source`, what a file sets may change what later commands run.
                        None if operand.contains(UNSEEN) => self.run(Run::Project { obeys: &[] }),
                        None => self.check_subscript(operand),
                    }
                }
            }
            "unset" => {
                for name in operands {
                    self.check_subscript(name);
                    let mut values = self.state.variables.get(name).filter(|_| has('f')).cloned().unwrap_or_default();
                    values.push(String::new());
                    self.state.set(name, values);
                }
            }
            "set" if words.is_empty() => self.uses_variable("*"),
            "set" if !has('o') && (!operands.is_empty() || options.iter().any(|option| option == "--")) => {
                self.set_arguments(operands)
            }
            "shift" => {
                let (kept, mut values) = (if operands.is_empty() { 1 } else { MAX_CHOICES + 1 }, Vec::new());
                for all in self.variable("@") {
                    let tails = all.match_indices(BREAK).map(|(at, mark)| all[at + mark.len()..].to_owned());
                    values.extend(tails.take(kept).take_while(|tail| self.spend(tail.len())));
                }
                values.extend(values.is_empty().then(|| UNKNOWN.into()));
                self.state.set("@", values);
            }
            "read" | "mapfile" | "readarray" | "getopts" => {
                let names: Vec<&String> = words.iter().filter(|word| lift::is_name(word)).collect();
                words.iter().for_each(|word| self.check_subscript(word));
                let values = match input {
                    Some(input) if input.is_names && names.len() <= 1 => {
                        input.text.lines().map(str::to_owned).collect()
                    }
                    Some(input) if input.text.trim().chars().eq([UNKNOWN]) => vec![UNKNOWN.into()],
                    _ => vec![OPAQUE.into()],
                };
                names
                    .into_iter()
                    .map(|name| &**name)
                    .chain(["REPLY"])
                    .for_each(|name| self.assign(name, values.clone()));
            }
            "let" | "test" | "[" => {
                words.iter().for_each(|word| self.check_subscript(word));
                for (name, _) in
                    words.iter().filter(|_| name == "let").filter_map(|word| word.split_once(['=', '+', '-']))
                {
                    self.state.set(name, vec![PLAIN.into()]);
                }
            }
            "eval" => return Some(self.evaluate(&words.join(" "), input)),
            "trap" => drop(
                first.filter(|_| operands.len() > 1 && first != Some("-")).map(|line| self.shell_line(line, &[], None)),
            ),
            "alias" if operands.iter().any(|word| word.contains('=')) => self.hazard(HazardKind::Persist, "alias"),
            "source" | "." => {
                if let Some(name) = first {
                    self.script_file(name, true, input);
                }
            }
            "command" if has('v') || has('V') => {
                return Some(Stream::of(format!("/usr/bin/{}", first.unwrap_or_default())));
            }
            "which" => return Some(Stream::of(format!("/usr/bin/{}", first.unwrap_or_default()))),
            "command" | "builtin" | "exec" => {
                let skipped = usize::from(has('a')).min(operands.len());
                return Some(self.nested(|reader| reader.program(&operands[skipped..], input)));
            }
            "apply_patch" | "applypatch" => self.patch(first.or(input.map(|input| &*input.text)).unwrap_or_default()),
            "xargs" => return Some(self.xargs(words, input)),
            "dd" => return Some(self.dd(words, input)),
            ":" | "true" | "false" | "set" | "alias" | "return" | "break" | "continue" => {}
            _ => return None,
        }
        Some(Stream::default())
    }

    /// Moves to a folder that is sure to be there.
    pub(super) fn enter(&mut self, folder: &str) {
        if self.state.variables.contains_key("CDPATH") || folder.len() > 4096 {
            self.doubt("the folder that it changes to is only known when it runs");
        }
        if self.is_windows && path::is_remote(folder) {
            self.doubt(path::REMOTE);
        }
        let places = self.places(folder);
        self.spend(places.iter().map(String::len).sum());
        // `..` after an unknown part must not cancel it.
        let resolve = |place: &String| if place.contains(UNSEEN) { place.clone() } else { path::resolve(place, None) };
        self.state.folders = bounded(places.iter().map(resolve).collect());
    }

    fn change_folder(&mut self, name: &str, operand: Option<&str>) {
        let before = self.state.clone();
        let mut left = self.state.variables.get(STACK).cloned().unwrap_or_default();
        match (name, operand) {
            ("cd" | "chdir", None) => {
                let homes = self.variable("HOME");
                self.state.folders = homes;
            }
            ("cd", Some("-")) => self.state.folders = self.variable("OLDPWD"),
            ("cd" | "chdir" | "pushd", Some(folder)) if !folder.starts_with('+') => self.enter(folder),
            _ if left.is_empty() => self.state.folders = vec![UNKNOWN.into()],
            _ => self.state.folders.clone_from(&left),
        }
        if name == "pushd" {
            left.extend_from_slice(&before.folders);
            self.state.set(STACK, left);
        }
        Rc::make_mut(&mut self.state.variables).remove("PWD");
        self.state.set("OLDPWD", before.folders.clone());
        self.failed = Some(before);
    }

    fn temporary(&mut self, words: &[String]) -> Stream {
        let folder = words.windows(2).find(|pair| pair[0] == "-p").map(|pair| &*pair[1]);
        let folder = folder.or_else(|| words.iter().find_map(|word| word.strip_prefix("--tmpdir=")));
        let template = words.last().filter(|word| word.contains("XXX") && !words.iter().any(|word| word == "-t"));
        let name = match (folder, template) {
            (None, Some(template)) => template.clone(),
            _ => format!("{}/tmp.XXXXXXXXXX", folder.unwrap_or("/tmp")),
        };
        self.file(&name, &Use::shallow(Access::Write));
        Stream::names(&[name])
    }

    fn part_of_path(&mut self, program: &str, operands: &[String]) -> Stream {
        let Some(whole) = operands.first().map(|path| path.trim_end_matches('/')) else {
            return Stream::of(UNKNOWN);
        };
        let (folder, name) =
            whole.rsplit_once('/').unwrap_or((if whole.contains(UNSEEN) { whole } else { "." }, whole));
        match program {
            "dirname" => Stream::names(&[if folder.is_empty() { "/" } else { folder }.to_owned()]),
            "basename" => {
                let stem = operands.get(1).and_then(|suffix| name.strip_suffix(&**suffix)).unwrap_or(name);
                Stream::names(&[stem.replace(UNKNOWN, &PLAIN.to_string())])
            }
            _ => Stream::names(&operands.iter().flat_map(|name| self.places(name)).collect::<Vec<_>>()),
        }
    }

    fn dd(&mut self, words: &[String], input: Option<&Stream>) -> Stream {
        let value = |key: &str| words.iter().rev().find_map(|word| word.strip_prefix(key));
        let source = value("if=").inspect(|name| self.file(name, &Use::of(Access::Read))).map(Stream::file);
        let content = source.or_else(|| input.cloned()).unwrap_or_default();
        self.file(value("of=").unwrap_or_default(), &Use::filled(&content));
        Stream { is_fetched: content.is_fetched, ..Stream::of(OPAQUE) }
    }
}

fn printf(words: &[String]) -> String {
    const MAX_BYTES: usize = 1 << 20;
    let Some((format, values)) = words.split_first() else {
        return String::new();
    };
    let (format, mut values, mut text) = (marks::unescaped(format), values.iter(), String::new());
    loop {
        let (left, mut rest) = (values.len(), &*format);
        while let Some((before, after)) = rest.split_once('%') {
            text.push_str(before);
            let mut chars = after.trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #.*".contains(c)).chars();
            let is_cut = after[..after.len() - chars.as_str().len()].contains(['.', '*']);
            match chars.next() {
                Some('%') | None => text.push('%'),
                Some('s' | 'q') if !is_cut => text.push_str(values.next().map_or("", |value| value)),
                Some('b') if !is_cut => text.push_str(&marks::unescaped(values.next().map_or("", |value| value))),
                Some(kind) => {
                    values.next();
                    text.push(if "difu".contains(kind) { PLAIN } else { OPAQUE });
                }
            }
            rest = chars.as_str();
        }
        text.push_str(rest);
        if text.len() > MAX_BYTES {
            return OPAQUE.into();
        }
        if values.len() == 0 || values.len() == left {
            return text;
        }
    }
}
