//! The one detector of credentials: which files hold them, and what they look like in text.
//!
//! It runs on every journalled command, so it scans by hand and compiles no pattern.

mod paths;
#[cfg(test)]
mod tests;
mod tokens;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use paths::{Holds, holds, is_credential_path};
pub(crate) use tokens::{find, is_secret_name};

/// `text` with every credential replaced. It errs toward hiding: a password need not look real to
/// be one.
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    let mut spans: Vec<Range<usize>> = tokens::candidates(text)
        .into_iter()
        .map(|found| found.span)
        .collect();
    if spans.is_empty() {
        return Cow::Borrowed(text);
    }
    spans.sort_by_key(|span| span.start);
    let mut redacted = String::new();
    let mut from = 0;
    for span in spans {
        if span.start >= from {
            redacted.extend([&text[from..span.start], "[redacted]"]);
        }
        from = from.max(span.end);
    }
    Cow::Owned(redacted + &text[from..])
}

/// The names that a file of `NAME=value` or `name: value` lines gives a value to.
pub(crate) fn key_names(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut in_key_block = false;
    for line in text.trim_start_matches('\u{feff}').lines() {
        // The last line of a key's base64 ends in `=`, and must not be shown as a name.
        in_key_block = (in_key_block || line.contains("-----BEGIN")) && !line.contains("-----END");
        let Some((name, value)) = line.split_once(['=', ':']) else {
            continue;
        };
        let name = name.trim().trim_start_matches("export ").trim_matches('"');
        let is_name = name.len() <= 64
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        let has_value = !value.trim_matches([' ', '"', '\'', '=']).is_empty();
        if is_name && has_value && !name.is_empty() && !in_key_block && !tokens::looks_random(name)
        {
            names.push(name);
        }
    }
    names
}
