//! Ribo, with its default settings.

use std::sync::{Arc, LazyLock};

use ribo::{Engine, Script, Tier};

use super::{Rule, Way};
use crate::Outcome;
use crate::order::{Order, order};
use crate::waiting::Gate;

const PRELUDE: &str = r#"
pub struct Order {
    id: Int, customer: Text, country: Text, quantity: Int, unit_price: Float,
    weight: Float, years: Int, is_member: Bool, is_express: Bool, coupon: Float,
}
pub extern "shop" fn discount(id: Int) -> Float;"#;

static ENGINE: LazyLock<Engine> =
    LazyLock::new(|| Engine::new().and_then(|engine| engine.with_prelude(PRELUDE)).unwrap());

pub struct Ribo(Script);

impl Rule for Ribo {
    const ENGINE: &str = "ribo";
    const PRICING: &str = r#"
pub fn price(o: Order) -> Float {
    var total = o.quantity as Float * o.unit_price;
    if o.quantity >= 10 { total *= 0.9; }
    if o.is_member && o.years > 2 { total *= 0.95; }
    if o.customer == "Harbour Cafe" || o.id % 100 == 0 {
        total -= 5.0;
    }
    total += o.weight * if o.is_express { 2.5 } else { 1.0 };
    if o.country == "DE" {
        total *= RATE;
    } else if o.country == "FR" && o.weight > 10.0 {
        total += 4.0;
    }
    total - o.coupon
}"#;
    const LOOPING: &str = "pub fn price(o: Order) -> Float { var n = o.id; while n >= 0 { n = (n * 31 + 7) % 1000003; } 0.0 }";
    const ALLOCATING: &str = "pub fn price(o: Order) -> Float { var all = [o.id]; while all.len() > 0 { all = all ++ all; } 0.0 }";

    fn pathological() -> String {
        let step = |k| {
            format!("if n % 7 == {} {{ n += i * {k}; }} else {{ n = n % {}; }}\n", k % 7, k + 2)
        };
        let steps = String::from_iter((0..3000).map(step));
        format!(
            "pub fn price(o: Order) -> Float {{ var n = o.id; for i in 0..1000 {{ {steps} }} n as Float }}"
        )
    }

    fn upload(source: &str) -> Outcome<Self> {
        let script = ENGINE.compile(source)?;
        script.check(&["fn price(o: Order) -> Float"])?;
        Ok(Self(script))
    }

    fn call(&self, order: &Order) -> Outcome<f64> {
        Ok(self.0.call("price", order)?)
    }

    async fn serve(self: Arc<Self>, order: Order) -> Outcome<f64> {
        Ok(self.0.call_async("price", &order).await?)
    }

    fn wait_at(gate: Arc<Gate>, calls: usize) -> Outcome {
        let discount = move |_: i64| {
            let gate = gate.clone();
            async move { Ok(gate.pass().await) }
        };
        ENGINE.register_async("shop", "discount", ["id"], discount)?;
        let rule = Arc::new(Self::upload(&Self::pricing(0).replace("o.coupon", "discount(o.id)"))?);
        crate::two_threads()?.block_on(async {
            let start = |n| tokio::spawn(rule.clone().serve(order(n as i64)));
            for call in Vec::from_iter((0..calls).map(start)) {
                call.await??;
            }
            Ok(())
        })
    }

    fn settle() {
        ENGINE.wait_for_compiler();
    }
}

pub fn ways() -> Outcome<Vec<Way>> {
    let script: &'static Script = Box::leak(Box::new(ENGINE.compile(&Ribo::pricing(0))?));
    let interpreted = ENGINE.clone().with_tier(Tier::Interp).compile(&Ribo::pricing(0))?;
    let price = script.function("price")?;
    Ok(vec![
        ("ribo, default limits".into(), Box::new(move |order| price.call(order).unwrap())),
        ("ribo, by name".into(), Box::new(|order| script.call("price", order).unwrap())),
        ("ribo, interpreted".into(), Box::new(move |it| interpreted.call("price", it).unwrap())),
    ])
}
