//! What a task's work must pass in its slot. The checks that run none of its code come first, so
//! that a check which it tampered with is never run.

use std::collections::BTreeSet;

use super::attempt::Attempt;
use super::setback::Stop;
use crate::agent::Access;
use crate::base::text;
use crate::check::gate::{self, Ending, GateReport, Rewrite};
use crate::check::weakening;
use crate::outcome::{Broken, Outcome};
use crate::plan::git::Work;
use crate::plan::prompts::{self, Prompt};
use crate::plan::review::{self, Round, Verdict};
use crate::plan::roles;
use crate::plan::slot::{Slot, Trouble};
use crate::plan::state::Class;
use crate::plan::task::Task;

const FEEDBACK_CHARACTERS: usize = 6000;
/// Staleness is only a hint, so a huge change is judged by its first files.
const MOST_COMPARED: usize = 200;

impl Attempt<'_, '_> {
    pub(super) fn check(&self, work: &Work) -> Result<(), Stop> {
        self.step("verify")?;
        let changed = self
            .shared
            .repository
            .git()
            .changed(Some(&work.base), &work.commit)?;
        self.within_boundary(work, &changed)?;
        self.without_markers(work)?;
        self.not_weakened(work, &changed)?;
        self.verify(self.slot, self.task, "")?;
        self.step("gate")?;
        let red = self.gate(self.slot, self.rewrite(work, &changed)?)?;
        red.map_or(Ok(()), |red| Err(self.classify(&red, &work.base, "")?))
    }

    /// Those of the changed paths that are not the task's to change.
    pub(super) fn strays(
        &self,
        base: &str,
        mut changed: Vec<String>,
    ) -> Result<Vec<String>, Broken> {
        let judges: Vec<_> = self
            .task
            .judges()
            .filter(|judge| changed.iter().any(|path| path == judge))
            .map(|judge| (base, judge))
            .collect();
        let before = self.shared.repository.git().show_all(&judges)?;
        let existed = |path: &str| {
            judges
                .iter()
                .zip(&before)
                .any(|((_, judge), text)| *judge == path && text.is_some())
        };
        changed.retain(|path| !self.task.may_change(path, || existed(path)));
        Ok(changed)
    }

    fn within_boundary(&self, work: &Work, changed: &[String]) -> Result<(), Stop> {
        let strays = self.strays(&work.base, changed.to_vec())?;
        if !strays.is_empty() {
            let advice = "Those changes are undone for the next attempt. Do without them, or ask \
                          a QUESTION.";
            let detail = format!(
                "it changed {}, outside its `files`\n{advice}",
                text::list(&strays, 10)
            );
            return Err(Stop::rework(Class::Defect, "files", detail));
        }
        if changed.is_empty() && self.task.refactor {
            return Err(Stop::rework(Class::Defect, "files", "it changed nothing"));
        }
        Ok(())
    }

    fn without_markers(&self, work: &Work) -> Result<(), Stop> {
        let conflicts = self.update(|record| record.conflicts.clone())?;
        let wanted: Vec<_> = conflicts
            .iter()
            .map(|path| (work.commit.as_str(), path.as_str()))
            .collect();
        let contents = self.shared.repository.git().show_all(&wanted)?;
        let is_marked = |bytes: &Vec<u8>| {
            text::decode(bytes)
                .lines()
                .any(|line| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> "))
        };
        let marked = conflicts
            .iter()
            .zip(&contents)
            .filter(|(_, bytes)| bytes.as_ref().is_some_and(is_marked));
        let marked: Vec<String> = marked.map(|(path, _)| path.clone()).collect();
        self.update(|record| record.conflicts.clone_from(&marked))?;
        if marked.is_empty() {
            return Ok(());
        }
        Err(Stop::rework(
            Class::Defect,
            "conflict",
            format!("conflict markers are left in {}", text::list(&marked, 10)),
        ))
    }

    /// Runs under any profile: nobody watches a loop. Only the hook's `exclude` and `allow` narrow
    /// it.
    fn not_weakened(&self, work: &Work, changed: &[String]) -> Result<(), Stop> {
        if !changed.iter().any(|path| weakening::reads(path)) {
            return Ok(());
        }
        let hook = self.shared.policy.hook("weakening");
        for outcome in
            weakening::between_commits(self.shared.repository.git(), &work.base, &work.commit)
        {
            let detail = match outcome {
                Outcome::Pass(_) | Outcome::Skipped(_) => continue,
                Outcome::Broken(broken) => format!("`weakening` could not run: {broken}"),
                Outcome::Fail(mut failure) => {
                    failure.findings.retain(|finding| {
                        hook.is_none_or(|hook| {
                            !hook.allow.contains(&finding.rule)
                                && finding.path.as_ref().is_none_or(|path| hook.covers(path))
                        })
                    });
                    let Some(first) = failure.findings.first() else {
                        continue;
                    };
                    let all = prompts::bullets(failure.findings.iter().map(ToString::to_string));
                    format!(
                        "it weakens a check: {first}\n{}\n{}",
                        text::cut(&all, FEEDBACK_CHARACTERS),
                        failure.advice
                    )
                }
            };
            return Err(Stop::rework(Class::Defect, "weakening", detail));
        }
        Ok(())
    }

    /// Runs a task's commands. One that fails is run again, as a step of the gate is. `context`
    /// opens any message.
    pub(super) fn verify(&self, slot: &Slot, task: &Task, context: &str) -> Result<(), Stop> {
        for command in &task.verify {
            let mut result = slot.verify(&task.id, command);
            if let Err(first @ (Trouble::Failed(_) | Trouble::Environment(_))) = result {
                result = slot.verify(&task.id, command);
                if result.is_ok() {
                    let headline = first.text().lines().next().unwrap_or_default();
                    self.shared.log(&format!(
                        "{} has a flaky check: {headline}, then passed",
                        task.id
                    ))?;
                }
            }
            let Err(trouble) = result else { continue };
            let detail = format!("{context}{}", trouble.text());
            return Err(match trouble {
                Trouble::NotStarted(_) if !task.makes_program(command) && !task.may_install() => {
                    Stop::mishap(Class::Environment, "verify", detail)
                }
                // The agent may only have to install something.
                Trouble::Environment(_) => Stop::rework(Class::Environment, "verify", detail),
                _ => Stop::rework(Class::Defect, "verify", detail),
            });
        }
        Ok(())
    }

    /// Gives what is red, if anything is. With no gate, `verify` and the reviews decide.
    pub(super) fn gate(&self, slot: &Slot, rewrite: Rewrite) -> Result<Option<Red>, Stop> {
        let project = slot.tree.project();
        let options = gate::Options {
            env: &slot.env(),
            rewrite,
            ..gate::Options::default()
        };
        let report = gate::run(&project, &self.shared.policy, &options)?;
        self.go_on()?;
        for flake in report.flakes() {
            self.shared.log(&format!("{}: {flake}", self.task.id))?;
        }
        if let Some(red) = Red::of(&report, slot) {
            return Ok(Some(red));
        }
        let mut troubles = report
            .steps
            .iter()
            .filter(|step| step.ending != Ending::NoTests)
            .filter_map(gate::StepReport::trouble);
        troubles.next().map_or(Ok(None), |trouble| {
            Err(Stop::mishap(
                Class::Environment,
                "gate",
                format!("the gate could not run: {trouble}"),
            ))
        })
    }

    /// Works out whose fault a red gate is. It may run the gate on `base`, in the task's own slot.
    pub(super) fn classify(&self, red: &Red, base: &str, context: &str) -> Result<Stop, Stop> {
        let known = self.shared.red_at().get(base).cloned();
        let before = if let Some(before) = known {
            before
        } else {
            self.lay_out(base, None)?;
            self.step("gate")?;
            let before = match self.gate(self.slot, Rewrite::default()) {
                Err(Stop::Setback(_)) => BTreeSet::new(),
                result => result?.map(|red| red.rules).unwrap_or_default(),
            };
            self.shared.red_at().insert(base.to_owned(), before.clone());
            before
        };
        let (class, also) = match () {
            () if red.rules.is_subset(&before) => {
                (Class::AlreadyRed, ", as it does without this work")
            }
            () if red.is_stale => (Class::StaleSpec, ""),
            () => (Class::Defect, ""),
        };
        let names: Vec<_> = red.rules.iter().collect();
        Ok(Stop::rework(
            class,
            "gate",
            format!(
                "{context}the gate fails at {}{also}\n{}",
                text::list(&names, 3),
                red.text
            ),
        ))
    }

    fn rewrite(&self, work: &Work, changed: &[String]) -> Result<Rewrite, Broken> {
        let code: Vec<_> = changed
            .iter()
            .filter(|path| crate::project::kind::is_code(path))
            .take(MOST_COMPARED)
            .collect();
        let wanted: Vec<_> = code
            .iter()
            .flat_map(|path| [(work.base.as_str(), path.as_str()), (&work.commit, path)])
            .collect();
        let texts = self.shared.repository.git().show_all(&wanted)?;
        let mut rewrite = Rewrite::default();
        for (path, sides) in code.iter().zip(texts.chunks_exact(2)) {
            let side = |index: usize| text::decode(sides[index].as_deref().unwrap_or_default());
            rewrite.add(path, &side(0), &side(1));
        }
        Ok(rewrite)
    }

    /// The reviewers get the task and the work. They get nothing that the implementer said, and no
    /// earlier round.
    pub(super) fn review(&self, work: &Work) -> Result<(), Stop> {
        let shared = self.shared;
        let slot = self.slot;
        let reviewers = roles::reviewers(shared.settings);
        if reviewers.is_empty() {
            return Ok(());
        }
        self.step("review")?;
        let app = slot.serve().map_err(|trouble| {
            let detail = format!("the app did not start for the review: {}", trouble.text());
            match trouble {
                Trouble::Failed(_) => Stop::rework(Class::Defect, "serve", detail),
                Trouble::Unfinished(_) => Stop::mishap(Class::Undecidable, "serve", detail),
                _ => Stop::mishap(Class::Environment, "serve", detail),
            }
        })?;
        let address = format!(
            "It is running at http://localhost:{} (the port is also in `PORT`). Operate it to \
             confirm the criteria.",
            slot.port
        );
        let hints = self.update(|record| record.hints.clone())?;
        let prompt = Prompt::new("review-work")
            .task(self.task)
            .section(
                "Decisions of the person in charge",
                prompts::bullets(
                    hints
                        .iter()
                        .map(|hint| hint.rsplit("The answer: ").next().unwrap_or(hint)),
                ),
            )
            .section(
                "The work",
                "It is in the current folder, as changes that are not yet committed. Its `verify` \
                 commands have passed.",
            )
            .section("The app", if app.is_some() { &address } else { "" })
            .section("Also look through this lens", &shared.lenses);
        let access = if app.is_some() {
            Access::Operate
        } else {
            Access::Read
        };
        let job = |agent| {
            roles::job(
                shared.settings,
                agent,
                review::ROLE,
                access,
                &slot.tree.root,
                prompt.0.clone(),
            )
        };
        let round = Round::hold(
            &slot.tree,
            &work.commit,
            reviewers.into_iter().map(job).collect(),
            &|job| self.run_agent(job),
        )?;
        drop(app);
        match round.verdict() {
            Verdict::Pass => Ok(()),
            Verdict::Fail(issues) => {
                let all = text::cut(&prompts::bullets(&issues), FEEDBACK_CHARACTERS).into_owned();
                Err(Stop::rework(
                    Class::Defect,
                    "review",
                    format!("a reviewer objects: {}\n{all}", text::one_line(&issues[0])),
                ))
            }
            Verdict::Broken(why) => Err(Stop::mishap(
                Class::Agent,
                "review",
                format!("a reviewer gave no verdict: {why}"),
            )),
        }
    }
}

/// What a run of the gate found.
pub(crate) struct Red {
    /// Each failing step or test.
    rules: BTreeSet<String>,
    is_stale: bool,
    text: String,
}

impl Red {
    fn of(report: &GateReport, slot: &Slot) -> Option<Self> {
        let project = slot.tree.project();
        let troubles = report.troubles();
        let mut rules = BTreeSet::new();
        let mut lines = Vec::new();
        for step in &report.steps {
            for finding in step.findings(&project) {
                lines.push(finding.to_string());
                rules.insert(finding.rule);
            }
            // A run of no tests is not green, and the agent can mend that.
            if let Some(trouble) = step
                .trouble()
                .filter(|trouble| step.ending == Ending::NoTests && troubles.contains(trouble))
            {
                lines.push(trouble.to_string());
                rules.insert(step.step.name.clone());
            }
        }
        let defects: Vec<_> = report
            .steps
            .iter()
            .flat_map(gate::StepReport::defects)
            .collect();
        let is_stale = !defects.is_empty() && defects.iter().all(|defect| defect.stale.is_some());
        let advice = "Do not skip, delete or weaken a test. Update one only where the task asks \
                      for the new behaviour.";
        let text = format!(
            "{}\n{advice}",
            text::cut(&lines.join("\n"), FEEDBACK_CHARACTERS)
        );
        (!rules.is_empty()).then_some(Self {
            rules,
            is_stale,
            text,
        })
    }
}
