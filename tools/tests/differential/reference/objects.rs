//! Objects, types, classes and built-ins. Nothing is ever freed.

use std::collections::BTreeMap;

use bytecode::{
    Builtin, ClassId, ClassKind, CoreClass, FieldId, INITIALIZER, Method, MethodId, MethodKind, Type,
};

use super::numbers::Datum::{self, Double, Int, Long, Reference};
use super::{Interpreter, Step, Stop};

#[derive(Clone, Default)]
pub struct Object {
    pub ty: Type,
    pub fields: BTreeMap<FieldId, Datum>,
    pub elements: Vec<Datum>,
    pub text: Vec<u16>,
    pub locks: usize,
}

impl Interpreter<'_> {
    pub fn allocate(&mut self, object: Object) -> Datum {
        self.objects.push(object);
        Reference(Some(self.objects.len() - 1))
    }

    pub fn core(&self, class: CoreClass) -> Type {
        Type::class(self.hierarchy.core(class))
    }

    pub fn new_string(&mut self, text: Vec<u16>) -> Datum {
        self.allocate(Object { ty: self.core(CoreClass::String), text, ..Object::default() })
    }

    pub fn fault(&mut self, class: CoreClass) -> Stop {
        let exception = self.allocate(Object { ty: self.core(class), ..Object::default() });
        self.throw(exception)
    }

    pub fn require(&mut self, holds: bool, otherwise: CoreClass) -> Step<()> {
        if holds { Ok(()) } else { Err(self.fault(otherwise)) }
    }

    pub fn throw(&mut self, exception: Datum) -> Stop {
        let Reference(Some(object)) = exception else { return self.fault(CoreClass::NullPointerException) };
        let mut fields = self.module.fields_of(self.hierarchy.core(CoreClass::Throwable));
        let (field, _) = fields.find(|(_, field)| &*field.name == "backtrace").expect("a core field");
        if !self.objects[object].fields.contains_key(&field) {
            let mut elements = Vec::new();
            for &(method, line) in self.stack.iter().rev().filter(|(id, _)| !self.module.method(*id).hidden) {
                let number = self.module.methods().take_while(|(id, _)| *id != method).count();
                elements.extend([Int(number as i32), Int(line as i32)]);
            }
            let ty = Type { dimensions: 1, ..Type::INT };
            let backtrace = self.allocate(Object { ty, elements, ..Object::default() });
            self.objects[object].fields.insert(field, backtrace);
        }
        Stop::Thrown(object)
    }

    pub fn object(&mut self, reference: Datum) -> Step<&mut Object> {
        let Reference(Some(object)) = reference else {
            return Err(self.fault(CoreClass::NullPointerException));
        };
        Ok(&mut self.objects[object])
    }

    /// Checks the array and the index, and then that the array can hold `value`.
    pub fn element(&mut self, array: Datum, index: Datum, value: Option<Datum>) -> Step<(&mut Datum, Type)> {
        let Object { ty, elements, .. } = self.object(array)?;
        let (element, is_within) = (ty.element().expect("an array"), (index.int() as usize) < elements.len());
        self.require(is_within, CoreClass::ArrayIndexOutOfBoundsException)?;
        let fits = value.and_then(|value| self.is_instance(value, element)).unwrap_or(true);
        self.require(fits, CoreClass::ArrayStoreException)?;
        Ok((&mut self.object(array)?.elements[index.int() as usize], element))
    }

    /// `None` unless the value is an object.
    pub fn is_instance(&self, value: Datum, of: Type) -> Option<bool> {
        let Reference(Some(object)) = value else { return None };
        Some(self.is_subtype(self.objects[object].ty, of))
    }

    pub fn is_subtype(&self, ty: Type, of: Type) -> bool {
        match (ty.element(), of.element(), ty.as_class()) {
            _ if ty == of || (ty.is_reference() && of == self.core(CoreClass::Object)) => true,
            (Some(element), Some(of), _) => self.is_subtype(element, of),
            (_, _, Some(class)) => {
                let class = self.module.class(class);
                let mut parents = class.superclass.iter().chain(&class.interfaces);
                parents.any(|&parent| self.is_subtype(Type::class(parent), of))
            }
            _ => false,
        }
    }

    /// The nearest declaration in a superclass, or else the one most specific default.
    pub fn select(&mut self, receiver: Datum, declared: MethodId) -> Step<MethodId> {
        let (module, ty) = (self.module, self.object(receiver)?.ty);
        self.require(
            self.is_subtype(ty, Type::class(declared.class)),
            CoreClass::IncompatibleClassChangeError,
        )?;
        let Method { name, signature, .. } = module.method(declared);
        let is_same =
            |it: &Method| it.kind == MethodKind::Virtual && it.name == *name && it.signature == *signature;
        let inherited =
            module.methods().filter(|(id, it)| is_same(it) && self.is_subtype(ty, Type::class(id.class)));
        let mut found: Vec<MethodId> = inherited.map(|(id, _)| id).collect();
        let is_in_class = |id: &MethodId| module.class(id.class).kind != ClassKind::Interface;
        if found.iter().any(is_in_class) {
            found.retain(is_in_class);
        }
        let overrides =
            |a: MethodId, b: MethodId| a != b && self.is_subtype(Type::class(a.class), Type::class(b.class));
        let specific = found.iter().copied().filter(|&id| !found.iter().any(|&other| overrides(other, id)));
        match specific.filter(|&id| module.method(id).code.is_some()).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] => Err(self.fault(CoreClass::AbstractMethodError)),
            _ => Err(self.fault(CoreClass::IncompatibleClassChangeError)),
        }
    }

    pub fn initialize(&mut self, class: ClassId) -> Step<()> {
        if let Some(&has_failed) = self.initialized.get(&class) {
            return self.require(!has_failed, CoreClass::NoClassDefFoundError);
        }
        self.initialized.insert(class, false);
        self.run_initializers(class).inspect_err(|_| _ = self.initialized.insert(class, true))
    }

    fn run_initializers(&mut self, class: ClassId) -> Step<()> {
        self.module.class(class).superclass.map_or(Ok(()), |superclass| self.initialize(superclass))?;
        let initializer = self.module.methods_of(class).find(|(_, method)| &*method.name == INITIALIZER);
        match initializer.map(|(id, _)| self.call(id, Vec::new())) {
            Some(Err(Stop::Thrown(it)))
                if !self.is_subtype(self.objects[it].ty, self.core(CoreClass::Error)) =>
            {
                Err(self.fault(CoreClass::ExceptionInInitializerError))
            }
            outcome => outcome.transpose().map(drop),
        }
    }

    pub fn type_id(&mut self, ty: Type) -> Datum {
        if !self.types.contains(&ty) {
            self.types.push(ty);
        }
        Int(self.types.iter().take_while(|&&known| known != ty).count() as i32)
    }

    pub fn native(&mut self, builtin: Builtin, arguments: &[Datum]) -> Step<Datum> {
        Ok(match (builtin, arguments) {
            (Builtin::Exit, &[Int(status)]) => return Err(Stop::Exit(status)),
            (Builtin::Diagnostic, _) => Reference(None),
            (Builtin::Sqrt, &[Double(value)]) => Double(value.sqrt()),
            (Builtin::Floor, &[Double(value)]) => Double(value.floor()),
            (Builtin::Ceil, &[Double(value)]) => Double(value.ceil()),
            (Builtin::BitCount, &[Long(value)]) => Int(value.count_ones() as i32),
            (Builtin::LeadingZeros, &[Long(value)]) => Int(value.leading_zeros() as i32),
            (Builtin::TrailingZeros, &[Long(value)]) => Int(value.trailing_zeros() as i32),
            (Builtin::HoldsLock, &[object]) => Int((self.object(object)?.locks > 0).into()),
            (Builtin::ArrayLength, &[object]) => {
                let Object { ty, elements, .. } = self.object(object)?;
                Int(ty.element().map_or(-1, |_| elements.len() as i32))
            }
            (Builtin::Clone, &[object]) => {
                let copy = Object { locks: 0, ..self.object(object)?.clone() };
                self.allocate(copy)
            }
            (Builtin::StringHash, &[text]) => {
                let units = self.object(text)?.text.iter();
                Int(units.fold(0, |hash: i32, &unit| hash.wrapping_mul(31).wrapping_add(unit.into())))
            }
            (Builtin::TypeName, &[Int(id)]) => {
                let ty = self.types[id as usize];
                let name =
                    if ty.dimensions == 0 { self.module.type_name(ty) } else { self.module.descriptor(ty) };
                self.new_string(name.replace('/', ".").encode_utf16().collect())
            }
            (Builtin::ArrayCopy, &[source, Int(from), target, Int(to), Int(count)]) => {
                let (values, room) =
                    (self.object(source)?.elements.clone(), self.object(target)?.elements.len());
                let values = values.get(from as usize..).and_then(|rest| rest.get(..count as usize));
                self.require(
                    values.is_some() && (to + count) as usize <= room,
                    CoreClass::ArrayIndexOutOfBoundsException,
                )?;
                for (index, &value) in (to..).zip(values.unwrap_or_default()) {
                    *self.element(target, Int(index), Some(value))?.0 = value;
                }
                Int(0)
            }
            _ => panic!("programs do not call {builtin:?}"),
        })
    }
}
