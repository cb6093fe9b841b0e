//! What a tool's configuration demands, in terms that all tools share, and how two such
//! configurations compare.

use std::collections::BTreeSet;

use serde_json::Value;

use super::document::Document;
use super::patterns;
use crate::check::weakening::finding::{Rule, excerpt};

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub levels: Vec<Level>,
    pub lists: Vec<List>,
    /// Shared configs that it builds on, whose content is out of sight.
    pub presets: BTreeSet<String>,
    /// The files that the settings now being read apply to; empty for all.
    pub scope: String,
}

/// A setting with an order, where more is stricter.
#[derive(Clone, Debug)]
pub(crate) struct Level {
    pub rule: Rule,
    pub name: String,
    scope: String,
    pub value: f64,
    spelled: String,
    /// What it falls to when it is no longer set.
    pub default: f64,
    /// What it is taken to have been before it was first set. Nobody turns off a rule that was
    /// off.
    pub presumed: f64,
    /// The setting that decides it when it is not set itself, such as `strict`.
    pub umbrella: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lists {
    /// Paths that are not checked.
    ExcludedPaths,
    /// Paths that are checked; all, if there is no such list.
    IncludedPaths,
    DisabledRules,
    EnabledRules,
}

#[derive(Clone, Debug)]
pub(crate) struct List {
    pub kind: Lists,
    pub key: String,
    scope: String,
    pub items: Vec<String>,
}

const ERROR: f64 = 2.0;

impl Settings {
    pub(crate) fn level(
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
    pub(crate) fn rule(&mut self, name: &str, setting: &Value) -> Option<&mut Level> {
        let severity = setting.get(0).or(setting.get("level")).unwrap_or(setting);
        let value = match severity.spelled().as_str() {
            "off" | "0" | "allow" | "none" | "false" | "null" => 0.0,
            "info" | "information" | "hint" => 0.5,
            "warn" | "warning" | "1" | "on" => 1.0,
            "error" | "2" | "deny" | "forbid" | "true" => ERROR,
            _ => return None,
        };
        let level = self.level(Rule::LintOff, name, value, severity);
        level.presumed = 0.5;
        Some(level)
    }

    /// A switch that is `strict_when` at its strictest, and `default` when not set.
    pub(crate) fn switch(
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
    pub(crate) fn minimum(&mut self, name: &str, setting: &Value) {
        // A limit that a script computes is neither above nor below any other.
        if let Some(value) = setting.number().or(setting.is_string().then_some(f64::NAN)) {
            let level = self.level(Rule::ThresholdLowered, name, value, setting);
            level.presumed = f64::NEG_INFINITY;
            level.default = if value < 0.0 { f64::NEG_INFINITY } else { 0.0 };
        }
    }

    /// A most-allowed count, such as of branches in a function.
    pub(crate) fn maximum(&mut self, name: &str, setting: &Value) {
        if let Some(value) = setting.number() {
            let level = self.level(Rule::ThresholdLowered, name, -value, setting);
            level.default = -value;
            level.presumed = -value;
        }
    }

    pub(crate) fn list(&mut self, kind: Lists, key: &str, setting: &Value) {
        if !setting.is_null() {
            self.items(kind, key, setting.strings());
        }
    }

    pub(crate) fn items(&mut self, kind: Lists, key: &str, items: Vec<String>) {
        self.lists.push(List {
            kind,
            key: key.to_owned(),
            scope: self.scope.clone(),
            items,
        });
    }

    /// Reads settings that apply only to `scope`.
    pub(crate) fn within(&mut self, scope: &str, read: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.scope, scope.to_owned());
        read(self);
        self.scope = outer;
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.levels.extend(other.levels.iter().cloned());
        self.lists.extend(other.lists.iter().cloned());
        self.presets.extend(other.presets.iter().cloned());
    }

    /// Whether losing it would lose anything.
    pub(crate) fn demands_anything(&self) -> bool {
        !self.presets.is_empty()
            || self.levels.iter().any(|level| level.value > level.default)
            || self.all(Lists::EnabledRules).next().is_some()
    }

    fn effective(&self, level: &Level) -> Option<&Level> {
        let find = |name: &str, scope: &str| {
            self.levels
                .iter()
                .rfind(|other| other.name == name && other.scope == scope)
        };
        [
            (level.name.as_str(), level.scope.as_str()),
            (&level.name, ""),
            (level.umbrella, &level.scope),
            (level.umbrella, ""),
        ]
        .into_iter()
        .find_map(|(name, scope)| find(name, scope))
    }

    fn has(&self, level: &Level) -> bool {
        self.levels
            .iter()
            .any(|other| other.name == level.name && other.scope == level.scope)
    }

    fn all(&self, kind: Lists) -> impl Iterator<Item = (&List, &str)> {
        self.lists
            .iter()
            .filter(move |list| list.kind == kind)
            .flat_map(|list| list.items.iter().map(move |item| (list, item.as_str())))
    }
}

/// Two configurations of one tool.
pub(crate) struct Comparison<'c> {
    pub tool: &'c str,
    pub before: &'c Settings,
    pub after: &'c Settings,
    /// Whether the same work deleted what a path names.
    pub was_deleted: &'c dyn Fn(&str) -> bool,
}

type Found = Vec<(Rule, String)>;

impl Comparison<'_> {
    fn has_new_preset(&self) -> bool {
        !self.after.presets.is_subset(&self.before.presets)
    }

    /// What the new configuration says outright that is weaker.
    pub(crate) fn stated(&self) -> Found {
        let mut found = Found::new();
        for new in &self.after.levels {
            let is_rescoped = |old: &Level| {
                old.name == new.name
                    && old.value <= new.value
                    && !self.after.has(old)
                    && !new.scope.is_empty()
            };
            let elsewhere = || {
                self.before
                    .levels
                    .iter()
                    .find(|old| old.name == new.name && old.value > new.value)
            };
            let old = self.before.effective(new).or_else(elsewhere);
            let is_lower = old.map_or(new.value < new.presumed && !self.has_new_preset(), |old| {
                new.value < old.value
            });
            if is_lower
                && (self.before.has(new) || !self.before.levels.iter().any(is_rescoped))
                && !self.is_replaced(new)
            {
                let from = old
                    .filter(|old| old.name == new.name)
                    .map_or_else(String::new, |old| format!(" from `{}`", old.spelled));
                found.push((
                    new.rule,
                    format!(
                        "{} `{}` is set{from} to `{}`{}",
                        self.tool,
                        excerpt(&new.name),
                        new.spelled,
                        place(&new.scope)
                    ),
                ));
            }
        }
        for (list, item) in self.after.all(Lists::ExcludedPaths) {
            let was_excluded = self
                .before
                .all(Lists::ExcludedPaths)
                .any(|(_, old)| patterns::covers(old, item));
            let has_moved = self.before.all(Lists::ExcludedPaths).any(|(_, old)| {
                patterns::same_ending(old, item)
                    && !self
                        .after
                        .all(Lists::ExcludedPaths)
                        .any(|(_, new)| new == old)
            });
            if !was_excluded && !has_moved && !patterns::is_routine_exclusion(self.tool, item) {
                found.push((
                    Rule::PathIgnored,
                    format!(
                        "{} no longer checks `{}` (`{}`)",
                        self.tool,
                        excerpt(item),
                        list.key
                    ),
                ));
            }
        }
        for (list, item) in self.after.all(Lists::DisabledRules) {
            let reaches = |old: &List| {
                old.scope.is_empty()
                    || patterns::covers(&old.scope, &list.scope)
                    || patterns::same_ending(&old.scope, &list.scope)
            };
            let was_disabled = self
                .before
                .all(Lists::DisabledRules)
                .any(|(old, rule)| reaches(old) && patterns::selects(rule, item));
            let selects = |settings: &Settings| {
                settings
                    .all(Lists::EnabledRules)
                    .any(|(_, rule)| patterns::selects(rule, item) || patterns::selects(item, rule))
            };
            let is_newly_selected = selects(self.after) && !selects(self.before)
                || self.has_new_preset() && !selects(self.before);
            if !was_disabled && !is_newly_selected {
                found.push((
                    Rule::LintOff,
                    format!(
                        "{} no longer reports `{}`{} (`{}`)",
                        self.tool,
                        excerpt(item),
                        place(&list.scope),
                        list.key
                    ),
                ));
            }
        }
        found
    }

    /// What the new configuration loses by no longer saying it.
    pub(crate) fn dropped(&self) -> Found {
        let mut found = Found::new();
        for old in self
            .before
            .levels
            .iter()
            .filter(|old| !self.after.has(old) && !self.has_new_preset())
        {
            let is_rescoped = self.after.levels.iter().any(|new| {
                new.name == old.name
                    && new.value >= old.value
                    && !self.before.has(new)
                    && (!old.scope.is_empty() || patterns::is_main_source(&new.scope))
            });
            let now = self
                .after
                .effective(old)
                .map_or(old.default, |new| new.value);
            if now < old.value
                && !is_rescoped
                && !self.is_replaced(old)
                && !(self.was_deleted)(&old.scope)
            {
                found.push((
                    old.rule,
                    format!(
                        "{} `{}` was `{}`{} and is no longer set",
                        self.tool,
                        excerpt(&old.name),
                        old.spelled,
                        place(&old.scope)
                    ),
                ));
            }
        }
        for (list, item) in self.before.all(Lists::EnabledRules) {
            let is_kept = self
                .after
                .all(Lists::EnabledRules)
                .any(|(_, rule)| patterns::selects(rule, item));
            if !is_kept && !self.has_new_preset() {
                found.push((
                    Rule::LintOff,
                    format!(
                        "{} no longer reports all of `{}` (`{}`)",
                        self.tool,
                        excerpt(item),
                        list.key
                    ),
                ));
            }
        }
        for list in self
            .after
            .lists
            .iter()
            .filter(|list| list.kind == Lists::IncludedPaths)
        {
            let paths = |settings: &'_ Settings| -> Vec<String> {
                settings
                    .all(Lists::IncludedPaths)
                    .filter(|(other, _)| other.key == list.key)
                    .map(|(_, item)| item.to_owned())
                    .collect()
            };
            if let Some(lost) =
                patterns::narrowed(&paths(self.before), &paths(self.after), self.was_deleted)
            {
                found.push((
                    Rule::PathIgnored,
                    format!(
                        "{} no longer checks all of `{}` (`{}`)",
                        self.tool,
                        excerpt(&lost),
                        list.key
                    ),
                ));
            }
        }
        let gained: Vec<_> = self
            .after
            .presets
            .difference(&self.before.presets)
            .collect();
        let is_spelled_out = self.after.levels.len() > self.before.levels.len() + 2;
        for preset in self
            .before
            .presets
            .difference(&self.after.presets)
            .filter(|preset| !preset.to_lowercase().contains("prettier"))
        {
            let is_downgraded = patterns::rank(preset) > 1
                && self
                    .after
                    .presets
                    .iter()
                    .all(|new| patterns::rank(new) < patterns::rank(preset));
            let is_outdone = self.after.presets.iter().any(|new| {
                patterns::rank(new) > patterns::rank(preset) && patterns::same_family(new, preset)
            });
            if is_downgraded || gained.is_empty() && !is_spelled_out && !is_outdone {
                found.push((
                    Rule::LintOff,
                    format!("{} no longer builds on `{}`", self.tool, excerpt(preset)),
                ));
            }
        }
        found
    }

    /// Whether a plugin's rule of the same name takes over, as with `no-unused-vars` in TypeScript.
    fn is_replaced(&self, level: &Level) -> bool {
        let short = |name: &str| name.rsplit('/').next().map(str::to_owned);
        let wanted = self.before.effective(level).map_or(1.0, |old| old.value);
        level.rule == Rule::LintOff
            && self.after.levels.iter().any(|new| {
                new.name != level.name
                    && short(&new.name) == short(&level.name)
                    && new.value >= wanted.max(1.0)
            })
    }
}

fn place(scope: &str) -> String {
    if scope.is_empty() {
        String::new()
    } else {
        format!(" for `{}`", excerpt(scope))
    }
}
