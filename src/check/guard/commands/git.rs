//! Git commands that throw away what is in the work tree.

use std::path::{Path, PathBuf};

use super::unsaved::Unsaved;
use super::{Step, refs};
use crate::base::glob;
use crate::base::paths;
use crate::check::guard::environment::{self, State, Zone};
use crate::check::guard::report::GuardReport;
use crate::check::guard::rules::{self, Rule};
use crate::check::guard::targets::{self, Filter};
use crate::outcome::Broken;
use crate::project::Project;
use crate::shell::{Arg, Link, Options, join_path, listed};

const VERBS: &str = "reset checkout restore switch rm clean read-tree checkout-index worktree \
                     submodule stash branch push reflog filter-branch filter-repo update-ref apply";

/// Where a git command runs.
pub(crate) enum Place {
    Known {
        tree: Project,
        folder: PathBuf,
    },
    /// A clone in a temp folder, which is there to be thrown away.
    Scratch,
    /// It cannot be looked up, so the command is judged by its text.
    Unknown,
}

/// What a command takes from the work tree.
struct Sweep<'a> {
    rule: &'static Rule,
    /// None means the whole work tree.
    paths: &'a [&'a Arg],
    takes: &'a dyn Fn(&Path, State) -> bool,
}

pub(crate) fn judge(step: &Step, report: &mut GuardReport) -> Result<(), Broken> {
    let Some((global, verb, args)) = step.call.git().filter(|(_, verb, _)| listed(VERBS, verb))
    else {
        return Ok(());
    };
    let options = Options::posix(
        args,
        "-b -B -c -C -s --source -e --exclude -m -o --push-option",
    );
    let start = global
        .values("-C --work-tree")
        .fold(step.call.path("."), |folder, next| {
            join_path(&folder, &next.text.replace('\\', "/"))
        });
    let place = || place(step, &start);
    let forced = options.has("-f") || options.has_start_of("--force", 5);
    let changed = |_: &Path, state| matches!(state, State::Changed { .. });
    let unstaged = |_: &Path, state| state == State::Changed { unstaged: true };
    let mut sweep = |rule, paths: &[&Arg], takes: &dyn Fn(&Path, State) -> bool| {
        Sweep { rule, paths, takes }.judge(step, &place(), report)
    };
    let operands = options.operands.as_slice();
    match verb {
        _ if options.has("-p --patch -h") => Ok(()),
        "reset" if options.has_start_of("--hard", 4) => sweep(rules::RESET, &[], &changed),
        "read-tree" if options.has("--reset") && options.has("-u") => {
            sweep(rules::RESET, &[], &changed)
        }
        "switch" if forced || options.has("--discard-changes") => {
            sweep(rules::DISCARD, &[], &changed)
        }
        "apply" if options.has("-R --reverse") && !options.has("--check --cached") => {
            let source = step
                .call
                .input
                .as_ref()
                .and_then(|input| input.sources().last());
            match source.and_then(|source| step.script.calls[source].git()) {
                Some((_, "diff", args)) => {
                    let diff = Options::posix(args, "");
                    let paths: Vec<&Arg> = diff
                        .operands
                        .iter()
                        .copied()
                        .filter(|arg| arg.text != "HEAD")
                        .collect();
                    sweep(rules::DISCARD, &paths, &changed)
                }
                _ => Ok(()),
            }
        }
        "checkout-index" if forced => sweep(rules::DISCARD, operands, &unstaged),
        "rm" if forced && !options.has("--cached -n --dry-run") && !operands.is_empty() => {
            sweep(rules::DISCARD, operands, &changed)
        }
        "restore" if !operands.is_empty() => {
            match (options.has("-S --staged"), options.has("-W --worktree")) {
                (true, false) => Ok(()),
                (true, true) => sweep(rules::DISCARD, operands, &changed),
                (false, _) => sweep(rules::DISCARD, operands, &unstaged),
            }
        }
        "checkout" => {
            let revisions = match options.separator {
                Some(before) => before,
                None => usize::from(starts_with_revision(step, &start, &options)?),
            };
            match &operands[revisions..] {
                [] if forced => sweep(rules::DISCARD, &[], &changed),
                [] => Ok(()),
                paths if revisions == 0 => sweep(rules::DISCARD, paths, &unstaged),
                paths => sweep(rules::DISCARD, paths, &changed),
            }
        }
        "clean"
            if !options.has("-n --dry-run -i --interactive") && (forced || global.has("-c")) =>
        {
            let here = [&Arg::new(".")];
            let takes = |file: &Path, state| {
                let name = paths::name(&paths::slashed(file)).to_owned();
                let kept = options
                    .values("-e --exclude")
                    .any(|kept| glob::wildcard_matches(kept.text.trim_matches('/'), &name));
                !kept
                    && if state == State::Ignored {
                        options.has("-x -X")
                    } else {
                        state == State::Untracked && !options.has("-X")
                    }
            };
            sweep(
                rules::CLEAN,
                if operands.is_empty() { &here } else { operands },
                &takes,
            )
        }
        "worktree" | "submodule" if forced && listed("remove deinit", options.operand(0)) => {
            let folder = join_path(&start, options.operand(1));
            let all = Sweep {
                rule: rules::WORKTREE,
                paths: &[],
                takes: &|_, state| state != State::Ignored,
            };
            match self::place(step, &folder) {
                place @ Place::Known { .. } if paths::native(&folder).join(".git").exists() => {
                    all.judge(step, &place, report)
                }
                _ => Ok(()),
            }
        }
        _ => refs::judge(step, verb, &options, &place, report),
    }
}

fn place(step: &Step, folder: &str) -> Place {
    let Some(folder) = environment::locate(folder)
        .filter(|_| !step.call.remote)
        .map(|folder| paths::real(&folder))
    else {
        return if folder.starts_with("/tmp/") {
            Place::Scratch
        } else {
            Place::Unknown
        };
    };
    match Project::around(&folder).filter(|tree| tree.git_dir.is_some() && folder.is_dir()) {
        Some(tree) if tree == *step.site.project => Place::Known { tree, folder },
        _ if step.site.zone(&folder) == Zone::Temporary => Place::Scratch,
        // The command is about to make it, as with `git clone … sub && cd sub`.
        None if step.site.zone(&folder) == Zone::Project && !folder.exists() => Place::Scratch,
        Some(tree) => Place::Known { tree, folder },
        None => Place::Unknown,
    }
}

/// Without `--`, git takes the first operand for a revision if it can.
fn starts_with_revision(step: &Step, folder: &str, options: &Options) -> Result<bool, Broken> {
    let Some(first) = options.operands.first() else {
        return Ok(false);
    };
    if first.is_opaque() {
        return Ok(targets::selections(step.script, step.call, first).is_empty());
    }
    if listed(". ./ .. :/", &first.text) || first.glob {
        return Ok(false);
    }
    if step.call.remote
        || !paths::native(&join_path(folder, &first.text.replace('\\', "/"))).exists()
    {
        return Ok(true);
    }
    Ok(match place(step, folder) {
        Place::Known { tree, .. } => step.site.git(&tree.root).resolve(&first.text)?.is_some(),
        Place::Scratch | Place::Unknown => false,
    })
}

impl Sweep<'_> {
    fn judge(&self, step: &Step, place: &Place, report: &mut GuardReport) -> Result<(), Broken> {
        let (tree, folder) = match place {
            Place::Known { tree, folder } => (tree, folder),
            Place::Scratch => return Ok(()),
            Place::Unknown => {
                report.block(
                    self.rule,
                    step.call,
                    "would discard uncommitted work in a place that hookd cannot look at",
                );
                return Ok(());
            }
        };
        let mut lost = step.unsaved(&tree.root, &|name, state| {
            (self.takes)(&tree.path(name), state)
        })?;
        if !self.paths.is_empty() {
            let unsaved = self.paths.iter().filter(|path| !was_stashed(step, path));
            let specs: Vec<Pathspec> = unsaved
                .flat_map(|arg| Pathspec::read(step, tree, folder, arg))
                .collect();
            lost.retain(|file| is_taken(step, &specs, &tree.name(&file.path), file));
        }
        step.block_loss(self.rule, &lost, report);
        Ok(())
    }
}

/// `git stash push a && git checkout -- a`
fn was_stashed(step: &Step, path: &Arg) -> bool {
    let previous = step
        .index
        .checked_sub(1)
        .and_then(|index| step.script.calls[index].git());
    step.call.link != Link::IfFailed
        && previous.is_some_and(|(_, verb, args)| verb == "stash" && args.contains(path))
}

/// The agent may undo its own work in a file that it names, but not in a sweep of a folder.
fn is_taken(step: &Step, specs: &[Pathspec], name: &str, file: &Unsaved) -> bool {
    let matching: Vec<&Pathspec> = specs
        .iter()
        .filter(|spec| spec.matches(name, file.state))
        .collect();
    let is_named = matching.iter().all(|spec| spec.pattern == name);
    let is_selected = !matching.is_empty() && !matching.iter().any(|spec| spec.excludes);
    is_selected && !(is_named && step.site.is_scratch(&file.path, file.state))
}

struct Pathspec<'a> {
    /// From the work tree's root, which is the empty pattern.
    pattern: String,
    filter: Filter<'a>,
    excludes: bool,
}

impl<'a> Pathspec<'a> {
    fn read(step: &Step<'a>, tree: &Project, folder: &Path, arg: &Arg) -> Vec<Self> {
        if arg.is_opaque() {
            let listed = targets::selections(step.script, step.call, arg).into_iter();
            let inside = listed.filter_map(|found| {
                Some((
                    tree.relative(&environment::locate(&found.path)?)?,
                    found.filter,
                ))
            });
            return inside
                .map(|(pattern, filter)| Self {
                    pattern,
                    filter,
                    excludes: false,
                })
                .collect();
        }
        let text = arg.text.replace('\\', "/");
        let excluded = [":!", ":^", ":(exclude)"]
            .iter()
            .find_map(|magic| text.strip_prefix(magic));
        let path = match text.strip_prefix(":/") {
            Some(from_top) => join_path(&paths::slashed(&tree.root), from_top),
            None => join_path(&paths::slashed(folder), excluded.unwrap_or(&text)),
        };
        let pattern = environment::locate(&path).and_then(|path| tree.relative(&path));
        pattern
            .map(|pattern| Self {
                pattern,
                filter: Filter::Whole,
                excludes: excluded.is_some(),
            })
            .into_iter()
            .collect()
    }

    fn matches(&self, name: &str, state: State) -> bool {
        match paths::relative(Path::new(name), Path::new(&self.pattern)) {
            Some(below) => self.filter.takes(&below, state, true),
            None => glob::wildcard_matches(&self.pattern, name),
        }
    }
}
