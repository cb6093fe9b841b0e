//! What a file held when the turn began, and what the tool says of that. It is asked only for a file
//! with findings, and once in a turn, so a file full of old findings costs no more per edit than a
//! clean one.

use std::path::PathBuf;

use super::copy;
use super::engine::Engine;
use crate::base::{digest, paths, store};
use crate::outcome::Finding;
use crate::tool::{Analysis, FileText, Setup};
use crate::turn::Turn;

/// A file that has findings.
pub(super) struct Flagged {
    pub file: FileText,
    pub findings: Vec<Finding>,
    /// `None` for a new file, all of whose findings count.
    pub old_file: Option<FileText>,
    /// `None` if they cannot be had. The person is then told that only changed lines count.
    pub old_findings: Option<Vec<Finding>>,
}

/// Fills in each file's earlier text and findings.
pub(super) fn look_up(engine: &Engine, setup: &Setup, flagged: &mut [Flagged]) {
    let context = engine.context;
    let Some(turn) = context.turn else {
        return;
    };
    let mut memos = Vec::new();
    let mut unknown = Vec::new();
    for one in flagged {
        match context.origin(&one.file.name) {
            Ok(old) => one.old_file = old.map(|old| FileText::new(&one.file.name, old.bytes)),
            Err(broken) => {
                context.tell_user(format!("{}, so all its findings count.", broken.cause))
            }
        }
        let Some(old_file) = &one.old_file else {
            continue;
        };
        let memo = Memo::new(setup, turn, old_file);
        one.old_findings = memo.recall();
        if one.old_findings.is_none() {
            memos.push(memo);
            unknown.push(one);
        }
    }
    let most_texts = engine.analyzer.most_texts(&engine.tool);
    if unknown.len() > most_texts {
        in_a_copy(engine, setup, &mut unknown);
    }
    if most_texts > 0 {
        in_the_work_tree(engine, setup, &mut unknown);
    }
    for (one, memo) in unknown.iter().zip(memos) {
        if let Some(findings) = &one.old_findings {
            memo.keep(findings);
        }
    }
}

fn in_the_work_tree(engine: &Engine, setup: &Setup, flagged: &mut [&mut Flagged]) {
    let unknown = flagged.iter().filter(|it| it.old_findings.is_none());
    let texts: Vec<FileText> = unknown.filter_map(|it| it.old_file.clone()).collect();
    if texts.is_empty() {
        return;
    }
    let Ok(old) = engine.analyzer.run_on_texts(setup, &texts) else {
        return;
    };
    for one in flagged.iter_mut().filter(|it| it.old_findings.is_none()) {
        one.old_findings = verdict_on(&old, &one.file.name);
    }
}

/// A copy may lack files that these import. It is believed where it gets the current text right.
fn in_a_copy(engine: &Engine, setup: &Setup, flagged: &mut [&mut Flagged]) {
    let texts: Vec<FileText> = flagged.iter().map(|it| it.file.clone()).collect();
    let old_texts: Vec<FileText> = flagged
        .iter()
        .filter_map(|it| it.old_file.clone())
        .collect();
    let Ok(current) = copy::run(engine, setup, &texts) else {
        return;
    };
    let Ok(old) = copy::run(engine, setup, &old_texts) else {
        return;
    };
    if old.findings == current.findings && ignores_the_copy(engine, setup, &texts, &current) {
        return;
    }
    for one in flagged {
        if one.findings.iter().all(|it| current.findings.contains(it)) {
            one.old_findings = verdict_on(&old, &one.file.name);
        }
    }
}

/// A user's command may read the work tree whatever it is given, as one in a container does. It then
/// says the same of files that are empty.
fn ignores_the_copy(
    engine: &Engine,
    setup: &Setup,
    texts: &[FileText],
    current: &Analysis,
) -> bool {
    if engine.context.hook.built_in.is_some() {
        return false;
    }
    let empty: Vec<FileText> = texts.iter().map(|it| FileText::new(&it.name, [])).collect();
    // To fail on an empty file, it must have read it.
    copy::run(engine, setup, &empty).is_ok_and(|it| it.findings == current.findings)
}

fn verdict_on(analysis: &Analysis, name: &str) -> Option<Vec<Finding>> {
    if analysis.failed.contains_key(name) || analysis.ignored.contains(name) {
        return None;
    }
    Some(analysis.findings_in(name).cloned().collect())
}

/// Where one file's earlier findings are stored, and what they hold for.
struct Memo {
    file: Option<PathBuf>,
    basis: String,
}

impl Memo {
    fn new(setup: &Setup, turn: &Turn, old: &FileText) -> Self {
        let name = format!("{}-{}", setup.tool.id, digest::of(&old.name));
        let tool = setup.basis(paths::folder(&old.name));
        Self {
            // With no folder for state, they are worked out each time.
            file: turn.agent_file(&name).ok(),
            basis: digest::of_all([turn.id(), &tool, &digest::of(&old.bytes)]),
        }
    }

    fn recall(&self) -> Option<Vec<Finding>> {
        let (basis, findings): (String, _) = store::load(self.file.as_ref()?).cached()?;
        (basis == self.basis).then_some(findings)
    }

    fn keep(&self, findings: &[Finding]) {
        if let Some(file) = &self.file {
            // Unstored, they are only worked out again.
            let _ = store::save(file, &(&self.basis, findings));
        }
    }
}
