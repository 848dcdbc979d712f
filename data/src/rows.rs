//! The rows of a file as values, one at a time, for a stream and for an array alike.

use std::ops::Range;

use ribo_runtime::convert::{LeafPlan, Repeats, Ty, TyKind, Unpacker};
use ribo_runtime::value::Value;

use crate::Error;
use crate::chunks::{Chunks, Head, Plan, Row, RowRules};
use crate::reading::Reading;

pub struct Rows<'s> {
    chunks: Chunks,
    rules: Box<dyn RowRules + 's>,
    element: Ty<'s>,
    leaf_plan: LeafPlan<'s>,
    /// The position of the next row in its chunk.
    next: usize,
    /// Only rows that are all kept share their texts. Whole lines seldom repeat, so they do not.
    repeats: Option<Repeats>,
}

impl<'s> Rows<'s> {
    pub fn new(head: Head, plan: Plan<'s>, element: Ty<'s>, reading: &Reading<'_>) -> Self {
        let shares = !reading.is_stream() && !matches!(element.kind, TyKind::Text);
        let repeats = shares.then(|| Repeats::for_input(head.size()));
        let fields = if let TyKind::Struct(it) = element.kind { it.fields.len() } else { 1 };
        Self {
            chunks: Chunks::new(head, &plan, fields, reading),
            rules: plan.rules,
            element,
            leaf_plan: LeafPlan::of(element),
            next: 0,
            repeats,
        }
    }

    #[inline]
    pub fn next(&mut self, reading: &Reading<'_>) -> Result<Option<Value>, Error> {
        loop {
            let found = self.chunks.found();
            let Some(&row) = found.rows.get(self.next) else {
                if self.advance(reading)? {
                    continue;
                }
                return Ok(None);
            };
            self.next += 1;
            if let Some(word) = row.word {
                let (input, repeats) = (self.chunks.text(), self.repeats.as_mut());
                match (Unpacker { packed: &found.packed, input, repeats })
                    .unpack(self.element, word)
                {
                    Ok(None) => {}
                    Ok(value) => return Ok(value),
                    Err(fault) => return Err(reading.failure(fault)),
                }
            }
            if let Some(value) = self.convert(row, reading)? {
                return Ok(Some(value));
            }
        }
    }

    /// If the next row is packed and in this chunk, appends its [leaves](Ty::spread) and says so.
    #[inline]
    pub fn next_leaves(
        &mut self,
        leaves: &mut Vec<Value>,
        reading: &Reading<'_>,
    ) -> Result<bool, Error> {
        let found = self.chunks.found();
        let Some(&Row { word: Some(word), .. }) = found.rows.get(self.next) else {
            return Ok(false);
        };
        let mut unpacker =
            Unpacker { packed: &found.packed, input: self.chunks.text(), repeats: None };
        let is_made = unpacker.unpack_leaves(&self.leaf_plan, word, leaves);
        let is_made = is_made.map_err(|fault| reading.failure(fault))?;
        self.next += usize::from(is_made);
        Ok(is_made)
    }

    /// Where the pattern's groups lie, if `text` is the latest row and has been searched.
    #[inline]
    pub fn searched_ahead(&mut self, pattern: &str, text: &str) -> Option<&[Range<usize>]> {
        self.chunks.searched_ahead(self.next.checked_sub(1)?, pattern, text)
    }

    #[inline(never)]
    fn convert(&mut self, row: Row, reading: &Reading<'_>) -> Result<Option<Value>, Error> {
        let value = self.rules.read(&mut self.chunks, row, reading);
        value.map_err(|error| self.chunks.refusal(error, reading))
    }

    #[inline(never)]
    fn advance(&mut self, reading: &Reading<'_>) -> Result<bool, Error> {
        let count = self.next;
        if !self.chunks.advance(reading)? {
            self.rules.finish(reading);
            return Ok(false);
        }
        reading.count_items(count);
        self.next = 0;
        self.rules.begin_chunk(self.chunks.found());
        Ok(true)
    }
}
