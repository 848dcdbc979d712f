//! Compiling a regular expression, which the compiler does to check a literal and the runtime to use one.

use regex_automata::hybrid;
use regex_automata::meta::{self, Regex};
use regex_automata::nfa::thompson;
use regex_syntax::hir::{Hir, HirKind};

const MAX_PATTERN_BYTES: usize = 64 << 10;
const MAX_COMPILED_BYTES: usize = 4 << 20;
const MAX_GROUPS: usize = 256;

pub struct Pattern {
    pub regex: Regex,
    /// How many of its characters and classes there are, with repetitions written out. At worst a
    /// search tries each at every byte.
    pub positions: usize,
    /// What the slowest engine needs to keep the places of the groups.
    pub search_bytes: usize,
}

/// The error says what is wrong with the pattern.
pub fn compile(pattern: &str) -> Result<Pattern, String> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(format!("it is longer than the limit of {MAX_PATTERN_BYTES} bytes"));
    }
    let syntax = regex_syntax::parse(pattern).map_err(|error| {
        let (problem, span) = match &error {
            regex_syntax::Error::Parse(error) => (error.kind().to_string(), error.span()),
            regex_syntax::Error::Translate(error) => (error.kind().to_string(), error.span()),
            other => return other.to_string(),
        };
        format!("{problem}, at character {}", pattern[..span.start.offset].chars().count() + 1)
    })?;
    if syntax.properties().explicit_captures_len() > MAX_GROUPS {
        return Err(format!("it has more than the limit of {MAX_GROUPS} groups"));
    }
    let config = meta::Config::new().nfa_size_limit(Some(MAX_COMPILED_BYTES));
    let regex = meta::Builder::new().configure(config).build_from_hir(&syntax);
    let too_large =
        |_| format!("compiled, it is larger than the limit of {MAX_COMPILED_BYTES} bytes");
    let regex = regex.map_err(too_large)?;
    Ok(Pattern { regex, positions: positions(&syntax), search_bytes: search_bytes(&syntax) })
}

/// The PikeVM has two tables, each with a word for each end of each group in each state.
fn search_bytes(syntax: &Hir) -> usize {
    if syntax.properties().explicit_captures_len() == 0 {
        return 0;
    }
    let nfa = thompson::Compiler::new().build_from_hir(syntax);
    nfa.map_or(usize::MAX, |nfa| 16 * nfa.group_info().slot_len() * nfa.states().len())
}

/// The same pattern as a lazy DFA alone, which gives up where a [`Regex`] would turn to a slow
/// engine: once its cache is full, or at a word boundary next to a character outside ASCII.
pub fn compile_quick(pattern: &str) -> Option<hybrid::regex::Regex> {
    let dfa =
        hybrid::dfa::Config::new().minimum_cache_clear_count(Some(0)).unicode_word_boundary(true);
    let nfa = thompson::Config::new().nfa_size_limit(Some(MAX_COMPILED_BYTES));
    hybrid::regex::Builder::new().dfa(dfa).thompson(nfa).build(pattern).ok()
}

/// The parser has limited the depth.
fn positions(syntax: &Hir) -> usize {
    match syntax.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Repetition(it) => {
            positions(&it.sub).saturating_mul(it.max.unwrap_or(it.min).max(1) as usize)
        }
        other => other.subs().iter().map(positions).fold(1, usize::saturating_add),
    }
}
