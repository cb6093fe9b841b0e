//! Finding the transcripts of a project.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{open, record};
use crate::agent;
use crate::base::files;
use crate::insight::comply::Skipped;
use crate::project::Project;

/// Claude Code cuts a longer folder name here, and adds a hash.
const LONGEST_NAME: usize = 200;
/// How far into a transcript its first directory is looked for.
const OPENING: u64 = 1 << 20;

/// Those of the sessions that were started at the project's root, or in a folder of it.
pub(crate) fn of_project(project: &Project) -> io::Result<Vec<PathBuf>> {
    let Some(own) = agent::claude_history(&project.root) else {
        return Ok(Vec::new());
    };
    let name = |folder: &Path| {
        folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let prefix: String = name(&own).chars().take(LONGEST_NAME).chain(['-']).collect();
    let mut found = files_in(&own)?;
    for folder in entries(&own.with_file_name(""))?
        .iter()
        .filter(|folder| name(folder).starts_with(&prefix))
    {
        // `app/web` and `app-web` get the same name, so only a transcript can say where it was
        // made.
        for file in files_in(folder)? {
            if started_in(&file)?
                .is_some_and(|directory| Project::of_folder(&directory) == *project)
            {
                found.push(file);
            }
        }
    }
    Ok(found)
}

/// The `.jsonl` files directly in a folder, in order.
pub(crate) fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = entries(folder)?;
    found.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "jsonl")
    });
    Ok(found)
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = match fs_err::read_dir(folder) {
        Err(error) if files::is_absent(&error) => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut found = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    found.sort();
    Ok(found)
}

fn started_in(transcript: &Path) -> io::Result<Option<PathBuf>> {
    let mut first = None;
    record::read(
        open(transcript)?.take(OPENING),
        &mut Skipped::default(),
        |record| {
            first = first.take().or_else(|| {
                record
                    .cwd
                    .as_ref()
                    .map(|directory| directory.as_str().into())
            });
        },
    )?;
    Ok(first)
}
