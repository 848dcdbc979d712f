//! The lowering toolkit: from a structured, imperative tree to the compute IR.
//!
//! A frontend parses, resolves names and checks types. It then describes each function as an
//! [`Expr`], with mutable [`Local`]s, loops, early exits, closures and [`Pattern`]s, and
//! [`Module::finish`] makes every decision about the shape of the IR.
//!
//! ```
//! use ribo_lower::{Binary, Expr, Module, Numeric, Range};
//!
//! // fn triangle(n) { var total = 0; for i in 0..n { total += i; } total }
//! let mut module = Module::new();
//! let triangle = module.declare("triangle");
//! let [n, total, i] = ["n", "total", "i"].map(|name| module.local(name));
//! let add = Expr::update(total, Binary::Add(Numeric::Int), i.get());
//! let each = Expr::for_range(module.label(), i, Range::exclusive(Expr::int(0), n.get()), add);
//! module.define(triangle, [n], Expr::block([Expr::let_(total, Expr::int(0)), each], total.get()));
//!
//! let artifact = module.finish(triangle.call([Expr::int(10)]), None)?;
//! assert_eq!(artifact.program.bindings.len(), 2); // the function and its loop
//! # Ok::<(), ribo_lower::LowerError>(())
//! ```
//!
//! The toolkit promises that evaluation runs left to right as the tree is written, that no failure
//! is dropped, that a call in tail position uses no stack, and that a value which nothing else
//! refers to can be updated in place. It assumes that the tree is well typed.

mod analysis;
mod boundary;
mod build;
mod deep;
mod emit;
mod error;
mod graph;
mod ids;
mod link;
mod module;
mod primitives;
mod syntax;

pub use boundary::Boundary;
pub use error::{LowerError, Problem};
pub use ids::{Constant, Function, Label, Local};
pub use link::{Linked, stored_function};
pub use module::Module;
pub use ribo_budget::Budget;
pub use ribo_ir::program::{Role, Signature};
pub use ribo_ir::{Arithmetic, Artifact, Comparison, Numeric, Span};
pub use syntax::{
    Argument, Arm, Binary, Expr, Pattern, Place, Primitive, Range, Record, Reply, Returns, Target,
    Unary, Variant,
};
