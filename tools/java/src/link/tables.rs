//! Fills each of the kernel's tables that linked code consults.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use bytecode::{ClassId, MethodId};

use super::exposure::Uses;
use super::naming::Naming;
use super::proxies;
use super::reach::Reach;
use crate::classfile::{Body, Flags, Op, descriptor};
use crate::glue::{self, Case, Switchboard, cases};
use crate::input::Owner;
use crate::platform::names;
use crate::platform::tables::{self, Table};
use crate::table::ClassTable;

#[derive(Default)]
pub struct Tables {
    switchboard: Switchboard,
}

/// A class's number in the kernel is its id in the class table.
fn by_class(classes: impl IntoIterator<Item = ClassId>) -> Vec<Case> {
    classes.into_iter().map(|class| (class.0.into(), 0)).collect()
}

fn class_of(number: i32) -> ClassId {
    ClassId(number as u16)
}

/// Java's `String.hashCode`, for ASCII.
fn string_hash(text: &str) -> i32 {
    text.bytes().fold(0_i32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
}

impl Tables {
    pub fn update<'a>(&mut self, reach: &mut Reach<'a>, naming: &mut Naming<'a>) -> Result<()> {
        let kind = |root| tables::kind(reach.table.method_member(root)).map(|kind| (kind, root));
        let mut roots: Vec<(Table, MethodId)> = reach.tables.iter().copied().filter_map(kind).collect();
        roots.sort_unstable();
        for (kind, root) in roots {
            for changed in self.fill(reach, naming, kind, root)? {
                reach.lower_again(changed);
            }
        }
        Ok(())
    }

    fn fill<'a>(
        &mut self,
        reach: &mut Reach<'a>,
        naming: &mut Naming<'a>,
        kind: Table,
        root: MethodId,
    ) -> Result<Vec<MethodId>> {
        match kind {
            Table::Proxies => proxies::add_classes(reach, &mut naming.exposure)?,
            Table::Descriptions => naming.exposure.describe(reach)?,
            _ => {}
        }
        let bundles = match kind {
            Table::LocaleBundles(stems) => locale_bundles(reach, stems),
            _ => BTreeMap::new(),
        };
        let numbers = match kind {
            Table::LocaleBundles(_) => bundles.keys().map(|&hash| (hash, 0)).collect(),
            _ => numbers(reach, naming, kind, root),
        };
        let Reach { table, glue, signs, .. } = reach;
        let Naming { exposure, resources, .. } = naming;
        let root_descriptor = table.method(root).descriptor;
        let proxies =
            exposure.proxies.iter().filter_map(|(list, &class)| Some((glue::proxy_number(list), class?)));
        let proxies: BTreeMap<i32, ClassId> = proxies.filter(|_| kind == Table::Proxies).collect();
        let allocate =
            |table: &ClassTable<'a>, class| Body::of([Op::New(table.class(class).name), Op::ReturnValue]);
        self.switchboard.update(table, root, numbers, &mut |table, number| {
            let class = class_of(number);
            Ok(match kind {
                Table::EnumValues => cases::enum_values(table, class),
                Table::Arrays => Body::of([Op::TypeId(exposure.arrays[&number]), Op::ReturnValue]),
                Table::Interfaces => cases::units(
                    table
                        .arena
                        .alloc_slice_copy(&Vec::from_iter(table.present_interfaces(class).map(|it| it.0))),
                ),
                Table::Locations => cases::text(table, table.class(class).location),
                Table::Descriptions => cases::units(exposure.described[&class].units),
                Table::Initializers => Body::of([Op::Init(table.class(class).name), Op::Return]),
                Table::Allocators => allocate(table, class),
                Table::Proxies => allocate(table, proxies[&number]),
                Table::Constructors | Table::Methods => cases::call(table, glue.methods.item(number), true),
                Table::DefaultMethods => cases::call(table, glue.methods.item(number), false),
                Table::Fields => cases::access(table, glue.fields.item(!number), root_descriptor),
                Table::ResourceIndex => cases::text(table, &resources.index()),
                Table::ResourceContents => {
                    glue::resource_case(table, glue, number, &resources.files[number as usize].bytes)?
                }
                Table::LocaleCodes => cases::text(
                    table,
                    &signs.locales.codes().iter().flat_map(|code| [" ", code, " "]).collect::<String>(),
                ),
                Table::LocaleBundles(_) => {
                    cases::new_instance(bundles.get(&number).context("no such bundle")?)
                }
            })
        })
    }
}

/// The numbers that a table answers for.
fn numbers(
    reach: &Reach,
    Naming { exposure, resources, .. }: &Naming,
    kind: Table,
    root: MethodId,
) -> Vec<Case> {
    let table = &reach.table;
    let (kept, exposed) = (reach.classes.keys().copied(), exposure.classes.keys().copied());
    let methods = |wanted: &dyn Fn(MethodId) -> bool| {
        let methods = exposure.callable(reach).filter(|&method| wanted(method));
        methods.filter_map(|method| Some((reach.glue.methods.find(method)?, 0))).collect()
    };
    match kind {
        Table::EnumValues => {
            let classes =
                reach.visible.iter().copied().chain(exposed.filter(|class| !reach.visible.contains(class)));
            by_class(classes.filter(|&class| table.class(class).superclass == Some(names::ENUM)))
        }
        Table::Arrays => exposure.arrays.keys().map(|&number| (number, 0)).collect(),
        Table::Interfaces => by_class(kept.filter(|&class| table.present_interfaces(class).next().is_some())),
        Table::Locations => by_class(kept.filter(|&class| !table.class(class).location.is_empty())),
        Table::Descriptions => {
            let described = exposure.described.iter().filter(|(_, it)| !it.units.is_empty());
            described.map(|(class, it)| (class.0.into(), it.uses.bits())).collect()
        }
        Table::Initializers => {
            // The JDK's classes can wait for their first use, unless they are loaded in order to be initialised.
            let is_loaded = |class| exposure.classes[&class].intersects(Uses::CREATE | Uses::EVERYTHING);
            by_class(exposed.filter(|&class| {
                is_loaded(class) && table.ancestors(class).any(|it| table.initializer(it).is_some())
            }))
        }
        Table::Allocators => by_class(exposure.creatable(reach)),
        Table::Proxies => {
            let mut numbers: Vec<Case> =
                exposure.proxies.keys().map(|list| (glue::proxy_number(list), 0)).collect();
            numbers.sort_unstable();
            numbers.dedup();
            numbers
        }
        Table::Constructors => methods(&|method| table.method(method).name == "<init>"),
        Table::Methods => methods(&|method| table.method(method).name != "<init>"),
        Table::DefaultMethods => methods(&|method| {
            table.class(method.class).is_interface()
                && table.method(method).is_virtual()
                && table.method(method).code.is_some()
        }),
        Table::Fields => {
            let member = table.method_member(root);
            let values = descriptor::parameters(member.descriptor).count() - 2;
            let reflected =
                exposure.accessible(reach).filter(|&field| match (values, table.field(field).flags) {
                    (0, _) => true,
                    (1, flags) => !flags.contains(Flags::STATIC | Flags::FINAL),
                    (_, flags) => {
                        flags.contains(Flags::VOLATILE)
                            || !flags.contains(Flags::FINAL)
                                && table.class(field.class).owner == Owner::Program
                    }
                });
            let fields = reflected.chain(reach.glue.named_fields.iter().copied());
            let fields = fields.filter(|&field| {
                descriptor::primitive(table.field(field).descriptor).is_some()
                    == member.name.ends_with("Bits")
            });
            let mut numbers: Vec<Case> =
                fields.filter_map(|field| Some((!reach.glue.fields.find(field)?, 0))).collect();
            numbers.sort_unstable();
            numbers.dedup();
            numbers
        }
        Table::ResourceIndex => vec![(0, resources.files.len() as u32)],
        Table::ResourceContents => (0..resources.files.len() as i32).map(|number| (number, 0)).collect(),
        Table::LocaleCodes => vec![(0, reach.signs.locales.codes().len() as u32)],
        Table::LocaleBundles(_) => Vec::new(),
    }
}

/// By the hash of its suffix: each class of a family of bundles that the program's locales need.
fn locale_bundles<'a>(reach: &Reach<'a>, stems: &[&str]) -> BTreeMap<i32, &'a str> {
    let files = stems.iter().flat_map(|stem| reach.signs.locales.variants(reach.table.jdk, stem));
    files.filter_map(|(file, suffix)| Some((string_hash(suffix), file.strip_suffix(".class")?))).collect()
}
