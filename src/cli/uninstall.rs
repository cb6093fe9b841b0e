//! `hookd uninstall`

use super::init::{ScopeFlags, accept_settings, host_parser, say};
use super::{Exit, output};
use crate::base::text;
use crate::host::{self, Scope, register};
use crate::hosts::Host;
use crate::project::Project;
use crate::tool;
use crate::{rules, selftest};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The agent to remove hookd from; repeat it for several [default: all]
    #[arg(long = "host", value_name = "HOST", value_parser = host_parser())]
    #[arg(value_delimiter = ',', ignore_case = true)]
    hosts: Vec<Host>,
    #[command(flatten)]
    scope: ScopeFlags,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        let scope = self.scope.scope();
        match tool::stop_workers((scope != Scope::User).then_some(&project)) {
            Ok(0) => {}
            Ok(stopped) => say(format_args!(
                "Stopped {}",
                text::count(stopped, "ESLint worker")
            )),
            Err(error) => output::warning(format!(
                "the ESLint workers were not stopped, and will end when idle: {error}"
            )),
        }
        if let Err(broken) = selftest::clear_leftovers(&project) {
            output::warning(format_args!(
                "the canaries of a selftest that was killed may be left: {broken}"
            ));
        }
        let changes = register::remove(&project, &self.hosts, scope);
        if changes.is_empty() {
            say(format_args!(
                "hookd has no {} registration to remove",
                scope.id()
            ));
        }
        // One file that cannot be edited does not keep hookd in the others.
        let mut exit = Exit::Fine;
        for change in changes {
            match change.and_then(|change| change.apply(&project).map(|_| change)) {
                Ok(change) => say(format_args!("Removed hookd from `{}`", change.name)),
                Err(error) => {
                    output::error(&error);
                    exit = Exit::CouldNotRun;
                }
            }
        }
        accept_settings(&project);
        say_what_is_left(&project, scope);
        Ok(exit)
    }
}

fn say_what_is_left(project: &Project, removed: Scope) {
    for scope in Scope::ALL.into_iter().filter(|&scope| scope != removed) {
        // A file that cannot be edited is reported when its own scope is removed.
        for change in register::remove(project, &[], scope).into_iter().flatten() {
            say(format_args!(
                "It is still in `{}`: remove that with `hookd uninstall{}`",
                change.name,
                scope.flag()
            ));
        }
    }
    let surveys = host::survey(project, &project.root);
    for id in surveys.iter().filter_map(|survey| survey.plugin.as_ref()) {
        say(format_args!(
            "It is still a plugin of Claude Code: remove that with `claude plugin uninstall {id}`"
        ));
    }
    if surveys.is_empty() {
        for name in rules::files_that_call_for_hookd(project) {
            say(format_args!(
                "`{name}` still tells agents to use hookd: edit the part between its `hookd:begin` \
                 and `hookd:end` lines"
            ));
        }
    }
}
