use std::os::unix::fs::symlink;

use super::*;

struct Fixture {
    _folder: TempDir,
    project: Project,
    checkout: Checkout,
}

impl Fixture {
    fn with_files(names: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = paths::real(folder.path());
        let project = Project {
            root: base.join("root"),
            git_dir: None,
        };
        for name in names {
            files::write_atomic(&project.path(name), "now").unwrap();
        }
        let checkout = Checkout {
            root: base.join("checkout"),
            _lock: None,
            _temporary: None,
        };
        Self {
            _folder: folder,
            project,
            checkout,
        }
    }

    fn update(&self, known: &[&str], replaced: &[(&str, Option<&str>)]) {
        let known: Vec<String> = known.iter().map(|&name| name.to_owned()).collect();
        let replaced = replaced
            .iter()
            .map(|&(name, text)| (name.to_owned(), text.map(|text| text.as_bytes().into())))
            .collect();
        let plan = CheckoutPlan {
            key: "test",
            selection: Selection::Matching {
                known: &known,
                takes_known: &|_| true,
                takes_ignored: &|name| paths::extension(name) == "ts",
            },
            replaced: &replaced,
            deadline: Instant::now(),
        };
        self.checkout.fill(&self.project, &plan).unwrap();
    }

    /// Empty if there is no such file.
    fn read(&self, name: &str) -> String {
        let text = files::read_text(&self.checkout.path(name)).unwrap();
        text.unwrap_or_default()
    }
}

#[test]
fn a_checkout_follows_its_replacements_and_leaves_the_rest_alone() {
    let known = [".env", "added.ts", "edited.ts", "same.ts"];
    let fixture = Fixture::with_files(&[&known[..], &["made/types.ts", "made/big.log"]].concat());
    let names = [
        "added.ts",
        "edited.ts",
        "gone.ts",
        "made/types.ts",
        "made/big.log",
        ".env",
    ];
    let contents = || names.map(|name| fixture.read(name));

    let replaced = [
        ("added.ts", None),
        ("edited.ts", Some("old")),
        ("gone.ts", Some("old")),
    ];
    fixture.update(&known, &replaced);
    assert_eq!(contents(), ["", "old", "old", "now", "", ""]);

    let same = Stamp::of(&fixture.checkout.path("same.ts"));
    fixture.update(&known, &[]);
    assert_eq!(contents(), ["now", "now", "", "now", "", ""]);
    assert_eq!(Stamp::of(&fixture.checkout.path("same.ts")), same);
}

#[test]
fn a_workspace_link_leads_to_the_checkouts_own_package() {
    let fixture = Fixture::with_files(&["lib/index.ts", "node_modules/@org/other/index.ts"]);
    symlink("../../lib", fixture.project.path("node_modules/@org/lib")).unwrap();
    fixture.update(&["lib/index.ts"], &[("lib/index.ts", Some("old"))]);
    assert_eq!(fixture.read("node_modules/@org/lib/index.ts"), "old");
    assert_eq!(fixture.read("node_modules/@org/other/index.ts"), "now");
}

#[test]
fn nothing_is_written_through_a_link_or_outside_the_checkout() {
    let installed = "node_modules/dep/index.ts";
    let fixture = Fixture::with_files(&[installed]);
    fixture.update(
        &[],
        &[(installed, Some("old")), ("../root/a.ts", Some("old"))],
    );
    assert_eq!(fixture.read(installed), "now");
    assert!(!fixture.project.path("a.ts").exists());
}

#[test]
fn a_link_to_a_credential_file_is_left_out() {
    let fixture = Fixture::with_files(&[".env"]);
    symlink(".env", fixture.project.path("settings.ts")).unwrap();
    fixture.update(&["settings.ts"], &[]);
    assert_eq!(fixture.read("settings.ts"), "");
}

#[test]
fn what_a_tool_built_is_not_replaced_by_the_work_trees_build() {
    let fixture = Fixture::with_files(&["a.ts", "dist/a.d.ts"]);
    fixture.update(&["a.ts"], &[]);
    std::fs::write(fixture.checkout.path("dist/a.d.ts"), "built here").unwrap();
    for build in ["built there", "and again"] {
        std::fs::write(fixture.project.path("dist/a.d.ts"), build).unwrap();
        fixture.update(&["a.ts"], &[]);
        assert_eq!(fixture.read("dist/a.d.ts"), "built here");
    }
}
