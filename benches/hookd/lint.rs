//! A type-aware ESLint check of one edited file: through hookd, through `npx eslint`, and through
//! eslint_d.
//!
//! Each side has its own copy of a project of 200 modules that import one another, and the edits go
//! round five of them. hookd's time is that of both its events, before and after the edit. Every
//! answer is checked, so a linter that did nothing cannot win.

use std::fmt::Write;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::common::{Done, Sandbox, text, tools};
use crate::measure::{Bar, Case, Figure, hookd, medians, peak_megabytes};

pub(crate) const CASES: &[Case] = &[
    ("lint beside npx", beside_npx),
    ("lint beside eslint_d", beside_eslint_d),
];

const MODULES: usize = 200;
const EDITED: [usize; 5] = [3, 50, 99, 150, 199];
const RULE: &str = "no-floating-promises";
const CONFIG: &str = r#"import ts from "typescript-eslint";
export default ts.config({
  files: ["src/**/*.ts"], extends: [ts.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
});
"#;

fn beside_npx() -> Vec<Figure> {
    let sandbox = project();
    let copy = project();
    copy.link("npx", &tools::system("npx"))
        .file("node_modules/.bin/.keep", "");
    symlink(
        "../eslint/bin/eslint.js",
        copy.root.join("node_modules/.bin/eslint"),
    )
    .unwrap();
    let npx = |name: &str| copy.run("npx", &["--offline", "--no-install", "eslint", name], "");
    let speed = compare([&sandbox, &copy], "npx eslint", 12, false, 15.0, npx);
    let call = json!({"tool_name": "Write", "tool_input": {"file_path": sandbox.root.join("src/m3.ts"), "content": ""}});
    let peak = peak_megabytes(
        sandbox.command(hookd()).arg("run"),
        sandbox.payload("PostToolUse", &call).as_bytes(),
    );
    vec![
        speed,
        Figure::new(
            "peak memory of hookd beside a warm worker",
            peak,
            " MB",
            Bar::AtMost(20.0),
        ),
    ]
}

fn beside_eslint_d() -> Vec<Figure> {
    let sandbox = project();
    let copy = project();
    let client = tools::package("node", "eslint_d").join("bin/eslint_d.js");
    let eslint_d = |argument: &str| copy.run("node", &[text(&client), argument], "");
    let figures = [false, true]
        .map(|faulty| compare([&sandbox, &copy], "eslint_d", 40, faulty, 1.0, eslint_d));
    eslint_d("stop").exits(0);
    figures.into()
}

fn compare(
    [sandbox, copy]: [&Sandbox; 2],
    rival: &str,
    rounds: usize,
    faulty: bool,
    bar: f64,
    run: impl Fn(&str) -> Done,
) -> Figure {
    let edit = |round: usize, turn: &str| {
        let number = EDITED[round % EDITED.len()];
        let added = format!(
            "export const {turn}{round} = {round};\n{}",
            if faulty { "Promise.resolve();\n" } else { "" }
        );
        (format!("src/m{number}.ts"), module(number) + &added)
    };
    let ours = |round| {
        let (name, content) = edit(round, "ours");
        let call = json!({"tool_name": "Write", "tool_input": {"file_path": sandbox.root.join(&name), "content": content}});
        let fire = |event| {
            sandbox.run(
                hookd(),
                &["run", "--via", "local"],
                sandbox.payload(event, &call),
            )
        };
        fire("PreToolUse").exits(0);
        sandbox.file(name, content);
        let reply = fire("PostToolUse");
        assert!(
            if faulty {
                reply.stderr.contains(RULE)
            } else {
                reply.stdout.is_empty()
            },
            "{reply:?}"
        );
    };
    let theirs = |round| {
        let (name, content) = edit(round, "theirs");
        copy.file(&name, content);
        assert_eq!(
            run(&name).exits(faulty.into()).stdout.contains(RULE),
            faulty
        );
    };
    let (ours, theirs) = medians(rounds, ours, theirs);
    let kind = if faulty {
        "an edit with a finding"
    } else {
        "a clean edit"
    };
    let what = format!(
        "{kind}, {:.0} ms against {:.0} ms for {rival}",
        ours * 1e3,
        theirs * 1e3
    );
    Figure::new(what, theirs / ours, " times as fast", Bar::AtLeast(bar))
}

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    let options = json!({"strict": true, "module": "nodenext", "target": "es2022", "noEmit": true, "types": ["node"]});
    sandbox
        .with_packages(&["eslint", "typescript", "typescript-eslint", "@types/node"])
        .file("eslint.config.js", CONFIG);
    sandbox.file(
        "tsconfig.json",
        json!({"compilerOptions": options, "include": ["src"]}).to_string(),
    );
    for number in 0..MODULES {
        sandbox.file(format!("src/m{number}.ts"), module(number));
    }
    sandbox.ready();
    sandbox
}

/// About a hundred lines that use Node's types and an earlier module.
fn module(number: usize) -> String {
    let mut text = String::from("import { readFile } from \"node:fs/promises\";\n");
    let size = if number == 0 {
        "text.length"
    } else {
        writeln!(
            text,
            "import {{ load0 as other }} from \"./m{}.js\";",
            number / 2
        )
        .unwrap();
        "(await other(text)).size"
    };
    for part in 0..8 {
        let function = format!(
            "export interface Item{part} {{\n  name: string;\n  size: number;\n  tags: \
             string[];\n}}\n\nexport async function load{part}(name: string): Promise<Item{part}> \
             {{\n  const text = await readFile(name, \"utf8\");\n  const tags = \
             text.split(\",\").filter((tag) => tag.length > {part});\n  return {{ name, size: \
             {size}, tags }};\n}}\n\n"
        );
        text.push_str(&function);
    }
    text
}
