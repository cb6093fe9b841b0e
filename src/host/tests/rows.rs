//! Takes every row of the table of hosts through all that a host must do. What needs the binary,
//! such as the guards on its files, is in `tests/cli/hosts.rs`.

use std::path::Path;

use serde_json::Value;

use crate::event::{
    Action, Body, Call, Change, Dialect, Edit, Event, Finish, Moment, Origin, Read, Replacement,
    Stopping,
};
use crate::host::adapters::adapter;
use crate::host::exchange::HookOutput;
use crate::host::load::registration_file;
use crate::host::scope::{Scope, Via};
use crate::host::{Heard, handler, play, read, register, reply};
use crate::hosts::Host;
use crate::outcome::{Decision, Stance};
use crate::secret;

const ROOT: &str = "/home/dev/project";
const NEEDED: [Moment; 5] = [
    Moment::SessionStart,
    Moment::Prompt,
    Moment::BeforeTool,
    Moment::AfterTool,
    Moment::Stop,
];

fn origin(host: Host, moment: Moment) -> Origin {
    let listed = adapter(host).events().iter().find(|(_, at)| *at == moment);
    let (name, _) = listed.unwrap_or_else(|| panic!("{host:?} has no event for {moment:?}"));
    Origin {
        host,
        moment,
        name: (*name).to_owned(),
    }
}

/// What hookd reads, when the host sends this through its own registration.
fn sent_and_read(host: Host, moment: Moment, body: Body) -> Event {
    let event = Event {
        origin: origin(host, moment),
        session: "one".into(),
        agent: None,
        cwd: ROOT.into(),
        body,
    };
    let payload = play::payload(&event).unwrap().to_string();
    let via = Via {
        host,
        scope: Scope::Local,
    }
    .text();
    let found = read(payload.as_bytes(), Some(&via)).unwrap();
    assert_eq!(found.origin, event.origin);
    assert_eq!(found.session, "one");
    found
}

fn action_read(host: Host, action: Action) -> Action {
    let call = Call {
        tool: String::new(),
        id: Some("id".into()),
        action,
        background: false,
    };
    let before = sent_and_read(host, Moment::BeforeTool, Body::BeforeTool(call.clone()));
    let after = sent_and_read(host, Moment::AfterTool, Body::AfterTool(call, Finish::DONE));
    assert_eq!(before.call().unwrap().action, after.call().unwrap().action);
    before.call().unwrap().action.clone()
}

fn heard(host: Host, moment: Moment, decision: &Decision) -> Heard {
    let origin = origin(host, moment);
    let reply = reply(&origin, decision);
    adapter(host).hear(&HookOutput {
        moment,
        event: origin.name,
        code: reply.code.into(),
        reply: serde_json::from_str(&reply.stdout).unwrap_or_default(),
        stdout: reply.stdout,
        stderr: reply.stderr,
    })
}

#[test]
fn every_row_is_filled_in() {
    for host in Host::all() {
        let facts = host.facts();
        assert_eq!(serde_json::to_value(host).unwrap(), facts.id);
        assert!(!facts.title.is_empty(), "{host:?}");
        assert!(!facts.signs.is_empty(), "{host:?}");
        assert!(!facts.user_folder.below_home.is_empty(), "{host:?}");
        let instructions = &facts.instructions;
        assert!(!instructions.files.is_empty(), "{host:?}");
        assert!(
            instructions
                .fallback_file
                .is_none_or(|name| !instructions.files.contains(&name)),
            "{host:?}"
        );
        for name in facts.credentials {
            assert!(
                secret::is_credential_path(&Path::new("/home/dev").join(name)),
                "{name}"
            );
        }
    }
}

#[test]
fn every_registration_is_known_again_and_its_file_is_guarded() {
    for host in Host::with_hooks() {
        for scope in Scope::ALL {
            let file = registration_file(host, scope, Path::new(ROOT)).unwrap();
            let places = host.registrar().settings_places(Path::new(ROOT));
            assert!(
                places.contains(&file) || places.contains(&file.with_file_name("*.json")),
                "{}",
                file.display()
            );

            let programs: &[&str] = match scope {
                Scope::Shared => &["hookd"],
                _ => &["/bin/hookd", "C:/My Tools/it's 한글/hookd.exe"],
            };
            for program in programs {
                for (event, entry) in register::entries(Via { host, scope }, program) {
                    assert_is_hookds(Via { host, scope }, program, event, &entry);
                }
            }
        }
    }
}

fn assert_is_hookds(via: Via, program: &str, event: &str, entry: &Value) {
    let settings = serde_json::json!({"hooks": {event: [entry]}});
    let handlers = handler::all_in(&settings);
    let [handler] = handlers.as_slice() else {
        panic!("{entry}")
    };
    assert_eq!(
        handler::hookd_path(handler.value).as_deref(),
        Some(program),
        "{entry}"
    );
    assert_eq!(handler.via(), Some(via), "{entry}");
    assert_eq!(
        adapter(via.host.registrar()).entry_fault(handler),
        None,
        "{entry}"
    );
    let moment = play::moment_of(via.host, event);
    let waits = adapter(via.host.registrar()).timeout_seconds(handler.value);
    assert!(
        waits.is_none_or(|seconds| seconds > moment.deadline().as_secs_f64()),
        "{entry}"
    );
}

#[test]
fn every_host_tells_of_a_prompt_a_command_an_edit_a_read_and_a_stop() {
    let path = Path::new(ROOT).join("a.py");
    for host in Host::with_hooks() {
        let start = sent_and_read(
            host,
            Moment::SessionStart,
            Body::SessionStart(crate::event::SessionOrigin::New),
        );
        assert_eq!(
            start.body,
            Body::SessionStart(crate::event::SessionOrigin::New)
        );
        let prompt = Body::Prompt("Do it.".into());
        assert_eq!(
            sent_and_read(host, Moment::Prompt, prompt.clone()).body,
            prompt
        );
        let stop = Body::Stop(Stopping::default());
        assert_eq!(sent_and_read(host, Moment::Stop, stop.clone()).body, stop);

        let shell = action_read(
            host,
            Action::Shell {
                command: "ls".into(),
                dialect: Dialect::Posix,
            },
        );
        assert!(
            matches!(shell, Action::Shell { command, .. } if command == "ls"),
            "{host:?}"
        );
        let replacement = Replacement {
            old: "a = 1".into(),
            new: "a = 2".into(),
            all: false,
        };
        for change in [
            Change::Write("a = 2\n".into()),
            Change::Replace(vec![replacement]),
        ] {
            let edit = action_read(host, Action::Edit(vec![Edit::new(path.clone(), change)]));
            let Action::Edit(edits) = edit else {
                panic!("{host:?} {edit:?}")
            };
            assert_eq!(edits[0].path, path);
            assert_eq!(
                edits[0].change.apply("a = 1\n").as_deref(),
                Some("a = 2\n"),
                "{host:?}"
            );
        }
        match action_read(
            host,
            Action::Read(Read {
                path: path.clone(),
                search: None,
            }),
        ) {
            Action::Read(read) => assert_eq!(read.path, path),
            Action::Shell { command, .. } => assert!(command.contains("a.py"), "{command}"),
            other => panic!("{host:?} {other:?}"),
        }
    }
}

#[test]
fn every_host_obeys_a_block_and_takes_silence_for_none() {
    let block = Decision {
        stance: Stance::Block("the reason".into()),
        ..Decision::SILENT
    };
    let news = Decision {
        to_agent: Some("for the agent".into()),
        to_user: Some("for the person".into()),
        ..Decision::SILENT
    };
    for host in Host::with_hooks() {
        for moment in [Moment::BeforeTool, Moment::AfterTool, Moment::Stop] {
            let heard = heard(host, moment, &block);
            assert!(
                heard.blocked || moment == Moment::AfterTool,
                "{host:?} {moment:?}"
            );
            assert_eq!(heard.to_agent, "the reason", "{host:?} {moment:?}");
        }
        for moment in NEEDED {
            assert_eq!(
                heard(host, moment, &Decision::SILENT),
                Heard::default(),
                "{host:?}"
            );
        }
        let expected = Heard {
            blocked: false,
            to_agent: "for the agent".into(),
            to_user: "for the person".into(),
        };
        assert_eq!(heard(host, Moment::AfterTool, &news), expected, "{host:?}");
    }
}
