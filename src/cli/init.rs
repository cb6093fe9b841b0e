//! `hookd init`

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Exit, Usage, audit, output, profile, selftest};
use crate::check::guard;
use crate::host::register::{self, InGit, Program, SettingsChange};
use crate::host::version::{self, ClientAge};
use crate::host::{self, Scope};
use crate::hosts::Host;
use crate::outcome::Broken;
use crate::policy::{Policy, Trust, trust};
use crate::project::Project;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The agent to register with; repeat it for several [default: claude]
    #[arg(long = "host", value_name = "HOST", value_parser = host_parser())]
    #[arg(value_delimiter = ',', ignore_case = true)]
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
    PossibleValuesParser::new(Host::with_hooks().map(Host::id)).try_map(|id| {
        Host::with_hooks()
            .find(|host| host.id().eq_ignore_ascii_case(&id))
            .ok_or("no such host")
    })
}

impl Args {
    pub(crate) fn run(mut self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        let scope = self.scope.scope();
        if self.hosts.is_empty() {
            self.hosts.push(Host::Claude);
        }
        let mut program = Program::locate()?;
        let changes = register::add(&project, &self.hosts, scope, &program)?;
        let doubts = refuse_old_clients(&self.hosts)?;
        if changes.iter().all(|change| change.scope == Scope::Shared) {
            // Nothing names hookd by its path.
            program.copy_of = None;
        }
        if scope != Scope::User && register::is_empty_folder(&project)? {
            output::warning(
                "this folder is empty, and scaffolders refuse or wipe a folder with files in \
                 it\nhint: Scaffold first: run `hookd uninstall`, create the project, then run \
                 `hookd init` again.",
            );
        }
        if self.dry_run {
            self.preview(&project, &changes, &program)?;
            return Ok(Exit::Fine);
        }

        self.register(&project, &changes, &program)?;
        selftest::print_blind_spots(changes.iter().map(|change| change.host));
        let surveys = host::survey(&project, &std::env::current_dir()?);
        for (host, sign) in host::unregistered(&project, &surveys) {
            say(format_args!(
                "`{sign}` suggests that {} works here too: add it with `{}`",
                host.title(),
                scope.init(host)
            ));
        }
        audit::print_other_hooks(&project);
        if !self.no_selftest {
            return selftest::Args::default().run_in(&project);
        }
        for survey in &surveys {
            survey
                .faults()
                .iter()
                .chain(survey.warnings())
                .for_each(output::warning);
        }
        doubts.iter().for_each(output::warning);
        say("Nothing is proven yet: run `hookd selftest`.");
        Ok(Exit::Fine)
    }

    fn register(
        &self,
        project: &Project,
        changes: &[SettingsChange],
        program: &Program,
    ) -> anyhow::Result<()> {
        let scope = self.scope.scope();
        if let Some(name) = &self.profile {
            profile::set(project, name, false)?;
        }
        if let Some(source) = &program.copy_of {
            program.install()?;
            say(format_args!(
                "Copied hookd to `{}`, since `{}` may not last. After an upgrade, run `hookd init` \
                 again.",
                program.path.display(),
                source.display()
            ));
        }
        for change in changes {
            let newly_excluded = change.apply(project)?;
            report(project, change, scope, newly_excluded)?;
        }
        accept_settings(project);
        if let Err(error) = trust::grant(project) {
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
        Ok(())
    }

    fn preview(
        &self,
        project: &Project,
        changes: &[SettingsChange],
        program: &Program,
    ) -> anyhow::Result<()> {
        if let Some(name) = &self.profile {
            let profiles = Policy::load(project, Trust::given()).profiles;
            if !profiles
                .iter()
                .any(|profile| profile.eq_ignore_ascii_case(name))
            {
                let choices = profiles.join(", ");
                return Err(Usage(format!(
                    "there is no profile `{name}`: choose from {choices}"
                ))
                .into());
            }
            say(format_args!("Would set the profile to `{name}`"));
        }
        if program.copy_of.is_some() {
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

/// A registration would look alive under such a client, and can void the person's own settings.
/// Gives the lesser doubts about the rest.
fn refuse_old_clients(hosts: &[Host]) -> Result<Vec<Broken>, Broken> {
    let mut doubts = Vec::new();
    for &host in hosts {
        match version::client_age(host) {
            ClientAge::Fit => {}
            ClientAge::Doubtful(broken) => doubts.push(broken),
            ClientAge::TooOld(mut broken) => {
                broken.cause.push_str("; nothing was changed");
                return Err(broken);
            }
        }
    }
    Ok(doubts)
}

fn report(
    project: &Project,
    change: &SettingsChange,
    asked: Scope,
    newly_excluded: bool,
) -> Result<(), Broken> {
    let in_git = change.in_git(project)?;
    let verb = if change.changes_nothing() {
        "Already registered"
    } else {
        "Registered"
    };
    let next = match (change.scope, in_git) {
        (Scope::Shared, InGit::Tracked | InGit::Untracked) if !change.changes_nothing() => {
            ": commit it for your team"
        }
        (Scope::Local, InGit::Ignored) if newly_excluded => {
            ", kept out of git by `.git/info/exclude`"
        }
        _ => "",
    };
    say(format_args!(
        "{verb} with {} in `{}`{next}",
        change.host.title(),
        change.name
    ));
    if change.scope != asked {
        say(format_args!(
            "That file is the team's, so it names `hookd` from PATH. For yourself alone, use `{}`.",
            Scope::User.init(change.host)
        ));
    }
    let name = change.name_in_git(project);
    match (change.scope, in_git) {
        (Scope::Shared, InGit::Ignored) => output::warning(format_args!(
            "git ignores `{name}`, so no teammate gets it\nhint: Run `git add --force {name}`."
        )),
        (Scope::Local, InGit::Tracked) => output::warning(format_args!(
            "git tracks `{name}`, which now names a path on this machine\nhint: Run `git rm \
             --cached {name}` before you commit."
        )),
        (Scope::Local, InGit::Untracked) => output::warning(format_args!(
            "a `.gitignore` lets git see `{name}`, which names a path on this machine\nhint: Add \
             the file's name at the end of that `.gitignore`."
        )),
        _ => {}
    }
    Ok(())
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
fn show(change: &SettingsChange) {
    for line in change.diff().lines() {
        output::line(match line.as_bytes().first() {
            Some(b'+') => output::paint(output::GOOD, line),
            Some(b'-') => output::paint(output::BAD, line),
            _ => output::safe(line),
        });
    }
}
