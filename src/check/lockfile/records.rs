//! Whether a lock file already has a dependency as its manifest asks for it. Such a file stays as
//! it is when the package manager runs, so it is not out of date.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::base::paths;
use crate::outcome::{Broken, BrokenKind};
use crate::project::ecosystem::Ecosystem;
use crate::project::manifest::Dependency;
use crate::project::packages::LockFile;

#[derive(Deserialize)]
struct NpmLock {
    /// By folder.
    packages: Map<String, Value>,
}

#[derive(Deserialize)]
struct CargoLock {
    #[serde(default)]
    package: Vec<LockedCrate>,
}

#[derive(Deserialize)]
struct LockedCrate {
    name: String,
    version: String,
    source: Option<String>,
    /// Each is a name, perhaps followed by a version.
    #[serde(default)]
    dependencies: Vec<String>,
}

/// Whether the package is in the lock file at all, in any version.
pub(super) fn names(lock: &LockFile, text: &str, dependency: &Dependency) -> bool {
    let ecosystem = lock.manager.ecosystem;
    // What the platform provides is not listed, and Bun's older file is not text.
    let is_unlisted = (ecosystem == Ecosystem::Composer && !dependency.name.contains('/'))
        || (ecosystem == Ecosystem::Python && dependency.name == "python")
        || paths::extension(&lock.path) == "lockb";
    let name = ecosystem.normalize(&dependency.name);
    is_unlisted || has_name(&ecosystem.normalize(text), &name)
}

/// `owner` is the package that asks for the dependency.
pub(super) fn satisfies(
    lock: &LockFile,
    text: &str,
    dependency: &Dependency,
    owner: Option<&str>,
) -> Result<bool, Broken> {
    match lock.manager.program {
        "cargo" => cargo_satisfies(lock, text, dependency, owner),
        // These keep a hash of the manifest, which any change to a dependency outdates.
        "poetry" | "pdm" | "pipenv" | "composer" => Ok(false),
        _ => Ok(repeats_requirement(
            lock.manager.ecosystem,
            &own_requirements(lock.manager.program, text),
            dependency,
        )),
    }
}

/// The part of a lock file that copies the project's own manifests. What other packages ask for
/// stands there in the same form.
fn own_requirements<'t>(program: &str, text: &'t str) -> Cow<'t, str> {
    let before = |mark: &str| text.split_once(mark).map_or(text, |(start, _)| start);
    match program {
        "bun" => before("\"packages\":").into(),
        "pnpm" => before("\npackages:").into(),
        "uv" => {
            let sections = text.split("\n[");
            let own = sections
                .filter(|it| it.starts_with("package.metadata") || it.starts_with("manifest"));
            own.collect::<Vec<_>>().join("\n").into()
        }
        "npm" => match serde_json::from_str::<NpmLock>(text) {
            Ok(mut lock) => {
                lock.packages
                    .retain(|folder, _| !folder.contains("node_modules/"));
                format!("{:#}", Value::Object(lock.packages)).into()
            }
            // The first format has no such part.
            Err(_) => text.into(),
        },
        _ => text.into(),
    }
}

/// Most lock files copy the requirement next to the name. pnpm puts it on the next line.
fn repeats_requirement(ecosystem: Ecosystem, text: &str, dependency: &Dependency) -> bool {
    let name = ecosystem.normalize(&dependency.name);
    // Extras and markers are written in another form.
    let requirement = dependency.requirement.split(';').next().unwrap_or("");
    let versions = requirement.rsplit(']').next().unwrap_or(requirement);
    let versions = versions.replace([' ', '(', ')'], "");
    let lines: Vec<&str> = text.lines().collect();
    for (index, line) in lines.iter().enumerate() {
        if !has_name(&ecosystem.normalize(line), &name) {
            continue;
        }
        let next = lines.get(index + 1).filter(|it| it.contains("specifier:"));
        let entry = format!("{line}{}", next.unwrap_or(&""));
        let has_all = |entry: &str| versions.split(',').all(|it| has_version(entry, it));
        if has_all(&entry) || has_all(&entry.replace(' ', "")) {
            return true;
        }
    }
    false
}

fn has_name(text: &str, name: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "-_./".contains(c);
    text.match_indices(name).any(|(at, _)| {
        let before = text[..at].trim_end_matches("node_modules/");
        !before.ends_with(is_in_name) && !text[at + name.len()..].starts_with(is_in_name)
    })
}

/// `1.2` is not in `^1.2`, nor in `1.2.3`.
fn has_version(entry: &str, version: &str) -> bool {
    version.is_empty()
        || entry.match_indices(version).any(|(at, _)| {
            let after = &entry[at + version.len()..];
            !entry[..at].ends_with(|c: char| c.is_ascii_digit() || "^~<>=.".contains(c))
                && !after.starts_with(|c: char| c.is_ascii_alphanumeric() || ".-".contains(c))
        })
}

/// `Cargo.lock` has only the versions that were chosen, and which crate uses which.
fn cargo_satisfies(
    lock: &LockFile,
    text: &str,
    dependency: &Dependency,
    owner: Option<&str>,
) -> Result<bool, Broken> {
    let locked: CargoLock = toml::from_str(text).map_err(|error| {
        let cause = format!("`{}` cannot be read: {}", lock.path, error.message());
        Broken::new(
            BrokenKind::Config,
            cause,
            "Restore it from git, and run `cargo fetch`.",
        )
    })?;
    let is_dependency = |entry: &String| entry.split(' ').next() == Some(&dependency.name);
    let mut owners = locked.package.iter().filter(|it| Some(&*it.name) == owner);
    let is_used = owners.any(|it| it.dependencies.iter().any(is_dependency));
    let mut candidates = locked
        .package
        .iter()
        .filter(|it| it.name == dependency.name);
    let is_met = candidates.any(|it| it.meets(&dependency.requirement));
    Ok(is_met && (is_used || dependency.is_for_others))
}

impl LockedCrate {
    fn meets(&self, requirement: &str) -> bool {
        if let (Ok(wanted), Ok(version)) = (
            semver::VersionReq::parse(requirement),
            semver::Version::parse(&self.version),
        ) {
            return wanted.matches(&version);
        }
        // A repository and a revision, or nothing for a path.
        let source = self.source.as_deref().unwrap_or("");
        let mut parts = requirement.split_whitespace();
        parts.all(|part| source.contains(part) || self.meets_version(part))
    }

    fn meets_version(&self, part: &str) -> bool {
        semver::VersionReq::parse(part).is_ok() && self.meets(part)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_tells_a_requirement_that_it_has_from_one_that_it_lacks() {
        use Ecosystem as E;
        let cargo = "[[package]]\nname = \"app\"\nversion = \"0.1.0\"\ndependencies = [\"fold\"]\n\
                     [[package]]\nname = \"fold\"\nversion = \"1.4.2\"\n";
        let npm = r#"{"packages": {"": {"dependencies": {"fold": "^1.2.0"}},
                      "node_modules/x": {"dependencies": {"fold": "1.2.0"}}}}"#;
        let bun = r#""workspaces": {"": {"dependencies": {"fold": "^4.1.0"}}},
                     "packages": {"fold": ["fold@4.1.0", "", {"dependencies": {"x": "^5.0.0"}}]}"#;
        let uv =
            "\n[package.metadata]\nrequires-dist = [{ name = \"Fold\", specifier = \">=1,<2\" }]";
        #[rustfmt::skip]
        let rows = [
            (E::Node, "npm", npm, "^1.2.0", "1.2.0"),
            (E::Node, "bun", bun, "^4.1.0", "^5.0.0"),
            (E::Node, "pnpm", "  fold:\r\n    specifier: ~1.2.0\r\n", "~1.2.0", "~1.2"),
            (E::Node, "yarn", "\"fold@npm:^1.0.0\":\nunfold@^2.0.0:", "^1.0.0", "^2.0.0"),
            (E::Python, "uv", uv, "[a] <2, >=1", ">=1.5"),
            (E::Go, "go", "fold v1.2.0/go.mod h1:a=", "v1.2.0", "v1.3.0"),
            (E::Bundler, "bundle", "  fold (~> 7.0)", "~> 7.0", "~> 7.1"),
            (E::Cargo, "cargo", cargo, "1.3", "2"),
        ];
        for (ecosystem, program, text, had, lacked) in rows {
            let manager = ecosystem
                .managers()
                .find(|it| it.program == program)
                .unwrap();
            let path = manager.lock_files[0].to_owned();
            let lock = LockFile { path, manager };
            for (requirement, expected) in [(had, true), (lacked, false)] {
                let dependency = Dependency {
                    name: "fold".into(),
                    requirement: requirement.into(),
                    ..Dependency::default()
                };
                assert!(names(&lock, text, &dependency), "{program}");
                let found = satisfies(&lock, text, &dependency, Some("app")).unwrap();
                assert_eq!(found, expected, "{program} {requirement}");
            }
        }
    }
}
