//! HotSpot's attach socket.
#![allow(missing_docs)]

#[derive(Debug)]
pub struct Listener(());
pub fn listen() -> std::io::Result<Listener> {
    Ok(Listener(()))
}
#[derive(Debug)]
pub struct Registration(());
pub fn register(
    _name: &str,
    _help: &str,
    _handler: impl Fn(&str) -> Result<String, String> + Send + Sync + 'static,
) -> Registration {
    Registration(())
}
