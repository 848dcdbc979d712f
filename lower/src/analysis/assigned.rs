//! Finds the loop-carried variables: the locals that a loop assigns but does not declare. SSA
//! construction needs them as parameters of the loop's header before it builds the body.
//!
//! ```text
//! loop { let t = a + i; a = b; b = t; }   =>   a, b
//! ```

use std::rc::Rc;

use foldhash::HashSet;
use indexmap::IndexSet;
use ribo_stack::recurse;

use super::{Analyses, Growth, Scalars};
use crate::syntax::{Kind, PatternKind};
use crate::{Expr, Local, Module};

impl Analyses<'_> {
    /// The locals from outside that `body` assigns, in the order of the source. It may list more,
    /// but no spilled one. If building must stop, for `growth` or the budget, it may list fewer.
    pub fn assigned_in(&mut self, body: &Expr, growth: &mut Growth) -> Rc<[Local]> {
        let key = (std::ptr::from_ref(&*body.kind), growth.scalars);
        if let Some(known) = self.assigned.get(&key) {
            return known.clone();
        }
        let (assigned, declared) = Default::default();
        let mut scan = Scan { module: self.module, growth, assigned, declared };
        self.scan(body, &mut scan);
        if scan.growth.calls_for_spilling() || self.module.budget.is_exhausted() {
            return Rc::new([]);
        }
        scan.growth.arguments += scan.assigned.len();
        self.module.budget.allocate(16 * scan.assigned.len());
        let assigned: Rc<[Local]> = scan.assigned.into_iter().collect();
        self.assigned.insert(key, assigned.clone());
        assigned
    }

    fn scan(&mut self, expr: &Expr, scan: &mut Scan) {
        scan.growth.nodes += 1;
        let mut inner_body = None;
        match &*expr.kind {
            Kind::Assign(target, _) => scan.assign(target.places().map(|place| place.root)),
            Kind::InoutCall { args, .. } => {
                scan.assign(args.iter().filter_map(|arg| Some(arg.place()?.root)))
            }
            Kind::Update(place, ..) => scan.assign([place.root]),
            Kind::Loop(_, body) | Kind::For { body, .. } => inner_body = Some(body),
            Kind::Block(statements, value) => {
                return recurse(|| self.scan_block(statements, value, scan));
            }
            _ => {}
        }
        recurse(|| {
            expr.for_each_part(|part| match inner_body {
                Some(body) if std::ptr::eq(body, part) => {
                    let inner = self.assigned_in(body, scan.growth);
                    scan.assign(inner.iter().copied());
                }
                _ => self.scan(part, scan),
            });
        });
    }

    /// Leaves out the block's own locals, or deeply nested loops would each list all those inside.
    fn scan_block(&mut self, statements: &[Expr], value: &Expr, scan: &mut Scan) {
        let mut own = Vec::new();
        for statement in statements {
            self.scan(statement, scan);
            if let Kind::Let(pattern, _) = &*statement.kind
                && let PatternKind::Bind(local) = *pattern.0
                && scan.declared.insert(local)
            {
                own.push(local);
            }
        }
        self.scan(value, scan);
        for local in own {
            scan.declared.remove(&local);
        }
    }
}

struct Scan<'a> {
    module: &'a Module,
    growth: &'a mut Growth,
    assigned: IndexSet<Local, foldhash::fast::RandomState>,
    declared: HashSet<Local>,
}

impl Scan<'_> {
    fn assign(&mut self, locals: impl IntoIterator<Item = Local>) {
        let is_spilled =
            |local| self.growth.scalars == Scalars::Spilled && self.module.is_scalar(local);
        let is_wanted = |local: &Local| !self.declared.contains(local) && !is_spilled(*local);
        self.assigned.extend(locals.into_iter().filter(is_wanted));
    }
}
