//! The kernel's `@Patch` classes, which change a few members of a JDK class and leave the rest.

use std::rc::Rc;

use anyhow::{Context, Result};
use bumpalo::Bump;
use bytecode::INITIALIZER;
use rustc_hash::FxHashMap;

use crate::classfile::{Body, Code, Definition, Flags, Member, Method, PATCH_MARK, Renames};
use crate::input::Kernel;

pub(super) struct Patches<'a> {
    arena: &'a Bump,
    renames: Rc<Renames<'a>>,
    by_target: FxHashMap<&'a str, Vec<&'a [u8]>>,
}

impl<'a> Patches<'a> {
    pub(super) fn read(arena: &'a Bump, kernel: &'a Kernel) -> Result<Patches<'a>> {
        let mut renames = Renames::default();
        let mut by_target: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let marker = memchr::memmem::Finder::new(PATCH_MARK);
        for (name, bytes) in kernel.classes().filter(|(_, bytes)| marker.find(bytes).is_some()) {
            let patch = Definition::parse(arena, bytes, Some(Rc::default()));
            let patch =
                patch.with_context(|| format!("the kernel's {name}.class is not a valid class file"))?;
            let Some(target) = patch.marks.patch else { continue };
            by_target.entry(target).or_default().push(bytes);
            renames.classes.insert(patch.name, target);
            let fields = patch.fields.iter().map(|field| (field.name, field.descriptor, field.marks));
            let methods = patch.methods.iter().map(|method| (method.name, method.descriptor, method.marks));
            for (name, descriptor, marks) in fields.chain(methods) {
                // javac numbers the lambdas of the patch and of its target alike.
                let lambda = || &*arena.alloc_str(&format!("{name}${}", patch.simple_name()));
                if let Some(renamed) = marks.named.or_else(|| name.starts_with("lambda$").then(lambda)) {
                    renames.members.insert(Member::new(patch.name, name, descriptor), renamed);
                }
            }
        }
        Ok(Patches { arena, renames: Rc::new(renames), by_target })
    }

    pub(super) fn renames(&self) -> Rc<Renames<'a>> {
        Rc::clone(&self.renames)
    }

    /// A patch may have its target's name, so that the rest of the kernel can call what it adds.
    pub(super) fn is_patch(&self, name: &str) -> bool {
        self.renames.classes.contains_key(name)
    }

    pub(super) fn apply(&self, mut target: Definition<'a>) -> Result<Definition<'a>> {
        for bytes in self.by_target.get(target.name).into_iter().flatten() {
            let patch = Definition::parse(self.arena, bytes, Some(self.renames()))?;
            for field in patch.fields {
                match target.fields.iter_mut().find(|own| own.name == field.name) {
                    // The patch may assign what the target declares final.
                    Some(own) if field.marks.alias => own.flags &= field.flags | !Flags::FINAL,
                    Some(own) => *own = field,
                    None if field.marks.alias => {}
                    None => target.fields.push(field),
                }
            }
            for alias in patch.methods.iter().filter(|method| method.marks.alias) {
                keep_original(&mut target, alias);
            }
            let (initializer, methods): (Vec<_>, Vec<_>) = patch
                .methods
                .into_iter()
                .filter(|method| {
                    !method.marks.alias && (method.name != "<init>" || method.marks.named.is_some())
                })
                .partition(|method| method.name == INITIALIZER && method.marks.named.is_none());
            for method in methods {
                replace(&mut target, without_lines(method)?);
            }
            for method in initializer {
                self.prepend_initializer(&mut target, without_lines(method)?)?;
            }
        }
        Ok(target)
    }

    /// The fields that a patch adds are set before the target's own.
    fn prepend_initializer(&self, target: &mut Definition<'a>, mut method: Method<'a>) -> Result<()> {
        let own = target.methods.iter().find(|own| own.name == INITIALIZER).and_then(|own| own.code.as_ref());
        if let (Some(first), Some(second)) = (&method.code, own) {
            let mut body = Body::clone(&*first.body()?);
            body.continue_after_returns();
            body.append(self.arena, &*second.body()?);
            method.code = Some(Code::Decoded(Rc::new(body)));
        }
        replace(target, method);
        Ok(())
    }
}

/// An alias named `method$original` stands for the target's `method` as it was before the patch.
fn keep_original<'a>(target: &mut Definition<'a>, alias: &Method<'a>) {
    let Some(name) = alias.name.strip_suffix("$original") else { return };
    let own = target.methods.iter().find(|own| (own.name, own.descriptor) == (name, alias.descriptor));
    let kept = own.map(|own| Method { name: alias.name, ..own.clone() });
    target.methods.extend(kept);
}

/// A replacement keeps the access of the original, on which overriding depends.
fn replace<'a>(target: &mut Definition<'a>, mut method: Method<'a>) {
    let access = Flags::PUBLIC | Flags::PROTECTED | Flags::PRIVATE | Flags::FINAL;
    match target.methods.iter_mut().find(|own| (own.name, own.descriptor) == (method.name, method.descriptor))
    {
        Some(own) => {
            method.flags = (method.flags - access) | (own.flags & access);
            *own = method;
        }
        None => target.methods.push(method),
    }
}

/// Stack traces name the target's source file, to which a patch's lines do not belong.
fn without_lines(mut method: Method<'_>) -> Result<Method<'_>> {
    if let Some(code) = &mut method.code {
        let mut body = Rc::unwrap_or_clone(code.body()?);
        body.lines.fill(0);
        *code = Code::Decoded(Rc::new(body));
    }
    Ok(method)
}
