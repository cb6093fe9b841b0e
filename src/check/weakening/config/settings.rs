//! What a tool's configuration demands, in terms that all tools share.

use std::collections::BTreeSet;

use serde_json::Value;

use super::document::Document;
use super::patterns;
use crate::check::weakening::finding::{Rule, excerpt};

#[derive(Clone, Debug, Default)]
pub(super) struct Settings {
    pub levels: Vec<Level>,
    pub lists: Vec<List>,
    /// Shared configs that it builds on, whose content is out of sight.
    pub presets: BTreeSet<String>,
    /// The files that the settings now being read apply to; empty for all.
    pub scope: String,
}

/// A setting with an order, where more is stricter.
#[derive(Clone, Debug)]
pub(super) struct Level {
    pub rule: Rule,
    pub name: String,
    pub scope: String,
    pub value: f64,
    pub spelled: String,
    /// What it falls to when it is no longer set.
    pub default: f64,
    /// What it is taken to have been before it was first set. Nobody turns off a rule that was
    /// off.
    pub presumed: f64,
    /// The setting that decides it when it is not set itself, such as `strict`.
    pub umbrella: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ListKind {
    /// Paths that are not checked.
    ExcludedPaths,
    /// Paths that are checked; all, if there is no such list.
    IncludedPaths,
    DisabledRules,
    EnabledRules,
}

#[derive(Clone, Debug)]
pub(super) struct List {
    pub kind: ListKind,
    pub key: String,
    pub scope: String,
    pub items: Vec<String>,
}

/// The severities of a lint rule.
const OFF: f64 = 0.0;
const HINT: f64 = 0.5;
pub(super) const WARNING: f64 = 1.0;
const ERROR: f64 = 2.0;

impl Settings {
    pub(super) fn level(
        &mut self,
        rule: Rule,
        name: &str,
        value: f64,
        spelled: &Value,
    ) -> &mut Level {
        self.levels
            .retain(|level| level.name != name || level.scope != self.scope);
        let name = name.to_owned();
        let scope = self.scope.clone();
        let spelled = excerpt(&spelled.spelled());
        self.levels.push(Level {
            rule,
            name,
            scope,
            value,
            spelled,
            default: 0.0,
            presumed: 0.0,
            umbrella: "",
        });
        self.levels.last_mut().expect("one was just added")
    }

    /// A lint rule's severity, alone, first in a list, or under `level`.
    pub(super) fn rule(&mut self, name: &str, setting: &Value) -> Option<&mut Level> {
        let severity = setting.get(0).or(setting.get("level")).unwrap_or(setting);
        let value = match severity.spelled().as_str() {
            "off" | "0" | "allow" | "none" | "false" | "null" => OFF,
            "info" | "information" | "hint" => HINT,
            "warn" | "warning" | "1" | "on" => WARNING,
            "error" | "2" | "deny" | "forbid" | "true" => ERROR,
            _ => return None,
        };
        let level = self.level(Rule::LintOff, name, value, severity);
        level.presumed = HINT;
        Some(level)
    }

    /// A switch that is `strict_when` at its strictest, and `default` when not set.
    pub(super) fn switch(
        &mut self,
        name: &str,
        setting: &Value,
        strict_when: bool,
        default: bool,
    ) -> Option<&mut Level> {
        let rank = |value: bool| f64::from(u8::from(value == strict_when));
        let level = self.level(Rule::StrictOff, name, rank(setting.flag()?), setting);
        level.default = rank(default);
        level.presumed = rank(default);
        Some(level)
    }

    /// A least share, such as of covered lines. Jest writes a most-uncovered count as a negative.
    pub(super) fn minimum(&mut self, name: &str, setting: &Value) {
        // A limit that a script computes is neither above nor below any other.
        if let Some(value) = setting.number().or(setting.is_string().then_some(f64::NAN)) {
            let level = self.level(Rule::ThresholdLowered, name, value, setting);
            level.presumed = f64::NEG_INFINITY;
            level.default = if value < 0.0 { f64::NEG_INFINITY } else { 0.0 };
        }
    }

    /// A most-allowed count, such as of branches in a function.
    pub(super) fn maximum(&mut self, name: &str, setting: &Value) {
        if let Some(value) = setting.number() {
            let level = self.level(Rule::ThresholdLowered, name, -value, setting);
            level.default = -value;
            level.presumed = -value;
        }
    }

    pub(super) fn list(&mut self, kind: ListKind, key: &str, setting: &Value) {
        if !setting.is_null() {
            self.items(kind, key, setting.strings());
        }
    }

    pub(super) fn items(&mut self, kind: ListKind, key: &str, items: Vec<String>) {
        self.lists.push(List {
            kind,
            key: key.to_owned(),
            scope: self.scope.clone(),
            items,
        });
    }

    /// Reads settings that apply only to `scope`.
    pub(super) fn within(&mut self, scope: &str, read: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.scope, scope.to_owned());
        read(self);
        self.scope = outer;
    }

    pub(super) fn merged<'s>(parts: impl Iterator<Item = &'s Self>) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.levels.extend(part.levels.iter().cloned());
            all.lists.extend(part.lists.iter().cloned());
            all.presets.extend(part.presets.iter().cloned());
        }
        all
    }

    /// Whether losing it would lose anything.
    pub(super) fn demands_anything(&self) -> bool {
        !self.presets.is_empty()
            || self.levels.iter().any(|level| level.value > level.default)
            || self.all(ListKind::EnabledRules).next().is_some()
    }

    /// The setting here that decides what `level` does elsewhere.
    pub(super) fn effective(&self, level: &Level) -> Option<&Level> {
        for name in [level.name.as_str(), level.umbrella] {
            for scope in [level.scope.as_str(), ""] {
                let found = self
                    .levels
                    .iter()
                    .rfind(|it| it.name == name && it.scope == scope);
                if found.is_some() {
                    return found;
                }
            }
        }
        None
    }

    pub(super) fn has(&self, level: &Level) -> bool {
        self.levels
            .iter()
            .any(|other| other.name == level.name && other.scope == level.scope)
    }

    pub(super) fn enables_part_of(&self, selector: &str) -> bool {
        let mut enabled = self.all(ListKind::EnabledRules);
        enabled
            .any(|(_, rule)| patterns::selects(rule, selector) || patterns::selects(selector, rule))
    }

    pub(super) fn included_paths(&self, key: &str) -> Vec<String> {
        let under_key = self
            .all(ListKind::IncludedPaths)
            .filter(|(list, _)| list.key == key);
        under_key.map(|(_, path)| path.to_owned()).collect()
    }

    /// Each item of the lists of one kind, with its list.
    pub(super) fn all(&self, kind: ListKind) -> impl Iterator<Item = (&List, &str)> {
        self.lists
            .iter()
            .filter(move |list| list.kind == kind)
            .flat_map(|list| list.items.iter().map(move |item| (list, item.as_str())))
    }
}
