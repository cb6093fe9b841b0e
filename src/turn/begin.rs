//! Taking a turn's baseline, and filling it in where no scan could.

use std::io;

use super::Turn;
use super::baseline::{Baseline, Content, Copies, MOST_BYTES, MOST_FILES};
use crate::base::{clock, files, text};
use crate::outcome::Broken;
use crate::policy::Sources;
use crate::secret;

impl Turn {
    /// Takes the baseline, unless a parallel event just has. The files that the agent left changed
    /// in an `unfinished` turn, and those of a subagent that is still at work, keep their older
    /// baseline and their owner. Gives what the person should know of a cap.
    pub(crate) fn begin(
        &self,
        config: &Sources,
        unfinished: Option<&str>,
    ) -> Result<Option<String>, Broken> {
        let _alone = self.file("begin.lock").and_then(|path| files::lock(&path));
        let mut earlier = self.stored_baseline();
        if earlier
            .as_ref()
            .is_some_and(|baseline| baseline.turn == self.id)
        {
            return Ok(None);
        }
        let mut baseline = Baseline {
            started: clock::now(),
            config: config.clone(),
            ..Baseline::default()
        };
        let mut copies = Copies::new(self.folder.as_deref().ok());
        let status = self.project.git().map(|git| git.status()).transpose();
        if let Ok(Some(status)) = &status {
            baseline.record(&self.project, status, earlier.as_ref(), &mut copies);
        }

        let carried = self
            .stored_claims()
            .and_then(|claims| claims.unfinished(unfinished));
        if let Some((earlier, mut claims)) = earlier
            .as_mut()
            .zip(carried)
            .filter(|(earlier, claims)| earlier.turn == claims.turn)
        {
            if let (Some(git), Ok(Some(status))) = (self.project.git(), &status) {
                earlier.follow(&self.project, &git, status)?;
            }
            for name in claims.paths.keys() {
                baseline.files.extend(
                    earlier
                        .content(name)
                        .map(|content| (name.clone(), content.into())),
                );
            }
            claims.turn.clone_from(&self.id);
            self.change_claims(|stored| *stored = claims)?;
        }

        self.change_baseline(|stored| *stored = baseline.clone())?;
        copies.sweep(&baseline);
        status?;
        Ok((copies.left_out > 0).then(|| {
            format!(
                "{} past the baseline's cap ({MOST_FILES} files, {} MiB), so old findings in them \
                 cannot be told from new ones. Commit them, or have git ignore them.",
                text::count(copies.left_out, "uncommitted file")
                    + if copies.left_out == 1 { " is" } else { " are" },
                MOST_BYTES >> 20
            )
        }))
    }

    /// Outside git nothing is scanned, so a file is copied before its first edit.
    pub(crate) fn keep_before_edit(&self, name: &str) -> io::Result<()> {
        if self.project.git_dir.is_some() || self.baseline().files.contains_key(name) {
            return Ok(());
        }
        let kept = Copies::new(self.folder.as_deref().ok()).keep(&self.project.path(name), None);
        self.change_baseline(|baseline| {
            baseline
                .files
                .entry(name.to_owned())
                .or_insert_with(|| kept.clone());
        })
    }

    /// Tells the turn what the event says that a file held before its edit.
    pub(crate) fn offer_previous(&mut self, name: &str, previous: &str) {
        self.previous.push((name.to_owned(), previous.to_owned()));
    }

    /// For a baseline taken only after an edit: takes that edit back out, by the event's word or
    /// else by `HEAD`.
    pub(crate) fn exclude_edit(&self, name: &str, previous: Option<&str>) -> io::Result<()> {
        let storable = previous.filter(|_| !secret::is_credential_path(&self.project.path(name)));
        let old =
            storable.map(|text| Copies::new(self.folder.as_deref().ok()).store(text.as_bytes()));
        self.change_baseline(|baseline| {
            match old
                .clone()
                .or_else(|| (!baseline.scanned).then_some(Content::Absent))
            {
                Some(content) => baseline.files.insert(name.to_owned(), content.into()),
                None => baseline.files.remove(name),
            };
        })
    }
}
