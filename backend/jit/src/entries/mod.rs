//! The native code of one machine, by the function and the argument shapes that it is entered with.

mod background;
mod images;
mod latest;

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use ribo_runtime::code::FuncId;
use ribo_runtime::interpreter::Interpreter;
use ribo_runtime::limits;
use ribo_runtime::value::{Kind, LayoutWord, Value};
use ribo_runtime::{CodeCache, Evaluation, Fault, Result, Site, codes};

use self::background::{Awaiting, Submitted};
pub use self::background::{CompileJob, CompileQueue};
use self::latest::Latest;
use crate::compile::Counts;
use crate::image::Image;
use crate::listing::{self, Listing};
use crate::mir::Mode;
use crate::native::{self, DynamicCalls, Loaded, MemoTable};
use crate::shape::{Domain, Shape, Shapes, Walk};
use crate::speculation::RangeSpeculation;

/// Compiles, caches and enters native code. It must be used with one machine only, and inside that
/// machine's evaluations.
pub struct Jit {
    shapes: Shapes,
    entries: HashMap<EntryKey, Vec<Entry>>,
    /// What no code could be made for, which [`Jit::call`] does not try again.
    failures: HashMap<EntryKey, Retry>,
    /// Runs what native code calls, if that has no code.
    interpreter: Interpreter,
    /// Whether the system has refused to make any memory executable. Nothing more is compiled.
    is_forbidden: bool,
    /// Whether the system has refused a large stack during this evaluation.
    lacks_stack: bool,
    memo_table: MemoTable,
    /// The last flat record layout that a [`Walk`] matched, kept because a host calls with the same
    /// struct again.
    flat: Option<(LayoutWord, Shape)>,
    latest: Option<Latest>,
    cache: Option<Arc<dyn CodeCache>>,
    /// If there is one, nothing is compiled here, and a call that has no code yet is interpreted.
    pub queue: Option<Arc<dyn CompileQueue>>,
    submitted: HashMap<EntryKey, Submitted>,
    /// The machine's setting as a key, since it is as large as the program's list of roots.
    setting: OnceCell<Option<[u8; 32]>>,
    loaded_bytes: usize,
    evaluations: u64,
    /// The longest that compiling one large function may be expected to take, within the time limit.
    pub patience: Duration,
    pub counts: Counts,
    /// The cost of finding code for arguments, since this was last reset.
    pub shape_checks: u64,
}

/// How much work may be done to get code for a call. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Among the code that is loaded.
    Find,
    /// From the cache.
    Load,
    Compile,
    /// As `Compile`, for a loop that is already running. Its first entry gets a
    /// `RangeSpeculation`.
    CompileForOsr,
}

/// Code, with arguments that fit it.
pub struct Ready<'a> {
    code: Rc<Loaded>,
    args: &'a mut [Value],
    /// The level at which the code was obtained.
    pub effort: Effort,
}

impl Ready<'_> {
    /// Whether entering it switches stacks, unless the current one is very large.
    pub fn needs_stack(&self) -> bool {
        self.code.needs_stack
    }
}

/// What an entry is compiled for, besides the shapes of its arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct EntryKey {
    function: FuncId,
    mode: Mode,
    is_caught: bool,
    /// Whether native code makes the call. Such calls may be many, so their entries ask only for
    /// the kinds of the arguments, which takes no walk.
    is_dynamic: bool,
}

/// When it is worth trying again to compile what failed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Retry {
    Never,
    /// The evaluation with this number had too little memory left.
    After(u64),
}

struct Entry {
    args: Vec<Shape>,
    speculation: RangeSpeculation,
    code: Rc<Loaded>,
    /// The number of the evaluation whose memory limit it was charged to.
    evaluation: u64,
}

/// After so many entries, one for arguments of any shape serves all further calls.
const MAX_ENTRIES: usize = 6;

impl Jit {
    pub fn new(cache: Option<Arc<dyn CodeCache>>) -> Self {
        Self {
            shapes: Shapes::default(),
            entries: HashMap::default(),
            failures: HashMap::default(),
            interpreter: Interpreter::default(),
            is_forbidden: false,
            lacks_stack: false,
            memo_table: MemoTable::default(),
            flat: None,
            latest: None,
            cache,
            queue: None,
            submitted: HashMap::default(),
            setting: OnceCell::new(),
            loaded_bytes: 0,
            evaluations: 0,
            patience: Duration::MAX,
            counts: Counts::default(),
            shape_checks: 0,
        }
    }

    /// Runs `function` natively on its captures and arguments, which it takes. If it can have no
    /// native code, this gives `None` and leaves them for the interpreter.
    ///
    /// `depth` is the levels left below its body. If a failure may be contained by the caller, so
    /// that the evaluation goes on, `is_caught` must be set.
    pub fn call(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        args: &mut [Value],
        depth: i64,
        is_caught: bool,
    ) -> Option<Result<Value>> {
        let entry_key = EntryKey::new(evaluation, function, is_caught);
        let code = match self.code_for(evaluation, entry_key, args).transpose()? {
            Ok(code) => code,
            Err(fault) => return Some(Err(fault)),
        };
        self.enter(evaluation, Ready { code, args, effort: Effort::Compile }, depth)
    }

    /// Finds code for a call, going no further for it than `effort`.
    pub fn select<'a>(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        args: &'a mut [Value],
        is_caught: bool,
        effort: Effort,
    ) -> Result<Option<Ready<'a>>> {
        let entry_key = EntryKey::new(evaluation, function, is_caught);
        let (code, effort) = match self.find(entry_key, args) {
            Some(code) => (code, Effort::Find),
            None if effort == Effort::Find || self.is_forbidden => return Ok(None),
            None => match self.obtain(evaluation, entry_key, args, effort)? {
                Some(obtained) => obtained,
                None => return Ok(None),
            },
        };
        Ok(Some(Ready { code, args, effort }))
    }

    /// Makes a call that was selected in this evaluation, and takes its arguments. If the system
    /// refuses the stack for it, this gives `None` and leaves them for the interpreter.
    #[inline]
    #[expect(unsafe_code, reason = "this is where the promises that native code needs are kept")]
    pub fn enter(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        ready: Ready<'_>,
        depth: i64,
    ) -> Option<Result<Value>> {
        if self.lacks_stack && ready.needs_stack() {
            return None;
        }
        // SAFETY: the code was loaded here, for this mode and for shapes that the arguments fit.
        let outcome = unsafe { native::enter(self, evaluation, &ready.code, ready.args, depth) };
        self.lacks_stack |= outcome.is_none();
        outcome
    }

    /// The bytes of executable memory that all entries take.
    pub fn loaded_bytes(&self) -> usize {
        self.loaded_bytes
    }

    /// The functions that have an entry, in no order, and some of them several times.
    pub fn loaded_functions(&self) -> impl Iterator<Item = FuncId> {
        self.entries.keys().map(|entry_key| entry_key.function)
    }

    /// Frees the code for entering `function`.
    pub fn evict(&mut self, function: FuncId) {
        self.latest = None;
        let evicted = self.entries.extract_if(|entry_key, _| entry_key.function == function);
        for entry in evicted.flat_map(|(_, entries)| entries) {
            self.loaded_bytes -= entry.code.size;
            if entry.evaluation == self.evaluations {
                limits::refund_code(entry.code.size);
            }
        }
    }

    /// Must be called before an evaluation that ran native code ends.
    #[inline]
    pub fn end_evaluation(&mut self) {
        self.memo_table.forget();
        self.evaluations += 1;
        self.lacks_stack = false;
    }

    /// Loads or compiles the code that then serves every call with arguments from `domain`, if it
    /// can.
    pub fn prepare(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        domain: &Domain,
    ) -> Result<()> {
        let entry_key = EntryKey::new(evaluation, function, false);
        let shapes = self.shapes.of_domain(domain)?;
        let image = self.cached_image(evaluation, entry_key, &shapes, &[]).and_then(|cached| {
            let compile = || self.compile(evaluation, entry_key, &shapes, RangeSpeculation::NONE);
            cached.map_or_else(compile, Ok)
        });
        let code = image.and_then(|image| self.install(evaluation, entry_key, shapes, image));
        code.map(drop).or_else(|fault| self.give_up(entry_key, fault))
    }

    /// The code of [`Jit::prepare`], whose functions are named by `name` from their origins.
    pub fn list(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        domain: &Domain,
        name: &dyn Fn(&Site) -> String,
    ) -> Result<Vec<Listing>> {
        // The evaluation's limits bound the compiler, but are no part of the code that is shown.
        let entry_key =
            EntryKey { function, mode: Mode::default(), is_caught: false, is_dynamic: false };
        let shapes = self.shapes.of_domain(domain)?;
        listing::list(
            &self.optimised(evaluation, entry_key, &shapes, RangeSpeculation::NONE, true)?,
            name,
        )
    }

    /// New code for these arguments, with the level at which it was obtained.
    #[cold]
    fn obtain(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        entry_key: EntryKey,
        args: &[Value],
        effort: Effort,
    ) -> Result<Option<(Rc<Loaded>, Effort)>> {
        if let Some(code) = self.collect(evaluation, entry_key, args)? {
            return Ok(Some((code, Effort::Compile)));
        }
        if self.submitted.contains_key(&entry_key) {
            return Ok(None);
        }
        let shapes = self.shapes_for(entry_key, args);
        let (image, effort) = match self.cached_image(evaluation, entry_key, &shapes, args)? {
            Some(image) => (image, Effort::Load),
            None if effort == Effort::Load => return Ok(None),
            None => {
                let speculates =
                    effort == Effort::CompileForOsr && !self.entries.contains_key(&entry_key);
                let speculation = if speculates {
                    RangeSpeculation::holding_for(args)
                } else {
                    RangeSpeculation::NONE
                };
                if self.submit(evaluation, entry_key, &shapes, speculation) {
                    return Ok(None);
                }
                (self.compile(evaluation, entry_key, &shapes, speculation)?, effort)
            }
        };
        Ok(Some((self.install(evaluation, entry_key, shapes, image)?, effort)))
    }

    /// Code for these arguments, which is made if need be and if it can be.
    fn code_for(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        entry_key: EntryKey,
        args: &[Value],
    ) -> Result<Option<Rc<Loaded>>> {
        match self.find(entry_key, args) {
            Some(code) => Ok(Some(code)),
            None if self.has_given_up(entry_key) => Ok(None),
            None => match self.obtain(evaluation, entry_key, args, Effort::Compile) {
                Ok(obtained) => Ok(obtained.map(|(code, _)| code)),
                Err(fault) => self.give_up(entry_key, fault).map(|()| None),
            },
        }
    }

    fn has_given_up(&self, entry_key: EntryKey) -> bool {
        let holds = |&retry| retry == Retry::Never || retry == Retry::After(self.evaluations);
        self.is_forbidden || self.failures.get(&entry_key).is_some_and(holds)
    }

    /// The shapes to make a new entry for.
    fn shapes_for(&mut self, entry_key: EntryKey, args: &[Value]) -> Vec<Shape> {
        let known = self.entries.get(&entry_key).map_or(&[][..], Vec::as_slice);
        let mut walk = Walk::default();
        let mut shapes = Vec::from_iter(args.iter().map(|arg| match arg.kind() {
            _ if known.len() >= MAX_ENTRIES => Shape::ANY,
            kind if entry_key.is_dynamic && kind >= Kind::Array => Shape::ANY,
            _ => self.shapes.shape_of(arg, &mut walk),
        }));
        self.shape_checks += walk.cost;
        // Arguments of the same types as before get code that serves both.
        if let Some(earlier) = known.iter().rev().find(|entry| {
            entry.args.iter().zip(&shapes).all(|(&a, &b)| self.shapes.are_compatible(a, b))
        }) {
            shapes
                .iter_mut()
                .zip(&earlier.args)
                .for_each(|(shape, &earlier)| *shape = self.shapes.widen(earlier, *shape, 0));
        }
        shapes
    }

    /// Only the end of the evaluation's time is a failure: whatever else prevents code, the
    /// interpreter may still be able to run the call.
    fn give_up(&mut self, entry_key: EntryKey, fault: Fault) -> Result<()> {
        let retry = match fault.code() {
            codes::TIMEOUT | codes::INTERRUPTED => return Err(fault),
            codes::INTERNAL_ERROR => Retry::Never,
            _ => Retry::After(self.evaluations),
        };
        self.failures.insert(entry_key, retry);
        Ok(())
    }

    fn find(&mut self, entry_key: EntryKey, args: &[Value]) -> Option<Rc<Loaded>> {
        let mut walk = Walk::default();
        walk.flat = self.flat;
        let fits = |entry: &&Entry| {
            entry.speculation.holds_for(args)
                && args
                    .iter()
                    .zip(&entry.args)
                    .all(|(arg, &shape)| self.shapes.fits(arg, shape, &mut walk))
        };
        let found = self.entries.get(&entry_key)?.iter().find(fits).map(|entry| entry.code.clone());
        self.shape_checks += walk.cost;
        self.flat = walk.flat;
        found
    }

    fn install(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        entry_key: EntryKey,
        args: Vec<Shape>,
        image: Image,
    ) -> Result<Rc<Loaded>> {
        let speculation = image.speculation;
        let loaded = Loaded::new(image, evaluation, &mut self.memo_table);
        let code = Rc::new(loaded.inspect_err(|_| self.is_forbidden = !native::may_execute())?);
        let entry = Entry { args, speculation, code: code.clone(), evaluation: self.evaluations };
        self.loaded_bytes += code.size;
        self.entries.entry(entry_key).or_default().push(entry);
        Ok(code)
    }
}

impl DynamicCalls for Jit {
    fn entry_for_call(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        args: &[Value],
        is_caught: bool,
    ) -> Result<Option<u64>> {
        let entry_key =
            EntryKey { is_dynamic: true, ..EntryKey::new(evaluation, function, is_caught) };
        Ok(self.code_for(evaluation, entry_key, args)?.map(|code| code.entry))
    }

    fn interpret(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        args: Vec<Value>,
        depth: i64,
    ) -> Result<Value> {
        if self.queue.is_none() {
            return self.interpreter.call(evaluation, &mut (), function, args, depth);
        }
        let mut interpreter = std::mem::take(&mut self.interpreter);
        let awaiting = &mut Awaiting { jit: self, calls: 0 };
        let outcome = interpreter.call(evaluation, awaiting, function, args, depth);
        self.interpreter = interpreter;
        outcome
    }

    fn memo_table(&mut self) -> &mut MemoTable {
        &mut self.memo_table
    }
}

impl EntryKey {
    #[inline]
    fn new(evaluation: &Evaluation<'_>, function: FuncId, is_caught: bool) -> Self {
        Self { function, mode: evaluation.limits.into(), is_caught, is_dynamic: false }
    }
}
