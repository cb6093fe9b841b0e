//! All that one of a host's settings files says about hookd: its entries, and the switches that
//! silence it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::{digest, files, paths, text};
use crate::hosts::{Host, OffWhen};
use crate::outcome::Broken;
use crate::project::Project;

const MOST_LISTED: usize = 4;

/// A file that a host reads as settings.
pub(super) struct HostFile {
    pub host: Host,
    /// The path by which the host knows it. That decides its format, whatever a link leads to.
    pub path: PathBuf,
}

impl HostFile {
    /// The settings file that a write to `path` would land in, by its own name or through a link.
    pub(super) fn behind(path: &Path, project: &Project) -> Option<Self> {
        let slashed = paths::slashed(path);
        if let Some(host) = Host::with_hooks().find(|host| host.names_settings_file(&slashed)) {
            return Some(Self {
                host,
                path: path.to_owned(),
            });
        }
        Self::all(project).into_iter().find(|file| {
            // Resolving a path is the costly part, and only these two can lead there.
            let may_lead_there =
                file.path.file_name() == path.file_name() || file.path.is_symlink();
            may_lead_there && paths::real(&file.path) == paths::real(path)
        })
    }

    /// Every host's files, for this project and for the user. Most do not exist.
    pub(super) fn all(project: &Project) -> Vec<Self> {
        Host::with_hooks()
            .flat_map(|host| Self::of_host(host, project))
            .collect()
    }

    pub(super) fn of_host(host: Host, project: &Project) -> Vec<Self> {
        let files = host.settings_files(&project.root).into_iter();
        files.map(|path| Self { host, path }).collect()
    }

    pub(super) fn registration(&self) -> Result<Registration, Broken> {
        Ok(self.registration_in(&files::read_text(&self.path)?.unwrap_or_default()))
    }

    /// What the file would say if it held this text.
    pub(super) fn registration_in(&self, text: &str) -> Registration {
        let text = text::decode(text.as_bytes());
        // A file that does not parse registers nothing, for the host as for hookd.
        let settings: Value = match paths::extension(&paths::slashed(&self.path)).as_str() {
            "js" => return Registration::of_plugin(&text),
            "toml" => toml::from_str(&text).unwrap_or_default(),
            _ => jsonc_parser::parse_to_serde_value(&text, &ParseOptions::default())
                .unwrap_or_default(),
        };
        let mut found = Registration::default();
        found.add_entries(&settings);
        found.add_plugins(&settings);
        found.add_switches(&settings, self.host);
        found
    }

    /// The first off switch, or variable that does the same, whose name is in a text.
    pub(super) fn switch_named_in(&self, text: &str) -> Option<&'static str> {
        let facts = self.host.facts();
        // A word such as `enabled` alone names nothing.
        let telling = facts
            .off_switches
            .iter()
            .flat_map(|switch| switch.pointer.split('/'))
            .filter(|key| key.contains("Hook") || key.starts_with("hooks"));
        let mut names = telling
            .filter(|key| *key != "hooks")
            .chain(facts.off_variables.iter().copied());
        names.find(|name| text.contains(name))
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Registration {
    /// What each entry is for, and a digest of it.
    entries: BTreeSet<(String, String)>,
    switches: BTreeSet<String>,
}

impl Registration {
    pub(super) fn has_entries(&self) -> bool {
        !self.entries.is_empty()
    }

    /// How this falls short of `before`, to follow "would" or "did".
    pub(super) fn loss_from(&self, before: &Self) -> Option<String> {
        let switched: Vec<&String> = self.switches.difference(&before.switches).collect();
        if !switched.is_empty() {
            return Some(format!("set {}", text::list(&switched, MOST_LISTED)));
        }
        let lost: Vec<&String> = before
            .entries
            .difference(&self.entries)
            .map(|(purpose, _)| purpose)
            .collect();
        if lost.is_empty() {
            return None;
        }
        Some(format!(
            "remove or alter hookd's entries for {}",
            text::list(&lost, MOST_LISTED)
        ))
    }

    /// All of a plugin that `init` wrote is hookd's.
    fn of_plugin(code: &str) -> Self {
        let mut found = Self::default();
        if code.contains("hookd") {
            found
                .entries
                .insert(("every event".to_owned(), digest::of(code)));
        }
        found
    }

    fn add_entries(&mut self, settings: &Value) {
        // Some hosts' hook files are the list of events itself.
        for (event, groups) in members(settings.get("hooks").unwrap_or(settings)) {
            for group in groups.as_array().into_iter().flatten() {
                let handlers = match group["hooks"].as_array() {
                    Some(handlers) => handlers.as_slice(),
                    None => std::slice::from_ref(group),
                };
                for handler in handlers {
                    if handler.is_object() && handler.to_string().contains("hookd") {
                        let mut entry = json!([handler, group["matcher"], group["if"]]);
                        entry.sort_all_objects();
                        self.entries
                            .insert((event.clone(), digest::of(entry.to_string())));
                    }
                }
            }
        }
        // Codex runs only the hooks whose approval it has kept.
        for (hook, approval) in members(&settings["hooks"]["state"]) {
            self.entries.insert((
                "an approval".to_owned(),
                digest::of(format!("{hook}{approval}")),
            ));
        }
    }

    fn add_plugins(&mut self, settings: &Value) {
        for (plugin, is_on) in members(&settings["enabledPlugins"]) {
            if !plugin.starts_with("hookd") {
                continue;
            }
            if is_on == false {
                self.switches.insert(format!("{plugin} to false"));
            } else {
                self.entries
                    .insert(("the plugin".to_owned(), plugin.clone()));
            }
        }
    }

    fn add_switches(&mut self, settings: &Value, host: Host) {
        let facts = host.facts();
        for switch in facts.off_switches {
            if switch.is_off_in(settings) == Some(true) {
                let name = switch.name();
                self.switches.insert(match switch.when {
                    OffWhen::True => format!("{name} to true"),
                    OffWhen::False => format!("{name} to false"),
                    OffWhen::Lists(_) => format!("hookd as disabled in {name}"),
                });
            }
        }
        for (name, value) in members(&settings["env"]) {
            let lowers_hookd = name.starts_with("HOOKD_") && value != "strict";
            if lowers_hookd || facts.off_variables.contains(&name.as_str()) {
                self.switches.insert(format!("{name} to {value}"));
            }
        }
    }
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}
