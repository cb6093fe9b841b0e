//! A process tree on Windows: a job object, which the child joins before it runs and which ends
//! with hookd too.

mod detach;
mod program;
mod shim;

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};
use std::{io, ptr};

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Console::GetConsoleCP;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, CREATE_SUSPENDED};

pub use self::detach::has_ended;
pub(crate) use self::detach::{detach, end_detached};
pub(crate) use self::program::{command, locate};

#[link(name = "ntdll")]
unsafe extern "system" {
    /// std keeps a child's thread to itself, and finding it again would mean listing every thread
    /// of the machine.
    fn NtResumeProcess(process: HANDLE) -> i32;
}

pub(crate) struct Tree {
    child: Child,
    job: OwnedHandle,
}

/// The code of a process that exited, or the crash that ended it.
pub(crate) fn exit_code(status: ExitStatus) -> Result<i32, String> {
    match status.code() {
        Some(code) if code.cast_unsigned() >> 28 == 0xC => Err(format!("a crash ({code:#010X})")),
        code => code.ok_or_else(|| "an unknown cause".into()),
    }
}

/// Whether there is a process with this id, whoever started it.
pub(crate) fn is_running(id: u32) -> bool {
    !has_ended(id)
}

/// Windows has no such limit.
pub(crate) fn survive_file_size_limit() {}

impl Tree {
    pub(super) fn spawn(mut command: Command, _: super::OnInterrupt) -> io::Result<Self> {
        let job = new_job()?;
        // A child shares hookd's console. With none to share it would open a window, and a hidden
        // one takes time to make.
        // SAFETY: the call takes nothing, and gives 0 where there
        // is no console.
        let hidden = if unsafe { GetConsoleCP() } == 0 {
            CREATE_NO_WINDOW
        } else {
            0
        };
        let mut child = command.creation_flags(CREATE_SUSPENDED | hidden).spawn()?;
        let process = child.as_raw_handle();
        // SAFETY: both handles are open for the length of the calls.
        if unsafe {
            AssignProcessToJobObject(job.as_raw_handle(), process) == 0
                || NtResumeProcess(process) < 0
        } {
            let error = io::Error::last_os_error();
            child.kill()?;
            return Err(error);
        }
        Ok(Self { child, job })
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

    pub(crate) fn end(&mut self) {
        // SAFETY: the handle is open for the length of the call.
        if unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) } != 0 {
            // Until it is gone, its files and its folder cannot be removed. The caller already
            // knows why it ended.
            let _ = self.child.wait();
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.end();
    }
}

/// A job that ends with its last handle, and in which a crash opens no dialog. No process may break
/// away from it: Git Bash's would, wherever they are allowed to.
fn new_job() -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    // SAFETY: `CreateJobObjectW` gives null or a new handle that nothing else owns, and `limits`
    // has the size given.
    unsafe {
        let handle = CreateJobObjectW(ptr::null(), ptr::null());
        if handle.is_null() {
            return Err(io::Error::last_os_error());
        }
        let job = OwnedHandle::from_raw_handle(handle);
        let size = size_of_val(&limits) as u32;
        match SetInformationJobObject(
            handle,
            JobObjectExtendedLimitInformation,
            (&raw const limits).cast(),
            size,
        ) {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(job),
        }
    }
}

/// Ctrl-C ends hookd at once here, so what the work leaves behind waits for the next run.
pub(crate) fn finish_despite_signal<T>(work: impl FnOnce() -> T) -> T {
    work()
}
