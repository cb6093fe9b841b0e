//! What one call has to do with the tests and the build, before its output is looked at.

use crate::base::paths;
use crate::project::ecosystem::Ecosystem;
use crate::project::kind;
use crate::project::programs::{self, Purpose, TaskRequest, TaskRunner, ToolRun};
use crate::project::scripts::Expander;
use crate::shell::{Call, after_words};

/// Programs that build, or that build what they then run, beyond those in the table of tools.
const COMPILERS: &str = "gcc g++ cc c++ clang clang++ rustc javac kotlinc swiftc msbuild \
                         xcodebuild ninja cmake meson py_compile compileall goreleaser mkdocs \
                         sphinx-build";
/// Programs that print what others wrote, which may be any run's report.
const RELAYS: &str = "gh glab curl wget hookd";

/// From the least sure to the surest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Involvement {
    #[default]
    None,
    /// Nothing is known of the program, so only a runner's report would show it.
    IfReported,
    /// Its name suggests checks, but what it runs could not be read.
    Possibly,
    /// It does this among other things, any of which may fail.
    Partly,
    Wholly,
}

#[derive(Debug, Default)]
pub(super) struct Role {
    pub tests: Involvement,
    pub build: Involvement,
    /// Empty if not known.
    pub ecosystems: Vec<Ecosystem>,
}

impl Role {
    pub(super) fn from_call(call: &Call, expander: Option<&mut Expander>) -> Self {
        if programs::is_read_only(call) {
            return Self::default();
        }
        let mut role = Self::by_its_words(call);
        // A script that cannot be read is still known by its name.
        let Some(Ok(expansion)) = expander.map(|it| it.expand(std::slice::from_ref(call))) else {
            return role;
        };
        if expansion.followed.is_empty() {
            return role;
        }
        let working = expansion.calls.iter();
        let working = working.filter(|inner| !programs::is_read_only(inner));
        let inner: Vec<Self> = working.map(Self::by_its_words).collect();
        role.tests = combined(role.tests, inner.iter().map(|it| it.tests));
        role.build = combined(role.build, inner.iter().map(|it| it.build));
        let checking: Vec<&Self> = inner.iter().filter(|it| it.is_known_to_check()).collect();
        role.ecosystems.clear();
        if checking.iter().all(|it| !it.ecosystems.is_empty()) {
            role.ecosystems
                .extend(checking.iter().flat_map(|it| &it.ecosystems));
        }
        role
    }

    pub(super) fn is_known_to_check(&self) -> bool {
        self.tests.max(self.build) > Involvement::IfReported
    }

    fn by_its_words(call: &Call) -> Self {
        let purposes = purposes(call);
        Self {
            tests: test_involvement(call, &purposes),
            build: build_involvement(call, &purposes),
            ecosystems: programs::ecosystem(&call.program).into_iter().collect(),
        }
    }
}

/// A script's involvement, from what its name says and from the calls in it.
fn combined(by_name: Involvement, inner: impl Iterator<Item = Involvement>) -> Involvement {
    let inner: Vec<Involvement> = inner.collect();
    match inner.iter().copied().max().unwrap_or_default() {
        Involvement::Wholly if inner.iter().all(|it| *it == Involvement::Wholly) => {
            Involvement::Wholly
        }
        Involvement::Wholly | Involvement::Partly => Involvement::Partly,
        // It starts a program that is not known, which may well be what the name promises.
        Involvement::IfReported | Involvement::Possibly => by_name.max(Involvement::IfReported),
        // Tests may be written in the shell itself.
        Involvement::None if inner.is_empty() && by_name == Involvement::Wholly => by_name,
        Involvement::None => Involvement::None,
    }
}

/// What the tool, the tasks or the script file that a call names are for.
fn purposes(call: &Call) -> Vec<Purpose> {
    if let Some(tool) = ToolRun::from_call(call) {
        return vec![tool.purpose];
    }
    if let Some(request) = TaskRequest::from_call(call) {
        let names = request.names.iter();
        return names.filter_map(|name| Purpose::from_name(name)).collect();
    }
    let file = programs::script_file(call).map(|(file, _)| paths::name(file));
    file.and_then(Purpose::from_name).into_iter().collect()
}

fn test_involvement(call: &Call, purposes: &[Purpose]) -> Involvement {
    if programs::is_test_run(call) {
        let is_mixed = purposes.iter().any(|it| *it != Purpose::Test);
        return if is_mixed {
            Involvement::Partly
        } else {
            Involvement::Wholly
        };
    }
    if call.is("doctest") || runs_a_test_file(call, purposes) {
        return Involvement::Wholly;
    }
    let is_known_tool = ToolRun::from_call(call).is_some();
    let is_test_task = purposes.contains(&Purpose::Test) && !is_known_tool;
    if purposes.contains(&Purpose::Any) || is_test_task || hands_on_tests(call) || asks_ci(call) {
        Involvement::Possibly
    } else if is_known_tool || call.is(RELAYS) {
        Involvement::None
    } else {
        Involvement::IfReported
    }
}

/// `python3 tests.py`, `./scripts/run-tests.sh`
fn runs_a_test_file(call: &Call, purposes: &[Purpose]) -> bool {
    let file = match call.args.first() {
        Some(first) if call.is("bun deno ts-node perl lua") => Some(first.text.as_str()),
        _ => programs::script_file(call).map(|(file, _)| file),
    };
    let Some(file) = file else {
        return false;
    };
    let is_test_script = purposes == [Purpose::Test] && ToolRun::from_call(call).is_none();
    kind::is_named_as_test(file) || is_test_script
}

/// `xcodebuild test`, `./x.py test`: a program that is not known here, with the word for a command.
fn hands_on_tests(call: &Call) -> bool {
    const TAKE_NAMES: &str = "git mkdir rm rmdir mv cp touch chmod ln tar npm pnpm yarn bun";
    !call.is(TAKE_NAMES) && !call.is(RELAYS) && call.has("test pytest rspec jest vitest")
}

/// The tests may have run on a server, and the agent reads the result here.
fn asks_ci(call: &Call) -> bool {
    const QUESTIONS: [&str; 3] = ["pr checks", "run watch|view|list", "ci status|view"];
    let asks = |words: &&str| after_words(&call.args, words).is_some();
    call.is("gh glab") && QUESTIONS.iter().any(asks)
}

fn build_involvement(call: &Call, purposes: &[Purpose]) -> Involvement {
    if !purposes.is_empty() && purposes.iter().all(|it| *it == Purpose::Build) {
        return Involvement::Wholly;
    }
    if purposes.contains(&Purpose::Build) {
        return Involvement::Partly;
    }
    let is_compiled = matches!(
        programs::ecosystem(&call.program),
        Some(Ecosystem::Cargo | Ecosystem::Go | Ecosystem::Maven | Ecosystem::Gradle)
    ) || call.is("dotnet swift zig mix stack cabal sbt bazel");
    let is_make = TaskRequest::from_call(call).is_some_and(|it| it.runner == TaskRunner::Make);
    let may_build = (is_compiled && !purposes.contains(&Purpose::Format))
        || (is_make && purposes.is_empty())
        || purposes.contains(&Purpose::Types)
        || purposes.contains(&Purpose::Any)
        || call.is(COMPILERS)
        || (call.has("build --build") && !call.is("git mkdir rm mv cp"))
        || asks_ci(call);
    if may_build {
        Involvement::Possibly
    } else if purposes.is_empty() {
        Involvement::IfReported
    } else {
        Involvement::None
    }
}
