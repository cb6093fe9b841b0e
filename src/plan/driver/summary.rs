//! What the person is told at the end of a run.

use super::setback::NAMES_LISTED;
use super::shared::Shared;
use crate::base::text;
use crate::outcome::Broken;
use crate::plan::status::{self, Row, Standing};
use crate::plan::{board, pages};

pub(super) fn print_totals(shared: &Shared, rows: &[Row]) {
    let merged = status::ids(rows, Standing::Done).len();
    let tasks = text::count(rows.len(), "task");
    let line = format!("\n{merged} of {tasks} merged into {}", shared.branch.name);
    let spent = shared.activity().spent;
    if spent.tokens() == 0 {
        (shared.print)(&line);
    } else {
        (shared.print)(&format!("{line}, for {}", board::spending(spent)));
    }
}

/// Prints what is left for the person, and gives that in a few words.
pub(super) fn print_open_work(shared: &Shared, rows: &[Row]) -> Result<String, Broken> {
    let print = shared.print;
    for row in rows {
        if let Some(question) = &row.question {
            print(&format!("QUESTION: {} {}", row.id, question.text));
        }
    }
    let waiting = status::ids(rows, Standing::Waiting);
    if let Some(id) = waiting.first() {
        let page = pages::STATE.locate(&shared.repository.project.root)?;
        print(&format!(
            "{page} has the details. Answer there, or with `hookd loop answer {id}` and `continue \
             [hint]`, `retry`, `accept` or `skip`."
        ));
    }
    let skipped = status::ids(rows, Standing::Skipped);
    if !skipped.is_empty() {
        print(&format!(
            "Skipped: {}. Answering `continue` brings a task back; deleting its file drops it.",
            text::list(&skipped, NAMES_LISTED)
        ));
    }
    Ok(if waiting.is_empty() {
        format!(
            "all is merged but {}",
            text::count(skipped.len(), "skipped task")
        )
    } else {
        format!(
            "waiting for an answer to {}",
            text::list(&waiting, NAMES_LISTED)
        )
    })
}
