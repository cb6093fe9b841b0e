//! The files that the shell opens for a command, and the text that reaches them.

use std::sync::Arc;

use super::parse::Redirection;
use super::walk::{Inherited, Walker};
use super::{Arg, Mode, Origin, Redirect, UNKNOWN, join_path};

/// Redirecting to or from one of these changes nothing that the agent sees.
const OWN_STREAMS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/stdin"];

#[derive(Default)]
pub(super) struct Opened {
    pub files: Vec<Redirect>,
    /// Standard output goes to a file, or is thrown away.
    pub diverts_output: bool,
}

impl Walker<'_> {
    /// Works out a command's redirections, and gives `context` the input that they bring.
    pub(super) fn open(&mut self, redirections: &[Redirection], context: &mut Inherited) -> Opened {
        let mut opened = Opened::default();
        for redirection in redirections {
            match redirection {
                Redirection::Text(body) => {
                    let text = body.get().map(|body| self.expand_whole(body, context));
                    context.input = text.map(Arc::new);
                }
                Redirection::File {
                    mode,
                    target,
                    standard,
                } => {
                    let file = Redirect {
                        mode: *mode,
                        target: self.expand_whole(target, context),
                        standard: *standard,
                    };
                    self.open_file(file, context, &mut opened);
                }
            }
        }
        context.shown &= !opened.diverts_output;
        opened
    }

    fn open_file(&self, file: Redirect, context: &mut Inherited, opened: &mut Opened) {
        let name = file.target.text.as_str();
        if OWN_STREAMS.contains(&name) {
            return;
        }
        if file.mode == Mode::Read {
            let path = join_path(&self.scope.directory, name);
            let input = match self.written.get(&path) {
                Some(known) => known.clone(),
                None => {
                    let mut unknown = file.target.with_text(UNKNOWN);
                    unknown.origins.push(Origin::File(path));
                    unknown
                }
            };
            context.input = Some(Arc::new(input));
        } else {
            opened.diverts_output |= file.standard;
        }
        if name != "/dev/null" && !name.eq_ignore_ascii_case("nul") {
            opened.files.push(file);
        }
    }

    /// Gives the files to the call that was recorded last, and remembers what it writes to them.
    pub(super) fn attach(&mut self, files: Vec<Redirect>, output: &Arg) {
        let Some(call) = self.script.calls.last_mut() else {
            return;
        };
        call.output = (!output.is_opaque()).then(|| output.clone());
        for file in &files {
            if !file.standard || file.mode == Mode::Read {
                continue;
            }
            let path = call.path(&file.target.text);
            let text = self.written.entry(path).or_default();
            if file.mode == Mode::Write {
                *text = Arg::default();
            }
            text.append(output);
        }
        let cost = output.weight() * files.len();
        call.redirects.extend(files);
        self.spend(cost);
    }
}
