//! What the earlier parts of a command will have done by the time that a later one runs.

use std::path::{Path, PathBuf};

use crate::base::paths;
use crate::check::guard::{environment, targets};
use crate::project::Project;
use crate::project::programs::{FileAction, GitCall, Transfer};
use crate::shell::{Call, Link, Mode};

const NOTED_VERBS: [&str; 7] = [
    "stash", "add", "commit", "diff", "checkout", "switch", "reset",
];

#[derive(Default)]
pub(super) struct EarlierParts {
    put_away: PutAway,
    relocations: Vec<Relocation>,
    pub has_stashed: bool,
    pub has_applied_stash: bool,
    pub ignore_rules: IgnoreRules,
}

/// What has been stashed, committed or written to a patch.
#[derive(Default)]
pub(super) struct PutAway {
    /// Where git ran.
    folder: Option<PathBuf>,
    pub changes: bool,
    pub untracked: bool,
    is_all_staged: bool,
    /// A hook may refuse a commit, so only what follows `&&` can count on it.
    needs_success: bool,
}

/// A file or folder that has been copied or moved.
pub(super) struct Relocation {
    pub from: PathBuf,
    pub to: PathBuf,
    pub is_move: bool,
}

/// What the `.gitignore` files will hold.
#[derive(Default)]
pub(super) enum IgnoreRules {
    #[default]
    AsNow,
    AsIn(String),
    Unknown,
}

impl PutAway {
    pub(super) fn is_for(&self, tree: &Project) -> bool {
        let folder = self.folder.as_deref();
        folder.and_then(Project::around).as_ref() == Some(tree)
    }
}

impl EarlierParts {
    pub(super) fn put_away_for(&self, call: &Call) -> Option<&PutAway> {
        let holds = match call.link {
            Link::IfOk => true,
            Link::Always => !self.put_away.needs_success,
            Link::IfFailed => false,
        };
        holds.then_some(&self.put_away)
    }

    pub(super) fn relocations_for(&self, call: &Call) -> &[Relocation] {
        if call.link == Link::IfFailed {
            return &[];
        }
        &self.relocations
    }

    pub(super) fn note(&mut self, call: &Call, index: usize) {
        if call.remote {
            return;
        }
        if let Some(git) = GitCall::parse(call, &NOTED_VERBS) {
            self.note_saving(call, &git);
            self.note_checkout(&git);
        }
        if let Some(transfer) = Transfer::from_call(call).filter(|_| call.program != "ln") {
            self.note_transfer(call, &transfer);
        }
        for effect in targets::effects(call, index) {
            let name = &effect.target.text;
            if (name.ends_with(".gitignore") || name.ends_with("info/exclude"))
                && !matches!(effect.action, FileAction::Append(_))
            {
                self.ignore_rules = IgnoreRules::Unknown;
            }
        }
    }

    fn note_saving(&mut self, call: &Call, git: &GitCall) {
        let options = &git.options;
        let saved = &mut self.put_away;
        match (git.verb, git.action()) {
            ("stash", action @ ("pop" | "apply")) => {
                *saved = PutAway::default();
                self.has_stashed = false;
                self.has_applied_stash = action == "apply";
            }
            ("stash", action @ ("" | "push" | "save")) => {
                let is_whole = (action == "save" || options.operands.len() <= 1)
                    && !options.has("-k --keep-index -p -S --staged");
                let takes_untracked = options.has("-u --include-untracked -a --all");
                saved.changes |= is_whole;
                saved.untracked |= is_whole && (saved.is_all_staged || takes_untracked);
                self.has_stashed = true;
                self.has_applied_stash = false;
            }
            ("add", ".") => saved.is_all_staged = true,
            ("add", "") => saved.is_all_staged |= options.has("-A --all"),
            ("commit", "") if saved.is_all_staged || options.has("-a --all") => {
                saved.changes = true;
                saved.needs_success = true;
                saved.untracked |= saved.is_all_staged;
            }
            ("diff", "" | "HEAD") if is_whole_patch(call, git) => saved.changes = true,
            _ => return,
        }
        saved.folder = environment::locate(&git.folder());
    }

    fn note_checkout(&mut self, git: &GitCall) {
        let operands = &git.options.operands;
        let revision = match git.verb {
            _ if git.options.has("--orphan") => {
                self.ignore_rules = IgnoreRules::Unknown;
                return;
            }
            "stash" if self.has_stashed => "HEAD",
            "reset" if git.options.has("--hard") && operands.is_empty() => "HEAD",
            "checkout" if git.has_only_paths() || git.action() == "." => "HEAD",
            "checkout" | "switch" | "reset" if operands.len() == 1 => git.action(),
            _ => return,
        };
        if !matches!(self.ignore_rules, IgnoreRules::Unknown) {
            self.ignore_rules = IgnoreRules::AsIn(revision.to_owned());
        }
    }

    fn note_transfer(&mut self, call: &Call, transfer: &Transfer) {
        for landing in targets::landings(call, transfer) {
            let Some(target) = environment::locate(&call.path(&landing.target.text)) else {
                continue;
            };
            if target == Path::new("/dev/null") || (transfer.spares_existing && target.exists()) {
                continue;
            }
            for source in targets::named(call, landing.source) {
                let Some(from) = environment::locate(&source) else {
                    continue;
                };
                let to = if landing.source.glob {
                    target.with_file_name(paths::name(&source))
                } else {
                    target.clone()
                };
                let is_move = transfer.moves;
                self.relocations.push(Relocation { from, to, is_move });
            }
        }
    }
}

/// `git diff > work.patch`
fn is_whole_patch(call: &Call, git: &GitCall) -> bool {
    let mut redirects = call.redirects.iter();
    redirects.any(|file| file.mode != Mode::Read && file.standard)
        && git.options.operands.len() <= 1
        && !git
            .options
            .has("--stat --name-only --name-status --cached --staged --numstat")
}
