//! The manual's examples: each config is valid, each command exists, and each link leads somewhere.

use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use hookd::testing::cli;
use regex::Regex;

struct Page {
    path: PathBuf,
    text: String,
}

impl Page {
    fn read(path: PathBuf) -> Self {
        let text = fs_err::read_to_string(&path).unwrap();
        Self { path, text }
    }

    /// What stands in the fenced blocks of one language.
    fn blocks(&self, language: &str) -> Vec<&str> {
        let block = Regex::new(&format!("(?ms)^```{language}\n(.*?)^```$")).unwrap();
        let blocks = block.captures_iter(&self.text);
        blocks.map(|found| found.get(1).unwrap().as_str()).collect()
    }

    /// The names that GitHub gives to its headings, in links.
    fn anchors(&self) -> Vec<String> {
        let headings = self.text.lines().filter(|line| line.starts_with('#'));
        let mut anchors = Vec::new();
        for heading in headings {
            let words = heading.trim_start_matches('#').trim().to_lowercase();
            let mut anchor = words.replace(' ', "-");
            anchor.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
            anchors.push(anchor);
        }
        anchors
    }
}

fn pages() -> Vec<Page> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut paths = vec![root.join("README.md"), root.join("CHANGELOG.md")];
    for entry in walkdir::WalkDir::new(root.join("docs")).sort_by_file_name() {
        paths.push(entry.unwrap().into_path());
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.into_iter().map(Page::read).collect()
}

#[track_caller]
fn assert_none(faults: &[String], tried: usize) {
    assert!(tried > 0, "no example was found");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[cfg(unix)]
#[test]
fn each_config_is_valid() {
    let sandbox = crate::common::Sandbox::new();
    let mut faults = Vec::new();
    let mut tried = 0;
    for page in pages() {
        for config in page.blocks("toml") {
            // An example of any other file names that file in its first line.
            if config.starts_with("# ") && !config.starts_with("# .hookd/") {
                continue;
            }
            tried += 1;
            let status = sandbox.configure(config).hookd(&["status", "--json"]);
            if status.code != 0 {
                let problems = &status.json()["problems"];
                faults.push(format!("{}:\n{config}{problems}", page.path.display()));
            }
        }
    }
    assert_none(&faults, tried);
}

#[test]
fn each_command_is_one_that_hookd_takes() {
    let typed = Regex::new(r"(?m)^(?:\$ )?(hookd [^#|>&\n]*)").unwrap();
    let mut faults = Vec::new();
    let mut tried = 0;
    for page in pages() {
        let script = page.blocks("sh").concat();
        for found in typed.captures_iter(&script) {
            tried += 1;
            let words = shlex::split(&found[1]).unwrap();
            match cli::definition().try_get_matches_from(words) {
                Err(error) if error.kind() != ErrorKind::DisplayHelp => {
                    faults.push(format!("{}: {}\n{error}", page.path.display(), &found[1]));
                }
                _ => {}
            }
        }
    }
    assert_none(&faults, tried);
}

#[test]
fn each_link_leads_to_a_page_and_a_heading() {
    let link = Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let code = Regex::new("(?s)```.*?```|`[^`\n]*`").unwrap();
    let mut faults = Vec::new();
    let mut tried = 0;
    for page in pages() {
        for found in link.captures_iter(&code.replace_all(&page.text, "")) {
            tried += 1;
            let target = match &found[1] {
                "" => page.path.clone(),
                name => page.path.with_file_name(name),
            };
            let is_there = match found.get(2) {
                Some(anchor) if target.exists() => Page::read(target)
                    .anchors()
                    .contains(&anchor.as_str().into()),
                _ => target.exists(),
            };
            if !is_there {
                faults.push(format!("{}: {}", page.path.display(), &found[0]));
            }
        }
    }
    assert_none(&faults, tried);
}
