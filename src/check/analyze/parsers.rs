//! Code that no linter covers goes to its language's own parser, where one is at hand. Each is a file in
//! `hooks/parsers/`, and the `syntax` hook runs them.

use super::by_file;
use super::engine::Engine;
use crate::base::{files, paths};
use crate::check::{CheckContext, Occasion};
use crate::outcome::{Broken, BrokenKind, Outcome};
use crate::policy::hook::PARSERS;
use crate::policy::{Hook, When};
use crate::project::{bare_scripts, kind};
use crate::tool::definition::{Definition, Meaning};

/// With one of these a file is a template, which only becomes code once it is filled in.
const TEMPLATE_MARKS: [&str; 4] = ["{% ", "{%-", "<%=", "{{ cookiecutter"];

/// Only what they object to. That a file parses is not much of a check, so no pass is claimed for it.
pub(crate) fn check(context: &CheckContext, names: &[String], occasion: Occasion) -> Vec<Outcome> {
    // The project's own interpreter is the one to ask, and that is the repository's code.
    if !context.policy.trust.holds() {
        return Vec::new();
    }
    let mut waiting = names.to_vec();
    waiting.retain(|name| {
        let is_script = || bare_scripts::usual_name(context.project, name).is_some();
        !kind::is_foreign(name) && (kind::is_code(name) || is_script())
    });
    let mut outcomes = Vec::new();
    for parser in PARSERS {
        if waiting.is_empty() {
            break;
        }
        let parser = Hook::from(parser);
        match with_parser(context, &parser, &mut waiting, occasion) {
            Ok(found) => outcomes.extend(found),
            Err(broken) => outcomes.push(broken.into()),
        }
    }
    outcomes
}

/// Takes the files on which it gave a verdict out of `waiting`.
fn with_parser(
    context: &CheckContext,
    parser: &Hook,
    waiting: &mut Vec<String>,
    occasion: Occasion,
) -> Result<Vec<Outcome>, Broken> {
    let mut names = Vec::new();
    for name in waiting
        .iter()
        .filter(|name| parser.takes(context.project, name))
    {
        if !has_linter(context, name)? && is_plain_code(context, name)? {
            names.push(name.clone());
        }
    }
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let mut outcomes = by_file::check(&Engine::for_hook(parser, context)?, &names, occasion);
    if outcomes
        .iter()
        .any(|it| matches!(it, Outcome::Pass(_) | Outcome::Fail(_)))
    {
        waiting.retain(|name| !names.contains(name));
    }
    // Nobody asked for this program. One that does not work, as Windows' stand-in for Python does not,
    // is simply not at hand.
    outcomes.retain(|outcome| match outcome {
        Outcome::Fail(_) => true,
        Outcome::Broken(broken) => broken.kind == BrokenKind::TimedOut,
        Outcome::Pass(_) | Outcome::Skipped(_) => false,
    });
    Ok(outcomes)
}

fn has_linter(context: &CheckContext, name: &str) -> Result<bool, Broken> {
    for hook in context.policy.active(When::AfterEdit) {
        if hook.has_definition()
            && hook.takes(context.project, name)
            && hook.definition().is_some_and(reports_syntax_errors)
        {
            let engine = Engine::for_hook(hook, context)?;
            let folder = paths::folder(name);
            if engine.tool.is_used(folder)
                && !engine.tool.may_miss_syntax_errors(folder)?
                && !engine.tool.skips_file(|| read_text(context, name))?
                && is_installed(&engine, name)
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// One that is not says so itself, and the parser stands in for it meanwhile.
fn is_installed(engine: &Engine, name: &str) -> bool {
    let targets = engine.analyzer.group(&engine.tool, &[name.to_owned()]);
    targets.iter().all(|target| engine.setup(target).is_ok())
}

/// A spelling checker covers every file, and parses none.
fn reports_syntax_errors(definition: &Definition) -> bool {
    let mut classes = definition.report.iter().flat_map(|report| &report.classes);
    definition.native.is_some() || classes.any(|class| class.is == Meaning::Syntax)
}

fn is_plain_code(context: &CheckContext, name: &str) -> Result<bool, Broken> {
    let text = read_text(context, name)?;
    // ShellCheck reads the Korn shell's scripts, and bash does not.
    let is_for_korn = text
        .lines()
        .next()
        .is_some_and(|it| it.starts_with("#!") && it.contains("ksh"));
    let is_for_another_shell =
        is_for_korn || bare_scripts::is_for_another_shell(context.project, name);
    let is_template = name.contains("{{") || TEMPLATE_MARKS.iter().any(|mark| text.contains(mark));
    Ok(!is_for_another_shell && !is_template)
}

fn read_text(context: &CheckContext, name: &str) -> Result<String, Broken> {
    Ok(files::read_text(&context.project.path(name))?.unwrap_or_default())
}
