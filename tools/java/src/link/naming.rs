//! From signs in the code, and from `--keep`, to the classes and files that can be found by name.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use bytecode::ClassId;
use rustc_hash::FxHashSet;

use super::exposure::{Exposure, Uses};
use super::reach::Reach;
use super::resources::Resources;
use crate::classfile::descriptor;
use crate::input::{Owner, Resource};
use crate::platform::features::{CHARSET_PACKAGE, Feature, SINGLE_BYTE, WEB};
use crate::platform::names;
use crate::table::ClassTable;

/// A class path with more classes is not exposed whole, but only where a string or a resource names a class.
pub const MOST_WHOLE: usize = 15_000;

/// Larger files are not searched for the names of classes.
const MOST_SEARCHED: usize = 256 << 10;

#[derive(Default)]
pub struct Naming<'a> {
    pub exposure: Exposure<'a>,
    pub resources: Resources,
    /// The size of a class path that was too large to be exposed whole.
    pub oversize: Option<usize>,
    /// The features whose work, which is needed once, has been done.
    served: FxHashSet<Feature>,
    services: FxHashSet<ClassId>,
    /// The JDK's bundles that code names, and the packages of the JDK whose files are carried.
    bundles: BTreeSet<String>,
    packages: FxHashSet<&'a str>,
    /// How many of the code's strings and of the resources have been searched for names.
    texts_searched: usize,
    files_searched: usize,
}

/// The class of this name, with dots or slashes, if there is one that can be loaded.
fn existing(reach: &mut Reach, name: &str) -> Option<ClassId> {
    let name = name.replace('.', "/");
    let class = reach.table.has_class(&name).then(|| reach.table.load(reach.table.text(name)).ok())??;
    // A `module-info` has no superclass.
    let is_class = reach.table.class(class).supertypes.contains(&ClassTable::OBJECT);
    (is_class && reach.table.class(class).missing.is_none()).then_some(class)
}

/// Whether `text` is `pattern`, in which `*` stands for any characters.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    between.is_some_and(|text| {
        middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)).is_some()
    })
}

impl<'a> Naming<'a> {
    pub fn keep(&mut self, reach: &mut Reach<'a>, pattern: &str) -> Result<()> {
        match pattern.split_once(':') {
            Some(("locale", tag)) => reach.signs.locales.add(tag),
            Some(("proxy", names)) => {
                let mut interfaces = Vec::new();
                for name in names.split(',') {
                    let class =
                        existing(reach, name.trim()).filter(|&class| reach.table.class(class).is_interface());
                    interfaces.push(class.with_context(|| format!("there is no interface {name}"))?);
                }
                self.exposure.proxies.entry(interfaces).or_default();
            }
            _ if pattern == "network" => reach.signs.needed.extend(WEB),
            _ if pattern == "charsets" => {
                reach.signs.needed.extend([Feature::Charsets, Feature::AllCharsets])
            }
            _ => {
                let mut is_any = self.resources.add_from_class_path(&mut reach.table, &|name| {
                    !name.ends_with(".class") && matches(pattern, name) || name == pattern
                })?;
                let jdk = reach.table.jdk;
                let mut classes = reach.table.class_path.class_names()?;
                for file in jdk.files_starting("") {
                    match file.strip_suffix(".class") {
                        Some(class) if file != pattern => classes.push(class.to_owned()),
                        _ if matches(pattern, file) => {
                            is_any |= self.resources.add_from_jdk(&reach.table, file).map(|()| true)?
                        }
                        _ => {}
                    }
                }
                for name in classes.iter().filter(|name| matches(pattern, &descriptor::dotted(name))) {
                    is_any |= self.expose(reach, name, Uses::EVERYTHING);
                }
                ensure!(is_any, "it matches no class or resource that can be linked");
            }
        }
        Ok(())
    }

    /// Gives whether there is such a class.
    fn expose(&mut self, reach: &mut Reach<'a>, name: &str, uses: Uses) -> bool {
        existing(reach, name).inspect(|&class| self.exposure.add(reach, class, uses)).is_some()
    }

    fn is_new(&mut self, reach: &Reach, feature: Feature) -> bool {
        reach.signs.has(feature) && self.served.insert(feature)
    }

    /// Catches up with what has been linked.
    pub fn update(&mut self, reach: &mut Reach<'a>) -> Result<()> {
        self.serve_features(reach)?;
        if reach.signs.has(Feature::Members) || reach.signs.has(Feature::ClassNames) {
            self.expose_visible(reach);
        }
        if reach.signs.has(Feature::Serialization) {
            let serializable = reach.table.load(names::SERIALIZABLE)?;
            let is_serial = |&&class: &&ClassId| {
                reach.table.class(class).name.starts_with(names::PUBLIC_PACKAGES)
                    && reach.table.is_subclass(class, serializable)
            };
            let classes: BTreeSet<ClassId> = reach.visible.iter().filter(is_serial).copied().collect();
            for class in classes {
                self.exposure.add(reach, class, Uses::SERIALIZE);
                // A lambda is read back by its host.
                if let Some((host, _)) = reach.table.class(class).name.split_once(names::LAMBDA_INFIX) {
                    self.expose(reach, host, Uses::SERIALIZE);
                }
            }
            for name in names::SERIAL_HELPERS {
                self.expose(reach, name, Uses::EVERYTHING);
            }
        }
        if reach.signs.has(Feature::PlatformBeans) {
            self.expose_beans(reach);
        }
        let is_internal =
            |class| names::REFLECTIVE_PACKAGES.iter().any(|it| reach.table.class(class).name.starts_with(it));
        let literals = reach
            .signs
            .literals
            .iter()
            .filter(|&&(class, owner)| owner == Owner::Platform && is_internal(class));
        for class in literals.map(|&(class, _)| class).collect::<Vec<_>>() {
            self.exposure.add(reach, class, Uses::CREATE);
        }
        if reach.reaches(names::LOAD_SERVICE) {
            self.add_services(reach)?;
        }
        if reach.reaches(names::FIND_CLASS) || reach.reaches(names::FIND_RESOURCE) {
            self.search_texts(reach)?;
            self.add_jdk_files(reach)?;
        }
        Ok(())
    }

    fn serve_features(&mut self, reach: &mut Reach<'a>) -> Result<()> {
        if self.is_new(reach, Feature::Resources) {
            let wanted = |name: &str| !names::CODE_ENDINGS.iter().any(|ending| name.ends_with(ending));
            self.resources.add_from_class_path(&mut reach.table, &wanted)?;
        }
        if self.served.contains(&Feature::Resources) && self.is_new(reach, Feature::ClassFiles) {
            reach.table.class_path.own_class_files().try_for_each(|file| self.resources.add(file))?;
        }
        let (wants_all, wants_bundles) =
            (self.is_new(reach, Feature::ClassNames), self.is_new(reach, Feature::Bundles));
        if wants_all || wants_bundles {
            let mut classes = reach.table.class_path.class_names()?;
            if classes.len() > MOST_WHOLE {
                self.oversize = Some(classes.len());
                classes = reach.table.class_path.own_class_names();
            }
            let bundle = reach.table.load(names::RESOURCE_BUNDLE)?;
            for name in classes {
                if let Some(class) = existing(reach, reach.table.namesake(&name).unwrap_or(&name))
                    && reach.table.class(class).owner != Owner::Platform
                    && (wants_all || reach.table.is_subclass(class, bundle))
                {
                    self.exposure.add(reach, class, Uses::EVERYTHING);
                }
            }
        }
        let wants_all = self.is_new(reach, Feature::AllCharsets);
        if self.is_new(reach, Feature::Charsets) || wants_all {
            let (jdk, charset) = (reach.table.jdk, reach.table.load(names::CHARSET)?);
            let is_small = |file: &&str| {
                jdk.resource(file).is_some_and(|it| memchr::memmem::find(&it, SINGLE_BYTE).is_some())
            };
            for file in jdk
                .files_starting(CHARSET_PACKAGE)
                .filter(|file| !file.contains('$') && (wants_all || is_small(file)))
            {
                let class = file.strip_suffix(".class").and_then(|name| existing(reach, name));
                if let Some(class) = class.filter(|&class| reach.table.is_subclass(class, charset)) {
                    self.exposure.add(reach, class, Uses::CREATE);
                }
            }
        }
        Ok(())
    }

    /// The server reads each bean of the platform through its interfaces.
    fn expose_beans(&mut self, reach: &mut Reach<'a>) {
        let Some(managed) = existing(reach, names::MANAGED) else { return };
        let beans = reach.instantiated.keys().filter(|&&class| reach.table.is_subclass(class, managed));
        let interfaces: BTreeSet<_> = beans.flat_map(|&bean| reach.table.present_interfaces(bean)).collect();
        let values = names::MANAGED_VALUES.iter().filter(|_| !interfaces.is_empty());
        let values: Vec<_> = values.filter_map(|name| existing(reach, name)).collect();
        for class in interfaces.into_iter().chain(values) {
            self.exposure.add(reach, class, Uses::LIST | Uses::PUBLIC);
        }
    }

    fn expose_visible(&mut self, reach: &mut Reach<'a>) {
        let own = reach.visible.iter().filter(|&&class| reach.table.class(class).owner != Owner::Platform);
        let listed = own.chain(&reach.signs.called_by_program).map(|&class| (class, Uses::LIST));
        let literals =
            reach.signs.literals.iter().filter_map(|&(class, owner)| Some((class, uses_for(owner)?)));
        let wanted: Vec<_> = listed.chain(literals).collect();
        wanted.into_iter().for_each(|(class, uses)| self.exposure.add(reach, class, uses));
    }

    /// The providers of each service that has a class literal.
    fn add_services(&mut self, reach: &mut Reach<'a>) -> Result<()> {
        let services =
            reach.signs.literals.iter().map(|&(class, _)| class).filter(|&class| self.services.insert(class));
        let services: FxHashSet<String> =
            services.map(|class| descriptor::dotted(reach.table.class(class).name)).collect();
        if services.is_empty() {
            return Ok(());
        }
        let jdk = reach.table.jdk;
        for (service, providers) in jdk.providers().iter().filter(|&(service, _)| services.contains(service))
        {
            let linked = providers.iter().filter(|name| self.expose(reach, name, Uses::CREATE));
            let bytes = linked.flat_map(|name| name.bytes().chain(*b"\n")).collect();
            self.resources.add(Resource {
                location: String::new(),
                name: format!("{}{service}", names::SERVICES),
                bytes,
            })?;
        }
        let wanted =
            |name: &str| name.strip_prefix(names::SERVICES).is_some_and(|service| services.contains(service));
        self.resources.add_from_class_path(&mut reach.table, &wanted).map(drop)
    }

    fn search_texts(&mut self, reach: &mut Reach<'a>) -> Result<()> {
        while let Some((text, holder)) = reach.signs.texts.get(self.texts_searched).cloned() {
            self.texts_searched += 1;
            let (owner, package) = (reach.table.class(holder).owner, reach.table.class(holder).package());
            if owner != Owner::Platform {
                self.search(reach, &text, owner);
                continue;
            }
            // The JDK names what it loads in full, but for a file beside the class.
            if !self.expose(reach, &text, Uses::CREATE) || text.contains("resources") {
                self.bundles.extend(
                    reach.table.jdk.may_have(&text.replace('.', "/")).then(|| text.replace('.', "/")),
                );
            }
            if reach.reaches(names::FIND_RESOURCE)
                && names::TEXT_ENDINGS.iter().any(|ending| text.ends_with(ending))
            {
                let paths = [text.trim_start_matches('/').to_owned(), format!("{package}/{text}")];
                paths.iter().try_for_each(|path| self.resources.add_from_jdk(&reach.table, path))?;
            }
        }
        while let Some(file) = self.resources.files.get(self.files_searched) {
            self.files_searched += 1;
            if file.bytes.len() <= MOST_SEARCHED && !file.name.ends_with(".class") {
                // A folder holds the program's own configuration and scripts.
                let is_own = file.location.starts_with("file:");
                let text = String::from_utf8_lossy(&file.bytes).into_owned();
                self.search(reach, &text, if is_own { Owner::Program } else { Owner::Library });
            }
        }
        Ok(())
    }

    /// Exposes each class whose name is in a text, where a member's name may follow it.
    fn search(&mut self, reach: &mut Reach<'a>, text: &str, owner: Owner) {
        let uses = uses_for(owner).unwrap_or_default();
        for name in text.split(|it: char| !it.is_alphanumeric() && !"._$".contains(it)) {
            if owner == Owner::Program || name == text {
                self.exposure.words.extend(name.split('.').map(str::to_owned));
            }
            if owner == Owner::Program
                && name != text
                && name.starts_with(char::is_uppercase)
                && reach.signs.has(Feature::ClassNames)
            {
                for package in names::IMPORTED_PACKAGES {
                    self.expose(
                        reach,
                        &format!("{package}{}", name.split('.').next().unwrap_or(name)),
                        Uses::LIST,
                    );
                }
            }
            let is_qualified = name.contains('.') || name == text;
            let mut candidates =
                [Some(name), name.rsplit_once('.').map(|(class, _)| class)].into_iter().flatten();
            let _ = is_qualified && candidates.any(|class| self.expose(reach, class, uses));
        }
    }

    /// The bundles that the JDK's code names, and the files in each package of which a class is instantiated.
    fn add_jdk_files(&mut self, reach: &mut Reach<'a>) -> Result<()> {
        let jdk = reach.table.jdk;
        if reach.reaches(names::FIND_RESOURCE) {
            let classes = reach.instantiated.keys().map(|&class| reach.table.class(class));
            let packages = classes
                .filter(|class| names::REFLECTIVE_PACKAGES.iter().any(|it| class.name.starts_with(it)));
            for package in
                packages.map(|class| class.package()).filter(|package| self.packages.insert(package))
            {
                let files = jdk
                    .files_starting(package)
                    .filter(|file| file.rsplit_once('/').is_some_and(|it| it.0 == package));
                self.bundles.extend(
                    files
                        .filter_map(|file| file.strip_suffix(".properties"))
                        .filter(|it| !is_translation(it))
                        .map(str::to_owned),
                );
            }
        }
        let variants = self.bundles.iter().flat_map(|bundle| reach.signs.locales.variants(jdk, bundle));
        for file in variants.map(|(file, _)| file).collect::<Vec<_>>() {
            match file.strip_suffix(".class") {
                Some(class) => drop(self.expose(reach, class, Uses::CREATE)),
                None => self.resources.add_from_jdk(&reach.table, file)?,
            }
        }
        Ok(())
    }
}

/// What a class of the JDK is exposed for, by whose code names it.
fn uses_for(owner: Owner) -> Option<Uses> {
    match owner {
        Owner::Program => Some(Uses::LIST | Uses::PUBLIC),
        Owner::Library => Some(Uses::LIST),
        Owner::Platform => None,
    }
}

/// Whether a bundle's name ends in a language or a country.
fn is_translation(bundle: &str) -> bool {
    bundle.rsplit_once('_').is_some_and(|(_, code)| code.len() == 2)
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_stands_for_any_characters() {
        for pattern in ["java.util.Map", "java.*", "*.Map", "j*u*p", "*", "java.util.Map*"] {
            assert!(matches(pattern, "java.util.Map"), "{pattern}");
        }
        for pattern in ["java.util", "Map", "*.List", "java.util.Map*p", "*u*j*"] {
            assert!(!matches(pattern, "java.util.Map"), "{pattern}");
        }
    }
}
