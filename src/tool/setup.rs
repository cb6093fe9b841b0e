//! A tool that is ready to run on one target: how to start it, what its verdicts depend on, and what
//! to say when it gives none.

use std::time::{Duration, Instant};

use super::locate::{self, Installed};
use super::place::Place;
use super::script::{Flag, path_from};
use super::target::Target;
use super::usage::Tool;
use crate::base::files::Stamp;
use crate::base::{clock, digest, paths, text};
use crate::outcome::{Broken, BrokenKind};
use crate::process::{Command, Output};
use crate::project::Project;

/// How many files a config is followed into. People's name a handful.
const MOST_REFERENCES: usize = 50;
/// The extensions of what a config extends, imports or loads as a plugin.
#[rustfmt::skip]
const REFERENCE_EXTENSIONS: [&str; 16] = [
    "json", "jsonc", "toml", "yaml", "yml", "xml", "ini", "cfg", "txt", "hcl", "grit", "js", "mjs",
    "cjs", "ts", "mts",
];
/// How much of a failed run's output a message quotes.
const LONGEST_QUOTE: usize = 600;
/// The starts of lines that say nothing of why a run failed.
const NOISE: [&str; 7] = [
    "at ",
    "File \"",
    "LOG:",
    "Oops! Something went wrong",
    "ESLint: ",
    "Node.js v",
    "The `json` and",
];
const VERSION_TIME: Duration = Duration::from_secs(10);

pub(crate) struct Setup<'a> {
    pub tool: Tool<'a>,
    pub target: &'a Target,
    pub installed: Installed,
    pub patience: Patience,
}

#[derive(Clone, Copy)]
pub(crate) struct Patience {
    pub deadline: Instant,
    /// Whether a process may stay, for the next event. In CI none does.
    pub may_leave_worker: bool,
}

impl Setup<'_> {
    pub(crate) fn project(&self) -> &Project {
        &self.tool.index.project
    }

    pub(crate) fn time_left(&self) -> Duration {
        clock::left_until(self.patience.deadline)
    }

    /// The program in its folder, with its variables and no arguments yet.
    pub(super) fn command(&self, place: &Place) -> Command {
        self.prepare(self.installed.command(), place)
    }

    pub(super) fn prepare(&self, command: Command, place: &Place) -> Command {
        let mut command = command
            .cwd(place.working_folder(&self.target.folder))
            .env("NO_COLOR", "1")
            .env_remove("FORCE_COLOR");
        for (name, value) in &self.tool.definition.env {
            command = match value.as_str() {
                "" => command.env_remove(name),
                value => command.env(name, value),
            };
        }
        command
    }

    /// The flags of the project's own script, with the one that names its config.
    pub(super) fn script_flags(&self) -> Vec<String> {
        let options = &self.target.options;
        let definition = self.tool.definition;
        let mut words: Vec<String> = options.flags.iter().flat_map(Flag::words).collect();
        let is_named_anyway = definition.run.iter().any(|word| word.contains("{config}"));
        if let (Some(config), Some(flag)) =
            (&options.config, definition.script.config_flags.first())
            && !is_named_anyway
        {
            words.push(format!("{flag}{}", path_from(&self.target.folder, config)));
        }
        words
    }

    pub(super) fn run(&self, command: Command) -> Result<Output, Broken> {
        let output = command.run(self.time_left())?;
        if output.truncated {
            let cause = format!("`{}` printed too much to be read", self.tool.program());
            let remedy =
                "Run it by hand to see why, and have it leave out what it should not check.";
            return Err(Broken::new(BrokenKind::OverLimit, cause, remedy));
        }
        Ok(output)
    }

    /// Runs the generators that the target's package depends on, in the work tree.
    pub(crate) fn generate(&self) -> Result<(), Broken> {
        let place = Place::work_tree(self.project());
        for generator in &self.tool.definition.generate {
            let Some(installed) = locate::generator(generator, &self.tool, &self.target.folder)?
            else {
                continue;
            };
            let command = installed.command().args(&generator.run[1..]);
            // A framework's program must ask nothing.
            let output = self.run(self.prepare(command, &place).env("CI", "true"))?;
            if output.code != 0 {
                let name = generator.run.join(" ");
                let cause = format!("`{name}` {}", how_it_ended(&output));
                let remedy = format!("Run `{name}` by hand, and mend its setup.");
                return Err(Broken::new(BrokenKind::Crashed, cause, remedy));
            }
        }
        Ok(())
    }

    /// Whether the project's own run of the tool fails on warnings.
    pub(crate) fn fails_on_warnings(&self) -> Result<bool, Broken> {
        let pattern = self.tool.spec().strict_if.as_deref();
        Ok(self.target.options.fails_on_warnings
            || self
                .tool
                .config_matches(self.target.config.as_deref(), pattern)?)
    }

    /// The files that steer it for those in `folder`, and the files that these name.
    pub(crate) fn inputs(&self, folder: &str) -> Vec<String> {
        let index = self.tool.index;
        let mut names: Vec<String> = self.target.config.iter().cloned().collect();
        for above in paths::upward(folder) {
            names.extend(self.tool.setting_names().map(|it| paths::join(above, it)));
        }
        let flags = self.target.options.flags.iter();
        let words = flags.filter_map(|flag| flag.value.as_ref());
        for word in words.chain(&self.tool.definition.run) {
            names.extend(self.resolve(&self.target.folder, word));
        }
        names.retain(|name| index.has_file(name));
        names.sort();
        names.dedup();
        let mut next = 0;
        while next < names.len().min(MOST_REFERENCES) {
            for name in self.references(&names[next]) {
                if !names.contains(&name) {
                    names.push(name);
                }
            }
            next += 1;
        }
        names
    }

    /// Any word of a config may be a path, in any of a dozen languages. One too many costs a look.
    fn references(&self, config: &str) -> Vec<String> {
        let index = self.tool.index;
        // A manifest names the package's own sources, and a list of ignored files names those.
        let is_config = !config.ends_with("package.json") && !config.ends_with("ignore");
        let Some(file) = index.document(config).filter(|_| is_config) else {
            return Vec::new();
        };
        let words = file
            .text
            .split(|c: char| c.is_whitespace() || "\"'`,=:[]<>()".contains(c));
        words
            .filter(|word| REFERENCE_EXTENSIONS.contains(&paths::extension(word).as_str()))
            .filter_map(|word| self.resolve(paths::folder(config), word))
            .filter(|name| !name.contains('*') && index.has_file(name))
            .collect()
    }

    fn resolve(&self, folder: &str, path: &str) -> Option<String> {
        let project = self.project();
        project.relative(&paths::normalize(&project.path(folder).join(path)))
    }

    /// Changes with the tool, its runtime, its plugins, its definition, and whatever steers it for
    /// the files in `folder`.
    pub(crate) fn basis(&self, folder: &str) -> String {
        let project = self.project();
        let mut names = self.inputs(folder);
        for (ecosystem, _) in self.tool.packages() {
            for above in paths::upward(&self.target.package) {
                names.extend(ecosystem.lock_files().map(|it| paths::join(above, it)));
            }
        }
        let files = names.iter().map(|name| project.path(name));
        digest::of_all([
            self.installed.basis(),
            Stamp::of_all(files),
            format!("{:?}{:?}", self.target.options, self.tool.definition),
        ])
    }

    /// The config in words: "`web/biome.json`".
    pub(crate) fn config_name(&self) -> String {
        match &self.target.config {
            Some(config) => format!("`{config}`"),
            None if self.tool.is_bare_command() => format!("`[hooks.{}]`", self.tool.id),
            None => "its default config".into(),
        }
    }

    /// It ran and gave no verdict, for the reason in `what` and in what it printed.
    pub(crate) fn trouble(&self, what: &str, output: &Output) -> Broken {
        self.too_old()
            .unwrap_or_else(|| self.fault(format!("{what}; it {}", how_it_ended(output))))
    }

    /// [`Setup::trouble`], where all that is known is in `what`.
    pub(crate) fn fault(&self, what: impl AsRef<str>) -> Broken {
        let program = self.installed.name(self.tool.program());
        let remedy = format!(
            "Check {} and the install of `{program}`: running it by hand shows the whole error.",
            self.config_name()
        );
        let cause = format!("`{program}` {}", what.as_ref());
        Broken::new(BrokenKind::Crashed, cause, remedy)
    }

    fn too_old(&self) -> Option<Broken> {
        let needed = self.tool.spec().since.as_deref()?;
        let asked = self.installed.command().arg("--version");
        // If it cannot even say that, the first failure is the one to report.
        let output = asked.run(self.time_left().min(VERSION_TIME)).ok()?;
        let printed = output.text();
        let version = text::pattern(r"\d+\.\d+(\.\d+)?").find(&printed)?.as_str();
        if output.code != 0 || locate::is_at_least(version, needed) {
            return None;
        }
        let program = self.tool.program();
        Some(Broken::new(
            BrokenKind::Missing,
            format!("`{program}` is version {version}, and hookd needs {needed} or later"),
            format!(
                "Upgrade `{program}`, or add `{}` to `disable`.",
                self.tool.id
            ),
        ))
    }
}

/// "exited 2 and printed: …"
fn how_it_ended(output: &Output) -> String {
    let printed = output.text();
    // Python indents the code that it quotes, and says what went wrong last.
    let is_traceback = printed.contains("Traceback (most recent call last)");
    let lines = printed
        .lines()
        .filter(|line| !is_traceback || !line.starts_with("  "))
        .map(|line| line.trim().trim_end_matches(['━', ' ']));
    let lines: Vec<&str> = lines
        .filter(|line| !NOISE.iter().any(|start| line.starts_with(start)))
        .collect();
    let printed = text::one_line(&lines.join("\n"));
    if printed.is_empty() {
        return format!("exited {} and printed nothing", output.code);
    }
    let quote = text::cut_middle(&printed, LONGEST_QUOTE);
    format!(
        "exited {} and printed: {}",
        output.code,
        text::one_line(&quote)
    )
}
