//! Carries a signal's batches to the collector, on the thread that the SDK exports it from.

use std::error::Error;
use std::time::Duration;

use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use reqwest::{Certificate, Client, Identity};
use tokio::runtime::{Builder, Runtime};

use crate::setting;

const MAX_ANSWER_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub(crate) struct Transport {
    client: Client,
    runtime: Runtime,
}

impl Transport {
    pub(crate) fn new(signal: &str) -> Result<Self, Box<dyn Error>> {
        let file = |name| {
            setting(signal, name)
                .map(|path| std::fs::read(&path).map_err(|error| format!("{path}: {error}")))
                .transpose()
        };
        let limit = setting(signal, "TIMEOUT").and_then(|milliseconds| milliseconds.parse().ok()).unwrap_or(10_000);
        // A redirect would take the collector's credentials elsewhere.
        let mut client =
            Client::builder().timeout(Duration::from_millis(limit)).redirect(reqwest::redirect::Policy::none());
        // The runtime stands still between batches, so it would not see a kept connection being closed.
        client = client.pool_max_idle_per_host(0);
        if let Some(pem) = file("CERTIFICATE")? {
            client = client.tls_certs_only(Certificate::from_pem_bundle(&pem)?);
        }
        if let (Some(certificate), Some(key)) = (file("CLIENT_CERTIFICATE")?, file("CLIENT_KEY")?) {
            client = client.identity(Identity::from_pem(&[certificate, key].join(&b'\n'))?);
        }
        Ok(Self { client: client.build()?, runtime: Builder::new_current_thread().enable_all().build()? })
    }
}

#[async_trait::async_trait]
impl HttpClient for Transport {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        self.runtime.block_on(async {
            let mut answer = self.client.execute(request.try_into()?).await.map_err(reqwest::Error::without_url)?;
            let mut body = Vec::new();
            while let Some(chunk) = answer.chunk().await?.filter(|_| body.len() < MAX_ANSWER_BYTES) {
                body.extend_from_slice(&chunk);
            }
            let mut response = Response::new(body.into());
            (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
            Ok(response)
        })
    }
}
