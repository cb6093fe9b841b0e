//! `plan-first`: no code is edited before `PLAN.md` or `plan/` has content.

use std::io;
use std::path::Path;

use super::{is_code, source_canary};
use crate::base::text::pattern;
use crate::base::{files, paths, walk};
use crate::check::{Canaries, Canary, CanaryInput, CheckContext, Subject};
use crate::outcome::{Broken, Evidence, Finding, Outcome};
use crate::project::kind;
use crate::turn::Owner;

/// Far more than any plan has: `plan/` is then something else.
const MOST_PLAN_FILES: usize = 100_000;
const RULE: &str = "no-plan";
const ADVICE: &str =
    "Write the plan in `PLAN.md` first: the goals, and the steps in their order. Then go on.";

/// An edit is refused before it is made. What a command wrote comes up at the stop.
pub(crate) fn run(subject: Subject, context: &CheckContext) -> Result<Vec<Outcome>, Broken> {
    let (mut names, brings_plan): (Vec<&str>, bool) = match subject {
        Subject::Edits(edits) => {
            let inside = edits
                .iter()
                .filter(|edit| edit.path.starts_with(&context.project.root));
            let brings_plan = inside
                .clone()
                .any(|edit| is_plan(&edit.name) && edit.after.as_deref().is_some_and(has_content));
            (inside.map(|edit| edit.name.as_str()).collect(), brings_plan)
        }
        Subject::Turn(changes, _) => (
            changes
                .iter()
                .filter(|changed| changed.owner == Owner::Own)
                .map(|changed| changed.name.as_str())
                .collect(),
            false,
        ),
        _ => return Ok(Vec::new()),
    };
    names.retain(|name| is_code(name, context));
    if names.is_empty() {
        return Ok(Vec::new());
    }
    if brings_plan || has_plan(&context.project.root)? {
        return Ok(vec![Outcome::Pass(Evidence::Read)]);
    }
    let ignored = context
        .project
        .git()
        .map(|git| git.ignored(&names))
        .transpose()?
        .unwrap_or_default();
    let finding = |name: &str| {
        Finding::new(
            RULE,
            "is code, and neither PLAN.md nor plan/ has content yet",
        )
        .in_file(name)
    };
    Ok(vec![Outcome::judged(
        Evidence::Read,
        names
            .into_iter()
            .filter(|name| !ignored.contains(*name))
            .map(finding)
            .collect(),
        ADVICE,
    )])
}

pub(crate) fn canaries(context: &CheckContext) -> Result<Canaries, Broken> {
    if has_plan(&context.project.root)? {
        return Ok(Canaries::NotApplicable(
            "the project has a plan, so there is nothing to refuse".into(),
        ));
    }
    let Some(file) = source_canary(context)? else {
        return Ok(Canaries::NotApplicable("it covers no code".into()));
    };
    let edit = |file: String| CanaryInput::Edit {
        file,
        text: "1\n".into(),
    };
    Ok(Canaries::Run(vec![Canary::new(
        "code before a plan",
        RULE,
        edit(file),
        edit("plan/hookd-canary.md".into()),
    )]))
}

fn is_plan(name: &str) -> bool {
    name.eq_ignore_ascii_case("PLAN.md") || paths::is_within(name, "plan") && !kind::is_code(name)
}

fn has_plan(root: &Path) -> io::Result<bool> {
    let mut pages = vec![root.join("plan.md"), root.join("PLAN.md")];
    let folder = root.join("plan");
    if folder.is_dir() {
        for entry in walk::below(&folder, MOST_PLAN_FILES, |_| true) {
            pages.push(entry?.into_path());
        }
    }
    for path in pages {
        if path.is_file()
            && !kind::is_code(&paths::slashed(&path))
            && files::read_text(&path)?.is_some_and(|text| has_content(&text))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Headings, comments and "TODO" make a form, not a plan.
fn has_content(text: &str) -> bool {
    let text = if text.contains("<!--") {
        pattern(r"(?s)<!--.*?-->").replace_all(text, "")
    } else {
        text.into()
    };
    let is_filler = |word: &str| {
        word.chars().all(|letter| letter.is_ascii_digit())
            || ["todo", "tbd"].contains(&word.to_lowercase().as_str())
    };
    let body = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    body.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric()))
        .any(|word| !is_filler(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_form_is_no_plan() {
        for text in [
            "",
            " \n",
            "# Plan\n\n## Goals\n",
            "# Plan\n<!-- say\nwhat -->\n1. TODO\n- [ ]\n---\n",
        ] {
            assert!(!has_content(text), "{text}");
        }
        assert!(has_content("# Plan\r\n1. 더하기\r\n"));
    }
}
