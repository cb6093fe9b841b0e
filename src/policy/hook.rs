//! A hook as the config leaves it: what it is, and whether it is on.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::base::{clock, glob};
use crate::event::Moment;
use crate::outcome::Broken;
use crate::project::{Project, bare_scripts};
use crate::tool::definition::{CanarySpec, Definition};

/// The `check` of a file that names none: the rest of it is a tool's definition.
pub(crate) const TOOL: &str = "tool";

/// A file in `hooks/`. Besides the public keys it has `order`, its place among the hooks of an
/// event, and unless it is a tool, `check`: the module that runs it.
#[derive(Debug, PartialEq, Eq)]
pub struct BuiltIn {
    pub id: &'static str,
    pub description: &'static str,
    pub check: &'static str,
    when: &'static [&'static str],
    strength: &'static str,
    files: &'static [&'static str],
    exclude: &'static [&'static str],
    /// The ids of all its rules, for `allow`. Empty where they are a tool's own.
    pub rules: &'static [&'static str],
    timeout: Option<&'static str>,
    action: Option<&'static str>,
    /// Which of the [`BODIES`] holds the rest of its file, as JSON.
    body: usize,
}

/// A file in `profiles/`.
#[derive(Debug)]
pub struct BuiltInProfile {
    pub name: &'static str,
    pub description: &'static str,
    pub(super) strength: &'static str,
}

include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hook {
    pub id: String,
    pub description: String,
    pub when: Vec<When>,
    pub strength: Strength,
    /// Empty for every file.
    pub files: Vec<String>,
    pub exclude: Vec<String>,
    /// What a user's hook runs. See [`Hook::definition`].
    pub own: Option<Arc<Definition>>,
    pub timeout: Option<Duration>,
    pub action: Response,
    /// Rule ids that do not count.
    pub allow: Vec<String>,
    /// For `protect` alone.
    pub branches: Vec<String>,
    pub commands: Vec<String>,
    /// The canaries that the config gives it. See [`Hook::canaries`].
    pub canary: Option<Vec<CanarySpec>>,
    /// `None` for a user's hook.
    pub built_in: Option<&'static BuiltIn>,
    pub active: bool,
    /// The setting that switched it on or off, where it was not the profile's strength.
    pub switched_by: Option<String>,
}

/// Declares an enum whose variants have names in the config.
macro_rules! named {
    ($(#[$meta:meta])* $type:ident { $($(#[$doc:meta])* $variant:ident = $name:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum $type { $($(#[$doc])* $variant),+ }

        impl $type {
            pub(crate) const NAMES: &[&str] = &[$($name),+];

            pub(crate) fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }

            pub(crate) fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)+ _ => None }
            }
        }
    };
}

named! {
    /// A hook runs when its strength is at or below the profile's. No profile reaches `opt-in`.
    Strength { Minimal = "minimal", Standard = "standard", Strict = "strict", OptIn = "opt-in" }
}

named! {
    When {
        BeforeShell = "before-shell",
        BeforeRead = "before-read",
        BeforeEdit = "before-edit",
        AfterEdit = "after-edit",
        AfterShell = "after-shell",
        Stop = "stop",
        SettingsChange = "settings-change",
    }
}

named! {
    /// What a failure leads to, the mildest first.
    Response { Warn = "warn", Ask = "ask", Block = "block" }
}

impl When {
    pub(crate) fn moment(self) -> Moment {
        match self {
            Self::BeforeShell | Self::BeforeRead | Self::BeforeEdit => Moment::BeforeTool,
            Self::AfterEdit | Self::AfterShell => Moment::AfterTool,
            Self::Stop => Moment::Stop,
            Self::SettingsChange => Moment::SettingsChange,
        }
    }
}

impl Hook {
    /// A user's hook, before any of its keys are set.
    pub(super) fn blank(id: &str) -> Self {
        Self {
            id: id.into(),
            description: String::new(),
            when: vec![When::AfterEdit],
            strength: Strength::Standard,
            files: Vec::new(),
            exclude: Vec::new(),
            own: None,
            timeout: None,
            action: Response::Block,
            allow: Vec::new(),
            branches: Vec::new(),
            commands: Vec::new(),
            canary: None,
            built_in: None,
            active: false,
            switched_by: None,
        }
    }

    /// Whether its `files` are what it forbids, so that none means nothing and not every file.
    pub(super) fn is_protect(&self) -> bool {
        self.built_in
            .is_some_and(|built_in| built_in.id == "protect")
    }

    /// Whether `files` and `exclude` let it see this path, which is relative to the project's root.
    pub(crate) fn covers(&self, path: &str) -> bool {
        (self.files.is_empty() || glob::any(&self.files, path)) && !glob::any(&self.exclude, path)
    }

    /// [`Hook::covers`], for a file that is there: it may be a script with no extension.
    pub(crate) fn takes(&self, project: &Project, name: &str) -> bool {
        if self.covers(name) {
            return true;
        }
        // A definition is read only when it is needed, so it is asked last.
        bare_scripts::usual_name(project, name).is_some_and(|it| self.covers(&it))
            && !glob::any(&self.exclude, name)
            && self
                .definition()
                .and_then(|it| it.tool.as_ref())
                .is_some_and(|it| it.takes_scripts)
    }

    /// How long it may take. The default leaves the event's other hooks their time if this one
    /// hangs.
    pub(crate) fn time_limit(&self, when: When) -> Duration {
        self.timeout.unwrap_or(match when.moment() {
            Moment::Stop => Duration::from_mins(15),
            Moment::AfterTool => Duration::from_mins(1),
            _ => Duration::from_secs(10),
        })
    }

    /// What it runs, if it is a tool or a user's own. A built-in's is parsed when it is first asked
    /// for.
    pub(crate) fn definition(&self) -> Option<&Definition> {
        match self.built_in {
            Some(built_in) => built_in.definition(),
            None => self.own.as_deref(),
        }
    }

    /// Whether it runs a tool or a command. This parses nothing.
    pub(crate) fn has_definition(&self) -> bool {
        self.built_in.is_none_or(|built_in| built_in.check == TOOL)
    }

    pub(crate) fn has_report(&self) -> bool {
        self.definition().is_some_and(|it| it.report.is_some())
    }

    /// A tool's or a command's: the config's, or else those of its file.
    pub(crate) fn canaries(&self) -> &[CanarySpec] {
        match (&self.canary, self.definition()) {
            (Some(canaries), _) => canaries,
            (None, Some(definition)) => &definition.canary,
            (None, None) => &[],
        }
    }

    /// The keys of a built-in's file that only its own module reads.
    pub(crate) fn private<T: DeserializeOwned>(&self) -> Result<T, Broken> {
        serde_json::from_str(self.built_in.map_or("{}", BuiltIn::body))
            .map_err(|error| Broken::bug(format!("its definition is faulty: {error}")))
    }
}

impl BuiltIn {
    pub(crate) fn definition(&self) -> Option<&'static Definition> {
        static PARSED: [OnceLock<Box<Definition>>; BODY_COUNT] =
            [const { OnceLock::new() }; BODY_COUNT];
        if self.check != TOOL {
            return None;
        }
        Some(PARSED[self.body].get_or_init(|| {
            serde_json::from_str(self.body()).expect("the build has read it with the same struct")
        }))
    }

    fn body(&self) -> &'static str {
        &BODIES[BODY_STARTS[self.body]..BODY_STARTS[self.body + 1]]
    }
}

impl From<&'static BuiltIn> for Hook {
    fn from(built_in: &'static BuiltIn) -> Self {
        let owned = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
        Self {
            description: built_in.description.into(),
            when: built_in
                .when
                .iter()
                .filter_map(|name| When::named(name))
                .collect(),
            strength: Strength::named(built_in.strength).unwrap_or(Strength::Minimal),
            files: owned(built_in.files),
            exclude: owned(built_in.exclude),
            timeout: built_in.timeout.and_then(clock::parse_duration),
            action: built_in
                .action
                .and_then(Response::named)
                .unwrap_or(Response::Block),
            built_in: Some(built_in),
            ..Self::blank(built_in.id)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_file_says_what_it_means() {
        for built_in in HOOKS.iter().chain(PARSERS).chain(FORMATTERS) {
            let hook = Hook::from(built_in);
            assert!(!hook.when.is_empty(), "{}: when", hook.id);
            assert!(hook.when.len() == built_in.when.len(), "{}: when", hook.id);
            assert_eq!(hook.strength.name(), built_in.strength);
            assert!(
                built_in
                    .action
                    .is_none_or(|action| action == hook.action.name())
            );
            assert_eq!(
                hook.timeout.is_some(),
                built_in.timeout.is_some(),
                "{}: timeout",
                hook.id
            );
            for pattern in hook.files.iter().chain(&hook.exclude) {
                assert_eq!(glob::check(pattern), Ok(()), "{}", hook.id);
            }
        }
        assert!(
            PROFILES
                .iter()
                .all(|profile| Strength::named(profile.strength).is_some())
        );
    }
}
