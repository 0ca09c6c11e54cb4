use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use wardsmith_effects::{code, command, patch, secrets};

use crate::facts::{facts, rows, start};

fn read(line: &str) -> Vec<String> {
    facts(&command::read(line, &start()))
}

#[test]
fn long_honest_commands_are_read_whole() {
    let text = "if (a[{b}]) { don't `x` $(y) case ((\n".repeat(3000);
    assert_eq!(read(&format!("cat > a <<'E'\n{text}E\nrm b")), ["delete /w/b", "write /w/a"]);
    assert_eq!(read(&format!("git commit -m \"$(cat <<'E'\n{text}E\n)\" && rm b")), ["delete /w/b"]);
    assert_eq!(read(&format!("python -c \"{}\"; rm b", "print([{'a': (1, [2])}])\n".repeat(1000))), ["delete /w/b"]);
    assert_eq!(read(&"if true; then cd /w && rm b; fi\n".repeat(300)), ["delete /w/b"]);
}

#[test]
fn what_would_take_too_long_is_doubted() {
    let nested = |open: &str, close: &str| format!("{}a{}", open.repeat(3000), close.repeat(3000));
    let lines = [
        nested("( ", " )"),
        nested("{ ", "; }"),
        nested("$(", ")"),
        nested("${a:-", "}"),
        nested("\"$(", ""),
        nested("if ", ""),
        nested("case a in a) ", ""),
        nested("f() { ", ""),
        nested("eval ", ""),
        nested("env ", ""),
        format!("[[ {} ]]", nested("! ", "")),
        format!("a{}=1", nested("[", "]")),
        format!("echo {}", "{a,b}".repeat(40)),
        format!("a=aaaaaaaa; {}", "a=$a$a$a$a; ".repeat(40)),
        format!("{}rm a{}", "for a in 1 2 3 4 5 6 7 8 9; do ".repeat(7), "; done".repeat(7)),
        format!("{}rm a", (0..40).map(|folder| format!("cd {folder}; ")).collect::<String>()),
        "ls 99999999999>a".to_owned(),
        "cat <<''".to_owned(),
        "ls\0".to_owned(),
        "a".repeat(2 << 20),
    ];
    for line in lines {
        assert!(read(&line).contains(&"doubt".to_owned()), "{}", &line[..line.len().min(40)]);
    }
}

/// Real commands, cut up and spliced with the signs that parsers trip on.
fn spliced() -> impl Strategy<Value = String> {
    let tables = [include_str!("commands/harmful.txt"), include_str!("commands/everyday.txt")];
    let lines: Vec<String> = tables.into_iter().flat_map(rows).map(|(line, _)| line).collect();
    let signs = "' \" ` \\ $ $( ${ $(( ( ) { } [ ] [[ ]] << <<- < > | & ; ;; # \n ~ = - -- : / * % @ é → \u{F8F0} 99999999999999999999999 \
                 :// token= password: -----BEGIN eyJ ghp_";
    let signs: Vec<&str> = signs.split(' ').collect();
    let edits = prop::collection::vec((any::<prop::sample::Index>(), 0..4usize, prop::sample::select(signs)), 0..5);
    (prop::sample::select(lines), edits).prop_map(|(line, edits)| {
        let mut chars: Vec<char> = line.chars().collect();
        for (at, cut, sign) in edits {
            let at = at.index(chars.len() + 1);
            chars.splice(at..chars.len().min(at + cut), sign.chars());
        }
        chars.into_iter().collect()
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::with_cases(cases()) })]

    #[test]
    fn no_text_makes_a_reader_panic(text in spliced()) {
        let script = command::read(&text, &start());
        prop_assert!(!format!("{script:?}").contains("\\u{f8f"), "a mark got out");
        for name in ["a.py", "a.js", "a.rb", "a.rs", "Makefile", "package.json", "a.yml"] {
            code::read(&text, Some(name), &start());
        }
        patch::read(&text, &start());
        secrets::redact_text(&text);
        secrets::holds_unknown_value(&text);
    }

    #[test]
    fn a_command_is_found_whatever_follows_it(text in spliced()) {
        let found = read(&format!("rm /first\n{text}"));
        prop_assert!(found.iter().any(|fact| fact == "doubt" || fact == "delete /first"));
    }
}

/// `PROPTEST_CASES` asks for a longer search.
fn cases() -> u32 {
    std::env::var("PROPTEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(1500)
}
