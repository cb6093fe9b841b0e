//! One file has many spellings on Windows, and a verdict must not depend on which a host or a shell
//! chose.

use std::path::Path;

use serde_json::json;

use crate::Sandbox;

/// As Windows, a tool that resolved it, VS Code and Git Bash write a path, and in the wrong letter
/// case.
fn spellings(path: &Path) -> [String; 6] {
    let text = path.to_str().unwrap();
    let drive = text[..1].to_lowercase();
    let rest = text[2..].replace('\\', "/");
    let [forward, editor, bash] = [
        format!("{drive}:{rest}"),
        format!("/{drive}:{rest}"),
        format!("/{drive}{rest}"),
    ];
    [
        text.to_owned(),
        format!(r"\\?\{text}"),
        forward,
        editor,
        bash,
        text.to_uppercase(),
    ]
}

#[test]
fn each_spelling_in_a_payload_names_the_same_file() {
    let mut sandbox = Sandbox::new();
    sandbox
        .with_ruff()
        .ready()
        .file("src/Main 값.py", "import os\r\n");
    let folders = spellings(&sandbox.root);
    for (file, cwd) in spellings(&sandbox.root.join(r"src\Main 값.py"))
        .into_iter()
        .zip(folders)
    {
        sandbox.cwd = cwd.into();
        let edit = json!({"tool_name": "Write", "tool_input": {"file_path": file, "content": "import os\r\n"}});
        sandbox
            .fire("PostToolUse", &edit)
            .rejects(&["\nsrc/Main 값.py:1:8 F401"]);
    }
    assert_eq!(
        sandbox.state().join("projects").read_dir().unwrap().count(),
        1
    );
}

#[test]
fn a_file_past_260_characters_is_still_the_projects() {
    let sandbox = Sandbox::new();
    let name = format!("{}/main.py", ["a-long-folder-name"; 14].join("/"));
    sandbox
        .with_ruff()
        .ready()
        .write(&name, "import os\r\n")
        .rejects(&[&format!("\n{name}:1:8 F401")]);
}

#[test]
fn the_guards_read_each_spelling_in_both_shells() {
    let sandbox = Sandbox::new();
    sandbox
        .file("src/app.js", "1;\r\n")
        .file("docs/saved.md", "1\r\n")
        .file("dist/app.js", "")
        .ready();
    sandbox
        .file("src/app.js", "2;\r\n")
        .file(".env", "API_KEY=not-a-real-key\r\n")
        .prompt();
    let ask = |tool, command: &str| sandbox.ask(tool, &json!({"command": command}));
    let [native, _, forward, _, bash, upper] = spellings(&sandbox.root);
    for root in [&native, &forward, &bash, &upper] {
        ask("Bash", &format!("rm -rf '{root}/src'"))
            .rejects(&["uncommitted changes in src/app.js"]);
        ask("Bash", &format!("cd '{root}' && rm -rf dist docs")).is_silent();
    }
    for (command, word) in [
        (r"Remove-Item -Recurse -Force .\SRC", "src/app.js"),
        (r"Remove-Item src\*.JS", "src/app.js"),
        (r"cmd /c rd /s /q src", "src/app.js"),
        (r"Remove-Item -Recurse -Force .GIT", "history"),
        (r"Remove-Item -Recurse $env:USERPROFILE", "home folder"),
        (r"Remove-Item -Recurse C:\", "root folder"),
        (r"Get-Content .\.ENV", "API_KEY"),
        (
            r"Remove-Item -Recurse $env:LOCALAPPDATA\HOOKD",
            "hookd's state",
        ),
        (r"Remove-Item .CLAUDE\Settings.Local.json", "tamper"),
    ] {
        ask("PowerShell", command).rejects(&[word]);
    }
    ask(
        "PowerShell",
        r"Remove-Item -Recurse .\dist, $env:TEMP\build",
    )
    .is_silent();
    ask("Bash", "rm -rf /tmp/build 2>/dev/null").is_silent();
    sandbox
        .ask("Read", &json!({"file_path": format!("{bash}/.env")}))
        .rejects(&["API_KEY"]);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let sandbox = Sandbox::new();
    let open = "(".repeat(5000);
    let close = ")".repeat(5000);
    let reply = sandbox.write(
        "a.test.js",
        &format!("test('a', () => {open}1{close});\r\n"),
    );
    reply.proceeds();
    let reply = sandbox.ask_shell(&format!("echo {}true{close}", "$(".repeat(5000)));
    assert!(matches!(reply.done.code, 0 | 2), "{reply:#?}");
}
