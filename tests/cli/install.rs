//! Each way of installing hookd, from the packed test build to a proven hook, with the real package
//! managers.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::common::client::offline;
use crate::common::{Done, HOOKD, SETTINGS, Sandbox, text, tools};
use crate::init::settings;

const CLONE: &str = env!("CARGO_MANIFEST_DIR");

/// The files of a release for this machine, packed once for all tests.
static RELEASE: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("release");
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    release(&machine(), &folder, HOOKD.as_ref(), &[]);
    folder
});

/// cargo-dist takes minutes to build, so `tar` makes the archive, under its name and in its layout.
fn release(sandbox: &Sandbox, folder: &Path, program: &Path, args: &[&str]) {
    let build = format!("hookd-{}-unknown-linux-gnu", std::env::consts::ARCH);
    let content = sandbox.base.join(&build);
    fs::create_dir_all(&content).unwrap();
    fs::create_dir_all(folder).unwrap();
    fs::copy(program, content.join("hookd")).unwrap();
    let archive = folder.join(format!("{build}.tar.gz"));
    let tar = [
        "-I",
        "gzip -1",
        "-cf",
        text(&archive),
        "-C",
        text(&sandbox.base),
        &build,
    ];
    sandbox.run("tar", &tar, "").exits(0);
    sandbox.link("npm", &tools::system("npm"));
    pack(
        sandbox,
        &[&["--out", text(folder), text(program)], args].concat(),
    )
    .exits(0);
}

fn pack(sandbox: &Sandbox, args: &[&str]) -> Done {
    sandbox.run(format!("{CLONE}/install/pack.py"), args, "")
}

fn files(folder: &Path, ending: &str) -> Vec<String> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| text(&entry.unwrap().path()).to_owned());
    paths.filter(|path| path.ends_with(ending)).collect()
}

/// A repository on a machine with the usual programs.
fn machine() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.env.insert(
        "PATH".into(),
        format!("{}:/usr/bin:/bin", text(&sandbox.bin)),
    );
    sandbox
}

/// Runs `init` through `command`, and checks that the agent is given the native program, outside
/// the clone.
#[track_caller]
fn assert_proves_itself(sandbox: &Sandbox, command: &Path) {
    sandbox
        .run(command, &["init"], "")
        .exits(0)
        .says(&["proven"]);
    let registered = &settings(sandbox, SETTINGS)["hooks"]["PostToolUse"][0]["hooks"][0]["command"];
    let registered = fs::canonicalize(registered.as_str().unwrap()).unwrap();
    assert!(
        registered.starts_with(&sandbox.base),
        "{}",
        registered.display()
    );
    assert!(fs::read(registered).unwrap() == fs::read(HOOKD).unwrap());
}

fn install(sandbox: &Sandbox, args: &[&str]) -> Done {
    sandbox.run(format!("{CLONE}/install/install.sh"), args, "")
}

/// A release build takes minutes, so the real script and metadata build a small program in its place.
#[test]
fn a_wheel_puts_the_native_program_on_path() {
    let sandbox = Sandbox::new().with_rust();
    let (package, _) = include_str!("../../Cargo.toml")
        .split_once("[lib]")
        .unwrap();
    let program = "[[bin]]\nname = 'hookd'\npath = 'main.rs'\n";
    sandbox.file("Cargo.toml", [package, program].concat());
    sandbox.file("main.rs", "fn main() { println!(\"native\") }");
    for name in ["pyproject.toml", "LICENSE", "README.md", "install/build.sh"] {
        sandbox.file(name, fs::read(Path::new(CLONE).join(name)).unwrap());
    }
    sandbox.link("maturin", &tools::set("packaging").join("bin/maturin"));
    let build =
        "cargo generate-lockfile --offline && HOOKD_NO_LAYOUT=1 sh install/build.sh --wheel";
    sandbox.run("sh", &["-c", build], "").exits(0);
    let wheels = sandbox.root.join("target/packages");
    let venv = sandbox.home.join("my tools");
    sandbox
        .run("python3", &["-m", "venv", "--without-pip", text(&venv)], "")
        .exits(0);
    let args = [
        "--python",
        text(&venv),
        "install",
        "--no-index",
        "--find-links",
        text(&wheels),
        "hookd-cli",
    ];
    offline(|| sandbox.run(tools::set("packaging").join("bin/pip"), &args, "")).exits(0);
    let installed = venv.join("bin/hookd");
    sandbox.run(&installed, &[], "").exits(0).says(&["native"]);
    assert!(
        fs::read(installed).unwrap() == fs::read(sandbox.root.join("target/dist/hookd")).unwrap()
    );
}

#[test]
fn an_npm_package_installs_a_hookd_that_passes_init() {
    let sandbox = machine();
    let prefix = sandbox.home.join("my tools");
    let packages = files(&RELEASE, ".tgz");
    let mut args = vec![
        "install",
        "--global",
        "--offline",
        "--ignore-scripts",
        "--prefix",
        text(&prefix),
    ];
    args.extend(packages.iter().map(String::as_str));
    offline(|| sandbox.run(tools::system("npm"), &args, "")).exits(0);
    let launcher = prefix.join("bin/hookd");
    assert_proves_itself(&sandbox, &launcher);

    // A committed registration does go through the launcher, which has to pass on input, output and
    // exit code.
    sandbox
        .link("hookd", &launcher)
        .hookd(&["uninstall"])
        .exits(0);
    sandbox.run(&launcher, &["init", "--shared"], "").exits(0);

    let modules = files(&prefix.join("lib/node_modules"), "");
    sandbox.remove(
        modules
            .iter()
            .find(|path| !path.ends_with("hookd-cli"))
            .unwrap(),
    );
    sandbox
        .run(&launcher, &["run"], "")
        .exits(3)
        .says(&["`hookd-cli-", "not installed"]);
}

#[test]
fn the_installer_takes_a_release_from_a_folder() {
    let sandbox = machine();
    install(&sandbox, &["--from", text(&RELEASE)])
        .exits(0)
        .says(&["Installed hookd", "to PATH", "hookd init"]);
    let folder = sandbox.home.join(".local/bin");
    assert_proves_itself(&sandbox, &folder.join("hookd"));
    assert_eq!(files(&folder, "").len(), 1);
}

#[test]
fn a_releases_own_installer_downloads_from_that_release_and_checks_what_it_gets() {
    let sandbox = machine();
    let release = sandbox.base.join("release");
    let small = sandbox.base.join("small");
    sandbox.script(&small, "#!/bin/sh\necho hookd 1\n");
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let repository = format!("http://{}/owner/hookd", server.server_addr());
    self::release(&sandbox, &release, &small, &["--repository", &repository]);
    let piped = |requests: usize| {
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for request in server.incoming_requests().take(requests) {
                    let prefix = concat!(
                        "/owner/hookd/releases/download/v",
                        env!("CARGO_PKG_VERSION"),
                        "/"
                    );
                    let file =
                        fs::File::open(release.join(request.url().strip_prefix(prefix).unwrap()))
                            .unwrap();
                    request
                        .respond(tiny_http::Response::from_file(file))
                        .unwrap();
                }
            });
            let done = sandbox.run("sh", &[], sandbox.read(release.join("install.sh")));
            if !done.stdout.contains("Installed") && !done.stderr.contains("checksum") {
                server.unblock();
            }
            done
        })
    };
    piped(2).exits(0).says(&["Installed hookd 1"]);

    let installed = sandbox.home.join(".local/bin/hookd");
    sandbox
        .file(&installed, "the one before")
        .file(&files(&release, ".tar.gz")[0], "changed on the way");
    piped(2).exits(1).says(&["does not match its checksum"]);
    assert_eq!(sandbox.read(&installed), "the one before");
    assert_eq!(files(installed.parent().unwrap(), "").len(), 1);
}

#[test]
fn the_installer_names_what_is_wrong_and_installs_nothing() {
    let sandbox = machine();
    let release = sandbox.base.join("release");
    let foreign = sandbox.base.join("foreign");
    sandbox.script(&foreign, "#!/bin/sh\nexit 126\n");
    self::release(&sandbox, &release, &foreign, &[]);
    let from = ["--from", text(&release)];
    install(&sandbox, &from)
        .exits(1)
        .says(&["does not run on this machine"]);
    sandbox.file(release.join("SHA256SUMS"), "");
    install(&sandbox, &from).exits(1).says(&["checksum"]);
    install(&sandbox, &["--from", "nowhere"])
        .exits(1)
        .says(&["could not get SHA256SUMS"]);
    install(&sandbox, &["--to"]).exits(1).says(&["usage"]);
    sandbox
        .run("sh", &[], sandbox.read(release.join("install.sh")))
        .exits(1)
        .says(&["not in a clone"]);
    assert_eq!(files(&sandbox.home.join(".local/bin"), ""), [""; 0]);
}

/// A release build takes minutes, so a script stands in for `build.sh`.
#[test]
fn in_a_clone_the_installer_takes_what_the_build_leaves_and_stops_if_that_fails() {
    let sandbox = machine();
    let script = "clone of it/install/install.sh";
    sandbox
        .script(script, include_str!("../../install/install.sh"))
        .script(sandbox.bin.join("cargo"), "");
    sandbox.script("clone of it/target/dist/hookd", "#!/bin/sh\necho hookd 1\n");
    sandbox.file(
        "clone of it/install/build.sh",
        "echo target/dist/hookd; exit 101",
    );
    sandbox
        .run("sh", &[script, "--to", "my bin"], "")
        .exits(101);
    assert!(!sandbox.root.join("my bin/hookd").exists());
    sandbox.file("clone of it/install/build.sh", "echo target/dist/hookd");
    sandbox
        .run("sh", &[script, "--to", "my bin"], "")
        .exits(0)
        .says(&["hookd 1", "my bin/hookd"]);
}

#[test]
fn packing_refuses_what_it_cannot_label() {
    let sandbox = Sandbox::new();
    pack(&sandbox, &["missing"]).exits(2).says(&["build.sh"]);
    pack(&sandbox, &["linux-x86=.gitignore"])
        .exits(2)
        .says(&["linux-x64"]);
    pack(&sandbox, &[".gitignore", ".gitignore"])
        .exits(2)
        .says(&["one platform"]);
    pack(&sandbox, &["--repository", "https://a/'b", ".gitignore"])
        .exits(2)
        .says(&["web address"]);
}

#[test]
fn pre_commit_stops_a_commit_with_findings_and_lets_others_through() {
    let hooks = Sandbox::named("hooks");
    hooks
        .file(
            ".pre-commit-hooks.yaml",
            include_str!("../../.pre-commit-hooks.yaml"),
        )
        .commit();
    let sandbox = machine();
    let revision = hooks.git(&["rev-parse", "HEAD"]);
    let config = serde_json::json!({"repos": [
        {"repo": hooks.root, "rev": revision.trim(), "hooks": [{"id": "hookd-system"}]}
    ]});
    sandbox
        .link("hookd", HOOKD.as_ref())
        .with_ruff()
        .file(".pre-commit-config.yaml", config.to_string())
        .commit();
    sandbox
        .run(
            tools::set("packaging").join("bin/pre-commit"),
            &["install"],
            "",
        )
        .exits(0);
    let commit = |name: &str, content: &str| {
        sandbox.file(name, content).git(&["add", "-A"]);
        sandbox.run("git", &["commit", "-m", "work"], "")
    };
    commit("-a b.py", "import os\n")
        .exits(1)
        .says(&["-a b.py:1:8 F401"]);
    commit("-a b.py", "a = 1\n").exits(0).says(&["Passed"]);
    commit("notes.md", "Nothing lints this.\n")
        .exits(0)
        .says(&["Passed"]);
    commit("chart/values.yaml", "{{- if .on }}\na: [\n{{- end }}\n")
        .exits(0)
        .says(&["Passed"]);
}

#[test]
fn bash_completes_commands_flags_and_hosts() {
    let sandbox = Sandbox::new();
    let script = sandbox
        .hookd(&["completions", "bash"])
        .exits(0)
        .stdout
        .clone();
    for (typed, offered) in [
        ("self", "selftest"),
        ("init --sh", "--shared"),
        ("init --host ge", "gemini"),
    ] {
        let ask = r#"COMP_WORDS=(hookd "$@") COMP_CWORD=$#
            _hookd hookd "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"; echo "${COMPREPLY[@]}""#;
        let args: Vec<_> = ["-s"].into_iter().chain(typed.split(' ')).collect();
        assert_eq!(
            sandbox
                .run("bash", &args, format!("{script}\n{ask}"))
                .stdout
                .trim(),
            offered
        );
    }
    for shell in ["zsh", "fish", "PowerShell", "elvish"] {
        sandbox
            .hookd(&["completions", shell])
            .exits(0)
            .says(&["selftest"]);
    }
    sandbox
        .hookd(&["completions", "tcsh"])
        .exits(2)
        .says(&["zsh"]);
}
