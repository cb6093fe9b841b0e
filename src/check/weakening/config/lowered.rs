//! How two configurations of one tool compare.

use super::lowering::{Deletions, Lowering};
use super::patterns;
use super::settings::ListKind::{DisabledRules, EnabledRules, ExcludedPaths, IncludedPaths};
use super::settings::{Level, List, Settings, WARNING};
use crate::base::paths;
use crate::check::weakening::finding::{Rule, excerpt};

/// A preset that gives way to more new settings than this has been written out.
const FEW_SETTINGS: usize = 2;

pub(super) struct SettingsChange<'c> {
    pub tool: &'c str,
    pub before: &'c Settings,
    pub after: &'c Settings,
    pub deletions: Deletions<'c>,
}

impl SettingsChange<'_> {
    /// What the new configuration says outright that is weaker.
    pub(super) fn stated(&self) -> Vec<Lowering> {
        let levels = self
            .after
            .levels
            .iter()
            .filter_map(|new| self.lowered_level(new));
        let paths = self
            .after
            .all(ExcludedPaths)
            .filter_map(|(list, path)| self.new_exclusion(list, path));
        let rules = self
            .after
            .all(DisabledRules)
            .filter_map(|(list, rule)| self.newly_disabled(list, rule));
        levels.chain(paths).chain(rules).collect()
    }

    /// What the new configuration loses by not saying it any more.
    pub(super) fn dropped(&self) -> Vec<Lowering> {
        let levels = self
            .before
            .levels
            .iter()
            .filter_map(|old| self.dropped_level(old));
        let rules = self
            .before
            .all(EnabledRules)
            .filter_map(|(list, rule)| self.dropped_rule(list, rule));
        let paths = self
            .after
            .lists
            .iter()
            .filter_map(|list| self.dropped_path(list));
        let presets = self.before.presets.difference(&self.after.presets);
        let presets = presets.filter_map(|preset| self.dropped_preset(preset));
        levels.chain(rules).chain(paths).chain(presets).collect()
    }

    fn has_new_preset(&self) -> bool {
        !self.after.presets.is_subset(&self.before.presets)
    }

    fn preset_doubt(&self) -> Option<&'static str> {
        self.has_new_preset().then_some("a new preset may set it")
    }

    fn lowering(&self, rule: Rule, detail: &str) -> Lowering {
        Lowering::new(rule, format!("{} {detail}", self.tool))
    }

    fn lowered_level(&self, new: &Level) -> Option<Lowering> {
        let mut namesakes = self.before.levels.iter().filter(|old| old.name == new.name);
        let higher_elsewhere = namesakes.clone().find(|old| old.value > new.value);
        let old = self.before.effective(new).or(higher_elsewhere);
        let is_lower = match old {
            Some(old) => new.value < old.value,
            // Opting out of a part of a new preset loses nothing.
            None => new.value < new.presumed && !self.has_new_preset(),
        };
        let is_rescoped = !self.before.has(new)
            && !new.scope.is_empty()
            && namesakes.any(|old| old.value <= new.value && !self.after.has(old));
        if !is_lower || is_rescoped || self.is_replaced(new) {
            return None;
        }
        let from = match old {
            Some(old) if old.name == new.name => format!(" from `{}`", old.spelled),
            _ => String::new(),
        };
        let name = excerpt(&new.name);
        let detail = format!(
            "`{name}` is set{from} to `{}`{}",
            new.spelled,
            place(&new.scope)
        );
        Some(self.lowering(new.rule, &detail))
    }

    fn new_exclusion(&self, list: &List, path: &str) -> Option<Lowering> {
        for (_, old) in self.before.all(ExcludedPaths) {
            let has_moved = patterns::same_ending(old, path)
                && !self.after.all(ExcludedPaths).any(|(_, new)| new == old);
            if has_moved || patterns::covers(old, path) {
                return None;
            }
        }
        let detail = format!("no longer checks `{}` (`{}`)", excerpt(path), list.key);
        Some(
            self.lowering(Rule::PathIgnored, &detail)
                .excluding(self.tool, path),
        )
    }

    fn newly_disabled(&self, list: &List, rule: &str) -> Option<Lowering> {
        let was_disabled = self.before.all(DisabledRules).any(|(old, old_rule)| {
            let reaches_here = old.scope.is_empty()
                || patterns::covers(&old.scope, &list.scope)
                || patterns::same_ending(&old.scope, &list.scope);
            reaches_here && patterns::selects(old_rule, rule)
        });
        let is_newly_selected = !self.before.enables_part_of(rule)
            && (self.after.enables_part_of(rule) || self.has_new_preset());
        if was_disabled || is_newly_selected {
            return None;
        }
        let detail = format!(
            "no longer reports `{}`{} (`{}`)",
            excerpt(rule),
            place(&list.scope),
            list.key
        );
        Some(self.lowering(Rule::LintOff, &detail))
    }

    fn dropped_level(&self, old: &Level) -> Option<Lowering> {
        if self.after.has(old) {
            return None;
        }
        let is_rescoped = self.after.levels.iter().any(|new| {
            new.name == old.name
                && new.value >= old.value
                && !self.before.has(new)
                && (!old.scope.is_empty() || patterns::is_main_source(&new.scope))
        });
        let is_lower = self
            .after
            .effective(old)
            .map_or(old.default, |new| new.value)
            < old.value;
        if !is_lower || is_rescoped || self.is_replaced(old) || self.deletions.include(&old.scope) {
            return None;
        }
        let name = excerpt(&old.name);
        let detail = format!(
            "`{name}` was `{}`{} and is no longer set",
            old.spelled,
            place(&old.scope)
        );
        Some(
            self.lowering(old.rule, &detail)
                .doubted(self.preset_doubt()),
        )
    }

    fn dropped_rule(&self, list: &List, rule: &str) -> Option<Lowering> {
        if self
            .after
            .all(EnabledRules)
            .any(|(_, kept)| patterns::selects(kept, rule))
        {
            return None;
        }
        let detail = format!(
            "no longer reports all of `{}` (`{}`)",
            excerpt(rule),
            list.key
        );
        Some(
            self.lowering(Rule::LintOff, &detail)
                .doubted(self.preset_doubt()),
        )
    }

    fn dropped_path(&self, list: &List) -> Option<Lowering> {
        if list.kind != IncludedPaths {
            return None;
        }
        let before = self.before.included_paths(&list.key);
        let after = self.after.included_paths(&list.key);
        if before.is_empty() {
            let lists_single_tests =
                !after.is_empty() && after.iter().all(|it| patterns::names_a_test(it));
            let detail = format!("no longer checks all of the tests (`{}`)", list.key);
            return lists_single_tests.then(|| self.lowering(Rule::PathIgnored, &detail));
        }
        let lost = patterns::lost_paths(&before, &after)
            .into_iter()
            .find(|it| !self.deletions.include(it))?;
        let detail = format!(
            "no longer checks all of `{}` (`{}`)",
            excerpt(lost),
            list.key
        );
        Some(
            self.lowering(Rule::PathIgnored, &detail)
                .dropping(lost, &after),
        )
    }

    fn dropped_preset(&self, preset: &str) -> Option<Lowering> {
        // It only switches rules off.
        if preset.to_lowercase().contains("prettier") {
            return None;
        }
        let rank = patterns::rank(preset);
        let kept = &self.after.presets;
        let is_downgraded = rank > 0 && kept.iter().all(|new| patterns::rank(new) < rank);
        let is_outdone = kept
            .iter()
            .any(|new| patterns::rank(new) > rank && patterns::same_family(new, preset));
        let is_spelled_out = self.after.levels.len() > self.before.levels.len() + FEW_SETTINGS;
        if !is_downgraded && (self.has_new_preset() || is_spelled_out || is_outdone) {
            return None;
        }
        Some(self.lowering(
            Rule::LintOff,
            &format!("no longer builds on `{}`", excerpt(preset)),
        ))
    }

    /// Whether a plugin's rule of the same name takes over, as with `no-unused-vars` in TypeScript.
    fn is_replaced(&self, level: &Level) -> bool {
        let wanted = self
            .before
            .effective(level)
            .map_or(WARNING, |old| old.value.max(WARNING));
        let mut others = self
            .after
            .levels
            .iter()
            .filter(|new| new.name != level.name);
        level.rule == Rule::LintOff
            && others.any(|new| {
                paths::name(&new.name) == paths::name(&level.name) && new.value >= wanted
            })
    }
}

fn place(scope: &str) -> String {
    if scope.is_empty() {
        return String::new();
    }
    format!(" for `{}`", excerpt(scope))
}
