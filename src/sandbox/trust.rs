//! The certificates that this machine was told to trust.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use crate::storage::store;
use crate::{Result, limits};

/// The certificates in `SSL_CERT_FILE`, without any key that the file also holds.
pub(crate) fn host_certificates() -> Result<String> {
    static CERTIFICATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----").unwrap()
    });
    let Some(path) = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) else {
        return Ok(String::new());
    };
    let text = store::read_text(&PathBuf::from(path), limits::TEXT_BYTES)
        .map_err(|error| error.at("SSL_CERT_FILE"))?;
    Ok(CERTIFICATE
        .find_iter(&text)
        .map(|found| format!("{}\n", found.as_str()))
        .collect())
}
