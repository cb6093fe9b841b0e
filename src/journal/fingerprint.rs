//! A name for a failure that stays the same whenever the failure does.

use crate::base::digest;

/// The fingerprint of what a failed command printed, or of a check's trouble.
pub fn of(output: &str) -> String {
    digest::of_all(output.split_whitespace().map(|word| word.replace(|c: char| c.is_ascii_digit(), "")))
}
