//! What makes a command unfit to be run unasked as a check, which must end and change nothing.

use std::fmt;

use super::effects::is_read_only;
use super::sign::{Sign, sign};
use crate::shell::Call;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hazard {
    RewritesFiles,
    NeverEnds,
    ReachesOut,
}

const ONLY_CHECKS: &str = "--check --check-only --diff -c --dry-run --test --verify-no-changes";
const TOLD_TO_END: &str = "--watch=false --no-watch --single-run";

#[rustfmt::skip]
const REWRITING: &[Sign] = &[
    sign("", "").with("--fix --write --apply --apply-unsafe --fix-dangerously --fix-suggestions"),
    sign("", "").with("--updateSnapshot --update-snapshots --test-update-snapshots"),
    sign("jest vitest ava playwright", "").with("-u --update"),
    sign("prettier gofmt gofumpt goimports shfmt", "").with("-w"),
    sign("rubocop", "").with("-a -A --autocorrect --autocorrect-all --auto-correct"),
    sign("clang-format yapf autopep8", "").with("-i --in-place"),
    sign("lint-staged phpcbf", ""),
    sign("dprint go", "fmt"),
    sign("gts ultracite", "fix|format"),
    sign("oxfmt black isort rustfmt php-cs-fixer pint", "").without(ONLY_CHECKS),
    sign("ruff cargo deno dotnet", "format|fmt").without(ONLY_CHECKS),
    sign("vue-cli-service", "lint").without("--no-fix"),
];
#[rustfmt::skip]
const ENDLESS: &[Sign] = &[
    sign("", "").with("--watch --watchAll --watch-path --ui --inspect-brk"),
    sign("tsc vue-tsc mocha vitest ava rollup webpack babel", "").with("-w"),
    sign("nodemon tsc-watch chokidar onchange watchexec ptw", ""),
    sign("vitest tsx cargo", "watch|dev"),
    sign("cypress", "open"),
    sign("ng", "test").without(TOLD_TO_END),
    sign("karma", "start").without(TOLD_TO_END),
];
const REACHING_OUT: &[Sign] = &[
    sign("git docker drizzle-kit", "push|seed"),
    sign("prisma supabase", "db push|seed"),
];
/// As a program, a subcommand or the name of a script.
const REACHING_WORDS: &str = "deploy publish migrate gh-pages semantic-release db:push db:migrate";

impl Hazard {
    pub(crate) fn from_call(call: &Call) -> Option<Self> {
        let shows = |signs: &[Sign]| signs.iter().any(|sign| sign.shows_in(call));
        if is_read_only(call) {
            None
        } else if shows(REWRITING) {
            Some(Self::RewritesFiles)
        } else if shows(ENDLESS) {
            Some(Self::NeverEnds)
        } else if shows(REACHING_OUT) || call.is(REACHING_WORDS) || call.has(REACHING_WORDS) {
            Some(Self::ReachesOut)
        } else {
            None
        }
    }
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::RewritesFiles => "it rewrites files",
            Self::NeverEnds => "it watches and never ends",
            Self::ReachesOut => "it deploys, publishes or changes a database",
        })
    }
}
