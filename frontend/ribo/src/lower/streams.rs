//! Lowers loops over streams, and the functions through which a host passes and takes streams.
//!
//! A stream is a pair of a state and a step. The step gives `Some((element, next state))`, or `None`
//! at the end. Each stage in `library/stream.ribo` wraps the step before it, and the JIT inlines them
//! all into the loop that uses the stream up. See "Stream Fusion" (Coutts, Leshchinskiy and Stewart).

use ribo_lower::{Arm, Binary, Boundary, Expr, Function, Label, Pattern, Primitive, Variant};

use super::operators::operator;
use super::{Lowerer, signature};
use crate::hir::DefinitionId;
use crate::library::DecimalOperator;
use crate::syntax::ast::BinaryOp;
use crate::types::{Head, Ty};

impl Lowerer<'_> {
    pub(super) fn for_each_in_stream(
        &mut self,
        label: Label,
        element: Pattern,
        stream: Expr,
        body: Expr,
    ) -> Expr {
        let [state, step, item, next] = self.locals(["state", "step", "item", "next"]);
        let turn = [Expr::assign(state, next.get()), Expr::let_(element, item.get())];
        let arms = [
            Arm::new(
                Pattern::variant(&Variant::some(), [Pattern::tuple([item, next])]),
                Expr::block(turn, body),
            ),
            Arm::new(Pattern::wildcard(), Expr::break_(label, Expr::unit())),
        ];
        Expr::block(
            [Expr::let_(Pattern::tuple([state, step]), stream)],
            Expr::loop_(label, step.get().call([state.get()]).match_exhaustive(arms)),
        )
    }

    /// It is lowered in place, so that an overflow is reported at the call.
    pub(super) fn sum_of_stream(&mut self, ty: Ty, stream: Expr) -> Expr {
        let ([sum, term], label) = (self.locals(["sum", "term"]), self.module.label());
        let add = |head| Expr::update(sum, operator(BinaryOp::Add, head), term.get());
        let (zero, add) = match self.program.types.head(ty) {
            Head::Float => (Expr::float(0.0), add(Head::Float)),
            head if head.is_integer() => (Expr::int(0), add(head)),
            _ => {
                let add = self.decimal_operator(DecimalOperator::Add);
                (self.decimal([0, 0]), Expr::update_with(sum, add, term.get()))
            }
        };
        let each = self.for_each_in_stream(label, term.into(), stream, add);
        Expr::block([Expr::let_(sum, zero), each], sum.get())
    }

    /// The function as a host calls it. Outside the program a stream is an array that `ribo/stream`
    /// may continue, so one that takes or gives a stream gets a wrapper.
    pub(super) fn entry_point(&mut self, id: DefinitionId) -> Function {
        let (program, function) = (self.program, self.function(id));
        let definition = &program.definitions[id];
        let element_of = |ty| program.types.args_of(ty, Head::Stream).map(|args| args[0]);
        let mut types = definition.params.iter().map(|param| param.ty).chain([definition.result]);
        if types.all(|ty| element_of(ty).is_none()) {
            return function;
        }
        if let Some(&wrapper) = self.stream_wrappers.get(&id) {
            return wrapper;
        }
        let (mut params, mut args) = (Vec::new(), Vec::new());
        for (position, param) in definition.params.iter().enumerate() {
            let given = self.module.local(param.name.map_or("argument", |it| &program.symbols[it]));
            params.push(given);
            args.push(match element_of(param.ty) {
                Some(element) => self.incoming(given.get(), position, element),
                None => given.get(),
            });
        }
        let result = function.call(args);
        let result = match element_of(definition.result) {
            Some(_) => self.outgoing(result),
            None => result,
        };
        let wrapper = self.module.declare(&definition.full_name);
        self.module.define(wrapper, params, result);
        self.stream_wrappers.insert(id, wrapper);
        wrapper
    }

    /// The elements of the array `given`, and then those that the host has for that parameter.
    fn incoming(&mut self, given: Expr, position: usize, element: Ty) -> Expr {
        let [index, item] = self.locals(["index", "item"]);
        let some = |item, next| Expr::variant(&Variant::some(), [Expr::tuple([item, next])]);
        let descriptor = Boundary::from(&signature::of_option(element, self.program)).descriptor();
        let next = Expr::primitive(Primitive::StreamNext, [Expr::int(position as i64), descriptor]);
        let from_host = next.match_exhaustive([
            Arm::new(Pattern::variant(&Variant::some(), [item]), some(item.get(), index.get())),
            Arm::new(Pattern::wildcard(), Expr::variant(&Variant::none(), [])),
        ]);
        let length = Expr::primitive(Primitive::Length, [given.clone()]);
        let following = index.get().binary(Binary::Add(ribo_ir::Numeric::Int), Expr::int(1));
        let step = Expr::if_else(
            index.get().binary(operator(BinaryOp::Lt, Head::Int), length),
            some(given.index(index.get()), following),
            from_host,
        );
        Expr::tuple([Expr::int(0), Expr::closure([index], step)])
    }

    /// Offers each element to the host, and gives the array of those that it does not take.
    fn outgoing(&mut self, stream: Expr) -> Expr {
        let ([rest, item], label) = (self.locals(["rest", "item"]), self.module.label());
        let keep = Expr::assign(rest, Expr::primitive(Primitive::Push, [rest.get(), item.get()]));
        let offer = Expr::primitive(Primitive::StreamWrite, [item.get()]);
        let body = Expr::if_else(offer, Expr::unit(), keep);
        let each = self.for_each_in_stream(label, item.into(), stream, body);
        Expr::block([Expr::let_(rest, Expr::array([])), each], rest.get())
    }
}
