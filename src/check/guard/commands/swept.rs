//! An agent may drop its own commits, but not one that took in the person's uncommitted work.

use super::{CommandPart, Harm, branches};
use crate::base::text;
use crate::check::guard::rules;
use crate::git::Git;
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::programs::GitCall;
use crate::shell::Call;

/// An agent makes a handful of commits on a branch that it then gives up.
const MOST_COMMITS: usize = 50;
const MOST_FILES_NAMED: usize = 6;
const MILLIS_PER_SECOND: u64 = 1000;

/// For `git reset --hard REVISION`.
pub(super) fn reset_harm(
    part: &CommandPart,
    call: &GitCall,
    tree: Option<&Project>,
) -> Result<Option<Harm>, Broken> {
    let is_hard = call.options.has_start_of("--hard", "--ha".len());
    let (Some(tree), Some(target)) = (tree.filter(|_| is_hard), call.options.operands.first())
    else {
        return Ok(None);
    };
    let was_just_kept = part.calls_before().any(keeps_commits);
    if was_just_kept || swept_work(part, tree).is_empty() {
        return Ok(None);
    }
    let git = part.site.git(&tree.root);
    let (Some(tip), Some(target)) = (git.resolve("HEAD")?, git.resolve(&target.text)?) else {
        return Ok(None);
    };
    let branch = git.text(["rev-parse", "--abbrev-ref", "HEAD"])?;
    let exclusion = format!("--exclude={branch}");
    let revisions = [
        &tip,
        "--not",
        &target,
        &exclusion,
        "--branches",
        "--remotes",
        "--tags",
    ];
    let Some(what) = persons_work_in(part, tree, &git, &revisions)? else {
        return Ok(None);
    };
    if branches::is_merged(&git, &tip)? {
        return Ok(None);
    }
    let mut harm = Harm::new(rules::RESET, format!("would lose {what}"));
    harm.rule.instead = "Leave out `--hard`, which keeps the files as they are.";
    Ok(Some(harm))
}

/// What to call the person's work in the commits that `revisions` select, if they have any.
pub(super) fn persons_work_in(
    part: &CommandPart,
    tree: &Project,
    git: &Git,
    revisions: &[&str],
) -> Result<Option<String>, Broken> {
    let swept = swept_work(part, tree);
    if swept.is_empty() {
        return Ok(None);
    }
    let mut names = Vec::new();
    for commit in git
        .commits_since(0, revisions)?
        .iter()
        .rev()
        .take(MOST_COMMITS)
    {
        part.site.in_time()?;
        let written = commit.authored * MILLIS_PER_SECOND;
        let mut changed = git.changed(commit.parent.as_deref(), &commit.id)?;
        changed.retain(|name| {
            swept
                .iter()
                .any(|(file, seen)| file == name && *seen >= written)
        });
        names.append(&mut changed);
    }
    if names.is_empty() {
        return Ok(None);
    }
    names.sort_unstable();
    names.dedup();
    let files = text::list(&names, MOST_FILES_NAMED);
    Ok(Some(format!(
        "the user's work in {files}, which went into a commit that is nowhere else"
    )))
}

fn swept_work(part: &CommandPart, tree: &Project) -> Vec<(String, u64)> {
    let swept = part
        .site
        .ask_history(&tree.root, |turn, _| turn.swept_work());
    swept.unwrap_or_default()
}

fn keeps_commits(call: &Call) -> bool {
    let switch = GitCall::parse(call, &["checkout", "switch"]);
    GitCall::parse(call, &["branch", "tag", "push"]).is_some()
        || switch.is_some_and(|it| it.new_branch().is_some())
}
