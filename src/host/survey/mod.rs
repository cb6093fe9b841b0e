//! Reads hookd's registration as a host would, and names each way in which hookd would be absent
//! with nobody told.

mod coverage;

use std::path::Path;

use super::adapters::adapter;
use super::exchange::{BLOCKING_EXIT, Heard};
use super::load::load;
use super::loaded::{self, Loaded, Troubles};
use super::play::{self, Invocation, Start};
use super::scope::Scope;
use super::version::{self, ClientAge};
use crate::base::{dirs, files, paths, text};
use crate::event::{Event, Moment};
use crate::hosts::Host;
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;

/// How much of a command's output a message quotes.
const LONGEST_EXCERPT: usize = 300;
const MOST_WORK_TREES_LISTED: usize = 5;

/// How one host would find hookd, if it were started in one folder.
pub(crate) struct Survey {
    pub host: Host,
    /// Where hookd is registered, as a person would name the files.
    pub registered_in: Vec<String>,
    /// The id of hookd's plugin, if the host would load that.
    pub plugin: Option<String>,
    troubles: Troubles,
    loaded: Loaded,
}

/// One survey for each host whose settings name hookd, or seem meant to. Empty if hookd is
/// registered nowhere.
pub(crate) fn survey(project: &Project, cwd: &Path) -> Vec<Survey> {
    let cwd = paths::real(cwd);
    Host::with_hooks()
        .filter(|host| host.registrar() == *host)
        .filter_map(|host| Survey::take(host, project, &cwd))
        .collect()
}

/// The agents that this project shows signs of and that hookd is not registered with, each with its
/// sign.
pub(crate) fn unregistered(project: &Project, surveys: &[Survey]) -> Vec<(Host, &'static str)> {
    let mut covered: Vec<Host> = surveys
        .iter()
        .map(|survey| survey.host.registrar())
        .collect();
    let mut found = Vec::new();
    for host in Host::with_hooks() {
        if !covered.contains(&host.registrar())
            && let Some(sign) = host.sign_in(&project.root)
        {
            covered.push(host.registrar());
            found.push((host, sign));
        }
    }
    found
}

impl Survey {
    fn take(registrar: Host, project: &Project, cwd: &Path) -> Option<Self> {
        let mut loaded = load(registrar, project, cwd);
        let asked_for = loaded
            .own_handlers()
            .iter()
            .find_map(|(_, handler)| handler.via());
        if let Some(via) = asked_for
            && via.host != registrar
            && via.host.registrar() == registrar
        {
            loaded = load(via.host, project, cwd);
        }
        let mut survey = Self {
            host: loaded.host,
            registered_in: Vec::new(),
            plugin: None,
            troubles: Troubles::default(),
            loaded,
        };
        survey.check_files();
        survey.check_subfolders();
        if survey.registered_in.is_empty() {
            return None;
        }
        if !survey.loaded.own_handlers().is_empty() {
            coverage::check(&survey.loaded, &mut survey.troubles);
            survey.check_work_trees();
        }
        survey.check_switches();
        adapter(survey.host).inspect(&survey.loaded, &mut survey.troubles);
        Some(survey)
    }

    /// Each of these means that a hook is absent here, and fails the selftest.
    pub(crate) fn faults(&self) -> &[Broken] {
        &self.troubles.faults
    }

    /// Each of these means that hooks would be absent somewhere else, or that the host still needs
    /// something.
    pub(crate) fn warnings(&self) -> &[Broken] {
        &self.troubles.warnings
    }

    /// Whether the host would load hookd from settings that the repository commits.
    pub(crate) fn is_committed(&self) -> bool {
        self.loaded
            .own_handlers()
            .iter()
            .any(|(file, _)| file.scope == Scope::Shared)
    }

    /// Asks the client for its version, which takes a moment.
    pub(crate) fn check_client(&mut self) {
        match version::client_age(self.host) {
            ClientAge::Fit => {}
            ClientAge::Doubtful(broken) => self.troubles.warnings.push(broken),
            ClientAge::TooOld(broken) => self.troubles.faults.push(broken),
        }
    }

    fn check_files(&mut self) {
        for (file, _) in self.loaded.own_handlers() {
            if !self.registered_in.contains(&file.name) {
                self.registered_in.push(file.name.clone());
            }
            if let Some(plugin) = &file.plugin {
                self.plugin = Some(plugin.id.clone());
            }
        }
        for file in &self.loaded.files {
            if let Some(fault) = &file.fault
                && may_name_hookd(&file.path)
            {
                self.troubles.fault(
                    format!(
                        "`{}` {fault}, so {} loads none of its hooks",
                        file.name,
                        self.host.title()
                    ),
                    "Correct the file, then run `hookd selftest`.",
                );
                self.registered_in.push(file.name.clone());
            }
        }
    }

    fn check_switches(&mut self) {
        let own = self.loaded.own_handlers();
        let Some((file, _)) = own.first() else {
            return;
        };
        for off in self.loaded.switches_against(&file.path) {
            self.troubles.fault(
                format!(
                    "`{}` in `{}` keeps {} from running hookd",
                    off.switch.name(),
                    off.file,
                    self.host.title()
                ),
                "Remove that setting, or ask whoever manages the file.",
            );
        }
    }

    /// Some files count only when the host is started in the folder that holds them.
    fn check_subfolders(&mut self) {
        let adapter = adapter(self.host);
        let own = self.loaded.own_handlers();
        if own
            .iter()
            .any(|(file, _)| adapter.reaches_subfolders(file.scope))
        {
            return;
        }
        let title = self.host.title();
        let project = &self.loaded.project;
        let mut scopes = Scope::ALL.into_iter();
        let everywhere = scopes
            .find(|&scope| adapter.reaches_subfolders(scope))
            .unwrap_or(Scope::User);
        let remedy = format!(
            "Start it in `{}`, or also run `{}`.",
            project.root.display(),
            everywhere.init(self.host)
        );
        if let Some(name) = self.registered_in.first() {
            if self.troubles.faults.is_empty() {
                self.troubles.warn(
                    format!("{title} does not load `{name}` when it is started in a subfolder"),
                    remedy,
                );
            }
        } else if let Some(name) = registration_at_root(self.host, project) {
            self.troubles.fault(
                format!("started in this subfolder, {title} does not load `{name}`"),
                remedy,
            );
            self.registered_in.push(name);
        }
    }

    fn check_work_trees(&mut self) {
        if self.plugin.is_some() {
            return;
        }
        let mut bare = Vec::new();
        for tree in loaded::work_trees(&self.loaded.project) {
            // hookd registers itself in the work trees that it makes for a loop.
            let is_loops = dirs::state().is_some_and(|state| tree.root.starts_with(state));
            if tree != self.loaded.project
                && !is_loops
                && registration_at_root(self.host, &tree).is_none()
            {
                bare.push(format!("`{}`", tree.root.display()));
            }
        }
        if bare.is_empty() {
            return;
        }
        let count = text::count(bare.len(), "other worktree");
        let listed = text::list(&bare, MOST_WORK_TREES_LISTED);
        self.troubles.warn(
            format!(
                "{} runs without hookd in {count}: {listed}",
                self.host.title()
            ),
            format!(
                "Run `{}` in each, or `{}` once.",
                Scope::Local.init(self.host),
                Scope::User.init(self.host)
            ),
        );
    }

    /// Sends an event to the registered command as the host would. The event's name and its tool's
    /// name are left for this to fill in. `variables` are added to the command's environment.
    pub(crate) fn send(&self, event: &Event, variables: &[(&str, &str)]) -> Result<Heard, Broken> {
        let adapter = adapter(self.host);
        let title = self.host.title();
        let again = coverage::register_afresh(self.host, Scope::Local);
        let not_called = |what: &str| {
            Broken::new(
                BrokenKind::Config,
                format!("{title} would not call hookd for `{what}`"),
                &again,
            )
        };
        let name = event_name(self.host, event.origin.moment)
            .ok_or_else(|| not_called(event.origin.moment.name()))?;
        let mut event = event.clone();
        name.clone_into(&mut event.origin.name);
        let payload = play::payload(&event)
            .ok_or_else(|| Broken::bug("the selftest has no payload for this kind of call"))?;
        let tool = payload["tool_name"].as_str();

        let cwd = &self.loaded.cwd;
        let mut called: Vec<_> = self
            .loaded
            .own_handlers()
            .into_iter()
            .map(|(_, handler)| handler)
            .collect();
        called.retain(|handler| {
            handler.event == name && tool.is_none_or(|tool| adapter.selects(handler, tool))
        });
        called.sort_by_key(|handler| coverage::missing_program(handler, cwd).is_some());
        let handler = called
            .first()
            .ok_or_else(|| not_called(tool.unwrap_or(name)))?;
        let start = Start::of_handler(self.host, handler.value).ok_or_else(|| not_called(name))?;
        let mut invocation = Invocation::new(self.host, start, cwd);
        for &(name, value) in variables {
            invocation
                .variables
                .push((name.to_owned(), value.to_owned()));
        }
        let output = invocation.run(
            self.host,
            handler,
            &payload,
            event.origin.moment.registered_timeout(),
        )?;

        let mut lines = output.stdout.lines().filter(|line| !line.trim().is_empty());
        let failure =
            if lines.any(|line| serde_json::from_str::<serde::de::IgnoredAny>(line).is_err()) {
                format!("printed no JSON: {}", excerpt(&output.stdout))
            } else if ![0, BLOCKING_EXIT].contains(&output.code) {
                format!("exited with {}: {}", output.code, excerpt(&output.stderr))
            } else {
                return Ok(adapter.hear(&output));
            };
        let cause = format!("the command registered for {title}'s `{name}` {failure}");
        Err(Broken::new(BrokenKind::Crashed, cause, &again))
    }
}

/// The event that a host sends at a moment. Few have one for a tool that failed.
fn event_name(host: Host, moment: Moment) -> Option<&'static str> {
    let adapter = adapter(host);
    let moment = match moment {
        Moment::AfterFailedTool if !adapter.quirks().fails_commands_apart => Moment::AfterTool,
        other => other,
    };
    let listed = adapter.events().iter().find(|&&(_, at)| at == moment);
    listed.map(|&(name, _)| name)
}

/// The first file in which a host that is started at a work tree's root finds hookd.
fn registration_at_root(host: Host, tree: &Project) -> Option<String> {
    let loaded = load(host, tree, &tree.root);
    let own = loaded.own_handlers();
    own.first().map(|(file, _)| file.name.clone())
}

/// A file that cannot be read may.
fn may_name_hookd(path: &Path) -> bool {
    files::read_text(path).map_or(true, |text| text.is_some_and(|text| text.contains("hookd")))
}

fn excerpt(output: &str) -> String {
    text::cut(&text::one_line(output), LONGEST_EXCERPT).into_owned()
}
