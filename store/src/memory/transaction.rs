//! A transaction on the store in memory.

use std::ops::Bound;
use std::sync::Arc;

use ribo_ir::{Entity, Hash};

use super::Memory;
use super::contents::Contents;
use crate::backend::{IndexedCell, Patience, Rank, Result, View};
use crate::report::{Fault, Verification};

#[derive(Debug)]
pub(super) struct MemoryView {
    /// Shared with the store until the first write.
    contents: Arc<Contents>,
    /// The store, if this is its writer.
    locked: Option<Arc<Memory>>,
}

impl MemoryView {
    pub fn begin(memory: Arc<Memory>, is_writer: bool) -> Result<Self> {
        if is_writer {
            memory.begin_writing(Patience::Wait)?;
        }
        Ok(Self { contents: memory.current(), locked: is_writer.then_some(memory) })
    }

    fn edit(&mut self) -> &mut Contents {
        Arc::make_mut(&mut self.contents)
    }

    /// The cells that write `path`, or that read it.
    fn linked_to(&self, path: &str, is_write: bool) -> impl Iterator<Item = IndexedCell> {
        let links = self.contents.links.range((path.to_owned(), is_write, String::new())..);
        let links = links.take_while(move |link| (&*link.0, link.1) == (path, is_write));
        links.filter_map(|(.., cell)| self.contents.cells.get(cell).cloned())
    }
}

impl View for MemoryView {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>> {
        Ok(self.contents.entity(hash))
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>> {
        Ok(self.contents.binding(path))
    }

    fn list(&self, prefix: &str) -> Result<Vec<(String, Hash)>> {
        let bindings = self.contents.bindings_like(prefix);
        let folder = if prefix.is_empty() { String::new() } else { format!("{prefix}/") };
        let below = bindings.range::<str, _>((Bound::Included(&*folder), Bound::Unbounded));
        let below = below.take_while(|(path, _)| path.starts_with(&folder));
        let all = bindings.get_key_value(prefix).into_iter().chain(below);
        Ok(all.map(|(path, &hash)| (path.clone(), hash)).collect())
    }

    fn bind(&mut self, path: &str, hash: Hash, entities: &[Entity]) -> Result<bool> {
        let contents = self.edit();
        entities.iter().for_each(|entity| contents.insert(entity));
        let was_bound = contents.tree.contains_key(path);
        contents.tree.insert_mut(path.to_owned(), hash);
        Ok(was_bound)
    }

    fn unbind(&mut self, path: &str) -> Result<bool> {
        Ok(self.edit().tree.remove_mut(path))
    }

    fn cell(&self, path: &str) -> Result<Option<IndexedCell>> {
        Ok(self.contents.cells.get(path).cloned())
    }

    fn readers(&self, path: &str) -> Result<Vec<IndexedCell>> {
        Ok(self.linked_to(path, false).collect())
    }

    fn neighbours(&self, path: &str, is_write: bool) -> Result<Vec<IndexedCell>> {
        let own = self.contents.links_of_cell.get(path).into_iter().flatten();
        let own = own.filter(|link| link.1 == is_write);
        Ok(own.flat_map(|(linked, _)| self.linked_to(linked, !is_write)).collect())
    }

    fn index_cell(&mut self, path: &str, root: &str, links: &[(String, bool)]) -> Result<()> {
        let (contents, mut links) = (self.edit(), links.to_vec());
        links.sort();
        links.dedup();
        for (linked, is_write) in &links {
            contents.links.insert_mut((linked.clone(), *is_write, path.to_owned()));
        }
        contents.links_of_cell.insert_mut(path.to_owned(), links);
        let cell = IndexedCell { path: path.into(), root: root.into(), rank: Rank::default() };
        contents.cells.insert_mut(path.to_owned(), cell);
        Ok(())
    }

    fn rank_cell(&mut self, path: &str, rank: Rank) -> Result<()> {
        if let Some(cell) = self.edit().cells.get_mut(path) {
            cell.rank = rank;
        }
        Ok(())
    }

    fn unindex_cell(&mut self, path: &str) -> Result<()> {
        let contents = self.edit();
        for (linked, is_write) in contents.links_of_cell.get(path).into_iter().flatten() {
            contents.links.remove_mut(&(linked.clone(), *is_write, path.to_owned()));
        }
        contents.links_of_cell.remove_mut(path);
        contents.cells.remove_mut(path);
        Ok(())
    }

    fn verify(&self, verification: &mut Verification) -> Result<()> {
        let Contents { entities, tree, code, .. } = &*self.contents;
        verification.entities = entities.size() as u64;
        verification.bindings = (tree.size() + code.size()) as u64;
        let dangling = tree.iter().chain(code).filter(|(_, hash)| !entities.contains_key(hash));
        let faults = dangling.map(|(path, &hash)| Fault::Dangling { path: path.clone(), hash });
        verification.faults.extend(faults);
        Ok(())
    }

    fn commit(self: Box<Self>) -> Result<()> {
        if let Some(memory) = &self.locked {
            memory.publish(Contents::clone(&self.contents));
        }
        Ok(())
    }
}

impl Drop for MemoryView {
    fn drop(&mut self) {
        if let Some(memory) = &self.locked {
            memory.end_writing();
        }
    }
}
