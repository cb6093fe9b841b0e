//! ESLint 8, 9 and 10, through the resident worker where there is a turn, and else through its own
//! command line.
//!
//! The evidence is a result under the file's own path that does not say "File ignored".

use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Driver, Report, finding, key};
use crate::base::{files, paths, text};
use crate::check::CheckContext;
use crate::check::lint::linter::Linter;
use crate::check::lint::mirror;
use crate::check::lint::setup::{LintTarget, Setup};
use crate::check::lint::source::Source;
use crate::check::lint::worker::{Job, Worker};
use crate::outcome::{Broken, Severity};
use crate::process::{Command, NotRun, Why};
use crate::project::Project;

pub(crate) struct Eslint;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Linted {
    file_path: PathBuf,
    messages: Vec<Message>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    rule_id: Option<String>,
    severity: u8,
    #[serde(rename = "message")]
    text: String,
    #[serde(default)]
    fatal: bool,
    line: Option<u32>,
    column: Option<u32>,
}

impl Driver for Eslint {
    fn lint(&self, setup: &Setup, sources: &[Source]) -> Result<Vec<Report>, Broken> {
        let jobs: Vec<Job> = sources.iter().map(current).collect();
        let results = match ask_worker(setup, &jobs)? {
            Some(results) => results,
            None => run(setup, |command| {
                command.args(sources.iter().map(|source| &source.path))
            })?,
        };
        let by_path: std::collections::HashMap<String, &Linted> = results
            .iter()
            .map(|result| (key(&result.file_path), result))
            .collect();
        sources
            .iter()
            .map(|source| {
                read(
                    setup,
                    source,
                    &source.text,
                    by_path.get(&key(&source.path)).copied(),
                )
            })
            .collect()
    }

    fn lint_text(&self, setup: &Setup, texts: &[(&Source, &str)]) -> Result<Vec<Report>, Broken> {
        // The real text comes last, or the files that import this one would be checked against the
        // other.
        let jobs: Vec<Job> = texts
            .iter()
            .flat_map(|&(source, text)| {
                [
                    Job {
                        file: &source.path,
                        text,
                    },
                    current(source),
                ]
            })
            .collect();
        let mut resident = ask_worker(setup, &jobs)?.map(|results| results.into_iter().step_by(2));
        let each = texts.iter().map(|&(source, text)| {
            let result = match &mut resident {
                Some(results) => results.next(),
                None => run(setup, |command| {
                    command
                        .args(["--stdin", "--stdin-filename"])
                        .arg(&source.path)
                        .stdin(text)
                })?
                .pop(),
            };
            read(
                setup,
                source,
                text,
                result
                    .as_ref()
                    .filter(|result| key(&result.file_path) == key(&source.path)),
            )
        });
        Ok(each
            .map(|report| report.unwrap_or_else(Report::Failed))
            .collect())
    }

    fn has_rules(&self, setup: &Setup, source: &Source) -> Result<bool, Broken> {
        let is_on = |setting: &Value| {
            let level = setting.get(0).unwrap_or(setting);
            level != 0 && level != "off"
        };
        Ok(print_config(setup, source)?["rules"]
            .as_object()
            .is_some_and(|rules| rules.values().any(is_on)))
    }

    /// ESLint 9 finds a flat config from where it stands, and takes it over any `.eslintrc`. Those
    /// cascade from the file, but their ignore file and the paths in them are read from the
    /// package.
    fn config_and_cwd(&self, project: &Project, configs: &[PathBuf]) -> Option<(PathBuf, PathBuf)> {
        let config = configs
            .iter()
            .find(|config| is_flat(config))
            .or(configs.first())?;
        let own = config.parent()?;
        let above = |name: &str| {
            project
                .upward(own)
                .find(|folder| !is_flat(config) && folder.join(name).is_file())
        };
        Some((
            config.clone(),
            above(".eslintignore")
                .or_else(|| above("package.json"))
                .unwrap_or(own)
                .to_owned(),
        ))
    }

    /// In a monorepo whose packages have configs, a script at the root may have none.
    fn skip_reason(
        &self,
        linter: &Linter,
        context: &CheckContext,
        site: &LintTarget,
    ) -> Result<Option<String>, Broken> {
        let Some(git) = context
            .project
            .git()
            .filter(|_| site.named_config().is_none())
        else {
            return Ok(None);
        };
        let patterns = linter
            .tool
            .configs
            .iter()
            .filter(|name| !name.contains('#'))
            .map(|name| format!("*/{name}"));
        let elsewhere = git.run(
            ["ls-files".to_owned(), "--".to_owned()]
                .into_iter()
                .chain(patterns),
        )?;
        Ok((!elsewhere.is_empty())
            .then(|| "no ESLint config covers this part of the project".into()))
    }

    fn warm(&self, setup: &Setup, source: &Source) {
        // If this fails, the first edit starts a worker or does without.
        let _ = worker(setup).warm(current(source), Instant::now() + setup.context.time_left());
    }
}

fn current(source: &Source) -> Job<'_> {
    Job {
        file: &source.path,
        text: &source.text,
    }
}

fn is_flat(config: &Path) -> bool {
    config
        .file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with("eslint.config."))
}

fn uses_eslintrc(setup: &Setup) -> bool {
    let is_eslintrc = |config: PathBuf| {
        config.ends_with("package.json")
            || config
                .file_name()
                .is_some_and(|name| name.to_string_lossy().contains("eslintrc"))
    };
    setup.site.named_config().is_some_and(is_eslintrc)
}

fn variables(setup: &Setup) -> Vec<(&'static str, &'static str)> {
    // Left to guess, typescript-eslint reads the file from the disk and ignores the text that it is
    // given.
    let mut variables = vec![("TSESTREE_SINGLE_RUN", "false")];
    // ESLint 9 reads an `.eslintrc` only when told to, as `next lint` tells it.
    variables.extend(uses_eslintrc(setup).then_some(("ESLINT_USE_FLAT_CONFIG", "false")));
    variables
}

fn worker<'a>(setup: &'a Setup) -> Worker<'a> {
    let mut options = json!({});
    let flags = |name: &str| {
        setup
            .site
            .flags
            .iter()
            .filter(|(flag, _)| flag == name)
            .map(|(_, value)| value.clone())
            .collect::<Value>()
    };
    for (flag, value) in &setup.site.flags {
        match flag.as_str() {
            "--ignore-path" => options["ignorePath"] = json!(value),
            "--ignore-pattern" if uses_eslintrc(setup) => {
                options["overrideConfig"] = json!({"ignorePatterns": flags(flag)})
            }
            "--ignore-pattern" => options["ignorePatterns"] = flags(flag),
            "--rulesdir" => options["rulePaths"] = flags(flag),
            "--resolve-plugins-relative-to" => options["resolvePluginsRelativeTo"] = json!(value),
            _ => options["overrideConfigFile"] = json!(value),
        }
    }
    Worker {
        eslint: &setup.installed,
        folder: &setup.site.folder,
        options,
        variables: variables(setup),
    }
}

/// A typed command, as in CI, leaves no process behind. With `None`, ESLint is to be run directly.
fn ask_worker(setup: &Setup, jobs: &[Job]) -> Result<Option<Vec<Linted>>, Broken> {
    if setup.context.turn.is_none() {
        return Ok(None);
    }
    let time = setup.context.time_left();
    match worker(setup).lint(jobs, Instant::now() + time) {
        None if setup.context.time_left().is_zero() => {
            Err(NotRun::new("eslint", Why::TimedOut(time)).into())
        }
        results => Ok(results),
    }
}

fn command(setup: &Setup) -> Command {
    variables(setup)
        .into_iter()
        .fold(setup.command(&[]), |command, (name, value)| {
            command.env(name, value)
        })
}

fn run(setup: &Setup, with_input: impl FnOnce(Command) -> Command) -> Result<Vec<Linted>, Broken> {
    let scratch = mirror::scratch()?;
    // The report goes to a file, since a config may print. Without `--cache`, ESLint deletes the
    // cache that it is pointed at.
    let report = scratch.path().join("report.json");
    let cache = scratch.path().join("cache");
    let command = command(setup)
        .args(["--format", "json", "--output-file"])
        .arg(&report)
        .arg("--cache-location")
        .arg(cache);
    let suppresses = setup.site.folder.join("eslint-suppressions.json").is_file();
    let output = setup.run(with_input(
        command.args(suppresses.then_some("--pass-on-unpruned-suppressions")),
    ))?;
    let results = files::read(&report)?.and_then(|bytes| serde_json::from_slice(&bytes).ok());
    results.ok_or_else(|| setup.trouble("wrote no report", &output))
}

fn print_config(setup: &Setup, source: &Source) -> Result<Value, Broken> {
    let output = setup.run(command(setup).arg("--print-config").arg(&source.path))?;
    // What a config prints while it loads comes first.
    let printed = output.stdout_text();
    let start = ["\n{\n", "\n{\r\n"]
        .iter()
        .find_map(|opening| printed.rfind(opening))
        .unwrap_or(0);
    serde_json::from_str(&printed[start..])
        .map_err(|_| setup.trouble("did not print its config", &output))
}

fn read(
    setup: &Setup,
    source: &Source,
    linted_text: &str,
    result: Option<&Linted>,
) -> Result<Report, Broken> {
    let failed = |what: String| Ok(Report::Failed(setup.misconfigured(what)));
    let Some(result) = result else {
        return failed(format!("said nothing of {}", source.name));
    };
    let mut findings = Vec::new();
    for Message {
        rule_id,
        severity,
        text: message,
        fatal,
        line,
        column,
    } in &result.messages
    {
        let unknown_rule = rule_id.as_ref().is_some_and(|rule| {
            message.starts_with("Definition for rule") && !linted_text.contains(rule)
        });
        let (rule, severity) = match (rule_id, fatal, line) {
            (None, false, None) if message.starts_with("File ignored") => {
                return Ok(Report::ignored(setup, source));
            }
            // A syntax error has a line. Without one the parser failed, as for a file that no
            // tsconfig includes.
            _ if unknown_rule || (*fatal && line.is_none()) => {
                return failed(format!(
                    "could not check {}: {}",
                    source.name,
                    text::cut(&text::one_line(message), 400)
                ));
            }
            (_, true, _) if lacks_parser(setup, source)? => {
                return Ok(Report::ignored(setup, source));
            }
            (_, true, _) => (setup.linter.syntax_rule.as_str(), Severity::Fatal),
            (rule, false, _) => (
                rule.as_deref().unwrap_or("directive"),
                if *severity > 1 {
                    Severity::Error
                } else {
                    Severity::Warning
                },
            ),
        };
        findings.push(finding(
            rule,
            message,
            severity,
            line.map(|line| (line, column.unwrap_or(1))),
        ));
    }
    Ok(Report::Looked(findings))
}

/// Under an `.eslintrc`, a file that is named is parsed as JavaScript even if the project never
/// lints its type.
fn lacks_parser(setup: &Setup, source: &Source) -> Result<bool, Broken> {
    let is_javascript =
        ["js", "jsx", "mjs", "cjs"].contains(&paths::extension(&source.name).as_str());
    if is_javascript || !uses_eslintrc(setup) {
        return Ok(false);
    }
    let parser = &print_config(setup, source)?["parser"];
    let is_typescript = paths::extension(&source.name).contains("ts");
    Ok(parser
        .as_str()
        .is_none_or(|parser| !is_typescript && !parser.contains(&paths::extension(&source.name))))
}
