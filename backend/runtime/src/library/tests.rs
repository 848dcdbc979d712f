//! A long text is worked on in strides, whose edges must not show in any result.

use super::text::Ends;
use super::{characters, encodings, pieces, rewrite, search, text};
use crate::limits::STRIDE;
use crate::value::{Array, Text, in_scratch_heap};

/// Texts in which each byte of `middle` in turn is the last of the first stride.
fn around_an_edge(fill: &'static str, middle: &'static str) -> impl Iterator<Item = String> {
    (0..=middle.len()).map(move |shift| fill.repeat(STRIDE - shift) + middle + &fill.repeat(9))
}

fn are(array: Array, expected: impl Iterator<Item = impl AsRef<str>>) -> bool {
    let pieces = array.iter().map(|piece| piece.as_text().unwrap().to_string());
    pieces.eq(expected.map(|piece| piece.as_ref().to_owned()))
}

#[test]
fn searches_find_what_lies_across_an_edge() {
    in_scratch_heap(|| {
        for text in around_an_edge("x", "x-é→-é→ y\u{2003}z") {
            assert!(
                search::contains(&text, "→ y").unwrap() && !search::contains(&text, "→→").unwrap()
            );
            let mirrored = String::from_iter(text.chars().rev());
            for (text, part) in [(&text, "-é→"), (&mirrored, "→é-"), (&text, ""), (&text, "→→")]
            {
                assert_eq!(search::first(text, part).unwrap(), text.find(part));
                assert_eq!(search::last(text, part).unwrap(), text.rfind(part));
            }
            assert_eq!(
                characters::count(&Text::new(&text).unwrap()).unwrap(),
                text.chars().count() as i64
            );
            assert!(are(pieces::split(&text, "-é→").unwrap(), text.split("-é→")));
            assert!(are(pieces::words(&text).unwrap(), text.split_whitespace()));
            assert!(
                *text::replace(&Text::new(&text).unwrap(), "é→", "").unwrap()
                    == text.replace("é→", "")
            );
        }
    });
}

#[test]
fn texts_of_a_few_words_are_counted_and_ordered_by_their_words() {
    in_scratch_heap(|| {
        let around = |before| {
            (0..4).flat_map(move |after| {
                ["", "b", "é", "𝄞"].map(|it| "a".repeat(before) + it + &"a".repeat(after))
            })
        };
        let texts = Vec::from_iter(
            (0..19).chain(126..130).flat_map(around).map(|it| Text::new(&it).unwrap()),
        );
        for text in &texts {
            assert_eq!(characters::count(text).unwrap(), text.chars().count() as i64);
            assert!(texts.iter().all(|other| text.order(other).unwrap() == str::cmp(text, other)));
        }
    });
}

#[test]
fn rewriting_looks_across_an_edge() {
    in_scratch_heap(|| {
        for text in around_an_edge("1", "A''Σ''1A'Σ'AΣΣ") {
            assert!(*rewrite::lower(&text).unwrap() == text.to_lowercase());
        }
        for text in around_an_edge("x", "${") {
            assert!(*rewrite::quote(&text).unwrap() == format!("\"{}\"", text.replace('$', "\\$")));
        }
    });
}

#[test]
fn trimming_and_repeating_agree_with_rust() {
    in_scratch_heap(|| {
        let padded = around_an_edge(" ", "\u{2003}a b\u{2003}");
        let mirrored = around_an_edge(" ", "\u{2003}é").map(|text| text.chars().rev().collect());
        for text in padded.chain(mirrored).chain([String::new(), " ".repeat(STRIDE + 1)]) {
            let trim = |ends| text::trim(&Text::new(&text).unwrap(), ends).unwrap();
            assert_eq!(&*trim(Ends::Both), text.trim());
            assert_eq!(&*trim(Ends::Start), text.trim_start());
            assert_eq!(&*trim(Ends::End), text.trim_end());
        }
        for count in [0, 1, 1365, 1366, 5000] {
            assert!(*text::repeat("aé", count).unwrap() == "aé".repeat(count as usize));
        }
        assert_eq!(&*text::replace(&Text::new("aé").unwrap(), "", "-").unwrap(), "-a-é-");
    });
}

#[test]
fn encodings_carry_a_character_across_an_edge() {
    in_scratch_heap(|| {
        for shift in 0..4 {
            let text = "x".repeat(shift) + &"😀".repeat(STRIDE);
            let encoded = encodings::base64(&text).unwrap();
            assert!(*encoded == data_encoding::BASE64.encode(text.as_bytes()));
            assert!(*encodings::parse_base64(&encoded).unwrap().unwrap() == text);
            let bytes = |len| Array::integers(len, |at| text.as_bytes()[at].into()).unwrap();
            assert!(*encodings::from_utf8(&bytes(text.len())).unwrap().unwrap() == text);
            assert!(encodings::from_utf8(&bytes(text.len() - 1)).unwrap().is_none());
        }
    });
}

#[test]
fn parts_of_any_length_are_joined_at_any_offset() {
    in_scratch_heap(|| {
        let texts = Vec::from_iter(
            (0..40).map(|len| "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN"[..len].to_owned()),
        );
        let powers = (0..19).flat_map(|exponent| [10_i64.pow(exponent), 10_i64.pow(exponent) - 1]);
        let numbers = Vec::from_iter(powers.flat_map(|it| [it, -it]).chain([i64::MIN, i64::MAX]));
        for (left, right) in texts.iter().flat_map(|left| texts.iter().map(move |it| (left, it))) {
            let [own, added] = [left, right].map(|it| Text::new(it).unwrap());
            assert_eq!(*text::concat(own.clone(), &added).unwrap(), format!("{left}{right}"));
            for &number in numbers.iter().filter(|_| left.len().max(right.len()) < 10) {
                let joined = text::interpolate(own.clone(), &[number.into(), added.clone().into()]);
                assert_eq!(*joined.unwrap(), format!("{left}{number}{right}"));
            }
        }
    });
}

#[test]
fn separators_are_found_at_every_offset_of_a_block() {
    in_scratch_heap(|| {
        let spaces = String::from_iter(('\0'..=char::MAX).filter(|it| it.is_whitespace()));
        let middles = [",", ",,x,", "\n", "\r\nx\r", "\r\r\n\n", " \u{1}é\u{2010} ", &spaces];
        for (before, after) in (0..140).flat_map(|before| [0, 1, 20].map(|it| (before, it))) {
            for text in middles.map(|middle| "a".repeat(before) + middle + &"b".repeat(after)) {
                assert!(are(pieces::split(&text, ",").unwrap(), text.split(',')), "{text:?}");
                assert!(are(pieces::lines(&text).unwrap(), text.lines()), "{text:?}");
                assert!(are(pieces::words(&text).unwrap(), text.split_whitespace()), "{text:?}");
                assert_eq!(search::first(&text, ",").unwrap(), text.find(','));
            }
        }
        for space in spaces.chars() {
            assert!(are(pieces::words(&format!("a{space}b")).unwrap(), ["a", "b"].iter()));
        }
    });
}
