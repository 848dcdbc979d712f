//! The handles by which a tree refers to what its module declares.

/// A top-level function of one [`Module`](crate::Module). It captures nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function(pub(crate) ItemId);

/// A top-level value of one [`Module`](crate::Module).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant(pub(crate) ItemId);

/// A variable. It is hygienic: its name only makes the IR readable, and two locals never clash.
/// A [`Pattern`](crate::Pattern) binds it, and from then on it may be read and assigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Local(pub(crate) u32);

/// Names a loop or a block for [`Expr::break_`](crate::Expr::break_) and [`Expr::continue_`](crate::Expr::continue_).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ItemId(pub u32);
