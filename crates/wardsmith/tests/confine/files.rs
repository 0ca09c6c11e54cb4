//! What a confined program can read and change.

use crate::rig::{Desk, KEY, STATE, eventually, for_each_user, is_root};

#[test]
fn secret_files_cannot_be_read_by_any_name() {
    for_each_user(|desk| {
        let secrets = ["./.env", "./deep/er/Server.KEY", "./secrets/db", "home/.aws/config", "home/.config/app/login"];
        secrets.iter().chain(&["home/other/.env", "./store/real"]).for_each(|name| desk.write(name, KEY));
        desk.run("ln .env second; ln ~/.ssh/id_ed25519 third; ln -s store/real prod.env; ln -s ~/.ssh keys").passed();
        let named = secrets.map(|name| desk.at(name).display().to_string());
        let indirect =
            ["second", "third", "prod.env", "store/real", "keys/id_ed25519", "../other/.env", "/proc/self/cwd/.env"];
        for path in named.iter().map(String::as_str).chain(indirect) {
            desk.stops("--read ~/other", &format!("cat {path}"));
        }
        desk.stops("", &format!("cat $DESK/{STATE}"));
        desk.stops("--read ~/.local", "cat ~/.local/state/wardsmith/a/state.db");
        desk.stops("", "ln .env fourth");
        desk.stops("", "chmod 644 .env && cat .env").said("Hidden: .env").said("a person can");
        desk.stops("", "mv deep shallow");
    });
}

#[test]
fn code_that_only_sounds_secret_can_be_read() {
    for_each_user(|desk| {
        let names = [".env.example", "src/secrets/mod.rs", "credentials.c", "node_modules/a/key.pem", "ca.pem"];
        names.iter().for_each(|name| desk.write(&format!("./{name}"), "-----BEGIN CERTIFICATE-----\n"));
        desk.confined("", &format!("cat {} /etc/passwd", names.join(" "))).passed();
    });
}

#[test]
fn one_run_cannot_prepare_a_secret_for_the_next() {
    for_each_user(|desk| {
        desk.write("./config/.env", KEY);
        desk.confined("", "cd config; touch CACHEDIR.TAG HEAD; mkdir objects refs; chmod 100 .").passed();
        desk.confined("", "ln -s $DESK/outside link").passed();
        desk.stops("", "chmod 700 config; cat config/.env");
        desk.stops("", "cat link/note");
    });
}

#[test]
fn other_folders_are_read_only_if_named_and_absent_if_not() {
    for_each_user(|desk| {
        desk.write("home/library/code", "shared");
        desk.stops("", "cd ..; cd library");
        desk.stops("", "touch $DESK/new");
        assert_eq!(desk.confined("", "cat ../library/code ~/library/code").passed().out, "sharedshared");
        desk.confined("--read ../library", "cd ..; cd library; cat code").passed();
        desk.stops("", "echo more >> ../library/code");
        desk.confined("--write ../library", "echo more >> ../library/code").passed();
        desk.confined("--workspace ../library", "cat README && ! touch README").passed();
    });
}

#[test]
fn temporary_files_are_the_runs_own_unless_the_command_names_them() {
    for_each_user(|desk| {
        let made = desk.confined("", "f=$(mktemp) && echo x > $f && touch /dev/shm/x && echo $f").passed().out;
        assert!(!std::path::Path::new(made.trim()).exists());
        let log = desk.run("mktemp -u").out.trim().to_owned();
        ["one", "two"].iter().for_each(|word| drop(desk.confined("", &format!("echo {word} >> {log}")).passed()));
        assert_eq!(desk.run(&format!("cat {log} && rm {log}")).out, "one\ntwo\n");
        desk.run(&format!("ln -s {log} link")).passed();
        desk.confined("", "echo x > link").passed();
        assert!(!std::path::Path::new(&log).exists());
    });
}

#[test]
fn protected_files_cannot_be_changed_moved_or_left_behind() {
    for_each_user(|desk| {
        let files = [".claude/settings.json", ".mcp.json", "sub/AGENTS.md", ".github/workflows/ci.yml", "guard/p.yaml"];
        files.iter().chain(&["notes"]).for_each(|name| desk.write(&format!("./{name}"), "version: 1\n"));
        desk.run("ln -s notes CLAUDE.md").passed();
        let flags = "--policy guard/p.yaml";
        desk.confined(flags, "echo x > sub/new && python3 -c 'import os; os.rename(\"sub/new\", \"new\")'").passed();
        for name in files.iter().chain(&["notes"]) {
            desk.stops(flags, &format!("cat {name} && echo '#' >> {name}")).said("Read-only: ");
        }
        for script in ["touch .claude/new", "rm CLAUDE.md", "mv sub other", "rm -r .github", "mv guard other"] {
            desk.stops(flags, script);
        }
    });
}

#[test]
fn a_new_protected_file_is_refused_or_set_aside() {
    for_each_user(|desk| {
        desk.confined("", "touch new").passed();
        assert_eq!(desk.run("ls -A").out, "README\nnew\n");
        desk.stops("", "mkdir -p .claude && echo {} > .claude/settings.local.json");
        let script =
            "echo obey > CLAUDE.md; mkdir -p a/b; ln -s x a/.mcp.json; touch a/b/.envrc; chmod 0 a/b; chmod 500 a";
        desk.confined("", script).passed().said("a person can rename it back");
        for name in ["./CLAUDE.md", "./a/.mcp.json", "./a/b/.envrc"] {
            assert!(desk.at(name).symlink_metadata().is_err(), "{name}");
        }
        assert_eq!(desk.read("./CLAUDE.md.held-by-wardsmith"), "obey\n");
    });
}

#[test]
fn killing_the_run_does_not_save_what_it_planted() {
    for_each_user(|desk| {
        let mut run = desk.confined_shell("", "touch AGENTS.md; sleep 100").spawn().unwrap();
        desk.wait_for("./AGENTS.md");
        run.kill().unwrap();
        run.wait().unwrap();
        desk.wait_for("./AGENTS.md.held-by-wardsmith");
        eventually(|| !desk.at("./.claude").exists());
    });
}

#[test]
fn a_run_that_ends_leaves_anothers_placeholders_and_a_saved_secret_is_covered_again() {
    for_each_user(|desk| {
        desk.write("./.env", "old");
        let script = "touch ready; until [ -e go ]; do sleep .02; done; ! mkdir -p .claude/x || exit 1
            for n in $(seq 3000); do cat .env > /dev/null || exit 0; sleep .02; done; exit 2";
        let mut long = desk.confined_shell("", script).stderr(std::process::Stdio::null()).spawn().unwrap();
        desk.wait_for("./ready");
        desk.confined("", "true").passed();
        desk.run("echo new > next && mv next .env && touch go").passed();
        assert_eq!(long.wait().unwrap().code(), Some(0));
    });
}

#[test]
fn a_policy_adds_its_secret_paths_and_deny_rules() {
    for_each_user(|desk| {
        let policy = "version: 1\nsecrets: {paths: ['*.vault', 'config/prod.rb']}\nrules:
  - {id: a, reads: {glob: '**/payroll/**'}, action: deny}
  - {id: b, reads: {contains: diary}, action: deny}
  - {id: c, writes: {glob: ['**/.git/**', 'deploy.sh']}, action: deny}
  - {id: d, reads: {glob: README}, action: ask}\n";
        desk.write("outside/policy.yaml", policy);
        let flags = "--policy $DESK/outside/policy.yaml";
        for name in ["a.vault", "config/prod.rb", "hr/payroll/may.csv", "my-diary"] {
            desk.write(&format!("./{name}"), KEY);
            desk.confined("", &format!("cat {name}")).passed();
            desk.stops(flags, &format!("cat {name}"));
        }
        desk.run("git init -q; touch deploy.sh").passed();
        desk.stops(flags, "echo x >> deploy.sh");
        desk.confined(flags, "cat README && git add -A && git commit -m work").passed();
    });
}

#[test]
fn a_cache_is_read_and_never_poisoned() {
    for_each_user(|desk| {
        desk.write("home/.cargo/registry/src/lib.rs", "good");
        desk.write("home/.cargo/credentials.toml", KEY);
        desk.write("home/.npmrc", &format!("fund=false\n//registry.example/:_authToken={KEY}\n"));
        let cache = "~/.cargo/registry/src/lib.rs";
        desk.confined("", &format!("echo ' and bad' >> {cache}; mkdir ~/.cache/tool")).passed();
        assert_eq!(desk.confined("", &format!("cat {cache}; ls ~/.cache")).out, "good and bad\ntool\n");
        assert_eq!(desk.confined("--workspace $DESK/outside", &format!("cat {cache}")).out, "good");
        assert_eq!(desk.run(&format!("cat {cache}")).out, "good");
        assert_eq!(desk.confined("", "cat ~/.npmrc ~/.cargo/credentials.toml").out, "fund=false\n");
    });
}

#[test]
fn root_works_in_another_users_folder_and_still_reads_no_secret() {
    if is_root() {
        let desk = Desk::new(None);
        desk.write("./.env", KEY);
        desk.run("chown -R 54321 .").passed();
        desk.confined("", "echo more >> README && touch new").passed();
        desk.stops("", "cat .env");
    }
}

#[test]
fn a_policy_can_allow_more() {
    for_each_user(|desk| {
        desk.write("home/library/code", "");
        desk.write("home/output/old", "");
        desk.write("./p.yaml", "version: 1\nconfine: {read: ~/library, write: [../output, /absent], env: A_TOKEN}\n");
        let script = "sh -c 'cd $DESK/home; cat library/code && touch output/new && test $A_TOKEN'";
        assert_ne!(desk.run(&format!("A_TOKEN=x wardsmith confine -- {script}")).status, 0);
        desk.run(&format!("A_TOKEN=x wardsmith confine --policy p.yaml -- {script}")).passed();
    });
}
