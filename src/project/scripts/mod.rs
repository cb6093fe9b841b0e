//! A project's own named scripts, from whichever file keeps them. Each reader turns its runner's
//! syntax into shell text, so that one parser splits them all: what a script needs first becomes a
//! call of its runner, and the arguments that it is given become `"$@"`.

mod expand;
mod git_hooks;
mod just;
mod make;
mod manifests;
mod nox;
mod select;
mod shell_text;
mod task_files;
#[cfg(test)]
mod tests;
mod tox;

pub(crate) use self::expand::Expander;
pub(crate) use self::shell_text::without_prefixes;
use super::programs::{self, TaskRunner};
use super::{Project, document};
use crate::base::paths;
use crate::outcome::Broken;
use crate::shell::{Arg, Script, Surroundings};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NamedScript {
    pub runner: TaskRunner,
    /// `*` for one that serves every name that has none of its own.
    pub name: String,
    /// POSIX shell.
    pub text: String,
    /// Its runner starts it when given no name.
    pub is_default: bool,
    /// For a hook of pre-commit: regular expressions that a file must all match to be given to it.
    pub only: Vec<String>,
    /// And those that it must match none of.
    pub excluded: Vec<String>,
    /// For a hook of pre-commit: what it is installed from.
    pub source: Option<HookSource>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct HookSource {
    /// An address, or `local`.
    pub repository: String,
    pub revision: String,
    /// The packages that are installed beside it.
    pub extras: Vec<String>,
}

/// The scripts of one file.
#[derive(Clone, Debug, Default)]
pub(crate) struct ScriptFile {
    pub scripts: Vec<NamedScript>,
    /// It pulls in other files or has rules for patterns, so a name that it lacks may still run.
    pub is_open_ended: bool,
}

type Reader = fn(&str) -> anyhow::Result<ScriptFile>;

/// A file's name, from the folder in which its scripts run, with whose they are and what reads it.
#[rustfmt::skip]
const FILES: &[(&str, &[TaskRunner], Reader)] = {
    use TaskRunner as R;
    &[
        ("package.json", &[R::Package], manifests::package),
        ("deno.json", &[R::Deno], manifests::deno),
        ("deno.jsonc", &[R::Deno], manifests::deno),
        ("composer.json", &[R::Composer], manifests::composer),
        ("GNUmakefile", &[R::Make], make::read),
        ("Makefile", &[R::Make], make::read),
        ("makefile", &[R::Make], make::read),
        ("justfile", &[R::Just], just::read),
        ("Justfile", &[R::Just], just::read),
        (".justfile", &[R::Just], just::read),
        ("Taskfile.yml", &[R::Task], task_files::taskfile),
        ("Taskfile.yaml", &[R::Task], task_files::taskfile),
        (".config/mise/config.toml", &[R::Mise], task_files::mise),
        (".config/mise.toml", &[R::Mise], task_files::mise),
        (".mise/config.toml", &[R::Mise], task_files::mise),
        ("mise.toml", &[R::Mise], task_files::mise),
        (".mise.toml", &[R::Mise], task_files::mise),
        ("tox.ini", &[R::Tox], tox::ini),
        ("tox.toml", &[R::Tox], tox::toml),
        ("pyproject.toml", &[R::Tox, R::Poe, R::Pdm, R::Hatch, R::Task], manifests::pyproject),
        ("noxfile.py", &[R::Nox], nox::read),
        (".pre-commit-config.yaml", &[R::PreCommit], git_hooks::pre_commit),
        ("prek.toml", &[R::PreCommit], git_hooks::prek),
        ("lefthook.yml", &[R::Lefthook], git_hooks::lefthook),
    ]
};

fn row(path: &str) -> Option<&'static (&'static str, &'static [TaskRunner], Reader)> {
    FILES.iter().find(|(name, ..)| {
        let folder = path.strip_suffix(name);
        folder.is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
    })
}

/// Whether a file of this name keeps scripts.
pub(crate) fn is_script_file(path: &str) -> bool {
    row(path).is_some()
}

/// The names of the files that keep a runner's scripts, from the folder in which those run.
pub(crate) fn file_names(runner: TaskRunner) -> impl Iterator<Item = &'static str> {
    let rows = FILES.iter().filter(move |row| row.1.contains(&runner));
    rows.map(|(name, ..)| *name)
}

/// The names of the files in a folder that keep scripts, of any runner.
pub(super) fn files_in(project: &Project, folder: &str) -> Vec<String> {
    let names = FILES.iter().map(|(name, ..)| paths::join(folder, name));
    let mut found: Vec<String> = Vec::new();
    for name in names.filter(|name| project.path(name).is_file()) {
        // On Windows and macOS, `Makefile` is also `makefile`.
        if !found.iter().any(|it| it.eq_ignore_ascii_case(&name)) {
            found.push(name);
        }
    }
    found
}

impl ScriptFile {
    /// Reads the text of the file at `path`, which may be an old text.
    pub(crate) fn parse(path: &str, text: &str) -> Result<Self, Broken> {
        let Some((_, _, read)) = row(path) else {
            return Err(Broken::bug(format!("`{path}` keeps no scripts")));
        };
        read(&text.replace("\r\n", "\n")).map_err(|error| document::unreadable(path, error))
    }

    /// Reads the text of a GitHub workflow. Nobody starts its steps by name, so it is no
    /// [script file](is_script_file).
    pub(super) fn parse_workflow(path: &str, text: &str) -> Result<Self, Broken> {
        git_hooks::workflow(text).map_err(|error| document::unreadable(path, error))
    }

    /// `None` if there is no such file.
    pub(crate) fn read(project: &Project, path: &str) -> Result<Option<Self>, Broken> {
        match document::read(project, path)? {
            Some(text) => Self::parse(path, &text).map(Some),
            None => Ok(None),
        }
    }

    /// All that a runner finds in one folder. `None` if it has no file there.
    pub(crate) fn in_folder(
        project: &Project,
        folder: &str,
        runner: TaskRunner,
    ) -> Result<Option<Self>, Broken> {
        let mut all: Option<Self> = None;
        for name in file_names(runner) {
            let Some(file) = Self::read(project, &paths::join(folder, name))? else {
                continue;
            };
            let all = all.get_or_insert_default();
            all.is_open_ended |= file.is_open_ended;
            for script in file.scripts {
                // Where letter case does not count, `Makefile` and `makefile` are one file.
                if script.runner == runner && !all.scripts.contains(&script) {
                    all.scripts.push(script);
                }
            }
        }
        if runner == TaskRunner::Mise {
            for script in task_files::mise_file_tasks(project, folder)? {
                all.get_or_insert_default().scripts.push(script);
            }
        }
        Ok(all)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&NamedScript> {
        self.scripts.iter().find(|script| script.name == name)
    }

    fn closed(scripts: Vec<NamedScript>) -> Self {
        Self {
            scripts,
            is_open_ended: false,
        }
    }
}

impl NamedScript {
    fn new(runner: TaskRunner, name: &str, text: impl Into<String>) -> Self {
        Self {
            runner,
            name: name.to_owned(),
            text: text.into(),
            is_default: false,
            only: Vec::new(),
            excluded: Vec::new(),
            source: None,
        }
    }

    /// The script's own commands, when it runs in a folder of the project with these arguments.
    pub(crate) fn split(&self, project: &Project, folder: &str, arguments: &[Arg]) -> Script {
        use TaskRunner as R;
        let mut text = self.text.trim_end().to_owned();
        let appends_arguments = matches!(
            self.runner,
            R::Package | R::Deno | R::Composer | R::Mise | R::Poe | R::Pdm | R::Hatch
        );
        if appends_arguments && !arguments.is_empty() && !self.places_arguments() {
            text.push_str(" \"$@\"");
        }
        let start = ScriptStart::new(project, folder, &self.name, arguments);
        programs::parse_script(&text, &start)
    }

    fn places_arguments(&self) -> bool {
        self.text.contains("$@") || self.text.contains("${@")
    }
}

/// What a script finds around it. Of variables it knows none: they differ from one run to the next.
struct ScriptStart {
    directory: String,
    root: String,
    parameters: Vec<Arg>,
}

impl ScriptStart {
    fn new(project: &Project, folder: &str, name: &str, arguments: &[Arg]) -> Self {
        // Origins point into the calls of another script.
        let arguments = arguments.iter().map(|it| Arg::new(it.text.as_str()));
        Self {
            directory: paths::slashed(&project.path(folder)),
            root: paths::slashed(&project.root),
            parameters: [Arg::new(name)].into_iter().chain(arguments).collect(),
        }
    }
}

impl Surroundings for ScriptStart {
    fn directory(&self) -> String {
        self.directory.clone()
    }

    fn root(&self) -> String {
        self.root.clone()
    }

    fn variable(&self, _: &str) -> Option<String> {
        None
    }

    fn is_directory(&self, _: &str) -> bool {
        true
    }

    fn parameters(&self) -> &[Arg] {
        &self.parameters
    }
}
