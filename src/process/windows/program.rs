//! From a name to a file, and from a file to what Windows can start. By itself it knows only
//! `.exe`, and no `#!`.

use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::shim::Shim;
use crate::base::{env, paths, shebang, text};

/// The endings in PATHEXT that can be started. The others open in whichever program claims them.
const ENDINGS: [&str; 4] = ["com", "exe", "bat", "cmd"];
/// Shims and interpreters may lead to more of their kind.
const MOST_STEPS: usize = 4;
/// No shim is longer.
const HEAD: u64 = 64 << 10;

/// The program of this name in the folders of `path`. A name with a slash is a file, from `cwd`.
pub(crate) fn locate(name: &OsStr, path: &OsStr, cwd: &Path) -> Option<PathBuf> {
    let listed = env::get("PATHEXT")
        .unwrap_or_else(|| ENDINGS.join(";"))
        .to_ascii_lowercase();
    let endings: Vec<&str> = listed
        .split(';')
        .map(|ending| ending.trim_start_matches('.'))
        .filter(|it| ENDINGS.contains(it))
        .collect();
    // Beside `eslint.cmd` npm leaves `eslint`, a script for Git Bash, so a name never counts as it
    // stands.
    let complete = |file: PathBuf| match ending(&file) {
        Some(_) => file.is_file().then_some(file),
        None => endings
            .iter()
            .map(|ending| file.with_added_extension(ending))
            .find(|file| file.is_file()),
    };
    if Path::new(name).components().count() > 1 {
        let file = paths::normalize(&cwd.join(name));
        return complete(file.clone()).or_else(|| file.is_file().then_some(file));
    }
    // Environments and Python's installer have only `python`, and the `python3` on PATH then opens
    // the Store.
    let names = [Some(name), (name == "python3").then_some("python".as_ref())];
    let folders = || std::env::split_paths(path).filter(|folder| folder.is_absolute());
    let found = || {
        folders().find_map(|folder| {
            names
                .iter()
                .flatten()
                .find_map(|name| complete(folder.join(name)))
        })
    };
    (name == "sh" || name == "bash")
        .then(|| in_git(name, path, cwd))
        .flatten()
        .or_else(found)
}

/// Git's own shell, which is seldom on PATH. The `bash` that is there may be WSL's, to which
/// Windows paths mean nothing.
fn in_git(shell: &OsStr, path: &OsStr, cwd: &Path) -> Option<PathBuf> {
    let git = locate("git".as_ref(), path, cwd)?;
    git.ancestors()
        .take(4)
        .map(|folder| folder.join("bin").join(shell).with_extension("exe"))
        .find(|it| it.is_file())
}

/// The command that starts `program`, or the name of what is missing for that. `path` is the
/// child's PATH.
pub(crate) fn command(program: &Path, path: &OsStr) -> Result<Command, String> {
    let mut program = program.to_owned();
    let mut args = Vec::<String>::new();
    let mut variables = Vec::<(String, String)>::new();
    for _ in 0..MOST_STEPS {
        let folder = program.parent().unwrap_or(&program);
        let words = match ending(&program) {
            Some("bat" | "cmd") => Shim::read(&head(&program), folder).map(|shim| {
                variables.extend(shim.variables);
                shim.words
            }),
            Some(_) => None,
            None => shebang::interpreter(&head(&program))
                .map(|words| [words, vec![paths::slashed(&program)]].concat()),
        };
        let Some((name, first)) = words.as_deref().and_then(<[_]>::split_first) else {
            break;
        };
        // Node exits 1 for a script that is not there, as a linter does for findings.
        let script = first
            .iter()
            .find(|word| !word.starts_with('-'))
            .map(Path::new);
        if let Some(script) = script.filter(|script| script.is_absolute() && !script.exists()) {
            return Err(paths::normalize(script).display().to_string());
        }
        program = locate(name.as_ref(), path, folder).ok_or_else(|| name.clone())?;
        args.splice(..0, first.iter().cloned());
    }
    let mut command = Command::new(program);
    command.args(args).envs(variables);
    Ok(command)
}

fn ending(file: &Path) -> Option<&'static str> {
    ENDINGS.into_iter().find(|ending| {
        file.extension()
            .is_some_and(|own| own.eq_ignore_ascii_case(ending))
    })
}

/// A file's text, or none if it is too long or cannot be read. Starting it then tells what is
/// wrong.
fn head(file: &Path) -> String {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(file).and_then(|file| file.take(HEAD).read_to_end(&mut bytes));
    let is_whole = read.is_ok_and(|length| (length as u64) < HEAD);
    if is_whole || bytes.starts_with(b"#!") {
        text::decode(&bytes).into_owned()
    } else {
        String::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::files;

    #[test]
    fn names_resolve_as_a_person_means_them() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| paths::normalize(&folder.path().join(name));
        let present = "a/lint a/lint.ps1 b/lint.cmd a/both.cmd a/both.exe a/v1.2.exe a/python.exe \
                       b/python3.exe a/only a/bash.exe Git/cmd/git.exe Git/bin/bash.exe gradlew \
                       gradlew.bat";
        present
            .split(' ')
            .for_each(|name| files::write_atomic(&at(name), "").unwrap());
        let path = std::env::join_paths(["a", "b", "Git/cmd"].map(at)).unwrap();
        for (name, expected) in [
            ("lint", Some("b/lint.cmd")),
            ("both", Some("a/both.exe")),
            ("both.cmd", Some("a/both.cmd")),
            ("v1.2", Some("a/v1.2.exe")),
            ("python3", Some("a/python.exe")),
            ("bash", Some("Git/bin/bash.exe")),
            ("./gradlew", Some("gradlew.bat")),
            (r"a\only", Some("a/only")),
            ("only", None),
            ("gradlew", None),
        ] {
            assert_eq!(
                locate(name.as_ref(), &path, folder.path()),
                expected.map(at),
                "{name}"
            );
        }
    }
}
