//! Where a git command runs, and on which branch.

use std::path::PathBuf;

use super::environment::{self, GuardEnv, Zone};
use crate::base::paths;
use crate::git::Git;
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::programs::GitCall;
use crate::shell::{Call, join_path};

/// How many earlier parts of a command are searched. It keeps a long script's time linear.
pub(super) const MOST_LOOKED_BACK: usize = 50;

pub(super) enum Place {
    Known {
        tree: Project,
        folder: PathBuf,
    },
    /// A clone in a temp folder, which is there to be thrown away.
    Scratch,
    /// It cannot be looked up, so the command is judged by its text.
    Unknown,
}

impl Place {
    /// For a command that changes the files in `folder`.
    pub(super) fn for_files(site: &GuardEnv, call: &Call, folder: &str) -> Self {
        let Some(located) = located(call, folder) else {
            if folder.starts_with("/tmp/") {
                return Self::Scratch;
            }
            return Self::Unknown;
        };
        let folder = located;
        let zone = site.zone(&folder);
        match Project::around(&folder).filter(|tree| tree.git_dir.is_some() && folder.is_dir()) {
            Some(tree) if tree == *site.project => Self::Known { tree, folder },
            _ if zone == Zone::Temporary => Self::Scratch,
            Some(tree) => Self::Known { tree, folder },
            // The command is about to make it, as with `git clone … sub && cd sub`.
            None if zone == Zone::Project && !folder.exists() => Self::Scratch,
            None => Self::Unknown,
        }
    }

    /// For a command that changes branches or stashes, which all work trees of a repository share.
    pub(super) fn for_refs(site: &GuardEnv, call: &Call, folder: &str) -> Self {
        if let Some(folder) = located(call, folder)
            && let Some(tree) = Project::around(&folder)
            && folder.is_dir()
            && site.is_same_repository(&tree)
        {
            return Self::Known { tree, folder };
        }
        Self::for_files(site, call, folder)
    }

    pub(super) fn tree(&self) -> Option<&Project> {
        match self {
            Self::Known { tree, .. } => Some(tree),
            Self::Scratch | Self::Unknown => None,
        }
    }
}

fn located(call: &Call, folder: &str) -> Option<PathBuf> {
    if call.remote {
        return None;
    }
    Some(paths::real(&environment::locate(folder)?))
}

/// The branch that is checked out once the `earlier` parts of a command have run. It is empty if
/// `HEAD` is detached.
pub(super) fn current_branch(earlier: &[Call], git: &Git) -> Result<String, Broken> {
    let mut latest_first = earlier.iter().rev().take(MOST_LOOKED_BACK);
    match latest_first.find_map(branch_switched_to) {
        Some(branch) => Ok(branch),
        None => git.text(["branch", "--show-current"]),
    }
}

fn branch_switched_to(call: &Call) -> Option<String> {
    let git = GitCall::parse(call, &["checkout", "switch"])?;
    if let Some(branch) = git.new_branch() {
        return Some(branch.text.clone());
    }
    let [branch] = git.options.operands[..] else {
        return None;
    };
    let is_file = git.verb == "checkout"
        && (git.options.separator.is_some()
            || paths::native(&join_path(&git.folder(), &branch.text)).exists());
    (!is_file).then(|| branch.text.clone())
}

/// The branches that a push changes on the remote, as far as it names them or `git` can tell.
pub(super) fn pushed_branches(
    push: &GitCall,
    earlier: &[Call],
    git: Option<&Git>,
) -> Result<Vec<String>, Broken> {
    let named = push.pushed_branches();
    let is_current = |branch: &str| matches!(branch, "HEAD" | "@");
    let mut pushes_current = named.is_empty() && !push.options.has("--tags");
    let mut branches = Vec::new();
    for branch in named {
        // A name that is worked out on the spot is nearly always the current branch's.
        if !branch.is_known() || is_current(&branch.text) {
            pushes_current = true;
        } else {
            branches.push(branch.text);
        }
    }
    if pushes_current && let Some(git) = git {
        branches.push(current_branch(earlier, git)?);
    }
    Ok(branches)
}
