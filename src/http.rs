//! The one way in which an HTTP client is made.

use std::net::IpAddr;
use std::path::Path;
use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use reqwest::{Certificate, Client, Url, redirect};

use crate::error::{Context, Result};

/// A client for one server. It follows the proxy variables and trusts the system's authorities.
pub fn client(server: &Url, headers: HeaderMap, ca_file: Option<&Path>) -> Result<Client> {
    let mut builder = Client::builder()
        .user_agent(concat!("sterling/", env!("CARGO_PKG_VERSION")))
        .default_headers(headers)
        .connect_timeout(Duration::from_secs(10))
        // llama.cpp promises to keep a connection, and closes it after a stream. A request that is
        // lost that way cannot be told from one that was served, so it would be billed and repeated.
        .pool_max_idle_per_host(0)
        // A redirect could carry the key, and the source, to a host that nobody named.
        .redirect(redirect::Policy::none());
    if is_loopback(server) {
        builder = builder.no_proxy();
        if server.scheme() == "http" {
            // A bare container has no authorities to load, and this needs none.
            builder = builder.tls_certs_only([]);
        }
    }
    if let Some(path) = ca_file {
        let cannot_read = format!("cannot read the certificates in {}", path.display());
        let pem = std::fs::read(path).or_usage(&cannot_read)?;
        builder = builder.tls_certs_merge(Certificate::from_pem_bundle(&pem).or_usage(&cannot_read)?);
    }
    builder.build().or_failed("cannot set up HTTP")
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// An address fit for a message: without a password or a query, either of which may be a key.
pub fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let number =
        |name: &str, unit: f64| Duration::try_from_secs_f64(header(name)?.trim().parse::<f64>().ok()? * unit).ok();
    number("retry-after-ms", 0.001).or_else(|| number("retry-after", 1.0)).or_else(|| {
        let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}

/// The innermost cause, which is the one that says what happened.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
