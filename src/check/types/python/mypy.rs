//! mypy. Its text report is read, because its JSON is empty when all is well and so proves nothing.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use super::{ENDINGS, NEEDS, Package};
use crate::base::text::pattern;
use crate::base::{files, paths};
use crate::check::tool::{OnPath, Tool};
use crate::check::types::unit::{Checker, Report, Scope, Tree, Unit, no_report};
use crate::outcome::{Broken, BrokenKind, Finding, Severity};
use crate::process::Output;
use crate::project::usage::configs_in;

pub(crate) const CHECKER: Checker = Checker {
    endings: ENDINGS,
    is_setting: |path| {
        ["mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"].contains(&paths::name(path))
    },
    needs: NEEDS,
    scopes: |survey| Scope::all(super::folders(survey, &tool()), ENDINGS),
    units: |survey| super::units(survey, &tool(), |package| Box::new(Mypy(package))),
};

const FORMAT: [&str; 8] = [
    "--verbose",
    "--no-pretty",
    "--no-color-output",
    "--show-column-numbers",
    "--show-error-codes",
    "--hide-error-context",
    "--error-summary",
    "--soft-error-limit=-1",
];

fn tool() -> Tool {
    let configs = [
        "mypy.ini",
        ".mypy.ini",
        "pyproject.toml#tool.mypy",
        "setup.cfg#mypy",
    ]
    .map(String::from)
    .into();
    Tool {
        program: "mypy".into(),
        pypi: Some("mypy".into()),
        configs,
        path: OnPath::Fallback,
        ..Tool::default()
    }
}

/// What to give mypy in `folder` so that it checks the whole project: nothing if the config lists
/// that itself.
pub(crate) fn targets(folder: &Path) -> Result<Vec<&'static str>, Broken> {
    let config = configs_in(&tool().configs, folder)
        .next()
        .map(|file| files::read_text(&file))
        .transpose()?
        .flatten()
        .unwrap_or_default();
    let lists = pattern(
        r"(?m)^\[(?:tool\.)?mypy\]\s*$(?:\n[^\[\n].*|\n)*?\n\s*(?:files|packages|modules)\s*[=:]",
    );
    // Built copies of the sources would be the same modules twice.
    Ok(if lists.is_match(&config) {
        Vec::new()
    } else {
        vec![".", "--exclude", r"^(build|dist|venv|env)/"]
    })
}

struct Mypy(Package);

impl Unit for Mypy {
    fn anchor(&self) -> String {
        self.0.folder.clone()
    }

    fn check(&self, tree: &Tree) -> Result<Report, Broken> {
        let (mut output, mut log) = self.run(tree, &targets(&tree.path(&self.0.folder))?)?;
        if pattern("Duplicate module named|Source file found twice|not a valid Python package name")
            .is_match(&output.text())
        {
            (output, log) = self.run(tree, &self.changed_parts(tree))?;
        }
        self.outlast_the_second(tree);
        let text = output.text();
        if text.contains("There are no .py[i] files") {
            return Ok(Report {
                findings: Vec::new(),
                looked: false,
            });
        }
        // mypy goes on with its defaults after a config that it cannot read.
        if let Some(complaint) = pattern(r"(?m)^\S*(?:mypy\.ini|pyproject\.toml|setup\.cfg): .*")
            .find_iter(&output.stderr_text())
            .find(|line| !line.as_str().contains(": note: "))
        {
            return Err(Broken::new(
                BrokenKind::Config,
                format!("`mypy` cannot use its config: {}", complaint.as_str()),
                "Mend that file.",
            ));
        }
        let was_read = |file: &String| {
            let is_source =
                ENDINGS.contains(&paths::extension(file).as_str()) && tree.path(file).exists();
            !is_source || log.contains(file[self.0.folder.len()..].trim_start_matches('/'))
        };
        let findings = read(&text).ok_or_else(|| no_report("mypy", &output))?;
        Ok(Report {
            findings: tree.adopt(&self.0.folder, findings),
            looked: self.0.changed.iter().any(was_read),
        })
    }
}

impl Mypy {
    /// The output, and apart from it the log, which names each file that mypy took in.
    fn run<T: AsRef<str>>(&self, tree: &Tree, targets: &[T]) -> Result<(Output, String), Broken> {
        let mut command = self
            .0
            .command(tree)?
            .args(FORMAT)
            .arg("--cache-dir")
            .arg(tree.cache(&self.0.folder));
        if let Some(python) = self
            .0
            .python
            .as_ref()
            .filter(|python| python.parent() != self.0.command.program().parent())
        {
            command = command.arg("--python-executable").arg(python);
        }
        let output = tree.run(
            command.args(targets.iter().map(AsRef::as_ref)),
            &self.0.folder,
        )?;
        let stderr = output.stderr_text().into_owned();
        let (log, rest): (Vec<&str>, Vec<&str>) =
            stderr.lines().partition(|line| line.starts_with("LOG:"));
        let log = log.join("\n").replace("\\\\", "/").replace('\\', "/");
        Ok((
            Output {
                stderr: rest.join("\n").into_bytes(),
                ..output
            },
            log,
        ))
    }

    /// For a project that mypy cannot take whole: the top folders, or top files, in which something
    /// changed.
    fn changed_parts(&self, tree: &Tree) -> Vec<String> {
        let sources = self
            .0
            .changed
            .iter()
            .filter(|file| ENDINGS.contains(&paths::extension(file).as_str()));
        let tops = sources.filter_map(|file| {
            file[self.0.folder.len()..]
                .trim_start_matches('/')
                .split('/')
                .next()
        });
        let present = tops.filter(|top| tree.path(&paths::join(&self.0.folder, top)).exists());
        present
            .map(|top| format!("./{top}"))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// mypy's cache goes by size and whole seconds, so it would miss a next edit of the same length
    /// in the same second.
    fn outlast_the_second(&self, tree: &Tree) {
        let times = self.0.changed.iter().filter_map(|file| {
            tree.path(file)
                .metadata()
                .ok()?
                .modified()
                .ok()?
                .duration_since(UNIX_EPOCH)
                .ok()
        });
        if let (Some(newest), Ok(now)) = (times.max(), UNIX_EPOCH.elapsed())
            && newest.as_secs() == now.as_secs()
        {
            std::thread::sleep(Duration::from_millis(1010 - u64::from(now.subsec_millis())));
        }
    }
}

/// The errors, if the summary is there and counts just as many.
fn read(text: &str) -> Option<Vec<Finding>> {
    let summary = pattern(
        r"(?m)^Success: no issues found in [1-9]|^Found (\d+) errors? in \d+ files? \((checked|errors prevented)",
    )
    .captures(text)?;
    let is_cut_short = summary.get(2).is_some_and(|how| how.as_str() != "checked");
    let error = pattern(
        r"(?m)^(.+?\.pyi?)(?::(\d+))?(?::(\d+))?(?::\d+:\d+)?: error: (.*?)(?:  \[([\w-]+)\])?$",
    );
    let finding = |found: regex::Captures| {
        let number = |index| {
            found
                .get(index)
                .and_then(|digits| digits.as_str().parse().ok())
        };
        Finding {
            subject: None,
            part: None,
            age: crate::outcome::Age::New,
            path: Some(found[1].to_owned()),
            line: number(2),
            column: number(3),
            rule: found
                .get(5)
                .map_or("error", |code| code.as_str())
                .to_owned(),
            message: found[4].to_owned(),
            severity: if is_cut_short {
                Severity::Fatal
            } else {
                Severity::Error
            },
        }
    };
    let findings: Vec<Finding> = error.captures_iter(text).map(finding).collect();
    // An error with no line is about how mypy was started, and not about the code.
    let is_about_setup = is_cut_short && findings.iter().any(|finding| finding.line.is_none());
    (!is_about_setup
        && findings.len().to_string() == summary.get(1).map_or("0", |count| count.as_str()))
    .then_some(findings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_counts_only_when_its_summary_agrees() {
        let error =
            "C:\\a b.py:1:10: error: Bad \"list[int]\"  [assignment]\na.py:1:1: note: See\n";
        let found = read(&format!(
            "{error}Found 1 error in 1 file (checked 2 source files)"
        ))
        .unwrap();
        assert_eq!(
            found[0].to_string(),
            "C:\\a b.py:1:10 assignment Bad \"list[int]\""
        );
        assert_eq!(
            read("Success: no issues found in 1 source file"),
            Some(Vec::new())
        );
        for text in [
            "",
            error,
            "mypy.ini:2: error: Error importing plugin\nFound 1 error in 1 file (errors prevented \
             further checking)",
        ] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
