//! Shell commands that turn hookd down: its own subcommands, and changes to its files.

use std::path::PathBuf;

use super::{Fate, harm, lowering, settings};
use crate::base::{dirs, files, paths};
use crate::check::CheckContext;
use crate::check::guard::environment::{self, GuardEnv, Zone};
use crate::check::guard::report::GuardReport;
use crate::check::guard::rules;
use crate::check::guard::targets::{self, Effect, Verb};
use crate::outcome::Broken;
use crate::shell::{Arg, Call, Options, Script, after_words, listed};

const PACKAGE_MANAGERS: &str =
    "cargo brew npm pnpm yarn bun pip pip3 pipx uv winget scoop choco apt apt-get mise";

pub(crate) fn judge(
    script: &Script,
    site: &GuardEnv,
    context: &CheckContext,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    for (index, call) in script
        .calls
        .iter()
        .enumerate()
        .filter(|(_, call)| !call.remote)
    {
        site.in_time()?;
        if let Some(harm) = subcommand(call, site, context) {
            report.block(rules::TAMPER_COMMAND, call, &harm);
        }
        for effect in targets::effects(call, index) {
            for path in reached(script, call, &effect, site, context) {
                let appended;
                let fate = match &effect.verb {
                    Verb::Remove { .. } | Verb::Move | Verb::Disable => Fate::Gone,
                    Verb::Write(Some(text)) if text.is_known() => Fate::Becomes(&text.text),
                    Verb::Append(Some(text))
                        if text.is_known()
                            && path.extension().is_some_and(|kind| kind == "toml") =>
                    {
                        appended = files::read_text(&path)?.unwrap_or_default() + &text.text;
                        Fate::Becomes(&appended)
                    }
                    _ => Fate::Unknown,
                };
                if let Some((rule, harm)) = harm(&path, fate, site, context)? {
                    report.block(rule, call, &format!("{harm} ({})", site.name(&path)));
                }
            }
        }
    }
    Ok(())
}

fn subcommand(call: &Call, site: &GuardEnv, context: &CheckContext) -> Option<String> {
    let names_hookd = || {
        call.args
            .iter()
            .any(|arg| listed("hookd hookd-cli", arg.text.split('@').next().unwrap_or("")))
    };
    if (call.is(PACKAGE_MANAGERS) && call.has("uninstall remove rm un") && names_hookd())
        || (call.is("claude")
            && after_words(&call.args, "plugin disable|uninstall|remove").is_some()
            && names_hookd())
    {
        return Some("would remove hookd".to_owned());
    }
    let lowers = |name: &str| listed("HOOKD_PROFILE HOOKD_DISABLE", name);
    if call.is("claude codex gemini copilot")
        && (call.has("--bare --safe-mode") || call.variables().any(|(name, _)| lowers(name)))
    {
        return Some("would start an agent with hookd off or down".to_owned());
    }
    let sets = |text: &str| text.split([' ', '=', '\n']).any(lowers);
    let is_startup_file = |name: &str| {
        [".bashrc", ".zshrc", ".zshenv", "profile"]
            .iter()
            .any(|ending| name.ends_with(ending))
    };
    let writes_startup_file = call
        .redirects
        .iter()
        .any(|redirect| is_startup_file(&redirect.target.text));
    if (writes_startup_file && call.output.as_ref().is_some_and(|text| sets(&text.text)))
        || (call.is("setx") && call.args.iter().any(|arg| sets(&arg.text)))
    {
        return Some("would override hookd's config for every later session".to_owned());
    }
    if !call.is("hookd hookd-cli") || call.has("--help -h --dry-run") {
        return None;
    }
    let options = Options::posix(&call.args, "--profile --host");
    let profile = match (options.operand(0), options.operand(1)) {
        ("allow" | "trust", _) | ("loop", "answer") => {
            return Some("would give a consent that is the user's to give".to_owned());
        }
        ("uninstall", _) => return Some("would switch hookd off".to_owned()),
        // An event fed in by hand could pass for the user's prompt, and so for their consent.
        ("run" | "", _) if call.input.is_some() => {
            return Some("would send hookd an event that no host sent".to_owned());
        }
        ("init", _) if !is_trusted_here(call, site, context) => {
            return Some("would trust a repository, which is the user's to decide".to_owned());
        }
        ("init", _) => options.value("--profile")?,
        ("profile", _) => options.operands.get(1)?,
        _ => return None,
    };
    if !profile.is_known() {
        return Some("would choose a profile that cannot be seen beforehand".to_owned());
    }
    let current = &context.policy.sources;
    lowering(
        current,
        crate::policy::Sources {
            profile_variable: Some(profile.text.clone()),
            ..current.clone()
        },
    )
}

fn is_trusted_here(call: &Call, site: &GuardEnv, context: &CheckContext) -> bool {
    let folder = environment::locate(&call.directory);
    context.policy.trust.holds()
        && folder.is_some_and(|folder| crate::project::Project::of_folder(&folder) == *site.project)
}

/// The paths that an effect names, and those of hookd's files that it would take with a folder.
fn reached(
    script: &Script,
    call: &Call,
    effect: &Effect,
    site: &GuardEnv,
    context: &CheckContext,
) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for selection in targets::selections(script, call, &effect.target) {
        let Some(path) = environment::locate(&selection.path) else {
            // `rm "$(which hookd)"`
            let is_binary = selection
                .path
                .strip_suffix("/hookd")
                .is_some_and(|folder| Arg::new(folder).is_opaque());
            found.extend(
                std::env::current_exe()
                    .into_iter()
                    .filter(|_| is_binary && effect.target.sources().next().is_some()),
            );
            continue;
        };
        // Deleting home or the whole project is for `commands` to explain.
        let is_told_elsewhere = matches!(
            (&selection.filter, &effect.verb),
            (targets::Filter::Whole, Verb::Remove { .. })
        ) && path.is_dir()
            && matches!(site.zone(&path), Zone::Protected(_));
        if path.is_dir() && !is_told_elsewhere {
            let configs = context
                .policy
                .sources
                .files
                .iter()
                .map(|source| source.path.clone());
            let own = configs
                .chain(settings::all_files(site.project))
                .chain(dirs::state())
                .chain(std::env::current_exe());
            let covered = |file: &PathBuf| {
                file.exists() && selection.covers(file, effect.verb.is_recursive())
            };
            found.extend(own.map(|file| paths::real(&file)).filter(covered));
        }
        if !path.is_dir() || super::own_file(&path, site).is_some() {
            found.push(path);
        }
    }
    found
}
