//! Trees as deep as the input, which are dropped on a stack that grows.

use std::ops::Deref;
use std::sync::Arc;

use ribo_stack::recurse;

/// A shared node of a tree that is safe to drop however deep it is.
pub(crate) struct Deep<T>(Option<Arc<T>>);

impl<T> Deep<T> {
    pub fn new(node: T) -> Deep<T> {
        Deep(Some(Arc::new(node)))
    }
}

impl<T> Clone for Deep<T> {
    fn clone(&self) -> Deep<T> {
        Deep(self.0.clone())
    }
}

impl<T> Deref for Deep<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("only `drop` empties it")
    }
}

impl<T> Drop for Deep<T> {
    fn drop(&mut self) {
        recurse(|| self.0 = None);
    }
}
