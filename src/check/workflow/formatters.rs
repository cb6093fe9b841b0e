//! The formatters: which one a project uses for a file, and how to run it and know that it looked.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::files;
use crate::base::text::{self, pattern};
use crate::check::CheckContext;
use crate::check::tool::Tool;
use crate::outcome::{Broken, BrokenKind};
use crate::policy::Hook;
use crate::policy::hook::HOOKS;
use crate::process::{Command, Output};

const BIOME_ENDINGS: &str = "js jsx mjs cjs ts tsx mts cts json jsonc css graphql gql";
const PRETTIER_ALSO: &str = "vue svelte astro html scss less md mdx yaml yml json5";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Formatter {
    Biome,
    Prettier,
    Ruff,
    Rustfmt,
    Gofmt,
}

/// How to find each formatter in one project.
pub(crate) struct Formatters<'a> {
    context: &'a CheckContext<'a>,
    tools: HashMap<String, Tool>,
}

impl<'a> Formatters<'a> {
    pub(crate) fn load(context: &'a CheckContext<'a>) -> Result<Self, Broken> {
        #[derive(Deserialize)]
        struct Own {
            tools: HashMap<String, Tool>,
        }
        #[derive(Deserialize)]
        struct Linter {
            tool: Tool,
        }
        let mut tools = context.hook.private::<Own>()?.tools;
        for linter in HOOKS
            .iter()
            .filter(|hook| ["biome", "ruff"].contains(&hook.id))
        {
            tools.insert(
                linter.id.to_owned(),
                Hook::from(linter).private::<Linter>()?.tool,
            );
        }
        Ok(Self { context, tools })
    }

    /// The formatter for files of this ending in `folder`, and the folder to start it in.
    pub(crate) fn choose(&self, folder: &Path, ending: &str) -> Option<(Formatter, PathBuf)> {
        let project = self.context.project;
        let among = |endings: &str| endings.split(' ').any(|known| known == ending);
        let holder = |name: &str| {
            project
                .upward(folder)
                .find(|above| above.join(name).is_file())
                .map(Path::to_owned)
        };
        let configured = |tool: &str| {
            Some(
                self.tools[tool]
                    .config(project, folder)?
                    .parent()?
                    .to_owned(),
            )
        };
        let uses = |tool: &str| {
            let mut signs = self.tools[tool].signs();
            signs.counts_formatting = true;
            signs.is_used(project, folder)
        };
        // Where Biome has a config and Prettier one as near, Biome is there to lint.
        let biome = || {
            configured("biome").filter(|biome| {
                configured("prettier").is_none_or(|other| !other.starts_with(biome))
            })
        };
        let (formatter, start) = match ending {
            "rs" => (Formatter::Rustfmt, Some(holder("Cargo.toml")?)),
            "go" => (Formatter::Gofmt, Some(holder("go.mod")?)),
            "py" | "pyi" if uses("ruff") && !uses("black") => (Formatter::Ruff, configured("ruff")),
            _ if among(BIOME_ENDINGS) && biome().is_some() => (Formatter::Biome, biome()),
            // Prettier reads its ignore files from where it starts.
            _ if (among(BIOME_ENDINGS) || among(PRETTIER_ALSO)) && uses("prettier") => (
                Formatter::Prettier,
                holder(".prettierignore").or_else(|| holder("package.json")),
            ),
            _ => return None,
        };
        Some((formatter, start.unwrap_or_else(|| project.root.clone())))
    }

    /// Formats the files where they are, and says whether it took up any: each tool passes over
    /// those that it ignores.
    pub(crate) fn rewrite(
        &self,
        formatter: Formatter,
        start: &Path,
        paths: &[PathBuf],
    ) -> Result<bool, Broken> {
        let from = paths
            .first()
            .and_then(|path| path.parent())
            .unwrap_or(start);
        let command = self.tools[formatter.name()]
            .locate(self.context.project, from)?
            .command()
            .cwd(start)
            .env("NO_COLOR", "1");
        let (args, evidence): (&[&str], _) = match formatter {
            Formatter::Biome => (
                &["format", "--write", "--no-errors-on-unmatched"],
                r"Formatted [1-9]",
            ),
            Formatter::Prettier => (&["--write", "--ignore-unknown"], r"\d+ms"),
            Formatter::Ruff => (
                &["format", "--force-exclude", "--no-cache"],
                r"[1-9]\d* files? (?:reformatted|left unchanged)",
            ),
            Formatter::Gofmt => (&["-w"], ""),
            Formatter::Rustfmt => {
                return paths
                    .iter()
                    .try_for_each(|path| rustfmt(self.context, command.clone(), path))
                    .map(|()| true);
            }
        };
        let output = formatter.succeeded(
            command
                .args(args)
                .args(paths)
                .run(self.context.time_left())?,
        )?;
        Ok(pattern(evidence).is_match(&output.text()))
    }
}

impl Formatter {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Biome => "biome",
            Self::Prettier => "prettier",
            Self::Ruff => "ruff",
            Self::Rustfmt => "rustfmt",
            Self::Gofmt => "gofmt",
        }
    }

    /// A file's ending, a text that it would rewrite, and one that it would leave.
    pub(crate) fn canary(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Biome | Self::Prettier => {
                ("js", "export   const  canary =  1\n", "// A canary.\n")
            }
            Self::Ruff => ("py", "canary  =  1\n", "canary = 1\n"),
            Self::Rustfmt => ("rs", "fn  canary( ){}\n", "// A canary.\n"),
            Self::Gofmt => (
                "go",
                "//go:build ignore\n\npackage   main\n",
                "//go:build ignore\n\npackage main\n",
            ),
        }
    }

    fn succeeded(self, output: Output) -> Result<Output, Broken> {
        if output.code == 0 {
            return Ok(output);
        }
        let said = text::one_line(&output.stderr_text());
        Err(Broken::new(
            BrokenKind::Crashed,
            format!("`{}` failed: {}", self.name(), text::cut(&said, 400)),
            "Mend the file or the config that it names.",
        ))
    }
}

/// Through stdin, since given a path rustfmt also rewrites the modules that the file declares.
fn rustfmt(context: &CheckContext, command: Command, path: &Path) -> Result<(), Broken> {
    let folder = path.parent().unwrap_or(path);
    let edition = |manifest: String| {
        Some(pattern(r#"(?m)^\s*edition\s*=\s*["'](\d+)"#).captures(&manifest)?[1].to_owned())
    };
    let manifests = context
        .project
        .upward(folder)
        .map(|above| files::read_text(&above.join("Cargo.toml")))
        .collect::<Result<Vec<_>, _>>()?;
    let edition = manifests
        .into_iter()
        .flatten()
        .find_map(edition)
        .unwrap_or_else(|| "2015".into());
    let before = fs_err::read(path)?;
    let command = command
        .cwd(folder)
        .env("RUSTUP_AUTO_INSTALL", "0")
        .args(["--edition", &edition])
        .stdin(before.clone());
    let after = Formatter::Rustfmt
        .succeeded(command.run(context.time_left())?)?
        .stdout;
    // It prints nothing for a file that asks to be skipped. One that changed meanwhile is someone
    // else's now.
    if !after.is_empty() && after != before && fs_err::read(path)? == before {
        files::write_atomic(path, after)?;
    }
    Ok(())
}
