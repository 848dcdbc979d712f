//! The shapes of actual values: of constants, and of the arguments that native code is entered
//! with.

use foldhash::{HashMap, HashSet};
use ribo_runtime::limits;
use ribo_runtime::value::Dict;
use ribo_runtime::value::object::Storage;
use ribo_runtime::value::{Array, Borrowed, ClassId, Kind, LayoutWord, Record, Value};
use ribo_stack::recurse;

use super::{Kinds, Shape, Shapes};

/// The state of one walk over values. It notes shared objects by address, so that each is read
/// once.
#[derive(Default)]
pub struct Walk {
    fitting: HashSet<(u64, Shape)>,
    shapes: HashMap<u64, Shape>,
    /// The last layout without parts that fitted a shape, as all the rows of a table will again.
    pub flat: Option<(LayoutWord, Shape)>,
    /// About how many of the interpreter's steps take as long as the walk has.
    pub cost: u64,
    depth: usize,
}

/// Records of one type that hold one another directly, as the nodes of a tree do.
struct RecursiveType {
    type_hash: u64,
    depth: u32,
    /// Once they nest so deeply that the type must be recursive, one shape for them all. That is
    /// far quicker to find than the shape of each subtree, and serves other trees too.
    shape: Shape,
    growths: u32,
}

const RECURSIVE_DEPTH: u32 = 3;
/// What a walk costs for each value that it looks at, and besides for each that it looks into.
const VISIT_COST: u64 = 2;
const DESCENT_COST: u64 = 4;

/// Whether a walk over `values` would cost at most `limit`. Finding out costs no more than that.
pub fn are_small(values: &[Value], mut limit: u64) -> bool {
    fn spend(value: &Value, left: &mut u64) -> Option<()> {
        *left = left.checked_sub(VISIT_COST)?;
        if !has_parts(value.kind()) {
            return Some(());
        }
        *left = left.checked_sub(DESCENT_COST)?;
        match value.as_array() {
            Some(array) => parts(array).try_for_each(|part| spend(&part, left)),
            None => value.as_record()?.fields().try_for_each(|field| spend(&field, left)),
        }
    }
    values.iter().all(|value| spend(value, &mut limit).is_some())
}

impl Walk {
    /// Runs `level` one level deeper, or gives `None` if the stack for that would pass the memory
    /// limit. A level takes thirty times the memory of a list's node, so a long list could. The
    /// value then counts as having any shape.
    #[inline(always)]
    fn descend<T>(&mut self, level: impl FnOnce(&mut Self) -> T) -> Option<T> {
        const LEVEL_BYTES: usize = 768;
        if self.depth % 4096 == 4095 {
            limits::admit_code(self.depth * LEVEL_BYTES).ok()?;
        }
        self.cost += DESCENT_COST;
        self.depth += 1;
        let result = recurse(|| level(self));
        self.depth -= 1;
        Some(result)
    }

    #[inline(always)]
    fn knows_layout(&self, value: &Value, shape: Shape) -> bool {
        value.as_record().is_some_and(|record| self.flat == Some((record.layout(), shape)))
    }
}

impl Shapes {
    pub fn observe(&mut self, value: &Value) -> Shape {
        self.shape_of(value, &mut Walk::default())
    }

    /// Whether `value` has this shape. It reads all of the value but its packed numbers and texts.
    pub fn fits(&self, value: &Value, shape: Shape, walk: &mut Walk) -> bool {
        let node = &self[shape];
        walk.cost += VISIT_COST;
        if shape == Shape::ANY || !node.kinds.has(value.kind()) || !has_parts(value.kind()) {
            return node.kinds.has(value.kind());
        }
        let record = value.as_record();
        if walk.knows_layout(value, shape)
            || value.is_shared() && walk.fitting.contains(&(value.bits(), shape))
        {
            return true;
        }
        let fits = walk.descend(|walk| match (value.as_array(), record) {
            (Some(array), _) => self.elements_fit(array, node.element, walk),
            (_, Some(record)) => node.variant(record.class_id()).is_some_and(|variant| {
                record
                    .fields()
                    .zip(&variant.fields)
                    .all(|(field, &shape)| self.fits(&field, shape, walk))
            }),
            _ => false,
        });
        let fits = fits == Some(true);
        if let Some(record) = record.filter(|record| fits && is_flat(record)) {
            walk.flat = Some((record.layout(), shape));
        }
        if fits && value.is_shared() {
            walk.fitting.insert((value.bits(), shape));
        }
        fits
    }

    fn elements_fit(&self, array: &Array, element: Shape, walk: &mut Walk) -> bool {
        let kinds = self[element].kinds;
        let storage_fits = match array.storage() {
            _ if array.capacity() == 0 => true,
            Storage::Packed(kind) => kinds.has(kind),
            _ => element != Shape::NEVER && kinds.single().is_none(),
        };
        storage_fits && self.first_misfit(array, 0, element, walk).is_none()
    }

    /// The index of the first element from `start` on that does not have this shape. The rows of a
    /// table all have one flat layout, and are passed over by their headers.
    fn first_misfit(
        &self,
        array: &Array,
        start: usize,
        shape: Shape,
        walk: &mut Walk,
    ) -> Option<usize> {
        let mut index = start;
        while index < part_count(array) && shape != Shape::ANY {
            let part = array.at(index);
            if walk.knows_layout(&part, shape)
                && let Some((layout, _)) = walk.flat
            {
                let rows = array.run_of(layout, index).max(1);
                (index, walk.cost) = (index + rows, walk.cost + VISIT_COST * rows as u64);
            } else if is_hole(array, &part) || self.fits(&part, shape, walk) {
                index += 1;
            } else {
                return Some(index);
            }
        }
        None
    }

    /// What `walk` has seen before is not read again.
    pub fn shape_of(&mut self, value: &Value, walk: &mut Walk) -> Shape {
        self.shape_within(None, value, walk)
    }

    fn shape_within(
        &mut self,
        outer: Option<&mut RecursiveType>,
        value: &Value,
        walk: &mut Walk,
    ) -> Shape {
        walk.cost += VISIT_COST;
        if !has_parts(value.kind()) {
            return Shape::of(value.kind());
        }
        if let Some(&known) = walk.shapes.get(&value.bits()) {
            return known;
        }
        let shape = walk.descend(|walk| match (value.as_array(), value.as_record()) {
            (Some(array), _) => self.array_shape(array, walk),
            (_, Some(record)) if record.is_dict() => {
                let mut column = |slot| {
                    record
                        .at(slot)
                        .as_array()
                        .map_or(Shape::ANY, |column| self.array_shape(column, walk))
                };
                let (keys, values) = (column(Dict::KEYS), column(Dict::VALUES));
                self.dict(record.class_id(), keys, values)
            }
            (_, Some(record)) => self.record_shape(outer, record, walk),
            _ => Shape::ANY,
        });
        let shape = self.fold(shape.unwrap_or(Shape::ANY), false);
        if value.is_shared() {
            walk.shapes.insert(value.bits(), shape);
        }
        shape
    }

    fn record_shape(
        &mut self,
        outer: Option<&mut RecursiveType>,
        record: &Record,
        walk: &mut Walk,
    ) -> Shape {
        let type_hash = self.blank_variant(record.class_id()).type_hash;
        let mut own = RecursiveType { type_hash, depth: 0, shape: Shape::NEVER, growths: 0 };
        let recursive_type = outer.filter(|outer| outer.type_hash == type_hash).unwrap_or(&mut own);
        recursive_type.depth += 1;
        let fields = record
            .fields()
            .map(|field| self.shape_within(Some(recursive_type), &field, walk))
            .collect();
        recursive_type.depth -= 1;
        let shape = self.record(record.class_id(), fields);
        if recursive_type.depth < RECURSIVE_DEPTH && recursive_type.shape == Shape::NEVER {
            return shape;
        }
        let wider = self.widen(recursive_type.shape, shape, recursive_type.growths / 8);
        recursive_type.growths +=
            u32::from(std::mem::replace(&mut recursive_type.shape, wider) != wider);
        wider
    }

    fn array_shape(&mut self, array: &Array, walk: &mut Walk) -> Shape {
        let mut element = match array.storage() {
            _ if array.capacity() == 0 => Shape::NEVER,
            Storage::Packed(kind) => Shape::of(kind),
            // Native code expects an array of one kind to be packed, so the shape of mixed storage
            // must have several kinds, whatever the elements are by now.
            _ => self.plain(Kinds::of(&[Kind::Null, Kind::Bool])),
        };
        let (mut start, mut growths) = (0, 0);
        while let Some(index) = self.first_misfit(array, start, element, walk) {
            let shape = self.shape_of(&array.at(index), walk);
            element =
                if growths < 64 { self.widen(element, shape, growths / 8) } else { Shape::ANY };
            (start, growths) = (index + 1, growths + 1);
        }
        self.array(element)
    }

    /// `keys` and `values` are the shapes of arrays.
    pub fn dict(&mut self, class: ClassId, keys: Shape, values: Shape) -> Shape {
        let mut fields = vec![Shape::ANY; Dict::LEN + 1];
        (fields[Dict::KEYS], fields[Dict::VALUES], fields[Dict::LEN]) =
            (keys, values, Shape::of(Kind::Int));
        self.record(class, fields)
    }
}

fn has_parts(kind: Kind) -> bool {
    kind == Kind::Array || Kinds::CLASSED.has(kind)
}

/// Whether its layout says all about its shape. A null may be a hole where a part belongs.
fn is_flat(record: &Record) -> bool {
    record.fields().all(|field| field.kind() != Kind::Null && !has_parts(field.kind()))
}

/// The elements that the storage alone does not describe.
fn parts(array: &Array) -> impl Iterator<Item = Borrowed<'_>> {
    array.iter().take(part_count(array)).filter(|part| !is_hole(array, part))
}

fn part_count(array: &Array) -> usize {
    if matches!(array.storage(), Storage::Packed(kind) if !has_parts(kind)) {
        0
    } else {
        array.len()
    }
}

/// A hole reads as null. It is a dict's removed entry, or an element that a loop has moved out and
/// will not come back to.
fn is_hole(array: &Array, element: &Value) -> bool {
    element.kind() == Kind::Null && array.storage() != Storage::Mixed
}
