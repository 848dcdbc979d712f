//! Turns a file's bytes into text.

use std::borrow::Cow;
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
    /// The encoding that the byte order mark names, or else this one, and the bytes after the mark.
    pub(crate) fn or_marked(self, bytes: &[u8]) -> (Self, &[u8]) {
        let (encoding, mark) = encoding_rs::Encoding::for_bom(bytes).unwrap_or((self.0, 0));
        (Self(encoding), &bytes[mark..])
    }

    /// `name` is what an error calls the file.
    pub(crate) fn decode<'a>(
        self,
        name: &str,
        bytes: &'a [u8],
    ) -> Result<Cow<'a, str>, Box<Diagnostic>> {
        self.0.decode_without_bom_handling_and_without_replacement(bytes).ok_or_else(|| {
            let (line, encoding) = (self.first_malformed_line(bytes), self.0.name());
            let help = "save it as UTF-8, or name its encoding, which for a Western European file \
                        from Excel is `--encoding windows-1252`";
            let message = format!("{name}, line {line}: the file is not in {encoding}");
            Box::new(Diagnostic::error(message).with_help(help))
        })
    }

    /// Decodes in pieces, since the file may be huge.
    fn first_malformed_line(self, mut bytes: &[u8]) -> usize {
        let (mut decoder, mut piece) = (self.0.new_decoder_without_bom_handling(), [0; 4096]);
        let (mut feeds, mut returns) = (0, 0);
        loop {
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, &mut piece, true);
            feeds += memchr::memchr_iter(b'\n', &piece[..written]).count();
            returns += memchr::memchr_iter(b'\r', &piece[..written]).count();
            bytes = &bytes[read..];
            if result != DecoderResult::OutputFull {
                return 1 + if feeds > 0 { feeds } else { returns };
            }
        }
    }
}
