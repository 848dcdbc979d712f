//! What stands between two tokens: white space, and the comments that the source has there.
//!
//! A comment that ends a line or has one to itself keeps that place, and so breaks every group that
//! holds both tokens. A `/* … */` within a line moves with the token after it, or before a separator
//! or a closing bracket with the one before it. No line is ever broken between the two, so the next
//! run sees each comment as this one did.

use std::borrow::Cow;

use ribo_pretty::Step;

use super::parsed::{Comment, Distance, Word};
use super::writer::Writer;
use crate::syntax::Token;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    None,
    Space,
    /// Between a heading and the `{` of its block.
    BeforeBrace,
    /// Nothing, or a new line if the group is broken.
    Soft,
    /// A space, or a new line if the group is broken.
    Line,
    /// As `Line`, and keeps a blank line.
    Paragraph,
    /// A new line, and keeps a blank line.
    Hard,
}

/// What comes before a closing bracket.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Closing {
    /// The opening bracket.
    Empty,
    Statement,
    Comma,
    CommaIfBroken,
}

impl<'a> Writer<'a> {
    /// Writes the gap before the next token, with its comments.
    pub fn gap(&mut self, gap: Gap) {
        let distances = self.distances();
        if gap == Gap::None && distances.len() == 1 {
            return;
        }
        let line_ends = line_ending_comments(&distances);
        let inline = distances.len() - 1 - line_ends;
        let is_blank = distances[line_ends] == Distance::Blank;
        let is_breakable = !matches!(gap, Gap::None | Gap::Space | Gap::BeforeBrace);
        let is_spaced = inline > 0 && !self.follows_opener();
        match gap {
            _ if line_ends > 0 => {
                self.write_line_ends(&distances[..line_ends], is_breakable);
                let is_aligned = self.precedes_closer() || self.precedes_block();
                let is_continued = !is_breakable && !is_aligned;
                let step = Step::Newline { is_blank: is_blank && is_breakable, is_continued };
                if is_breakable { self.add_break(step) } else { self.steps.push(step) }
            }
            Gap::None | Gap::Space => {
                self.steps.extend((is_spaced || gap == Gap::Space).then_some(Step::Space));
            }
            Gap::BeforeBrace => self.steps.push(Step::BeforeBrace),
            Gap::Soft => self.add_break(Step::Break { is_spaced, is_blank: false }),
            Gap::Line => self.add_break(Step::Break { is_spaced: true, is_blank: false }),
            Gap::Paragraph => self.add_break(Step::Break { is_spaced: true, is_blank }),
            Gap::Hard => {
                let is_blank = is_blank && self.previous != Some(Token::OpenBrace);
                self.add_break(Step::Newline { is_blank, is_continued: false });
            }
        }
        self.write_inline(inline, false);
        self.steps.extend((inline > 0 && !self.precedes_closer()).then_some(Step::Space));
    }

    /// Whether a comment makes the gap before the next token a new line.
    pub fn is_gap_broken(&self) -> bool {
        line_ending_comments(&self.distances()) > 0
    }

    /// A [`Gap::Line`], an operator and a space. Comments that would leave the operator alone on
    /// its line go before it.
    pub fn leading_operator(&mut self) {
        let words = self.words;
        let is_joined =
            |word: &&Word| matches!(word.token, Token::JoinedGreater | Token::JoinedBar);
        let rest = &words[1 + words.iter().take_while(is_joined).count()..];
        let mut comments =
            self.comments.iter().take_while(|it| it.range.start < rest[0].range.start);
        if comments
            .any(|it| it.range.start > words[0].range.start && it.after != Distance::SameLine)
        {
            self.words = rest;
        }
        self.gap(Gap::Line);
        self.words = words;
        self.operator();
        self.gap(Gap::Space);
    }

    /// A `,` or `;`. It stays on the line of what it ends, and passes comments to get there.
    pub fn separator(&mut self) {
        self.write_comments_on_this_line();
        self.bare_token();
    }

    /// The end of an indentation, `padding`, and a closing bracket.
    pub fn close(&mut self, closing: Closing, padding: Gap) {
        let has_comma = self.is_at(Token::Comma);
        if has_comma {
            self.write_comments_on_this_line();
            self.skip();
        }
        let distances = self.distances();
        let (comments, after) = distances.split_at(distances.len() - 1);
        // Without a comma before them, it may be the layout that has ended their line.
        let stay = comments.iter().all(|&distance| distance == Distance::SameLine)
            && (after == [Distance::SameLine] || !has_comma)
            && !self.comments[..comments.len()].iter().any(|it| self.is_line_comment(it));
        let is_padded = padding != Gap::Soft;
        if stay {
            self.write_inline(comments.len(), is_padded || closing != Closing::Empty);
        }
        match closing {
            Closing::Comma => self.steps.push(Step::Text(",".into())),
            Closing::CommaIfBroken => self.steps.push(Step::Comma),
            Closing::Empty | Closing::Statement => {}
        }
        if !stay && !comments.is_empty() {
            self.write_line_ends(comments, true);
            self.steps.push(Step::Dedent);
            self.add_break(Step::Newline { is_blank: false, is_continued: false });
        } else {
            self.steps.push(Step::Dedent);
            if closing != Closing::Empty {
                self.add_break(Step::Break { is_spaced: is_padded, is_blank: false });
            } else if is_padded && !comments.is_empty() {
                self.steps.push(Step::Space);
            }
        }
        self.bare_token();
    }

    /// The distance before each comment that precedes the next token, and then before the token.
    /// Tokens that were skipped may lie among them.
    fn distances(&self) -> Distances {
        let word = self.next();
        let mut distances = Distances::new();
        let mut after = Distance::SameLine;
        for comment in self.comments.iter().take_while(|it| it.range.start < word.range.start) {
            distances.push(after.max(comment.before));
            after = comment.after;
        }
        distances.push(after.max(word.before));
        distances
    }

    fn write_comments_on_this_line(&mut self) {
        let distances = self.distances();
        if distances.iter().all(|&distance| distance == Distance::SameLine) {
            self.write_inline(distances.len() - 1, true);
        }
    }

    fn write_inline(&mut self, count: usize, starts_with_space: bool) {
        for index in 0..count {
            self.steps.extend((index > 0 || starts_with_space).then_some(Step::Space));
            let text = self.take_comment("");
            self.steps.push(Step::Text(text));
        }
    }

    /// Writes a comment for each distance, at that distance.
    fn write_line_ends(&mut self, distances: &[Distance], is_breakable: bool) {
        let is_continued = !is_breakable && !self.precedes_block();
        for (index, &distance) in distances.iter().enumerate() {
            let mut margin = None;
            if distance != Distance::SameLine {
                let is_first = self.follows_opener() || self.previous == Some(Token::OpenBrace);
                let is_blank =
                    distance == Distance::Blank && is_breakable && !(index == 0 && is_first);
                let step = Step::Newline { is_blank, is_continued };
                if is_breakable {
                    self.add_break(step)
                } else {
                    self.steps.push(step)
                }
                margin = self.parsed.margin(&self.comments[0]);
            }
            let text = self.take_comment(margin.unwrap_or_default());
            self.steps.push(Step::Comment { text, is_indented: margin.is_some() });
        }
    }

    /// The next comment, without the `margin` of its later lines.
    fn take_comment(&mut self, margin: &str) -> Cow<'a, str> {
        let comment = &self.comments[0];
        self.comments = &self.comments[1..];
        let lines =
            self.parsed.lines(comment).map(|line| line.strip_prefix(margin).unwrap_or(line));
        lines.map(Cow::from).reduce(|all, line| all + "\n" + line).unwrap_or_default()
    }

    fn is_line_comment(&self, comment: &Comment) -> bool {
        self.parsed.text(&comment.range).starts_with("//")
    }

    fn follows_opener(&self) -> bool {
        matches!(self.previous, Some(Token::OpenParen | Token::OpenBracket))
    }

    fn precedes_block(&self) -> bool {
        matches!(self.next().token, Token::OpenBrace | Token::Else)
    }

    fn precedes_closer(&self) -> bool {
        matches!(self.next().token, Token::CloseParen | Token::CloseBracket)
    }
}

type Distances = smallvec::SmallVec<[Distance; 8]>;

/// How many comments come before the last newline of a gap.
fn line_ending_comments(distances: &[Distance]) -> usize {
    distances.iter().rposition(|&distance| distance != Distance::SameLine).unwrap_or(0)
}
