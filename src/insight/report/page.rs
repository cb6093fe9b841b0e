//! Lays a [`Report`] out, a function for each card.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::parts::{badge, code, meter, prose, section, tile, time};
use super::{Life, Report};
use crate::base::{clock, text};
use crate::insight::diagnose::{Effect, Regime, Unit};
use crate::policy::Hook;

/// A second line of defence: even markup that slipped through could run and fetch nothing.
const CONTENT_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const TIMELINE_COLUMNS: usize = 80;
const ROWS_SHOWN: usize = 6;
const NO_TURNS: &str = "No turns are recorded yet.";

pub(crate) fn render(report: &Report) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_POLICY);
                link rel="icon" href="data:,";
                title { (text::one_line(&report.project)) " · hookd report" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                (header(report))
                main {
                    (tiles(report))
                    (regimes(report))
                    (advice(report))
                    (hooks(report))
                    div.pair { (blocked(report)) (issues(report)) }
                    div.pair { (compliance(report)) (time_added(report)) }
                }
                footer {
                    @for warning in &report.warnings { p { "Warning: " (prose(warning)) } }
                    p { "Written by hookd " (env!("CARGO_PKG_VERSION")) " from this project's journal. Dates are in UTC." }
                }
            }
        }
    }
}

fn header(report: &Report) -> Markup {
    let day = |time: &str| time.split('T').next().unwrap_or(time).to_owned();
    let today = day(&clock::format(clock::now()));
    let since = report
        .activity
        .since
        .as_deref()
        .map(day)
        .filter(|since| *since != today);
    html! {
        header {
            div.masthead {
                span { b { "hookd" } " / " (text::one_line(&report.project)) }
                span { (report.profile) " profile · " @if let Some(since) = since { (since) " to " } (today) }
            }
            @if let Some(current) = report.diagnosis.timeline.current() {
                h1 { "The agent is " span.(current.name()) { (current.name()) } }
                p.soft { (report.diagnosis.overview()) }
            } @else {
                h1 { "No data, so no verdict" }
                p.soft { (prose("Run `hookd init` here, let your agent take a few turns, then run `hookd report` again.")) }
            }
        }
    }
}

fn tiles(report: &Report) -> Markup {
    let efficiency = &report.diagnosis.findings.efficiency;
    let activity = &report.activity;
    let in_use = report
        .hooks
        .iter()
        .filter(|(_, life)| *life != Life::Unused)
        .count();
    let alive = report
        .hooks
        .iter()
        .filter(|(_, life)| life.is_alive())
        .count();
    let events = activity.all.count();
    html! {
        div.tiles {
            (tile(
                "Productive",
                (efficiency.total > 0).then(|| format!("{:.0}%", efficiency.productive_pct)),
                &format!("of {}", text::count(efficiency.total as usize, "turn")),
            ))
            (tile("Hooks alive", (in_use > 0).then(|| format!("{alive} of {in_use}")), "shown to work lately"))
            (tile("Blocked", (events > 0).then(|| activity.blocked.to_string()), &format!("of {}", text::count(events, "event"))))
            (tile("Time added", (events > 0).then(|| time(activity.all.percentile(50))), "to the median event"))
        }
    }
}

fn regimes(report: &Report) -> Markup {
    let timeline = &report.diagnosis.timeline;
    let slices = timeline.slices(TIMELINE_COLUMNS);
    let (first, last) = timeline.ends();
    let chart = html! {
        div.lanes {
            @for regime in Regime::ALL {
                b.(regime.name()) title=(regime.meaning()) { (regime.name()) }
                div.lane.(regime.name()) aria-hidden="true" {
                    @for slice in &slices {
                        @let share = slice.share(regime);
                        // One bad turn among many must still show.
                        @if share > 0.0 { i style=(format!("height:{:.0}%", share.max(0.15) * 100.0)) {} } @else { i {} }
                    }
                }
                span { (format!("{:.0}%", timeline.share(regime) * 100.0)) }
            }
            div.axis { span { "turn " (first) } @if last != first { span { "turn " (last) } } }
        }
        (latest_trouble(report))
    };
    let subtitle = match timeline.slice_length(TIMELINE_COLUMNS) {
        1 => "Each column is a turn, from your prompt to the agent's stop.".into(),
        turns => format!("Each column is {turns} turns, and a bar's height is its share of them."),
    };
    section(
        "regimes",
        "Regimes over time",
        &subtitle,
        unless(slices.is_empty(), NO_TURNS, chart),
    )
}

/// Folded away unless the trouble goes on.
fn latest_trouble(report: &Report) -> Markup {
    let troubles = &report.diagnosis.latest_trouble;
    html! {
        @if !troubles.is_empty() {
            details open[report.diagnosis.timeline.current().is_some_and(Regime::is_problem)] {
                summary { "What went wrong lately" }
                ul {
                    @for trouble in troubles.iter().rev() {
                        li {
                            div.row { span { (prose(trouble.title())) } (badge(trouble.regime.name(), trouble.regime.name())) }
                            small { "turn " (trouble.number) @if let Some(ago) = trouble.ago() { ", " (ago) } }
                        }
                    }
                }
            }
        }
    }
}

fn advice(report: &Report) -> Markup {
    let all = &report.diagnosis.findings.recommendations;
    let list = html! {
        ul.advice {
            @for advice in all { li { (badge(advice.priority.name(), advice.priority.name())) p { (prose(&advice.message)) } } }
        }
    };
    html! { @if !all.is_empty() { (section("advice", "What to do", "The most urgent comes first.", Ok(list))) } }
}

fn hooks(report: &Report) -> Markup {
    let (unused, used): (Vec<_>, Vec<_>) = report
        .hooks
        .iter()
        .partition(|(_, life)| *life == Life::Unused);
    let content = html! {
        @if !used.is_empty() {
            table.wide {
                thead { tr {
                    th { "Hook" } th { "Proof of life" } th { "Effect" }
                    @for column in ["Runs", "Rejected", "Broken", "Median"] { th.number { (column) } }
                } }
                tbody { @for (hook, life) in used { (hook_row(report, hook, life)) } }
            }
        }
        @if !unused.is_empty() {
            p.empty { "On, but unproven and with nothing checked yet: " @for (hook, _) in unused { (code(&hook.id)) " " } }
        }
    };
    let subtitle = "A hook is alive if it rejected its canary, or real work, in the last two \
                    weeks. Passing proves nothing.";
    section(
        "hooks",
        "Hooks",
        subtitle,
        unless(report.hooks.is_empty(), "No hook is on.", content),
    )
}

fn hook_row(report: &Report, hook: &Hook, life: &Life) -> Markup {
    let (tone, state, evidence) = life.describe();
    let counts = report
        .diagnosis
        .hooks
        .get(&hook.id)
        .map_or([0; 3], |history| {
            [history.runs, history.failed, history.broken]
        });
    let response = report.diagnosis.findings.response(&hook.id);
    let effect_tone = |effect| match effect {
        Effect::Helps => "good",
        Effect::NoHelp => "doubt",
        Effect::Amplifies => "bad",
        Effect::TooFewSignals | Effect::Retired => "quiet",
    };
    html! {
        tr {
            th scope="row" title=(hook.description) { (hook.id) }
            td { (badge(tone, state)) " " small { (prose(&evidence)) } }
            td {
                @if let Some((response, effect)) = response.and_then(|response| Some((response, response.effect()?))) {
                    (badge(effect_tone(effect), effect.phrase())) " " small { (response.figures(Unit::Turn)) }
                }
            }
            @for (label, count) in ["Runs", "Rejected", "Broken"].into_iter().zip(counts) { td.number data-label=(label) { (count) } }
            td.number data-label="Median" { (time(report.activity.by_hook.get(&hook.id).and_then(|times| times.percentile(50)))) }
        }
    }
}

fn blocked(report: &Report) -> Markup {
    let blocks = report.activity.blocks();
    let rows = blocks.iter().map(|(id, rule, block)| {
        let why = report.hooks.iter().find(|(hook, _)| hook.id == *id).map(|(hook, _)| &hook.description);
        html! {
            li {
                div.row { span title=[why] { b { (id) } " " @if rule != id && !rule.is_empty() { (code(rule)) } } b { (block.count) "×" } }
                small {
                    (block.deed)
                    @if let Some(subject) = &block.subject { " " (code(subject)) }
                    @if let Some(time) = block.time { ", " (clock::ago(time)) }
                }
            }
        }
    });
    let content = unless(
        blocks.is_empty(),
        "Nothing has been blocked.",
        list(rows.collect()),
    );
    section(
        "blocked",
        "Blocked, and why",
        "By hook and rule, with the latest case of each.",
        content,
    )
}

fn issues(report: &Report) -> Markup {
    let issues = &report.diagnosis.findings.top_issues;
    let rows = issues.iter().map(|issue| {
        html! {
            li {
                div.row { span { (prose(issue.title())) " " @if issue.is_chronic() { (badge("doubt", "chronic")) } } b { (issue.count) "×" } }
                small { (issue.kind) @if let Some(time) = clock::parse(&issue.last_seen) { ", last seen " (clock::ago(time)) } }
            }
        }
    });
    let nothing = if report.is_empty() {
        NO_TURNS
    } else {
        "No open issues."
    };
    section(
        "issues",
        "Top issues",
        "What came up most, and is not known to be fixed.",
        unless(issues.is_empty(), nothing, list(rows.collect())),
    )
}

fn compliance(report: &Report) -> Markup {
    let judged: Vec<_> = report
        .compliance
        .rules
        .iter()
        .filter(|rule| rule.kept + rule.broken > 0)
        .collect();
    let list = html! {
        ul {
            @for rule in &judged {
                @let share = rule.kept as f64 / (rule.kept + rule.broken) as f64;
                li {
                    div.row { span title=(rule.id) { (prose(&rule.description)) } span.soft { (rule.kept) " of " (rule.kept + rule.broken) } }
                    (meter(if share >= 0.9 { "good" } else if share >= 0.5 { "doubt" } else { "bad" }, share))
                }
            }
        }
    };
    let content = unless(
        judged.is_empty(),
        "No rule has applied to a turn yet.",
        list,
    );
    section(
        "compliance",
        "Compliance",
        "Turns that kept each rule. `hookd comply` names the others.",
        content,
    )
}

fn time_added(report: &Report) -> Markup {
    let activity = &report.activity;
    let rows = activity
        .by_occasion
        .iter()
        .map(|((_, name), times)| (*name, times))
        .chain([("All", &activity.all)]);
    let table = html! {
        table {
            thead { tr { th { "Event" } @for column in ["Count", "Median", "95%", "Total"] { th.number { (column) } } } }
            tbody {
                @for (name, times) in rows {
                    tr {
                        th scope="row" { (name) }
                        td.number { (times.count()) }
                        @for millis in [times.percentile(50), times.percentile(95), Some(times.total())] { td.number { (time(millis)) } }
                    }
                }
            }
        }
    };
    let content = unless(
        activity.all.count() == 0,
        "No events are recorded yet.",
        table,
    );
    section(
        "time",
        "Time that hookd added",
        "With the linters and tests that it ran, without its own start.",
        content,
    )
}

/// The first rows in the open, and the rest folded away.
fn list(mut rows: Vec<Markup>) -> Markup {
    let rest = rows.split_off(rows.len().min(ROWS_SHOWN));
    html! {
        ul { @for row in rows { (row) } }
        @if !rest.is_empty() { details { summary { (rest.len()) " more" } ul { @for row in rest { (row) } } } }
    }
}

fn unless(is_empty: bool, nothing: &str, content: Markup) -> Result<Markup, &str> {
    if is_empty { Err(nothing) } else { Ok(content) }
}
