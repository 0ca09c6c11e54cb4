//! Shell commands, parsed with a shell's grammar into the programs that they run and the files that they touch.
//!
//! Only what can be known without running anything is accepted: simple commands, pipes, lists and redirections.

use brush_parser::ast::{
    self, CommandPrefixOrSuffixItem as Item, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect,
};
use brush_parser::word::{TildeExpr, WordPiece, WordPieceWithSource};
use brush_parser::{Parser, ParserOptions, Token};
use wardsmith_core::Access;
use wardsmith_core::path::Path;

use super::programs;

const MAX_BYTES: usize = 16 * 1024;
/// The grammar backtracks on nested brackets and keywords, so their number is bounded before it runs.
const MAX_OPENERS: usize = 32;
const MAX_NESTING: usize = 4;

/// What a command line does.
#[derive(Debug, Default)]
pub struct Script {
    /// Each program with its arguments, quotes removed.
    pub commands: Vec<Vec<String>>,
    pub paths: Vec<(Path, Access)>,
    /// Whether some program may do more than look at or move files, such as open a connection.
    pub unconfined: bool,
}

/// Why a command cannot be judged.
pub type Refusal = &'static str;

const EXPANDS: Refusal = "it expands a variable, command or pattern, so what it runs cannot be known beforehand";
const COMPOUND: Refusal = "it is more than simple commands, pipes and redirections";
const UNPARSED: Refusal = "a shell cannot parse it";
const TOO_LARGE: Refusal = "it is too long or too deeply nested";

impl Script {
    /// Parses a line for a shell.
    pub fn parse(line: &str, base: Option<&Path>) -> Result<Self, Refusal> {
        check_size(line)?;
        // A last backslash would escape the newline that is added below.
        if line.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1 {
            return Err(UNPARSED);
        }
        // The tokenizer never returns if the text ends on the line that opens a here-document with an empty tag.
        let line = &format!("{line}\n\n");
        check_numbers(line)?;
        let program = Parser::new(line.as_bytes(), &ParserOptions::default()).parse_program();
        let mut reader = Reader { script: Self::default(), folder: base.cloned() };
        for item in program.map_err(|_| UNPARSED)?.complete_commands.iter().flat_map(|list| &list.0) {
            for command in item.0.iter().flat_map(|(_, pipeline)| &pipeline.seq) {
                let ast::Command::Simple(simple) = command else {
                    return Err(COMPOUND);
                };
                reader.simple_command(simple)?;
            }
        }
        Ok(reader.script)
    }

    /// Reads a program and its arguments that are passed with no shell.
    pub fn from_words(words: Vec<String>, base: Option<&Path>) -> Result<Self, Refusal> {
        let mut reader = Reader { script: Self::default(), folder: base.cloned() };
        reader.command(words)?;
        Ok(reader.script)
    }

    /// Why the script is outside an allow-list of programs, if it is.
    pub fn outside(&self, allowed: &[Vec<String>]) -> Option<Refusal> {
        self.commands.iter().find_map(|words| {
            match allowed.iter().filter(|entry| words.starts_with(entry)).map(Vec::len).max() {
                None => Some("it runs a program that is not in `programs`"),
                Some(listed) if programs::escapes(words, listed) => {
                    Some("it gives a listed program an option that makes it run other code or write elsewhere")
                }
                Some(_) => None,
            }
        })
    }
}

fn check_size(line: &str) -> Result<(), Refusal> {
    if line.len() > MAX_BYTES || line.contains('\0') {
        return Err(TOO_LARGE);
    }
    let keywords = line.split(|c: char| !c.is_ascii_alphabetic() && c != '!');
    let keywords = keywords.filter(|word| matches!(*word, "if" | "case" | "while" | "until" | "for" | "coproc"));
    let mut depth = 0usize;
    let deepest = line.chars().map(|c| {
        depth = if "({[".contains(c) { depth + 1 } else { depth.saturating_sub(usize::from(")}]".contains(c))) };
        depth
    });
    let nested = deepest.max().unwrap_or(0) > MAX_NESTING
        || line.matches("$(").count() + line.matches("${").count() > MAX_NESTING;
    if nested || keywords.count() + line.matches(['(', '{']).count() > MAX_OPENERS { Err(TOO_LARGE) } else { Ok(()) }
}

/// The grammar panics on a number too large for a file descriptor, or for a place in the folder stack after `~`.
fn check_numbers(line: &str) -> Result<(), Refusal> {
    const TOO_MANY: usize = 10;
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    if line.bytes().filter(u8::is_ascii_digit).count() < TOO_MANY {
        return Ok(());
    }
    let tokens = brush_parser::uncached_tokenize_str(line, &ParserOptions::default().tokenizer_options());
    let tokens = tokens.map_err(|_| UNPARSED)?;
    let is_descriptor = |pair: &[Token]| match pair {
        [Token::Word(word, at), Token::Operator(operator, next)] => {
            digits(word) >= TOO_MANY.max(word.len())
                && operator.starts_with(['<', '>'])
                && at.end.index == next.start.index
        }
        _ => false,
    };
    let mut after_tildes = tokens.iter().flat_map(|token| token.to_str().split('~').skip(1));
    let is_place = after_tildes.any(|rest| digits(rest.trim_start_matches(['+', '-'])) >= 2 * TOO_MANY);
    if is_place || tokens.windows(2).any(is_descriptor) { Err(UNPARSED) } else { Ok(()) }
}

struct Reader {
    script: Script,
    folder: Option<Path>,
}

impl Reader {
    fn simple_command(&mut self, command: &ast::SimpleCommand) -> Result<(), Refusal> {
        let mut words = Vec::new();
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::IoRedirect(redirect) => self.redirect(redirect)?,
                Item::AssignmentWord(_, word) if programs::is_harmless_setting(&literal(word)?) => {}
                _ => return Err("it sets a variable that can change what a program runs"),
            }
        }
        words.extend(command.word_or_name.as_ref().map(literal).transpose()?);
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            match item {
                Item::IoRedirect(redirect) => self.redirect(redirect)?,
                Item::Word(word) | Item::AssignmentWord(_, word) => words.push(literal(word)?),
                Item::ProcessSubstitution(..) => return Err(EXPANDS),
            }
        }
        self.command(words)
    }

    fn command(&mut self, mut words: Vec<String>) -> Result<(), Refusal> {
        let Some(program) = words.first_mut() else {
            return Ok(());
        };
        *program = programs::bare_name(program).to_owned();
        if let [cd, rest @ ..] = &words[..]
            && cd == "cd"
        {
            let target = rest.iter().find(|word| !word.starts_with('-')).map_or("~", String::as_str);
            self.folder = Some(self.touch(target, Access::Read)?);
        } else {
            self.script.unconfined |= !programs::is_confined(&words);
            for (operand, access) in programs::operands(&words) {
                self.touch(&operand, access)?;
            }
        }
        self.script.commands.push(words);
        Ok(())
    }

    fn redirect(&mut self, redirect: &IoRedirect) -> Result<(), Refusal> {
        let (target, access) = match redirect {
            IoRedirect::File(_, _, IoFileRedirectTarget::Fd(_)) => return Ok(()),
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(..)) => return Err(EXPANDS),
            IoRedirect::File(_, kind, IoFileRedirectTarget::Filename(word) | IoFileRedirectTarget::Duplicate(word)) => {
                let reads = matches!(kind, IoFileRedirectKind::Read | IoFileRedirectKind::DuplicateInput);
                (literal(word)?, if reads { Access::Read } else { Access::Write })
            }
            IoRedirect::OutputAndError(word, _) => (literal(word)?, Access::Write),
            IoRedirect::HereString(_, word) => return literal(word).map(drop),
            IoRedirect::HereDocument(_, here) if here.requires_expansion && here.doc.value.contains(['$', '`']) => {
                return Err(EXPANDS);
            }
            IoRedirect::HereDocument(..) => return Ok(()),
        };
        if matches!(&*target, "/dev/null" | "/dev/stdout" | "/dev/stderr" | "0" | "1" | "2" | "-") {
            return Ok(());
        }
        let path = self.touch(&target, access)?;
        // Bash opens a connection for `/dev/tcp/HOST/PORT`.
        if path.readings().any(|path| path.starts_with("/dev/")) { Err("it redirects to a device") } else { Ok(()) }
    }

    fn touch(&mut self, operand: &str, access: Access) -> Result<Path, Refusal> {
        let operand = operand.replace(char::is_control, " ");
        let path = Path::parse(&operand, self.folder.as_ref()).ok_or(TOO_LARGE)?;
        self.script.paths.push((path.clone(), access));
        Ok(path)
    }
}

/// A word as the program will get it.
fn literal(word: &ast::Word) -> Result<String, Refusal> {
    let pieces = brush_parser::word::parse(&word.value, &ParserOptions::default()).map_err(|_| EXPANDS)?;
    let (mut text, mut bare) = (String::new(), String::new());
    unquote(&pieces, false, &mut text, &mut bare)?;
    let braces = bare.contains('{') && (bare.contains(',') || bare.contains(".."));
    if braces || bare.contains('(') || (bare.contains(['*', '?', '[']) && !is_plain_glob(&text)) {
        return Err(EXPANDS);
    }
    Ok(text)
}

/// Appends the pieces to `text`, and the unquoted ones to `bare` too.
fn unquote(pieces: &[WordPieceWithSource], quoted: bool, text: &mut String, bare: &mut String) -> Result<(), Refusal> {
    for piece in pieces {
        match &piece.piece {
            WordPiece::Text(part) => {
                text.push_str(part);
                bare.push_str(if quoted { "" } else { part });
            }
            WordPiece::SingleQuotedText(part) => text.push_str(part),
            WordPiece::DoubleQuotedSequence(inner) => unquote(inner, true, text, bare)?,
            WordPiece::EscapeSequence(escape) => text.extend(escape.chars().skip(1).filter(|c| *c != '\n')),
            WordPiece::TildeExpansion(TildeExpr::Home | TildeExpr::UserHome(_)) => text.push('~'),
            _ => return Err(EXPANDS),
        }
    }
    Ok(())
}

/// Whether a pattern is as plain as `src/*.rs`, which cannot spell a hidden or protected name in disguise.
fn is_plain_glob(pattern: &str) -> bool {
    let (folder, name) = pattern.rsplit_once('/').unwrap_or(("", pattern));
    let is_wild = |part: &str| part.contains(['*', '?', '[']);
    let plain_folder = !pattern.starts_with(['/', '~'])
        && folder.split('/').all(|part| part != ".." && (matches!(part, "*" | "**") || !is_wild(part)));
    plain_folder
        && name.split_once("*.").is_some_and(|(stem, extension)| {
            (stem.is_empty() || stem.ends_with(['_', '-', '='])) && !is_wild(stem) && !is_wild(extension)
        })
}
