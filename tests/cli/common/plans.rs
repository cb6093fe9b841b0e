//! Plans, and a shell script in place of the agents. A task `a` is done when `a.txt` holds the word
//! `done`.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{Done, HOOKD, Sandbox, text};

pub(crate) const PASS: &str = r#"{"verdict": "pass", "issues": []}"#;
/// In two parts, so that no scanner takes this file for a leak.
pub(crate) const KEY: &str = concat!("sk_live_", "7hT2xQm94ZbLr18KdWp5VcNe");
pub(crate) const VERIFY: &str =
    "[ \"$(cat $1.txt 2>/dev/null)\" = done ] || { echo \"$1 is unfinished\"; exit 1; }\n";
/// Only what will never happen gets here, however loaded the machine.
const PATIENCE: Duration = Duration::from_mins(5);

/// `CASES` are arms of the `case`, which sees the role, the task and which of their calls this is.
const AGENT: &str = r#"n=1
until mkdir "$HOME/calls/$HOOKD_ROLE-$HOOKD_TASK-$n" 2>/dev/null; do n=$((n + 1)); done
prompt="$HOME/calls/$HOOKD_ROLE-$HOOKD_TASK-$n/prompt"
cat > "$prompt"
finish() { echo done > "$HOOKD_TASK.txt"; }
pass() { echo '{"verdict": "pass", "issues": []}'; }
object() { echo "{\"verdict\": \"fail\", \"issues\": [\"$1\"]}"; }
told() { case "$(cat "$prompt")" in *"$1"*) true;; *) false;; esac; }
hold() { touch "$HOME/$HOOKD_TASK.held"
         until [ -e "$HOME/$HOOKD_TASK.released" ]; do sleep 0.1; done; }
case "$HOOKD_ROLE $HOOKD_TASK $n" in
CASES
implement*) finish;;
review*) pass;;
esac
"#;

/// A task's file. Each line of `front` replaces the key of that name, or adds it.
pub(crate) fn task_text(id: &str, front: &str) -> String {
    let usual = [
        format!("title: Write {id}"),
        format!("files: [{id}.txt]"),
        format!("verify: [sh verify.sh {id}]"),
    ];
    let is_replaced = |line: &&str| {
        front
            .lines()
            .any(|given| given.split(':').next() == line.split(':').next())
    };
    let keys: Vec<_> = usual
        .iter()
        .map(String::as_str)
        .filter(|line| !is_replaced(line))
        .chain(front.lines())
        .collect();
    format!(
        "---\n{}\n---\n1. `{id}.txt` holds the word done.\n",
        keys.join("\n")
    )
}

#[track_caller]
pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

impl Sandbox {
    /// A committed plan of these tasks, each with its [front matter](task_text), and more lines for
    /// `[loop]`.
    pub(crate) fn planned(tasks: &[(&str, &str)], config: &str) -> Self {
        let sandbox = Self::new();
        for (id, front) in tasks {
            sandbox.task(id, front);
        }
        fs::create_dir(sandbox.home.join("calls")).unwrap();
        sandbox.file("verify.sh", VERIFY).file(
            "../notify.sh",
            "echo \"$HOOKD_ALERT $HOOKD_TASK\" >> ~/alerts\n",
        );
        sandbox.crew("").configure_loop(config).commit();
        sandbox
    }

    pub(crate) fn task(&self, id: &str, front: &str) -> &Self {
        self.file(format!("plan/tasks/{id}.md"), task_text(id, front))
    }

    /// The agent is the script, unless `config` opens with another.
    pub(crate) fn configure_loop(&self, config: &str) -> &Self {
        let command = |key: &str| format!("{key} = ['sh', '{}/{key}.sh']\n", text(&self.home));
        let agent = if config.starts_with("agent =") {
            String::new()
        } else {
            command("agent")
        };
        self.configure(&format!("[loop]\n{}{agent}{config}\n", command("notify")))
    }

    /// What the agents do, as in `"implement a 1") echo wrong > a.txt;;`. Otherwise they finish,
    /// and pass the work.
    pub(crate) fn crew(&self, cases: &str) -> &Self {
        self.file("../agent.sh", AGENT.replace("CASES", cases))
    }

    /// What the agents of one role were told, oldest first.
    pub(crate) fn prompts(&self, role: &str, task: &str) -> Vec<String> {
        let prompt = |number| {
            fs::read_to_string(
                self.home
                    .join(format!("calls/{role}-{task}-{number}/prompt")),
            )
            .ok()
        };
        (1..100).map_while(prompt).collect()
    }

    /// Each alert's kind and task.
    pub(crate) fn alerts(&self) -> Vec<String> {
        fs::read_to_string(self.home.join("alerts"))
            .unwrap_or_default()
            .lines()
            .map(|l| l.trim().into())
            .collect()
    }

    /// The task of each of the loop's commits, sorted.
    pub(crate) fn merged(&self) -> Vec<String> {
        let trailers = self.git(&[
            "log",
            "--format=%(trailers:key=Hookd-Task,valueonly)",
            "main",
        ]);
        let mut ids: Vec<_> = trailers
            .lines()
            .filter_map(|line| Some(line.split_once(' ')?.0.to_owned()))
            .collect();
        ids.sort();
        ids
    }

    pub(crate) fn run_loop(&self) -> Done {
        self.hookd(&["loop", "run"])
    }

    pub(crate) fn answer(&self, task: &str, text: &str) -> Done {
        self.hookd(&["loop", "answer", task, text])
    }

    /// All that git has stored, whether or not a commit leads to it.
    pub(crate) fn git_objects(&self) -> String {
        self.git(&["cat-file", "--batch-all-objects", "--batch"])
    }

    pub(crate) fn loop_status(&self) -> Value {
        self.hookd(&["loop", "status", "--json"]).exits(0).json()
    }

    /// As in `a done, b waiting`.
    pub(crate) fn standings(&self) -> String {
        let one = |task: &Value| {
            format!(
                "{} {}",
                task["id"].as_str().unwrap(),
                task["state"].as_str().unwrap()
            )
        };
        self.loop_status()["tasks"]
            .as_array()
            .unwrap()
            .iter()
            .map(one)
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub(crate) fn start_loop(&self) -> Driver {
        let mut command = self.command(HOOKD);
        command
            .args(["loop", "run"])
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        // SAFETY: `signal` is safe to call between fork and exec. Tests that run in the background
        // have Ctrl-C ignored, which the loop would inherit.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            });
        }
        Driver(command.spawn().unwrap())
    }

    /// Waits until the task's agent has reached `hold`.
    #[track_caller]
    pub(crate) fn wait_for_hold(&self, task: &str) {
        wait_until("the agent holds", || {
            self.home.join(format!("{task}.held")).exists()
        });
    }

    pub(crate) fn release(&self, task: &str) {
        self.file(format!("../{task}.released"), "");
    }

    /// Waits until no process has this sandbox's home. A watchdog needs a moment to see that its
    /// driver has gone.
    #[track_caller]
    pub(crate) fn wait_until_nothing_runs(&self) {
        let ours = format!("HOME={}", text(&self.home));
        let is_ours = |process: fs::DirEntry| {
            let environment = fs::read(process.path().join("environ")).unwrap_or_default();
            environment
                .split(|&byte| byte == 0)
                .any(|entry| entry == ours.as_bytes())
        };
        wait_until("nothing is left running", || {
            !fs::read_dir("/proc").unwrap().flatten().any(is_ours)
        });
    }
}

/// `hookd loop run` in the background, killed if the test ends first.
pub(crate) struct Driver(Child);

impl Driver {
    /// Its exit code, or `None` if it was killed.
    pub(crate) fn wait(mut self) -> Option<i32> {
        wait_until("the loop ends", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }

    /// Presses Ctrl-C, and waits for its end.
    pub(crate) fn interrupt(self) -> Option<i32> {
        // SAFETY: the child has not been reaped, so the group that it leads is still ours.
        unsafe { libc::killpg(self.0.id().cast_signed(), libc::SIGINT) };
        self.wait()
    }

    /// Kills it, alone or with its process group. Gives its exit code if it had ended already.
    pub(crate) fn kill(self, with_group: bool) -> Option<i32> {
        let id = self.0.id().cast_signed();
        // SAFETY: the child has not been reaped, so its id and the group that it leads are still
        // ours.
        unsafe { libc::kill(if with_group { -id } else { id }, libc::SIGKILL) };
        self.wait()
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
