//! Random words against a model that simply pushes and pops.
//!
//! Some come out static and some do not, and some run out of cells, so this covers both calling
//! conventions and every way from one to the other.

use std::fmt::Write;

use proptest::prelude::*;
use ribo::Tier;

use crate::{on, outcome};

#[derive(Clone, Debug)]
enum Step {
    Number(i64),
    Word(&'static str),
    /// Of an earlier word, if there is one; by its token or not.
    Call(usize, bool),
    Exit,
    /// What comes before `IF`, and the two branches.
    If(&'static str, Vec<Step>, Vec<Step>),
    /// `3 0 DO I + … LOOP`.
    Loop(Vec<Step>),
    /// `>R … R>`.
    Aside(Vec<Step>),
}

const WORDS: &[&str] = &[
    "DUP",
    "DUP",
    "DROP",
    "SWAP",
    "OVER",
    "ROT",
    "+",
    "-",
    "<",
    "=",
    "0=",
    "AND",
    "XOR",
    "MAX",
    "?DUP",
    "DEPTH",
    "1+",
    "4 ROLL",
    "DUP 1 AND 1+ ROLL",
    "DUP .",
];

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let leaf = prop_oneof![
        6 => (-1..3_i64).prop_map(Step::Number),
        14 => prop::sample::select(WORDS).prop_map(Step::Word),
        4 => (0..4_usize, prop::bool::weighted(0.2)).prop_map(|(word, by_token)| Step::Call(word, by_token)),
        1 => Just(Step::Exit),
    ];
    let step = leaf.prop_recursive(3, 12, 3, |step| {
        let body = || prop::collection::vec(step.clone(), 0..3);
        let test = prop::sample::select(&["", "DUP", "?DUP", "?DUP 0="][..]);
        prop_oneof![
            2 => (test, body(), body()).prop_map(|(test, then, other)| Step::If(test, then, other)),
            1 => body().prop_map(Step::Loop),
            1 => body().prop_map(Step::Aside),
        ]
    });
    prop::collection::vec(step, 0..4)
}

/// `cleanup` is what must come before an `EXIT` here.
fn source(steps: &[Step], own: usize, cleanup: &str) -> String {
    let text = |step: &Step| match step {
        Step::Number(value) => value.to_string(),
        Step::Word(word) => (*word).to_owned(),
        Step::Call(..) if own == 0 => String::new(),
        Step::Call(word, false) => format!("W{}", word % own),
        Step::Call(word, true) => format!("' W{} EXECUTE", word % own),
        Step::Exit => format!("{cleanup} EXIT"),
        Step::If(test, then, other) => {
            format!(
                "{test} IF {} ELSE {} THEN",
                source(then, own, cleanup),
                source(other, own, cleanup)
            )
        }
        Step::Loop(body) => {
            format!("3 0 DO I + {} LOOP", source(body, own, &format!("UNLOOP {cleanup}")))
        }
        Step::Aside(body) => format!(">R {} R>", source(body, own, &format!("R> DROP {cleanup}"))),
    };
    steps.iter().map(text).collect::<Vec<_>>().join(" ")
}

struct Model<'a> {
    words: &'a [Vec<Step>],
    stack: Vec<i64>,
    output: String,
}

enum Leave {
    Exit,
    Underflow,
}

impl Model<'_> {
    fn call(&mut self, word: usize) -> Result<(), Leave> {
        match self.run(&self.words[word], word) {
            Err(Leave::Exit) => Ok(()),
            other => other,
        }
    }

    fn run(&mut self, steps: &[Step], own: usize) -> Result<(), Leave> {
        steps.iter().try_for_each(|step| match step {
            Step::Number(value) => self.phrase(&value.to_string()),
            Step::Word(words) => self.phrase(words),
            Step::Call(..) if own == 0 => Ok(()),
            Step::Call(word, _) => self.call(word % own),
            Step::Exit => Err(Leave::Exit),
            Step::If(test, then, other) => {
                self.phrase(test)?;
                let taken = if self.pop()? != 0 { then } else { other };
                self.run(taken, own)
            }
            Step::Loop(body) => (0..3).try_for_each(|index| {
                self.phrase(&format!("{index} +"))?;
                self.run(body, own)
            }),
            Step::Aside(body) => {
                let cell = self.pop()?;
                self.run(body, own)?;
                self.stack.push(cell);
                Ok(())
            }
        })
    }

    fn phrase(&mut self, words: &str) -> Result<(), Leave> {
        words.split_whitespace().try_for_each(|word| {
            let results = match word {
                "SWAP" => return self.phrase("2 ROLL"),
                "ROT" => return self.phrase("3 ROLL"),
                "0=" => return self.phrase("0 ="),
                "1+" => return self.phrase("1 +"),
                "DEPTH" => vec![self.stack.len() as i64],
                "DUP" => vec![self.pop()?; 2],
                "?DUP" => self.pop().map(|top| vec![top; if top == 0 { 1 } else { 2 }])?,
                "DROP" => self.pop().map(|_| Vec::new())?,
                "." => {
                    let top = self.pop()?;
                    write!(self.output, "{top} ").unwrap();
                    Vec::new()
                }
                "ROLL" => {
                    let count = self.pop()? as usize;
                    let index = self.stack.len().checked_sub(count).ok_or(Leave::Underflow)?;
                    vec![self.stack.remove(index)]
                }
                _ if let Ok(value) = word.parse() => vec![value],
                _ => match (self.pop()?, self.pop()?, word) {
                    (b, a, "OVER") => vec![a, b, a],
                    (b, a, "+") => vec![a.wrapping_add(b)],
                    (b, a, "-") => vec![a.wrapping_sub(b)],
                    (b, a, "<") => vec![(a < b).into()],
                    (b, a, "=") => vec![(a == b).into()],
                    (b, a, "AND") => vec![a & b],
                    (b, a, "XOR") => vec![a ^ b],
                    (b, a, _) => vec![a.max(b)],
                },
            };
            self.stack.extend(results);
            Ok(())
        })
    }

    fn pop(&mut self) -> Result<i64, Leave> {
        self.stack.pop().ok_or(Leave::Underflow)
    }
}

proptest! {
    #[test]
    fn compiled_words_do_what_the_model_does(
        words in prop::collection::vec(steps(), 4),
        stack in prop::collection::vec(-1..4_i64, 0..24),
    ) {
        let mut model = Model { words: &words, stack: stack.clone(), output: String::new() };
        let expected = (0..words.len()).try_for_each(|word| model.call(word));
        let expected = expected.map_err(|_| "stack_underflow".to_owned()).map(|()| {
            let cells: String = model.stack.iter().map(|cell| format!("{cell} ")).collect();
            format!("{}<{}> {cells}", model.output, model.stack.len())
        });

        let mut program: String = stack.iter().map(|cell| format!("{cell} ")).collect();
        for (own, steps) in words.iter().enumerate() {
            write!(program, "\n: W{own} {} ; W{own}", source(steps, own, "")).unwrap();
        }
        program += " .S";
        for tier in [Tier::Interp, Tier::Native] {
            prop_assert_eq!(&outcome(&on(tier), &program), &expected, "on {:?}: {}", tier, program);
        }
    }
}
