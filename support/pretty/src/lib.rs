//! A pretty-printer that takes linear time, for the formatter and for the text form of the IR.
//!
//! A [`Page`] prints a flat list of [`Step`]s. The formatter makes those one by one as it reads its
//! tokens. A printer that works from the leaves of a tree up can join [`Doc`]s instead:
//!
//! ```
//! use ribo_pretty::{Doc, Page};
//!
//! let call = |argument: &str| {
//!     let inside = (Doc::soft_line() + argument.to_owned()).indent();
//!     let mut page = Page::new(2, 16);
//!     page.print(&(Doc::text("f(") + inside + Doc::soft_line() + ")").group().into_steps());
//!     page.text
//! };
//! assert_eq!(call("x"), "f(x)");
//! let long = "x".repeat(98);
//! assert_eq!(call(&long), format!("f(\n  {long}\n)"));
//! ```

mod doc;
mod layout;

pub use doc::Doc;
pub use layout::{Group, Hug, Page, Rule, Step};
