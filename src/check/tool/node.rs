//! Tools from npm, as npm, pnpm, Yarn and Bun lay them out.

use std::ffi::OsString;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Installed, Tool, executable, find_program};
use crate::base::files::{self, Stamp};
use crate::base::{digest, env, paths, store};
use crate::outcome::{Broken, BrokenKind};
use crate::process::Command;
use crate::project::Project;

/// Prints a [`Package`], or `null`, for the name and native programs in its arguments. It starts in
/// the folder to look from.
const RESOLVE: &str = include_str!("resolve.cjs");
const RESOLVE_TIME: Duration = Duration::from_secs(20);

/// The `package.json` of an installed package. Its fields are taken as they come, since npm accepts many shapes.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct InstalledManifest(Value);

impl InstalledManifest {
    /// The one in `folder`, if there is one that parses.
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

/// The tool's package as Node would find it from `folder`, if it is installed.
pub(crate) fn locate(
    tool: &Tool,
    project: &Project,
    folder: &Path,
) -> Result<Option<Installed>, Broken> {
    let Some(name) = &tool.npm else {
        return Ok(None);
    };
    let natives: Vec<String> = tool
        .native
        .iter()
        .map(|pattern| for_this_machine(pattern))
        .collect();
    let map = project
        .upward(folder)
        .map(|above| above.join(".pnp.cjs"))
        .find(|map| map.is_file());
    let package = match &map {
        Some(map) => ask_yarn(map, name, &natives, project, folder)?,
        None => in_node_modules(name, &natives, folder),
    };
    let Some(Package {
        folder,
        manifest,
        native,
    }) = package
    else {
        return Ok(None);
    };
    let installed = match (native, manifest.script_of(&tool.program)) {
        (Some(program), _) => Installed::native(program),
        (None, Some(script)) => Installed {
            node_args: map.as_deref().map(yarn_arguments).unwrap_or_default(),
            script: Some(paths::normalize(&folder.join(script))),
            node_path: pnpm_node_path(&folder),
            ..Installed::native(node()?)
        },
        (None, None) => return Ok(None),
    };
    Ok(Some(Installed {
        version: manifest.text("version").map(str::to_owned),
        package: Some(folder),
        ..installed
    }))
}

fn node() -> Result<PathBuf, Broken> {
    let remedy = "Install Node.js, or put `node` on the PATH that the agent starts with.";
    find_program("node")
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
    executable(&pattern.replace("{os}", os).replace("{arch}", arch))
}

fn in_node_modules(name: &str, natives: &[String], from: &Path) -> Option<Package> {
    let places = |from: &Path, name: &str| {
        from.ancestors()
            .map(|above| above.join("node_modules").join(name))
            .collect::<Vec<_>>()
    };
    let (folder, manifest) = places(from, name)
        .into_iter()
        .find_map(|folder| InstalledManifest::read(&folder).map(|manifest| (folder, manifest)))?;
    // pnpm keeps a package's own dependencies beside its real folder, not beside the link to it.
    let folder = paths::real(&folder);
    let native = natives
        .iter()
        .flat_map(|native| places(&folder, native))
        .find(|program| program.is_file());
    Some(Package {
        folder,
        manifest,
        native,
    })
}

/// pnpm's shims add the folder of hoisted packages, where ESLint 8 finds a shared config's plugins.
fn pnpm_node_path(package: &Path) -> Option<OsString> {
    let hoisted = package
        .ancestors()
        .find(|above| above.ends_with(".pnpm"))?
        .join("node_modules");
    let inherited = env::get_os("NODE_PATH");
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
    paths::slashed(file).trim_start_matches('/').bytes().fold(
        "file:///".to_owned(),
        |mut url, byte| {
            if byte.is_ascii_alphanumeric() || b"/:.-_".contains(&byte) {
                url.push(byte.into());
            } else {
                let _ = write!(url, "%{byte:02X}");
            }
            url
        },
    )
}

/// Under Plug'n'Play only Yarn's map knows where a package is. Its answer is kept until the map
/// changes.
fn ask_yarn(
    map: &Path,
    name: &str,
    natives: &[String],
    project: &Project,
    folder: &Path,
) -> Result<Option<Package>, Broken> {
    let from = project
        .upward(folder)
        .find(|above| above.join("package.json").is_file())
        .unwrap_or(&project.root);
    let key = digest::of_all([name, &from.to_string_lossy(), &natives.join(" ")]);
    let cache = project
        .state(&crate::state::TOOLS)
        .ok()
        .map(|folder| folder.join(key));
    let cached = cache
        .as_deref()
        .and_then(|path| store::load::<(Option<Stamp>, Package)>(path).cached());
    if let Some((_, package)) = cached.filter(|(stamp, _)| *stamp == Stamp::of(map)) {
        return Ok(Some(package));
    }
    let command = Command::new(node()?)
        .arg("--require")
        .arg(map)
        .args(["-", name])
        .args(natives)
        .stdin(RESOLVE)
        .cwd(from);
    let output = command.run(RESOLVE_TIME)?;
    let unreadable = |_| {
        Broken::new(
            BrokenKind::Missing,
            format!("Yarn's `.pnp.cjs` did not say where `{name}` is"),
            "Run `yarn install`.",
        )
    };
    let package: Option<Package> = serde_json::from_slice(&output.stdout).map_err(unreadable)?;
    if let (Some(cache), Some(package)) = (cache, &package) {
        // Without the cache, the next edit only asks again.
        let _ = store::save(&cache, &(Stamp::of(map), package));
    }
    Ok(package)
}
