//! Allocation, fields, elements and type tests, laid out as [`gc::compiled`] describes.

use bytecode::{Base, ClassId, Kind, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use gc::compiled::{ARRAY_LENGTH_OFFSET, CURSOR, LIMIT, REFERENCE_SHIFT, SHAPE_SHIFT, YOUNG_START};
use smallvec::smallvec;

use super::generator::{Generator, TRUSTED, type_of};
use super::safepoints::{take_slow_path, throw_unless, with_slow_path};
use crate::ir::{Op, Operation, Place};
use crate::jit::abi::in_mutator;
use crate::jit::slow_paths::SlowPath;
use crate::program::{TypeId, width_of};

pub(super) fn address(generator: &mut Generator, object: clif::Value) -> clif::Value {
    let (base, distance) = (generator.base, generator.ins().ishl_imm_u(object, i64::from(REFERENCE_SHIFT)));
    generator.ins().iadd(base, distance)
}

/// As a word.
pub(super) fn type_id(generator: &mut Generator, object: clif::Value) -> clif::Value {
    let header = address(generator, object);
    if generator.program.types.count() <= 1 << 16 && SHAPE_SHIFT.is_multiple_of(8) {
        return generator.ins().uload16(I64, TRUSTED, header, SHAPE_SHIFT as i32 / 8);
    }
    let header = generator.ins().load(I64, TRUSTED, header, 0);
    generator.ins().ushr_imm_u(header, i64::from(SHAPE_SHIFT))
}

pub(super) fn length(generator: &mut Generator, array: clif::Value) -> clif::Value {
    let array = address(generator, array);
    generator.ins().load(I32, TRUSTED, array, ARRAY_LENGTH_OFFSET as i32)
}

/// The entry of a table at an address. Entries are `1 << shift` bytes long.
pub(super) fn entry_of(
    generator: &mut Generator,
    table: clif::Value,
    index: clif::Value,
    shift: u32,
) -> clif::Value {
    let distance = if shift == 0 { index } else { generator.ins().ishl_imm_u(index, i64::from(shift)) };
    generator.ins().iadd(table, distance)
}

fn is_in_set(generator: &mut Generator, words: clif::Value, id: clif::Value) -> clif::Value {
    let index = generator.ins().ushr_imm_u(id, 6);
    let word = entry_of(generator, words, index, 3);
    let word = generator.ins().load(I64, TRUSTED, word, 0);
    let bit = generator.ins().ushr(word, id);
    let bit = generator.ins().band_imm_u(bit, 1);
    generator.ins().icmp_imm_u(IntCC::NotEqual, bit, 0)
}

/// For an object that is not null.
pub(super) fn is_instance(generator: &mut Generator, object: clif::Value, ty: TypeId) -> clif::Value {
    let (types, id) = (&generator.program.types, type_id(generator, object));
    let range = types.subtype_range(ty).or_else(|| {
        let (first, last, count) = types
            .subtypes(ty)
            .ids()
            .fold((u32::MAX, 0, 0), |(first, _, count), id| (first.min(id.0), id.0, count + 1));
        (last + 1 - first == count).then_some(first..last + 1)
    });
    match range {
        Some(range) if range.len() == 1 => {
            generator.ins().icmp_imm_u(IntCC::Equal, id, i64::from(range.start))
        }
        Some(range) => {
            let position = generator.ins().iadd_imm_s(id, -i64::from(range.start));
            generator.ins().icmp_imm_u(IntCC::UnsignedLessThan, position, range.len() as i64)
        }
        None => {
            let words = generator.address_of(types.subtypes(ty).words().as_ptr());
            is_in_set(generator, words, id)
        }
    }
}

pub(super) fn instance_of(
    generator: &mut Generator,
    object: clif::Value,
    ty: TypeId,
    nullable: bool,
) -> clif::Value {
    let (null, done) = (nullable.then(|| generator.new_block(false)), generator.new_block(false));
    if let Some(null) = null {
        generator.continue_if(object, true, null);
        generator.aside(null, false, |generator| {
            let zero = generator.ins().iconst(I32, 0);
            generator.jump(done, &[zero]);
        });
    }
    let passes = is_instance(generator, object, ty);
    let passes = generator.ins().uextend(I32, passes);
    generator.jump(done, &[passes]);
    generator.go_to(done);
    generator.add_parameter(done, I32)
}

pub(super) fn check_type(
    generator: &mut Generator,
    object: clif::Value,
    ty: TypeId,
    nullable: bool,
    path: SlowPath,
) {
    let done = generator.new_block(false);
    if nullable {
        generator.continue_if(object, true, done);
    }
    let passes = is_instance(generator, object, ty);
    throw_unless(generator, passes, path, |generator| smallvec![object, generator.word(ty.0.into())]);
    generator.jump(done, &[]);
    generator.go_to(done);
}

/// An array is usually of just its declared type. Otherwise its own set of types that it can hold decides.
pub(super) fn check_store(
    generator: &mut Generator,
    operation: &Operation,
    [array, value]: [clif::Value; 2],
) {
    let (program, graph) = (generator.program, generator.graph);
    let [declared, stored] = [0, 1].map(|at| graph[operation.operands[at]].ty);
    let accepts = |element: Type| {
        let class = element.as_class().filter(|&class| !program.hierarchy.is_interface(class));
        class.is_some() && program.hierarchy.is_assignable(stored, element)
    };
    let usual = program.types.find(declared).filter(|_| declared.element().is_some_and(accepts));
    let usual = usual.or(program.types.array_of(TypeId::OBJECT)).unwrap_or(TypeId::OBJECT);
    let fast = |generator: &mut Generator, detour| {
        let (done, id) = (generator.new_block(false), type_id(generator, array));
        let is_usual = generator.ins().icmp_imm_u(IntCC::Equal, id, i64::from(usual.0));
        generator.continue_if(is_usual, false, done);
        generator.continue_if(value, true, done);
        let table = generator.address_of(program.types.storable().as_ptr());
        let words = entry_of(generator, table, id, 3);
        let words = generator.ins().load(I64, TRUSTED, words, 0);
        generator.continue_if(words, true, detour);
        let id = type_id(generator, value);
        let fits = is_in_set(generator, words, id);
        generator.ins().brif(fits, done, &[], detour, &[]);
        generator.go_to(done);
        None
    };
    with_slow_path(generator, fast, |generator| {
        take_slow_path(generator, SlowPath::CheckStore, &[array, value], &[])
    });
}

/// Bumps the TLAB's pointer by `size`, and writes the header and any length.
fn allocate(
    generator: &mut Generator,
    ty: TypeId,
    size: clif::Value,
    length: Option<clif::Value>,
    detour: clif::Block,
) -> clif::Value {
    let (base, thread) = (generator.base, generator.thread());
    let start = generator.ins().load(I64, TRUSTED, thread, in_mutator(CURSOR));
    let end = generator.ins().iadd(start, size);
    let limit = generator.ins().load(I64, TRUSTED, thread, in_mutator(LIMIT));
    let fits = generator.ins().icmp(IntCC::UnsignedLessThanOrEqual, end, limit);
    generator.continue_if(fits, true, detour);
    generator.ins().store(TRUSTED, end, thread, in_mutator(CURSOR));
    let (header, object) =
        (generator.word(gc::compiled::header(ty.shape())), generator.ins().iadd(base, start));
    generator.ins().store(TRUSTED, header, object, 0);
    length.map(|length| generator.ins().store(TRUSTED, length, object, ARRAY_LENGTH_OFFSET as i32));
    generator.ins().ushr_imm_u(start, i64::from(REFERENCE_SHIFT))
}

pub(super) fn new_object(generator: &mut Generator, class: ClassId) -> Option<clif::Value> {
    let (ty, size) = (generator.program.types.of_class(class), generator.program.layout.instance_size(class));
    let fast = |generator: &mut Generator, detour| {
        let size = generator.word(size.0 as u64);
        Some(allocate(generator, ty, size, None, detour))
    };
    with_slow_path(generator, fast, |generator| {
        let ty = generator.word(ty.0.into());
        take_slow_path(generator, SlowPath::New, &[ty], &[])
    })
}

/// A negative length is taken as a huge one, which is more than any TLAB has zeroed.
pub(super) fn new_array(generator: &mut Generator, ty: TypeId, length: clif::Value) -> Option<clif::Value> {
    let element = generator.program.layout.elements[ty.index()].expect("it is an array's type");
    let fast = |generator: &mut Generator, detour| {
        let count = generator.ins().uextend(I64, length);
        let bytes = generator.ins().ishl_imm_u(count, i64::from(element.size().0.ilog2()));
        let size = generator.ins().iadd_imm_u(bytes, element.elements_offset() as i64 + 7);
        let size = generator.ins().band_imm_s(size, !7);
        Some(allocate(generator, ty, size, Some(length), detour))
    };
    with_slow_path(generator, fast, |generator| {
        let ty = generator.word(ty.0.into());
        take_slow_path(generator, SlowPath::NewArray, &[ty, length], &[])
    })
}

/// A load, a store or an exchange.
pub(super) fn access(
    generator: &mut Generator,
    operation: &Operation,
    place: Place,
    operands: &[clif::Value],
) -> Option<clif::Value> {
    let program = generator.program;
    let (start, offset, ty) = match place {
        Place::Static(field) => {
            (generator.address_of(generator.state.static_field(field)), 0, program.module.field(field).ty)
        }
        Place::Field(field) => (
            address(generator, operands[0]),
            program.layout.offset(field).0 as i32,
            program.module.field(field).ty,
        ),
        Place::Element(ty) => {
            let (array, index) = (address(generator, operands[0]), generator.ins().uextend(I64, operands[1]));
            let (first, size) = (width_of(ty).elements_offset() as i32, width_of(ty).size().0 as i32);
            match generator.graph.integer(operation.operands[1]) {
                Some(index @ 0..0x1_0000) => (array, first + index as i32 * size, ty),
                _ => (entry_of(generator, array, index, size.ilog2()), first, ty),
            }
        }
        Place::Local(_) => unreachable!("a method with locals is not compiled"),
    };
    let is_static = matches!(place, Place::Static(_));
    let stored = if is_static { I64 } else { [I8, I16, I32, I64][width_of(ty).size().0.ilog2() as usize] };
    let mut cut = |value| {
        let word = generator.encode(value);
        if stored == I64 { word } else { generator.ins().ireduce(stored, word) }
    };
    let result = match (operation.op, &operands[place.operand_count()..]) {
        (Op::Store(_), &[value]) => {
            let is_whole = !is_static && !ty.is_reference() && stored.bits() >= 32;
            let value = if is_whole {
                value
            } else if is_static || ty.is_reference() {
                cut(value)
            } else {
                generator.ins().ireduce(stored, value)
            };
            generator.ins().store(TRUSTED, value, start, offset);
            None
        }
        (_, &[expected, value]) => {
            let [expected, value] = [expected, value].map(cut);
            let address = generator.ins().iadd_imm_s(start, i64::from(offset));
            let held = generator.ins().atomic_cas(TRUSTED, address, expected, value);
            let is_signed = stored.bits() < 32 && ty.base != Base::Char;
            let word = if is_signed { generator.ins().sextend(I64, held) } else { generator.encode(held) };
            Some(generator.decode(word, ty.kind()))
        }
        _ => return Some(load(generator, ty, start, offset)),
    };
    let (value, is_constant) =
        (operands[operands.len() - 1], generator.graph[*operation.operands.last()?].constant.is_some());
    if ty.is_reference() && !is_static && !is_constant {
        write_barrier(generator, operands[0], value, start, offset);
    }
    result
}

fn load(generator: &mut Generator, ty: Type, start: clif::Value, offset: i32) -> clif::Value {
    match (ty.kind(), ty.base) {
        (Kind::Reference, _) => generator.ins().uload32(TRUSTED, start, offset),
        (_, Base::Boolean | Base::Byte) => generator.ins().sload8(I32, TRUSTED, start, offset),
        (_, Base::Short) => generator.ins().sload16(I32, TRUSTED, start, offset),
        (_, Base::Char) => generator.ins().uload16(I32, TRUSTED, start, offset),
        (kind, _) => generator.ins().load(type_of(kind), TRUSTED, start, offset),
    }
}

fn write_barrier(
    generator: &mut Generator,
    holder: clif::Value,
    value: clif::Value,
    start: clif::Value,
    offset: i32,
) {
    let (old, remembering, done) =
        (generator.new_block(true), generator.new_block(true), generator.new_block(false));
    let young = generator.load_from_thread(in_mutator(YOUNG_START));
    let is_young = generator.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, holder, young);
    generator.ins().brif(is_young, done, &[], old, &[]);
    generator.go_to(old);
    let young = generator.load_from_thread(in_mutator(YOUNG_START));
    let is_young = generator.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, value, young);
    generator.ins().brif(is_young, remembering, &[], done, &[]);
    generator.go_to(remembering);
    let field = generator.ins().iadd_imm_s(start, i64::from(offset));
    generator.put_arguments(0, &[field]);
    let stub = generator.import_stub(generator.stubs.of(SlowPath::Remember), false);
    generator.ins().call(stub, &[]);
    generator.jump(done, &[]);
    generator.go_to(done);
}
