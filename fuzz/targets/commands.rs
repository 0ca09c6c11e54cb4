//! A shell command that is allowed runs only listed programs, as a second and much simpler reader sees it.
//! The same text is judged as SQL. Nothing is ever run.

#![no_main]

use serde_json::json;
use wardsmith_fuzz::{NOW, allows};
use wardsmith_warrant::{Constraint, Value};

libfuzzer_sys::fuzz_target!(|text: &str| {
    allows("query", json!({"sql": text}));
    let by_warrant = Constraint::Shlex(vec!["ls".into()]).matches(&Value::Text(text.into()), NOW) == Ok(true);
    // The simple reader knows no here-documents, `$'…'` or redirections before the program.
    if (allows("run", json!({"command": text})) || by_warrant) && !text.contains("<<") && !text.contains("$'") {
        for program in programs(text) {
            let is_no_program = program.is_empty() || program.contains(['<', '>']);
            let name =
                program.rsplit_once("bin/").filter(|_| program.starts_with('/')).map_or(&*program, |(_, name)| name);
            assert!(is_no_program || ["ls", "cat", "git", "cd", "!", "time"].contains(&name), "runs {program:?}");
        }
    }
});

/// The first word of each command. Panics at a substitution.
fn programs(line: &str) -> Vec<String> {
    let (mut commands, mut quote, mut last) = (vec![vec![String::new()]], None, ' ');
    let mut characters = line.chars();
    while let Some(c) = characters.next() {
        let words = commands.last_mut().unwrap();
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => words.last_mut().unwrap().push(c),
            (_, '\\') => match characters.next() {
                Some('\n') => continue,
                escaped => words.last_mut().unwrap().extend(escaped),
            },
            (_, '`' | '(') if c == '`' || last == '$' => panic!("it has a substitution"),
            (None, '\'' | '"') => quote = Some(c),
            (None, '#') if " \t\n;&|".contains(last) => {
                characters.find(|c| *c == '\n');
                commands.push(vec![String::new()]);
                last = '\n';
                continue;
            }
            (None, '&' | '|') if "<>".contains(last) => {}
            (None, '&') if characters.as_str().starts_with('>') => {}
            (None, ';' | '&' | '|' | '\n') => commands.push(vec![String::new()]),
            (None, ' ' | '\t') => words.push(String::new()),
            _ => words.last_mut().unwrap().push(c),
        }
        last = c;
    }
    commands.into_iter().filter_map(|words| words.into_iter().find(|word| !word.is_empty())).collect()
}
