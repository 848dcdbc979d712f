//! Rust closures as the operations of handlers: their arguments, their context and their replies.

use std::any::{Any, type_name};
use std::marker::PhantomData;
use std::ops::Deref;

use ribo_diagnostics::wording::{cut, quoted};
use ribo_engine::runtime::value::{Kind, Value};
use ribo_engine::runtime::{Request, Result};
use ribo_engine::{Fault, codes};
use ribo_ir::value::RESULT;
use serde::Serialize;
use serde::de::{DeserializeOwned, DeserializeSeed};

use super::task::{Pending, Reply};
use crate::data::{Ty, View, from_view_seed, to_value};
use crate::{Error, HEAP};

/// Why a handler failed. The program stops with its message, and with the code `failed` unless it
/// is a [`Fault`] or an [`Error`] that has a code of its own.
pub type HandlerError = Box<dyn std::error::Error + Send + Sync>;

pub(super) type Outcome<T> = std::result::Result<T, HandlerError>;

/// A closure of `N` arguments that implement [`DeserializeOwned`], after a [`Context`] if it wants
/// one. It gives a `Result` of something that implements [`Serialize`] and a [`HandlerError`].
#[diagnostic::on_unimplemented(
    note = "a handler has a parameter for each name, each `DeserializeOwned`, after an optional `Context<T>`",
    note = "it returns `Result<impl Serialize, ribo::HandlerError>`; use `register_async` for a future"
)]
pub trait Handler<Arguments, const N: usize>: Send + Sync + 'static {
    #[doc(hidden)]
    fn types(&self) -> RustTypes<N>;

    #[doc(hidden)]
    fn answer(&self, call: &Invocation<'_>, names: &[String; N]) -> Result<Answer>;
}

/// As a [`Handler`], but it gives a `Send + 'static` future of its `Result`.
#[diagnostic::on_unimplemented(
    note = "a handler has a parameter for each name, each `DeserializeOwned`, after an optional `Context<T>`",
    note = "it returns a `Send + 'static` future of `Result<impl Serialize + Send, ribo::HandlerError>`"
)]
pub trait AsyncHandler<Arguments, const N: usize>: Send + Sync + 'static {
    #[doc(hidden)]
    fn types(&self) -> RustTypes<N>;

    #[doc(hidden)]
    fn answer(&self, call: &Invocation<'_>, names: &[String; N]) -> Result<Answer>;
}

/// As a handler's first parameter, a clone of what the call was
/// [given](crate::Function::with_context). No script can see or change it.
#[derive(Clone, Copy, Debug)]
pub struct Context<T>(pub T);

/// One call of a [dynamic handler](crate::Engine::register_dynamic).
pub struct Invocation<'a> {
    pub(super) request: &'a Request<'a>,
    pub(super) context: Option<&'a (dyn Any + Send + Sync)>,
}

/// Other crates can name neither this nor [`RustTypes`], and so cannot implement a handler's trait.
pub struct Answer(pub(super) Answered);

pub(super) enum Answered {
    Now(Value),
    Later(Pending),
}

/// The names of the types of a closure's parameters, and of its reply.
pub struct RustTypes<const N: usize>(pub(super) [&'static str; N], pub(super) &'static str);

/// Tells the closures that take a context from those that do not.
pub struct WithContext<C, Arguments>(PhantomData<(C, Arguments)>);

impl<T> Deref for Context<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<'a> Invocation<'a> {
    /// The names of the arguments, in no particular order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        self.request.arguments.iter().map(|(name, _)| *name)
    }

    pub fn argument<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.argument_seed(name, PhantomData)
    }

    /// As [`Invocation::argument`], for a type that needs some state to be made.
    pub fn argument_seed<T>(
        &self,
        name: &str,
        seed: impl for<'de> DeserializeSeed<'de, Value = T>,
    ) -> Result<T> {
        let request = self.request;
        let Some((_, value)) = request.arguments.iter().find(|(given, _)| *given == name) else {
            let message = format!("{} needs the argument {}", subject(request), quoted(name));
            return Err(Fault::new(codes::MISSING_ARGUMENT, message));
        };
        copied(value, seed, || format!("argument {} of {}", quoted(name), subject(request)))
    }

    /// What the call was [given](crate::Function::with_context), if that is a `C`.
    pub fn context<C: Any>(&self) -> Option<&'a C> {
        self.context?.downcast_ref()
    }

    fn required_context<C: Any + Clone>(&self) -> Result<Context<C>> {
        self.context().cloned().map(Context).ok_or_else(|| {
            let given = if self.context.is_some() { "one of another type" } else { "none" };
            let (subject, wanted) = (subject(self.request), type_name::<C>());
            let message = format!("{subject} needs a context `{wanted}`, but the call has {given}");
            Fault::new(codes::FAILED, message)
        })
    }
}

impl Answer {
    pub(super) fn now(call: &Invocation<'_>, outcome: Outcome<impl Serialize>) -> Result<Self> {
        plain(call.request, &outcome.map_err(to_fault)?).map(|reply| Self(Answered::Now(reply)))
    }

    pub(super) fn later<T: Serialize + Send + 'static>(
        outcome: impl Future<Output = Outcome<T>> + Send + 'static,
    ) -> Self {
        Self(Answered::Later(Box::pin(async {
            let outcome = outcome.await;
            Box::new(|request: &Request<'_>| plain(request, &outcome.map_err(to_fault)?)) as Reply
        })))
    }
}

pub(super) fn to_fault(error: HandlerError) -> Fault {
    match error.downcast::<Fault>() {
        Ok(fault) => without_trace(&fault),
        Err(error) => match error.downcast_ref::<Error>() {
            Some(Error::Failed(failure)) => without_trace(&failure.fault),
            _ => Fault::new(codes::FAILED, cut(&error.to_string(), 1000)),
        },
    }
}

/// A failure of another program, whose places mean nothing in the caller's.
pub(super) fn without_trace(fault: &Fault) -> Fault {
    let fatal = [codes::DEPTH_EXCEEDED, codes::INTERRUPTED];
    match fatal.into_iter().find(|&code| code == fault.code() && !fault.is_containable()) {
        Some(code) => Fault::fatal(code, fault.message()),
        None => Fault::new(fault.code().to_owned(), fault.message()),
    }
}

/// One of the caller's values as a Rust value.
pub(super) fn copied<T>(
    value: &Value,
    seed: impl for<'de> DeserializeSeed<'de, Value = T>,
    role: impl Fn() -> String,
) -> Result<T> {
    let view = View::new(Ty::any(HEAP), value.clone());
    from_view_seed(view, seed).map_err(|error| error.into_fault(&role()))
}

/// A reply as untyped data, which the caller checks against the type that it declared.
pub(super) fn plain(request: &Request<'_>, reply: &impl Serialize) -> Result<Value> {
    let reply = to_value(reply, Ty::untyped(HEAP))
        .map_err(|it| it.into_fault(&format!("the reply of {}", subject(request))))?;
    wrapped(reply)
}

pub(super) fn wrapped(reply: Value) -> Result<Value> {
    // The caller takes the field `value`, and wraps the reply to have one unless it is an entity.
    if reply.kind() == Kind::Entity {
        HEAP.entity(RESULT, [("value".into(), reply)])
    } else {
        Ok(reply)
    }
}

pub(super) fn subject(request: &Request<'_>) -> String {
    format!("{} at {}", quoted(request.operation), quoted(request.path))
}

/// Implements both traits for the closures of one list of parameters.
macro_rules! closure {
    ($count:literal, $marker:ty, [$($context:ident)?], $($argument:ident $name:ident),*) => {
        impl<Closure, Out, $($context,)? $($argument),*> Handler<$marker, $count> for Closure
        where
            Closure: Fn($(Context<$context>,)? $($argument),*) -> Outcome<Out>,
            Closure: Send + Sync + 'static,
            Out: Serialize,
            $($context: Any + Clone,)?
            $($argument: DeserializeOwned,)*
        {
            fn types(&self) -> RustTypes<$count> {
                RustTypes([$(type_name::<$argument>()),*], type_name::<Out>())
            }

            fn answer(&self, call: &Invocation<'_>, [$($name),*]: &[String; $count]) -> Result<Answer> {
                let outcome = self($(call.required_context::<$context>()?,)? $(call.argument($name)?),*);
                Answer::now(call, outcome)
            }
        }

        impl<Closure, Later, Out, $($context,)? $($argument),*> AsyncHandler<$marker, $count> for Closure
        where
            Closure: Fn($(Context<$context>,)? $($argument),*) -> Later,
            Closure: Send + Sync + 'static,
            Later: Future<Output = Outcome<Out>> + Send + 'static,
            Out: Serialize + Send + 'static,
            $($context: Any + Clone,)?
            $($argument: DeserializeOwned,)*
        {
            fn types(&self) -> RustTypes<$count> {
                RustTypes([$(type_name::<$argument>()),*], type_name::<Out>())
            }

            fn answer(&self, _call: &Invocation<'_>, [$($name),*]: &[String; $count]) -> Result<Answer> {
                let later = self($(_call.required_context::<$context>()?,)? $(_call.argument($name)?),*);
                Ok(Answer::later(later))
            }
        }
    };
}

macro_rules! closures {
    ($($count:literal ($($argument:ident $name:ident),*))*) => {$(
        closure!($count, ($($argument,)*), [], $($argument $name),*);
        closure!($count, WithContext<State, ($($argument,)*)>, [State], $($argument $name),*);
    )*};
}

closures! {
    0 ()
    1 (A a)
    2 (A a, B b)
    3 (A a, B b, C c)
    4 (A a, B b, C c, D d)
    5 (A a, B b, C c, D d, E e)
    6 (A a, B b, C c, D d, E e, F f)
    7 (A a, B b, C c, D d, E e, F f, G g)
    8 (A a, B b, C c, D d, E e, F f, G g, H h)
}
