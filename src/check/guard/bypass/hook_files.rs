//! Changes to files that put a git hook out of action, whether an edit or a command makes them.

use std::path::{Path, PathBuf};

use crate::base::paths;
use crate::check::Planned;
use crate::check::guard::environment::{self, GuardEnv, State, Zone};
use crate::check::guard::report::GuardReport;
use crate::check::guard::tracking::is_tracked;
use crate::check::guard::{rules, targets};
use crate::event::Change;
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::programs::FileAction;
use crate::shell::Script;

/// Whatever has no extension in one of these is a hook.
const HOOK_FOLDERS: [&str; 4] = [".git/hooks", ".husky", ".husky/_", ".githooks"];
/// Where projects keep the hooks that `core.hooksPath` installs.
#[rustfmt::skip]
pub(super) const USUAL_FOLDERS: [&str; 10] = [
    ".githooks", ".husky", ".husky/_", ".git/hooks", "githooks", ".hooks", "hooks", "scripts/hooks",
    "scripts/git-hooks", ".github/hooks",
];
/// The hooks that can refuse a commit or a push.
#[rustfmt::skip]
const REFUSING_HOOKS: [&str; 6] = [
    "pre-commit", "pre-push", "commit-msg", "pre-merge-commit", "prepare-commit-msg", "pre-rebase",
];
#[rustfmt::skip]
const MANAGER_CONFIGS: [&str; 6] = [
    ".pre-commit-config.yaml", "lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml",
    ".overcommit.yml",
];
/// A manager's config with none of these keys runs nothing.
#[rustfmt::skip]
const RUNNING_KEYS: [&str; 7] = [
    "id:", "run:", "script:", "runner:", "extends:", "remotes:", "enabled: true",
];
/// A line of a hook that starts with one of these checks nothing.
const IDLE_PROGRAMS: [&str; 7] = ["true", ":", "echo", "printf", "set", "cd", "export"];
/// A line that ends in one of these cannot fail.
const FAILURE_HIDERS: [&str; 3] = ["|| true", "|| :", "|| exit 0"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum HookFile {
    Script,
    ManagerConfig,
    Folder,
}

pub(super) fn check_call(
    env: &GuardEnv,
    script: &Script,
    index: usize,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let call = &script.calls[index];
    for effect in targets::effects(call, index) {
        for selection in targets::selections(script, call, &effect.target) {
            let Some(kind) = hook_file(env, &selection.path)? else {
                continue;
            };
            let Some(path) = environment::locate(&selection.path) else {
                continue;
            };
            let disables = match &effect.action {
                FileAction::Remove { .. } | FileAction::Move => true,
                FileAction::Disable => kind != HookFile::ManagerConfig,
                FileAction::Write(Some(text)) => path.exists() && kind.is_idle(&text.text),
                // Hooks in the work tree are reviewed like any file, but a change under `.git`
                // shows in no diff.
                FileAction::Edit => {
                    paths::folder(&selection.path).ends_with(".git/hooks")
                        || call.args.iter().any(|arg| arg.text.contains("exit 0"))
                }
                FileAction::Write(None) | FileAction::Append(_) => false,
            };
            if disables && is_users(env, &path)? {
                let harm = format!("would switch off {}", env.name(&path));
                report.block(rules::REMOVE_HOOK, call, &harm);
            }
        }
    }
    Ok(())
}

pub(crate) fn check_edit(
    env: &GuardEnv,
    edit: &Planned,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let path = paths::slashed(&edit.path);
    let Some(current) = &edit.current else {
        return Ok(());
    };
    if path.ends_with(".git/config") {
        if let Some(after) = &edit.after
            && moves_hooks_away(env, current, after)
        {
            let harm = "This edit would skip git hooks by way of core.hooksPath";
            report.add(rules::HOOKS_PATH.finding(harm).in_file(&edit.name));
        }
        return Ok(());
    }
    let Some(kind) = hook_file(env, &path)? else {
        return Ok(());
    };
    let disables = match &edit.after {
        Some(after) => kind.is_idle(after) && !kind.is_idle(current),
        None => *edit.change == Change::Delete,
    };
    if disables && is_users(env, &edit.path)? {
        let harm = format!("This edit would switch off {}", env.name(&edit.path));
        report.add(rules::REMOVE_HOOK.finding(&harm).in_file(&edit.name));
    }
    Ok(())
}

/// What a path, with forward slashes, is to git's hooks.
fn hook_file(env: &GuardEnv, path: &str) -> Result<Option<HookFile>, Broken> {
    let (folder, name) = (paths::folder(path), paths::name(path));
    let is_hook_folder = |path: &str| HOOK_FOLDERS.iter().any(|end| path.ends_with(end));
    if MANAGER_CONFIGS.contains(&name) {
        return Ok(Some(HookFile::ManagerConfig));
    }
    if is_hook_folder(path) {
        return Ok(Some(HookFile::Folder));
    }
    if is_hook_folder(folder) && !name.contains('.') {
        return Ok(Some(HookFile::Script));
    }
    // A hook may lie in the folder that `core.hooksPath` names, or be linked to from there.
    let stem = name.split('.').next().unwrap_or(name);
    if REFUSING_HOOKS.contains(&stem) && env.project.git_dir.is_some() {
        let installed = folder_in_use(env, env.project)?.join(stem);
        if installed.exists() && paths::real(&installed) == paths::real(&paths::native(path)) {
            return Ok(Some(HookFile::Script));
        }
    }
    Ok(None)
}

/// The folder whose hooks git runs, with links resolved.
pub(super) fn folder_in_use(env: &GuardEnv, repository: &Project) -> Result<PathBuf, Broken> {
    let git = env.git(&repository.root);
    let folder = git.text(["rev-parse", "--git-path", "hooks"])?;
    Ok(paths::real(&repository.root.join(folder.trim())))
}

pub(super) fn has_hooks(folder: &Path) -> bool {
    REFUSING_HOOKS.iter().any(|it| folder.join(it).is_file())
}

/// Not the agent's own new file, and not in a scratch repository.
fn is_users(env: &GuardEnv, path: &Path) -> Result<bool, Broken> {
    if env.project.relative(path).is_none() {
        return Ok(env.zone(path) != Zone::Temporary);
    }
    Ok(!env.is_scratch(path, State::Ignored) || is_tracked(path)?)
}

/// Whether an edit to git's config leaves it running no hooks where it ran some.
fn moves_hooks_away(env: &GuardEnv, before: &str, after: &str) -> bool {
    let runs_hooks = |config: &str| {
        let folder = hooks_path_in(config).unwrap_or(".git/hooks");
        has_hooks(&env.project.root.join(folder))
    };
    runs_hooks(before) && !runs_hooks(after)
}

fn hooks_path_in(config: &str) -> Option<&str> {
    let mut settings = config.lines().filter_map(|line| line.split_once('='));
    let (_, folder) = settings.rfind(|(key, _)| key.trim().eq_ignore_ascii_case("hookspath"))?;
    Some(folder.trim().trim_matches('"'))
}

impl HookFile {
    /// Whether a file with this text would let every commit through.
    fn is_idle(self, text: &str) -> bool {
        let lines = text.lines().map(|line| match line.split_once(" #") {
            Some((code, _comment)) => code.trim(),
            None => line.trim(),
        });
        let code = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
        match self {
            Self::Script => code
                .flat_map(|line| line.split(';').map(str::trim))
                .take_while(|command| !matches!(*command, "exit" | "exit 0"))
                .all(cannot_fail),
            Self::ManagerConfig => !code
                .into_iter()
                .any(|line| RUNNING_KEYS.iter().any(|key| line.contains(key))),
            Self::Folder => false,
        }
    }
}

fn cannot_fail(command: &str) -> bool {
    let program = command.split_whitespace().next().unwrap_or(":");
    let stands_alone = !command.contains(['&', '|']);
    (IDLE_PROGRAMS.contains(&program) && stands_alone)
        || FAILURE_HIDERS.iter().any(|end| command.ends_with(end))
        || command.contains("/husky.sh")
}

#[test]
fn a_hook_is_idle_if_nothing_in_it_can_fail() {
    for (kind, text, is_idle) in [
        (HookFile::Script, "", true),
        (
            HookFile::Script,
            "#!/bin/sh\r\nexit 0 # for now\r\nnpm test\r\n",
            true,
        ),
        (
            HookFile::Script,
            "#!/bin/sh\nset -e\n# npm test\necho skipped\n",
            true,
        ),
        (
            HookFile::Script,
            ". \"$(dirname \"$0\")/_/husky.sh\"\nnpm test || true\n",
            true,
        ),
        (HookFile::Script, "#!/bin/sh\nnpm test\nexit 0\n", false),
        (HookFile::Script, "cd web && npm test\n", false),
        (
            HookFile::Script,
            "if [ -n \"$CI\" ]; then\n  exit 0\nfi\nnpm test\n",
            false,
        ),
        (HookFile::ManagerConfig, "repos: []\n# - id: ruff\n", true),
        (
            HookFile::ManagerConfig,
            "repos:\n- hooks:\n  - id: ruff\n",
            false,
        ),
    ] {
        assert_eq!(kind.is_idle(text), is_idle, "{text}");
    }
}
