//! The wait that an HTTP server asks for.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// How long an HTTP server asks to be left alone.
pub(crate) fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |name: &str, unit: f64| {
        Duration::try_from_secs_f64(header(name)?.trim().parse::<f64>().ok()? * unit).ok()
    };
    let date = || {
        Some(
            httpdate::parse_http_date(header("retry-after")?)
                .ok()?
                .duration_since(now)
                .unwrap_or_default(),
        )
    };
    let wait = seconds("retry-after-ms", 0.001)
        .or_else(|| seconds("retry-after", 1.0))
        .or_else(date)?;
    Some(wait.min(LONGEST_WAIT))
}
