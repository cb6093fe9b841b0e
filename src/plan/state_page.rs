//! `plan/STATE.md`: where each task stands, and a place to answer its questions.

use std::fmt::Write as _;
use std::io;
use std::path::Path;

use super::pages::{STATE, inert};
use crate::base::{files, text};
use crate::outcome::Broken;
use crate::plan::reply::{Answer, FORMS};
use crate::plan::state::{LockedState, LoopState, Question};
use crate::plan::status::{self, Row, Standing};

const QUESTION_LABELS: [&str; 2] = ["QUESTION", "질문"];
const ANSWER_LABELS: [&str; 3] = ["ANSWER", "답", "답변"];
/// What may stand between a task's id and its answer.
const PUNCTUATION: [char; 8] = [' ', '\t', ':', ',', '.', '-', '—', '–'];
const HOW_TO_ANSWER: &str = "
## Questions

Below a question, add a line such as `ANSWER: continue`.

- `continue`, with a hint after it if you like, sends the task back to the agent.
- `retry` runs the checks again without the agent.
- `accept` overrules the reviewers.
- `skip` leaves the task out.
";

#[derive(Default)]
pub(crate) struct Exchange {
    /// A line for the log for each answer that was taken.
    pub log: Vec<String>,
    /// Why the page was neither read nor written.
    pub unreadable: Option<String>,
}

/// An answer as it stands on the page.
#[derive(Debug, PartialEq, Eq)]
struct WrittenAnswer<'a> {
    task: &'a str,
    text: &'a str,
}

/// Takes in the answers on the page, then brings the page up to date.
///
/// The state is saved before the page loses an answer. After a kill between the two, the answer is
/// read again and finds no question.
pub(crate) fn exchange(
    root: &Path,
    locked: &mut LockedState,
    rows: impl Fn(&LoopState) -> Vec<Row>,
) -> Result<Exchange, Broken> {
    let mut exchange = Exchange::default();
    let path = root.join(STATE.locate(root)?);
    let bytes_before = files::read(&path)?;
    let before = match files::read_text_strictly(&path) {
        // It may hold an answer in the editor's own encoding, which must be neither garbled nor
        // lost.
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            exchange.unreadable = Some(format!("No answer is read, since {error}"));
            return Ok(exchange);
        }
        text => text?.unwrap_or_default(),
    };
    let records = &mut locked.state.tasks;
    let asking = records
        .iter()
        .filter(|(_, record)| record.question.is_some());
    let open: Vec<String> = asking.map(|(id, _)| id.clone()).collect();
    for written in answers(&before, &open) {
        let Some(record) = records
            .get_mut(written.task)
            .filter(|record| record.question.is_some())
        else {
            continue;
        };
        let applied = match Answer::parse(written.text) {
            Some(answer) => answer.apply(written.task, record),
            None => Err(format!("an answer is {FORMS}")),
        };
        match (applied, &mut record.question) {
            (Ok(line), _) => exchange.log.push(line),
            (Err(why), Some(question)) => {
                question.unclear = Some(format!("\"{}\": {why}", written.text))
            }
            (Err(_), None) => {}
        }
    }
    locked.save()?;
    let page = render(&rows(&locked.state));
    // If the person saved meanwhile, their text stays until the next exchange has read it.
    if before != page && files::read(&path)? == bytes_before {
        files::write_atomic(&path, page)?;
    }
    Ok(exchange)
}

/// Each answer with its task: the open one that it names, else that of the question above it.
fn answers<'a>(page: &'a str, open: &[String]) -> Vec<WrittenAnswer<'a>> {
    let mut task_above = None;
    let mut found = Vec::new();
    for line in page.lines() {
        if let Some(question) = labelled(line, &QUESTION_LABELS) {
            task_above = Some(split_off_id(question).task);
        } else if let Some(text) = labelled(line, &ANSWER_LABELS)
            && !text.is_empty()
        {
            let named = split_off_id(text);
            if open.iter().any(|id| id == named.task) && Answer::parse(named.text).is_some() {
                found.push(named);
            } else if let Some(task) = task_above {
                found.push(WrittenAnswer { task, text });
            }
        }
    }
    found
}

/// Takes the first word for a task's id.
fn split_off_id(text: &str) -> WrittenAnswer<'_> {
    let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    WrittenAnswer {
        task: first.trim_matches(['`', ':', '*']),
        text: rest.trim_start_matches(PUNCTUATION),
    }
}

/// What follows a label and its colon, through whatever list marker, emphasis or backticks a person
/// put around it.
fn labelled<'a>(line: &'a str, labels: &[&str]) -> Option<&'a str> {
    let bare = line.trim_start_matches([' ', '\t', '-', '*', '+', '>', '`']);
    let (label, rest) = bare.split_once([':', '：'])?;
    let label = label.trim_end_matches(['*', ' ']);
    if !labels.iter().any(|known| label.eq_ignore_ascii_case(known)) {
        return None;
    }
    let rest = rest.trim_start_matches('*').trim();
    let is_in_backticks = line[..line.len() - bare.len()].contains('`');
    Some(if is_in_backticks {
        rest.trim_end_matches('`')
    } else {
        rest
    })
}

/// Holds no times and no steps: a page that changed all the while could not be edited.
fn render(rows: &[Row]) -> String {
    let mut page = format!(
        "<!-- format 1. {}, and reads back only answers. -->\n# Loop state\n\n{} of {} merged.\n",
        STATE.signature,
        status::ids(rows, Standing::Done).len(),
        text::count(rows.len(), "task")
    );
    if rows.iter().any(|row| row.question.is_some()) {
        page += HOW_TO_ANSWER;
    }
    for row in rows {
        if let Some(question) = &row.question {
            page += &render_question(&row.id, question);
        }
    }
    page += "\n## Tasks\n\n| Phase | Task | State | Title |\n|---|---|---|---|\n";
    for row in rows {
        let title = inert(&row.title).replace('|', "\\|");
        _ = writeln!(
            page,
            "| {} | {} | {} | {title} |",
            row.phase,
            row.id,
            row.state.name()
        );
    }
    page
}

fn render_question(id: &str, question: &Question) -> String {
    let mut text = format!("\nQUESTION: {id} {}\n", inert(&question.text));
    if let Some(unclear) = &question.unclear {
        _ = writeln!(text, "\nYour answer was not taken. {}", inert(unclear));
    }
    if !question.detail.is_empty() {
        text += "\n";
    }
    // The bar keeps a line of a program's output from being read as an answer.
    for line in text::plain(&question.detail).lines() {
        text += format!("    | {line}").trim_end();
        text += "\n";
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::plan::state::SetbackKind;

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
            let found = answers(page, &open);
            let found: Vec<_> = found
                .iter()
                .map(|answer| (answer.task, answer.text))
                .collect();
            assert_eq!(found, expected, "{page}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn nothing_that_an_agent_prints_becomes_an_answer(
            text in "(ANSWER: skip|답: skip|\n|\r|`|- |<b>| ){0,12}",
        ) {
            let question = Question {
                kind: SetbackKind::Asked,
                hurdle: None,
                text: text.clone(),
                detail: text.clone(),
                unclear: Some(text.clone()),
            };
            let page = render(&[Row {
                id: "a".into(),
                state: Standing::Waiting,
                title: text,
                phase: 1,
                question: Some(question),
            }]);
            let open = ["a".to_owned()];
            prop_assert_eq!(answers(&page, &open), []);
            let mut outside_code = page.lines().filter(|line| !line.starts_with("    |"));
            prop_assert!(outside_code.all(|line| !line.contains("<b>")));
        }
    }
}
