//! How the size of a function's SSA form compares with the size of its tree.

/// SSA form may have this many block arguments for each node of the tree, and this many in any case.
const ARGUMENTS_PER_NODE: usize = 8;
const FREE_ARGUMENTS: usize = 20_000;

/// Counts while one function is built. Each jump passes every variable that has changed, and each
/// loop takes every variable that is used inside it, so the arguments can be quadratic in the tree.
#[derive(Default)]
pub(crate) struct Growth {
    pub nodes: usize,
    /// An upper bound, since some are pruned later.
    pub arguments: usize,
    pub scalars: Scalars,
}

/// Where a function keeps its [scalar](crate::Module::scalar) locals.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Scalars {
    /// The module has none.
    #[default]
    Absent,
    /// In SSA values, as every other local is.
    Promoted,
    /// In one array.
    Spilled,
}

impl Growth {
    /// Whether to start again, with the scalars spilled.
    pub fn calls_for_spilling(&self) -> bool {
        self.scalars == Scalars::Promoted
            && self.arguments > ARGUMENTS_PER_NODE * self.nodes + FREE_ARGUMENTS
    }
}
