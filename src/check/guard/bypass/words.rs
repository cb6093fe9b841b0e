//! The calls that skip git hooks by their words alone.

use super::hook_files::{USUAL_FOLDERS, has_hooks};
use crate::base::paths;
use crate::check::guard::rules::{self, Rule};
use crate::project::programs::{GitCall, Role};
use crate::shell::{Arg, Call, after_words};

#[rustfmt::skip]
const VERBS_WITH_HOOKS: [&str; 8] = [
    "commit", "push", "merge", "pull", "rebase", "am", "cherry-pick", "revert",
];
/// These switch a hook manager off when they are `0` or `false`.
const ON_SWITCHES: [&str; 2] = ["HUSKY", "LEFTHOOK"];
/// These do so with any value but `0`.
#[rustfmt::skip]
const OFF_SWITCHES: [&str; 9] = [
    "SKIP", "PREK_SKIP", "LEFTHOOK_EXCLUDE", "HUSKY_SKIP_HOOKS", "SKIP_SIMPLE_GIT_HOOKS",
    "OVERCOMMIT_DISABLE", "PRE_COMMIT_ALLOW_NO_CONFIG", "HK_SKIP_STEPS", "HK_SKIP_HOOK",
];
/// The shortest start of `--no-verify` that git does not confuse with `--no-verbose`.
const SHORTEST_NO_VERIFY: usize = "--no-veri".len();

pub(crate) struct Bypass {
    pub rule: &'static Rule,
    /// It starts with "would".
    pub harm: String,
}

impl Bypass {
    fn by_way_of(rule: &'static Rule, how: &str) -> Self {
        let harm = format!("would skip git hooks by way of {how}");
        Self { rule, harm }
    }
}

pub(crate) fn skips_hooks(call: &Call) -> Option<Bypass> {
    if call.is("git") {
        return match GitCall::parse(call, &["config"]) {
            Some(git) => by_config(call, &git),
            None => by_options(call, &GitCall::parse(call, &VERBS_WITH_HOOKS)?),
        };
    }
    let uninstalls =
        Role::ManagesGitHooks.fits(call) && after_words(&call.args, "uninstall").is_some();
    if uninstalls || (call.is("overcommit") && call.has("--uninstall")) {
        return Some(Bypass {
            rule: rules::REMOVE_HOOK,
            harm: "would remove the git hooks".to_owned(),
        });
    }
    if call.is("gh") && after_words(&call.args, "pr merge").is_some() && call.has("--admin") {
        return Some(Bypass {
            rule: rules::ADMIN_MERGE,
            harm: "would merge past the branch's required checks".to_owned(),
        });
    }
    if call.is("npm pnpm yarn lerna") && call.has("--no-commit-hooks") {
        return Some(Bypass::by_way_of(rules::NO_VERIFY, "--no-commit-hooks"));
    }
    if call.is("npm pnpm yarn") && call.has("version") {
        return by_variable(call);
    }
    None
}

pub(super) fn unsets_hooks_path(call: &Call) -> bool {
    GitCall::parse(call, &["config"]).is_some_and(|git| {
        let unsets = git.options.has("--unset --unset-all") || git.action() == "unset";
        unsets && call.args.iter().any(|arg| names_hooks_path(&arg.text))
    })
}

fn by_config(call: &Call, git: &GitCall) -> Option<Bypass> {
    let hooks_path = Bypass::by_way_of(rules::HOOKS_PATH, "core.hooksPath");
    if unsets_hooks_path(call) {
        return Some(hooks_path);
    }
    let [.., key, value] = git.options.operands.as_slice() else {
        return None;
    };
    if names_hooks_path(&key.text) && !holds_hooks(git, &value.text) {
        return Some(hooks_path);
    }
    if key.text.starts_with("alias.") && value.text.contains("--no-verify") {
        return Some(Bypass::by_way_of(rules::NO_VERIFY, "an alias"));
    }
    None
}

fn by_options(call: &Call, git: &GitCall) -> Option<Bypass> {
    let options = &git.options;
    if options.has("--dry-run --abort") {
        return None;
    }
    let has_short_form = matches!(git.verb, "commit" | "am") && options.has("-n");
    if has_short_form || options.has_start_of("--no-verify", SHORTEST_NO_VERIFY) {
        return Some(Bypass::by_way_of(rules::NO_VERIFY, "--no-verify"));
    }
    let mut settings = git.global.values("-c --config-env");
    let mut variables = call.variables();
    if settings.any(|setting| points_away_from_hooks(git, &setting.text))
        || variables.any(|(name, value)| name.starts_with("GIT_CONFIG") && names_hooks_path(value))
    {
        return Some(Bypass::by_way_of(rules::HOOKS_PATH, "core.hooksPath"));
    }
    by_variable(call)
}

fn by_variable(call: &Call) -> Option<Bypass> {
    let name = first_switch(call.variables())?;
    Some(Bypass::by_way_of(rules::SKIP_VARIABLE, name))
}

/// The name of the first variable that switches a hook manager off.
pub(super) fn first_switch<'a>(
    variables: impl Iterator<Item = (&'a str, &'a str)>,
) -> Option<&'a str> {
    for (name, value) in variables {
        let is_set = !matches!(value, "" | "0") && Arg::new(value).is_known();
        if (ON_SWITCHES.contains(&name) && matches!(value, "0" | "false"))
            || (OFF_SWITCHES.contains(&name) && is_set)
        {
            return Some(name);
        }
    }
    None
}

fn names_hooks_path(text: &str) -> bool {
    text.to_ascii_lowercase().contains("core.hookspath")
}

fn points_away_from_hooks(git: &GitCall, setting: &str) -> bool {
    let (key, folder) = setting.split_once('=').unwrap_or((setting, ""));
    names_hooks_path(key) && !holds_hooks(git, folder)
}

/// Pointing git at the project's own hooks is how they are installed.
fn holds_hooks(git: &GitCall, folder: &str) -> bool {
    let plain = folder.trim_start_matches("./").trim_end_matches('/');
    let path = crate::shell::join_path(&git.folder(), folder);
    USUAL_FOLDERS.contains(&plain) || (!folder.is_empty() && has_hooks(&paths::native(&path)))
}
