//! Times and sizes on a command line.

use std::time::Duration;

use anyhow::{Result, ensure};

/// Reads `500ms`, `2m` or a bare number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    let duration = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text)?,
    };
    ensure!((Duration::from_millis(1)..=YEAR).contains(&duration), "expected a time from 1ms to a year");
    Ok(duration)
}

/// Reads `512k` or `20MB`, where a KB is 1024 bytes.
pub fn parse_size(text: &str) -> Result<u64> {
    Ok(parse_size::Config::new().with_binary().parse_size(text)?)
}
