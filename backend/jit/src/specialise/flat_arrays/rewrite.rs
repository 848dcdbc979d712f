//! Turns the operations on flat arrays into operations on their words.

use foldhash::HashMap;
use ribo_library::Library;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::{Cfg, Var, Vars};
use ribo_runtime::value::Kind;

use super::row::Row;
use crate::mir::{Function, Inst, IntOp, Op, Part, Sharing, Ty, Writer};

/// `rows` has the variables that are flat arrays.
pub(super) fn run(function: &mut Function, rows: &HashMap<Var, Row>) {
    let mut renamed = HashMap::<Var, Var>::default();
    for &block in Cfg::new(&function.body).order() {
        for mut inst in std::mem::take(&mut function.body.blocks[block].insts) {
            inst.args.iter_mut().for_each(|arg| *arg = *renamed.get(arg).unwrap_or(arg));
            let mut write = function.writer(block, inst.site);
            let row_of = |vars: &[Var]| rows.get(vars.first()?);
            match (&inst.op, row_of(&inst.args), row_of(&inst.results)) {
                (Op::Len, Some(row), _) => {
                    renamed.insert(inst.results[0], len(&mut write, row, inst.args[0]));
                    continue;
                }
                (Op::Load(Part::Element), Some(row), _) => {
                    let indices = indices(&mut write, row, inst.args[1]);
                    let element = row.read(&mut write, inst.args[0], &indices);
                    renamed.insert(inst.results[0], element);
                    continue;
                }
                (.., Some(row)) => make(&mut write, row, &mut inst),
                _ => {}
            }
            write.push(inst);
        }
    }
}

/// Changes an instruction that gives a flat array, unless it only moves whole arrays.
fn make(write: &mut Writer<'_>, row: &Row, inst: &mut Inst) {
    use Kind::{Array, Int};
    let args = &inst.args[..];
    let (op, args): (Op, Vars) = match &inst.op {
        Op::ArrayOf(_) => literal(write, row, args),
        Op::Update(_) => {
            let (indices, words) = (indices(write, row, args[1]), words(write, row, &args[2..]));
            let update = Op::update_elements(row.width());
            (update, [args[0]].into_iter().chain(indices).chain(words).collect())
        }
        Op::Push { .. } => {
            let (expected, words) = (scaled(write, row, args[1]), words(write, row, &args[2..]));
            let push = Op::Push { kind: Int, sharing: Sharing::Unknown };
            (push, [args[0], expected].into_iter().chain(words).collect())
        }
        Op::Slice(_) => {
            let [from, to] = [args[1], args[2]].map(|end| scaled(write, row, end));
            (Op::Slice(Int), [args[0], from, to][..].into())
        }
        Op::Runtime { operation, is_total, .. } => match **operation {
            Operation::Library(Library::TextBytes) => {
                (total(Operation::NarrowBytes, &[Kind::Text]), args.into())
            }
            Operation::ArrayOf => literal(write, row, args),
            Operation::Repeat => {
                let (operation, kinds) = (Operation::Tile.into(), [Some(Int), Some(Array)].into());
                let tile = Op::Runtime { operation, kinds, is_total: *is_total };
                (tile, [args[0], array_of(write, row, args[1])][..].into())
            }
            Operation::Library(Library::ArrayInsert) => {
                let (at, added) = (scaled(write, row, args[1]), array_of(write, row, args[2]));
                (
                    total(Operation::InsertWords, &[Array, Int, Array]),
                    [args[0], at, added][..].into(),
                )
            }
            Operation::Library(Library::ArrayRemove) => {
                let (at, count) =
                    (scaled(write, row, args[1]), write.function.int(row.width() as i64));
                (total(Operation::RemoveWords, &[Array, Int, Int]), [args[0], at, count][..].into())
            }
            _ => return,
        },
        _ => return,
    };
    (inst.op, inst.args) = (op, args);
}

fn len(write: &mut Writer<'_>, row: &Row, array: Var) -> Var {
    let (words, width) = (write.value(Op::Len, &[array], Ty::Int), row.width() as u64);
    if width.is_power_of_two() {
        return write.int_with(IntOp::UShr, words, width.trailing_zeros().into());
    }
    // This is exact for a multiple of the width that has 32 bits.
    let product = write.int_with(IntOp::Mul, words, (1_u64 << 32).div_ceil(width) as i64);
    write.int_with(IntOp::UShr, product, 32)
}

fn scaled(write: &mut Writer<'_>, row: &Row, index: Var) -> Var {
    write.int_with(IntOp::Mul, index, row.width() as i64)
}

/// Those of the words of one element.
fn indices(write: &mut Writer<'_>, row: &Row, index: Var) -> Vars {
    let first = scaled(write, row, index);
    (0..row.width()).map(|word| write.int_with(IntOp::Add, first, word as i64)).collect()
}

fn words(write: &mut Writer<'_>, row: &Row, elements: &[Var]) -> Vars {
    elements.iter().flat_map(|&element| row.words(write, element, false)).collect()
}

fn literal(write: &mut Writer<'_>, row: &Row, elements: &[Var]) -> (Op, Vars) {
    let words = words(write, row, elements);
    let by_runtime = || total(Operation::ArrayOf, &vec![Kind::Int; words.len()]);
    (Op::array_of(Kind::Int, words.len()).unwrap_or_else(by_runtime), words)
}

fn array_of(write: &mut Writer<'_>, row: &Row, element: Var) -> Var {
    let (op, words) = literal(write, row, &[element]);
    write.value(op, &words, Ty::Array)
}

fn total(operation: Operation, kinds: &[Kind]) -> Op {
    let kinds = kinds.iter().copied().map(Some).collect();
    Op::Runtime { operation: operation.into(), kinds, is_total: true }
}
