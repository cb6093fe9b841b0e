//! A call to git, with its options told from its operands.

use crate::shell::{Arg, Call, Options, join_path};

pub(crate) struct GitCall<'a> {
    /// The options before the subcommand.
    pub global: Options<'a>,
    pub verb: &'a str,
    pub options: Options<'a>,
    call: &'a Call,
}

impl<'a> GitCall<'a> {
    /// `None` unless the call is to git, with one of these subcommands.
    pub(crate) fn parse(call: &'a Call, verbs: &[&str]) -> Option<Self> {
        let (global, verb, args) = call.git()?;
        verbs.contains(&verb).then(|| Self {
            global,
            verb,
            options: Options::posix(args, valued_options(verb)),
            call,
        })
    }

    /// Where it runs, with forward slashes.
    pub(crate) fn folder(&self) -> String {
        let mut folder = self.call.path(".");
        for next in self.global.values("-C --work-tree") {
            folder = join_path(&folder, &next.text.replace('\\', "/"));
        }
        folder
    }

    /// An operand, as a path that holds from the shell's own folder too.
    pub(crate) fn path(&self, operand: &Arg) -> Arg {
        if !self.global.has("-C --work-tree") || operand.is_opaque() {
            return operand.clone();
        }
        operand.with_text(join_path(&self.folder(), &operand.text.replace('\\', "/")))
    }

    /// The subcommand's own subcommand, as in `stash drop`.
    pub(crate) fn action(&self) -> &'a str {
        self.options.operand(0)
    }

    pub(crate) fn is_forced(&self) -> bool {
        self.options.has("-f") || self.options.has_start_of("--force", "--for".len())
    }

    /// Whether `--` comes before every operand, so that none is a revision.
    pub(crate) fn has_only_paths(&self) -> bool {
        self.options.separator == Some(0)
    }

    /// The branch that it makes and goes to, as with `checkout -b`.
    pub(crate) fn new_branch(&self) -> Option<&Arg> {
        match self.verb {
            "checkout" => self.options.value("-b -B --orphan"),
            "switch" => self.options.value("-c -C --create --force-create --orphan"),
            _ => None,
        }
    }

    /// The branches that a push names on the remote, each with its `+` or `refs/heads/` taken off.
    pub(crate) fn pushed_branches(&self) -> Vec<Arg> {
        let mut branches = Vec::new();
        for refspec in self.options.operands.iter().skip(1) {
            let destination = refspec.text.rsplit([':', '+']).next().unwrap_or_default();
            branches.push(refspec.with_text(destination.trim_start_matches("refs/heads/")));
        }
        branches
    }
}

/// The options of a subcommand that take a value, as [`Options::posix`] reads them.
fn valued_options(verb: &str) -> &'static str {
    match verb {
        "commit" => {
            "-m -F -C -c -t -u? -S? --message --file --author --date --template --fixup --squash \
             --reuse-message --reedit-message --cleanup --trailer"
        }
        "merge" | "pull" | "rebase" | "cherry-pick" | "revert" | "am" => {
            "-m -s -X -x --exec --onto --message --strategy"
        }
        "push" => "-o --push-option --repo",
        "checkout" => "-b -B --orphan",
        "switch" => "-c -C --create --force-create --orphan",
        "restore" => "-s --source",
        "clean" => "-e --exclude",
        "stash" => "-m --message",
        "config" => "-f --file",
        "branch" | "for-each-ref" => "--format --sort",
        "worktree" => "-b -B",
        "filter-branch" => {
            "-d --env-filter --tree-filter --index-filter --parent-filter --msg-filter \
             --commit-filter --tag-name-filter --subdirectory-filter --setup --original"
        }
        "filter-repo" => "--refs --path --path-glob --replace-text --message-callback",
        _ => "",
    }
}
