//! The combinators of Wadler's "A prettier printer" (2003), as a way to make a list of steps.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Add;

use crate::{Group, Rule, Step};

/// A piece of a document. `+` joins two, or adds a text.
#[derive(Clone, Default)]
#[must_use]
pub struct Doc(VecDeque<Step<'static>>);

impl Doc {
    /// Text without a line end.
    pub fn text(text: impl Into<Cow<'static, str>>) -> Doc {
        Doc::of(Step::Text(text.into()))
    }

    /// A space, or a new line if the group around it is broken.
    pub fn line() -> Doc {
        Doc::of(Step::Break { is_spaced: true, is_blank: false })
    }

    /// Nothing, or a new line if the group around it is broken.
    pub fn soft_line() -> Doc {
        Doc::of(Step::Break { is_spaced: false, is_blank: false })
    }

    /// A new line, which breaks every group around it.
    pub fn hard_line() -> Doc {
        Doc::of(Step::Newline { is_blank: false, is_continued: false })
    }

    /// On one line if it fits, and else broken at each of its own lines.
    pub fn group(self) -> Doc {
        self.between(Step::Begin(Group { rule: Rule::Fit, end: 0, first_break: None }), Step::End)
    }

    /// Indents the lines that start inside it.
    pub fn indent(self) -> Doc {
        self.between(Step::Indent, Step::Dedent)
    }

    /// Notes in [`Page::annotations`](crate::Page::annotations) where it comes to stand.
    pub fn annotate(self, annotation: u64) -> Doc {
        self.between(Step::Annotate(annotation), Step::EndAnnotation)
    }

    pub fn into_steps(self) -> Vec<Step<'static>> {
        let (mut steps, mut open) = (Vec::from(self.0), Vec::new());
        for index in 0..steps.len() {
            match steps[index] {
                Step::Begin(_) => open.push(index),
                Step::End => {
                    if let Some(Step::Begin(group)) = open.pop().map(|begin| &mut steps[begin]) {
                        group.end = index;
                    }
                }
                _ => {}
            }
        }
        steps
    }

    fn of(step: Step<'static>) -> Doc {
        Doc([step].into())
    }

    fn between(mut self, first: Step<'static>, last: Step<'static>) -> Doc {
        self.0.push_front(first);
        self.0.push_back(last);
        self
    }
}

impl<T: Into<Doc>> Add<T> for Doc {
    type Output = Doc;

    /// Moves the shorter side into the longer, so that no shape of tree makes this quadratic.
    fn add(mut self, other: T) -> Doc {
        let mut other = other.into();
        if self.0.len() >= other.0.len() {
            self.0.append(&mut other.0);
            return self;
        }
        self.0.into_iter().rev().for_each(|step| other.0.push_front(step));
        other
    }
}

impl From<&'static str> for Doc {
    fn from(text: &'static str) -> Doc {
        Doc::text(text)
    }
}

impl From<String> for Doc {
    fn from(text: String) -> Doc {
        Doc::text(text)
    }
}

impl From<Option<Doc>> for Doc {
    fn from(doc: Option<Doc>) -> Doc {
        doc.unwrap_or_default()
    }
}
