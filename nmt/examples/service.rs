//! A tokio key-value service whose memory is told apart by tags.
//!
//! ```text
//! cargo run -p nmt --example service          prints its pid and port
//! echo 'set colour blue' | nc -N localhost PORT
//! jcmd PID VM.native_memory summary           or send the line `memory summary`
//! ```

use nmt::Tag;
use std::alloc::System;
use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Mutex;

#[global_allocator]
static ALLOCATOR: nmt::Tracking<System> = nmt::Tracking::new(System);

struct Store {
    tag: Tag,
    entries: Mutex<HashMap<String, String>>,
}

impl Store {
    async fn answer(&self, request: &str) -> String {
        let (verb, rest) = request.split_once(' ').unwrap_or((request, ""));
        match (verb, rest.split_once(' ')) {
            ("set", Some((key, value))) => {
                let mut entries = self.entries.lock().await;
                // An entry outlives its connection, so it gets the store's tag.
                self.tag.scope(|| entries.insert(key.to_owned(), value.to_owned()));
                "stored".to_owned()
            }
            ("get", None) => self.entries.lock().await.get(rest).cloned().unwrap_or_default(),
            ("memory", _) if rest == "summary" => nmt::Snapshot::take_summary().to_text(nmt::Scale::KB),
            _ => "expected: set KEY VALUE | get KEY | memory summary".to_owned(),
        }
    }
}

async fn serve(mut stream: TcpStream, store: Arc<Store>) -> io::Result<()> {
    let (reader, mut writer) = stream.split();
    let mut requests = BufReader::new(reader).lines();
    while let Some(request) = requests.next_line().await? {
        writer.write_all((store.answer(&request).await + "\n").as_bytes()).await?;
    }
    Ok(())
}

#[tokio::main]
async fn main() -> io::Result<()> {
    let _jcmd = nmt::attach::listen()?;
    let connections = Tag::named("Connections");
    let store = Arc::new(Store { tag: Tag::named("Store"), entries: Mutex::default() });
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("pid {}, port {}", std::process::id(), listener.local_addr()?.port());
    loop {
        let (stream, _) = listener.accept().await?;
        // The tag follows the task from one worker thread to the next.
        tokio::spawn(connections.future(serve(stream, Arc::clone(&store))));
    }
}
