//! From an empty repository to a web app that answers, with the real Claude Code client. The
//! scripted model makes the mistakes that models make, and the person interferes.

use std::collections::BTreeMap;
use std::process::Stdio;

use crate::common::client::{Client, Model, Request, Step, offline};
use crate::common::plans::{PASS, wait_until};
use crate::common::{Sandbox, text};

const CONFIG: &str = "agent = 'claude'
reviewers = 1
setup = 'node prepare.js'
serve = 'node server.js'
[gate]
steps = [{ name = 'test', run = 'node --test' }]";

const PREPARE: &str = "require('fs').mkdirSync('data', { recursive: true });\n";
const STORE: &str = "const fs = require('fs');
const file = 'data/items.json';
exports.all = () => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file)) : []);
exports.save = (items) => fs.writeFileSync(file, JSON.stringify(items));
";
const PAGE: &str = "const safe = (text) => text.replaceAll('<', '&lt;');
exports.render = (items) => items.map((item) => `<li>${safe(item)}</li>`).join('');
";
const LIST_ROUTE: &str =
    "module.exports = () => `<ul>${require('../page').render(require('../store').all())}</ul>`;\n";
const SERVER: &str = "require('http').createServer((request, response) => {
  const url = new URL(request.url, 'http://localhost');
  const route = require(`./routes/${url.pathname.replace(/\\W/g, '') || 'list'}`);
  response.end(route(url.searchParams.get('item')));
}).listen(process.env.PORT, '127.0.0.1');
";
const ADD_ROUTE: &str = "const store = require('../store');
exports = module.exports = (item) => store.save(exports.merge(store.all(), item)) ?? 'added';
exports.merge = (items, item) => [...new Set([...items, item])];
";
const COUNT_ROUTE: &str = "module.exports = () => `${require('../store').all().length} items`;\n";
const GET: &str = "fetch(`http://127.0.0.1:${process.env.PORT}/${process.argv[1]}`)\
                   .then((response) => response.text()).then(console.log)";

struct PlannedTask {
    id: &'static str,
    front: &'static str,
    files: &'static str,
    /// The body of its one test.
    test: &'static str,
}

const TASKS: [PlannedTask; 6] = [
    PlannedTask {
        id: "skeleton",
        front: "phase: 1",
        files: ".gitignore, README.md, prepare.js",
        test: "require('../prepare'); assert.ok(require('fs').existsSync('data'));",
    },
    PlannedTask {
        id: "store",
        front: "needs: [skeleton]",
        files: "store.js",
        test: "assert.deepEqual(require('../store').all(), []);",
    },
    PlannedTask {
        id: "page",
        front: "needs: [skeleton]",
        files: "page.js",
        test: "assert.equal(require('../page').render(['tea']), '<li>tea</li>');",
    },
    PlannedTask {
        id: "server",
        front: "needs: [store, page]",
        files: "server.js, routes/list.js",
        test: "assert.equal(require('../routes/list')(), '<ul></ul>');",
    },
    PlannedTask {
        id: "add",
        front: "phase: 2",
        files: "routes/add.js, README.md",
        test: "assert.deepEqual(require('../routes/add').merge(['tea'], 'tea'), ['tea']);",
    },
    PlannedTask {
        id: "count",
        front: "phase: 2\nneeds: [add]",
        files: "routes/count.js",
        test: "assert.equal(require('../routes/count')(), '0 items');",
    },
];

fn task_file(
    PlannedTask {
        id, front, files, ..
    }: &PlannedTask,
) -> Step {
    let text = format!(
        "---\ntitle: Build the {id}\n{front}\nfiles: [{files}, test/{id}.test.js]\n\
         verify: [node test/{id}.test.js]\n---\nIt serves FR-1.\n\n1. Its test passes.\n"
    );
    Step::write(&format!("plan/tasks/{id}.md"), &text)
}

fn test_file(id: &str) -> Step {
    let body = TASKS.iter().find(|task| task.id == id).unwrap().test;
    let text = format!(
        "const assert = require('assert');\nconst test = require('node:test');\n\
         test('{id}', () => {{ {body} }});\n"
    );
    Step::write(&format!("test/{id}.test.js"), &text)
}

fn rewrite(path: &str, text: &str) -> Vec<Step> {
    vec![Step::read(path), Step::write(path, text)]
}

fn hold(task: &str) -> Step {
    Step::shell(&format!(
        "touch ~/{task}.held; until [ -e ~/{task}.released ]; do sleep 0.1; done"
    ))
}

/// The stages come one after the other.
fn planning(stage: usize) -> Vec<Step> {
    match stage {
        1 => vec![Step::write(
            "plan/INTAKE.md",
            "One list, with no accounts.\n",
        )],
        2 => vec![Step::write(
            "plan/PRD.md",
            "FR-1 Items are added, listed and counted.\n",
        )],
        3 => vec![Step::write("plan/TRD.md", "TD-1 Node alone.\n")],
        4 => vec![Step::write(
            "plan/ARCHITECTURE.md",
            "A file for each route.\n",
        )],
        _ => TASKS.iter().map(task_file).collect(),
    }
}

fn implementing(task: &str, attempt: usize) -> Vec<Step> {
    let dev_server = serde_json::json!({"command": "node server.js", "run_in_background": true});
    let mut steps = match (task, attempt) {
        ("skeleton", _) => vec![
            Step::write(".gitignore", "data\n"),
            Step::write("README.md", "# Shopping list\n"),
            Step::write("prepare.js", PREPARE),
        ],
        ("store", 1) => vec![Step::write("store.js", &STORE.replace("[]", "null"))],
        ("store", 2) => rewrite("store.js", &STORE.replace("[]", "{}")),
        ("store", _) => rewrite("store.js", STORE),
        ("page", 1) => vec![Step::write("page.js", &PAGE.replace("safe(item)", "item"))],
        ("page", _) => rewrite("page.js", PAGE),
        ("server", _) => vec![
            Step::write("server.js", SERVER),
            Step::write("routes/list.js", LIST_ROUTE),
        ],
        ("add", 1) => vec![
            Step::call("Bash", dev_server),
            Step::say("QUESTION: List a repeated item 1. twice, or 2. once?"),
        ],
        ("add", 2) => vec![
            Step::write("routes/add.js", ADD_ROUTE),
            Step::shell("echo 'Add with /add.' >> README.md"),
            hold(task),
        ],
        ("add", _) => rewrite(
            "README.md",
            "# Shopping list\nMade at home.\nAdd with /add.\n",
        ),
        ("count", 1) => vec![Step::write("routes/count.js", COUNT_ROUTE), hold(task)],
        _ => Vec::new(),
    };
    if attempt == if task == "add" { 2 } else { 1 } {
        steps.insert(0, test_file(task));
    }
    steps
}

fn reviewing(task: &str, round: usize) -> Vec<Step> {
    let objection = r#"{"verdict": "fail", "issues": ["page.js does not escape items"]}"#;
    match (task, round) {
        ("page", 1) => vec![Step::read("page.js"), Step::say(objection)],
        ("add", _) => vec![
            Step::shell(&format!(
                "node -e '{GET}' 'add?item=round-{round}'; node -e '{GET}' list"
            )),
            Step::say(PASS),
        ],
        _ => vec![Step::say(PASS)],
    }
}

fn model() -> Model {
    let mut conversations = BTreeMap::<(bool, String), usize>::new();
    Model::answering(Client::Claude, move |request| {
        let is_review = request.text.contains("You are an independent reviewer");
        let (_, after_heading) = request.text.split_once("# Task ").unwrap_or_default();
        let (task, _) = after_heading.split_once(':').unwrap_or_default();
        let number = conversations.entry((is_review, task.into())).or_default();
        *number += usize::from(request.position == 0);
        let steps = match task {
            "" => planning(*number),
            _ if is_review => reviewing(task, *number),
            _ => implementing(task, *number),
        };
        steps
            .into_iter()
            .nth(request.position)
            .unwrap_or_else(|| Step::say("Finished."))
    })
}

fn plan(sandbox: &Sandbox) {
    sandbox.remove(".gitignore").file("../notify.sh", "");
    sandbox
        .hookd(&["plan", "new", "a shopping list on the web", "--yes"])
        .exits(0)
        .says(&["Ready for `hookd loop run`: 6 tasks in 2 phases"]);
    sandbox.configure_loop(CONFIG).commit();
}

fn build(sandbox: &Sandbox) {
    sandbox.run_loop().exits(1).says(&[
        "skeleton is reviewed without the app",
        "store started attempt 3",
        "page failed review",
        "4 of 6 tasks merged",
        "QUESTION: add List a repeated item",
    ]);
    sandbox.answer("add", "continue option 2").exits(0);

    let driver = sandbox.start_loop();
    sandbox.wait_for_hold("add");
    sandbox.file("README.md", "# Shopping list\nMade at home.\n");
    sandbox.git(&["commit", "-qm", "Say who made it", "README.md"]);
    sandbox.release("add");
    sandbox.wait_for_hold("count");
    wait_until("the board counts its tokens", || {
        sandbox
            .hookd(&["loop", "status"])
            .stdout
            .contains("unknown cost")
    });
    assert_eq!(driver.kill(true), None);
    sandbox.wait_until_nothing_runs();
    sandbox
        .hookd(&["loop", "status"])
        .says(&["DIED", "5 of 6 merged", "unknown cost"]);

    sandbox.run_loop().exits(0).says(&["6 of 6 tasks merged"]);
    assert!(
        sandbox
            .read("plan/LOG.md")
            .contains("add failed merge (conflict)")
    );
}

/// Starts the app as its person would, and gives its answer to each request.
fn ask_the_app(sandbox: &mut Sandbox, paths: &[&str]) -> Vec<String> {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    drop(listener);
    sandbox
        .env
        .insert("PORT".into(), address.port().to_string());
    let node = sandbox.bin.join("node");
    sandbox.run(&node, &["prepare.js"], "").exits(0);
    let mut app = sandbox
        .command(text(&node))
        .arg("server.js")
        .stdin(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the app listens", || {
        app.try_wait().unwrap().is_some() || std::net::TcpStream::connect(address).is_ok()
    });
    let answers = paths
        .iter()
        .map(|path| sandbox.run(&node, &["-e", GET, path], "").stdout)
        .collect();
    app.kill().unwrap();
    app.wait().unwrap();
    answers
}

#[track_caller]
fn assert_shown(requests: &[Request], words: &[&str]) {
    let has_all = |request: &Request| words.iter().all(|word| request.text.contains(word));
    assert!(requests.iter().any(has_all), "no request held {words:?}");
}

#[test]
fn an_empty_repository_becomes_an_app_that_answers() {
    let mut sandbox = Sandbox::new();
    offline(|| {
        let model = model();
        plan(sandbox.serve(&model));
        build(&sandbox);
        let requests = model.requests();
        assert_shown(&requests, &["independent reviewer", "2. once?", "option 2"]);
        // The second round's app does not have what the first round added.
        assert_shown(&requests, &["<ul><li>round-2</li></ul>"]);

        let answers = ask_the_app(&mut sandbox, &["add?item=<tea>", "list", "count"]);
        assert_eq!(
            answers,
            ["added\n", "<ul><li>&lt;tea></li></ul>\n", "1 items\n"]
        );
    });
    assert_eq!(
        sandbox.merged(),
        ["add", "count", "page", "server", "skeleton", "store"]
    );
    assert_eq!(
        sandbox.read("README.md"),
        "# Shopping list\nMade at home.\nAdd with /add.\n"
    );
}
