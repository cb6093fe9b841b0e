//! `hookd init`

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Exit, Usage, output, profile, selftest};
use crate::check::guard;
use crate::event::Host;
use crate::host::register::{self, Change, Program};
use crate::host::{self, Scope};
use crate::policy::{Policy, Trust, trust};
use crate::project::Project;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The agent to register with; repeat it for several [default: claude]
    #[arg(long = "host", value_name = "HOST", value_parser = host_parser(), value_delimiter = ',', ignore_case = true)]
    hosts: Vec<Host>,
    /// Also set this repository's profile
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    #[command(flatten)]
    scope: ScopeFlags,
    /// Show the change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Register without proving that it works
    #[arg(long)]
    no_selftest: bool,
}

#[derive(clap::Args)]
#[group(multiple = false)]
pub(crate) struct ScopeFlags {
    /// In the settings that the team commits, which name `hookd` from PATH
    #[arg(long)]
    shared: bool,
    /// In your own settings for every repository
    #[arg(long)]
    user: bool,
}

impl ScopeFlags {
    pub(crate) fn scope(&self) -> Scope {
        match (self.shared, self.user) {
            (true, _) => Scope::Shared,
            (_, true) => Scope::User,
            _ => Scope::Local,
        }
    }
}

pub(crate) fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.map(Host::id)).try_map(|id| {
        Host::ALL
            .into_iter()
            .find(|host| host.id().eq_ignore_ascii_case(&id))
            .ok_or("no such host")
    })
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        let scope = self.scope.scope();
        let hosts = if self.hosts.is_empty() {
            &[Host::Claude]
        } else {
            self.hosts.as_slice()
        };
        let program = Program::locate()?;
        let changes = register::add(&project, hosts, scope, &program)?;
        let names_a_path = changes.iter().any(|change| change.scope != Scope::Shared);
        if scope != Scope::User && register::is_empty_folder(&project)? {
            output::warning(
                "this folder is empty, and scaffolders refuse or wipe a folder with files in \
                 it\nhint: Scaffold first: run `hookd uninstall`, create the project, then run \
                 `hookd init` again.",
            );
        }
        if self.dry_run {
            self.preview(
                &project,
                &changes,
                program
                    .copy_of
                    .is_some()
                    .then_some(&program)
                    .filter(|_| names_a_path),
            )?;
            return Ok(Exit::Fine);
        }

        if let Some(name) = &self.profile {
            profile::set(&project, name, false)?;
        }
        if let (Some(source), true) = (&program.copy_of, names_a_path) {
            program.install()?;
            let from = source.display();
            let to = program.path.display();
            say(format_args!(
                "Copied hookd to `{to}`, since `{from}` may not last. After an upgrade, run \
                 `hookd init` again."
            ));
        }
        for change in &changes {
            let excluded = change.apply(&project)?;
            report(change, scope, excluded);
        }
        accept_settings(&project);
        if let Err(error) = trust::grant(&project) {
            output::warning(format_args!(
                "trust could not be recorded, so no linter will run: {error}\nhint: Put that \
                 right, then run `hookd trust`."
            ));
        }
        if scope == Scope::User {
            say(
                "The built-in checks now run in every repository. To let another's linters run \
                 too, run `hookd trust` in it.",
            );
        }

        let surveys = host::survey(&project, &std::env::current_dir()?);
        for (host, sign) in host::unregistered(&project, &surveys) {
            say(format_args!(
                "`{sign}` suggests that {} works here too: add it with `{}`",
                host.title(),
                scope.init(host)
            ));
        }
        if self.no_selftest {
            surveys
                .iter()
                .flat_map(|survey| survey.faults.iter().chain(&survey.warnings))
                .for_each(output::warning);
            say("Nothing is proven yet: run `hookd selftest`.");
            return Ok(Exit::Fine);
        }
        selftest::run_and_print(&project)
    }

    fn preview(
        &self,
        project: &Project,
        changes: &[Change],
        copy: Option<&Program>,
    ) -> anyhow::Result<()> {
        if let Some(name) = &self.profile {
            let profiles = Policy::load(project, Trust::given()).profiles;
            if !profiles
                .iter()
                .any(|profile| profile.eq_ignore_ascii_case(name))
            {
                return Err(Usage(format!(
                    "there is no profile `{name}`: choose from {}",
                    profiles.join(", ")
                ))
                .into());
            }
            say(format_args!("Would set the profile to `{name}`"));
        }
        if let Some(program) = copy {
            say(format_args!(
                "Would copy hookd to `{}`",
                program.path.display()
            ));
        }
        for change in changes {
            if change.changes_nothing() {
                say(format_args!("`{}` is up to date", change.name));
            }
            show(change);
        }
        say("Nothing was written.");
        Ok(())
    }
}

fn report(change: &Change, asked: Scope, excluded: bool) {
    let title = change.host.title();
    let name = &change.name;
    let verb = if change.changes_nothing() {
        "Already registered"
    } else {
        "Registered"
    };
    let git = match change.scope {
        Scope::Shared if !change.changes_nothing() => ": commit it for your team",
        _ if excluded && !change.is_tracked => ", kept out of git by `.git/info/exclude`",
        _ => "",
    };
    say(format_args!("{verb} with {title} in `{name}`{git}"));
    if change.scope != asked {
        say(format_args!(
            "That file is the team's, so it names `hookd` from PATH. For yourself alone, use `{}`.",
            Scope::User.init(change.host)
        ));
    } else if change.is_tracked {
        output::warning(format_args!(
            "git tracks `{name}`, which now names a path on this machine\nhint: Run `git rm \
             --cached {name}` before you commit."
        ));
    }
}

/// Tells `tamper` that the change is the person's, so that a running session takes it up.
pub(crate) fn accept_settings(project: &Project) {
    if let Err(broken) = guard::accept_settings(project) {
        output::warning(format_args!(
            "an agent that is running may need a restart to see this change: {broken}"
        ));
    }
}

pub(crate) fn say(text: impl std::fmt::Display) {
    output::line(output::safe(text));
}

/// Prints a change as a diff.
fn show(change: &Change) {
    for line in change.diff().lines() {
        output::line(match line.as_bytes().first() {
            Some(b'+') => output::paint(output::GOOD, line),
            Some(b'-') => output::paint(output::BAD, line),
            _ => output::safe(line),
        });
    }
}
