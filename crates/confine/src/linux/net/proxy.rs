//! An HTTP proxy that resolves each name itself, and connects only to an address that it has checked.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use url::{Position, Url};
use wardsmith_core::net::host_of;

use super::hosts::Hosts;

const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_CONNECTIONS: usize = 256;
const MAX_NOTES: usize = 10;
const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct Proxy {
    hosts: Hosts,
    tell: fn(&str),
    told: Mutex<BTreeSet<String>>,
    open: AtomicUsize,
}

/// Where a connection is to go, and what is sent first.
struct Request {
    host: String,
    port: u16,
    is_tunnel: bool,
    only_reads: bool,
    head: Vec<u8>,
    /// What the client has sent after its head.
    rest: Vec<u8>,
}

enum Refusal {
    Forbidden(String),
    Failed(io::Error),
}

impl Proxy {
    pub(crate) fn new(hosts: Hosts, tell: fn(&str)) -> Arc<Self> {
        Arc::new(Self { hosts, tell, told: Mutex::default(), open: AtomicUsize::new(0) })
    }

    /// Serves a connection that is waiting: to the proxy, or else to a named port of this machine.
    pub(crate) fn accept(self: &Arc<Self>, listener: &TcpListener, is_proxy: bool) {
        let Ok((client, _)) = listener.accept() else { return };
        let port = listener.local_addr().ok().filter(|_| !is_proxy).map(|address| address.port());
        let proxy = self.clone();
        let serve = move || {
            let _ = proxy.serve(&client, port);
            proxy.open.fetch_sub(1, Ordering::Relaxed);
        };
        if self.open.fetch_add(1, Ordering::Relaxed) >= MAX_CONNECTIONS || thread::Builder::new().spawn(serve).is_err()
        {
            self.open.fetch_sub(1, Ordering::Relaxed);
        }
    }

    fn serve(&self, mut client: &TcpStream, port: Option<u16>) -> io::Result<()> {
        let fixed = port.and_then(|port| Some((self.hosts.loopback_name(port)?, port)));
        if let Some((host, port)) = fixed
            && let Ok((server, _)) = self.connect(host, port, false, false)
        {
            return relay(client, &server, true);
        }
        let request = match read_request(client, fixed) {
            Ok(request) => request,
            Err(error) => return answer(client, "400 Bad Request", &error.to_string()),
        };
        let (mut server, is_read_only) = match self.connect(&request.host, request.port, request.only_reads, true) {
            Ok(connected) => connected,
            Err(Refusal::Forbidden(why)) => return answer(client, "403 Forbidden", &why),
            Err(Refusal::Failed(error)) => return answer(client, "502 Bad Gateway", &error.to_string()),
        };
        if request.is_tunnel {
            client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?;
        }
        server.write_all(&request.head)?;
        // After the one request that was judged, a registry is sent nothing.
        if !is_read_only {
            server.write_all(&request.rest)?;
        }
        relay(client, &server, !is_read_only)
    }

    /// Connects, and says whether the host may only be read from. A name that is not allowed is never looked up,
    /// since a lookup carries data too.
    fn connect(&self, host: &str, port: u16, only_reads: bool, tell: bool) -> Result<(TcpStream, bool), Refusal> {
        let refuse = |why: &str| {
            let host: String = host.chars().take(100).collect();
            let note = format!("stopped a connection to {host}:{port}: {why}");
            let mut told = self.told.lock().unwrap_or_else(PoisonError::into_inner);
            if tell && told.len() < MAX_NOTES && told.insert(note.clone()) {
                (self.tell)(&note);
            }
            Refusal::Forbidden(note)
        };
        let named = self.hosts.covering(host, port).min_by_key(|named| named.is_read_only);
        let named = named.ok_or_else(|| {
            refuse("nobody named that host. A person can list it under `confine.hosts` in the policy, or give --host")
        })?;
        if named.is_read_only && !only_reads {
            return Err(refuse("a package registry may only be read from. A person can name it with --host"));
        }
        let addresses = (host.trim_matches(['[', ']']), port).to_socket_addrs().map_err(Refusal::Failed)?;
        let mut failure = None;
        for address in addresses.filter(|at| self.hosts.covering(host, port).any(|named| named.admits(host, at.ip()))) {
            match TcpStream::connect_timeout(&address, PATIENCE) {
                Ok(server) => return Ok((server, named.is_read_only)),
                Err(error) => failure = Some(Refusal::Failed(error)),
            }
        }
        Err(failure.unwrap_or_else(|| {
            refuse(
                "it leads to an internal address. A person can list a private host under `confine.hosts` in the policy",
            )
        }))
    }
}

/// Reads a request's head. `fixed` is where it goes if the client thinks that it speaks to the server itself.
fn read_request(mut client: &TcpStream, fixed: Option<(&str, u16)>) -> io::Result<Request> {
    client.set_read_timeout(Some(PATIENCE))?;
    let (mut bytes, mut chunk) = (Vec::new(), [0; 8192]);
    while bytes.len() < MAX_HEAD_BYTES {
        let count = Some(client.read(&mut chunk)?).filter(|count| *count > 0).ok_or(io::ErrorKind::UnexpectedEof)?;
        bytes.extend(&chunk[..count]);
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut head = httparse::Request::new(&mut headers);
        if let httparse::Status::Complete(length) = head.parse(&bytes).map_err(io::Error::other)? {
            client.set_read_timeout(None)?;
            let request = rewritten(&head, fixed).ok_or_else(|| io::Error::other("the request names no http URL"))?;
            return Ok(Request { rest: bytes[length..].to_vec(), ..request });
        }
    }
    Err(io::Error::other("the request's head is too long"))
}

fn rewritten(request: &httparse::Request, fixed: Option<(&str, u16)>) -> Option<Request> {
    let (method, target) = (request.method?, request.path?);
    let is_tunnel = method == "CONNECT" && fixed.is_none();
    let url = match fixed {
        Some((host, port)) => format!("http://{host}:{port}/{}", target.strip_prefix('/')?),
        None if is_tunnel => format!("http://{target}"),
        None => target.to_owned(),
    };
    let url = Url::parse(&url).ok().filter(|url| url.scheme() == "http")?;
    let mut head = Vec::new();
    if !is_tunnel {
        // The client's own `Host` could pick another site at the same address.
        let (path, host) =
            (&url[Position::BeforePath..Position::AfterQuery], &url[Position::BeforeHost..Position::AfterPort]);
        head.extend(
            format!("{method} {path} HTTP/1.{}\r\nHost: {host}\r\nConnection: close\r\n", request.version?).bytes(),
        );
        const OURS: &[&str] = &["host", "connection", "keep-alive", "proxy-connection", "proxy-authorization"];
        for header in request.headers.iter().filter(|header| !OURS.contains(&&*header.name.to_lowercase())) {
            head.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
        }
        head.extend(b"\r\n");
    }
    let (host, port) = (host_of(&url).to_owned(), url.port_or_known_default()?);
    Some(Request { host, port, is_tunnel, only_reads: ["GET", "HEAD"].contains(&method), head, rest: Vec::new() })
}

fn relay(mut client: &TcpStream, mut server: &TcpStream, both_ways: bool) -> io::Result<()> {
    thread::scope(|scope| {
        if both_ways {
            thread::Builder::new().spawn_scoped(scope, move || {
                let _ = io::copy(&mut client, &mut server);
                server.shutdown(Shutdown::Write)
            })?;
        }
        let copied = io::copy(&mut server, &mut client);
        client.shutdown(if copied.is_ok() { Shutdown::Write } else { Shutdown::Both })
    })
}

fn answer(mut client: &TcpStream, status: &str, text: &str) -> io::Result<()> {
    let body = format!("wardsmith confine: {text}\n");
    let head = format!("HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\n", body.len());
    client.write_all(format!("{head}Connection: close\r\n\r\n{body}").as_bytes())?;
    // Closing with a body unread would reset the connection before the answer is seen.
    client.shutdown(Shutdown::Write)?;
    client.set_read_timeout(Some(Duration::from_secs(1)))?;
    io::copy(&mut client.take(1 << 20), &mut io::sink()).map(drop)
}
