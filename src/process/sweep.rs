//! Ending what a process group does not hold: programs that left their group, and all of them once
//! hookd is killed.
//!
//! They are known by a random mark in `HOOKD_RUN`, which children inherit. A remembered process id
//! would not do: it misses a child that was started just before the kill, and may belong to a
//! stranger by the time it is used.

#[cfg(unix)]
use std::time::{Duration, Instant};

/// Ends a mark to say that the process must be let finish, as git must when it is changing the
/// person's files.
pub(crate) const LET_FINISH: &str = "/finish";

/// How long a process has to end by itself once it was asked to.
#[cfg(unix)]
const ASKING: Duration = Duration::from_secs(1);
/// How long one that is to be let finish is left alone.
#[cfg(unix)]
const FINISHING: Duration = Duration::from_mins(1);

#[cfg(unix)]
struct Marked {
    id: i32,
    let_finish: bool,
}

/// A running process, with the variables that it was started with.
#[cfg(unix)]
struct Listed {
    id: i32,
    environment: Vec<u8>,
}

/// Ends every process that carries this mark, or one below it such as `mark/slot-1`, and waits
/// until they are gone.
#[cfg(unix)]
pub(crate) fn end_marked(mark: &str) {
    const AFTER_A_SIGNAL: Duration = Duration::from_millis(20);
    const BEFORE_A_SECOND_LOOK: Duration = Duration::from_millis(2);
    let start = Instant::now();
    let mut was_empty = false;
    while start.elapsed() < FINISHING + 2 * ASKING {
        let found = marked(mark);
        // While a process is replacing its program its environment cannot be read, so one empty
        // scan proves nothing.
        if found.is_empty() && was_empty {
            return;
        }
        was_empty = found.is_empty();
        for process in found {
            signal(&process, start.elapsed());
        }
        let pause = if was_empty {
            BEFORE_A_SECOND_LOOK
        } else {
            AFTER_A_SIGNAL
        };
        std::thread::sleep(pause);
    }
}

/// Jobs hold whole trees here, and [`end_children_with_us`] covers a kill.
#[cfg(windows)]
pub(crate) fn end_marked(_mark: &str) {}

#[cfg(unix)]
fn signal(process: &Marked, waited: Duration) {
    let grace = if process.let_finish {
        FINISHING
    } else {
        Duration::ZERO
    };
    if waited < grace {
        return;
    }
    let signal = if waited < grace + ASKING {
        libc::SIGTERM
    } else {
        libc::SIGKILL
    };
    let id = process.id;
    // SAFETY: neither call touches memory. A leader's group goes with it, for children that cleared
    // their environment.
    unsafe {
        let target = if libc::getpgid(id) == id { -id } else { id };
        libc::kill(target, signal);
    }
}

#[cfg(unix)]
fn marked(mark: &str) -> Vec<Marked> {
    let wanted = format!("{}={mark}", crate::base::env::HOOKD_RUN);
    let separator = if cfg!(target_os = "linux") { 0 } else { b' ' };
    let mut found = Vec::new();
    for process in processes() {
        let mut variables = process.environment.split(|&byte| byte == separator);
        if let Some(rest) = variables.find_map(|entry| entry.strip_prefix(wanted.as_bytes()))
            && (rest.is_empty() || rest.starts_with(b"/"))
        {
            found.push(Marked {
                id: process.id,
                let_finish: rest.ends_with(LET_FINISH.as_bytes()),
            });
        }
    }
    found
}

/// A process that cannot be read has ended, or is another user's.
#[cfg(target_os = "linux")]
fn processes() -> impl Iterator<Item = Listed> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| {
        Some(Listed {
            id: entry.file_name().to_str()?.parse().ok()?,
            environment: std::fs::read(entry.path().join("environ")).ok()?,
        })
    })
}

#[cfg(all(unix, not(target_os = "linux")))]
fn processes() -> Vec<Listed> {
    const TIMEOUT: Duration = Duration::from_secs(10);
    let with_environment = if cfg!(target_os = "macos") {
        "-Exww"
    } else {
        "-exww"
    };
    let ps = super::Command::new("/bin/ps").args([with_environment, "-o", "pid=,command="]);
    // Without `ps` only the process groups are ended, which is all that can be done.
    let Ok(listing) = ps.run(TIMEOUT) else {
        return Vec::new();
    };
    let mut processes = Vec::new();
    for line in listing.stdout_text().lines() {
        if let Some((id, rest)) = line.trim().split_once(' ')
            && let Ok(id) = id.parse()
        {
            let environment = rest.into();
            processes.push(Listed { id, environment });
        }
    }
    processes
}

/// Has Windows end every process that is started from now on when this one ends, however it ends.
#[cfg(windows)]
pub(crate) fn end_children_with_us() -> std::io::Result<()> {
    use std::ptr::null;

    use windows_sys::Win32::System::JobObjects::{
        AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
        JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
        SetInformationJobObject,
    };
    use windows_sys::Win32::System::Threading::GetCurrentProcess;

    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let size = size_of_val(&limits) as u32;
    // SAFETY: `limits` outlives the call that reads it. The handle is never closed: the system
    // closes it at our end.
    let joined = unsafe {
        let job = CreateJobObjectW(null(), null());
        !job.is_null()
            && SetInformationJobObject(
                job,
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                size,
            ) != 0
            && AssignProcessToJobObject(job, GetCurrentProcess()) != 0
    };
    if joined {
        Ok(())
    } else {
        Err(std::io::Error::last_os_error())
    }
}

/// Unix has no such thing: a second process must call [`end_marked`].
#[cfg(unix)]
#[expect(clippy::unnecessary_wraps, reason = "it can fail on Windows")]
pub(crate) fn end_children_with_us() -> std::io::Result<()> {
    Ok(())
}
