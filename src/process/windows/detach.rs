//! Starting a program that outlives hookd.
//!
//! The host waits until all who hold its pipes have closed them. A child of std's `Command`
//! inherits every handle that it may, the copies that a shell in between passed down included, so
//! this one is created by hand, with none.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::process::Command;
use std::{io, iter, ptr};

use windows_sys::Win32::Foundation::WAIT_TIMEOUT;
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW,
    CREATE_UNICODE_ENVIRONMENT, CreateProcessW, OpenProcess, PROCESS_INFORMATION,
    PROCESS_SYNCHRONIZE, PROCESS_TERMINATE, STARTF_USESTDHANDLES, STARTUPINFOW, TerminateProcess,
    WaitForSingleObject,
};

use crate::base::env;

/// How long a process may take to go once it was ended, in milliseconds.
const ENDING: u32 = 2000;

#[expect(clippy::needless_pass_by_value, reason = "Unix uses the command up")]
pub(crate) fn detach(command: Command) -> io::Result<u32> {
    if !Path::new(command.get_program())
        .extension()
        .is_some_and(|ending| ending.eq_ignore_ascii_case("exe"))
    {
        return Err(io::Error::other("a batch file cannot be left running"));
    }
    let ended = |text: &OsStr| text.encode_wide().chain([0]).collect::<Vec<_>>();
    let program = ended(command.get_program());
    let variables = environment(&command);
    let folder = command
        .get_current_dir()
        .map(|folder| ended(folder.as_os_str()));
    let create = |flags: u32| {
        let mut line = command_line(iter::once(command.get_program()).chain(command.get_args()));
        // Null standard handles. Left unsaid, they may be copied from hookd's though nothing else
        // is inherited.
        let size = size_of::<STARTUPINFOW>() as u32;
        let startup = STARTUPINFOW {
            cb: size,
            dwFlags: STARTF_USESTDHANDLES,
            ..Default::default()
        };
        let mut started = PROCESS_INFORMATION::default();
        // SAFETY: each text ends in a zero and outlives the call, which on success gives two
        // handles of our own.
        unsafe {
            let created = CreateProcessW(
                program.as_ptr(),
                line.as_mut_ptr(),
                ptr::null(),
                ptr::null(),
                0,
                // With a hidden console of its own, the programs that it starts open no windows
                // either.
                flags | CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP | CREATE_UNICODE_ENVIRONMENT,
                variables.as_ptr().cast(),
                folder.as_ref().map_or(ptr::null(), Vec::as_ptr),
                &raw const startup,
                &raw mut started,
            );
            if created == 0 {
                return Err(io::Error::last_os_error());
            }
            drop(
                [started.hProcess, started.hThread]
                    .map(|handle| OwnedHandle::from_raw_handle(handle)),
            );
        }
        Ok(started.dwProcessId)
    };
    // Where the host's job lets nothing leave, the program lasts as long as that job does.
    create(CREATE_BREAKAWAY_FROM_JOB).or_else(|_| create(0))
}

/// Each word in quotes. Backslashes are special only before a quote, where they double.
fn command_line<'a>(words: impl Iterator<Item = &'a OsStr>) -> Vec<u16> {
    let [quote, backslash, space] = [b'"', b'\\', b' '].map(u16::from);
    let mut line = Vec::new();
    for word in words {
        line.push(quote);
        let mut run = 0;
        for unit in word.encode_wide() {
            line.extend(
                iter::repeat_n(backslash, if unit == quote { run + 1 } else { 0 }).chain([unit]),
            );
            run = if unit == backslash { run + 1 } else { 0 };
        }
        line.extend(iter::repeat_n(backslash, run).chain([quote, space]));
    }
    line.pop();
    line.push(0);
    line
}

/// hookd's variables with the command's changes, sorted without regard to case as Windows wants
/// them.
fn environment(command: &Command) -> Vec<u16> {
    let own = env::names().map(|name| (name.to_str().and_then(env::get_os), name));
    let changed = command
        .get_envs()
        .map(|(name, value)| (value.map(OsString::from), name.to_owned()));
    let all: BTreeMap<_, _> = own
        .chain(changed)
        .map(|(value, name)| (name.to_ascii_uppercase(), (name, value)))
        .collect();
    let mut block = Vec::new();
    for (name, value) in all
        .values()
        .filter_map(|(name, value)| Some((name, value.as_ref()?)))
    {
        block.extend(
            name.encode_wide()
                .chain([u16::from(b'=')])
                .chain(value.encode_wide())
                .chain([0]),
        );
    }
    block.extend([0, 0]);
    block
}

/// Whether a program that this process detached has ended.
pub fn has_ended(id: u32) -> bool {
    // SAFETY: the handle is open for the length of the call.
    open(id).is_none_or(
        |process| unsafe { WaitForSingleObject(process.as_raw_handle(), 0) } != WAIT_TIMEOUT,
    )
}

/// Ends a detached program. The caller must know that the id is still that program's.
pub(crate) fn end_detached(id: u32) {
    if let Some(process) = open(id) {
        // SAFETY: the handle is open for the length of the calls. A process that is already gone is
        // what was wanted.
        unsafe {
            TerminateProcess(process.as_raw_handle(), 1);
            WaitForSingleObject(process.as_raw_handle(), ENDING);
        }
    }
}

fn open(id: u32) -> Option<OwnedHandle> {
    // SAFETY: `OpenProcess` gives null, or a new handle that nothing else owns.
    unsafe {
        let handle = OpenProcess(PROCESS_SYNCHRONIZE | PROCESS_TERMINATE, 0, id);
        (!handle.is_null()).then(|| OwnedHandle::from_raw_handle(handle))
    }
}
