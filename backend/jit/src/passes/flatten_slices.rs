//! Slice flattening: a parameter that is only read and sliced is passed as an array, a start and a
//! length. So a recursion over `[first, ..rest]` copies nothing.
//!
//! ```text
//! f(xs):                          f(xs, start, n):
//!   n = len xs                      x = load[] xs, start
//!   x = load[] xs, 0         =>     call(f) xs, start + 1, n - 1
//!   rest = slice xs, 1, n
//!   call(f) rest
//! ```
//!
//! The caller holds such a parameter until the call returns, so nothing lives longer than it did.

use cranelift_entity::SecondaryMap;
use foldhash::{HashMap, HashSet};
use ribo_library::Library;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::{Block, Cfg, Var, Vars};
use ribo_runtime::value::Kind;

use crate::mir::{Function, FunctionId, Inst, IntOp, Op, Part, Ty, Unit, Writer, is_cold};

/// Each round follows at least one more call or jump. The pass gives up after so many.
const MAX_ROUNDS: usize = 16;
const MAX_PARAMETERS: usize = 64;

type Place = (FunctionId, Var);

/// The variables that may stand for a part of an array.
type Views = HashSet<Place>;

/// Returns the functions that it changed.
pub fn run(unit: &mut Unit, functions: &[FunctionId]) -> HashSet<FunctionId> {
    let views = find(unit, functions).unwrap_or_default();
    if views.is_empty() {
        return HashSet::default();
    }
    let mut signatures = SecondaryMap::<FunctionId, Vec<usize>>::new();
    for &id in functions {
        signatures[id] = positions(&views, id, unit.functions[id].body.params());
    }
    let rewrite = |&id: &FunctionId| rewrite(&mut unit.functions[id], id, &views, &signatures);
    functions.iter().copied().filter(rewrite).collect()
}

fn find(unit: &Unit, functions: &[FunctionId]) -> Option<Views> {
    // An array, what it is passed for or sliced into, and whether that is by a call.
    let (mut flows, mut views) = (Vec::<(Place, Place, bool)>::new(), Views::default());
    let mut is_read_only = SecondaryMap::<FunctionId, SecondaryMap<Var, bool>>::new();
    let is_slice = |inst: &Inst| matches!(inst.op, Op::Slice(_));
    functions.iter().find(|&&id| unit.functions[id].insts().any(is_slice))?;
    for &id in functions {
        let (function, is_read_only) = (&unit.functions[id], &mut is_read_only[id]);
        let (body, cfg) = (&function.body, Cfg::new(&function.body));
        for &block in cfg.order() {
            let params = &body.blocks[block].params;
            params.iter().for_each(|&param| is_read_only[param] = params.len() <= MAX_PARAMETERS);
            let fails = is_cold(body, block) && body.blocks[block].targets.is_empty();
            for inst in &body.blocks[block].insts {
                let arrays = inst.args.iter().enumerate();
                for (index, &array) in arrays.filter(|&(_, &arg)| function.ty(arg) == Ty::Array) {
                    let (to, is_call) = match (&inst.op, inst.op.callee()) {
                        (_, Some(callee)) => {
                            ((callee, unit.functions[callee].body.params()[index]), true)
                        }
                        (Op::Jump, _) => {
                            ((id, body.blocks[body.blocks[block].targets[0]].params[index]), false)
                        }
                        (Op::Slice(_), _) => {
                            is_read_only[inst.results[0]] = true;
                            views.insert((id, inst.results[0]));
                            ((id, inst.results[0]), false)
                        }
                        (op, _) => {
                            is_read_only[array] &=
                                fails || matches!(op, Op::Len | Op::Load(Part::Element));
                            continue;
                        }
                    };
                    flows.push(((id, array), to, is_call));
                }
            }
        }
    }
    // What flows into a variable that is not only read is not either. Within a function the reverse
    // holds too, so that all of them come from parameters.
    settle(|| {
        let mut changed = false;
        for &(from, to, is_call) in &flows {
            if !(is_read_only[from.0][from.1] && is_read_only[to.0][to.1]) {
                for (id, var) in [from].into_iter().chain((!is_call).then_some(to)) {
                    changed |= std::mem::take(&mut is_read_only[id][var]);
                }
            }
        }
        changed
    })?;
    views.retain(|&(id, var)| is_read_only[id][var]);
    settle(|| {
        let spread =
            |(from, to, _): &&(Place, Place, bool)| views.contains(from) && views.insert(*to);
        flows.iter().filter(spread).count() > 0
    })?;
    Some(views)
}

/// Repeats `round` until it changes nothing.
fn settle(mut round: impl FnMut() -> bool) -> Option<()> {
    (0..MAX_ROUNDS).any(|_| !round()).then_some(())
}

/// Those of the views among `params`.
fn positions(views: &Views, id: FunctionId, params: &[Var]) -> Vec<usize> {
    (0..params.len()).filter(|&index| views.contains(&(id, params[index]))).collect()
}

/// An array, and the start and the length of a part of it.
#[derive(Clone, Copy)]
struct View(Var, Var, Var);

fn rewrite(
    function: &mut Function,
    id: FunctionId,
    views: &Views,
    signatures: &SecondaryMap<FunctionId, Vec<usize>>,
) -> bool {
    let (cfg, mut known) = (Cfg::new(&function.body), HashMap::<Var, View>::default());
    let (mut passed, mut changed) = (SecondaryMap::<Block, Vec<usize>>::new(), false);
    for &block in cfg.order() {
        passed[block] = positions(views, id, &function.body.blocks[block].params);
        for &index in &passed[block] {
            let array = function.body.blocks[block].params[index];
            let [start, len] = [(); 2].map(|()| function.param(block, Ty::Int));
            known.insert(array, View(array, start, len));
        }
    }
    for &block in cfg.order() {
        for mut inst in std::mem::take(&mut function.body.blocks[block].insts) {
            let expected = match (&inst.op, inst.op.callee()) {
                (_, Some(callee)) => &signatures[callee][..],
                (Op::Jump, _) => &passed[function.body.blocks[block].targets[0]],
                _ => &[],
            };
            let mut write = function.writer(block, inst.site);
            for &index in expected {
                let View(array, start, len) = view_of(&mut write, &known, inst.args[index]);
                inst.args[index] = array;
                inst.args.extend([start, len]);
                changed = true;
            }
            let subject = inst.args.first().and_then(|arg| known.get(arg)).copied();
            match (&inst.op, subject) {
                _ if !expected.is_empty() => {}
                (Op::Slice(_), _) if views.contains(&(id, inst.results[0])) => {
                    let View(array, start, _) = view_of(&mut write, &known, inst.args[0]);
                    let start = write.int(IntOp::Add, start, inst.args[1]);
                    let len = write.int(IntOp::Sub, inst.args[2], inst.args[1]);
                    known.insert(inst.results[0], View(array, start, len));
                    continue;
                }
                (Op::Len, Some(View(_, _, len))) => {
                    // The mask shows the range that a length has.
                    let mask = write.function.int(u32::MAX.into());
                    (inst.op, inst.args) = (Op::Int(IntOp::And), Vars::from_slice(&[len, mask]));
                }
                (Op::Load(Part::Element), Some(View(array, start, _))) => {
                    inst.args =
                        Vars::from_slice(&[array, write.int(IntOp::Add, start, inst.args[1])]);
                }
                // Only a failure needs the slice itself.
                _ => {
                    for arg in &mut inst.args {
                        if let Some(&View(array, start, len)) = known.get(arg) {
                            let end = write.int(IntOp::Add, start, len);
                            let slice = Op::Runtime {
                                operation: Operation::Library(Library::ArraySlice).into(),
                                kinds: [Kind::Array, Kind::Int, Kind::Int].map(Some).into(),
                                is_total: true,
                            };
                            *arg = write.value(slice, &[array, start, end], Ty::Array);
                        }
                    }
                }
            }
            write.push(inst);
        }
    }
    changed || !known.is_empty()
}

fn view_of(write: &mut Writer<'_>, known: &HashMap<Var, View>, array: Var) -> View {
    known.get(&array).copied().unwrap_or_else(|| {
        View(array, write.function.int(0), write.value(Op::Len, &[array], Ty::Int))
    })
}
