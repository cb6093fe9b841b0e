//! A credential in what a command printed. It is too late to block, so the user hears of it, and
//! can replace it.

use std::collections::BTreeSet;

use crate::base::{digest, store, text};
use crate::check::CheckContext;
use crate::check::guard::rules;
use crate::journal;
use crate::outcome::Broken;
use crate::secret;

/// Digests of the credentials that the session has dealt with.
const NOTE: &str = "credentials-shown";
/// Each may cost a search of the repository, and one notice is as good as many.
const MOST_CREDENTIALS: usize = 5;
const COMMAND_SHOWN: usize = 80;

struct Printed {
    /// To follow "printed". It does not have the value in it.
    what: String,
    value: String,
}

pub(crate) fn report_output(
    command: &str,
    output: &str,
    context: &CheckContext,
) -> Result<(), Broken> {
    if output.is_empty() || context.hook.allow.iter().any(|id| id == rules::SHOWN.id) {
        return Ok(());
    }
    let mut printed = credentials_in(output, context);
    // What the agent typed, it knew already.
    printed.retain(|credential| !command.contains(&credential.value));
    if printed.is_empty() {
        return Ok(());
    }
    if let Some(turn) = context.turn {
        store::update(&turn.session_file(NOTE)?, |seen: &mut BTreeSet<String>| {
            printed.retain(|credential| seen.insert(digest::of(&credential.value)));
        })?;
    }
    let mut news = Vec::new();
    for credential in printed.into_iter().take(MOST_CREDENTIALS) {
        if !news.contains(&credential.what) && !is_committed(&credential.value, context)? {
            news.push(credential.what);
        }
    }
    if news.is_empty() {
        return Ok(());
    }
    let command = text::one_line(&journal::storable_command(command));
    let happened = format!(
        "`{}` printed {}",
        text::cut(&command, COMMAND_SHOWN),
        text::list(&news, MOST_CREDENTIALS)
    );
    context.tell_user(format!(
        "{happened}. The model has seen it, and the transcript keeps it: replace it if it is real."
    ));
    context.tell_agent(format!("{happened}. {}", rules::SHOWN.instead));
    Ok(())
}

/// The values that are known to be secret, and then whatever looks like a credential.
fn credentials_in(output: &str, context: &CheckContext) -> Vec<Printed> {
    let mut printed = Vec::new();
    for variable in secret::secret_variables() {
        if is_in(output, &variable.value) {
            printed.push(Printed {
                what: format!("the value of {}", variable.name),
                value: variable.value.clone(),
            });
        }
    }
    for file in secret::credential_files_in(&context.project.root) {
        // A file that hookd may not read, the command could not print.
        let Ok(Some(content)) = secret::start_of(&file) else {
            continue;
        };
        for value in secret::secret_values(&content) {
            if is_in(output, value) {
                printed.push(Printed {
                    what: format!("a value from {}", context.project.name(&file)),
                    value: value.to_owned(),
                });
            }
        }
    }
    for found in secret::find(output) {
        // One line stands for a private key, whose line ends may differ from its file's.
        let lines = output[found.span].lines();
        let value = lines.max_by_key(|line| line.len()).unwrap_or_default();
        if !printed.iter().any(|known| known.value.contains(value)) {
            printed.push(Printed {
                what: format!("what looks like {}", found.kind),
                value: value.to_owned(),
            });
        }
    }
    printed
}

/// A password such as `postgres` is in many an output by chance.
fn is_in(output: &str, value: &str) -> bool {
    secret::looks_random(value) && output.contains(value)
}

/// A sample in the project's own tests or docs is no news.
fn is_committed(value: &str, context: &CheckContext) -> Result<bool, Broken> {
    match context.project.git() {
        Some(git) => git.head_holds(value),
        None => Ok(false),
    }
}
