//! A scripted model on loopback, and the environment that points a real client at it.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use super::{Client, Step, wire};

const DUMMY_KEY: &str = "dummy-key";

/// What a client sent to the model.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub body: Value,
    /// The instructions and the whole conversation.
    pub text: String,
    /// What came after the model's last message: a tool's result, and what hooks added.
    pub news: String,
    /// How often the model has spoken in this conversation: 0 in its first request.
    pub position: usize,
}

/// Serves until it is dropped.
pub(crate) struct Model {
    pub(super) client: Client,
    server: Arc<Server>,
    requests: Arc<Mutex<Vec<Request>>>,
    thread: Option<JoinHandle<()>>,
}

impl Model {
    /// Plays one step for each request, then says "done" for ever.
    pub(crate) fn scripted(client: Client, script: impl IntoIterator<Item = Step>) -> Self {
        let mut script = script.into_iter().collect::<Vec<_>>().into_iter();
        Self::answering(client, move |_| {
            script.next().unwrap_or_else(|| Step::say("done"))
        })
    }

    /// Chooses each step from the request, which keeps several conversations apart.
    pub(crate) fn answering(
        client: Client,
        mut answer: impl FnMut(&Request) -> Step + Send + 'static,
    ) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").expect("loopback should have a port"));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let incoming = Arc::clone(&server);
        let seen = Arc::clone(&requests);
        let thread = std::thread::spawn(move || {
            for (number, mut exchange) in incoming.incoming_requests().enumerate() {
                let (status, kind, body) = match read(client, &mut exchange) {
                    Some(request) => {
                        let step = answer(&request);
                        let reply = perform(client, &step, &request.body, number);
                        seen.lock().unwrap().push(request);
                        reply
                    }
                    None => (404, "application/json", "{}".to_owned()),
                };
                let header = Header::from_bytes("Content-Type", kind).unwrap();
                let reply = Response::from_string(body).with_status_code(status);
                // A test may have ended its client in the middle of a request.
                let _ = exchange.respond(reply.with_header(header));
            }
        });
        Self {
            client,
            server,
            requests,
            thread: Some(thread),
        }
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// Writes the client's own config under `home`, and returns the variables that it needs.
    pub(crate) fn environment(&self, home: &Path) -> Vec<(&'static str, String)> {
        let url = format!("http://{}", self.server.server_addr());
        let versioned = format!("{url}/v1");
        let opencode_config = opencode_config(self.client, &versioned);
        let mut variables = match self.client {
            Client::Opencode1 | Client::Opencode2 | Client::Opencode2ByPatch => vec![
                ("OPENCODE_CONFIG_CONTENT", opencode_config.as_str()),
                ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
                ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
                ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
                // Version 1 waits for its types to be installed beside each plugin.
                ("npm_config_offline", "true"),
            ],
            Client::Qwen => vec![
                ("OPENAI_BASE_URL", versioned.as_str()),
                ("OPENAI_API_KEY", DUMMY_KEY),
                ("OPENAI_MODEL", "scripted"),
            ],
            Client::Claude => vec![
                ("ANTHROPIC_BASE_URL", url.as_str()),
                ("ANTHROPIC_API_KEY", DUMMY_KEY),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                ("CLAUDE_CODE_MAX_RETRIES", "0"),
                ("DISABLE_AUTOUPDATER", "1"),
            ],
            Client::Codex => {
                configure_codex(home, &versioned);
                vec![("SCRIPTED_API_KEY", DUMMY_KEY)]
            }
            Client::Gemini => {
                configure_gemini(home);
                vec![
                    ("GOOGLE_GEMINI_BASE_URL", url.as_str()),
                    ("GEMINI_API_KEY", DUMMY_KEY),
                    ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
                ]
            }
            Client::Copilot | Client::CopilotByPatch => {
                let by_patch = self.client == Client::CopilotByPatch;
                vec![
                    ("COPILOT_OFFLINE", "true"),
                    ("COPILOT_PROVIDER_BASE_URL", versioned.as_str()),
                    ("COPILOT_PROVIDER_API_KEY", DUMMY_KEY),
                    (
                        "COPILOT_MODEL",
                        if by_patch {
                            "gpt-5.5"
                        } else {
                            "claude-sonnet-4.5"
                        },
                    ),
                ]
            }
        };
        // Where `offline` gets no namespace, these keep the client off the network.
        let proxies = [
            "HTTP_PROXY",
            "HTTPS_PROXY",
            "ALL_PROXY",
            "http_proxy",
            "https_proxy",
            "all_proxy",
        ];
        let closed = closed_port();
        variables.extend(proxies.map(|name| (name, closed.as_str())));
        variables.extend(["NO_PROXY", "no_proxy"].map(|name| (name, "127.0.0.1")));
        variables
            .into_iter()
            .map(|(name, value)| (name, value.to_owned()))
            .collect()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
        let ended = self.thread.take().map(JoinHandle::join);
        if !std::thread::panicking() {
            assert!(matches!(ended, Some(Ok(()))), "the model's script panicked");
        }
    }
}

/// The address of a loopback port that was ours a moment ago, and that nothing listens on.
fn closed_port() -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    format!("http://{}", listener.local_addr().unwrap())
}

fn read(client: Client, exchange: &mut tiny_http::Request) -> Option<Request> {
    if exchange.url().contains("count_tokens") || exchange.url().contains("countTokens") {
        return None;
    }
    let body: Value = serde_json::from_reader(exchange.as_reader()).ok()?;
    let history = wire::history(client, &body)?;
    let news = history
        .iter()
        .rposition(wire::is_from_model)
        .map_or(0, |last| last + 1);
    Some(Request {
        text: wire::text_of(&history),
        news: wire::text_of(&history[news..]),
        position: history
            .iter()
            .filter(|message| wire::is_from_model(message))
            .count(),
        body,
    })
}

fn perform(
    client: Client,
    step: &Step,
    request: &Value,
    number: usize,
) -> (u16, &'static str, String) {
    if let Step::Refuse(status) = step {
        let kind = if *status == 429 {
            "rate_limit_error"
        } else {
            "api_error"
        };
        let error =
            json!({"type": "error", "error": {"type": kind, "message": "scripted failure"}});
        return (*status, "application/json", error.to_string());
    }
    (
        200,
        "text/event-stream",
        wire::stream(client, step, request, &format!("call_{number}")),
    )
}

fn configure_codex(home: &Path, url: &str) {
    use toml_edit::{DocumentMut, value};
    rewrite(&home.join(".codex/config.toml"), |text| {
        let mut config: DocumentMut = text.unwrap_or_default().parse().unwrap();
        config["model_provider"] = value("scripted");
        let provider = &mut config["model_providers"]["scripted"];
        provider["name"] = value("scripted");
        provider["base_url"] = value(url);
        provider["env_key"] = value("SCRIPTED_API_KEY");
        provider["request_max_retries"] = value(0);
        provider["stream_max_retries"] = value(0);
        config.to_string()
    });
}

fn opencode_config(client: Client, url: &str) -> String {
    let model = if client == Client::Opencode2ByPatch {
        "gpt-5.5"
    } else {
        "scripted"
    };
    let limits = json!({"tool_call": true, "limit": {"context": 200_000, "output": 8000}});
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": DUMMY_KEY},
        "models": {model: limits},
    });
    let model = format!("scripted/{model}");
    json!({"provider": {"scripted": provider}, "model": model, "share": "disabled"}).to_string()
}

fn configure_gemini(home: &Path) {
    rewrite(&home.join(".gemini/settings.json"), |text| {
        let mut settings: Value = serde_json::from_str(text.unwrap_or("{}")).unwrap();
        settings["security"]["auth"]["selectedType"] = json!("gemini-api-key");
        settings["privacy"]["usageStatisticsEnabled"] = json!(false);
        settings["general"]["enableAutoUpdate"] = json!(false);
        settings.to_string()
    });
}

fn rewrite(path: &Path, change: impl FnOnce(Option<&str>) -> String) {
    let text = path.exists().then(|| fs_err::read_to_string(path).unwrap());
    fs_err::create_dir_all(path.parent().unwrap()).unwrap();
    fs_err::write(path, change(text.as_deref())).unwrap();
}
