//! From a report in the tool's words to findings in the project's files.

use std::collections::{HashMap, HashSet};

use super::printed::{Printed, PrintedFinding};
use crate::base::{files, glob, paths, text};
use crate::outcome::{Broken, Finding, Severity};
use crate::tool::analysis::{self, Analysis, Coverage};
use crate::tool::analyzer::FileText;
use crate::tool::definition::{Class, Meaning, ReportSpec, Scope};
use crate::tool::notebook::Notebook;
use crate::tool::place::Place;
use crate::tool::setup::Setup;

/// The usual words for what is less than an error.
const MILD_SEVERITIES: [&str; 9] = [
    "warning",
    "warn",
    "info",
    "information",
    "note",
    "notice",
    "hint",
    "style",
    "none",
];
/// What tools call a text that came on stdin.
const STDIN_NAMES: [&str; 4] = ["", "-", "stdin", "<stdin>"];

/// One run, whose report is to be read.
pub(crate) struct Reading<'a> {
    pub setup: &'a Setup<'a>,
    pub spec: &'a ReportSpec,
    pub place: &'a Place<'a>,
    /// The files that it was given.
    pub files: &'a [String],
    /// What it got on stdin in place of the one file.
    pub text: Option<&'a FileText>,
    pub exit_code: i32,
}

pub(crate) fn interpret(mut printed: Printed, run: &Reading) -> Result<Analysis, Broken> {
    let mut analysis = Analysis {
        coverage: match (&printed.files, printed.count) {
            (Some(files), _) => Coverage::Listed(run.names(files)),
            (None, Some(count)) => Coverage::Counted(count),
            (None, None) => Coverage::Unknown,
        },
        ignored: run.names(&printed.ignored_files),
        is_cut_short: printed.is_cut_short,
        ..Analysis::default()
    };
    run.rename_rules(&mut printed.findings)?;
    let is_by_file = run.setup.tool.definition.scope == Scope::File;
    let given: HashSet<&String> = run.files.iter().collect();
    let mut texts = HashMap::new();
    for mut found in printed.findings {
        found.path = run.name(&found.path);
        let is_given = given.contains(&found.path);
        let severity = match run.classify(&mut found) {
            Meaning::Noise => continue,
            Meaning::Ignored => {
                analysis.ignored.insert(found.path);
                continue;
            }
            Meaning::Broken if is_by_file && is_given => {
                let what = format!("could not check {}: {}", found.path, quote(&found));
                analysis
                    .failed
                    .entry(found.path)
                    .or_insert(run.setup.fault(what));
                continue;
            }
            Meaning::Broken => return Err(run.objection(&found)),
            Meaning::Syntax => Severity::Fatal,
            Meaning::Error => Severity::Error,
            Meaning::Warning => Severity::Warning,
        };
        if !is_given {
            // One in a file that it only included is that file's. Any other cannot be placed.
            let is_placed = run.place.path(&found.path).is_file();
            let is_about_config = run.setup.target.config.as_ref() == Some(&found.path);
            if !is_placed || (is_about_config && severity != Severity::Warning) {
                return Err(run.objection(&found));
            }
            if is_by_file {
                continue;
            }
        }
        analysis
            .findings
            .push(run.finding(&found, severity, &mut texts)?);
    }
    Ok(analysis)
}

impl Reading<'_> {
    fn names(&self, printed: &[String]) -> HashSet<String> {
        printed.iter().map(|path| self.name(path)).collect()
    }

    fn name(&self, printed: &str) -> String {
        if let [only] = self.files
            && self.setup.tool.definition.scope == Scope::File
            && STDIN_NAMES.contains(&printed)
        {
            return only.clone();
        }
        let name = self.place.name(&self.setup.target.folder, printed);
        if self.files.contains(&name) || self.place.path(&name).exists() {
            return name;
        }
        // A container has the project somewhere else, and some tools print a bare name.
        let mut files = self.files.iter();
        let known = files.find(|file| {
            name.ends_with(&format!("/{file}")) || file.ends_with(&format!("/{printed}"))
        });
        known.cloned().unwrap_or(name)
    }

    fn rename_rules(&self, findings: &mut [PrintedFinding]) -> Result<(), Broken> {
        if findings.is_empty() {
            return Ok(());
        }
        for rename in &self.spec.rename {
            let from = self.setup.tool.pattern(&rename.from)?;
            for found in &mut *findings {
                found.rule = from.replace(&found.rule, &rename.to).into_owned();
            }
        }
        Ok(())
    }

    /// Also gives it the rule that its class names.
    fn classify(&self, found: &mut PrintedFinding) -> Meaning {
        let Some(class) = self.spec.classes.iter().find(|it| self.is_in(found, it)) else {
            let is_mild = MILD_SEVERITIES.contains(&found.severity.to_lowercase().as_str());
            return if is_mild {
                Meaning::Warning
            } else {
                Meaning::Error
            };
        };
        if let Some(name) = &class.name {
            name.clone_into(&mut found.rule);
        }
        class.is
    }

    fn is_in(&self, found: &PrintedFinding, class: &Class) -> bool {
        let fields = [
            (&class.rule, &found.rule),
            (&class.severity, &found.severity),
            (&class.message, &found.message),
            (&class.path, &found.path),
            (&class.line, &found.line),
        ];
        class.exit.is_none_or(|code| code == self.exit_code)
            && fields.iter().all(|(wildcards, field)| {
                wildcards.is_empty() || wildcards.iter().any(|it| glob::wildcard_matches(it, field))
            })
    }

    /// `texts` keeps the files that had to be read.
    fn finding(
        &self,
        found: &PrintedFinding,
        severity: Severity,
        texts: &mut HashMap<String, String>,
    ) -> Result<Finding, Broken> {
        let rule = if found.rule.is_empty() {
            self.setup.tool.id
        } else {
            &found.rule
        };
        let message = self.place.without_roots(&found.message);
        let mut finding = analysis::finding(rule, &message, severity).in_file(&found.path);
        let counted = |text: &str, first: u32| Some(number(text)?.saturating_add(1 - first).max(1));
        finding.line = counted(&found.line, self.spec.first_line());
        finding.column = counted(&found.column, self.spec.first_column());

        let offset = number(&found.offset).filter(|_| finding.line.is_none());
        let cell = number(&found.cell);
        if offset.is_none() && cell.is_none() {
            return Ok(finding);
        }
        if !texts.contains_key(&found.path) {
            texts.insert(found.path.clone(), self.text_of(&found.path)?);
        }
        let text = &texts[&found.path];
        if let Some(offset) = offset {
            let (line, column) = text::position(text, offset as usize);
            finding = finding.at(line, column);
        }
        if let (Some(cell), Some(row)) = (cell, finding.line)
            && let Some(notebook) = Notebook::parse(&found.path, text)
        {
            finding.line = notebook.line(cell as usize, row).or(finding.line);
        }
        Ok(finding)
    }

    fn text_of(&self, name: &str) -> Result<String, Broken> {
        Ok(match self.text {
            Some(text) => text::decode(&text.bytes).into_owned(),
            None => files::read_text(&self.place.path(name))?.unwrap_or_default(),
        })
    }

    fn objection(&self, found: &PrintedFinding) -> Broken {
        let is_placed =
            !paths::name(&found.path).is_empty() && found.path != self.setup.target.folder;
        let place = if is_placed {
            format!(" on {}", found.path)
        } else {
            String::new()
        };
        self.setup.fault(format!("failed{place}: {}", quote(found)))
    }
}

/// A field that holds anything else gives no place, and the finding counts all the same.
fn number(text: &str) -> Option<u32> {
    text.parse().ok()
}

fn quote(found: &PrintedFinding) -> String {
    let finding = analysis::finding(&found.rule, &found.message, Severity::Error);
    finding.to_string().trim().to_owned()
}
