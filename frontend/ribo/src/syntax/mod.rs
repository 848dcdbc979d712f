//! From text to a syntax tree: `lexer` makes tokens, `parser` feeds them item by item to the
//! generated `grammar` and repairs what it refuses.

mod advice;
pub mod ast;
mod builder;
pub mod dump;
mod errors;
pub mod format_spec;
mod indentation;
mod lexer;
mod lines;
mod parser;
mod prompt;
mod symbols;
mod token;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused_qualifications, reason = "generated code")]
    grammar,
    "/syntax/grammar.rs"
);

pub use errors::report_missing;
pub use lexer::lex;
pub use lines::Lines;
pub use parser::parse;
pub use prompt::{PromptInput, last_operand, parse_prompt_input};
pub use symbols::{Symbol, Symbols};
pub use token::Token;
