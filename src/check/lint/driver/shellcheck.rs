//! ShellCheck. Every text goes in on stdin, from the file's own folder: old and current text are
//! then judged alike, the rc file is found, and no file name has to survive its locale.

use serde::Deserialize;

use super::{Driver, Report, finding};
use crate::base::paths;
use crate::check::lint::setup::Setup;
use crate::check::lint::source::Source;
use crate::check::proof;
use crate::outcome::{Broken, Severity};

const BAD_RC_FILE: u32 = 1134;
const OTHER_SHELL: u32 = 1071;
/// It could not follow a `source`, which says nothing of the script.
const NOT_FOLLOWED: [u32; 2] = [1090, 1091];
const DOES_NOT_PARSE: [u32; 2] = [1072, 1073];

pub(crate) struct Shellcheck;

#[derive(Deserialize)]
struct Printed {
    comments: Vec<Comment>,
}

#[derive(Deserialize)]
struct Comment {
    file: String,
    line: u32,
    column: u32,
    level: String,
    code: u32,
    message: String,
}

impl Driver for Shellcheck {
    fn lint(&self, setup: &Setup, sources: &[Source]) -> Result<Vec<Report>, Broken> {
        let each = sources.iter().map(|source| {
            let comments = run(setup, source, &source.text, None)?;
            let is_read = !comments.is_empty() || is_proven(setup, source)?;
            Ok(if is_read {
                read(setup, source, &comments)
            } else {
                Report::ignored(setup, source)
            })
        });
        each.collect()
    }

    fn lint_text(&self, setup: &Setup, texts: &[(&Source, &str)]) -> Result<Vec<Report>, Broken> {
        texts
            .iter()
            .map(|(source, text)| Ok(read(setup, source, &run(setup, source, text, None)?)))
            .collect()
    }

    /// Its rules are on unless the rc file disables all of them, and then it does not reject its
    /// canary either.
    fn has_rules(&self, _: &Setup, _: &Source) -> Result<bool, Broken> {
        Ok(true)
    }
}

fn run(
    setup: &Setup,
    source: &Source,
    text: &str,
    flag: Option<&str>,
) -> Result<Vec<Comment>, Broken> {
    // On stdin there is no extension to tell the dialect by.
    let extension = paths::extension(&source.name);
    let dialect = (extension != "sh"
        && !text.starts_with("#!")
        && setup.site.flag(&["-s", "--shell"]).is_none())
    .then_some(extension.as_str());
    let dialect = dialect.map(|dialect| {
        format!(
            "--shell={}",
            if ["dash", "ksh"].contains(&dialect) {
                dialect
            } else {
                "bash"
            }
        )
    });
    let command = setup
        .command(&["--format=json1"])
        .args(flag)
        .args(dialect)
        .arg("--source-path")
        .arg(&setup.site.folder)
        .arg("-");
    let output = setup.run(command.cwd(source.folder()).stdin(text))?;
    let printed: Option<Printed> = serde_json::from_str(&output.stdout_text()).ok();
    let agrees = |printed: &Printed| output.code == i32::from(!printed.comments.is_empty());
    Ok(printed
        .filter(agrees)
        .ok_or_else(|| setup.trouble("gave no report", &output))?
        .comments)
}

/// Whether ShellCheck rejects its canary beside this file. `false` means that an rc file has
/// switched it off.
fn is_proven(setup: &Setup, source: &Source) -> Result<bool, Broken> {
    let project = setup.context.project;
    let hook = &setup.context.hook.id;
    let scope = project.name(setup.site.config.as_ref().unwrap_or(&setup.site.folder));
    let basis = setup.basis(source.folder());
    if proof::is_current(project, hook, &scope, &basis) {
        return Ok(true);
    }
    let rejects = |flag| {
        let comments = run(setup, source, &setup.linter.canary(&source.name).bad, flag)?;
        Ok::<_, Broken>(
            comments
                .iter()
                .any(|comment| DOES_NOT_PARSE.contains(&comment.code)),
        )
    };
    if rejects(None)? {
        // Unrecorded, the proof is only made again next time.
        let _ = proof::record(project, hook, &scope, &basis);
        return Ok(true);
    }
    if rejects(Some("--norc"))? {
        Ok(false)
    } else {
        Err(setup.misconfigured("accepted a script that does not parse"))
    }
}

fn read(setup: &Setup, source: &Source, comments: &[Comment]) -> Report {
    let mut findings = Vec::new();
    for Comment {
        file,
        line,
        column,
        level,
        code,
        message,
    } in comments
    {
        let severity = match *code {
            BAD_RC_FILE => {
                return Report::Failed(
                    setup.misconfigured(format!("could not read its rc file: {message}")),
                );
            }
            OTHER_SHELL => {
                return Report::Ignored(format!(
                    "{} is for a shell that ShellCheck does not know",
                    source.name
                ));
            }
            code if NOT_FOLLOWED.contains(&code) || file != "-" => continue,
            code if DOES_NOT_PARSE.contains(&code) => Severity::Fatal,
            _ if level == "error" => Severity::Error,
            _ => Severity::Warning,
        };
        findings.push(finding(
            &format!("SC{code}"),
            message,
            severity,
            Some((*line, *column)),
        ));
    }
    Report::Looked(findings)
}
