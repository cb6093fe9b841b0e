//! The lines of a receipt, and how many of them are shown.

use crate::base::text;

/// How many files the line that stands for the rest of a topic names.
const MOST_FILES_NAMED: usize = 3;

/// In the order in which they are shown, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    FailedRun,
    LostFiles,
    RunnerDetected,
    RemovedTests,
    LooserChecks,
    ExpectedValues,
    Suppressions,
    Dependencies,
}

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub topic: Topic,
    /// Empty if it is about no one file.
    pub path: String,
    pub text: String,
}

impl Topic {
    fn words(self) -> &'static str {
        match self {
            Self::FailedRun => "failed test runs",
            Self::LostFiles => "lost files",
            Self::RunnerDetected => "code that looks for the test runner",
            Self::RemovedTests => "removed tests",
            Self::LooserChecks => "checks that may be looser",
            Self::ExpectedValues => "changed expected values",
            Self::Suppressions => "new suppressions",
            Self::Dependencies => "lowered dependencies",
        }
    }
}

impl Line {
    pub(super) fn new(topic: Topic, text: String) -> Self {
        let path = String::new();
        Self { topic, path, text }
    }

    /// Starts with the place, as an editor or a terminal links it.
    pub(super) fn at(topic: Topic, path: &str, line: Option<usize>, message: &str) -> Self {
        let path = text::one_line(path);
        let text = match line {
            Some(line) => format!("{path}:{line}: {message}"),
            None => format!("{path}: {message}"),
        };
        Self { topic, path, text }
    }
}

/// The texts to show. A topic with more than `most` lines ends with one that counts the rest.
pub(super) fn shortened(mut lines: Vec<Line>, most: usize) -> Vec<String> {
    lines.sort_by_key(|line| line.topic);
    let mut texts = Vec::new();
    for of_topic in lines.chunk_by(|one, other| one.topic == other.topic) {
        let shown = if of_topic.len() > most {
            most - 1
        } else {
            of_topic.len()
        };
        let (first, rest) = of_topic.split_at(shown);
        texts.extend(first.iter().map(|line| line.text.clone()));
        if let Some(next) = rest.first() {
            let mut files: Vec<&str> = rest.iter().map(|line| line.path.as_str()).collect();
            files.dedup();
            let files = text::list(&files, MOST_FILES_NAMED);
            texts.push(format!(
                "{} more lines on {}, in {files}",
                rest.len(),
                next.topic.words()
            ));
        }
    }
    texts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_topic_is_counted_and_crowds_out_no_other() {
        let mut lines: Vec<Line> = (1..=5)
            .map(|line| Line::at(Topic::Suppressions, "a.py", Some(line), "x"))
            .collect();
        lines.push(Line::at(Topic::RemovedTests, "b.py", None, "y"));
        let expected = [
            "b.py: y",
            "a.py:1: x",
            "a.py:2: x",
            "3 more lines on new suppressions, in a.py",
        ];
        assert_eq!(shortened(lines, 3), expected);
    }
}
