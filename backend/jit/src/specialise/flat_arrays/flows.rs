//! Which arrays must be stored alike, because one may flow to where another does.
//!
//! It is Steensgaard's analysis: values that meet in a variable, a field or an element are put in one
//! class, and so are their parts. Whatever comes from outside the unit, or is shown to the runtime, is
//! in the class [`OUTSIDE`], which holds all its own parts.

use std::collections::BTreeMap;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use ribo_ir::VARIANT_FIELD;
use ribo_library::Library;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::{Block, Cfg, Var};
use ribo_runtime::value::{Family, Kind};
use ribo_runtime::{Result, limits};

use super::Elements;
use crate::mir::{FunctionId, Inst, Op, Part, Ty, Unit};
use crate::shape::Shape;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Class(u32);
entity_impl!(Class);

const OUTSIDE: Class = Class(0);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Element,
    Entry,
    /// The array of a dict's keys.
    Keys,
    /// By the stamp of the record's class.
    Field(u32, u32),
}

/// What makes the arrays of a class.
#[derive(Clone, Copy, Default)]
pub(super) struct Makers {
    /// The runtime, from values that it stores in its own way.
    pub boxing: bool,
    /// A text, from its bytes.
    pub bytes: bool,
    /// An insertion or a removal, which moves the later elements.
    pub shifting: bool,
    /// A slice or a removal that may drop the first element, as a queue's does.
    pub front_dropping: bool,
    /// A dict, from its keys.
    pub keys: bool,
    /// Anything but a text.
    pub other: bool,
}

#[derive(Default)]
struct Node {
    merged_into: Option<Class>,
    parts: BTreeMap<Slot, Class>,
    makers: Makers,
}

pub(super) struct Flows {
    nodes: PrimaryMap<Class, Node>,
    vars: SecondaryMap<FunctionId, SecondaryMap<Var, Option<Class>>>,
    results: SecondaryMap<FunctionId, Option<Class>>,
}

impl Flows {
    pub(super) fn new(
        unit: &Unit,
        functions: &[FunctionId],
        elements: &SecondaryMap<FunctionId, Elements>,
    ) -> Result<Self> {
        let nodes = PrimaryMap::from_iter([Node::default()]);
        let mut flows = Self { nodes, vars: SecondaryMap::new(), results: SecondaryMap::new() };
        for &id in functions {
            let function = &unit.functions[id];
            limits::work(128 * function.body.vars.len())?;
            for (var, data) in &function.body.vars {
                // An array that is known to be empty is the same however it is stored.
                let may_hold_array = matches!(data.ty, Ty::Array | Ty::Record | Ty::Tagged)
                    && elements[id][var] != Some(Shape::NEVER);
                let class = || if data.value.is_some() { OUTSIDE } else { flows.fresh() };
                flows.vars[id][var] = may_hold_array.then(class);
            }
            flows.results[id] = Some(if id == FunctionId::ENTRY { OUTSIDE } else { flows.fresh() });
        }
        for &id in functions {
            let body = &unit.functions[id].body;
            for (at, inst) in body.insts(&Cfg::new(body)) {
                flows.visit(unit, id, inst, &body.blocks[at.block].targets);
            }
        }
        Ok(flows)
    }

    /// The class of an array or of a dict's keys, if only the unit's own code looks at the elements of those
    /// of that class.
    pub(super) fn private_class(&mut self, id: FunctionId, var: Var) -> Option<(Class, Makers)> {
        let own = self.find(self.vars[id][var]?);
        let class =
            self.nodes[own].parts.get(&Slot::Keys).copied().map_or(own, |keys| self.find(keys));
        (class != OUTSIDE).then_some((class, self.nodes[class].makers))
    }

    fn visit(&mut self, unit: &Unit, id: FunctionId, inst: &Inst, targets: &[Block]) {
        let args = Vec::from_iter(inst.args.iter().map(|&arg| self.vars[id][arg]));
        let result = inst.results.first().and_then(|&result| self.vars[id][result]);
        let slot = |part: Part| match part {
            Part::Element => Slot::Element,
            Part::Entry => Slot::Entry,
            Part::Field(record_type, slot) => Slot::Field(unit.tables[record_type].stamp, slot),
        };
        // The runtime also takes a plain entity for a dict, and reads the arrays in its fields.
        let is_dict = |&var: &Var| {
            let record_type = unit.functions[id].body.vars[var].record_type;
            record_type.is_some_and(|it| unit.tables[it].class.family == Family::Dict)
        };
        if let Some(class) = result.map(|it| self.find(it)) {
            let makers = &mut self.nodes[class].makers;
            makers.front_dropping |= match &inst.op {
                Op::Slice(_) => unit.functions[id].bits(inst.args[1]) != Some(0),
                Op::Runtime { operation, .. } => matches!(
                    **operation,
                    Operation::Library(Library::ArraySlice | Library::ArrayRemove)
                ),
                _ => false,
            };
            match &inst.op {
                Op::Runtime { operation, kinds, .. } => match (&**operation, &kinds[..]) {
                    (Operation::Library(Library::DictValues), _) => makers.boxing = true,
                    (Operation::Library(Library::TextBytes), [Some(Kind::Text)]) => {
                        makers.bytes = true
                    }
                    (Operation::Library(Library::ArrayInsert | Library::ArrayRemove), _) => {
                        (makers.shifting, makers.other) = (true, true)
                    }
                    _ => makers.other = true,
                },
                Op::ArrayOf(_) | Op::Update(_) | Op::Push { .. } | Op::Slice(_) => {
                    makers.other = true
                }
                _ => {}
            }
        }
        match &inst.op {
            Op::Len | Op::Stamp | Op::KindOf => {}
            Op::Box(_) | Op::Unbox | Op::Slice(_) => self.unify(result, args[0]),
            &Op::Load(part) => self.holds(args[0], slot(part), result),
            &Op::New(record_type) => {
                for (index, &field) in (0..).zip(&args) {
                    self.holds(result, slot(Part::Field(record_type, index)), field);
                }
            }
            Op::ArrayOf(_) => args.iter().for_each(|&arg| self.holds(result, Slot::Element, arg)),
            Op::Update(_) | Op::Push { .. } => self.adds(result, args[0], Slot::Element, args[2]),
            Op::DictFind(_) => {
                self.show(&args[1..]);
                self.keys(args[0]);
            }
            Op::DictPut { .. } => {
                self.show(&args[2..3]);
                self.adds(result, args[0], Slot::Entry, args[3]);
            }
            Op::Jump => {
                let params = &unit.functions[id].body.blocks[targets[0]].params;
                self.pass(&args, id, params);
            }
            &Op::Call(callee) | &Op::TailCall(callee) => {
                self.pass(&args, callee, unit.functions[callee].body.params());
                let taker = if inst.results.is_empty() { self.results[id] } else { result };
                self.unify(taker, self.results[callee]);
            }
            Op::Return => self.unify(self.results[id], args[0]),
            Op::TailCallEntry => self.show(&[self.results[id]]),
            Op::Runtime { operation, .. }
                if inst.args.first().is_some_and(is_dict)
                    && self.follows_dict(operation, &args, result) => {}
            Op::Runtime { operation, kinds, .. }
                if self.follows(operation, kinds, &args, result) => {}
            _ => self.show(&[&args[..], &[result]].concat()),
        }
    }

    /// Notes the flows of an operation that looks at no element. Gives `false` for any other.
    fn follows(
        &mut self,
        operation: &Operation,
        kinds: &[Option<Kind>],
        args: &[Option<Class>],
        result: Option<Class>,
    ) -> bool {
        use Kind::{Array, Int};
        use Library::*;
        match (operation, kinds) {
            (Operation::Field(name), _) if **name == *VARIANT_FIELD && result.is_none() => {}
            (Operation::Range | Operation::Library(DictNew), _) => {}
            (Operation::Library(TextBytes), [Some(Kind::Text)]) => {}
            (Operation::ArrayOf, _) => {
                args.iter().for_each(|&arg| self.holds(result, Slot::Element, arg));
            }
            (Operation::Repeat, [Some(Int), _]) => self.holds(result, Slot::Element, args[1]),
            (Operation::Append, [Some(Array), Some(Array)]) => {
                args.iter().for_each(|&arg| self.unify(result, arg));
            }
            (Operation::Concat, [Some(Array)]) => self.holds(args[0], Slot::Element, result),
            (Operation::Library(ArraySlice), [Some(Array), Some(Int), Some(Int)])
            | (Operation::Library(ArrayRemove), [Some(Array), Some(Int)]) => {
                self.unify(result, args[0]);
            }
            (Operation::Library(ArrayInsert), [Some(Array), Some(Int), _]) => {
                self.adds(result, args[0], Slot::Element, args[2]);
            }
            _ => return false,
        }
        true
    }

    fn follows_dict(
        &mut self,
        operation: &Operation,
        args: &[Option<Class>],
        result: Option<Class>,
    ) -> bool {
        match operation {
            Operation::Library(Library::DictAt) => {
                self.show(&args[1..]);
                self.holds(args[0], Slot::Entry, result);
                // Unless it only reports a missing key, it is the runtime that looks for it.
                if result.is_some() {
                    let keys = self.keys(args[0]);
                    self.show(&[keys]);
                }
            }
            Operation::Library(Library::DictRemove) => {
                self.show(&args[1..]);
                self.keys(args[0]);
                self.unify(result, args[0]);
            }
            Operation::Library(Library::DictValues) => {
                let value = Some(self.fresh());
                self.holds(args[0], Slot::Entry, value);
                self.holds(result, Slot::Element, value);
            }
            Operation::Library(Library::DictKeys) => {
                let keys = self.keys(args[0]);
                self.unify(result, keys);
            }
            _ => return false,
        }
        true
    }

    /// The class of a dict's keys. The runtime may see what is in each.
    fn keys(&mut self, dict: Option<Class>) -> Option<Class> {
        let keys = self.fresh();
        self.nodes[keys].makers.keys = true;
        self.holds(Some(keys), Slot::Element, Some(OUTSIDE));
        self.holds(dict, Slot::Keys, Some(keys));
        Some(keys)
    }

    fn pass(&mut self, args: &[Option<Class>], id: FunctionId, params: &[Var]) {
        args.iter().zip(params).for_each(|(&arg, &param)| self.unify(arg, self.vars[id][param]));
    }

    fn show(&mut self, values: &[Option<Class>]) {
        values.iter().for_each(|&value| self.unify(value, Some(OUTSIDE)));
    }

    fn adds(&mut self, new: Option<Class>, old: Option<Class>, slot: Slot, part: Option<Class>) {
        self.unify(new, old);
        self.holds(new, slot, part);
    }

    fn holds(&mut self, whole: Option<Class>, slot: Slot, part: Option<Class>) {
        let (Some(whole), Some(part)) = (whole, part) else { return };
        let known = match self.find(whole) {
            OUTSIDE => OUTSIDE,
            whole => *self.nodes[whole].parts.entry(slot).or_insert(part),
        };
        self.unify(Some(known), Some(part));
    }

    fn unify(&mut self, a: Option<Class>, b: Option<Class>) {
        let mut pending = Vec::from_iter(a.zip(b));
        while let Some((a, b)) = pending.pop() {
            let mut pair = [a, b].map(|class| self.find(class));
            pair.sort_by_key(|&class| (class == OUTSIDE, self.nodes[class].parts.len()));
            let [lesser, kept] = pair;
            if lesser == kept {
                continue;
            }
            let link = Node { merged_into: Some(kept), ..Node::default() };
            let Node { parts, makers, .. } = std::mem::replace(&mut self.nodes[lesser], link);
            let all = &mut self.nodes[kept].makers;
            all.boxing |= makers.boxing;
            all.bytes |= makers.bytes;
            all.keys |= makers.keys;
            all.shifting |= makers.shifting;
            all.front_dropping |= makers.front_dropping;
            all.other |= makers.other;
            for (slot, part) in parts {
                let parts = &mut self.nodes[kept].parts;
                let known = if kept == OUTSIDE { kept } else { *parts.entry(slot).or_insert(part) };
                pending.push((known, part));
            }
        }
    }

    /// It halves the path as it goes.
    fn find(&mut self, mut class: Class) -> Class {
        while let Some(parent) = self.nodes[class].merged_into {
            let above = self.nodes[parent].merged_into.unwrap_or(parent);
            (self.nodes[class].merged_into, class) = (Some(above), above);
        }
        class
    }

    fn fresh(&mut self) -> Class {
        self.nodes.push(Node::default())
    }
}
