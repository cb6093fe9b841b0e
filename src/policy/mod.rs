//! Which hooks are on, and how they are set: the config's layers, resolved.

mod compare;
mod define;
pub(crate) mod edit;
pub(crate) mod hook;
pub(crate) mod key;
mod layer;
mod resolve;
pub(crate) mod schema;
pub(crate) mod sections;
pub(crate) mod sources;
pub(crate) mod trust;
pub(crate) mod words;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub(crate) use self::hook::{Hook, Response, Strength, When};
pub(crate) use self::layer::Problem;
pub(crate) use self::sources::Sources;
pub(crate) use self::trust::Trust;
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;

#[derive(Clone, Debug)]
pub(crate) struct Policy {
    pub profile: String,
    /// The file or variable that chose the profile, if any did.
    pub profile_source: Option<String>,
    /// The name of every profile that could be chosen.
    pub profiles: Vec<String>,
    pub strength: Strength,
    /// Every hook, on or off, in the order in which they run.
    pub hooks: Vec<Hook>,
    /// Mistakes in the config. Each cost only its own key or file.
    pub problems: Vec<Problem>,
    pub sources: Sources,
    pub trust: Trust,
    /// All layers, merged.
    values: Map<String, Value>,
}

impl Policy {
    /// The policy of a project as it is now. It never fails: see [`Policy::problems`].
    pub(crate) fn load(project: &Project, trust: Trust) -> Self {
        Self::load_from(Sources::read(project), trust)
    }

    /// The policy that these texts make. Without trust, the project's own files cannot lower it.
    pub(crate) fn load_from(sources: Sources, trust: Trust) -> Self {
        let floor = sources.without_project().filter(|_| !trust.holds());
        let floor = floor.map(|sources| resolve::policy(sources, trust.clone()));
        let policy = resolve::policy(sources, trust);
        match floor {
            Some(floor) => policy.at_least(&floor),
            None => policy,
        }
    }

    pub(crate) fn hook(&self, id: &str) -> Option<&Hook> {
        self.hooks.iter().find(|hook| hook.id == id)
    }

    /// Whether a built-in hook is on, and no hook of the user's has taken its place.
    pub(crate) fn is_built_in_active(&self, id: &str) -> bool {
        self.hook(id)
            .is_some_and(|hook| hook.active && hook.built_in.is_some())
    }

    /// The profile that `name` spells in some letter case, or the message that offers the nearest.
    pub(crate) fn profile_named(&self, name: &str) -> Result<String, String> {
        layer::known("profile", name, self.profiles.iter().map(String::as_str)).map(str::to_owned)
    }

    /// The hooks that are on and run at this point.
    pub(crate) fn active(&self, when: When) -> impl Iterator<Item = &Hook> {
        self.hooks
            .iter()
            .filter(move |hook| hook.active && hook.when.contains(&when))
    }

    /// A feature's table, such as `gate`, with only its valid keys. An absent table is an empty
    /// one.
    pub(crate) fn section<T: DeserializeOwned>(&self, name: &str) -> Result<T, Broken> {
        let table = self
            .values
            .get(name)
            .cloned()
            .unwrap_or_else(|| Value::Object(Map::new()));
        serde_json::from_value(table).map_err(|error| {
            Broken::new(
                BrokenKind::Config,
                format!("`[{name}]` in the config is not usable: {error}"),
                FIX_CONFIG,
            )
        })
    }

    /// [`Policy::section`], unless a mistake may have cost it a key: for a table in which what is
    /// lost would pass.
    pub(crate) fn whole_section<T: DeserializeOwned>(&self, name: &str) -> Result<T, Broken> {
        let within = |problem: &&Problem| {
            problem.key.is_empty() || problem.key.split('.').next() == Some(name)
        };
        match self.problems.iter().find(within) {
            Some(problem) => Err(Broken::new(
                BrokenKind::Config,
                problem.to_string(),
                FIX_CONFIG,
            )),
            None => self.section(name),
        }
    }
}

/// The remedy for any [`Problem`].
pub(crate) const FIX_CONFIG: &str = "Correct the config; `hookd status` lists every mistake in it.";

#[cfg(test)]
mod tests;
