//! One plain shell command: no operator, no expansion, and a listed program.

pub(super) fn runs_one_of(command: &str, programs: &[String]) -> bool {
    let expands_or_controls = |c| matches!(c, '$' | '`' | '\0' | '\x07' | '\x08' | '\n'..='\r' | '\x7f');
    !command.contains(expands_or_controls)
        && program(command).is_some_and(|program| !program.contains("..") && programs.contains(&program))
}

/// The first word under POSIX quoting. `None` if there is an unquoted operator, or the quoting is left open.
fn program(command: &str) -> Option<String> {
    let mut word = String::new();
    let mut first_word_length = None;
    let mut quote = None;
    let mut chars = command.trim_start_matches([' ', '\t']).chars();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None, '\'' | '"') => quote = Some(c),
            (None, '|' | '&' | ';' | '<' | '>' | '(' | ')') => return None,
            (None, ' ' | '\t') => _ = first_word_length.get_or_insert(word.len()),
            (None, '\\') => word.push(chars.next()?),
            (Some('"'), '\\') => match chars.next()? {
                escaped @ ('"' | '\\') => word.push(escaped),
                other => word.extend(['\\', other]),
            },
            _ => word.push(c),
        }
    }
    word.truncate(first_word_length.unwrap_or(word.len()));
    (quote.is_none() && !word.is_empty()).then_some(word)
}
