//! The same pricing rule in each engine, and each engine as the host of many tenants.

#[cfg(feature = "lua")]
pub mod lua;
#[cfg(feature = "rhai")]
pub mod rhai;
pub mod ribo;

use std::sync::Arc;

use crate::Outcome;
use crate::order::Order;

/// A name, and one way to call the rule.
pub type Way = (String, Box<dyn Fn(&Order) -> f64>);

/// One tenant's rule, which any thread may call.
pub trait Rule: Send + Sync + Sized + 'static {
    const ENGINE: &str;
    /// The pricing rule, in which `RATE` stands for a number of the tenant's own.
    const PRICING: &str;
    /// Rules that take a tenth of a second or more.
    const LOOPING: &str;
    const ALLOCATING: &str;

    /// A source that is costly to compile.
    fn pathological() -> String;

    fn upload(source: &str) -> Outcome<Self>;

    fn call(&self, order: &Order) -> Outcome<f64>;

    /// As a service on tokio would call it. A call that cannot yield needs a thread.
    fn serve(self: Arc<Self>, order: Order) -> impl Future<Output = Outcome<f64>> + Send {
        async move { tokio::task::spawn_blocking(move || self.call(&order)).await? }
    }

    /// Starts `calls` calls that each wait in the host for `gate`, and ends when they have.
    fn wait_at(gate: Arc<crate::waiting::Gate>, calls: usize) -> Outcome;

    /// Blocks until work that calls have left for later is done.
    fn settle() {}

    fn pricing(tenant: usize) -> String {
        Self::PRICING.replace("RATE", &format!("1.{tenant:04}"))
    }
}
