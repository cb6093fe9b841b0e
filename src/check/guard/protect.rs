//! The `protect` guard: the files, branches and commands that a team has put out of bounds.

use super::environment::{self, GuardEnv};
use super::place::{self, Place};
use super::report::GuardReport;
use super::rules;
use super::targets::{self, Filter, Selection};
use crate::base::glob::wildcard_matches;
use crate::base::{paths, text};
use crate::check::{Canaries, Canary, CanaryInput, CheckContext, Planned};
use crate::event::Dialect;
use crate::outcome::Broken;
use crate::policy::Hook;
use crate::project::programs::{self, GitCall, Role};
use crate::shell::{Call, Options, Script, after_words};
use crate::turn::{Changed, Owner};

const COMMITTING_VERBS: [&str; 5] = ["commit", "merge", "cherry-pick", "revert", "am"];
const MAKES_NO_COMMIT: &str = "--abort --quit --dry-run --ff-only --no-commit --squash";
const MOST_NAMED: usize = 5;

pub(super) fn is_set(hook: &Hook) -> bool {
    !(hook.files.is_empty() && hook.branches.is_empty() && hook.commands.is_empty())
}

pub(super) fn check_edits(
    hook: &Hook,
    site: &GuardEnv,
    edits: &[Planned],
    report: &mut GuardReport,
) {
    for edit in edits {
        if let Some(name) = site.project.relative(&edit.path)
            && is_protected_file(hook, &name)
        {
            let harm = format!("This edit would change {name}, which is protected");
            report.add(rules::PROTECT_FILE.finding(&harm).in_file(name));
        }
    }
}

pub(super) fn check_command(
    hook: &Hook,
    site: &GuardEnv,
    script: &Script,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let forbidden: Vec<Forbidden> = hook.commands.iter().filter_map(Forbidden::parse).collect();
    for (index, call) in script.calls.iter().enumerate() {
        site.in_time()?;
        if let Some(command) = forbidden.iter().find(|command| command.is_run_by(call)) {
            let harm = format!("would run `{}`, which is forbidden", command.line);
            report.block(rules::PROTECT_COMMAND, call, &harm);
        }
        if call.remote {
            continue;
        }
        if let Some(name) = changed_file(hook, site, script, index)? {
            let harm = format!("would change {name}, which is protected");
            report.block(rules::PROTECT_FILE, call, &harm);
        }
        if let Some(branch) = changed_branch(hook, site, script, index)? {
            let harm = format!("would change the branch {branch}, which is protected");
            report.block(rules::PROTECT_BRANCH, call, &harm);
        }
    }
    Ok(())
}

/// No guard can see what a script or a formatter will change. It may be the very tool that is meant to
/// write the file, so this only tells the person.
pub(super) fn report_changes(changes: &[Changed], context: &CheckContext) {
    let mut names: Vec<&str> = changes
        .iter()
        .filter(|it| it.owner == Owner::Own)
        .map(|it| it.name.as_str())
        .collect();
    names.retain(|name| is_protected_file(context.hook, name));
    if !names.is_empty() {
        let names = text::list(&names, MOST_NAMED);
        context.tell_user(format!("this turn changed what is protected: {names}"));
    }
}

fn is_protected_file(hook: &Hook, name: &str) -> bool {
    !hook.files.is_empty() && hook.covers(name)
}

fn changed_file(
    hook: &Hook,
    site: &GuardEnv,
    script: &Script,
    index: usize,
) -> Result<Option<String>, Broken> {
    if hook.files.is_empty() {
        return Ok(None);
    }
    let call = &script.calls[index];
    for effect in targets::effects(call, index) {
        for selection in targets::selections(script, call, &effect.target) {
            let Some(mut path) = environment::locate(&selection.path) else {
                continue;
            };
            if effect.action.follows_links() {
                path = paths::real(&path);
            }
            let name = site.project.relative(&path);
            let is_whole = matches!(selection.filter, Filter::Whole);
            if is_whole && name.as_ref().is_some_and(|it| is_protected_file(hook, it)) {
                return Ok(name);
            }
            if path.is_dir()
                && (name.is_some() || site.project.root.starts_with(&path))
                && let Some(name) =
                    file_below(hook, site, &selection, effect.action.is_recursive())?
            {
                return Ok(Some(name));
            }
        }
    }
    Ok(None)
}

fn file_below(
    hook: &Hook,
    site: &GuardEnv,
    selection: &Selection,
    recursive: bool,
) -> Result<Option<String>, Broken> {
    let mut names = site.project.files()?.into_iter();
    Ok(names.find(|name| {
        is_protected_file(hook, name) && selection.covers(&site.project.path(name), recursive)
    }))
}

fn changed_branch(
    hook: &Hook,
    site: &GuardEnv,
    script: &Script,
    index: usize,
) -> Result<Option<String>, Broken> {
    let call = &script.calls[index];
    let git_call = GitCall::parse(call, &COMMITTING_VERBS).or(GitCall::parse(call, &["push"]));
    let Some(git_call) = git_call else {
        return Ok(None);
    };
    if hook.branches.is_empty() || git_call.options.has(MAKES_NO_COMMIT) {
        return Ok(None);
    }
    let place = Place::for_refs(site, call, &git_call.folder());
    let Some(tree) = place.tree().filter(|tree| site.is_same_repository(tree)) else {
        return Ok(None);
    };
    let git = site.git(&tree.root);
    let earlier = &script.calls[..index];
    let branches = if git_call.verb != "push" {
        vec![place::current_branch(earlier, &git)?]
    } else if git_call.options.has("--all --branches --mirror") {
        let listed = git.text(["branch", "--format=%(refname:short)"])?;
        listed.lines().map(str::to_owned).collect()
    } else {
        place::pushed_branches(&git_call, earlier, Some(&git))?
    };
    Ok(branches.into_iter().find(|branch| {
        let mut patterns = hook.branches.iter();
        patterns.any(|pattern| wildcard_matches(pattern, branch))
    }))
}

/// A line of `commands`: a program and some of its words.
struct Forbidden<'a> {
    line: &'a str,
    program: String,
    words: Vec<String>,
}

impl<'a> Forbidden<'a> {
    fn parse(line: &'a String) -> Option<Self> {
        let mut words = programs::split_words(line).into_iter();
        let program = paths::name(&words.next()?).to_ascii_lowercase();
        // Read as a call's own is, so that `python3` and `npm.cmd` are known.
        let read = programs::parse(&program, Dialect::Posix).calls.pop();
        let read = read.map(|call| call.program).filter(|it| !it.is_empty());
        Some(Self {
            line,
            program: read.unwrap_or(program),
            words: words.collect(),
        })
    }

    fn is_run_by(&self, call: &Call) -> bool {
        self.matches(call) || call.wrappers().any(|wrapper| self.matches(wrapper))
    }

    fn matches(&self, call: &Call) -> bool {
        if call.program != self.program
            || (call.has("--dry-run") && !self.line.contains("--dry-run"))
        {
            return false;
        }
        if let Some(first) = self.words.first()
            && Role::TakesSubcommand.fits(call)
            && !first.starts_with('-')
            && after_words(&call.args, first).is_none()
        {
            return false;
        }
        let options = Options::posix(&call.args, "");
        self.words.iter().all(|word| {
            options.has(word)
                || call
                    .args
                    .iter()
                    .any(|arg| wildcard_matches(word, &arg.text))
        })
    }
}

/// They are made from the config, since without one there is nothing to reject.
pub(super) fn canaries(hook: &Hook) -> Canaries {
    let mut canaries = Vec::new();
    let mut add = |label: &str, rule: &rules::Rule, command: String| {
        if !hook.allow.iter().any(|allowed| allowed == rule.id) {
            let harmless = format!("echo {}", quoted(&command));
            let bad = CanaryInput::Command(command);
            canaries.push(Canary::new(
                label,
                rule.id,
                bad,
                CanaryInput::Command(harmless),
            ));
        }
    };
    let mut names = hook.files.iter().map(|pattern| example_of(pattern));
    if let Some(name) = names.find(|name| hook.covers(name)) {
        let command = format!("echo a >> {}", quoted(&name));
        add("a change to a protected file", rules::PROTECT_FILE, command);
    }
    if let Some(branch) = hook.branches.first() {
        let command = format!("git push origin {}", quoted(&example_of(branch)));
        add(
            "a push to a protected branch",
            rules::PROTECT_BRANCH,
            command,
        );
    }
    if let Some(command) = hook.commands.first() {
        add(
            "a forbidden command",
            rules::PROTECT_COMMAND,
            command.clone(),
        );
    }
    if canaries.is_empty() {
        return Canaries::NotApplicable("its config protects nothing".into());
    }
    Canaries::Run(canaries)
}

/// A name that a simple pattern matches.
fn example_of(pattern: &str) -> String {
    let name = pattern.replace("**", "*").replace(['*', '?'], "a");
    name.trim_matches('/').to_owned()
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_known_by_its_program_and_words() {
        for (line, command, is_forbidden) in [
            (
                "npm publish",
                "cd a && env CI=1 npm publish --access public",
                true,
            ),
            ("npm publish", "npm --registry x publish", true),
            ("npm publish", "echo npm publish", false),
            ("npm publish", "npm view publish", false),
            ("npm publish", "npm publish --dry-run", false),
            ("git push --tags", "git push origin --tags", true),
            ("git push --tags", "git push origin", false),
            ("git push", "git commit -m push", false),
            (
                "terraform apply",
                "bash -c 'terraform -chdir=a apply'",
                true,
            ),
            (
                "kubectl --context=prod*",
                "kubectl get pods --context=prod-eu",
                true,
            ),
            ("rm -f", "rm -rf a", true),
            ("sudo", "sudo ls", true),
            ("./deploy.sh", "scripts/deploy.sh live", true),
            ("python3 wipe.py", "python3 wipe.py --all", true),
        ] {
            let line = line.to_owned();
            let forbidden = Forbidden::parse(&line).unwrap();
            let calls = programs::parse(command, Dialect::Posix).calls;
            let is_run = calls.iter().any(|call| forbidden.is_run_by(call));
            assert_eq!(is_run, is_forbidden, "{line}: {command}");
        }
    }
}
