//! Puts an image into executable memory, with its links resolved for this machine.

use std::cell::UnsafeCell;
use std::ptr;
use std::sync::Arc;

use cranelift_codegen::binemit::Reloc;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Linkage, Module, ModuleReloc, ModuleRelocTarget, default_libcall_names};
use foldhash::HashMap;
use ribo_runtime::limits;
use ribo_runtime::operation::Operation;
use ribo_runtime::value::Class;
use ribo_runtime::value::Dict;
use ribo_runtime::{Evaluation, Result};

use super::memory::CodeMemory;
use super::{Context, MemoSlot, Status};
use crate::image::{Compiled, Image, Link, RELOCATION_KINDS, Stub};
use crate::target::{cannot_compile, contain_panics, isa};

pub struct Loaded {
    pub(super) enter: unsafe extern "C" fn(*mut Context, i64) -> Status,
    /// The entry's own address, for other native code.
    pub entry: u64,
    pub(super) interpret_stub: u64,
    pub needs_stack: bool,
    pub size: usize,
    _module: JITModule,
    /// What the code holds the addresses of.
    _kept: Kept,
}

#[derive(Default)]
struct Kept {
    operations: Vec<Arc<Operation>>,
    exits: Vec<Arc<Box<[u8]>>>,
}

/// The slots of memoised constants, which all of a machine's code shares.
#[derive(Default)]
pub struct MemoTable {
    all: HashMap<Arc<Class>, Box<UnsafeCell<MemoSlot>>>,
    /// The slots that this evaluation has filled, so that its end need not visit the others.
    pub(super) filled: Vec<*mut MemoSlot>,
}

impl MemoTable {
    /// The values belong to one evaluation, and must go before it ends.
    #[inline]
    pub fn forget(&mut self) {
        // SAFETY: each points into a box that `all` keeps, and no native code is running.
        self.filled.drain(..).for_each(|cell| unsafe { *cell = MemoSlot::default() });
    }
}

/// Functions start on a cache line, so that a loop's speed does not depend on its neighbours.
const ALIGNMENT: usize = 64;
/// What Cranelift reserves after a function for each of its calls on Arm, in case one is far.
const VENEER_BYTES: usize = 24;
/// The address of the one symbol that every link is an offset from.
const MIDDLE: u64 = 1 << 63;

impl Loaded {
    pub fn new(
        image: Image,
        evaluation: &mut Evaluation<'_>,
        memo_table: &mut MemoTable,
    ) -> Result<Self> {
        let mut kept = Kept::default();
        let resolve_links = |function: &Compiled| {
            function
                .links
                .iter()
                .map(|link| resolve(link, evaluation, memo_table, &mut kept))
                .collect()
        };
        let values = image.functions.iter().map(resolve_links).collect::<Result<Vec<_>>>()?;
        let size: usize = image.functions.iter().map(loaded_size).sum();
        let size = size.next_multiple_of(region::page::size());
        limits::charge_code(size)?;
        // Cranelift panics on Arm if the system refuses to flush the pipelines.
        let (module, addresses) = contain_panics(|| link(&image, &values, size))
            .inspect_err(|_| limits::refund_code(size))?;
        evaluation.code.assume(image.assumptions);
        Ok(Self {
            // SAFETY: the stub was compiled with this signature, in the platform's convention.
            enter: unsafe {
                std::mem::transmute::<*const u8, unsafe extern "C" fn(*mut Context, i64) -> Status>(
                    addresses[Stub::Enter as usize],
                )
            },
            entry: address(addresses[Stub::ALL.len()]),
            interpret_stub: address(addresses[Stub::Interpret as usize]),
            needs_stack: image.needs_stack,
            size,
            _module: module,
            _kept: kept,
        })
    }
}

/// Whether the system lets this process make memory executable, as systemd's
/// `MemoryDenyWriteExecute` and SELinux may not. Asking is far cheaper than compiling in vain.
pub fn may_execute() -> bool {
    use region::Protection;
    region::alloc(1, Protection::READ_WRITE).is_ok_and(|page| {
        // SAFETY: the page is this function's own, and is freed unused.
        unsafe { region::protect(page.as_ptr::<u8>(), 1, Protection::READ_EXECUTE) }.is_ok()
    })
}

fn loaded_size(function: &Compiled) -> usize {
    let kinds = function.code.relocations.iter().map(|it| RELOCATION_KINDS[usize::from(it.kind)]);
    let veneers = kinds.filter(|&kind| kind == Reloc::Arm64Call).count();
    (function.code.bytes.len() + veneers * VENEER_BYTES).next_multiple_of(ALIGNMENT)
}

/// Copies the functions to `size` bytes of executable memory, with `values` for the links of each,
/// and gives their addresses.
fn link(image: &Image, values: &[Vec<u64>], size: usize) -> Result<(JITModule, Vec<*const u8>)> {
    let mut builder = JITBuilder::with_isa(isa()?.clone(), default_libcall_names());
    // Any value is linked as a signed offset from the middle, which saves a symbol for each.
    builder.symbol("middle", ptr::without_provenance(MIDDLE as usize));
    // SAFETY: the module is dropped with its `Loaded`, which `enter` borrows, and the JIT evicts
    // code only while none is running.
    builder.memory_provider(Box::new(unsafe { CodeMemory::new(size) }.map_err(cannot_compile)?));
    let mut module = JITModule::new(builder);
    let middle =
        module.declare_data("middle", Linkage::Import, false, false).map_err(cannot_compile)?;
    let (signature, mut ids) = (module.make_signature(), Vec::new());
    for (index, function) in image.functions.iter().enumerate() {
        let name = format!("{}#{index}", function.name);
        ids.push(
            module.declare_function(&name, Linkage::Local, &signature).map_err(cannot_compile)?,
        );
    }
    for ((function, values), &id) in image.functions.iter().zip(values).zip(&ids) {
        let relocations = Vec::from_iter(function.code.relocations.iter().map(|relocation| {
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
        }));
        module
            .define_function_bytes(id, ALIGNMENT as u64, &function.code.bytes, &relocations)
            .map_err(cannot_compile)?;
    }
    module.finalize_definitions().map_err(cannot_compile)?;
    let addresses = ids.iter().map(|&id| module.get_finalized_function(id)).collect();
    Ok((module, addresses))
}

fn resolve(
    link: &Link,
    evaluation: &mut Evaluation<'_>,
    memo_table: &mut MemoTable,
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
        Link::MemoSlot(class) => address(memo_table.all.entry(class.clone()).or_default().get()),
        Link::Exits(exits) => address(Arc::as_ptr(kept.exits.push_mut(Arc::new(exits[..].into())))),
    })
}

fn address<T>(pointer: *const T) -> u64 {
    pointer.expose_provenance() as u64
}
