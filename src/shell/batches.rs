//! Programs that start a command for each of many items: `xargs`, `parallel`, `find -exec` and
//! `git submodule foreach`.

use super::walk::{Inherited, Walker};
use super::{Arg, Call, Options, PRESENT, after_words, listed};

const XARGS_VALUED: &str = "-I -J -n -P -L -d -s -a -E -j -i? --max-args --max-procs";
const XARGS_PLACEHOLDER: &str = "-I -J -i --replace";
const USUAL_PLACEHOLDER: &str = "{}";
const FIND_ACTIONS: &str = "-exec -execdir -ok";
const FD_ACTIONS: &str = "-x -X --exec --exec-batch";

impl Walker<'_> {
    pub(super) fn xargs(&mut self, call: &Call, outer: &Inherited) -> Arg {
        let (options, mut words) = Options::leading(&call.args, XARGS_VALUED);
        let placeholder = options
            .value(XARGS_PLACEHOLDER)
            .map_or(USUAL_PLACEHOLDER, |value| value.text.as_str());
        // `parallel` may have its items after the command.
        let items = if let Some(at) = words.iter().position(|word| word.text == ":::") {
            let listed_items = words[at + 1..].to_vec();
            words = &words[..at];
            listed_items
        } else if let Some(input) = &call.input {
            input.items(char::is_whitespace)
        } else {
            vec![Arg::new(PRESENT)]
        };
        let default_command = [Arg::new("echo")];
        if words.is_empty() {
            words = &default_command;
        }
        let context = Inherited {
            input: None,
            ..outer.clone()
        };
        self.start_with_items(words, placeholder, &items, &context)
    }

    pub(super) fn find(&mut self, call: Call, context: &Inherited) -> Arg {
        let actions = match call.program.as_str() {
            "find" => FIND_ACTIONS,
            _ => FD_ACTIONS,
        };
        let args = call.args.clone();
        let found = [Arg::found_by(self.script.calls.len())];
        let mut output = self.record(call);
        for action in args.split(|arg| listed(actions, &arg.text)).skip(1) {
            let mut pieces = action.split(|arg| arg.text == ";" || arg.text == "+");
            let words = pieces.next().unwrap_or(action);
            output.append(&self.start_with_items(words, USUAL_PLACEHOLDER, &found, context));
        }
        output
    }

    /// `git submodule foreach`
    pub(super) fn each_submodule(&mut self, call: Call, context: &Inherited) -> Arg {
        let words = after_words(&call.args, "submodule foreach").unwrap_or_default();
        let command = Arg::joined(Options::leading(words, "").1);
        let mut output = self.record(call);
        for folder in self.surroundings.submodules(&self.scope.directory) {
            output.append(&self.in_subshell(|walker| {
                walker.scope.directory = folder.into();
                walker.text(&command.text, context)
            }));
        }
        output
    }

    /// Starts `words` with the items in place of `placeholder`, or else after them.
    fn start_with_items(
        &mut self,
        words: &[Arg],
        placeholder: &str,
        items: &[Arg],
        context: &Inherited,
    ) -> Arg {
        if placeholder.is_empty() || !words.iter().any(|word| word.text.contains(placeholder)) {
            return self.in_subshell(|walker| walker.start([words, items].concat(), context));
        }
        let mut output = Arg::default();
        for item in items {
            let mut filled = Vec::new();
            for word in words {
                let places = word.text.matches(placeholder).count();
                if !self.spend(word.weight() + places * item.weight()) {
                    return output;
                }
                if places == 0 {
                    filled.push(word.clone());
                } else {
                    filled.push(item.with_text(word.text.replace(placeholder, &item.text)));
                }
            }
            output.append(&self.in_subshell(|walker| walker.start(filled, context)));
        }
        output
    }
}
