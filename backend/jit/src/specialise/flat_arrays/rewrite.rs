//! Turns the operations on flat arrays into operations on their words.

use foldhash::HashMap;
use ribo_library::Library;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::{Cfg, Var, Vars};
use ribo_runtime::value::Kind;
use ribo_runtime::value::object::Storage;

use super::row::Row;
use crate::mir::{FlatOp, Function, Inst, IntOp, Key, Op, Part, Sharing, Ty, Writer};

/// `rows` has the variables that are flat arrays, or dicts with flat keys.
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
                (Op::DictFind(_) | Op::DictPut { .. } | Op::Runtime { .. }, Some(row), _)
                    if write.function.ty(inst.args[0]) == Ty::Record =>
                {
                    use_key(&mut write, row, &mut inst)
                }
                (.., Some(row)) => make(&mut write, row, &mut inst),
                _ => {}
            }
            write.push(inst);
        }
    }
}

/// Changes an instruction on a dict, if it takes a key.
fn use_key(write: &mut Writer<'_>, row: &Row, inst: &mut Inst) {
    let (op, position) = match inst.op {
        // It has been given its fields already.
        Op::DictFind(Key::Integers(_)) => return inst.op = Op::DictFind(Key::Flat),
        Op::DictFind(_) => (Op::DictFind(Key::Flat), 1),
        Op::DictPut { value, .. } => (Op::DictPut { key: Key::Flat, value }, 2),
        Op::Runtime { ref operation, .. }
            if **operation == Operation::Library(Library::DictRemove) =>
        {
            (Op::Flat(FlatOp::RemoveKey), 1)
        }
        _ => return,
    };
    let words = row.words(write, inst.args.remove(position));
    inst.args.insert_many(position, words);
    inst.op = op;
}

/// Changes an instruction that gives a flat array, unless it only moves whole arrays.
fn make(write: &mut Writer<'_>, row: &Row, inst: &mut Inst) {
    let (args, storage) = (&inst.args[..], storage(row));
    let (op, args): (Op, Vars) = match &inst.op {
        Op::ArrayOf(_) => literal(write, row, args),
        Op::Update(_) => {
            let (indices, words) = (indices(write, row, args[1]), words(write, row, &args[2..]));
            let update = Op::update_elements(row.width());
            (update, [args[0]].into_iter().chain(indices).chain(words).collect())
        }
        Op::Push { .. } => {
            let (expected, words) = (scaled(write, row, args[1]), words(write, row, &args[2..]));
            let push = Op::Push { storage, sharing: Sharing::Unknown };
            (push, [args[0], expected].into_iter().chain(words).collect())
        }
        Op::Slice(_) => {
            let [from, to] = [args[1], args[2]].map(|end| scaled(write, row, end));
            (Op::Slice(storage), [args[0], from, to][..].into())
        }
        Op::Runtime { operation, is_total, .. } => match **operation {
            Operation::Library(Library::TextBytes) => (Op::Flat(FlatOp::Bytes), args.into()),
            Operation::ArrayOf => literal(write, row, args),
            Operation::Repeat => {
                let (operation, kinds) =
                    (Operation::Tile.into(), [Kind::Int, Kind::Array].map(Some).into());
                let tile = Op::Runtime { operation, kinds, is_total: *is_total };
                (tile, [args[0], array_of(write, row, args[1])][..].into())
            }
            Operation::Library(Library::ArrayInsert) => {
                let (at, added) = (scaled(write, row, args[1]), array_of(write, row, args[2]));
                (Op::Flat(FlatOp::Insert), [args[0], at, added][..].into())
            }
            Operation::Library(Library::ArrayRemove) => {
                let (at, count) =
                    (scaled(write, row, args[1]), write.function.int(row.width() as i64));
                (Op::Flat(FlatOp::Remove), [args[0], at, count][..].into())
            }
            _ => return,
        },
        _ => return,
    };
    (inst.op, inst.args) = (op, args);
}

fn storage(row: &Row) -> Storage {
    row.storage().expect("no row is chosen that cannot be stored")
}

fn len(write: &mut Writer<'_>, row: &Row, array: Var) -> Var {
    let words = write.value(Op::Len, &[array], Ty::Int);
    write.value(Op::Rows(row.width() as u8), &[words], Ty::Int)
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
    elements.iter().flat_map(|&element| row.words(write, element)).collect()
}

/// A long one starts as a short one, and has the rest pushed.
fn literal(write: &mut Writer<'_>, row: &Row, elements: &[Var]) -> (Op, Vars) {
    let (words, storage) = (words(write, row, elements), storage(row));
    if let Some(literal) = Op::array_of(storage, words.len()) {
        return (literal, words);
    }
    let (first, rest) = words.split_at(row.width());
    let start = [write.value(Op::ArrayOf(storage), first, Ty::Array), write.function.int(0)];
    (Op::Push { storage, sharing: Sharing::Unknown }, start.iter().chain(rest).copied().collect())
}

fn array_of(write: &mut Writer<'_>, row: &Row, element: Var) -> Var {
    let (op, words) = literal(write, row, &[element]);
    write.value(op, &words, Ty::Array)
}
