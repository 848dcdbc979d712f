//! What the rows of a table have shown of how it is written.
//!
//! A cell that can be read in two ways is read as the rows before it show, and if need be some of
//! those after it. What has been settled never changes: a later row that contradicts it is an error.
//! So the threads that pack rows may go by any earlier state of this, and leave the rest unpacked.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Clone, Default, PartialEq)]
pub struct Shown {
    /// For the point and for the comma, whether it was seen before decimals, and between thousands.
    pub decimal: [bool; 2],
    pub thousands: [bool; 2],
    /// Whether the rows ahead have been looked at for those.
    pub has_surveyed_numbers: bool,
    /// Which of the two was taken for the decimal mark in a number that did not show that itself.
    pub assumed_mark: Option<usize>,
    /// For each column, whether the first and the second number of a date were seen to be a day.
    pub days: Vec<[bool; 2]>,
    /// By how many empty cells the rows are wider than the header. Where they disagree, a stray
    /// separator has shifted the cells of one of them.
    pub excess: Option<usize>,
}

/// What a cell needs to know from the rows after it.
#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    DecimalMark,
    /// In this column.
    DayOrMonth(usize),
}

#[derive(Default)]
pub struct Evidence {
    pub shown: RefCell<Shown>,
    /// Set with the refusal of a cell, if later rows may still settle it.
    pub question: Cell<Option<Question>>,
    published: Published,
    last_published: RefCell<Shown>,
}

/// The state that other threads see.
#[derive(Clone, Default)]
pub struct Published(Arc<Mutex<Shown>>);

impl Evidence {
    pub fn publish(&self) {
        let (shown, mut last) = (self.shown.borrow(), self.last_published.borrow_mut());
        if *shown != *last {
            last.clone_from(&shown);
            self.published.0.lock().unwrap_or_else(PoisonError::into_inner).clone_from(&shown);
        }
    }

    pub fn published(&self) -> Published {
        self.published.clone()
    }
}

impl Published {
    pub fn get(&self) -> Shown {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
