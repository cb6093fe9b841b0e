//! The prompts. Their wording is in `install/prompts/`, where each is a skill too; this adds the
//! facts of one call.

use std::fmt::Write;
use std::path::Path;

use super::credentials::read_for_prompt;
use super::task::Task;
use crate::base::markdown;
use crate::outcome::{Broken, BrokenKind};
use crate::policy::words;

/// Each name with the text of its file.
macro_rules! prompts {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../install/prompts/", $name, ".md")))),*]
    };
}

const PROMPTS: [(&str, &str); 14] = prompts![
    "plan-intake",
    "plan-requirements",
    "plan-technology",
    "plan-architecture",
    "plan-tasks",
    "plan-feature",
    "plan-bug",
    "plan-refactor",
    "plan-adopt",
    "implement-task",
    "review-work",
    "review-claims",
    "lens-controls",
    "lens-failures"
];

fn find(name: &str) -> Option<&'static str> {
    PROMPTS
        .iter()
        .find(|(known, _)| *known == name)
        .map(|(_, text)| body(text))
}

fn body(text: &str) -> &str {
    markdown::split_front_matter(text.trim_start())
        .map_or(text, |parts| parts.body)
        .trim()
}

/// A prompt, built a section at a time.
#[derive(Clone, Debug)]
pub(crate) struct Prompt(String);

impl Prompt {
    pub(crate) fn new(name: &str) -> Self {
        Self(format!(
            "{}\n",
            find(name).expect("the name is one of hookd's own")
        ))
    }

    pub(crate) fn into_text(self) -> String {
        self.0
    }

    /// Adds a section, unless there is nothing to put in it.
    pub(crate) fn section(mut self, heading: &str, text: impl AsRef<str>) -> Self {
        if !text.as_ref().trim().is_empty() {
            _ = write!(self.0, "\n# {heading}\n\n{}\n", text.as_ref().trim_end());
        }
        self
    }

    /// Adds another of the prompts, which this one refers to.
    pub(crate) fn including(self, name: &str) -> Self {
        self.section(
            &format!("For reference: the `{name}` prompt"),
            Self::new(name).0,
        )
    }

    /// Adds text that is to be judged, in a fence that nothing in it can close.
    pub(crate) fn quoting(self, heading: &str, text: &str) -> Self {
        self.section(heading, markdown::code_block(text))
    }

    pub(crate) fn task(self, task: &Task) -> Self {
        let commands = task
            .verify
            .iter()
            .map(|command| format!("`{}`", words::join(command)));
        let kind = if task.refactor {
            "\n\nThis task only restructures: behaviour must not change."
        } else {
            ""
        };
        self.section(
            &format!("Task {}: {}", task.id, task.title),
            format!("{} {kind}\n\n(from `{}`)", task.body.trim(), task.file),
        )
        .section("Its `files`", bullets(task.files.patterns()))
        .section("Its `verify` commands", bullets(commands))
    }
}

pub(crate) fn bullets<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    items
        .into_iter()
        .map(|item| format!("- {}", item.as_ref()))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The text of each lens: the project's `.hookd/lenses/<name>.md`, one that hookd ships, or a file
/// by its path.
pub(crate) fn lenses(root: &Path, names: &[String]) -> Result<String, Broken> {
    let mut texts = Vec::new();
    for name in names {
        texts.push(lens(root, name)?);
    }
    Ok(texts.join("\n\n"))
}

fn lens(root: &Path, name: &str) -> Result<String, Broken> {
    let own = format!(".hookd/lenses/{name}.md");
    if let Some(text) = read_for_prompt(&root.join(&own))? {
        return Ok(body(&text).to_owned());
    }
    if let Some(text) = find(&format!("lens-{name}")) {
        return Ok(text.to_owned());
    }
    if let Some(text) = read_for_prompt(&root.join(name))? {
        return Ok(body(&text).to_owned());
    }
    let shipped: Vec<_> = PROMPTS
        .iter()
        .filter_map(|(name, _)| name.strip_prefix("lens-"))
        .collect();
    let remedy = format!("Name one of {}, or write `{own}`.", shipped.join(", "));
    Err(Broken::new(
        BrokenKind::Config,
        format!("there is no lens `{name}`"),
        remedy,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_prompt_file_is_built_in_and_is_a_skill() {
        for (name, text) in PROMPTS {
            let front: serde_json::Value =
                serde_saphyr::from_str(markdown::split_front_matter(text).unwrap().header).unwrap();
            assert_eq!(front["name"], name);
            assert!(
                front["description"].as_str().unwrap().contains("Use "),
                "{name}"
            );
        }
        assert_eq!(
            fs_err::read_dir("install/prompts").unwrap().count(),
            PROMPTS.len()
        );
    }

    #[test]
    fn quoted_text_cannot_close_its_fence() {
        assert!(
            Prompt(String::new())
                .quoting("Claims", "a\n````\nb")
                .0
                .ends_with("`````\na\n````\nb\n`````\n")
        );
    }
}
