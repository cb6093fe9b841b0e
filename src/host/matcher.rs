//! The `matcher` of an entry, as hosts apply it: plain names are exact, anything else is a
//! JavaScript regular expression, and one that does not compile matches nothing.

use regex_syntax::hir::{Class, Hir, HirKind};

use crate::base::text;
use crate::hosts::Host;

pub(super) fn matches(matcher: &str, subject: &str) -> bool {
    if matches!(matcher, "" | "*") {
        return true;
    }
    match plain_names(matcher) {
        Some(names) => names.contains(&subject),
        None => matches_as_pattern(matcher, subject),
    }
}

/// For a host that takes plain names for a pattern too, so that `write` selects `write_file`.
pub(super) fn matches_as_pattern(matcher: &str, subject: &str) -> bool {
    // A pattern that does not compile matches nothing, for the host as here.
    matcher == "*"
        || regress::Regex::new(matcher).is_ok_and(|pattern| pattern.find(subject).is_some())
}

fn plain_names(matcher: &str) -> Option<Vec<&str>> {
    let is_plain = matcher
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_|, ".contains(c));
    is_plain.then(|| matcher.split(['|', ',']).map(str::trim).collect())
}

/// Why a matcher that takes none of the tools that hookd knows of a host can take no other either.
///
/// The host may have tools that hookd has never heard of, so an unknown name alone proves nothing.
/// `selects` says whether the host gives this matcher a tool of some name.
pub(super) fn why_it_fits_no_tool(
    matcher: &str,
    host: Host,
    selects: impl Fn(&str) -> bool,
) -> Option<String> {
    if plain_names(matcher).is_none() && regress::Regex::new(matcher).is_err() {
        return Some("it is not a valid regular expression".to_owned());
    }
    let mut reasons = Vec::new();
    for name in alternatives(matcher) {
        if is_bare_server(name) && !selects(&format!("{name}__tool")) {
            let start = name.trim_end_matches('_');
            reasons.push(format!(
                "a plain name must be a tool's whole name: write `{start}__.*` for all that start so"
            ));
        } else {
            reasons.push(why_no_such_tool(name, host)?);
        }
    }
    reasons.into_iter().next()
}

/// `mcp__SERVER`, which is how a permission rule names all of a server's tools.
fn is_bare_server(name: &str) -> bool {
    let server = name.strip_prefix("mcp__");
    plain_names(name).is_some() && server.is_some_and(|server| !server.contains("__"))
}

/// The matcher's parts between the bars and commas outside any brackets.
fn alternatives(matcher: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let parts = matcher.split(|letter| {
        match letter {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && matches!(letter, '|' | ',')
    });
    parts.map(str::trim).collect()
}

fn why_no_such_tool(name: &str, host: Host) -> Option<String> {
    let title = host.title();
    let own = tool_names(host);
    let before_input = name.split(['(', ':']).next().unwrap_or_default();
    if before_input != name && own.contains(&before_input) {
        return Some(
            "that is the form of a permission rule, and a matcher sees the tool's name alone"
                .to_owned(),
        );
    }
    if !can_match_a_name(name) {
        return Some("a matcher sees the tool's name alone, not its input".to_owned());
    }
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_name || name.is_empty() || name.to_ascii_lowercase().starts_with("mcp") {
        return None;
    }
    if let Some(meant) = own.iter().find(|tool| tool.eq_ignore_ascii_case(name)) {
        return Some(format!("letter case counts, and {title} writes `{meant}`"));
    }
    let starts_upper = |name: &str| name.starts_with(|c: char| c.is_ascii_uppercase());
    let is_foreign_style = own
        .iter()
        .all(|tool| starts_upper(tool) != starts_upper(name));
    is_foreign_style.then(|| {
        format!(
            "{title} has no tool `{name}`: it has {}",
            text::list(&own, 5)
        )
    })
}

/// All the names that hookd knows a host's matchers to take.
pub(super) fn tool_names(host: Host) -> Vec<&'static str> {
    let facts = host.facts();
    let watched = facts.tools.iter().map(|&(name, _)| name);
    watched.chain(facts.other_tools.iter().copied()).collect()
}

/// Whether a pattern can match within a text that has only the letters of a tool's name.
fn can_match_a_name(pattern: &str) -> bool {
    // What this parser does not take, such as a look-ahead, may match anything.
    regex_syntax::parse(pattern).map_or(true, |parsed| can_match_name_letters(&parsed))
}

fn can_match_name_letters(pattern: &Hir) -> bool {
    let is_name_letter = |byte: u8| byte.is_ascii_alphanumeric() || b"_-:".contains(&byte);
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => true,
        HirKind::Literal(literal) => literal.0.iter().copied().all(is_name_letter),
        HirKind::Class(Class::Unicode(class)) => {
            let mut letters = (0..=u8::MAX)
                .filter(|&byte| is_name_letter(byte))
                .map(char::from);
            letters.any(|letter| {
                class
                    .iter()
                    .any(|range| (range.start()..=range.end()).contains(&letter))
            })
        }
        HirKind::Repetition(repeated) => repeated.min == 0 || can_match_name_letters(&repeated.sub),
        HirKind::Capture(group) => can_match_name_letters(&group.sub),
        HirKind::Concat(parts) => parts.iter().all(can_match_name_letters),
        HirKind::Alternation(choices) => choices.iter().any(can_match_name_letters),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn why_for_claude(matcher: &str) -> Option<String> {
        why_it_fits_no_tool(matcher, Host::Claude, |tool| matches(matcher, tool))
    }

    #[test]
    fn matchers_select_as_the_hosts_do() {
        for matcher in [
            "",
            "*",
            "Write|Edit",
            "Write, Edit",
            "^Ed.*",
            "^(?!Read)",
            "Edit(.*)",
        ] {
            assert!(matches(matcher, "Edit"), "{matcher}");
        }
        for matcher in [
            "edit",
            "Ed",
            "NotebookEdit",
            "Edit|(",
            "Write Edit",
            "Edit(*.py)",
            "**",
        ] {
            assert!(!matches(matcher, "Edit"), "{matcher}");
        }
    }

    #[test]
    fn a_matcher_is_called_impossible_only_with_a_reason() {
        for (matcher, reason) in [
            ("Edit(*.py)", "not a valid regular expression"),
            ("Bash(git commit:*)", "name alone"),
            ("Bash(git:*)|Bash(npm:*)", "permission rule"),
            (r#"tool == "Bash""#, "name alone"),
            (r".*\.py$", "name alone"),
            ("Write Edit", "name alone"),
            ("bash", "writes `Bash`"),
            ("mcp__memory", "`mcp__memory__.*`"),
            ("edit_file|write_file", "no tool `edit_file`"),
        ] {
            let found = why_for_claude(matcher);
            assert!(
                found.as_ref().is_some_and(|found| found.contains(reason)),
                "{matcher}: {found:?}"
            );
        }
        for matcher in [
            "NewTool",
            "bash|NewTool",
            "bash, NewTool",
            "mcp__db__query",
            "mcp__my-db__.*",
            "mcp__memory|Task.*",
            "mcp__my-db",
            "Task.*",
            "^(?=Foo)",
        ] {
            assert_eq!(why_for_claude(matcher), None, "{matcher}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn no_matcher_that_takes_a_tool_to_come_is_called_impossible(
            matcher in r"(New|Tool|bash|[|,.*()^$ ]){1,6}",
        ) {
            if matches(&matcher, "NewTool") && !matches(&matcher, "Bash") {
                prop_assert_eq!(why_for_claude(&matcher), None);
            }
        }
    }
}
