//! Reads a line for PowerShell or `cmd`, by putting it into the bash that does the same.
//!
//! Only plain lines are understood: known programs, literal words, lists, pipes and `>`. Variables, blocks, escapes and
//! everything else leave a doubt, so a person is asked.

use crate::command::{self, is_known_program};
use crate::script::{Script, Start};

const CMDLETS: &str = include_str!("../data/powershell.txt");
const NOT_PLAIN: &str = "it is PowerShell that is not plain enough to be read";
/// Real programs. A `.cmd` file, such as `npm`, hands its words to `cmd` again, where `&` and `|` start another command.
const TAKE_PATTERNS: &[&str] = &["rg", "git", "grep", "select-string", "sls"];

/// Reads a line for PowerShell. What cannot be worked out is listed in [`Script::doubts`].
pub fn read(line: &str, start: &Start) -> Script {
    if let Some(bash) = tokens(line).and_then(|tokens| translated(&tokens)) {
        return command::read(&bash, start);
    }
    // Whatever the line plainly names still counts, so a doubt does not soften a denial.
    let mut script = command::read(&line.replace('\\', "/"), start);
    script.doubts.insert(0, NOT_PLAIN);
    script
}

#[derive(Debug, PartialEq)]
enum Token<'a> {
    Bare(&'a str),
    Quoted(&'a str),
    /// `;`, `&&`, `||` or `|`.
    Joint(&'a str),
    /// `>` or `>>`. The next word is its file.
    Redirect(&'a str),
}

fn tokens(line: &str) -> Option<Vec<Token<'_>>> {
    const DISCARDS: [&str; 5] = ["2>&1", "2>$null", ">$null", "2>nul", ">nul"];
    let is_bare = |c: char| c.is_alphanumeric() || "_-./\\:=+*?~@".contains(c);
    let ends_word = |rest: &str| rest.is_empty() || rest.starts_with([' ', '\t', '\r', '\n', ';', '|', '&']);
    let (mut rest, mut found) = (line, Vec::new());
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r']);
        let Some(first) = rest.chars().next() else { return Some(found) };
        let starting = |signs: &[&'static str]| signs.iter().copied().find(|sign| rest.starts_with(sign));
        let (token, length) = if let Some(sign) = starting(&DISCARDS).filter(|sign| ends_word(&rest[sign.len()..])) {
            (None, sign.len())
        } else if let Some(sign) = starting(&["&&", "||", "|", ";", "\n"]) {
            (Some(Token::Joint(sign)), sign.len())
        } else if let Some(sign) = starting(&[">>", ">"]) {
            (Some(Token::Redirect(sign)), sign.len())
        } else if matches!(first, '"' | '\'') {
            let text = &rest[1..1 + rest[1..].find(first)?];
            // `cmd` knows no single quotes, PowerShell takes curly ones for straight, and `\"` ends a word for one only.
            let active = if first == '"' { "$`%" } else { "%\"&|<>^" };
            let is_inert = |c: char| !active.contains(c) && !c.is_control() && !matches!(c, '\u{2018}'..='\u{201e}');
            let is_plain = text.chars().all(is_inert) && !text.ends_with('\\') && ends_word(&rest[text.len() + 2..]);
            (Some(is_plain.then_some(Token::Quoted(text))?), text.len() + 2)
        } else {
            let text = &rest[..rest.find(|c| !is_bare(c)).unwrap_or(rest.len())];
            let is_plain = !text.is_empty() && first != '@' && ends_word(&rest[text.len()..]);
            (Some(is_plain.then_some(Token::Bare(text))?), text.len())
        };
        found.extend(token);
        rest = &rest[length..];
    }
}

fn translated(tokens: &[Token]) -> Option<String> {
    let (mut bash, mut piped_from) = (String::new(), None);
    for part in tokens.split_inclusive(|token| matches!(token, Token::Joint(_))) {
        let (words, joint) = match part {
            [words @ .., Token::Joint(joint)] => (words, *joint),
            words => (words, ""),
        };
        let (words, redirection) = match words {
            [words @ .., Token::Redirect(sign), file] => (words, format!(" {sign} {}", file_word(file)?)),
            words => (words, String::new()),
        };
        let command = match words {
            [] if redirection.is_empty() && piped_from.is_none() && matches!(joint, "\n" | ";" | "") => continue,
            [Token::Bare(name), rest @ ..] => simple(name, rest, piped_from.as_deref())?,
            _ => return None,
        };
        bash += &format!("{command}{redirection} {joint} ");
        piped_from = (joint == "|").then_some(command);
    }
    Some(bash)
}

/// One command in bash. `piped_from` is the one before it in a pipe.
fn simple(name: &str, words: &[Token], piped_from: Option<&str>) -> Option<String> {
    let lower = name.to_lowercase();
    let has_signs = |word: &Token| matches!(word, Token::Quoted(text) if text.contains(['&', '|', '<', '>', '^']));
    if words.iter().any(has_signs) && !TAKE_PATTERNS.contains(&lower.as_str()) {
        return None;
    }
    let Some((program, parameters)) = cmdlet(&lower) else {
        let rest: Option<Vec<String>> = words.iter().map(word).collect();
        let is_understood = is_known_program(&lower) || name.starts_with("./") || name.starts_with(".\\");
        return is_understood.then_some(format!("{} {}", word(&Token::Bare(name))?, rest?.join(" ")));
    };
    // A pipe carries files, and not their names: `ls | cat` reads each one, and `ls | rm` deletes it.
    let searches_text =
        program == "grep" && piped_from.is_some_and(|from| from.split(' ').next() != Some("ls") && from != "cat");
    if program == "?" || (piped_from.is_some() && program != "|" && !searches_text) {
        return None;
    }
    let (mut bash, mut words) = (vec![program.replace('|', "cat")], words.iter());
    let mut wants_pattern = program == "grep";
    while let Some(next) = words.next() {
        match next {
            Token::Bare(given) if given.starts_with('-') => {
                let given = given.to_lowercase();
                let mut known = parameters.split_whitespace().filter_map(|known| known.strip_prefix(&given));
                match known.find(|rest| rest.is_empty() || rest.starts_with(['=', '>']))?.split_at_checked(1) {
                    None => {}
                    Some((">", option)) => bash.push(option.to_owned()),
                    Some((_, "")) => drop(word(words.next()?)?),
                    Some((_, "path")) => bash.push(file_word(words.next()?)?),
                    Some((_, option)) => {
                        bash.extend([option.to_owned(), word(words.next()?)?]);
                        wants_pattern = false;
                    }
                }
            }
            _ if program == "|" => drop(word(next)?),
            _ if program == "echo" => bash.push(word(next)?),
            _ if std::mem::take(&mut wants_pattern) => bash.extend(["-e".to_owned(), word(next)?]),
            _ => bash.push(file_word(next)?),
        }
    }
    Some(bash.join(" "))
}

/// The Unix command and the parameters of one of PowerShell's own.
fn cmdlet(name: &str) -> Option<(&'static str, &'static str)> {
    let rows = CMDLETS.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(':'));
    let (program, parameters) =
        rows.into_iter().find(|(names, _)| names.split(' ').any(|own| own == name))?.1.split_once(':')?;
    Some((program.trim(), parameters))
}

/// A word as bash would spell it. PowerShell's commands expand wildcards and `~` within quotes too.
fn word(token: &Token) -> Option<String> {
    let (Token::Bare(text) | Token::Quoted(text)) = token else { return None };
    let escaped = |c: char| match c {
        '\\' => "/".to_owned(),
        _ if c.is_alphanumeric() || "_-./:=+*?~@[]".contains(c) => c.to_string(),
        _ => format!("\\{c}"),
    };
    Some(if text.is_empty() { "''".to_owned() } else { text.chars().map(escaped).collect() })
}

/// A word that names a file. `env:`, `hklm:` and their like are drives that hold no files, and `/s` is a switch of `cmd`.
fn file_word(token: &Token) -> Option<String> {
    let word = word(token)?;
    let is_switch = word.starts_with('-') || (word.starts_with('/') && word.len() == 2);
    let has_plain_drive = word.rfind(':').is_none_or(|at| at == 1 && word[2..].starts_with('/'));
    (has_plain_drive && !is_switch).then_some(word)
}
