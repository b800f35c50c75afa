//! What a program can reach, by rapid type analysis: a virtual call reaches the override of each class
//! that reachable code instantiates.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use anyhow::{Context, Result};
use bytecode::{Base, Builtin, ClassId, CoreClass, Dispatch, FieldId, Instruction, MethodId, Operand, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::signs::Signs;
use crate::classfile::{Body, Flags, Member, Op};
use crate::glue::{Glue, Main, cases};
use crate::input::Owner;
use crate::lower::{Initializers, Lowered, Shared, lower};
use crate::platform::names::{LAUNCH, MAIN, RUN};
use crate::table::{ClassTable, required};

const PROGRESS_STEP: usize = 512;

/// The place that first needed something.
#[derive(Clone, Copy)]
pub struct Site {
    pub method: MethodId,
    pub line: u32,
}

/// `None` where it is the VM that needs it.
pub type Cause = Option<Site>;

pub struct Reach<'a> {
    pub table: ClassTable<'a>,
    pub glue: Glue<'a>,
    initializers: Initializers<'a>,
    pub entry: MethodId,
    main: Main,
    /// The methods that can run, in the order in which they were found.
    pub found: Vec<MethodId>,
    /// How many of them were found before reflection was given anything.
    pub certain: usize,
    pub causes: FxHashMap<MethodId, Cause>,
    pub lowered: BTreeMap<MethodId, Lowered>,
    /// The methods that virtual calls name, each with the overrides that they reach.
    pub selectors: BTreeMap<MethodId, BTreeSet<MethodId>>,
    pub classes: BTreeMap<ClassId, Cause>,
    pub fields: FxHashSet<FieldId>,
    pub instantiated: FxHashMap<ClassId, Cause>,
    initialized: FxHashSet<ClassId>,
    /// The classes that have instances or a class literal, and their supertypes.
    pub visible: BTreeSet<ClassId>,
    /// By class: its instantiated subtypes, and the virtual calls of the methods that it declares.
    receivers: FxHashMap<ClassId, Vec<ClassId>>,
    calls: FxHashMap<ClassId, Vec<(MethodId, Cause)>>,
    /// The kernel's tables that can be consulted.
    pub tables: Vec<MethodId>,
    pub signs: Signs,
    /// How many times a method has been lowered.
    pub scans: usize,
    pending: VecDeque<MethodId>,
}

impl<'a> Reach<'a> {
    pub fn new(mut table: ClassTable<'a>, main: Main) -> Result<Reach<'a>> {
        let entry = required(table.resolve_method(LAUNCH))?;
        let mut reach = Reach {
            table,
            glue: Glue::default(),
            initializers: Initializers::default(),
            entry,
            main,
            found: Vec::new(),
            causes: FxHashMap::default(),
            lowered: BTreeMap::new(),
            selectors: BTreeMap::new(),
            classes: BTreeMap::new(),
            fields: FxHashSet::default(),
            instantiated: FxHashMap::default(),
            initialized: FxHashSet::default(),
            visible: BTreeSet::new(),
            receivers: FxHashMap::default(),
            calls: FxHashMap::default(),
            tables: Vec::new(),
            signs: Signs::default(),
            scans: 0,
            certain: usize::MAX,
            pending: VecDeque::new(),
        };
        reach.add_core_classes()?;
        reach.run(entry, None)?;
        Ok(reach)
    }

    /// Lowers all that has been found, and all that this leads to.
    pub fn drain(&mut self, progress: &dyn Fn(usize)) -> Result<()> {
        self.queue_outdated();
        while !self.pending.is_empty() {
            while let Some(method) = self.pending.pop_front() {
                self.scan(method)?;
                self.scans += 1;
                if self.scans.is_multiple_of(PROGRESS_STEP) {
                    progress(self.lowered.len());
                }
            }
            self.queue_outdated();
        }
        Ok(())
    }

    pub fn reaches(&self, Member { class, name, descriptor }: Member<'a>) -> bool {
        let method =
            self.table.loaded(class).and_then(|class| self.table.declared_method(class, name, descriptor));
        method.is_some_and(|method| self.causes.contains_key(&method))
    }

    /// For a method whose body has changed.
    pub fn lower_again(&mut self, method: MethodId) {
        self.pending.extend(self.lowered.contains_key(&method).then_some(method));
    }

    fn add_core_classes(&mut self) -> Result<()> {
        for &core in CoreClass::ALL {
            let class = required(self.table.require(self.table.text(core.name().replace('.', "/"))))?;
            self.keep_class(class, None);
            for name in core.field_names() {
                let field = self.table.declared_field(class, name);
                self.keep_field(
                    field.with_context(|| format!("{} lacks the field {name}", core.name()))?,
                    None,
                )?;
            }
            if !self.table.class(class).flags.contains(Flags::ABSTRACT) {
                self.instantiate(class, None)?;
            }
        }
        let run = required(self.table.resolve_method(RUN))?;
        self.selectors.insert(run, BTreeSet::new());
        Ok(())
    }

    /// An initialiser is outdated once a field that it leaves unset is read, and a trimmed method once its
    /// feature is needed.
    fn queue_outdated(&mut self) {
        let is_read = |field| self.initializers.read.contains(field);
        let initializers = self.lowered.iter().filter(|(_, lowered)| lowered.unset.iter().any(is_read));
        self.pending.extend(initializers.map(|(&method, _)| method));
        self.pending.extend(self.signs.take_outdated());
    }

    fn lower(&mut self, method: MethodId, body: &Body<'a>) -> Result<Lowered> {
        lower(
            Shared { table: &mut self.table, glue: &mut self.glue, initializers: &mut self.initializers },
            method,
            body,
        )
    }

    fn lower_declared(&mut self, method: MethodId) -> Result<Lowered> {
        let mut body = match self.table.body(method)? {
            Some(body) => body,
            None if self.table.method_member(method) == MAIN => {
                cases::call_main(&self.table, self.main).into()
            }
            None => {
                let what = format!("native method {}", self.table.method_name(method));
                Body::of([Op::Missing(self.table.text(what))]).into()
            }
        };
        if self.table.class(method.class).owner == Owner::Platform {
            self.signs.trim(method, self.table.class(method.class).name, &mut body);
        }
        self.lower(method, &body)
    }

    fn scan(&mut self, method: MethodId) -> Result<()> {
        let lowered = match self.lower_declared(method) {
            // A library's damaged method that only reflection reaches is no reason to refuse the program.
            Err(error)
                if self.certain != usize::MAX && self.table.class(method.class).owner == Owner::Library =>
            {
                self.lower(
                    method,
                    &Body::of([Op::Missing(self.table.text(format!("valid code ({error:#})")))]),
                )?
            }
            lowered => lowered?,
        };
        // The strings in a table are data, and no signs.
        if !self.table.method(method).marks.table {
            self.signs.note(&self.table, method.class, &lowered.code);
        }
        let code = &lowered.code;
        for (instruction, &line) in code.instructions.iter().zip(&code.lines) {
            self.follow(instruction, Some(Site { method, line }))?;
        }
        let caught = code.handlers.iter().map(|handler| Type::class(handler.class));
        for ty in code.locals.iter().copied().chain(caught) {
            self.keep_type(ty, Some(Site { method, line: 0 }));
        }
        self.lowered.insert(method, lowered);
        Ok(())
    }

    fn follow(&mut self, instruction: &Instruction, cause: Cause) -> Result<()> {
        for operand in instruction.operands() {
            match operand {
                Operand::Type(&ty) => self.keep_type(ty, cause),
                Operand::Class(&class) => self.initialize(class, cause)?,
                Operand::Field(&field) => {
                    self.keep_field(field, cause)?;
                    if self.table.field(field).is_static() {
                        self.initialize(field.class, cause)?;
                    }
                }
                _ => {}
            }
        }
        match *instruction {
            Instruction::New { class, .. } => self.instantiate(class, cause)?,
            Instruction::Call { dispatch: Dispatch::Exact, method, .. } => self.run(method, cause)?,
            Instruction::Call { method, .. } => self.call_virtual(method, cause)?,
            Instruction::Native { builtin: Builtin::ThreadStart | Builtin::ThreadStartVirtual, .. } => {
                let run = required(self.table.resolve_method(RUN))?;
                self.call_virtual(run, cause)?;
            }
            Instruction::GetStatic { field, .. } | Instruction::CasStatic { field, .. } => {
                self.initializers.read.insert(field);
            }
            Instruction::TypeId { ty: Type { base: Base::Class(class), .. }, .. }
            | Instruction::NewArray { element: Type { base: Base::Class(class), .. }, .. } => {
                self.visible.extend(&self.table.class(class).supertypes);
            }
            _ => {}
        }
        Ok(())
    }

    fn run(&mut self, method: MethodId, cause: Cause) -> Result<()> {
        if self.causes.contains_key(&method) {
            return Ok(());
        }
        self.causes.insert(method, cause);
        self.found.push(method);
        self.pending.push_back(method);
        self.tables.extend(self.table.method(method).marks.table.then_some(method));
        if self.table.method(method).is_static() {
            self.initialize(method.class, cause)?;
        }
        self.keep_signature(method, cause)
    }

    fn initialize(&mut self, class: ClassId, cause: Cause) -> Result<()> {
        if !self.initialized.insert(class) {
            return Ok(());
        }
        self.keep_class(class, cause);
        self.table.class(class).parent.map_or(Ok(()), |parent| self.initialize(parent, cause))?;
        self.table.initializer(class).map_or(Ok(()), |initializer| self.run(initializer, cause))
    }

    fn instantiate(&mut self, class: ClassId, cause: Cause) -> Result<()> {
        if self.instantiated.contains_key(&class) {
            return Ok(());
        }
        self.instantiated.insert(class, cause);
        for supertype in self.table.class(class).supertypes.clone() {
            self.visible.insert(supertype);
            self.receivers.entry(supertype).or_default().push(class);
            for (called, cause) in self.calls.get(&supertype).cloned().unwrap_or_default() {
                self.dispatch(called, class, cause)?;
            }
            // The user's objects take the room that their declarations say, read or not.
            if self.table.class(supertype).owner != Owner::Platform {
                let fields = (0..self.table.class(supertype).fields.len() as u16)
                    .map(|index| FieldId { class: supertype, index });
                let fields: Vec<_> = fields.filter(|&field| !self.table.field(field).is_static()).collect();
                fields.into_iter().try_for_each(|field| self.keep_field(field, cause))?;
            }
        }
        Ok(())
    }

    fn call_virtual(&mut self, called: MethodId, cause: Cause) -> Result<()> {
        let calls = self.calls.entry(called.class).or_default();
        if calls.iter().any(|&(known, _)| known == called) {
            return Ok(());
        }
        calls.push((called, cause));
        self.selectors.entry(called).or_default();
        self.keep_signature(called, cause)?;
        let receivers = self.receivers.get(&called.class).cloned().unwrap_or_default();
        receivers.into_iter().try_for_each(|receiver| self.dispatch(called, receiver, cause))
    }

    fn dispatch(&mut self, called: MethodId, receiver: ClassId, cause: Cause) -> Result<()> {
        let Some(target) = self.table.select(receiver, called) else { return Ok(()) };
        self.selectors.entry(called).or_default().insert(target);
        if self.table.method(target).flags.contains(Flags::ABSTRACT) {
            self.selectors.entry(target).or_default();
            return self.keep_signature(target, cause);
        }
        for rival in self.table.rivals(receiver, target) {
            self.selectors.entry(called).or_default().insert(rival);
            self.run(rival, cause)?;
        }
        self.run(target, cause)
    }

    fn keep_signature(&mut self, method: MethodId, cause: Cause) -> Result<()> {
        self.keep_class(method.class, cause);
        let signature = self.table.signature(self.table.method(method).descriptor)?;
        signature.parameters.into_iter().chain(signature.result).for_each(|ty| self.keep_type(ty, cause));
        Ok(())
    }

    fn keep_field(&mut self, field: FieldId, cause: Cause) -> Result<()> {
        if !self.fields.insert(field) {
            return Ok(());
        }
        self.keep_class(field.class, cause);
        let ty = self.table.ty(self.table.field(field).descriptor)?;
        self.keep_type(ty, cause);
        Ok(())
    }

    fn keep_type(&mut self, ty: Type, cause: Cause) {
        if let Base::Class(class) = ty.base {
            self.keep_class(class, cause);
        }
    }

    pub fn keep_class(&mut self, class: ClassId, cause: Cause) {
        if !self.classes.contains_key(&class) {
            for &supertype in &self.table.class(class).supertypes {
                if supertype == class || self.table.class(supertype).missing.is_none() {
                    self.classes.entry(supertype).or_insert(cause);
                }
            }
        }
    }
}
