//! The host: it takes its tenants' rules, and calls them.

use std::collections::HashMap;
use std::sync::{Arc, RwLock};

use ribo::{CancelToken, Context, Diagnostic, Engine, Error, Grants, Limits, Script};
use serde::{Deserialize, Serialize};

/// What every upload must have.
const QUOTE: &str = "fn quote(order: Order) -> Quote";

#[derive(Serialize, Deserialize)]
pub struct Order {
    customer: String,
    item: String,
    quantity: i64,
}

#[derive(Serialize, Deserialize)]
pub enum Quote {
    Price { cents: i64 },
    Refused { reason: String },
}

/// The context of a call. A rule cannot change it, and so cannot read another tenant's prices.
#[derive(Clone)]
struct Tenant(Arc<str>);

pub struct Service {
    engine: Engine,
    rules: RwLock<HashMap<String, Script>>,
    shutdown: CancelToken,
}

impl Service {
    pub fn new() -> Result<Self, Error> {
        let limits = Limits { memory: Some(16 << 20), ..Engine::DEFAULT_LIMITS };
        let grants = Grants { call: vec!["shop/*".into()], ..Grants::default() };
        let engine = Engine::new()?.with_limits(limits).with_grants(grants);
        let engine = engine.with_prelude(include_str!("prelude.ribo"))?;
        let unit_price = |Context(Tenant(tenant)): Context<Tenant>, item: String| async move {
            Ok(query_price(&tenant, &item).await)
        };
        engine.register_async("shop/catalogue", "unit_price", ["item"], unit_price)?;
        Ok(Self { engine, rules: RwLock::default(), shutdown: CancelToken::new() })
    }

    /// Gives the warnings. A rule that is refused leaves the tenant's earlier one in place.
    /// Compiling blocks, so this belongs on a thread of its own.
    pub fn upload(&self, tenant: &str, source: &str) -> Result<Vec<Diagnostic>, Error> {
        let rule = self.engine.compile(source)?;
        rule.check(&[QUOTE])?;
        let warnings = rule.warnings().to_vec();
        self.rules.write().unwrap().insert(tenant.into(), rule);
        Ok(warnings)
    }

    /// `None` if the tenant has no rule. Dropping the future ends the call, as shutting down does.
    pub async fn quote(&self, tenant: &str, order: &Order) -> Result<Option<Quote>, Error> {
        let Some(rule) = self.rules.read().unwrap().get(tenant).cloned() else { return Ok(None) };
        let context = Tenant(tenant.into());
        let quote = rule.function("quote")?.with_context(&context).with_cancel(&self.shutdown);
        quote.call_async(order).await.map(Some)
    }

    pub fn shut_down(&self) {
        self.shutdown.cancel();
    }
}

/// Stands for a query of a database.
async fn query_price(tenant: &str, item: &str) -> Option<i64> {
    const PRICES: [(&str, &str, i64); 3] =
        [("roastery", "beans", 1200), ("roastery", "filter", 300), ("bakery", "bread", 450)];
    tokio::task::yield_now().await;
    PRICES.iter().find(|row| (row.0, row.1) == (tenant, item)).map(|row| row.2)
}
