//! Jump threading: a jump to a label that only jumps on goes straight to the final target.
//!
//! ```text
//! if c then jump join(f(x))            if c then jump exit(f(x))
//! else jump join(0)             =>     else jump exit(0)
//! join(r): jump exit(r)
//! ```
//!
//! This puts the calls in the arms of a final `if` or `match` into tail position, and likewise a loop
//! whose result is returned.

use foldhash::HashMap;

use super::{Block, Graph, Terminator};

/// Bypassing a label copies its arguments to each of its jumps. That stays linear if there are few
/// new arguments or few jumps.
const FEW_ARGUMENTS: usize = 2;
const FEW_JUMPS: usize = 6;

pub(super) fn thread_jumps(graph: &mut Graph) {
    let mut jumps = graph.jump_counts();
    let mut is_header = vec![false; jumps.len()];
    for block in graph.blocks() {
        if let Terminator::Loop(header, _) = graph[block].terminator {
            is_header[header.index()] = true;
        }
    }

    // Outer labels come first, so a bypassed label never leads to another.
    let mut bypassed = vec![false; jumps.len()];
    for label in graph.blocks() {
        let own_jumps = jumps[label.index()];
        if own_jumps == 0 || is_header[label.index()] || !graph[label].statements.is_empty() {
            continue;
        }
        redirect(graph, label, &bypassed);
        let Terminator::Jump(target, args) = &graph[label].terminator else { continue };
        let total = jumps[target.index()] + own_jumps - 1;
        // A jump to a header will also pass everything that the loop only reads.
        let adds_little =
            !is_header[target.index()] && args.len() <= graph[label].params.len() + FEW_ARGUMENTS;
        if adds_little || total <= FEW_JUMPS {
            jumps[target.index()] = total;
            bypassed[label.index()] = true;
        }
    }

    for block in graph.blocks() {
        redirect(graph, block, &bypassed);
    }
    for label in graph.blocks().filter(|label| bypassed[label.index()]) {
        graph[label].terminator = Terminator::Open;
    }
}

fn redirect(graph: &mut Graph, block: Block, bypassed: &[bool]) {
    if let Terminator::Jump(label, args) = &graph[block].terminator
        && bypassed[label.index()]
        && let Terminator::Jump(target, onward) = &graph[*label].terminator
    {
        let bound: HashMap<_, _> = graph[*label].params.iter().zip(args).collect();
        let args = onward.iter().map(|arg| *bound.get(arg).copied().unwrap_or(arg)).collect();
        graph[block].terminator = Terminator::Jump(*target, args);
    }
}
