//! Follows a parsed command as the shell would, and records each program that it would start.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::call::Variables;
use super::parse::{self, Assignment, Command, Construct, Grouping, List, MAX_DEPTH, Word};
use super::{Arg, Call, Gap, Link, Mode, Origin, Script, Separator, Surroundings, UNKNOWN, Unwrap};
use crate::event::Dialect;

/// Loops, functions and variables can multiply a short text without limit. This is roughly bytes of
/// memory.
const BUDGET: usize = 64 << 20;
const COST_OF_A_COMMAND: usize = 400;
const COST_OF_A_VARIABLE: usize = 64;
/// What the parser accepts, and room for the wrappers and nested shells inside that.
pub(super) const MAX_WALK_DEPTH: usize = MAX_DEPTH + 8;
/// How many calls back a `cd` looks for one that made its folder, so that work stays linear.
const CALLS_BEFORE_CD: usize = 100;
/// These make folders whose names their arguments need not show.
const FOLDER_MAKERS: &str = "git tar unzip mktemp";

/// What a subshell gets a copy of.
#[derive(Clone)]
pub(super) struct Scope {
    pub variables: Variables,
    pub directory: Arc<str>,
    /// Where the shell stays if the last `cd` fails.
    pub before_cd: Option<Arc<str>>,
    pub previous: Vec<Arc<str>>,
    pub stops_on_error: bool,
    pub stops_on_unset: bool,
    pub has_sourced: bool,
}

/// What a command inherits from the syntax around it.
#[derive(Clone)]
pub(super) struct Inherited {
    pub dialect: Dialect,
    pub input: Option<Arc<Arg>>,
    pub shown: bool,
    pub remote: bool,
    pub link: Link,
    pub is_conditional: bool,
    pub is_substituted: bool,
    pub is_in_prose: bool,
    pub started_by: Option<Arc<Call>>,
    pub depth: usize,
}

impl Inherited {
    fn at_top(dialect: Dialect) -> Self {
        Self {
            dialect,
            input: None,
            shown: true,
            remote: false,
            link: Link::Always,
            is_conditional: false,
            is_substituted: false,
            is_in_prose: false,
            started_by: None,
            depth: 0,
        }
    }

    /// The same, for a command whose output does not reach the agent.
    pub(crate) fn captured(&self) -> Self {
        Self {
            shown: false,
            ..self.clone()
        }
    }
}

pub(super) struct Walker<'a> {
    pub surroundings: &'a dyn Surroundings,
    pub launched: Unwrap,
    pub script: Script,
    pub scope: Scope,
    pub functions: BTreeMap<String, Rc<List>>,
    /// Files that the command wrote with known text, in case it goes on to run them.
    pub written: BTreeMap<String, Arg>,
    budget: usize,
}

impl<'a> Walker<'a> {
    pub(crate) fn read(
        text: &str,
        dialect: Dialect,
        surroundings: &'a dyn Surroundings,
        launched: Unwrap,
    ) -> Script {
        let scope = Scope {
            variables: Variables::default(),
            directory: surroundings.directory().into(),
            before_cd: None,
            previous: Vec::new(),
            stops_on_error: false,
            stops_on_unset: false,
            has_sourced: false,
        };
        let mut walker = Self {
            surroundings,
            launched,
            script: Script::default(),
            scope,
            functions: BTreeMap::new(),
            written: BTreeMap::new(),
            budget: BUDGET,
        };
        if let Some((name, arguments)) = surroundings.parameters().split_first() {
            walker.set("0", vec![name.clone()]);
            walker.set_parameters(arguments);
        }
        let start = walker.scope.clone();
        walker.text(text, &Inherited::at_top(dialect));
        if dialect == Dialect::Posix {
            walker.read_as_meant(text, start);
        }
        if walker.script.gap == Some(Gap::TooDeep) {
            // With its nesting taken out, the commands in it can still be judged.
            let flat = text
                .replace("$(", ";")
                .replace(['(', ')', '{', '}', '`', '"'], ";");
            walker.text(&flat, &Inherited::at_top(dialect));
        }
        walker.script
    }

    /// Reads a text once more if it was evidently written for a Windows shell. Both readings are
    /// judged, and one that reaches the end is enough.
    fn read_as_meant(&mut self, text: &str, start: Scope) {
        if matches!(
            self.script.gap,
            Some(Gap::TooDeep | Gap::TooLong | Gap::Encoded)
        ) {
            return;
        }
        let Some(dialect) = super::foreign::meant_dialect(text, &self.script.calls) else {
            return;
        };
        let first_gap = self.script.gap.take();
        self.scope = start;
        self.text(text, &Inherited::at_top(dialect));
        if first_gap.is_none() {
            self.script.gap = None;
        }
    }

    pub(crate) fn note(&mut self, gap: Gap) {
        self.script.gap.get_or_insert(gap);
    }

    /// False once the budget is used up.
    pub(crate) fn spend(&mut self, cost: usize) -> bool {
        self.budget = self.budget.saturating_sub(cost);
        if self.budget == 0 {
            self.note(Gap::TooLong);
        }
        self.budget > 0
    }

    /// Walks program text. Like the methods below, returns what it prints when that is not shown.
    pub(crate) fn text(&mut self, text: &str, context: &Inherited) -> Arg {
        if !self.spend(text.len()) {
            return Arg::default();
        }
        let parsed = parse::parse(text, context.dialect);
        self.script.gap = self.script.gap.or(parsed.gap);
        self.list(&parsed.list, context)
    }

    pub(crate) fn in_subshell<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let value = walk(self);
        self.scope = outer;
        value
    }

    pub(crate) fn list(&mut self, list: &List, outer: &Inherited) -> Arg {
        let mut output = Arg::default();
        if outer.depth > MAX_WALK_DEPTH {
            self.note(Gap::TooDeep);
            return output;
        }
        for (position, pipeline) in list.iter().enumerate() {
            let mut link = outer.link;
            if position > 0 {
                link = pipeline.link;
                self.settle_directory(link);
            }
            let mut context = Inherited {
                link,
                depth: outer.depth + 1,
                ..outer.clone()
            };
            let Some((last, earlier)) = pipeline.stages.split_last() else {
                continue;
            };
            for stage in earlier {
                let passed_on = self.in_subshell(|walker| {
                    walker.stage(stage, Separator::Pipe, &context.captured())
                });
                context.input = Some(Arc::new(passed_on));
            }
            let printed = self.stage(last, pipeline.followed_by, &context);
            if !outer.shown {
                output.append(&printed);
            }
        }
        output
    }

    /// Walks one stage of a pipeline, and tells its last call what follows.
    fn stage(&mut self, command: &Command, followed_by: Separator, context: &Inherited) -> Arg {
        let first_call = self.script.calls.len();
        let output = self.command(command, context);
        let last = self.script.calls[first_call..].iter_mut().rfind(|call| {
            !call.program.is_empty() && call.is_substituted == context.is_substituted
        });
        if let Some(last) = last {
            last.followed_by = followed_by;
        }
        output
    }

    /// After `cd missing;` the next command runs where the shell already was.
    fn settle_directory(&mut self, link: Link) {
        if link == Link::IfOk {
            return;
        }
        let Some(before) = self.scope.before_cd.take() else {
            return;
        };
        if link == Link::Always && !self.scope.stops_on_error && self.is_directory_missing() {
            self.scope.directory = before;
        }
    }

    /// Whether the current directory is surely not there, nor made by an earlier call.
    fn is_directory_missing(&self) -> bool {
        let directory = &*self.scope.directory;
        if !Arg::new(directory).is_known() || directory.contains(['*', '?']) {
            return false;
        }
        let name = directory.rsplit('/').next().unwrap_or(directory);
        for call in self.script.calls.iter().rev().take(CALLS_BEFORE_CD) {
            let names_it = !call.is_cd() && call.args.iter().any(|arg| arg.text.contains(name));
            if names_it || call.is(FOLDER_MAKERS) {
                return false;
            }
        }
        !self.surroundings.is_directory(directory)
    }

    fn command(&mut self, command: &Command, outer: &Inherited) -> Arg {
        if !self.spend(COST_OF_A_COMMAND) {
            return Arg::default();
        }
        let mut context = outer.clone();
        let opened = self.open(&command.redirects, &mut context);
        let reads_a_file = opened.files.iter().any(|file| file.mode == Mode::Read);
        let first_call = self.script.calls.len();
        let output = match &command.construct {
            // `$(<file)`
            Construct::Simple { words, .. } if words.is_empty() && reads_a_file => {
                self.start(vec![Arg::new("cat")], &context)
            }
            Construct::Simple { assignments, words } => {
                self.simple(assignments, words, outer, &context)
            }
            Construct::Group { body, grouping } => self.group(body, *grouping, &context),
            Construct::For { name, items, body } => self.for_loop(name, items, body, &context),
            Construct::Function { name, body } => {
                self.functions.insert(name.clone(), Rc::clone(body));
                Arg::default()
            }
        };
        if !opened.files.is_empty() {
            let has_own_call = matches!(command.construct, Construct::Simple { .. })
                && self.script.calls.len() > first_call;
            if !has_own_call {
                // The redirects of a group, or bare ones, get a call with no program.
                let call = self.call(Vec::new(), &context);
                self.script.calls.push(call);
            }
            self.attach(opened.files, &output);
        }
        if opened.diverts_output {
            return Arg::default();
        }
        output
    }

    fn group(&mut self, body: &List, grouping: Grouping, outer: &Inherited) -> Arg {
        match grouping {
            Grouping::Plain => self.list(body, outer),
            Grouping::Subshell => self.in_subshell(|walker| walker.list(body, outer)),
            Grouping::Branches => {
                let context = Inherited {
                    is_conditional: true,
                    ..outer.clone()
                };
                self.list(body, &context)
            }
        }
    }

    fn for_loop(&mut self, name: &str, items: &[Word], body: &List, context: &Inherited) -> Arg {
        let mut output = Arg::default();
        for item in self.expand_all(items, context) {
            self.set(name, vec![item.not_empty()]);
            output.append(&self.list(body, context));
        }
        output
    }

    /// `outer` is what holds before the command's redirects, which its words do not see.
    fn simple(
        &mut self,
        assignments: &[Assignment],
        words: &[Word],
        outer: &Inherited,
        context: &Inherited,
    ) -> Arg {
        let args = self.expand_all(words, outer);
        let before = Arc::clone(&self.scope.variables);
        for Assignment { name, values } in assignments {
            let value = match values.as_slice() {
                [only] if context.dialect != Dialect::PowerShell => {
                    vec![self.expand_whole(only, context)]
                }
                several => self.expand_all(several, context),
            };
            self.set(name, value);
        }
        if args.is_empty() {
            return Arg::default();
        }
        let output = self.start(args, context);
        // What is assigned before a program holds for that program alone.
        for Assignment { name, .. } in assignments {
            if let Some(value) = before.get(name) {
                self.set(name, value.clone());
            } else {
                Arc::make_mut(&mut self.scope.variables).remove(name);
            }
        }
        output
    }

    pub(crate) fn set(&mut self, name: &str, value: Vec<Arg>) {
        // Each recorded call keeps the variables that it saw, so a change copies them.
        let variables = &self.scope.variables;
        let values: usize = variables.values().flatten().map(Arg::weight).sum();
        if self.spend(values + COST_OF_A_VARIABLE * variables.len() + 1) {
            Arc::make_mut(&mut self.scope.variables).insert(name.to_owned(), value);
        }
    }

    /// Sets `$@`, and `$1` to `$9`.
    pub(crate) fn set_parameters(&mut self, args: &[Arg]) {
        self.set("@", args.to_vec());
        for (number, arg) in ('1'..='9').zip(args) {
            self.set(&number.to_string(), vec![arg.clone()]);
        }
    }

    pub(crate) fn call(&self, mut words: Vec<Arg>, context: &Inherited) -> Call {
        let typed = if words.is_empty() {
            String::new()
        } else {
            words.remove(0).text
        };
        Call {
            program: super::wrappers::program_name(&typed, context.dialect),
            typed,
            args: words,
            dialect: context.dialect,
            directory: Arc::clone(&self.scope.directory),
            redirects: Vec::new(),
            input: context.input.clone(),
            output: None,
            code: None,
            shown: context.shown,
            remote: context.remote,
            link: context.link,
            followed_by: Separator::Line,
            is_conditional: context.is_conditional,
            is_substituted: context.is_substituted,
            is_in_prose: context.is_in_prose,
            started_by: context.started_by.clone(),
            variables: Arc::clone(&self.scope.variables),
        }
    }

    /// Adds a call to the script, and returns what it prints.
    pub(crate) fn record(&mut self, mut call: Call) -> Arg {
        call.output = self.known_output(&call);
        let mut output = call.output.clone().unwrap_or_else(|| Arg::new(UNKNOWN));
        output.origins = vec![Origin::Call(self.script.calls.len())];
        self.spend(COST_OF_A_COMMAND + output.weight());
        self.script.calls.push(call);
        output
    }
}
