//! What `uninstall` needs in order to leave a settings file exactly as `init` found it.
//!
//! Taking hookd's entries out does not always give the old bytes: an empty `hooks` goes with them,
//! and an object that was on one line stays unfolded. The file itself is not kept, since it can
//! hold credentials. Only the difference is, which is white space and brackets.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use similar::{DiffTag, TextDiff};

use crate::base::{digest, files, paths, store};
use crate::state;

#[derive(Serialize, Deserialize)]
pub(super) struct Original {
    pub existed: bool,
    /// The nearest folder above the file that was there already.
    pub first_old_folder: PathBuf,
    /// Of the text that is left when hookd's entries are taken out again.
    digest: String,
    /// What turns that text into the original, from first to last.
    splices: Vec<Splice>,
}

#[derive(Serialize, Deserialize)]
struct Splice {
    /// In characters.
    replaced: Range<usize>,
    text: String,
}

impl Original {
    /// `left` is what would remain of the registered file without hookd's entries.
    pub(super) fn new(file: &Path, before: Option<&str>, left: &str) -> Self {
        let wanted = before.unwrap_or_default();
        let letters: Vec<char> = wanted.chars().collect();
        let mut splices = Vec::new();
        for change in TextDiff::from_chars(left, wanted).ops() {
            if change.tag() != DiffTag::Equal {
                splices.push(Splice {
                    replaced: change.old_range(),
                    text: letters[change.new_range()].iter().collect(),
                });
            }
        }
        let first_old_folder = file.ancestors().skip(1).find(|folder| folder.exists());
        Self {
            existed: before.is_some(),
            first_old_folder: first_old_folder.unwrap_or(file).to_owned(),
            digest: digest::of(left),
            splices,
        }
    }

    /// The original text, if nothing else has changed in the file since.
    pub(super) fn restore(&self, left: &str) -> Option<String> {
        if digest::of(left) != self.digest {
            return None;
        }
        let letters: Vec<char> = left.chars().collect();
        let mut restored = String::new();
        let mut next = 0;
        for splice in &self.splices {
            restored.extend(letters.get(next..splice.replaced.start).unwrap_or_default());
            restored.push_str(&splice.text);
            next = next.max(splice.replaced.end);
        }
        restored.extend(letters.get(next..)?);
        Some(restored)
    }

    /// `None` for a registration from another machine or release. Its file is then only tidied.
    pub(super) fn load(file: &Path) -> Option<Self> {
        store::load(&record(file).ok()?).cached()
    }

    pub(super) fn save(&self, file: &Path) -> io::Result<()> {
        store::save(&record(file)?, self)
    }

    pub(super) fn forget(file: &Path) -> io::Result<()> {
        files::remove(&record(file)?)
    }
}

fn record(file: &Path) -> io::Result<PathBuf> {
    let name = format!(
        "{}.original.json",
        digest::of(paths::slashed(&paths::real(file)))
    );
    Ok(state::SETTINGS.path()?.join(name))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn any_text_comes_back_unless_the_rest_has_changed(
            before in "[{}a한 \r\n]{0,16}",
            left in "[{}a한 \r\n]{0,16}",
        ) {
            let original = Original::new(Path::new("/a.json"), Some(&before), &left);
            prop_assert_eq!(original.restore(&left), Some(before));
            prop_assert_eq!(original.restore(&format!("{left}b")), None);
        }
    }
}
