//! A second process that waits on the driver's liveness lock. If the driver ends without removing
//! that file, the watchdog ends all that the driver started, so that no agent goes on spending
//! unwatched, and calls the person.

use super::alerts::{AlertKind, Alerts};
use crate::base::{env, files};
use crate::outcome::Broken;
use crate::plan::git::Repository;
use crate::plan::settings;
use crate::plan::state::LoopStore;
use crate::process::{Command, sweep};
use crate::project::Project;

pub(crate) fn start(repository: &Repository) -> Result<(), Broken> {
    let command =
        Command::new(std::env::current_exe()?).args(["loop", "watchdog", &repository.mark]);
    // It runs the person's `notify` command, which may need a token.
    command
        .cwd(&repository.project.root)
        .env_remove(env::HOOKD_RUN)
        .with_keys()
        .detach()?;
    Ok(())
}

pub(crate) fn watch(project: &Project, mark: &str) -> Result<(), Broken> {
    let store = LoopStore::new(project)?;
    let path = store.paths.liveness_lock(mark);
    let Some(lock) = files::open(&path)? else {
        return Ok(());
    };
    lock.lock_shared()?;
    drop(lock);
    if !path.exists() {
        return Ok(());
    }
    sweep::end_marked(mark);
    let alerts = Alerts::new(project, &settings(project)?);
    // It was already stopping, as when Ctrl-C is pressed twice.
    if let Some(reason) = store.activity().and_then(|activity| activity.ended) {
        alerts.raise(
            AlertKind::Stopped,
            "",
            &format!("The loop stopped: {reason}"),
        );
    } else {
        let message = "The loop's driver was killed. `hookd loop run` resumes it.";
        alerts.raise(AlertKind::Died, "", message);
    }
    alerts.finish();
    Ok(())
}
