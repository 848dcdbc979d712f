//! The native code of one machine, by the function and the argument shapes that it is entered with.

mod images;

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use ribo_runtime::code::FuncId;
use ribo_runtime::limits;
use ribo_runtime::value::{Kind, LayoutWord, Value};
use ribo_runtime::{CodeCache, Evaluation, Result, Site};

use crate::Mode;
use crate::image::Image;
use crate::listing::{self, Listing};
use crate::native::{self, Cells, Loaded};
use crate::naturals::Naturals;
use crate::shape::{Domain, Shape, Shapes, Walk};

/// It must be used with one machine only, and inside that machine's evaluations.
pub struct Jit {
    shapes: Shapes,
    entries: HashMap<Purpose, Vec<Entry>>,
    pub(crate) cells: Cells,
    /// Carried from one [`Walk`] to the next, since a host calls with the same struct again.
    flat: Option<(LayoutWord, Shape)>,
    cache: Option<Arc<dyn CodeCache>>,
    /// The machine's setting as a key, since it is as large as the program's list of roots.
    setting: OnceCell<Option<[u8; 32]>>,
    loaded_bytes: usize,
    evaluations: u64,
    pub counts: Counts,
}

/// How far to go for code. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Among the code that is loaded.
    Find,
    /// From the cache.
    Load,
    Compile,
    /// As `Compile`, for a loop at one of its turns. Its first entry bets that small integers stay so.
    CompileTurn,
}

/// Code, with arguments that fit it.
pub struct Ready<'a> {
    code: Rc<Loaded>,
    args: &'a mut [Value],
    /// What it took.
    pub effort: Effort,
}

impl Ready<'_> {
    /// Whether entering it switches stacks, unless the current one is very large.
    pub fn needs_stack(&self) -> bool {
        self.code.needs_stack
    }
}

/// What has happened since it was last reset.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    /// Functions compiled, and functions loaded from the cache.
    pub compiled: usize,
    pub cached: usize,
    /// Values that were read to find the entry that they fit.
    pub examined: u64,
}

/// All that decides an entry's code, besides its arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Purpose {
    function: FuncId,
    mode: Mode,
    is_caught: bool,
}

struct Entry {
    args: Vec<Shape>,
    naturals: Naturals,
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
            cells: Cells::default(),
            flat: None,
            cache,
            setting: OnceCell::new(),
            loaded_bytes: 0,
            evaluations: 0,
            counts: Counts::default(),
        }
    }

    /// Runs `function` natively on its captures and arguments, which it takes.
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
    ) -> Result<Value> {
        let purpose = Purpose::new(evaluation, function, is_caught);
        let code = self.code_for(evaluation, purpose, args, Shapes::shape_of)?;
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
        let purpose = Purpose::new(evaluation, function, is_caught);
        let (code, effort) = match self.find(purpose, args) {
            Some(code) => (code, Effort::Find),
            None if effort == Effort::Find => return Ok(None),
            None => {
                let shapes = self.shapes_for(purpose, args, Shapes::shape_of);
                let (image, effort) = match self.cached_image(evaluation, purpose, &shapes, args)? {
                    Some(image) => (image, Effort::Load),
                    None if effort == Effort::Load => return Ok(None),
                    None => {
                        let bets =
                            effort == Effort::CompileTurn && !self.entries.contains_key(&purpose);
                        let naturals = if bets { Naturals::among(args) } else { Naturals::NONE };
                        (self.compile(evaluation, purpose, &shapes, naturals)?, effort)
                    }
                };
                (self.install(evaluation, purpose, shapes, image)?, effort)
            }
        };
        Ok(Some(Ready { code, args, effort }))
    }

    /// Makes a call that was selected in this evaluation, and takes its arguments.
    #[expect(unsafe_code, reason = "this is where the promises that native code needs are kept")]
    pub fn enter(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        ready: Ready<'_>,
        depth: i64,
    ) -> Result<Value> {
        // SAFETY: the code was loaded here, for this mode and for shapes that the arguments fit.
        unsafe { native::enter(self, evaluation, &ready.code, ready.args, depth) }
    }

    /// The bytes of executable memory that all entries take.
    pub fn loaded_bytes(&self) -> usize {
        self.loaded_bytes
    }

    /// The functions that have an entry, in no order, and some of them several times.
    pub fn loaded_functions(&self) -> impl Iterator<Item = FuncId> {
        self.entries.keys().map(|purpose| purpose.function)
    }

    /// Frees the code for entering `function`.
    pub fn evict(&mut self, function: FuncId) {
        let evicted = self.entries.extract_if(|purpose, _| purpose.function == function);
        for entry in evicted.flat_map(|(_, entries)| entries) {
            self.loaded_bytes -= entry.code.size;
            if entry.evaluation == self.evaluations {
                limits::refund_code(entry.code.size);
            }
        }
    }

    /// Must be called before an evaluation that ran native code ends.
    pub fn end_evaluation(&mut self) {
        self.cells.forget();
        self.evaluations += 1;
    }

    /// Loads or compiles the code that then serves every call with arguments from `domain`.
    pub fn prepare(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        domain: &Domain,
    ) -> Result<()> {
        let purpose = Purpose::new(evaluation, function, false);
        let shapes = self.shapes.of_domain(domain)?;
        self.provide(evaluation, purpose, shapes).map(drop)
    }

    /// The code of [`Jit::prepare`], whose functions are named by `name` from their origins.
    pub fn list(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        domain: &Domain,
        name: &dyn Fn(&Site) -> String,
    ) -> Result<Vec<Listing>> {
        let purpose = Purpose::new(evaluation, function, false);
        let shapes = self.shapes.of_domain(domain)?;
        listing::list(&self.optimised(evaluation, purpose, &shapes, Naturals::NONE)?, name)
    }

    /// The address of an entry for a call that native code makes of a function it does not know.
    /// Such calls may be many, so only the arguments' kinds are looked at.
    pub(crate) fn entry_for_call(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        args: &[Value],
        is_caught: bool,
    ) -> Result<u64> {
        let shallow = |_: &mut Shapes, arg: &Value, _: &mut Walk| {
            if arg.kind() < Kind::Array { Shape::of(arg.kind()) } else { Shape::ANY }
        };
        let purpose = Purpose::new(evaluation, function, is_caught);
        Ok(self.code_for(evaluation, purpose, args, shallow)?.entry)
    }

    fn code_for(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        purpose: Purpose,
        args: &[Value],
        shape_of: fn(&mut Shapes, &Value, &mut Walk) -> Shape,
    ) -> Result<Rc<Loaded>> {
        if let Some(code) = self.find(purpose, args) {
            return Ok(code);
        }
        let shapes = self.shapes_for(purpose, args, shape_of);
        self.provide(evaluation, purpose, shapes)
    }

    /// The shapes to make a new entry for.
    fn shapes_for(
        &mut self,
        purpose: Purpose,
        args: &[Value],
        shape_of: fn(&mut Shapes, &Value, &mut Walk) -> Shape,
    ) -> Vec<Shape> {
        let known = self.entries.get(&purpose).map_or(&[][..], Vec::as_slice);
        let walk = &mut Walk::default();
        let mut shapes: Vec<_> = args
            .iter()
            .map(|arg| {
                if known.len() < MAX_ENTRIES {
                    shape_of(&mut self.shapes, arg, walk)
                } else {
                    Shape::ANY
                }
            })
            .collect();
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

    fn provide(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        purpose: Purpose,
        shapes: Vec<Shape>,
    ) -> Result<Rc<Loaded>> {
        let image = match self.cached_image(evaluation, purpose, &shapes, &[])? {
            Some(image) => image,
            None => self.compile(evaluation, purpose, &shapes, Naturals::NONE)?,
        };
        self.install(evaluation, purpose, shapes, image)
    }

    fn find(&mut self, purpose: Purpose, args: &[Value]) -> Option<Rc<Loaded>> {
        let mut walk = Walk::default();
        walk.flat = self.flat;
        let fits = |entry: &&Entry| {
            entry.naturals.holds_for(args)
                && args
                    .iter()
                    .zip(&entry.args)
                    .all(|(arg, &shape)| self.shapes.fits(arg, shape, &mut walk))
        };
        let found = self.entries.get(&purpose)?.iter().find(fits).map(|entry| entry.code.clone());
        self.counts.examined += walk.visits;
        self.flat = walk.flat;
        found
    }

    fn install(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        purpose: Purpose,
        args: Vec<Shape>,
        image: Image,
    ) -> Result<Rc<Loaded>> {
        let naturals = image.naturals;
        let code = Rc::new(Loaded::new(image, evaluation, &mut self.cells)?);
        let entry = Entry { args, naturals, code: code.clone(), evaluation: self.evaluations };
        self.loaded_bytes += code.size;
        self.entries.entry(purpose).or_default().push(entry);
        Ok(code)
    }
}

impl Purpose {
    #[inline]
    fn new(evaluation: &Evaluation<'_>, function: FuncId, is_caught: bool) -> Self {
        Self { function, mode: evaluation.limits.into(), is_caught }
    }
}
