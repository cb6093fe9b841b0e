//! The selftest's files in the work tree. Each is recorded before it is made, nothing is
//! overwritten, and what a killed selftest left is removed by the next, or by `uninstall`.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::{digest, files, store};
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;
use crate::state;

#[derive(Default, Serialize, Deserialize)]
struct Record {
    files: Vec<Planted>,
    /// The deepest last.
    folders: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Planted {
    path: PathBuf,
    /// Of each text that was written to it. After a kill, a file that holds anything else has
    /// become the person's.
    digests: Vec<String>,
}

/// Waits until this is the project's only selftest, and clears up after one that was killed.
pub(crate) fn take_over(project: &Project) -> Result<File, Broken> {
    let lock = files::lock_before(&project.state(&state::SELFTEST_LOCK)?, None)?
        .ok_or(std::io::Error::from(std::io::ErrorKind::TimedOut))?;
    remove(project, false)?;
    Ok(lock)
}

pub(crate) fn has_record(project: &Project) -> bool {
    // With no folder for state, no selftest has run.
    record_path(project).is_ok_and(|path| path.exists())
}

pub(crate) fn write(project: &Project, name: &str, text: &str) -> Result<(), Broken> {
    let path = project.path(name);
    let mut record = load(project)?;
    let known = record.files.iter().position(|planted| planted.path == path);
    // Where nothing can be looked at, the write below fails and says why.
    if known.is_none() && path.symlink_metadata().is_ok() {
        return Err(Broken::new(
            BrokenKind::Config,
            format!("its canary would overwrite `{name}`"),
            "Move that file, or give the canary a path that does not exist.",
        ));
    }
    let missing: Vec<_> = path
        .ancestors()
        .skip(1)
        .take_while(|folder| !folder.exists())
        .map(PathBuf::from)
        .collect();
    record.folders.extend(missing.into_iter().rev());
    match known {
        Some(index) => record.files[index].digests.push(digest::of(text)),
        None => record.files.push(Planted {
            path: path.clone(),
            digests: vec![digest::of(text), digest::of("")],
        }),
    }
    store::save(&record_path(project)?, &record)?;

    fs_err::create_dir_all(path.parent().unwrap_or(&project.root))?;
    let mut file = fs_err::OpenOptions::new()
        .write(true)
        .truncate(true)
        .create_new(known.is_none())
        .open(&path)?;
    Ok(file.write_all(text.as_bytes())?)
}

/// Removes all that this selftest wrote, even what a hook has rewritten since.
pub(crate) fn clear(project: &Project) -> io::Result<()> {
    remove(project, true)
}

fn remove(project: &Project, whatever_it_holds: bool) -> io::Result<()> {
    let record = load(project)?;
    for Planted { path, digests } in &record.files {
        if whatever_it_holds
            || files::read(path)?.is_some_and(|bytes| digests.contains(&digest::of(bytes)))
        {
            files::remove(path)?;
        }
    }
    for folder in record.folders.iter().rev() {
        // A folder that something else has since been put in must stay.
        let _ = std::fs::remove_dir(folder);
    }
    files::remove(&record_path(project)?)
}

fn load(project: &Project) -> io::Result<Record> {
    // A damaged record names no file that is sure to be the selftest's, so none may be removed.
    Ok(store::load(&record_path(project)?)
        .cached()
        .unwrap_or_default())
}

fn record_path(project: &Project) -> io::Result<PathBuf> {
    project.state(&state::PLANTED)
}
