//! A linter as its file in `hooks/` describes it.

use serde::Deserialize;

use super::driver::{self, Driver};
use crate::base::paths;
use crate::check::CheckContext;
use crate::check::tool::Tool;
use crate::outcome::Broken;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Linter {
    pub tool: Tool,
    driver: driver::Kind,
    /// The rule under which its canaries are rejected.
    pub syntax_rule: String,
    /// Rules about a name that is not used yet, without any plugin's prefix.
    unused_rules: Vec<String>,
    /// With one of these, a project's own script fails on warnings. An empty one stands for every
    /// script.
    #[serde(default)]
    pub strict_flags: Vec<String>,
    /// The flags of a project's own script that hookd passes too. One that ends in `=` takes a
    /// value.
    pub forwarded_flags: Vec<String>,
    canaries: Vec<CanarySpec>,
}

/// A text that does not parse, whatever rules are on, and its twin that does.
#[derive(Deserialize)]
pub(crate) struct CanarySpec {
    extensions: Vec<String>,
    pub bad: String,
    pub good: String,
}

impl Linter {
    pub(crate) fn of(context: &CheckContext) -> Result<Self, Broken> {
        context.hook.private()
    }

    pub(crate) fn driver(&self) -> &'static dyn Driver {
        self.driver.driver()
    }

    /// The canary that suits a file's type, and its rank: plain code comes before components and
    /// notebooks.
    pub(crate) fn ranked_canary(&self, name: &str) -> Option<(usize, &CanarySpec)> {
        let extension = paths::extension(name);
        self.canaries
            .iter()
            .enumerate()
            .find(|(_, canary)| canary.extensions.contains(&extension))
    }

    /// The canary for a file. A type that the user added to `files` is taken for the linter's main
    /// one.
    pub(crate) fn canary(&self, name: &str) -> &CanarySpec {
        self.ranked_canary(name)
            .map_or(&self.canaries[0], |(_, canary)| canary)
    }

    pub(crate) fn is_about_unused_name(&self, rule: &str) -> bool {
        self.unused_rules
            .iter()
            .any(|unused| unused == paths::name(rule))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::hook::{HOOKS, Hook};

    #[test]
    fn every_linters_file_is_sound_and_has_a_canary() {
        for built_in in HOOKS.iter().filter(|built_in| built_in.check == "lint") {
            let linter: Linter = Hook::from(built_in).private().unwrap();
            assert!(
                linter
                    .canaries
                    .iter()
                    .all(|canary| canary.bad != canary.good)
            );
            assert!(!linter.canaries.is_empty());
        }
    }
}
