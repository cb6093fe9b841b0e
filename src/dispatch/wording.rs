//! What the agent and the person read. It is plain text, and short: every character costs the agent
//! context.

use super::objection::Objection;
use crate::base::text;
use crate::event::Moment;
use crate::outcome::{Broken, Failure, Finding};
use crate::policy::Response;

/// The most characters that the agent gets for one event.
pub(crate) const LIMIT: usize = 4000;
/// Opens every refused stop, by which one that comes back as a prompt is known.
pub(crate) const REFUSAL: &str = "hookd: the work is not done";

pub(crate) fn trouble_for_agent(hook: &str, broken: &Broken, in_full: bool) -> String {
    if !in_full {
        return reminder(hook, broken);
    }
    format!(
        "{}\nSo this work is unchecked: do not report it as passing. The user has been told: {}",
        could_not_run(hook, broken),
        broken.remedy
    )
}

pub(crate) fn trouble_for_user(hook: &str, broken: &Broken, in_full: bool) -> String {
    if in_full {
        format!(
            "{}\nThe work is unchecked. {}",
            could_not_run(hook, broken),
            broken.remedy
        )
    } else {
        reminder(hook, broken)
    }
}

fn could_not_run(hook: &str, broken: &Broken) -> String {
    format!(
        "{} could not run: {}",
        named(hook),
        text::cut_middle(broken.cause.trim(), 900)
    )
}

fn reminder(hook: &str, broken: &Broken) -> String {
    format!(
        "{} could not run, so the work is unchecked: {}",
        named(hook),
        text::cut(&text::one_line(&broken.cause), 200)
    )
}

fn named(hook: &str) -> String {
    if hook == "hookd" {
        hook.into()
    } else {
        format!("hookd: {hook}")
    }
}

pub(crate) fn mistakes(mistakes: &[String], in_full: bool) -> String {
    if !in_full {
        let more = if mistakes.len() > 1 {
            format!(" (and {} more)", mistakes.len() - 1)
        } else {
            String::new()
        };
        return format!("hookd: {}{more}", text::cut(&mistakes[0], 200));
    }
    let lines: Vec<String> = mistakes
        .iter()
        .take(5)
        .map(|mistake| format!("hookd: {}", text::cut(mistake, 400)))
        .collect();
    format!(
        "{}\nOnly that is ignored, and the hooks go on running. `hookd status` shows what is on.",
        lines.join("\n")
    )
}

pub(crate) fn warnings(objections: &[&Objection]) -> String {
    let each = objections.iter().map(|objection| {
        let Failure {
            findings: list,
            advice,
        } = &objection.failure;
        format!(
            "hookd: {} warns:
{}
{advice}",
            objection.hook,
            findings(list, LIMIT / 4 / objections.len())
        )
    });
    each.collect::<Vec<_>>().join("\n")
}

/// The failures that hold something up, in at most `room` characters.
pub(crate) fn block(
    objections: &[&Objection],
    moment: Moment,
    closing: Option<&str>,
    room: usize,
) -> String {
    let opening = moment.is_stop().then(|| format!("{REFUSAL} yet."));
    let framing: usize = opening
        .as_deref()
        .into_iter()
        .chain(closing)
        .map(|text| text.chars().count() + 1)
        .sum();
    let mut left = room.saturating_sub(framing);
    let mut parts: Vec<String> = opening.into_iter().collect();
    for (
        index,
        Objection {
            hook,
            failure,
            response,
            ..
        },
    ) in objections.iter().enumerate()
    {
        let share = left / (objections.len() - index);
        let heading = match moment {
            Moment::BeforeTool if *response == Response::Ask => {
                format!("hookd: {hook} needs consent for this:")
            }
            Moment::BeforeTool | Moment::SettingsChange => format!("hookd: blocked by {hook}:"),
            _ if moment.is_stop() => format!(
                "{hook} found {}:",
                text::count(failure.findings.len(), "problem")
            ),
            _ => format!(
                "hookd: {hook} found {}:",
                text::count(failure.findings.len(), "problem")
            ),
        };
        let advice = text::cut(&failure.advice, share / 3);
        let list = findings(
            &failure.findings,
            share.saturating_sub(heading.chars().count() + advice.chars().count() + 3),
        );
        let part = format!("{heading}\n{list}\n{advice}").trim_end().to_owned();
        left = left.saturating_sub(part.chars().count() + 1);
        parts.push(part);
    }
    parts.extend(closing.map(str::to_owned));
    joined(&parts, room).unwrap_or_default()
}

/// A line for each finding, the most severe first, then a count of those that do not fit.
pub(crate) fn findings(findings: &[Finding], room: usize) -> String {
    let mut sorted: Vec<&Finding> = findings.iter().collect();
    sorted.sort_by_key(|finding| finding.severity);
    let mut left = room.saturating_sub("… and 1000000 more".len());
    let longest = (left / sorted.len().clamp(1, 5))
        .saturating_sub(1)
        .max(left.min(200).saturating_sub(1));
    let mut lines = Vec::new();
    for finding in &sorted {
        let line =
            text::cut_middle(text::plain(&finding.to_string()).trim_end(), longest).into_owned();
        let Some(rest) = left.checked_sub(line.chars().count() + 1) else {
            break;
        };
        left = rest;
        lines.push(line);
    }
    if lines.len() < sorted.len() {
        lines.push(format!("… and {} more", sorted.len() - lines.len()));
    }
    lines.join("\n")
}

/// Parts as one plain text of at most `limit` characters, or `None` if there are none. Each gets an
/// equal share of the room if they do not all fit, so that a long one hides no other.
pub(crate) fn joined(parts: &[String], limit: usize) -> Option<String> {
    let total: usize = parts.iter().map(|part| part.chars().count() + 1).sum();
    let share = if total > limit + 1 {
        (limit.checked_div(parts.len())?).max(120) - 1
    } else {
        limit
    };
    let parts: Vec<_> = parts
        .iter()
        .map(|part| text::cut(&text::plain(part), share).into_owned())
        .collect();
    (!parts.is_empty()).then(|| text::cut(&parts.join("\n"), limit).into_owned())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::report::EventReport;
    use super::*;
    use crate::outcome::{BrokenKind, Severity, Stance};
    use crate::policy::Response;

    #[test]
    fn the_most_severe_come_first_and_the_rest_are_counted() {
        let mut list =
            vec![Finding::new("style", "x".repeat(30)).with_severity(Severity::Warning); 100];
        list.push(
            Finding::new("parse", "bad")
                .in_file("a.js")
                .at(3, 1)
                .with_severity(Severity::Fatal),
        );
        let text = findings(&list, 130);
        assert!(text.starts_with("a.js:3:1 parse bad\nstyle"), "{text}");
        assert!(text.ends_with("\n… and 98 more"), "{text}");
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn the_agent_gets_short_plain_text_that_names_every_hook(
            sizes in proptest::collection::vec((1..40usize, 0..6000usize), 1..5),
            troubles in 0..4usize,
            stop: bool,
        ) {
            let mut report = EventReport { closing: Some("closing".into()), ..EventReport::default() };
            for (index, &(count, length)) in sizes.iter().enumerate() {
                let findings = vec![Finding::new("rule", "\x1b[31m한".repeat(length / 6)); count];
                let failure = Failure { findings, advice: "a".repeat(length) };
                report.objections.push(Objection { hook: format!("hook{index}"), response: Response::Block, failure });
            }
            for index in 0..troubles {
                report.trouble(&format!("dead{index}"), &Broken::new(BrokenKind::Crashed, "c".repeat(5000), "remedy"));
            }
            let decision = report.decide(if stop { Moment::Stop } else { Moment::AfterTool }, &[]);
            let Stance::Block(block) = decision.stance else { panic!("should block") };
            let all = block + &decision.to_agent.unwrap_or_default();
            prop_assert!(all.chars().count() <= LIMIT && !all.contains('\x1b') && all.contains("closing"));
            prop_assert!((0..sizes.len()).all(|index| all.contains(&format!("hook{index}"))), "{}", all);
            prop_assert!((0..troubles).all(|index| all.contains(&format!("dead{index}"))), "{}", all);
        }
    }
}
