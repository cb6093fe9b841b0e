//! The config's layers, and what each kind of mistake costs.

use std::time::Duration;

use proptest::prelude::*;

use super::sources::ConfigFile;
use super::*;

/// The user's file, then the project's, then its local one.
fn sources(texts: &[&str]) -> Sources {
    let files = texts.iter().enumerate().map(|(index, &text)| ConfigFile {
        path: format!("/{index}.toml").into(),
        name: format!("{index}.toml"),
        in_project: index > 0,
        text: Ok(text.into()),
    });
    Sources {
        files: files.collect(),
        ..Sources::default()
    }
}

fn load(texts: &[&str]) -> Policy {
    Policy::load_from(sources(texts), Trust::given())
}

fn is_on(policy: &Policy, id: &str) -> bool {
    policy.hook(id).unwrap().active
}

#[test]
fn a_rule_that_its_hook_does_not_have_is_reported() {
    for (hook, rule, message) in [
        (
            "commands",
            "git.force-psuh",
            "did you mean `git.force-push`?",
        ),
        ("weakening", "Test.Skipped", "did you mean `test.skipped`?"),
        (
            "commands",
            "secrets.read",
            "belongs under `[hooks.secrets]`",
        ),
    ] {
        let policy = load(&[&format!("[hooks.{hook}]\nallow = ['{rule}']")]);
        assert_eq!(policy.problems[0].line, Some(2));
        assert!(policy.problems[0].message.contains(message), "{rule}");
    }
    let policy = load(&["hooks.ruff.allow = ['F401']\nhooks.syntax.allow = ['json']"]);
    assert_eq!(policy.problems, []);
}

#[test]
fn a_file_past_a_limit_is_ignored_and_named() {
    for (text, message) in [
        ("#".repeat(2 << 20), "larger than 1 MiB"),
        (
            format!("enable = [{}]", "'a',".repeat(6000)),
            "over 5000 values",
        ),
        (
            format!("enable = {}", "[".repeat(100_000)),
            "The whole file is ignored",
        ),
    ] {
        let policy = load(&["profile = 'strict'", &text]);
        assert_eq!(policy.profile, "strict");
        assert_eq!(policy.problems.len(), 1);
        assert!(policy.problems[0].message.contains(message), "{message}");
    }
}

#[test]
fn a_byte_order_mark_that_an_edit_would_write_changes_nothing() {
    assert_eq!(load(&["\u{feff}profile = 'minimal'"]).profile, "minimal");
}

#[test]
fn later_layers_win_key_by_key() {
    let policy = load(&[
        "profile = 'Minimal'\ndisable = ['syntax']\n[hooks.syntax]\ntimeout = '5s'\nexclude = \
         ['a']",
        "enable = ['SYNTAX']\n[hooks.Syntax]\nexclude = ['b']",
    ]);
    let syntax = policy.hook("syntax").unwrap();
    assert_eq!(policy.profile.as_str(), "minimal");
    assert_eq!(policy.problems.len(), 0);
    assert!(syntax.active);
    assert_eq!(syntax.timeout, Some(Duration::from_secs(5)));
    assert_eq!(&syntax.exclude[..], &["b".to_owned()][..]);
    assert!(!is_on(&policy, "recheck"));
}

#[test]
fn variables_come_last() {
    let variables = Sources {
        profile_variable: Some("Strict".into()),
        disable_variable: Some(" syntax,, nope".into()),
        ..sources(&["profile = 'minimal'\nenable = ['syntax']"])
    };
    let policy = Policy::load_from(variables, Trust::given());
    assert!(policy.strength == Strength::Strict);
    assert!(!is_on(&policy, "syntax"));
    assert!(
        policy.problems[0]
            .to_string()
            .starts_with("HOOKD_DISABLE: unknown hook `nope`")
    );
}

#[test]
fn a_profile_and_a_hook_may_be_defined_in_another_layer() {
    let policy = load(&[
        "[profiles.release]\nstrength = 'minimal'\nenable = ['mine']\n[hooks.mine]\nrun = 'x \
         {file}'\nstrength = 'opt-in'",
        "profile = 'release'",
    ]);
    assert!(policy.problems.is_empty());
    assert!(is_on(&policy, "mine"));
    assert!(!is_on(&policy, "recheck"));
}

#[test]
fn a_hook_with_a_command_shadows_the_built_in() {
    let policy = load(&["[hooks.syntax]\nrun = ['x']"]);
    assert!(policy.hook("syntax").unwrap().built_in.is_none());
}

#[test]
fn a_mistake_is_placed_and_costs_only_its_key() {
    for (mistake, told) in [
        (
            "profle = 'minimal'",
            "0.toml:2: unknown key `profle` (did you mean `profile`?)",
        ),
        (
            "profile = 'stirct'",
            "0.toml:2: unknown profile `stirct` (did you mean `strict`?)",
        ),
        (
            "enable = [\n'sintax']",
            "0.toml:3: unknown hook `sintax` (did you mean `syntax`?)",
        ),
        (
            "[hooks.sintax]",
            "0.toml:2: unknown hook `sintax` (did you mean `syntax`?); a hook of your own needs \
             `run`",
        ),
        (
            "[hooks.syntax]\ntimeout = 20",
            "0.toml:3: `hooks.syntax.timeout` should be a time with its unit",
        ),
        (
            "[hooks.syntax]\ntimeout = '5m'",
            "0.toml:3: the timeout of `syntax` does not fit in the host's: the most is \"1m 50s\"",
        ),
        (
            "[hooks.syntax]\nwhen = 'stop'",
            "0.toml:3: the built-in hook `syntax` can run only at: after-edit",
        ),
        (
            "[hooks.syntax]\nprofile = 'strict'",
            "0.toml:3: `profile` does not belong in `[hooks.syntax]`",
        ),
        (
            "[hooks.syntax]\nfiles = ['[a']",
            "0.toml:3: `hooks.syntax.files`: unclosed character class",
        ),
        (
            "[hooks.mine]\nrun = 'a | b'",
            "0.toml:3: `hooks.mine.run`: no shell runs this command",
        ),
        (
            "[hooks.mine]\nrun = 'a'\ncanary = { bad = 'x' }",
            "0.toml:4: `hooks.mine.canary` needs `good`",
        ),
    ] {
        let policy = load(&[&format!("disable = ['recheck']\n{mistake}")]);
        let problems: Vec<_> = policy.problems.iter().map(ToString::to_string).collect();
        assert!(problems.len() == 1, "{problems:?}");
        assert!(problems[0].starts_with(told), "{problems:?}");
        assert!(is_on(&policy, "syntax"), "{mistake}");
        assert!(!is_on(&policy, "recheck"), "{mistake}");
    }
}

#[test]
fn a_file_that_does_not_parse_costs_only_itself() {
    let policy = load(&["profile = 'strict'", "\nprofile = "]);
    assert_eq!(policy.profile.as_str(), "strict");
    assert_eq!(policy.problems[0].line, Some(2));
    assert!(policy.whole_section::<Value>("gate").is_err());
}

#[test]
fn an_untrusted_project_can_raise_the_policy_but_not_lower_it() {
    let nowhere = Project {
        root: "/no/such/project".into(),
        git_dir: None,
    };
    let untrusted = |text| Policy::load_from(sources(&["", text]), Trust::recorded(&nowhere));
    for text in [
        "profile = 'minimal'",
        "disable = ['syntax']",
        "[hooks.syntax]\nrun = 'true'",
        "[hooks.syntax]\naction = 'warn'",
    ] {
        assert_eq!(untrusted(text).lowered_from(&load(&[])), [""; 0], "{text}");
    }
    assert_eq!(untrusted("profile = 'strict'").strength, Strength::Strict);
}

#[test]
fn each_way_of_lowering_is_named_and_can_be_undone() {
    let before = load(&[]);
    for (text, told) in [
        (
            "profile = 'minimal'",
            "the profile is `minimal`, down from `standard`",
        ),
        ("disable = ['syntax']", "`syntax` is off"),
        ("[hooks.syntax]\nstrength = 'strict'", "`syntax` is off"),
        ("[hooks.syntax]\nallow = ['json']", "`syntax` allows `json`"),
        ("[hooks.syntax]\nexclude = ['**']", "`syntax` excludes `**`"),
        ("[hooks.syntax]\nfiles = ['a']", "`syntax` checks only a"),
        (
            "[hooks.syntax]\ntimeout = '1ms'",
            "`syntax` has only 1ms to run",
        ),
    ] {
        assert_eq!(load(&[text]).lowered_from(&before), [told]);
        assert!(
            load(&[text])
                .at_least(&before)
                .lowered_from(&before)
                .is_empty()
        );
    }
    let raised = load(&["profile = 'strict'\n[hooks.mine]\nrun = 'a \"b c\"'"]);
    assert!(raised.lowered_from(&before).is_empty());
    assert_eq!(raised.commands_added_to(&before), ["a 'b c'"]);
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn no_config_switches_the_checks_off_by_accident(
        lines in proptest::collection::vec(
            r"(\[(hooks|profiles|gate)(\.(recheck|[a-z]{1,3}))?\]|(profile|enable|when|run|timeout|files|canary|steps|[a-z]{1,3}) = (1|true|\[\]|\[1\]|\{\}|'[ -&(-~한]{0,6}')|.{0,6})",
            0..6,
        )
    ) {
        prop_assert!(is_on(&load(&[&lines.join("\n")]), "syntax"));
    }
}
