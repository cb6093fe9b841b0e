//! Whether one policy checks less than another, and the stricter of two.

use serde_json::Value;

use super::{Hook, Policy, words};
use crate::base::{clock, text};

impl Policy {
    /// Each way in which this policy checks less than `before`, with the new value. Empty if there
    /// is none.
    pub(crate) fn lowered_from(&self, before: &Self) -> Vec<String> {
        let mut lowered = Vec::new();
        let weaker = self.strength < before.strength;
        if weaker {
            lowered.push(format!(
                "the profile is `{}`, down from `{}`",
                self.profile, before.profile
            ));
        }
        for old in before.hooks.iter().filter(|hook| hook.active) {
            match self.hook(&old.id) {
                Some(new) if new.active => {
                    if let Some(how) = new.lowered_from(old) {
                        lowered.push(format!("`{}` {how}", old.id));
                    }
                }
                // It went with the profile, which has been named.
                Some(new) if weaker && new.switched_by.is_none() => {}
                _ => lowered.push(format!("`{}` is off", old.id)),
            }
        }
        let names: Vec<_> = self
            .lost_gate_steps(before)
            .map(|step| step["name"].as_str().unwrap_or("a step"))
            .collect();
        if !names.is_empty() {
            lowered.push(format!(
                "the gate lost or changed: {}",
                text::list(&names, 5)
            ));
        }
        lowered
    }

    /// The commands that this policy's config would run and that of `before` would not.
    pub(crate) fn commands_added_to(&self, before: &Self) -> Vec<String> {
        let old = before.commands();
        self.commands()
            .into_iter()
            .filter(|command| !old.contains(command))
            .collect()
    }

    /// This policy, raised to `floor` wherever it checks less.
    pub(crate) fn at_least(mut self, floor: &Self) -> Self {
        if self.strength < floor.strength {
            self.profile = floor.profile.clone();
            self.profile_source = floor.profile_source.clone();
            self.strength = floor.strength;
        }
        for old in floor.hooks.iter().filter(|hook| hook.active) {
            match self.hooks.iter_mut().find(|hook| hook.id == old.id) {
                Some(new) if new.active && new.lowered_from(old).is_none() => {}
                Some(new) => *new = old.clone(),
                None => self.hooks.push(old.clone()),
            }
        }
        if self.lost_gate_steps(floor).next().is_some()
            && let Some(gate) = floor.values.get("gate")
        {
            self.values.insert("gate".to_owned(), gate.clone());
        }
        self
    }

    /// The steps of `before` that this policy does not have as they were.
    fn lost_gate_steps<'a>(&'a self, before: &'a Self) -> impl Iterator<Item = &'a Value> {
        let old = before.gate_steps().iter();
        old.filter(|step| !self.gate_steps().contains(step))
    }

    fn gate_steps(&self) -> &[Value] {
        self.values
            .get("gate")
            .and_then(|gate| gate.get("steps")?.as_array())
            .map_or(&[], Vec::as_slice)
    }

    fn commands(&self) -> Vec<String> {
        let mut found = Vec::new();
        super::schema::visit_commands(&self.values, &mut |command| {
            let command: Vec<_> = command.iter().filter_map(Value::as_str).collect();
            found.push(words::join(&command));
        });
        found
    }
}

impl Hook {
    /// The first thing that `old` protects and this hook does not.
    fn unprotected<'a>(&self, old: &'a Self) -> Option<&'a String> {
        if !old.is_protect() {
            return None;
        }
        extra(&old.files, &self.files)
            .or(extra(&old.branches, &self.branches))
            .or(extra(&old.commands, &self.commands))
    }

    /// The first way in which this hook, though on, checks less than `old`.
    fn lowered_from(&self, old: &Self) -> Option<String> {
        let narrower = !self.is_protect()
            && !self.files.is_empty()
            && (old.files.is_empty() || extra(&old.files, &self.files).is_some());
        if self.own != old.own {
            Some(match &self.own {
                Some(own) if old.own.as_ref().is_some_and(|old| old.run == own.run) => {
                    "starts its command or reads its report in another way".to_owned()
                }
                Some(own) => format!("runs `{}`", words::join(&own.run)),
                None => "runs its built-in check".to_owned(),
            })
        } else if self.action < old.action {
            Some(format!("has the action `{}`", self.action.name()))
        } else if let Some(rule) = extra(&self.allow, &old.allow) {
            Some(format!("allows `{rule}`"))
        } else if let Some(pattern) = extra(&self.exclude, &old.exclude) {
            Some(format!("excludes `{pattern}`"))
        } else if let Some(item) = self.unprotected(old) {
            Some(format!("leaves out `{item}`"))
        } else if narrower {
            Some(format!("checks only {}", text::list(&self.files, 5)))
        } else if let Some(when) = old.when.iter().find(|when| !self.when.contains(when)) {
            Some(format!("no longer runs at `{}`", when.name()))
        } else {
            let shorter = self
                .timeout
                .filter(|&new| new < old.time_limit(old.when[0]));
            shorter.map(|new| format!("has only {} to run", clock::duration(new)))
        }
    }
}

/// The first of `ours` that `theirs` lacks.
fn extra<'a>(ours: &'a [String], theirs: &[String]) -> Option<&'a String> {
    ours.iter().find(|item| !theirs.contains(item))
}
