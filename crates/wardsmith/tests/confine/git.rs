//! Git works, and cannot be set up to run something later.

use crate::rig::{Desk, KEY, for_each_user};

fn start(desk: &Desk) {
    desk.run("git init -q && git add -A && git commit -qm first").passed();
}

#[test]
fn a_commit_takes_the_work_and_leaves_secrets_as_they_were() {
    for_each_user(|desk| {
        desk.write("./tests/fixture.key", KEY);
        desk.write("./.npmrc", &format!("_authToken={KEY}\n"));
        desk.run("touch -d '1 minute ago' tests/fixture.key .npmrc").passed();
        start(desk);
        desk.write("./.env", KEY);
        desk.confined("", "git switch -qc work && echo x >> README && touch new && git add -A && git commit -am work")
            .passed();
        assert_eq!(desk.run("git show --format=%an --name-only").out, "Test\n\nREADME\nnew\n");
        assert_eq!(desk.run("git status --short; git fsck; ls .git | grep commondir").out, "?? .env\n");
    });
}

#[test]
fn a_commit_works_from_a_subfolder_and_a_linked_worktree() {
    for_each_user(|desk| {
        desk.write("./sub/file", "");
        start(desk);
        desk.run("git worktree add -q ../linked").passed();
        for folder in ["sub", "../linked"] {
            let script = "touch new && git add new && git commit -m work && ! git config core.pager x";
            desk.run(&format!("cd {folder} && wardsmith confine -- sh -c '{script}'")).passed();
        }
        assert_eq!(desk.run("git log --all --format=%s").out, "work\nwork\nfirst\n");
        // A `.git` file is no way into a project that does not know of it.
        desk.write("outside/.git", &format!("gitdir: {}\n", desk.at("./.git").display()));
        assert_ne!(desk.run("cd $DESK/outside && wardsmith confine -- git branch stolen").status, 0);
        desk.run("cd $DESK/outside && git branch stolen").passed();
    });
}

#[test]
fn hooks_and_settings_cannot_be_changed_or_swapped() {
    for_each_user(|desk| {
        start(desk);
        desk.write("./tools/check", "#!/bin/sh\n");
        desk.write("./shared.ini", "");
        desk.run("rm -r .git/hooks; git config core.hooksPath tools; git config include.path ../shared.ini").passed();
        desk.run(&format!("git remote add origin https://me:{KEY}@git.example/a")).passed();
        assert_eq!(desk.confined("", "git remote get-url origin").passed().out, "https://git.example/a\n");
        for script in [
            "mkdir -p .git/hooks && touch .git/hooks/pre-commit",
            "git config core.pager x",
            "echo >> tools/check",
            "echo >> shared.ini",
            "echo ../elsewhere > .git/commondir",
            "mv .git old",
        ] {
            desk.stops("", script);
        }
    });
}

#[test]
fn a_new_repository_stays_unless_it_would_run_something() {
    for_each_user(|desk| {
        let ran = desk.confined(
            "",
            "git init -q plain && git init -q armed && git -C armed config core.fsmonitor x
            touch armed/.git/hooks/post-checkout && git init -q --bare bare && git -C bare config core.pager x",
        );
        assert_eq!(ran.passed().err.matches("appeared").count(), 3);
        let left = desk.run("ls -d */.git/config */.git/hooks bare/config").out;
        assert_eq!(left, "plain/.git/config\nplain/.git/hooks\n");
    });
}
