//! A process tree on Windows: a job object, which the child joins before it runs.

use std::io;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap, JobObject};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, DETACHED_PROCESS};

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
    Ok(command.creation_flags(DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP).spawn()?.id())
}

impl Tree {
    pub fn spawn(command: Command) -> io::Result<Self> {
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
