//! Compiled functions for people to read, with where in the program each part of them came from.

use std::fmt::Write;
use std::ops::Range;
use std::time::Duration;

use cranelift_codegen::Context;
use cranelift_codegen::ir::{self, ExternalName, GlobalValueData, InstructionData, SourceLoc};
use cranelift_codegen::write::{FuncWriter, PlainWriter, write_block_header};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::FunctionBuilderContext;
use foldhash::HashMap;
use ribo_runtime::ssa::{Block, Cfg, SiteId};
use ribo_runtime::{Result, Site};

use crate::compile::{plan, run_cranelift};
use crate::emit::{Emitted, emit};
use crate::image::{Link, Stub};
use crate::mir::{FunctionId, Loops, Unit, cold_blocks};
use crate::target::{cannot_compile, guard_cranelift};

/// One compiled function.
pub struct Listing {
    /// What the other functions of its entry call it.
    pub name: String,
    /// Where its body stands.
    pub origin: Site,
    pub mir: Vec<(String, Mark)>,
    pub clif: Vec<(String, Mark)>,
    pub code: Vec<u8>,
    /// The stretches of `code` that came from an instruction of `clif`, in order.
    pub marks: Vec<(Range<u32>, Mark)>,
    /// What the bytes at each of these offsets will refer to once they are loaded.
    pub links: Vec<(u32, String)>,
}

/// What is known of an instruction besides its text.
#[derive(Clone, Default)]
pub struct Mark {
    pub trace: Trace,
    pub frequency: Frequency,
}

/// How often the compiler expects a block to run.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Frequency {
    /// How many loops of its function are around it.
    pub loop_depth: usize,
    pub is_cold: bool,
}

/// A node, then the calls that it was inlined into.
pub type Trace = Vec<Site>;

/// A [`Mark`] whose trace is yet to be looked up.
type Place = (SiteId, Frequency);

/// Every function of the unit, the entry first. `name` is given each one's origin.
pub fn list(unit: &Unit, name: &dyn Fn(&Site) -> String) -> Result<Vec<Listing>> {
    let (plan, order) = plan(unit, true)?;
    let names = distinct_names(&order, |id| name(&unit.functions[id].origin));
    let mark = |(site, frequency): Place| Mark {
        trace: unit.tables.trace(site).cloned().collect(),
        frequency,
    };
    let marked = |(text, place)| (text, mark(place));
    let listing = |&id: &FunctionId| {
        let Emitted { clif, links } = emit(&plan, id, &mut FunctionBuilderContext::new());
        let link_name = |index: u32| match links.get(index as usize) {
            Some(&Link::Function(position)) => {
                match (position as usize).checked_sub(Stub::ALL.len()) {
                    Some(position) => names[order[position]].clone(),
                    None if position == Stub::Preserve as u32 => "rare_helper".into(),
                    None => crate::mir::snake_case(&Stub::ALL[position as usize]),
                }
            }
            Some(link) => link.to_string(),
            None => "helper for rounding".into(),
        };
        let mut context = Context::for_function(clif);
        let lines = clif_lines(&mut context, link_name).map_err(cannot_compile)?;
        let code = run_cranelift(&mut context, links.len() as u32, Duration::MAX)?;
        let stretches =
            context.compiled_code().into_iter().flat_map(|it| it.buffer.get_srclocs_sorted());
        let marks = stretches.filter_map(|stretch| {
            let (_, place) = lines.get(stretch.loc.bits() as usize)?;
            Some((stretch.start..stretch.end, mark(*place)))
        });
        Ok(Listing {
            name: names[id].clone(),
            origin: unit.functions[id].origin.clone(),
            marks: marks.collect(),
            mir: mir_lines(unit, id, &|id| names[id].clone()).into_iter().map(marked).collect(),
            clif: lines.into_iter().map(marked).collect(),
            links: code.relocations.iter().map(|it| (it.offset, link_name(it.link))).collect(),
            code: code.bytes,
        })
    };
    guard_cranelift(|| order.iter().map(listing).collect())
}

/// A function has an instance for each list of shapes that it is called with.
fn distinct_names(
    order: &[FunctionId],
    name: impl Fn(FunctionId) -> String,
) -> SecondaryMap<FunctionId, String> {
    let (mut names, mut uses) = (SecondaryMap::new(), HashMap::<String, u32>::default());
    for &id in order {
        let name = name(id);
        let count = uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        names[id] = if *count == 1 { name } else { format!("{name}#{count}") };
    }
    names
}

fn mir_lines(
    unit: &Unit,
    id: FunctionId,
    name: &dyn Fn(FunctionId) -> String,
) -> Vec<(String, Place)> {
    let function = &unit.functions[id];
    let (cfg, mut depths) = (Cfg::new(&function.body), SecondaryMap::<Block, usize>::new());
    Loops::new(&cfg).all.iter().flat_map(|it| &it.blocks).for_each(|&block| depths[block] += 1);
    let cold = cold_blocks(&function.body, &cfg);
    let placed = |(text, site, block)| {
        (text, (site, Frequency { loop_depth: depths[block], is_cold: cold[block] }))
    };
    function.lines(id, &unit.tables, name).into_iter().map(placed).collect()
}

/// Cranelift's own text, with a comment wherever an instruction uses a link.
///
/// An instruction comes with its site as its source location, and is left with the index of its
/// line. So machine code can be traced to its block too.
fn clif_lines(
    context: &mut Context,
    link_name: impl Fn(u32) -> String,
) -> std::result::Result<Vec<(String, Place)>, std::fmt::Error> {
    context.flowgraph();
    context.compute_loop_analysis();
    let mut function = context.func.clone();
    function.dfg.resolve_all_aliases();
    let mut head = format!("function {}{} {{\n", function.name, function.signature);
    PlainWriter.write_preamble(&mut head, &function)?;
    let mut lines = Vec::from_iter(head.lines().map(|line| (line.into(), Place::default())));
    for block in &function.layout {
        let frequency = Frequency {
            loop_depth: context.loop_analysis.loop_level(block).level(),
            is_cold: function.layout.is_cold(block),
        };
        let mut header = String::new();
        write_block_header(&mut header, &function, block, 4)?;
        lines.push((header.trim_end().into(), (SiteId::default(), frequency)));
        for inst in function.layout.block_insts(block) {
            let mut text = format!("    {}", function.dfg.display_inst(inst));
            if let Some(link) = link_of(&function, inst) {
                write!(text, "  ; {}", link_name(link))?;
            }
            let location = Some(function.srcloc(inst)).filter(|it| !it.is_default());
            let site = location.map_or(SiteId::default(), |it| SiteId::from_u32(it.bits()));
            context.func.set_srcloc(inst, SourceLoc::new(lines.len() as u32));
            lines.push((text, (site, frequency)));
        }
    }
    lines.push(("}".into(), Place::default()));
    Ok(lines)
}

fn link_of(function: &ir::Function, inst: ir::Inst) -> Option<u32> {
    let name = match function.dfg.insts[inst] {
        InstructionData::Call { func_ref, .. } | InstructionData::FuncAddr { func_ref, .. } => {
            &function.dfg.ext_funcs[func_ref].name
        }
        InstructionData::UnaryGlobalValue { global_value, .. } => {
            let GlobalValueData::Symbol { name, .. } = &function.global_values[global_value] else {
                return None;
            };
            name
        }
        _ => return None,
    };
    let ExternalName::User(name) = name else { return None };
    Some(function.params.user_named_funcs()[*name].index)
}
