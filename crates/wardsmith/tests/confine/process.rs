//! What a confined program inherits, how it ends, and when it is not run at all.

use std::process::Command;

use crate::rig::{Feature, KEY, finish, for_each_user, without};

#[test]
fn streams_and_status_are_the_programs() {
    for_each_user(|desk| {
        let ran = desk.run("echo in | wardsmith confine -- sh -c 'cat > /dev/stdout' > $DESK/outside/log").passed();
        assert_eq!((&*ran.err, &*desk.read("outside/log")), ("", "in\n"));
        assert_eq!(desk.confined("", "exit 7").status, 7);
        assert_eq!(desk.confined("", "kill -9 $$").status, 137);
        assert_eq!(desk.run("wardsmith confine -- no-such-program").said("cannot run no-such-program").status, 127);
        assert_eq!(desk.confined("", "id -u").out, desk.run("id -u").out);
    });
}

#[test]
fn a_signal_reaches_the_program_and_nothing_outlives_it() {
    for_each_user(|desk| {
        let script = "setsid flock held sh -c 'touch ready; sleep 100' & trap 'exit 9' TERM; wait";
        let mut run = desk.confined_shell("", script).stderr(std::process::Stdio::null()).spawn().unwrap();
        desk.wait_for("./ready");
        assert_eq!(desk.run("flock -n held true").status, 1);
        finish(Command::new("sh").args(["-c", &format!("kill {}", run.id())])).passed();
        assert_eq!(run.wait().unwrap().code(), Some(9));
        desk.run("flock -n held true").passed();
    });
}

#[test]
fn secret_variables_and_descriptors_are_not_inherited() {
    for_each_user(|desk| {
        let set = format!("API_TOKEN={KEY} DB=pg://me:{KEY}@db/x ODD=ghp_{} PLAIN=kept", "a1".repeat(15));
        let show = "sh -c 'env; cat /proc/*/environ; exit 1'";
        let ran = desk.run(&format!("{set} wardsmith confine -- {show}")).said("Unset: API_TOKEN, DB, ODD");
        assert!(ran.out.contains("PLAIN=kept") && !ran.out.contains(KEY) && !ran.out.contains("ghp_"), "{ran:?}");
        assert!(desk.run(&format!("{set} wardsmith confine --env DB -- {show}")).out.contains(KEY));
        let read = "sh -c 'cat <&7; cat /proc/*/fd/7' 7< ~/.ssh/id_ed25519";
        assert_eq!(desk.run(&format!("wardsmith confine -- {read}")).out, "");
        assert!(desk.run(&read.replace("/*/", "/self/")).out.contains(KEY));
        assert_eq!(desk.run("wardsmith confine -- true < ~").said("is a folder").status, 3);
    });
}

#[test]
fn other_processes_are_out_of_reach() {
    for_each_user(|desk| {
        let mut other = desk.shell("touch up; exec sleep 100").env("KEPT", KEY).spawn().unwrap();
        desk.wait_for("./up");
        let id = other.id();
        desk.stops("", &format!("cat /proc/{id}/environ"));
        desk.stops("", &format!("cat /proc/{id}/root$HOME/.ssh/id_ed25519"));
        desk.stops("", &format!("kill {id}"));
        other.wait().unwrap();
    });
}

#[test]
fn covers_cannot_be_taken_off_in_a_namespace_of_the_programs_own() {
    for_each_user(|desk| {
        desk.write("./.env", KEY);
        desk.stops("", "umount .env; unshare -Urm sh -c 'umount .env; mkdir -p m; mount --bind . m && cat m/.env'");
    });
}

#[test]
fn a_program_keeps_its_terminal_and_cannot_type_into_it() {
    const PROGRAM: &str = r#"import fcntl, os, termios
assert os.isatty(0) and open("/dev/tty")
os.openpty()
try:
    fcntl.ioctl(0, termios.TIOCSTI, b"x")
except PermissionError:
    print("refused")
except OSError:
    pass
"#;
    for_each_user(|desk| {
        desk.write("./type.py", PROGRAM);
        // On a terminal that is made for the test.
        let spawn = "python3 -c 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))'";
        assert!(desk.run(&format!("{spawn} wardsmith confine -- python3 type.py")).passed().out.contains("refused"));
        assert!(!desk.run(&format!("{spawn} python3 type.py")).passed().out.contains("refused"));
    });
}

#[test]
fn what_cannot_be_enforced_is_not_run() {
    assert!(wardsmith_confine::support().confine);
    without(Feature::UserNamespaces, || {
        let support = wardsmith_confine::support();
        assert!(!support.confine && !support.servers && support.to_string().starts_with("nothing can be confined"));
        for_each_user(|desk| {
            assert_eq!(desk.confined("", "touch ran").said("the kernel refuses new namespaces").status, 3);
            assert_eq!(desk.run("ls -A").out, "README\n");
        });
    });
    without(Feature::Landlock, || assert_eq!(wardsmith_confine::support().gaps.len(), 3));
    for_each_user(|desk| {
        desk.write("./bad.yaml", "nonsense: 1\n");
        for (flags, status, words) in [
            ("--workspace ~", 3, "the whole home folder"),
            ("--workspace missing", 2, "there is no folder"),
            ("--host 'a b'", 2, "is no host"),
            ("--policy bad.yaml", 2, "does not load"),
        ] {
            assert_eq!(desk.confined(flags, "touch ran").said(words).status, status);
        }
        assert!(!desk.at("./ran").exists());
    });
}
