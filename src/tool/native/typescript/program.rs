//! Which program can check a project. Plain `tsc` cannot read a framework's files.

use std::collections::HashSet;

use super::config;
use crate::base::paths;
use crate::outcome::Broken;
use crate::project::ecosystem::Ecosystem;
use crate::project::{kind, usage};
use crate::tool::usage::Tool;

pub(super) const COMPONENT_EXTENSIONS: [&str; 3] = ["vue", "svelte", "astro"];
const TYPESCRIPT_EXTENSIONS: [&str; 4] = ["ts", "tsx", "mts", "cts"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Interface {
    Tsc,
    SvelteCheck,
    AstroCheck,
}

#[derive(Clone, Copy)]
pub(super) struct Program {
    pub name: &'static str,
    /// The package that holds it.
    pub package: &'static str,
    pub interface: Interface,
    /// The package that a project must depend on to use it.
    sign: &'static str,
    /// That of the framework's files which it reads.
    extension: Option<&'static str>,
}

const TSC: Program = Program {
    name: "tsc",
    package: "typescript",
    interface: Interface::Tsc,
    sign: "typescript",
    extension: None,
};
const TSGO: Program = Program {
    name: "tsgo",
    package: "@typescript/native-preview",
    sign: "@typescript/native-preview",
    ..TSC
};
/// Astro sites hold Vue and Svelte components too, so Astro comes first.
const FOR_FRAMEWORKS: [Program; 3] = [
    Program {
        name: "astro",
        package: "astro",
        interface: Interface::AstroCheck,
        sign: "@astrojs/check",
        extension: Some("astro"),
    },
    Program {
        name: "svelte-check",
        package: "svelte-check",
        interface: Interface::SvelteCheck,
        sign: "svelte-check",
        extension: Some("svelte"),
    },
    Program {
        name: "vue-tsc",
        package: "vue-tsc",
        interface: Interface::Tsc,
        sign: "vue-tsc",
        extension: Some("vue"),
    },
];

impl Program {
    /// For the config in `folder`. Where a framework's checker is missing, `tsc` checks the rest.
    pub(super) fn for_folder(tool: &Tool, folder: &str) -> Result<Self, Broken> {
        let below = config::folders_below(tool.index, folder)?;
        let mut extensions = HashSet::new();
        for file in tool.index.files()? {
            let extension = file.rsplit('.').next().unwrap_or_default();
            if COMPONENT_EXTENSIONS.contains(&extension)
                && paths::is_within(file, folder)
                && !below.iter().any(|other| paths::is_within(file, other))
                && !kind::is_foreign(&file[folder.len()..])
            {
                extensions.insert(extension);
            }
        }
        let uses = |it: &Self| usage::has_dependency(tool.index, folder, Ecosystem::Node, it.sign);
        for program in FOR_FRAMEWORKS {
            if program.extension.is_some_and(|it| extensions.contains(it)) && uses(&program) {
                return Ok(program);
            }
        }
        Ok(if uses(&TSGO) && !uses(&TSC) {
            TSGO
        } else {
            TSC
        })
    }

    /// Whether it is sure to check files of this type. JavaScript is checked only if the config says so.
    pub(super) fn checks(self, name: &str) -> bool {
        let extension = paths::extension(name);
        TYPESCRIPT_EXTENSIONS.contains(&extension.as_str()) || self.extension == Some(&extension)
    }

    /// The extensions of the frameworks' files that it cannot read.
    pub(super) fn unknown_extensions(self) -> Vec<&'static str> {
        let mut extensions = COMPONENT_EXTENSIONS.to_vec();
        extensions.retain(|it| self.interface == Interface::Tsc && self.extension != Some(it));
        extensions
    }
}
