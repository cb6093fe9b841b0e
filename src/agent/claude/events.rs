//! The records of Claude Code's `--output-format stream-json`.
//!
//! Its exit code and `subtype` both say "success" for runs that were cut short, so the ending is
//! read from a result's other fields. A result need not be the end, either: the client stays for as
//! long as a background command runs, and when one ends the model gets another turn.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::action;
use crate::agent::ending::brief;
use crate::agent::watch::{Observed, Stream};
use crate::agent::{Action, Call, Failure, Job, Limits, Usage};
use crate::base::clock;
use crate::process::Output;

/// How long the client is left after its last word. With nothing in the background it exits sooner.
const EXIT_WITHIN: Duration = Duration::from_secs(2);
/// How long background commands may go on after an answer. The agent may be waiting for its tests,
/// which cannot be told from a server that it forgot.
const BACKGROUND_WITHIN: Duration = Duration::from_mins(1);

/// Where a record keeps its counts of tokens.
struct UsageKeys {
    fresh: &'static str,
    cache_written: &'static str,
    cache_read: &'static str,
    output: &'static str,
}

const IN_MESSAGE: UsageKeys = UsageKeys {
    fresh: "input_tokens",
    cache_written: "cache_creation_input_tokens",
    cache_read: "cache_read_input_tokens",
    output: "output_tokens",
};
const IN_RESULT: UsageKeys = UsageKeys {
    fresh: "inputTokens",
    cache_written: "cacheCreationInputTokens",
    cache_read: "cacheReadInputTokens",
    output: "outputTokens",
};

impl UsageKeys {
    fn read(&self, counts: &Value) -> Usage {
        let count = |key: &str| counts[key].as_u64().unwrap_or(0);
        let cached_tokens = count(self.cache_read);
        Usage {
            input_tokens: count(self.fresh)
                .saturating_add(count(self.cache_written))
                .saturating_add(cached_tokens),
            cached_tokens,
            output_tokens: count(self.output),
            ..Usage::default()
        }
    }
}

/// A tool call that has no result yet.
struct OpenCall {
    id: Value,
    /// Its place among the calls that were seen.
    index: usize,
}

/// The result that stands so far.
struct Reply {
    answer: Result<String, Failure>,
    /// It is the agent's last word, which only another can replace.
    is_final: bool,
    /// Since when the client has had nothing to do but wait.
    idle_since: Option<Instant>,
}

pub(in crate::agent) struct Events {
    limits: Limits,
    is_final: fn(&str) -> bool,
    open_calls: Vec<OpenCall>,
    /// The id of the last message that was counted. Each block of a message repeats its usage.
    counted_message: Value,
    rate_limit_wait: Option<Duration>,
    login_failed: bool,
    has_background_agent: bool,
    reply: Option<Reply>,
}

impl Events {
    pub(in crate::agent) fn new(job: &Job) -> Self {
        Self {
            limits: job.limits,
            is_final: job.is_final,
            open_calls: Vec::new(),
            counted_message: Value::Null,
            rate_limit_wait: None,
            login_failed: false,
            has_background_agent: false,
            reply: None,
        }
    }

    fn read_message(&mut self, event: &Value, seen: &mut Observed) {
        let message = &event["message"];
        self.login_failed = event["error"] == "authentication_failed";
        if message["id"] != self.counted_message {
            self.counted_message = message["id"].clone();
            let mut usage = IN_MESSAGE.read(&message["usage"]);
            usage.unpriced_tokens = usage.tokens();
            seen.usage += usage;
        }
        for block in blocks(event, "tool_use") {
            let input = &block["input"];
            let tool = block["name"].as_str().unwrap_or("");
            let path = (input["file_path"].as_str()).or(input["notebook_path"].as_str());
            self.open_calls.push(OpenCall {
                id: block["id"].clone(),
                index: seen.calls.len(),
            });
            seen.calls.push(Call {
                action: action(tool, path, input["command"].as_str()),
                failed: false,
            });
        }
    }

    fn read_tool_results(&mut self, event: &Value, seen: &mut Observed) {
        for block in blocks(event, "tool_result") {
            let id = &block["tool_use_id"];
            let Some(at) = self.open_calls.iter().position(|open| open.id == *id) else {
                continue;
            };
            let call = &mut seen.calls[self.open_calls.swap_remove(at).index];
            call.failed = block["is_error"] == true;
            if let Action::Create(path) = &call.action
                && event["tool_use_result"]["type"] == "update"
            {
                call.action = Action::Edit(path.clone());
            }
        }
    }

    fn read_rate_limit(&mut self, limit: &Value) {
        self.rate_limit_wait = None;
        if limit["status"] == "rejected"
            && let Some(resets_at) = limit["resetsAt"].as_u64()
        {
            let now = Duration::from_millis(clock::now()).as_secs();
            self.rate_limit_wait = Some(Duration::from_secs(resets_at.saturating_sub(now)));
        }
    }

    fn read_system(&mut self, event: &Value) {
        let idle_since = match event["subtype"].as_str() {
            // Each turn opens with this, before the model has been asked.
            Some("init") => None,
            Some("background_tasks_changed") => {
                let mut tasks = event["tasks"].as_array().into_iter().flatten();
                self.has_background_agent = tasks.any(|task| task["task_type"] == "local_agent");
                // The end of a task brings another turn, which must have time to begin.
                Some(Instant::now())
            }
            _ => return,
        };
        if let Some(reply) = &mut self.reply
            && !reply.is_final
            && reply.idle_since.is_some()
        {
            reply.idle_since = idle_since;
        }
    }

    fn read_result(&mut self, result: &Value, seen: &mut Observed) {
        // These totals include subagents and side requests, which the messages do not.
        if let Some(models) = result["modelUsage"].as_object()
            && !models.is_empty()
        {
            seen.usage = Usage::default();
            for counts in models.values() {
                seen.usage += IN_RESULT.read(counts);
            }
        }
        seen.usage.cost_usd = result["total_cost_usd"].as_f64();
        seen.usage.unpriced_tokens = match seen.usage.cost_usd {
            Some(_) => 0,
            None => seen.usage.tokens(),
        };
        let answer = self.answer_in(result);
        let is_final = matches!(&answer, Ok(text) if (self.is_final)(text));
        if is_final || self.reply.as_ref().is_none_or(|reply| !reply.is_final) {
            self.reply = Some(Reply {
                answer,
                is_final,
                idle_since: Some(Instant::now()),
            });
        }
    }

    fn answer_in(&self, result: &Value) -> Result<String, Failure> {
        let text = result["result"].as_str();
        let said = brief(text.unwrap_or(&result["errors"].to_string()));
        let status = result["api_error_status"].as_u64();
        if result["subtype"] == "error_max_turns" {
            return Err(Failure::TurnCap(self.limits.turns.unwrap_or(0)));
        }
        if result["subtype"] == "error_max_budget_usd" {
            return Err(Failure::CostCap(self.limits.cost_usd.unwrap_or(0.0)));
        }
        if matches!(status, Some(429 | 529)) {
            let wait = self.rate_limit_wait;
            return Err(Failure::RateLimited { wait });
        }
        if self.login_failed || matches!(status, Some(401 | 403)) {
            return Err(Failure::Login(said));
        }
        if result["is_error"] != false {
            return Err(Failure::Crashed(said));
        }
        if let Some(reason) = result["terminal_reason"].as_str()
            && reason != "completed"
        {
            let why = format!("it was halted ({})", brief(reason));
            return Err(Failure::Crashed(why));
        }
        if result["num_turns"] == 0 {
            let why = "its prompt was dropped before the model saw it";
            return Err(Failure::Crashed(why.into()));
        }
        text.map(str::to_owned)
            .ok_or_else(|| Failure::Crashed("its result holds no answer".into()))
    }

    /// How long the client may stay after this reply. `None` while work is still being done.
    fn patience(&self, reply: &Reply) -> Option<Duration> {
        let patience = if reply.is_final || reply.answer.is_err() {
            EXIT_WITHIN
        } else if self.has_background_agent {
            return None;
        } else {
            BACKGROUND_WITHIN
        };
        // The wait must be over before it would count as a stall.
        let before_stall = self.limits.silence.unwrap_or(Duration::MAX) / 2;
        Some(patience.min(before_stall))
    }
}

fn blocks<'a>(event: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    let blocks = event["message"]["content"].as_array().into_iter().flatten();
    blocks.filter(move |block| block["type"] == kind)
}

impl Stream for Events {
    fn read(&mut self, line: &[u8], seen: &mut Observed) {
        // A line that is no record is noise. Without a result there is no answer.
        let Ok(event) = serde_json::from_slice::<Value>(line) else {
            return;
        };
        match event["type"].as_str() {
            Some("assistant") => self.read_message(&event, seen),
            Some("user") => self.read_tool_results(&event, seen),
            Some("rate_limit_event") => self.read_rate_limit(&event["rate_limit_info"]),
            Some("system") => self.read_system(&event),
            Some("result") => self.read_result(&event, seen),
            _ => {}
        }
    }

    fn answer(&mut self, output: &Output) -> Result<String, Failure> {
        match self.reply.take() {
            Some(reply) if output.code == 0 || reply.is_final || reply.answer.is_err() => {
                reply.answer
            }
            _ => Err(Failure::exited(output, "")),
        }
    }

    fn early_answer(&mut self) -> Option<Result<String, Failure>> {
        let reply = self.reply.as_ref()?;
        if reply.idle_since?.elapsed() < self.patience(reply)? {
            return None;
        }
        Some(reply.answer.clone())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agent::Agent;

    /// With no patience at all, and with a question as the agent's last word.
    fn after(events: &[Value]) -> (Events, Usage) {
        let mut job = Job::new(Agent::Claude, "implement", ".", "");
        job.limits.silence = Some(Duration::ZERO);
        job.is_final = |text| text.ends_with('?');
        let mut stream = Events::new(&job);
        let mut seen = Observed::default();
        for event in events {
            stream.read(event.to_string().as_bytes(), &mut seen);
        }
        (stream, seen.usage)
    }

    fn ending(events: &[Value]) -> Result<String, Failure> {
        after(events).0.answer(&Output {
            code: 0,
            stdout: Vec::new(),
            stderr: Vec::new(),
            truncated: false,
        })
    }

    fn result(fields: &Value) -> Value {
        let mut record = json!({
            "type": "result", "subtype": "success", "is_error": false,
            "result": "fine", "num_turns": 1,
        });
        for (key, value) in fields.as_object().unwrap() {
            record[key] = value.clone();
        }
        record
    }

    fn saying(text: &str) -> Value {
        result(&json!({"result": text}))
    }

    #[test]
    fn a_run_that_calls_itself_a_success_may_not_be_one() {
        let completed = result(&json!({"terminal_reason": "completed"}));
        assert_eq!(ending(&[completed]).unwrap(), "fine");
        for event in [
            result(&json!({"terminal_reason": "hook_stopped"})),
            result(&json!({"terminal_reason": "stop_hook_prevented"})),
            result(&json!({"num_turns": 0})),
            result(&json!({"is_error": true, "api_error_status": 500})),
            result(&json!({"result": null})),
            json!({"type": "system"}),
        ] {
            let ending = ending(std::slice::from_ref(&event));
            assert!(matches!(ending, Err(Failure::Crashed(_))), "{event}");
        }
    }

    #[test]
    fn a_usage_limit_says_how_long_to_wait() {
        let limit = json!({"status": "rejected", "resetsAt": clock::now() / 1000 + 7200});
        let ending = ending(&[
            json!({"type": "rate_limit_event", "rate_limit_info": limit}),
            result(&json!({"is_error": true, "api_error_status": 429})),
        ]);
        let Err(Failure::RateLimited { wait: Some(wait) }) = ending else {
            panic!("{ending:?}");
        };
        assert!(wait > Duration::from_hours(1));
    }

    #[test]
    fn only_another_last_word_replaces_a_last_word() {
        for (first, second, expected) in [
            ("which?", "done", "which?"),
            ("which?", "or this?", "or this?"),
            ("waiting", "done", "done"),
        ] {
            assert_eq!(ending(&[saying(first), saying(second)]).unwrap(), expected);
        }
    }

    #[test]
    fn a_client_that_only_waits_for_commands_has_answered() {
        let background = |kind: &str| {
            let tasks = json!([{"task_type": kind}]);
            json!({"type": "system", "subtype": "background_tasks_changed", "tasks": tasks})
        };
        let next_turn = json!({"type": "system", "subtype": "init"});
        for (events, is_over) in [
            (vec![background("local_bash")], false),
            (vec![background("local_bash"), saying("done")], true),
            (vec![background("local_agent"), saying("waiting")], false),
            (vec![saying("waiting"), next_turn.clone()], false),
            (vec![saying("which?"), next_turn], true),
        ] {
            let answer = after(&events).0.early_answer();
            assert_eq!(answer.is_some(), is_over, "{events:?}");
        }
    }

    #[test]
    fn tokens_have_no_price_until_a_result_gives_one() {
        let usage = json!({"input_tokens": 90, "output_tokens": 10});
        let message = json!({"type": "assistant", "message": {"id": "a", "usage": usage}});
        assert_eq!(after(std::slice::from_ref(&message)).1.unpriced_tokens, 100);
        let (_, usage) = after(&[message, result(&json!({"total_cost_usd": 0.5}))]);
        assert_eq!(usage.unpriced_tokens, 0);
        assert_eq!(usage.cost_usd, Some(0.5));
    }
}
