//! The code of a random method: statements, with jumps and handlers that respect no nesting.

use fastrand::Rng;

use crate::plan::{NARROW, NUMBERS, Plan, Type, is_reference, pick};

const CONDITIONS: [&str; 6] = ["eq", "ne", "lt", "le", "gt", "ge"];
const OPERATIONS: [&str; 11] = ["add", "sub", "mul", "div", "rem", "and", "or", "xor", "shl", "shr", "ushr"];
const CAUGHT: [&str; 8] = [
    "Throwable",
    "Throwable",
    "RuntimeException",
    "NullPointerException",
    "ArithmeticException",
    "Error",
    "E0",
    "E1",
];
const INDENT: &str = "        ";

/// Whether a line is an instruction, rather than a declaration or a label.
pub fn is_removable(line: &str) -> bool {
    line.starts_with(INDENT)
}

pub struct Body<'p> {
    pub plan: &'p Plan,
    pub rng: &'p mut Rng,
    /// The variables that statements may use; loop counters are not among them.
    pub variables: Vec<(String, Type)>,
    result: Option<Type>,
    /// It may freely call this many of the selectors.
    rank: usize,
    declarations: String,
    code: String,
    names: usize,
    /// Labels that have been jumped to, and will be placed before some later statement.
    pending: Vec<String>,
    /// The labels of earlier statements.
    placed: Vec<String>,
    may_catch: bool,
}

macro_rules! emit {
    ($body:expr, $($text:tt)*) => {{
        let line = format!($($text)*);
        $body.line(&line)
    }};
}
pub(crate) use emit;

impl<'p> Body<'p> {
    fn new(plan: &'p Plan, rng: &'p mut Rng, rank: usize) -> Body<'p> {
        let (variables, result, declarations, code, names, pending, placed, may_catch) = Default::default();
        Body { plan, rng, rank, variables, result, declarations, code, names, pending, placed, may_catch }
    }

    /// Calls everything, and survives whatever is thrown.
    pub fn main(plan: &'p Plan, rng: &'p mut Rng) -> String {
        let mut body = Body::new(plan, rng, plan.selectors.len());
        let thrown = body.private("Throwable");
        for rank in (0..plan.selectors.len()).chain(0..plan.selectors.len()) {
            let [start, handler, end] = ["start", "handler", "end"].map(|role| body.name(role));
            body.place(&start);
            body.call(rank);
            body.statements(2);
            body.place_pending(1);
            body.placed.clear();
            body.observe();
            emit!(body, "jump {end}");
            body.place(&handler);
            emit!(body, "call Sink.object({thrown})");
            body.place(&end);
            emit!(body, "catch Throwable from {start} to {handler} goto {handler} into {thrown}");
        }
        emit!(body, "call Sink.finish()");
        body.finish("static method main()", 0)
    }

    pub fn initializer(plan: &'p Plan, rng: &'p mut Rng) -> String {
        let mut body = Body::new(plan, rng, plan.selectors.len() / 2);
        let mark = body.rng.u8(..);
        emit!(body, "call Sink.number({mark})");
        body.finish("static method <clinit>()", 2)
    }

    pub fn method(plan: &'p Plan, rng: &'p mut Rng, owner: &str, rank: usize, has_code: bool) -> String {
        let (selector, mut body) = (&plan.selectors[rank], Body::new(plan, rng, rank));
        body.result = selector.result.clone();
        body.variables = (0..).map(|index| format!("p{index}")).zip(selector.parameters.clone()).collect();
        let parameters: Vec<_> = body.variables.iter().map(|(name, ty)| format!("{name}: {ty}")).collect();
        let result = body.result.as_ref().map_or(String::new(), |ty| format!(": {ty}"));
        let heading = format!("method {}({}){result}", selector.name, parameters.join(", "));
        if !has_code {
            return format!("    abstract {heading}\n");
        }
        if selector.kind != "static" {
            body.variables.push(("this".into(), owner.into()));
        }
        let hidden = if body.chance(12) { "hidden " } else { "" };
        let length = *pick(body.rng, &[0, 1, 1, 2, 3, 4, 6, 10, 25]);
        body.may_catch = length >= 10 || body.chance(8);
        body.finish(&format!("{hidden}{} {heading}", selector.kind), length)
    }

    fn finish(mut self, heading: &str, length: usize) -> String {
        self.statements(length);
        (0..length / 3).for_each(|_| self.observe());
        self.leave();
        while !self.pending.is_empty() {
            self.place_pending(2);
            (0..length / 5).for_each(|_| self.observe());
            self.leave();
        }
        format!("    {heading}\n{}{}    end\n", self.declarations, self.code)
    }

    pub fn chance(&mut self, one_in: u8) -> bool {
        self.rng.u8(..one_in) == 0
    }

    pub fn line(&mut self, line: &str) {
        self.code.extend([INDENT, line, "\n"]);
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn place(&mut self, label: &str) {
        self.code.extend(["    ", label, ":\n"]);
    }

    /// A new variable that other statements leave alone.
    pub fn private(&mut self, ty: &str) -> String {
        let name = self.name("v");
        self.declarations += &format!("      var {name}: {ty}\n");
        name
    }

    fn later(&mut self) -> String {
        let label = self.name("later");
        self.pending.push(label.clone());
        label
    }

    fn place_pending(&mut self, one_in: u8) {
        for label in std::mem::take(&mut self.pending) {
            if self.chance(one_in) { self.place(&label) } else { self.pending.push(label) }
        }
    }

    fn statements(&mut self, count: usize) {
        for _ in 0..count {
            self.place_pending(3);
            let label = self.name("at");
            self.place(&label);
            self.placed.push(label);
            match self.rng.u8(..100) {
                0..=9 => self.branch_forward(),
                10..=11 => self.switch(),
                12..=15 => self.repeat(count / 3),
                16..=17 => self.branch_back(),
                18..=20 => self.leave_early(),
                21 => self.recurse(),
                22..=29 if self.may_catch => self.catch(),
                _ => self.straight(),
            }
        }
    }

    fn straight(&mut self) {
        match self.rng.u8(..100) {
            0..=17 => self.arithmetic(),
            18..=24 => self.conversion(),
            25..=34 => self.copy(),
            35..=49 => self.field(),
            50..=61 => self.element(),
            62..=67 => self.type_test(),
            68..=73 => self.miscellany(),
            74..=91 if self.rank > 0 => {
                let rank = self.rng.usize(..self.rank);
                self.call(rank)
            }
            _ => self.observe(),
        }
    }

    fn observe(&mut self) {
        let Some((name, ty)) = self.rng.choice(&self.variables).cloned() else { return };
        self.observe_variable(&name, &ty);
    }

    fn observe_variable(&mut self, name: &str, ty: &str) {
        if is_reference(ty) {
            return emit!(self, "call Sink.object({name})");
        }
        let (wide, sink) =
            if matches!(ty, "float" | "double") { ("double", "real") } else { ("long", "number") };
        let widened = self.private(wide);
        emit!(self, "convert {widened}, {name}");
        emit!(self, "call Sink.{sink}({widened})");
    }

    fn number_type(&mut self) -> &'static str {
        if self.rng.bool() { "int" } else { NUMBERS[self.rng.usize(..NUMBERS.len())] }
    }

    fn reference_type(&mut self) -> &'p str {
        pick(self.rng, &self.plan.references).as_str()
    }

    fn arithmetic(&mut self) {
        let ty = self.number_type();
        let op = *pick(self.rng, &OPERATIONS[..if matches!(ty, "int" | "long") { 11 } else { 5 }]);
        let left = self.value(ty);
        let right = match op {
            "div" | "rem" if !self.chance(4) => {
                pick(self.rng, &[-1, 1, 2, -2, 3, 8, 10, i32::MIN]).to_string()
            }
            _ => self.value(if op.contains("sh") { "int" } else { ty }),
        };
        emit!(self, "{op} {}, {left}, {right}", self.target(ty));
    }

    fn conversion(&mut self) {
        let (from, to) = (self.number_type(), *pick(self.rng, &NUMBERS));
        let source = self.source(from);
        match (self.rng.u8(..4), from) {
            (0, _) => emit!(self, "neg {}, {source}", self.target(from)),
            (1, "int") => {
                emit!(self, "narrow {}, {source}, {}", self.target(from), pick(self.rng, &NARROW[..3]))
            }
            (2, "int") => emit!(self, "bitcast {}, {source}", self.target("float")),
            (2, "long") => emit!(self, "bitcast {}, {source}", self.target("double")),
            (2, _) => {
                let (to, is_nan) = (if from == "float" { "int" } else { "long" }, self.later());
                emit!(self, "if.ne {source}, {source}, {is_nan}");
                emit!(self, "bitcast {}, {source}", self.target(to));
            }
            _ => emit!(self, "convert {}, {source}", self.target(to)),
        }
    }

    fn copy(&mut self) {
        let known = self.rng.choice(&self.variables).map(|(_, ty)| ty.clone());
        let ty = known.unwrap_or_else(|| self.plan.any_type(self.rng));
        if self.chance(3) {
            let target = self.target(&ty);
            return self.make(&target, &ty);
        }
        let value = self.value(&ty);
        emit!(self, "move {}, {value}", self.target(&ty));
    }

    fn field(&mut self) {
        let field = pick(self.rng, &self.plan.fields);
        let (suffix, place) = match field.is_static {
            true => ("static", format!("{}.{}", field.owner, field.name)),
            false => ("", format!("{}, {}.{}", self.object(&field.owner), field.owner, field.name)),
        };
        match self.rng.u8(..9) {
            0 if !matches!(&*field.ty, "float" | "double") => {
                let (expected, value) = (self.value(&field.ty), self.value(&field.ty));
                emit!(self, "cas{suffix} {}, {place}, {expected}, {value}", self.target(&field.ty));
            }
            0..=4 => emit!(self, "get{suffix} {}, {place}", self.target(&field.ty)),
            _ => emit!(self, "put{suffix} {place}, {}", self.value(&field.ty)),
        }
    }

    fn index(&mut self) -> String {
        match self.rng.u8(..12) {
            0 => self.value("int"),
            1..=4 => self.rng.u8(..4).to_string(),
            _ => {
                let (source, index) = (self.source("int"), self.target("int"));
                emit!(self, "and {index}, {source}, 3");
                index
            }
        }
    }

    fn element(&mut self) {
        let arrays = self.plan.references.iter().filter_map(|ty| Some((ty, ty.strip_suffix("[]")?)));
        let (ty, element) = *pick(self.rng, &arrays.collect::<Vec<_>>());
        let (array, index) = (self.object(ty), self.index());
        match self.rng.u8(..12) {
            0 => emit!(self, "length {}, {array}", self.target("int")),
            1 if !matches!(element, "float" | "double") => {
                let (expected, value) = (self.value(element), self.value(element));
                emit!(self, "acas {}, {array}, {index}, {expected}, {value}", self.target(element));
            }
            2 => emit!(
                self,
                "native array_copy({array}, {index}, {}, 1, {})",
                self.object(ty),
                self.rng.u8(..3)
            ),
            3 if is_reference(element) => emit!(self, "astore {array}, {index}, {}", self.value("Object")),
            3..=7 => emit!(self, "astore {array}, {index}, {}", self.value(element)),
            _ => emit!(self, "aload {}, {array}, {index}", self.target(element)),
        }
    }

    fn type_test(&mut self) {
        let (ty, declared) = (self.reference_type(), self.reference_type());
        let object = self.source(if self.plan.fits(ty, declared) { declared } else { ty });
        if !self.chance(4) {
            let (is_instance, other) = (self.target("int"), self.later());
            emit!(self, "instanceof {is_instance}, {object}, {ty}");
            emit!(self, "if.eq {is_instance}, 0, {other}");
        }
        emit!(self, "cast {}, {object}, {ty}", self.target(ty));
    }

    fn miscellany(&mut self) {
        match self.rng.u8(..10) {
            7 => emit!(self, "call Sink.retrace()"),
            0 => emit!(self, "init {}", pick(self.rng, &self.plan.classes).name),
            1 => emit!(self, "nullcheck {}", self.object("Object")),
            2 => emit!(self, "{}", pick(self.rng, &["fence", "fence.acquire", "fence.release"])),
            3 => {
                let (name, value) = (*pick(self.rng, &["sqrt", "floor", "ceil"]), self.value("double"));
                emit!(self, "native {}, {name}({value})", self.target("double"));
            }
            4 => {
                let name = *pick(self.rng, &["bit_count", "leading_zeros", "trailing_zeros"]);
                let value = self.value("long");
                emit!(self, "native {}, {name}({value})", self.target("int"));
            }
            5 => {
                let ty = self.reference_type();
                let (original, copy) = (self.object(ty), self.target("Object"));
                emit!(self, "native {copy}, clone({original})");
                emit!(self, "cast {}, {copy}, {ty}", self.target(ty));
            }
            6 => {
                let name = *pick(self.rng, &["holds_lock", "array_length"]);
                let object = self.object("Object");
                emit!(self, "native {}, {name}({object})", self.target("int"));
            }
            _ => {
                let (object, held) = (self.object("Object"), self.private("Object"));
                emit!(self, "move {held}, {object}");
                emit!(self, "lock {held}");
                self.straight();
                emit!(self, "unlock {}", if self.chance(6) { object } else { held });
            }
        }
    }

    fn call(&mut self, rank: usize) {
        let selector = &self.plan.selectors[rank];
        let (owner, has_code) = pick(self.rng, &selector.owners);
        let is_virtual = selector.kind.is_empty() && !(*has_code && self.chance(6));
        let mut arguments: Vec<_> = selector.parameters.iter().map(|ty| self.value(ty)).collect();
        if selector.kind != "static" {
            let receiver = if self.chance(60) { "null".into() } else { self.object(owner) };
            arguments.insert(0, receiver);
        }
        let result = selector.result.as_ref().filter(|_| !self.chance(8)).map(|ty| (self.target(ty), ty));
        let target = result.as_ref().map_or(String::new(), |(name, _)| format!("{name}, "));
        let suffix = if is_virtual { ".virtual" } else { "" };
        emit!(self, "call{suffix} {target}{owner}.{}({})", selector.name, arguments.join(", "));
        match result {
            Some((name, ty)) if self.plan.fits(ty, "int") && self.rng.bool() => self.test_against_zero(&name),
            Some((name, ty)) if self.rng.bool() => self.observe_variable(&name, ty),
            _ => {}
        }
    }

    fn recurse(&mut self) {
        let (spent, skip) = (self.private("int"), self.later());
        emit!(self, "getstatic {spent}, Sink.fuel");
        emit!(self, "if.gt {spent}, 12, {skip}");
        emit!(self, "add {spent}, {spent}, 1");
        emit!(self, "putstatic Sink.fuel, {spent}");
        self.call(self.rank.min(self.plan.selectors.len() - 1));
    }

    fn test_against_zero(&mut self, variable: &str) {
        let zero = *pick(self.rng, &[0, 0, 0, 0, 1, -1]);
        emit!(self, "if.{} {variable}, {zero}, {}", pick(self.rng, &CONDITIONS), self.later());
    }

    /// An `if` that lacks only its label.
    fn test(&mut self) -> String {
        let ty = if self.chance(4) { self.reference_type() } else { self.number_type() };
        let condition = pick(self.rng, &CONDITIONS[..if is_reference(ty) { 2 } else { 6 }]);
        format!("if.{condition} {}, {}", self.source(ty), self.value(ty))
    }

    fn branch_forward(&mut self) {
        if self.chance(3) {
            let ty = *pick(self.rng, &NUMBERS);
            let (left, right, order) = (self.source(ty), self.value(ty), self.target("int"));
            emit!(self, "{} {order}, {left}, {right}", pick(self.rng, &["cmp", "cmpg"]));
            if self.chance(4) {
                self.straight();
            }
            return self.test_against_zero(&order);
        }
        let otherwise = self.name("otherwise");
        emit!(self, "{}, {otherwise}", self.test());
        self.straight();
        if self.rng.bool() {
            emit!(self, "jump {}", self.later());
        }
        self.place(&otherwise);
    }

    fn switch(&mut self) {
        let key = if self.rng.bool() { self.index() } else { self.value("int") };
        let variable = self.target("int");
        emit!(self, "move {variable}, {key}");
        let is_sparse = self.rng.bool();
        let keys = [i32::MIN, -100, -2, -1, 0, 1, 2, 3, 5, 7, 1000, i32::MAX];
        let mut cases = String::new();
        for key in keys.into_iter().filter(|key| is_sparse || (-9..9).contains(key)) {
            if self.rng.bool() {
                cases += &format!(", {key}: {}", self.later());
            }
        }
        emit!(self, "switch {variable}{cases}");
    }

    /// A loop with its test at the top, as compilers write it.
    fn repeat(&mut self, length: usize) {
        let ty = self.number_type();
        let (counter, limit) = (self.private(ty), self.private(ty));
        let (header, exit) = (self.name("header"), self.name("exit"));
        let rounds = self.rng.u8(..5);
        emit!(self, "move {counter}, 0");
        emit!(self, "move {limit}, {rounds}");
        self.place(&header);
        if self.chance(3) {
            self.straight();
        }
        match self.rng.u8(..3) {
            0 => emit!(self, "if.ge {counter}, {rounds}, {exit}"),
            1 => emit!(self, "if.ge {counter}, {limit}, {exit}"),
            _ => emit!(self, "if.lt {limit}, {counter}, {exit}"),
        }
        self.statements(1 + length);
        emit!(self, "add {counter}, {counter}, 1");
        emit!(self, "jump {header}");
        self.place(&exit);
    }

    fn branch_back(&mut self) {
        let ty = self.number_type();
        let (counter, target) = (self.private(ty), pick(self.rng, &self.placed).clone());
        emit!(self, "add {counter}, {counter}, 1");
        match self.rng.u8(..3) {
            0 if ty == "int" => emit!(self, "switch {counter}, 1: {target}, 2: {target}"),
            0 | 1 => emit!(self, "if.lt {counter}, 3, {target}"),
            _ => emit!(self, "if.eq {counter}, 1, {target}"),
        }
    }

    fn leave_early(&mut self) {
        let stay = self.name("stay");
        emit!(self, "{}, {stay}", self.test());
        if self.chance(3) {
            let ty = *pick(self.rng, &["E0", "E1"]);
            emit!(self, "throw {}", self.object(ty));
        } else if self.rank == self.plan.selectors.len() {
            self.straight();
        } else {
            self.leave();
        }
        self.place(&stay);
    }

    fn leave(&mut self) {
        match self.result.clone() {
            Some(ty) if self.plan.fits(&ty, "int") && self.chance(3) => {
                emit!(self, "return {}", self.rng.u8(..2))
            }
            Some(ty) => emit!(self, "return {}", self.value(&ty)),
            None => emit!(self, "ret"),
        }
    }

    /// Covers from some earlier statement to here. The handler is later, and may be fallen into.
    fn catch(&mut self) {
        let (start, end) = (pick(self.rng, &self.placed).clone(), self.name("covered"));
        self.straight();
        self.place(&end);
        let class = *pick(self.rng, &CAUGHT);
        let thrown = self.target(if class.len() == 2 { class } else { "Throwable" });
        if self.rng.bool() {
            return emit!(self, "catch {class} from {start} to {end} goto {} into {thrown}", self.later());
        }
        let (handler, after) = (self.name("handler"), self.name("after"));
        emit!(self, "jump {after}");
        self.place(&handler);
        self.observe_variable(&thrown, "Throwable");
        self.place(&after);
        emit!(self, "catch {class} from {start} to {end} goto {handler} into {thrown}");
    }
}
