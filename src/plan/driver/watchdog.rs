//! A second process that sleeps on the driver's pulse. If the driver ends without removing it, the
//! watchdog ends all that the driver started, so that no agent goes on spending unwatched, and
//! calls the person.

use std::fs::File;

use super::alerts::{Alerts, Kind};
use crate::base::{env, files};
use crate::outcome::Broken;
use crate::plan::git::Repository;
use crate::plan::settings;
use crate::plan::state::Store;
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
    let path = Store::of(project)?.pulse(mark);
    match File::open(&path) {
        Err(error) if files::is_absent(&error) => return Ok(()),
        pulse => pulse?.lock_shared()?,
    }
    if path.exists() {
        sweep::end_marked(mark);
        let alerts = Alerts::start(project, &settings(project)?);
        alerts.raise(
            Kind::Died,
            "",
            "The loop's driver was killed or interrupted. `hookd loop run` resumes it.",
        );
        alerts.finish();
    }
    Ok(())
}
