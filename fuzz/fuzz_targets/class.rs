//! A class file, with all of its code and annotations, or else a jar's manifest.
#![no_main]

#[allow(unused)]
#[path = "../../tools/java/src/classfile/mod.rs"]
mod classfile;
#[allow(unused)]
#[path = "../../tools/java/src/input/manifest.rs"]
mod manifest;

use classfile::{Attributes, Definition, Layout, Pool};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    manifest::Manifest::parse(input).get("Main-Class");
    _ = read_class(input);
});

fn read_class(bytes: &[u8]) -> anyhow::Result<()> {
    let arena = bumpalo::Bump::new();
    let class = Definition::parse(&arena, bytes, None)?;
    class.methods.iter().flat_map(|method| &method.code).for_each(|code| drop(code.body()));
    let pool = class.file.as_ref().expect("it is from a file");
    _ = pool.providers();
    read_attributes(pool, &pool.class_attributes()?);
    pool.declarations()?.iter().for_each(|member| read_attributes(pool, &member.attributes));
    Ok(())
}

fn read_attributes<'a>(pool: &Pool<'a>, attributes: &Attributes<'a>) {
    let layouts = [
        ("RuntimeVisibleAnnotations", Layout::List),
        ("RuntimeVisibleParameterAnnotations", Layout::ListByParameter),
        ("RuntimeVisibleTypeAnnotations", Layout::TypeList),
        ("AnnotationDefault", Layout::Value),
    ];
    for (name, layout) in layouts {
        let Some(mut cursor) = attributes.get(name) else { continue };
        // The linker writes an index at each of these places.
        let places = cursor.references(layout).unwrap_or_default();
        assert!(places.iter().all(|&(offset, _)| offset + 2 <= cursor.0.len()));
        _ = pool.nested_attributes(&mut cursor);
    }
}
