//! From text to a syntax tree: `lexer` makes tokens, `parser` feeds them item by item to the
//! generated `grammar` and repairs what it refuses. For an editor, `unfinished` keeps more of that.

mod advice;
pub mod ast;
mod builder;
mod cursor;
pub mod dump;
mod errors;
pub mod format_spec;
mod indentation;
mod lexer;
mod lines;
mod mend;
mod parser;
mod prompt;
mod symbols;
mod token;
mod unfinished;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused_qualifications, reason = "generated code")]
    grammar,
    "/syntax/grammar.rs"
);

pub use cursor::Cursor;
pub use errors::report_missing;
pub use lexer::lex;
pub use lines::Lines;
pub use parser::{next_item, parse};
pub use prompt::{PromptInput, parse_prompt_input, parse_unfinished_input};
pub use symbols::{Symbol, Symbols};
pub use token::Token;
pub use unfinished::{lex_quietly, parse_declarations, parse_unfinished};
