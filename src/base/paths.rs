//! Comparing and naming paths, which need not exist.

use std::path::{Component, Path, PathBuf};

/// The path without `.` and `..`, worked out from its text alone.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match (component, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

/// The path with links resolved, and spelt as the disk spells it, for as much of it as exists.
pub fn real(path: &Path) -> PathBuf {
    for ancestor in path.ancestors() {
        if let (Ok(found), Ok(rest)) = (ancestor.canonicalize(), path.strip_prefix(ancestor)) {
            return normalize(&plain(&found).join(rest));
        }
    }
    normalize(path)
}

/// [`real`], but a link at the very end is not followed.
pub(crate) fn real_entry(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.is_symlink() => real(folder).join(name),
        _ => real(path),
    }
}

/// The path without the `\\?\` that Windows puts before a resolved one. Few tools take it, a long
/// path would no longer lie below its short root, and std puts it back where it is needed.
pub(crate) fn plain(path: &Path) -> PathBuf {
    let verbatim = path.to_str().filter(|_| cfg!(windows)).and_then(|text| {
        let rest = text
            .strip_prefix(r"\\?\")
            .or_else(|| text.strip_prefix("//?/"))?;
        match rest.as_bytes() {
            [_, b':', ..] => Some(rest.into()),
            [b'U', b'N', b'C', b'\\' | b'/', ..] => Some(format!(r"\\{}", &rest[4..]).into()),
            _ => None,
        }
    });
    verbatim.unwrap_or_else(|| path.to_owned())
}

/// A path from a host or a shell, as this system writes it. On Windows, Git Bash has `/c/…` for a
/// drive and `/tmp` for the temp folder, and editors built on VS Code have `/c:/…`.
pub(crate) fn native(path: &str) -> PathBuf {
    let Some(rooted) = path.strip_prefix('/').filter(|_| cfg!(windows)) else {
        return plain(Path::new(path));
    };
    let rooted = rooted.strip_prefix("cygdrive/").unwrap_or(rooted);
    let (top, rest) = rooted.split_once(['/', '\\']).unwrap_or((rooted, ""));
    match top.as_bytes() {
        [drive] | [drive, b':'] if drive.is_ascii_alphabetic() => {
            format!("{}:/{rest}", char::from(drive.to_ascii_uppercase())).into()
        }
        b"tmp" => std::env::temp_dir().join(rest.trim_start_matches('/')),
        _ => plain(Path::new(path)),
    }
}

/// `path` below `root`, with forward slashes as git writes it. Windows ignores letter case.
pub(crate) fn relative(path: &Path, root: &Path) -> Option<String> {
    let mut rest = path.components();
    for part in root.components() {
        let ours = rest.next()?.as_os_str();
        let theirs = part.as_os_str();
        let folded = |name: &std::ffi::OsStr| name.to_string_lossy().to_lowercase();
        if ours != theirs && !(cfg!(windows) && folded(ours) == folded(theirs)) {
            return None;
        }
    }
    Some(slashed(rest.as_path()))
}

/// The path as text, with forward slashes on Windows too.
pub(crate) fn slashed(path: &Path) -> String {
    if cfg!(windows) {
        path.to_string_lossy().replace('\\', "/")
    } else {
        name_from_bytes(path.as_os_str().as_encoded_bytes())
    }
}

/// The path that [`slashed`] or git gave as text.
pub(crate) fn from_slashed(text: &str) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(name_to_bytes(text))
        .into();
    #[cfg(not(unix))]
    PathBuf::from(text)
}

/// On Unix a name is any bytes. Each byte that is not UTF-8 becomes the character this far above
/// it, among the last that Unicode keeps for private use, so that the name still leads to its file.
const RAW_BYTES: u32 = 0x10_ff00;

/// A file's name as text, with nothing lost.
pub(crate) fn name_from_bytes(bytes: &[u8]) -> String {
    let mut name = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        name.push_str(chunk.valid());
        let raw = chunk.invalid().iter();
        name.extend(raw.filter_map(|&byte| char::from_u32(RAW_BYTES + u32::from(byte))));
    }
    name
}

/// The reverse of [`name_from_bytes`].
pub(crate) fn name_to_bytes(name: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(name.len());
    for character in name.chars() {
        match u32::from(character).checked_sub(RAW_BYTES) {
            Some(byte @ 0x80..) => bytes.push(byte as u8),
            _ => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

/// The last part of a path with forward slashes.
pub(crate) fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// All but the last part of a path with forward slashes. Empty at the top.
pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// A path with forward slashes, and each [`folder`] above it: `a/b`, `a`, and the empty name.
pub(crate) fn upward(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| folder(path)))
}

/// Whether a name stays inside whatever folder it is joined to.
pub(crate) fn is_plainly_relative(name: &str) -> bool {
    let mut parts = Path::new(name).components();
    !name.is_empty() && parts.all(|part| matches!(part, Component::Normal(_)))
}

/// A name inside a [`folder`], either of which may be empty.
pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() {
        format!("{folder}{name}")
    } else {
        format!("{folder}/{name}")
    }
}

/// Whether a path is a [`folder`] or lies below it.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path
            .strip_prefix(folder)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// What follows the last dot of the file's name, in lower case.
pub(crate) fn extension(path: &str) -> String {
    name(path)
        .rsplit_once('.')
        .map_or_else(String::new, |(_, ending)| ending.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_is_not_utf8_keeps_its_bytes() {
        for bytes in [&b"caf\xe9.json"[..], b"\xff\xfe/\x80", "한글".as_bytes()] {
            assert_eq!(name_to_bytes(&name_from_bytes(bytes)), bytes);
        }
    }

    #[test]
    fn dots_are_worked_out() {
        for (path, normal) in [("/a/./b/../c", "/a/c"), ("/../a", "/a"), ("../a/..", "..")] {
            assert_eq!(normalize(Path::new(path)), Path::new(normal));
        }
    }

    #[cfg(windows)]
    #[test]
    fn each_spelling_of_a_windows_path_is_that_path() {
        for spelling in [
            r"\\?\C:\a\한 글",
            "//?/C:/a/한 글",
            "/c/a/한 글",
            "/c:/a/한 글",
            "/cygdrive/c/a/한 글",
            r"c:\A/한 글",
        ] {
            assert_eq!(
                relative(&native(spelling), Path::new(r"C:\a")).as_deref(),
                Some("한 글"),
                "{spelling}"
            );
        }
        assert_eq!(
            native(r"\\?\UNC\server\share\a"),
            Path::new(r"\\server\share\a")
        );
        assert_eq!(native("/c"), Path::new(r"C:\"));
        assert_eq!(native("/tmp/a"), std::env::temp_dir().join("a"));
        assert_eq!(native("/etc/a"), Path::new("/etc/a"));
    }

    #[test]
    fn a_long_path_is_still_below_its_root() {
        let folder = tempfile::tempdir().unwrap();
        let name = ["a-long-name"; 30].join("/");
        let root = real(folder.path());
        crate::base::files::write_private(&root.join(&name), "").unwrap();
        assert_eq!(relative(&real(&root.join(&name)), &root), Some(name));
    }

    #[test]
    fn a_longer_name_is_not_below_a_shorter_one() {
        assert_eq!(
            relative(Path::new("/a/b/c/d"), Path::new("/a/b")).as_deref(),
            Some("c/d")
        );
        assert_eq!(
            relative(Path::new("/a/b"), Path::new("/a/b")).as_deref(),
            Some("")
        );
        assert_eq!(relative(Path::new("/a/bc"), Path::new("/a/b")), None);
    }
}
