//! The attach protocol's requests, versions 1 and 2.
//!
//! A request is a run of NUL-terminated strings. The client keeps its side open, so only the
//! contents tell where a request ends.

/// The longest request, in bytes. HotSpot's own limit for version 1 is about 3 KB.
pub(super) const MAX_REQUEST: usize = 64 << 10;

/// An operation, such as `jcmd`, with its arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub(super) operation: String,
    pub(super) arguments: Vec<String>,
}

/// What the bytes that have arrived so far amount to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parsed {
    /// A whole request.
    Complete(Request),
    /// The start of one.
    Incomplete,
    /// Neither version 1 nor 2.
    UnknownVersion,
    /// Nothing that could become a request, and why.
    Malformed(&'static str),
}

/// Public only so that it can be fuzzed.
pub fn parse_request(bytes: &[u8]) -> Parsed {
    const TOO_LONG: Parsed = Parsed::Malformed("the request is longer than 64 KB");
    let bytes = &bytes[..bytes.len().min(MAX_REQUEST)];
    let parsed = match bytes {
        [] | [b'1' | b'2'] => None,
        [b'1', 0, rest @ ..] => {
            Some(fields(rest).take(4).collect::<Vec<_>>()).filter(|fields| fields.len() == 4).map(complete)
        }
        [b'2', 0, rest @ ..] => fields(rest).next().and_then(|count| {
            let body = &rest[count.len() + 1..];
            match str::from_utf8(count).ok().and_then(|count| count.parse::<usize>().ok()) {
                Some(0) | None => Some(Parsed::Malformed("the request's length is not a positive number")),
                Some(MAX_REQUEST..) => Some(TOO_LONG),
                Some(length) if *body.get(length - 1)? != 0 => {
                    Some(Parsed::Malformed("the request ends within a string"))
                }
                Some(length) => Some(complete(fields(&body[..length]).collect())),
            }
        }),
        _ => Some(Parsed::UnknownVersion),
    };
    parsed.unwrap_or(if bytes.len() == MAX_REQUEST { TOO_LONG } else { Parsed::Incomplete })
}

/// The strings whose NUL has arrived.
fn fields(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == 0).filter_map(|field| field.strip_suffix(&[0]))
}

fn complete(fields: Vec<&[u8]>) -> Parsed {
    let mut strings = fields.into_iter().map(|field| String::from_utf8_lossy(field).into_owned());
    // In version 2, options may follow the operation's name. None of them changes a reply.
    let operation = strings.next().unwrap_or_default().split(' ').next().unwrap_or_default().to_owned();
    Parsed::Complete(Request { operation, arguments: strings.collect() })
}

impl Request {
    /// An argument, which is empty if it was not sent.
    pub(super) fn argument(&self, index: usize) -> &str {
        self.arguments.get(index).map_or("", String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_complete_at_its_last_byte_and_no_sooner() {
        let version_1 = &b"1\0jcmd\0VM.native_memory summary scale=MB\0\0\0"[..];
        let version_2 = &b"2\x0051\0jcmd streaming=1\0VM.native_memory summary scale=MB\0"[..];
        for bytes in [version_1, version_2] {
            (0..bytes.len()).for_each(|len| assert_eq!(parse_request(&bytes[..len]), Parsed::Incomplete));
            let Parsed::Complete(request) = parse_request(bytes) else { panic!("{bytes:?}") };
            assert_eq!(
                (&*request.operation, request.argument(0)),
                ("jcmd", "VM.native_memory summary scale=MB")
            );
        }
    }

    #[test]
    fn bad_requests_are_refused_without_waiting_for_more() {
        assert_eq!(parse_request(b"3\0"), Parsed::UnknownVersion);
        assert_eq!(parse_request(b"GET /"), Parsed::UnknownVersion);
        let endless = [b"1\0".as_slice(), &[b'x'; MAX_REQUEST]].concat();
        for bytes in [&b"2\0x\0"[..], b"2\x000\0", b"2\x0099999999\0", b"2\x002\0ab", &endless] {
            assert!(matches!(parse_request(bytes), Parsed::Malformed(_)), "{bytes:?}");
        }
    }
}
