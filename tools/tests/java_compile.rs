//! `vm compile`: its inputs, its messages and its cache. tests/cases/java checks what linked programs do.
#![cfg(target_os = "linux")]

#[path = "support/targets.rs"]
mod targets;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use targets::{fails_with, jdks, succeeds, text, vm};
use tempfile::TempDir;

const HELLO: &str =
    r#"public class Hello { public static void main(String[] a) { System.out.println("hello"); } }"#;

/// A folder to work in, and the JDK to work with.
struct Project {
    folder: TempDir,
    jdk: PathBuf,
}

impl Project {
    fn new(jdk: &Path, files: &[(&str, &str)]) -> Project {
        let project = Project { folder: tempfile::tempdir().unwrap(), jdk: jdk.to_owned() };
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    /// With one JDK, for what does not depend on which.
    fn of(files: &[(&str, &str)]) -> Option<Project> {
        jdks().first().map(|jdk| Project::new(jdk, files))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn tool(&self, line: &str) {
        let (tool, arguments) = line.split_once(' ').unwrap();
        let mut command = Command::new(self.jdk.join(tool));
        succeeds(
            command
                .arg("-J-XX:TieredStopAtLevel=1")
                .args(arguments.split(' '))
                .current_dir(&self.folder)
                .output()
                .unwrap(),
        );
    }

    fn command(&self, line: &str) -> Command {
        let mut command = vm();
        command.args(line.split(' ')).current_dir(&self.folder).env("JAVA_HOME", self.jdk.parent().unwrap());
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
    }

    fn vm(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// What the program prints once it is linked from these inputs.
    #[track_caller]
    fn output_of(&self, inputs: &str) -> String {
        succeeds(self.vm(&format!("compile {inputs} -o out.bc")));
        succeeds(self.vm("run out.bc"))
    }
}

#[test]
fn hello_world_is_small_and_the_same_from_source_and_class() {
    for jdk in jdks() {
        let project = Project::new(&jdk, &[("Hello.java", HELLO)]);
        project.tool("javac -d classes Hello.java");
        assert_eq!(project.output_of("Hello.java"), "hello\n");
        succeeds(project.vm("compile classes -o again.bc"));
        assert_eq!(project.read("out.bc"), project.read("again.bc"));
        assert!(project.read("out.bc").len() < 300_000);
    }
}

#[test]
fn a_word_that_contains_currency_links_no_currency_data() {
    let source =
        r#"class Say { public static void main(String[] a) { System.out.printf("%f concurrency", 1.0); } }"#;
    let Some(project) = Project::of(&[("Say.java", source)]) else { return };
    fails_with(project.vm("compile Say.java --why Currency.getInstance"), "no class or method named");
}

const APP: &str = r#"package com.shop.app;
public class App {
    static class Nested { public String toString() { return "nested"; } }
    public static void main(String[] arguments) {
        System.out.println(new Nested() + " " + org.lib.Library.hot());
        if (arguments.length > 0) org.lib.Library.cold();
    }
}"#;
const LIBRARY: &str = r#"package org.lib;
public class Library {
    public static int hot() { return 42; }
    public static void cold() { new Optional().use(); }
}
class Optional { void use() {} }"#;

/// An application, and a library jar that lacks a class.
fn shop() -> Option<Project> {
    let project = Project::of(&[("src/com/shop/app/App.java", APP), ("Library.java", LIBRARY)])?;
    project.tool("javac -d classes src/com/shop/app/App.java Library.java");
    fs::remove_file(project.path("classes/org/lib/Optional.class")).unwrap();
    fs::create_dir(project.path("lib")).unwrap();
    project.tool("jar cf lib/library.jar -C classes org");
    Some(project)
}

#[test]
fn takes_sources_classes_folders_and_jars() {
    let Some(project) = shop() else { return };
    project
        .write("manifest", "Main-Class: com.shop.app.A\r\n pp\r\nClass-Path: absent.jar lib/library.jar\r\n");
    project.tool("jar cfm app.jar manifest -C classes com");
    project.tool("jar cf bundle.jar -C classes .");
    for inputs in [
        "src -cp lib/library.jar",
        "src/com/shop/app/App.java -classpath lib/*",
        "app.jar",
        "bundle.jar --main com.shop.app.App",
    ] {
        assert_eq!(project.output_of(inputs), "nested 42\n", "{inputs}");
    }
    let cold = project.vm("run out.bc -- cold");
    fails_with(cold.clone(), "vm.Unsupported: class org.lib.Optional is not available on this VM");
    fails_with(cold, "at org.lib.Library.cold(Library.java:4)");

    fails_with(project.vm("compile bundle.jar -o out.bc"), "give one with --main");
    fails_with(project.vm("compile bundle.jar --main App -o out.bc"), "cannot find the main class App");
    fails_with(
        project.vm("compile app.jar --main org.lib.Library -o out.bc"),
        "has no method `void main(String[])`",
    );
    fails_with(project.vm("compile manifest -o out.bc"), "manifest is not a .java, .class or .jar file");
    fails_with(project.vm("compile app.jar -cp typo.jar -o out.bc"), "cannot read typo.jar");
    fails_with(project.vm("compile app.jar -o app.jar"), "would overwrite");
}

#[test]
fn what_the_program_itself_lacks_is_a_link_error_with_its_chain() {
    let Some(project) = shop() else { return };
    project.write("out.bc", "earlier");
    fails_with(
        project.vm("compile classes/com/shop/app/App.class -o out.bc"),
        "missing class org.lib.Optional\n\tat org.lib.Library.cold(Library.java:4)\n\tat com.shop.app.App.main(App.java:6)\n",
    );
    project.write(
        "Own.java",
        "class Own {\nnative void peek();\npublic static void main(String[] a) { new Own().peek(); } }",
    );
    fails_with(project.vm("compile Own.java -o out.bc"), "missing native method Own.peek()\n\tat Own.");
    assert_eq!(project.read("out.bc"), b"earlier");

    let why = succeeds(project.vm("compile src -cp lib/library.jar --why Library.hot"));
    assert_eq!(why, "org.lib.Library.hot() is called\n\tat com.shop.app.App.main(App.java:5)\n");
    fails_with(
        project.vm("compile src -cp lib/library.jar --why TreeMap"),
        "no class or method named `TreeMap`",
    );
}

#[test]
fn javac_errors_pass_through_and_a_byte_order_mark_is_none() {
    let saved = format!("\u{feff}// saved on Windows\r\n{HELLO}\r\n");
    let Some(project) =
        Project::of(&[("Hello.java", &saved), ("Bad.java", "\u{feff}class Bad {\nint x = \"\"; }")])
    else {
        return;
    };
    assert_eq!(project.output_of("Hello.java"), "hello\n");
    let failure = project.vm("run Bad.java");
    assert!(text(&failure.stderr).starts_with("Bad.java:2: error: incompatible types"), "{failure:?}");
    fails_with(failure, "compilation failed");
}

#[test]
fn says_how_to_get_a_jdk() {
    let project = Project::new(Path::new("/nowhere/bin"), &[("Hello.java", HELLO)]);
    fails_with(project.vm("run Hello.java"), "JAVA_HOME is /nowhere: it has no bin/javac");
    let mut bare = project.command("compile Hello.java -o out.bc");
    fails_with(bare.env_remove("JAVA_HOME").env("PATH", "").output().unwrap(), "Install JDK 17, 21 or 25");
}

#[test]
fn an_edit_to_any_source_is_seen() {
    let main = "class Main { public static void main(String[] a) { System.out.print(Other.VALUE); } }";
    let Some(project) = Project::of(&[("Main.java", main), ("Hello.java", HELLO)]) else { return };
    for value in ["1", "2"] {
        project.write("Other.java", format!("class Other {{ static final int VALUE = {value}; }}"));
        project.write("Hello.java", HELLO.replace("hello", value));
        assert_eq!(project.output_of("Main.java"), value);
        assert_eq!(project.output_of("Hello.java").trim(), value);
    }
}

#[test]
fn the_cache_may_be_shared_damaged_or_unwritable() {
    let Some(project) = Project::of(&[("Hello.java", HELLO)]) else { return };
    let start = |cache: &str| {
        let mut command = project.command("run Hello.java");
        command.env("XDG_CACHE_HOME", project.path(cache)).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.spawn().unwrap()
    };
    let finish =
        |child: std::process::Child| assert_eq!(succeeds(child.wait_with_output().unwrap()), "hello\n");
    [start("cache"), start("cache")].into_iter().for_each(finish);
    let entries = project.path("cache/vm/java").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let entries: Vec<_> =
        entries.filter(|path| path.extension().is_some_and(|found| found == "zip")).collect();
    assert_eq!(entries.len(), 2);
    for entry in entries {
        let mut bytes = fs::read(&entry).unwrap();
        bytes[200] ^= 1;
        fs::write(entry, bytes).unwrap();
    }
    [start("cache"), start("Hello.java/cache")].into_iter().for_each(finish);
}

#[test]
fn a_package_private_method_is_only_overridden_from_its_package() {
    let files = [
        ("a/Top.java", r#"package a; public class Top { String who() { return "top"; } public String ask() { return who(); } }"#),
        ("b/Middle.java", r#"package b; public class Middle extends a.Top { public String who() { return "middle"; } }"#),
        ("a/Bottom.java", r#"package a; public class Bottom extends b.Middle { public String who() { return "bottom"; } }"#),
        ("Main.java", "class Main { public static void main(String[] arguments) {
            for (b.Middle one : new b.Middle[] {new b.Middle(), new a.Bottom()}) System.out.println(one.ask() + ' ' + one.who()); } }"),
    ];
    let Some(project) = Project::of(&files) else { return };
    assert_eq!(project.output_of("Main.java"), "top middle\nbottom bottom\n");
}

#[test]
fn the_package_vm_is_the_users_too() {
    let source = "package vm;
        record Memory(Buffer buffer) {}
        class Buffer { int size = 3; public String toString() { return \"\" + size; } }
        class Launcher { public static void main(String[] arguments) {
            System.out.print(new Memory(new Buffer()) + Memory.class.getName() + java.nio.ByteBuffer.allocateDirect(8).getInt());
        } }";
    let Some(project) = Project::of(&[("Launcher.java", source)]) else { return };
    assert_eq!(project.output_of("Launcher.java"), "Memory[buffer=3]vm.Memory0");
}

#[test]
fn damaged_class_files_and_jars_are_named() {
    let source = "class Sum { public static void main(String[] a) { long sum = 0;
        try { for (String s : a) switch (s.length()) { case 1, 2, 3 -> sum++; default -> sum *= s.charAt(0); } }
        finally { long total = sum; Runnable print = () -> System.out.println(\"sum \" + total); print.run(); } } }";
    let Some(project) = Project::of(&[("Sum.java", source)]) else { return };
    project.tool("javac Sum.java");
    project.tool("jar cfe0 sum.jar Sum Sum.class");
    let (class, mut jar) = (project.read("Sum.class"), project.read("sum.jar"));

    project.write("cut.jar", &jar[..jar.len() / 2]);
    fails_with(project.vm("compile cut.jar -o out.bc"), "cut.jar is not a valid jar");
    let middle = jar.len() / 2;
    jar[middle] ^= 1;
    project.write("sum.jar", jar);
    fails_with(project.vm("compile sum.jar -o out.bc"), "cannot read Sum.class in sum.jar");
    for length in [0, 9, class.len() / 2, class.len() - 1] {
        project.write("Sum.class", &class[..length]);
        fails_with(project.vm("compile Sum.class -o out.bc"), "Sum.class is not a valid class file");
    }
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..40 {
        let (mut damaged, position) = (class.clone(), random.usize(class.len() / 2..class.len()));
        damaged[position] = random.u8(..);
        project.write("Sum.class", damaged);
        let output = project.vm("compile Sum.class -o out.bc");
        if !output.status.success() {
            fails_with(output, "Sum");
        }
    }
}

/// A class file of Java 1.1, whose main method adds 7 in a subroutine three times and exits with the sum.
#[test]
fn links_subroutines() {
    let Some(project) = Project::of(&[]) else { return };
    let mut class = b"\xca\xfe\xba\xbe\0\x03\0\x2d\0\x0e".to_vec();
    for text in [
        "Old",
        "java/lang/Object",
        "java/lang/System",
        "exit",
        "(I)V",
        "main",
        "([Ljava/lang/String;)V",
        "Code",
    ] {
        class.extend([&[1, 0, text.len() as u8], text.as_bytes()].concat());
    }
    // Constants 9 to 11 are the three classes, and 13 is `System.exit`.
    class.extend(b"\x07\0\x01\x07\0\x02\x07\0\x03\x0c\0\x04\0\x05\x0a\0\x0b\0\x0c");
    class.extend(
        b"\0\x21\0\x09\0\x0a\0\0\0\0\0\x01\0\x09\0\x06\0\x07\0\x01\0\x08\0\0\0\x28\0\x01\0\x04\0\0\0\x1c",
    );
    // main calls outer three times, and outer calls inner.
    let main = b"\x03\x3c\xa8\0\x0e\xa8\0\x0b\xa8\0\x08\x1b\xb8\0\x0d\xb1";
    let (outer, inner) = (b"\x4d\xa8\0\x05\xa9\x02", b"\x4e\x84\x01\x07\xa9\x03");
    class.extend([&main[..], outer, inner, &[0; 6]].concat());
    project.write("Old.class", class);
    let mut java = Command::new(project.jdk.join("java"));
    assert_eq!(
        java.args(["-cp", ".", "Old"]).current_dir(&project.folder).status().unwrap().code(),
        Some(21)
    );
    assert_eq!(project.vm("run Old.class").status.code(), Some(21));
}

/// Enough variables and code for javac's wide instructions and long jumps.
#[test]
fn links_methods_near_the_size_limit() {
    let each = |count: i64, text: &dyn Fn(i64) -> String| (0..count).map(text).collect::<String>();
    let source = format!(
        "class Large {{
            static int[] table = {{{}}};
            public static void main(String[] a) {{
                {} long sum = 0;
                for (int i = 0; i < 1200; i++) {{ try {{ switch (i) {{ {} }} }} finally {{ sum++; }} }}
                System.out.print(sum + \" \" + v299);
            }} }}",
        each(7000, &|n| format!("{n},")),
        each(300, &|n| format!("int v{n} = a.length + {n};")),
        each(1200, &|n| format!("case {n}: v{} += 1000; sum += table[{n}]; break;", n % 300)),
    );
    let Some(project) = Project::of(&[("Large.java", &source)]) else { return };
    assert_eq!(project.output_of("Large.java"), format!("{} 4299", (1..=1200).sum::<i64>()));
}

const FINDER: &str = r#"import java.net.URL;
import java.util.*;
public class Finder {
    static String read(URL url) throws Exception { return new String(url.openStream().readAllBytes()); }
    public static void main(String[] names) throws Exception {
        Class<?> plugin = Class.forName(names[0]);
        System.out.println(plugin.getConstructor().newInstance() + " " + plugin.getPackage().getImplementationVersion());
        for (URL url : Collections.list(plugin.getClassLoader().getResources(names[1]))) {
            System.out.println(url.getProtocol() + " " + read(new URL(url.toString())) + " " + read(new URL(url, "other.txt")));
        }
        ServiceLoader.load(Runnable.class).forEach(Runnable::run);
        System.out.println(ResourceBundle.getBundle(names[2], Locale.GERMANY).getString("word") + " " + plugin.getResource("absent"));
    }
}"#;

#[test]
fn finds_classes_resources_services_and_bundles_by_computed_names_as_java_does() {
    let plugin = r#"package lib; public class Plugin implements Runnable {
        public void run() { System.out.println("served"); }
        public String toString() { return "plugin"; } }"#;
    let Some(project) = Project::of(&[
        ("Finder.java", FINDER),
        ("Plugin.java", plugin),
        ("jar/lib/note.txt", "old"),
        ("jar/lib/other.txt", "beside"),
        ("jar/lib/Words.properties", "word=word"),
        ("jar/lib/Words_de.properties", "word=Wort"),
        ("jar/META-INF/versions/11/lib/note.txt", "versioned"),
        ("jar/META-INF/versions/11/lib/other.txt", "beside"),
        ("jar/META-INF/services/java.lang.Runnable", "# a comment\r\nlib.Plugin \r\n"),
        ("more files/lib/note.txt", "loose"),
        ("more files/lib/other.txt", "beside it"),
        ("manifest", "Multi-Release: true\nImplementation-Version: 1.2\nClass-Path: more%20files/\n"),
    ]) else {
        return;
    };
    project.tool("javac -d jar Plugin.java");
    project.tool("jar cfm lib.jar manifest -C jar .");
    succeeds(project.vm("compile Finder.java -cp lib.jar -o out.bc"));
    fs::remove_file(project.path("lib.jar")).unwrap();
    fs::remove_dir_all(project.path("more files")).unwrap();
    assert_eq!(
        succeeds(project.vm("run out.bc -- lib.Plugin lib/note.txt lib.Words")),
        "plugin 1.2\njar versioned beside\nfile loose beside it\nserved\nWort null\n"
    );
}

#[test]
fn a_miss_names_the_keep_that_cures_it() {
    let source = r#"class Make { public static void main(String[] names) throws Exception {
        System.out.println(Class.forName(names[0]).getConstructor().newInstance()); } }"#;
    let Some(project) = Project::of(&[("Make.java", source)]) else { return };
    succeeds(project.vm("compile Make.java -o out.bc"));
    fails_with(project.vm("run out.bc -- java.util.Stack"), "link with --keep 'java.util.Stack'");
    succeeds(project.vm("compile Make.java --keep java.util.Sta* -o out.bc"));
    assert_eq!(succeeds(project.vm("run out.bc -- java.util.Stack")), "[]\n");
    fails_with(
        project.vm("compile Make.java --keep java.util.Stak -o out.bc"),
        "cannot keep java.util.Stak: it matches no",
    );
}

#[test]
fn reports_what_a_library_can_reach_but_cannot_have() {
    let Some(project) = shop() else { return };
    let linked = project.vm("compile src -cp lib/library.jar -o out.bc");
    let path =
        "not on the class path: 1\n    class org.lib.Optional\n\tat org.lib.Library.cold(Library.java:4)\n";
    assert!(linked.status.success() && String::from_utf8_lossy(&linked.stderr).contains(path), "{linked:?}");
    assert!(succeeds(project.vm("compile src -cp lib/library.jar --unsupported")).contains(path));
    assert_eq!(project.vm("compile src -cp lib/library.jar -o out.bc --quiet").stderr, b"");
}

#[test]
fn conflicting_default_methods_are_an_error_when_called() {
    let both = r#"interface Left { default int side() { return 1; } }
        final class Both implements Left, Right {
            public static void main(String[] a) { System.out.println(new Both().side()); } }"#;
    let Some(project) = Project::of(&[("Both.java", both), ("Right.java", "interface Right {}")]) else {
        return;
    };
    project.tool("javac -d classes Both.java Right.java");
    project.write("Right.java", "interface Right { default int side() { return 2; } }");
    project.tool("javac -d classes Right.java");
    succeeds(project.vm("compile classes -o out.bc"));
    fails_with(project.vm("run out.bc"), "java.lang.IncompatibleClassChangeError");
}

#[test]
fn zlib_memory_has_a_tag_of_its_own_and_the_programs_line() {
    let source = "class Pack { static Object kept;\npublic static void main(String[] a) {\nkept = new java.util.zip.Deflater(); } }";
    let Some(project) = Project::of(&[("Pack.java", source)]) else { return };
    let report =
        succeeds(project.vm("run Pack.java -XX:NativeMemoryTracking=detail -XX:+PrintNMTStatistics"));
    let sites: Vec<&str> =
        report.split("\n\n").filter(|site| site.contains("[0x") && site.contains("tag=Zlib")).collect();
    assert!(
        !sites.is_empty() && sites.iter().all(|site| site.contains("Pack.main(Pack.java:3)")),
        "{report}"
    );
}
