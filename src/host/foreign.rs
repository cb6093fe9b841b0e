//! The hooks in the hosts' settings that are not hookd's, with what each host would make of them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::adapter::moment_in;
use super::adapters::adapter;
use super::exchange::{BLOCKING_EXIT, Heard, HookOutput};
use super::handler::{self, Handler};
use super::load::load;
use super::loaded::{Loaded, Plugin, SettingsFile};
use super::play;
pub(crate) use super::play::{Invocation, Start};
use super::{matcher, version};
use crate::base::{files, paths, text};
use crate::event::{Event, Moment};
use crate::hosts::{Host, OffWhen};
use crate::process::NotRun;
use crate::project::Project;

/// No interpreter starts sooner than this. Such a limit was meant in seconds.
const SHORTEST_USEFUL_LIMIT: Duration = Duration::from_millis(10);
/// The keys under which a handler that is no command has its text.
const OTHER_KINDS: [&str; 3] = ["prompt", "url", "tool"];

/// One handler of someone else's.
pub(crate) struct ForeignHook {
    pub host: Host,
    /// As a person would name it.
    pub file: String,
    pub event: String,
    pub moment: Moment,
    /// Its command, or for another kind of handler its prompt or address.
    pub text: String,
    /// Why the host never starts it.
    pub fault: Option<Flaw>,
    /// `None` if it is no command, or has none for this system.
    start: Option<Start>,
    plugin: Option<Plugin>,
    /// The project's root.
    root: PathBuf,
    /// Where the host starts it.
    folder: PathBuf,
    /// The `env` of the settings.
    variables: Vec<(String, String)>,
    entry: Value,
    handler: Value,
}

/// What is wrong with a hook, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Flaw {
    pub cause: String,
    pub fix: String,
}

impl Flaw {
    pub(crate) fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            fix: fix.into(),
        }
    }
}

/// What a hook printed for an event, and what its host would make of that.
pub(crate) struct Answer {
    pub output: HookOutput,
    pub heard: Heard,
}

/// Every hook that a host started at the project's root would load or try to, but for hookd's own.
pub(crate) fn hooks(project: &Project) -> Vec<ForeignHook> {
    let mut found = Vec::new();
    for host in Host::with_hooks().filter(|host| host.registrar() == *host) {
        let loaded = load(host, project, &project.root);
        for file in &loaded.files {
            let mut handlers = handler::all_in(&file.settings);
            // Events share their place with settings, such as a list of names that are disabled.
            handlers.retain(|handler| {
                handler.value.is_object() || handler.event.starts_with(char::is_uppercase)
            });
            handlers.extend(misshapen_events(&file.settings));
            let unreadable = Value::Null;
            if file.settings.is_null() && holds_hooks(&file.path) {
                handlers.push(Handler {
                    event: "",
                    group_index: 0,
                    index: 0,
                    entry: &unreadable,
                    value: &unreadable,
                });
            }
            for handler in handlers.iter().filter(|handler| !handler.is_hookd()) {
                found.push(ForeignHook::new(&loaded, file, handler));
            }
        }
    }
    found
}

/// Events whose value is a command or a handler, where a list belongs.
fn misshapen_events(settings: &Value) -> Vec<Handler<'_>> {
    let mut found = Vec::new();
    for (event, value) in settings["hooks"].as_object().into_iter().flatten() {
        let is_command = value.is_string() && event.starts_with(char::is_uppercase);
        if is_command || value.get("command").is_some() || value.get("hooks").is_some() {
            found.push(Handler {
                event,
                group_index: 0,
                index: 0,
                entry: &Value::Null,
                value,
            });
        }
    }
    found
}

/// For a file of which nothing can be parsed.
fn holds_hooks(path: &Path) -> bool {
    // One that cannot even be read has no hooks to list.
    let Ok(Some(text)) = files::read_text(path) else {
        return false;
    };
    text.contains("\"command\"") && text.contains("\"hooks\"")
}

impl ForeignHook {
    fn new(loaded: &Loaded, file: &SettingsFile, handler: &Handler) -> Self {
        let host = loaded.host;
        let start = Start::of_handler(host, handler.value);
        let other_text = OTHER_KINDS
            .iter()
            .find_map(|key| handler.value[key].as_str());
        let text = match (&start, other_text.or(handler.value.as_str())) {
            (Some(start), _) => start.text(),
            (None, Some(text)) => text.to_owned(),
            (None, None) if handler.value.is_null() => String::new(),
            (None, None) => handler.value.to_string(),
        };
        let mut variables = Vec::new();
        for source in [loaded.setting("/env"), handler.value.get("env")]
            .into_iter()
            .flatten()
        {
            for (name, value) in source.as_object().into_iter().flatten() {
                variables.extend(value.as_str().map(|value| (name.clone(), value.to_owned())));
            }
        }
        let root = loaded.project.root.clone();
        let folder = adapter(host).hook_folder(&file.path, handler.value, &root);
        Self {
            host,
            file: file.name.clone(),
            event: handler.event.to_owned(),
            moment: play::moment_of(host, handler.event),
            text,
            fault: file_flaw(loaded, file).or_else(|| entry_flaw(host, handler)),
            start,
            plugin: file.plugin.clone(),
            folder: paths::normalize(&folder),
            root,
            variables,
            entry: handler.entry.clone(),
            handler: handler.value.clone(),
        }
    }

    /// Empty if it has none.
    pub(crate) fn matcher(&self) -> &str {
        self.entry["matcher"].as_str().unwrap_or_default()
    }

    pub(crate) fn is_command(&self) -> bool {
        self.start.is_some()
    }

    /// How a hook on this event has to object for its host to act, as a sentence.
    pub(crate) fn how_to_be_heard(&self) -> &'static str {
        adapter(self.host).how_to_be_heard(&self.event)
    }

    /// Whether an `if` keeps some calls from it, by rules that only the host can apply.
    pub(crate) fn has_condition(&self) -> bool {
        self.handler.get("if").is_some()
    }

    pub(crate) fn runs_in_background(&self) -> bool {
        self.as_handler().runs_in_background()
    }

    /// Whether its command line is for PowerShell.
    pub(crate) fn is_for_powershell(&self) -> bool {
        self.handler["shell"] == "powershell"
            || (cfg!(windows) && self.host != Host::Claude && self.handler["shell"] != "bash")
    }

    /// The time after which the host ends it, if its settings give one.
    pub(crate) fn time_limit(&self) -> Option<Duration> {
        time_limit(self.host, &self.handler)
    }

    /// How the host would start it, for the project at `root`: the real one, or a copy.
    pub(crate) fn invocation(&self, root: &Path) -> Option<Invocation> {
        let start = self.start.as_ref()?;
        // A command that names the project by its absolute path is to work on the copy too.
        let start = start.replace(
            &format!("{}/", paths::slashed(&self.root)),
            &format!("{}/", paths::slashed(root)),
        );
        let mut invocation = Invocation::new(self.host, start, root);
        invocation.folder = match self.folder.strip_prefix(&self.root) {
            Ok(below) => paths::normalize(&root.join(below)),
            Err(_) => self.folder.clone(),
        };
        if let Some(plugin) = &self.plugin {
            invocation.set_path(plugin.root_variable, &plugin.root);
        }
        invocation.variables.extend(self.variables.iter().cloned());
        Some(invocation)
    }

    /// The payload that the host would send this hook for a tool call, or `None` if it would not
    /// call the hook for that.
    pub(crate) fn payload(&self, event: &Event) -> Option<Value> {
        let mut event = event.clone();
        event.origin.name.clone_from(&self.event);
        let payload = play::payload(&event)?;
        let subject = ["tool_name", "toolName", "command"]
            .iter()
            .find_map(|key| payload[key].as_str());
        let is_selected =
            subject.is_none_or(|subject| adapter(self.host).selects(&self.as_handler(), subject));
        is_selected.then_some(payload)
    }

    pub(crate) fn call(
        &self,
        invocation: &Invocation,
        payload: &Value,
        limit: Duration,
    ) -> Result<Answer, NotRun> {
        let output = invocation.run(self.host, &self.as_handler(), payload, limit)?;
        let mut as_taken = output.clone();
        let fails_closed =
            self.handler["onFailure"] == "block" || self.handler["failClosed"] == true;
        if fails_closed && output.code != 0 {
            as_taken.code = BLOCKING_EXIT;
        }
        let mut heard = adapter(self.host).hear(&as_taken);
        // Where stderr reaches only the person, it is a log line that says that a hook failed.
        if heard.to_user == output.stderr {
            heard.to_user.clear();
        }
        Ok(Answer { output, heard })
    }

    fn as_handler(&self) -> Handler<'_> {
        Handler {
            event: &self.event,
            group_index: 0,
            index: 0,
            entry: &self.entry,
            value: &self.handler,
        }
    }
}

fn time_limit(host: Host, handler: &Value) -> Option<Duration> {
    // A number that is no duration is an ill-formed entry, which is reported as that.
    Duration::try_from_secs_f64(adapter(host).timeout_seconds(handler)?).ok()
}

fn file_flaw(loaded: &Loaded, file: &SettingsFile) -> Option<Flaw> {
    let title = loaded.host.title();
    if let Some(fault) = &file.fault {
        return Some(Flaw::new(
            format!(
                "`{}` {fault}, so {title} loads none of its hooks",
                file.name
            ),
            "Correct the file.",
        ));
    }
    let mut switches = loaded.switches_against(&file.path);
    // A list of what is disabled was only searched for hookd.
    switches.retain(|off| !matches!(off.switch.when, OffWhen::Lists(_)));
    let off = switches.first()?;
    Some(Flaw::new(
        format!(
            "`{}` in `{}` keeps {title} from running it",
            off.switch.name(),
            off.file
        ),
        "Remove that setting, or ask whoever manages the file.",
    ))
}

fn entry_flaw(host: Host, handler: &Handler) -> Option<Flaw> {
    let adapter = adapter(host);
    let title = host.title();
    if let Some(flaw) = event_flaw(host, handler.event) {
        return Some(flaw);
    }
    let fault = match handler.entry {
        Value::Null => Some("the event's value is not a list".to_owned()),
        _ => adapter.entry_fault(handler),
    };
    if let Some(fault) = fault {
        return Some(Flaw::new(
            format!("{title} drops the entry, because {fault}"),
            r#"Write it as `[{"hooks": [{"type": "command", "command": "…"}]}]`."#,
        ));
    }
    if let Some(limit) = time_limit(host, handler.value)
        && !limit.is_zero()
        && limit <= SHORTEST_USEFUL_LIMIT
    {
        let milliseconds = limit.as_millis();
        return Some(Flaw::new(
            format!("{title} ends it after {milliseconds} ms, since `timeout` is in milliseconds"),
            format!("For {milliseconds} seconds, write {milliseconds}000."),
        ));
    }
    matcher_flaw(host, handler)
}

fn event_flaw(host: Host, event: &str) -> Option<Flaw> {
    let adapter = adapter(host);
    let mut known: Vec<&str> = adapter
        .events()
        .iter()
        .chain(adapter.synonyms())
        .map(|&(name, _)| name)
        .collect();
    known.extend(adapter.other_events());
    if known.contains(&event) {
        return None;
    }
    let same_letters = known
        .iter()
        .copied()
        .find(|name| name.eq_ignore_ascii_case(event));
    // A client that hookd has not met may have more events, but none that differs only in case.
    let may_be_new = host.facts().tried.is_none() || version::is_newer_than_known(host);
    if same_letters.is_none() && may_be_new {
        return None;
    }
    let fix = match same_letters.or_else(|| text::nearest(event, known.iter().copied())) {
        Some(meant) => format!("Did you mean `{meant}`?"),
        None => format!(
            "Move it to one that it has, such as {}.",
            text::list(&known[2..], 4)
        ),
    };
    Some(Flaw::new(
        format!("{} has no event `{event}`", host.title()),
        fix,
    ))
}

fn matcher_flaw(host: Host, handler: &Handler) -> Option<Flaw> {
    let adapter = adapter(host);
    let is_about_tools = matches!(
        moment_in(adapter.events(), handler.event),
        Moment::BeforeTool | Moment::AfterTool | Moment::AfterFailedTool
    );
    let tools = matcher::tool_names(host);
    let selects = |tool: &str| adapter.selects(handler, tool);
    if !is_about_tools || tools.iter().any(|tool| selects(tool)) {
        return None;
    }
    let reason = matcher::why_it_fits_no_tool(handler.matcher(), host, selects)?;
    Some(Flaw::new(
        format!("its matcher `{}` fits no tool: {reason}", handler.matcher()),
        "Match on the tool's name, and have the command look at the input.",
    ))
}
