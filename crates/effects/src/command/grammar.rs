//! Bash's grammar, kept from the inputs on which it would panic or take too long.

use brush_parser::{ParserOptions, Token, ast};

use super::lift::{Doubt, TOO_LARGE, UNPARSED, is_name};

/// The grammar backtracks, so its time doubles with each level.
const MAX_NESTING: usize = 8;
const MAX_TOKENS: usize = 40_000;
/// It recurses on the terms of `[[ … ]]` and on a subscript's brackets.
const MAX_TERMS: usize = 128;
const MAX_BRACKETS: usize = 6;

/// Parses a line whose pieces were lifted out.
pub(super) fn parse(line: &str) -> Result<ast::Program, Doubt> {
    let options = ParserOptions::default();
    let tokens = brush_parser::uncached_tokenize_str(&format!("{line}\n"), &options.tokenizer_options());
    let tokens = tokens.map_err(|_| UNPARSED)?;
    check_nesting(&tokens)?;
    check_words(&tokens)?;
    brush_parser::parse_tokens(&tokens, &options).map_err(|_| UNPARSED)
}

/// The words of a line that has no syntax but spaces.
pub(super) fn plain_words(line: &str) -> Option<Vec<String>> {
    let is_plain = line.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" _-./:,+@%=^".contains(&byte));
    let first = line.split_ascii_whitespace().next().filter(|_| is_plain)?;
    let is_syntax = first.contains('=')
        || matches!(first, "fi" | "done" | "esac" | "function")
        || closer(first).is_some()
        || precedes_command(first);
    (!is_syntax).then(|| line.split_ascii_whitespace().map(str::to_owned).collect())
}

fn closer(opener: &str) -> Option<&'static str> {
    Some(match opener {
        "(" => ")",
        "{" => "}",
        "[[" => "]]",
        "if" => "fi",
        "case" => "esac",
        "for" | "while" | "until" | "select" => "done",
        _ => return None,
    })
}

fn precedes_command(word: &str) -> bool {
    matches!(word, "then" | "do" | "else" | "elif" | "if" | "while" | "until" | "!" | "{" | "time" | "-p" | "coproc")
}

fn check_nesting(tokens: &[Token]) -> Result<(), Doubt> {
    let (mut open, mut terms, mut coprocesses) = (Vec::new(), 0, 0);
    for (at, token) in tokens.iter().enumerate() {
        let back = |steps| at.checked_sub(steps).map(|at| &tokens[at]);
        let follows_operator =
            back(1).is_none_or(|before| matches!(before, Token::Operator(text, _) if !text.contains(['<', '>'])));
        let starts_command = follows_operator
            || back(1).is_some_and(|before| precedes_command(before.to_str()))
            || back(2).is_some_and(|before| matches!(before.to_str(), "function" | "coproc"));
        let text = token.to_str();
        if open.last() == Some(&text) && (follows_operator || matches!(text, ")" | "]]")) {
            open.pop();
        } else if starts_command || text == "(" {
            open.extend(closer(text));
        }
        terms = if open.contains(&"]]") { terms + 1 } else { 0 };
        coprocesses += usize::from(text == "coproc");
        if open.len() + coprocesses > MAX_NESTING || terms > MAX_TERMS || at > MAX_TOKENS {
            return Err(TOO_LARGE);
        }
    }
    Ok(())
}

/// The grammar panics on a number too large for a file descriptor.
fn check_words(tokens: &[Token]) -> Result<(), Doubt> {
    let is_descriptor = |pair: &[Token]| match pair {
        [Token::Word(word, at), Token::Operator(operator, next)] => {
            word.len() >= 10
                && word.bytes().all(|byte| byte.is_ascii_digit())
                && operator.starts_with(['<', '>'])
                && at.end.index == next.start.index
        }
        _ => false,
    };
    // It reads what may be an assignment's subscript as a word, in which the same holds for a number after `~`.
    let is_subscript = |token: &Token| {
        let subscript = token.to_str().split_once('[').filter(|(name, _)| is_name(name)).map_or("", |(_, rest)| rest);
        let brackets = subscript.matches(['[', '(']).count() - subscript.matches("$(").count();
        brackets > MAX_BRACKETS || (subscript.contains('~') && subscript.matches(char::is_numeric).count() >= 10)
    };
    if tokens.windows(2).any(is_descriptor) || tokens.iter().any(is_subscript) { Err(UNPARSED) } else { Ok(()) }
}
