//! Scripts, targets and CI jobs that run checks, and whether each check still runs and can fail.

use super::command::{self, Purpose, Run};
use super::options;
use crate::base::glob::wildcard_matches;
use crate::check::weakening::finding::{Rule, Weakening, excerpt};
use crate::project::scripts;
use crate::shell::Arg;

/// Bounds scripts that start each other.
const MAX_DEPTH: usize = 5;
const MAX_EXPANSIONS: usize = 500;

/// Something that a person or CI starts to get a verdict.
#[derive(Clone, Debug, Default)]
pub(crate) struct Gate {
    pub path: String,
    pub name: String,
    /// What the name of a script says that it is for. A pipeline has none.
    pub purpose: Option<Purpose>,
    pub runs: Vec<Run>,
    /// Programs that it starts and that are not known, any of which could be a check.
    pub unknown: Vec<String>,
    /// Only the default options of a tool, which starts nothing itself.
    pub is_options: bool,
    /// A build may drop a checker for another tool. It may not ignore one that it runs.
    pub may_change_tools: bool,
}

type Scripts<'s> = &'s [(String, String)];

impl Gate {
    pub(crate) fn new(name: &str, script: &str) -> Self {
        let mut gate = Self {
            name: name.to_owned(),
            ..Self::default()
        };
        gate.add(script, &[], &[], 0, &mut 0);
        gate
    }

    pub(crate) fn neutralise(&mut self, cause: &str) {
        for run in &mut self.runs {
            run.neutralised_by.get_or_insert_with(|| excerpt(cause));
        }
    }

    /// Takes in one step of a pipeline. Of the many unknown programs there, only a computed one
    /// could be any check.
    pub(crate) fn append(&mut self, step: Self) {
        self.runs.extend(step.runs);
        self.unknown.extend(
            step.unknown
                .into_iter()
                .filter(|command| command.split(' ').next() == Some("$")),
        );
    }

    /// Adds the checks in `script`, following it into the `scripts` that it starts.
    fn add(
        &mut self,
        script: &str,
        passed: &[Arg],
        scripts: Scripts,
        depth: usize,
        expansions: &mut usize,
    ) {
        let steps = command::steps(script);
        for (index, step) in steps.iter().enumerate() {
            let known = self.runs.len();
            let mut step = step.clone();
            if index + 1 == steps.len() {
                step.args.extend_from_slice(passed);
            }
            if let Some(request) = command::references(&step) {
                for name in &request.names {
                    let mut meant = scripts
                        .iter()
                        .filter(|(other, text)| wildcard_matches(name, other) && text != script)
                        .peekable();
                    if !Arg::new(name).is_known() {
                        self.unknown.push("$".to_owned());
                    } else if meant.peek().is_none() {
                        let passed = command::spelled(&request.arguments);
                        self.runs.extend(
                            command::purpose_of_name(name)
                                .map(|purpose| Run::new(name, purpose, &passed)),
                        );
                    }
                    if depth >= MAX_DEPTH || *expansions >= MAX_EXPANSIONS {
                        continue;
                    }
                    for (_, inner) in meant {
                        *expansions += 1;
                        self.add(inner, &request.arguments, scripts, depth + 1, expansions);
                    }
                }
            } else if let Some(mut run) = Run::from_call(&step) {
                // A launcher such as nyc has limits of its own.
                if let Some(launcher) = step.wrappers().find(|it| it.is("nyc") || it.is("c8")) {
                    let own = launcher.args.iter().take_while(|it| it.text != step.typed);
                    run.arguments.extend(own.map(Arg::display));
                }
                run.inherit(|name| Some(step.variables().find(|(set, _)| *set == name)?.1));
                self.runs.push(run);
            } else if Arg::new(&step.typed).is_opaque() {
                self.unknown.push(format!("$ {}", step.words().join(" ")));
            } else if !command::is_inert(&step) {
                self.unknown.push(step.words().join(" "));
            }
            if self.runs.len() > known
                && let Some(cause) =
                    command::neutraliser(script, &steps, index, self.purpose.is_some())
            {
                self.runs[known..]
                    .iter_mut()
                    .for_each(|run| run.neutralised_by = Some(cause.clone()));
            }
        }
    }
}

/// The scripts whose names say that they check something.
pub(crate) fn from_scripts(noun: &str, scripts: Scripts) -> Vec<Gate> {
    let gate = |(name, script): &(String, String)| {
        let mut gate = Gate {
            may_change_tools: name == "build",
            name: format!("{noun} `{}`", excerpt(name)),
            purpose: command::purpose_of_name(name),
            ..Gate::default()
        };
        gate.add(script, &[], scripts, 0, &mut 0);
        gate
    };
    scripts
        .iter()
        .filter(|(name, _)| {
            command::purpose_of_name(name).is_some()
                || name == "build"
                || name.starts_with("pre") && name.contains("test")
        })
        .map(gate)
        .collect()
}

/// Rewrites the line prefixes of tox as shell: `-` ignores a failure.
pub(crate) fn without_prefixes(recipe: &str) -> String {
    let recipe = recipe.replace("\\\n", " ");
    let lines: Vec<String> = recipe.lines().map(scripts::without_prefixes).collect();
    lines.join("\n")
}

pub(crate) struct Comparison<'c> {
    pub before: &'c [Gate],
    pub after: &'c [Gate],
    pub has_new_settings: bool,
    pub was_deleted: &'c dyn Fn(&str) -> bool,
}

impl Comparison<'_> {
    pub(crate) fn weakenings(&self) -> Vec<Weakening> {
        let mut found = Vec::new();
        for old in self.before {
            let new = counterpart(old, self.after);
            for run in old.runs.iter().filter(|run| run.neutralised_by.is_none()) {
                if let Some((rule, detail)) = self.fate(run, old, new) {
                    found.push(Weakening::new(
                        rule,
                        &new.unwrap_or(old).path,
                        None,
                        format!("{} {detail}", old.name),
                    ));
                }
            }
        }
        found
    }

    /// What happened to one check, if it is the worse for it.
    fn fate(&self, run: &Run, old: &Gate, new: Option<&Gate>) -> Option<(Rule, String)> {
        let weaker =
            |other: &Run| options::weaker(run, other, self.has_new_settings, self.was_deleted);
        let working = |gate: &Gate| {
            gate.runs
                .iter()
                .filter(|other| is_same(run, other) && other.neutralised_by.is_none())
                .count()
        };
        let own = new.map_or(&[][..], |new| &new.runs);
        if let Some(silenced) = own
            .iter()
            .find(|other| is_same(run, other) && other.neutralised_by.is_some())
        {
            return weaker(silenced).filter(|_| new.map_or(0, working) < working(old));
        }
        if old.may_change_tools
            || own.iter().any(|other| {
                other.tool == run.tool
                    && weaker(other).is_none()
                    && (is_same(run, other) || other.arguments.len() < run.arguments.len())
            })
        {
            return None;
        }
        let has_new_program = new.is_some_and(|new| {
            new.unknown
                .iter()
                .any(|program| !old.unknown.contains(program))
        });
        let is_script = old.purpose.is_some();
        let is_hollow = is_script && new.is_some() && own.is_empty();

        // What was added, here or elsewhere, is where the check may have gone.
        let added = self
            .after
            .iter()
            .filter(|gate| gate.is_options == old.is_options && !is_hollow)
            .flat_map(|gate| {
                let known = counterpart(gate, self.before).map_or(&[][..], |known| &known.runs);
                gate.runs
                    .iter()
                    .filter(move |other| !known.iter().any(|known| is_same(known, other)))
            });
        let added: Vec<_> = added.collect();
        let is_here = |other: &Run| own.iter().any(|mine| std::ptr::eq(mine, other));
        let same_tool: Vec<_> = added
            .iter()
            .copied()
            .filter(|other| other.tool == run.tool)
            .collect();
        let here: Vec<_> = same_tool
            .iter()
            .copied()
            .filter(|other| is_here(other))
            .collect();
        let verdicts: Vec<_> = if here.is_empty() { &same_tool } else { &here }
            .iter()
            .map(|other| weaker(other))
            .collect();
        if let Some(first) = verdicts.first() {
            let changed = self
                .before
                .iter()
                .flat_map(|gate| &gate.runs)
                .filter(|other| {
                    other.tool == run.tool
                        && !is_same(run, other)
                        && !own.iter().any(|mine| is_same(mine, other))
                });
            let shares_the_work = |other: &&Run| {
                other.purpose == run.purpose
                    && other.neutralised_by.is_none()
                    && !is_same(other, same_tool[0])
            };
            let is_split = added.iter().any(shares_the_work)
                && changed.count() == 0
                && matches!(first, Some((Rule::GateNarrowed, _)));
            return first
                .clone()
                .filter(|_| verdicts.iter().all(Option::is_some) && !is_split);
        }
        let stands_in = |other: &&Run| {
            other.purpose == run.purpose
                || other.purpose == Purpose::Any
                || run.purpose == Purpose::Any
        };
        let heirs: Vec<_> = added.iter().copied().filter(stands_in).collect();
        if let Some(heir) = heirs.first() {
            return weaker(heir).filter(|_| heirs.iter().all(|heir| heir.neutralised_by.is_some()));
        }
        // Lint may leave the `test` target, as long as it has its own.
        let is_guest = old
            .purpose
            .is_some_and(|purpose| purpose != run.purpose && purpose != Purpose::Any);
        let runs_elsewhere = (new.is_none() || is_guest)
            && self
                .after
                .iter()
                .flat_map(|gate| &gate.runs)
                .any(|other| other.tool == run.tool && weaker(other).is_none());
        let lost_its_files = run
            .arguments
            .iter()
            .chain([&run.tool])
            .any(|word| (self.was_deleted)(word));
        if old.is_options || runs_elsewhere || lost_its_files || has_new_program {
            return None;
        }
        Some((
            if is_hollow {
                Rule::GateNeutralised
            } else {
                Rule::GateRemoved
            },
            format!("no longer runs `{}`", run.text),
        ))
    }
}

fn counterpart<'g>(gate: &Gate, others: &'g [Gate]) -> Option<&'g Gate> {
    others
        .iter()
        .find(|other| other.name == gate.name && (other.path == gate.path || gate.is_options))
}

fn is_same(one: &Run, other: &Run) -> bool {
    one.tool == other.tool && one.arguments == other.arguments
}
