//! `hookd loop answer`

use std::collections::BTreeSet;

use super::reply::Answer;
use super::status::{self, Observer};
use super::{Plan, pages, state_page};
use crate::base::{env, text};
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;

pub(crate) enum Delivery {
    /// A running loop takes it up by itself.
    Taken { running: bool },
    /// Why there was nothing to answer, or not in this way.
    Refused(String),
}

/// A skipped task may be answered too, which brings it back.
pub(crate) fn give(project: &Project, id: &str, answer: &Answer) -> Result<Delivery, Broken> {
    if env::get(env::HOOKD_ROLE).is_some() {
        return Err(Broken::new(
            BrokenKind::Untrusted,
            "an agent cannot answer a loop's questions",
            "Run this in a terminal of your own.",
        ));
    }
    let root = &project.root;
    let plan = Plan::load(root)?;
    let Some(task) = plan.get(id) else {
        let nearest =
            text::nearest(id, plan.tasks().map(|task| task.id.as_str())).unwrap_or_default();
        return Ok(Delivery::Refused(format!(
            "there is no task `{id}`; the nearest is `{nearest}`"
        )));
    };
    let mut observer = Observer::new(project)?;
    let marks = observer.marks(None)?;
    let mut locked = observer.store.lock()?;
    let record = locked.state.record_mut(task);
    if record.question.is_none() && !record.skipped {
        let why = format!("`{id}` has no open question; `hookd loop status` lists those that do");
        return Ok(Delivery::Refused(why));
    }
    let line = match answer.apply(id, record) {
        Ok(line) => line,
        Err(why) => return Ok(Delivery::Refused(why)),
    };
    locked.save()?;
    pages::log(root, &line)?;
    let running = observer.store.is_running(&locked.state)?;
    if !running {
        let exchange = state_page::exchange(root, &mut locked, |state| {
            status::rows(&plan, &marks, state, &BTreeSet::new())
        })?;
        for line in exchange.log.iter().chain(&exchange.unreadable) {
            pages::log(root, line)?;
        }
    }
    Ok(Delivery::Taken { running })
}
