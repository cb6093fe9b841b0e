//! A process tree on Windows: a job object, which the child joins before it runs.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap, JobObject};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_TIMEOUT};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, OpenProcess, PROCESS_SYNCHRONIZE, PROCESS_TERMINATE, TerminateProcess,
    WaitForSingleObject,
};

pub struct Tree(Box<dyn ChildWrapper>);

pub fn command(program: &Path) -> Command {
    Command::new(program)
}

/// The code of a process that exited, or the crash that ended it.
pub fn exit_code(status: ExitStatus) -> Result<i32, String> {
    match status.code() {
        Some(code) if code.cast_unsigned() >> 28 == 0xC => Err(format!("a crash ({code:#010X})")),
        code => code.ok_or_else(|| "an unknown cause".into()),
    }
}

pub fn detach(mut command: Command) -> io::Result<u32> {
    // A child inherits every handle that it may, and the host waits until hookd's streams are closed by all who hold them.
    for stream in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: the call only changes a flag, and refuses a handle that is not valid.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
    // With a hidden console of its own, the programs that it starts open no windows either.
    Ok(command.creation_flags(CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP).spawn()?.id())
}

/// Whether a program that this process detached has ended.
pub fn has_ended(id: u32) -> bool {
    // SAFETY: the handle is open for the length of the call.
    open(id).is_none_or(|process| unsafe { WaitForSingleObject(process.as_raw_handle(), 0) } != WAIT_TIMEOUT)
}

/// Ends a detached program. The caller must know that the id is still that program's.
pub fn end_detached(id: u32) {
    if let Some(process) = open(id) {
        // SAFETY: the handle is open for the length of the call. A process that is already gone is what was wanted.
        unsafe { TerminateProcess(process.as_raw_handle(), 1) };
    }
}

fn open(id: u32) -> Option<OwnedHandle> {
    // SAFETY: `OpenProcess` gives null, or a new handle that nothing else owns.
    unsafe {
        let handle = OpenProcess(PROCESS_SYNCHRONIZE | PROCESS_TERMINATE, 0, id);
        (!handle.is_null()).then(|| OwnedHandle::from_raw_handle(handle))
    }
}

impl Tree {
    pub fn spawn(command: Command, _shielded: bool) -> io::Result<Self> {
        CommandWrap::from(command).wrap(JobObject).spawn().map(Self)
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn pipes(&mut self) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.0.stdin().take(), self.0.stdout().take(), self.0.stderr().take())
    }

    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.try_wait()
    }

    pub fn end(&mut self) {
        // A job that is already empty is what was wanted.
        let _ = self.0.start_kill();
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.end();
    }
}
