//! The gate's proof: a failing test, put beside one of the project's own, must be refused.

use super::steps::GatePlan;
use crate::base::paths;
use crate::check::{Canaries, Canary, CanaryInput};
use crate::project::kind::{self, FolderKind};

/// In the failure's message, and in no file's name.
const REASON: &str = "red-on-purpose";

pub(crate) fn canaries(
    plan: &GatePlan,
    files: &[String],
    read: impl Fn(&str) -> String,
) -> Canaries {
    let mut trials: Vec<Canary> = Vec::new();
    for step in &plan.steps {
        let mut candidates = files.iter().filter(|file| {
            plan.test_step_for(file) == Some(step)
                && !is_seldom_run(&file[step.plain_folder().len()..])
        });
        if let Some((file, bad, good)) = candidates.find_map(|file| beside(file, &read)) {
            let label = format!("a failing test in the step `{}`", step.name);
            let probe = |text| CanaryInput::Stop {
                file: file.clone(),
                text,
            };
            trials.push(Canary {
                slow: true,
                ..Canary::new(label, REASON, probe(bad), probe(good))
            });
        }
    }
    if trials.is_empty() {
        return Canaries::NotApplicable(
            "its canary is a failing test, and there are no tests to put it beside".into(),
        );
    }
    Canaries::Run(trials)
}

/// Samples, other people's code and browser tests are usually outside a test step.
fn is_seldom_run(file: &str) -> bool {
    use FolderKind::{Docs, Samples};
    let folder = paths::folder(file);
    let is_apart = |part: &str| part.starts_with('.') || ["cypress", "playwright"].contains(&part);
    file.contains("e2e")
        || kind::is_foreign(file)
        || folder.split('/').any(is_apart)
        || kind::folder_kinds(folder).any(|kind| matches!(kind, Samples | Docs))
}

/// A file that the runner of `file` would run too: its name, a text that fails, and one that does
/// not.
fn beside(file: &str, read: &impl Fn(&str) -> String) -> Option<(String, String, String)> {
    let folder = paths::folder(file);
    let name = paths::name(file);
    let (canary, template, fail, pass) = match paths::extension(file).as_str() {
        "py" if name.starts_with("test_") || name.ends_with("_test.py") || name == "tests.py" => (
            if name.starts_with("test") {
                "test_hookd_canary.py"
            } else {
                "hookd_canary_test.py"
            }
            .to_owned(),
            "import unittest\n\n\nclass Canary(unittest.TestCase):\n    def test_canary(self) -> \
             None:\n        BODY\n"
                .to_owned(),
            format!("self.fail(\"{REASON}\")"),
            "self.assertTrue(self.id())",
        ),
        "go" if name.ends_with("_test.go") => {
            let text = read(file);
            let package = text.lines().find(|line| line.starts_with("package "))?;
            let template = format!(
                "{package}\n\nimport \"testing\"\n\nfunc TestHookdCanary(t *testing.T) \
                 {{\n\tBODY\n}}\n"
            );
            (
                "hookd_canary_test.go".to_owned(),
                template,
                format!("t.Fatal(\"{REASON}\")"),
                "t.Log()",
            )
        }
        "rs" if paths::name(folder) == "src" && ["lib.rs", "main.rs"].contains(&name) => {
            let template = "//! A canary.\n\n#[test]\nfn canary() {\n    BODY\n}\n";
            let canary = paths::join(paths::folder(folder), "tests/hookd_canary.rs");
            return Some((
                canary,
                template.replace("BODY", &format!("panic!(\"{REASON}\");")),
                template.replace("BODY", "println!();"),
            ));
        }
        // It throws as it loads, which needs nothing of any runner.
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts"
            if kind::is_named_as_test(name) && !read(file).contains("@playwright/test") =>
        {
            let suffix = name.find(".test.").or_else(|| name.find(".spec."))?;
            (
                format!("hookd-canary{}", &name[suffix..]),
                "BODY\n".to_owned(),
                format!("throw new Error(\"{REASON}\");"),
                "// Nothing to run.",
            )
        }
        _ => return None,
    };
    Some((
        paths::join(folder, &canary),
        template.replace("BODY", &fail),
        template.replace("BODY", pass),
    ))
}
