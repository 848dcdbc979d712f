//! A cursor over the source's tokens, which turns them into steps. The walks over the tree say only
//! what comes between one token and the next, and how they are grouped.

use std::borrow::Cow;

use ribo_diagnostics::lines;
use ribo_pretty::{Group, Hug, Page, Rule, Step};

use super::gaps::{Closing, Gap};
use super::parsed::{Comment, Parsed, Word};
use crate::reporter::Span;
use crate::syntax::Token;
use crate::syntax::ast::Ast;

pub struct Writer<'a> {
    pub parsed: &'a Parsed,
    pub ast: &'a Ast,
    /// Those still to be written.
    pub words: &'a [Word],
    pub comments: &'a [Comment],
    /// The last token that was written.
    pub previous: Option<Token>,
    pub steps: Vec<Step<'a>>,
    /// The place of each open group's `Begin`, and of its first break.
    open_groups: Vec<(usize, Option<usize>)>,
}

/// How the elements of a list stand between its brackets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    /// `(a, b)`, or one a line.
    Plain,
    /// As `Plain`, but `(a,)`.
    Tuple,
    /// `[a, b]`, or as many a line as fit.
    Filled,
    /// `{ a, b }`, or one a line with the blank lines between them.
    Braced,
}

impl<'a> Writer<'a> {
    pub fn new(parsed: &'a Parsed) -> Self {
        Self {
            parsed,
            ast: &parsed.ast,
            words: &parsed.words,
            comments: &parsed.comments,
            previous: None,
            steps: Vec::new(),
            open_groups: Vec::new(),
        }
    }

    pub fn next(&self) -> &'a Word {
        &self.words[0]
    }

    pub fn is_at(&self, token: Token) -> bool {
        self.next().token == token
    }

    /// Passes over the next token. Its comments go with the one after it.
    pub fn skip(&mut self) {
        self.words = &self.words[1..];
    }

    pub fn token(&mut self) {
        self.gap(Gap::None);
        self.bare_token();
    }

    /// Writes the next token, and leaves the comments before it for later.
    pub fn bare_token(&mut self) {
        self.steps.push(Step::Text(with_unix_newlines(self.parsed.text(&self.next().range))));
        self.previous = Some(self.next().token);
        self.skip();
    }

    /// The next token and a space.
    pub fn keyword(&mut self) {
        self.token();
        self.gap(Gap::Space);
    }

    /// An operator, which may be several tokens.
    pub fn operator(&mut self) {
        self.token();
        while matches!(self.previous, Some(Token::JoinedGreater | Token::JoinedBar)) {
            self.token();
        }
    }

    /// An operator or a keyword between two spaces.
    pub fn infix(&mut self) {
        self.gap(Gap::Space);
        self.operator();
        self.gap(Gap::Space);
    }

    /// Writes all that is in `span` as it stands, comments too.
    pub fn verbatim(&mut self, span: Span) -> Hug {
        self.gap(Gap::None);
        let head = self.steps.len();
        self.steps.push(Step::Text(with_unix_newlines(self.parsed.text(&(span.start..span.end)))));
        while self.next().range.start < span.end {
            self.previous = Some(self.next().token);
            self.skip();
        }
        let inside = self.comments.iter().take_while(|it| it.range.start < span.end).count();
        self.comments = &self.comments[inside..];
        Hug { head, tail: head + 1, is_eager: false }
    }

    /// A group that starts with a token. Gives its brackets, if it has a break of its own.
    pub fn group(&mut self, rule: Rule, content: impl FnOnce(&mut Self)) -> Option<Hug> {
        self.gap(Gap::None);
        self.begin();
        content(self);
        self.end(rule)
    }

    /// A group that starts with a gap.
    pub fn group_after(&mut self, gap: Gap, rule: Rule, content: impl FnOnce(&mut Self)) {
        self.begin();
        self.gap(gap);
        content(self);
        self.end(rule);
    }

    pub fn begin(&mut self) {
        self.open_groups.push((self.steps.len(), None));
        // It is replaced when the group ends.
        self.steps.push(Step::End);
    }

    pub fn end(&mut self, rule: Rule) -> Option<Hug> {
        let (begin, first_break) = self.open_groups.pop()?;
        let end = self.steps.len();
        self.steps[begin] = Step::Begin(Group { rule, end, first_break });
        self.steps.push(Step::End);
        Some(Hug { head: first_break?, tail: end, is_eager: false })
    }

    /// Ends a group that is broken if it has a break, and so breaks the groups around it.
    pub fn end_tall(&mut self) -> Option<Hug> {
        let hug = self.end(Rule::Fit)?;
        if let Step::Break { .. } = self.steps[hug.head] {
            self.steps[hug.head] = Step::Newline { is_blank: false, is_continued: false };
        }
        Some(hug)
    }

    /// Adds a step at which the innermost group can be broken.
    pub fn add_break(&mut self, step: Step<'a>) {
        if let Some((_, first_break)) = self.open_groups.last_mut() {
            first_break.get_or_insert(self.steps.len());
        }
        self.steps.push(step);
    }

    pub fn indented(&mut self, content: impl FnOnce(&mut Self)) {
        self.steps.push(Step::Indent);
        content(self);
        self.steps.push(Step::Dedent);
    }

    /// Brackets and the elements between them, whose breaks belong to the innermost group.
    pub fn list<T>(&mut self, list: List, elements: &[T], mut write: impl FnMut(&mut Self, &T)) {
        let (padding, between) = match list {
            List::Braced => (Gap::Line, Gap::Paragraph),
            _ => (Gap::Soft, Gap::Line),
        };
        self.token();
        self.steps.push(Step::Indent);
        for (index, element) in elements.iter().enumerate() {
            if index == 0 {
                self.gap(padding);
                write(self, element);
            } else if list == List::Filled {
                self.comma();
                self.group_after(between, Rule::Fit, |this| write(this, element));
            } else {
                self.comma();
                self.gap(between);
                write(self, element);
            }
        }
        match elements.len() {
            0 => self.close(Closing::Empty, padding),
            1 if list == List::Tuple => self.close(Closing::Comma, padding),
            _ => self.close(Closing::CommaIfBroken, padding),
        }
    }

    /// A list that is a group by itself.
    pub fn grouped_list<T>(
        &mut self,
        rule: Rule,
        list: List,
        elements: &[T],
        write: impl FnMut(&mut Self, &T),
    ) -> Option<Hug> {
        self.group(rule, |this| this.list(list, elements, write))
    }

    /// The source may lack it after an arm that ends in a brace.
    fn comma(&mut self) {
        if self.is_at(Token::Comma) {
            self.separator();
        } else {
            self.steps.push(Step::Text(",".into()));
            self.previous = Some(Token::Comma);
        }
    }

    /// Whether the source at `span` is short and plain enough to share a line with its like.
    pub fn is_short(&self, span: Span) -> bool {
        const LONGEST: usize = 16;
        let mut length = 0;
        self.parsed.words_in(span.start..span.end).all(|word| {
            let text = self.parsed.text(&word.range);
            length += if word.token == Token::Comma { 0 } else { text.chars().count() };
            length <= LONGEST
                && !text.contains(lines::ENDS)
                && !matches!(word.token, Token::OpenBrace | Token::OpenBracket | Token::Colon)
        })
    }

    /// Prints the steps so far, and gives the text that they added.
    pub fn flush<'p>(&mut self, page: &'p mut Page) -> &'p str {
        let start = page.text.len();
        page.print(&self.steps);
        self.steps.clear();
        &page.text[start..]
    }
}

fn with_unix_newlines(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        Vec::from_iter(lines::split(text)).join("\n").into()
    } else {
        text.into()
    }
}
