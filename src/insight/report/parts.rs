//! The page's building blocks. `html!` escapes every value, so users' text stays text.

use std::time::Duration;

use maud::{Markup, html};

use crate::base::{clock, text};

/// A sentence, with what is in backticks as code.
pub(crate) fn prose(sentence: &str) -> Markup {
    html! {
        @for (at, part) in text::one_line(sentence).split('`').enumerate() {
            @if at % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

pub(crate) fn code(source: &str) -> Markup {
    html! { code { (text::cut(&text::one_line(source), 120)) } }
}

pub(crate) fn badge(tone: &str, label: &str) -> Markup {
    html! { span.badge.(tone) { (text::one_line(label)) } }
}

/// A bar that is filled to `share`, from 0 to 1.
pub(crate) fn meter(tone: &str, share: f64) -> Markup {
    html! { div.meter.(tone) aria-hidden="true" { i style=(format!("width:{:.0}%", share * 100.0)) {} } }
}

pub(crate) fn tile(label: &str, figure: Option<String>, detail: &str) -> Markup {
    html! { div.tile { small { (label) } strong { (figure.unwrap_or_else(|| "–".into())) } small { (prose(detail)) } } }
}

/// A card with its `content`, or with the words for having none.
pub(crate) fn section(
    id: &str,
    title: &str,
    subtitle: &str,
    content: Result<Markup, &str>,
) -> Markup {
    html! {
        section id=(id) {
            h2 { (title) }
            p { (prose(subtitle)) }
            @match content {
                Ok(content) => (content),
                Err(nothing) => p.empty { (prose(nothing)) },
            }
        }
    }
}

pub(crate) fn time(millis: Option<f64>) -> String {
    match millis {
        None => "–".into(),
        Some(..0.05) => "<0.1 ms".into(),
        Some(millis @ ..9.95) => format!("{millis:.1} ms"),
        Some(millis @ ..999.5) => format!("{millis:.0} ms"),
        Some(millis @ ..59_950.0) => format!("{:.1} s", millis / 1000.0),
        Some(millis) => Duration::try_from_secs_f64(millis.min(1e15) / 1000.0)
            .map_or("–".into(), clock::duration),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_control_codes_stay_out_of_prose() {
        let html = prose("\x1b[31m<b> ran `<i>`\u{202e}").into_string();
        assert_eq!(html, "&lt;b&gt; ran <code>&lt;i&gt;</code>");
    }

    #[test]
    fn times_take_the_unit_that_suits_them() {
        let told = [0.01, 0.84, 9.96, 999.7, 90_000.0].map(|millis| time(Some(millis)));
        assert_eq!(told, ["<0.1 ms", "0.8 ms", "10 ms", "1.0 s", "1m 30s"]);
    }
}
