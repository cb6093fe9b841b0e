//! Finding a tool where the project keeps it. The project's own copy comes first, then the main work
//! tree's, then pre-commit's, and last whatever PATH has.
//!
//! Everything is looked up from a folder upward, so each package of a monorepo gets its own answer.
//! Yarn, Poetry and their like may be asked, so only a trusted project is searched.

mod install;
mod installed;
mod node;
mod pre_commit;
pub(super) mod python;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub(crate) use self::installed::Installed;
use self::installed::find_program;
pub(super) use self::node::NpmProgram;
use self::python::Answers;
use super::definition::{Definition, Generator, ToolSpec};
use super::usage::Tool;
use crate::base::paths;
use crate::outcome::Broken;
use crate::process::{self, NotRun, Why};
use crate::project::ecosystem::Ecosystem;
use crate::project::environments;
use crate::project::manifest::Manifest;

/// The project's copy for the files in `folder`, or why there is none and how to install it.
pub(super) fn tool(tool: &Tool, folder: &str) -> Result<Installed, Broken> {
    let mut installed = if tool.is_bare_command() {
        users_program(tool)?
    } else if let Some(installed) = search(tool, folder, Answers::Remembered)? {
        installed
    } else {
        // The environment may have been made just now, as the last message asked.
        search(tool, folder, Answers::Fresh)?.ok_or_else(|| install::missing(tool, folder))?
    };
    installed.path_last = tool.index.remembered_path().to_vec();
    Ok(installed)
}

/// Another program from npm than the tool's own, which is reported as missing in the same way.
pub(super) fn npm_program(
    wanted: NpmProgram,
    for_tool: &Tool,
    folder: &str,
) -> Result<Installed, Broken> {
    let definition = Definition {
        run: vec![wanted.program.to_owned()],
        scope: for_tool.definition.scope,
        tool: Some(ToolSpec {
            npm: Some(wanted.package.to_owned()),
            npm_native: super::definition::List(wanted.natives.to_vec()),
            never_from_path: true,
            ..ToolSpec::default()
        }),
        ..Definition::default()
    };
    let other = Tool {
        definition: &definition,
        ..*for_tool
    };
    tool(&other, folder)
}

/// `None` if the package in `folder` does not depend on the generator, or has one that is too old.
pub(super) fn generator(
    generator: &Generator,
    tool: &Tool,
    folder: &str,
) -> Result<Option<Installed>, Broken> {
    let manifest = Manifest::read(&tool.index.project, &paths::join(folder, "package.json"))?;
    if !manifest.is_some_and(|it| it.depends_on(Ecosystem::Node, &generator.npm)) {
        return Ok(None);
    }
    let wanted = NpmProgram {
        package: &generator.npm,
        program: &generator.run[0],
        natives: &[],
    };
    let installed = npm_program(wanted, tool, folder)?;
    let version = installed.version.as_deref().unwrap_or_default();
    let has_command = generator
        .since
        .as_ref()
        .is_none_or(|it| is_at_least(version, it));
    Ok(has_command.then_some(installed))
}

pub(super) fn is_at_least(version: &str, needed: &str) -> bool {
    fn numbers(version: &str) -> Vec<u32> {
        // What follows the numbers, such as `-beta`, does not count.
        let parts = version.split(['.', '-']);
        parts.map_while(|part| part.parse().ok()).collect()
    }
    numbers(version) >= numbers(needed)
}

fn users_program(tool: &Tool) -> Result<Installed, Broken> {
    let root = &tool.index.project.root;
    let name = tool.program();
    let folders = environments::program_folders(root, root);
    let program = process::find(name, &folders, root).or_else(|| find_program(tool.index, name));
    Ok(Installed {
        path_first: folders,
        ..Installed::new(program.ok_or_else(|| NotRun::new(name, Why::Missing))?)
    })
}

fn search(tool: &Tool, folder: &str, answers: Answers) -> Result<Option<Installed>, Broken> {
    let spec = tool.spec();
    if let Some(package) = &spec.npm {
        let wanted = NpmProgram {
            package,
            program: tool.program(),
            natives: &spec.npm_native,
        };
        if let Some(installed) = node::locate(wanted, tool, folder)? {
            return Ok(Some(installed));
        }
    }
    if let Some(installed) = with_bundler(tool, folder).or_else(|| with_composer(tool, folder)) {
        return Ok(Some(installed));
    }
    // A project that pins a version is not served by whichever one happens to be at hand.
    let is_pinned = [Ecosystem::Node, Ecosystem::Composer]
        .iter()
        .any(|ecosystem| tool.is_dependency(folder, *ecosystem));
    // conda installs programs of every language.
    let mut program = python::program(tool.index, folder, tool.program(), answers)
        .or_else(|| in_own_folders(tool, folder))
        .or_else(|| pre_commit::program(tool, folder));
    if program.is_none() && !is_pinned && !spec.never_from_path {
        program = find_program(tool.index, tool.program());
    }
    program.map(|it| with_surroundings(tool, &it)).transpose()
}

fn with_surroundings(tool: &Tool, program: &Path) -> Result<Installed, Broken> {
    let site_packages = python::site_packages(program);
    let mut installed = Installed::new(program.to_owned());
    if let Some(script) = &tool.spec().pypi_node_script {
        let mut scripts = site_packages.iter().map(|folder| folder.join(script));
        // Its launcher may download things. With no Node at hand, that is the only way.
        if let Some(script) = scripts.find(|script| script.is_file())
            && find_program(tool.index, "node").is_some()
        {
            installed = node::script_on_node(tool.index, &script)?;
        }
    }
    // An environment of pre-commit's has its own Node beside the program.
    let own_node = program.with_file_name("node");
    if tool.spec().npm.is_some() && own_node.is_file() {
        installed
            .path_first
            .extend(program.parent().map(PathBuf::from));
    }
    if tool.spec().pypi.is_some() {
        installed.stamped = site_packages;
    }
    if tool.spec().gem.is_some()
        && let Some(gems) = pre_commit::gem_home(program)
    {
        installed.variables.push(("GEM_HOME", gems.into()));
    }
    Ok(installed)
}

/// As `bundle exec` would start it, if the bundle has it.
fn with_bundler(tool: &Tool, folder: &str) -> Option<Installed> {
    let gem = tool.spec().gem.as_ref()?;
    let project = &tool.index.project;
    let bundle =
        paths::upward(folder).find(|it| tool.index.has_file(&paths::join(it, "Gemfile")))?;
    let lock_name = paths::join(bundle, "Gemfile.lock");
    // A gem that only a shared config brings in shows in the lock file alone.
    let lock = tool.index.document(&lock_name);
    let is_locked = lock.is_some_and(|it| it.text.contains(&format!("\n    {gem} (")));
    if !is_locked && !tool.is_dependency(folder, Ecosystem::Bundler) {
        return None;
    }
    let start = "load Gem.bin_path(ARGV.shift, ARGV.shift)";
    let arguments = ["-rbundler/setup", "-e", start, "--", gem, tool.program()];
    let gemfile = project.path(&paths::join(bundle, "Gemfile"));
    Some(Installed {
        runtime_arguments: arguments.map(Into::into).into(),
        variables: vec![("BUNDLE_GEMFILE", gemfile.into())],
        ..Installed::new(find_program(tool.index, "ruby")?)
    })
}

/// What Composer puts in `vendor/bin` is a PHP script on every system.
fn with_composer(tool: &Tool, folder: &str) -> Option<Installed> {
    tool.spec().composer.as_ref()?;
    let name = paths::join("vendor/bin", tool.program());
    let script = places(tool, folder, &name).find(|script| script.is_file())?;
    Some(Installed::script(find_program(tool.index, "php")?, script))
}

fn in_own_folders(tool: &Tool, folder: &str) -> Option<PathBuf> {
    let file = format!("{}{}", tool.program(), std::env::consts::EXE_SUFFIX);
    let mut folders = tool.spec().folders.iter();
    folders.find_map(|own| places(tool, folder, &paths::join(own, &file)).find(|it| it.is_file()))
}

/// A name in each folder from `folder` upward, and then the same in the main work tree.
fn places(tool: &Tool, folder: &str, name: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let project = &tool.index.project;
    let mut found = Vec::new();
    for root in [project.root.clone()]
        .into_iter()
        .chain(project.main_root())
    {
        found.extend(paths::upward(folder).map(|above| root.join(paths::join(above, name))));
    }
    found.into_iter()
}
