//! The one detector of credentials.

use std::borrow::Cow;
use std::path::Path;

pub fn redact(text: &str) -> Cow<'_, str> {
    Cow::Borrowed(text.split_whitespace().next().unwrap_or_default())
}

pub fn is_credential_path(path: &Path) -> bool {
    path.ends_with(".env")
}
