//! The words after a command's name: `-all -gz=1 "my dump.hprof"`.

/// Quotes around a word, or around the value in `name=value`, keep separators in it.
pub(crate) fn split_words(text: &str, separates: fn(char) -> bool) -> Result<Vec<String>, String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    for letter in text.chars() {
        match letter {
            _ if quote == Some(letter) => quote = None,
            '"' | '\'' if quote.is_none() && (word.is_empty() || word.ends_with('=')) => quote = Some(letter),
            _ if quote.is_none() && separates(letter) => words.push(std::mem::take(&mut word)),
            _ => word.push(letter),
        }
    }
    if quote.is_some() {
        return Err(format!("a quote is not closed in {text}"));
    }
    Ok(words
        .iter()
        .chain([&word])
        .map(|word| word.trim())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect())
}

/// A command takes out what it knows, and [`Arguments::finish`] refuses the rest.
pub(super) struct Arguments(Vec<String>);

impl Arguments {
    pub(super) fn split(text: &str) -> Result<Arguments, String> {
        split_words(text, char::is_whitespace).map(Arguments)
    }

    /// `name=value` gives the value, and `name` alone an empty one.
    pub(super) fn take(&mut self, name: &str) -> Option<String> {
        let index = self.0.iter().position(|word| word.split('=').next() == Some(name))?;
        Some(self.0.remove(index).split_once('=').map_or_else(String::new, |(_, value)| value.into()))
    }

    pub(super) fn flag(&mut self, name: &str) -> Result<bool, String> {
        match self.take(name).map(|value| value.to_ascii_lowercase()).as_deref() {
            None | Some("false") => Ok(false),
            Some("" | "true") => Ok(true),
            Some(other) => Err(format!("{name} is true or false, not '{other}'.")),
        }
    }

    pub(super) fn number(&mut self, name: &str) -> Result<Option<u32>, String> {
        let parse =
            |value: String| value.parse().map_err(|_| format!("{name} is a whole number, not '{value}'."));
        self.take(name).map(parse).transpose()
    }

    /// `name=value`, or else the first word that is no option.
    pub(super) fn positional(&mut self, name: &str) -> Result<String, String> {
        let named = self.0.iter().any(|word| word.starts_with(&format!("{name}=")));
        let value = match self.0.iter().position(|word| !word.starts_with('-')) {
            Some(index) if !named => Some(self.0.remove(index)),
            _ => self.take(name),
        };
        value.filter(|value| !value.is_empty()).ok_or_else(|| format!("The argument '{name}' is mandatory."))
    }

    pub(super) fn finish(self) -> Result<(), String> {
        self.0.first().map_or(Ok(()), |word| Err(format!("Unknown argument '{word}' in diagnostic command.")))
    }
}

pub(super) fn with_process_id(pattern: &str) -> std::path::PathBuf {
    pattern.replace("%p", &std::process::id().to_string()).into()
}

/// The text for standard output, or what was wrong with the command.
pub(crate) type Reply = Result<String, String>;
