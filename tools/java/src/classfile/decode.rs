//! A `Code` attribute to stack code. Stack maps are not read, so class files of any age will do.

use anyhow::{Context, Result, bail, ensure};
use bytecode::{BinaryOp, Condition, Literal, NanOrder, Type};
use noak::reader::attributes::{ArrayType, RawInstruction};
use noak::reader::{Attribute, AttributeContent};

use super::descriptor;
use super::op::LocalName;
use super::pool::Pool;
use super::{Body, Catch, Constant, Invoke, Op, subroutines};

pub(super) fn body<'a>(pool: &Pool<'a>, attribute: &Attribute<'a>) -> Result<Body<'a>> {
    let AttributeContent::Code(code) = attribute.read_content(pool.raw())? else { bail!("it has no code") };
    let raw: Vec<_> = code.raw_instructions().collect::<Result<_, _>>()?;
    let offsets: Vec<i64> = raw.iter().map(|(offset, _)| offset.as_u32().into()).collect();
    let at_or_after = |offset: u32| offsets.partition_point(|&start| start < offset.into());
    let exactly_at = |offset: i64| {
        offsets.binary_search(&offset).ok().with_context(|| format!("no instruction starts at byte {offset}"))
    };
    let ops = raw.into_iter().zip(&offsets).map(|((_, instruction), &offset)| {
        decode(pool, instruction, |distance| exactly_at(offset + i64::from(distance)))
    });
    let mut body = Body::of(ops.collect::<Result<Vec<_>>>()?);
    for handler in code.exception_handlers() {
        body.catches.push(Catch {
            start: at_or_after(handler.start().as_u32()),
            end: at_or_after(handler.end().as_u32()),
            target: exactly_at(handler.handler().as_u32().into())?,
            class: handler.catch_type().map_or(Ok(descriptor::THROWABLE_CLASS), |class| pool.class(class))?,
        });
    }
    for attribute in code.attributes() {
        let attribute = attribute?;
        // Read by hand, because noak 0.7 takes each offset for four bytes rather than two.
        let words = attribute.content().get(2..).unwrap_or_default().as_chunks().0;
        match pool.text(attribute.name())? {
            "LineNumberTable" => {
                for [start, number] in words.as_chunks().0.iter().map(|row| row.map(u16::from_be_bytes)) {
                    if let Some(line) = body.lines.get_mut(at_or_after(start.into())) {
                        *line = number.into();
                    }
                }
            }
            "LocalVariableTable" => {
                for [start, length, name, _, local] in
                    words.as_chunks().0.iter().map(|row| row.map(u16::from_be_bytes))
                {
                    let [start, end] =
                        [0, length].map(|offset| at_or_after(u32::from(start) + u32::from(offset)));
                    body.names.extend(pool.text_at(name).ok().map(|name| LocalName {
                        start,
                        end,
                        local,
                        name,
                    }));
                }
            }
            _ => {}
        }
    }
    for index in 1..body.lines.len() {
        if body.lines[index] == 0 {
            body.lines[index] = body.lines[index - 1];
        }
    }
    ensure!(!body.ops.is_empty(), "its code is empty");
    subroutines::inline(pool.arena, body)
}

fn decode<'a>(
    pool: &Pool<'a>,
    instruction: RawInstruction<'a>,
    target: impl Fn(i32) -> Result<usize>,
) -> Result<Op<'a>> {
    use RawInstruction as R;
    let number = |literal| Op::Push(Constant::Number(literal));
    let float = |value: f32| number(Literal::Float(value.to_bits()));
    let double = |value: f64| number(Literal::Double(value.to_bits()));
    let switch = |cases: &mut dyn Iterator<Item = (i32, i32)>, default| -> Result<Op<'a>> {
        let cases: Vec<_> = cases.map(|(key, offset)| Ok((key, target(offset)?))).collect::<Result<_>>()?;
        Ok(Op::Switch(pool.arena.alloc_slice_copy(&cases), target(default)?))
    };
    Ok(match instruction {
        R::Nop => Op::Nop,
        R::AConstNull => Op::Push(Constant::Null),
        R::IConstM1 => Op::int(-1),
        R::IConst0 => Op::int(0),
        R::IConst1 => Op::int(1),
        R::IConst2 => Op::int(2),
        R::IConst3 => Op::int(3),
        R::IConst4 => Op::int(4),
        R::IConst5 => Op::int(5),
        R::BIPush { value } => Op::int(value.into()),
        R::SIPush { value } => Op::int(value.into()),
        R::LConst0 => number(Literal::Long(0)),
        R::LConst1 => number(Literal::Long(1)),
        R::FConst0 => float(0.0),
        R::FConst1 => float(1.0),
        R::FConst2 => float(2.0),
        R::DConst0 => double(0.0),
        R::DConst1 => double(1.0),
        R::LdC { index } | R::LdCW { index } | R::LdC2W { index } => Op::Push(pool.constant(index.as_u16())?),

        R::Pop => Op::Pop(1),
        R::Pop2 => Op::Pop(2),
        R::Dup => Op::Duplicate { words: 1, under: 0 },
        R::DupX1 => Op::Duplicate { words: 1, under: 1 },
        R::DupX2 => Op::Duplicate { words: 1, under: 2 },
        R::Dup2 => Op::Duplicate { words: 2, under: 0 },
        R::Dup2X1 => Op::Duplicate { words: 2, under: 1 },
        R::Dup2X2 => Op::Duplicate { words: 2, under: 2 },
        R::Swap => Op::Swap,

        R::IInc { index, value } => Op::Increment(index.into(), value.into()),
        R::IIncW { index, value } => Op::Increment(index, value.into()),
        R::ALoad0 | R::ILoad0 | R::LLoad0 | R::FLoad0 | R::DLoad0 => Op::Load(0),
        R::ALoad1 | R::ILoad1 | R::LLoad1 | R::FLoad1 | R::DLoad1 => Op::Load(1),
        R::ALoad2 | R::ILoad2 | R::LLoad2 | R::FLoad2 | R::DLoad2 => Op::Load(2),
        R::ALoad3 | R::ILoad3 | R::LLoad3 | R::FLoad3 | R::DLoad3 => Op::Load(3),
        R::ALoad { index }
        | R::ILoad { index }
        | R::LLoad { index }
        | R::FLoad { index }
        | R::DLoad { index } => Op::Load(index.into()),
        R::ALoadW { index }
        | R::ILoadW { index }
        | R::LLoadW { index }
        | R::FLoadW { index }
        | R::DLoadW { index } => Op::Load(index),
        R::AStore0 | R::IStore0 | R::LStore0 | R::FStore0 | R::DStore0 => Op::Store(0),
        R::AStore1 | R::IStore1 | R::LStore1 | R::FStore1 | R::DStore1 => Op::Store(1),
        R::AStore2 | R::IStore2 | R::LStore2 | R::FStore2 | R::DStore2 => Op::Store(2),
        R::AStore3 | R::IStore3 | R::LStore3 | R::FStore3 | R::DStore3 => Op::Store(3),
        R::AStore { index }
        | R::IStore { index }
        | R::LStore { index }
        | R::FStore { index }
        | R::DStore { index } => Op::Store(index.into()),
        R::AStoreW { index }
        | R::IStoreW { index }
        | R::LStoreW { index }
        | R::FStoreW { index }
        | R::DStoreW { index } => Op::Store(index),
        R::AALoad => Op::LoadElement(descriptor::OBJECTS),
        R::BALoad => Op::LoadElement("[B"),
        R::CALoad => Op::LoadElement("[C"),
        R::SALoad => Op::LoadElement("[S"),
        R::IALoad => Op::LoadElement("[I"),
        R::LALoad => Op::LoadElement("[J"),
        R::FALoad => Op::LoadElement("[F"),
        R::DALoad => Op::LoadElement("[D"),
        R::AAStore => Op::StoreElement(descriptor::OBJECTS),
        R::BAStore => Op::StoreElement("[B"),
        R::CAStore => Op::StoreElement("[C"),
        R::SAStore => Op::StoreElement("[S"),
        R::IAStore => Op::StoreElement("[I"),
        R::LAStore => Op::StoreElement("[J"),
        R::FAStore => Op::StoreElement("[F"),
        R::DAStore => Op::StoreElement("[D"),

        R::IAdd | R::LAdd | R::FAdd | R::DAdd => Op::Binary(BinaryOp::Add),
        R::ISub | R::LSub | R::FSub | R::DSub => Op::Binary(BinaryOp::Sub),
        R::IMul | R::LMul | R::FMul | R::DMul => Op::Binary(BinaryOp::Mul),
        R::IDiv | R::LDiv | R::FDiv | R::DDiv => Op::Binary(BinaryOp::Div),
        R::IRem | R::LRem | R::FRem | R::DRem => Op::Binary(BinaryOp::Rem),
        R::IAnd | R::LAnd => Op::Binary(BinaryOp::And),
        R::IOr | R::LOr => Op::Binary(BinaryOp::Or),
        R::IXor | R::LXor => Op::Binary(BinaryOp::Xor),
        R::IShL | R::LShL => Op::Binary(BinaryOp::Shl),
        R::IShR | R::LShR => Op::Binary(BinaryOp::Shr),
        R::IUShR | R::LUShR => Op::Binary(BinaryOp::Ushr),
        R::L2I | R::F2I | R::D2I => Op::Convert(Type::INT),
        R::I2L | R::F2L | R::D2L => Op::Convert(Type::LONG),
        R::I2F | R::L2F | R::D2F => Op::Convert(Type::FLOAT),
        R::I2D | R::L2D | R::F2D => Op::Convert(Type::DOUBLE),
        R::I2B => Op::Narrow(Type::BYTE),
        R::I2C => Op::Narrow(Type::CHAR),
        R::I2S => Op::Narrow(Type::SHORT),

        R::IfICmpEq { offset } | R::IfACmpEq { offset } => Op::If(Condition::Eq, target(offset.into())?),
        R::IfEq { offset } | R::IfNull { offset } => Op::IfZero(Condition::Eq, target(offset.into())?),
        R::IfICmpNe { offset } | R::IfACmpNe { offset } => Op::If(Condition::Ne, target(offset.into())?),
        R::IfNe { offset } | R::IfNonNull { offset } => Op::IfZero(Condition::Ne, target(offset.into())?),
        R::IfICmpLt { offset } => Op::If(Condition::Lt, target(offset.into())?),
        R::IfLt { offset } => Op::IfZero(Condition::Lt, target(offset.into())?),
        R::IfICmpLe { offset } => Op::If(Condition::Le, target(offset.into())?),
        R::IfLe { offset } => Op::IfZero(Condition::Le, target(offset.into())?),
        R::IfICmpGt { offset } => Op::If(Condition::Gt, target(offset.into())?),
        R::IfGt { offset } => Op::IfZero(Condition::Gt, target(offset.into())?),
        R::IfICmpGe { offset } => Op::If(Condition::Ge, target(offset.into())?),
        R::IfGe { offset } => Op::IfZero(Condition::Ge, target(offset.into())?),
        R::Goto { offset } => Op::Jump(target(offset.into())?),
        R::GotoW { offset } => Op::Jump(target(offset)?),
        R::JSr { offset } => Op::Subroutine(target(offset.into())?),
        R::JSrW { offset } => Op::Subroutine(target(offset)?),
        R::Ret { index } => Op::ReturnFromSubroutine(index.into()),
        R::RetW { index } => Op::ReturnFromSubroutine(index),
        R::LookupSwitch(table) => {
            switch(&mut table.pairs().map(|pair| (pair.key(), pair.offset())), table.default_offset())?
        }
        R::TableSwitch(table) => {
            // Counting the keys here keeps the reader from running past a table that ends at `i32::MAX`.
            let offsets = table.pairs().map(|pair| pair.offset());
            switch(&mut (table.low()..=table.high()).zip(offsets), table.default_offset())?
        }
        R::Return => Op::Return,
        R::AReturn | R::IReturn | R::LReturn | R::FReturn | R::DReturn => Op::ReturnValue,
        R::AThrow => Op::Throw,

        R::INeg | R::LNeg | R::FNeg | R::DNeg => Op::Negate,
        R::LCmp | R::FCmpL | R::DCmpL => Op::Compare(NanOrder::Less),
        R::FCmpG | R::DCmpG => Op::Compare(NanOrder::Greater),

        R::InvokeStatic { index } => Op::Invoke(Invoke::Static, pool.member(index.as_u16())?),
        R::InvokeSpecial { index } => Op::Invoke(Invoke::Special, pool.member(index.as_u16())?),
        R::InvokeVirtual { index } => Op::Invoke(Invoke::Virtual, pool.member(index.as_u16())?),
        R::InvokeInterface { index, .. } => Op::Invoke(Invoke::Virtual, pool.member(index.as_u16())?),
        R::InvokeDynamic { index } => match pool.constant(index.as_u16())? {
            Constant::Dynamic(site) => Op::InvokeDynamic(site),
            _ => bail!("constant {} is not a call site", index.as_u16()),
        },

        R::New { index } => Op::New(pool.class(index)?),
        R::GetField { index } => Op::Get(pool.member(index.as_u16())?),
        R::PutField { index } => Op::Put(pool.member(index.as_u16())?),
        R::GetStatic { index } => Op::GetStatic(pool.member(index.as_u16())?),
        R::PutStatic { index } => Op::PutStatic(pool.member(index.as_u16())?),
        R::CheckCast { index } => Op::Cast(pool.class_descriptor(index)?),
        R::InstanceOf { index } => Op::InstanceOf(pool.class_descriptor(index)?),
        R::MonitorEnter => Op::Lock,
        R::MonitorExit => Op::Unlock,

        R::ArrayLength => Op::Length,
        R::NewArray { atype } => Op::NewArray(primitive_array(atype), 1),
        R::ANewArray { index } => {
            Op::NewArray(pool.arena.alloc_str(&["[", pool.class_descriptor(index)?].concat()), 1)
        }
        R::MultiANewArray { index, dimensions } => Op::NewArray(pool.class_descriptor(index)?, dimensions),
    })
}

fn primitive_array(element: ArrayType) -> &'static str {
    match element {
        ArrayType::Boolean => "[Z",
        ArrayType::Byte => "[B",
        ArrayType::Char => "[C",
        ArrayType::Short => "[S",
        ArrayType::Int => "[I",
        ArrayType::Long => "[J",
        ArrayType::Float => "[F",
        ArrayType::Double => "[D",
    }
}
