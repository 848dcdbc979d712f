//! Flat arrays: an array of structs or enums that hold only numbers keeps their fields in its own
//! buffer, and the bytes of a text that are only read take a byte each.
//!
//! ```text
//! p = load[] points, i         j = mul i, 2
//!                         =>   x = load[] points, j
//!                              y = load[] points, j + 1
//!                              p = new Point x, y
//! ```
//!
//! Scalar replacement then removes the records, so an element is never allocated, counted or freed.
//! To the runtime a flat array is one of integers. So an array is flat only if no code outside the
//! unit can look at its elements, which [`flows`] finds out. MLton's "deep flattening" is the same idea.

mod flows;
mod rewrite;
mod row;

use cranelift_entity::SecondaryMap;
use foldhash::HashMap;
use ribo_library::Library;
use ribo_runtime::Result;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::Var;
use ribo_runtime::value::Kind;

use self::flows::{Flows, Makers};
use self::row::Row;
use crate::mir::{FunctionId, Op, Unit};
use crate::shape::{Shape, Shapes};

/// The shape of the elements of each variable that is an array.
pub(super) type Elements = SecondaryMap<Var, Option<Shape>>;

pub(super) fn run(
    unit: &mut Unit,
    shapes: &mut Shapes,
    elements: &SecondaryMap<FunctionId, Elements>,
) -> Result<()> {
    let functions = unit.bottom_up();
    let arrays = |id: FunctionId| elements[id].iter().filter_map(|(var, &it)| Some((var, it?)));
    let mut rows = HashMap::<Shape, Option<Row>>::default();
    for (_, element) in functions.iter().flat_map(|&id| arrays(id)) {
        rows.entry(element).or_insert_with(|| Row::of(shapes, &mut unit.tables, element));
    }
    let has_bytes = |&id: &FunctionId| {
        let bytes = Operation::Library(Library::TextBytes);
        unit.functions[id]
            .insts()
            .any(|it| matches!(&it.op, Op::Runtime { operation, .. } if **operation == bytes))
    };
    if rows.values().all(Option::is_none) && !functions.iter().any(has_bytes) {
        return Ok(());
    }

    let (mut flows, mut joined) = (Flows::new(unit, &functions, elements)?, HashMap::default());
    for &id in &functions {
        for (var, element) in arrays(id) {
            let Some((class, _)) = flows.private_class(id, var) else { continue };
            let known = joined.entry(class).or_insert(element);
            let may_be_flat = *known == element || rows[&element].is_some();
            *known = if may_be_flat { shapes.join(*known, element) } else { Shape::ANY };
        }
    }
    for &id in &functions {
        let mut own = HashMap::default();
        for (var, _) in arrays(id) {
            let Some((class, makers)) = flows.private_class(id, var) else { continue };
            let element = joined[&class];
            let row = match makers {
                Makers { boxing: true, .. } => None,
                Makers { bytes: true, other: false, .. } if element == Shape::of(Kind::Int) => {
                    Some(Row::Byte)
                }
                _ => rows
                    .entry(element)
                    .or_insert_with(|| Row::of(shapes, &mut unit.tables, element))
                    .clone(),
            };
            let row = row.filter(|row| !makers.shifting || row.is_narrow());
            own.extend(row.map(|row| (var, row)));
        }
        if !own.is_empty() {
            rewrite::run(&mut unit.functions[id], &own);
        }
    }
    Ok(())
}
