//! Interned types, and their unification by union-find.
//!
//! A few lines of source can describe a type that is exponentially large when written out. So every
//! walk here may take at most [`TYPE_SIZE`] steps, and one that runs out sets `overflowed`.

use cranelift_entity::entity_impl;
use indexmap::IndexSet;
use ribo_budget::Budget;
use smallvec::SmallVec;

use crate::limits::TYPE_SIZE;
use crate::syntax::Symbol;

/// Two types without inference variables are the same exactly when their `Ty`s are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty(u32);

pub type Tys = SmallVec<[Ty; 4]>;

/// Names an algebraic data type: a struct or an enum.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AdtId(u32);
entity_impl!(AdtId);

/// The prelude declares these first.
pub const OPTION: AdtId = AdtId(0);
pub const RESULT: AdtId = AdtId(1);
pub const DECIMAL: AdtId = AdtId(2);
pub const DATE: AdtId = AdtId(3);
pub const TIME: AdtId = AdtId(4);
pub const REGEX: AdtId = AdtId(5);
pub const JSON: AdtId = AdtId(6);

impl AdtId {
    /// Whether it is a struct whose fields only the library sees.
    pub fn is_opaque(self) -> bool {
        matches!(self, DECIMAL | DATE | TIME | REGEX)
    }
}

/// The types that a literal may still get, a bit each. Unless something decides, it gets the first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Numbers(u8);

impl Numbers {
    const TYPES: [Ty; 4] = [Ty::INT, Ty::UINT, Ty::FLOAT, Ty::DECIMAL];
    pub const INTEGERS: Self = Self(0b0011);
    pub const INTEGER_LITERAL: Self = Self(0b1011);
    pub const SIGNED_LITERAL: Self = Self(0b1001);
    pub const FLOAT_LITERAL: Self = Self(0b1100);

    fn first(self) -> Ty {
        Self::TYPES[self.0.trailing_zeros() as usize]
    }

    fn has(self, ty: Ty) -> bool {
        Self::TYPES.iter().position(|&it| it == ty).is_some_and(|bit| self.0 >> bit & 1 == 1)
    }
}

/// An operation that a type must support, as a trait bound is in Rust. The set is fixed, and bounds
/// are inferred, never written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Bound {
    Show,
    /// Showing only the start, since a value that shares its parts may be too long to show.
    ShowPrefix,
    Equal,
    /// Being the key of a dict.
    Key,
    /// Leaving the program, for the tree or a host.
    Data,
    /// `<` and `>` on a bare type parameter, which a sort needs at full speed.
    Less,
    /// Any other comparison.
    Order,
    Sum,
    /// Being read from JSON or written as it, for which the library needs the type itself.
    Json,
}

/// A type constructor. Every type is a head applied to arguments, such as `Dict` to two.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Head {
    Int,
    UInt,
    Float,
    Bool,
    Text,
    /// `()` is the tuple of nothing.
    Tuple,
    Array,
    Dict,
    Set,
    Heap,
    Stream,
    /// Applied to the parameters, then the result.
    Function,
    Adt(AdtId),
    /// A generic parameter of the enclosing item: its position and name.
    Param(u32, Symbol),
    Var(u32),
    /// The type of something already reported. It fits everywhere, so that errors do not cascade.
    Error,
}

pub struct Types {
    table: IndexSet<(Head, Tys), foldhash::fast::RandomState>,
    info: Vec<TypeInfo>,
    variables: Vec<Variable>,
    /// The variables that the running unification has bound, to be freed if it fails.
    trail: Vec<u32>,
    steps_left: u32,
    pub overflowed: bool,
    pub has_streams: bool,
    pub budget: Budget,
}

/// What is computed once for each type, so that most walks can stop at its root.
#[derive(Clone, Copy)]
struct TypeInfo {
    size: u32,
    has_vars: bool,
    has_params: bool,
    has_error: bool,
}

#[derive(Default)]
struct Variable {
    value: Option<Ty>,
    /// Union by rank keeps chains of variables short.
    rank: u8,
    /// Set for the type of a literal.
    numbers: Option<Numbers>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mismatch {
    Different,
    /// The type would have to contain itself.
    Infinite,
}

impl Ty {
    pub const INT: Ty = Ty(0);
    pub const UINT: Ty = Ty(1);
    pub const FLOAT: Ty = Ty(2);
    pub const BOOL: Ty = Ty(3);
    pub const TEXT: Ty = Ty(4);
    pub const UNIT: Ty = Ty(5);
    pub const ERROR: Ty = Ty(6);
    pub const DECIMAL: Ty = Ty(7);
}

impl Head {
    pub fn is_integer(self) -> bool {
        matches!(self, Head::Int | Head::UInt)
    }

    pub fn is_number(self) -> bool {
        self.is_integer() || self == Head::Float
    }

    pub fn has_arithmetic(self) -> bool {
        self.is_number() || self == Head::Adt(DECIMAL)
    }

    /// Whether the IR's own comparisons order it.
    pub fn is_ordered(self) -> bool {
        self.is_number() || self == Head::Text
    }
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Types {
            table: IndexSet::default(),
            info: Vec::new(),
            variables: Vec::new(),
            trail: Vec::new(),
            steps_left: 0,
            overflowed: false,
            has_streams: false,
            budget: Budget::default(),
        };
        // In the order of the constants of `Ty`.
        for head in [
            Head::Int,
            Head::UInt,
            Head::Float,
            Head::Bool,
            Head::Text,
            Head::Tuple,
            Head::Error,
            Head::Adt(DECIMAL),
        ] {
            types.make(head, []);
        }
        types
    }
}

impl Types {
    pub fn make(&mut self, head: Head, args: impl IntoIterator<Item = Ty>) -> Ty {
        let args: Tys = args.into_iter().collect();
        let mut info = TypeInfo {
            size: 1,
            has_vars: matches!(head, Head::Var(_)),
            has_params: matches!(head, Head::Param(..)),
            has_error: head == Head::Error,
        };
        for &arg in &args {
            let inner = self.info(arg);
            info.size = info.size.saturating_add(inner.size);
            info.has_vars |= inner.has_vars;
            info.has_params |= inner.has_params;
            info.has_error |= inner.has_error;
        }
        if info.size > TYPE_SIZE {
            self.overflowed = true;
            return Ty::ERROR;
        }
        self.has_streams |= head == Head::Stream;
        let bytes = 128 + size_of_val(&args[..]);
        self.budget.work(bytes);
        let (index, is_new) = self.table.insert_full((head, args));
        if is_new {
            self.budget.allocate(bytes);
            self.info.push(info);
        }
        Ty(index as u32)
    }

    pub fn function(&mut self, params: impl IntoIterator<Item = Ty>, result: Ty) -> Ty {
        self.make(Head::Function, params.into_iter().chain([result]))
    }

    pub fn fresh(&mut self) -> Ty {
        self.variables.push(Variable::default());
        self.make(Head::Var(self.variables.len() as u32 - 1), [])
    }

    /// It reads as the first of `numbers` until something makes it another.
    pub fn fresh_number(&mut self, numbers: Numbers) -> Ty {
        self.variables.push(Variable { numbers: Some(numbers), ..Variable::default() });
        self.make(Head::Var(self.variables.len() as u32 - 1), [])
    }

    pub fn several_fresh(&mut self, count: usize) -> Tys {
        // They are kept as the type arguments of a call, and copied for each use.
        self.budget.allocate(4 * count * size_of::<Ty>());
        (0..count).map(|_| self.fresh()).collect()
    }

    /// Starts on a new body. No type that mentions a variable may be used again.
    pub fn forget_variables(&mut self) {
        self.variables.clear();
    }

    /// The head, as far as it is known.
    pub fn head(&self, ty: Ty) -> Head {
        self.stored_head(self.numbers(ty).map_or(ty, Numbers::first))
    }

    /// Whether it reads as `Int`, and may still become another number.
    pub fn is_open_integer(&self, ty: Ty) -> bool {
        self.numbers(ty).is_some_and(|numbers| numbers.first() == Ty::INT)
    }

    /// Rules out the other types for a literal that may still be one of `numbers`.
    pub fn narrow(&mut self, ty: Ty, numbers: Numbers) {
        if self.numbers(ty).is_some_and(|own| own.0 & !numbers.0 != 0) {
            let narrower = self.fresh_number(numbers);
            _ = self.unify(ty, narrower);
        }
    }

    fn numbers(&self, ty: Ty) -> Option<Numbers> {
        let Head::Var(var) = self.stored_head(ty) else { return None };
        self.variables[var as usize].numbers
    }

    fn stored_head(&self, ty: Ty) -> Head {
        self.table[self.shallow(ty).0 as usize].0
    }

    pub fn args(&self, ty: Ty) -> &[Ty] {
        &self.table[self.shallow(ty).0 as usize].1
    }

    /// The arguments, if the head is `head`.
    pub fn args_of(&self, ty: Ty, head: Head) -> Option<Tys> {
        (self.head(ty) == head).then(|| self.args(ty).into())
    }

    pub fn is_unknown(&self, ty: Ty) -> bool {
        matches!(self.head(ty), Head::Var(_))
    }

    pub fn has_params(&self, ty: Ty) -> bool {
        self.info(ty).has_params
    }

    pub fn has_error(&self, ty: Ty) -> bool {
        self.info(self.shallow(ty)).has_error
    }

    /// Follows bound variables, at the top of the type only.
    pub fn shallow(&self, mut ty: Ty) -> Ty {
        while let Head::Var(var) = self.table[ty.0 as usize].0
            && let Some(value) = self.variables[var as usize].value
        {
            ty = value;
        }
        ty
    }

    /// Replaces the generic parameters in a declared type.
    pub fn substitute(&mut self, ty: Ty, args: &[Ty]) -> Ty {
        if !self.has_params(ty) {
            return ty;
        }
        match self.table[ty.0 as usize].clone() {
            (Head::Param(position, _), _) => args[position as usize],
            (head, mut inner) => {
                inner.iter_mut().for_each(|arg| *arg = self.substitute(*arg, args));
                self.make(head, inner)
            }
        }
    }

    /// Replaces `old` wherever it is part of a resolved type.
    pub fn replace(&mut self, ty: Ty, old: Ty, new: Ty) -> Ty {
        if ty == old {
            return new;
        }
        let (head, mut args) = self.table[ty.0 as usize].clone();
        args.iter_mut().for_each(|arg| *arg = self.replace(*arg, old, new));
        self.make(head, args)
    }

    /// Replaces every inference variable by its value. One that has none defaults to `Int`, or
    /// for a float literal to `Float`.
    pub fn resolve(&mut self, ty: Ty) -> Ty {
        self.steps_left = TYPE_SIZE;
        self.resolve_part(ty)
    }

    fn resolve_part(&mut self, ty: Ty) -> Ty {
        let ty = self.shallow(ty);
        if !self.info(ty).has_vars {
            return ty;
        }
        match self.table[ty.0 as usize].clone() {
            (Head::Var(_), _) => self.numbers(ty).map_or(Ty::INT, Numbers::first),
            _ if !self.take_step() => Ty::ERROR,
            (head, mut args) => {
                args.iter_mut().for_each(|arg| *arg = self.resolve_part(*arg));
                self.make(head, args)
            }
        }
    }

    /// Makes two types the same, or changes nothing.
    pub fn unify(&mut self, left: Ty, right: Ty) -> Result<(), Mismatch> {
        self.steps_left = TYPE_SIZE;
        self.trail.clear();
        self.unify_parts(left, right).inspect_err(|_| self.undo_unification())
    }

    /// Whether two types could be made the same. It changes nothing.
    pub fn may_unify(&mut self, left: Ty, right: Ty) -> bool {
        self.unify(left, right).map(|()| self.undo_unification()).is_ok()
    }

    fn undo_unification(&mut self) {
        self.trail.iter().for_each(|&var| self.variables[var as usize].value = None);
    }

    fn unify_parts(&mut self, left: Ty, right: Ty) -> Result<(), Mismatch> {
        let (left, right) = (self.shallow(left), self.shallow(right));
        if left == right || !self.take_step() {
            return Ok(());
        }
        let [ours, theirs] = [left, right].map(|ty| self.numbers(ty));
        match (self.stored_head(left), self.stored_head(right)) {
            (Head::Var(a), Head::Var(b)) if ours == theirs => {
                let ranks = [a, b].map(|var| self.variables[var as usize].rank);
                let (low, high, ty) =
                    if ranks[0] < ranks[1] { (a, b, right) } else { (b, a, left) };
                self.variables[high as usize].rank += u8::from(ranks[0] == ranks[1]);
                self.bind(low, ty)
            }
            // `1 + 2.5` is an error, though both could be decimals.
            (Head::Var(a), Head::Var(b))
                if let (Some(ours), Some(theirs)) = (ours, theirs)
                    && ours.first() == theirs.first() =>
            {
                match Numbers(ours.0 & theirs.0) {
                    common if common == ours => self.bind(b, left),
                    common if common == theirs => self.bind(a, right),
                    _ => self.bind(a, Ty::INT).and_then(|()| self.bind(b, Ty::INT)),
                }
            }
            (Head::Var(var), _) if ours.is_none_or(|it| it.has(right)) => self.bind(var, right),
            (_, Head::Var(var)) if theirs.is_none_or(|it| it.has(left)) => self.bind(var, left),
            (Head::Error, _) | (_, Head::Error) => {
                let (a, b): (Tys, Tys) = (self.args(left).into(), self.args(right).into());
                a.into_iter().chain(b).try_for_each(|arg| self.unify_parts(arg, Ty::ERROR))
            }
            (a, b) if a == b && self.args(left).len() == self.args(right).len() => {
                (0..self.args(left).len())
                    .try_for_each(|at| self.unify_parts(self.args(left)[at], self.args(right)[at]))
            }
            _ => Err(Mismatch::Different),
        }
    }

    fn bind(&mut self, var: u32, ty: Ty) -> Result<(), Mismatch> {
        let outer_steps = std::mem::replace(&mut self.steps_left, TYPE_SIZE);
        let occurs = self.occurs(var, ty);
        let ty = if self.steps_left == 0 && self.overflowed { Ty::ERROR } else { ty };
        self.steps_left = outer_steps;
        if occurs {
            return Err(Mismatch::Infinite);
        }
        self.variables[var as usize].value = Some(ty);
        self.trail.push(var);
        Ok(())
    }

    fn occurs(&mut self, var: u32, ty: Ty) -> bool {
        let ty = self.shallow(ty);
        self.info(ty).has_vars
            && self.take_step()
            && (self.stored_head(ty) == Head::Var(var)
                || (0..self.args(ty).len()).any(|at| self.occurs(var, self.args(ty)[at])))
    }

    /// Calls `visit` with the head of each part of a resolved type.
    pub fn each_head(&self, ty: Ty, visit: &mut impl FnMut(Head)) {
        self.budget.work(16);
        visit(self.head(ty));
        self.args(ty).iter().for_each(|&arg| self.each_head(arg, visit));
    }

    /// Whether the head of some part of a resolved type passes `test`.
    pub fn any_head(&self, ty: Ty, test: impl Fn(Head) -> bool) -> bool {
        let mut is_found = false;
        self.each_head(ty, &mut |head| is_found |= test(head));
        is_found
    }

    fn take_step(&mut self) -> bool {
        self.budget.work(32);
        let has_steps = self.steps_left > 0;
        self.overflowed |= !has_steps;
        self.steps_left -= u32::from(has_steps);
        has_steps
    }

    fn info(&self, ty: Ty) -> TypeInfo {
        self.info[ty.0 as usize]
    }
}
