//! Force-deleting a branch, which loses nothing once its work is somewhere else.

use std::ops::RangeInclusive;

use super::{CommandPart, Harm, swept};
use crate::base::files::Stamp;
use crate::base::paths;
use crate::check::guard::{rules, targets};
use crate::git::{self, Git};
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::programs::GitCall;
use crate::shell::{Arg, Call};

#[rustfmt::skip]
const SHARED_BRANCHES: [&str; 10] = [
    "main", "master", "trunk", "develop", "development", "production", "prod", "staging", "stable",
    "release",
];
/// Where a branch's work may have been merged.
const MERGE_TARGETS: [&str; 6] = [
    "HEAD",
    "origin/HEAD",
    "origin/main",
    "origin/master",
    "main",
    "master",
];
/// A squash is looked for among this many commits that touch the branch's files.
const MOST_COMMITS: &str = "--max-count=300";
/// More names than this may not fit on a command line.
const MOST_PATHS: usize = 200;
const PLAIN_PATCH: [&str; 5] = ["-p", "-U0", "--no-color", "--no-ext-diff", "--no-renames"];

/// Branches that other people build on.
pub(super) fn is_shared(branch: &str) -> bool {
    let branch = branch.trim_start_matches("refs/heads/");
    SHARED_BRANCHES.contains(&branch) || branch.starts_with("release/")
}

/// The milliseconds of a second that git printed.
pub(super) fn during_second(second: &str) -> Option<RangeInclusive<u64>> {
    // What is no number is no time that anything is known about.
    let start = second.parse::<u64>().ok()? * 1000;
    Some(start..=start + 999)
}

pub(super) fn harms(
    part: &CommandPart,
    call: &GitCall,
    tree: Option<&Project>,
) -> Result<Vec<Harm>, Broken> {
    let options = &call.options;
    let is_forced = options.has("-D") || (options.has("-d --delete") && call.is_forced());
    if !is_forced || options.has("-r --remotes") {
        return Ok(Vec::new());
    }
    let mut names = Vec::new();
    for operand in &options.operands {
        match listed_branches(part, operand, tree)? {
            Some(listed) => names.extend(listed),
            None => names.push(operand.display()),
        }
    }
    let mut harms = Vec::new();
    for name in &names {
        part.site.in_time()?;
        if let Some(what) = what_is_lost(part, name, &names, tree)? {
            harms.push(Harm::new(rules::BRANCH, format!("would lose {what}")));
        }
    }
    Ok(harms)
}

/// The branches that an operand stands for, if it comes from a listing such as
/// `git branch -v | grep gone`.
fn listed_branches(
    part: &CommandPart,
    operand: &Arg,
    tree: Option<&Project>,
) -> Result<Option<Vec<String>>, Broken> {
    if operand.is_known() {
        return Ok(None);
    }
    let mut pipeline: Vec<&Call> = Vec::new();
    let mut source = operand.sources().last();
    while let Some(call) = source.map(|index| &part.script.calls[index]) {
        pipeline.push(call);
        if call.is("git") {
            break;
        }
        let mut given = call.input.as_deref().into_iter().chain(&call.args);
        source = given.find_map(|text| text.sources().last());
    }
    if pipeline
        .iter()
        .any(|call| call.args.iter().any(|it| it.text.starts_with("--merged")))
    {
        return Ok(Some(Vec::new()));
    }
    let lister = pipeline
        .last()
        .and_then(|it| GitCall::parse(it, &["branch", "for-each-ref"]));
    let (Some(lister), Some(tree)) = (lister, tree) else {
        return Ok(None);
    };
    let mut words = pipeline.iter().flat_map(|call| &call.args);
    let wants_gone = words.any(|word| word.text.contains("gone"));
    let format = "--format=%(HEAD)%(refname:short) %(upstream:track)";
    let listing = part
        .site
        .git(&tree.root)
        .text(["for-each-ref", format, "refs/heads"])?;
    let mut names = Vec::new();
    // git refuses to delete the current branch, whose line starts with a star.
    for line in listing.lines().filter_map(|line| line.strip_prefix(' ')) {
        let name = line.split(' ').next().unwrap_or(line);
        let is_listed = if wants_gone {
            line.ends_with("[gone]")
        } else {
            is_asked_for(&lister, name) && pipeline.iter().all(|it| targets::passes_on(it, name))
        };
        if is_listed {
            names.push(name.to_owned());
        }
    }
    Ok(Some(names))
}

fn is_asked_for(lister: &GitCall, name: &str) -> bool {
    let patterns = &lister.options.operands;
    patterns.is_empty()
        || patterns.iter().any(|pattern| {
            let pattern = pattern
                .text
                .trim_start_matches("refs/heads")
                .trim_start_matches('/');
            crate::base::glob::wildcard_matches(&format!("{pattern}*"), name)
        })
}

fn what_is_lost(
    part: &CommandPart,
    name: &str,
    going: &[String],
    tree: Option<&Project>,
) -> Result<Option<String>, Broken> {
    let was_just_kept = part
        .calls_before()
        .any(|call| GitCall::parse(call, &["merge", "tag"]).is_some() && call.has(name));
    let was_just_made = part.calls_before().any(|call| {
        let git = GitCall::parse(call, &["checkout", "switch", "worktree"]);
        git.is_some_and(|git| {
            git.options
                .value("-b -c")
                .is_some_and(|new| new.text == name)
        })
    });
    if was_just_kept {
        return Ok(None);
    }
    if is_shared(name) {
        return Ok(Some(format!("the branch {name}")));
    }
    let unknown = Some(format!("any commits that only {name} has"));
    let Some(tree) = tree else {
        return Ok(unknown);
    };
    let git = part.site.git(&tree.root);
    let Some(tip) = git.resolve(&format!("refs/heads/{name}"))? else {
        return Ok(if was_just_made { None } else { unknown });
    };
    let exclusions: Vec<String> = going
        .iter()
        .map(|name| format!("--exclude={name}"))
        .collect();
    let mut only_here = vec![tip.as_str(), "--not"];
    only_here.extend(exclusions.iter().map(String::as_str));
    only_here.extend(["--branches", "--remotes", "--tags"]);
    let log = git.command(["log", "--no-show-signature", "--format=%ct"]);
    let times = git.finish(log.args(&only_here).arg("--"))?;
    let times = String::from_utf8_lossy(&times);
    if times.is_empty() {
        return Ok(None);
    }
    let lost = if is_agents_own(part, tree, name, &times) {
        swept::persons_work_in(part, tree, &git, &only_here)?
    } else {
        let count = times.lines().count();
        Some(format!("the commits that only {name} has ({count})"))
    };
    if lost.is_none() || is_merged(&git, &tip)? {
        return Ok(None);
    }
    Ok(lost)
}

/// Whether each of a branch's own commits was made, and the branch last moved, in a step of this
/// agent's.
fn is_agents_own(part: &CommandPart, tree: &Project, name: &str, commit_times: &str) -> bool {
    let file = tree.identity().join("refs/heads").join(name);
    let last_moved = Stamp::of(&file).map(|stamp| stamp.millis()..=stamp.millis());
    let mut times = commit_times.lines().map(during_second).chain([last_moved]);
    times.all(|time| time.is_some_and(|time| part.site.was_at_work(tree, &time)))
}

/// After a squash or a rebase the commits are the branch's own, but their changes are not.
pub(super) fn is_merged(git: &Git, tip: &str) -> Result<bool, Broken> {
    let mut tried = vec![tip.to_owned()];
    for revision in MERGE_TARGETS {
        let Some(target) = git.resolve(revision)?.filter(|it| !tried.contains(it)) else {
            continue;
        };
        if let Some(base) = git.merge_base(&target, tip)?
            && has_changes(git, &target, &base, tip)?
        {
            return Ok(true);
        }
        tried.push(target);
    }
    Ok(false)
}

/// Whether `target` has what changed from `base` to `tip`, or had it at some time.
pub(super) fn has_changes(git: &Git, target: &str, base: &str, tip: &str) -> Result<bool, Broken> {
    let changed = git.changed(Some(base), tip)?;
    if changed.is_empty() {
        return Ok(false);
    }
    let different = git.changed(Some(target), tip)?;
    if !changed.iter().any(|file| different.contains(file)) {
        return Ok(true);
    }
    if changed.len() > MOST_PATHS {
        return Ok(false);
    }
    let paths = || changed.iter().map(|name| paths::from_slashed(name));
    let log = |range: String| {
        let log = [
            "--literal-pathspecs",
            "log",
            "--no-merges",
            "--format=commit %H",
            MOST_COMMITS,
        ];
        git.command(log)
            .args(PLAIN_PATCH)
            .arg(range)
            .arg("--")
            .args(paths())
    };
    let landed = patch_ids(git, git.finish(log(format!("{base}..{target}")))?)?;
    let squashed = git
        .command(["diff"])
        .args(PLAIN_PATCH)
        .args([base, tip, "--"]);
    for patches in [squashed, log(format!("{base}..{tip}"))] {
        let ids = patch_ids(git, git.finish(patches)?)?;
        if !ids.is_empty() && ids.iter().all(|id| landed.contains(id)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn patch_ids(git: &Git, patches: Vec<u8>) -> Result<Vec<String>, Broken> {
    let printed = git.finish(git.command(["patch-id", "--stable"]).stdin(patches))?;
    let lines = git::names(&printed).concat();
    let ids = lines.lines().filter_map(|line| line.split(' ').next());
    Ok(ids.map(str::to_owned).collect())
}
