//! Which elements gain by being flat, and the rows for them.

use ribo_runtime::value::{Family, Kind};

use super::flows::Makers;
use super::row::{Fields, Row};
use crate::mir::{Codes, Op, Tables, Ty};
use crate::shape::{Shape, Shapes, Variant};
use crate::specialise::records::record_type;

/// A larger element costs more to copy than a reference to it does to count.
const MAX_WORDS: usize = 8;
/// The most where words are wasted, as a small variant's are, or moved, as by an insertion.
const MAX_NARROW_WORDS: usize = 4;
/// The most values in an element's type, which also ends the walk of a recursive one.
const MAX_VALUES: usize = 40;

/// `None` unless such elements are records, and an array of them gains by being flat.
pub(super) fn row_of(shapes: &Shapes, tables: &mut Tables, element: Shape) -> Option<Row> {
    let mut planner = Planner { shapes, tables, values_left: MAX_VALUES };
    let is_entity = shapes.kind(element) == Some(Kind::Entity);
    let row = is_entity.then(|| planner.opened(element, false))??;
    let most = if let Row::Enum(_) = row { MAX_NARROW_WORDS } else { MAX_WORDS };
    (row.width() <= most && row.storage().is_some()).then_some(row)
}

/// The row for arrays that are made so, where `row` is that for their elements.
pub(super) fn fit(
    shapes: &Shapes,
    makers: Makers,
    element: Shape,
    row: Option<Row>,
) -> Option<Row> {
    match (makers, row) {
        (Makers { boxing: true, .. }, _) => None,
        (Makers { keys: true, .. }, row) => row.filter(|row| is_key(shapes, element, row)),
        (Makers { bytes: true, other: false, .. }, _) if element == Shape::of(Kind::Int) => {
            Some(Row::Byte(Row::Word(Ty::Int).into()))
        }
        // A header can skip only whole words, so dropping a byte would move all the others.
        (Makers { front_dropping: false, .. }, Some(code @ Row::Code(_))) => {
            Some(Row::Byte(code.into()))
        }
        (_, row) => row.filter(|row| !makers.shifting || row.width() <= MAX_NARROW_WORDS),
    }
}

/// Whether two such keys of a dict are the same exactly if their words are.
fn is_key(shapes: &Shapes, key: Shape, row: &Row) -> bool {
    match (row, &shapes[key].variants[..]) {
        (Row::Struct(fields), [only]) => {
            only.class.get().is_told_apart_by_fields()
                && only.fields.iter().zip(fields.rows.iter()).all(|(&field, row)| {
                    matches!(row, Row::Word(Ty::Int | Ty::Bool) | Row::Code(_))
                        || is_key(shapes, field, row)
                })
        }
        _ => false,
    }
}

struct Planner<'a> {
    shapes: &'a Shapes,
    tables: &'a mut Tables,
    values_left: usize,
}

impl Planner<'_> {
    /// The words of a variant are read whichever variant they hold, so they must be harmless as any of its
    /// fields.
    fn row(&mut self, shape: Shape, is_in_variant: bool) -> Option<Row> {
        self.values_left = self.values_left.checked_sub(1)?;
        Some(match self.shapes[shape].kinds.single()? {
            Kind::Float if is_in_variant => Row::Bits,
            kind if !kind.is_counted() => Row::Word(Ty::of(Some(kind))),
            Kind::Text => Row::Reference(Ty::Text, None),
            Kind::Entity if let Some(row) = self.opened(shape, is_in_variant) => row,
            _ if is_in_variant => return None,
            kind => {
                let record_type = match &self.shapes[shape].variants[..] {
                    [only] => Some(record_type(self.shapes, self.tables, only)),
                    _ => None,
                };
                Row::Reference(Ty::of(Some(kind)), record_type)
            }
        })
    }

    /// The row that holds what is in such an entity.
    fn opened(&mut self, shape: Shape, is_in_variant: bool) -> Option<Row> {
        let node = &self.shapes[shape];
        let row = match &node.variants[..] {
            variants if !is_in_variant && node.is_bare() => Row::Code(
                Codes::of(&Vec::from_iter(variants.iter().map(|it| it.class.get())))?.into(),
            ),
            [only] => Row::Struct(self.fields(only, is_in_variant)?),
            variants @ [_, ..]
                if variants.len() <= Op::MAX_CHOICES
                    && variants.is_sorted_by(|a, b| a.stamp < b.stamp) =>
            {
                Row::Enum(variants.iter().map(|it| self.fields(it, true)).collect::<Option<_>>()?)
            }
            _ => return None,
        };
        (row.references() <= 1).then_some(row)
    }

    fn fields(&mut self, variant: &Variant, is_in_variant: bool) -> Option<Fields> {
        let Family::Entity { .. } = variant.class.get().family else { return None };
        let rows = variant.fields.iter().map(|&it| self.row(it, is_in_variant));
        let rows = rows.collect::<Option<_>>()?;
        let record_type = record_type(self.shapes, self.tables, variant);
        Some(Fields { record_type, stamp: variant.stamp, rows })
    }
}
