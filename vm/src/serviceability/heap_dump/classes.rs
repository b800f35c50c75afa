//! The program's classes, as readers of heap dumps expect to find them.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use super::hprof::{Id, Item, NO_TRACE, Record, Writer, type_code};
use super::ids::ObjectIds;
use crate::program::{BUFFER_SIZE, Offset, Program, Storage, TypeId, width_of};
use crate::runtime::State;
use crate::serviceability::histogram::Population;
use bytecode::{ClassId, CoreClass, Strength, Type};

/// Readers know a weak reference by this class's field, wherever the program declares it.
const REFERENCE: &str = "java/lang/ref/Reference";
const REFERENT: &str = "referent";
/// Readers fail without these classes, so those that the program lacks are listed without instances.
const EXPECTED: [(&str, Option<&str>); 6] = [
    ("java/lang/Class", None),
    (REFERENCE, None),
    ("java/lang/ref/SoftReference", Some(REFERENCE)),
    ("java/lang/ref/WeakReference", Some(REFERENCE)),
    ("java/lang/ref/FinalReference", Some(REFERENCE)),
    ("java/lang/ref/PhantomReference", Some(REFERENCE)),
];

#[derive(Clone, Copy)]
pub(super) struct Column<'p> {
    name: &'p str,
    pub ty: Type,
    /// `None` for a referent that this kind of reference does not have.
    pub offset: Option<Offset>,
}

#[derive(Default)]
pub(super) struct Class<'p> {
    pub id: Id,
    name: String,
    superclass: Id,
    statics: Vec<(&'p str, Type, usize)>,
    own_fields: Vec<Column<'p>>,
    /// An instance's values in the order of the dump: its class's own, and then each superclass's.
    /// Empty unless there are instances.
    pub columns: Vec<Column<'p>>,
    pub field_bytes: u32,
}

pub(super) struct Classes<'p> {
    /// By type id, and then the expected ones. An array type without instances is left out.
    classes: Vec<Option<Class<'p>>>,
}

fn id_at(position: usize) -> Id {
    Id(position as u32 + 1)
}

impl<'p> Classes<'p> {
    pub(super) fn new(program: &'p Program, populations: &[Population]) -> Classes<'p> {
        let reference = program.module.find_class(&REFERENCE.replace('/', "."));
        let mut classes: Vec<Option<Class>> = Vec::new();
        // Type ids put a superclass before its subclasses.
        for (id, population) in program.types.ids().zip(populations) {
            let (ty, own_id) = (program.types.get(id), id_at(id.index()));
            let class = match ty.as_class() {
                Some(class) => Some(describe(program, class, reference, &classes, population.instances != 0)),
                None if population.instances != 0 => Some(Class { superclass: id_at(0), ..Class::default() }),
                None => None,
            };
            classes.push(class.map(|class| Class {
                id: own_id,
                name: program.type_name(id).replace('.', "/"),
                ..class
            }));
        }
        for (name, superclass) in EXPECTED {
            let find = |name| classes.iter().flatten().find(|class| class.name == name);
            if find(name).is_none() {
                let superclass = superclass.and_then(find);
                let own_fields = Vec::from_iter((name == REFERENCE).then(|| referent(program)));
                classes.push(Some(Class {
                    id: id_at(classes.len()),
                    name: name.into(),
                    superclass: superclass.map_or(id_at(0), |class| class.id),
                    field_bytes: superclass.map_or(0, |class| class.field_bytes) + bytes_of(&own_fields),
                    own_fields,
                    ..Class::default()
                }));
            }
        }
        Classes { classes }
    }

    pub(super) fn first_free_id(&self) -> Id {
        id_at(self.classes.len())
    }

    /// For a class, or the type of an object in the heap. Its id is also its serial number.
    pub(super) fn get(&self, id: TypeId) -> &Class<'p> {
        self.classes[id.index()].as_ref().expect("every class and every populated type is listed")
    }

    pub(super) fn write_names(&self, writer: &mut Writer) -> io::Result<()> {
        for class in self.classes.iter().flatten() {
            for name in class
                .statics
                .iter()
                .map(|field| field.0)
                .chain(class.own_fields.iter().map(|field| field.name))
            {
                writer.string(name)?;
            }
            let name = writer.string(&class.name)?;
            writer.record(Record::LoadClass, &[class.id.0, class.id.0, NO_TRACE, name])?;
        }
        Ok(())
    }

    /// Every class is a root, since none is ever unloaded.
    pub(super) fn write_dumps(&self, state: &State, ids: &ObjectIds, writer: &mut Writer) -> io::Result<()> {
        for class in self.classes.iter().flatten() {
            let names = class
                .statics
                .iter()
                .map(|field| field.0)
                .chain(class.own_fields.iter().map(|field| field.name));
            let names = names.map(|name| writer.string(name)).collect::<io::Result<Vec<_>>>()?;
            let (static_names, field_names) = names.split_at(class.statics.len());

            let body = writer.item(Item::Class)?;
            // No loader, signers or protection domain, two reserved ids, and no constant pool.
            body.words(&[class.id.0, NO_TRACE, class.superclass.0, 0, 0, 0, 0, 0, class.field_bytes])
                .value(0, 2);
            body.value(class.statics.len() as u64, 2);
            for (&(_, ty, slot), &name) in class.statics.iter().zip(static_names) {
                let bits = ids.value(ty, state.statics[slot].load(Relaxed));
                body.words(&[name]).value(type_code(ty).into(), 1).value(bits, width_of(ty).size().0);
            }
            body.value(class.own_fields.len() as u64, 2);
            for (field, &name) in class.own_fields.iter().zip(field_names) {
                body.words(&[name]).value(type_code(field.ty).into(), 1);
            }
            writer.item(Item::ClassRoot)?.words(&[class.id.0]);
        }
        Ok(())
    }
}

fn describe<'p>(
    program: &'p Program,
    class: ClassId,
    reference: Option<ClassId>,
    earlier: &[Option<Class<'p>>],
    has_instances: bool,
) -> Class<'p> {
    let Program { module, layout, types, .. } = program;
    let listed = |class| earlier[types.of_class(class).index()].as_ref().expect("a superclass comes first");
    let is_reference =
        reference.is_some_and(|it| types.is_subtype(types.of_class(class), types.of_class(it)));

    let mut described = Class::default();
    for (id, field) in module.fields_of(class) {
        match layout.storage(id) {
            Storage::Static(slot) => described.statics.push((&field.name, field.ty, slot)),
            Storage::Instance(_) if is_reference && field.strength != Strength::Strong => {}
            Storage::Instance(offset) => {
                described.own_fields.push(Column { name: &field.name, ty: field.ty, offset: Some(offset) });
            }
        }
    }
    if Some(class) == reference {
        described.own_fields.push(referent(program));
    } else if class == program.hierarchy.core(CoreClass::Buffer) {
        described.own_fields.push(Column { name: "nativeSize", ty: Type::LONG, offset: Some(BUFFER_SIZE) });
    }
    let superclass = module.class(class).superclass.map(listed);
    described.superclass = superclass.map(|class| class.id).unwrap_or_default();
    described.field_bytes = superclass.map_or(0, |class| class.field_bytes) + bytes_of(&described.own_fields);

    if has_instances {
        let mut fields = module.ancestors(class).flat_map(|class| module.fields_of(class));
        let weak = fields.find_map(|(id, field)| match layout.storage(id) {
            Storage::Instance(offset) if field.strength != Strength::Strong => Some(offset),
            _ => None,
        });
        let inherited = module.ancestors(class).skip(1).flat_map(|class| &listed(class).own_fields);
        let columns = described.own_fields.iter().chain(inherited);
        described.columns =
            columns.map(|&column| Column { offset: column.offset.or(weak), ..column }).collect();
    }
    described
}

fn referent(program: &Program) -> Column<'static> {
    Column { name: REFERENT, ty: program.types.get(TypeId::OBJECT), offset: None }
}

fn bytes_of(fields: &[Column]) -> u32 {
    fields.iter().map(|field| width_of(field.ty).size().0 as u32).sum()
}
