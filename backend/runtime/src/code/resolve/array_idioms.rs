//! Idiom recognition for arrays: the standard IR's spellings of literals, `push` and repetition
//! each become one operation.
//!
//! Each is charged the steps and the depth of its nodes, in the order that they would run.

use std::ops::Range;

use ribo_ir::builder::array::{POSITION, middle};
use ribo_ir::{Builtin, Comparison, Data, Node};

use super::{Context, Expr, Resolver};
use crate::code::Op;
use crate::fault::Result;
use crate::operation::Operation;
use crate::ssa::{Var, Vars};

impl Resolver<'_> {
    pub(super) fn array_idiom(&mut self, expr: &Expr, context: Context) -> Result<Option<Var>> {
        match self.elements(expr, true)? {
            Some(elements) => Ok(Some(self.array_of(&elements, context)?)),
            None => match self.mapped_positions(expr, context)? {
                None => self.repetition(expr, context),
                array => Ok(array),
            },
        }
    }

    pub(super) fn concat(&mut self, collections: Var) -> Var {
        let Some(&[left, right]) = self.arrays.get(&collections).map(|parts| &parts[..]) else {
            return self.out.perform(Operation::Concat, &[collections]);
        };
        match self.arrays.get(&right).map(|elements| &elements[..]) {
            Some(&[element]) => self.out.perform(Operation::Push, &[left, element]),
            _ => self.out.perform(Operation::Append, &[left, right]),
        }
    }

    /// Whether these are the parts of `if n < 0 then range(n)`, which is how a fused loop fails as
    /// `range` would have. Its branch gives no array, and must not make a function seem to return
    /// one.
    pub(super) fn is_negative_range(
        &mut self,
        condition: Option<&Expr>,
        then: Option<&Expr>,
    ) -> Result<bool> {
        let Some((condition, then)) = condition.zip(then) else { return Ok(false) };
        let Some(Node::Compare { op: Some(Comparison::Lt), .. }) = condition.node() else {
            return Ok(false);
        };
        let Some([count]) = self.call_of(then, Builtin::Range, ["n"])? else { return Ok(false) };
        let sides = Vec::from_iter(self.operands(condition)?.0);
        Ok(matches!(&sides[..], [left, right] if is_atom(left)
            && left.node.hash == count.node.hash
            && matches!(right.node(), Some(Node::Literal(Data::Int(0))))))
    }

    /// The value of a literal or a variable, unread and uncharged.
    pub(super) fn atom(&mut self, expr: &Expr) -> Option<Var> {
        match expr.node()? {
            Node::Literal(data) => Some(self.out.constant(data.into())),
            Node::LookupScope(name) => Some(self.variable(name)),
            _ => None,
        }
    }

    /// The elements of `assoc(assoc([null, null], 0, a), 1, b)`, last first. Each is an atom or,
    /// if `may_nest` and it is not the first, such an array of one atom.
    fn elements(&mut self, expr: &Expr, may_nest: bool) -> Result<Option<Vec<Expr>>> {
        let (mut elements, mut rest, mut len) = (Vec::new(), expr.clone(), None);
        while let Some([index, value, collection]) =
            self.call_of(&rest, Builtin::Assoc, ["index", "value", "collection"])?
        {
            let Some(&Node::Literal(Data::Int(index @ 0..))) = index.node() else {
                return Ok(None);
            };
            let is_in_order =
                (index as usize + 1 + elements.len()) == *len.get_or_insert(index as usize + 1);
            let is_nested = may_nest
                && index > 0
                && self.elements(&value, false)?.is_some_and(|inner| inner.len() == 1);
            if !is_in_order || !(is_atom(&value) || is_nested) || elements.len() == MAX_ELEMENTS {
                return Ok(None);
            }
            elements.push(value);
            rest = collection;
        }
        let is_whole = matches!(rest.node(), Some(Node::Literal(Data::Array(slots))) if Some(slots.len()) == len);
        Ok((is_whole && len == Some(elements.len())).then_some(elements))
    }

    fn array_of(&mut self, elements: &[Expr], mut context: Context) -> Result<Var> {
        let mut values = Vars::new();
        // A nested array's operands are as deep as the next `assoc`'s. If that is too deep, they
        // never ran, and the failure that counts is the next one's. So they are charged after it.
        let mut owed = 0;
        for element in elements {
            self.out.step();
            context = context.operand();
            self.out.enter(context.level);
            (0..2 + std::mem::take(&mut owed)).for_each(|_| self.out.step());
            values.push(match self.atom(element) {
                Some(value) => value,
                None => {
                    owed = 3;
                    let inner =
                        self.elements(element, false)?.and_then(|inner| self.atom(&inner[0]));
                    self.known_array(inner.into_iter().collect())
                }
            });
        }
        self.out.step();
        values.reverse();
        Ok(self.known_array(values))
    }

    fn known_array(&mut self, elements: Vars) -> Var {
        let array = self.out.perform(Operation::ArrayOf, &elements);
        self.arrays.insert(array, elements);
        array
    }

    /// The array that [`ribo_ir::Builder::array`] spells.
    fn mapped_positions(&mut self, expr: &Expr, context: Context) -> Result<Option<Var>> {
        let Some([function, collection]) =
            self.call_of(expr, Builtin::Map, ["fn", "collection"])?
        else {
            return Ok(None);
        };
        if !matches!(function.node(), Some(Node::Lambda { params, .. }) if params[..] == [POSITION])
        {
            return Ok(None);
        }
        let (Some(count), Some(search)) =
            (self.count_of_positions(&collection)?, self.operands(&function)?.0.next())
        else {
            return Ok(None);
        };
        let mut elements = Vec::new();
        let Some(searching) = self.searched(search, 0..count, &mut elements)? else {
            return Ok(None);
        };
        // The call; its lambda and its positions; their test; its operands and the positions proper.
        let levels: &[u32] = if count == 1 { &[2] } else { &[2, 1, 3] };
        self.out.step();
        for (level, &steps) in (context.level + 1..).zip(levels) {
            self.out.enter(level);
            (0..steps).for_each(|_| self.out.step());
        }
        (0..searching).for_each(|_| self.out.step());
        let values = elements.iter().filter_map(|element| self.atom(element)).collect();
        Ok(Some(self.known_array(values)))
    }

    /// How many there are, in `[0]` or in `if 0 < count then [0, 1, …]`.
    fn count_of_positions(&mut self, positions: &Expr) -> Result<Option<usize>> {
        let counted = |expr: &Expr| match expr.node()? {
            Node::Literal(Data::Array(all)) if all.len() <= MAX_ELEMENTS => {
                (0..).zip(all).all(|(at, it)| it.as_int() == Some(at)).then_some(all.len())
            }
            _ => None,
        };
        let Some(Node::If { otherwise: None, .. }) = positions.node() else {
            return Ok(counted(positions).filter(|&count| count == 1));
        };
        let parts = Vec::from_iter(self.operands(positions)?.0);
        let [test, all] = &parts[..] else { return Ok(None) };
        let Some(count @ 2..) = counted(all) else { return Ok(None) };
        Ok(self.is_below(test, &Node::Literal(Data::Int(0)), count)?.then_some(count))
    }

    /// Adds the atoms that `search` gives for `positions`, and gives the steps of finding them all.
    fn searched(
        &mut self,
        search: Expr,
        positions: Range<usize>,
        elements: &mut Vec<Expr>,
    ) -> Result<Option<usize>> {
        /// The `if`, the comparison and its operands.
        const TEST_STEPS: usize = 4;
        let position = Node::LookupScope(POSITION.into());
        if positions.len() == 1 {
            let is_element = is_atom(&search) && search.node() != Some(&position);
            elements.push(search);
            return Ok(is_element.then_some(1));
        }
        let Some(Node::If { .. }) = search.node() else { return Ok(None) };
        let Ok([test, low, high]) = <[_; 3]>::try_from(Vec::from_iter(self.operands(&search)?.0))
        else {
            return Ok(None);
        };
        let middle = middle(&positions);
        if !self.is_below(&test, &position, middle)? {
            return Ok(None);
        }
        let low = self.searched(low, positions.start..middle, elements)?;
        let high = self.searched(high, middle..positions.end, elements)?;
        Ok(low.zip(high).map(|(low, high)| TEST_STEPS * positions.len() + low + high))
    }

    /// Whether `test` is `number < bound`.
    fn is_below(&mut self, test: &Expr, number: &Node, bound: usize) -> Result<bool> {
        let Some(Node::Compare { op: Some(Comparison::Lt), .. }) = test.node() else {
            return Ok(false);
        };
        let (sides, bound) = (Vec::from_iter(self.operands(test)?.0), Data::Int(bound as i64));
        Ok(sides.iter().map(Expr::node).eq([Some(number), Some(&Node::Literal(bound))]))
    }

    /// `map(range(count), lambda(_) atom)`
    fn repetition(&mut self, expr: &Expr, context: Context) -> Result<Option<Var>> {
        let Some([function, collection]) =
            self.call_of(expr, Builtin::Map, ["fn", "collection"])?
        else {
            return Ok(None);
        };
        let Some([count]) = self.call_of(&collection, Builtin::Range, ["n"])? else {
            return Ok(None);
        };
        let (Some(Node::Lambda { params, .. }), Some(body)) =
            (function.node(), self.operands(&function)?.0.next())
        else {
            return Ok(None);
        };
        let reads_param =
            matches!(body.node(), Some(Node::LookupScope(name)) if params.contains(name));
        let Some(element) = (params.len() == 1 && !reads_param).then(|| self.atom(&body)).flatten()
        else {
            return Ok(None);
        };
        self.out.step();
        self.out.enter(context.operand().level);
        (0..2).for_each(|_| self.out.step());
        let count = self.operand(Some(&count), context.operand())?;
        let array = self.out.perform(Operation::Repeat, &[count, element]);
        let len = self.out.perform(Operation::Length, &[array]);
        self.out.effect(Op::ChargeEach, &[len]);
        Ok(Some(array))
    }

    /// The arguments of `expr`, if it is a plain call of `builtin` with just these, in key order.
    fn call_of<const N: usize>(
        &mut self,
        expr: &Expr,
        builtin: Builtin,
        names: [&str; N],
    ) -> Result<Option<[Expr; N]>> {
        let Some(Node::Dispatch { path, operation, args, resource: None, capability: None }) =
            expr.node()
        else {
            return Ok(None);
        };
        let is_call = Builtin::from_path(path) == Some(builtin)
            && operation.as_deref() == Some(Builtin::OPERATION)
            && args.iter().map(|(name, _)| name).eq(names);
        Ok(if is_call { self.operands(expr)?.0.collect::<Vec<_>>().try_into().ok() } else { None })
    }
}

/// Longer chains are left as they are, so that a failed match costs a bounded walk.
const MAX_ELEMENTS: usize = 256;

fn is_atom(expr: &Expr) -> bool {
    matches!(expr.node(), Some(Node::Literal(_) | Node::LookupScope(_)))
}
