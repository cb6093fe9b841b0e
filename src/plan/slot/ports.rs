//! Handing out blocks of ports, so that the copies of an app can run side by side.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::outcome::{Broken, BrokenKind};

const PORTS_EACH: u16 = 10;
/// With `BLOCKS`, this stays below the range from which systems hand out ports by themselves.
const FIRST_PORT: u16 = 20_000;
const BLOCKS: u16 = 1000;

pub(super) struct Ports {
    /// Where the search starts. It depends on the project, so that two loops seldom choose alike.
    first_block: u16,
    lent: Mutex<BTreeSet<u16>>,
}

/// Ten ports in a row, which are free for others again when this is dropped.
pub(super) struct PortBlock<'a> {
    pub first: u16,
    ports: &'a Ports,
}

impl Ports {
    pub(super) fn new(root: &Path) -> Self {
        let hash = xxhash_rust::xxh3::xxh3_64(root.as_os_str().as_encoded_bytes());
        Self {
            first_block: (hash % u64::from(BLOCKS)) as u16,
            lent: Mutex::default(),
        }
    }

    pub(super) fn lend(&self) -> Result<PortBlock<'_>, Broken> {
        let mut lent = self.lent();
        for block in self.first_block..self.first_block + BLOCKS {
            let first = FIRST_PORT + block % BLOCKS * PORTS_EACH;
            if !lent.contains(&first) && !(first..first + PORTS_EACH).any(is_taken) {
                lent.insert(first);
                return Ok(PortBlock { first, ports: self });
            }
        }
        let cause = format!("no {PORTS_EACH} ports in a row are free");
        Err(Broken::new(
            BrokenKind::Environment,
            cause,
            "Stop some servers.",
        ))
    }

    fn lent(&self) -> MutexGuard<'_, BTreeSet<u16>> {
        self.lent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for PortBlock<'_> {
    fn drop(&mut self) {
        self.ports.lent().remove(&self.first);
    }
}

fn is_taken(port: u16) -> bool {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    listener.is_err_and(|error| error.kind() == ErrorKind::AddrInUse)
}
