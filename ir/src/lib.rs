//! The compute IR: entities, nodes, their text form and their store.
