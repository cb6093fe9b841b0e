//! Programs that start a project's own scripts by name, and which scripts a call asks them for.

use crate::shell::{Arg, Call, Options, after_words, listed};

/// Whose scripts are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TaskRunner {
    /// The scripts of `package.json`, whichever package manager starts them.
    Package,
    Deno,
    Make,
    Just,
    /// go-task, and taskipy, whose program has the same name.
    Task,
    Mise,
    Tox,
    Nox,
    Poe,
    Pdm,
    Hatch,
    Composer,
    Rake,
    Maven,
    Gradle,
    PreCommit,
    Lefthook,
}

/// The packages of a workspace in which a script is to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum PackageChoice {
    Nearest,
    All,
    /// By name, by folder or by a wildcard for either.
    Matching(Vec<String>),
}

/// What a call asks of a task runner.
#[derive(Clone, Debug)]
pub(crate) struct TaskRequest {
    pub runner: TaskRunner,
    /// They may hold `*`. With none, the runner does what it does by default.
    pub names: Vec<String>,
    /// What it passes on to the scripts.
    pub arguments: Vec<Arg>,
    /// The folder or the file in which it is told to look, from the call's directory.
    pub place: Option<String>,
    pub packages: PackageChoice,
}

const NPM_VALUED: &str = "-w --workspace --prefix -C --loglevel";
const PNPM_VALUED: &str = "-F --filter -C --dir --cwd --reporter --workspace-concurrency \
                           --include --exclude --from -j --jobs";
const FOLDER_OPTIONS: &str = "--prefix -C --dir --cwd";
const PACKAGE_OPTIONS: &str = "--workspace -F --filter --scope --include --projects";
const EVERY_PACKAGE: &str = "--workspaces -r --recursive";
/// Without `run`, these words mean the package manager's own commands.
const MANAGER_COMMANDS: &str = "add audit cache ci config create dedupe dlx exec fetch import info \
                                init install i link list ls outdated pack patch prune publish \
                                rebuild remove rm store uninstall unlink up update upgrade version \
                                why x";
const COMPOSER_COMMANDS: &str = "audit config create-project dump-autoload exec init install \
                                 outdated remove require show update validate why";

/// The options of a runner whose operands are the names of tasks.
struct Syntax {
    valued: &'static str,
    /// Those that name its folder or its file.
    place: &'static str,
    /// Those with which it runs nothing.
    idle: &'static str,
}

#[rustfmt::skip]
const fn syntax(runner: TaskRunner) -> Syntax {
    let (valued, place, idle) = match runner {
        TaskRunner::Make => ("-C -f -I -o -W -j? --directory --file", "-C -f --directory --file",
            "-n -q -v --dry-run --just-print"),
        TaskRunner::Just => ("-f -d --justfile --working-directory", "-f --justfile",
            "-n -l -s --dry-run --list --summary --show --fmt --dump"),
        TaskRunner::Task => ("-d -t --dir --taskfile", "-d -t --dir --taskfile",
            "-n -l -a --dry --list --list-all"),
        TaskRunner::Mise => ("-C -j -E --cd --jobs --env", "-C --cd", "-n --dry-run"),
        TaskRunner::Tox => ("-e -c -p? --conf", "-c --conf", "-l -a --notest --listenvs"),
        TaskRunner::Nox => ("-f -p -k -t --noxfile --python --tags", "-f --noxfile", "-l --list"),
        TaskRunner::Composer => ("-d --working-dir", "-d --working-dir", "-l --list"),
        TaskRunner::Rake => ("-f -C --rakefile", "-f -C --rakefile", "-T -n -P --tasks --dry-run"),
        TaskRunner::Maven => ("-f -pl -P -T -s -D --projects", "-f", "-v"),
        TaskRunner::Gradle => ("-p -x -P -D --project-dir --tests", "-p --project-dir", "-m"),
        TaskRunner::PreCommit => ("-c --config --hook-stage --from-ref --to-ref --files", "", ""),
        _ => ("-C -e --cwd --env", "-C --cwd", ""),
    };
    Syntax { valued, place, idle }
}

impl TaskRequest {
    pub(crate) fn from_call(call: &Call) -> Option<Self> {
        use TaskRunner as R;
        let args = call.args.as_slice();
        match call.program.as_str() {
            "npm" => npm(args),
            "bun" if after_words(args, "test|build").is_some() => None,
            "pnpm" | "yarn" | "bun" => pnpm(args),
            "node" => one_task(R::Package, after_words(args, "--run")?),
            "run-s" | "run-p" | "npm-run-all" | "npm-run-all2" => Some(sequence(args)),
            "turbo" | "lerna" => every_package(after_words(args, "run").unwrap_or(args)),
            "nx" => nx(args),
            "deno" => one_task(R::Deno, after_words(args, "task")?),
            "make" | "gmake" => many_tasks(R::Make, args),
            "just" => just(args),
            "task" => many_tasks(R::Task, args),
            "mise" => one_task(R::Mise, after_words(args, "run|r").unwrap_or(args)),
            "tox" => tox(args),
            "nox" => many_tasks(R::Nox, args),
            "poe" => one_task(R::Poe, args),
            "pdm" => one_task(R::Pdm, after_words(args, "run")?),
            "hatch" => one_task(R::Hatch, after_words(args, "run")?),
            "composer" => composer(args),
            "rake" => many_tasks(R::Rake, args),
            "mvn" | "mvnw" => many_tasks(R::Maven, args),
            "gradle" | "gradlew" => many_tasks(R::Gradle, args),
            "pre-commit" | "prek" => many_tasks(R::PreCommit, after_words(args, "run")?),
            _ => None,
        }
    }

    fn new(runner: TaskRunner, names: Vec<String>) -> Self {
        Self {
            runner,
            names,
            arguments: Vec::new(),
            place: None,
            packages: PackageChoice::Nearest,
        }
    }

    fn passing(mut self, arguments: &[Arg]) -> Self {
        self.arguments = match arguments.split_first() {
            Some((dashes, rest)) if dashes.text == "--" => rest.to_vec(),
            _ => arguments.to_vec(),
        };
        self
    }

    /// Takes in the options by which Node's package managers pick a folder or packages.
    fn choose_packages(&mut self, options: &Options) {
        if let Some(folder) = options.value(FOLDER_OPTIONS) {
            self.place = Some(folder.text.clone());
        }
        let named = options.values(PACKAGE_OPTIONS).chain(options.values("-w"));
        let named: Vec<String> = named.map(|arg| arg.text.clone()).collect();
        if !named.is_empty() {
            self.packages = PackageChoice::Matching(named);
        } else if options.has(EVERY_PACKAGE) {
            self.packages = PackageChoice::All;
        }
    }
}

/// The arguments before `--`, and those after it.
fn split_at_dashes(args: &[Arg]) -> (&[Arg], &[Arg]) {
    let dashes = args.iter().position(|arg| arg.text == "--");
    args.split_at(dashes.unwrap_or(args.len()))
}

/// The operands that can be names: no `NAME=value`, and no count as in `-j 4`.
fn task_names(options: &Options) -> Vec<String> {
    let words = options.operands.iter().map(|arg| arg.text.clone());
    words
        .filter(|word| !word.contains('=') && !word.chars().all(|c| c.is_ascii_digit()))
        .collect()
}

/// `make lint test`
fn many_tasks(runner: TaskRunner, args: &[Arg]) -> Option<TaskRequest> {
    let syntax = syntax(runner);
    let (own, passed) = split_at_dashes(args);
    let options = Options::posix(own, syntax.valued);
    if options.has(syntax.idle) {
        return None;
    }
    let mut request = TaskRequest::new(runner, task_names(&options)).passing(passed);
    request.place = options.value(syntax.place).map(|arg| arg.text.clone());
    Some(request)
}

/// `mise run test --quick`
fn one_task(runner: TaskRunner, args: &[Arg]) -> Option<TaskRequest> {
    let syntax = syntax(runner);
    let (options, words) = Options::leading(args, syntax.valued);
    let (name, passed) = words.split_first()?;
    if options.has(syntax.idle) {
        return None;
    }
    let mut request = TaskRequest::new(runner, vec![name.text.clone()]).passing(passed);
    request.place = options.value(syntax.place).map(|arg| arg.text.clone());
    Some(request)
}

/// What follows a recipe is its arguments, or else more recipes: only the justfile can tell.
fn just(args: &[Arg]) -> Option<TaskRequest> {
    let (_, words) = Options::leading(args, syntax(TaskRunner::Just).valued);
    let passed = words.get(1..).unwrap_or(&[]);
    let recipes = passed.iter().take_while(|arg| !arg.text.starts_with('-'));
    let own = &args[..args.len() - passed.len() + recipes.count()];
    Some(many_tasks(TaskRunner::Just, own)?.passing(passed))
}

fn tox(args: &[Arg]) -> Option<TaskRequest> {
    const RUNS: &str = "run|r|run-parallel|p";
    let args = after_words(args, RUNS).unwrap_or(args);
    let mut request = many_tasks(TaskRunner::Tox, args)?;
    // Any other subcommand, such as `list` or `config`, runs no environment.
    if !request.names.is_empty() {
        return None;
    }
    let options = Options::posix(split_at_dashes(args).0, syntax(TaskRunner::Tox).valued);
    let names = options.values("-e").flat_map(|list| list.text.split(','));
    request.names = names.map(str::to_owned).collect();
    Some(request)
}

fn composer(args: &[Arg]) -> Option<TaskRequest> {
    if let Some(rest) = after_words(args, "run|run-script") {
        return one_task(TaskRunner::Composer, rest);
    }
    let request = one_task(TaskRunner::Composer, args)?;
    let is_own_command = listed(COMPOSER_COMMANDS, &request.names[0]);
    (!is_own_command).then_some(request)
}

/// npm reads its own options wherever they stand, up to `--`.
fn npm(args: &[Arg]) -> Option<TaskRequest> {
    let options = Options::posix(args, NPM_VALUED);
    let (name, passed) = match options.operand(0) {
        "run" | "run-script" => (options.operands.get(1)?.text.as_str(), 2),
        "test" | "t" => ("test", 1),
        "start" => ("start", 1),
        _ => return None,
    };
    let mut request = TaskRequest::new(TaskRunner::Package, vec![name.to_owned()]);
    let passed = options.operands.iter().skip(passed);
    request.arguments = passed.map(|arg| (*arg).clone()).collect();
    request.choose_packages(&options);
    if args.iter().any(|arg| arg.text == "-ws") {
        request.packages = PackageChoice::All;
    }
    Some(request)
}

/// pnpm, Yarn and Bun pass on all that follows the script's name.
fn pnpm(mut args: &[Arg]) -> Option<TaskRequest> {
    let mut request = TaskRequest::new(TaskRunner::Package, Vec::new());
    let mut is_script = false;
    loop {
        let (options, words) = Options::leading(args, PNPM_VALUED);
        request.choose_packages(&options);
        let (word, rest) = words.split_first()?;
        args = rest;
        match word.text.as_str() {
            name if is_script => request.names.push(as_wildcard(name)),
            "run" | "run-script" => is_script = true,
            "workspaces" | "foreach" | "recursive" => request.packages = PackageChoice::All,
            "workspace" => {
                let package = args.split_off_first()?;
                request.packages = PackageChoice::Matching(vec![package.text.clone()]);
            }
            "t" => request.names.push("test".to_owned()),
            command if listed(MANAGER_COMMANDS, command) => return None,
            name => request.names.push(as_wildcard(name)),
        }
        if !request.names.is_empty() {
            return Some(request.passing(args));
        }
    }
}

/// pnpm picks scripts by a regular expression between slashes. `/^lint:.+/` becomes `lint:*`.
fn as_wildcard(name: &str) -> String {
    let Some(pattern) = name.strip_prefix('/').and_then(|it| it.strip_suffix('/')) else {
        return name.to_owned();
    };
    let anywhere = if pattern.starts_with('^') { "" } else { "*" };
    let mut pieces = pattern
        .trim_start_matches('^')
        .split(['.', '(', '[', '\\', '$']);
    format!("{anywhere}{}*", pieces.next().unwrap_or(""))
}

/// `run-s lint:* "build -- --watch"`
fn sequence(args: &[Arg]) -> TaskRequest {
    let options = Options::posix(split_at_dashes(args).0, "--max-parallel --npm-path");
    let mut request = TaskRequest::new(TaskRunner::Package, Vec::new());
    for operand in options.operands {
        let mut words = operand.text.split_whitespace();
        request.names.extend(words.next().map(str::to_owned));
        let passed = words.filter(|word| *word != "--");
        request.arguments.extend(passed.map(Arg::new));
    }
    request
}

/// `turbo run lint test --filter web`
fn every_package(args: &[Arg]) -> Option<TaskRequest> {
    let (own, passed) = split_at_dashes(args);
    let options = Options::posix(own, "-F --filter --scope --concurrency --cache-dir");
    let names = task_names(&options);
    if listed(MANAGER_COMMANDS, names.first()?) {
        return None;
    }
    let mut request = TaskRequest::new(TaskRunner::Package, names).passing(passed);
    request.packages = PackageChoice::All;
    request.choose_packages(&options);
    Some(request)
}

/// `nx test web`, `nx run web:test`, `nx affected --targets=lint,test`
fn nx(args: &[Arg]) -> Option<TaskRequest> {
    const TARGETS: &str = "-t --target --targets";
    const VALUED: &str = "-t --target --targets -p --projects --exclude --base --head";
    let options = Options::posix(args, VALUED);
    let mut request = TaskRequest::new(TaskRunner::Package, Vec::new());
    let (target, package) = match options.operand(0) {
        "" => return None,
        "run-many" | "affected" => {
            // More targets may follow the first, as operands.
            let more = options.operands[1..].iter().copied();
            let lists = options.values(TARGETS).chain(more);
            let targets = lists.flat_map(|list| list.text.split(','));
            request.names = targets.map(str::to_owned).collect();
            request.packages = PackageChoice::All;
            return Some(request);
        }
        "run" => {
            let (package, target) = options.operand(1).split_once(':')?;
            (target, package)
        }
        target => (target, options.operand(1)),
    };
    request.names.push(target.to_owned());
    if !package.is_empty() {
        request.packages = PackageChoice::Matching(vec![package.to_owned()]);
    }
    Some(request)
}

/// The commands that `concurrently` is given, with its shorthand `npm:lint` spelt out.
pub(super) fn concurrent_commands(call: &Call) -> Vec<String> {
    const VALUED: &str =
        "-n --names -c --prefix-colors -p --prefix -m --max-processes -s --success";
    if !call.is("concurrently") && !call.is("conc") {
        return Vec::new();
    }
    let mut commands = Vec::new();
    for operand in Options::posix(&call.args, VALUED).operands {
        commands.push(match operand.text.split_once(':') {
            Some((manager @ ("npm" | "pnpm" | "yarn" | "bun"), script)) => {
                format!("{manager} run {script}")
            }
            _ => operand.text.clone(),
        });
    }
    commands
}
