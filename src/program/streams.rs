//! The streams of a run: the files that it reads as it goes, and the result that it writes so.

use std::ops::Range;

use ribo_data::{FileStream, StreamWriter};
use ribo_engine::Limits;
use ribo_engine::runtime::value::Value;
use ribo_engine::runtime::{Result, Streams};

use crate::data::Ty;
use crate::evaluation::session::Console;
use crate::evaluation::unfolded;

pub struct FileStreams<'a, 'c> {
    /// By parameter, each with the type of its elements.
    pub files: Vec<Option<(FileStream<'a>, Ty<'a>)>>,
    /// Of all those files whose size is known.
    pub bytes: u64,
    pub writer: Option<StreamWriter<'a>>,
    pub console: &'a Console<'c>,
    pub limits: Limits,
}

impl Streams for FileStreams<'_, '_> {
    fn element_type(&self, parameter: usize) -> Option<Ty<'_>> {
        self.files.get(parameter)?.as_ref().map(|&(_, element)| element)
    }

    fn next(&mut self, parameter: usize) -> Result<Option<Value>> {
        let Some(Some((file, _))) = self.files.get_mut(parameter) else { return Ok(None) };
        file.next_element().map_err(|error| self.console.stop(error.into()))
    }

    fn next_leaves(&mut self, parameter: usize, leaves: &mut Vec<Value>) -> Result<bool> {
        let Some(Some((file, _))) = self.files.get_mut(parameter) else { return Ok(false) };
        file.next_leaves(leaves).map_err(|error| self.console.stop(error.into()))
    }

    fn searched_ahead(&mut self, pattern: &str, text: &str) -> Option<&[Range<usize>]> {
        self.files.iter_mut().flatten().find_map(|(file, _)| file.searched_ahead(pattern, text))
    }

    fn write(&mut self, element: &Value) -> Result<bool> {
        let Some(writer) = &mut self.writer else { return Ok(false) };
        unfolded::check(element, self.limits)?;
        let written = self.console.write(|out| writer.write(element.clone(), out));
        written.map(|()| true).map_err(|error| self.console.stop(error.into()))
    }
}
