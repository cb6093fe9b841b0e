//! `hookd plan new` and `plan add`. Each stage is a fresh agent in a copy of the project that holds
//! only the earlier stages' files, and only what it was asked to write comes back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::git::{Repository, Workspace};
use super::prompts::{self, Prompt};
use super::state::Store;
use super::{DOCUMENTS, Plan, TASKS, Tell, VIEWS, check, roles, settings, task_files};
use crate::agent::{self, Access};
use crate::base::{env, files, text};
use crate::outcome::{Broken, BrokenKind};
use crate::policy::sections::loops::Settings;
use crate::process::sweep;
use crate::project::Project;

/// How often an agent is shown the flaws in its tasks before the person is.
const REPAIRS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(crate) enum Stage {
    Intake,
    Requirements,
    Technology,
    Architecture,
    Tasks,
}

const STAGES: [Stage; 5] = [
    Stage::Intake,
    Stage::Requirements,
    Stage::Technology,
    Stage::Architecture,
    Stage::Tasks,
];

impl Stage {
    pub(crate) fn name(self) -> &'static str {
        [
            "intake",
            "requirements",
            "technology",
            "architecture",
            "tasks",
        ][self as usize]
    }

    /// The file or folder that it writes.
    pub(crate) fn output(self) -> &'static str {
        DOCUMENTS.get(self as usize).unwrap_or(&TASKS)
    }
}

/// What `plan add` adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Addition {
    Feature,
    Bug,
    Refactor,
    Adopt,
}

impl Addition {
    pub(crate) fn name(self) -> &'static str {
        ["feature", "bug", "refactor", "adopt"][self as usize]
    }
}

/// Files of the plan by name, with their text.
type Texts = BTreeMap<String, String>;

pub(crate) struct Planner<'a> {
    repository: Repository,
    settings: Settings,
    /// The person's own documents, each with its name.
    given: Vec<(String, String)>,
    tell: Tell<'a>,
}

impl<'a> Planner<'a> {
    pub(crate) fn new(
        project: &Project,
        documents: &[PathBuf],
        tell: Tell<'a>,
    ) -> Result<Self, Broken> {
        let repository = Repository::open(project)?;
        let store = Store::of(project)?;
        if store.is_running(&store.read()?) {
            return Err(Broken::new(
                BrokenKind::Environment,
                "a loop is running this plan",
                "Let it finish, or stop it first: it will resume.",
            ));
        }
        let read = |path: &PathBuf| {
            let unusable = || {
                Broken::new(
                    BrokenKind::Input,
                    format!("`{}` is missing or is not text", path.display()),
                    "Give `--doc` a text file.",
                )
            };
            let text = files::read_text(path)?
                .filter(|text| !text.contains('\0'))
                .ok_or_else(unusable)?;
            Ok::<_, Broken>((path.display().to_string(), text))
        };
        Ok(Self {
            repository,
            settings: settings(project)?,
            given: documents.iter().map(read).collect::<Result<_, _>>()?,
            tell,
        })
    }

    /// The stages from `from`, or else after the last one whose file exists, whoever wrote it.
    pub(crate) fn remaining(
        &self,
        idea: Option<&str>,
        from: Option<Stage>,
    ) -> Result<&'static [Stage], Broken> {
        let texts = plan_texts(&self.repository.project.root)?;
        let last = STAGES
            .into_iter()
            .rfind(|stage| texts.keys().any(|name| name.starts_with(stage.output())));
        if let Some(last) =
            last.filter(|&last| last == Stage::Tasks || from.is_some_and(|from| from <= last))
        {
            let remedy = "To extend the plan, use `hookd plan add`. To redo a stage, delete its \
                          file and those after it.";
            return Err(Broken::new(
                BrokenKind::Input,
                format!("`{}` exists, and nothing is overwritten", last.output()),
                remedy,
            ));
        }
        if last.is_none() && idea.is_none() && self.given.is_empty() {
            return Err(Broken::new(
                BrokenKind::Input,
                "there is nothing to plan from",
                "Run `hookd plan new \"your idea\"`.",
            ));
        }
        Ok(&STAGES[from.map_or_else(
            || last.map_or(0, |last| last as usize + 1),
            |from| from as usize,
        )..])
    }

    /// Runs one stage, and gives the files that it wrote.
    pub(crate) fn stage(&self, stage: Stage, idea: Option<&str>) -> Result<Vec<String>, Broken> {
        let prompt = Prompt::new(&format!("plan-{}", stage.name()))
            .section("The idea", idea.unwrap_or_default());
        let mut written = self.write(
            stage.name(),
            prompt,
            &|name| name.starts_with(stage.output()),
            stage.output(),
        )?;
        // Later stages read only files, so the idea must be in one.
        if let Some((idea, intake)) = idea.zip(written.get_mut(Stage::Intake.output()))
            && !intake.contains(idea.trim())
        {
            *intake = format!(
                "{}\n\n## The idea, as it was given\n\n{}\n",
                intake.trim_end(),
                idea.trim()
            );
        }
        self.deliver(&Texts::new(), written)
    }

    /// Adds tasks, and may append to the documents. Gives the files that it wrote.
    pub(crate) fn add(&self, addition: Addition, request: &str) -> Result<Vec<String>, Broken> {
        let before = plan_texts(&self.repository.project.root)?;
        let prompt = Prompt::new(&format!("plan-{}", addition.name()))
            .section("The request", request)
            .including("plan-tasks");
        let is_wanted = |name: &str| !name.starts_with(TASKS) || !before.contains_key(name);
        let mut written = self.write(addition.name(), prompt, &is_wanted, TASKS)?;
        for (name, new) in &mut written {
            // The documents are the person's too, and may not be committed: no line of them is
            // lost.
            let old = before.get(name).map_or("", String::as_str);
            let lost: Vec<&str> = old
                .lines()
                .filter(|line| !new.contains(line.trim()))
                .collect();
            if !lost.is_empty() {
                *new = format!(
                    "{}\n\n## Replaced when the plan was extended\n\n{}\n",
                    new.trim_end(),
                    lost.join("\n")
                );
            }
        }
        self.deliver(&before, written)
    }

    /// Has an agent write, and gives what it changed among the wanted files. One must be
    /// `required`, or lie in it.
    fn write(
        &self,
        role: &str,
        prompt: Prompt,
        is_wanted: &dyn Fn(&str) -> bool,
        required: &str,
    ) -> Result<Texts, Broken> {
        let earlier = plan_texts(&self.repository.project.root)?;
        let tree = self.copy_of_project(&earlier)?;
        let documents =
            prompts::bullets(DOCUMENTS.iter().filter(|name| earlier.contains_key(**name)));
        let prompt = prompt.section("The earlier documents that exist", documents);
        let prompt = self.given.iter().fold(prompt, |prompt, (name, text)| {
            prompt.quoting(&format!("The person's own `{name}`"), text)
        });
        let mut flaws = Vec::new();
        let mut written = Texts::new();
        for _ in 0..=REPAIRS {
            let author = roles::author(&self.settings);
            (self.tell)(&format!(
                "{role}: {author} is {} {required}",
                if flaws.is_empty() {
                    "writing"
                } else {
                    "correcting"
                }
            ));
            let prompt = prompt.clone().section(
                "The new tasks are written already, and have these flaws. Correct them",
                prompts::bullets(&flaws),
            );
            let mut job = roles::job(
                &self.settings,
                author,
                role,
                Access::Write,
                &tree.root,
                prompt.0,
            );
            roles::add_hooks(&mut job)?;
            job.env
                .push((env::HOOKD_RUN.into(), self.repository.mark.clone()));
            let reply = agent::run(&job, |_| {}).answer;
            sweep::end_marked(&self.repository.mark);
            let reply = reply?;
            written = plan_texts(&tree.root)?;
            written.retain(|name, text| is_wanted(name) && earlier.get(name) != Some(text));
            if !written.keys().any(|name| name.starts_with(required)) {
                let said = text::cut(&text::one_line(&reply), 300).into_owned();
                let cause = format!("the agent wrote nothing to `{required}`; it said: \"{said}\"");
                return Err(Broken::new(
                    BrokenKind::Crashed,
                    cause,
                    "Run the same command again, or write it yourself.",
                ));
            }
            flaws = task_flaws(&earlier, &written);
            if flaws.is_empty() {
                break;
            }
        }
        Ok(written)
    }

    /// The person's files as they are, with nothing in `plan/` but these texts.
    fn copy_of_project(&self, texts: &Texts) -> Result<Workspace, Broken> {
        let tree = self.repository.scratch(&self.repository.snapshot()?)?;
        for view in VIEWS {
            files::remove(&tree.root.join(view))?;
        }
        fs_err::create_dir_all(tree.root.join(TASKS))?;
        for (name, text) in texts {
            // A link would lead the agent's writes back to the person's file.
            files::remove(&tree.root.join(name))?;
            files::write_atomic(&tree.root.join(name), text)?;
        }
        Ok(tree)
    }

    /// A file that the person changed while the agent worked stays, and the agent's goes beside it.
    fn deliver(&self, before: &Texts, written: Texts) -> Result<Vec<String>, Broken> {
        let root = &self.repository.project.root;
        let now = plan_texts(root)?;
        let deliver = |(name, text): (String, String)| {
            let name = if now.get(&name) == before.get(&name) {
                name
            } else {
                format!("{name}.new")
            };
            files::write_atomic(&root.join(&name), text)?;
            Ok(name)
        };
        written.into_iter().map(deliver).collect()
    }
}

/// The documents and the tasks that are not blank.
fn plan_texts(root: &Path) -> Result<Texts, Broken> {
    let mut texts = Texts::new();
    for name in DOCUMENTS
        .map(String::from)
        .into_iter()
        .chain(task_files(root, TASKS)?)
    {
        texts.extend(
            files::read_text(&root.join(&name))?
                .filter(|text| !text.trim().is_empty())
                .map(|text| (name, text)),
        );
    }
    Ok(texts)
}

/// What is wrong in the new tasks, less open questions, which are for the person.
fn task_flaws(earlier: &Texts, written: &Texts) -> Vec<String> {
    let mut plan = Plan::default();
    for (name, text) in earlier
        .iter()
        .chain(written)
        .filter(|(name, _)| name.starts_with(TASKS))
    {
        plan.add(name, text);
    }
    let mut findings = check::structure(&plan, &plan.tasks().collect::<Vec<_>>());
    findings.retain(|finding| check::is_error(finding) && finding.rule != "open-question");
    findings
        .iter()
        .filter(|finding| {
            finding
                .path
                .as_ref()
                .is_some_and(|path| written.contains_key(path))
        })
        .map(ToString::to_string)
        .collect()
}
