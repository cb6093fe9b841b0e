//! `hookd loop run`: what its bookkeeping costs a task, and what more slots gain.

use crate::common::Sandbox;
use crate::measure::{self, Bar, Case, Figure};

pub(crate) const CASES: &[Case] = &[("loop overhead", overhead), ("loop slots", slots)];

const INSTANT_TASKS: usize = 200;
const WAITING_TASKS: usize = 12;
const WAIT_SECONDS: usize = 5;

/// One slot, so that no task's cost hides behind another's.
fn overhead() -> Vec<Figure> {
    let each = run(INSTANT_TASKS, "", 1) / INSTANT_TASKS as f64;
    vec![Figure::new(
        format!("each of {INSTANT_TASKS} tasks, with an instant agent"),
        each,
        "s",
        Bar::AtMost(1.0),
    )]
}

fn slots() -> Vec<Figure> {
    let waits = format!("implement*) sleep {WAIT_SECONDS}; finish;;");
    let [one, four] = [1, 4].map(|jobs| run(WAITING_TASKS, &waits, jobs));
    let what = format!(
        "four slots against one, {WAITING_TASKS} tasks that wait {WAIT_SECONDS}s ({four:.1}s, \
         {one:.1}s)"
    );
    vec![Figure::new(what, one / four, "x", Bar::AtLeast(3.0))]
}

/// The seconds for a whole run of independent tasks, with the plan's check, a gate of one step and
/// two reviewers.
fn run(tasks: usize, crew: &str, jobs: usize) -> f64 {
    let ids: Vec<_> = (0..tasks).map(|number| format!("t{number:03}")).collect();
    let config =
        format!("jobs = {jobs}\n[gate]\nsteps = [{{ name = 'lint', run = 'sh -n verify.sh' }}]");
    let sandbox = Sandbox::planned(
        &ids.iter().map(|id| (id.as_str(), "")).collect::<Vec<_>>(),
        &config,
    );
    let mut command = sandbox.crew(crew).command(measure::hookd());
    let seconds = measure::seconds(|| {
        assert!(
            command
                .args(["loop", "run"])
                .output()
                .unwrap()
                .status
                .success()
        )
    });
    assert_eq!(sandbox.merged(), ids);
    seconds
}
