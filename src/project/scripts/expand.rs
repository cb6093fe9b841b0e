//! What a command really runs: `npm test`, `make check` and `./scripts/test.sh` are followed into
//! the project's own files, and so is whatever those start in turn. Nothing is run.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::shell_text::is_shell_shebang;
use super::{ScriptFile, ScriptStart, select};
use crate::base::{files, paths, text};
use crate::outcome::{Broken, BrokenKind};
use crate::project::ecosystem::Ecosystem;
use crate::project::packages::Packages;
use crate::project::programs::{self, PackageChoice, TaskRequest, TaskRunner};
use crate::project::{Project, document, kind};
use crate::shell::{Arg, Call, Script};

/// A workspace of a thousand packages comes to some thousands.
const MOST_CALLS: usize = 100_000;
/// Scripts that start each other go some five deep.
const MOST_NESTED_SCRIPTS: usize = 32;

/// Follows commands in one project, and keeps the files that it has read.
pub(crate) struct Expander<'a> {
    project: &'a Project,
    files: HashMap<(String, TaskRunner), Option<Rc<ScriptFile>>>,
    packages: Option<Packages>,
}

#[derive(Debug, Default)]
pub(crate) struct Expansion {
    /// The programs that would start, in order. A script that was not found stays as its call.
    pub calls: Vec<Call>,
    /// The calls that were replaced by what they run.
    pub followed: Vec<Call>,
    /// Some script was not read to its end, so `calls` may be incomplete.
    pub has_gap: bool,
}

/// One start of a script or of a file.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Start {
    folder: String,
    /// `None` for a file.
    runner: Option<TaskRunner>,
    name: String,
}

#[derive(Default)]
struct Progress {
    expansion: Expansion,
    /// The scripts that are being followed, the outermost first.
    under_way: Vec<Start>,
    /// With their arguments. What two scripts both need is listed once.
    done: HashSet<(Start, Vec<String>)>,
}

/// What a call starts, of the project's own.
#[derive(Default)]
struct Found {
    scripts: Vec<(Start, Script)>,
    arguments: Vec<String>,
    /// It may also start what is defined somewhere else.
    is_partial: bool,
}

impl<'a> Expander<'a> {
    pub(crate) fn new(project: &'a Project) -> Self {
        Self {
            project,
            files: HashMap::new(),
            packages: None,
        }
    }

    /// A call's directory may be absolute, or given from the project's root.
    pub(crate) fn expand(&mut self, calls: &[Call]) -> Result<Expansion, Broken> {
        let mut progress = Progress::default();
        for call in calls {
            self.follow(call.clone(), &mut progress)?;
        }
        Ok(progress.expansion)
    }

    fn follow(&mut self, call: Call, progress: &mut Progress) -> Result<(), Broken> {
        let count = progress.expansion.calls.len() + progress.expansion.followed.len();
        if count > MOST_CALLS || progress.under_way.len() > MOST_NESTED_SCRIPTS {
            return Err(too_large());
        }
        let found = self.find(&call, &progress.under_way)?;
        if found.scripts.is_empty() {
            progress.expansion.calls.push(call);
            return Ok(());
        }
        let first = progress.expansion.calls.len();
        progress.expansion.followed.push(call.clone());
        for (start, script) in found.scripts {
            let is_circle = progress.under_way.contains(&start);
            if is_circle
                || !progress
                    .done
                    .insert((start.clone(), found.arguments.clone()))
            {
                continue;
            }
            progress.expansion.has_gap |= script.gap.is_some();
            progress.under_way.push(start);
            for mut inner in script.calls {
                inner.is_conditional |= call.is_conditional;
                inner.is_substituted |= call.is_substituted;
                self.follow(inner, progress)?;
            }
            progress.under_way.pop();
        }
        if found.is_partial {
            progress.expansion.calls.push(call);
        } else if let Some(last) = progress.expansion.calls[first..].last_mut() {
            last.followed_by = call.followed_by;
        }
        Ok(())
    }

    fn find(&mut self, call: &Call, under_way: &[Start]) -> Result<Found, Broken> {
        if call.remote {
            return Ok(Found::default());
        }
        // `yarn tsc` and `pdm run test` were read as programs, but a script of that name comes
        // first. Inside that script, the name means the program.
        if let Some(launcher) = call.started_by.as_deref()
            && let Some(request) = TaskRequest::from_call(launcher)
            && request.names == [call.typed.as_str()]
        {
            let found = self.find_scripts(launcher, &request)?;
            if found.scripts.iter().any(|(it, _)| !under_way.contains(it)) {
                return Ok(found);
            }
        }
        match TaskRequest::from_call(call) {
            Some(request) => self.find_scripts(call, &request),
            None => self.find_shell_file(call),
        }
    }

    /// The name in the project of a path that a call gives. `None` if it is unknown or outside.
    fn locate(&self, call: &Call, path: &str) -> Option<String> {
        let path = call.path(path);
        if !Arg::new(path.as_str()).is_known() {
            return None;
        }
        let path = self.project.root.join(paths::native(&path));
        self.project.relative(&paths::real(&path))
    }

    fn find_shell_file(&self, call: &Call) -> Result<Found, Broken> {
        let mut found = Found::default();
        let Some((file, arguments)) = programs::script_file(call) else {
            return Ok(found);
        };
        let Some(name) = self.locate(call, file) else {
            return Ok(found);
        };
        let Some(folder) = self.locate(call, ".") else {
            return Ok(found);
        };
        // What a package installs is a tool of its own, even if it is a shell script.
        if kind::is_foreign(&name) || !self.is_shell_file(&name)? {
            return Ok(found);
        }
        let text = document::read(self.project, &name)?.unwrap_or_default();
        let text = text
            .replace("${BASH_SOURCE[0]}", "$0")
            .replace("$BASH_SOURCE", "$0");
        let path = paths::slashed(&self.project.path(&name));
        let surroundings = ScriptStart::new(self.project, &folder, &path, arguments);
        let start = Start {
            folder,
            runner: None,
            name,
        };
        found
            .scripts
            .push((start, programs::parse_script(&text, &surroundings)));
        found.arguments = arguments.iter().map(Arg::display).collect();
        Ok(found)
    }

    fn is_shell_file(&self, name: &str) -> Result<bool, Broken> {
        /// The kernel reads no more of a `#!` line.
        const SHEBANG_LENGTH: u64 = 256;
        let path = self.project.path(name);
        if !path.is_file() {
            return Ok(false);
        }
        if paths::extension(name) == "sh" {
            return Ok(true);
        }
        let start = files::read_start(&path, SHEBANG_LENGTH)?.unwrap_or_default();
        Ok(is_shell_shebang(&text::decode(&start)))
    }

    fn find_scripts(&mut self, call: &Call, request: &TaskRequest) -> Result<Found, Broken> {
        let mut found = Found {
            arguments: request.arguments.iter().map(Arg::display).collect(),
            ..Found::default()
        };
        for folder in self.folders(call, request)? {
            let Some(file) = self.script_file(&folder, request.runner)? else {
                continue;
            };
            let mut names = request.names.iter();
            found.is_partial |= file.is_open_ended && names.any(|name| file.get(name).is_none());
            for (script, arguments) in select::scripts(&file, request) {
                let start = Start {
                    folder: folder.clone(),
                    runner: Some(request.runner),
                    name: script.name.clone(),
                };
                let commands = script.split(self.project, &folder, arguments);
                found.scripts.push((start, commands));
            }
        }
        Ok(found)
    }

    /// The folders whose scripts a request is for.
    fn folders(&mut self, call: &Call, request: &TaskRequest) -> Result<Vec<String>, Broken> {
        let Some(mut start) = self.locate(call, request.place.as_deref().unwrap_or(".")) else {
            return Ok(Vec::new());
        };
        if self.project.path(&start).is_file() {
            // A file by another name, as in `make -f ci.mk`, is not read.
            if !super::is_script_file(&start) {
                return Ok(Vec::new());
            }
            start = paths::folder(&start).to_owned();
        }
        if request.packages != PackageChoice::Nearest {
            return self.members(&start, &request.packages);
        }
        if matches!(request.runner, TaskRunner::Make | TaskRunner::Nox) {
            return Ok(vec![start]);
        }
        // The other runners look upward for their file.
        for folder in paths::upward(&start) {
            if self.script_file(folder, request.runner)?.is_some() {
                return Ok(vec![folder.to_owned()]);
            }
        }
        Ok(Vec::new())
    }

    fn members(&mut self, start: &str, choice: &PackageChoice) -> Result<Vec<String>, Broken> {
        let packages = match &mut self.packages {
            Some(packages) => packages,
            none => {
                let files = self.project.files()?;
                none.insert(Packages::load(self.project, &files, Ecosystem::Node))
            }
        };
        let Some(here) = packages.holding(start) else {
            return Ok(Vec::new());
        };
        let top = packages.workspace_of(here).unwrap_or(here);
        let chosen = packages
            .members(top)
            .filter(|it| select::takes_member(choice, it));
        Ok(chosen.map(|member| member.folder.clone()).collect())
    }

    fn script_file(
        &mut self,
        folder: &str,
        runner: TaskRunner,
    ) -> Result<Option<Rc<ScriptFile>>, Broken> {
        let key = (folder.to_owned(), runner);
        if let Some(known) = self.files.get(&key) {
            return Ok(known.clone());
        }
        let file = ScriptFile::in_folder(self.project, folder, runner)?.map(Rc::new);
        self.files.insert(key, file.clone());
        Ok(file)
    }
}

fn too_large() -> Broken {
    let cause = format!(
        "the project's scripts start over {MOST_CALLS} commands, or each other over \
         {MOST_NESTED_SCRIPTS} deep"
    );
    Broken::new(
        BrokenKind::OverLimit,
        cause,
        "Name the command that checks, under `[gate]`.",
    )
}
