//! The `bypass` guard: the everyday ways to get a commit or a push past git's hooks.

use super::environment::{self, GuardEnv};
use super::report::GuardReport;
use super::rules::{self, Rule};
use super::targets;
use crate::base::paths;
use crate::outcome::Broken;
use crate::project::programs::FileAction;
use crate::shell::{Call, Options, Script, after_words, listed};

const RUN_HOOKS: &str = "commit push merge pull rebase am cherry-pick revert";
const COMMIT_VALUES: &str = "-m -F -C -c -t -u? -S? --message --file --author --date --template \
                             --fixup --squash --reuse-message --reedit-message --cleanup --trailer";

/// A hook manager's variable, and the values that switch it off. None listed means any value but
/// `0`.
const SWITCHES: &[(&str, &str)] = &[
    ("HUSKY LEFTHOOK", "0 false"),
    (
        "SKIP PREK_SKIP LEFTHOOK_EXCLUDE HUSKY_SKIP_HOOKS SKIP_SIMPLE_GIT_HOOKS OVERCOMMIT_DISABLE",
        "",
    ),
    ("PRE_COMMIT_ALLOW_NO_CONFIG HK_SKIP_STEPS HK_SKIP_HOOK", ""),
];
const MANAGERS: &str = "pre-commit pre_commit prek lefthook husky hk";
const HOOK_CONFIGS: &str = ".pre-commit-config.yaml lefthook.yml lefthook.yaml .lefthook.yml \
                            .overcommit.yml .husky .githooks";

pub(crate) fn judge(
    site: &GuardEnv,
    script: &Script,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    for (index, call) in script.calls.iter().enumerate() {
        site.in_time()?;
        if let Some((rule, harm)) = skips_hooks(call) {
            report.block(rule, call, &harm);
        }
        for effect in targets::effects(call, index)
            .iter()
            .filter(|_| !call.remote)
        {
            for path in targets::selections(script, call, &effect.target)
                .iter()
                .filter_map(|found| hook_at(site, call, &found.path, &effect.action))
            {
                report.block(
                    rules::REMOVE_HOOK,
                    call,
                    &format!("would switch off {path}"),
                );
            }
        }
    }
    // Some hosts keep one shell for the session, so a variable that is left exported reaches later
    // commits.
    if let Some(last) = script.calls.last().filter(|call| call.program == "export") {
        for (name, _) in last
            .args
            .iter()
            .filter_map(|arg| arg.text.split_once('='))
            .filter(is_switch)
        {
            report.block(
                rules::SKIP_VARIABLE,
                last,
                &format!("would have later commits skip git hooks by way of {name}"),
            );
        }
    }
    Ok(())
}

/// The rule that a call breaks by its words alone, and how.
pub(crate) fn skips_hooks(call: &Call) -> Option<(&'static Rule, String)> {
    let skips = |rule, how: &str| Some((rule, format!("would skip git hooks by way of {how}")));
    if call.is(MANAGERS) && after_words(&call.args, "uninstall").is_some()
        || (call.is("overcommit") && call.has("--uninstall"))
    {
        return Some((rules::REMOVE_HOOK, "would remove the git hooks".to_owned()));
    } else if call.is("npm pnpm yarn lerna") && call.has("--no-commit-hooks") {
        return skips(rules::NO_VERIFY, "--no-commit-hooks");
    } else if call.is("npm pnpm yarn") && call.has("version") {
        return skips(rules::SKIP_VARIABLE, call.variables().find(is_switch)?.0);
    }
    let (global, verb, args) = call.git()?;
    let is_hooks_path = |text: &str| text.to_ascii_lowercase().contains("core.hookspath");
    if verb == "config" {
        let options = Options::posix(args, "-f --file");
        let at = options
            .operands
            .iter()
            .position(|arg| is_hooks_path(&arg.text) || arg.text.starts_with("alias."))?;
        let value = options
            .operands
            .get(at + 1)
            .map(|value| value.text.as_str());
        if !is_hooks_path(options.operand(at)) {
            return value?
                .contains("--no-verify")
                .then(|| skips(rules::NO_VERIFY, "an alias"))?;
        }
        let unsets = options.has("--unset --unset-all") || options.operand(0) == "unset";
        return (unsets || value.is_some_and(|folder| !holds_hooks(call, folder)))
            .then(|| skips(rules::HOOKS_PATH, "core.hooksPath"))?;
    }
    if !listed(RUN_HOOKS, verb) {
        return None;
    }
    let options = Options::posix(
        args,
        if verb == "commit" {
            COMMIT_VALUES
        } else {
            "-m -o -s -X -x --exec"
        },
    );
    let redirects_hooks = |setting: &str| {
        is_hooks_path(setting)
            && setting
                .split_once('=')
                .is_none_or(|(_, folder)| !holds_hooks(call, folder))
    };
    if options.has("--dry-run --abort") {
        None
    } else if options.has_start_of("--no-verify", 9)
        || (listed("commit am", verb) && options.has("-n"))
    {
        skips(rules::NO_VERIFY, "--no-verify")
    } else if global
        .values("-c --config-env")
        .any(|setting| redirects_hooks(&setting.text))
        || call
            .variables()
            .any(|(name, value)| name.starts_with("GIT_CONFIG") && is_hooks_path(value))
    {
        skips(rules::HOOKS_PATH, "core.hooksPath")
    } else {
        skips(rules::SKIP_VARIABLE, call.variables().find(is_switch)?.0)
    }
}

fn is_switch((name, value): &(&str, &str)) -> bool {
    let is_set = !value.is_empty() && *value != "0" && crate::shell::Arg::new(*value).is_known();
    SWITCHES.iter().any(|(names, off)| {
        listed(names, name)
            && if off.is_empty() {
                is_set
            } else {
                listed(off, value)
            }
    })
}

/// Pointing git at the project's own hooks is how they are installed.
fn holds_hooks(call: &Call, folder: &str) -> bool {
    let usual = ".githooks .husky .husky/_ .git/hooks githooks .hooks hooks scripts/hooks \
                 scripts/git-hooks .github/hooks";
    let has = |hook| paths::native(&call.path(&format!("{folder}/{hook}"))).is_file();
    listed(usual, folder.trim_start_matches("./").trim_end_matches('/'))
        || ["pre-commit", "pre-push", "commit-msg"].iter().any(has)
}

/// The name of the hook or hook config that `verb` would put out of action at `path`.
fn hook_at(site: &GuardEnv, call: &Call, path: &str, verb: &FileAction) -> Option<String> {
    let (folder, name) = path.rsplit_once('/')?;
    let in_hooks = [".git/hooks", ".husky", ".husky/_", ".githooks"]
        .iter()
        .any(|hooks| folder.ends_with(hooks));
    let is_hook = in_hooks && !name.contains('.');
    if !is_hook && !path.ends_with(".git/hooks") && !listed(HOOK_CONFIGS, name) {
        return None;
    }
    let path = environment::locate(path)?;
    let exits_at_once = |text: &str| {
        text.lines()
            .find(|line| !line.starts_with('#') && !line.is_empty())
            .is_none_or(|line| listed("exit true :", line.trim().trim_end_matches(" 0")))
    };
    let disables = match verb {
        FileAction::Remove { .. } | FileAction::Move => true,
        FileAction::Disable => is_hook || path.is_dir(),
        FileAction::Write(Some(text)) => exits_at_once(&text.text),
        // Hooks in the work tree are reviewed like any file, but a change under `.git` shows in no
        // diff.
        FileAction::Edit => {
            folder.ends_with(".git/hooks")
                || call.args.iter().any(|arg| arg.text.contains("exit 0"))
        }
        FileAction::Write(None) | FileAction::Append(_) => false,
    };
    let is_ours = paths::relative(&path, &site.project.root).is_some()
        || site.zone(&path) != environment::Zone::Temporary;
    (disables && is_ours && !site.is_scratch(&path, environment::State::Ignored))
        .then(|| site.name(&path))
}
