//! Ctrl-C, in both directions: hookd putting its work away before it ends, and a child being asked
//! to do the same.

use std::sync::atomic::{AtomicI32, Ordering};

pub(crate) use self::platform::{catch, obey, send};

/// The signal that was caught, or 0.
static CAUGHT: AtomicI32 = AtomicI32::new(0);

/// Whether hookd has been told to stop since [`catch`].
pub(crate) fn is_pending() -> bool {
    CAUGHT.load(Ordering::SeqCst) != 0
}

#[cfg(unix)]
mod platform {
    use super::{CAUGHT, Ordering};
    use crate::process::Running;

    /// From here on the first Ctrl-C, `kill` or hang-up is only noted, and the second ends hookd.
    pub(crate) fn catch() {
        extern "C" fn note(signal: libc::c_int) {
            CAUGHT.store(signal, Ordering::SeqCst);
            // SAFETY: the call is safe in a signal handler.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        // Otherwise the first child to start would put its own handler in place of this one.
        crate::process::platform::end_groups_on_signals();
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            // SAFETY: the handler uses only an atomic and a signal-safe call. A signal that was
            // ignored, as under `nohup`, stays ignored.
            unsafe {
                if libc::signal(signal, note as *const () as libc::sighandler_t) == libc::SIG_IGN {
                    libc::signal(signal, libc::SIG_IGN);
                }
            }
        }
    }

    /// Ends hookd by the signal that was caught, if one was, so that a script around it stops too.
    pub(crate) fn obey() {
        if super::is_pending() {
            // SAFETY: the call touches no memory.
            unsafe { libc::raise(CAUGHT.load(Ordering::SeqCst)) };
        }
    }

    /// Sends Ctrl-C to a child that is still running. Gives whether that was possible.
    pub(crate) fn send(child: &Running) -> bool {
        // SAFETY: the call touches no memory. The child is not reaped, so its group is still ours.
        unsafe { libc::kill(-child.id().cast_signed(), libc::SIGINT) == 0 }
    }
}

#[cfg(windows)]
mod platform {
    use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;

    use super::{CAUGHT, Ordering};
    use crate::process::Running;

    /// From here on the first Ctrl-C is only noted, and the second ends hookd.
    pub(crate) fn catch() {
        extern "system" fn note(_event: u32) -> i32 {
            let is_first = CAUGHT.swap(1, Ordering::SeqCst) == 0;
            i32::from(is_first)
        }
        // SAFETY: the handler uses only an atomic. If it is refused, Ctrl-C ends hookd at once.
        unsafe { SetConsoleCtrlHandler(Some(note), 1) };
    }

    /// The exit code tells it here.
    pub(crate) fn obey() {}

    /// Windows can only send Ctrl-C to all that share the console, hookd included.
    pub(crate) fn send(_child: &Running) -> bool {
        false
    }
}
