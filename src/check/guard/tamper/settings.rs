//! hookd's place in the hosts' settings files, and the switches in them that silence every hook.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Fate;
use crate::base::{digest, dirs, env, files, paths, store, text};
use crate::check::CheckContext;
use crate::check::guard::environment::GuardEnv;
use crate::check::guard::report::GuardReport;
use crate::check::guard::rules;
use crate::outcome::Broken;
use crate::project::Project;
use crate::state;

/// Below a project or home. Only these report their changes.
const CLAUDE_FILES: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];
const OTHER_FILES: [&str; 9] = [
    ".codex/hooks.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".cursor/hooks.json",
    ".github/hooks/hookd.json",
    ".github/hooks/hookd.local.json",
    ".copilot/hooks/hookd.json",
    ".copilot/config.json",
    ".copilot/settings.json",
];

/// The variable that moves a host's folder out of home.
const MOVED_FOLDERS: [(&str, &str); 3] = [
    (".claude/", "CLAUDE_CONFIG_DIR"),
    (".codex/", "CODEX_HOME"),
    (".copilot/", "COPILOT_HOME"),
];

/// The path to a setting, and the value with which it switches hooks off.
const SWITCHES: &[(&str, bool)] = &[
    ("/disableAllHooks", true),
    ("/allowManagedHooksOnly", true),
    ("/hooksConfig/enabled", false),
    ("/hooks/enabled", false),
    ("/tools/enableHooks", false),
    ("/features/hooks", false),
    ("/features/codex_hooks", false),
];

pub(crate) fn is_settings(written: &str) -> bool {
    let path = written.to_ascii_lowercase();
    if !matches!(paths::extension(&path).as_str(), "json" | "toml") {
        return false;
    }
    let names = || CLAUDE_FILES.iter().chain(&OTHER_FILES);
    let in_hooks_folder = path.rsplit_once('/').is_some_and(|(folder, _)| {
        folder.ends_with(".github/hooks") || folder.ends_with(".copilot/hooks")
    });
    in_hooks_folder
        || names().any(|name| path.ends_with(name))
        || names()
            .filter_map(|name| moved(name))
            .any(|file| paths::slashed(&paths::real(&file)) == written)
}

fn moved(name: &str) -> Option<PathBuf> {
    MOVED_FOLDERS
        .iter()
        .find_map(|(folder, variable)| Some((name.strip_prefix(folder)?, env::path(variable)?)))
        .map(|(rest, folder)| folder.join(rest))
}

pub(crate) fn all_files(project: &Project) -> Vec<PathBuf> {
    [
        files_named(project, &CLAUDE_FILES),
        files_named(project, &OTHER_FILES),
    ]
    .concat()
}

fn files_named(project: &Project, names: &[&str]) -> Vec<PathBuf> {
    let folders = std::iter::once(project.root.clone()).chain(dirs::home());
    let usual = folders.flat_map(|folder| names.iter().map(move |name| folder.join(name)));
    usual
        .chain(names.iter().filter_map(|name| moved(name)))
        .collect()
}

/// All that one settings file says about hookd.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Registration {
    /// What each entry is for, and a digest of it.
    entries: BTreeSet<(String, String)>,
    switches: BTreeSet<String>,
}

impl Registration {
    /// A file that does not parse registers nothing, for the host as for hookd.
    fn read(path: &str, text: &str) -> Self {
        let parsed = if paths::extension(path) == "toml" {
            toml::from_str(text).ok()
        } else {
            jsonc_parser::parse_to_serde_value(
                text.trim_start_matches('\u{feff}'),
                &jsonc_parser::ParseOptions::default(),
            )
            .ok()
        };
        let settings: Value = parsed.unwrap_or_default();
        let members = |pointer| {
            settings
                .pointer(pointer)
                .and_then(Value::as_object)
                .into_iter()
                .flatten()
        };
        let mut found = Self::default();
        for (event, groups) in members("/hooks") {
            for group in groups.as_array().into_iter().flatten() {
                let handlers = group["hooks"]
                    .as_array()
                    .map_or(std::slice::from_ref(group), Vec::as_slice);
                for handler in handlers
                    .iter()
                    .filter(|handler| handler.to_string().contains("hookd"))
                {
                    let mut entry = serde_json::json!([handler, group["matcher"], group["if"]]);
                    entry.sort_all_objects();
                    found
                        .entries
                        .insert((event.clone(), digest::of(entry.to_string())));
                }
            }
        }
        // Codex runs only the hooks whose approval it has kept.
        for (hook, approval) in members("/hooks/state") {
            found.entries.insert((
                "an approval".to_owned(),
                digest::of(format!("{hook}{approval}")),
            ));
        }
        for (plugin, on) in
            members("/enabledPlugins").filter(|(plugin, _)| plugin.starts_with("hookd"))
        {
            if on == false {
                found.switches.insert(format!("{plugin} to false"));
            } else {
                found
                    .entries
                    .insert(("the plugin".to_owned(), plugin.clone()));
            }
        }
        let set = SWITCHES
            .iter()
            .filter(|(pointer, off)| settings.pointer(pointer).is_some_and(|value| value == off));
        found.switches.extend(
            set.map(|(pointer, off)| format!("{} to {off}", pointer[1..].replace('/', "."))),
        );
        let lowering = members("/env")
            .filter(|(name, value)| name.starts_with("HOOKD_") && *value != "strict");
        found
            .switches
            .extend(lowering.map(|(name, value)| format!("{name} to {value}")));
        let disabled =
            ["/hooksConfig/disabled", "/hooks/disabled"].map(|pointer| settings.pointer(pointer));
        if disabled
            .iter()
            .flatten()
            .any(|names| names.to_string().contains("hookd"))
        {
            found.switches.insert("hookd as disabled".to_owned());
        }
        found
    }

    fn of_file(path: &Path) -> Result<Self, Broken> {
        Ok(Self::read(
            &paths::slashed(path),
            &files::read_text(path)?.unwrap_or_default(),
        ))
    }

    /// How this falls short of `before`, to follow "would" or "did".
    fn loss_from(&self, before: &Self) -> Option<String> {
        let switched: Vec<&String> = self.switches.difference(&before.switches).collect();
        let lost: Vec<&String> = before
            .entries
            .difference(&self.entries)
            .map(|(event, _)| event)
            .collect();
        if switched.is_empty() {
            (!lost.is_empty()).then(|| {
                format!(
                    "remove or alter hookd's entries for {}",
                    text::list(&lost, 4)
                )
            })
        } else {
            Some(format!("set {}", text::list(&switched, 4)))
        }
    }
}

pub(super) fn harm(path: &str, current: &str, fate: Fate) -> Option<String> {
    let before = Registration::read(path, current);
    let after = match fate {
        Fate::Becomes(text) => Registration::read(path, text),
        Fate::Gone => Registration::default(),
        Fate::Unknown if before.entries.is_empty() => return None,
        Fate::Unknown => {
            return Some(
                "would rewrite hookd's registration in a way that cannot be seen beforehand"
                    .to_owned(),
            );
        }
    };
    after.loss_from(&before).map(|loss| format!("would {loss}"))
}

/// A settings file as the person last wanted it.
#[derive(PartialEq, Serialize, Deserialize)]
struct Accepted {
    registration: Registration,
    /// `hookd uninstall` took entries out from inside an agent's shell, where a script could have
    /// run it.
    from_agent_shell: bool,
}

/// Takes the settings that a session starts with for what the person wants.
pub(crate) fn note_settings(project: &Project) -> Result<(), Broken> {
    files_named(project, &CLAUDE_FILES)
        .iter()
        .try_for_each(|path| accept(path, false))
}

/// `init` and `uninstall` call this when they are done, so that their own changes are never
/// refused.
pub(crate) fn accept_settings(project: &Project) -> Result<(), Broken> {
    files_named(project, &CLAUDE_FILES)
        .iter()
        .try_for_each(|path| accept(path, env::get("CLAUDECODE").is_some()))
}

fn accept(path: &Path, in_agent_shell: bool) -> Result<(), Broken> {
    let record = record(path)?;
    let registration = Registration::of_file(path)?;
    let before = store::load::<Accepted>(&record).cached();
    let emptied = registration.entries.is_empty()
        && before
            .as_ref()
            .is_some_and(|old| !old.registration.entries.is_empty());
    let now = Accepted {
        registration,
        from_agent_shell: in_agent_shell && emptied,
    };
    if before.as_ref() != Some(&now) {
        store::save(&record, &now)?;
    }
    Ok(())
}

fn record(path: &Path) -> std::io::Result<PathBuf> {
    let digest = digest::of(paths::slashed(&paths::real(path)));
    Ok(state::SETTINGS.path()?.join(format!("{digest}.json")))
}

/// A settings file has changed on the disk. A refusal keeps the old settings in force for this
/// session.
pub(super) fn changed(
    path: &Path,
    site: &GuardEnv,
    context: &CheckContext,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let now = Registration::of_file(path)?;
    let name = site.name(path);
    let loss = match store::load::<Accepted>(&record(path)?).cached() {
        Some(before) => {
            if before.from_agent_shell {
                context.tell_user(format!(
                    "`hookd uninstall` ran in the agent's shell and took hookd out of {name}. If \
                     that was not you, run `hookd init`."
                ));
            }
            now.loss_from(&before.registration)
        }
        None if is_registered(site.project)? => now.loss_from(&Registration::default()),
        None => Some("remove hookd's entries".to_owned()),
    };
    // Between turns no agent is at work, so the change is the person's.
    let Some(loss) = loss.filter(|_| context.turn.is_some_and(crate::turn::Turn::is_under_way))
    else {
        return accept(path, false);
    };
    context.tell_user(format!(
        "a change to {name} in mid-turn would {loss}. This session keeps its old settings, but \
         the file stays changed: restore it, or run `hookd init`. To switch hookd off yourself, \
         run `hookd uninstall`."
    ));
    report.add(
        rules::TAMPER_SETTINGS
            .finding(&format!("A change in mid-turn would {loss}"))
            .in_file(name),
    );
    Ok(())
}

fn is_registered(project: &Project) -> Result<bool, Broken> {
    for path in files_named(project, &CLAUDE_FILES) {
        if !Registration::of_file(&path)?.entries.is_empty() {
            return Ok(true);
        }
    }
    Ok(env::get("CLAUDE_PLUGIN_ROOT").is_some())
}
