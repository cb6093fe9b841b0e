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

/// Ends every process that carries this mark, or one below it such as `mark/slot-1`, and waits
/// until they are gone.
#[cfg(unix)]
pub(crate) fn end_marked(mark: &str) {
    const ASKING: Duration = Duration::from_secs(1);
    const FINISHING: Duration = Duration::from_mins(1);
    let start = Instant::now();
    let mut quiet_scans = 0;
    // While a process is replacing its program its environment cannot be read, so one empty scan
    // proves nothing.
    while quiet_scans < 2 && start.elapsed() < FINISHING + 2 * ASKING {
        let found = marked(mark);
        quiet_scans = if found.is_empty() { quiet_scans + 1 } else { 0 };
        for (id, let_finish) in found {
            let Some(overdue) = start.elapsed().checked_sub(if let_finish {
                FINISHING
            } else {
                Duration::ZERO
            }) else {
                continue;
            };
            let signal = if overdue < ASKING {
                libc::SIGTERM
            } else {
                libc::SIGKILL
            };
            // SAFETY: neither call touches memory. A leader's group goes with it, for children that
            // cleared their environment.
            unsafe { libc::kill(if libc::getpgid(id) == id { -id } else { id }, signal) };
        }
        if quiet_scans < 2 {
            std::thread::sleep(Duration::from_millis(if quiet_scans == 0 { 20 } else { 2 }));
        }
    }
}

/// Jobs hold whole trees here, and [`end_children_with_us`] covers a kill.
#[cfg(windows)]
pub fn end_marked(_mark: &str) {}

/// Each process with the mark, and whether it is to be let finish.
#[cfg(unix)]
fn marked(mark: &str) -> Vec<(i32, bool)> {
    let wanted = format!("{}={mark}", crate::base::env::HOOKD_RUN);
    let judge = |(id, environment): (i32, Vec<u8>)| {
        let mut entries =
            environment.split(|&byte| byte == if cfg!(target_os = "linux") { 0 } else { b' ' });
        let rest = entries.find_map(|entry| entry.strip_prefix(wanted.as_bytes()))?;
        (rest.is_empty() || rest.starts_with(b"/"))
            .then(|| (id, rest.ends_with(LET_FINISH.as_bytes())))
    };
    environments().filter_map(judge).collect()
}

/// A process that cannot be read has ended, or is another user's.
#[cfg(target_os = "linux")]
fn environments() -> impl Iterator<Item = (i32, Vec<u8>)> {
    std::fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| {
            Some((
                entry.file_name().to_str()?.parse().ok()?,
                std::fs::read(entry.path().join("environ")).ok()?,
            ))
        })
}

#[cfg(all(unix, not(target_os = "linux")))]
fn environments() -> impl Iterator<Item = (i32, Vec<u8>)> {
    let with_environment = if cfg!(target_os = "macos") {
        "-Exww"
    } else {
        "-exww"
    };
    let listing = super::Command::new("/bin/ps").args([with_environment, "-o", "pid=,command="]);
    let listing = listing
        .run(Duration::from_secs(10))
        .map(|output| output.stdout_text().into_owned());
    let row = |line: &str| {
        line.trim()
            .split_once(' ')
            .and_then(|(id, rest)| Some((id.parse().ok()?, rest.into())))
    };
    listing
        .iter()
        .flat_map(|text| text.lines())
        .filter_map(row)
        .collect::<Vec<_>>()
        .into_iter()
}

/// Has Windows end every process that is started from now on when this one ends, however it ends.
#[cfg(windows)]
pub fn end_children_with_us() -> std::io::Result<()> {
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
pub(crate) fn end_children_with_us() -> std::io::Result<()> {
    Ok(())
}
