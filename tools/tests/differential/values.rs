//! Choosing and making operands. Most are fit for use, so that a method seldom ends in an exception.

use crate::body::{Body, emit};
use crate::plan::{is_reference, pick};

const INTS: [i32; 12] = [0, 1, -1, 2, 3, 31, 32, 64, 200, -40_000, i32::MIN, i32::MAX];
const LONGS: [i64; 6] = [0, -1, 1 << 32, (1 << 31) + 5, i64::MIN, i64::MAX];
const REALS: [f64; 10] = [0.0, -0.0, 1.0, 0.1, -2.5, 3e9, -1e19, 1e-42, f64::INFINITY, f64::NAN];

impl Body<'_> {
    fn known(&mut self, is_suitable: impl Fn(&str) -> bool) -> Option<String> {
        let suitable: Vec<_> = self.variables.iter().filter(|(_, ty)| is_suitable(ty)).collect();
        // Half of the time the latest, so that results feed each other.
        let chosen = if self.rng.bool() { suitable.last() } else { self.rng.choice(&suitable) };
        chosen.map(|(name, _)| name.clone())
    }

    fn declare(&mut self, ty: &str) -> String {
        let name = self.private(ty);
        self.variables.push((name.clone(), ty.into()));
        name
    }

    /// A variable that can take a `ty`.
    pub fn target(&mut self, ty: &str) -> String {
        let plan = self.plan;
        let known = self.known(|to| plan.fits(ty, to)).filter(|name| name != "this" || self.chance(4));
        known.filter(|_| !self.chance(3)).unwrap_or_else(|| self.declare(ty))
    }

    /// A variable that holds a `ty`.
    pub fn source(&mut self, ty: &str) -> String {
        let plan = self.plan;
        // The verifier lets anything pass for an interface.
        let is_lax = plan.is_interface(ty) && self.chance(20);
        let known = self.known(|from| plan.fits(from, ty) || (is_lax && is_reference(from)));
        known.filter(|_| !self.chance(8)).unwrap_or_else(|| {
            let name = self.declare(ty);
            if !self.chance(16) {
                self.make(&name, ty);
            }
            name
        })
    }

    /// The same, but seldom null.
    pub fn object(&mut self, ty: &str) -> String {
        let name = self.source(ty);
        let declared = self.variables.iter().find(|(it, _)| *it == name).map(|(_, ty)| ty.clone());
        if name != "this" && !self.chance(3) {
            let ready = self.name("ready");
            emit!(self, "if.ne {name}, null, {ready}");
            self.make(&name, &declared.expect("it was just chosen"));
            self.place(&ready);
        }
        name
    }

    /// A variable or an immediate.
    pub fn value(&mut self, ty: &str) -> String {
        match is_reference(ty) {
            true if self.chance(12) => "null".into(),
            false if self.chance(3) => self.int().to_string(),
            _ => self.source(ty),
        }
    }

    fn int(&mut self) -> i32 {
        match self.rng.u8(..4) {
            0 => self.rng.i32(..),
            1 => self.rng.i32(-3..8),
            _ => *pick(self.rng, &INTS),
        }
    }

    /// Gives a variable a constant or a new object.
    pub fn make(&mut self, name: &str, ty: &str) {
        let plan = self.plan;
        let real = if self.rng.bool() { *pick(self.rng, &REALS) } else { self.rng.f64() * 200.0 - 100.0 };
        let long = if self.rng.bool() { *pick(self.rng, &LONGS) } else { self.rng.i64(..) };
        match ty {
            "long" => emit!(self, "const {name}, {long}L"),
            "float" => emit!(self, "const {name}, float({:#x})", (real as f32).to_bits()),
            "double" => emit!(self, "const {name}, double({:#x})", real.to_bits()),
            "String" => emit!(self, "string {name}, \"{}\"", pick(self.rng, &["", "a", "é", "\\u20ac"])),
            _ if !is_reference(ty) => emit!(self, "const {name}, {}", self.int()),
            _ if ty.ends_with("[]") || (ty == "Object" && self.chance(3)) => {
                let arrays = plan.references.iter().filter(|it| plan.fits(it, ty));
                let elements: Vec<_> = arrays.filter_map(|it| it.strip_suffix("[]")).collect();
                let element = self.rng.choice(elements).or(ty.strip_suffix("[]")).unwrap_or("int");
                let length = if self.chance(30) { self.rng.i8(-1..2) } else { self.rng.i8(4..7) };
                emit!(self, "newarray {name}, {element}, {length}");
            }
            _ => {
                let classes =
                    plan.classes.iter().filter(|it| it.keyword == "class" && plan.fits(&it.name, ty));
                match self.rng.choice(classes.collect::<Vec<_>>()) {
                    Some(class) => emit!(self, "new {name}, {}", class.name),
                    None => emit!(self, "move {name}, null"),
                }
            }
        }
    }
}
