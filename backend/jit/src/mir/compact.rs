//! Renumbering a function without the variables and the blocks that the passes have left unused. Every
//! analysis has tables that are as long as those numbers go.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use ribo_runtime::ssa::{Block, Cfg, Var};

use super::Function;

impl Function {
    /// It keeps their order, and does nothing unless it saves a good part.
    pub fn compact(&mut self, cfg: &Cfg) {
        let body = &mut self.body;
        let defined = || cfg.order().iter().flat_map(|&block| body.blocks[block].defined());
        let needed = defined().count() + self.immediates.len();
        if 2 * body.vars.len() < 3 * needed + 64 && body.blocks.len() < 2 * cfg.order().len() + 16 {
            return;
        }
        let mut is_kept = SecondaryMap::<Var, bool>::with_capacity(body.vars.len());
        defined().chain(self.immediates.values().copied()).for_each(|var| is_kept[var] = true);

        let mut new_vars = SecondaryMap::<Var, Option<Var>>::with_capacity(body.vars.len());
        let mut vars = PrimaryMap::with_capacity(needed);
        for (var, &data) in body.vars.iter().filter(|&(var, _)| is_kept[var]) {
            new_vars[var] = Some(vars.push(data));
        }
        let mut new_blocks = SecondaryMap::<Block, Option<Block>>::with_capacity(body.blocks.len());
        let mut blocks = PrimaryMap::with_capacity(cfg.order().len());
        for (block, data) in std::mem::take(&mut body.blocks) {
            new_blocks[block] = cfg.is_reachable(block).then(|| blocks.push(data));
        }

        let rename = |var: &mut Var| *var = new_vars[*var].expect("what is used is defined");
        for data in blocks.values_mut() {
            let operands =
                data.insts.iter_mut().flat_map(|it| it.args.iter_mut().chain(&mut it.results));
            data.params.iter_mut().chain(operands).for_each(rename);
            data.targets
                .iter_mut()
                .for_each(|it| *it = new_blocks[*it].expect("a target is reached"));
        }
        self.immediates.values_mut().for_each(rename);
        self.lenders = self.lenders.iter().filter_map(|&var| new_vars[var]).collect();
        (body.vars, body.blocks) = (vars, blocks);
    }
}
