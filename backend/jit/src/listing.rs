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
use ribo_runtime::ssa::SiteId;
use ribo_runtime::{Result, Site};

use crate::compile::{plan, run_cranelift};
use crate::emit::{Emitted, emit};
use crate::image::{Link, Stub};
use crate::mir::{FunctionId, Unit};
use crate::target::{cannot_compile, guard_cranelift};

/// One compiled function.
pub struct Listing {
    /// What the other functions of its entry call it.
    pub name: String,
    /// Where its body stands.
    pub origin: Site,
    pub mir: Vec<(String, Trace)>,
    pub clif: Vec<(String, Trace)>,
    pub code: Vec<u8>,
    /// What each stretch of `code` came from, in order.
    pub sites: Vec<(Range<u32>, Trace)>,
    /// What the bytes at each of these offsets will refer to once they are loaded.
    pub links: Vec<(u32, String)>,
}

/// A node, then the calls that it was inlined into.
pub type Trace = Vec<Site>;

/// Every function of the unit, the entry first. `name` is given each one's origin.
pub fn list(unit: &Unit, name: &dyn Fn(&Site) -> String) -> Result<Vec<Listing>> {
    let (plan, order) = plan(unit, true)?;
    let names = distinct_names(&order, |id| name(&unit.functions[id].origin));
    let trace = |site: SiteId| Trace::from_iter(unit.tables.trace(site).cloned());
    let trace_at = |at: SourceLoc| match at.is_default() {
        true => Trace::new(),
        false => trace(SiteId::from_u32(at.bits())),
    };
    let listing = |&id: &FunctionId| {
        let Emitted { clif, links } = emit(&plan, id, &mut FunctionBuilderContext::new());
        let link_name = |index: u32| match links.get(index as usize) {
            Some(&Link::Function(position)) => {
                match (position as usize).checked_sub(Stub::ALL.len()) {
                    Some(position) => names[order[position]].clone(),
                    None if position == Stub::Free as u32 => "free".into(),
                    None => "rare_helper".into(),
                }
            }
            Some(link) => link.to_string(),
            None => "helper for rounding".into(),
        };
        let lines = clif_lines(clif.clone(), link_name).map_err(cannot_compile)?;
        let mut context = Context::for_function(clif);
        let code = run_cranelift(&mut context, links.len() as u32, Duration::MAX)?;
        let marks =
            context.compiled_code().into_iter().flat_map(|it| it.buffer.get_srclocs_sorted());
        let mir = unit.functions[id].lines(id, &unit.tables, &|id| names[id].clone());
        Ok(Listing {
            name: names[id].clone(),
            origin: unit.functions[id].origin.clone(),
            mir: mir.into_iter().map(|(text, site)| (text, trace(site))).collect(),
            clif: lines.into_iter().map(|(text, at)| (text, trace_at(at))).collect(),
            sites: marks.map(|mark| (mark.start..mark.end, trace_at(mark.loc))).collect(),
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

/// Cranelift's own text, with a comment wherever an instruction uses a link.
fn clif_lines(
    mut function: ir::Function,
    link_name: impl Fn(u32) -> String,
) -> std::result::Result<Vec<(String, SourceLoc)>, std::fmt::Error> {
    function.dfg.resolve_all_aliases();
    let mut head = format!("function {}{} {{\n", function.name, function.signature);
    PlainWriter.write_preamble(&mut head, &function)?;
    let mut lines = Vec::from_iter(head.lines().map(|line| (line.into(), SourceLoc::default())));
    for block in &function.layout {
        let mut header = String::new();
        write_block_header(&mut header, &function, block, 4)?;
        lines.push((header.trim_end().into(), SourceLoc::default()));
        for inst in function.layout.block_insts(block) {
            let mut text = format!("    {}", function.dfg.display_inst(inst));
            if let Some(link) = link_of(&function, inst) {
                write!(text, "  ; {}", link_name(link))?;
            }
            lines.push((text, function.srcloc(inst)));
        }
    }
    lines.push(("}".into(), SourceLoc::default()));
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
