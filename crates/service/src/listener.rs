//! Accepts connections, with TLS if asked, up to a limit, and lets them finish when told to stop.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use axum::Router;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};
use tokio_util::sync::CancellationToken;

use super::config::{ConfigError, Tls};

const RECHECK: Duration = Duration::from_secs(1);
const HANDSHAKE_LIMIT: Duration = Duration::from_secs(10);
/// Also how long a connection may sit idle: longer than the minute for which load balancers keep one.
const HEADERS_LIMIT: Duration = Duration::from_secs(75);
const MAX_HEADER_BYTES: usize = 512 << 10;
/// How long requests in flight have to finish after we are told to stop.
const DRAIN: Duration = Duration::from_secs(10);

pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    tls: Option<Certified>,
    max_connections: usize,
}

/// A certificate that is read again when its files change, as they do each time that it is renewed.
struct Certified {
    files: Tls,
    stamp: [Option<SystemTime>; 2],
    looked: Instant,
    acceptor: TlsAcceptor,
}

impl Certified {
    fn open(files: &Tls) -> Result<Self, String> {
        let stamp = Self::stamp(files);
        Ok(Self { files: files.clone(), stamp, looked: Instant::now(), acceptor: acceptor(files)? })
    }

    fn stamp(files: &Tls) -> [Option<SystemTime>; 2] {
        [&files.certificate, &files.key].map(|file| file.metadata().and_then(|about| about.modified()).ok())
    }

    fn current(&mut self) -> TlsAcceptor {
        if self.looked.elapsed() > RECHECK {
            self.looked = Instant::now();
            match (Self::stamp(&self.files) != self.stamp).then(|| Self::open(&self.files)) {
                Some(Ok(renewed)) => *self = renewed,
                Some(Err(why)) => tracing::error!("the old certificate stays in use: {why}"),
                None => {}
            }
        }
        self.acceptor.clone()
    }
}

impl Listener {
    pub async fn bind(address: SocketAddr, tls: Option<&Tls>, max_connections: usize) -> Result<Self, ConfigError> {
        let tls =
            tls.map(Certified::open).transpose().map_err(|why| ConfigError(format!("`tls` cannot be used: {why}")))?;
        raise_file_limit();
        let listen = || -> io::Result<_> {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(address)?;
            Ok((socket.local_addr()?, socket.listen(4096)?))
        };
        let (address, socket) =
            listen().map_err(|error| ConfigError(format!("cannot listen on {address}: {error}")))?;
        Ok(Self { socket, address, tls, max_connections })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, self.address)
    }

    pub async fn serve(mut self, routes: Router, stop: impl Future<Output = ()>) -> io::Result<()> {
        let (mut stop, stopping, mut connections) = (std::pin::pin!(stop), CancellationToken::new(), JoinSet::new());
        loop {
            let accepted = tokio::select! {
                accepted = self.socket.accept() => accepted,
                Some(_) = connections.join_next() => continue,
                () = &mut stop => break,
            };
            let stream = match accepted {
                Ok(_) if connections.len() >= self.max_connections => continue,
                Ok((stream, _)) => stream,
                Err(error) => {
                    tracing::error!("cannot accept a connection: {error}");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            let _ = stream.set_nodelay(true);
            let (routes, stopping, tls) = (routes.clone(), stopping.clone(), self.tls.as_mut().map(Certified::current));
            match tls {
                None => connections.spawn(converse(stream, routes, stopping)),
                Some(tls) => connections.spawn(async move {
                    if let Ok(Ok(stream)) = timeout(HANDSHAKE_LIMIT, tls.accept(stream)).await {
                        converse(stream, routes, stopping).await;
                    }
                }),
            };
        }
        drop(self.socket);
        stopping.cancel();
        let _ = timeout(DRAIN, connections.join_all()).await;
        Ok(())
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    routes: Router,
    stopping: CancellationToken,
) {
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADERS_LIMIT).max_buf_size(MAX_HEADER_BYTES);
    let mut connection = std::pin::pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes)));
    if stopping.child_token().run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

fn acceptor(tls: &Tls) -> Result<TlsAcceptor, String> {
    let certificates = CertificateDer::pem_file_iter(&tls.certificate).and_then(Iterator::collect);
    let certificates = certificates.map_err(|error| format!("{}: {error}", tls.certificate.display()))?;
    let key =
        PrivateKeyDer::from_pem_file(&tls.key).map_err(|_| format!("{} holds no private key", tls.key.display()))?;
    let config = ServerConfig::builder_with_provider(Arc::new(crypto::aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(certificates, key));
    config.map(|config| Arc::new(config).into()).map_err(|error| error.to_string())
}

/// The usual soft limit of 1,024 open files is below our own limit on connections.
fn raise_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let wanted = maximum.unwrap_or(u64::MAX).min(65_536);
        if current.is_some_and(|current| current < wanted) {
            let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
        }
    }
}
