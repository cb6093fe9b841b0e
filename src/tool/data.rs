//! Running a tool that is only data: its command is filled in, started and read as its definition
//! says.

use std::collections::{BTreeSet, HashSet};

use super::analysis::Analysis;
use super::analyzer::{Analyzer, FileText};
use super::cache::CacheFolder;
use super::command::{self, COMMAND, DIR, FILE, FILES, PATH, Values, as_operand, takes};
use super::definition::{ReportSpec, RuleQuery, Scope};
use super::locate::python;
use super::native::cargo;
use super::place::Place;
use super::report::{self, Reading};
use super::script::path_from;
use super::setup::Setup;
use super::usage::Tool;
use crate::base::{digest, files, paths, store};
use crate::outcome::{Broken, Severity};
use crate::process::Output;
use crate::state;

const RELATIVE_FILES: &str = "{relative-files}";
const TARGETS: &str = "{targets}";
const CHANGED_TOPS: &str = "{changed-tops}";
const CONFIG: &str = "{config}";
const ROOT: &str = "{root}";
const PYTHON: &str = "{python}";
const EDITION: &str = "{edition}";
const CACHE: &str = "{cache}";
const REPORT: &str = "{report}";
/// The placeholders for what is to be checked. The project's flags go before the first of them.
const SUBJECTS: [&str; 7] = [
    FILE,
    FILES,
    PATH,
    RELATIVE_FILES,
    DIR,
    TARGETS,
    CHANGED_TOPS,
];

/// Each text on stdin takes a process. A copy takes two for any number.
const MOST_TEXTS: usize = 3;

pub(super) struct DataTool;

/// One start of the tool.
#[derive(Clone, Copy)]
struct Launch<'a> {
    setup: &'a Setup<'a>,
    place: &'a Place<'a>,
    files: &'a [String],
    /// What goes on stdin in place of the one file.
    text: Option<&'a FileText>,
}

struct Finished {
    output: Output,
    /// What it wrote to `{report}`.
    written: Option<String>,
}

impl Analyzer for DataTool {
    fn run(&self, setup: &Setup, place: &Place, files: &[String]) -> Result<Analysis, Broken> {
        let definition = setup.tool.definition;
        let launch = Launch {
            setup,
            place,
            files,
            text: None,
        };
        if definition.scope != Scope::File {
            return launch.analyze();
        }
        let run = &definition.run;
        let is_one_by_one = [FILE, PATH, DIR].iter().any(|it| takes(run, it))
            && ![FILES, RELATIVE_FILES].iter().any(|it| takes(run, it));
        let mut all = Analysis::of_nothing();
        let mut waiting = files.to_vec();
        while !waiting.is_empty() {
            let size = if is_one_by_one { 1 } else { waiting.len() };
            let batch: Vec<String> = waiting.drain(..size).collect();
            let analysis = Launch {
                files: &batch,
                ..launch
            }
            .analyze()?;
            if analysis.is_cut_short {
                let unread = batch
                    .iter()
                    .filter(|it| analysis.findings_in(it).next().is_none());
                waiting.extend(unread.cloned());
                if waiting.len() >= batch.len() && !is_one_by_one {
                    return Err(setup.fault("stopped at a file that it was not given"));
                }
                all.findings.extend(analysis.findings);
            } else {
                all.absorb(analysis);
            }
        }
        Ok(all)
    }

    fn most_texts(&self, tool: &Tool) -> usize {
        if tool.definition.stdin.is_some() {
            MOST_TEXTS
        } else {
            0
        }
    }

    fn run_on_texts(&self, setup: &Setup, texts: &[FileText]) -> Result<Analysis, Broken> {
        let mut all = Analysis::of_nothing();
        for text in texts {
            let launch = Launch {
                setup,
                place: &Place::work_tree(setup.project()),
                files: std::slice::from_ref(&text.name),
                text: Some(text),
            };
            all.absorb(launch.analyze()?);
        }
        Ok(all)
    }

    fn has_rules(&self, setup: &Setup, name: &str) -> Result<bool, Broken> {
        let Some(test) = &setup.tool.definition.no_rules else {
            return Ok(true);
        };
        let mut text = String::new();
        if let Some(words) = &test.run {
            let launch = Launch {
                setup,
                place: &Place::work_tree(setup.project()),
                files: &[name.to_owned()],
                text: None,
            };
            text = launch.start(words)?.output.text();
        }
        let config = setup.target.config.as_ref();
        if let Some(config) = config.and_then(|it| setup.tool.index.document(it)) {
            text = format!("{text}\n{}", config.text);
        }
        if let Some(unless) = &test.unless
            && setup.tool.pattern(unless)?.is_match(&text)
        {
            return Ok(true);
        }
        Ok(!setup.tool.pattern(&test.pattern)?.is_match(&text))
    }
}

/// Runs a tool that has no report, such as a formatter, with a file's text on stdin.
pub(crate) fn run_on_stdin(setup: &Setup, text: &FileText) -> Result<Output, Broken> {
    let launch = Launch {
        setup,
        place: &Place::work_tree(setup.project()),
        files: std::slice::from_ref(&text.name),
        text: Some(text),
    };
    Ok(launch.start(&setup.tool.definition.run)?.output)
}

impl Launch<'_> {
    /// Runs `run`, and for as long as that fails in a known way, each alternative once.
    fn analyze(&self) -> Result<Analysis, Broken> {
        let tool = &self.setup.tool;
        let mut untried: Vec<_> = tool.definition.instead.iter().collect();
        let mut words = &tool.definition.run;
        loop {
            let finished = self.start(words)?;
            let broken = match self.read(&finished) {
                Ok(analysis) => return Ok(analysis),
                Err(broken) => broken,
            };
            let printed = finished.output.text();
            let mut fitting = None;
            for (at, alternative) in untried.iter().enumerate().rev() {
                if tool.pattern(&alternative.pattern)?.is_match(&printed) {
                    fitting = Some(at);
                }
            }
            words = &untried.remove(fitting.ok_or(broken)?).run;
        }
    }

    fn read(&self, finished: &Finished) -> Result<Analysis, Broken> {
        let setup = self.setup;
        let usual = ReportSpec::default();
        let spec = setup.tool.definition.report.as_ref().unwrap_or(&usual);
        let output = &finished.output;
        let printed = report::read(&setup.tool, spec, output, finished.written.as_deref())?;
        let reading = Reading {
            setup,
            spec,
            place: self.place,
            files: self.files,
            text: self.text,
            exit_code: output.code,
        };
        let printed = printed.map_err(|what| setup.trouble(what, output))?;
        let mut analysis = report::interpret(printed, &reading)?;
        let has_warnings = analysis
            .findings
            .iter()
            .any(|it| it.severity == Severity::Warning);
        if let Some(query) = spec.error_rules.as_ref().filter(|_| has_warnings) {
            let rules = error_rules(setup, query)?;
            for finding in &mut analysis.findings {
                if rules.contains(paths::name(&finding.rule)) {
                    finding.severity = finding.severity.min(Severity::Error);
                }
            }
        }
        Ok(analysis)
    }

    fn start(&self, words: &[String]) -> Result<Finished, Broken> {
        let Self { setup, place, .. } = *self;
        let words = self.with_flags(words);
        let mut values = self.values(&words);
        let cache = takes(&words, CACHE)
            .then(|| CacheFolder::take(setup, place))
            .transpose()?;
        if let Some(cache) = &cache {
            cache.guard_against_quick_edits(place, self.files)?;
            values.set(CACHE, [cache.path.display().to_string()]);
        }
        let scratch = takes(&words, REPORT)
            .then(files::private_temp_folder)
            .transpose()?;
        let report_file = scratch.as_ref().map(|folder| folder.path().join("report"));
        values.set(
            REPORT,
            report_file.iter().map(|it| it.display().to_string()),
        );

        let mut command = setup.command(place);
        if takes(&words, PYTHON) {
            let index = setup.tool.index;
            let interpreter = python::interpreter(index, &setup.target.package);
            for (name, value) in python::redirections(index, interpreter.as_deref(), place.root())?
            {
                command = command.env(name, value);
            }
            values.set(PYTHON, interpreter.map(|it| it.display().to_string()));
        }
        let filled = command::fill(&words, &values)?;
        for (name, value) in &filled.variables {
            command = command.env(name, value);
        }
        if let Some(text) = self.text {
            command = command.stdin(&*text.bytes);
            // A formatter prints the file back.
            if setup.tool.definition.report.is_none() {
                command = command.prints_files();
            }
        }
        let output = setup.run(command.args(filled.words.iter().skip(1)))?;
        let written = match report_file {
            Some(file) => Some(files::read_text(&file)?.unwrap_or_default()),
            None => None,
        };
        Ok(Finished { output, written })
    }

    /// The words with the project's own flags, and for a text on stdin with what replaces the file.
    fn with_flags(&self, words: &[String]) -> Vec<String> {
        let mut words = words.to_vec();
        let is_subject = |word: &String| SUBJECTS.contains(&word.as_str()) || word == ".";
        let at = words.iter().position(is_subject).unwrap_or(words.len());
        if let (Some(_), Some(stdin)) = (self.text, &self.setup.tool.definition.stdin) {
            words.splice(at..words.len().min(at + 1), stdin.iter().cloned());
        }
        words.splice(at..at, self.setup.script_flags());
        words
    }

    fn values(&self, words: &[String]) -> Values {
        let target = self.setup.target;
        let absolute = |name: &str| self.place.path(name).display().to_string();
        let relative = |name: &str| match path_from(&target.folder, name) {
            way if way.starts_with("../") || way == "." => way,
            way => format!("./{way}"),
        };
        let mut files = self.files.to_vec();
        files.retain(|name| self.text.is_some() || self.place.path(name).is_file());
        let first = files.first().map(String::as_str);
        let folder = target.only_folder.as_deref().or(first.map(paths::folder));

        let mut values = Values::default();
        values.set(FILE, first.map(absolute));
        values.set(FILES, files.iter().map(|name| absolute(name)));
        values.set(RELATIVE_FILES, files.iter().map(|name| relative(name)));
        values.set(PATH, first.map(as_operand));
        values.set(DIR, [absolute(folder.unwrap_or(&target.folder))]);
        values.set(COMMAND, [String::new()]);
        values.set(ROOT, [self.setup.project().root.display().to_string()]);
        values.set(CONFIG, target.config.as_deref().map(absolute));
        values.set(TARGETS, target.options.paths.iter().map(|it| relative(it)));
        let tops: BTreeSet<String> = files.iter().map(|name| top_of(&relative(name))).collect();
        values.set(CHANGED_TOPS, tops);
        if takes(words, EDITION) {
            values.set(
                EDITION,
                [cargo::edition(self.setup.tool.index, folder.unwrap_or(""))],
            );
        }
        values
    }
}

/// `./a` for `./a/b/c`.
fn top_of(relative: &str) -> String {
    relative.split('/').take(2).collect::<Vec<_>>().join("/")
}

/// The tool is asked once for each version.
fn error_rules(setup: &Setup, query: &RuleQuery) -> Result<HashSet<String>, Broken> {
    let basis = digest::of_all([&setup.installed.basis(), &query.pattern]);
    // With no folder for state, it is asked each time.
    let cache = setup.project().state(&state::TOOLS).ok();
    let cache = cache.map(|folder| folder.join(digest::of_all([setup.tool.id, "rules"])));
    if let Some(cache) = &cache
        && let Some((known, rules)) = store::load::<(String, _)>(cache).cached()
        && known == basis
    {
        return Ok(rules);
    }
    let command = setup.command(&Place::work_tree(setup.project()));
    let output = setup.run(command.args(&query.run[1..]))?;
    let mut rules = HashSet::new();
    for found in setup
        .tool
        .pattern(&query.pattern)?
        .captures_iter(&output.text())
    {
        rules.extend(found.get(1).map(|rule| rule.as_str().to_owned()));
    }
    if rules.is_empty() {
        return Err(setup.trouble("did not list its rules", &output));
    }
    if let Some(cache) = cache {
        // Unstored, the next warning only asks again.
        let _ = store::save(&cache, &(basis, &rules));
    }
    Ok(rules)
}
