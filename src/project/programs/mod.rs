//! What programs do: which only launch another, which start a project's scripts, which test, lint
//! or build, and what they do to files. Every tool call asks, so these are plain tables, and
//! nothing here reads the disk or compiles a pattern.

mod damage;
mod effects;
mod files;
mod git;
mod hazards;
mod launchers;
mod roles;
mod sign;
mod tasks;
#[cfg(test)]
mod tests;
mod tools;

pub(crate) use self::damage::{Damage, is_disk};
pub(crate) use self::effects::{can_write, is_read_only, typed_files};
pub(crate) use self::files::{FileAction, FileEffect, Mirror, Transfer, file_effects};
pub(crate) use self::git::GitCall;
pub(crate) use self::hazards::Hazard;
pub(crate) use self::launchers::ecosystem;
pub(crate) use self::roles::{Role, prints_credential};
pub(crate) use self::tasks::{PackageChoice, TaskRequest, TaskRunner};
pub(crate) use self::tools::{Purpose, ToolRun, is_test_run, is_tool, runs_tests};
use crate::event::Dialect;
use crate::shell::{self, Arg, Call, Nowhere, Options, SHELLS, Script, Surroundings};

/// The variable that stands for a `${{ … }}` of a CI service.
const TEMPLATE_VARIABLE: &str = "TEMPLATE";

/// Reads a command by its text alone, seeing through wrappers and launchers.
pub(crate) fn parse(text: &str, dialect: Dialect) -> Script {
    parse_in(text, dialect, &Nowhere)
}

/// Reads a command as a shell started in `surroundings` would.
pub(crate) fn parse_in(text: &str, dialect: Dialect, surroundings: &dyn Surroundings) -> Script {
    shell::read(text, dialect, surroundings, launchers::launched)
}

/// Reads a script from a manifest, a Makefile or a pipeline. Unlike a command that is about to run,
/// it may hold templates, and variables whose values are set somewhere else.
pub(crate) fn parse_script(text: &str, surroundings: &dyn Surroundings) -> Script {
    let read = |text: &str| {
        let launched = launchers::launched_in_script;
        shell::read(text, Dialect::Posix, surroundings, launched)
    };
    let mut script = read(&mask_templates(text));
    for call in std::mem::take(&mut script.calls) {
        let commands = tasks::concurrent_commands(&call);
        if commands.is_empty() {
            script.calls.push(call);
            continue;
        }
        script.calls.extend(read(&commands.join(" && ")).calls);
        if let Some(last) = script.calls.last_mut() {
            last.followed_by = call.followed_by;
        }
    }
    script
}

/// The words of a list of options, such as pytest's `addopts`.
pub(crate) fn split_words(options: &str) -> Vec<String> {
    let script = parse_script(&format!(": {}", options.replace('\n', " ")), &Nowhere);
    let own = script.calls.iter().filter(|call| !call.is_substituted);
    own.flat_map(Call::words).skip(1).collect()
}

/// Puts a variable in place of each `${{ … }}`, which no shell would accept.
fn mask_templates(text: &str) -> String {
    let mut masked = String::new();
    let mut rest = text;
    while let Some((before, template)) = rest.split_once("${{") {
        masked.extend([before, "${", TEMPLATE_VARIABLE, "}"]);
        rest = template.split_once("}}").map_or("", |(_, after)| after);
    }
    masked + rest
}

/// The file that a call runs, if it names one by its path or gives one to an interpreter, and the
/// arguments for that file.
pub(crate) fn script_file(call: &Call) -> Option<(&str, &[Arg])> {
    const INTERPRETERS: &str = "source . python node tsx ruby php pwsh";
    const VALUED: &str = "-o -O -W -X -r --require --import --loader";
    const INLINE_PROGRAM: &str = "-c -e -p --eval";
    if !call.is(SHELLS) && !call.is(INTERPRETERS) {
        let is_path = call.typed.contains('/');
        return is_path.then_some((&call.typed, &call.args));
    }
    let (options, operands) = Options::leading(&call.args, VALUED);
    // For a shell, `-e` only stops it at the first failure.
    if options.has("-c") || (!call.is(SHELLS) && options.has(INLINE_PROGRAM)) {
        return None;
    }
    let (file, arguments) = operands.split_first()?;
    Some((&file.text, arguments))
}
