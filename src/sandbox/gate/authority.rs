//! The certificate authority that lets the gate read HTTPS. Its key never leaves this process.

use std::sync::Arc;

use hudsucker::certificate_authority::{CertificateAuthority, RcgenAuthority};
use hudsucker::hyper::http::uri;
use hudsucker::rcgen::{
    self, BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use hudsucker::rustls::{ServerConfig, crypto::aws_lc_rs};

#[derive(Clone)]
pub(super) struct Authority {
    issuer: Arc<RcgenAuthority>,
    pub certificate: String,
}

impl Authority {
    pub fn generate() -> Result<Self, rcgen::Error> {
        let key = KeyPair::generate()?;
        let mut params = CertificateParams::default();
        params
            .distinguished_name
            .push(DnType::CommonName, "breakme gate");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        // A leading newline keeps perl from reading the dashes as an option.
        let certificate = format!("\n{}", params.self_signed(&key)?.pem());
        let issuer =
            RcgenAuthority::new(Issuer::new(params, key), 256, aws_lc_rs::default_provider());
        Ok(Self {
            issuer: Arc::new(issuer),
            certificate,
        })
    }
}

impl CertificateAuthority for Authority {
    async fn gen_server_config(&self, authority: &uri::Authority) -> Arc<ServerConfig> {
        self.issuer.gen_server_config(authority).await
    }
}
