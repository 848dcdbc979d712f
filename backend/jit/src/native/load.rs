//! Puts an image into executable memory, with its links resolved for this machine.

use std::cell::UnsafeCell;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Arc;

use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{Linkage, Module, ModuleReloc, ModuleRelocTarget, default_libcall_names};
use foldhash::HashMap;
use ribo_runtime::limits;
use ribo_runtime::operation::Operation;
use ribo_runtime::value::Class;
use ribo_runtime::value::Dict;
use ribo_runtime::{Evaluation, Result};

use super::{Cell, Context, Status};
use crate::compile::{internal, isa};
use crate::image::{Image, Link, RELOCATION_KINDS, Stub};

pub struct Loaded {
    pub(super) enter: unsafe extern "C" fn(*mut Context, i64) -> Status,
    /// The entry's own address, for other native code.
    pub entry: u64,
    pub needs_stack: bool,
    pub size: usize,
    module: ManuallyDrop<JITModule>,
    /// What the code holds the addresses of.
    _kept: Kept,
}

#[derive(Default)]
struct Kept {
    operations: Vec<Arc<Operation>>,
    exits: Vec<Arc<Box<[u8]>>>,
}

/// The constants that have been evaluated, which all of a machine's code shares.
#[derive(Default)]
pub struct Cells {
    all: HashMap<Arc<Class>, Box<UnsafeCell<Cell>>>,
    /// Those that this evaluation has filled, so that a call pays for no others.
    pub(super) filled: Vec<*mut Cell>,
}

impl Cells {
    /// The values belong to one evaluation, and must go before it ends.
    pub fn forget(&mut self) {
        // SAFETY: each points into a box that `all` keeps, and no native code is running.
        self.filled.drain(..).for_each(|cell| unsafe { *cell = Cell::default() });
    }
}

/// Functions start on a cache line, so that a loop's speed does not depend on its neighbours.
const ALIGNMENT: usize = 64;
const PAGE: usize = 4096;
const MIDDLE: u64 = 1 << 63;

impl Loaded {
    pub fn new(image: Image, evaluation: &mut Evaluation<'_>, cells: &mut Cells) -> Result<Self> {
        let size: usize =
            image.functions.iter().map(|function| function.code.bytes.len() + ALIGNMENT).sum();
        let size = size.next_multiple_of(PAGE);
        limits::charge_code(size)?;
        let mut kept = Kept::default();
        let mut values = Vec::new();
        for function in &image.functions {
            values.push(
                function
                    .links
                    .iter()
                    .map(|link| resolve(link, evaluation, cells, &mut kept))
                    .collect::<Result<Vec<_>>>()?,
            );
        }

        let mut builder = JITBuilder::with_isa(isa()?.clone(), default_libcall_names());
        // Any value is linked as a signed offset from the middle, which spares a symbol for each.
        builder.symbol("middle", ptr::without_provenance(MIDDLE as usize));
        builder.memory_provider(Box::new(
            ArenaMemoryProvider::new_with_size(2 * size + (1 << 16)).map_err(internal)?,
        ));
        let mut module = JITModule::new(builder);
        let middle =
            module.declare_data("middle", Linkage::Import, false, false).map_err(internal)?;
        let signature = module.make_signature();
        let mut ids = Vec::new();
        for (index, function) in image.functions.iter().enumerate() {
            ids.push(
                module
                    .declare_function(
                        &format!("{}#{index}", function.name),
                        Linkage::Local,
                        &signature,
                    )
                    .map_err(internal)?,
            );
        }
        for ((function, values), &id) in image.functions.iter().zip(values).zip(&ids) {
            let relocations = function.code.relocations.iter().map(|relocation| {
                let (name, value) = match function.links[relocation.link as usize] {
                    Link::Function(index) => (ModuleRelocTarget::from(ids[index as usize]), 0),
                    _ => (middle.into(), (values[relocation.link as usize] ^ MIDDLE) as i64),
                };
                ModuleReloc {
                    offset: relocation.offset,
                    kind: RELOCATION_KINDS[usize::from(relocation.kind)],
                    name,
                    addend: relocation.addend.wrapping_add(value),
                }
            });
            module
                .define_function_bytes(
                    id,
                    ALIGNMENT as u64,
                    &function.code.bytes,
                    &relocations.collect::<Vec<_>>(),
                )
                .map_err(internal)?;
        }
        module.finalize_definitions().map_err(internal)?;
        evaluation.code.assume(image.assumptions);
        Ok(Self {
            // SAFETY: the stub was compiled with this signature, in the platform's convention.
            enter: unsafe {
                std::mem::transmute::<*const u8, unsafe extern "C" fn(*mut Context, i64) -> Status>(
                    module.get_finalized_function(ids[Stub::Enter as usize]),
                )
            },
            entry: module.get_finalized_function(ids[Stub::ALL.len()]).expose_provenance() as u64,
            needs_stack: image.needs_stack,
            size,
            module: ManuallyDrop::new(module),
            _kept: kept,
        })
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: the JIT drops code only while none is running, and the module is not used again.
        unsafe { ManuallyDrop::take(&mut self.module).free_memory() };
    }
}

fn resolve(
    link: &Link,
    evaluation: &mut Evaluation<'_>,
    cells: &mut Cells,
    kept: &mut Kept,
) -> Result<u64> {
    Ok(match link {
        Link::Function(_) => 0,
        Link::Helper(helper) => helper.address(),
        Link::Object(constant) => evaluation.code.constant(evaluation.repository, constant)?.bits(),
        Link::DictSeed => Dict::word_seed(),
        Link::Class(class) => class.intern()?.as_u32().into(),
        Link::Layout(class, kinds) => class.intern()?.layout(kinds.iter().copied())?.bits(),
        Link::Operation(operation) => {
            address(Arc::as_ptr(kept.operations.push_mut(operation.clone())))
        }
        Link::Cell(class) => address(cells.all.entry(class.clone()).or_default().get()),
        Link::Exits(exits) => address(Arc::as_ptr(kept.exits.push_mut(Arc::new(exits[..].into())))),
    })
}

fn address<T>(pointer: *const T) -> u64 {
    pointer.expose_provenance() as u64
}
