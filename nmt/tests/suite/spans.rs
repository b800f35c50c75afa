//! Tags from `tracing` spans.

use super::Case;
use super::support::*;
use nmt::{SpanTags, Tag};
use tracing::info_span;
use tracing_subscriber::prelude::*;

pub const CASES: &[Case] = cases![SUMMARY spans_tag_memory_in_any_order,];

fn spans_tag_memory_in_any_order() {
    let _default = tracing_subscriber::registry().with(SpanTags::new()).set_default();
    let (request, query) = (info_span!("request"), info_span!("query", nmt.tag = "Database"));
    let (in_request, _body) = (request.enter(), vec![0u8; 5000]);
    let (in_query, _rows) = (query.enter(), vec![0u8; 700]);
    drop(in_request);
    assert_eq!(Tag::current().name(), "Database");
    drop(in_query);
    assert_eq!(Tag::current(), Tag::UNKNOWN);
    assert_eq!([live(Tag::named("request")), live(Tag::named("Database"))], [(5000, 1), (700, 1)]);
}
