//! The copy of the project in which other people's hooks are tried, so that their edits and the
//! canaries never touch the real one.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::base::{files, paths, text, walk};
use crate::git::Git;
use crate::hosts::Host;
use crate::outcome::{Broken, BrokenKind};
use crate::project::{Project, kind};
use crate::{secret, state};

/// A larger file is data, which no hook needs in order to check an edit.
const LARGEST_FILE: u64 = 8 << 20;
/// Several times the sources of the largest monorepos that agents work in.
const MOST_BYTES: u64 = 4 << 30;
/// Far more than a host's folder holds, once its work trees and dependencies are left out.
const MOST_HOST_FILES: usize = 20_000;

pub(crate) struct ScratchCopy {
    /// Removed when this is dropped. After a kill, state's expiry removes it.
    folder: TempDir,
    /// One level down, so that what a hook writes beside the project is removed too.
    pub(super) root: PathBuf,
    pub(super) original: PathBuf,
    /// The project's own files, with forward slashes.
    pub(super) files: Vec<String>,
}

impl ScratchCopy {
    /// Copies the files that git would, and the hosts' folders. Installed dependencies are linked,
    /// and credential files are left out.
    pub(crate) fn make(project: &Project) -> Result<Self, Broken> {
        let parent = state::SCRATCH.path()?;
        files::create_private_dir(&parent)?;
        let folder = tempfile::Builder::new()
            .prefix("audit-")
            .tempdir_in(parent)?;
        let root =
            paths::real(folder.path()).join(project.root.file_name().unwrap_or("project".as_ref()));
        fs_err::create_dir(&root)?;
        let mut own_files = project.files()?;
        own_files.retain(|name| !kind::is_installed(name));
        let copy = Self {
            folder,
            root,
            original: project.root.clone(),
            files: own_files,
        };

        let mut names: BTreeSet<String> = copy.files.iter().cloned().collect();
        names.extend(host_files(project)?);
        let mut bytes = 0;
        for name in &names {
            bytes += copy.copy_file(name)?;
            if bytes > MOST_BYTES {
                let cause = format!(
                    "the project is larger than {}, too large to copy",
                    text::size(MOST_BYTES)
                );
                return Err(Broken::new(
                    BrokenKind::OverLimit,
                    cause,
                    "Run the audit in a sparse checkout.",
                ));
            }
        }
        copy.commit()?;
        let folders: BTreeSet<&str> = names
            .iter()
            .map(|name| paths::folder(name))
            .chain([""])
            .collect();
        for folder in folders {
            copy.link_dependencies(folder)?;
        }
        Ok(copy)
    }

    /// A file outside the copy for a hook to read as the session's transcript.
    pub(super) fn transcript(&self) -> io::Result<PathBuf> {
        let path = self.folder.path().join("transcript.jsonl");
        files::write_private(&path, "")?;
        Ok(path)
    }

    pub(super) fn git(&self) -> Git {
        Git::new(&self.root)
    }

    /// Gives the number of bytes.
    fn copy_file(&self, name: &str) -> io::Result<u64> {
        let source = self.original.join(name);
        let target = self.root.join(name);
        let found = match source.metadata() {
            Ok(found) => found,
            // Deleted since git listed it, or a link that leads nowhere.
            Err(_) if !source.exists() => return Ok(0),
            Err(error) => return Err(error),
        };
        if target.exists() || secret::is_credential_path(&source) || found.len() > LARGEST_FILE {
            return Ok(0);
        }
        fs_err::create_dir_all(target.parent().unwrap_or(&self.root))?;
        if found.is_file() {
            return fs_err::copy(source, target);
        }
        // A link to a folder of the project leads to its copy. A submodule is left empty.
        if found.is_dir()
            && source.is_symlink()
            && let Some(inside) = paths::relative(&paths::real(&source), &self.original)
        {
            fs_err::create_dir_all(self.root.join(&inside))?;
            files::link_folder(&self.root.join(inside), &target)?;
        }
        Ok(0)
    }

    /// Hooks often ask git for the root, or for what has changed. The copy has no remote.
    fn commit(&self) -> Result<(), Broken> {
        let git = self.git();
        git.run(["init", "--quiet", "--template="])?;
        git.run(["symbolic-ref", "HEAD", "refs/heads/hookd-audit"])?;
        git.run(["add", "--all"])?;
        let as_hookd = ["-c", "user.name=hookd", "-c", "user.email=hookd@localhost"];
        let tree = git.text(["write-tree"])?;
        let commit_tree = [
            "commit-tree",
            "--no-gpg-sign",
            "-m",
            "Copy for the audit",
            tree.trim(),
        ];
        let commit = git.text(as_hookd.into_iter().chain(commit_tree))?;
        git.run(
            as_hookd
                .into_iter()
                .chain(["update-ref", "HEAD", commit.trim()]),
        )?;
        Ok(())
    }

    fn link_dependencies(&self, folder: &str) -> io::Result<()> {
        let source = self.original.join(folder);
        if !source.is_dir() || !self.root.join(folder).is_dir() {
            return Ok(());
        }
        for entry in fs_err::read_dir(source)? {
            let path = entry?.path();
            let name = paths::join(
                folder,
                &path.file_name().unwrap_or_default().to_string_lossy(),
            );
            let holds_dependencies =
                kind::is_installed(&format!("{name}/file")) || path.join("pyvenv.cfg").exists();
            if holds_dependencies && path.is_dir() && !self.root.join(&name).exists() {
                files::link_folder(&path, &self.root.join(name))?;
            }
        }
        Ok(())
    }
}

/// The files in the hosts' own folders, which git is often told to ignore.
fn host_files(project: &Project) -> io::Result<Vec<String>> {
    let settings = Host::with_hooks().flat_map(|host| host.facts().settings.project);
    let folders: BTreeSet<&str> = settings.map(|name| paths::folder(name)).collect();
    let mut names = Vec::new();
    for folder in folders {
        let path = project.path(folder);
        if folder.is_empty() || !path.is_dir() {
            continue;
        }
        for entry in walk::below(&path, MOST_HOST_FILES, |entry| {
            is_own(entry.path(), project)
        }) {
            let entry = entry?;
            if !entry.file_type().is_dir() {
                names.extend(project.relative(entry.path()));
            }
        }
    }
    Ok(names)
}

/// Neither an installed dependency nor another work tree.
fn is_own(path: &Path, project: &Project) -> bool {
    !path.join(".git").exists() && !kind::is_installed(&format!("{}/file", project.name(path)))
}
