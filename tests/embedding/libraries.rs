//! Decimals, dates, patterns and JSON agree with the libraries underneath, on generated values.

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use regex_automata::meta::Regex;
use ribo::Script;
use rust_decimal::{Decimal, RoundingStrategy};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{compile, on_every_tier};

fn check<S: Strategy>(source: &str, values: S, test: impl Fn(&Script, S::Value)) {
    on_every_tier(|engine| {
        let script = compile(&engine, source);
        let config =
            Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let outcome = TestRunner::new(config).run(&values, |value| {
            test(&script, value);
            Ok(())
        });
        outcome.unwrap();
    });
}

/// Of every size, so that some fit in one word and some results do not fit at all.
fn decimals() -> impl Strategy<Value = Decimal> {
    (any::<i128>(), 32..128u32, prop_oneof![0..3u32, 0..=28u32])
        .prop_map(|(bits, shift, places)| Decimal::from_i128_with_scale(bits >> shift, places))
}

#[test]
fn decimals_agree_with_rust_decimal() {
    let source = "pub fn apply(op: Int, a: Decimal, b: Decimal) -> Text {
        let x = match op {
            0 => a + b, 1 => a - b, 2 => a * b, 3 => a / b, 4 => a % b,
            5 => a.min(b), 6 => -a.abs(), 7 => (a % 1000).round(2), _ => (a % 1000).round_even(2),
        };
        x.to_text()
    }";
    check(source, (decimals(), decimals()), |script, (a, b)| {
        let rounded =
            |strategy| Some((a % Decimal::ONE_THOUSAND).round_dp_with_strategy(2, strategy));
        let expected = [
            a.checked_add(b),
            a.checked_sub(b),
            a.checked_mul(b),
            a.checked_div(b),
            a.checked_rem(b),
            Some(a.min(b)),
            Some(-a.abs()),
            rounded(RoundingStrategy::MidpointAwayFromZero),
            rounded(RoundingStrategy::MidpointNearestEven),
        ];
        for (op, expected) in expected.into_iter().enumerate() {
            let found = script.call::<String>("apply", (op, a.to_string(), b.to_string())).ok();
            assert_eq!(
                found.map(|it| it.parse().unwrap()),
                expected,
                "operation {op} on {a} and {b}"
            );
        }
    });
}

#[test]
fn rounding_agrees_with_rust_decimal() {
    let source = "pub fn round(x: Decimal, places: Int) -> Text { x.round(places).to_text() }";
    let coefficients =
        prop_oneof![any::<i64>(), (-999..999i64).prop_map(|n| 5 * n), Just(i64::MIN)];
    check(source, (coefficients, 0..12u32, 0..5u32), |script, (coefficient, scale, places)| {
        let x = Decimal::new(coefficient, scale);
        let mut expected = x.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero);
        expected.rescale(places);
        let found: Decimal =
            script.call::<String>("round", (x.to_string(), places)).unwrap().parse().unwrap();
        assert_eq!((found, found.scale()), (expected, places), "{x}");
    });
}

#[test]
fn dates_and_times_agree_with_jiff() {
    let source = "pub fn apply(seconds: Int, zone: Text, n: Int) -> (Date, Int, Int, Date, Date, Int, Int, Bool) {
        let time = unix_time(seconds).in_zone(zone);
        let (day, epoch) = (time.date(), date(1970, 1, 1));
        let start = day.start_in(zone).unix();
        (day, time.hour(), day.weekday(), day.add_days(n), day.add_months(n), epoch.days_until(day), start, day < epoch)
    }";
    let zones =
        ["UTC", "Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia"];
    let values =
        (-4_000_000_000..8_000_000_000i64, prop::sample::select(zones.to_vec()), -999..999i64);
    check(source, values, |script, (seconds, zone, n)| {
        let time = Timestamp::from_second(seconds).unwrap().in_tz(zone).unwrap();
        let (day, epoch) = (time.date(), Date::constant(1970, 1, 1));
        let expected = json!([
            day.to_string(),
            time.hour(),
            day.weekday().to_monday_one_offset(),
            (day + n.days()).to_string(),
            (day + n.months()).to_string(),
            (day - epoch).get_days(),
            time.start_of_day().unwrap().timestamp().as_second(),
            day < epoch,
        ]);
        assert_eq!(script.call::<Value>("apply", (seconds, zone, n)).unwrap(), expected);
    });
}

#[test]
fn patterns_agree_with_regex_automata() {
    let source =
        "pub fn apply(pattern: Text, text: Text) -> (Bool, [Text], [Text], Option<[Text]>) {
        let it = regex(pattern);
        (it.is_match(text), it.find_all(text), it.split(text), it.captures(text))
    }";
    let pattern = r"\^?(([ab.é]|\\d|\(a\|b1\)|\[\^a\])[*+?]?){1,3}\$?";
    check(source, (pattern, "[ab1é ]{0,9}"), |script, (pattern, text)| {
        let regex = Regex::new(&pattern).unwrap();
        let mut groups = regex.create_captures();
        regex.captures(&text, &mut groups);
        let texts = groups.iter().map(|group| group.map_or("", |span| &text[span.range()]));
        let expected = json!([
            regex.is_match(&text),
            Vec::from_iter(regex.find_iter(&text).map(|found| &text[found.range()])),
            Vec::from_iter(regex.split(&text).map(|span| &text[span.range()])),
            groups.is_match().then(|| Vec::from_iter(texts)),
        ]);
        assert_eq!(
            script.call::<Value>("apply", (&pattern, &text)).unwrap(),
            expected,
            "{pattern}"
        );
    });
}

#[test]
fn json_agrees_with_serde_json() {
    let source = "pub fn apply(text: Text, given: Json) -> (Json, Text, Bool) {
        let parsed: Json = text.parse_json().unwrap();
        (parsed, parsed.to_text(), parsed == given)
    }";
    let leaves = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        any::<String>().prop_map(Value::from),
    ];
    let values = leaves.prop_recursive(3, 12, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((".{0,3}", inner), 0..4).prop_map(Value::from_iter),
        ]
    });
    check(source, values, |script, value| {
        let (parsed, shown, is_equal): (Value, String, bool) =
            script.call("apply", (value.to_string(), &value)).unwrap();
        assert_eq!(
            (&parsed, &serde_json::from_str(&shown).unwrap(), is_equal),
            (&value, &value, true)
        );
    });
}

#[test]
fn the_types_of_other_crates_cross_by_serde() {
    #[derive(Serialize, Deserialize, PartialEq, Debug, Clone)]
    struct Order {
        id: uuid::Uuid,
        net: Decimal,
        due: chrono::NaiveDate,
        placed: chrono::DateTime<chrono::Utc>,
        local: chrono::DateTime<chrono::FixedOffset>,
        day: Date,
        paid: Option<Timestamp>,
    }
    let source = "
        pub struct Order { id: Text, net: Decimal, due: Date, placed: Time, local: Time, day: Date, paid: Option<Time> }
        pub fn later(o: Order) -> Order {
            Order(net: o.net * 2, due: o.due.add_days(1), paid: Some(o.local.add_seconds(60)), ..o)
        }";
    let order = Order {
        id: uuid::Uuid::from_u128(7),
        net: "1234567890123456789.50".parse().unwrap(),
        due: "2026-01-31".parse().unwrap(),
        placed: "2026-01-31T08:30:00.25Z".parse().unwrap(),
        local: "2026-01-31T09:30:00+01:00".parse().unwrap(),
        day: Date::constant(2024, 2, 29),
        paid: None,
    };
    let expected = Order {
        net: "2469135780246913579.00".parse().unwrap(),
        due: "2026-02-01".parse().unwrap(),
        paid: "2026-01-31T08:31:00Z".parse().ok(),
        ..order.clone()
    };
    on_every_tier(|engine| {
        let found: Order = compile(&engine, source).call("later", (&order,)).unwrap();
        assert_eq!((&found, found.net.scale()), (&expected, 2));
        assert_eq!(found.local.offset(), order.local.offset());
    });
}
