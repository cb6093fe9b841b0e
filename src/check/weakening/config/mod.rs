//! Compares configs by what they demand. The changed configs of one folder are taken together, so
//! that a setting may move from one file to another.

mod command;
mod document;
mod gates;
mod javascript;
mod kinds;
mod native;
mod options;
mod patterns;
mod pipelines;
mod python;
mod script;
mod settings;

use std::collections::BTreeMap;

use self::gates::Gate;
use self::kinds::Kind;
use self::settings::{Comparison, Settings};
use super::change::{FileChange, Reader};
use super::finding::{Rule, Weakening, excerpt};
use super::judge::Verdict;
use super::paths;
use crate::outcome::Broken;

pub(crate) fn applies_to(path: &str) -> bool {
    Kind::of(path).is_some()
}

/// What one file says.
#[derive(Default)]
struct Reading {
    tools: BTreeMap<&'static str, Settings>,
    gates: Vec<Gate>,
}

impl Reading {
    fn tool(&mut self, name: &'static str) -> &mut Settings {
        self.tools.entry(name).or_default()
    }
}

struct Config<'c> {
    change: &'c FileChange,
    before: Reading,
    after: Reading,
}

pub(crate) fn compare(changes: &[&FileChange], read: Reader) -> Result<Verdict, Broken> {
    let mut verdict = Verdict::default();
    let mut folders: BTreeMap<&str, Vec<Config>> = BTreeMap::new();
    for &change in changes
        .iter()
        .filter(|change| change.before != change.after)
    {
        let Some(kind) = Kind::of(&change.path) else {
            continue;
        };
        let parse = |text: &Option<String>| {
            text.as_ref().map_or_else(
                || Ok(Reading::default()),
                |text| kind.read(&change.path, text),
            )
        };
        match (parse(&change.before), parse(&change.after)) {
            (Ok(before), Ok(after)) => {
                folders
                    .entry(kind.home(&change.path))
                    .or_default()
                    .push(Config {
                        change,
                        before,
                        after,
                    })
            }
            (Ok(_), Err(error)) if change.before.is_some() => verdict
                .unreadable
                .push((change.path.clone(), excerpt(&error.to_string()))),
            // A config that did not parse, or was not there, demanded nothing.
            _ => {}
        }
    }
    for (folder, configs) in &folders {
        let deleted = || {
            changes
                .iter()
                .filter(|change| change.after.is_none())
                .map(|change| change.path.as_str())
        };
        let is_package_gone = !folder.is_empty()
            && configs.iter().all(|config| config.change.after.is_none())
            && deleted().any(|path| patterns::covers(folder, path) && !applies_to(path));
        let has_moved = |config: &Config| {
            config.change.after.is_none()
                && changes
                    .iter()
                    .any(|other| other.before.is_none() && other.after == config.change.before)
        };
        if is_package_gone || configs.iter().all(has_moved) {
            continue;
        }
        let was_deleted = |pattern: &str| {
            let is_specific =
                pattern.contains(char::is_alphabetic) && !pattern.starts_with(['*', '-']);
            let matches = |path: &str| {
                patterns::covers(&paths::join(folder, pattern.trim_start_matches("./")), path)
                    || paths::name(path) == pattern
            };
            is_specific
                && deleted().any(matches)
                && !changes
                    .iter()
                    .any(|change| change.after.is_some() && matches(&change.path))
        };
        let place = Folder {
            path: folder,
            configs,
            read,
            was_deleted: &was_deleted,
        };
        place.compare(&mut verdict.weakenings)?;
    }
    Ok(verdict)
}

struct Folder<'f> {
    path: &'f str,
    configs: &'f [Config<'f>],
    read: Reader<'f>,
    was_deleted: &'f dyn Fn(&str) -> bool,
}

impl Folder<'_> {
    fn compare(&self, found: &mut Vec<Weakening>) -> Result<(), Broken> {
        for config in self.configs {
            for (&tool, after) in &config.after.tools {
                self.compare_tool(config, tool, after, found)?;
            }
            for (&tool, before) in config
                .before
                .tools
                .iter()
                .filter(|(tool, _)| !config.after.tools.contains_key(*tool))
            {
                let has_heir = self
                    .arrivals()
                    .any(|(other, _)| other == tool || kinds::are_rivals(tool, other));
                if before.demands_anything()
                    && !has_heir
                    && !self.is_configured_elsewhere(config, tool)?
                {
                    found.push(Weakening::new(
                        Rule::ConfigRemoved,
                        &config.change.path,
                        None,
                        format!("the settings of {tool} are removed"),
                    ));
                }
            }
        }
        let mut before: Vec<_> = self
            .configs
            .iter()
            .flat_map(|config| config.before.gates.clone())
            .collect();
        let after: Vec<_> = self
            .configs
            .iter()
            .flat_map(|config| config.after.gates.clone())
            .collect();
        // First default options are compared with none, if they single a test out.
        let singles_out = |gate: &&Gate| {
            gate.is_options
                && gate
                    .runs
                    .iter()
                    .flat_map(|run| &run.arguments)
                    .any(|word| patterns::names_a_test(word.rsplit('=').next().unwrap_or(word)))
        };
        if let Some(first) = after
            .iter()
            .find(singles_out)
            .filter(|_| !before.iter().any(|gate| gate.is_options))
        {
            before.push(Gate {
                is_options: true,
                path: first.path.clone(),
                ..Gate::new(&first.name, "pytest")
            });
        }
        let demands = |reading: &Reading| {
            reading
                .tools
                .values()
                .flat_map(|settings| &settings.levels)
                .filter(|level| level.value > level.default)
                .count()
        };
        let has_new_settings = self
            .configs
            .iter()
            .any(|config| demands(&config.after) > demands(&config.before));
        found.extend(
            gates::Comparison {
                before: &before,
                after: &after,
                has_new_settings,
                was_deleted: self.was_deleted,
            }
            .weakenings(),
        );
        Ok(())
    }

    /// The tools whose settings appear in a file that had none for them.
    fn arrivals(&self) -> impl Iterator<Item = (&'static str, &Settings)> {
        self.configs.iter().flat_map(|config| {
            config
                .after
                .tools
                .iter()
                .filter(|(tool, _)| !config.before.tools.contains_key(*tool))
                .map(|(tool, settings)| (*tool, settings))
        })
    }

    fn compare_tool(
        &self,
        config: &Config,
        tool: &'static str,
        after: &Settings,
        found: &mut Vec<Weakening>,
    ) -> Result<(), Broken> {
        let merged = |pick: &dyn Fn(&Config) -> Option<Settings>| {
            self.configs
                .iter()
                .filter_map(pick)
                .reduce(|mut all, more| {
                    all.merge(&more);
                    all
                })
        };
        let compare = |before, after| Comparison {
            tool,
            before,
            after,
            was_deleted: self.was_deleted,
        };
        let left = merged(&|other| {
            other
                .before
                .tools
                .get(tool)
                .filter(|_| !other.after.tools.contains_key(tool))
                .cloned()
        });
        let together =
            merged(&|other| other.after.tools.get(tool).cloned()).unwrap_or_else(|| after.clone());
        let nothing = Settings::default();
        let outer;
        let losses = if let Some(own) = config.before.tools.get(tool) {
            let mut known = left.unwrap_or_default();
            known.merge(own);
            [
                Comparison {
                    tool,
                    before: &known,
                    after,
                    was_deleted: self.was_deleted,
                }
                .stated(),
                compare(own, &together).dropped(),
            ]
            .concat()
        } else if let Some(left) = &left {
            [
                compare(left, after).stated(),
                compare(left, &together).dropped(),
            ]
            .concat()
        } else if let Some(overridden) = self.overridden(config, tool)? {
            outer = overridden;
            let mut stated = after.clone();
            stated.presets.clear();
            Comparison {
                tool,
                before: &outer,
                after: &stated,
                was_deleted: self.was_deleted,
            }
            .stated()
        } else {
            // A first config lowers nothing, unless it takes a test out of the run.
            let runs_tests = matches!(tool, "pytest" | "jest" | "vitest" | "mocha");
            let lists = if runs_tests {
                after.lists.clone()
            } else {
                Vec::new()
            };
            let mut tests_left_out = Settings {
                lists,
                ..Settings::default()
            };
            tests_left_out
                .lists
                .iter_mut()
                .for_each(|list| list.items.retain(|item| patterns::names_a_test(item)));
            let is_migration = self.configs.iter().any(|other| {
                other
                    .before
                    .tools
                    .keys()
                    .any(|old| kinds::are_rivals(old, tool))
            });
            if is_migration {
                Vec::new()
            } else {
                Comparison {
                    tool,
                    before: &nothing,
                    after: &tests_left_out,
                    was_deleted: self.was_deleted,
                }
                .stated()
            }
        };
        found.extend(
            losses
                .into_iter()
                .map(|(rule, message)| Weakening::new(rule, &config.change.path, None, message)),
        );
        Ok(())
    }

    /// The settings that a new config overrides: those beside it, or the nearest above.
    fn overridden(&self, config: &Config, tool: &str) -> Result<Option<Settings>, Broken> {
        // A new package's manifest, or a second tsconfig, starts something new.
        let name = paths::name(&config.change.path);
        if config.change.before.is_none() && matches!(name, "package.json" | "pyproject.toml")
            || tool == "tsc" && name != "tsconfig.json"
        {
            return Ok(None);
        }
        self.nearest(config, tool)
    }

    fn nearest(&self, config: &Config, tool: &str) -> Result<Option<Settings>, Broken> {
        let folders = std::iter::successors(Some(self.path), |folder| {
            (!folder.is_empty()).then(|| paths::folder(folder))
        });
        for folder in folders {
            if let Some(settings) = self.settings_in(folder, config, tool)? {
                return Ok(Some(settings));
            }
        }
        Ok(None)
    }

    fn is_configured_elsewhere(&self, config: &Config, tool: &str) -> Result<bool, Broken> {
        // The files of a tsconfig that goes fall to the nearest one that stays.
        Ok(tool == "tsc" && self.nearest(config, tool)?.is_some())
    }

    fn settings_in(
        &self,
        folder: &str,
        config: &Config,
        tool: &str,
    ) -> Result<Option<Settings>, Broken> {
        for path in kinds::files_of(tool)
            .iter()
            .map(|name| paths::join(folder, name))
            .filter(|path| *path != config.change.path)
        {
            let text = match self.configs.iter().find(|other| other.change.path == path) {
                Some(changed) => changed.change.before.clone(),
                None => (self.read)(&path)?,
            };
            // One that does not parse demands nothing.
            if let Some(Ok(mut reading)) = Kind::of(&path)
                .zip(text)
                .map(|(kind, text)| kind.read(&path, &text))
                && let Some(settings) = reading.tools.remove(tool)
            {
                return Ok(Some(settings));
            }
        }
        Ok(None)
    }
}
