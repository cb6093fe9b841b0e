//! `hookd plan new` and `plan add`. Each stage is a fresh agent in a copy of the project that holds
//! only the earlier stages' files, and only what it was asked to write comes back.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use super::check::{is_error, open_questions, structure};
use super::git::{Repository, Workspace};
use super::prompts::{self, Prompt};
use super::stages::{Addition, Stage};
use super::state::LoopStore;
use super::{
    DOCUMENTS, INTAKE, Plan, Printer, TASKS, credentials, pages, roles, settings, task_files,
};
use crate::agent;
use crate::base::{env, files, text};
use crate::outcome::{Broken, BrokenKind};
use crate::policy::sections::loops::LoopSettings;
use crate::process::sweep;
use crate::project::Project;

/// How often an agent is shown the flaws in its tasks before the person is.
const REPAIRS: usize = 2;
const REPLY_CHARACTERS: usize = 300;
const BYTE_ORDER_MARK: char = '\u{feff}';

/// Files of the plan by name, with their text.
type Texts = BTreeMap<String, String>;

pub(crate) struct Planner<'a> {
    repository: Repository,
    settings: LoopSettings,
    /// The person's own documents.
    given: Vec<GivenDocument>,
    print: Printer<'a>,
}

struct GivenDocument {
    name: String,
    text: String,
}

/// What one agent is to write.
struct Commission<'a> {
    role: &'a str,
    prompt: Prompt,
    /// The file, or the folder, in which it must write something.
    required: &'a str,
    /// Whether its changes to a file of the plan are taken.
    is_wanted: &'a dyn Fn(&str) -> bool,
}

impl<'a> Planner<'a> {
    pub(crate) fn new(
        project: &Project,
        documents: &[PathBuf],
        print: Printer<'a>,
    ) -> Result<Self, Broken> {
        let repository = Repository::open(project)?;
        let store = LoopStore::new(project)?;
        if store.is_running(&store.read()?)? {
            return Err(Broken::new(
                BrokenKind::Environment,
                "a loop is running this plan",
                "Let it finish, or stop it first: it will resume.",
            ));
        }
        let mut given = Vec::new();
        for path in documents {
            let name = path.display().to_string();
            let Some(text) = credentials::read_for_prompt(path)? else {
                let cause = format!("`{name}` is missing");
                return Err(Broken::new(
                    BrokenKind::Input,
                    cause,
                    "Give `--doc` a text file.",
                ));
            };
            given.push(GivenDocument { name, text });
        }
        Ok(Self {
            repository,
            settings: settings(project)?,
            given,
            print,
        })
    }

    /// The stages from `from`, or else after the last one whose file exists, whoever wrote it.
    pub(crate) fn remaining(
        &self,
        idea: Option<&str>,
        from: Option<Stage>,
    ) -> Result<Vec<Stage>, Broken> {
        let texts = plan_texts(&self.repository.project.root)?;
        let last_written = Stage::ALL
            .into_iter()
            .rfind(|stage| has_file_in(&texts, stage.output()));
        match last_written {
            Some(last) if from.unwrap_or(Stage::Tasks) <= last => {
                let cause = format!("`{}` exists, and nothing is overwritten", last.output());
                let remedy = "To extend the plan, use `hookd plan add`. To redo a stage, delete \
                              its file and those after it.";
                return Err(Broken::new(BrokenKind::Input, cause, remedy));
            }
            None if idea.is_none() && self.given.is_empty() => {
                let remedy = "Run `hookd plan new \"your idea\"`.";
                return Err(Broken::new(
                    BrokenKind::Input,
                    "there is nothing to plan from",
                    remedy,
                ));
            }
            _ => {}
        }
        let mut stages = Stage::ALL.to_vec();
        stages.retain(|&stage| last_written.is_none_or(|last| stage > last));
        stages.retain(|&stage| from.is_none_or(|from| stage >= from));
        Ok(stages)
    }

    /// Runs one stage, and gives the files that it wrote.
    pub(crate) fn stage(&self, stage: Stage, idea: Option<&str>) -> Result<Vec<String>, Broken> {
        let idea = idea.unwrap_or_default().trim();
        let before = plan_texts(&self.repository.project.root)?;
        let commission = Commission {
            role: stage.name(),
            prompt: Prompt::new(&format!("plan-{}", stage.name())).section("The idea", idea),
            required: stage.output(),
            is_wanted: &|name| name.starts_with(stage.output()) && !before.contains_key(name),
        };
        let mut written = self.write(&commission, &before)?;
        // Later stages read only files, so the idea must be in one.
        if let Some(intake) = written.get_mut(INTAKE)
            && !intake.contains(idea)
        {
            append_section(intake, "The idea, as it was given", idea);
        }
        self.deliver(&before, written)
    }

    /// Adds tasks, and may append to the documents. Gives the files that it wrote.
    pub(crate) fn add(&self, addition: Addition, request: &str) -> Result<Vec<String>, Broken> {
        let before = plan_texts(&self.repository.project.root)?;
        let commission = Commission {
            role: addition.name(),
            prompt: Prompt::new(&format!("plan-{}", addition.name()))
                .section("The request", request)
                .including("plan-tasks"),
            required: TASKS,
            is_wanted: &|name| !name.starts_with(TASKS) || !before.contains_key(name),
        };
        let mut written = self.write(&commission, &before)?;
        for (name, new) in &mut written {
            // The documents are the person's too, and may not be committed: no line of them is
            // lost.
            let kept: BTreeSet<&str> = new.lines().map(str::trim).collect();
            let old_lines = before.get(name).into_iter().flat_map(|old| old.lines());
            let mut lost: Vec<&str> = old_lines.collect();
            lost.retain(|line| !kept.contains(line.trim()) && !new.contains(line.trim()));
            if !lost.is_empty() {
                append_section(new, "Replaced when the plan was extended", &lost.join("\n"));
            }
        }
        self.deliver(&before, written)
    }

    /// Has an agent write, and gives what it changed among the wanted files.
    fn write(&self, commission: &Commission, earlier: &Texts) -> Result<Texts, Broken> {
        let Commission { role, required, .. } = *commission;
        let tree = self.copy_of_project(earlier)?;
        let documents = DOCUMENTS.iter().filter(|name| earlier.contains_key(**name));
        let mut prompt = (commission.prompt.clone()).section(
            "The earlier documents that exist",
            prompts::bullets(documents),
        );
        for GivenDocument { name, text } in &self.given {
            prompt = prompt.quoting(&format!("The person's own `{name}`"), text);
        }
        let author = roles::author(&self.settings);
        let mut flaws = Vec::new();
        let mut written = Texts::new();
        for _ in 0..=REPAIRS {
            let doing = if flaws.is_empty() {
                "writing"
            } else {
                "correcting"
            };
            (self.print)(&format!("{role}: {author} is {doing} {required}"));
            let heading = "The new tasks are written already, and have these flaws. Correct them";
            let reply = self.run_agent(
                role,
                &tree,
                prompt.clone().section(heading, prompts::bullets(&flaws)),
            )?;
            written = plan_texts(&tree.root)?;
            written.retain(|name, text| {
                (commission.is_wanted)(name) && earlier.get(name) != Some(text)
            });
            if !has_file_in(&written, required) {
                let reply = text::one_line(&reply);
                let said = text::cut(&reply, REPLY_CHARACTERS);
                let cause = format!("the agent wrote nothing to `{required}`; it said: \"{said}\"");
                let remedy = "Run the same command again, or write it yourself.";
                return Err(Broken::new(BrokenKind::Crashed, cause, remedy));
            }
            flaws = task_flaws(earlier, &written);
            if flaws.is_empty() {
                break;
            }
        }
        Ok(written)
    }

    fn run_agent(&self, role: &str, tree: &Workspace, prompt: Prompt) -> Result<String, Broken> {
        let mark = &self.repository.mark;
        let mut job = roles::job(
            &self.settings,
            roles::author(&self.settings),
            role,
            &tree.root,
            prompt,
        );
        roles::add_hooks(&mut job)?;
        job.env.push((env::HOOKD_RUN.into(), mark.clone()));
        let answer = agent::run(&job, |_| {}).answer;
        sweep::end_marked(mark);
        Ok(answer?)
    }

    /// The person's files as they are, less credentials and hookd's own pages, and with these
    /// texts.
    fn copy_of_project(&self, texts: &Texts) -> Result<Workspace, Broken> {
        let pages = pages::names(&self.repository.project.root)?;
        let copy = self.repository.working_copy(&pages)?;
        let tree = self.repository.work_trees.scratch(&copy.commit)?;
        tree.remove_files(&tree.credential_files()?)?;
        tree.remove_files(&pages)?;
        // A link would lead the agent's writes back to the person's own files.
        tree.remove_files(&["plan", TASKS])?;
        tree.remove_files(&DOCUMENTS)?;
        tree.remove_files(&texts.keys().collect::<Vec<_>>())?;
        fs_err::create_dir_all(tree.root.join(TASKS))?;
        for (name, text) in texts {
            files::write_atomic(&tree.root.join(name), text)?;
        }
        Ok(tree)
    }

    /// Gives the names under which the texts were written.
    fn deliver(&self, before: &Texts, written: Texts) -> Result<Vec<String>, Broken> {
        let root = &self.repository.project.root;
        let mut delivered = Vec::new();
        for (mut name, mut text) in written {
            match replaceable(&root.join(&name), before.get(&name))? {
                Some(old) if old.starts_with(BYTE_ORDER_MARK) => text.insert(0, BYTE_ORDER_MARK),
                Some(_) => {}
                None => {
                    while root.join(&name).symlink_metadata().is_ok() {
                        name += ".new";
                    }
                }
            }
            files::write_atomic(&root.join(&name), text)?;
            delivered.push(name);
        }
        Ok(delivered)
    }
}

/// The exact text of a file that may be replaced. `None` if the person has changed it since it held
/// `before`, or keeps it in another encoding than the one that would be written.
fn replaceable(path: &Path, before: Option<&String>) -> io::Result<Option<String>> {
    let exact = match files::read_utf8(path) {
        Err(error) if error.kind() == io::ErrorKind::InvalidData => return Ok(None),
        exact => exact?.unwrap_or_default(),
    };
    let now = text::decode(exact.as_bytes());
    let is_unchanged = now.trim() == before.map_or("", |before| before.trim());
    Ok(is_unchanged.then_some(exact))
}

fn append_section(document: &mut String, heading: &str, text: &str) {
    *document = format!("{}\n\n## {heading}\n\n{text}\n", document.trim_end());
}

fn has_file_in(texts: &Texts, file_or_folder: &str) -> bool {
    texts.keys().any(|name| name.starts_with(file_or_folder))
}

/// The documents and the tasks that are not blank.
fn plan_texts(root: &Path) -> Result<Texts, Broken> {
    let mut names = task_files(root)?;
    names.extend(DOCUMENTS.map(String::from));
    let mut texts = Texts::new();
    for name in names {
        if let Some(text) = credentials::read_for_prompt(&root.join(&name))?
            && !text.trim().is_empty()
        {
            texts.insert(name, text);
        }
    }
    Ok(texts)
}

/// What is wrong in the new tasks, less open questions, which are for the person.
fn task_flaws(earlier: &Texts, written: &Texts) -> Vec<String> {
    let mut plan = Plan::default();
    for (name, text) in earlier.iter().chain(written) {
        if name.starts_with(TASKS) {
            plan.add(name, text);
        }
    }
    let mut flaws = Vec::new();
    for finding in structure::flaws(&plan, &plan.tasks().collect::<Vec<_>>()) {
        let is_in_new_task = finding
            .path
            .as_ref()
            .is_some_and(|path| written.contains_key(path));
        if is_in_new_task && is_error(&finding) && finding.rule != open_questions::RULE {
            flaws.push(finding.to_string());
        }
    }
    flaws
}
