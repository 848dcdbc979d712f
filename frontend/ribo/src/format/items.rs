//! The layout of a file, and of items, types and patterns.

use ribo_pretty::{Page, Rule, Step};

use super::expressions::Position;
use super::gaps::Gap;
use super::writer::{List, Writer};
use crate::limits::recurse;
use crate::reporter::Span;
use crate::syntax::Token;
use crate::syntax::ast::*;

/// The widest function and enum that take one line. Wider ones are too dense to read that way.
const SHORT_FUNCTION: usize = 72;
const SHORT_ENUM: usize = 90;

const INDENT: usize = 4;
const DEEPEST_LEVEL: usize = 16;

impl Writer<'_> {
    /// Items are printed one by one. A tall one, which takes several lines, gets blank lines
    /// around it, and a run of imports gets one after it.
    pub fn file(mut self) -> String {
        let mut page = Page::new(INDENT, DEEPEST_LEVEL);
        let (mut follows_tall_item, mut follows_import) = (false, false);
        for (index, item) in self.ast.items.iter().enumerate() {
            self.gap(Gap::Hard);
            // A comment may end the previous item's line, and a blank line goes after that.
            let newline = self.steps.iter().position(|it| matches!(it, Step::Newline { .. }));
            let later_lines = self.steps.split_off(newline.unwrap_or(0));
            self.flush(&mut page);
            let line_end = page.text.len();
            self.steps = later_lines;
            let is_close = !self.flush(&mut page).contains("\n\n") && index > 0;
            self.item(item);
            let is_tall = self.flush(&mut page).contains('\n');
            let is_import = matches!(item.kind, ItemKind::Import { .. });
            if is_close && (is_tall || follows_tall_item || follows_import && !is_import) {
                page.double_newline(line_end);
            }
            (follows_tall_item, follows_import) = (is_tall, is_import);
        }
        self.gap(Gap::Hard);
        self.flush(&mut page);
        page.text.truncate(page.text.trim_end().len());
        page.text.extend((!page.text.is_empty()).then_some('\n'));
        page.text
    }

    fn item(&mut self, item: &Item) {
        let from = self.steps.len();
        if item.is_public {
            self.keyword();
        }
        self.keyword();
        match item.kind {
            ItemKind::Function { ref signature, body } => {
                self.signature(signature);
                self.gap(Gap::Space);
                self.block(body, Rule::Short { from, limit: SHORT_FUNCTION });
            }
            ItemKind::Extern { ref signature, .. } => {
                self.keyword();
                self.keyword();
                self.signature(signature);
            }
            ItemKind::Struct { ref generics, ref fields } => {
                self.declared_name(generics);
                self.gap(Gap::Space);
                self.grouped_list(Rule::Fit, List::Braced, fields, |this, it| this.field(it.ty));
            }
            ItemKind::Enum { ref generics, tag, ref variants } => {
                self.declared_name(generics);
                self.gap(Gap::Space);
                if tag.is_some() {
                    self.keyword();
                    self.keyword();
                }
                let rule = Rule::Short { from, limit: SHORT_ENUM };
                self.grouped_list(
                    rule,
                    List::Braced,
                    variants,
                    |this, Variant { payload, fields, .. }| {
                        this.token();
                        if !fields.is_empty() {
                            this.grouped_list(Rule::Fit, List::Plain, payload, |this, &ty| {
                                this.field(ty)
                            });
                        } else if this.is_at(Token::OpenParen) {
                            this.types(Rule::Fit, List::Plain, payload);
                        }
                        this.renaming();
                    },
                );
            }
            ItemKind::Const { ty, value } => {
                self.token();
                self.annotation(ty);
                self.defined_as(value, Position::Inline);
            }
            ItemKind::Alias { ref generics, ty } => {
                self.declared_name(generics);
                self.infix();
                self.ty(ty);
            }
            ItemKind::Import { ref path, ref items } => {
                self.path(path);
                self.renaming();
                if let Some(items) = items {
                    self.token();
                    self.grouped_list(Rule::Fit, List::Filled, items, |this, _| {
                        this.token();
                        this.renaming();
                    });
                }
            }
            ItemKind::Test { body } => {
                self.keyword();
                self.tall_block(body);
            }
            ItemKind::Input { ty, .. } => self.tree_value(ty),
            ItemKind::Cell { ty, value, .. } => {
                self.tree_value(ty);
                self.defined_as(value, Position::Inline);
            }
        }
        if self.is_at(Token::Semicolon) {
            self.separator();
        }
    }

    fn field(&mut self, ty: TypeId) {
        if self.is_at(Token::Pub) {
            self.keyword();
        }
        self.token();
        self.annotation(ty);
        self.renaming();
    }

    /// `as name`, if that comes next.
    fn renaming(&mut self) {
        if self.is_at(Token::As) {
            self.infix();
            self.token();
        }
    }

    /// `name: T at "path"`
    fn tree_value(&mut self, ty: TypeId) {
        self.token();
        self.annotation(ty);
        self.infix();
        self.token();
    }

    fn declared_name(&mut self, generics: &[Name]) {
        self.token();
        if self.is_at(Token::Less) {
            self.grouped_list(Rule::Reluctant, List::Plain, generics, |this, _| this.token());
        }
    }

    /// The result is in the parameters' group, so that they are broken before it is.
    fn signature(&mut self, signature: &Signature) {
        self.declared_name(&signature.generics);
        self.group(Rule::Fit, |this| {
            this.list(List::Plain, &signature.params, Self::param);
            this.result(signature.result);
        });
    }

    pub fn param(&mut self, param: &Param) {
        if param.is_var || param.is_inout {
            self.keyword();
        }
        self.binding(param.pattern, param.ty);
    }

    pub fn binding(&mut self, pattern: PatternId, ty: Option<TypeId>) {
        self.pattern(pattern);
        if let Some(ty) = ty {
            self.annotation(ty);
        }
    }

    fn annotation(&mut self, ty: TypeId) {
        self.keyword();
        self.ty(ty);
    }

    pub fn result(&mut self, ty: Option<TypeId>) {
        if let Some(ty) = ty {
            self.infix();
            self.ty(ty);
        }
    }

    fn ty(&mut self, id: TypeId) {
        let Type { kind, span } = &self.ast.types[id];
        self.in_its_parentheses(*span, |this| match *kind {
            TypeKind::Named { ref path, ref args } => {
                this.path(path);
                if this.is_at(Token::Less) {
                    this.types(Rule::Reluctant, List::Plain, args);
                }
            }
            TypeKind::Array(element) => {
                this.token();
                this.ty(element);
                this.token();
            }
            TypeKind::Tuple(ref elements) => this.types(Rule::Reluctant, List::Tuple, elements),
            TypeKind::Function { ref params, result } => {
                this.token();
                this.types(Rule::Reluctant, List::Plain, params);
                this.result(result);
            }
            TypeKind::Inferred => this.token(),
        });
    }

    fn types(&mut self, rule: Rule, list: List, types: &[TypeId]) {
        self.grouped_list(rule, list, types, |this, &ty| this.ty(ty));
    }

    pub fn pattern(&mut self, id: PatternId) {
        let Pattern { kind, span } = &self.ast.patterns[id];
        self.in_its_parentheses(*span, |this| match kind {
            PatternKind::Wildcard | PatternKind::Literal { is_negative: false, .. } => this.token(),
            PatternKind::Literal { is_negative: true, .. } => {
                this.token();
                this.token();
            }
            PatternKind::Path(path) => this.path(path),
            PatternKind::Constructor(path, parts) => {
                this.path(path);
                this.grouped_list(Rule::Fit, List::Plain, parts, Self::subpattern);
            }
            PatternKind::Tuple(parts) => {
                this.grouped_list(Rule::Fit, List::Tuple, parts, Self::subpattern);
            }
            PatternKind::Array(parts) => {
                this.grouped_list(Rule::Fit, List::Plain, parts, Self::subpattern);
            }
            &PatternKind::Range { from, to, .. } => {
                this.pattern(from);
                this.token();
                this.pattern(to);
            }
            PatternKind::Or(options) => _ = this.group(Rule::Fit, |this| this.options(options)),
        });
    }

    fn options(&mut self, options: &[PatternId]) {
        let is_filled = options.iter().all(|&it| self.is_short(self.ast.patterns[it].span));
        self.pattern(options[0]);
        for &option in &options[1..] {
            if is_filled {
                self.begin();
            }
            self.leading_operator();
            self.pattern(option);
            if is_filled {
                self.end(Rule::Fit);
            }
        }
    }

    fn subpattern(&mut self, part: &Subpattern) {
        match *part {
            Subpattern::Positional(pattern) => self.pattern(pattern),
            Subpattern::Named(_, pattern) => self.labelled(pattern, Self::pattern),
            Subpattern::Rest(_, name) => (0..=name.iter().len()).for_each(|_| self.token()),
        }
    }

    /// `name: value`, or `name:`.
    pub fn labelled<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.token();
        self.token();
        if let Some(value) = value {
            self.gap(Gap::Space);
            write(self, value);
        }
    }

    fn path(&mut self, path: &[Name]) {
        (0..2 * path.len() - 1).for_each(|_| self.token());
    }

    /// The tree has no nodes for the parentheses around a type or a pattern.
    fn in_its_parentheses(&mut self, span: Span, content: impl FnOnce(&mut Self)) {
        let depth = self.words.iter().take_while(|word| word.range.start < span.start).count();
        (0..depth).for_each(|_| self.token());
        recurse(|| content(self));
        (0..depth).for_each(|_| self.token());
    }
}
