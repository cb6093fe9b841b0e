//! Remembers how each step ended on which files. A green step is not run again on the same files,
//! and a run from before a turn is that turn's baseline.

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};

use super::classify::{Defect, Ending};
use super::report::StepReport;
use super::steps::GateStep;
use crate::base::files::{self, Stamp};
use crate::base::{digest, env, store};
use crate::outcome::Broken;
use crate::project::Project;
use crate::state;
use crate::tree::Replacements;
use crate::turn::Changed;

/// Larger files are data, and are known by their stamp and not by their content.
const LARGEST_READ: u64 = 1 << 20;
/// A turn's four stops, its baseline, and a few runs by hand.
const RUNS_PER_STEP: usize = 8;
/// They can change which tests a runner runs, so a run with other values is another run.
const STEERING_VARIABLES: [&str; 7] = [
    "PYTEST_ADDOPTS",
    "GOFLAGS",
    "MAKEFLAGS",
    "MAVEN_ARGS",
    "SPEC_OPTS",
    "TESTOPTS",
    "TOXENV",
];

/// What each file that git does not ignore holds. A commit does not change it.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct FileDigests(BTreeMap<String, String>);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct GateMemory {
    /// By the step's name, the latest last.
    runs: BTreeMap<String, Vec<PastRun>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct PastRun {
    /// A digest of the step and the files.
    key: String,
    /// For a run in a copy: the arguments that chose its tests.
    pub in_copy: Option<Vec<String>>,
    /// Empty if it was green, and `None` if it gave no verdict.
    pub defects: Option<Vec<Defect>>,
    pub is_cut_short: bool,
}

impl FileDigests {
    /// `changes` may lie where git does not list them, as in a submodule.
    pub(super) fn read(project: &Project, changes: &[Changed]) -> Result<Self, Broken> {
        let mut digests = BTreeMap::new();
        let changed = changes.iter().map(|changed| changed.name.clone());
        for name in project.files()?.into_iter().chain(changed) {
            let path = project.path(&name);
            let digest = match files::read_within(&path, LARGEST_READ) {
                Ok(None) => continue,
                Ok(Some(bytes)) => digest::of(bytes),
                // It is large, or no plain file.
                Err(_) => format!("{:?}", Stamp::of(&path)),
            };
            digests.insert(name, digest);
        }
        Ok(Self(digests))
    }

    pub(super) fn with(&self, replacements: &Replacements) -> Self {
        let mut digests = self.0.clone();
        for (name, content) in replacements {
            match content {
                Some(bytes) => digests.insert(name.clone(), digest::of(bytes)),
                None => digests.remove(name),
            };
        }
        Self(digests)
    }

    fn key(&self, step: &GateStep) -> String {
        let variables = STEERING_VARIABLES.map(env::get);
        let setting = format!("{:?}", (&step.words, &step.folder, &step.env, variables));
        let files = self.0.iter().flat_map(|(name, digest)| [name, digest]);
        digest::of_all(files.chain([&setting]))
    }
}

impl PastRun {
    pub(super) fn new(step: &GateStep, files: &FileDigests, ending: &Ending) -> Self {
        let defects = match ending {
            Ending::Green | Ending::Flaky(_) => Some(Vec::new()),
            Ending::Red(defects) => Some(defects.clone()),
            Ending::NoTests | Ending::Environment(_) | Ending::NotRun(_) => None,
        };
        Self {
            key: files.key(step),
            in_copy: None,
            defects,
            is_cut_short: false,
        }
    }
}

impl GateMemory {
    /// If it is lost, the steps only run again.
    pub(super) fn load(project: &Project) -> Self {
        let path = project.state(&state::GATE_MEMORY).ok();
        let stored = path.and_then(|path| store::load(&path).cached());
        stored.unwrap_or_default()
    }

    pub(super) fn save(&self, project: &Project) -> io::Result<()> {
        store::save(&project.state(&state::GATE_MEMORY)?, self)
    }

    fn latest_first(&self, step: &GateStep) -> impl Iterator<Item = &PastRun> {
        self.runs.get(&step.name).into_iter().flatten().rev()
    }

    fn last_in_work_tree(&self, step: &GateStep) -> Option<&PastRun> {
        self.latest_first(step).find(|run| run.in_copy.is_none())
    }

    /// What the step's last run found, if that was on these very files. An earlier run does not
    /// count: the same files can turn red when something outside them changes.
    pub(super) fn found_on(&self, step: &GateStep, files: &FileDigests) -> Option<&[Defect]> {
        let last = self.last_in_work_tree(step)?;
        if last.key != files.key(step) {
            return None;
        }
        last.defects.as_deref()
    }

    /// What the step's last run found, on whichever files.
    pub(super) fn last_failures(&self, step: &GateStep) -> &[Defect] {
        let last = self.last_in_work_tree(step);
        last.and_then(|run| run.defects.as_deref()).unwrap_or(&[])
    }

    /// A run on these files: of the whole step in the work tree, or else in a copy with `filter`.
    pub(super) fn run_on(
        &self,
        step: &GateStep,
        files: &FileDigests,
        filter: &[String],
    ) -> Option<&PastRun> {
        let key = files.key(step);
        let on_these = || self.latest_first(step).filter(|run| run.key == key);
        let in_work_tree = on_these().find(|run| run.in_copy.is_none() && run.defects.is_some());
        in_work_tree.or_else(|| on_these().find(|run| run.in_copy.as_deref() == Some(filter)))
    }

    pub(super) fn add(&mut self, step: &GateStep, run: PastRun) {
        let runs = self.runs.entry(step.name.clone()).or_default();
        runs.retain(|it| it.key != run.key || it.in_copy != run.in_copy);
        runs.push(run);
        runs.drain(..runs.len().saturating_sub(RUNS_PER_STEP));
    }

    /// Takes in runs that began on the files `before`. Files that changed under them have not all
    /// been through them, so such runs give no verdict to remember.
    pub(super) fn learn(
        &mut self,
        project: &Project,
        before: &FileDigests,
        changes: &[Changed],
        reports: &[StepReport],
    ) {
        // Files that cannot be listed are not known to be the same.
        let are_same = FileDigests::read(project, changes).is_ok_and(|after| after == *before);
        for report in reports {
            let mut run = PastRun::new(&report.step, before, &report.ending);
            run.is_cut_short = report.is_cut_short;
            if !are_same {
                run.defects = None;
            }
            self.add(&report.step, run);
        }
    }
}
