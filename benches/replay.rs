//! Replays a repository's history through the `weakening` hook and prints every block, so that each
//! can be read.
//!
//! `cargo bench --bench replay -- REPOSITORY [COUNT [SKIP]]` takes the newest COUNT commits that
//! touch a test or a config, after the first SKIP of them. It only reads the repository.

use std::io::Write;

use anyhow::{Context, Result};
use hookd::check::weakening;
use hookd::git::Git;
use hookd::outcome::Outcome;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    let git = Git::new(
        arguments
            .first()
            .context("usage: replay REPOSITORY [COUNT [SKIP]]")?,
    );
    let number = |index: usize, default: usize| {
        arguments
            .get(index)
            .map_or(Ok(default), |text| text.parse())
    };
    let count = number(1, 300)?;
    let skip = number(2, 0)?;

    let log = git.text([
        "log",
        "--no-merges",
        "--min-parents=1",
        "--no-renames",
        "--name-only",
        "--format=%x00%h %s",
    ])?;
    let commits = log
        .split('\0')
        .filter(|entry| entry.lines().skip(1).any(weakening::is_test_or_config));
    let mut output = std::io::stdout().lock();
    let mut replayed = 0;
    let mut blocked = 0;
    let mut broken = 0;
    for title in commits
        .skip(skip)
        .take(count)
        .filter_map(|entry| entry.lines().next())
    {
        let commit = title.split(' ').next().unwrap_or(title);
        let outcomes = weakening::between_commits(&git, &format!("{commit}^"), commit);
        replayed += 1;
        if outcomes != [Outcome::Pass] {
            writeln!(output, "{}", hookd::base::text::plain(title))?;
        }
        for outcome in &outcomes {
            outcome
                .findings()
                .iter()
                .try_for_each(|finding| writeln!(output, "    {finding}"))?;
            match outcome {
                Outcome::Fail(_) => blocked += 1,
                Outcome::Broken(trouble) => {
                    broken += 1;
                    writeln!(output, "    could not run: {}", trouble.cause)?;
                }
                Outcome::Pass | Outcome::Skipped(_) => {}
            }
        }
    }
    Ok(writeln!(
        output,
        "{blocked} of {replayed} commits blocked; {broken} files could not be compared"
    )?)
}
