//! Flat arrays: an array of small structs or enums keeps their fields in its own buffer, as a dict does
//! those of its keys. A variant without fields takes a byte, as does a byte of a text that is only read.
//!
//! ```text
//! p = load[] points, i         j = mul i, 2
//!                         =>   x = load[] points, j
//!                              y = load[] points, j + 1
//!                              p = new Point x, y
//! ```
//!
//! Scalar replacement then removes the records, so an element is never allocated, counted or freed.
//! The runtime can only copy and free such an array. So an array is flat only if no code outside the
//! unit can look at its elements, which [`flows`] finds out. MLton's "deep flattening" is the same idea.

mod flows;
mod plan;
mod rewrite;
mod row;

use cranelift_entity::SecondaryMap;
use foldhash::HashMap;
use ribo_library::Library;
use ribo_runtime::Result;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::Var;

use self::flows::Flows;
use self::plan::{fit, row_of};
use self::row::Row;
use crate::mir::{FunctionId, Op, Unit};
use crate::shape::{Shape, Shapes};

/// The shape of the elements of each variable that is an array, and of the keys that each dict is given.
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
        rows.entry(element).or_insert_with(|| row_of(shapes, &mut unit.tables, element));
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
            let row =
                rows.entry(element).or_insert_with(|| row_of(shapes, &mut unit.tables, element));
            own.extend(fit(shapes, makers, element, row.clone()).map(|row| (var, row)));
        }
        if !own.is_empty() {
            rewrite::run(&mut unit.functions[id], &own);
        }
    }
    Ok(())
}
