//! The paths in a payload, made absolute.

use std::path::{Path, PathBuf};

use crate::base::paths;
use crate::host::fields::Fields;

/// The folder that the agent is in, or `None` if the payload names none and the current one is
/// gone.
pub(super) fn cwd(payload: &Fields) -> Option<PathBuf> {
    let named = match payload.text("cwd") {
        Some(name) if !name.is_empty() => Some(name),
        _ => payload.texts("workspace_roots").into_iter().next(),
    };
    let mut path = paths::native(named.as_deref().unwrap_or("."));
    if !path.has_root() {
        // The caller reports a folder that is gone.
        path = std::path::absolute(path).ok()?;
    }
    Some(paths::normalize(&path))
}

/// `None` for an empty name.
pub(super) fn absolute(name: &str, cwd: &Path) -> Option<PathBuf> {
    (!name.is_empty()).then(|| paths::normalize(&cwd.join(paths::native(name))))
}
