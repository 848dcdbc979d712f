//! A shortcut for a host that calls one function again and again with the same kinds of arguments.

use std::rc::Rc;

use ribo_runtime::code::FuncId;
use ribo_runtime::value::{Kind, LayoutWord, Value};
use ribo_runtime::{Evaluation, Result};

use super::{Effort, EntryKey, Jit, Ready};
use crate::native::Loaded;
use crate::speculation::RangeSpeculation;

/// The code of the last call whose arguments were scalars, texts, or records of those.
pub(super) struct Latest {
    entry_key: EntryKey,
    outlines: Vec<Outline>,
    code: Rc<Loaded>,
}

/// All that the shape of such an argument depends on.
type Outline = (Kind, Option<LayoutWord>);

#[inline]
fn outline(value: &Value) -> Outline {
    (value.kind(), value.as_record().map(|record| record.layout()))
}

impl Jit {
    /// As [`Jit::call`] from the host, but only if code for these arguments is loaded.
    #[inline]
    pub fn call_loaded(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        args: &mut [Value],
        depth: i64,
    ) -> Option<Result<Value>> {
        let entry_key = EntryKey::new(evaluation, function, false);
        let code = match &self.latest {
            Some(Latest { entry_key: known, outlines, code })
                if *known == entry_key
                    && outlines.len() == args.len()
                    && args.iter().zip(outlines).all(|(arg, known)| outline(arg) == *known) =>
            {
                code.clone()
            }
            _ => self.find_and_note(evaluation, entry_key, args)?,
        };
        self.enter(evaluation, Ready { code, args, effort: Effort::Find }, depth)
    }

    #[inline(never)]
    fn find_and_note(
        &mut self,
        evaluation: &Evaluation<'_>,
        entry_key: EntryKey,
        args: &[Value],
    ) -> Option<Rc<Loaded>> {
        assert_eq!(args.len(), evaluation.code.function(entry_key.function).arity());
        let code = self.find(entry_key, args)?;
        let has_no_parts = |value: &Value| value.kind() < Kind::Array;
        // A null may be a hole where a part belongs.
        let is_flat = |arg: &Value| match arg.as_record() {
            Some(record) => record.fields().all(|it| has_no_parts(&it) && it.kind() != Kind::Null),
            None => has_no_parts(arg),
        };
        let assumes_nothing = |it: &super::Entry| it.speculation == RangeSpeculation::NONE;
        if args.iter().all(is_flat) && self.entries[&entry_key].iter().all(assumes_nothing) {
            let mut outlines = self.latest.take().map_or_else(Vec::new, |it| it.outlines);
            outlines.clear();
            outlines.extend(args.iter().map(outline));
            self.latest = Some(Latest { entry_key, outlines, code: code.clone() });
        }
        Some(code)
    }
}
