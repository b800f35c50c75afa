//! A position in one line of source, from which tokens are read.

use crate::Literal;

use super::quoting::{is_name_character, unquote};

#[derive(Clone, Copy, Default)]
pub(super) struct Cursor<'s> {
    pub line: u32,
    text: &'s str,
    /// Never at white space.
    offset: usize,
}

pub(super) struct Error<'s> {
    pub at: Cursor<'s>,
    pub message: String,
}

pub(super) type Parse<'s, T> = Result<T, Error<'s>>;

/// A dotted name.
pub(super) struct Name<'s> {
    pub at: Cursor<'s>,
    pub text: String,
    /// Where the last part starts. A part in backticks may itself hold dots.
    last_part: usize,
    pub is_quoted: bool,
}

impl Name<'_> {
    /// The class, if there is one, and the member.
    pub(super) fn split(&self) -> (Option<&str>, &str) {
        (self.last_part.checked_sub(1).map(|dot| &self.text[..dot]), &self.text[self.last_part..])
    }
}

impl<'s> Cursor<'s> {
    pub(super) fn new(line: u32, text: &'s str) -> Cursor<'s> {
        let mut cursor = Cursor { line, text, offset: 0 };
        cursor.advance(0);
        cursor
    }

    pub(super) fn split(self) -> (&'s str, &'s str) {
        self.text.split_at(self.offset)
    }

    fn rest(self) -> &'s str {
        self.split().1
    }

    fn advance(&mut self, bytes: usize) {
        self.offset = self.text.len() - self.rest()[bytes..].trim_start().len();
    }

    pub(super) fn error(self, message: impl Into<String>) -> Error<'s> {
        Error { at: self, message: message.into() }
    }

    pub(super) fn expected(self, what: &str) -> Error<'s> {
        let found = match (self.peek_word(), self.rest().chars().next()) {
            _ if self.is_at_end() => "the end of the line".to_owned(),
            ("", Some(character)) => format!("`{character}`"),
            (word, _) => format!("`{word}`"),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    pub(super) fn is_at_end(self) -> bool {
        self.rest().is_empty() || self.rest().starts_with(';') || self.rest().starts_with("//")
    }

    pub(super) fn end(self) -> Parse<'s, ()> {
        if self.is_at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    pub(super) fn eat(&mut self, mark: char) -> bool {
        let is_there = self.rest().starts_with(mark);
        self.advance(if is_there { mark.len_utf8() } else { 0 });
        is_there
    }

    pub(super) fn expect(&mut self, mark: char) -> Parse<'s, ()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    /// Items separated by commas.
    pub(super) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parse<'s, T>) -> Parse<'s, Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(',') {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The same in round brackets, where there may be none.
    pub(super) fn bracketed<T>(&mut self, item: impl FnMut(&mut Self) -> Parse<'s, T>) -> Parse<'s, Vec<T>> {
        self.expect('(')?;
        if self.eat(')') {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.expect(')').map(|()| items)
    }

    fn peek_while(self, belongs: impl Fn(char) -> bool) -> &'s str {
        self.rest().split(|character| !belongs(character)).next().unwrap_or_default()
    }

    pub(super) fn peek_word(self) -> &'s str {
        self.peek_while(|character| is_name_character(character) || character == '.')
    }

    pub(super) fn word(&mut self) -> &'s str {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    /// Keywords match in any letter case.
    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.peek_word().eq_ignore_ascii_case(keyword) && !self.word().is_empty()
    }

    pub(super) fn keyword(&mut self, keyword: &str) -> Parse<'s, ()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.expected(&format!("`{keyword}`"))) }
    }

    /// Takes the next word if `mark` follows it, and the mark too.
    pub(super) fn word_before(&mut self, mark: char) -> Option<&'s str> {
        let mut ahead = *self;
        let word = Some(ahead.word()).filter(|word| !word.is_empty() && ahead.eat(mark))?;
        *self = ahead;
        Some(word)
    }

    fn quoted(&mut self, mark: char) -> Parse<'s, Vec<u16>> {
        self.offset += 1;
        let (units, length) = unquote(self.rest(), mark)
            .map_err(|(at, message)| Cursor { offset: self.offset + at, ..*self }.error(message))?;
        self.offset += length;
        Ok(units)
    }

    pub(super) fn string(&mut self) -> Parse<'s, Vec<u16>> {
        if !self.rest().starts_with('"') {
            return Err(self.expected("a string in double quotes"));
        }
        self.quoted('"').inspect(|_| self.advance(0))
    }

    pub(super) fn name(&mut self, what: &str) -> Parse<'s, Name<'s>> {
        let mut name = Name { at: *self, text: String::new(), last_part: 0, is_quoted: false };
        loop {
            name.last_part = name.text.len();
            if self.rest().starts_with('`') {
                name.is_quoted = true;
                name.text += &String::from_utf16_lossy(&self.quoted('`')?);
            } else {
                let part = self.peek_while(is_name_character);
                if part.is_empty() || self.is_at_number() {
                    return Err(self.expected(what));
                }
                name.text += part;
                self.offset += part.len();
            }
            if !self.rest().starts_with('.') {
                self.advance(0);
                return Ok(name);
            }
            name.text.push('.');
            self.offset += 1;
        }
    }

    pub(super) fn is_at_number(self) -> bool {
        self.rest().starts_with(|first: char| first.is_ascii_digit() || first == '-')
    }

    /// A whole number that fits `T`, in decimal or after `0x`.
    pub(super) fn integer<T: TryFrom<i128>>(&mut self, what: &str) -> Parse<'s, T> {
        let token = self.peek_number();
        let value = parse_integer(token).and_then(|value| T::try_from(value).ok());
        value.inspect(|_| self.advance(token.len())).ok_or_else(|| self.expected_number(what))
    }

    /// `7`, `7L`, `7.0f`, `7.0`, or any bits as `float(0x7fc00000)` or `double(0x7ff0000000000000)`.
    pub(super) fn literal(&mut self) -> Parse<'s, Literal> {
        if let Some(kind) = ["float", "double"].into_iter().find(|kind| self.eat_keyword(kind)) {
            self.expect('(')?;
            let literal = match kind {
                "float" => Literal::Float(self.integer("32 bits")?),
                _ => Literal::Double(self.integer("64 bits")?),
            };
            return self.expect(')').map(|()| literal);
        }
        let token = self.peek_number();
        let literal = if let Some(value) = parse_integer(token) {
            i32::try_from(value).ok().map(Literal::Int)
        } else if let Some(digits) = token.strip_suffix(['L', 'l']) {
            parse_integer(digits).and_then(|value| i64::try_from(value).ok()).map(Literal::Long)
        } else if let Some(digits) = token.strip_suffix(['f', 'F']) {
            digits
                .parse()
                .ok()
                .filter(|value: &f32| value.is_finite())
                .map(|value| Literal::Float(value.to_bits()))
        } else {
            token
                .parse()
                .ok()
                .filter(|value: &f64| value.is_finite())
                .map(|value| Literal::Double(value.to_bits()))
        };
        let what = "an int such as 7, a long (7L), a float (7.0f) or a double (7.0)";
        literal.inspect(|_| self.advance(token.len())).ok_or_else(|| self.expected_number(what))
    }

    fn peek_number(self) -> &'s str {
        self.peek_while(|character| character.is_ascii_alphanumeric() || "_.+-".contains(character))
    }

    fn expected_number(self, what: &str) -> Error<'s> {
        match self.peek_number() {
            "" => self.expected(what),
            token => self.error(format!("expected {what}, found `{token}`")),
        }
    }
}

fn parse_integer(token: &str) -> Option<i128> {
    let (sign, digits) = token.strip_prefix('-').map_or((1, token), |digits| (-1, digits));
    let digits = digits.replace('_', "").to_ascii_lowercase();
    let (radix, digits) = digits.strip_prefix("0x").map_or((10, &*digits), |digits| (16, digits));
    u64::from_str_radix(digits, radix).ok().map(|magnitude| sign * i128::from(magnitude))
}
