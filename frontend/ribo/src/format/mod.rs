//! Writes a source in the one style. `docs/formatting.md` describes it.
//!
//! The syntax tree decides the layout, but every word is taken from the source, token by token, so
//! nothing is respelled and no comment can be passed over. `items`, `expressions` and `chains` walk
//! the tree, `writer` and `gaps` turn the tokens and comments into steps, and `ribo-pretty` breaks
//! those into lines.
//!
//! Invariant: the steps ignore any white space of the source that the layout itself may change.
//! That is why formatting twice changes nothing. See `tests/language/formatted.rs`.

mod chains;
mod expressions;
mod gaps;
mod items;
mod parsed;
mod writer;

use ribo_budget::Budget;
use ribo_diagnostics::Diagnostic;

use self::parsed::Parsed;
use self::writer::Writer;
use crate::syntax::Symbols;

/// The source in the standard style, or its syntax errors. `name` is what diagnostics call it.
///
/// ```
/// let source = b"fn twice(n:Int)->Int{2*n}";
/// let formatted = ribo_frontend::format("a.ribo", source, &Default::default()).unwrap();
/// assert_eq!(formatted, "fn twice(n: Int) -> Int { 2 * n }\n");
/// ```
pub fn format(name: &str, source: &[u8], budget: &Budget) -> Result<String, Vec<Diagnostic>> {
    let mut symbols = Symbols::default();
    let before = Parsed::new(name, source, &mut symbols, budget)?;
    let output = Writer::new(&before).file();
    let is_faithful = output.as_bytes() == source
        || match Parsed::new(name, output.as_bytes(), &mut symbols, budget) {
            Ok(after) => after.says_the_same_as(&before),
            // Its place would be in a text that the user has not seen.
            Err(_) if let Err(cause) = budget.check() => {
                return Err(vec![Diagnostic::error(format!("cannot format {name}: {cause}"))]);
            }
            Err(_) => false,
        };
    if !is_faithful {
        let message = format!("cannot format {name}: that would change more than its layout");
        return Err(vec![Diagnostic::error(message).with_note("this is a bug in ribo")]);
    }
    Ok(output)
}
