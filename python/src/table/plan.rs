//! Which column of a table gives which argument.

use arrow_array::{StructArray, new_empty_array};
use arrow_schema::Schema as Columns;
use ribo_diagnostics::wording::quoted;
use ribo_runtime::convert::{ConvertError, Converted, Matcher, Names, Product, Schema, Ty, TyKind};
use ribo_runtime::value::Value;

use super::column::Column;

const BESIDE_OTHERS: &str = "columns match a struct's fields only if it is the only parameter; \
                             give it as one column of structs, as `table.to_struct_array()` makes";

/// Where a function takes a row's cells.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    /// As the fields of its one parameter, which is a struct.
    Fields,
    Parameters,
}

pub struct Plan {
    pub layout: Layout,
    /// For each input, the position of its column. An option may have none.
    columns: Vec<Option<usize>>,
    /// Of each option that has none, where another column may have been meant.
    pub warnings: Vec<String>,
}

impl Layout {
    /// The struct whose fields are the inputs.
    pub fn product(self, schema: &Schema) -> Option<&Product> {
        match (self, schema.parameters()) {
            (Self::Fields, [_]) if let TyKind::Struct(product) = schema.parameter(0).kind => {
                Some(product)
            }
            _ => None,
        }
    }

    /// The types of the fields or of the parameters, in declared order.
    pub fn inputs(self, schema: &Schema) -> impl Iterator<Item = Ty<'_>> {
        let fields = self.product(schema).map(|product| &product.fields);
        let count = fields.map_or(schema.parameters().len(), Vec::len);
        (0..count).map(move |at| match fields {
            Some(fields) => schema.result().part(fields[at].ty),
            None => schema.parameter(at),
        })
    }
}

impl Plan {
    pub fn new(schema: &Schema, parameters: &[&str], table: &Columns) -> Converted<Self> {
        let by_parameters = || {
            let names = Names::new(parameters.iter().copied());
            Self::matched(Layout::Parameters, schema, &names, parameters, table)
        };
        let Some(product) = Layout::Fields.product(schema) else { return by_parameters() };
        let fields = Vec::from_iter(product.fields.iter().map(|field| &*field.name));
        Self::matched(Layout::Fields, schema, &product.names, &fields, table)
            .or_else(|error| by_parameters().map_err(|_| error))
    }

    fn matched(
        layout: Layout,
        schema: &Schema,
        names: &Names,
        spelled: &[&str],
        table: &Columns,
    ) -> Converted<Self> {
        let (mut matcher, mut columns) = (Matcher::new(names), vec![None; spelled.len()]);
        for (position, column) in table.fields().iter().enumerate() {
            if let Some(input) = matcher.offer(column.name())? {
                columns[input] = Some(position);
            }
        }
        let mut warnings = Vec::new();
        for (input, (ty, name)) in layout.inputs(schema).zip(spelled).enumerate() {
            matcher.check(input, "column")?;
            match columns[input] {
                Some(position) => {
                    let sample = Column::new(&new_empty_array(table.field(position).data_type()));
                    sample.check_type().map_err(|error| error.in_field(name))?;
                }
                None if ty.takes_null() => {
                    warnings.extend(matcher.nearest_unused(input).map(|(near, _)| {
                        let (name, near) = (quoted(name), quoted(near));
                        format!("there is no column {name}, so it is `None` in every row; the nearest is {near}")
                    }));
                }
                None => {
                    let error = ConvertError::new(format!("there is no column {}", quoted(name)));
                    let is_struct = matches!(ty.kind, TyKind::Struct(_));
                    return Err(match matcher.nearest_unused(input) {
                        _ if is_struct && layout == Layout::Parameters => {
                            error.with_help(BESIDE_OTHERS)
                        }
                        Some((near, _)) => {
                            error.with_help(format!("the nearest is {}", quoted(near)))
                        }
                        None => error,
                    });
                }
            }
        }
        Ok(Self { layout, columns, warnings })
    }

    /// The positions in the table of the columns that are read.
    pub fn used_columns(&self) -> Vec<usize> {
        self.columns.iter().flatten().copied().collect()
    }

    /// A column for each input. `batch` has only the [`Plan::used_columns`].
    pub fn columns(&self, batch: &StructArray) -> Vec<Column> {
        let mut used = batch.columns().iter();
        let column = |at: &Option<usize>| {
            at.and_then(|_| used.next()).map_or(Column::NULL, |array| Column::new(array))
        };
        self.columns.iter().map(column).collect()
    }

    /// One argument of the call for `row`.
    pub fn argument(
        &self,
        columns: &[Column],
        row: usize,
        position: usize,
        ty: Ty<'_>,
    ) -> Converted {
        let (Layout::Fields, TyKind::Struct(product)) = (self.layout, ty.kind) else {
            return columns[position].read(row, ty);
        };
        let mut slots = vec![Value::NULL; columns.len()];
        for (field, column) in product.fields.iter().zip(columns) {
            let read = column.read(row, ty.part(field.ty));
            slots[field.slot] = read.map_err(|error| error.in_field(&field.name))?;
        }
        Ok(product.build(&mut slots)?)
    }
}
