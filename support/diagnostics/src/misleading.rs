//! Invisible characters that make a source look different from what is compiled (Boucher and
//! Anderson, "Trojan Source", 2023). Lexers refuse them in comments and texts.

use std::fmt;
use std::ops::Range;

use crate::lines;

/// Such a character. `Display` says what it does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misleading {
    /// Its bytes in the text that was searched.
    pub range: Range<usize>,
    character: char,
}

/// Some editors start a new line at these, and others do not.
const UNUSUAL_LINE_ENDS: [char; 5] = ['\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];

impl Misleading {
    /// As [`Misleading::in_text`], or an unusual line ending after which the comment goes on.
    pub fn in_line_comment(comment: &str) -> Option<Self> {
        let ending = comment.trim_end().char_indices().find(|(_, c)| UNUSUAL_LINE_ENDS.contains(c));
        ending.map(Self::at).or_else(|| Self::in_text(comment))
    }

    /// A control of the writing direction that is still open at the end of `text` or of one of its
    /// lines, and so reorders the code after it. One that is closed affects only what it encloses.
    pub fn in_text(text: &str) -> Option<Self> {
        if text.is_ascii() {
            return None;
        }
        let is_isolate = |&(_, opener): &(usize, char)| opener >= '\u{2066}';
        let (mut open, mut isolates) = (Vec::new(), 0);
        for (offset, character) in text.char_indices() {
            match character {
                '\u{202a}' | '\u{202b}' | '\u{202d}' | '\u{202e}' => open.push((offset, character)),
                '\u{202c}' => _ = open.pop_if(|opener| !is_isolate(opener)),
                '\u{2066}'..='\u{2068}' => {
                    open.push((offset, character));
                    isolates += 1;
                }
                // The end of an isolate also ends the embeddings inside it.
                '\u{2069}' if isolates > 0 => {
                    open.truncate(open.iter().rposition(is_isolate)?);
                    isolates -= 1;
                }
                _ if lines::ENDS.contains(&character) && !open.is_empty() => break,
                _ => {}
            }
        }
        open.first().copied().map(Self::at)
    }

    /// The escape that writes it in a text, such as `\u{202e}`.
    pub fn escape(&self) -> impl fmt::Display {
        self.character.escape_unicode()
    }

    fn at((offset, character): (usize, char)) -> Self {
        Self { range: offset..offset + character.len_utf8(), character }
    }
}

impl fmt::Display for Misleading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let effect = match UNUSUAL_LINE_ENDS.contains(&self.character) {
            true => "ends the line in some editors, so the rest of this comment can look like code",
            false => "changes the direction of writing and is not closed, so it can disguise code",
        };
        write!(f, "the invisible character U+{:04X} {effect}", u32::from(self.character))
    }
}
