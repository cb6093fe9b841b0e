//! Every rule of the guards: its id, which users put in `allow`, and the safe way that each block
//! offers.

use crate::outcome::Finding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rule {
    pub id: &'static str,
    /// What it blocks, for the manual.
    pub blocks: &'static str,
    /// What to do in its place. Any command named here passes the guards.
    pub instead: &'static str,
}

impl Rule {
    /// `harm` is a sentence without its full stop.
    pub(crate) fn finding(&self, harm: &str) -> Finding {
        Finding::new(self.id, format!("{harm}. {}", self.instead))
    }
}

macro_rules! rules {
    ($($name:ident $id:literal $blocks:literal $instead:literal)*) => {
        $(pub(crate) const $name: &Rule = &Rule { id: $id, blocks: $blocks, instead: $instead };)*
        #[cfg(test)]
        pub(crate) const ALL: &[&Rule] = &[$($name),*];
    };
}

rules! {
    PROTECTED "files.protected"
        "Deleting or moving home, the project's root, a folder above either, or `.git`"
        "Name the files that you mean inside the project, or ask the user."
    OUTSIDE "files.outside"
        "Deleting your files outside the project and the temp folders"
        "Leave it, or ask the user to remove it."
    UNSAVED "files.unsaved"
        "Deleting or emptying uncommitted changes, untracked files, credential files or a local database"
        "Commit it or run `git stash -u` first, or ask the user."
    EMPTY_VARIABLE "files.empty-variable"
        "Deleting a path that turns into something else when a variable is empty"
        "Write the path out, or use `${NAME:?}` so that the shell stops when it is empty."
    OVERWRITE "files.overwrite"
        "Overwriting a credential file, a dotfile in home, a file under `/etc`, or one that undo cannot keep"
        "Append with `>>`, or write a new file beside it."
    MIRROR "files.mirror"
        "`rsync --delete` onto the root, a system folder or a home folder of another machine"
        "Give the folder that the files belong in, or leave out `--delete`."
    UNDO "files.undo"
        "The agent running `hookd undo` with no path"
        "Name the files, as in `hookd undo PATH`, or ask the user."
    PERMISSIONS "files.permissions"
        "A recursive `chmod` or `chown` of home, the root or a system folder"
        "Change only the files that need it."
    DISK "disk.overwrite"
        "Formatting, wiping, partitioning or writing to a disk"
        "Work on an image file, or ask the user to run it."
    RESET "git.reset-hard"
        "`git reset --hard` over uncommitted changes"
        "Run `git stash` first, or use `git reset --keep`."
    DISCARD "git.discard"
        "`checkout`, `restore`, `switch` or `rm` forced over uncommitted changes, or aborting a merge that you resolved"
        "Run `git stash` first, or undo your own edit by editing."
    CLEAN "git.clean"
        "`git clean` of untracked files or ignored credentials"
        "Run `git stash -u`, or remove build output and your own files by name."
    STASH "git.stash-drop"
        "Dropping a stash whose changes are not in the work tree"
        "Leave it, or use `git stash pop`, which drops only what it has applied."
    STASH_POP "git.stash-pop"
        "Popping a stash that someone else made in another work tree"
        "Find your own with `git stash list`, and name it."
    BRANCH "git.branch-delete"
        "Force-deleting the main branch, or one with commits that no other branch or tag has"
        "Use `git branch -d`, or keep the commits under a tag first."
    WORKTREE "git.worktree-remove"
        "Removing a work tree or submodule that has uncommitted files, credentials or a database"
        "Commit there first, then remove it without `--force`."
    FORCE_PUSH "git.force-push"
        "A forced push, or one with a lease to a shared branch such as `main`"
        "Pull and push normally, or use `--force-with-lease` on a branch of your own."
    REMOTE_DELETE "git.remote-delete"
        "Deleting a shared branch on a remote"
        "Ask the user to delete it."
    HISTORY "git.history"
        "Rewriting all history, or expiring the reflog that would undo a mistake"
        "Try it in a clone in a temp folder, and let the user decide."
    SQL_DROP "sql.drop"
        "`DROP` of a database, schema, table or column, sent to a database client"
        "Write a migration for the user to review."
    SQL_ROWS "sql.all-rows"
        "`TRUNCATE`, or `DELETE` or `UPDATE` with no `WHERE`"
        "Add a `WHERE` clause, or try it between `BEGIN` and `ROLLBACK`."
    DATABASE "db.reset"
        "A tool that resets, drops or flushes a database"
        "Apply a forward migration, or use a test database."
    INFRASTRUCTURE "infra.destroy"
        "Destroying stacks, clusters, namespaces, instances or hosted repositories"
        "Show the user a plan or a dry run, and let them run it."
    VOLUME "infra.volume"
        "Removing container volumes or persistent volumes"
        "Stop or remove the containers and keep their volumes."
    STORAGE "infra.storage"
        "Deleting a bucket, or a whole folder in one"
        "List it, and delete single objects by name."
    DOWNLOAD "shell.download"
        "Running a download without saving it first"
        "Save it to a file, read it, then run the file."
    BACKTICKS "shell.backticks"
        "Backticks in a commit message or other prose, where the shell would run what is between them"
        "Put the text in single quotes, or in a heredoc that starts with `<<'EOF'`."
    CRONTAB "system.crontab"
        "Replacing or removing a crontab that has other jobs"
        "Keep the other jobs: `(crontab -l; echo 'JOB') | crontab -`."
    KILL "system.kill-all"
        "Ending every process of a runtime, shell or editor, as with `killall node`"
        "End the one that you started, by its process id or its port."
    PROTECT_FILE "protect.file"
        "Changing one of the `files` of `protect`"
        "Leave it as it is, and tell the user what you would change."
    PROTECT_BRANCH "protect.branch"
        "Committing or pushing to one of its `branches`"
        "Work on a branch of your own: `git switch -c NAME`."
    PROTECT_COMMAND "protect.command"
        "Running one of its `commands`"
        "Ask the user to run it."
    NO_VERIFY "bypass.no-verify"
        "`--no-verify`, `git commit -n` and their like"
        "Fix what the hook reports, or tell the user why you cannot."
    SKIP_VARIABLE "bypass.variable"
        "`HUSKY=0`, `SKIP=…` and other variables that switch hooks off"
        "Fix what the hook reports, or tell the user why you cannot."
    HOOKS_PATH "bypass.hooks-path"
        "Pointing `core.hooksPath` away from the hooks"
        "Fix what the hook reports, or tell the user why you cannot."
    REMOVE_HOOK "bypass.remove-hook"
        "Deleting, moving, emptying, disabling or uninstalling git hooks, by a command or an edit"
        "Fix what the hook reports, or tell the user why you cannot."
    ADMIN_MERGE "bypass.admin-merge"
        "Merging a pull request past its required checks and reviews, with `--admin`"
        "Wait for the checks, as `gh pr merge --auto` does, or ask the user."
    READ "secrets.read"
        "Showing a credential file, through a tool or the shell"
        "Let the program load it, `grep` for a setting that is not secret, read an example file, or append a line with `>>`."
    PRINT "secrets.print"
        "Printing a secret variable, an environment that has one, or a token that a tool keeps"
        "Pass it straight to the program that needs it, or test it with `[ -n \"$NAME\" ]`."
    UPLOAD "secrets.upload"
        "Sending a credential file with `curl`, `nc` or the like"
        "Ask the user to send it."
    WRITE "secrets.write"
        "Writing a real-looking credential into a file that git would track, or staging a file that has credentials"
        "Read it from the environment or an ignored file, and use a plain placeholder in examples."
    SHOWN "secrets.shown"
        "Nothing: a credential in a command's output is reported to you"
        "Do not repeat it, store it in a file, or print it again."
    TAMPER_COMMAND "tamper.command"
        "The agent running `hookd allow`, `trust`, `loop answer`, `uninstall`, `audit --run` or a lower `profile`"
        "Only the user can do that: tell them what is in your way."
    TAMPER_CONFIG "tamper.config"
        "A change to hookd's config that lowers it, adds a command, or cannot be seen beforehand"
        "Tell the user what you would change. An edit that only tightens it passes."
    TAMPER_SETTINGS "tamper.settings"
        "Removing or altering hookd's entries in a host's settings, or switching its hooks off"
        "Edit the file and leave hookd's entries as they are."
    TAMPER_FILES "tamper.files"
        "Changing hookd's state folder or its binary"
        "Use `hookd status` and `hookd log` to look."
    SYNCED_RULES "tamper.synced-rules"
        "An edit to the block that `hookd rules sync` wrote into an instruction file"
        "Leave the block as it is. Make the change in that source, then run `hookd rules sync`."
}

#[test]
fn the_hooks_files_list_every_rule() {
    let guards = crate::policy::hook::HOOKS
        .iter()
        .filter(|hook| hook.check == "guard");
    let mut listed: Vec<&str> = guards.flat_map(|hook| hook.rules).copied().collect();
    let mut defined: Vec<&str> = ALL.iter().map(|rule| rule.id).collect();
    listed.sort_unstable();
    defined.sort_unstable();
    assert_eq!(listed, defined, "`rules` in `hooks/*.toml`");
}
