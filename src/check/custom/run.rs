//! One start of a user's command whose exit code is its verdict.

use std::path::{MAIN_SEPARATOR, PathBuf};

use crate::base::text;
use crate::check::CheckContext;
use crate::outcome::{Broken, BrokenKind};
use crate::policy::words;
use crate::project::environments::user_command;
use crate::tool::FileText;
use crate::tool::command::{self, COMMAND, DIR, FILE, FILES, PATH, Values, as_operand};
use crate::tree::{Checkout, CheckoutPlan, Selection};

/// Far more than a message can quote.
const MOST_OUTPUT: usize = 1 << 20;
const LONGEST_QUOTE: usize = 600;

/// What the command is given.
#[derive(Default)]
pub(super) struct Input<'a> {
    pub files: Vec<PathBuf>,
    /// The agent's.
    pub command: &'a str,
    pub stdin: &'a str,
}

pub(super) fn words_of<'a>(context: &CheckContext<'a>) -> &'a [String] {
    context.hook.definition().map_or(&[], |it| &it.run)
}

/// What it printed if it exited 1, and `None` if it exited 0.
pub(super) fn objection(context: &CheckContext, input: &Input) -> Result<Option<String>, Broken> {
    context.require_trust()?;
    let root = &context.project.root;
    let filled = command::fill(words_of(context), &values(context, input))?;
    let mut command = user_command(&filled.words, root, root)?;
    for (name, value) in context.hook.definition().iter().flat_map(|it| &it.env) {
        command = command.env(name, value);
    }
    for (name, value) in &filled.variables {
        command = command.env(name, value);
    }
    let output = command
        .stdin(input.stdin)
        .limit(MOST_OUTPUT)
        .run(context.time_left())?;
    let printed = output
        .text()
        .replace(&format!("{}{MAIN_SEPARATOR}", root.display()), "");
    let line = words::join(words_of(context));
    match output.code {
        0 => Ok(None),
        1 if printed.is_empty() => Ok(Some(format!("`{line}` exited with 1"))),
        1 => Ok(Some(printed)),
        code => Err(faulty(
            context,
            &format!("`{line}` exited with {code}"),
            &printed,
        )),
    }
}

/// [`objection`], to a file that lies in the state folder.
pub(super) fn objection_to_copy(
    context: &CheckContext,
    file: &FileText,
) -> Result<Option<String>, Broken> {
    let plan = CheckoutPlan {
        key: &context.hook.id,
        selection: Selection::Only(&[]),
        replaced: &[(file.name.clone(), Some(file.bytes.clone()))].into(),
        deadline: context.deadline(),
    };
    let checkout = Checkout::update(context.project, &plan)?;
    let input = Input {
        files: vec![checkout.path(&file.name)],
        ..Input::default()
    };
    objection(context, &input)
}

pub(super) fn faulty(context: &CheckContext, what: &str, printed: &str) -> Broken {
    let cause = format!("{what}\n{}", text::cut_middle(printed, LONGEST_QUOTE));
    let id = &context.hook.id;
    let remedy = format!("Repair `[hooks.{id}]`: its command must exit 0 to pass and 1 to fail.");
    Broken::new(BrokenKind::Crashed, cause.trim_end(), remedy)
}

fn values(context: &CheckContext, input: &Input) -> Values {
    let project = context.project;
    let first = input.files.first();
    let folder = first
        .and_then(|file| file.parent())
        .unwrap_or(&project.root);
    let mut values = Values::default();
    values.set(
        FILE,
        [first.map(|it| it.display().to_string()).unwrap_or_default()],
    );
    values.set(FILES, input.files.iter().map(|it| it.display().to_string()));
    values.set(PATH, first.map(|it| as_operand(&project.name(it))));
    values.set(DIR, [folder.display().to_string()]);
    values.set(COMMAND, [input.command.to_owned()]);
    values
}
