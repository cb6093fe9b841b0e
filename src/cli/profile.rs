//! `hookd profile`

use super::{Exit, Usage, output};
use crate::check::gate;
use crate::host::register::exclude;
use crate::policy::sources::{LOCAL_FILE, PROJECT_FILE};
use crate::policy::{self, Policy, Trust};
use crate::project::Project;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// `minimal`, `standard`, `strict`, or a profile of your own
    name: Option<String>,
    /// Set it for yourself alone, in .hookd/local.toml
    #[arg(long, requires = "name")]
    local: bool,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        if let Some(name) = &self.name {
            set(&project, name, self.local)?;
        } else {
            let policy = Policy::load(&project, Trust::given());
            policy.problems.iter().for_each(output::warning);
            output::line(output::safe(&policy.profile));
        }
        Ok(Exit::Fine)
    }
}

/// Sets the profile in the project's config, or its local one, and says so. An unknown name is a
/// usage error.
pub(crate) fn set(project: &Project, name: &str, local: bool) -> anyhow::Result<()> {
    let name = Policy::load(project, Trust::given())
        .profile_named(name)
        .map_err(Usage)?;
    let file = if local { LOCAL_FILE } else { PROJECT_FILE };
    policy::edit::set_profile(&project.path(file), &name)?;
    exclude::set(project, LOCAL_FILE, true)?;
    output::line(output::safe(format_args!(
        "The profile is now `{name}`, in {file}"
    )));

    let policy = Policy::load(project, Trust::given());
    policy.problems.iter().for_each(output::warning);
    if let Some(source) = policy
        .profile_source
        .as_ref()
        .filter(|_| policy.profile != name)
    {
        output::warning(format_args!(
            "{source} overrides it here, with `{}`",
            policy.profile
        ));
    }
    if policy.hook("gate").is_some_and(|gate| gate.active) {
        match gate::describe(project, &policy) {
            Ok(lines) => lines
                .iter()
                .for_each(|line| output::line(output::safe(line))),
            Err(broken) => output::warning(format_args!("the gate cannot run: {broken}")),
        }
    }
    Ok(())
}
