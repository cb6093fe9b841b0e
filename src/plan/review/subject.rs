//! `hookd review`: what is to be reviewed, outside a loop. The reviewers get copies, so the
//! person's files are safe from them and the person can go on typing.

use std::path::{Path, PathBuf};

use super::round::{self, Round};
use crate::agent;
use crate::base::{paths, text};
use crate::outcome::{Broken, BrokenKind};
use crate::plan::git::{LeftOut, LeftOutReason, Repository};
use crate::plan::prompts::{self, Prompt};
use crate::plan::{Printer, credentials, pages, roles, settings};
use crate::project::Project;

/// Beyond this the reviewers read the files themselves.
const DIFF_CHARACTERS: usize = 120_000;
/// How much of a diff is taken from git. It is far above `DIFF_CHARACTERS`.
const DIFF_BYTES: usize = 4 << 20;
/// The names of more files than this would crowd out the change itself.
const FILES_LISTED: usize = 1000;

pub(crate) struct ReviewRequest {
    /// Review all that differs from where the branch left this revision.
    pub base: Option<String>,
    pub claims: Option<PathBuf>,
    pub lenses: Vec<String>,
}

struct ReviewSubject {
    /// Reads on from "Reviewing".
    description: String,
    prompt: Prompt,
}

/// Where the change that is reviewed begins.
struct Start {
    description: String,
    commit: String,
}

pub(crate) fn run(
    project: &Project,
    request: &ReviewRequest,
    print: Printer,
) -> Result<Round, Broken> {
    let settings = settings(project)?;
    let reviewers = roles::reviewers(&settings);
    if reviewers.is_empty() {
        return Err(Broken::new(
            BrokenKind::Config,
            "`[loop] reviewers` is 0, so nobody would review",
            "Raise it in `.hookd/config.toml`.",
        ));
    }
    let lenses = [settings.lenses.as_slice(), &request.lenses].concat();
    let lenses = prompts::lenses(&project.root, &lenses)?;
    let repository = Repository::open(project)?;
    let copy = repository.working_copy(&pages::names(&project.root)?)?;
    for left_out in &copy.left_out {
        match left_out.reason {
            LeftOutReason::Repository => {
                print(&format!("{left_out}. Run `hookd review` there too."))
            }
            _ => print(&format!("{left_out}.")),
        }
    }
    let subject = match &request.claims {
        Some(file) => claims(file)?,
        None => {
            let start = start(&repository, &copy.commit, request.base.as_deref())?;
            change(&repository, &start, &copy.commit, print)?
        }
    };
    let count = text::count(reviewers.len(), "reviewer");
    print(&format!("Reviewing {}, with {count}", subject.description));
    let prompt = subject
        .prompt
        .section("Also look through this lens", lenses);
    let opinions = round::side_by_side(reviewers, |agent| {
        let tree = repository.work_trees.scratch(&copy.commit)?;
        let withheld = tree.credential_files()?;
        tree.remove_files(&withheld)?;
        let prompt = round::withheld_section(prompt.clone(), &withheld);
        let job = round::job(&settings, agent, &tree, prompt);
        round::ask(&tree, &copy.commit, job, |job| {
            agent::run(&job, |_| {}).answer
        })
    })?;
    Ok(Round { opinions })
}

fn claims(file: &Path) -> Result<ReviewSubject, Broken> {
    let claims = credentials::read_for_prompt(file)?.unwrap_or_default();
    if claims.trim().is_empty() {
        let cause = format!("`{}` is missing or empty", file.display());
        return Err(Broken::new(
            BrokenKind::Input,
            cause,
            "Name a file that holds the claims.",
        ));
    }
    Ok(ReviewSubject {
        description: format!("the claims in {}", file.display()),
        prompt: Prompt::new("review-claims").quoting("The claims", &claims),
    })
}

/// With no `base` that is `HEAD`, or its parent if `copy` has nothing uncommitted.
fn start(repository: &Repository, copy: &str, base: Option<&str>) -> Result<Start, Broken> {
    let git = repository.git();
    let head = repository.head_or_empty()?;
    if let Some(base) = base {
        let Some(commit) = git.resolve(base)? else {
            let remedy = "Give `--base` a branch, a tag or a commit id.";
            return Err(Broken::new(
                BrokenKind::Input,
                format!("`{base}` is not a commit"),
                remedy,
            ));
        };
        return Ok(Start {
            description: format!("the changes since {base}"),
            commit: git.text(["merge-base", &commit, &head])?,
        });
    }
    if !git.changed(Some(&head), copy)?.is_empty() {
        return Ok(Start {
            description: "the uncommitted changes".into(),
            commit: head,
        });
    }
    Ok(Start {
        description: "the last commit".into(),
        commit: match git.resolve("HEAD^")? {
            Some(parent) => parent,
            None => repository.empty_commit()?,
        },
    })
}

/// Commit messages are the author's account, and are left out.
fn change(
    repository: &Repository,
    start: &Start,
    copy: &str,
    print: Printer,
) -> Result<ReviewSubject, Broken> {
    let git = repository.git();
    let mut changed = git.changed(Some(&start.commit), copy)?;
    // A diff shows what a file held before, too.
    let mut withheld = credentials::in_commit(git, &start.commit, &changed)?;
    withheld.extend(credentials::in_commit(git, copy, &changed)?);
    for path in changed.extract_if(.., |path| withheld.contains(path)) {
        let reason = LeftOutReason::Credentials;
        print(&format!("{}.", LeftOut { path, reason }));
    }
    if changed.is_empty() {
        let remedy = "Name an earlier commit with `--base`.";
        return Err(Broken::new(
            BrokenKind::Input,
            "there is no change to review",
            remedy,
        ));
    }
    let diff = diff(repository, &start.commit, copy, &withheld)?;
    let shown = text::cut(&diff, DIFF_CHARACTERS);
    let heading = if shown == diff {
        "The change"
    } else {
        "The start of the change: read the files for the rest"
    };
    let count = text::count(changed.len(), "file");
    let listed = prompts::bullets(changed.iter().take(FILES_LISTED));
    Ok(ReviewSubject {
        description: format!("{} ({count})", start.description),
        prompt: Prompt::new("review-work")
            .section(&format!("The change touches {count}"), listed)
            .quoting(heading, &shown),
    })
}

fn diff(
    repository: &Repository,
    from: &str,
    to: &str,
    without: &[String],
) -> Result<String, Broken> {
    const TIMEOUT: std::time::Duration = std::time::Duration::from_mins(5);
    // A text conversion may decrypt a file.
    let command = (repository.git())
        .command([
            "diff",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            from,
            to,
            "--",
        ])
        .args(
            without
                .iter()
                .map(|path| paths::from_slashed(&format!(":(exclude,literal){path}"))),
        )
        .limit(DIFF_BYTES)
        .prints_files();
    let output = command.run(TIMEOUT)?;
    if output.code != 0 {
        let cause = format!(
            "`git diff` failed: {}",
            text::one_line(&output.stderr_text())
        );
        return Err(Broken::new(
            BrokenKind::Git,
            cause,
            "Check that `git diff` works.",
        ));
    }
    Ok(output.stdout_text().into_owned())
}
