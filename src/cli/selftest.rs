//! `hookd selftest`

use serde_json::json;

use super::Exit;
use super::output::{self, BAD, BOLD, DIM, GOOD, WARN};
use crate::base::text;
use crate::hosts::Host;
use crate::outcome::Broken;
use crate::project::Project;
use crate::selftest::languages::LanguageCoverage;
use crate::selftest::{Proof, Selftest, Standing, count};

/// The width of a proof's line before its detail, less that of the hook's id.
const DETAIL_INDENT: usize = 12;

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

    /// Runs the selftest for the current folder, and prints it.
    pub(super) fn run_in(&self, project: &Project) -> anyhow::Result<Exit> {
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
        output::json(&json!({
            "ok": ok,
            "hooks": proofs,
            "problems": lines(&selftest.faults()),
            "warnings": lines(&selftest.warnings()),
        }))?;
        Ok(ok)
    }

    fn print(&self, selftest: &Selftest) -> anyhow::Result<bool> {
        let mut proofs = Vec::new();
        if !selftest.surveys.is_empty() {
            proofs = self.prove_and_print(selftest)?;
            print_languages(selftest.languages());
        }
        let faults = selftest.faults();
        let warnings = selftest.warnings();
        print_troubles(&faults, &warnings);

        let ok = selftest.passes(&proofs);
        let proven = text::count(count(&proofs, Standing::Proven), "hook");
        let summary = if ok && warnings.is_empty() {
            output::paint(
                GOOD,
                format_args!("{proven} proven. A new agent session here will use them."),
            )
        } else if ok {
            output::paint(
                WARN,
                format_args!(
                    "{proven} proven, but an agent may skip them: see the warnings above."
                ),
            )
        } else if faults.is_empty() && count(&proofs, Standing::Failed) == 0 {
            output::paint(
                BAD,
                "Not proven: no active hook has anything to check here. See `hookd status`.",
            )
        } else if faults.is_empty() && count(&proofs, Standing::Proven) > 0 {
            output::paint(
                BAD,
                format_args!(
                    "Not proven. An agent here gets the {proven} that passed. Put the rest right, \
                     then run `hookd selftest` again."
                ),
            )
        } else {
            output::paint(
                BAD,
                "Not proven. Put the above right, then run `hookd selftest` again.",
            )
        };
        output::line(format_args!("\n{summary}"));
        Ok(ok)
    }

    fn prove_and_print(&self, selftest: &Selftest) -> Result<Vec<Proof>, Broken> {
        let hosts: Vec<_> = selftest
            .surveys
            .iter()
            .map(|survey| survey.host.title())
            .collect();
        heading(&format!(
            "Sending each hook something broken, as {} would",
            hosts.join(", ")
        ));
        let active = selftest.policy.hooks.iter().filter(|hook| hook.active);
        let width = active.map(|hook| hook.id.len()).max().unwrap_or(0);
        let proofs = selftest.prove(self.slow, |proof| {
            if proof.result != Standing::NotApplicable {
                show(proof, width);
            }
        })?;
        show_the_rest(&proofs, width);
        Ok(proofs)
    }
}

fn show(proof: &Proof, width: usize) {
    let word = match proof.result {
        Standing::Proven => output::paint(GOOD, "proven"),
        Standing::Failed => output::paint(BAD, "FAILED"),
        Standing::NotApplicable => output::paint(if proof.left_out { WARN } else { DIM }, "n/a   "),
    };
    let next_line = format!("\n{}", " ".repeat(width + DETAIL_INDENT));
    let detail = output::safe(&proof.detail).replace('\n', &next_line);
    output::line(format_args!(
        "  {word}  {:width$}  {detail}",
        output::safe(&proof.id)
    ));
}

/// Hooks for tools that the project does not use share one line. Any other reason gets its own.
fn show_the_rest(proofs: &[Proof], width: usize) {
    let mut unused = Vec::new();
    let mut partly_proven = Vec::new();
    for proof in proofs {
        match proof.result {
            Standing::NotApplicable if proof.is_unused => unused.push(proof.id.as_str()),
            Standing::NotApplicable => show(proof, width),
            Standing::Proven if proof.left_out => partly_proven.push(proof.id.as_str()),
            Standing::Proven | Standing::Failed => {}
        }
    }
    if !unused.is_empty() {
        output::line(output::paint(
            DIM,
            format_args!(
                "  n/a     {} that this project does not use",
                text::count(unused.len(), "tool")
            ),
        ));
    }
    if !partly_proven.is_empty() {
        output::line(output::safe(format_args!(
            "  Slow trials of {} were left out: `hookd selftest --slow` runs them.",
            partly_proven.join(", ")
        )));
    }
}

/// What these hosts give a hook no way to see or to say.
pub(super) fn print_blind_spots(hosts: impl IntoIterator<Item = Host>) {
    for host in hosts {
        for blind_spot in host.facts().blind_spots {
            output::line(output::paint(
                DIM,
                format_args!("note: {} {blind_spot}.", host.title()),
            ));
        }
    }
}

pub(crate) fn heading(title: &str) {
    output::line(format_args!("\n{}", output::paint(BOLD, title)));
}

pub(crate) fn print_languages(languages: Result<Vec<LanguageCoverage>, Broken>) {
    let languages = match languages {
        Ok(languages) if languages.is_empty() => return,
        Ok(languages) => languages,
        Err(broken) => {
            return output::warning(format_args!("the languages could not be listed: {broken}"));
        }
    };
    heading("Languages");
    let rows: Vec<_> = languages.iter().map(language_row).collect();
    output::table(&rows);
    for language in &languages {
        if let Some(advice) = &language.advice {
            let advice = output::safe(advice).replace('\n', "\n    ");
            output::line(format_args!(
                "\n  Nothing checks {}. {advice}",
                language.name
            ));
        }
    }
}

fn language_row(language: &LanguageCoverage) -> Vec<String> {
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
