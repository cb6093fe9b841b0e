//! A `[hooks.ID]` table. From `run` on, its keys are those of
//! [`Definition`](crate::tool::definition::Definition), so a built-in tool's file is a valid table.

use crate::policy::key::{Key, Shape};
use crate::policy::{Response, Strength, When};

const TEXTS: Shape = Shape::List(&Shape::Text);
const GLOBS: Shape = Shape::List(&Shape::Glob);
/// Windows has exit codes of 32 bits.
const EXIT_CODE: Shape = Shape::Integer(i32::MIN as i64, i32::MAX as i64);
const FORMATS: &[&str] = &["lines", "sarif", "checkstyle"];

/// How many of the first [`KEYS`] also adjust a built-in hook.
pub(crate) const COMMON_KEY_COUNT: usize = 11;

#[rustfmt::skip]
pub(crate) const KEYS: &[Key] = &[
    Key::new("description", Shape::Text, "What the hook rejects"),
    Key::new("when", Shape::List(&Shape::Choice(When::NAMES)),
        "When it runs. `after-edit` unless given"),
    Key::new("strength", Shape::Choice(Strength::NAMES),
        "The weakest profile that runs it. `standard` unless given"),
    Key::new("files", GLOBS, "The files that it checks"),
    Key::new("exclude", GLOBS, "Files that it leaves alone"),
    Key::new("timeout", Shape::Duration, "How long it may take, such as `20s`"),
    Key::new("action", Shape::Choice(Response::NAMES),
        "What a failure leads to. `block` unless given"),
    Key::new("allow", TEXTS, "Rule ids that do not count"),
    Key::new("branches", TEXTS, "For `protect`: branches that the agent may not commit or push to"),
    Key::new("commands", TEXTS,
        "For `protect`: commands that the agent may not run, each a program and some of its words"),
    Key::new("canary", Shape::List(&Shape::Table(CANARY)),
        "An input that it must reject, and a twin that it must accept"),

    Key::new("run", Shape::Command,
        "Your command. With no `report`, exit 0 passes, 1 fails, and anything else is broken"),
    Key::new("report", Shape::ChoiceOrTable(FORMATS, REPORT),
        "How to read its findings, of which only new ones then count"),
    Key::new("scope", Shape::Choice(&["file", "folder", "project"]),
        "What one run covers. `file` unless given"),
    Key::new("stdin", TEXTS, "The words that replace the file in `run` for a text on stdin"),
    Key::new("env", Shape::Map(&Shape::Text), "Variables to add to its environment"),
    Key::new("exit-codes", Shape::List(&EXIT_CODE), "The codes of a finished check"),
    Key::new("instead", Shape::List(&Shape::Table(ALTERNATIVE)),
        "Other commands, for when `run` fails in a known way"),
    Key::new("generate", Shape::List(&Shape::Table(GENERATOR)),
        "Commands that write what the check depends on"),
    Key::new("needs", GLOBS, "The files that a copy of the project must hold for it"),
    Key::new("unused-rules", TEXTS, "Rules about unused names, which wait for the stop"),
    Key::new("hiding-rules", TEXTS, "Rules whose findings keep others from being found"),
    Key::new("slow", Shape::Bool, "Whether its canary waits for `hookd selftest --slow`"),
    Key::new("tool", Shape::Table(TOOL), "How to tell that it is used, and where to find it"),
    Key::new("script", Shape::Table(SCRIPT), "What it takes over from the project's scripts"),
    Key::new("no-rules", Shape::Table(NO_RULES), "How to tell that every rule is off"),
];

#[rustfmt::skip]
const CANARY: &[Key] = &[
    Key::new("file", Shape::Text,
        "A path that the hook covers. Leave it out for a hook on shell commands"),
    Key::new("bad", Shape::Text, "The text to reject").required(),
    Key::new("good", Shape::Text, "The text to accept").required(),
    Key::new("beside", GLOBS, "The project's files that it can stand beside, or in place of"),
    Key::new("reason", Shape::Text, "Text in the rule or message that rejects it"),
    Key::new("label", Shape::Text, "What the selftest calls it"),
    Key::new("before", Shape::Text, "What the file holds before either text is written"),
    Key::new("command", Shape::Text, "The command whose output the texts are"),
    Key::new("alone-with", Shape::Map(&Shape::Text),
        "The files that the tool needs to try it away from the project"),
];

#[rustfmt::skip]
const REPORT: &[Key] = &[
    Key::new("format", Shape::Choice(FORMATS), "A known format, if it has one"),
    Key::new("pattern", TEXTS, "Regular expressions for a finding, with named groups"),
    Key::new("findings", TEXTS, "Paths to the findings in JSON"),
    Key::new("prefix", Shape::Text, "A regular expression for what precedes JSON on a line"),
    Key::new("path", TEXTS, "From a finding to its file"),
    Key::new("line", TEXTS, "From a finding to its line"),
    Key::new("column", TEXTS, "From a finding to its column"),
    Key::new("offset", TEXTS, "From a finding to its offset in bytes"),
    Key::new("cell", TEXTS, "From a finding to its notebook cell"),
    Key::new("severity", TEXTS, "From a finding to its severity"),
    Key::new("rule", TEXTS, "From a finding to its rule"),
    Key::new("message", TEXTS, "From a finding to its message"),
    Key::new("from-zero", Shape::List(&Shape::Choice(&["line", "column"])), "What starts at 0"),
    Key::new("files", Shape::Text, "Where it names each file that it read"),
    Key::new("ignored-files", Shape::Text, "Where it names each file that it left out"),
    Key::new("count", Shape::Text, "Where it counts the files that it read"),
    Key::new("finished-if", Shape::Text, "A regular expression for a finished check's output"),
    Key::new("broken-if", TEXTS, "Regular expressions for output that shows trouble"),
    Key::new("rename", Shape::List(&Shape::Table(RENAME)), "Changes to the spelling of rules"),
    Key::new("classes", Shape::List(&Shape::Table(CLASS)), "What findings mean"),
    Key::new("error-rules", Shape::Table(RULE_QUERY), "Lists the rules that are always errors"),
];

const RENAME: &[Key] = &[
    Key::new("from", Shape::Text, "A regular expression").required(),
    Key::new("to", Shape::Text, "What replaces it").required(),
];

#[rustfmt::skip]
const CLASS: &[Key] = &[
    Key::new("rule", TEXTS, "Wildcards for the rule"),
    Key::new("severity", TEXTS, "Wildcards for the tool's word for the severity"),
    Key::new("message", TEXTS, "Wildcards for the message"),
    Key::new("path", TEXTS, "Wildcards for the file"),
    Key::new("line", TEXTS, "Wildcards for the line. An empty one stands for none"),
    Key::new("exit", EXIT_CODE, "The run's exit code"),
    Key::new("is", Shape::Choice(&["syntax", "error", "warning", "noise", "ignored", "broken"]),
        "What such a finding means").required(),
    Key::new("name", Shape::Text, "The rule under which it is reported"),
];

const RULE_QUERY: &[Key] = &[
    Key::new("run", Shape::Command, "The command").required(),
    Key::new(
        "pattern",
        Shape::Text,
        "A regular expression with one group",
    )
    .required(),
];

const ALTERNATIVE: &[Key] = &[
    Key::new(
        "if",
        Shape::Text,
        "A regular expression for what was printed",
    )
    .required(),
    Key::new("run", Shape::Command, "The command to try then").required(),
];

const GENERATOR: &[Key] = &[
    Key::new("npm", Shape::Text, "The package that has the command").required(),
    Key::new("run", Shape::Command, "The command").required(),
    Key::new("since", Shape::Text, "The first version that has it"),
];

#[rustfmt::skip]
const TOOL: &[Key] = &[
    Key::new("configs", TEXTS, "Its config files, the strongest first"),
    Key::new("shared-configs", TEXTS, "Configs that show no use of it"),
    Key::new("reads", TEXTS, "Other files that steer it"),
    Key::new("runs-beside", TEXTS, "Files that mark the folder to run in"),
    Key::new("used-if", Shape::Choice(&["named", "run", "configured", "installed"]),
        "What shows that the project uses it. `named` unless given"),
    Key::new("needs-config", Shape::Bool, "Whether it has no defaults"),
    Key::new("replaced-by", TEXTS, "The hooks whose tools take over its configs"),
    Key::new("not-below", TEXTS, "Files below which it does not apply"),
    Key::new("npm", Shape::Text, "Its package on npm"),
    Key::new("npm-native", TEXTS, "Its native programs in other npm packages"),
    Key::new("pypi", Shape::Text, "Its package on the Python Package Index"),
    Key::new("pypi-node-script", Shape::Text, "A script in that package for Node to start"),
    Key::new("gem", Shape::Text, "Its Ruby gem"),
    Key::new("composer", Shape::Text, "Its Composer package"),
    Key::new("folders", TEXTS, "Folders of the project in which it may lie"),
    Key::new("never-from-path", Shape::Bool, "Whether only the project's own copy will do"),
    Key::new("since", Shape::Text, "The oldest version that works"),
    Key::new("install", Shape::Text, "A sentence that says how to install it"),
    Key::new("exclude-keys", TEXTS, "Keys of its config with patterns that hookd must apply"),
    Key::new("paths-in-config", Shape::Text,
        "A regular expression for a path that its config gives it to check"),
    Key::new("misses-syntax-if", Shape::Text,
        "A regular expression for a config with which it may miss syntax errors"),
    Key::new("skips-file-if", Shape::Text,
        "A regular expression for a file's text with which it passes over that file"),
    Key::new("takes-scripts", Shape::Bool,
        "Whether it also checks a file with no extension, by the language of its `#!` line"),
    Key::new("strict-if", Shape::Text, "A regular expression for a config that fails on warnings"),
    Key::new("writes-if", Shape::Text, "A regular expression for a config that rewrites files"),
];

#[rustfmt::skip]
const SCRIPT: &[Key] = &[
    Key::new("commands", TEXTS, "How a script starts it, such as `deno lint`"),
    Key::new("flags", TEXTS, "The flags to pass on. One that ends in `=` takes a value"),
    Key::new("config-flags", TEXTS, "The flags that name its config"),
    Key::new("strict-flags", TEXTS, "The flags with which it fails on warnings. `*` for always"),
];

#[rustfmt::skip]
const NO_RULES: &[Key] = &[
    Key::new("run", Shape::Command, "A command whose output comes before the config's text"),
    Key::new("if", Shape::Text, "A regular expression for those texts").required(),
    Key::new("unless", Shape::Text, "One that must not match them"),
];
