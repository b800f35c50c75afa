//! The `name=value` arguments of the recording commands and flags.

use std::time::Duration;

use crate::serviceability::arguments::split_words;

pub(super) struct Arguments(Vec<(String, String)>);

impl Arguments {
    /// A command separates its arguments by spaces, and a flag by commas. Quotes keep either in a value.
    pub(super) fn parse(text: &str, separates: fn(char) -> bool) -> Result<Arguments, String> {
        let pair = |word: &str| match word.split_once('=') {
            Some((name, value)) if !value.is_empty() => Ok((name.to_owned(), value.to_owned())),
            _ => Err(format!("expected name=value, not '{word}'")),
        };
        split_words(text, separates)?.iter().map(|word| pair(word)).collect::<Result<_, _>>().map(Arguments)
    }

    pub(super) fn of_command(text: &str) -> Result<Arguments, String> {
        Arguments::parse(text, char::is_whitespace)
    }

    /// Removes an argument. If it was given twice, the later value counts.
    pub(super) fn text(&mut self, name: &str) -> Option<String> {
        let given =
            self.0.extract_if(.., |(given, _)| given.trim_start_matches('+').eq_ignore_ascii_case(name));
        given.last().map(|(_, value)| value)
    }

    pub(super) fn flag(&mut self, name: &str) -> Result<Option<bool>, String> {
        self.value(name, "true or false", |text| text.to_ascii_lowercase().parse().ok())
    }

    /// Zero means no limit, and is the same as leaving it out.
    pub(super) fn duration(&mut self, name: &str) -> Result<Option<Duration>, String> {
        let duration =
            self.value(name, "a time such as 30s, 5m or 2h", |text| humantime::parse_duration(text).ok());
        Ok(duration?.filter(|duration| !duration.is_zero()))
    }

    pub(super) fn size(&mut self, name: &str) -> Result<Option<u64>, String> {
        self.value(name, "a size such as 100M", |text| {
            parse_size::Config::new().with_binary().parse_size(text).ok()
        })
    }

    fn value<T>(
        &mut self,
        name: &str,
        expected: &str,
        parse: fn(&str) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let parse =
            |text: String| parse(&text).ok_or_else(|| format!("{name} takes {expected}, not '{text}'"));
        self.text(name).map(parse).transpose()
    }

    /// Refuses whatever has not been taken.
    pub(super) fn finish(self, known: &str) -> Result<(), String> {
        self.0.first().map_or(Ok(()), |(name, _)| Err(format!("unknown argument '{name}'; expected {known}")))
    }
}
