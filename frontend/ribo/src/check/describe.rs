//! Writes types for messages: short whatever their size, and for two large types only what differs.

use cranelift_entity::PrimaryMap;
use ribo_diagnostics::wording::{cut, quoted};

use super::Checker;
use super::modules::{Module, PRELUDE};
use crate::hir::{AdtId, ModuleId, Program};
use crate::syntax::Symbol;
use crate::types::{Head, Ty};

/// The most characters shown of a type.
const WIDTH: usize = 120;
/// Two types longer than this are shown by their difference.
const READABLE_WIDTH: usize = 40;

impl Checker<'_> {
    pub(super) fn quote(&self, symbol: Symbol) -> String {
        quoted(&self.program.symbols[symbol])
    }

    /// The type, in backticks.
    pub(super) fn describe(&self, ty: Ty) -> String {
        self.describe_beside(ty, None)
    }

    pub(super) fn describe_both(&mut self, left: Ty, right: Ty) -> [String; 2] {
        let whole = [self.describe(left), self.describe(right)];
        if whole[0] == whole[1] && self.viewpoint != PRELUDE {
            // An import's name may be another module's path. The prelude sees only full names.
            let viewpoint = std::mem::replace(&mut self.viewpoint, PRELUDE);
            let in_full = self.describe_both(left, right);
            self.viewpoint = viewpoint;
            return in_full;
        }
        if whole.iter().all(|text| text.len() > READABLE_WIDTH) {
            [self.describe_beside(left, Some(right)), self.describe_beside(right, Some(left))]
        } else {
            whole
        }
    }

    fn describe_beside(&self, ty: Ty, other: Option<Ty>) -> String {
        let mut text = String::new();
        self.type_writer().write_type(ty, other, &mut text);
        format!("`{}`", cut(&text, WIDTH))
    }

    pub(super) fn type_writer(&self) -> TypeWriter<'_> {
        TypeWriter { program: &self.program, modules: &self.modules, viewpoint: self.viewpoint }
    }
}

/// Writes types as one module would.
#[derive(Clone, Copy)]
pub struct TypeWriter<'a> {
    pub program: &'a Program,
    pub modules: &'a PrimaryMap<ModuleId, Module>,
    pub viewpoint: ModuleId,
}

impl<'a> TypeWriter<'a> {
    pub fn write(&self, ty: Ty) -> String {
        let mut text = String::new();
        self.write_type(ty, None, &mut text);
        cut(&text, 4 * WIDTH).into_owned()
    }

    /// The name of a struct or an enum, with its module's if it needs that.
    pub fn name(&self, id: AdtId) -> String {
        let (alias, name) = self.written_name(id);
        alias.map_or_else(|| name.to_owned(), |alias| format!("{alias}.{name}"))
    }

    /// The name under which the viewpoint imports a module that passes `test`.
    pub fn alias(&self, test: impl Fn(&Module) -> bool) -> Option<&'a str> {
        (self.modules[self.viewpoint].imports.iter())
            .filter(|(_, import)| test(&self.modules[import.module]))
            .map(|(&alias, _)| &self.program.symbols[alias])
            .min()
    }

    /// The import and the name by which the viewpoint knows a type, or else its full name.
    fn written_name(&self, id: AdtId) -> (Option<&str>, &str) {
        let adt = &self.program.adts[id];
        let declares = |module: &Module| module.adts.get(&adt.name.symbol) == Some(&id);
        let alias = self.alias(declares).filter(|_| !declares(&self.modules[self.viewpoint]));
        if alias.is_some() || declares(&self.modules[self.viewpoint]) {
            (alias, &self.program.symbols[adt.name.symbol])
        } else {
            (None, adt.full_name.trim_start_matches(super::library::PREFIX))
        }
    }

    /// Leaves out the parts that are the same in `other`.
    fn write_type(&self, ty: Ty, other: Option<Ty>, text: &mut String) {
        if text.len() > 4 * WIDTH {
            return;
        }
        let types = &self.program.types;
        let (head, args) = (types.head(ty), types.args(ty));
        let others =
            other.filter(|&other| types.head(other) == head).map(|other| types.args(other));
        let others = others.filter(|others| others.len() == args.len());
        let list = |range: std::ops::Range<usize>, text: &mut String| {
            let mut was_same = false;
            for at in range.clone() {
                let other = others.map(|others| others[at]);
                let is_same = other.is_some_and(|other| {
                    types.shallow(other) == types.shallow(args[at])
                        || [other, args[at]].iter().all(|&ty| types.head(ty) == Head::Int)
                });
                if !(is_same && was_same) {
                    text.push_str(if at > range.start { ", " } else { "" });
                    if is_same { text.push('…') } else { self.write_type(args[at], other, text) }
                }
                was_same = is_same;
            }
        };
        if matches!(head, Head::Adt(adt) if self.program.adts[adt].is_superseded) {
            text.push_str("earlier ");
        }
        let (name, open, close) = match head {
            Head::Int => ("Int", "", ""),
            Head::UInt => ("UInt", "", ""),
            Head::Float => ("Float", "", ""),
            Head::Bool => ("Bool", "", ""),
            Head::Text => ("Text", "", ""),
            Head::Var(_) | Head::Error => ("_", "", ""),
            Head::Param(_, name) => (&self.program.symbols[name], "", ""),
            Head::Tuple => ("", "(", if args.len() == 1 { ",)" } else { ")" }),
            Head::Array => ("", "[", "]"),
            Head::Dict => ("Dict", "<", ">"),
            Head::Set => ("Set", "<", ">"),
            Head::Heap => ("Heap", "<", ">"),
            Head::Stream => ("Stream", "<", ">"),
            Head::Function => ("fn", "(", ")"),
            Head::Adt(adt) => {
                let (alias, name) = self.written_name(adt);
                text.extend(alias.into_iter().flat_map(|alias| [alias, "."]));
                if args.is_empty() { (name, "", "") } else { (name, "<", ">") }
            }
        };
        let listed = args.len() - usize::from(head == Head::Function);
        text.extend([name, open]);
        list(0..listed, text);
        text.push_str(close);
        if args.get(listed).is_some_and(|&result| types.shallow(result) != Ty::UNIT) {
            text.push_str(" -> ");
            list(listed..listed + 1, text);
        }
    }
}
