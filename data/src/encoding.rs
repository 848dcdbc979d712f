//! Turns a file's bytes into text.

use std::str::FromStr;

use encoding_rs::DecoderResult;
use ribo_diagnostics::Diagnostic;

/// The character encoding of a file that has no byte order mark. The default is UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Self {
        Self(encoding_rs::UTF_8)
    }
}

/// Takes the labels of the WHATWG Encoding Standard.
impl FromStr for Encoding {
    type Err = &'static str;

    fn from_str(label: &str) -> Result<Self, Self::Err> {
        let found = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        found
            .map(Self)
            .ok_or("expected an encoding, such as windows-1252, latin1, utf-16 or shift_jis")
    }
}

impl Encoding {
    /// The encoding that the byte order mark names, or else this one, and the length of the mark.
    pub(crate) fn or_marked(self, bytes: &[u8]) -> (Self, usize) {
        let (encoding, mark) = encoding_rs::Encoding::for_bom(bytes).unwrap_or((self.0, 0));
        (Self(encoding), mark)
    }

    /// `None` for UTF-8, which needs only to be checked.
    pub(crate) fn decoder(self) -> Option<Decoder> {
        (self != Self::default()).then(|| Decoder(self.0.new_decoder_without_bom_handling()))
    }

    /// `name` is what the message calls the file.
    pub(crate) fn refusal(self, name: &str, line: usize) -> Diagnostic {
        if [".gz", ".zst", ".bz2", ".xz", ".zip"].iter().any(|ending| name.ends_with(ending)) {
            return Diagnostic::error(format!("{name}: the file is compressed"))
                .with_help("unpack it into a pipe, as in `zcat FILE | ribo run PROGRAM @-`");
        }
        let help = "save it as UTF-8, or name its encoding, which for a Western European file \
                    from Excel is `--encoding windows-1252`";
        let message = format!("{name}, line {line}: the file is not in {}", self.0.name());
        Diagnostic::error(message).with_help(help)
    }
}

/// A file's byte order mark is dropped as it is decoded. But where files were joined, each later one
/// brings its own, at the start of a line.
pub(crate) const MARK: &str = "\u{feff}";

/// The byte at which the content starts of the line that starts at `start`.
#[inline(always)]
pub(crate) fn after_mark(text: &str, start: usize) -> usize {
    if text.as_bytes()[start..].starts_with(MARK.as_bytes()) { start + MARK.len() } else { start }
}

/// Whether more bytes could make these a byte order mark.
pub(crate) fn may_become_mark(bytes: &[u8]) -> bool {
    matches!(bytes, [] | [0xef | 0xfe | 0xff] | [0xef, 0xbb])
}

pub(crate) struct Decoder(encoding_rs::Decoder);

impl Decoder {
    /// Appends the next block in UTF-8, up to where it is malformed, and tells whether it is not.
    pub fn decode(&mut self, block: &[u8], is_last: bool, out: &mut Vec<u8>) -> bool {
        let room = self.0.max_utf8_buffer_length_without_replacement(block.len());
        let start = out.len();
        out.resize(start + room.expect("a block is small"), 0);
        let (result, _, written) =
            self.0.decode_to_utf8_without_replacement(block, &mut out[start..], is_last);
        out.truncate(start + written);
        result == DecoderResult::InputEmpty
    }
}
