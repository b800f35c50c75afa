//! Turning the names in a file into those that people read.

/// The readable name, and whether it is a Rust function's.
pub(super) fn demangle(symbol: &str) -> (String, bool) {
    if let Ok(path) = rustc_demangle::try_demangle(symbol) {
        return (format!("{path:#}"), true);
    }
    #[cfg(feature = "malloc")]
    if symbol.starts_with("_Z")
        && let Ok(parsed) = cpp_demangle::Symbol::new(symbol)
        && let Ok(name) =
            parsed.demangle_with_options(&cpp_demangle::DemangleOptions::new().no_params().no_return_type())
    {
        return (name, false);
    }
    (symbol.to_owned(), false)
}

/// The crate of a function, or for `<Type as Trait>::method`, those of the type and the trait.
pub(super) fn crates_of(name: &str) -> impl Iterator<Item = &str> {
    [Some(name), name.strip_prefix('<').and_then(trait_of)].into_iter().flatten().filter_map(crate_of)
}

/// The crate that a path or type starts with. A primitive or a type parameter has none.
pub(super) fn crate_of(path: &str) -> Option<&str> {
    let path =
        path.trim_start_matches(['<', '&', '[', '(']).trim_start_matches("mut ").trim_start_matches("dyn ");
    let (name, rest) = path.split_at(path.find(|letter: char| !letter.is_alphanumeric() && letter != '_')?);
    rest.starts_with("::").then_some(name)
}

/// What follows the outermost ` as ` in `Type as Trait>::method`.
fn trait_of(qualified: &str) -> Option<&str> {
    let mut depth = 0u32;
    for (index, letter) in qualified.char_indices() {
        match letter {
            '<' => depth += 1,
            '>' if !qualified[..index].ends_with('-') => depth = depth.checked_sub(1)?,
            ' ' if depth == 0 && qualified[index..].starts_with(" as ") => {
                return Some(&qualified[index + 4..]);
            }
            _ => {}
        }
    }
    None
}

/// The name of a function in `file` that was inlined into `holder`, which is given with its own file.
///
/// Line tables alone give such a function no path, and all its generic arguments. The path of its module
/// then follows from where its file lies.
#[cfg(target_os = "linux")]
pub(super) fn inlined(name: &str, file: Option<&str>, (holder, holder_file): (&str, Option<&str>)) -> String {
    let (demangled, is_rust) = demangle(name);
    let Some((package, modules)) = file.and_then(rust_module).filter(|_| !is_rust) else { return demangled };
    let is_neighbour = holder_file.and_then(rust_module).is_some_and(|(other, _)| other == package);
    let holder_crate = crates_of(holder).next().filter(|_| is_neighbour && !holder.starts_with('<'));
    let crate_name =
        holder_crate.map_or_else(|| crate_in(package.rsplit('/').next().unwrap_or_default()), str::to_owned);
    let bare = name.split('<').next().unwrap_or(name);
    [crate_name.as_str()].into_iter().chain(modules).chain([bare]).collect::<Vec<_>>().join("::")
}

/// The folder of the package that a Rust file belongs to, and the modules that lead to the file.
#[cfg(target_os = "linux")]
fn rust_module(file: &str) -> Option<(&str, Vec<&str>)> {
    let file = file.strip_suffix(".rs")?;
    let (package, path) =
        ["/src/", "/tests/", "/examples/", "/benches/"].iter().find_map(|it| file.rsplit_once(it))?;
    let mut modules: Vec<&str> = path.split('/').collect();
    modules.pop_if(|last| matches!(*last, "lib" | "main" | "mod"));
    // A file in `bin` is the root of a crate of its own.
    Some((
        package,
        if modules.first() == Some(&"bin") { modules.split_off(2.min(modules.len())) } else { modules },
    ))
}

/// The crate of a package's folder: `tokio_util` for `tokio-util-0.7.1`.
#[cfg(target_os = "linux")]
pub(super) fn crate_in(folder: &str) -> String {
    let is_version =
        |part: &&str| part.contains('.') && part.starts_with(|letter: char| letter.is_ascii_digit());
    folder.split('-').take_while(|part| !is_version(part)).collect::<Vec<_>>().join("_")
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[test]
    fn an_inlined_function_gets_the_path_of_its_file() {
        let holder = ("shop::main", Some("/home/a/server/src/main.rs"));
        for (file, expected) in [
            ("/home/a/server/src/cache/mod.rs", "shop::cache::insert"),
            ("/home/a/server/src/bin/admin.rs", "shop::insert"),
            ("/home/a/shop-core/src/db/rows.rs", "shop_core::db::rows::insert"),
            ("/c/registry/src/index/tokio-util-0.7.1-rc.1/src/lib.rs", "tokio_util::insert"),
        ] {
            assert_eq!(super::inlined("insert<u8>", Some(file), holder), expected);
        }
    }
}
