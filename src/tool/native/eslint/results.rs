//! Reading ESLint's results. The evidence is a result under the file's own path that does not say
//! "File ignored".

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::worker::Job;
use crate::outcome::{Broken, Finding, Severity};
use crate::tool::analysis::{self, Analysis, Coverage};
use crate::tool::place::Place;
use crate::tool::setup::Setup;

const SYNTAX_RULE: &str = "parse-error";
/// ESLint's number for a warning.
const WARNING: u8 = 1;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Linted {
    file_path: String,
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

/// `lacks_parser` is asked of a file that does not parse.
pub(super) fn analysis(
    setup: &Setup,
    place: &Place,
    jobs: &[Job],
    linted: &[Linted],
    lacks_parser: &dyn Fn(&str) -> Result<bool, Broken>,
) -> Result<Analysis, Broken> {
    let by_name = linted
        .iter()
        .map(|it| (place.name("", &it.file_path), &it.messages));
    let by_name: HashMap<String, &Vec<Message>> = by_name.collect();
    let mut analysis = Analysis::default();
    let mut read = HashSet::new();
    for job in jobs {
        let name = place.name("", &job.file.to_string_lossy());
        let Some(messages) = by_name.get(&name) else {
            let fault = setup.fault(format!("said nothing of {name}"));
            analysis.failed.insert(name, fault);
            continue;
        };
        if let Some(message) = messages.iter().find(|it| it.is_about_the_setup(&job.text)) {
            let why = message.finding().message;
            let fault = setup.fault(format!("could not check {name}: {why}"));
            analysis.failed.insert(name, fault);
        } else if messages.iter().any(Message::says_ignored)
            || (messages.iter().any(|it| it.fatal) && lacks_parser(&name)?)
        {
            analysis.ignored.insert(name);
        } else {
            analysis
                .findings
                .extend(messages.iter().map(|it| it.finding().in_file(&name)));
            read.insert(name);
        }
    }
    analysis.coverage = Coverage::Listed(read);
    Ok(analysis)
}

impl Message {
    fn says_ignored(&self) -> bool {
        self.rule_id.is_none() && self.line.is_none() && self.text.starts_with("File ignored")
    }

    /// A syntax error has a line. Without one the parser failed, as for a file that no tsconfig includes.
    /// An unknown rule is the config's, unless a comment in the code names it.
    fn is_about_the_setup(&self, code: &str) -> bool {
        match &self.rule_id {
            Some(rule) => self.text.starts_with("Definition for rule") && !code.contains(rule),
            None => self.fatal && self.line.is_none(),
        }
    }

    fn finding(&self) -> Finding {
        let rule = self.rule_id.as_deref().unwrap_or("directive");
        let finding = match self.severity {
            _ if self.fatal => analysis::finding(SYNTAX_RULE, &self.text, Severity::Fatal),
            WARNING => analysis::finding(rule, &self.text, Severity::Warning),
            _ => analysis::finding(rule, &self.text, Severity::Error),
        };
        match self.line {
            Some(line) => finding.at(line.max(1), self.column.unwrap_or(1).max(1)),
            None => finding,
        }
    }
}
