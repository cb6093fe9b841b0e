//! Finds the test runners, linters and type checkers in a script, and whether their failure counts.

use crate::check::weakening::finding::excerpt;
pub(super) use crate::project::programs::Purpose;
use crate::project::programs::{self, TaskRequest, TaskRunner, ToolRun};
use crate::shell::{Arg, Call, Nowhere, SHELLS, Separator};

/// One start of a checking tool.
#[derive(Clone, Debug)]
pub(super) struct CheckRun {
    pub tool: String,
    pub purpose: Purpose,
    pub arguments: Vec<String>,
    /// What keeps its failure from counting.
    pub neutralised_by: Option<String>,
    pub text: String,
}

/// The commands of a script, less those that only make a word for another.
pub(super) fn steps(script: &str) -> Vec<Call> {
    let mut steps = Vec::new();
    let mut left_out = Vec::new();
    for mut call in programs::parse_script(script, &Nowhere).calls {
        if call.is_substituted && call.is("grep") && call.has("-v") {
            // `go test $(go list ./... | grep -v slow)`
            left_out.extend(call.args.pop());
        } else if !call.is_substituted && !call.program.is_empty() {
            for pattern in left_out.drain(..) {
                call.args
                    .push(Arg::new(format!("--exclude={}", pattern.text)));
            }
            steps.push(call);
        }
    }
    steps
}

/// What keeps a failure of the step at `index` from failing the script. CI's shells stop at the
/// first failure. Those of npm and make carry on.
pub(super) fn neutraliser(
    script: &str,
    steps: &[Call],
    index: usize,
    carries_on: bool,
) -> Option<String> {
    let reads_status = script.contains("$?");
    if let Some(earlier) = steps[..index]
        .iter()
        .position(|step| is(step, &["exit", "0"]) || is(step, &["set", "+e"]))
    {
        let is_chained = earlier > 0
            && matches!(
                steps[earlier - 1].followed_by,
                Separator::And | Separator::Or
            );
        if !is_chained && !steps[earlier].is_conditional && !reads_status {
            return Some(steps[earlier].words().join(" "));
        }
    }
    if index > 0
        && is(&steps[index - 1], &["true"])
        && steps[index - 1].followed_by == Separator::Or
    {
        return Some("true ||".to_owned());
    }
    match steps[index].followed_by {
        Separator::Pipe if !script.contains("pipefail") && !script.contains("PIPESTATUS") => {
            return Some(format!("| {}", excerpt(&steps.get(index + 1)?.words()[0])));
        }
        Separator::Ampersand if !script.contains("wait") => return Some("&".to_owned()),
        _ => {}
    }
    let end = (index..steps.len())
        .find(|&later| !matches!(steps[later].followed_by, Separator::And | Separator::Pipe))?;
    let next = steps.get(end + 1)?;
    let has_control = steps.iter().any(|it| it.is_conditional || it.is("set"));
    let is_masked = match steps[end].followed_by {
        Separator::Or => {
            is_inert(next) && !reads_status && !steps[end + 1..].iter().take(3).any(fails)
        }
        Separator::Semicolon if reads_status || next.is_conditional => false,
        Separator::Semicolon if carries_on && !has_control => !fails(next),
        Separator::Semicolon => end + 2 == steps.len() && is_inert(next) && !fails(next),
        _ => false,
    };
    let separator = steps[end].followed_by.symbol();
    is_masked.then(|| excerpt(&format!("{separator} {}", next.words().join(" "))))
}

fn is(step: &Call, words: &[&str]) -> bool {
    step.words() == words
}

fn fails(step: &Call) -> bool {
    step.is("false") || (step.is("exit") && !is(step, &["exit", "0"]))
}

/// Whether a command cannot be a check under another name.
pub(super) fn is_inert(step: &Call) -> bool {
    const INERT: &str = "echo printf true : exit cd set sleep";
    let first = step.args.first().map(|arg| arg.text.as_str());
    matches!(first, Some("-e" | "-c")) || step.is(INERT)
}

/// What a command asks of a runner whose scripts are compared.
pub(super) fn references(step: &Call) -> Option<TaskRequest> {
    use TaskRunner::{Composer, Deno, Just, Make, Mise, Package, Poe, Rake, Task};
    let request = TaskRequest::from_call(step)?;
    matches!(
        request.runner,
        Package | Make | Just | Task | Poe | Mise | Deno | Composer | Rake
    )
    .then_some(request)
}

/// A build by Maven or Gradle that runs the tests, unless an option says otherwise.
fn jvm_build(step: &Call) -> Option<CheckRun> {
    const TESTING_GOALS: [&str; 6] = ["test", "verify", "package", "install", "check", "build"];
    let request = TaskRequest::from_call(step)?;
    let tool = match request.runner {
        TaskRunner::Maven => "mvn",
        TaskRunner::Gradle => "gradle",
        _ => return None,
    };
    let mut goals = request
        .names
        .iter()
        .filter_map(|name| name.rsplit(':').next());
    let runs_tests = goals.any(|goal| TESTING_GOALS.contains(&goal));
    runs_tests.then(|| CheckRun::new(tool, Purpose::Test, &spelled(&step.args)))
}

/// What a script, target or action checks, going by its name.
pub(super) fn purpose_of_name(name: &str) -> Option<Purpose> {
    as_check(Purpose::from_name(name)?)
}

fn as_check(purpose: Purpose) -> Option<Purpose> {
    match purpose {
        Purpose::Format | Purpose::Build => None,
        Purpose::Coverage => Some(Purpose::Test),
        check => Some(check),
    }
}

pub(super) fn spelled(arguments: &[Arg]) -> Vec<String> {
    arguments.iter().map(Arg::display).collect()
}

impl CheckRun {
    pub(super) fn new(tool: &str, purpose: Purpose, arguments: &[String]) -> Self {
        let arguments: Vec<_> = arguments
            .iter()
            .filter(|word| *word != "--")
            .cloned()
            .collect();
        let text = excerpt(&format!("{tool} {}", arguments.join(" ")));
        Self {
            tool: tool.to_owned(),
            purpose,
            arguments,
            neutralised_by: None,
            text,
        }
    }

    pub(super) fn can_fail(&self) -> bool {
        self.neutralised_by.is_none()
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.tool == other.tool && self.arguments == other.arguments
    }

    /// Adds the options that the tool takes from the environment, which `variable` looks up.
    pub(super) fn inherit<'v>(&mut self, variable: impl Fn(&str) -> Option<&'v str>) {
        let name = match self.tool.as_str() {
            "cargo clippy" => "RUSTFLAGS",
            "pytest" => "PYTEST_ADDOPTS",
            "go test" => "GOFLAGS",
            _ => return,
        };
        self.arguments.extend(
            variable(name)
                .map(programs::split_words)
                .unwrap_or_default(),
        );
    }

    /// The check that a command is, if it is one.
    pub(super) fn from_call(step: &Call) -> Option<Self> {
        if let Some(build) = jvm_build(step) {
            return Some(build);
        }
        let first = step.args.first().map(|arg| arg.text.as_str());
        if matches!(first, Some("format" | "install" | "--version")) {
            return None;
        }
        if let Some(tool) = ToolRun::from_call(step) {
            let purpose = as_check(tool.purpose)?;
            return Some(Self::new(&tool.name, purpose, &spelled(&tool.arguments)));
        }
        if !step.is(SHELLS) && !step.is("python") && !step.typed.contains('/') {
            return None;
        }
        let (file, arguments) = programs::script_file(step)?;
        let name = crate::base::paths::name(file).to_lowercase();
        Some(Self::new(
            &name,
            purpose_of_name(file)?,
            &spelled(arguments),
        ))
    }
}
