//! Dropping a stash, and popping one that belongs to another work tree.

use std::path::Path;

use super::branches::{during_second, has_changes};
use super::{CommandPart, Harm};
use crate::base::{paths, text};
use crate::check::guard::rules;
use crate::git::{self, Git};
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::programs::GitCall;

const TITLE_LENGTH: usize = 70;
const MOST_NAMED: usize = 3;

struct Stash {
    commit: String,
    second: String,
    /// `stash@{0} (WIP on main: …)`
    title: String,
}

pub(super) fn harm(
    part: &CommandPart,
    call: &GitCall,
    tree: Option<&Project>,
) -> Result<Option<Harm>, Broken> {
    let lost = match (call.action(), tree) {
        ("pop", Some(tree)) if call.options.operands.len() == 1 => return foreign_pop(part, tree),
        ("drop", _) if part.earlier.has_applied_stash => None,
        ("drop" | "clear", Some(tree)) => dropped_work(part, call, tree)?,
        ("drop" | "clear", None) => Some("stashed work".to_owned()),
        _ => None,
    };
    Ok(lost.map(|what| Harm::new(rules::STASH, format!("would lose {what}"))))
}

fn list(git: &Git) -> Result<Vec<Stash>, Broken> {
    let printed = git.text([
        "stash",
        "list",
        "--no-show-signature",
        "--format=%H %ct %gd (%gs)",
    ])?;
    let mut stashes = Vec::new();
    for line in printed.lines() {
        if let [commit, second, title] = line.splitn(3, ' ').collect::<Vec<_>>()[..] {
            stashes.push(Stash {
                commit: commit.to_owned(),
                second: second.to_owned(),
                title: title.to_owned(),
            });
        }
    }
    Ok(stashes)
}

fn dropped_work(
    part: &CommandPart,
    call: &GitCall,
    tree: &Project,
) -> Result<Option<String>, Broken> {
    let site = part.site;
    if part.earlier.has_stashed
        && site
            .status(&tree.root)?
            .iter()
            .any(|it| it.state.is_change())
    {
        return Ok(Some("the changes that it has just stashed".to_owned()));
    }
    let git = site.git(&tree.root);
    let mut stashes = list(&git)?;
    if call.action() == "drop" {
        let digits = call
            .options
            .operand(1)
            .trim_matches(|it: char| !it.is_ascii_digit());
        // With no number, it is the newest.
        let wanted = digits.parse().unwrap_or(0);
        stashes = stashes.into_iter().skip(wanted).take(1).collect();
    }
    let mut lost = Vec::new();
    for stash in &stashes {
        site.in_time()?;
        if !lost.is_empty() || !is_spent(part, tree, &git, stash)? {
            lost.push(text::cut(&stash.title, TITLE_LENGTH));
        }
    }
    Ok((!lost.is_empty()).then(|| text::list(&lost, MOST_NAMED)))
}

/// Whether a stash holds only the agent's own work, or what has since been applied.
fn is_spent(part: &CommandPart, tree: &Project, git: &Git, stash: &Stash) -> Result<bool, Broken> {
    let commit = &stash.commit;
    let base = format!("{commit}^");
    let tracked = git.changed(Some(&base), commit)?;
    let untracked = match git.resolve(&format!("{commit}^3"))? {
        Some(parent) => git.changed(None, &parent)?,
        None => Vec::new(),
    };
    if let Some(time) = during_second(&stash.second)
        && part.site.was_at_work(tree, &time)
    {
        let is_own = part.site.ask_history(&tree.root, |turn, _| {
            let mut names = tracked.iter().chain(&untracked);
            names.all(|name| turn.shelved_only_own_work(name, *time.start()))
        });
        if is_own == Some(true) {
            return Ok(true);
        }
    }
    if !untracked.iter().all(|name| tree.has_file(name)) {
        return Ok(false);
    }
    let different = git.run(["diff", "--name-only", "--no-renames", "-z", commit, "--"])?;
    let different = git::names(&different);
    // The index remembers the sides of each conflict, also once it is resolved.
    let sides =
        git.text(["ls-files", "--unmerged"])? + &git.text(["ls-files", "--resolve-undo"])?;
    let stashed = git.objects_in(
        commit,
        &tracked.iter().map(String::as_str).collect::<Vec<_>>(),
    )?;
    let has_conflicted = stashed.values().any(|object| sides.contains(&object.id));
    Ok(has_conflicted
        || !tracked.iter().any(|name| different.contains(name))
        || has_changes(git, "HEAD", &base, commit)?)
}

/// All work trees of a repository share one list of stashes.
fn foreign_pop(part: &CommandPart, tree: &Project) -> Result<Option<Harm>, Broken> {
    if part.earlier.has_stashed || !tree.identity().join("worktrees").is_dir() {
        return Ok(None);
    }
    let git = part.site.git(&tree.root);
    let Some(newest) = list(&git)?.into_iter().next() else {
        return Ok(None);
    };
    let mut root = "";
    let work_trees = git.text(["worktree", "list", "--porcelain"])?;
    for line in work_trees.lines() {
        root = line.strip_prefix("worktree ").unwrap_or(root);
        let Some(branch) = line.strip_prefix("branch refs/heads/") else {
            continue;
        };
        let starts = [format!("(WIP on {branch}:"), format!("(On {branch}:")];
        if !starts.iter().any(|start| newest.title.contains(start)) {
            continue;
        }
        let other = Project::of_folder(&paths::real(Path::new(root)));
        let time = during_second(&newest.second);
        if other != *tree && !time.is_some_and(|time| part.site.was_at_work(&other, &time)) {
            let title = text::cut(&newest.title, TITLE_LENGTH);
            let place = part.site.name(&other.root);
            let what = format!("would take {title}, which was made in the work tree {place}");
            return Ok(Some(Harm::new(rules::STASH_POP, what)));
        }
    }
    Ok(None)
}
