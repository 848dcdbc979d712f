//! The layouts that the text form uses again and again.

use ribo_pretty::Doc;

/// `items` between brackets: on one line, or one a line.
pub(super) fn list(brackets: [&'static str; 2], items: impl IntoIterator<Item = Doc>) -> Doc {
    enclose(brackets, items, Doc::line())
}

/// Like [`list`], but with as many items a line as fit.
pub(super) fn filled(brackets: [&'static str; 2], items: impl IntoIterator<Item = Doc>) -> Doc {
    enclose(brackets, items, Doc::line().group())
}

fn enclose(
    [open, close]: [&'static str; 2],
    items: impl IntoIterator<Item = Doc>,
    gap: Doc,
) -> Doc {
    let Some(items) = join(items, Doc::text(",") + gap) else { return Doc::text(open) + close };
    (Doc::text(open) + (Doc::soft_line() + items).indent() + Doc::soft_line() + close).group()
}

pub(super) fn join(items: impl IntoIterator<Item = Doc>, separator: Doc) -> Option<Doc> {
    items.into_iter().reduce(|earlier, item| earlier + separator.clone() + item)
}

/// `body` after `head` on the same line, or indented on the next.
pub(super) fn hang(head: Doc, body: Doc) -> Doc {
    head + (Doc::line() + body).indent().group()
}

pub(super) fn parenthesised(inner: Doc) -> Doc {
    list(["(", ")"], [inner])
}
