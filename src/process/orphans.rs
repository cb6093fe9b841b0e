//! Ending a child's process group when hookd itself is killed.
//!
//! SIGKILL runs no handler, and a test suite that hookd started would run on with nobody to hold it
//! to its timeout. So a small process waits on a pipe whose other end only hookd holds. Windows
//! needs none: a job object ends with its last handle.

use std::io;
use std::os::fd::{AsRawFd, RawFd};

/// The watcher closes descriptors up to here. hookd and the hosts open far fewer.
const MOST_DESCRIPTORS: RawFd = 1024;

/// While this lives, hookd's death ends the group. Dropping it only sends the watcher away.
pub(super) struct Watcher {
    id: libc::pid_t,
    _alive: io::PipeWriter,
}

impl Watcher {
    pub(super) fn of_group(group: libc::pid_t) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        // SAFETY: the child makes only calls that are safe after a fork, and never returns.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => watch(reader.as_raw_fd(), group),
            id => Ok(Self { id, _alive: writer }),
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        // SAFETY: neither call touches memory, and the id is that of a child not yet reaped.
        unsafe {
            libc::kill(self.id, libc::SIGKILL);
            libc::waitpid(self.id, std::ptr::null_mut(), 0);
        }
    }
}

fn watch(pipe: RawFd, group: libc::pid_t) -> ! {
    // SAFETY: each call is safe after a fork, and `byte` has room for the one byte that is read.
    unsafe {
        // A signal to hookd's group must not reach it, and it has no groups to pass one on to.
        libc::setsid();
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            libc::signal(signal, libc::SIG_DFL);
        }
        // It must hold open none of hookd's locks and pipes.
        for descriptor in (0..MOST_DESCRIPTORS).filter(|&descriptor| descriptor != pipe) {
            libc::close(descriptor);
        }
        let mut byte = 0_u8;
        while libc::read(pipe, (&raw mut byte).cast(), 1) < 0 {}
        // Asked first, so that a runner can end groups of its own.
        libc::kill(-group, libc::SIGTERM);
        libc::sleep(1);
        libc::kill(-group, libc::SIGKILL);
        libc::_exit(0)
    }
}
