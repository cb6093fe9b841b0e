//! Whatever would stop a merge is looked for before any agent is paid.

use std::path::Path;
use std::time::{Duration, Instant};

use super::limits;
use super::setback::NAMES_LISTED;
use super::shared::Shared;
use crate::agent::{Agent, Failure};
use crate::base::text;
use crate::check::gate;
use crate::outcome::{Broken, BrokenKind};
use crate::plan::git::Repository;
use crate::plan::task::Task;
use crate::plan::{Plan, Printer, roles};
use crate::policy::sources::PROJECT_FILE;
use crate::policy::{Policy, Sources, Trust};
use crate::project::Project;
use crate::project::environments::user_command;

/// An editor's git holds the index for a moment. A lock that lasts longer was left by a crash.
const INDEX_FREE_WITHIN: Duration = Duration::from_secs(5);

/// The branch that is to get the work.
pub(super) fn branch_name(repository: &Repository) -> Result<String, Broken> {
    if let Some(name) = repository.current_branch()? {
        return Ok(name);
    }
    if repository.git().resolve("HEAD")?.is_none() {
        let cause = "the repository has no commit to build on";
        return Err(Broken::new(
            BrokenKind::Git,
            cause,
            "Commit the plan first.",
        ));
    }
    let remedy = "Run `git switch` to the branch that should get the work.";
    Err(Broken::new(
        BrokenKind::Git,
        "no branch is checked out",
        remedy,
    ))
}

/// The hooks and the gate as `tip` has them.
pub(super) fn branch_policy(
    repository: &Repository,
    tip: &str,
    print: Printer,
) -> Result<Policy, Broken> {
    let project = &repository.project;
    let committed = repository
        .git()
        .show(tip, PROJECT_FILE)?
        .unwrap_or_default();
    let on_disk = Sources::read(project);
    let on_branch = on_disk
        .with_text(&project.path(PROJECT_FILE), &text::decode(&committed))
        .unwrap_or_else(|| on_disk.clone());
    if !lines(&on_disk).eq(lines(&on_branch)) {
        print(&format!(
            "warning: `{PROJECT_FILE}` has uncommitted changes; only its `[loop]` table is read \
             from them"
        ));
    }
    Ok(Policy::load_from(on_branch, Trust::given()))
}

/// By line, since git may have changed the line breaks.
fn lines(sources: &Sources) -> impl Iterator<Item = &str> {
    let texts = sources.files.iter().flat_map(|file| &file.text);
    texts.flat_map(|text| text.lines())
}

/// Fails if the `pending` tasks could not be built and merged, and warns of what may get in the
/// way.
pub(super) fn require_ready(shared: &Shared, pending: &[&Task]) -> Result<(), Broken> {
    let repository = shared.repository;
    limits::require_countable(shared.settings)?;
    gate::plan(&repository.project, &shared.policy)?;
    require_agents(shared)?;
    repository.require_identity()?;
    // Making one is the only way to know that commits can be signed.
    let tip = &shared.first_tip;
    repository.commit(&format!("{tip}^{{tree}}"), tip, "A trial of hookd's\n")?;
    require_idle_work_tree(&repository.project)?;
    warn_of_files_in_the_way(shared, pending)
}

/// A missing reviewer would otherwise show only after the implementer was paid.
fn require_agents(shared: &Shared) -> Result<(), Broken> {
    let root = &shared.repository.project.root;
    let mut agents = roles::reviewers(shared.settings);
    agents.push(roles::author(shared.settings));
    for agent in agents {
        let may_be_installed =
            matches!(agent, Agent::Command(_)) && shared.settings.setup.is_some();
        if let Err(missing) = user_command(&agent.words(), root, root)
            && !may_be_installed
        {
            return Err(Failure::from(missing).into());
        }
    }
    Ok(())
}

/// git moves no branch under a work tree that is in the middle of something.
fn require_idle_work_tree(project: &Project) -> Result<(), Broken> {
    let Some(git_dir) = &project.git_dir else {
        return Ok(());
    };
    for (file, verb) in [("MERGE_HEAD", "merge"), ("CHERRY_PICK_HEAD", "cherry-pick")] {
        if git_dir.join(file).exists() {
            return Err(Broken::new(
                BrokenKind::Git,
                format!("a {verb} is under way, so the branch cannot be moved"),
                format!("Finish it, or run `git {verb} --abort`."),
            ));
        }
    }
    let lock = git_dir.join("index.lock");
    if stays(&lock) {
        let cause = format!("`{}` exists, so the branch cannot be moved", lock.display());
        return Err(Broken::new(
            BrokenKind::Git,
            cause,
            "If no git is running, delete it.",
        ));
    }
    Ok(())
}

fn stays(lock: &Path) -> bool {
    const POLL: Duration = Duration::from_millis(50);
    let started = Instant::now();
    while lock.exists() {
        if started.elapsed() > INDEX_FREE_WITHIN {
            return true;
        }
        std::thread::sleep(POLL);
    }
    false
}

fn warn_of_files_in_the_way(shared: &Shared, pending: &[&Task]) -> Result<(), Broken> {
    let entries = shared.repository.git().status()?.entries;
    let mut paths: Vec<String> = entries.into_iter().map(|entry| entry.path).collect();
    paths.retain(|path| pending.iter().any(|task| task.files.allows(path)));
    if !paths.is_empty() {
        (shared.print)(&format!(
            "warning: your changes to {} are not committed. Agents will not see them, and a task \
             that changes the same file waits for you",
            text::list(&paths, NAMES_LISTED)
        ));
    }
    Ok(())
}

/// A person who switched branch during the last run may not know that its work went elsewhere.
pub(super) fn warn_of_redoing(
    shared: &Shared,
    plan: &Plan,
    last_branch: &str,
) -> Result<(), Broken> {
    let branch = &shared.branch.name;
    if last_branch.is_empty() || last_branch == branch {
        return Ok(());
    }
    let Some(tip) = shared
        .repository
        .git()
        .resolve(&format!("refs/heads/{last_branch}"))?
    else {
        return Ok(());
    };
    let there = shared.repository.marks_in(&tip)?;
    let here = shared.branch.marks()?;
    let again = plan
        .tasks()
        .filter(|task| there.has(task) && !here.has(task));
    let again: Vec<_> = again.map(|task| &task.id).collect();
    if !again.is_empty() {
        (shared.print)(&format!(
            "warning: the last run merged {} into `{last_branch}`, and this one does that work \
             again for `{branch}`. To reuse it, stop now and run `git merge {last_branch}`",
            text::list(&again, NAMES_LISTED)
        ));
    }
    Ok(())
}
