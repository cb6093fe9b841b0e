//! Git commands that throw away what is in a work tree.

use std::path::Path;

use super::earlier::IgnoreRules;
use super::pathspec::Pathspec;
use super::stakes::{Reach, Unsaved, is_precious};
use super::{CommandPart, Harm};
use crate::base::{glob, paths};
use crate::check::guard::environment::State;
use crate::check::guard::place::Place;
use crate::check::guard::rules::{self, Rule};
use crate::check::guard::targets;
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::programs::GitCall;
use crate::shell::{Arg, Link, join_path};

#[rustfmt::skip]
const VERBS: [&str; 16] = [
    "reset", "checkout", "restore", "switch", "rm", "clean", "read-tree", "checkout-index",
    "worktree", "submodule", "apply", "merge", "rebase", "cherry-pick", "revert", "am",
];

/// What a command takes from a work tree.
struct Sweep {
    rule: &'static Rule,
    folder: String,
    /// With none, it takes the whole work tree.
    paths: Vec<Arg>,
    taken: Taken,
    reach: Reach,
}

enum Taken {
    Changes,
    UnstagedChanges,
    /// What an aborted merge gives up.
    Resolutions,
    /// What an aborted rebase gives up, less the agent's own.
    OthersChanges,
    /// Changes in submodules, and none in the work tree itself.
    SubmoduleChanges,
    Clean {
        untracked: bool,
        ignored: bool,
        excluded: Vec<String>,
    },
    /// The work tree goes. Unless it is forced, git refuses while there are changes.
    WorkTree {
        is_forced: bool,
    },
    /// All that the submodules hold.
    Submodules,
}

pub(super) fn harms(part: &CommandPart) -> Result<Vec<Harm>, Broken> {
    let Some(git) = GitCall::parse(part.call, &VERBS) else {
        return Ok(Vec::new());
    };
    let harm = match sweep(part, &git)? {
        Some(sweep) => sweep.harm(part)?,
        None => None,
    };
    Ok(harm.into_iter().collect())
}

fn sweep(part: &CommandPart, git: &GitCall) -> Result<Option<Sweep>, Broken> {
    let options = &git.options;
    let operands = options.operands.as_slice();
    let is_forced = git.is_forced();
    let whole = |rule, taken| Sweep::new(git, rule, &[], taken);
    let named = |taken| Sweep::new(git, rules::DISCARD, operands, taken);
    Ok(match git.verb {
        _ if options.has("-p --patch -h") => None,
        "reset" if options.has_start_of("--hard", "--ha".len()) => {
            Some(whole(rules::RESET, Taken::Changes))
        }
        "reset" if options.has("--merge") => Some(whole(rules::DISCARD, Taken::Resolutions)),
        "read-tree" if options.has("--reset") && options.has("-u") => {
            Some(whole(rules::RESET, Taken::Changes))
        }
        "switch" if is_forced || options.has("--discard-changes") => {
            Some(whole(rules::DISCARD, Taken::Changes))
        }
        "rebase" if options.has("--abort --skip") => {
            Some(whole(rules::DISCARD, Taken::OthersChanges))
        }
        "merge" | "cherry-pick" | "revert" | "am" if options.has("--abort --skip") => {
            Some(whole(rules::DISCARD, Taken::Resolutions))
        }
        "apply" => reversed_diff(part, git),
        "checkout-index" if is_forced => Some(named(Taken::UnstagedChanges)),
        "rm" if is_forced && !options.has("--cached -n --dry-run") && !operands.is_empty() => {
            Some(Sweep {
                reach: Reach::Submodules,
                ..named(Taken::Changes)
            })
        }
        "restore" if operands.is_empty() => None,
        "restore" if !options.has("-S --staged") => Some(named(Taken::UnstagedChanges)),
        "restore" if options.has("-W --worktree") => Some(named(Taken::Changes)),
        "checkout" => checkout(part, git)?,
        "clean" => clean(git),
        "worktree" if git.action() == "remove" => removed_work_tree(git),
        "submodule" if is_forced => forced_submodules(git),
        _ => None,
    })
}

/// `git diff | git apply -R`
fn reversed_diff(part: &CommandPart, git: &GitCall) -> Option<Sweep> {
    if !git.options.has("-R --reverse") || git.options.has("--check --cached") {
        return None;
    }
    let source = part.call.input.as_ref()?.sources().last()?;
    let mut paths = GitCall::parse(&part.script.calls[source], &["diff"])?
        .options
        .operands;
    paths.retain(|path| path.text != "HEAD");
    Some(Sweep::new(git, rules::DISCARD, &paths, Taken::Changes))
}

fn checkout(part: &CommandPart, git: &GitCall) -> Result<Option<Sweep>, Broken> {
    let revisions = match git.options.separator {
        Some(before) => before,
        None => usize::from(starts_with_revision(part, git)?),
    };
    let paths = &git.options.operands[revisions..];
    let taken = match paths {
        [] if !git.is_forced() => return Ok(None),
        [_, ..] if revisions == 0 => Taken::UnstagedChanges,
        _ => Taken::Changes,
    };
    Ok(Some(Sweep::new(git, rules::DISCARD, paths, taken)))
}

/// Without `--`, git takes the first operand for a revision if it can.
fn starts_with_revision(part: &CommandPart, git: &GitCall) -> Result<bool, Broken> {
    let Some(first) = git.options.operands.first() else {
        return Ok(false);
    };
    if first.is_opaque() {
        return Ok(targets::selections(part.script, part.call, first).is_empty());
    }
    if matches!(first.text.as_str(), "." | "./" | ".." | ":/") || first.glob {
        return Ok(false);
    }
    let folder = git.folder();
    let path = join_path(&folder, &first.text.replace('\\', "/"));
    if part.call.remote || !paths::native(&path).exists() {
        return Ok(true);
    }
    Ok(
        match Place::for_files(part.site, part.call, &folder).tree() {
            Some(tree) => part.site.git(&tree.root).resolve(&first.text)?.is_some(),
            None => false,
        },
    )
}

fn clean(git: &GitCall) -> Option<Sweep> {
    let options = &git.options;
    // `-c` may switch off the need for force.
    if options.has("-n --dry-run -i --interactive") || !(git.is_forced() || git.global.has("-c")) {
        return None;
    }
    let taken = Taken::Clean {
        untracked: !options.has("-X"),
        ignored: options.has("-x -X"),
        excluded: options
            .values("-e --exclude")
            .map(|it| it.text.clone())
            .collect(),
    };
    let mut sweep = Sweep::new(git, rules::CLEAN, &options.operands, taken);
    if sweep.paths.is_empty() {
        sweep.paths.push(Arg::new("."));
    }
    // It takes a nested repository only when it is forced twice.
    if options.count("-f --force") > 1 {
        sweep.reach = Reach::Everything;
    }
    Some(sweep)
}

fn removed_work_tree(git: &GitCall) -> Option<Sweep> {
    let folder = join_path(&git.folder(), git.options.operand(1));
    let is_forced = git.is_forced();
    paths::native(&folder)
        .join(".git")
        .is_file()
        .then(|| Sweep {
            folder,
            reach: Reach::Everything,
            ..Sweep::new(git, rules::WORKTREE, &[], Taken::WorkTree { is_forced })
        })
}

fn forced_submodules(git: &GitCall) -> Option<Sweep> {
    let (rule, taken) = match git.action() {
        "update" => (rules::DISCARD, Taken::SubmoduleChanges),
        "deinit" => (rules::WORKTREE, Taken::Submodules),
        _ => return None,
    };
    Some(Sweep {
        reach: Reach::Submodules,
        ..Sweep::new(git, rule, &git.options.operands[1..], taken)
    })
}

impl Sweep {
    fn new(git: &GitCall, rule: &'static Rule, paths: &[&Arg], taken: Taken) -> Self {
        Self {
            rule,
            folder: git.folder(),
            paths: paths.iter().copied().cloned().collect(),
            taken,
            reach: if git.options.has("--recurse-submodules") {
                Reach::Submodules
            } else {
                Reach::OneTree
            },
        }
    }

    fn harm(&self, part: &CommandPart) -> Result<Option<Harm>, Broken> {
        let (tree, folder) = match Place::for_files(part.site, part.call, &self.folder) {
            Place::Known { tree, folder } => (tree, folder),
            Place::Unknown if self.taken.is_blocked_unseen() => {
                let what = "would discard uncommitted work in a place that hookd cannot look at";
                return Ok(Some(Harm::new(self.rule, what)));
            }
            Place::Scratch | Place::Unknown => return Ok(None),
        };
        if matches!(self.taken, Taken::OthersChanges) && !tree.is_merging() {
            // With no rebase under way, git refuses.
            return Ok(None);
        }
        let unignored = match self.taken {
            Taken::Clean { ignored: false, .. } => patterns_no_longer_ignored(part, &tree)?,
            _ => Vec::new(),
        };
        let takes = |name: &str, state| {
            let is_unignored = state == State::Ignored && glob::any(&unignored, name);
            let state = if is_unignored {
                State::Untracked
            } else {
                state
            };
            self.taken.includes(&tree, name, state)
        };
        let stakes = part.stakes();
        let mut lost = stakes.below(&tree.root, self.reach, &takes)?;
        if !self.paths.is_empty() {
            self.keep_selected(part, &tree, &folder, &mut lost);
        }
        if matches!(self.taken, Taken::WorkTree { .. } | Taken::OthersChanges) {
            lost.retain(|file| !part.site.is_own(&file.path));
        }
        Ok(stakes.harm(self.rule, &lost))
    }

    /// The agent may undo its own work where it names it, but not in a sweep.
    fn keep_selected(
        &self,
        part: &CommandPart,
        tree: &Project,
        folder: &Path,
        lost: &mut Vec<Unsaved>,
    ) {
        let mut specs = Vec::new();
        for path in self.paths.iter().filter(|path| !was_stashed(part, path)) {
            specs.extend(Pathspec::read(part, tree, folder, path));
        }
        lost.retain(|file| {
            let name = tree.name(&file.path);
            let matching = specs.iter().filter(|spec| spec.matches(&name, file.state));
            let matching: Vec<&Pathspec> = matching.collect();
            let is_selected = !matching.is_empty() && !matching.iter().any(|spec| spec.excludes);
            let is_named = matching.iter().all(|spec| spec.is_name);
            is_selected && !(is_named && part.site.is_own(&file.path))
        });
    }
}

impl Taken {
    fn includes(&self, tree: &Project, name: &str, state: State) -> bool {
        let is_in_submodule = || Project::around(&tree.path(name)).as_ref() != Some(tree);
        match self {
            Self::Changes | Self::OthersChanges => state.is_change(),
            Self::UnstagedChanges => {
                matches!(state, State::Changed { unstaged: true } | State::Resolved)
            }
            Self::Resolutions => state == State::Resolved,
            Self::SubmoduleChanges => state.is_change() && is_in_submodule(),
            Self::Submodules => is_in_submodule(),
            Self::Clean { excluded, .. } if glob::any(excluded, name) => false,
            Self::Clean { ignored, .. } if state == State::Ignored => *ignored,
            Self::Clean { untracked, .. } => *untracked && state == State::Untracked,
            Self::WorkTree { .. } if state == State::Ignored => is_precious(name),
            Self::WorkTree { is_forced } => *is_forced,
        }
    }

    /// Whether its words alone show that it is meant to throw work away.
    fn is_blocked_unseen(&self) -> bool {
        matches!(
            self,
            Self::Changes | Self::UnstagedChanges | Self::Clean { .. }
        )
    }
}

/// The patterns that an earlier part of the command takes out of the `.gitignore` files.
fn patterns_no_longer_ignored(part: &CommandPart, tree: &Project) -> Result<Vec<String>, Broken> {
    let git = part.site.git(&tree.root);
    let commit = match &part.earlier.ignore_rules {
        IgnoreRules::AsNow => None,
        IgnoreRules::AsIn(revision) => git.resolve(revision)?,
        IgnoreRules::Unknown => return Ok(vec!["*".to_owned()]),
    };
    let Some(commit) = commit else {
        return Ok(Vec::new());
    };
    let diff = git.text([
        "diff",
        "--no-ext-diff",
        "--no-color",
        "-U0",
        &commit,
        "--",
        "*.gitignore",
    ])?;
    let lines_after = |sign: char| diff.lines().filter_map(move |line| line.strip_prefix(sign));
    let only_now = lines_after('+').filter(|line| !lines_after('-').any(|old| old == *line));
    let patterns = only_now.map(str::trim).filter(|line| !line.is_empty());
    Ok(patterns.map(str::to_owned).collect())
}

/// `git stash push a && git checkout -- a`
fn was_stashed(part: &CommandPart, path: &Arg) -> bool {
    let previous = part.calls_before().next();
    let stash = previous.and_then(|call| GitCall::parse(call, &["stash"]));
    part.call.link != Link::IfFailed && stash.is_some_and(|it| it.options.operands.contains(&path))
}
