//! Picks, among a project's named scripts, the one for each kind of step that is safe to run unasked.

use std::path::Path;

use super::{GateStep, Search, StepContents, StepKind};
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::index::Index;
use crate::project::programs::Hazard;
use crate::project::usage::ToolSigns;

pub(super) const KINDS: [StepKind; 5] = [
    StepKind::Format,
    StepKind::Lint,
    StepKind::Types,
    StepKind::Test,
    StepKind::Build,
];

pub(super) struct FoundScript {
    pub step: GateStep,
    pub contents: StepContents,
}

/// The best first.
#[rustfmt::skip]
pub(super) fn usual_names(kind: StepKind) -> &'static [&'static str] {
    match kind {
        StepKind::Format => &[
            "format:check", "format-check", "check:format", "check-format", "fmt:check",
            "fmt-check", "check-fmt", "prettier:check",
        ],
        StepKind::Lint => &["lint:check", "lint:ci", "check:lint", "lint", "test:lint", "eslint"],
        StepKind::Types => &[
            "typecheck", "type-check", "check-types", "check:types", "types:check", "test:types",
            "lint:types", "tsc", "typing", "mypy", "phpstan", "analyse",
        ],
        StepKind::Test => &[
            "test", "tests", "test:run", "test:ci", "test:unit", "test-unit", "unit",
        ],
        StepKind::Build => &["build"],
    }
}

/// The first of the scripts `names` that has no hazard, and a placeholder only if there is no
/// other. If a hazard leaves none, the plan says so. `starter` are the words before a script's name.
pub(super) fn first_safe(
    search: &mut Search,
    kind: StepKind,
    folder: &str,
    starter: &[&str],
    names: &[&str],
) -> Result<Option<FoundScript>, Broken> {
    let mut objection = None;
    let mut placeholder = None;
    for name in names {
        let step = GateStep::found(kind, folder, &[starter, &[name]].concat());
        let contents = search.contents(&step)?;
        let mut calls = contents.calls.iter().chain(&contents.scripts);
        if let Some(hazard) = calls.find_map(Hazard::from_call) {
            let place = if folder.is_empty() { "." } else { folder };
            objection.get_or_insert(format!(
                "the script `{name}` of {} in `{place}` is left out: {hazard}",
                starter[0]
            ));
        } else if contents.is_placeholder() {
            placeholder.get_or_insert(FoundScript { step, contents });
        } else {
            return Ok(Some(FoundScript { step, contents }));
        }
    }
    search
        .plan
        .left_out
        .extend(objection.map(|why| (kind, why)));
    Ok(placeholder)
}

/// Whether a script or a commit hook runs this formatter. `subcommand` is empty if it has none.
pub(super) fn runs_formatter(
    project: &Project,
    folder: &Path,
    program: &str,
    subcommand: &str,
) -> bool {
    let signs = ToolSigns {
        program: program.to_owned(),
        commands: vec![format!("{program} {subcommand}").trim_end().to_owned()],
        ..ToolSigns::default()
    };
    let invocations = signs.invocations(&Index::new(project), &project.name(folder));
    !invocations.is_empty()
}
