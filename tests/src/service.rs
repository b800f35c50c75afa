//! The HTTP services in `benches/programs/service`, each of which prints its port.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;

use crate::{Jdk, finish, root, vm};

/// Debian's jars. `None` if they are not installed, which in CI is a failure.
pub fn netty() -> Option<Vec<PathBuf>> {
    let parts = ["common", "buffer", "resolver", "transport", "codec", "codec-http", "handler"];
    let jars = Vec::from(parts.map(|part| PathBuf::from(format!("/usr/share/java/netty-{part}.jar"))));
    (jars.iter().all(|jar| jar.exists()) || std::env::var_os("CI").is_some()).then_some(jars)
}

/// A service, built for both VMs.
pub struct Service {
    name: &'static str,
    jdk: Jdk,
    class_path: OsString,
    folder: tempfile::TempDir,
}

impl Service {
    /// On Netty's event loops, and the other two on virtual threads.
    pub const NAMES: [&str; 3] = ["NettyService", "SocketService", "JdkService"];

    /// `None` if it needs a library that is not installed.
    pub fn build(name: &'static str, jdk: &Jdk) -> Option<Service> {
        let jars = if name.starts_with("Netty") { netty()? } else { Vec::new() };
        let folder = tempfile::tempdir().expect("a temporary folder");
        let classes = folder.path().join("classes");
        let class_path =
            std::env::join_paths(jars.iter().chain([&classes])).expect("the paths have no colon");
        let mut javac = jdk.tool("javac");
        javac.args(["-J-XX:TieredStopAtLevel=1", "-cp"]).arg(&class_path).arg("-d").arg(&classes);
        finish(javac.arg(root().join(format!("benches/programs/service/{name}.java")))).success();
        let mut link = vm(["compile", "--quiet"]);
        link.arg(classes).args(jars.iter().flat_map(|jar| [OsStr::new("-cp"), jar.as_os_str()]));
        finish(link.arg("-o").arg(folder.path().join("program.bc")).env("JAVA_HOME", &jdk.home)).success();
        Some(Service { name, jdk: jdk.clone(), class_path, folder })
    }

    /// The command that runs it here.
    pub fn on_vm(&self, options: &[impl AsRef<OsStr>]) -> Command {
        let mut command = vm(["run"]);
        command.args(options).arg(self.folder.path().join("program.bc"));
        command
    }

    /// The command that runs it on the JDK that it was built with.
    pub fn on_hotspot(&self, options: &[impl AsRef<OsStr>]) -> Command {
        let mut command = self.jdk.tool("java");
        command.args(options).arg("-cp").arg(&self.class_path).arg(self.name);
        command
    }
}
