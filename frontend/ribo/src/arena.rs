//! Trees are kept in flat arrays and linked by index, so that dropping one never recurses.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

pub struct Arena<I, T>(Vec<T>, PhantomData<I>);

/// A place in an [`Arena`].
pub trait Id: Copy {
    fn new(index: usize) -> Self;

    fn index(self) -> usize;
}

/// Declares a type of [`Id`] for each name.
macro_rules! ids {
    ($($name:ident),+) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(u32);

        impl $crate::arena::Id for $name {
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )+};
}

pub(crate) use ids;

impl<I: Id, T> Arena<I, T> {
    pub fn add(&mut self, value: T) -> I {
        self.0.push(value);
        I::new(self.0.len() - 1)
    }

    /// The id that the next value will get.
    pub fn next_id(&self) -> I {
        I::new(self.0.len())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    pub fn ids(&self) -> impl Iterator<Item = I> + use<I, T> {
        (0..self.0.len()).map(I::new)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut()
    }
}

impl<I, T> Default for Arena<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I: Id, T> Index<I> for Arena<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Arena<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}
