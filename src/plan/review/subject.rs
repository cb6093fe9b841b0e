//! `hookd review`: what is to be reviewed, outside a loop. The reviewers get a copy, so the
//! person's files are safe from them and the person can go on typing.

use std::path::PathBuf;

use super::Round;
use crate::agent::{self, Access};
use crate::base::{files, text};
use crate::outcome::{Broken, BrokenKind};
use crate::plan::git::Repository;
use crate::plan::prompts::{self, Prompt};
use crate::plan::{Tell, roles, settings};
use crate::project::Project;

/// Beyond this the reviewers read the files themselves.
const DIFF_CHARACTERS: usize = 120_000;

pub(crate) struct Request {
    /// Review all that differs from where the branch left this revision.
    pub base: Option<String>,
    pub claims: Option<PathBuf>,
    pub lenses: Vec<String>,
}

pub(crate) fn run(project: &Project, request: &Request, tell: Tell) -> Result<Round, Broken> {
    let settings = settings(project)?;
    let reviewers = roles::reviewers(&settings);
    if reviewers.is_empty() {
        return Err(Broken::new(
            BrokenKind::Config,
            "`[loop] reviewers` is 0, so nobody would review",
            "Raise it in `.hookd/config.toml`.",
        ));
    }
    let lenses = prompts::lenses(
        &project.root,
        &[settings.lenses.as_slice(), &request.lenses].concat(),
    )?;
    let repository = Repository::open(project)?;
    let snapshot = repository.snapshot()?;
    let (subject, prompt) = match &request.claims {
        Some(file) => {
            let claims = files::read_text(file)?.filter(|claims| !claims.trim().is_empty());
            let missing = || {
                Broken::new(
                    BrokenKind::Input,
                    format!("`{}` is missing or empty", file.display()),
                    "Name a file that holds the claims.",
                )
            };
            let prompt =
                Prompt::new("review-claims").quoting("The claims", &claims.ok_or_else(missing)?);
            (format!("the claims in {}", file.display()), prompt)
        }
        None => change(&repository, &snapshot, request.base.as_deref())?,
    };
    let prompt = prompt.section("Also look through this lens", lenses).0;
    tell(&format!(
        "Reviewing {subject}, with {}",
        text::count(reviewers.len(), "reviewer")
    ));
    for folder in repository.nested()? {
        tell(&format!(
            "`{folder}` is a repository of its own, and is left out. Run `hookd review` there too."
        ));
    }
    let tree = repository.scratch(&snapshot)?;
    let job = |agent| {
        roles::job(
            &settings,
            agent,
            super::ROLE,
            Access::Read,
            &tree.root,
            prompt.clone(),
        )
    };
    Round::hold(
        &tree,
        &snapshot,
        reviewers.into_iter().map(job).collect(),
        &|job| agent::run(&job, |_| {}).answer,
    )
}

/// The uncommitted changes, or with none the last commit. Commit messages are the author's account,
/// and are left out.
fn change(
    repository: &Repository,
    snapshot: &str,
    base: Option<&str>,
) -> Result<(String, Prompt), Broken> {
    let git = repository.git();
    let head = repository.head_or_empty()?;
    let (subject, from) = match base {
        Some(base) => {
            let unknown = || {
                Broken::new(
                    BrokenKind::Input,
                    format!("`{base}` is not a commit"),
                    "Give `--base` a branch, a tag or a commit id.",
                )
            };
            let commit = git.resolve(base)?.ok_or_else(unknown)?;
            (
                format!("the changes since {base}"),
                Some(git.text(["merge-base", &commit, &head])?),
            )
        }
        None if git.changed(Some(&head), snapshot)?.is_empty() => {
            ("the last commit".into(), git.resolve("HEAD^")?)
        }
        None => ("the uncommitted changes".into(), Some(head)),
    };
    let changed = git.changed(from.as_deref(), snapshot)?;
    if changed.is_empty() {
        return Err(Broken::new(
            BrokenKind::Input,
            "there is no change to review",
            "Name an earlier commit with `--base`.",
        ));
    }
    let from = from.map_or_else(|| git.text(["mktree"]), Ok)?;
    let diff = git.text(["diff", "--no-color", "--no-ext-diff", &from, snapshot, "--"])?;
    let heading = if diff.chars().nth(DIFF_CHARACTERS).is_some() {
        "The start of the change: read the files for the rest"
    } else {
        "The change"
    };
    let prompt =
        Prompt::new("review-work").section("The files that changed", prompts::bullets(&changed));
    Ok((
        format!("{subject} ({})", text::count(changed.len(), "file")),
        prompt.quoting(heading, &text::cut(&diff, DIFF_CHARACTERS)),
    ))
}
