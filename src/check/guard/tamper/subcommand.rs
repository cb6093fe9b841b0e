//! Commands that turn hookd down by what they start: hookd itself, a package manager or an agent.

use super::harm::lowering;
use crate::base::env;
use crate::check::CheckContext;
use crate::check::guard::environment::{self, GuardEnv};
use crate::hosts::Host;
use crate::policy::Sources;
use crate::project::Project;
use crate::project::programs::Role;
use crate::shell::{Call, Options, after_words};

const OWN_NAMES: [&str; 2] = ["hookd", "hookd-cli"];
const LOWERING_VARIABLES: [&str; 2] = [env::HOOKD_PROFILE, env::HOOKD_DISABLE];
const STARTUP_FILES: [&str; 4] = [".bashrc", ".zshrc", ".zshenv", "profile"];

/// What the call would do, starting with "would".
pub(super) fn harm(call: &Call, site: &GuardEnv, context: &CheckContext) -> Option<String> {
    if removes_hookd(call) {
        return Some("would remove hookd".to_owned());
    }
    if starts_agent_without_hookd(call) {
        return Some("would start an agent with hookd off or down".to_owned());
    }
    if sets_variable_for_good(call) {
        return Some("would override hookd's config for every later session".to_owned());
    }
    if OWN_NAMES.contains(&call.program.as_str()) && !call.has("--help -h --dry-run") {
        return own_subcommand(call, site, context);
    }
    None
}

fn removes_hookd(call: &Call) -> bool {
    let removes_package = Role::ManagesPackages.fits(call) && call.has("uninstall remove rm un");
    let removes_plugin =
        call.is("claude") && after_words(&call.args, "plugin disable|uninstall|remove").is_some();
    let mut names = call
        .args
        .iter()
        .filter_map(|arg| arg.text.split('@').next());
    (removes_package || removes_plugin) && names.any(|name| OWN_NAMES.contains(&name))
}

fn starts_agent_without_hookd(call: &Call) -> bool {
    let mut hosts = Host::with_hooks().map(Host::facts);
    let Some(facts) = hosts.find(|facts| facts.programs.contains(&call.program.as_str())) else {
        return false;
    };
    let arguments: Vec<&str> = call.args.iter().map(|arg| arg.text.as_str()).collect();
    let has_off_arguments = facts.off_arguments.iter().any(|listed| {
        let words: Vec<&str> = listed.split(' ').collect();
        arguments.windows(words.len()).any(|window| window == words)
            || arguments.contains(&words.join("=").as_str())
    });
    let mut variables = call.variables().map(|(name, _)| name);
    has_off_arguments
        || variables
            .any(|name| LOWERING_VARIABLES.contains(&name) || facts.off_variables.contains(&name))
}

fn sets_variable_for_good(call: &Call) -> bool {
    if call.is("setx") {
        return call
            .args
            .iter()
            .any(|arg| names_lowering_variable(&arg.text));
    }
    let mut targets = call.redirects.iter().map(|redirect| &redirect.target.text);
    let writes_startup_file =
        targets.any(|target| STARTUP_FILES.iter().any(|name| target.ends_with(name)));
    writes_startup_file
        && call
            .output
            .as_ref()
            .is_some_and(|printed| names_lowering_variable(&printed.text))
}

fn names_lowering_variable(text: &str) -> bool {
    text.split([' ', '=', '\n']).any(|word| {
        LOWERING_VARIABLES.contains(&word)
            || Host::with_hooks().any(|host| host.facts().off_variables.contains(&word))
    })
}

fn own_subcommand(call: &Call, site: &GuardEnv, context: &CheckContext) -> Option<String> {
    let options = Options::posix(&call.args, "--profile --host");
    let certain_harm = match (options.operand(0), options.operand(1)) {
        ("allow" | "trust", _) | ("loop", "answer") => {
            Some("would give a consent that is the user's to give")
        }
        ("uninstall", _) => Some("would switch hookd off"),
        ("audit", _) if call.has("--run") => {
            Some("would run other people's hooks, which is the user's to decide")
        }
        // An event fed in by hand could pass for the user's prompt, and so for their consent.
        ("run" | "", _) if call.input.is_some() => {
            Some("would send hookd an event that no host sent")
        }
        ("init", _) if !is_trusted_here(call, site, context) => {
            Some("would trust a repository, which is the user's to decide")
        }
        _ => None,
    };
    if let Some(harm) = certain_harm {
        return Some(harm.to_owned());
    }
    let profile = match options.operand(0) {
        "init" => options.value("--profile")?,
        "profile" => options.operands.get(1)?,
        _ => return None,
    };
    if !profile.is_known() {
        return Some("would choose a profile that cannot be seen beforehand".to_owned());
    }
    let current = &context.policy.sources;
    lowering(
        current,
        Sources {
            profile_variable: Some(profile.text.clone()),
            ..current.clone()
        },
    )
}

fn is_trusted_here(call: &Call, site: &GuardEnv, context: &CheckContext) -> bool {
    let folder = environment::locate(&call.directory);
    context.policy.trust.holds()
        && folder.is_some_and(|folder| Project::of_folder(&folder) == *site.project)
}
