//! Follows a parsed command as the shell would, and records each program that it would start.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::call::Variables;
use super::parse::{self, Command, Kind, List, MAX_DEPTH, Redirection, Word};
use super::{Arg, Call, Gap, Link, Mode, Origin, Redirect, Script, Surroundings, UNKNOWN, listed};
use crate::event::Dialect;

/// Loops, functions and variables can multiply a short text without limit. This is roughly bytes of
/// memory.
const BUDGET: usize = 64 << 20;
const COST_OF_A_COMMAND: usize = 400;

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
pub(super) struct Context {
    pub dialect: Dialect,
    pub input: Option<Arc<Arg>>,
    pub shown: bool,
    pub remote: bool,
    pub link: Link,
    pub depth: usize,
}

impl Context {
    pub(crate) fn captured(&self) -> Self {
        Self {
            shown: false,
            ..self.clone()
        }
    }
}

pub(super) struct Walker<'a> {
    pub surroundings: &'a dyn Surroundings,
    pub script: Script,
    pub scope: Scope,
    pub functions: BTreeMap<String, Rc<List>>,
    /// Files that the command wrote with known text, in case it goes on to run them.
    pub written: BTreeMap<String, Arg>,
    budget: usize,
}

impl<'a> Walker<'a> {
    pub(crate) fn read(text: &str, dialect: Dialect, surroundings: &'a dyn Surroundings) -> Script {
        let scope = Scope {
            variables: Variables::default(),
            directory: surroundings.directory().into(),
            before_cd: None,
            previous: Vec::new(),
            stops_on_error: false,
            stops_on_unset: false,
            has_sourced: false,
        };
        let (functions, written) = Default::default();
        let mut walker = Self {
            surroundings,
            script: Script::default(),
            scope,
            functions,
            written,
            budget: BUDGET,
        };
        let context = Context {
            dialect,
            input: None,
            shown: true,
            remote: false,
            link: Link::Always,
            depth: 0,
        };
        let start = walker.scope.clone();
        walker.text(text, &context);
        if dialect == Dialect::Posix
            && matches!(
                walker.script.gap,
                None | Some(Gap::Unclosed(_) | Gap::Unexpected(_))
            )
            && let Some(dialect) = super::foreign::meant_dialect(text, &walker.script.calls)
        {
            // Both readings are judged. One that reaches the end is enough.
            let first_gap = walker.script.gap.take();
            walker.scope = start;
            walker.text(
                text,
                &Context {
                    dialect,
                    ..context.clone()
                },
            );
            walker.script.gap = first_gap.and(walker.script.gap);
        }
        if walker.script.gap == Some(Gap::TooDeep) {
            // With its nesting taken out, the commands in it can still be judged.
            walker.text(
                &text
                    .replace("$(", ";")
                    .replace(['(', ')', '{', '}', '`', '"'], ";"),
                &context,
            );
        }
        walker.script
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
    pub(crate) fn text(&mut self, text: &str, context: &Context) -> Arg {
        if !self.spend(text.len()) {
            return Arg::default();
        }
        let tree = parse::parse(text, context.dialect);
        self.script.gap = self.script.gap.or(tree.gap);
        self.list(&tree.list, context)
    }

    pub(crate) fn in_subshell<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let value = walk(self);
        self.scope = outer;
        value
    }

    pub(crate) fn list(&mut self, list: &List, outer: &Context) -> Arg {
        let mut output = Arg::default();
        if outer.depth > MAX_DEPTH + 8 {
            self.note(Gap::TooDeep);
            return output;
        }
        for (position, pipeline) in list.iter().enumerate() {
            let link = if position == 0 {
                outer.link
            } else {
                pipeline.link
            };
            if position > 0 {
                self.settle_directory(link);
            }
            let mut context = Context {
                link,
                depth: outer.depth + 1,
                ..outer.clone()
            };
            let Some((last, earlier)) = pipeline.stages.split_last() else {
                continue;
            };
            for stage in earlier {
                let passed_on =
                    self.in_subshell(|walker| walker.command(stage, &context.captured()));
                context.input = Some(Arc::new(passed_on));
            }
            let printed = self.command(last, &context);
            if !outer.shown {
                output.append(&printed);
            }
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
        let directory = &*self.scope.directory;
        let name = directory.rsplit('/').next().unwrap_or(directory);
        let may_have_made_it = |call: &Call| {
            call.is("git tar unzip mktemp")
                || (!call.is_cd() && call.args.iter().any(|arg| arg.text.contains(name)))
        };
        if link == Link::Always
            && !self.scope.stops_on_error
            && Arg::new(directory).is_known()
            && !directory.contains(['*', '?'])
            && !self
                .script
                .calls
                .iter()
                .rev()
                .take(100)
                .any(may_have_made_it)
            && !self.surroundings.is_directory(directory)
        {
            self.scope.directory = before;
        }
    }

    fn command(&mut self, command: &Command, outer: &Context) -> Arg {
        if !self.spend(COST_OF_A_COMMAND) {
            return Arg::default();
        }
        let mut context = outer.clone();
        let (redirects, diverted) = self.redirects(&command.redirects, &mut context);
        let first_call = self.script.calls.len();
        let mut output = Arg::default();
        match &command.kind {
            // `$(<file)`
            Kind::Simple { words, .. }
                if words.is_empty() && redirects.iter().any(|file| file.mode == Mode::Read) =>
            {
                output = self.start(vec![Arg::new("cat")], &context);
            }
            Kind::Simple { assignments, words } => {
                output = self.simple(assignments, words, outer, &context)
            }
            Kind::Group {
                body,
                subshell: true,
            } => output = self.in_subshell(|walker| walker.list(body, &context)),
            Kind::Group {
                body,
                subshell: false,
            } => output = self.list(body, &context),
            Kind::For { name, items, body } => {
                for item in self.expand_all(items, &context) {
                    self.set(name, vec![super::expand::not_empty(&item)]);
                    output.append(&self.list(body, &context));
                }
            }
            Kind::Function { name, body } => {
                drop(self.functions.insert(name.clone(), Rc::clone(body)))
            }
        }
        if !redirects.is_empty() {
            let is_simple =
                matches!(command.kind, Kind::Simple { .. }) && self.script.calls.len() > first_call;
            self.attach(redirects, &output, is_simple, &context);
        }
        if diverted { Arg::default() } else { output }
    }

    /// Gives the redirects to the call just recorded. A group's, or a bare one, get a call with no
    /// program.
    fn attach(
        &mut self,
        redirects: Vec<Redirect>,
        output: &Arg,
        is_simple: bool,
        context: &Context,
    ) {
        if !is_simple {
            let call = self.call(Vec::new(), context);
            self.script.calls.push(call);
        }
        let Some(call) = self.script.calls.last_mut() else {
            return;
        };
        call.output = Some(output.clone()).filter(|output| !output.is_opaque());
        for redirect in redirects
            .iter()
            .filter(|redirect| redirect.standard && redirect.mode != Mode::Read)
        {
            let text = self
                .written
                .entry(call.path(&redirect.target.text))
                .or_default();
            if redirect.mode == Mode::Write {
                *text = Arg::default();
            }
            text.append(output);
        }
        let cost = output.weight() * redirects.len();
        call.redirects.extend(redirects);
        self.spend(cost);
    }

    /// The files that are opened, and whether standard output goes to one or is thrown away.
    fn redirects(
        &mut self,
        redirections: &[Redirection],
        context: &mut Context,
    ) -> (Vec<Redirect>, bool) {
        let mut redirects = Vec::new();
        let mut diverted = false;
        for redirection in redirections {
            match redirection {
                Redirection::Text(body) => {
                    context.input = body
                        .get()
                        .map(|body| Arc::new(self.expand_whole(body, context)));
                }
                Redirection::File {
                    mode,
                    target,
                    standard,
                } => {
                    let target = self.expand_whole(target, context);
                    if listed("/dev/stdout /dev/stderr /dev/tty /dev/stdin", &target.text) {
                        continue;
                    }
                    if *mode == Mode::Read {
                        let known = self
                            .written
                            .get(&super::join_path(&self.scope.directory, &target.text));
                        context.input = Some(Arc::new(
                            known.cloned().unwrap_or_else(|| target.with_text(UNKNOWN)),
                        ));
                    } else {
                        diverted |= *standard;
                    }
                    if target.text != "/dev/null" && !target.text.eq_ignore_ascii_case("nul") {
                        redirects.push(Redirect {
                            mode: *mode,
                            target,
                            standard: *standard,
                        });
                    }
                }
            }
        }
        context.shown &= !diverted;
        (redirects, diverted)
    }

    fn simple(
        &mut self,
        assignments: &[(String, Vec<Word>)],
        words: &[Word],
        outer: &Context,
        context: &Context,
    ) -> Arg {
        let args = self.expand_all(words, outer);
        let before = Arc::clone(&self.scope.variables);
        for (name, value) in assignments {
            let value = match value.as_slice() {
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
        for (name, _) in assignments {
            match before.get(name) {
                Some(value) => self.set(name, value.clone()),
                None => drop(Arc::make_mut(&mut self.scope.variables).remove(name)),
            }
        }
        output
    }

    pub(crate) fn set(&mut self, name: &str, value: Vec<Arg>) {
        // Each recorded call keeps the variables that it saw, so a change copies them.
        let held: usize = self
            .scope
            .variables
            .values()
            .flatten()
            .map(Arg::weight)
            .sum();
        if self.spend(held + 64 * self.scope.variables.len() + 1) {
            Arc::make_mut(&mut self.scope.variables).insert(name.to_owned(), value);
        }
    }

    pub(crate) fn call(&self, mut words: Vec<Arg>, context: &Context) -> Call {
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
