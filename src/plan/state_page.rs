//! `plan/STATE.md` and `plan/LOG.md`. Both are views for a person; only the answers in the first
//! are read back.

use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::path::Path;

use super::answer::{Answer, PUNCTUATION};
use super::state::{Locked, State};
use super::status::{self, Row, Standing};
use crate::base::{clock, files, text};
use crate::outcome::Broken;

pub(crate) const PAGE: &str = "plan/STATE.md";
pub(crate) const LOG: &str = "plan/LOG.md";
const QUESTION: [&str; 2] = ["QUESTION", "질문"];
const ANSWER: [&str; 3] = ["ANSWER", "답", "답변"];

pub(crate) fn log(root: &Path, line: &str) -> io::Result<()> {
    let mut file = fs_err::OpenOptions::new()
        .create(true)
        .append(true)
        .open(root.join(LOG))?;
    let heading = if file.metadata()?.len() == 0 {
        "# Loop log\n\n"
    } else {
        ""
    };
    file.write_all(
        format!(
            "{heading}- {}Z {}\n",
            &clock::format(clock::now())[..19],
            inert(line)
        )
        .as_bytes(),
    )
}

/// Takes in the answers on the page, then brings the page up to date. Gives a line for the log for
/// each answer.
///
/// The state is saved before the page loses an answer. After a kill between the two, the answer is
/// read again and finds no question.
pub(crate) fn exchange(
    root: &Path,
    locked: &mut Locked,
    rows: impl Fn(&State) -> Vec<Row>,
) -> Result<Vec<String>, Broken> {
    let path = root.join(PAGE);
    let before = files::read_text(&path)?;
    let mut lines = Vec::new();
    let open: Vec<String> = locked
        .state
        .tasks
        .iter()
        .filter(|(_, record)| record.question.is_some())
        .map(|(id, _)| id.clone())
        .collect();
    for (id, written) in answers(before.as_deref().unwrap_or_default(), &open) {
        let Some(record) = locked.state.tasks.get_mut(id) else {
            continue;
        };
        match (Answer::parse(written), &mut record.question) {
            (_, None) => {}
            (Some(answer), Some(_)) => lines.push(answer.apply(id, record)),
            (None, Some(question)) => question.unclear = Some(written.to_owned()),
        }
    }
    locked.save()?;
    let page = render(&rows(&locked.state));
    // If the person saved meanwhile, their text stays until the next exchange has read it.
    if before.as_ref() != Some(&page) && files::read_text(&path)? == before {
        files::write_atomic(&path, page)?;
    }
    Ok(lines)
}

/// Each answer with its task: the open one that it names, else that of the question above it.
fn answers<'a>(page: &'a str, open: &'a [String]) -> Vec<(&'a str, &'a str)> {
    let split_head = |text: &'a str| {
        let (head, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        (
            head.trim_matches(['`', ':', '*']),
            rest.trim_start_matches(PUNCTUATION),
        )
    };
    let mut above = None;
    let mut found = Vec::new();
    for line in page.lines() {
        if let Some(question) = labelled(line, &QUESTION) {
            above = Some(split_head(question).0);
        } else if let Some(answer) = labelled(line, &ANSWER).filter(|answer| !answer.is_empty()) {
            match split_head(answer) {
                (head, rest)
                    if open.iter().any(|id| id == head) && Answer::parse(rest).is_some() =>
                {
                    found.push((head, rest))
                }
                _ => found.extend(above.map(|id| (id, answer))),
            }
        }
    }
    found
}

/// What follows a label and its colon, through whatever list marker, emphasis or backticks a person
/// put around it.
fn labelled<'a>(line: &'a str, labels: &[&str]) -> Option<&'a str> {
    let bare = line.trim_start_matches([' ', '\t', '-', '*', '+', '>', '`']);
    let (label, rest) = bare.split_once([':', '：'])?;
    let rest = rest.trim_start_matches('*').trim();
    let rest = if line[..line.len() - bare.len()].contains('`') {
        rest.trim_end_matches('`')
    } else {
        rest
    };
    labels
        .iter()
        .any(|known| {
            label
                .trim_end_matches(['*', ' '])
                .eq_ignore_ascii_case(known)
        })
        .then_some(rest)
}

/// Holds no times and no steps: a page that changed all the while could not be edited.
fn render(rows: &[Row]) -> String {
    let mut page = format!(
        "<!-- format 1. hookd rewrites this page, and reads back only answers. -->\n# Loop \
         state\n\n{} of {} merged.\n",
        status::count(rows, Standing::Done),
        text::count(rows.len(), "task")
    );
    if rows.iter().any(|row| row.question.is_some()) {
        page += "\n## Questions\n\nBelow a question, add the line `ANSWER: continue`, with a hint \
                 after it if you like, or `ANSWER: skip`.\n";
    }
    for (row, question) in rows
        .iter()
        .filter_map(|row| Some((row, row.question.as_ref()?)))
    {
        _ = writeln!(page, "\nQUESTION: {} {}", row.id, inert(&question.text));
        if let Some(unclear) = &question.unclear {
            _ = writeln!(
                page,
                "\nYour answer was neither `continue …` nor `skip`: {}",
                inert(unclear)
            );
        }
        if !question.detail.is_empty() {
            page += "\n";
        }
        // The bar keeps a line of a program's output from being read as an answer.
        for line in text::plain(&question.detail).lines() {
            _ = writeln!(page, "{}", format!("    | {line}").trim_end());
        }
    }
    page += "\n## Tasks\n\n| Phase | Task | State | Title |\n|---|---|---|---|\n";
    for row in rows {
        _ = writeln!(
            page,
            "| {} | {} | {} | {} |",
            row.phase,
            row.id,
            row.state.name(),
            inert(&row.title).replace('|', "\\|")
        );
    }
    page
}

/// One line in which a Markdown viewer finds no HTML and loads no image.
fn inert(text: &str) -> String {
    text::one_line(text)
        .replace('<', "&lt;")
        .replace("![", "!\\[")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::plan::state::{Class, Question};

    #[test]
    fn answers_are_found_however_they_are_dressed() {
        let open = ["a".to_owned(), "b".to_owned()];
        for (page, expected) in [
            ("QUESTION: a why?\r\nANSWER: skip\r\n", vec![("a", "skip")]),
            (
                "- 질문: a 왜?\n  - 답: continue 힌트",
                vec![("a", "continue 힌트")],
            ),
            ("QUESTION: a x\n```\nanswer: skip\n```", vec![("a", "skip")]),
            (
                "QUESTION: a x\n`ANSWER: skip`\nQUESTION: b y\n**ANSWER:** continue `x`",
                vec![("a", "skip"), ("b", "continue `x`")],
            ),
            (
                "QUESTION: a x\nQUESTION: b y\nANSWER: a — skip",
                vec![("a", "skip")],
            ),
            (
                "QUESTION: b x\nANSWER: a better idea",
                vec![("b", "a better idea")],
            ),
            ("ANSWER: skip\nQUESTION: a x\nANSWER:", vec![]),
        ] {
            assert_eq!(answers(page, &open), expected, "{page}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn nothing_that_an_agent_prints_becomes_an_answer(text in "(ANSWER: skip|답: skip|\n|\r|`|- |<b>| ){0,12}") {
            let question = Question { class: Class::Asked, text: text.clone(), detail: text.clone(), unclear: Some(text.clone()) };
            let page = render(&[Row { id: "a".into(), state: Standing::Waiting, title: text, phase: 1, question: Some(question) }]);
            let open = ["a".to_owned()];
            prop_assert_eq!(answers(&page, &open), []);
            prop_assert!(page.lines().all(|line| line.starts_with("    |") || !line.contains("<b>")));
        }
    }
}
