//! A function inside a loop over rows, as one program in the IR.
//!
//! For `fn price(order: Order)`, with the fields `net: Float` and `country: Text`, it is
//!
//! ```text
//! fn rows(row, count, results, net, codes, countries) =
//!   if row < count then
//!     let result = @price(new "Order" {net: net[row], country: countries[codes[row]]}) in
//!     @rows(row + 1, count, push(results, result), net, codes, countries)
//!   else results;
//! ```
//!
//! The JIT inlines the function and replaces the record by its fields, as for any other program.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use ribo::{Error, Grants, Limits, Tier, Tuning};
use ribo_engine::{CodeCache, Entry, MemoryCache, Runner, Setting, World};
use ribo_ir::program::Signature;
use ribo_ir::{Arithmetic, Artifact, Builder, Comparison, Data, Expr, Hash, Node, VARIANT_FIELD};
use ribo_runtime::convert::{Converted, OPTION, Schema, Ty};
use ribo_runtime::value::Family;

use super::builder;
use super::column::Column;
use super::lock;
use super::plan::Layout;
use super::straight;
use super::vectors::{self, Encoding};
use crate::HEAP;
use crate::charge::Charge;

/// For the machine code that the threads share.
const CACHE_BYTES: usize = 32 << 20;
/// More than entering a call from the host takes.
const CALL_STEPS: u64 = 64;
/// Names lead to a lambda within so many steps, or are taken to lead nowhere.
const MAX_ALIASES: usize = 8;

pub struct Kernel {
    artifact: Artifact,
    entry: Entry,
    signature: Signature,
    layout: Layout,
    /// What one call takes at most, if that is known.
    most_steps: Option<u64>,
    tuning: Tuning,
    code: Arc<dyn CodeCache>,
    idle: Mutex<Vec<Instance>>,
}

/// It serves one thread at a time.
struct Instance {
    runner: Runner,
    /// With the generation of the runner that it belongs to.
    schema: Option<(u64, Schema)>,
}

impl Kernel {
    /// `None` if `function` is not a lambda, as only hand-written IR can make it.
    pub fn new(
        program: &Artifact,
        function: Hash,
        (signature, schema): (&Signature, &Schema),
        layout: Layout,
        tuning: &Tuning,
    ) -> Option<Self> {
        let (mut artifact, arrays) = looped(lambda(program, function)?, schema, layout)?;
        artifact.entities.extend(program.entities.clone());
        artifact.program.bindings.extend(program.program.bindings.clone());
        Some(Self {
            entry: Entry::call(artifact.program.root, 1 + arrays),
            artifact,
            signature: signature.clone(),
            layout,
            most_steps: straight::most_steps(program, function),
            tuning: tuning.clone(),
            code: Arc::new(MemoryCache::new(CACHE_BYTES, None)),
            idle: Mutex::default(),
        })
    }

    /// Appends the results for `rows`, all in one evaluation. If that fails it appends nothing, and
    /// does not say which row was at fault.
    pub fn run(
        &self,
        columns: &[Column],
        rows: Range<usize>,
        limits: Limits,
        results: &mut builder::Builder,
    ) -> Result<(), Error> {
        let idle = lock(&self.idle).pop();
        let mut instance = idle.unwrap_or_else(|| self.new_instance());
        let (Instance { runner, schema: kept }, before) = (&mut instance, results.len());
        // Where no row can use up the budget, the loop is compiled without counting.
        let is_bounded = self
            .most_steps
            .is_some_and(|most| limits.steps.is_none_or(|budget| most + CALL_STEPS < budget));
        let limits = Limits { steps: limits.steps.filter(|_| !is_bounded), ..limits };
        let world = World { program: &self.artifact, tree: &self.artifact, handlers: &(), limits };
        let outcome = runner.enter(HEAP, world, |session| {
            // The deadline is set already, and the library's operations still heed it.
            session.evaluation.limits.timeout.take_if(|_| is_bounded);
            let (_, schema) = match kept {
                Some(kept) if kept.0 == session.generation() => kept,
                _ => kept.insert((session.generation(), Schema::new(HEAP, &self.signature)?)),
            };
            let mut run = || -> Converted<()> {
                let mut arguments = Vec::with_capacity(1 + 2 * columns.len());
                arguments.push(rows.len().into());
                for (column, ty) in columns.iter().zip(self.layout.inputs(schema)) {
                    vectors::encode(column, rows.clone(), ty, &mut arguments)?;
                }
                let array = session.run(&self.entry, arguments)?;
                let array = array.as_array().expect("the loop gives an array");
                results.extend(array, schema.result(), &mut Charge::default())
            };
            run().map_err(|error| error.into_fault("a row"))
        });
        lock(&self.idle).push(instance);
        outcome.result.inspect_err(|_| results.truncate(before)).map_err(Error::from)
    }

    fn new_instance(&self) -> Instance {
        let setting = Setting::new(vec![self.entry.expression], Grants::default());
        let runner =
            Runner::tuned(setting, Tier::Auto, Some(self.code.clone()), self.tuning.clone());
        Instance { runner, schema: None }
    }
}

/// The lambda that `expression` is or names, and its parameters.
fn lambda(program: &Artifact, mut expression: Hash) -> Option<(Hash, Vec<String>)> {
    for _ in 0..MAX_ALIASES {
        match Node::decode(program.entities.get(&expression)?)? {
            Node::Lambda { params, .. } => return Some((expression, params)),
            Node::LookupTree { path, .. } => expression = *program.program.bindings.get(&path)?,
            _ => break,
        }
    }
    None
}

/// A program whose root takes the number of rows and then the arrays, and how many those are.
fn looped(
    (function, parameters): (Hash, Vec<String>),
    schema: &Schema,
    layout: Layout,
) -> Option<(Artifact, usize)> {
    let mut writer = LoopWriter { ir: Builder::new(), arrays: Vec::new() };
    let mut arguments = Vec::from_iter(layout.inputs(schema).map(|ty| writer.cell(ty)));
    let LoopWriter { mut ir, arrays } = writer;
    if let Some(product) = layout.product(schema) {
        let class = product.class.get();
        let Family::Entity { type_name, .. } = &class.family else { return None };
        let names = product.fields.iter().map(|field| &*class.fields[field.slot]);
        arguments = vec![ir.construct(&**type_name, names.zip(arguments))];
    }
    if parameters.len() != arguments.len() {
        return None;
    }
    let function = ir.external(function);
    let call = ir.apply(function, parameters.into_iter().zip(arguments));

    let rows = ir.declare("rows");
    let unchanged = || ["count"].into_iter().chain(arrays.iter().map(String::as_str));
    let turn = |ir: &mut Builder, row: Expr, results: Expr| {
        let (callee, same) =
            (ir.function(rows), Vec::from_iter(unchanged().map(|it| (it, ir.variable(it)))));
        ir.apply(callee, same.into_iter().chain([("row", row), ("results", results)]))
    };
    let [row, count, results, result] =
        ["row", "count", "results", "result"].map(|it| ir.variable(it));
    let [zero, one] = [0, 1].map(|number| ir.literal(number));
    let (next, longer) = (ir.arithmetic(Arithmetic::Add, row, one), push(&mut ir, results, result));
    let again = turn(&mut ir, next, longer);
    let (has_more, again) =
        (ir.compare(Comparison::Lt, row, count), ir.let_in([("result", call)], again).ok()?);
    let body = ir.if_else(has_more, again, results);
    let body = ir.lambda(["row", "results"].into_iter().chain(unchanged()), body);
    ir.define(rows, body);

    let none = ir.literal(Data::array([Data::Null; 0]));
    let start = turn(&mut ir, zero, none);
    let root = ir.lambda(unchanged(), start);
    Some((ir.finish(root).ok()?.artifact, arrays.len()))
}

struct LoopWriter {
    ir: Builder,
    /// The names of the parameters that hold the columns.
    arrays: Vec<String>,
}

impl LoopWriter {
    /// The value of an input in the current row.
    fn cell(&mut self, ty: Ty<'_>) -> Expr {
        let row = self.ir.variable("row");
        let first = self.element_of_next_array(row);
        match Encoding::of(ty) {
            Encoding::Plain => first,
            Encoding::Dictionary => self.element_of_next_array(first),
            Encoding::Nullable => {
                let content = self.element_of_next_array(row);
                let [some, none] =
                    ["Some", "None"].map(|tag| (VARIANT_FIELD, self.ir.literal(tag)));
                let some = self.ir.construct(OPTION, [some, ("0", content)]);
                let none = self.ir.construct(OPTION, [none]);
                self.ir.if_else(first, some, none)
            }
        }
    }

    fn element_of_next_array(&mut self, index: Expr) -> Expr {
        let name = self.arrays.push_mut(format!("array{}", self.arrays.len()));
        let array = self.ir.variable(&**name);
        self.ir.index(array, index)
    }
}

/// The standard IR's idiom for appending, which is `concat([array, [element]])`.
fn push(ir: &mut Builder, array: Expr, element: Expr) -> Expr {
    let mut array_of = |elements: &[Expr]| {
        let blank = ir.literal(Data::array(elements.iter().map(|_| Data::Null)));
        (0_i64..).zip(elements).fold(blank, |array, (index, &element)| {
            let index = ir.literal(index);
            ir.assoc(array, index, element)
        })
    };
    let last = array_of(&[element]);
    let both = array_of(&[array, last]);
    ir.concat(both)
}
