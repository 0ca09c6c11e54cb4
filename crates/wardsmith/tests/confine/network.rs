//! The proxy, and the program's own loopback.

use crate::rig::{Listener, for_each_user};

/// Asks through the proxy, whatever `no_proxy` says.
const CURL: &str = "curl -fsS --noproxy '' -x \"$http_proxy\"";

#[test]
fn only_a_named_host_and_port_is_reached() {
    for_each_user(|desk| {
        let (named, other) = (Listener::start(), Listener::start());
        let flags = format!("--host localhost:{}", named.port);
        for how in [CURL, &format!("{CURL} --proxytunnel"), "curl -fsS"] {
            assert_eq!(desk.confined(&flags, &format!("{how} http://localhost:{}/", named.port)).passed().out, "hello");
            let before = other.heard().len();
            let ran = desk.stops(&flags, &format!("{how} http://localhost:{}/", other.port)).said("a person can");
            assert!(
                how == "curl -fsS" || ran.err.contains(&format!("stopped a connection to localhost:{}", other.port))
            );
            assert_eq!(other.heard().len(), before + 1);
        }
        desk.confined(&flags, &format!("{CURL} -H 'Host: other.example' http://localhost:{}/a?b", named.port)).passed();
        let last = named.heard().pop().unwrap();
        assert!(last.starts_with("GET /a?b HTTP/1.1\r\nHost: localhost:") && !last.contains("other.example"), "{last}");
    });
}

#[test]
fn a_policy_names_hosts_among_its_other_parties() {
    for_each_user(|desk| {
        let web = Listener::start();
        let fetch = format!("curl -fsS http://127.0.0.1:{}/", web.port);
        for (parties, status) in
            [("inside: ['127.0.0.1', Ann]", 0), ("known: '127.0.0.1'", 0), ("known: a@127.0.0.1", 7)]
        {
            desk.write("./p.yaml", &format!("version: 1\n{parties}\n"));
            assert_eq!(desk.confined("--policy p.yaml", &fetch).status, status, "{parties}");
        }
    });
}

#[test]
fn the_users_registry_is_read_from_and_a_projects_own_is_not_reached() {
    for_each_user(|desk| {
        let (users, projects) = (Listener::start(), Listener::start());
        desk.write("home/.npmrc", &format!("registry=http://127.0.0.1:{}/\n", users.port));
        desk.write("./.npmrc", &format!("registry=http://127.0.0.1:{}/\n", projects.port));
        for how in ["curl -fsS", CURL] {
            assert_eq!(desk.confined("", &format!("{how} http://127.0.0.1:{}/a", users.port)).passed().out, "hello");
            desk.stops("", &format!("{how} -T README http://127.0.0.1:{}/a", users.port)).said("may only be read from");
            desk.stops("", &format!("{how} http://127.0.0.1:{}/a", projects.port));
        }
        desk.stops("", &format!("{CURL} --proxytunnel http://127.0.0.1:{}/a", users.port));
        assert_eq!((users.heard().len(), projects.heard().len()), (5, 2));
    });
}

#[test]
fn a_program_can_serve_itself() {
    const PROGRAM: &str = r#"import socket as s
for family, at in [(s.AF_INET, ("127.0.0.1", 0)), (s.AF_UNIX, "own.sock"), (s.AF_UNIX, "\0own")]:
    server = s.socket(family); server.bind(at); server.listen()
    s.socket(family).connect(server.getsockname())
"#;
    for_each_user(|desk| {
        desk.write("./serve.py", PROGRAM);
        assert_eq!(desk.confined("", "python3 serve.py").passed().err, "");
    });
}

#[test]
fn the_proxy_answers_nonsense_with_an_error() {
    const PROGRAM: &str = r#"import os, socket
for request in [b"\0\xff\r\n\r\n", b"GET /x HTTP/1.1\r\n\r\n", b"CONNECT : HTTP/1.1\r\n\r\n", b"GET /" + b"a" * 70000]:
    with socket.create_connection(("127.0.0.1", os.environ["http_proxy"].rsplit(":")[-1])) as proxy:
        proxy.sendall(request)
        print(proxy.recv(12).decode())
"#;
    for_each_user(|desk| {
        desk.write("./ask.py", PROGRAM);
        assert_eq!(desk.confined("", "python3 ask.py").passed().out, "HTTP/1.1 400\n".repeat(4));
    });
}
