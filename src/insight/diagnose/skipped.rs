//! Keeps count of the input that could not be used, so that none is dropped in silence.

/// Records left out, grouped by file and reason, and other remarks on the input.
#[derive(Debug, Default)]
pub(crate) struct Skipped {
    groups: Vec<Group>,
    remarks: Vec<String>,
}

#[derive(Debug)]
struct Group {
    file: &'static str,
    reason: &'static str,
    first: String,
    count: u64,
}

impl Skipped {
    /// `place` names the record, such as "line 3".
    pub(crate) fn record(
        &mut self,
        file: &'static str,
        reason: &'static str,
        place: impl FnOnce() -> String,
    ) {
        match self
            .groups
            .iter_mut()
            .find(|group| group.file == file && group.reason == reason)
        {
            Some(group) => group.count += 1,
            None => self.groups.push(Group {
                file,
                reason,
                first: place(),
                count: 1,
            }),
        }
    }

    pub(crate) fn remark(&mut self, remark: String) {
        self.remarks.push(remark);
    }

    pub(crate) fn count(&self) -> u64 {
        self.groups.iter().map(|group| group.count).sum()
    }

    pub(crate) fn into_warnings(self) -> Vec<String> {
        let mut warnings = Vec::new();
        for Group {
            file,
            reason,
            first,
            count,
        } in self.groups
        {
            warnings.push(match count {
                1 => format!("{file}: skipped {first}: {reason}"),
                _ => format!("{file}: skipped {first} and {} more: {reason}", count - 1),
            });
        }
        warnings.extend(self.remarks);
        warnings
    }
}
