//! A socket in front of the real engine, which a test can unplug.

use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use crate::harness::{Place, docker};

#[derive(Default)]
pub struct EngineProxy {
    is_unplugged: AtomicBool,
    /// The client's end and the engine's.
    connections: Mutex<Vec<[UnixStream; 2]>>,
}

fn carry(from: &UnixStream, to: &UnixStream) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    std::thread::spawn(move || {
        std::io::copy(&mut from, &mut to).ok();
        to.shutdown(Shutdown::Write).ok();
    });
}

impl EngineProxy {
    pub fn start(place: &mut Place) -> Arc<Self> {
        let host = docker(&["context", "inspect", "--format={{.Endpoints.docker.Host}}"]).stdout;
        let engine = host
            .trim()
            .strip_prefix("unix://")
            .expect("a local engine")
            .to_owned();
        let path = place.path("engine.sock");
        let listener = UnixListener::bind(&path).unwrap();
        place
            .variables
            .push(("DOCKER_HOST", format!("unix://{}", path.display())));
        let proxy = Arc::new(Self::default());
        let weak = Arc::downgrade(&proxy);
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Some(proxy) = weak.upgrade() else { return };
                let mut connections = proxy.connections.lock().unwrap();
                if !proxy.is_unplugged.load(Ordering::SeqCst) {
                    let engine = UnixStream::connect(&engine).unwrap();
                    carry(&client, &engine);
                    carry(&engine, &client);
                    connections.push([client, engine]);
                }
            }
        });
        proxy
    }

    /// Drops every connection, and takes no new one.
    pub fn unplug(&self) {
        self.is_unplugged.store(true, Ordering::SeqCst);
        self.drop_latest(usize::MAX);
    }

    pub fn plug_in(&self) {
        self.is_unplugged.store(false, Ordering::SeqCst);
    }

    /// As a gateway on the way might, which leaves the containers running.
    pub fn drop_latest(&self, count: usize) {
        let mut connections = self.connections.lock().unwrap();
        let kept = connections.len().saturating_sub(count);
        for end in connections.drain(kept..).flatten() {
            end.shutdown(Shutdown::Both).ok();
        }
    }
}
