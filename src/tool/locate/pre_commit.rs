//! The environments that pre-commit and prek make for their hooks. Many projects have their linters
//! nowhere else.

use std::path::{Path, PathBuf};

use crate::base::{dirs, env, files};
use crate::project::environments::program_in;
use crate::project::manifest::listing;
use crate::project::scripts::HookSource;
use crate::tool::usage::Tool;

/// What says where a clone of pre-commit's came from. Its own table is an SQLite file.
const CLONE_RECORDS: [&str; 3] = [".git/FETCH_HEAD", ".git/HEAD", ".git/config"];
/// What says, in an environment, which packages were installed beside the hook's own.
const ENVIRONMENT_RECORDS: [&str; 2] = [".install_state_v1", ".prek-hook.json"];
/// Where an environment for Ruby has its gems, and their programs.
const GEMS: &str = "gems";

/// What the hooks that start the tool are installed from.
pub(super) fn sources(tool: &Tool, folder: &str) -> Vec<HookSource> {
    let invocations = tool.signs().invocations(tool.index, folder).into_iter();
    let sources = invocations.filter_map(|invocation| invocation.script.source);
    sources
        .filter(|it| it.repository != "local" || !it.extras.is_empty())
        .collect()
}

/// The copy in the environment that fits the project's config best.
pub(super) fn program(tool: &Tool, folder: &str) -> Option<PathBuf> {
    let source = sources(tool, folder).into_iter().next()?;
    let mut best = None;
    for environment in environments() {
        let Some(program) = program_in(&environment, tool.program())
            .or_else(|| program_in(&environment.join(GEMS), tool.program()))
        else {
            continue;
        };
        let fit = fit(&environment, &source);
        if fit.is_some() && best.as_ref().is_none_or(|(known, _)| fit > *known) {
            best = Some((fit, program));
        }
    }
    best.map(|(_, program)| program)
}

/// The folder of gems that a program belongs to, if it lies in one.
pub(super) fn gem_home(program: &Path) -> Option<&Path> {
    program.ancestors().nth(2).filter(|it| it.ends_with(GEMS))
}

/// How well an environment fits, the greater the better. `None` if it is of another repository.
fn fit(environment: &Path, source: &HookSource) -> Option<usize> {
    let clone = environment.parent()?;
    let records = CLONE_RECORDS.iter().map(|name| clone.join(name));
    let records = records.chain(
        ENVIRONMENT_RECORDS
            .iter()
            .map(|name| environment.join(name)),
    );
    // A record that cannot be read only makes the environment a worse fit.
    let label: String = records
        .filter_map(|it| files::read_text(&it).ok()?)
        .collect();
    let repository = source
        .repository
        .trim_end_matches('/')
        .trim_end_matches(".git");
    let is_same = repository != "local" && label.contains(repository);
    if !is_same && label.contains("://") {
        return None;
    }
    let extras = source
        .extras
        .iter()
        .filter(|it| label.contains(*it))
        .count();
    // Another project's plugins would bring findings that this one does not have.
    let has_other_extras = source.extras.is_empty() && label.contains("_dependencies\": [\"");
    let has_revision = is_same && names_revision(&label, &source.revision);
    let marks = [is_same, has_revision, !has_other_extras];
    Some(marks.iter().filter(|mark| **mark).count() + 2 * extras)
}

/// `v1.2` is not named by `v1.2.3`.
fn names_revision(label: &str, revision: &str) -> bool {
    let mut words = label.split(|c: char| c.is_whitespace() || "'\"@".contains(c));
    words.any(|word| word == revision)
}

fn environments() -> Vec<PathBuf> {
    let cache = env::path("XDG_CACHE_HOME").or_else(|| Some(dirs::home()?.join(".cache")));
    let home_of = |variable, name| env::path(variable).or_else(|| Some(cache.as_ref()?.join(name)));
    let mut found = Vec::new();
    if let Some(home) = home_of("PRE_COMMIT_HOME", "pre-commit") {
        let inside = listing(&home).into_iter().flat_map(|clone| listing(&clone));
        found.extend(inside.filter(|folder| is_environment_name(folder)));
    }
    if let Some(home) = home_of("PREK_HOME", "prek") {
        found.extend(listing(&home.join("hooks")));
    }
    found
}

/// Such as `py_env-python3.12` or `golangenv-default`.
fn is_environment_name(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    name.to_string_lossy().contains("env-")
}
