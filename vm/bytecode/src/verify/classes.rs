//! Rules for classes, their members and the entry point.

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Check, Place, VerifyError, limits, require, within};
use crate::{
    ClassId, ClassKind, CoreClass, Field, Hierarchy, INITIALIZER, Method, MethodKind, Module, Signature,
    Strength, Type,
};

pub(super) fn check(module: &Module, hierarchy: &Hierarchy) -> Result<(), VerifyError> {
    let mut names = FxHashSet::with_capacity_and_hasher(module.classes.len(), FxBuildHasher);
    for id in module.class_ids() {
        let unique = names.insert(&module.class(id).name);
        module.at(Place::Class(id), require(unique, || "it is declared twice".to_owned()))?;
        module.at(Place::Class(id), supertypes(module, hierarchy, id))?;
    }
    let weak_fields: Vec<usize> = module
        .classes
        .iter()
        .map(|class| class.fields.iter().filter(|field| field.strength != Strength::Strong).count())
        .collect();
    for id in module.class_ids() {
        let inherited: usize = module.ancestors(id).map(|class| weak_fields[class.index()]).sum();
        let single = require(inherited <= 1, || "an object can have only one weak or soft field".to_owned());
        module.at(Place::Class(id), single.and_then(|()| fields(module, hierarchy, id)))?;
        let mut selectors =
            FxHashSet::with_capacity_and_hasher(module.class(id).methods.len(), FxBuildHasher);
        for (method_id, method) in module.methods_of(id) {
            let unique = selectors.insert((&method.name, &method.signature));
            let unique = require(unique, || "it is declared twice with one signature".to_owned());
            module.at(Place::Method(method_id), unique.and_then(|()| method_form(method)))?;
        }
    }
    for &core in CoreClass::ALL {
        module.at(Place::Class(hierarchy.core(core)), core_class(module, hierarchy, core))?;
    }
    module.at(Place::Method(module.entry), entry(module.method(module.entry), hierarchy))
}

fn supertypes(module: &Module, hierarchy: &Hierarchy, id: ClassId) -> Check {
    let class = module.class(id);
    within(
        module.ancestors(id).take(limits::SUPERTYPES + 2).count() - 1,
        limits::SUPERTYPES,
        "superclasses",
    )?;
    let object = hierarchy.core(CoreClass::Object);
    if let Some(superclass) = class.superclass {
        let name = &module.class(superclass).name;
        require(id != object, || "it cannot have a superclass".to_owned())?;
        require(!hierarchy.is_interface(superclass), || format!("it extends {name}, which is an interface"))?;
        require(!hierarchy.is_interface(id) || superclass == object, || {
            format!("an interface cannot extend {name}")
        })?;
    }
    require(id != object || class.interfaces.is_empty(), || "it cannot implement an interface".to_owned())?;
    class.interfaces.iter().try_for_each(|&interface| {
        let name = &module.class(interface).name;
        require(hierarchy.is_interface(interface), || {
            format!("it implements {name}, which is not an interface")
        })
    })
}

fn fields(module: &Module, hierarchy: &Hierarchy, id: ClassId) -> Check {
    // Arrays are objects too, and have no room for fields of `Object`.
    let has_instances = !hierarchy.is_interface(id) && id != hierarchy.core(CoreClass::Object);
    let mut names = FxHashSet::with_capacity_and_hasher(module.class(id).fields.len(), FxBuildHasher);
    module.class(id).fields.iter().try_for_each(|Field { name, ty, is_static, strength, .. }| {
        require(names.insert(name), || format!("the field `{name}` is declared twice"))?;
        require(*is_static || has_instances, || format!("the field `{name}` must be static here"))?;
        require(*strength == Strength::Strong || (ty.is_reference() && !is_static), || {
            format!("the field `{name}` cannot be weak or soft: only an instance's reference can")
        })
    })
}

fn method_form(method: &Method) -> Check {
    require(method.code.is_some() || method.kind == MethodKind::Virtual, || {
        "only a virtual method can be abstract".to_owned()
    })?;
    let is_plain = method.kind == MethodKind::Static && method.signature == Signature::default();
    require(&*method.name != INITIALIZER || is_plain, || {
        "an initialiser is static and has no parameters or result".to_owned()
    })
}

fn core_class(module: &Module, hierarchy: &Hierarchy, core: CoreClass) -> Check {
    let class = module.class(hierarchy.core(core));
    let is_runnable = core == CoreClass::Runnable;
    require((class.kind == ClassKind::Interface) == is_runnable, || {
        format!("the VM needs it to be {}", if is_runnable { "an interface" } else { "a class" })
    })?;
    if let Some(superclass) = core.superclass() {
        let matches = class.superclass == Some(hierarchy.core(superclass));
        require(matches, || format!("the VM needs it to extend {}", superclass.name()))?;
    }
    for (name, ty) in core.fields() {
        let ty = ty.resolve(|class| hierarchy.core(class));
        let fits = |field: &Field| {
            &*field.name == *name && field.ty == ty && !field.is_static && field.strength == Strength::Strong
        };
        require(class.fields.iter().any(fits), || {
            format!("the VM needs its field `{name}: {}`", module.type_name(ty))
        })?;
    }
    let is_run = |method: &Method| {
        &*method.name == CoreClass::RUN
            && method.kind == MethodKind::Virtual
            && method.signature == Signature::default()
    };
    require(!is_runnable || class.methods.iter().any(is_run), || {
        "the VM needs its virtual method `run()`".to_owned()
    })
}

fn entry(method: &Method, hierarchy: &Hierarchy) -> Check {
    let strings = Type { dimensions: 1, ..Type::class(hierarchy.core(CoreClass::String)) };
    let Signature { parameters, result } = &method.signature;
    let fits = method.kind == MethodKind::Static && result.is_none() && [strings].starts_with(parameters);
    require(fits, || "the entry point is static, has no result, and takes nothing or a String[]".to_owned())
}
