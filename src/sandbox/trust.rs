//! The certificates that this machine was told to trust.

use std::path::PathBuf;

use pem::{EncodeConfig, LineEnding};

use crate::storage::store;
use crate::{Error, Result, limits};

/// The certificates in `SSL_CERT_FILE`, without any key that the file also holds.
pub(crate) fn host_certificates() -> Result<String> {
    let Some(path) = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) else {
        return Ok(String::new());
    };
    store::read_text(&PathBuf::from(path), limits::TEXT_BYTES)
        .and_then(|text| certificates_in(&text))
        .map_err(|error| error.at("SSL_CERT_FILE"))
}

fn certificates_in(text: &str) -> Result<String> {
    // The parser's own message may quote a key.
    let blocks = pem::parse_many(text)
        .map_err(|_| Error::input("a PEM block in it is damaged; mend or remove that block"))?;
    let layout = EncodeConfig::new().set_line_ending(LineEnding::LF);
    Ok(blocks
        .iter()
        .filter(|block| block.tag() == "CERTIFICATE")
        .map(|block| pem::encode_config(block, layout))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_certificates_are_kept() {
        let block = |tag: &str| format!("-----BEGIN {tag}-----\nAAAA\n-----END {tag}-----\n");
        let (certificate, key) = (block("CERTIFICATE"), block("PRIVATE KEY"));
        let text = format!("# Ours\n{certificate}{key}\nTheirs\n====\n{certificate}");
        for text in [text.replace('\n', "\r\n"), text] {
            assert_eq!(certificates_in(&text).unwrap(), certificate.repeat(2));
        }
    }
}
