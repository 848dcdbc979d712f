//! Column pruning: the groups of a stream keep only the fields that are read from them.
//!
//! `rows.group_by(key).map(|(key, all)| all.map(|row| row.cents).sum())` then holds an integer for
//! each row, and the rows themselves need never be built.
//!
//! The pass follows the groups through one body, along *links*: constructs that hand a row on
//! without looking at it, such as a `let`, or a call of a generic function that has no bound on it.
//! If the rows only ever pass along links and have fields read, their type can be replaced.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::hir::{
    AdtId, Binder, Callee, DefinitionId, Expr, ExprId, ExprKind, Local, LocalId, Nodes, OPTION,
    Origin, Pattern, PatternId, PatternKind, Program, RESULT, Rest, Statement,
};
use crate::syntax::ast::Name;
use crate::types::{Head, Ty, Tys};

pub fn run(program: &mut Program) {
    let library = |name| {
        let mut definitions = program.definitions.iter();
        definitions.find(|(_, it)| it.origin == Origin::Library && it.full_name == name)
    };
    let [Some((group_by, _)), Some((group_parts_by, _))] =
        ["stream.group_by", "stream.group_parts_by"].map(library)
    else {
        return;
    };
    for id in program.definitions.keys() {
        let Some(mut body) = program.definitions[id].body.take() else { continue };
        let nodes = &mut body.nodes;
        let calls = Vec::from_iter(nodes.exprs.keys().filter(|&call| {
            matches!(nodes.exprs[call].kind, ExprKind::Call(Callee::Definition(id, _), ..) if id == group_by)
        }));
        if !calls.is_empty() {
            let links = Links::of(nodes);
            for call in calls {
                if let Some(flow) = Flow::follow(call, nodes, &links, program) {
                    flow.narrow(group_parts_by, nodes, program);
                }
            }
        }
        program.definitions[id].body = Some(body);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Expr(ExprId),
    Pattern(PatternId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Link {
    Of(Node),
    Let(PatternId, ExprId),
}

#[derive(Default)]
struct Links {
    reads: HashMap<LocalId, Vec<ExprId>>,
    /// A node has two links if one gives it its value and one takes that.
    at: HashMap<Node, Vec<Link>>,
}

/// Where the rows of one `group_by` go.
struct Flow {
    call: ExprId,
    row: AdtId,
    nodes: HashSet<Node>,
    links: HashSet<Link>,
    /// The type of each field that is read, by its position.
    fields: BTreeMap<usize, Ty>,
    /// The expressions that read a field of a row, and the patterns that take one apart.
    readers: Vec<Node>,
}

impl Node {
    fn ty(self, nodes: &Nodes) -> Ty {
        match self {
            Node::Expr(id) => nodes.exprs[id].ty,
            Node::Pattern(id) => nodes.patterns[id].ty,
        }
    }

    /// The positions and types of the fields that it reads, if it looks inside a `row`.
    fn fields_read(self, row: AdtId, nodes: &Nodes, program: &Program) -> Option<Vec<(usize, Ty)>> {
        let is_row = |ty| program.types.head(ty) == Head::Adt(row);
        match self {
            Node::Expr(id) => match nodes.exprs[id] {
                Expr { kind: ExprKind::Field(base, position), ty, .. }
                    if is_row(nodes.exprs[base].ty) =>
                {
                    Some(vec![(position, ty)])
                }
                _ => None,
            },
            Node::Pattern(id) => match &nodes.patterns[id] {
                Pattern { kind: PatternKind::Product(parts), ty, .. } if is_row(*ty) => {
                    let parts = parts.iter().map(|&it| &nodes.patterns[it]).enumerate();
                    let read = parts.filter(|(_, it)| !matches!(it.kind, PatternKind::Wildcard));
                    Some(read.map(|(position, it)| (position, it.ty)).collect())
                }
                _ => None,
            },
        }
    }
}

impl Links {
    fn of(nodes: &Nodes) -> Self {
        let mut links = Self::default();
        let mut all = Vec::from_iter(nodes.patterns.keys().map(Node::Pattern).map(Link::Of));
        for (id, expr) in &nodes.exprs {
            match &expr.kind {
                ExprKind::Local(local) => links.reads.entry(*local).or_default().push(id),
                ExprKind::Block(statements, _) => {
                    all.extend(statements.iter().filter_map(|statement| match *statement {
                        Statement::Let(pattern, value)
                        | Statement::LetElse { pattern, value, .. } => {
                            Some(Link::Let(pattern, value))
                        }
                        _ => None,
                    }))
                }
                _ => all.push(Link::Of(Node::Expr(id))),
            }
        }
        for link in all {
            for node in links.ends(link, nodes) {
                links.at.entry(node).or_default().push(link);
            }
        }
        links
    }

    /// There are none if the construct is not a link.
    fn ends(&self, link: Link, nodes: &Nodes) -> Vec<Node> {
        let (exprs, patterns) = match link {
            Link::Let(pattern, value) => (vec![value], vec![pattern]),
            Link::Of(Node::Expr(id)) => match &nodes.exprs[id].kind {
                ExprKind::Call(_, args, _) => ([&[id], &args[..]].concat(), vec![]),
                &ExprKind::Field(base, _) | &ExprKind::Index(base, _) => (vec![id, base], vec![]),
                ExprKind::Match(value, arms) => {
                    (vec![*value], arms.iter().map(|arm| arm.pattern).collect())
                }
                ExprKind::Closure { params, .. } => (vec![id], params.clone()),
                &ExprKind::For { pattern, source, .. } => (vec![source], vec![pattern]),
                _ => Default::default(),
            },
            Link::Of(Node::Pattern(id)) => match &nodes.patterns[id].kind {
                PatternKind::Wildcard => (vec![], vec![id]),
                PatternKind::Bind(it) => {
                    (self.reads.get(it).cloned().unwrap_or_default(), vec![id])
                }
                PatternKind::Product(parts)
                | PatternKind::Variant(_, parts)
                | PatternKind::Array {
                    elements: parts,
                    rest: None | Some(Rest { local: None, .. }),
                } => (vec![], [&[id], &parts[..]].concat()),
                _ => Default::default(),
            },
        };
        exprs.into_iter().map(Node::Expr).chain(patterns.into_iter().map(Node::Pattern)).collect()
    }
}

impl Flow {
    /// `None` if a row may be needed whole.
    fn follow(call: ExprId, nodes: &Nodes, links: &Links, program: &Program) -> Option<Self> {
        let (_, &[row, key]) = nodes.exprs[call].kind.used_definition()? else { return None };
        let (types, source) = (&program.types, Node::Expr(call));
        // Generic code could put a tuple, or a generic struct, together from its parts.
        let (Head::Adt(row), []) = (types.head(row), types.args(row)) else { return None };
        let field_count = program.adts[row].fields()?.len();
        let has_rows = |ty| types.any_head(ty, |head| head == Head::Adt(row));
        let mut flow = Self {
            call,
            row,
            nodes: HashSet::from_iter([source]),
            links: HashSet::from_iter([Link::Of(source)]),
            fields: BTreeMap::new(),
            readers: Vec::new(),
        };
        let mut pending = vec![source];
        while let Some(node) = pending.pop() {
            for &link in links.at.get(&node).filter(|both| both.len() == 2)? {
                if !flow.links.insert(link) {
                    continue;
                }
                if let Link::Of(reader) = link
                    && let Some(fields) = reader.fields_read(row, nodes, program)
                {
                    flow.fields.extend(fields);
                    flow.readers.push(reader);
                } else if !flow.is_blind(link, nodes, program) {
                    return None;
                }
                let ends = links.ends(link, nodes).into_iter();
                pending.extend(ends.filter(|&it| has_rows(it.ty(nodes)) && flow.nodes.insert(it)));
            }
        }
        let is_plain = !flow.fields.values().chain([&key]).any(|&ty| has_rows(ty));
        (is_plain && flow.fields.len() < field_count).then_some(flow)
    }

    /// Whether the link would do the same for rows of any other type, and makes none itself.
    fn is_blind(&self, link: Link, nodes: &Nodes, program: &Program) -> bool {
        let types = &program.types;
        let has_rows = |&ty: &Ty| types.any_head(ty, |head| head == Head::Adt(self.row));
        let is_tuple = |ty| types.head(ty) == Head::Tuple;
        match link {
            Link::Let(..) => true,
            Link::Of(Node::Pattern(id)) => match nodes.patterns[id].kind {
                PatternKind::Bind(local) => !nodes.locals[local].is_assigned,
                PatternKind::Wildcard | PatternKind::Array { .. } => true,
                PatternKind::Variant(it, _) => [OPTION, RESULT].contains(&it.adt),
                _ => is_tuple(nodes.patterns[id].ty),
            },
            Link::Of(Node::Expr(id)) => match &nodes.exprs[id].kind {
                ExprKind::Call(Callee::Definition(callee, type_args), ..) => {
                    let callee = &program.definitions[*callee];
                    let mut declared =
                        callee.params.iter().map(|it| &it.ty).chain([&callee.result]);
                    let mut generics = callee.generics.iter().zip(type_args);
                    !declared.any(has_rows)
                        && generics.all(|(it, ty)| it.bounds.is_empty() || !has_rows(ty))
                }
                &ExprKind::Field(base, _) => is_tuple(nodes.exprs[base].ty),
                ExprKind::Closure { .. } => {
                    !types.args(nodes.exprs[id].ty).last().is_some_and(has_rows)
                }
                &ExprKind::Index(base, _) => types.head(nodes.exprs[base].ty) == Head::Array,
                ExprKind::For { .. } | ExprKind::Match(..) => true,
                _ => false,
            },
        }
    }

    /// Makes the groups hold the one field that is read, or else a tuple of the fields.
    fn narrow(self, group_parts_by: DefinitionId, nodes: &mut Nodes, program: &mut Program) {
        let types = &mut program.types;
        let field_types = Tys::from_iter(self.fields.values().copied());
        let part = match field_types[..] {
            [only] => only,
            _ => types.make(Head::Tuple, field_types),
        };
        let row = types.make(Head::Adt(self.row), []);
        let is_too_large = |node: &Node| {
            let narrowed = types.replace(node.ty(nodes), row, part);
            types.has_error(narrowed)
        };
        if self.nodes.iter().any(is_too_large) {
            return;
        }
        self.readers.iter().for_each(|&reader| self.redirect(reader, nodes));
        let mut retype = |ty: &mut Ty| *ty = types.replace(*ty, row, part);
        for &node in &self.nodes {
            match node {
                Node::Expr(id) => retype(&mut nodes.exprs[id].ty),
                Node::Pattern(id) => {
                    retype(&mut nodes.patterns[id].ty);
                    if let PatternKind::Bind(local) = nodes.patterns[id].kind {
                        retype(&mut nodes.locals[local].ty);
                    }
                }
            }
        }
        for &link in &self.links {
            if let Link::Of(Node::Expr(id)) = link
                && let ExprKind::Call(Callee::Definition(_, type_args), ..) =
                    &mut nodes.exprs[id].kind
                && id != self.call
            {
                type_args.iter_mut().for_each(&mut retype);
            }
        }
        let part_of = self.projection(types.function([row], part), nodes, program);
        if let ExprKind::Call(Callee::Definition(callee, type_args), args, _) =
            &mut nodes.exprs[self.call].kind
        {
            *callee = group_parts_by;
            type_args.push(part);
            args.push(part_of);
        }
    }

    /// Makes what read fields from a row read them from what is kept of it.
    fn redirect(&self, reader: Node, nodes: &mut Nodes) {
        match reader {
            Node::Expr(id) => {
                let kind = &mut nodes.exprs[id].kind;
                let ExprKind::Field(base, position) = *kind else {
                    unreachable!("it reads a field")
                };
                *kind = match self.fields.len() {
                    1 => ExprKind::Block(Vec::new(), Some(base)),
                    _ => ExprKind::Field(base, self.fields.range(..position).count()),
                };
            }
            Node::Pattern(id) => {
                let PatternKind::Product(parts) = &nodes.patterns[id].kind else {
                    unreachable!("it takes a row apart")
                };
                let kept = Vec::from_iter(self.fields.keys().map(|&position| parts[position]));
                nodes.patterns[id].kind = match kept[..] {
                    [only] => {
                        std::mem::replace(&mut nodes.patterns[only].kind, PatternKind::Wildcard)
                    }
                    _ => PatternKind::Product(kept),
                };
            }
        }
    }

    /// The closure `|row| (row.a, row.b)`, of type `ty`.
    fn projection(&self, ty: Ty, nodes: &mut Nodes, program: &mut Program) -> ExprId {
        let &[row, part] = program.types.args(ty) else { unreachable!("it takes one row") };
        let span = nodes.exprs[self.call].span;
        let local = nodes.locals.push(Local {
            name: Name { symbol: program.symbols.intern("row"), span },
            ty: row,
            binder: Binder::Pattern,
            is_read: true,
            is_assigned: false,
            closure_depth: 1,
        });
        let param = nodes.patterns.push(Pattern { kind: PatternKind::Bind(local), ty: row, span });
        let mut add = |kind, ty| nodes.exprs.push(Expr { kind, ty, span });
        let fields = Vec::from_iter(self.fields.iter().map(|(&position, &ty)| {
            let base = add(ExprKind::Local(local), row);
            add(ExprKind::Field(base, position), ty)
        }));
        let body = if let [only] = fields[..] { only } else { add(ExprKind::Tuple(fields), part) };
        add(ExprKind::Closure { params: vec![param], body }, ty)
    }
}
