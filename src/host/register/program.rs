//! The path by which a registration names hookd. It has to outlive this run, a cleared cache and an
//! upgrade.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::{files, paths};
use crate::process;
use crate::state;

/// Folders that a launcher or a package manager empties, or renames with each version.
const FLEETING: [&str; 11] = [
    "_npx",
    "npm-cache",
    "dlx",
    ".pnpm",
    "unplugged",
    "archive-v0",
    ".cache",
    "cache",
    "caches",
    "cellar",
    "nix/store",
];
/// The starts of such names: bunx, Yarn's `dlx`, and uv's environments for `uvx`.
const FLEETING_STARTS: [&str; 4] = ["bunx-", "dlx-", "xfs-", "environments-v"];

pub(crate) struct Program {
    pub path: PathBuf,
    /// The running binary, where it is in no fit place and `path` is to be a copy of it.
    pub copy_of: Option<PathBuf>,
}

impl Program {
    pub(crate) fn locate() -> Result<Self> {
        let running =
            paths::real(&std::env::current_exe().context("hookd cannot find its own program")?);
        let name = format!("hookd{}", std::env::consts::EXE_SUFFIX);
        // A package manager's link on PATH follows an upgrade, where the file behind it does not.
        let mut candidates = Vec::new();
        if let Some(link) = process::find("hookd", &[], Path::new("."))
            && paths::real(&link) == running
        {
            candidates.push(link);
        }
        candidates.push(running.clone());
        for path in candidates {
            if path.ends_with(&name) && path.to_str().is_some() && !is_fleeting(&path) {
                return Ok(Self {
                    path,
                    copy_of: None,
                });
            }
        }
        let path = state::PROGRAM.path()?.join(name);
        let copy_of = (paths::real(&path) != running).then_some(running);
        Ok(Self { path, copy_of })
    }

    /// Makes the copy, if one is needed and is not there already.
    pub(crate) fn install(&self) -> Result<()> {
        let Some(source) = &self.copy_of else {
            return Ok(());
        };
        let bytes = fs_err::read(source)?;
        // A copy that cannot be read is replaced too.
        if !fs_err::read(&self.path).is_ok_and(|old| old == bytes) {
            // Windows lets a running program be renamed, but not replaced. If it is not there
            // to be renamed, the write below needs no room made.
            let aside = self.path.with_extension("old");
            let moved = cfg!(windows) && std::fs::rename(&self.path, &aside).is_ok();
            if let Err(error) = files::write_private(&self.path, bytes) {
                if moved {
                    fs_err::rename(&aside, &self.path)?;
                }
                return Err(error.into());
            }
        }
        #[cfg(unix)]
        fs_err::set_permissions(
            &self.path,
            std::os::unix::fs::PermissionsExt::from_mode(0o700),
        )?;
        Ok(())
    }
}

fn is_fleeting(path: &Path) -> bool {
    let path = paths::slashed(path).to_lowercase();
    FLEETING
        .iter()
        .any(|folder| path.contains(&format!("/{folder}/")))
        || FLEETING_STARTS
            .iter()
            .any(|start| path.contains(&format!("/{start}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn launchers_caches_are_fleeting_and_installs_are_not() {
        for folder in [
            "/home/a/.npm/_npx/1f/node_modules/hookd",
            "/home/a/.cache/uv/archive-v0/x/bin",
            "/data/uv/environments-v2/x/bin",
            "C:/Users/a/AppData/Local/uv/cache/builds-v0/x/Scripts",
            "/Users/a/Library/Caches/pnpm/dlx/x",
            "/tmp/bunx-1000-hookd@latest/node_modules/hookd",
            "/tmp/xfs-3c/dlx-77",
            "/home/a/.local/pipx/.cache/9e/bin",
            "/nix/store/abc-hookd-0.1.0/bin",
            "/p/node_modules/.pnpm/hookd@0.1.0/node_modules/hookd",
        ] {
            assert!(is_fleeting(&Path::new(folder).join("hookd")), "{folder}");
        }
        for folder in [
            "/home/a/.cargo/bin",
            "/home/a/.local/share/uv/tools/hookd/bin",
            "/p/.venv/bin",
            "/opt/homebrew/bin",
        ] {
            assert!(!is_fleeting(&Path::new(folder).join("hookd")), "{folder}");
        }
    }
}
