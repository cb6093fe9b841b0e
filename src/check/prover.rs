//! Renewing proofs when a session starts, without keeping it waiting.
//!
//! Another hookd does the work, and writes each failure down as it finds it. The session's start tells
//! those that are there within its patience. A later one is told when its hook is first needed.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{HookRunner, family};
use crate::base::{files, store};
use crate::outcome::Broken;
use crate::policy::{Policy, Trust, When};
use crate::process::{self, Command};
use crate::project::Project;
use crate::state;

/// The command that the other hookd is started with.
pub(crate) const COMMAND: &str = "renew-proofs";
/// With the rest of its work, a session's start stays within two seconds.
const PATIENCE: Duration = Duration::from_millis(1500);
const PAUSE: Duration = Duration::from_millis(2);

/// By hook.
pub(crate) type Failures = BTreeMap<String, Vec<Broken>>;

/// Starts the work, and gives the failures that are known in time.
pub(crate) fn start(runner: &HookRunner) -> Failures {
    let mut hooks = runner.policy.hooks.iter();
    if !runner.policy.trust.holds() || !hooks.any(|it| it.active && it.has_definition()) {
        return Failures::new();
    }
    // With no state, or no second process, each proof is made when it is first needed.
    start_and_wait(runner.project).unwrap_or_default()
}

fn start_and_wait(project: &Project) -> io::Result<Failures> {
    let deadline = Instant::now() + PATIENCE;
    let file = project.state(&state::PROVER)?.join("failures.json");
    // If an earlier session's stays at work, its findings are as good.
    if let Some(lock) = files::lock_before(&lock_file(&file), Some(deadline))? {
        files::remove(&file)?;
        drop(lock);
        let command = Command::new(std::env::current_exe()?).arg(COMMAND);
        let id = command
            .cwd(&project.root)
            .detach()
            .map_err(io::Error::other)?;
        while Instant::now() < deadline && !process::has_ended(id) {
            std::thread::sleep(PAUSE);
        }
    }
    Ok(store::load(&file).cached().unwrap_or_default())
}

/// The other hookd's work. Each hook has a thread, so that a slow one hides no quick one's failure.
pub(crate) fn run(project: &Project) -> io::Result<()> {
    let file = project.state(&state::PROVER)?.join("failures.json");
    let _alone = files::lock(&lock_file(&file))?;
    let policy = Policy::load(project, Trust::given());
    let runner = HookRunner::typed(project, &policy);
    std::thread::scope(|threads| {
        for hook in policy
            .hooks
            .iter()
            .filter(|it| it.active && it.has_definition())
        {
            let (runner, file) = (&runner, &file);
            threads.spawn(move || {
                let publish = |found: &[Broken]| {
                    // Unwritten, a failure is still told when its hook is first needed.
                    let _ = store::update(file, |all: &mut Failures| {
                        all.insert(hook.id.clone(), found.to_vec());
                    });
                };
                match family(hook) {
                    Ok(family) => family.renew_proofs(&runner.context(hook, When::Stop), &publish),
                    Err(broken) => publish(&[broken]),
                }
            });
        }
    });
    Ok(())
}

fn lock_file(failures: &Path) -> PathBuf {
    failures.with_file_name("running")
}
