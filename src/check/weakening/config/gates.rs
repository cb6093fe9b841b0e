//! Scripts, targets and CI jobs, each reduced to the checks that it runs.

use super::command::{self, CheckRun, Purpose};
use crate::base::glob::wildcard_matches;
use crate::check::weakening::finding::excerpt;
use crate::project::programs::TaskRequest;
use crate::project::scripts;
use crate::shell::{Arg, Call};

/// Bounds scripts that start each other.
const MAX_DEPTH: usize = 5;
const MAX_EXPANSIONS: usize = 500;

/// Something that a person or CI starts to get a verdict.
#[derive(Clone, Debug, Default)]
pub(super) struct Gate {
    pub path: String,
    pub name: String,
    /// What the name of a script says that it is for. A pipeline has none.
    pub purpose: Option<Purpose>,
    pub runs: Vec<CheckRun>,
    /// Programs that it starts and that are not known, any of which could be a check.
    pub unknown: Vec<String>,
    /// Only the default options of a tool, which starts nothing itself.
    pub is_options: bool,
    /// A build may drop a checker for another tool. It may not ignore one that it runs.
    pub may_change_tools: bool,
}

/// The name and the text of each script in one file.
type Scripts<'s> = &'s [(String, String)];

/// Follows a script into the others that it starts.
struct ScriptWalk<'w> {
    gate: &'w mut Gate,
    scripts: Scripts<'w>,
    depth: usize,
    expansions: usize,
}

impl Gate {
    pub(super) fn new(name: &str, script: &str) -> Self {
        let mut gate = Self {
            name: name.to_owned(),
            ..Self::default()
        };
        gate.add(script, &[]);
        gate
    }

    pub(super) fn neutralise(&mut self, cause: &str) {
        for run in &mut self.runs {
            run.neutralised_by.get_or_insert_with(|| excerpt(cause));
        }
    }

    /// Takes in one step of a pipeline. Of the many unknown programs there, only a computed one
    /// could be any check.
    pub(super) fn append(&mut self, step: Self) {
        self.runs.extend(step.runs);
        self.unknown.extend(
            step.unknown
                .into_iter()
                .filter(|command| command.split(' ').next() == Some("$")),
        );
    }

    /// Adds the checks in `script`, and in those of `scripts` that it starts.
    fn add(&mut self, script: &str, scripts: Scripts) {
        let mut walk = ScriptWalk {
            gate: self,
            scripts,
            depth: 0,
            expansions: 0,
        };
        walk.add_script(script, &[]);
    }
}

impl ScriptWalk<'_> {
    /// `passed` go to the script's last command.
    fn add_script(&mut self, script: &str, passed: &[Arg]) {
        let steps = command::steps(script);
        for (index, step) in steps.iter().enumerate() {
            let known = self.gate.runs.len();
            let mut step = step.clone();
            if index + 1 == steps.len() {
                step.args.extend_from_slice(passed);
            }
            match command::references(&step) {
                Some(request) => self.add_request(&request, script),
                None => self.add_command(&step),
            }
            let carries_on = self.gate.purpose.is_some();
            if self.gate.runs.len() > known
                && let Some(cause) = command::neutraliser(script, &steps, index, carries_on)
            {
                for run in &mut self.gate.runs[known..] {
                    run.neutralised_by = Some(cause.clone());
                }
            }
        }
    }

    fn add_request(&mut self, request: &TaskRequest, caller: &str) {
        for name in &request.names {
            let mut meant = self
                .scripts
                .iter()
                .filter(|(other, text)| wildcard_matches(name, other) && text != caller)
                .peekable();
            if !Arg::new(name).is_known() {
                self.gate.unknown.push("$".to_owned());
            } else if meant.peek().is_none()
                && let Some(purpose) = command::purpose_of_name(name)
            {
                let passed = command::spelled(&request.arguments);
                self.gate.runs.push(CheckRun::new(name, purpose, &passed));
            }
            if self.depth >= MAX_DEPTH || self.expansions >= MAX_EXPANSIONS {
                continue;
            }
            self.depth += 1;
            for (_, inner) in meant {
                self.expansions += 1;
                self.add_script(inner, &request.arguments);
            }
            self.depth -= 1;
        }
    }

    fn add_command(&mut self, step: &Call) {
        if let Some(mut run) = CheckRun::from_call(step) {
            // A launcher such as nyc has limits of its own.
            if let Some(launcher) = step.wrappers().find(|it| it.is("nyc") || it.is("c8")) {
                let own = launcher.args.iter().take_while(|it| it.text != step.typed);
                run.arguments.extend(own.map(Arg::display));
            }
            run.inherit(|name| Some(step.variables().find(|(set, _)| *set == name)?.1));
            self.gate.runs.push(run);
        } else if Arg::new(&step.typed).is_opaque() {
            self.gate
                .unknown
                .push(format!("$ {}", step.words().join(" ")));
        } else if !command::is_inert(step) {
            self.gate.unknown.push(step.words().join(" "));
        }
    }
}

/// The scripts whose names say that they check something.
pub(super) fn from_scripts(noun: &str, scripts: Scripts) -> Vec<Gate> {
    let mut gates = Vec::new();
    for (name, script) in scripts {
        let purpose = command::purpose_of_name(name);
        let is_build = name == "build";
        let runs_before_tests = name.starts_with("pre") && name.contains("test");
        if purpose.is_some() || is_build || runs_before_tests {
            let mut gate = Gate {
                may_change_tools: is_build,
                name: format!("{noun} `{}`", excerpt(name)),
                purpose,
                ..Gate::default()
            };
            gate.add(script, scripts);
            gates.push(gate);
        }
    }
    gates
}

/// Rewrites the line prefixes of tox as shell: `-` ignores a failure.
pub(super) fn without_prefixes(recipe: &str) -> String {
    let recipe = recipe.replace("\\\n", " ");
    let lines: Vec<String> = recipe.lines().map(scripts::without_prefixes).collect();
    lines.join("\n")
}
