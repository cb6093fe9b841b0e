//! What one config file says, whatever its format.

use std::collections::BTreeMap;

use super::gates::Gate;
use super::settings::Settings;

#[derive(Default)]
pub(super) struct Reading {
    pub tools: BTreeMap<&'static str, Settings>,
    pub gates: Vec<Gate>,
}

impl Reading {
    pub(super) fn tool(&mut self, name: &'static str) -> &mut Settings {
        self.tools.entry(name).or_default()
    }

    /// How many of its settings are stricter than their defaults.
    pub(super) fn demands(&self) -> usize {
        let levels = self.tools.values().flat_map(|settings| &settings.levels);
        levels.filter(|level| level.value > level.default).count()
    }
}
