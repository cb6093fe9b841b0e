//! What a step of the gate is, and in which order steps run.

use std::time::Duration;

use crate::base::{clock, paths, text};
use crate::event::Moment;
use crate::outcome::{Broken, BrokenKind};
use crate::policy::sections::gate;
use crate::policy::words;
use crate::project::ecosystem::Ecosystem;
use crate::project::language::Language;
use crate::project::programs::{self, Purpose};

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(10);

/// One command that must succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct GateStep {
    pub name: String,
    pub words: Vec<String>,
    /// From the project's root.
    pub folder: String,
    pub env: Vec<(String, String)>,
    /// For one run.
    pub timeout: Duration,
    /// `None` for a step that a person wrote, if neither its command nor its name tells.
    pub kind: Option<StepKind>,
    /// Whether a person wrote it.
    pub is_configured: bool,
}

/// What a step is for, in the order in which discovered steps run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum StepKind {
    Format,
    Lint,
    Types,
    Test,
    Build,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct GatePlan {
    pub steps: Vec<GateStep>,
    /// Whether the steps are the config's.
    pub is_configured: bool,
    /// Scripts that had a usual name and are not safe to run, each as a sentence.
    pub left_out: Vec<(StepKind, String)>,
}

impl StepKind {
    pub(super) fn from_purpose(purpose: Purpose) -> Option<Self> {
        match purpose {
            Purpose::Format => Some(Self::Format),
            Purpose::Lint => Some(Self::Lint),
            Purpose::Types => Some(Self::Types),
            Purpose::Test => Some(Self::Test),
            Purpose::Build => Some(Self::Build),
            Purpose::Coverage | Purpose::Any => None,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Format => "format",
            Self::Lint => "lint",
            Self::Types => "types",
            Self::Test => "test",
            Self::Build => "build",
        }
    }
}

impl GateStep {
    /// A command in the project's root.
    pub(crate) fn new(name: impl Into<String>, words: Vec<String>) -> Self {
        Self {
            name: name.into(),
            words,
            folder: String::new(),
            env: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
            kind: None,
            is_configured: false,
        }
    }

    pub(super) fn found(kind: StepKind, folder: &str, words: &[&str]) -> Self {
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

    pub(super) fn configured(step: gate::Step) -> Result<Self, Broken> {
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
            is_configured: true,
            ..Self::new(text::one_line(&step.name), step.run)
        })
    }

    /// Whether it only reads the code, which takes a moment beside tests and builds.
    pub(super) fn is_cheap(&self) -> bool {
        self.kind.is_some_and(|kind| kind < StepKind::Test)
    }

    /// Whether its program may run code in the language of this file.
    fn may_run(&self, file: &str) -> bool {
        use Language as L;
        let languages: &[Language] = match programs::ecosystem(paths::name(&self.words[0])) {
            Some(Ecosystem::Node) => &[L::JavaScript, L::TypeScript],
            Some(Ecosystem::Python) => &[L::Python],
            Some(Ecosystem::Cargo) => &[L::Rust],
            Some(Ecosystem::Go) => &[L::Go],
            Some(Ecosystem::Bundler) => &[L::Ruby],
            Some(Ecosystem::Composer) => &[L::Php],
            Some(Ecosystem::Maven | Ecosystem::Gradle) => &[L::Java, L::Kotlin, L::Scala],
            None => return true,
        };
        Language::from_path(file).is_some_and(|language| languages.contains(&language))
    }

    /// Its folder, however the config spells the project's root.
    pub(super) fn plain_folder(&self) -> &str {
        let folder = self.folder.trim_start_matches("./").trim_end_matches('/');
        if folder == "." { "" } else { folder }
    }

    /// The command as a person would type it.
    pub(crate) fn command_line(&self) -> String {
        words::join(&self.words)
    }
}

pub(super) const NAME_THE_STEPS: &str = "Name the steps in `.hookd/config.toml`: `[gate]`, then \
                                         `steps = [{ name = \"test\", run = \"make test\" }]`.";

impl GatePlan {
    /// A person who lists the steps may leave tests out. Discovery may not.
    pub(super) fn lacks_tests(&self) -> bool {
        !self.is_configured
            && self
                .steps
                .iter()
                .all(|step| step.kind != Some(StepKind::Test))
    }

    /// The steps, with each cheap one before the tests that it follows. None moves past a build or a
    /// step of unknown purpose, whose output it may need.
    pub(super) fn cheap_first(&self) -> Vec<&GateStep> {
        let mut ordered: Vec<&GateStep> = Vec::new();
        for step in &self.steps {
            let mut place = ordered.len();
            while step.is_cheap() && place > 0 && ordered[place - 1].kind == Some(StepKind::Test) {
                place -= 1;
            }
            ordered.insert(place, step);
        }
        ordered
    }

    /// The step that would run the tests in this file: the first of the nearest that can.
    pub(super) fn test_step_for(&self, file: &str) -> Option<&GateStep> {
        let fits = |step: &&GateStep| {
            step.kind == Some(StepKind::Test)
                && paths::is_within(file, step.plain_folder())
                && step.may_run(file)
        };
        let candidates = self.steps.iter().rev().filter(fits);
        candidates.max_by_key(|step| step.plain_folder().len())
    }
}
