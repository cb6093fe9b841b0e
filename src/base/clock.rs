//! Time, as it is stored and as it is told.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::Timestamp;

/// Milliseconds since the epoch.
pub fn now() -> u64 {
    millis(SystemTime::now())
}

/// A time as milliseconds since the epoch.
pub(crate) fn millis(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH)
        .map_or(0, |since| since.as_millis() as u64)
}

/// `2026-03-08T06:00:00.000Z`
pub fn format(millis: u64) -> String {
    let time = i64::try_from(millis)
        .ok()
        .and_then(|millis| Timestamp::from_millisecond(millis).ok());
    format!("{:.3}", time.unwrap_or(Timestamp::MAX))
}

/// Reads an RFC 3339 time as milliseconds since the epoch.
pub(crate) fn parse(text: &str) -> Option<u64> {
    text.parse::<Timestamp>()
        .ok()?
        .as_millisecond()
        .try_into()
        .ok()
}

/// `5 minutes ago`
pub(crate) fn ago(millis: u64) -> String {
    let seconds = now().saturating_sub(millis) / 1000;
    let (count, unit) = match seconds {
        0..60 => return "just now".into(),
        60..3600 => (seconds / 60, "minute"),
        3600..86_400 => (seconds / 3600, "hour"),
        _ => (seconds / 86_400, "day"),
    };
    format!("{} ago", super::text::count(count as usize, unit))
}

/// Reads `500ms`, `20s`, `1.5m`, `1h 30m` and the like. A bare number has no unit, and is refused.
pub(crate) fn parse_duration(text: &str) -> Option<Duration> {
    let duration: jiff::SignedDuration = text.trim().to_ascii_lowercase().parse().ok()?;
    Duration::try_from(duration)
        .ok()
        .filter(|duration| !duration.is_zero())
}

/// The time until a deadline, rounded, so that a message says "after 20s" and not "after 19.987s".
pub(crate) fn left_until(deadline: std::time::Instant) -> Duration {
    let left = deadline.saturating_duration_since(std::time::Instant::now());
    Duration::from_millis((left.as_millis() as u64 + 25) / 50 * 50)
}

/// `1m 30s`, to the millisecond under a second and to the second above.
pub(crate) fn duration(duration: Duration) -> String {
    let seconds = (duration + Duration::from_millis(500)).as_secs();
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        _ if duration < Duration::from_millis(950) => format!("{}ms", duration.as_millis()),
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, 0) => format!("{minutes}m"),
        (0, minutes, seconds) => format!("{minutes}m {seconds}s"),
        (hours, 0, _) => format!("{hours}h"),
        (hours, minutes, _) => format!("{hours}h {minutes}m"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_survive_storage() {
        assert_eq!(format(1_772_949_600_000), "2026-03-08T06:00:00.000Z");
        assert_eq!(parse("2026-03-08T06:00:00Z"), Some(1_772_949_600_000));
    }

    #[test]
    fn durations_need_a_unit() {
        for (text, told) in [
            ("20s", "20s"),
            ("1.5m", "1m 30s"),
            ("500ms", "500ms"),
            ("2 hours", "2h"),
            ("5M", "5m"),
        ] {
            assert_eq!(parse_duration(text).map(duration).as_deref(), Some(told));
        }
        for text in ["20", "", "0s", "-1s", "soon"] {
            assert_eq!(parse_duration(text), None, "{text}");
        }
    }
}
