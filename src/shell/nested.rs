//! Starts a simple command, and goes on into whatever it starts in turn: a function, the command
//! behind a wrapper, or the text that a shell is given.

use std::rc::Rc;
use std::sync::Arc;

use super::walk::{Inherited, MAX_WALK_DEPTH, Walker};
use super::{Arg, Call, Gap, Wrapped, wrappers};

impl Walker<'_> {
    /// Starts a simple command, whose words are expanded, and returns what it prints.
    pub(super) fn start(&mut self, words: Vec<Arg>, outer: &Inherited) -> Arg {
        if outer.depth > MAX_WALK_DEPTH {
            self.note(Gap::TooDeep);
            return Arg::default();
        }
        if !self.spend(words.iter().map(Arg::weight).sum()) {
            return Arg::default();
        }
        let context = &Inherited {
            depth: outer.depth + 1,
            ..outer.clone()
        };
        let call = self.call(words, context);
        // While a function runs, its name means the real program: `git() { command git "$@"; }`
        // must end.
        if let Some(body) = self.functions.remove(&call.program) {
            self.set_parameters(&call.args);
            let output = self.list(&Rc::clone(&body), context);
            self.functions.insert(call.program, body);
            return output;
        }
        if let Some(wrapped) = wrappers::wrapped(&call).or_else(|| (self.launched)(&call)) {
            return self.in_subshell(|walker| walker.start_wrapped(&call, &wrapped, context));
        }
        match call.program.as_str() {
            "xargs" | "parallel" => self.xargs(&call, context),
            "find" | "fd" | "fdfind" => self.find(call, context),
            "git" if call.has("foreach") => self.each_submodule(call, context),
            _ if let Some(code) = self.code(&call) => self.run_code(call, code, context),
            _ => {
                self.apply_builtin(&call);
                self.record(call)
            }
        }
    }

    fn start_wrapped(&mut self, wrapper: &Call, wrapped: &Wrapped, outer: &Inherited) -> Arg {
        let context = Inherited {
            remote: outer.remote || wrapped.remote,
            started_by: Some(Arc::new(wrapper.clone())),
            ..outer.clone()
        };
        if let Some(directory) = &wrapped.directory {
            self.scope.directory = wrapper.path(&directory.text).into();
        }
        let mut words = wrapped.words;
        while let Some((first, rest)) = words.split_first()
            && self.assign(first)
        {
            words = rest;
        }
        self.start(words.to_vec(), &context)
    }
}
