//! What built-ins keep for one runtime, such as their tables of handles.

use std::any::Any;
use std::sync::OnceLock;

/// More than there are built-ins with state of their own.
const MOST: usize = 8;

/// One value of each type, made when it is first asked for.
#[derive(Default)]
pub(crate) struct Extensions([OnceLock<Box<dyn Any + Send + Sync>>; MOST]);

impl Extensions {
    pub(crate) fn get<T: Any + Default + Send + Sync>(&self) -> &T {
        let mut values = self.0.iter().map(|place| place.get_or_init(|| Box::new(T::default())));
        values.find_map(|value| value.downcast_ref()).expect("there is a place for each type")
    }
}
