//! `hookd selftest`

use serde_json::json;

use super::Exit;
use super::output::{self, BAD, BOLD, DIM, GOOD, WARN};
use crate::base::text;
use crate::outcome::Broken;
use crate::project::Project;
use crate::selftest::languages::Language;
use crate::selftest::{Proof, Selftest, Standing, UNUSED};

#[derive(clap::Args, Default)]
pub(crate) struct Args {
    /// Also try the slow hooks, such as type checkers and the gate
    #[arg(long)]
    slow: bool,
    /// One JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        self.run_in(&Project::current()?)
    }

    fn run_in(&self, project: &Project) -> anyhow::Result<Exit> {
        let cwd = std::env::current_dir()?;
        let selftest = Selftest::new(project, &cwd);
        let ok = if self.json {
            self.print_json(&selftest)?
        } else {
            self.print(&selftest)?
        };
        Ok(if ok { Exit::Fine } else { Exit::Found })
    }

    fn print_json(&self, selftest: &Selftest) -> anyhow::Result<bool> {
        let proofs = selftest.prove(self.slow, |_| {})?;
        let ok = selftest.passes(&proofs);
        output::json(
            &json!({"ok": ok, "hooks": proofs, "problems": lines(&selftest.faults()), "warnings": lines(&selftest.warnings())}),
        )?;
        Ok(ok)
    }

    fn print(&self, selftest: &Selftest) -> anyhow::Result<bool> {
        let mut proofs = Vec::new();
        if !selftest.surveys.is_empty() {
            let hosts: Vec<_> = selftest
                .surveys
                .iter()
                .map(|survey| survey.host.title())
                .collect();
            heading(&format!(
                "Sending each hook something broken, as {} would",
                hosts.join(", ")
            ));
            let width = selftest
                .policy
                .hooks
                .iter()
                .filter(|hook| hook.active)
                .map(|hook| hook.id.len())
                .max()
                .unwrap_or(0);
            let show = |proof: &Proof| show(proof, width);
            proofs = selftest.prove(self.slow, |proof| {
                if proof.result != Standing::NotApplicable {
                    show(proof)
                }
            })?;
            show_the_rest(&proofs, show);
            print_languages(selftest.languages());
        }
        let faults = selftest.faults();
        let warnings = selftest.warnings();
        print_troubles(&faults, &warnings);

        let ok = selftest.passes(&proofs);
        let count = |standing| {
            proofs
                .iter()
                .filter(|proof| proof.result == standing)
                .count()
        };
        let proven = text::count(count(Standing::Proven), "hook");
        let failed = count(Standing::Failed);
        let summary = match failed + faults.len() {
            _ if ok && !warnings.is_empty() => output::paint(
                WARN,
                format_args!(
                    "{proven} proven, but an agent may skip them: see the warnings above."
                ),
            ),
            _ if ok => output::paint(
                GOOD,
                format_args!("{proven} proven. A new agent session here will use them."),
            ),
            0 => output::paint(
                BAD,
                "Not proven: no active hook has anything to check here. See `hookd status`.",
            ),
            _ => output::paint(
                BAD,
                "Not proven. Put the above right, then run `hookd selftest` again.",
            ),
        };
        output::line(format_args!("\n{summary}"));
        Ok(ok)
    }
}

/// Runs the selftest for the current folder and prints it, with the table of languages, as `init`
/// does last.
pub(crate) fn run_and_print(project: &Project) -> anyhow::Result<Exit> {
    Args::default().run_in(project)
}

fn show(proof: &Proof, width: usize) {
    let word = match proof.result {
        Standing::Proven => output::paint(GOOD, "proven"),
        Standing::Failed => output::paint(BAD, "FAILED"),
        Standing::NotApplicable => output::paint(if proof.left_out { WARN } else { DIM }, "n/a   "),
    };
    let detail = output::safe(&proof.detail).replace('\n', &format!("\n{:1$}", "", width + 12));
    output::line(format_args!(
        "  {word}  {:width$}  {detail}",
        output::safe(&proof.id)
    ));
}

/// Hooks for tools that the project does not use share one line. Any other reason gets its own.
fn show_the_rest(proofs: &[Proof], show: impl Fn(&Proof)) {
    let rest = proofs
        .iter()
        .filter(|proof| proof.result == Standing::NotApplicable);
    let (unused, others): (Vec<_>, Vec<_>) = rest.partition(|proof| proof.detail == UNUSED);
    others.into_iter().for_each(show);
    if !unused.is_empty() {
        let ids: Vec<_> = unused.iter().map(|proof| proof.id.as_str()).collect();
        output::line(output::paint(
            DIM,
            format_args!("  n/a     not used by this project: {}", ids.join(", ")),
        ));
    }
    let partly: Vec<_> = proofs
        .iter()
        .filter(|proof| proof.left_out && proof.result == Standing::Proven)
        .map(|proof| &proof.id)
        .collect();
    if !partly.is_empty() {
        output::line(format_args!(
            "  Slow trials of {} were left out: `hookd selftest --slow` runs them.",
            text::list(&partly, 9)
        ));
    }
}

pub(crate) fn heading(title: &str) {
    output::line(format_args!("\n{}", output::paint(BOLD, title)));
}

pub(crate) fn print_languages(languages: Result<Vec<Language>, Broken>) {
    let languages = match languages {
        Ok(languages) if languages.is_empty() => return,
        Ok(languages) => languages,
        Err(broken) => {
            return output::warning(format_args!("the languages could not be listed: {broken}"));
        }
    };
    heading("Languages");
    let row = |language: &Language| {
        let hooks = if language.hooks.is_empty() {
            output::paint(WARN, "nothing checks it")
        } else {
            output::safe(language.hooks.join(", "))
        };
        vec![
            language.name.to_owned(),
            text::count(language.files, "file"),
            hooks,
        ]
    };
    output::table(&languages.iter().map(row).collect::<Vec<_>>());
    for (name, advice) in languages
        .iter()
        .filter_map(|language| Some((language.name, language.advice.as_ref()?)))
    {
        output::line(format_args!(
            "\n  Nothing checks {name}. {}",
            output::safe(advice).replace('\n', "\n    ")
        ));
    }
}

pub(crate) fn print_troubles(faults: &[Broken], warnings: &[Broken]) {
    for (style, label, troubles) in [(BAD, "problem:", faults), (WARN, "warning:", warnings)] {
        for Broken { cause, remedy, .. } in troubles {
            output::line(format_args!(
                "\n{} {}\n  {}",
                output::paint(style, label),
                output::safe(cause),
                output::safe(remedy)
            ));
        }
    }
}

/// Troubles as a script reads them.
pub(crate) fn lines(troubles: &[Broken]) -> Vec<String> {
    troubles
        .iter()
        .map(|Broken { cause, remedy, .. }| format!("{cause}. {remedy}"))
        .collect()
}
