//! Finds, for each tool whose config changed in one folder, the settings to compare it with.

use super::fates::GateChange;
use super::formats::{self, ConfigFormat};
use super::gates::Gate;
use super::lowered::SettingsChange;
use super::lowering::{Deletions, Lowering};
use super::patterns;
use super::reading::Reading;
use super::settings::Settings;
use crate::base::paths;
use crate::check::weakening::change::{FileChange, ProjectView};
use crate::check::weakening::finding::Rule;
use crate::outcome::Broken;

const TEST_RUNNERS: [&str; 4] = ["pytest", "jest", "vitest", "mocha"];

pub(super) struct ChangedConfig<'c> {
    pub change: &'c FileChange,
    pub before: Reading,
    pub after: Reading,
}

pub(super) struct Folder<'f> {
    pub path: &'f str,
    pub configs: &'f [ChangedConfig<'f>],
    pub project: &'f dyn ProjectView,
    pub deletions: Deletions<'f>,
}

impl Folder<'_> {
    pub(super) fn compare(&self) -> Result<Vec<Lowering>, Broken> {
        let mut found = Vec::new();
        for config in self.configs {
            let path = &config.change.path;
            for (&tool, after) in &config.after.tools {
                let lowerings = self.compare_tool(config, tool, after)?;
                found.extend(lowerings.into_iter().map(|it| it.in_file(path)));
            }
            for (&tool, before) in &config.before.tools {
                let has_gone = !config.after.tools.contains_key(tool);
                if has_gone && before.demands_anything() && !self.has_heir(config, tool)? {
                    let message = format!("the settings of {tool} are removed");
                    found.push(Lowering::new(Rule::ConfigRemoved, message).in_file(path));
                }
            }
        }
        found.extend(self.compare_gates());
        Ok(found)
    }

    fn compare_gates(&self) -> Vec<Lowering> {
        let mut before = Vec::new();
        let mut after = Vec::new();
        for config in self.configs {
            before.extend(config.before.gates.iter().cloned());
            after.extend(config.after.gates.iter().cloned());
        }
        // First default options are compared with none, if they single a test out.
        if !before.iter().any(|gate| gate.is_options)
            && let Some(first) = after.iter().find(|gate| singles_out_a_test(gate))
        {
            before.push(Gate {
                is_options: true,
                path: first.path.clone(),
                ..Gate::new(&first.name, "pytest")
            });
        }
        let change = GateChange {
            before: &before,
            after: &after,
            has_new_settings: self
                .configs
                .iter()
                .any(|it| it.after.demands() > it.before.demands()),
            deletions: self.deletions,
        };
        change.lowerings()
    }

    /// Whether other settings take over from those of a tool that go.
    fn has_heir(&self, config: &ChangedConfig, tool: &str) -> Result<bool, Broken> {
        for other in self.configs {
            let mut arrived = other
                .after
                .tools
                .keys()
                .filter(|it| !other.before.tools.contains_key(*it));
            if arrived.any(|&new| new == tool || formats::are_rivals(tool, new)) {
                return Ok(true);
            }
        }
        // The files of a tsconfig that goes fall to the nearest one that stays.
        Ok(tool == "tsc" && self.nearest(config, tool)?.is_some())
    }

    fn compare_tool(
        &self,
        config: &ChangedConfig,
        tool: &str,
        after: &Settings,
    ) -> Result<Vec<Lowering>, Broken> {
        let own = config.before.tools.get(tool);
        let left_behind = self
            .configs
            .iter()
            .filter(|it| !it.after.tools.contains_key(tool));
        let moved_here: Vec<&Settings> = left_behind
            .filter_map(|it| it.before.tools.get(tool))
            .collect();
        if own.is_some() || !moved_here.is_empty() {
            let known = Settings::merged(moved_here.into_iter().chain(own));
            let together = Settings::merged(
                self.configs
                    .iter()
                    .filter_map(|it| it.after.tools.get(tool)),
            );
            let mut found = self.change(tool, &known, after).stated();
            found.extend(
                self.change(tool, own.unwrap_or(&known), &together)
                    .dropped(),
            );
            return Ok(found);
        }
        if let Some(outer) = self.overridden(config, tool)? {
            let mut stated = after.clone();
            stated.presets.clear();
            return Ok(self.change(tool, &outer, &stated).stated());
        }
        Ok(self.compare_first_config(tool, after))
    }

    /// A first config lowers nothing, unless it takes a test out of the run.
    fn compare_first_config(&self, tool: &str, after: &Settings) -> Vec<Lowering> {
        let mut old_tools = self.configs.iter().flat_map(|it| it.before.tools.keys());
        if !TEST_RUNNERS.contains(&tool) || old_tools.any(|old| formats::are_rivals(old, tool)) {
            return Vec::new();
        }
        let mut tests_left_out = Settings {
            lists: after.lists.clone(),
            ..Settings::default()
        };
        for list in &mut tests_left_out.lists {
            list.items.retain(|item| patterns::names_a_test(item));
        }
        self.change(tool, &Settings::default(), &tests_left_out)
            .stated()
    }

    fn change<'s>(
        &'s self,
        tool: &'s str,
        before: &'s Settings,
        after: &'s Settings,
    ) -> SettingsChange<'s> {
        SettingsChange {
            tool,
            before,
            after,
            deletions: self.deletions,
        }
    }

    /// The settings that a new config overrides: those beside it, or the nearest above.
    fn overridden(&self, config: &ChangedConfig, tool: &str) -> Result<Option<Settings>, Broken> {
        let name = paths::name(&config.change.path);
        let is_new_package =
            config.change.before.is_none() && matches!(name, "package.json" | "pyproject.toml");
        let is_second_tsconfig = tool == "tsc" && name != "tsconfig.json";
        if is_new_package || is_second_tsconfig {
            return Ok(None);
        }
        self.nearest(config, tool)
    }

    fn nearest(&self, config: &ChangedConfig, tool: &str) -> Result<Option<Settings>, Broken> {
        let mut folder = self.path;
        loop {
            for name in formats::files_of(tool) {
                let path = paths::join(folder, name);
                if path != config.change.path
                    && let Some(settings) = self.old_settings(&path, tool)?
                {
                    return Ok(Some(settings));
                }
            }
            if folder.is_empty() {
                return Ok(None);
            }
            folder = paths::folder(folder);
        }
    }

    fn old_settings(&self, path: &str, tool: &str) -> Result<Option<Settings>, Broken> {
        let text = match self.configs.iter().find(|it| it.change.path == path) {
            Some(changed) => changed.change.before.clone(),
            None => self.project.read(path)?,
        };
        let (Some(format), Some(text)) = (ConfigFormat::from_path(path), text) else {
            return Ok(None);
        };
        match format.read(path, &text) {
            Ok(mut reading) => Ok(reading.tools.remove(tool)),
            // One that does not parse demands nothing.
            Err(_) => Ok(None),
        }
    }
}

fn singles_out_a_test(gate: &Gate) -> bool {
    let mut words = gate.runs.iter().flat_map(|run| &run.arguments);
    gate.is_options
        && words.any(|word| patterns::names_a_test(word.rsplit('=').next().unwrap_or(word)))
}
