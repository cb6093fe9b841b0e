//! Git commands that throw away stashes, branches or history, here or on a remote.

use super::branches::{self, is_shared};
use super::{CommandPart, Harm, stashes, swept};
use crate::check::guard::place::{self, Place};
use crate::check::guard::rules;
use crate::outcome::Broken;
use crate::project::programs::GitCall;

#[rustfmt::skip]
const VERBS: [&str; 8] = [
    "push", "stash", "branch", "update-ref", "reflog", "filter-branch", "filter-repo", "reset",
];

pub(super) fn harms(part: &CommandPart) -> Result<Vec<Harm>, Broken> {
    let Some(git) = GitCall::parse(part.call, &VERBS) else {
        return Ok(Vec::new());
    };
    let place = Place::for_refs(part.site, part.call, &git.folder());
    let harm = match git.verb {
        "push" => return push(part, &git, &place),
        _ if matches!(place, Place::Scratch) => None,
        "branch" => return branches::harms(part, &git, place.tree()),
        "stash" => stashes::harm(part, &git, place.tree())?,
        "reset" => swept::reset_harm(part, &git, place.tree())?,
        _ => history(&git),
    };
    Ok(harm.into_iter().collect())
}

fn history(git: &GitCall) -> Option<Harm> {
    let options = &git.options;
    let action = git.action();
    let mut expiries = options.values("--expire --expire-unreachable");
    let expires_all = expiries.any(|when| matches!(when.text.as_str(), "now" | "all" | "0"));
    // Like a rebase, a rewrite of a range leaves the old commits in the reflog.
    let mut revisions = options
        .operands
        .iter()
        .copied()
        .chain(options.values("--refs"));
    let has_range = revisions.any(|revision| revision.text.contains(".."));
    match git.verb {
        _ if options.has("-n --dry-run --analyze") => None,
        "update-ref"
            if options.has("-d")
                && (is_shared(action) || matches!(action, "HEAD" | "refs/stash")) =>
        {
            Some(Harm::new(
                rules::BRANCH,
                format!("would delete {action} and its reflog"),
            ))
        }
        "reflog" if action == "expire" && expires_all => {
            let what = "would erase the record that lost commits are recovered from";
            Some(Harm::new(rules::HISTORY, what))
        }
        "filter-branch" | "filter-repo" if !has_range || options.has("--all") => {
            Some(Harm::new(rules::HISTORY, "would rewrite every commit"))
        }
        _ => None,
    }
}

fn push(part: &CommandPart, git: &GitCall, place: &Place) -> Result<Vec<Harm>, Broken> {
    let options = &git.options;
    let mut harms = Vec::new();
    if options.has("-n --dry-run") {
        return Ok(harms);
    }
    let refspecs = options.operands.get(1..).unwrap_or_default();
    if options.has("-f --force --mirror") || refspecs.iter().any(|it| it.text.starts_with('+')) {
        let what = "would overwrite commits on the remote, whoever made them";
        harms.push(Harm::new(rules::FORCE_PUSH, what));
    } else if options.has_start_of("--force-with-lease", "--force-w".len()) {
        let repository = place.tree().map(|tree| part.site.git(&tree.root));
        let earlier = &part.script.calls[..part.index];
        let branches = place::pushed_branches(git, earlier, repository.as_ref())?;
        if options.has("--all") || branches.iter().any(|branch| is_shared(branch)) {
            let what = "would rewrite a branch that others build on";
            harms.push(Harm::new(rules::FORCE_PUSH, what));
        }
    }
    for (refspec, branch) in refspecs.iter().zip(git.pushed_branches()) {
        let is_deleted = options.has("-d --delete") || refspec.text.starts_with(':');
        if is_deleted && is_shared(&branch.text) {
            let what = format!("would delete {} for everyone", branch.text);
            harms.push(Harm::new(rules::REMOTE_DELETE, what));
        }
    }
    Ok(harms)
}
