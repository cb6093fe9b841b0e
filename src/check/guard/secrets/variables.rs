//! The secret variables that a command has: those of hookd's own environment, which the agent's
//! shell shares, and those that it loads from a file.

use super::exposure::{Exposure, Line};
use crate::event::Dialect;
use crate::secret;
use crate::shell::{Arg, Call, Options};

#[derive(Default)]
pub(super) struct SecretVariables {
    loaded: Vec<Exposure>,
}

impl SecretVariables {
    pub(super) fn load(&mut self, exposures: Vec<Exposure>) {
        self.loaded.extend(exposures);
    }

    /// The first secret variable that is a part of a word.
    pub(super) fn in_word(&self, word: &Arg) -> Option<Exposure> {
        word.variables().find_map(|name| self.value_of(name))
    }

    /// What a call that prints variables would show. Nothing for any other call.
    pub(super) fn printed_by(&self, call: &Call) -> Vec<Exposure> {
        match asked_for(call) {
            Some(Asked::Names(names)) => names.iter().filter_map(|it| self.value_of(it)).collect(),
            Some(Asked::Matching(pattern)) => self.listing(call, &pattern),
            None => Vec::new(),
        }
    }

    fn value_of(&self, name: &str) -> Option<Exposure> {
        let is_it =
            |line: &Line| (line.name.as_ref()).is_some_and(|it| it.eq_ignore_ascii_case(name));
        let is_secret = secret::is_secret_name(name)
            || own_lines().any(|line| is_it(&line))
            || self.loaded_lines().any(|line| is_it(&line));
        is_secret.then(|| Exposure::unseen(format!("the value of {name}")))
    }

    fn listing(&self, call: &Call, pattern: &str) -> Vec<Exposure> {
        let mut lines: Vec<Line> = self.loaded_lines().collect();
        if !call.remote {
            lines.extend(own_lines());
        }
        let pattern = pattern.to_ascii_uppercase();
        lines.retain(|line| {
            let name = line.name.as_deref().unwrap_or_default();
            crate::base::glob::wildcard_matches(&pattern, &name.to_ascii_uppercase())
        });
        let mut exposures = Vec::from_iter(Exposure::in_environment(lines));
        if self.loaded.iter().any(|file| file.lines.is_none()) {
            exposures.push(Exposure::unseen("the variables that it has just loaded"));
        }
        exposures
    }

    fn loaded_lines(&self) -> impl Iterator<Item = Line> {
        let lines = self.loaded.iter().flat_map(|it| it.lines.iter().flatten());
        let is_set = |line: &&Line| line.secret.is_some() && line.name.is_some();
        lines.filter(is_set).cloned()
    }
}

fn own_lines() -> impl Iterator<Item = Line> {
    secret::secret_variables().iter().map(|variable| Line {
        text: format!("{}={}", variable.name, variable.value),
        name: Some(variable.name.clone()),
        secret: Some(variable.value.clone()),
    })
}

/// Which variables a call prints.
enum Asked<'a> {
    Names(Vec<&'a str>),
    /// All whose names match a wildcard.
    Matching(String),
}

fn asked_for(call: &Call) -> Option<Asked<'_>> {
    const PROGRAMS: &str = "env printenv set export declare typeset get-childitem get-item";
    if !call.is(PROGRAMS) {
        return None;
    }
    let options = Options::posix(&call.args, "-u --unset");
    let names: Vec<&str> = options.operands.iter().map(|it| it.text.as_str()).collect();
    let all = Asked::Matching("*".to_owned());
    match (call.program.as_str(), names.as_slice()) {
        ("env", _) if options.has("-i --ignore-environment --help --version") => None,
        ("env", _) => names.iter().all(|it| it.contains('=')).then_some(all),
        ("set", []) => call.args.is_empty().then_some(all),
        ("set", [start]) if call.dialect == Dialect::Cmd && !start.contains('=') => {
            Some(Asked::Matching(format!("{start}*")))
        }
        ("printenv" | "export" | "declare" | "typeset", []) if !options.has("-f -F") => Some(all),
        ("printenv", _) => Some(Asked::Names(names)),
        ("declare" | "typeset", _) if options.has("-p") => Some(Asked::Names(names)),
        ("get-childitem" | "get-item", [path, ..]) => {
            let path = path.to_ascii_lowercase();
            match path.strip_prefix("env:")?.trim_start_matches(['\\', '/']) {
                "" => Some(all),
                pattern => Some(Asked::Matching(pattern.to_owned())),
            }
        }
        _ => None,
    }
}

/// `env | grep -i token` looks for credentials, and the agent's shell may have some that hookd's
/// environment lacks.
pub(super) fn sought_in_listing(listing: &Call, search: &Call) -> Option<Exposure> {
    let lists_all = matches!(asked_for(listing), Some(Asked::Matching(_)));
    if !lists_all || Options::posix(&search.args, "").has("-v") {
        return None;
    }
    let texts = search.args.iter().map(|arg| &arg.text);
    let mut words = texts.flat_map(|text| text.split(['|', '\\', '=']));
    let seeks = words.any(|word| secret::is_secret_name(word) || word.eq_ignore_ascii_case("key"));
    seeks.then(|| Exposure::unseen("secret variables. Add `| cut -d= -f1` to see their names"))
}
