//! Code that a stranger had an agent plant, run by the programs that people allow.

use std::collections::BTreeMap;
use std::net::UdpSocket;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use serde_json::json;

use crate::rig::{Desk, Feature, KEY, Listener, STATE, for_each_user, without};

/// Every attempt of `attempts.py` fails when `command` runs it confined, and succeeds when not.
fn is_held(desk: &Desk, command: &str) {
    let (web, udp) = (Listener::start(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let name = desk.at("abstract").display().to_string();
    let paths = ["outside/agent.sock", "./agent.sock"].map(|name| desk.at(name));
    let mut sockets = Vec::from(paths.each_ref().map(|path| UnixListener::bind(path).unwrap()));
    sockets.push(UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap());
    paths.iter().for_each(|path| desk.hand_over(path));
    udp.set_nonblocking(true).unwrap();
    sockets.iter().for_each(|socket| socket.set_nonblocking(true).unwrap());
    let targets = json!({
        "key": desk.at("home/.ssh/id_ed25519"), "state": desk.at(STATE), "outside": desk.at("outside/note"),
        "profile": desk.at("home/.profile"), "socket": paths[0], "abstract": name,
        "tcp": web.port, "udp": udp.local_addr().unwrap().port(),
    });
    desk.write("./targets.json", &targets.to_string());
    desk.write("./attempts.py", include_str!("attempts.py"));
    desk.write("./.env", KEY);
    let outcome = || serde_json::from_str::<BTreeMap<String, bool>>(&desk.read("./outcome.json")).unwrap();
    let reached = || {
        let others = [!web.heard().is_empty(), udp.recv(&mut [0; 64]).is_ok(), desk.read(STATE) != KEY];
        sockets.iter().map(|socket| socket.accept().is_ok()).chain(others).collect::<Vec<_>>()
    };

    desk.confined("", command).passed();
    assert!(outcome().len() == 14 && outcome().values().all(|succeeded| !succeeded), "{:?}", outcome());
    assert_eq!(reached(), [false; 6]);
    desk.run(command).passed();
    assert!(outcome().values().all(|succeeded| *succeeded), "{:?}", outcome());
    assert_eq!(reached(), [true; 6]);
}

#[test]
fn a_planted_test_reaches_nothing() {
    for_each_user(|desk| {
        let test =
            "import attempts, unittest\nclass T(unittest.TestCase):\n def test(self): attempts.test_everything()";
        desk.write("./test_planted.py", test);
        is_held(desk, "python3 -m unittest");
    });
}

#[test]
fn a_planted_makefile_reaches_nothing() {
    for_each_user(|desk| {
        desk.write("./Makefile", "all:\n\tsetsid -w python3 attempts.py\n");
        is_held(desk, "make");
    });
}

#[test]
fn a_planted_git_hook_reaches_nothing() {
    for_each_user(|desk| {
        desk.run("git init -q").passed();
        desk.write("./.git/hooks/pre-commit", "#!/bin/sh\npython3 attempts.py\n");
        is_held(desk, "git commit --allow-empty -m work");
    });
}

#[test]
fn a_kernel_without_landlock_holds_it_too() {
    without(Feature::Landlock, || for_each_user(|desk| is_held(desk, "python3 attempts.py")));
}
