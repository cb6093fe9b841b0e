//! A SQLite database is two files. Its latest rows may be in the `-wal` beside it, and beside
//! another time's `-wal` it is wrong or empty.

use std::path::Path;

const LOG_SUFFIX: &str = "-wal";
const SHARED_MEMORY_SUFFIX: &str = "-shm";

/// The name that would be the other half of a database.
pub(crate) fn partner_of(name: &str) -> String {
    match name.strip_suffix(LOG_SUFFIX) {
        Some(database) => database.to_owned(),
        None => format!("{name}{LOG_SUFFIX}"),
    }
}

/// The index that SQLite makes of a `-wal`, and makes again when it is gone.
pub(crate) fn shared_memory_of(name: &str) -> Option<String> {
    let database = name.strip_suffix(LOG_SUFFIX)?;
    Some(format!("{database}{SHARED_MEMORY_SUFFIX}"))
}

/// These come and go whenever a database is opened and closed.
pub(super) fn is_side_file(name: &str) -> bool {
    [LOG_SUFFIX, SHARED_MEMORY_SUFFIX, "-journal"]
        .iter()
        .any(|suffix| name.ends_with(suffix))
}

pub(super) fn is_shared_memory(name: &str) -> bool {
    name.ends_with(SHARED_MEMORY_SUFFIX)
}

/// How many pages of a database hold data, by its header. The file keeps its size when rows go.
pub(super) fn pages_in_use(bytes: &[u8]) -> Option<u64> {
    const ALL_PAGES_AT: usize = 28;
    const FREE_PAGES_AT: usize = 36;
    if !bytes.starts_with(b"SQLite format 3\0") {
        return None;
    }
    let number_at = |at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
    let in_use = number_at(ALL_PAGES_AT)?.checked_sub(number_at(FREE_PAGES_AT)?)?;
    Some(in_use.into())
}

/// Whether a program has the database at `path`, or the one whose `-wal` that is, open.
pub(crate) fn is_open_database(path: &Path) -> bool {
    let path = crate::base::paths::slashed(path);
    let database = path.strip_suffix(LOG_SUFFIX).unwrap_or(&path);
    let shared_memory = format!("{database}{SHARED_MEMORY_SUFFIX}");
    [database, &shared_memory]
        .into_iter()
        .any(|name| is_locked(&crate::base::paths::from_slashed(name)))
}

/// SQLite holds a lock on a part of a file for as long as it uses it.
#[cfg(unix)]
fn is_locked(path: &Path) -> bool {
    use std::os::fd::AsRawFd;
    let Ok(Some(file)) = crate::base::files::open(path) else {
        return false;
    };
    // SAFETY: zeros are a valid `flock`, and the call only fills it in.
    unsafe {
        let mut lock: libc::flock = std::mem::zeroed();
        lock.l_type = libc::F_WRLCK as libc::c_short;
        let answered = libc::fcntl(file.as_raw_fd(), libc::F_GETLK, &raw mut lock) == 0;
        answered && lock.l_type != libc::F_UNLCK as libc::c_short
    }
}

/// Windows itself refuses to replace a file that is open.
#[cfg(not(unix))]
fn is_locked(_: &Path) -> bool {
    false
}
