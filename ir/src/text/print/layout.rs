//! Documents, and the page that they are rendered onto. An annotation is an occurrence.

use std::convert::Infallible;
use std::sync::Arc;

use pretty::{Arena, DocAllocator, DocBuilder, Render, RenderAnnotated};

use super::{Listing, Piece};

const WIDTH: usize = 100;
pub(super) const INDENT: isize = 2;

pub(super) type Docs<'a> = &'a Arena<'a, u64>;
pub(super) type Doc<'a> = DocBuilder<'a, Arena<'a, u64>, u64>;

/// `items` between brackets: on one line, or one a line.
pub(super) fn list<'a>(
    arena: Docs<'a>,
    [open, close]: [&'static str; 2],
    items: impl IntoIterator<Item = Doc<'a>>,
) -> Doc<'a> {
    enclose(arena, [open, close], items, arena.line())
}

/// Like [`list`], but with as many items a line as fit.
pub(super) fn filled<'a>(
    arena: Docs<'a>,
    brackets: [&'static str; 2],
    items: impl IntoIterator<Item = Doc<'a>>,
) -> Doc<'a> {
    enclose(arena, brackets, items, arena.softline())
}

fn enclose<'a>(
    arena: Docs<'a>,
    [open, close]: [&'static str; 2],
    items: impl IntoIterator<Item = Doc<'a>>,
    gap: Doc<'a>,
) -> Doc<'a> {
    let Some(items) = join(items, arena.text(",") + gap) else { return arena.text(open) + close };
    (arena.text(open) + (arena.line_() + items).nest(INDENT) + arena.line_() + close).group()
}

/// Nests to the right, so that laying out one item never walks over the others.
pub(super) fn join<'a>(
    items: impl IntoIterator<Item = Doc<'a>>,
    separator: Doc<'a>,
) -> Option<Doc<'a>> {
    let items: Vec<_> = items.into_iter().collect();
    items.into_iter().rev().reduce(|rest, item| item + (separator.clone() + rest))
}

/// `body` after `head` on the same line, or indented on the next.
pub(super) fn hang<'a>(head: Doc<'a>, body: Doc<'a>) -> Doc<'a> {
    let line = head.0.line();
    head + (line + body).nest(INDENT).group()
}

#[derive(Default)]
pub(super) struct Page {
    listing: Listing,
    path: Arc<str>,
    /// The pieces that have begun and not ended.
    open: Vec<usize>,
}

impl Page {
    pub fn add(&mut self, path: &str, item: Doc) {
        self.path = path.into();
        if !self.listing.text.is_empty() {
            self.listing.text.push('\n');
        }
        let Ok(()) = item.render_raw(WIDTH, self);
        self.listing.text.push('\n');
    }

    pub fn finish(self) -> Listing {
        self.listing
    }
}

impl Render for Page {
    type Error = Infallible;

    fn write_str(&mut self, text: &str) -> Result<usize, Infallible> {
        self.listing.text.push_str(text);
        Ok(text.len())
    }

    fn fail_doc(&self) -> Infallible {
        unreachable!("no document here can fail")
    }
}

impl RenderAnnotated<'_, u64> for Page {
    fn push_annotation(&mut self, &occurrence: &u64) -> Result<(), Infallible> {
        let start = self.listing.text.len();
        self.open.push(self.listing.pieces.len());
        self.listing.pieces.push(Piece {
            range: start..start,
            path: self.path.clone(),
            occurrence,
        });
        Ok(())
    }

    fn pop_annotation(&mut self) -> Result<(), Infallible> {
        if let Some(piece) = self.open.pop() {
            self.listing.pieces[piece].range.end = self.listing.text.len();
        }
        Ok(())
    }
}
