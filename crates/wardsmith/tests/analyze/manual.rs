//! The manual's commands and examples work, and the tests and pages that it names exist.

use std::path::{Path, PathBuf};

use crate::user::{PROGRAM, User};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let found = entries.flat_map(|path| if path.is_dir() { files(&path, extension) } else { vec![path] });
    found.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let pages = files(&root().join("docs"), "md").into_iter().chain([root().join("README.md")]);
    pages.map(|page| (page.clone(), std::fs::read_to_string(page).unwrap())).collect()
}

fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(root().join("docs").join(page)).unwrap();
    text.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}

#[cfg(unix)]
#[test]
fn the_job_for_pull_requests_fails_only_a_worse_policy() {
    let (user, [setup, job, floor]) = (User::new(), <[String; 3]>::try_from(blocks("pull-requests.md", "sh")).unwrap());
    let path = format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let shell = |script: &str| user.command("sh").args(["-ec", script]).env("PATH", &path).output().unwrap();
    let repository = "git init -q; git config user.name test; git config user.email test@acme.example";
    let passed = shell(&format!("{repository}\n{setup}git update-ref refs/remotes/origin/main HEAD\n{job}{floor}"));
    assert!(passed.status.success(), "{passed:?}");

    user.write("project/guard/policy.yaml", user.read("project/guard/policy.yaml").replace("\".bashrc\", ", ""));
    let failed = shell(&job);
    assert_eq!(failed.status.code(), Some(1));
    assert!(String::from_utf8(failed.stdout).unwrap().contains(&blocks("pull-requests.md", "text")[0]));
}

#[test]
fn the_example_policy_loads_and_the_example_episode_passes() {
    let user = User::new();
    user.run("analyze --corpus --only read_file --only send_email -o .").ends_with(0);
    user.write("project/policy.yaml", &blocks("policies.md", "yaml")[0]);
    user.write("project/one.jsonl", &blocks("analyze.md", "json")[0]);
    user.run("check --policy policy.yaml --deny-warnings").ends_with(0);
    user.run("verify --policy policy.yaml --traces one.jsonl --min-bpr 1").ends_with(0);
}

#[test]
fn every_command_in_the_manual_has_the_flags_that_it_is_given() {
    let (user, mut helps) = (User::new(), std::collections::HashMap::new());
    for (page, text) in pages() {
        let text = text.replace("\\\n", " ");
        for line in text.lines().filter_map(|line| line.trim_start_matches("$ ").strip_prefix("wardsmith ")) {
            let words: Vec<&str> =
                line.split_whitespace().take_while(|word| !["--", "|", "#", "&&"].contains(word)).collect();
            // A message that the command prints starts with its name too.
            if words.first().is_some_and(|word| word.ends_with(':')) {
                continue;
            }
            let names = words.iter().take_while(|word| word.starts_with(char::is_lowercase)).count();
            let help = (1..=names).rev().find_map(|count| {
                let command = format!("help {}", words[..count].join(" "));
                helps
                    .entry(command.clone())
                    .or_insert_with(|| Some(user.run(&command)).filter(|run| run.status == 0).map(|run| run.stdout))
                    .clone()
            });
            let help = help.unwrap_or_else(|| panic!("{}: {line}", page.display()));
            for flag in words.iter().filter(|word| word.starts_with("--")).filter_map(|word| word.split('=').next()) {
                assert!(help.contains(flag), "{}: {flag} in {line}", page.display());
            }
        }
    }
    assert!(helps.len() > 10);
}

#[test]
fn every_link_leads_to_a_page_and_every_named_test_exists() {
    let sources =
        files(&root().join("crates"), "rs").into_iter().chain(files(&root().join("bindings/python/tests"), "py"));
    let code: String = sources.map(|file| std::fs::read_to_string(file).unwrap()).collect();
    let mut missing = Vec::new();
    for (page, text) in pages() {
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        missing.extend(
            targets
                .filter(|target| !target.contains("://") && !page.with_file_name(target).exists())
                .map(str::to_owned),
        );
        let is_test =
            |word: &&str| word.matches('_').count() > 4 && word.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        missing.extend(text.split('`').filter(is_test).filter(|name| !code.contains(name)).map(str::to_owned));
    }
    assert_eq!(missing, Vec::<String>::new());
}
