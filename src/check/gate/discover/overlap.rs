//! Drops a step whose every command another step runs too, as `lint` is when `test` is
//! `npm run lint && vitest`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Search, StepContents, StepKind};
use crate::base::paths;
use crate::outcome::Broken;
use crate::project::programs::{self, TaskRequest};
use crate::shell::{Call, Separator};

/// A program with its arguments and variables, and where it runs.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CommandId {
    folder: PathBuf,
    words: Vec<String>,
}

pub(super) fn remove(search: &mut Search) -> Result<(), Broken> {
    let mut steps = Vec::new();
    for step in std::mem::take(&mut search.plan.steps) {
        let contents = search.contents(&step)?;
        steps.push((step, contents));
    }
    let mut index = 0;
    while index < steps.len() {
        let own: BTreeSet<CommandId> = steps[index].1.calls.iter().map(CommandId::new).collect();
        let covers = |other: &usize| *other != index && own.is_subset(&decisive(&steps[*other].1));
        let Some(other) = (0..steps.len()).find(covers) else {
            index += 1;
            continue;
        };
        // The gate must still know which step has the tests.
        if steps[index].0.kind == Some(StepKind::Test) {
            steps[other].0.kind = Some(StepKind::Test);
        }
        steps.remove(index);
    }
    search.plan.steps = steps.into_iter().map(|(step, _)| step).collect();
    Ok(())
}

/// The commands that always run in a green step, and whose failure fails it.
fn decisive(contents: &StepContents) -> BTreeSet<CommandId> {
    // A task ends at its first failing line. A shell script may not.
    let mut scripts = contents.scripts.iter();
    let heeds_lines = scripts.all(|call| TaskRequest::from_call(call).is_some());
    let mut commands = BTreeSet::new();
    for (index, call) in contents.calls.iter().enumerate() {
        let is_last = index + 1 == contents.calls.len();
        let is_heeded = is_last
            || call.followed_by == Separator::And
            || (heeds_lines && call.followed_by == Separator::Line);
        if is_heeded && !call.is_conditional || programs::is_read_only(call) {
            commands.insert(CommandId::new(call));
        }
    }
    commands
}

impl CommandId {
    fn new(call: &Call) -> Self {
        // `$0` is only the name of the script.
        let variables = call
            .variables()
            .filter(|(name, _)| name.starts_with(char::is_alphabetic))
            .map(|(name, value)| format!("{name}={value}"));
        Self {
            folder: paths::native(&call.directory),
            words: variables.chain(call.words()).collect(),
        }
    }
}
