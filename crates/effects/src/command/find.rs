//! `find` and `xargs`, which hand names to other commands.

use wardsmith_core::Access;

use super::reader::{MAX_CHOICES, Reader, Stream};
use super::record::Use;
use crate::marks::{self, BREAK, GLOB, OPAQUE, PLAIN, UNKNOWN};

impl Reader {
    pub(super) fn find(&mut self, words: &[String]) -> Stream {
        let is_flag = |word: &&String| {
            matches!(&***word, "-H" | "-L" | "-P" | "-E" | "-x" | "-s" | "-d" | "-f" | "--") || word.starts_with("-O")
        };
        let words = &words[words.iter().take_while(is_flag).count()..];
        let (roots, tests) = words.split_at(words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count());
        let roots: Vec<&str> = if roots.is_empty() { vec!["."] } else { roots.iter().map(|root| &**root).collect() };
        let names = sought(tests).unwrap_or_else(|| vec![PLAIN.into()]);
        let is_flat = tests.windows(2).any(|pair| pair[0] == "-maxdepth" && pair[1] == "1");
        let between = if is_flat { String::new() } else { format!("{GLOB}*{GLOB}*/") };
        let mut found: Vec<String> = Vec::new();
        for root in &roots {
            self.file(root, &Use::shallow(Access::Read));
            found.extend(names.iter().take(MAX_CHOICES).map(|name| format!("{root}/{between}{name}")));
        }
        if names.len() * roots.len() > MAX_CHOICES
            || tests.iter().any(|word| word == "-files0-from" || word.starts_with(OPAQUE))
        {
            self.doubt("what `find` looks for is only known when it runs");
            found.truncate(MAX_CHOICES);
        }
        // With no name to look for, everything under the roots is meant.
        let is_all = sought(tests).is_none();
        let (mut rest, mut output) = (tests, None::<Stream>);
        while let Some((word, after)) = rest.split_first() {
            rest = after;
            match &**word {
                "-delete" if is_all => roots.iter().for_each(|root| self.file(root, &Use::tree(Access::Delete))),
                "-delete" => found.iter().for_each(|name| self.file(name, &Use::of(Access::Delete))),
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                    self.file(rest.first().map_or("", |name| name), &Use::of(Access::Write));
                }
                "-printf" => output.get_or_insert_default().append(Stream::of(OPAQUE)),
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let is_end = |at: &usize| rest[*at] == ";" || (rest[*at] == "+" && *at > 0 && rest[at - 1] == "{}");
                    let (command, after) = rest.split_at((0..rest.len()).find(is_end).unwrap_or(rest.len()));
                    rest = after;
                    for name in &found {
                        let printed = self.subshell(|reader| {
                            if word.ends_with("dir") {
                                reader.enter(name.rsplit_once('/').map_or(".", |(folder, _)| folder));
                            }
                            reader.with_each(command, "{}", name)
                        });
                        output.get_or_insert_default().append(printed);
                    }
                }
                _ => {}
            }
        }
        output.unwrap_or_else(|| Stream::names(&found))
    }

    fn with_each(&mut self, command: &[String], slot: &str, value: &str) -> Stream {
        let slots: usize = command.iter().map(|word| word.matches(slot).count()).sum();
        if !self.spend(slots.saturating_mul(value.len())) {
            return Stream::default();
        }
        let words: Vec<String> = command.iter().map(|word| word.replace(slot, value)).collect();
        self.command(&words, Some(&Stream::default()))
    }

    pub(super) fn xargs(&mut self, mut words: &[String], input: Option<&Stream>) -> Stream {
        let (mut slot, mut input) = (None, input.cloned().unwrap_or_else(|| Stream::of(OPAQUE)));
        while let Some((word, after)) = words.split_first().filter(|(word, _)| word.starts_with('-')) {
            words = after;
            let (name, attached) = match word.split_once('=') {
                _ if word == "--" => break,
                Some(pair) if word.starts_with("--") => pair,
                _ if word.starts_with("--") => (&word[1..], ""),
                _ => {
                    let letters = word[1..].trim_start_matches(['0', 'r', 't', 'p', 'x', 'o']);
                    letters.split_at_checked(1).unwrap_or_default()
                }
            };
            let takes_value = matches!(name, "I" | "J" | "n" | "P" | "L" | "s" | "d" | "E" | "a" | "R" | "S")
                || ["-max-args", "-max-procs", "-max-chars", "-delimiter", "-arg-file"].contains(&name);
            let value = match words.split_first() {
                Some((next, after)) if takes_value && attached.is_empty() => {
                    words = after;
                    next
                }
                _ => attached,
            };
            match name.trim_start_matches('-') {
                "I" | "J" | "i" | "replace" => slot = Some(if value.is_empty() { "{}" } else { value }),
                "d" | "delimiter" if !input.is_names => input = Stream::of(OPAQUE),
                "a" | "arg-file" => {
                    self.file(value, &Use::of(Access::Read));
                    input = Stream::of(OPAQUE);
                }
                _ => {}
            }
        }
        let text = input.text.replace(['"', '\'', '\\'], "");
        let is_break = |c: char| c == BREAK || c == '\n' || (slot.is_none() && c.is_whitespace());
        let items = text.split(is_break).filter(|item| !item.is_empty());
        let mut output = Stream::default();
        self.subshell(|reader| match slot {
            _ if words.is_empty() => output = input.clone(),
            Some(slot) if !text.trim().is_empty() => {
                items.for_each(|item| output.append(reader.with_each(words, slot, item)))
            }
            Some(slot) => output = reader.with_each(words, slot, &UNKNOWN.to_string()),
            None => {
                let words: Vec<String> = words.iter().cloned().chain(items.map(str::to_owned)).collect();
                output = reader.command(&words, Some(&Stream::default()));
            }
        });
        output
    }
}

/// The names that every file acted on must have one of, where the tests are plain enough to tell.
fn sought(tests: &[String]) -> Option<Vec<String>> {
    let is_action =
        |word: &String| matches!(&**word, "-delete" | "-exec" | "-execdir" | "-ok" | "-okdir" | "-print" | "-print0");
    let is_name = |word: &String| word == "-name" || word == "-iname";
    let end = tests.iter().position(is_action).unwrap_or(tests.len());
    let is_choice = |word: &String| matches!(&**word, "-o" | "-or" | ",");
    if tests[end..].iter().any(is_choice) {
        return None;
    }
    // What comes before `-prune -o` is left out, and not acted on.
    let start =
        tests[..end].windows(2).rposition(|pair| pair[0] == "-prune" && is_choice(&pair[1])).map_or(0, |at| at + 2);
    let mut names = Vec::new();
    for branch in tests[start..end].split(is_choice) {
        let is_negation = |word: &String| word == "!" || word == "-not";
        if branch.windows(2).any(|pair| is_negation(&pair[0]) && pair[1] == "(") {
            return None;
        }
        let at =
            (0..branch.len()).find(|at| is_name(&branch[*at]) && !branch[..*at].last().is_some_and(is_negation))?;
        names.push(marks::globbed(branch.get(at + 1)?));
    }
    Some(names)
}
