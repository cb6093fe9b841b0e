//! The real tools that `tests/tools.sh` installs. One that is missing fails the test: nothing is
//! skipped.

use std::path::PathBuf;
use std::sync::LazyLock;

use hookd::testing::env;

/// The folder of one set of tools, such as `node`, `python` or `clients`.
pub(crate) fn set(name: &str) -> PathBuf {
    let cache =
        || env::path("XDG_CACHE_HOME").unwrap_or_else(|| env::path("HOME").unwrap().join(".cache"));
    let folder = env::path("HOOKD_TEST_TOOLS")
        .unwrap_or_else(|| cache().join("hookd-test-tools"))
        .join(name);
    assert!(
        folder.join(".pins").exists(),
        "the `{name}` tools are not installed: run `tests/run.sh`"
    );
    folder
}

/// An npm package in a set.
pub(crate) fn package(set_name: &str, name: &str) -> PathBuf {
    set(set_name).join("node_modules").join(name)
}

/// A program of this machine. Python and Node are asked where they really are, since a version
/// manager's shim does not work in a throwaway home.
pub(crate) fn system(name: &str) -> PathBuf {
    fn ask(program: &str, args: [&str; 2]) -> PathBuf {
        let output = std::process::Command::new(program)
            .args(args)
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap().trim().into()
    }
    static PYTHON: LazyLock<PathBuf> =
        LazyLock::new(|| ask("python3", ["-c", "import sys; print(sys.executable)"]));
    static NODE: LazyLock<PathBuf> = LazyLock::new(|| ask("node", ["-p", "process.execPath"]));
    match name {
        "python3" => PYTHON.clone(),
        "node" => NODE.clone(),
        _ => which::which(name).unwrap_or_else(|_| panic!("`{name}` is not on PATH")),
    }
}
