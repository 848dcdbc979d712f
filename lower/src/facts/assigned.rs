//! Which locals a loop assigns: those need parameters before its body is lowered.

use std::rc::Rc;

use foldhash::HashSet;
use indexmap::IndexSet;
use ribo_stack::recurse;

use super::Facts;
use crate::syntax::{Kind, PatternKind};
use crate::{Expr, Local};

impl Facts<'_> {
    /// The locals from outside that `body` assigns, in the order of the source. There may be more.
    pub fn assigned_in(&mut self, body: &Expr) -> Rc<[Local]> {
        let key = std::ptr::from_ref(&*body.kind);
        if let Some(known) = self.assigned.get(&key) {
            return known.clone();
        }
        let mut scan = Scan::default();
        self.scan(body, &mut scan);
        let assigned: Rc<[Local]> = scan.assigned.into_iter().collect();
        self.assigned.insert(key, assigned.clone());
        assigned
    }

    fn scan(&mut self, expr: &Expr, scan: &mut Scan) {
        let mut inner_body = None;
        match &*expr.kind {
            Kind::Assign(target, _) => scan.assign(target.places().map(|place| place.root)),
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
                    scan.assign(self.assigned_in(body).iter().copied());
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

#[derive(Default)]
struct Scan {
    assigned: IndexSet<Local, foldhash::fast::RandomState>,
    declared: HashSet<Local>,
}

impl Scan {
    fn assign(&mut self, locals: impl IntoIterator<Item = Local>) {
        self.assigned.extend(locals.into_iter().filter(|local| !self.declared.contains(local)));
    }
}
