//! `hookd completions`

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Exit, output};

#[derive(clap::Args)]
#[command(after_help = "\
Load it from your shell's profile:
  bash        eval \"$(hookd completions bash)\"
  zsh         eval \"$(hookd completions zsh)\"    (after compinit)
  fish        hookd completions fish | source
  powershell  hookd completions powershell | Out-String | Invoke-Expression
  elvish      eval (hookd completions elvish | slurp)")]
pub(crate) struct Args {
    /// The shell to write it for
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        // Not straight to stdout: the generator panics when a pipe closes.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "hookd", &mut script);
        output::raw(&String::from_utf8(script)?, "");
        Ok(Exit::Fine)
    }
}
