//! Help for the habits of other languages, by the tokens around a syntax error.

use super::errors::Unexpected;
use super::token::Token;
use crate::reporter::Reporter;

pub const DOUBLE_QUOTES: &str =
    "texts are written in double quotes: \"ab\"; `'a'` is the number of one character";

impl Unexpected<'_> {
    pub(super) fn advice(&self, reporter: &Reporter) -> Option<&'static str> {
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
        Some(match (back(1), text(self.index), text(self.index + 1)) {
            (_, ":", ":") | (":", ":", _) => "paths are written with `.`, as in `Shape.Circle`",

            // Items.
            (_, "use" | "from", _) if starts_item => "write `import name;`",
            (_, "{" | "*" | ",", _) if item == "import" => {
                "write `import geo;` and then `geo.name`, or name the items: `import geo.{name, Type};`"
            }
            ("import", ..) | (_, "/", _) if item == "import" => {
                "imports reach only this file's folder and those below it: `import a.b;` is a/b.ribo"
            }
            (_, "def" | "func" | "function", _) if starts_item => "a function starts with `fn`",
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
            (")", ":", _) if self.expects("->") => "the type of the result follows `->`",
            (_, ":", _) if self.expects(">") && !follows_value => {
                "type parameters need no bounds: `==`, `<` and showing work on any `T`"
            }
            (_, "{" | ":", _) if item == "enum" && self.expects(",") => {
                "a variant's parts stand in parentheses, all with names or none: `A(x: Int)` or `A(Int)`"
            }

            // Statements.
            ("mut", ..) => "a variable that can be assigned is declared with `var`",
            ("++", ";", _) => "write `+= 1` to add one",
            ("elif", ..) => "write `else if`",
            (_, ":", "for" | "while" | "loop") => "a label starts with `'`, as in `'outer: for`",
            ("}", "else", _) if self.expects("let else") => {
                "before the `else` of a `let`, put a value that ends in a brace in parentheses"
            }
            (_, ";", _) if ends_arm => "arms and fields end in `,`",

            // Expressions.
            (_, "!", "(") => "there are no macros: leave out the `!`",
            (_, "&", _) => {
                "there are no references: `&` stands only before an argument for an `inout` parameter"
            }
            (_, "=", _) if self.expects("{") && follows_value => "`==` compares; `=` assigns",
            (_, "and", _) => "write `&&`",
            (_, "or", _) => "write `||`",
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
        })
    }
}

const AT_THE_TOP: &str =
    "items stand at the top level of a file; inside a function, use `let` or a closure";
const BOTH_SIDES: &str = "a `Float` has digits on both sides of its point, as in `1.0` and `0.5`";
