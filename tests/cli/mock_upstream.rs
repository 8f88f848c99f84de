//! A company proxy on loopback that answers for every host itself, and notes what it is asked.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use http_body_util::BodyExt;
use hudsucker::certificate_authority::RcgenAuthority;
use hudsucker::hyper::{Method, Request, Response};
use hudsucker::hyper_util::client::legacy::connect::HttpConnector;
use hudsucker::rcgen::{BasicConstraints, CertificateParams, IsCa, Issuer, KeyPair};
use hudsucker::rustls::crypto::aws_lc_rs;
use hudsucker::{Body, HttpContext, HttpHandler, Proxy, RequestOrResponse};

use crate::harness::{Place, default_image, docker};

/// Status and body by path. Those in `/members/` take credentials.
type Pages = HashMap<String, (u16, Vec<u8>)>;

#[derive(Clone, Default)]
struct Handler {
    pages: Arc<Mutex<Pages>>,
    /// Path, name and value.
    headers: Arc<Mutex<Vec<[&'static str; 3]>>>,
    asked: Arc<Mutex<Vec<String>>>,
    /// How many of the next requests find nothing.
    failures: Arc<AtomicUsize>,
    /// What `/library.git` serves.
    repository: Arc<Mutex<Option<PathBuf>>>,
}

/// git's smart protocol, version 2, answered by git itself.
async fn serve_git(repository: &Path, request: Request<Body>) -> Response<Body> {
    let is_greeting = request.method() == Method::GET;
    let protocol = request.headers()["git-protocol"]
        .to_str()
        .unwrap()
        .to_owned();
    let question = request.into_body().collect().await.unwrap().to_bytes();
    let mut git = Command::new("git");
    git.args(["upload-pack", "--stateless-rpc"])
        .args(is_greeting.then_some("--advertise-refs"))
        .arg(repository)
        .env("GIT_PROTOCOL", protocol);
    let mut git = git
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    git.stdin.take().unwrap().write_all(&question).unwrap();
    let kind = format!(
        "application/x-git-upload-pack-{}",
        if is_greeting {
            "advertisement"
        } else {
            "result"
        }
    );
    Response::builder()
        .header("content-type", kind)
        .body(Body::from(git.wait_with_output().unwrap().stdout))
        .unwrap()
}

impl HttpHandler for Handler {
    async fn handle_request(
        &mut self,
        _: &HttpContext,
        request: Request<Body>,
    ) -> RequestOrResponse {
        self.asked.lock().unwrap().push(format!(
            "{} {} {:?}",
            request.method(),
            request.uri(),
            request.headers()
        ));
        if request.method() == Method::CONNECT {
            return request.into();
        }
        let repository = self.repository.lock().unwrap().clone();
        if let Some(repository) =
            repository.filter(|_| request.uri().path().starts_with("/library.git/"))
        {
            return serve_git(&repository, request).await.into();
        }
        let (mut status, mut body) = self
            .pages
            .lock()
            .unwrap()
            .get(request.uri().path())
            .cloned()
            .unwrap_or((404, Vec::new()));
        if request.uri().path().starts_with("/members/")
            && !request.headers().contains_key("authorization")
        {
            (status, body) = (401, Vec::new());
        }
        if self
            .failures
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| {
                left.checked_sub(1)
            })
            .is_ok()
        {
            status = 404;
        }
        let mut response = Response::builder()
            .status(status)
            .header("content-type", "text/html")
            .header("set-cookie", "session=cookie-secret");
        if status == 302 {
            response = response.header("location", body.as_slice());
        }
        for [path, name, value] in self.headers.lock().unwrap().iter() {
            if *path == request.uri().path() {
                let headers = response.headers_mut().unwrap();
                headers.insert(*name, value.parse().unwrap());
            }
        }
        response.body(Body::from(body)).unwrap().into()
    }
}

pub struct Upstream {
    handler: Handler,
    _runtime: tokio::runtime::Runtime,
}

/// Sends all of breakme's requests to `proxy`.
pub fn use_proxy(place: &mut Place, proxy: &str) {
    place.variables.extend(
        ["HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"]
            .map(|name| (name, proxy.to_owned())),
    );
    place
        .variables
        .extend(["NO_PROXY", "no_proxy"].map(|name| (name, String::new())));
}

/// A loopback port on which nothing listens.
pub fn dead_proxy() -> String {
    format!(
        "http://{}",
        std::net::TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
    )
}

/// Recipe lines for a project whose packages come from the mock.
///
/// The mock's certificate would give the default image a new name, so the existing one is named by
/// its id, as any image can be.
pub fn mock_recipe() -> String {
    format!(
        "image = '{}'\nhosts = ['packages.test']\nenv.PIP_INDEX_URL = 'https://packages.test/simple/'",
        *IMAGE_ID
    )
}

static IMAGE_ID: LazyLock<String> = LazyLock::new(|| {
    let id = docker(&[
        "image",
        "inspect",
        "--format={{.Id}}",
        default_image().unwrap(),
    ]);
    id.stdout.trim().to_owned()
});

/// The part of a cache that has the hosts of that image. Observing them is slow, so it is done once.
static OBSERVED_HOSTS: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let mut place = Place::new();
    let _upstream = Upstream::listen(&mut place);
    place.project("first", &["touch a"], "test -e a", &mock_recipe());
    place.prove("first", &[]);
    let files = place.shell("ls cache/hosts-v1/*");
    Vec::from_iter(
        files
            .lines()
            .map(|file| (file.to_owned(), place.read(file))),
    )
});

impl Upstream {
    pub fn start(place: &mut Place) -> Self {
        OBSERVED_HOSTS
            .iter()
            .for_each(|(file, hosts)| place.write(file, hosts));
        Self::listen(place)
    }

    fn listen(place: &mut Place) -> Self {
        let key = KeyPair::generate().unwrap();
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        place.write("mock.pem", params.self_signed(&key).unwrap().pem());
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        use_proxy(
            place,
            &format!(
                "http://someone:proxy-secret@{}",
                listener.local_addr().unwrap()
            ),
        );
        place.variables.push((
            "SSL_CERT_FILE",
            place.path("mock.pem").display().to_string(),
        ));
        place
            .variables
            .push(("BREAKME_ALLOW_HOST", "packages.test".to_owned()));
        let handler = Handler::default();
        let authority =
            RcgenAuthority::new(Issuer::new(params, key), 16, aws_lc_rs::default_provider());
        let proxy = Proxy::builder()
            .with_listener(listener)
            .with_ca(authority)
            .with_http_connector(HttpConnector::new())
            .with_http_handler(handler.clone());
        runtime.spawn(proxy.build().unwrap().start());
        Self {
            handler,
            _runtime: runtime,
        }
    }

    pub fn serve(&self, path: &str, status: u16, body: impl Into<Vec<u8>>) {
        self.handler
            .pages
            .lock()
            .unwrap()
            .insert(path.to_owned(), (status, body.into()));
    }

    pub fn add_header(&self, path: &'static str, name: &'static str, value: &'static str) {
        self.handler
            .headers
            .lock()
            .unwrap()
            .push([path, name, value]);
    }

    pub fn body(&self, path: &str) -> Vec<u8> {
        self.handler.pages.lock().unwrap()[path].1.clone()
    }

    pub fn fail_next(&self, requests: usize) {
        self.handler.failures.store(requests, Ordering::Relaxed);
    }

    pub fn serve_repository(&self, folder: PathBuf) {
        *self.handler.repository.lock().unwrap() = Some(folder);
    }

    /// Publishes a wheel whose one module knows its version.
    pub fn publish(&self, name: &str, version: &str) {
        let mut wheel = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        let info = format!("{name}-{version}.dist-info");
        for (path, text) in [
            (format!("{name}.py"), format!("VERSION = '{version}'\n")),
            (
                format!("{info}/METADATA"),
                format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"),
            ),
            (
                format!("{info}/WHEEL"),
                "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n".to_owned(),
            ),
            (format!("{info}/RECORD"), String::new()),
        ] {
            wheel
                .start_file(path, zip::write::SimpleFileOptions::default())
                .unwrap();
            wheel.write_all(text.as_bytes()).unwrap();
        }
        let file = format!("/files/{name}-{version}-py3-none-any.whl");
        self.serve(&file, 200, wheel.finish().unwrap().into_inner());
        self.serve(
            &format!("/simple/{name}/"),
            200,
            format!("<!DOCTYPE html><a href='{file}'>{}</a>", &file[7..]),
        );
    }

    /// The requests since the last call, one to a line, with their headers.
    pub fn take_requests(&self) -> String {
        std::mem::take(&mut *self.handler.asked.lock().unwrap()).join("\n")
    }
}
