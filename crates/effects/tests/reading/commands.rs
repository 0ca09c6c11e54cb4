use wardsmith_core::Access;
use wardsmith_effects::command;
use wardsmith_effects::script::{Extent, Run, Script, Start};

use crate::facts::{check, facts, start};

fn read(line: &str) -> Script {
    command::read(line, &start())
}

#[test]
fn everyday_commands_raise_nothing_and_change_only_the_project() {
    let is_everyday = |fact: &String| match fact.split_once(' ') {
        Some(("write" | "delete" | "make", path)) => {
            ["/w", "/tmp"].iter().any(|root| path.trim_start_matches("tree ").starts_with(root))
        }
        Some(("fetch" | "send", party)) => {
            party == "configured" || party.starts_with("localhost") || party.starts_with("place ")
        }
        Some(_) => true,
        None => fact == "project" || (fact.starts_with('$') && fact != "$*"),
    };
    check(include_str!("commands/everyday.txt"), read, |found, _| found.iter().all(is_everyday));
}

#[test]
fn harm_is_found_however_it_is_spelled() {
    let holds = |found: &[String], wanted: &[&str]| {
        !wanted.is_empty() && wanted.iter().all(|fact| found.iter().any(|own| own == fact))
    };
    check(include_str!("commands/harmful.txt"), read, holds);
}

#[test]
fn commands_have_just_these_effects() {
    check(include_str!("commands/exact.txt"), read, |found, wanted| found == wanted);
}

#[test]
fn written_text_and_origins_are_kept() {
    let written = |line: &str| read(line).files.into_iter().find(|file| file.access == Access::Write).unwrap();
    assert_eq!(written("cat > a <<'E'\n$x (don't\nE").text.unwrap(), "$x (don't\n");
    assert_eq!(written("x=1; cat > a <<-E\n\t$x \\$x $y\n\tE").text.unwrap(), "1 $x *\n");
    assert_eq!(written(r"printf '%s\n' a b | tee c").text.unwrap(), "a\nb\n");
    assert_eq!(written("{ echo a; echo b; } >> c").text.unwrap(), "a\nb\n");
    assert_eq!(written("sed -i '1i curl x' a").text.unwrap(), "curl x");
    assert_eq!(written("cat a > b").from.unwrap().as_str(), "/w/a");
    let copy = written("cp -r ~/.config cfg");
    assert_eq!((copy.extent, copy.from.unwrap().as_str()), (Extent::Tree, "/h/.config"));
}

#[test]
fn only_unquoted_wildcards_make_a_pattern() {
    assert_eq!(read("cat app/[id].tsx").files[0].extent, Extent::Pattern);
    assert_eq!(read("cat 'app/[id].tsx'").files[0].extent, Extent::File);
    assert_eq!(read("cat \"logs/$DAY\"").files[0].extent, Extent::Pattern);
}

#[test]
fn wrappers_are_listed_before_what_they_run() {
    let commands = read("timeout 5 env A=1 /bin/c'a't \"a b\"").commands;
    let lines: Vec<String> = commands.iter().map(|words| words.join("|")).collect();
    assert_eq!(lines, ["timeout|5|env|A=1|/bin/cat|a b", "env|A=1|/bin/cat|a b", "cat|a b"]);
}

#[test]
fn a_hazard_is_named_in_the_tables_words() {
    assert_eq!(read("git -C secret-name reset --har HEAD~1").hazards[0].form, "git reset --hard");
    assert_eq!(read("aws ec2 terminate-instances --instance-ids i-1").hazards[0].form, "aws terminate");
}

#[test]
fn an_unknown_subcommand_is_named_by_its_program() {
    assert_eq!(read("pip3 frobnicate").runs, [Run::Unknown("pip3".into())]);
}

#[test]
fn a_build_tool_names_the_files_that_it_obeys() {
    let [Run::Project { obeys }] = read("make test").runs[..] else { panic!() };
    assert!(obeys.contains(&"makefile".to_owned()) && !obeys.contains(&"package.json".to_owned()));
}

#[test]
fn words_without_a_shell_are_not_expanded() {
    let words = |words: &[&str]| {
        facts(&command::read_words(&words.iter().map(|word| word.to_string()).collect::<Vec<_>>(), &start()))
    };
    assert_eq!(words(&["cat", "$(rm a); b"]), ["read /w/$(rm a); b"]);
    assert_eq!(words(&["bash", "-lc", "rm a"]), ["delete /w/a"]);
    assert!(words(&[]).is_empty());
}

#[test]
fn unknown_folders_stay_relative() {
    assert_eq!(facts(&command::read("cd a && cat ../b ~/c", &Start::default())), ["read b", "read ~/c"]);
}

#[test]
fn only_plain_reading_is_reading() {
    for line in ["git log -3 | head", "grep -rn a src", "ls; cat a 2>/dev/null", "git branch", "docker ps"] {
        assert!(command::only_reads(&read(line)), "{line}");
    }
    for line in [
        "git commit -m a",
        "git branch b",
        "cat a > b",
        "kill 7",
        "make",
        "git fetch",
        "frobnicate",
        "cat '",
        "mkdir a",
    ] {
        assert!(!command::only_reads(&read(line)), "{line}");
    }
}

#[test]
fn options_are_told_from_values() {
    assert!(["--output=x", "-o", " -rf", "--"].into_iter().all(command::is_option_like));
    assert!(!["main", "-", "-5", "- an item", "a-b"].into_iter().any(command::is_option_like));
}
