//! Help for the habits of other languages, by the tokens around a syntax error.

use super::errors::Unexpected;
use super::token::Token;
use crate::reporter::{Reported, Reporter, Span};

pub const DOUBLE_QUOTES: &str =
    "texts are written in double quotes: \"ab\"; `'a'` is the number of one character";

pub struct Advice {
    help: &'static str,
    /// What to write in place of a span, where the help leaves nothing to choose.
    replacement: Option<(Span, &'static str)>,
}

impl<'a> Reported<'a> {
    pub(super) fn advised(self, advice: Option<Advice>) -> Reported<'a> {
        let Some(Advice { help, replacement }) = advice else { return self };
        match replacement {
            Some((_, "")) => self.help(help).fix("Leave it out", replacement),
            Some((_, text)) => self.help(help).fix(format!("Write `{}`", text.trim()), replacement),
            None => self.help(help),
        }
    }
}

impl Unexpected<'_> {
    pub(super) fn advice(&self, reporter: &Reporter) -> Option<Advice> {
        let text = |index: usize| self.token(index).map_or("", |_| reporter.text(self.span(index)));
        let back = |distance: usize| text(self.index.wrapping_sub(distance));
        let is_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
        let follows_literal = matches!(
            self.token(self.index.wrapping_sub(1)),
            Some(Token::Int(_) | Token::Float(_) | Token::Text(_))
        );
        let item = text(usize::from(text(0) == "pub"));
        let starts_item = self.expects("struct") || self.expected.is_empty();
        let follows_value = self.expects("operator");
        let ends_arm = self.expects(",") && self.expects("}");
        // Replaces the tokens from `first` to `last`, which are counted from the unexpected one.
        let instead = |text, [first, last]: [isize; 2], help| {
            let [first, last] =
                [first, last].map(|it| self.span(self.index.wrapping_add_signed(it)));
            Some(Advice { help, replacement: Some((first.to(last), text)) })
        };
        let help = match (back(1), text(self.index), text(self.index + 1)) {
            (_, ":", ":") => return instead(".", [0, 1], PATHS),
            (":", ":", _) => return instead(".", [-1, 0], PATHS),

            // Items.
            (_, "use" | "from", _) if starts_item => "write `import name;`",
            (_, "{" | "*" | ",", _) if item == "import" => {
                "write `import geo;` and then `geo.name`, or name the items: `import geo.{name, Type};`"
            }
            ("import", ..) | (_, "/", _) if item == "import" => {
                "imports reach only this file's folder and those below it: `import a.b;` is a/b.ribo"
            }
            (_, "def" | "func" | "function", _) if starts_item => {
                return instead("fn", [0, 0], "a function starts with `fn`");
            }
            (_, "impl" | "trait", _) if starts_item => {
                "there are no methods or traits: `x.f(a)` calls the function `f(x, a)`"
            }
            (_, "let" | "var", _) if starts_item => {
                "outside a function, write `const NAME: Type = …;`"
            }
            ("type", _, "=" | "<") => AT_THE_TOP,
            (_, _, "(") if starts_item => {
                "statements go inside a function, such as `fn main() { … }`"
            }
            (_, "fn" | "struct" | "enum" | "const" | "import", _) if self.expects("let") => {
                AT_THE_TOP
            }
            (_, "inout", _) | ("inout", ..) => {
                "`inout` stands before the name of a function's parameter; a closure has none"
            }
            (_, "=", _) if back(2) == "const" => "write out the type, as in `const N: Int = 3;`",
            (_, ",", _) if back(2) == "{" && matches!(back(3), "=" | "(" | "," | "return") => {
                "a set is made from an array, as in `[1, 2].to_set()`"
            }
            (_, "," | ")", _) if self.expects(":") && !follows_value => {
                "write out the type, as in `count: Int`"
            }
            (")", ":", _) if self.expects("->") => {
                return instead(" ->", [0, 0], "the type of the result follows `->`");
            }
            (_, ":", _) if self.expects(">") && !follows_value => {
                "type parameters need no bounds: `==`, `<` and showing work on any `T`"
            }
            (_, "{" | ":", _) if item == "enum" && self.expects(",") => {
                "a variant's parts stand in parentheses, all with names or none: `A(x: Int)` or `A(Int)`"
            }

            // Statements.
            ("mut", ..) if matches!(back(2), "let" | "var") => {
                return instead("var", [-2, -1], ASSIGNABLE);
            }
            ("mut", ..) => ASSIGNABLE,
            ("++", ";", _) => return instead(" += 1", [-1, -1], "write `+= 1` to add one"),
            ("elif", ..) => return instead("else if", [-1, -1], "write `else if`"),
            (_, ":", "for" | "while" | "loop") => "a label starts with `'`, as in `'outer: for`",
            ("}", "else", _) if self.expects("let else") => {
                "before the `else` of a `let`, put a value that ends in a brace in parentheses"
            }
            (_, ";", _) if ends_arm => return instead(",", [0, 0], "arms and fields end in `,`"),

            // Expressions.
            (_, "!", "(") => return instead("", [0, 0], "there are no macros: leave out the `!`"),
            (_, "&", _) => {
                "there are no references: `&` stands only before an argument for an `inout` parameter"
            }
            (_, "=", _) if self.expects("{") && follows_value => {
                return instead("==", [0, 0], "`==` compares; `=` assigns");
            }
            (_, "and", _) => return instead("&&", [0, 0], "write `&&`"),
            (_, "or", _) => return instead("||", [0, 0], "write `||`"),
            ("not", ..) => "write `!`",
            ("*", "*", _) => "for a power, write `x.pow(n)`",
            (".", ..) if is_number(back(2)) && back(3) != "." => BOTH_SIDES,
            (_, ".", next) if is_number(next) => BOTH_SIDES,
            (name, "{", _) if name.starts_with(char::is_uppercase) && follows_value => {
                "a struct is built with parentheses, as in `Point(x: 1, y: 2)`"
            }
            (_, ":", _)
                if matches!(back(2), "{" | "[")
                    && (follows_literal || matches!(back(3), "=" | "(" | "," | "return")) =>
            {
                "a dict has braces of its own, as in `{\"a\": 1}`"
            }
            (_, "=>" | "->", _) if follows_value && !ends_arm && !self.expects("{") => {
                "a closure is written `|x| x + 1`"
            }

            // Patterns.
            (".." | "..=", ..) | (_, "..=", _) if !follows_value => {
                "a range has both of its ends, as in `10..=Int.MAX`"
            }
            _ => return None,
        };
        Some(Advice { help, replacement: None })
    }
}

const PATHS: &str = "paths are written with `.`, as in `Shape.Circle`";
const ASSIGNABLE: &str = "a variable that can be assigned is declared with `var`";
const AT_THE_TOP: &str =
    "items stand at the top level of a file; inside a function, use `let` or a closure";
const BOTH_SIDES: &str = "a `Float` has digits on both sides of its point, as in `1.0` and `0.5`";
