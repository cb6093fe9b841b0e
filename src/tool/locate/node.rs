//! Tools from npm, as npm, pnpm, Yarn and Bun lay them out.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::installed::{Installed, find_program};
use crate::base::files::{self, Stamp};
use crate::base::{digest, env, paths, store};
use crate::outcome::{Broken, BrokenKind};
use crate::process::Command;
use crate::project::ecosystem::Ecosystem;
use crate::project::index::Index;
use crate::state;
use crate::tool::definition::Scope;
use crate::tool::usage::Tool;

/// Prints a [`Package`], or `null`, for the name and native programs in its arguments. It starts in
/// the folder to look from.
const RESOLVE: &str = include_str!("resolve.cjs");
const RESOLVE_TIME: Duration = Duration::from_secs(20);

/// The `package.json` of an installed package. Its fields are taken as they come, since npm accepts
/// many shapes.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct InstalledManifest(Value);

impl InstalledManifest {
    /// The one in `folder`. A package whose manifest cannot be read is as good as not installed.
    fn read(folder: &Path) -> Option<Self> {
        serde_json::from_str(&files::read_text(&folder.join("package.json")).ok()??).ok()
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.0[key].as_str()
    }

    fn script_of(&self, program: &str) -> Option<&str> {
        self.text("bin").or_else(|| self.0["bin"][program].as_str())
    }
}

#[derive(Serialize, Deserialize)]
struct Package {
    folder: PathBuf,
    manifest: InstalledManifest,
    native: Option<PathBuf>,
}

/// A program in an npm package.
#[derive(Clone, Copy)]
pub(crate) struct NpmProgram<'a> {
    pub package: &'a str,
    pub program: &'a str,
    /// See [`ToolSpec::npm_native`](crate::tool::definition::ToolSpec::npm_native).
    pub natives: &'a [String],
}

/// The program as Node would find it from `folder`.
pub(super) fn locate(
    wanted: NpmProgram,
    tool: &Tool,
    folder: &str,
) -> Result<Option<Installed>, Broken> {
    let index = tool.index;
    let natives: Vec<String> = wanted
        .natives
        .iter()
        .map(|it| for_this_machine(it))
        .collect();
    let mut maps = paths::upward(folder).map(|above| paths::join(above, ".pnp.cjs"));
    let map = maps.find(|map| index.has_file(map));
    let map = map.map(|map| index.project.path(&map));
    let package = match &map {
        Some(map) => ask_yarn(map, wanted.package, &natives, index, folder)?,
        None => {
            // A checker that follows imports is of no use without this work tree's own packages.
            let follows_imports = tool.definition.scope != Scope::File;
            let main = index.project.main_root().filter(|_| !follows_imports);
            let mut roots = [&index.project.root].into_iter().chain(&main);
            roots.find_map(|root| in_node_modules(wanted.package, &natives, &root.join(folder)))
        }
    };
    let Some(package) = package else {
        return Ok(None);
    };
    let mut installed = match (package.native, package.manifest.script_of(wanted.program)) {
        (Some(program), _) => Installed::new(program),
        (None, Some(script)) => {
            let mut installed = script_on_node(index, &package.folder.join(script))?;
            if let Some(map) = &map {
                installed.runtime_arguments = yarn_arguments(map);
            }
            if let Some(hoisted) = pnpm_node_path(&package.folder) {
                installed.variables.push(("NODE_PATH", hoisted));
            }
            installed
        }
        (None, None) => return Ok(None),
    };
    installed.version = package.manifest.text("version").map(str::to_owned);
    installed.stamped.push(package.folder.join("package.json"));
    installed.package = Some(package.folder);
    Ok(Some(installed))
}

pub(super) fn script_on_node(index: &Index, script: &Path) -> Result<Installed, Broken> {
    Ok(Installed::script(node(index)?, paths::normalize(script)))
}

fn node(index: &Index) -> Result<PathBuf, Broken> {
    let remedy =
        "Install Node.js, then run `hookd init` in a terminal that has `node` on its PATH.";
    find_program(index, "node")
        .ok_or_else(|| Broken::new(BrokenKind::Missing, "`node` was not found", remedy))
}

fn for_this_machine(pattern: &str) -> String {
    let os = match std::env::consts::OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let arch = match std::env::consts::ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    pattern.replace("{os}", os).replace("{arch}", arch) + std::env::consts::EXE_SUFFIX
}

fn in_node_modules(name: &str, natives: &[String], from: &Path) -> Option<Package> {
    for folder in places_of(name, from) {
        let Some(manifest) = InstalledManifest::read(&folder) else {
            continue;
        };
        // pnpm keeps a package's own dependencies beside its real folder, not beside the link to it.
        let folder = paths::real(&folder);
        let mut programs = natives.iter().flat_map(|native| places_of(native, &folder));
        return Some(Package {
            native: programs.find(|program| program.is_file()),
            manifest,
            folder,
        });
    }
    None
}

/// Where Node looks for a name, in order.
fn places_of(name: &str, from: &Path) -> Vec<PathBuf> {
    let folders = from.ancestors().map(|above| above.join("node_modules"));
    folders.map(|folder| folder.join(name)).collect()
}

/// pnpm's shims add the folder of hoisted packages, where ESLint 8 finds a shared config's plugins.
fn pnpm_node_path(package: &Path) -> Option<OsString> {
    let hoisted = package
        .ancestors()
        .find(|above| above.ends_with(".pnpm"))?
        .join("node_modules");
    let inherited = env::get_os("NODE_PATH");
    // A folder whose name holds the separator cannot be listed, by pnpm either.
    std::env::join_paths(
        [hoisted]
            .into_iter()
            .chain(inherited.iter().flat_map(std::env::split_paths)),
    )
    .ok()
}

fn yarn_arguments(map: &Path) -> Vec<OsString> {
    let mut arguments = vec!["--require".into(), map.into()];
    let loader = map.with_file_name(".pnp.loader.mjs");
    if loader.is_file() {
        arguments.extend([
            "--no-warnings".into(),
            "--experimental-loader".into(),
            file_url(&loader).into(),
        ]);
    }
    arguments
}

/// Node takes a loader as a URL, in which a drive letter would be a scheme and `#` would end the
/// path.
fn file_url(file: &Path) -> String {
    const KEPT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.');
    let path = paths::slashed(file);
    format!(
        "file:///{}",
        utf8_percent_encode(path.trim_start_matches('/'), KEPT)
    )
}

/// Under Plug'n'Play only Yarn's map knows where a package is. Its answer is kept until the map
/// changes.
fn ask_yarn(
    map: &Path,
    name: &str,
    natives: &[String],
    index: &Index,
    folder: &str,
) -> Result<Option<Package>, Broken> {
    let project = &index.project;
    let from = index.package_above(folder, Ecosystem::Node).unwrap_or("");
    let key = digest::of_all([name, from, &natives.join(" ")]);
    // With no folder for state, Yarn is asked each time.
    let cache = project.state(&state::TOOLS).ok().map(|it| it.join(key));
    if let Some(cache) = &cache
        && let Some((stamp, package)) = store::load::<(Option<Stamp>, Package)>(cache).cached()
        && stamp == Stamp::of(map)
    {
        return Ok(Some(package));
    }
    let command = Command::new(node(index)?)
        .arg("--require")
        .arg(map)
        .args(["-", name])
        .args(natives)
        .stdin(RESOLVE)
        .cwd(project.path(from));
    let output = command.run(RESOLVE_TIME)?;
    let Ok(package) = serde_json::from_slice::<Option<Package>>(&output.stdout) else {
        let cause = format!("Yarn's `.pnp.cjs` did not say where `{name}` is");
        return Err(Broken::new(
            BrokenKind::Missing,
            cause,
            "Run `yarn install`.",
        ));
    };
    if let (Some(cache), Some(package)) = (cache, &package) {
        // Without the cache, the next edit only asks again.
        let _ = store::save(&cache, &(Stamp::of(map), package));
    }
    Ok(package)
}
