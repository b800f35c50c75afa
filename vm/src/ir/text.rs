//! A graph as text, for tests and for the checker's complaints. docs/compiler.md has an example.

use std::fmt::{self, Display, Formatter};

use bytecode::Kind;

use super::graph::{BlockId, Edge, Graph, Operation, Transfer, Value};
use super::op::{Callee, Op, Outcomes, Place};
use crate::program::Program;

pub(super) struct Listing<'g> {
    program: &'g Program,
    graph: &'g Graph,
    /// The blocks in the order of their layout.
    blocks: Vec<BlockId>,
    /// The values in the order of their definitions, which gives them their numbers.
    values: Vec<Value>,
}

impl<'g> Listing<'g> {
    pub(super) fn new(program: &'g Program, graph: &'g Graph) -> Listing<'g> {
        let blocks: Vec<_> = graph.cfg().order.into_iter().map(|index| BlockId(index as u32)).collect();
        let values = blocks.iter().flat_map(|&block| graph[block].definitions()).collect();
        Listing { program, graph, blocks, values }
    }

    pub(super) fn block(&self, block: BlockId) -> String {
        self.blocks.iter().position(|&it| it == block).map_or("b?".into(), |number| format!("b{number}"))
    }

    fn value(&self, value: Value) -> String {
        match (self.graph[value].constant, self.graph.kind(value)) {
            (Some(bits), Kind::Int) => (bits as i32).to_string(),
            (Some(bits), Kind::Long) => format!("{}L", bits as i64),
            (Some(bits), Kind::Float) => format!("{:?}f", f32::from_bits(bits as u32)),
            (Some(bits), Kind::Double) => format!("{:?}", f64::from_bits(bits)),
            (Some(_), Kind::Reference) => "null".into(),
            _ => self.values.iter().position(|&it| it == value).map_or("v?".into(), |it| format!("v{it}")),
        }
    }

    fn list(&self, values: &[Value]) -> String {
        Vec::from_iter(values.iter().map(|&value| self.value(value))).join(", ")
    }

    fn typed(&self, value: Value) -> String {
        format!("{}: {}", self.value(value), self.program.module.type_name(self.graph[value].ty))
    }

    fn edge(&self, Edge { target, arguments }: &Edge) -> String {
        let target = self.block(*target);
        if arguments.is_empty() { target } else { format!("{target}({})", self.list(arguments)) }
    }

    fn place(&self, place: Place) -> String {
        match place {
            Place::Field(field) | Place::Static(field) => self.program.module.field_name(field),
            Place::Element(ty) => format!("{}[]", self.program.module.type_name(ty)),
            Place::Local(register) => format!("r{}", register.0),
        }
    }

    fn op(&self, operation: &Operation) -> String {
        let (program, module) = (self.program, &self.program.module);
        let ty = |id| module.type_name(program.types.get(id));
        let or_null = |nullable| if nullable { "?" } else { "" };
        let method = || module.method_name(self.graph.scopes[usize::from(operation.source.scope)].method);
        match operation.op {
            Op::Binary(op) => format!("{op:?}"),
            Op::String(text) => {
                format!("String {:?}", String::from_utf16_lossy(&self.graph.texts[text as usize]))
            }
            Op::InstanceOf { ty: id, nullable } => format!("InstanceOf{} {}", or_null(nullable), ty(id)),
            Op::CheckCast { ty: id, nullable } => format!("CheckCast{} {}", or_null(nullable), ty(id)),
            Op::CheckInterface(id) => format!("CheckInterface {}", ty(id)),
            Op::New(class) => format!("New {}", module.class(class).name),
            Op::NewArray(id) => format!("New {}", ty(id)),
            Op::Initialize(class) => format!("Initialize {}", module.class(class).name),
            Op::Load(place) => format!("Load {}", self.place(place)),
            Op::Store(place) => format!("Store {}", self.place(place)),
            Op::Exchange(place) => format!("Exchange {}", self.place(place)),
            Op::Call(Callee::Exact(unit)) => format!("Call {}", unit.name(self.program)),
            Op::Call(Callee::Virtual { method, .. }) => format!("CallVirtual {}", module.method_name(method)),
            Op::Enter => format!("Enter {}", method()),
            Op::Leave => format!("Leave {}", method()),
            Op::HandOver(unit) => format!("HandOver {}", unit.name(self.program)),
            op => format!("{op:?}"),
        }
    }

    fn transfer(&self, transfer: &Transfer) -> String {
        const TESTS: [&str; 8] = ["never", "<", "==", "<=", ">", "!=", ">=", "ordered"];
        match transfer {
            Transfer::Branch(Outcomes(outcomes)) => {
                format!("Branch {}{}", TESTS[usize::from(outcomes % 8)], if *outcomes < 8 { "" } else { "?" })
            }
            Transfer::Switch(keys) => format!("Switch {keys:?}"),
            Transfer::Exit { rest, .. } => format!("Exit {}", rest.name(self.program)),
            transfer => format!("{transfer:?}"),
        }
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for &id in &self.blocks {
            let block = &self.graph[id];
            let parameters = Vec::from_iter(block.parameters.iter().map(|&it| self.typed(it))).join(", ");
            let landing = block.landing.map(|landing| format!(" catch {}", self.block(landing)));
            let cold = if block.frequency == 0.0 { " cold" } else { "" };
            writeln!(out, "{}({parameters}){}{cold}", self.block(id), landing.unwrap_or_default())?;
            for operation in &block.operations {
                let result = operation.result.map(|it| format!("{} = ", self.typed(it))).unwrap_or_default();
                let line = format!("{result}{} {}", self.op(operation), self.list(&operation.operands));
                writeln!(out, "    {}", line.trim_end())?;
            }
            let mut words = vec![self.transfer(&block.end.transfer), self.list(&block.end.operands)];
            words.extend(block.end.edges.iter().map(|edge| format!("-> {}", self.edge(edge))));
            words.retain(|word| !word.is_empty());
            writeln!(out, "    {}", words.join(" "))?;
        }
        Ok(())
    }
}
