//! Tags from the spans of the `tracing` crate.

use crate::Tag;
use crate::base::scope::{as_tracker, swap_tag};
use std::cell::RefCell;
use std::fmt::Debug;
use tracing_core::Subscriber;
use tracing_core::field::{Field, Visit};
use tracing_core::span::{Attributes, Id};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

/// A layer that charges memory to the innermost span that is entered.
///
/// The tag is the span's field `nmt.tag`, or else its name. A filter on the layer chooses the spans that
/// count, which is wise if dependencies have many: a program can define only 227 tags.
///
/// ```
/// use tracing_subscriber::prelude::*;
///
/// let _default = tracing_subscriber::registry().with(nmt::SpanTags::new()).set_default();
/// tracing::info_span!("checkout").in_scope(|| assert_eq!(nmt::Tag::current().name(), "checkout"));
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SpanTags {}

impl SpanTags {
    /// The layer.
    pub fn new() -> SpanTags {
        SpanTags {}
    }
}

/// What the layer keeps in each span.
struct SpanTag(Tag);

impl Visit for SpanTag {
    fn record_str(&mut self, field: &Field, value: &str) {
        if field.name() == FIELD {
            self.0 = Tag::named(value);
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        if field.name() == FIELD {
            self.0 = Tag::named(&format!("{value:?}"));
        }
    }
}

const FIELD: &str = "nmt.tag";

thread_local! {
    /// The spans that this thread is in, outermost first, each with the tag that was in scope before it.
    static ENTERED: RefCell<Vec<(Id, Tag)>> = const { RefCell::new(Vec::new()) };
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for SpanTags {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let mut tag = SpanTag(Tag::UNKNOWN);
        attributes.record(&mut tag);
        if tag.0 == Tag::UNKNOWN {
            tag.0 = Tag::named(attributes.metadata().name());
        }
        context.span(id).into_iter().for_each(|span| _ = span.extensions_mut().replace(SpanTag(tag.0)));
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        let Some(tag) = context.span(id).and_then(|span| Some(span.extensions().get::<SpanTag>()?.0)) else {
            return;
        };
        let outer = Tag::current();
        if as_tracker(|| ENTERED.try_with(|entered| entered.borrow_mut().push((id.clone(), outer)))).is_ok() {
            swap_tag(tag);
        }
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        _ = ENTERED.try_with(|entered| {
            let mut entered = entered.borrow_mut();
            let Some(depth) = entered.iter().rposition(|(entered, _)| entered == id) else { return };
            let (_, outer) = entered.remove(depth);
            // Spans may be left in any order. One that is still entered inherits the way back.
            match entered.get_mut(depth) {
                Some((_, before_inner)) => *before_inner = outer,
                None => _ = swap_tag(outer),
            }
        });
    }
}
