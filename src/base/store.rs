//! Small JSON files in the state folder. Loading one tells a file that was never written from one
//! that is damaged, since only the first means "nothing has happened yet".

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

#[derive(Debug)]
#[must_use]
pub enum Loaded<T> {
    Found(T),
    Missing,
    /// It is there, but cannot be read, does not parse, or is of another version.
    Damaged(io::Error),
}

impl<T> Loaded<T> {
    /// For a cache, whose loss only costs the time to work the value out again.
    pub fn cached(self) -> Option<T> {
        match self {
            Self::Found(value) => Some(value),
            Self::Missing | Self::Damaged(_) => None,
        }
    }

    /// For a value that a verdict rests on: damage is an error.
    pub(crate) fn intact(self) -> io::Result<Option<T>> {
        match self {
            Self::Found(value) => Ok(Some(value)),
            Self::Missing => Ok(None),
            Self::Damaged(error) => Err(error),
        }
    }
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Loaded<T> {
    let bytes = match files::read(path) {
        Ok(Some(bytes)) => bytes,
        Ok(None) => return Loaded::Missing,
        Err(error) => return Loaded::Damaged(error),
    };
    let fault = match serde_json::from_slice::<Versioned<T>>(&bytes) {
        Ok(stored) if stored.v == VERSION => return Loaded::Found(stored.data),
        Ok(stored) => format!("is of version {}", stored.v),
        Err(error) => format!("is damaged ({error})"),
    };
    let message = format!("`{}` {fault}", path.display());
    Loaded::Damaged(io::Error::new(io::ErrorKind::InvalidData, message))
}

/// Replaces the stored value.
pub(crate) fn save<T: Serialize>(path: &Path, data: &T) -> io::Result<()> {
    files::write_private(path, serde_json::to_vec(&Versioned { v: VERSION, data })?)
}

/// [`save`], by way of [`files::overwrite_private`].
pub(crate) fn save_in_place<T: Serialize>(path: &Path, data: &T) -> io::Result<()> {
    files::overwrite_private(path, &serde_json::to_vec(&Versioned { v: VERSION, data })?)
}

/// Changes the stored value under a lock, so that parallel events lose nothing of each other's.
/// A damaged file starts again from the default: where that matters, [`load`] it first.
pub fn update<T, R>(path: &Path, change: impl FnOnce(&mut T) -> R) -> io::Result<R>
where
    T: Default + Serialize + DeserializeOwned,
{
    let _lock = files::lock(&path.with_extension("lock"))?;
    let mut data = load(path).cached().unwrap_or_default();
    let result = change(&mut data);
    save(path, &data)?;
    Ok(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_file_is_not_a_missing_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.json");
        assert!(matches!(load::<u32>(&path), Loaded::Missing));
        save(&path, &7).unwrap();
        assert!(matches!(load::<u32>(&path), Loaded::Found(7)));
        for text in ["", r#"{"v":1,"data":"#, r#"{"v":99,"data":7}"#] {
            files::write_private(&path, text).unwrap();
            assert!(matches!(load::<u32>(&path), Loaded::Damaged(_)), "{text}");
        }
    }
}
