//! Flat arrays: an array of structs that hold only numbers keeps their fields in its own buffer.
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
use ribo_runtime::Result;
use ribo_runtime::ssa::Var;

use self::flows::Flows;
use self::row::Row;
use crate::mir::{FunctionId, Unit};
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
    if rows.values().all(Option::is_none) {
        return Ok(());
    }

    let (mut flows, mut joined) = (Flows::new(unit, &functions, elements)?, HashMap::default());
    for &id in &functions {
        for (var, element) in arrays(id) {
            let Some(class) = flows.private_class(id, var) else { continue };
            let known = joined.entry(class).or_insert(element);
            let may_be_flat = *known != Shape::ANY && rows[&element].is_some();
            *known = if may_be_flat { shapes.join(*known, element) } else { Shape::ANY };
        }
    }
    for &id in &functions {
        let mut own = HashMap::default();
        for (var, _) in arrays(id) {
            let Some(element) = flows.private_class(id, var).map(|it| joined[&it]) else {
                continue;
            };
            let row = rows.entry(element);
            let row = row.or_insert_with(|| Row::of(shapes, &mut unit.tables, element));
            own.extend(row.clone().map(|row| (var, row)));
        }
        if !own.is_empty() {
            rewrite::run(&mut unit.functions[id], &own);
        }
    }
    Ok(())
}
