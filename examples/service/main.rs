//! A service on tokio that runs its tenants' pricing rules. `service.rs` holds all that concerns
//! ribo. This file serves that on the loopback, as a line of JSON each way, and plays its clients.
//!
//! ```text
//! cargo run --example service
//! ```

mod service;

use std::error::Error;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use self::service::{Order, Service};

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "lowercase")]
enum Request {
    Upload { tenant: String, source: String },
    Quote { tenant: String, order: Order },
    Stop,
}

const FAIR: &str = r#"pub fn quote(order: Order) -> Quote {
    let Some(each) = unit_price(order.item) else { return Refused(reason: "no ${order.item} here") };
    Price(cents: percent_off(each * order.quantity, if order.quantity >= 10 { 15 } else { 0 }))
}"#;
const MISSPELLED: &str = r#"extern "shop/catalog" fn stock(item: Text) -> Int;
pub fn quote(order: Order) -> Int { stock(order.item) }"#;
const GREEDY: &str = "pub fn quote(order: Order) -> Quote {
    var all = [order.quantity];
    loop { all = all ++ all; }
}";

fn main() -> Outcome {
    converse()?.iter().for_each(|reply| println!("{reply}"));
    Ok(())
}

/// Starts the service, and gives its replies to a few requests.
fn converse() -> Outcome<Vec<Value>> {
    let upload = |tenant, source| json!({"do": "upload", "tenant": tenant, "source": source});
    let quote = |tenant, item, quantity| {
        let order = json!({"customer": "Harbour Cafe", "item": item, "quantity": quantity});
        json!({"do": "quote", "tenant": tenant, "order": order})
    };
    let requests = [
        upload("roastery", FAIR),
        upload("bakery", FAIR),
        quote("roastery", "beans", 10),
        quote("bakery", "beans", 1),
        upload("bakery", MISSPELLED),
        quote("bakery", "bread", 2),
        upload("bakery", GREEDY),
        quote("bakery", "bread", 2),
        json!({"do": "stop"}),
        quote("roastery", "beans", 10),
    ];
    tokio::runtime::Runtime::new()?.block_on(async {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let (input, mut output) = TcpStream::connect(listener.local_addr()?).await?.into_split();
        tokio::spawn(listen(listener, Arc::new(Service::new()?)));
        let (mut lines, mut replies) = (BufReader::new(input).lines(), Vec::new());
        for request in requests {
            output.write_all(format!("{request}\n").as_bytes()).await?;
            replies.push(serde_json::from_str(&lines.next_line().await?.ok_or("no reply")?)?);
        }
        Ok(replies)
    })
}

async fn listen(listener: TcpListener, service: Arc<Service>) -> Outcome {
    loop {
        tokio::spawn(serve(listener.accept().await?.0, service.clone()));
    }
}

async fn serve(stream: TcpStream, service: Arc<Service>) -> Outcome {
    let (input, mut output) = stream.into_split();
    let (mut input, mut line) = (BufReader::new(input), String::new());
    while input.read_line(&mut line).await? > 0 {
        let hung_up = async { input.fill_buf().await.map_or(true, <[u8]>::is_empty) };
        // If the client hangs up, the answer's future is dropped, and with it the call.
        let reply = tokio::select! {
            reply = answer(&line, &service) => reply,
            true = hung_up => break,
        };
        let reply = reply.unwrap_or_else(|error| json!({"bad_request": error.to_string()}));
        output.write_all(format!("{reply}\n").as_bytes()).await?;
        line.clear();
    }
    Ok(())
}

async fn answer(line: &str, service: &Arc<Service>) -> Outcome<Value> {
    let reply = match serde_json::from_str(line)? {
        Request::Upload { tenant, source } => {
            let service = service.clone();
            let upload = tokio::task::spawn_blocking(move || service.upload(&tenant, &source));
            upload.await?.map(|warnings| json!({"warnings": warnings}))
        }
        Request::Quote { tenant, order } => {
            service.quote(&tenant, &order).await.map(|quote| json!({"quote": quote}))
        }
        Request::Stop => {
            service.shut_down();
            Ok(json!("stopping"))
        }
    };
    Ok(reply.unwrap_or_else(|error| json!({"errors": error.diagnostics()})))
}

#[test]
fn each_tenant_gets_its_own_prices_and_its_own_errors() {
    let replies = converse().unwrap();
    let codes = |n: usize| {
        Vec::from_iter(replies[n]["errors"].as_array().unwrap().iter().map(|it| &it["code"]))
    };
    assert_eq!(replies[0], json!({"warnings": []}));
    assert_eq!(replies[2], json!({"quote": {"Price": {"cents": 10_200}}}));
    assert_eq!(replies[3], json!({"quote": {"Refused": {"reason": "no beans here"}}}));
    assert_eq!(codes(4), ["unanswered_extern", "wrong_signature"]);
    assert_eq!(replies[4]["errors"][1]["labels"][0]["start"]["line"], 2);
    assert_eq!(replies[5], json!({"quote": {"Price": {"cents": 900}}}));
    assert_eq!([codes(7), codes(9)], [["memory_exhausted"], ["interrupted"]]);
}
