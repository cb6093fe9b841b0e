//! The gate's steps: those that the config names, or else those that the manifests imply.

use std::time::Duration;

use super::discover::discover;
use crate::base::{clock, text};
use crate::event::Moment;
use crate::outcome::{Broken, BrokenKind};
use crate::policy::sections::gate::{self, Section};
use crate::policy::{FIX_CONFIG, Policy, words};
use crate::project::Project;

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(10);

/// One command that must succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub name: String,
    pub words: Vec<String>,
    /// From the project's root.
    pub folder: String,
    pub env: Vec<(String, String)>,
    /// For one run.
    pub timeout: Duration,
    /// `None` for a step that a person wrote.
    pub kind: Option<Kind>,
}

/// What a discovered step is for, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Lint,
    Types,
    Test,
    Build,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub steps: Vec<Step>,
    /// Whether the steps are the config's.
    pub is_configured: bool,
    /// Scripts that had a usual name and are not safe to run, each as a sentence.
    pub left_out: Vec<(Kind, String)>,
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Lint => "lint",
            Self::Types => "types",
            Self::Test => "test",
            Self::Build => "build",
        }
    }
}

impl Step {
    /// A command in the project's root.
    pub(crate) fn new(name: impl Into<String>, words: Vec<String>) -> Self {
        Self {
            name: name.into(),
            words,
            folder: String::new(),
            env: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
            kind: None,
        }
    }

    pub(super) fn found(kind: Kind, folder: &str, words: &[&str]) -> Self {
        let name = if folder.is_empty() {
            kind.name().to_owned()
        } else {
            format!("{} in {folder}", kind.name())
        };
        // Python's bytecode goes by size and whole seconds, and would hide a quick second edit.
        let env = vec![("PYTHONDONTWRITEBYTECODE".to_owned(), "1".to_owned())];
        let words = words.iter().map(|&word| word.to_owned()).collect();
        Self {
            folder: folder.to_owned(),
            env,
            kind: Some(kind),
            ..Self::new(name, words)
        }
    }

    fn configured(step: gate::Step) -> Result<Self, Broken> {
        let timeout = step
            .timeout
            .as_deref()
            .and_then(clock::parse_duration)
            .unwrap_or(DEFAULT_TIMEOUT);
        let most = Moment::Stop.deadline();
        if timeout > most {
            let cause = format!(
                "the timeout of the step `{}` does not fit in the host's",
                step.name
            );
            return Err(Broken::new(
                BrokenKind::Config,
                cause,
                format!("Make it \"{}\" or less.", clock::duration(most)),
            ));
        }
        let folder = step.cwd.replace('\\', "/");
        Ok(Self {
            folder,
            env: step.env.into_iter().collect(),
            timeout,
            ..Self::new(text::one_line(&step.name), step.run)
        })
    }

    /// The command as a person would type it.
    pub(crate) fn command_line(&self) -> String {
        words::join(&self.words)
    }
}

/// The steps that the gate would run. A mistake in the config that may have cost a step is an
/// error, since the rest could be green without it.
pub(crate) fn plan(project: &Project, policy: &Policy) -> Result<Plan, Broken> {
    let meant_the_gate =
        |key: &str| key == "steps" || strsim::damerau_levenshtein(&key.to_lowercase(), "gate") <= 1;
    if let Some(problem) = policy
        .problems
        .iter()
        .find(|problem| meant_the_gate(&problem.key))
    {
        return Err(Broken::new(
            BrokenKind::Config,
            problem.to_string(),
            FIX_CONFIG,
        ));
    }
    match policy.whole_section::<Section>("gate")?.steps {
        Some(steps) => {
            let steps = steps
                .into_iter()
                .map(Step::configured)
                .collect::<Result<_, _>>()?;
            Ok(Plan {
                steps,
                is_configured: true,
                left_out: Vec::new(),
            })
        }
        None => discover(project, &project.files()?),
    }
}

/// A line for each step that the gate would run here, and for where the steps came from.
pub(crate) fn describe(project: &Project, policy: &Policy) -> Result<Vec<String>, Broken> {
    let plan = plan(project, policy)?;
    let mut lines = vec![match (plan.steps.is_empty(), plan.is_configured) {
        (true, _) => format!("The gate has no steps. {NAME_THE_STEPS}"),
        (false, true) => "The gate runs these steps from the config:".to_owned(),
        (false, false) => "The gate runs these steps, found in the project's manifests:".to_owned(),
    }];
    let width = plan
        .steps
        .iter()
        .map(|step| step.name.chars().count())
        .max()
        .unwrap_or(0);
    lines.extend(
        plan.steps
            .iter()
            .map(|step| format!("  {:width$}  {}", step.name, step.command_line())),
    );
    lines.extend(plan.left_out.iter().map(|(_, why)| format!("Note: {why}.")));
    if plan.lacks_tests() && !plan.steps.is_empty() {
        lines.push(format!(
            "No step runs tests, so the gate cannot be green. {NAME_THE_STEPS}"
        ));
    }
    Ok(lines)
}

pub(super) const NAME_THE_STEPS: &str = "Name the steps in `.hookd/config.toml`: `[gate]`, then \
                                         `steps = [{ name = \"test\", run = \"make test\" }]`.";

impl Plan {
    /// A person who lists the steps may leave tests out. Discovery may not.
    pub(super) fn lacks_tests(&self) -> bool {
        !self.is_configured && self.steps.iter().all(|step| step.kind != Some(Kind::Test))
    }
}
