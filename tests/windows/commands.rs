//! Users' hooks and gate steps, through the shims that the package managers really write.

use std::fs;

use crate::Sandbox;
use crate::sandbox::tool;

/// Fails, and says what it was given.
const ECHO: &str = "#!/usr/bin/env node\nconsole.log('%j', process.argv.slice(2), \
                    process.env.NODE_PATH);\nprocess.exit(1);\n";

fn before_shell(id: &str, program: &str) -> String {
    format!("[hooks.{id}]\nwhen = 'before-shell'\nrun = ['{program}', '{id}', '{{command}}']\n")
}

#[test]
fn shims_and_scripts_get_their_arguments_unharmed() {
    let sandbox = Sandbox::new();
    sandbox
        .file("node_modules/echo/cli.js", ECHO)
        .file("tools/echo", ECHO);
    let write_shims = "const [npm, pnpm] = process.argv.slice(1).map(require), script = \
                       'node_modules/echo/cli.js';
        npm(script, 'node_modules/.bin/by-npm');
        pnpm(script, 'node_modules/.bin/by-pnpm', { createCmdFile: true, nodePath: ['C:\\\\꾸러미 \
                       (x86)'] });";
    let [npm, pnpm] =
        ["cmd-shim", "@zkochan/cmd-shim"].map(|name| tool("shims/node_modules").join(name));
    sandbox
        .run(
            "node",
            &[
                "-e",
                write_shims,
                npm.to_str().unwrap(),
                pnpm.to_str().unwrap(),
            ],
            "",
        )
        .exits(0);
    let hooks = [
        ("npm", "by-npm"),
        ("pnpm", "by-pnpm"),
        ("script", "tools/echo"),
    ];
    sandbox
        .configure(
            &hooks
                .map(|(id, program)| before_shell(id, program))
                .concat(),
        )
        .ready();

    let reply = sandbox.ask_shell("echo \"50%\" %OS% ^ & 한글\necho a\\");
    for (id, _) in hooks {
        reply.rejects(&[&format!(
            r#"["{id}","echo \"50%\" %OS% ^ & 한글\necho a\\"]"#
        )]);
    }
    reply.rejects(&[r"C:\꾸러미 (x86)"]);

    // Node would exit 1, which is how a hook reports a finding.
    fs::remove_file(sandbox.root.join("node_modules/echo/cli.js")).unwrap();
    sandbox
        .configure(&before_shell("npm", "by-npm"))
        .ask_shell("ls")
        .is_broken(r"node_modules\echo\cli.js");
}

#[test]
fn a_batch_file_of_the_users_own_runs_in_cmd() {
    let sandbox = Sandbox::new();
    sandbox.file(
        "tools/check.bat",
        "@echo off\r\necho heard %2\r\nif %2==bad exit /b 1\r\nexit /b 0\r\n",
    );
    sandbox
        .configure(&before_shell("mine", r"tools\check"))
        .ready();
    sandbox.ask_shell("bad").rejects(&["heard bad"]);
    sandbox.ask_shell("good").is_silent();
    fs::remove_file(sandbox.root.join("tools/check.bat")).unwrap();
    sandbox.ask_shell("bad").is_broken("check");
}

#[test]
fn a_hook_is_handed_the_edited_file() {
    let sandbox = Sandbox::new();
    let run =
        r#"['node', '-e', 'process.exit(+fs.readFileSync(process.argv[1], "utf8"))', '{file}']"#;
    sandbox
        .configure(&format!(
            "[hooks.mine]\nwhen = 'after-edit'\nfiles = ['notes/*.txt']\nrun = {run}\n"
        ))
        .ready();
    sandbox
        .write(r"notes\새 & 100%.txt", "1")
        .rejects(&["notes/새 & 100%.txt"]);
    sandbox.write(r"notes\새 & 100%.txt", "0").is_silent();
}

#[test]
fn the_gate_runs_npm_test() {
    let sandbox = Sandbox::new();
    let test = |sum| {
        format!(
            "require('node:test')('adds', () => require('node:assert').equal(1 + 1, {sum}));\r\n"
        )
    };
    sandbox
        .file(
            "package.json",
            r#"{"scripts": {"test": "node sum.test.js"}}"#,
        )
        .file("sum.test.js", test(3));
    sandbox.hookd(&["gate"]).exits(1).says(&["npm", "adds"]);
    sandbox
        .file("sum.test.js", test(2))
        .hookd(&["gate"])
        .exits(0);
}
