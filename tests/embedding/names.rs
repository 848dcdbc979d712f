//! What serde names differently from a program, and what JSON has no place for.

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{compile, load_ir, message, with_the_tree};

/// Sends `value` as the type `ty` through a call, a closure, a script and the tree, in both
/// directions. The program must show it as `shown` each time.
#[track_caller]
fn crosses_unchanged<T>(types: &str, ty: &str, value: T, shown: &str)
where
    T: Clone + std::fmt::Debug + Serialize + DeserializeOwned + Send + Sync + 'static,
{
    // Maps that differ only in order are equal, and are not shown alike.
    let expected = format!("{value:?}");
    let is_same = |found: T| assert_eq!(format!("{found:?}"), expected);
    with_the_tree(|engine| {
        let echo = format!("{types} pub fn same(x: {ty}) -> {ty} {{ x }}");
        let script = compile(
            &engine,
            &format!(
                r#"{echo}
                extern "echo" fn reflect(x: {ty}) -> {ty};
                input stored: {ty} at "in";
                pub fn shown(x: {ty}) -> [Text] {{
                    store("out", x);
                    [x, reflect(x), stored].map(|it| it.to_text())
                }}"#
            ),
        );
        is_same(script.call("same", &value).unwrap());
        engine.put("in", &value).unwrap();
        is_same(engine.get("in").unwrap());
        engine.register("echo", "reflect", ["x"], |x: T| Ok(x)).unwrap();
        assert_eq!(script.call::<Vec<String>>("shown", &value).unwrap(), [shown; 3]);
        is_same(engine.get("out").unwrap());
        engine
            .register_script("echo", &compile(&engine, &echo.replace("same", "reflect")))
            .unwrap();
        assert_eq!(script.call::<Vec<String>>("shown", &value).unwrap(), [shown; 3]);
    });
}

#[test]
fn renamed_fields_and_variants() {
    #[derive(Clone, Debug, Serialize, Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Order {
        order_id: i64,
        coupon_code: Option<String>,
        states: Vec<State>,
    }
    #[derive(Clone, Debug, Serialize, Deserialize)]
    #[serde(rename_all = "kebab-case")]
    enum State {
        InTransit,
        HeldAt(String),
    }
    let states = vec![State::InTransit, State::HeldAt("x".into())];
    crosses_unchanged(
        "pub struct Order { coupon_code: Option<Text>, order_id: Int, states: [State] }
        pub enum State { InTransit, HeldAt(Text) }",
        "Order",
        Order { order_id: 1, coupon_code: Some(String::new()), states },
        r#"Order(coupon_code: Some(""), order_id: 1, states: [InTransit, HeldAt("x")])"#,
    );
}

#[test]
fn a_variants_fields_go_by_name_where_the_program_names_them() {
    #[derive(Clone, Debug, Serialize, Deserialize)]
    struct Name {
        name: String,
    }
    #[derive(Clone, Debug, Serialize, Deserialize)]
    #[serde(rename_all_fields = "UPPERCASE")]
    enum Shape {
        Rect { height: i64, width: i64 },
        Label { name: String },
        Titled { name: Name },
        Line { to: i64, from: i64 },
    }
    crosses_unchanged(
        "pub struct Size { width: Int, height: Int } pub struct Name { name: Text }
        pub enum Shape { Rect(Size), Label(Name), Titled(Name), Line(Int, Int) }",
        "[Shape]",
        vec![
            Shape::Rect { height: 1, width: 2 },
            Shape::Label { name: "a".into() },
            Shape::Titled { name: Name { name: "b".into() } },
            Shape::Line { to: 3, from: 4 },
        ],
        r#"[Rect(Size(width: 2, height: 1)), Label(Name(name: "a")), Titled(Name(name: "b")), Line(3, 4)]"#,
    );
}

#[test]
fn the_tree_keeps_the_names_of_a_variants_fields() {
    #[derive(Serialize)]
    enum Written {
        Rect { width: i64, height: i64 },
    }
    #[derive(Debug, PartialEq, Deserialize)]
    enum Read {
        Rect { height: i64, width: i64 },
        One(i64),
    }
    with_the_tree(|engine| {
        engine.put("a", &Written::Rect { width: 1, height: 2 }).unwrap();
        assert_eq!(engine.get::<Read>("a").unwrap(), Read::Rect { width: 1, height: 2 });
        engine.put("a", &json!([{"Rect": {"width": 1, "height": 2}}, {"One": 3}])).unwrap();
        let read = [Read::Rect { width: 1, height: 2 }, Read::One(3)];
        assert_eq!(engine.get::<Vec<Read>>("a").unwrap(), read);
    });
}

#[test]
fn nested_options() {
    crosses_unchanged("", "Option<Option<Int>>", Some(None::<i64>), "Some(None)");
    crosses_unchanged(
        "",
        "[Option<Option<()>>]",
        vec![None, Some(None), Some(Some(()))],
        "[None, Some(None), Some(Some(()))]",
    );
}

#[test]
fn a_dicts_order() {
    let dict = IndexMap::from(["zz", "", "a", "bbb"].map(|key| (key.to_owned(), key.len())));
    crosses_unchanged("", "Dict<Text, Int>", dict.clone(), r#"{"zz": 2, "": 0, "a": 1, "bbb": 3}"#);
    with_the_tree(|engine| {
        engine.put("d", &dict).unwrap();
        engine.register("app", "dict", [], || Ok(json!({"bbb": 3, "c": 4}))).unwrap();
        let in_the_ir = r#"root = (tree "d").zz + (call "app" dict()).value.c;"#;
        assert_eq!(load_ir(&engine, in_the_ir).call::<i64>("main", ()).unwrap(), 6);
    });
}

#[cfg(feature = "sqlite")]
#[test]
fn a_dicts_order_is_kept_on_disk() {
    let folder = tempfile::TempDir::new().unwrap();
    let dict = IndexMap::from(["zz", "", "a"].map(|key| (key.to_owned(), 0)));
    ribo::Engine::open(folder.path()).unwrap().put("d", &[&dict]).unwrap();
    let [read]: [IndexMap<String, i64>; 1] =
        ribo::Engine::open(folder.path()).unwrap().get("d").unwrap();
    assert!(read.keys().eq(dict.keys()), "{read:?}");
}

#[test]
fn a_result_whose_names_are_in_doubt_is_refused() {
    #[derive(Debug, Deserialize)]
    struct User {
        #[serde(rename = "userId")]
        _id: i64,
    }
    with_the_tree(|engine| {
        engine.put("a", &json!({"user_id": 1, "USERID": 2})).unwrap();
        assert!(message(engine.get::<User>("a")).ends_with("`USERID` and `user_id` both match it"));
        engine.put("a", &json!({"user_ids": 1, "name": 2})).unwrap();
        let error = engine.get::<User>("a").unwrap_err().to_string();
        assert!(error.contains("the nearest key is `user_ids`"), "{error}");
    });
}
