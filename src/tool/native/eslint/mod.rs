//! ESLint 8, 9 and 10, through the resident worker where a process may stay, and else through its own
//! command line.

mod results;
mod worker;

use std::path::PathBuf;

use serde_json::{Value, json};

use self::results::Linted;
pub(crate) use self::worker::stop_workers;
use self::worker::{Job, Worker};
use crate::base::{files, paths};
use crate::outcome::Broken;
use crate::process::{Command, NotRun, Why};
use crate::project::usage::FoundConfig;
use crate::tool::analysis::Analysis;
use crate::tool::analyzer::{Analyzer, FileText};
use crate::tool::place::Place;
use crate::tool::setup::Setup;
use crate::tool::target::ChooseConfig;
use crate::tool::usage::Tool;

pub(crate) struct Eslint;

impl Analyzer for Eslint {
    fn run(&self, setup: &Setup, place: &Place, files: &[String]) -> Result<Analysis, Broken> {
        let mut jobs = Vec::new();
        for name in files {
            jobs.push(job_on_disk(place, name)?);
        }
        let resident = if place.is_copy() {
            None
        } else {
            ask_worker(setup, &jobs)?
        };
        let linted = match resident {
            Some(linted) => linted,
            None => {
                let paths = jobs.iter().map(|job| &job.file);
                run_directly(setup, place, |command| command.args(paths))?
            }
        };
        results::analysis(setup, place, &jobs, &linted, &|name| {
            lacks_parser(setup, name)
        })
    }

    fn most_texts(&self, _: &Tool) -> usize {
        usize::MAX
    }

    fn run_on_texts(&self, setup: &Setup, texts: &[FileText]) -> Result<Analysis, Broken> {
        let place = Place::work_tree(setup.project());
        let jobs: Vec<Job> = texts
            .iter()
            .map(|it| job(&place, &it.name, &it.bytes))
            .collect();
        // Each real text follows, or the files that import it would be checked against the other.
        let mut with_real = Vec::new();
        for (text, job) in texts.iter().zip(&jobs) {
            with_real.extend([job.clone(), job_on_disk(&place, &text.name)?]);
        }
        let mut linted = Vec::new();
        if let Some(all) = ask_worker(setup, &with_real)? {
            linted.extend(all.into_iter().step_by(2));
        } else {
            for job in &jobs {
                linted.extend(run_directly(setup, &place, |command| {
                    let command = command.args(["--stdin", "--stdin-filename"]);
                    command.arg(&job.file).stdin(job.text.as_str())
                })?);
            }
        }
        results::analysis(setup, &place, &jobs, &linted, &|name| {
            lacks_parser(setup, name)
        })
    }

    fn config_chooser(&self) -> ChooseConfig {
        choose_config
    }

    fn has_rules(&self, setup: &Setup, name: &str) -> Result<bool, Broken> {
        let config = print_config(setup, name)?;
        let mut settings = config["rules"].as_object().into_iter().flatten();
        Ok(settings.any(|(_, setting)| {
            let level = setting.get(0).unwrap_or(setting);
            level != 0 && level != "off"
        }))
    }

    fn warm(&self, setup: &Setup, name: &str) {
        // If either fails, the first edit starts a worker or does without.
        if let Ok(job) = job_on_disk(&Place::work_tree(setup.project()), name) {
            let _ = worker(setup).warm(job, setup.patience.deadline);
        }
    }
}

/// ESLint 9 finds a flat config from where it stands, and takes it over any `.eslintrc`. Those cascade
/// from the file, but their ignore file and the paths in them are read from the package.
fn choose_config(tool: &Tool, configs: &[FoundConfig]) -> Option<FoundConfig> {
    let mut flat = configs
        .iter()
        .filter(|it| paths::name(&it.file).starts_with("eslint.config."));
    if let Some(config) = flat.next() {
        return Some(config.clone());
    }
    let config = configs.first()?;
    let holder = [".eslintignore", "package.json"].iter().find_map(|name| {
        paths::upward(&config.folder).find(|above| tool.index.has_file(&paths::join(above, name)))
    });
    Some(FoundConfig {
        file: config.file.clone(),
        folder: holder.unwrap_or(&config.folder).to_owned(),
    })
}

/// A byte order mark stays, since there are rules for and against it, and UTF-16 stays the nonsense that
/// ESLint sees.
fn job(place: &Place, name: &str, bytes: &[u8]) -> Job {
    Job {
        file: place.path(name),
        text: String::from_utf8_lossy(bytes).into_owned(),
    }
}

fn job_on_disk(place: &Place, name: &str) -> Result<Job, Broken> {
    let bytes = files::read(&place.path(name))?.unwrap_or_default();
    Ok(job(place, name, &bytes))
}

fn uses_eslintrc(setup: &Setup) -> bool {
    let config = paths::name(setup.target.config.as_deref().unwrap_or_default());
    config == "package.json"
        || config.contains("eslintrc")
        || setup.target.has_flag("--no-eslintrc")
}

fn variables(setup: &Setup) -> Vec<(&'static str, &'static str)> {
    // Left to guess, typescript-eslint reads the file from the disk and ignores the text that it is given.
    let mut variables = vec![("TSESTREE_SINGLE_RUN", "false")];
    // ESLint 9 reads an `.eslintrc` only when told to, as `next lint` tells it.
    if uses_eslintrc(setup) {
        variables.push(("ESLINT_USE_FLAT_CONFIG", "false"));
    }
    variables
}

fn folder(setup: &Setup) -> PathBuf {
    Place::work_tree(setup.project()).path(&setup.target.folder)
}

fn worker<'a>(setup: &'a Setup) -> Worker<'a> {
    Worker {
        eslint: &setup.installed,
        folder: folder(setup),
        options: class_options(setup),
        variables: variables(setup),
    }
}

/// The flags of the project's script, as ESLint's class takes them.
fn class_options(setup: &Setup) -> Value {
    let target = setup.target;
    let mut options = json!({});
    for flag in &target.options.flags {
        let all = json!(target.values_of(&flag.name));
        match flag.name.as_str() {
            "--ignore-path" => options["ignorePath"] = json!(flag.value),
            "--ignore-pattern" if uses_eslintrc(setup) => {
                options["overrideConfig"] = json!({ "ignorePatterns": all });
            }
            "--ignore-pattern" => options["ignorePatterns"] = all,
            "--rulesdir" => options["rulePaths"] = all,
            "--resolve-plugins-relative-to" => {
                options["resolvePluginsRelativeTo"] = json!(flag.value)
            }
            "--no-eslintrc" => options["useEslintrc"] = json!(false),
            "--no-inline-config" => options["allowInlineConfig"] = json!(false),
            "--flag" => options["flags"] = all,
            _ => {}
        }
    }
    if let Some(config) = &target.options.config {
        options["overrideConfigFile"] = json!(setup.project().path(config));
    }
    options
}

/// With `None`, ESLint is to be run directly.
fn ask_worker(setup: &Setup, jobs: &[Job]) -> Result<Option<Vec<Linted>>, Broken> {
    if !setup.patience.may_leave_worker {
        return Ok(None);
    }
    let time = setup.time_left();
    match worker(setup).lint(jobs, setup.patience.deadline) {
        None if setup.time_left().is_zero() => {
            Err(NotRun::new("eslint", Why::TimedOut(time)).into())
        }
        results => Ok(results),
    }
}

fn command(setup: &Setup, place: &Place) -> Command {
    let mut command = setup.command(place).args(setup.script_flags());
    for (name, value) in variables(setup) {
        command = command.env(name, value);
    }
    command
}

fn run_directly(
    setup: &Setup,
    place: &Place,
    with_input: impl FnOnce(Command) -> Command,
) -> Result<Vec<Linted>, Broken> {
    // The report goes to a file, since a config may print. Without `--cache`, ESLint deletes the cache
    // that it is pointed at.
    let scratch = files::private_temp_folder()?;
    let report = scratch.path().join("report.json");
    let mut command = command(setup, place)
        .args(["--format", "json", "--output-file"])
        .arg(&report)
        .arg("--cache-location")
        .arg(scratch.path().join("cache"));
    if folder(setup).join("eslint-suppressions.json").is_file() {
        command = command.arg("--pass-on-unpruned-suppressions");
    }
    let output = setup.run(with_input(command))?;
    let written = files::read(&report)?.unwrap_or_default();
    serde_json::from_slice(&written).map_err(|_| setup.trouble("wrote no report", &output))
}

fn print_config(setup: &Setup, name: &str) -> Result<Value, Broken> {
    let place = Place::work_tree(setup.project());
    let output = setup.run(
        command(setup, &place)
            .arg("--print-config")
            .arg(place.path(name)),
    )?;
    // What a config prints while it loads comes first.
    let printed = output.stdout_text();
    let start = ["\n{\n", "\n{\r\n"]
        .iter()
        .find_map(|opening| printed.rfind(opening));
    serde_json::from_str(&printed[start.unwrap_or(0)..])
        .map_err(|_| setup.trouble("did not print its config", &output))
}

/// Under an `.eslintrc`, a file that is named is parsed as JavaScript even if the project never lints
/// its type.
fn lacks_parser(setup: &Setup, name: &str) -> Result<bool, Broken> {
    let extension = paths::extension(name);
    if ["js", "jsx", "mjs", "cjs"].contains(&extension.as_str()) || !uses_eslintrc(setup) {
        return Ok(false);
    }
    Ok(match print_config(setup, name)?["parser"].as_str() {
        Some(parser) => !extension.contains("ts") && !parser.contains(&extension),
        None => true,
    })
}
