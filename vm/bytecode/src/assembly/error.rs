//! Shows an error with its place in the source.

use std::path::Path;

use super::cursor::Error;

/// Characters of the source line that are shown on each side of the place.
const CONTEXT: usize = 100;

impl Error<'_> {
    pub(super) fn render(&self, path: &Path) -> String {
        let visible = |character: char| {
            if character.is_control() && character != '\t' { '\u{fffd}' } else { character }
        };
        let (before, after) = self.at.split();
        let column = before.chars().count() + 1;
        let before: String = before.chars().skip(column.saturating_sub(CONTEXT)).map(visible).collect();
        let after: String = after.chars().take(CONTEXT).map(visible).collect();
        let indent: String =
            before.chars().map(|character| if character == '\t' { '\t' } else { ' ' }).collect();
        let message: String = self.message.chars().take(4 * CONTEXT).map(visible).collect();
        let (line, width) = (self.at.line, self.at.line.to_string().len());
        format!(
            "{}:{line}:{column}: {message}\n{line} | {before}{after}\n{:width$} | {indent}^",
            path.display(),
            ""
        )
    }
}
