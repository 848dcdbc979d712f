//! The latency of a healthy tenant, through a socket on the loopback, while two others misbehave.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::Outcome;
use crate::engines::Rule;
use crate::order::order;

pub const TITLE: &str =
    "A healthy tenant's latency on two threads of tokio, while two others misbehave";

/// A request is sent this often, whether or not the one before has been answered.
const PERIOD: Duration = Duration::from_millis(1);
const REQUESTS: u32 = 2000;

pub fn run<R: Rule>() -> Outcome {
    let pathological = R::pathological();
    for (deed, source, uploads_again) in [
        ("sleep", None, false),
        ("loop", Some(R::LOOPING), false),
        ("allocate", Some(R::ALLOCATING), false),
        ("upload", Some(&*pathological), true),
    ] {
        let (runtime, is_over) = (crate::two_threads()?, Arc::new(AtomicBool::new(false)));
        let start = |source: &str| {
            runtime.spawn(misbehave::<R>(source.into(), uploads_again, is_over.clone()))
        };
        let neighbours = Vec::from_iter([source; 2].into_iter().flatten().map(start));
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0"))?;
        let stream = TcpStream::connect(listener.local_addr()?)?;
        runtime.spawn(serve(listener, Arc::new(R::upload(&R::pricing(0))?)));
        let latencies = request(stream)?;
        is_over.store(true, Ordering::Relaxed);
        neighbours.into_iter().try_for_each(|neighbour| runtime.block_on(neighbour)?)?;
        let [median, p99, worst] =
            [50, 99, 100].map(|it| latencies[(latencies.len() - 1) * it / 100]);
        let engine = R::ENGINE;
        println!(
            "  {engine:<28}{deed:<10}median {median:>9.2?}    p99 {p99:>9.2?}    worst {worst:>9.2?}"
        );
    }
    Ok(())
}

async fn misbehave<R: Rule>(
    source: Arc<str>,
    uploads_again: bool,
    is_over: Arc<AtomicBool>,
) -> Outcome {
    let upload = async || {
        let source = source.clone();
        tokio::task::spawn_blocking(move || R::upload(&source).map(Arc::new)).await?
    };
    let mut rule = upload().await?;
    for n in (0..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
        // It may well meet a limit.
        _ = rule.clone().serve(order(n)).await;
        if uploads_again {
            rule = upload().await?;
        }
    }
    Ok(())
}

async fn serve<R: Rule>(listener: TcpListener, rule: Arc<R>) -> Outcome {
    let (mut stream, _) = listener.accept().await?;
    stream.set_nodelay(true)?;
    while let Ok(n) = stream.read_u8().await {
        stream.write_f64(rule.clone().serve(order(n.into())).await?).await?;
    }
    Ok(())
}

/// The latencies, shortest first.
fn request(mut stream: TcpStream) -> Outcome<Vec<Duration>> {
    stream.set_nodelay(true)?;
    let (mut output, (sender, sent)) = (stream.try_clone()?, mpsc::channel());
    let send = thread::spawn(move || -> Outcome {
        for n in 0..REQUESTS {
            thread::sleep(PERIOD);
            sender.send(Instant::now())?;
            output.write_all(&[n as u8])?;
        }
        Ok(())
    });
    let mut latencies = Vec::new();
    for time in sent {
        stream.read_exact(&mut [0; 8])?;
        latencies.push(time.elapsed());
    }
    send.join().expect("sending does not panic")?;
    latencies.sort_unstable();
    Ok(latencies)
}
