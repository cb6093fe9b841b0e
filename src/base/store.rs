//! Small JSON caches in the state folder. One that is damaged, or from another version, is rebuilt.

use std::io;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files;

/// Raise this when the meaning of any cache changes.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    v: u32,
    data: T,
}

/// The cached value, if there is one that this version can use.
pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let stored: Versioned<T> = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    (stored.v == VERSION).then_some(stored.data)
}

/// Replaces the cached value.
pub(crate) fn save<T: Serialize>(path: &Path, data: &T) -> io::Result<()> {
    files::write_private(path, serde_json::to_vec(&Versioned { v: VERSION, data })?)
}

/// Changes the cached value under a lock, so that parallel events lose nothing of each other's.
pub fn update<T, R>(path: &Path, change: impl FnOnce(&mut T) -> R) -> io::Result<R>
where
    T: Default + Serialize + DeserializeOwned,
{
    let _lock = files::lock(&path.with_extension("lock"))?;
    let mut data = load(path).unwrap_or_default();
    let result = change(&mut data);
    save(path, &data)?;
    Ok(result)
}
