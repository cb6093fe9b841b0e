//! `hookd audit`

use serde_json::{Value, json};

use super::Exit;
use super::output::{self, BAD, BOLD, DIM, GOOD, WARN};
use crate::base::text;
use crate::project::Project;
use crate::secret;
use crate::selftest::audit::{self, Audited, Liveness, ScratchCopy};

/// Of a hook's command, on the line that names it.
const LONGEST_COMMAND: usize = 100;
/// `init` and `status` name no more than this, and count the rest.
const MOST_NAMED: usize = 8;
/// Where a hook's details start, below its command.
const INDENT: &str = "           ";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also start the hooks on edits and commands, and send them canaries in a copy of the project
    #[arg(long)]
    run: bool,
    /// One JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        let mut hooks = audit::read(&project);
        let mut copy = None;
        if self.run && hooks.iter().any(Audited::can_be_tried) {
            copy = Some(ScratchCopy::make(&project)?);
        }
        let mut last_file = None;
        for audited in &mut hooks {
            if let Some(copy) = &copy {
                audited.run(copy)?;
            }
            if !self.json {
                let file = format!("{}: {}", audited.hook.host.title(), audited.hook.file);
                if last_file.as_ref() != Some(&file) {
                    output::line(format_args!("\n{}", output::paint(BOLD, &file)));
                    last_file = Some(file);
                }
                self.print(audited);
            }
        }
        if self.json {
            let listed: Vec<Value> = hooks.iter().map(|audited| self.to_json(audited)).collect();
            output::json(&json!({"hooks": listed}))?;
        } else {
            self.print_summary(&hooks);
        }
        Ok(if hooks.iter().any(|audited| audited.fix.is_some()) {
            Exit::Found
        } else {
            Exit::Fine
        })
    }

    fn detail(&self, audited: &Audited) -> String {
        let detail = secret::redact(&audited.detail);
        match audited.why_untried() {
            Some(reason) if self.run => format!("{detail}; {reason}"),
            _ => detail.into_owned(),
        }
    }

    fn to_json(&self, audited: &Audited) -> Value {
        let hook = &audited.hook;
        json!({
            "host": hook.host,
            "file": hook.file,
            "event": hook.event,
            "command": secret::redact(&hook.text),
            "result": audited.result,
            "detail": self.detail(audited),
            "fix": audited.fix,
        })
    }

    fn print(&self, audited: &Audited) {
        output::line(headline(audited));
        output::line(output::safe(format_args!(
            "{INDENT}{}",
            self.detail(audited)
        )));
        if let Some(fix) = &audited.fix {
            output::line(output::safe(format_args!("{INDENT}fix: {fix}")));
        }
    }

    fn print_summary(&self, hooks: &[Audited]) {
        if hooks.is_empty() {
            output::line("No agent's settings hold a hook here, other than hookd's own.");
            return;
        }
        let mut counts = Vec::new();
        for result in [
            Liveness::Dead,
            Liveness::Unheard,
            Liveness::Silent,
            Liveness::Proven,
            Liveness::Untried,
        ] {
            let count = hooks
                .iter()
                .filter(|audited| audited.result == result)
                .count();
            if count > 0 {
                counts.push(format!("{count} {}", word(result)));
            }
        }
        output::line(format_args!(
            "\n{}: {}.",
            text::count(hooks.len(), "hook"),
            counts.join(", ")
        ));
        if !self.run && hooks.iter().any(Audited::can_be_tried) {
            output::line(
                "Nothing was run. `hookd audit --run` starts those on edits and commands, and \
                 sends each something broken.",
            );
        }
    }
}

/// Names the other hooks and runs none, for `init` and `status`.
pub(super) fn print_other_hooks(project: &Project) {
    let mut hooks = audit::read(project);
    if hooks.is_empty() {
        return;
    }
    hooks.sort_by_key(|audited| audited.result != Liveness::Dead);
    output::line(format_args!("\n{}", output::paint(BOLD, "Other hooks")));
    for audited in hooks.iter().take(MOST_NAMED) {
        output::line(headline(audited));
    }
    if hooks.len() > MOST_NAMED {
        output::line(format_args!("  and {} more", hooks.len() - MOST_NAMED));
    }
    output::line("  `hookd audit` says more of each, and `hookd audit --run` tries them.");
}

fn headline(audited: &Audited) -> String {
    let style = match audited.result {
        _ if audited.fix.is_some() => BAD,
        Liveness::Proven => GOOD,
        Liveness::Silent => WARN,
        _ => DIM,
    };
    let hook = &audited.hook;
    let when = match hook.matcher() {
        "" => hook.event.clone(),
        matcher => format!("{} ({matcher})", hook.event),
    };
    let command = text::one_line(&secret::redact(&hook.text));
    let what = output::safe(format_args!(
        "{}  {}",
        text::one_line(&when),
        text::cut(&command, LONGEST_COMMAND)
    ));
    format!(
        "  {}  {what}",
        output::paint(style, format_args!("{:7}", word(audited.result)))
    )
}

fn word(result: Liveness) -> &'static str {
    match result {
        Liveness::Dead => "dead",
        Liveness::Unheard => "unheard",
        Liveness::Silent => "silent",
        Liveness::Untried => "untried",
        Liveness::Proven => "proven",
    }
}
