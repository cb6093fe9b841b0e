//! A process tree on Unix: a process group, which ends with hookd too.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};
use std::sync::Once;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};

use super::OnInterrupt;
use super::orphans::Watcher;

/// The groups that are running. A signal handler reads this, so it can take no lock.
static GROUPS: [AtomicI32; 256] = [const { AtomicI32::new(0) }; 256];

pub(crate) struct Tree {
    child: Child,
    group: i32,
    watcher: Option<Watcher>,
}

/// The only error here is that there is no such program, which `None` says.
pub(crate) fn locate(name: &OsStr, path: &OsStr, cwd: &Path) -> Option<PathBuf> {
    which::which_in(name, Some(path), cwd).ok()
}

#[expect(
    clippy::unnecessary_wraps,
    reason = "Windows looks for interpreters itself, and may find none"
)]
pub(crate) fn command(program: &Path, _path: &OsStr) -> Result<Command, String> {
    Ok(Command::new(program))
}

/// The code of a process that exited, or what killed it.
pub(crate) fn exit_code(status: ExitStatus) -> Result<i32, String> {
    status
        .code()
        .ok_or_else(|| format!("signal {}", status.signal().unwrap_or_default()))
}

pub(crate) fn detach(mut command: Command) -> io::Result<u32> {
    // SAFETY: `fcntl` and `setsid` are safe to call between fork and exec, and the closure does
    // nothing else.
    unsafe {
        command.pre_exec(|| {
            // Whoever started hookd may wait for every pipe that it passed down to close.
            for descriptor in 3..256 {
                libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            if libc::setsid() < 0 {
                Err(io::Error::last_os_error())
            } else {
                Ok(())
            }
        });
    }
    Ok(command.spawn()?.id())
}

/// Makes a write past `ulimit -f` an error like any other. By default it kills the writer, and a
/// host takes a hook that died for one that passed.
pub(crate) fn survive_file_size_limit() {
    // A handler, since children would inherit an ignored signal.
    extern "C" fn carry_on(_: libc::c_int) {}
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGXFSZ, carry_on as *const () as libc::sighandler_t) };
}

/// Whether there is a process with this id, whoever started it.
pub(crate) fn is_running(id: u32) -> bool {
    let Ok(id @ 1..) = i32::try_from(id) else {
        return false;
    };
    // SAFETY: `kill` touches no memory, and signal 0 only asks.
    let is_ours = unsafe { libc::kill(id, 0) } == 0;
    is_ours || io::Error::last_os_error().raw_os_error() == Some(libc::EPERM)
}

/// Whether a program that this process detached has ended.
pub fn has_ended(id: u32) -> bool {
    // SAFETY: with no place given for the status, `waitpid` touches no memory.
    unsafe { libc::waitpid(id.cast_signed(), std::ptr::null_mut(), libc::WNOHANG) != 0 }
}

/// Ends a detached program and its group. The caller must know that the id is still that program's.
pub(crate) fn end_detached(id: u32) {
    if let Ok(group @ 2..) = i32::try_from(id) {
        signal(&[-group], libc::SIGKILL);
    }
}

impl Tree {
    pub(super) fn spawn(mut command: Command, on_interrupt: OnInterrupt) -> io::Result<Self> {
        end_groups_on_signals();
        let child = command.process_group(0).spawn()?;
        let group = child.id().cast_signed();
        if on_interrupt != OnInterrupt::Finish {
            swap_group(0, group);
        }
        let mut tree = Self {
            child,
            group,
            watcher: None,
        };
        if on_interrupt == OnInterrupt::End {
            tree.watcher = Some(Watcher::of_group(group)?);
        }
        Ok(tree)
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn pipes(
        &mut self,
    ) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (
            self.child.stdin.take(),
            self.child.stdout.take(),
            self.child.stderr.take(),
        )
    }

    pub(crate) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }

    /// Asks first, so that git can drop its locks and a runner can end groups of its own.
    pub(crate) fn end(&mut self) {
        let group = std::mem::take(&mut self.group);
        if group == 0 {
            return;
        }
        let mut targets = vec![-group];
        if matches!(self.child.try_wait(), Ok(None)) {
            targets.extend(descendants(group));
            signal(&targets, libc::SIGTERM);
            let asked = Instant::now();
            while asked.elapsed() < Duration::from_millis(500)
                && matches!(self.child.try_wait(), Ok(None))
            {
                std::thread::sleep(Duration::from_millis(5));
            }
        }
        signal(&targets, libc::SIGKILL);
        swap_group(group, 0);
        self.watcher = None;
        // Only reaps it: the caller already knows why it ended.
        let _ = self.child.wait();
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.end();
    }
}

/// Everything below a process, which finds those that left its group. Only Linux lists them.
fn descendants(root: i32) -> Vec<i32> {
    let mut found = vec![root];
    let mut next = 0;
    while let Some(&parent) = found.get(next) {
        for thread in std::fs::read_dir(format!("/proc/{parent}/task"))
            .into_iter()
            .flatten()
            .flatten()
        {
            // A thread that cannot be read has ended, and has no children left.
            let children =
                std::fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            found.extend(
                children
                    .split_whitespace()
                    .filter_map(|id| id.parse::<i32>().ok()),
            );
        }
        next += 1;
    }
    found.split_off(1)
}

fn signal(targets: &[i32], signal: libc::c_int) {
    for &target in targets {
        // SAFETY: `kill` touches no memory. A target that is already gone is what was wanted.
        unsafe { libc::kill(target, signal) };
    }
}

fn swap_group(from: i32, to: i32) {
    GROUPS.iter().find(|slot| {
        slot.compare_exchange(from, to, Ordering::SeqCst, Ordering::SeqCst)
            .is_ok()
    });
}

/// The signal that waits for [`finish_despite_signal`]'s work, or one of the two values below.
static PUT_OFF: AtomicI32 = AtomicI32::new(NOT_WANTED);
const NOT_WANTED: i32 = -1;
const NONE_YET: i32 = 0;

/// Does work that has to clear up after itself. Ctrl-C ends its child processes at once, and hookd
/// when the work is done. A second Ctrl-C does not wait.
pub(crate) fn finish_despite_signal<T>(work: impl FnOnce() -> T) -> T {
    end_groups_on_signals();
    PUT_OFF.store(NONE_YET, Ordering::SeqCst);
    let result = work();
    let number = PUT_OFF.swap(NOT_WANTED, Ordering::SeqCst);
    if number > NONE_YET {
        end_by(number);
    }
    result
}

fn end_by(number: libc::c_int) {
    // SAFETY: both calls are safe in a signal handler. With the default action back, hookd ends as
    // it was told to.
    unsafe {
        libc::signal(number, libc::SIG_DFL);
        libc::raise(number);
    }
}

/// A host's timeout and Ctrl-C reach hookd's own group only, so hookd passes them on.
pub(super) fn end_groups_on_signals() {
    extern "C" fn pass_on(number: libc::c_int) {
        for group in GROUPS
            .iter()
            .map(|slot| slot.load(Ordering::SeqCst))
            .filter(|&group| group != 0)
        {
            signal(&[-group], libc::SIGTERM);
        }
        if PUT_OFF
            .compare_exchange(NONE_YET, number, Ordering::SeqCst, Ordering::SeqCst)
            .is_err()
        {
            end_by(number);
        }
    }
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        for number in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            // SAFETY: the handler uses only atomics and signal-safe calls. A signal that was
            // ignored, as under `nohup`, stays ignored.
            unsafe {
                if libc::signal(number, pass_on as *const () as libc::sighandler_t) == libc::SIG_IGN
                {
                    libc::signal(number, libc::SIG_IGN);
                }
            }
        }
    });
}
