//! Descriptors as the VM's types, and how those types relate.

use anyhow::{Context, Result};
use bytecode::{Base, ClassId, MethodId, Signature, Type};

use super::{ClassTable, Outcome, Stop};
use crate::classfile::descriptor;

impl<'a> ClassTable<'a> {
    pub fn ty(&mut self, descriptor: &'a str) -> Result<Type> {
        let element = descriptor.trim_start_matches('[');
        let base = match descriptor::class_name(element) {
            Some(class) => Some(Base::Class(self.load(class)?)),
            None => descriptor::primitive(element).map(|primitive| primitive.ty.base),
        };
        let ty = base.zip(u8::try_from(descriptor.len() - element.len()).ok());
        ty.map(|(base, dimensions)| Type { base, dimensions })
            .with_context(|| format!("`{descriptor}` is not a type"))
    }

    pub fn descriptor(&self, ty: Type) -> &'a str {
        let dimensions = "[".repeat(ty.dimensions.into());
        self.text(match ty.base {
            Base::Class(class) => format!("{dimensions}L{};", self.class(class).name),
            primitive => dimensions + descriptor::PRIMITIVES[primitive.index()].descriptor,
        })
    }

    pub fn require_type(&self, ty: Type) -> Outcome {
        let Base::Class(class) = ty.base else { return Ok(()) };
        self.class(class).missing.clone().map_or(Ok(()), |what| Err(Stop::Missing(what)))
    }

    pub fn signature(&mut self, descriptor: &'a str) -> Result<Signature> {
        let parameters = descriptor::parameters(descriptor).map(|ty| self.ty(ty)).collect::<Result<_>>()?;
        let result = Some(descriptor::result(descriptor)).filter(|&result| result != "V");
        Ok(Signature { parameters, result: result.map(|result| self.ty(result)).transpose()? })
    }

    /// A method's signature with its receiver, if it has one, as the first parameter.
    pub fn full_signature(&mut self, id: MethodId) -> Result<Signature> {
        let mut signature = self.signature(self.method(id).descriptor)?;
        if !self.method(id).is_static() {
            signature.parameters.insert(0, Type::class(id.class));
        }
        Ok(signature)
    }

    /// Whether `class` is `ancestor`, or extends or implements it.
    pub fn is_subclass(&self, class: ClassId, ancestor: ClassId) -> bool {
        self.class(class).supertypes.binary_search(&ancestor).is_ok()
    }

    /// The type as the verifier sees it, for which every interface is `Object`.
    pub fn erased(&self, ty: Type) -> Type {
        match ty.base {
            Base::Class(class) if self.class(class).is_interface() => {
                Type { base: Base::Class(ClassTable::OBJECT), ..ty }
            }
            _ if ty.dimensions == 0 && ty.kind() == Type::INT.kind() => Type::INT,
            _ => ty,
        }
    }

    /// The verifier's rule.
    pub fn is_assignable(&self, from: Type, to: Type) -> bool {
        self.is_subtype(self.erased(from), self.erased(to))
    }

    /// Java's rule, except that arrays are not seen to be `Cloneable` and `Serializable`.
    pub fn is_subtype(&self, from: Type, to: Type) -> bool {
        match (from.base, to.base) {
            (Base::Class(class), Base::Class(ancestor)) if from.dimensions == to.dimensions => {
                self.is_subclass(class, ancestor)
            }
            (_, Base::Class(ClassTable::OBJECT)) => from.dimensions > to.dimensions,
            _ => from == to,
        }
    }

    /// The narrowest type that holds two reference types, leaving shared interfaces aside.
    pub fn join(&self, left: Type, right: Type) -> Type {
        match (left.base, right.base) {
            _ if left == right => left,
            (Base::Class(one), Base::Class(other)) if left.dimensions == right.dimensions => {
                let shared = self.ancestors(one).find(|&ancestor| self.is_subclass(other, ancestor));
                Type { base: Base::Class(shared.unwrap_or(ClassTable::OBJECT)), ..left }
            }
            _ => {
                let of_objects =
                    |ty: Type| ty.dimensions.saturating_sub(u8::from(!matches!(ty.base, Base::Class(_))));
                Type {
                    base: Base::Class(ClassTable::OBJECT),
                    dimensions: of_objects(left).min(of_objects(right)),
                }
            }
        }
    }
}
