//! The manual's examples work.

use std::path::{Path, PathBuf};

use crate::user::{PROGRAM, User};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(root().join("docs").join(page)).unwrap();
    text.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}

#[cfg(unix)]
#[test]
fn the_job_for_pull_requests_fails_only_a_worse_policy() {
    let (user, [setup, job, floor]) =
        (User::new(), <[String; 3]>::try_from(blocks("how-to/pull-requests.md", "sh")).unwrap());
    let path = format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let shell = |script: &str| user.command("sh").args(["-ec", script]).env("PATH", &path).output().unwrap();
    let repository = "git init -q; git config user.name test; git config user.email test@acme.example";
    let passed = shell(&format!("{repository}\n{setup}git update-ref refs/remotes/origin/main HEAD\n{job}{floor}"));
    assert!(passed.status.success(), "{passed:?}");

    user.write("project/guard/policy.yaml", user.read("project/guard/policy.yaml").replace("\".bashrc\", ", ""));
    let failed = shell(&job);
    assert_eq!(failed.status.code(), Some(1));
    assert!(String::from_utf8(failed.stdout).unwrap().contains(&blocks("how-to/pull-requests.md", "text")[0]));
}

#[test]
fn the_example_policy_loads_and_the_example_episode_passes() {
    let user = User::new();
    user.run("analyze --corpus --only read_file --only send_email -o .").ends_with(0);
    user.write("project/policy.yaml", &blocks("reference/policies.md", "yaml")[0]);
    user.write("project/one.jsonl", &blocks("how-to/analyze.md", "json")[0]);
    user.run("check --policy policy.yaml --deny-warnings").ends_with(0);
    user.run("verify --policy policy.yaml --traces one.jsonl --min-bpr 1").ends_with(0);
}
