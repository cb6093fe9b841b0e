//! Git commands that throw away stashes, branches or history, here or on a remote.

use super::Step;
use super::git::Place;
use crate::base::text;
use crate::check::guard::report::GuardReport;
use crate::check::guard::rules;
use crate::git::{self, Git};
use crate::outcome::Broken;
use crate::shell::{Arg, Options, listed};

/// Branches that other people build on.
fn is_shared(branch: &str) -> bool {
    let branch = branch.trim_start_matches("refs/heads/");
    listed(
        "main master trunk develop development production prod staging stable release",
        branch,
    ) || branch.starts_with("release/")
}

pub(crate) fn judge(
    step: &Step,
    verb: &str,
    options: &Options,
    place: &dyn Fn() -> Place,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let repository = || match place() {
        Place::Known { tree, .. } => Some(step.site.git(&tree.root)),
        Place::Scratch | Place::Unknown => None,
    };
    let matters = || !matches!(place(), Place::Scratch);
    let action = options.operand(0);
    let expires_all = options
        .values("--expire --expire-unreachable")
        .any(|when| listed("now all 0", &when.text));
    match verb {
        "push" if !options.has("-n --dry-run") => push(step, options, &repository, report)?,
        "stash" if listed("drop clear", action) && matters() => {
            if let Some(what) = stashes_lost(step, options, repository().as_ref())? {
                report.block(rules::STASH, step.call, &format!("would lose {what}"));
            }
        }
        "branch"
            if !options.has("-r --remotes")
                && (options.has("-D")
                    || (options.has("-d --delete") && options.has("-f --force"))) =>
        {
            for branch in options.operands.iter().filter(|_| matters()) {
                if let Some(what) =
                    commits_lost(step, branch, &options.operands, repository().as_ref())?
                {
                    report.block(rules::BRANCH, step.call, &format!("would lose {what}"));
                }
            }
        }
        "update-ref"
            if options.has("-d")
                && (is_shared(action) || listed("HEAD refs/stash", action))
                && matters() =>
        {
            report.block(
                rules::BRANCH,
                step.call,
                &format!("would delete {action} and its reflog"),
            );
        }
        "reflog"
            if action == "expire" && expires_all && !options.has("-n --dry-run") && matters() =>
        {
            report.block(
                rules::HISTORY,
                step.call,
                "would erase the record that lost commits are recovered from",
            );
        }
        "filter-branch" | "filter-repo" if !options.has("--analyze --dry-run") && matters() => {
            report.block(rules::HISTORY, step.call, "would rewrite every commit");
        }
        _ => {}
    }
    Ok(())
}

fn push(
    step: &Step,
    options: &Options,
    repository: &dyn Fn() -> Option<Git>,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let refspecs = options.operands.get(1..).unwrap_or(&[]);
    let destination = |refspec: &&Arg| refspec.text.rsplit(':').next().unwrap_or("").to_owned();
    if options.has("-f --force --mirror")
        || refspecs.iter().any(|refspec| refspec.text.starts_with('+'))
    {
        report.block(
            rules::FORCE_PUSH,
            step.call,
            "would overwrite commits on the remote, whoever made them",
        );
    } else if options.has_start_of("--force-with-lease", 9) {
        let mut branches: Vec<String> = refspecs
            .iter()
            .filter(|refspec| refspec.is_known())
            .map(destination)
            .collect();
        if (branches.is_empty() || branches == ["HEAD"])
            && let Some(git) = repository()
        {
            branches = vec![
                branch_switched_to(step)
                    .map_or_else(|| git.text(["branch", "--show-current"]), Ok)?,
            ];
        }
        if options.has("--all") || branches.iter().any(|branch| is_shared(branch)) {
            report.block(
                rules::FORCE_PUSH,
                step.call,
                "would rewrite a branch that others build on",
            );
        }
    }
    let deleted = refspecs
        .iter()
        .filter(|refspec| options.has("-d --delete") || refspec.text.starts_with(':'));
    if let Some(branch) = deleted.map(destination).find(|branch| is_shared(branch)) {
        report.block(
            rules::REMOTE_DELETE,
            step.call,
            &format!("would delete {branch} for everyone"),
        );
    }
    Ok(())
}

/// The branch that an earlier part of the same command went to.
fn branch_switched_to(step: &Step) -> Option<String> {
    step.script.calls[..step.index]
        .iter()
        .rev()
        .take(50)
        .find_map(|call| {
            let (_, _, args) = call
                .git()
                .filter(|(_, verb, _)| listed("checkout switch", verb))?;
            let options = Options::posix(args, "");
            options
                .operands
                .first()
                .filter(|_| options.separator.is_none())
                .map(|branch| branch.text.clone())
        })
}

fn stashes_lost(
    step: &Step,
    options: &Options,
    git: Option<&Git>,
) -> Result<Option<String>, Broken> {
    let drops_one = options.operand(0) == "drop";
    if step.saved.applied && drops_one {
        return Ok(None);
    }
    let Some(git) = git else {
        return Ok(Some("stashed work".to_owned()));
    };
    if step.saved.stashed
        && git
            .status()?
            .entries
            .iter()
            .any(|entry| entry.state != git::FileState::Untracked)
    {
        return Ok(Some("the changes that it has just stashed".to_owned()));
    }
    let stashes = git.text(["stash", "list", "--format=%H %gd (%s)"])?;
    let number: String = options
        .operand(1)
        .chars()
        .filter(char::is_ascii_digit)
        .collect();
    let only = drops_one.then(|| number.parse().unwrap_or(0));
    let mut lost = Vec::new();
    for (index, (commit, title)) in stashes
        .lines()
        .filter_map(|line| line.split_once(' '))
        .enumerate()
    {
        if only.is_none_or(|only| only == index) && (!lost.is_empty() || !is_applied(git, commit)?)
        {
            lost.push(text::cut(title, 70));
        }
    }
    Ok((!lost.is_empty()).then(|| text::list(&lost, 3)))
}

/// Whether the work tree has all that a stash holds, or is in the conflict that applying it left.
fn is_applied(git: &Git, stash: &str) -> Result<bool, Broken> {
    if git.resolve(&format!("{stash}^3"))?.is_some()
        && !git.changed(None, &format!("{stash}^3"))?.is_empty()
    {
        return Ok(false);
    }
    let stashed = git.changed(Some(&format!("{stash}^")), stash)?;
    let different =
        git::names(&git.run(["diff", "--name-only", "--no-renames", "-z", stash, "--"])?);
    let conflicted = git::names(&git.run(["diff", "--name-only", "--diff-filter=U", "-z"])?);
    Ok(stashed
        .iter()
        .all(|file| !different.contains(file) || conflicted.contains(file)))
}

fn commits_lost(
    step: &Step,
    branch: &Arg,
    all: &[&Arg],
    git: Option<&Git>,
) -> Result<Option<String>, Broken> {
    let name = branch.display();
    let earlier = || step.script.calls[..step.index].iter().rev().take(50);
    let just_kept = earlier().any(|call| {
        call.git()
            .is_some_and(|(_, verb, _)| listed("merge tag", verb))
            && call.has(&name)
    });
    if just_kept || (branch.is_opaque() && earlier().any(|call| call.has("--merged"))) {
        return Ok(None);
    } else if is_shared(&name) {
        return Ok(Some(format!("the branch {name}")));
    }
    let tip = git
        .filter(|_| branch.is_known())
        .map(|git| git.resolve(&format!("refs/heads/{name}")))
        .transpose()?;
    let Some((git, tip)) = git.zip(tip.flatten()) else {
        return Ok(Some(format!("any commits that only {name} has")));
    };
    let going = all
        .iter()
        .map(|branch| format!("--exclude={}", branch.text));
    let count = ["rev-list", "--count", &tip, "--not"]
        .map(String::from)
        .into_iter()
        .chain(going);
    let count = git.text(count.chain(["--branches", "--remotes", "--tags"].map(String::from)))?;
    if count == "0" {
        return Ok(None);
    }
    // After a squash merge the commits are its own, but every file that it changed is the same on
    // `HEAD`.
    let changed = git::names(&git.run([
        "diff",
        "--name-only",
        "--no-renames",
        "-z",
        &format!("HEAD...{tip}"),
        "--",
    ])?);
    let different = git.changed(Some("HEAD"), &tip)?;
    let is_merged = !changed.is_empty() && !changed.iter().any(|file| different.contains(file));
    Ok((!is_merged).then(|| format!("the commits that only {name} has ({count})")))
}
