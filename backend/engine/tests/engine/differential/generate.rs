//! Makes a program from a tape of choices. A shorter tape, or smaller numbers, give a simpler one.
//!
//! Each expression is asked for a sort, and usually has it, so that programs get far before they fail.

use std::collections::BTreeMap;
use std::fmt;

use ribo_ir::value::{self, Captured};
use ribo_ir::{Artifact, BUILTINS, Data, Entities, Entity, Hash};

pub struct Program {
    pub root: Hash,
    pub entities: Entities,
    pub tree: BTreeMap<String, Hash>,
    pub scope: Vec<(String, Data)>,
}

pub fn generate(choices: &[u8]) -> Program {
    let mut generator = Generator {
        choices: choices.iter(),
        entities: Entities::default(),
        tree: BTreeMap::new(),
        scope: Vec::new(),
        made: Vec::new(),
    };
    let scope = [("a", Sort::Int), ("b", Sort::Number), ("xs", Sort::Array), ("zzz", Sort::Text)]
        .map(|(name, sort)| {
            generator.scope.push((name, sort));
            (name.to_owned(), generator.data(sort))
        });
    let (datum, rule) = (
        generator.keep(Entity::new("app/point", Data::map([("x", 5.into())]))),
        generator.expression(Sort::Int, 1),
    );
    generator.tree.extend([("data/d".into(), datum), ("rules/r".into(), rule)]);
    let sort = generator.sort();
    let root = generator.expression(sort, 5);
    Program { root, entities: generator.entities, tree: generator.tree, scope: scope.into() }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut program = ribo_ir::Program::new(self.root);
        program.bindings = self.tree.clone();
        let listing =
            ribo_ir::text::print(&Artifact::new(program, self.entities.values().cloned()));
        write!(
            f,
            "{:?}\n{}",
            self.scope,
            listing.map_or_else(|error| error.to_string(), |listing| listing.text)
        )
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Int,
    Number,
    Bool,
    Text,
    Array,
    Arrays,
    Entity,
    Dict,
    /// Of one integer, to an integer.
    Function,
}

const SORTS: [Sort; 9] = [
    Sort::Int,
    Sort::Array,
    Sort::Entity,
    Sort::Number,
    Sort::Arrays,
    Sort::Text,
    Sort::Bool,
    Sort::Dict,
    Sort::Function,
];
const NAMES: [&str; 5] = ["x", "y", "acc", "a", "xs"];

struct Generator<'a> {
    choices: std::slice::Iter<'a, u8>,
    entities: Entities,
    tree: BTreeMap<String, Hash>,
    scope: Vec<(&'static str, Sort)>,
    /// Earlier expressions, to be used again.
    made: Vec<(Hash, Sort)>,
}

impl Generator<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.choices.next().map_or(0, |&choice| usize::from(choice) % count)
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    fn sort(&mut self) -> Sort {
        self.pick(&SORTS)
    }

    fn keep(&mut self, entity: Entity) -> Hash {
        *self.entities.entry(entity.hash()).insert_entry(entity).key()
    }

    fn node<const N: usize>(&mut self, name: &str, fields: [(&str, Data); N]) -> Hash {
        self.keep(Entity::new(format!("compute/{name}"), Data::map(fields)))
    }

    fn literal(&mut self, value: impl Into<Data>) -> Hash {
        self.node("literal", [("value", value.into())])
    }

    fn variable(&mut self, name: &str) -> Hash {
        self.node("lookup/scope", [("name", name.into())])
    }

    fn lookup(&mut self, path: &str) -> Hash {
        self.node("lookup/tree", [("path", path.into())])
    }

    fn binary(&mut self, node: &str, op: &str, left: Hash, right: Hash) -> Hash {
        self.node(node, [("op", op.into()), ("left", left.into()), ("right", right.into())])
    }

    fn conditional(&mut self, condition: Hash, then: Hash, otherwise: Hash) -> Hash {
        self.node(
            "if",
            [("condition", condition.into()), ("then", then.into()), ("else", otherwise.into())],
        )
    }

    fn field(&mut self, entity: Hash, name: &str) -> Hash {
        self.node("field", [("name", name.into()), ("entity", entity.into())])
    }

    fn apply(&mut self, function: Hash, args: &[(&str, Hash)]) -> Hash {
        self.node("apply", [("fn", function.into()), ("args", hashes(args))])
    }

    fn dispatch(&mut self, path: &str, operation: &str, args: &[(&str, Hash)]) -> Hash {
        self.node(
            "apply",
            [("path", path.into()), ("operation", operation.into()), ("args", hashes(args))],
        )
    }

    fn builtin(&mut self, name: &str, args: &[(&str, Hash)]) -> Hash {
        self.dispatch(&format!("{BUILTINS}{name}"), "eval", args)
    }

    /// A handler's reply, with arguments of the given sorts.
    fn handler(
        &mut self,
        path: &str,
        operation: &str,
        params: &[(&'static str, Sort)],
        depth: u32,
    ) -> Hash {
        let args: Vec<_> =
            params.iter().map(|&(name, sort)| (name, self.expression(sort, depth))).collect();
        let reply = self.dispatch(path, operation, &args);
        if matches!(operation, "new" | "insert" | "remove") {
            reply
        } else {
            self.field(reply, "value")
        }
    }

    fn within(
        &mut self,
        names: &[(&'static str, Sort)],
        make: impl FnOnce(&mut Self) -> Hash,
    ) -> Hash {
        self.scope.extend(names);
        let made = make(self);
        self.scope.truncate(self.scope.len() - names.len());
        made
    }

    fn lambda(&mut self, params: &[(&'static str, Sort)], result: Sort, depth: u32) -> Hash {
        let body = self.within(params, |generator| generator.expression(result, depth));
        self.node(
            "lambda",
            [("params", Data::array(params.iter().map(|param| param.0))), ("body", body.into())],
        )
    }

    fn data(&mut self, sort: Sort) -> Data {
        match sort {
            Sort::Int => self
                .pick(&[1, 0, 2, 3, 1, 2, 0, -1, 7, 8, -6, 64, 1 << 32, i64::MAX, i64::MIN])
                .into(),
            Sort::Number => self.pick(&[
                0.5.into(),
                2.into(),
                (-3.0).into(),
                (-0.0).into(),
                1e19.into(),
                f64::NAN.into(),
                u64::MAX.into(),
            ]),
            Sort::Bool => (self.below(2) == 0).into(),
            Sort::Text => {
                // A slice of the last one shares its buffer.
                let long = "0123456789".repeat(20);
                self.pick(&["a", "", "add", "seven b", "longer than a word", "é,a,", &long]).into()
            }
            Sort::Array => {
                let (len, sort) = (
                    self.pick(&[3, 4, 9, 0, 1]),
                    self.pick(&[Sort::Int, Sort::Int, Sort::Int, Sort::Number]),
                );
                Data::Array((0..len).map(|_| self.data(sort)).collect())
            }
            Sort::Arrays => Data::Array(vec![self.data(Sort::Array), Data::array([4, 5, 6])]),
            Sort::Entity | Sort::Dict | Sort::Function => {
                Data::map([("x", self.data(Sort::Int)), ("xs", Data::array([1, 2]))])
            }
        }
    }

    fn atom(&mut self, sort: Sort) -> Hash {
        let is_visible = |&(index, &(name, own)): &(usize, &(&str, Sort))| {
            own == sort && self.scope[index + 1..].iter().all(|later| later.0 != name)
        };
        let names: Vec<_> = self
            .scope
            .iter()
            .enumerate()
            .filter(is_visible)
            .map(|(_, binding)| binding.0)
            .rev()
            .collect();
        match sort {
            _ if !names.is_empty() && self.below(4) < 3 => {
                let name = self.pick(&names);
                self.variable(name)
            }
            Sort::Function => self.lambda(&[("x", Sort::Int)], Sort::Int, 0),
            Sort::Dict => self.dispatch("ribo/dict", "new", &[]),
            _ => {
                let data = self.data(sort);
                self.literal(data)
            }
        }
    }

    fn expression(&mut self, sort: Sort, depth: u32) -> Hash {
        let Some(depth) = depth.checked_sub(1) else { return self.atom(sort) };
        let made = match self.below(64) {
            0..8 => self.atom(sort),
            8..38 => self.of_sort(sort, depth),
            38..44 => {
                let (name, bound) = (self.pick(&NAMES), self.sort());
                let value = self.expression(bound, depth);
                self.let_in(name, bound, value, sort, depth)
            }
            44..49 => {
                let condition =
                    self.pick(&[Sort::Bool, Sort::Bool, Sort::Int, Sort::Array, Sort::Number]);
                let [condition, then, otherwise] =
                    [condition, sort, sort].map(|sort| self.expression(sort, depth));
                self.conditional(condition, then, otherwise)
            }
            49..53 => self.recursion(sort, depth),
            53..56 => {
                let (collection, initial) =
                    (self.expression(Sort::Array, depth), self.expression(sort, depth));
                let function = self.lambda(&[("acc", sort), ("x", Sort::Int)], sort, depth);
                self.builtin(
                    "fold",
                    &[("collection", collection), ("initial", initial), ("fn", function)],
                )
            }
            56..58 => self.join_point(sort, depth),
            58..60 => {
                let effect = self.effect(depth);
                self.let_in("_", Sort::Bool, effect, sort, depth)
            }
            60..62 => match self.made.iter().rfind(|made| made.1 == sort) {
                Some(&(shared, _)) => shared,
                None => self.atom(sort),
            },
            62 => {
                let other = self.sort();
                self.expression(other, depth)
            }
            _ => self.oddity(sort, depth),
        };
        self.made.push((made, sort));
        made
    }

    fn let_in(
        &mut self,
        name: &'static str,
        bound: Sort,
        value: Hash,
        sort: Sort,
        depth: u32,
    ) -> Hash {
        let body = self.within(&[(name, bound)], |generator| generator.expression(sort, depth + 1));
        self.node(
            "let",
            [
                (
                    "bindings",
                    Data::array([Data::map([("name", name.into()), ("value", value.into())])]),
                ),
                ("body", body.into()),
            ],
        )
    }

    /// A function in the tree that counts down, as a loop or with work after its call.
    fn recursion(&mut self, sort: Sort, depth: u32) -> Hash {
        let path = format!("{}/f{}", self.pick(&["fixed", "fixed", "rules"]), self.choices.len());
        let (function, counter, carried, one) =
            (self.lookup(&path), self.variable("n"), self.variable("acc"), self.literal(1));
        let body = self.within(&[("n", Sort::Int), ("acc", sort)], |generator| {
            let (less, next) = (
                generator.binary("arithmetic", "sub", counter, one),
                generator.expression(sort, depth),
            );
            let mut again = generator.apply(function, &[("n", less), ("acc", next)]);
            if generator.below(3) == 2 {
                again = generator.let_in("y", sort, again, sort, depth.min(1));
            }
            let is_done = generator.binary("compare", "lt", counter, one);
            generator.conditional(is_done, carried, again)
        });
        let lambda =
            self.node("lambda", [("params", Data::array(["n", "acc"])), ("body", body.into())]);
        self.tree.insert(path, lambda);
        let turns = self.pick(&[2, 3, 1, 0, 9]);
        let (turns, initial) = (self.literal(turns), self.expression(sort, depth));
        self.apply(function, &[("n", turns), ("acc", initial)])
    }

    fn join_point(&mut self, sort: Sort, depth: u32) -> Hash {
        let (passed, join) = (self.sort(), self.variable("k"));
        let (lambda, condition) =
            (self.lambda(&[("y", passed)], sort, depth), self.expression(Sort::Bool, depth));
        let [then, otherwise] = [(); 2].map(|()| {
            let value = self.expression(passed, depth);
            self.apply(join, &[("y", value)])
        });
        let body = self.conditional(condition, then, otherwise);
        self.node(
            "let",
            [
                (
                    "bindings",
                    Data::array([Data::map([("name", "k".into()), ("value", lambda.into())])]),
                ),
                ("body", body.into()),
            ],
        )
    }

    fn effect(&mut self, depth: u32) -> Hash {
        let sort = self.sort();
        let (path, value) = match self.below(6) {
            0 | 1 => return self.handler("ribo/core", "print", &[("text", Sort::Text)], depth),
            2 | 3 => {
                let (path, operation) = self.pick(&[
                    ("app/log", "note"),
                    ("app/log", "entity"),
                    ("app//log", "note"),
                    ("app/log", "refuse"),
                    ("app/log", "absent"),
                    ("app/../other", "note"),
                ]);
                return self.handler(path, operation, &[("what", sort)], depth);
            }
            4 => (self.pick(&["data/d", "data/e", "fixed/f"]), self.expression(sort, depth)),
            _ => {
                let value = self.expression(Sort::Int, depth);
                (
                    "rules/r",
                    self.node(
                        "construct",
                        [
                            ("entity_type", "compute/literal".into()),
                            ("fields", hashes(&[("value", value)])),
                        ],
                    ),
                )
            }
        };
        let path = self.literal(path);
        self.builtin("store", &[("path", path), ("value", value)])
    }

    fn oddity(&mut self, sort: Sort, depth: u32) -> Hash {
        let usual = self.of_sort(sort, depth);
        match self.below(7) {
            0 => self.node("lookup/hash", [("hash", usual.into())]),
            1 => self.variable("unbound"),
            2 => Entity::new("absent", Data::Null).hash(),
            3 => {
                let code = self.pick(&["not_found", "cascade_limit"]);
                self.keep(value::error(code))
            }
            4 => self.keep(Entity::new("app/foreign", Data::Null)),
            _ => {
                let Some((entity, fields)) = self
                    .entities
                    .get(&usual)
                    .and_then(|entity| Some((entity.clone(), entity.data().as_map()?.to_vec())))
                else {
                    return usual;
                };
                let (mut fields, index) = (fields.clone(), self.below(fields.len()));
                if self.below(2) == 0 {
                    _ = fields.remove(index)
                } else {
                    fields[index].1 = "odd".into()
                }
                self.keep(Entity::new(entity.type_name(), Data::Map(fields)))
            }
        }
    }

    fn of_sort(&mut self, sort: Sort, depth: u32) -> Hash {
        match sort {
            Sort::Int => self.integer(depth),
            Sort::Number => self.number(depth),
            Sort::Bool => self.boolean(depth),
            Sort::Text => match self.below(4) {
                0 => self.handler(
                    "ribo/text",
                    "concat",
                    &[("left", Sort::Text), ("right", Sort::Text)],
                    depth,
                ),
                1 => {
                    let (value, spec) = (self.expression(Sort::Number, depth), self.literal(""));
                    let reply =
                        self.dispatch("ribo/text", "format", &[("value", value), ("spec", spec)]);
                    self.field(reply, "value")
                }
                2 => self.field_of(Sort::Entity, "$variant", depth),
                3 if self.below(2) == 1 => {
                    let (text, from) = (self.expression(Sort::Text, depth), self.literal(3));
                    let args = [("text", text), ("from", from), ("to", self.literal(190))];
                    let reply = self.dispatch("ribo/text", "slice", &args);
                    self.field(reply, "value")
                }
                _ => self.handler(
                    "ribo/text",
                    "slice",
                    &[("text", Sort::Text), ("from", Sort::Int), ("to", Sort::Int)],
                    depth.min(1),
                ),
            },
            Sort::Array => match self.below(8) {
                0 => self.field_of(Sort::Entity, "xs", depth),
                1 => self.index(Sort::Arrays, depth),
                2 => self.handler(
                    "ribo/dict",
                    "get",
                    &[("dict", Sort::Dict), ("key", Sort::Int)],
                    depth,
                ),
                _ => self.array(Sort::Array, Sort::Int, depth),
            },
            Sort::Arrays => self.array(Sort::Arrays, Sort::Array, depth),
            Sort::Entity => self.entity(depth),
            Sort::Dict if self.below(4) == 3 => {
                self.handler("ribo/dict", "remove", &[("dict", sort), ("key", Sort::Int)], depth)
            }
            Sort::Dict => self.handler(
                "ribo/dict",
                "insert",
                &[("dict", sort), ("key", Sort::Int), ("value", Sort::Array)],
                depth,
            ),
            Sort::Function => match self.below(8) {
                6 => self.lambda(&[("y", Sort::Int), ("x", Sort::Int)], Sort::Int, depth),
                7 => {
                    let (body, env) = (
                        self.expression(Sort::Int, depth),
                        self.keep(value::scope([("a", Captured::Value(4.into()))])),
                    );
                    self.keep(value::closure(&["x"], body, Some(env)))
                }
                _ => self.lambda(&[("x", Sort::Int)], Sort::Int, depth),
            },
        }
    }

    fn field_of(&mut self, sort: Sort, name: &str, depth: u32) -> Hash {
        let entity = self.expression(sort, depth);
        self.field(entity, name)
    }

    fn index(&mut self, sort: Sort, depth: u32) -> Hash {
        let (array, index) =
            (self.expression(sort, depth), self.expression(Sort::Int, depth.min(1)));
        self.node("index", [("array", array.into()), ("index", index.into())])
    }

    fn cast(&mut self, sort: Sort, to: &str, depth: u32) -> Hash {
        let value = self.expression(sort, depth);
        self.node(
            "numeric-cast",
            [("value", value.into()), ("to_type", format!("primitive/{to}").into())],
        )
    }

    fn integer(&mut self, depth: u32) -> Hash {
        match self.below(16) {
            0..5 => {
                let (op, left, right) = (
                    self.pick(&["add", "sub", "mul", "mod"]),
                    self.expression(Sort::Int, depth),
                    self.expression(Sort::Int, depth),
                );
                self.binary("arithmetic", op, left, right)
            }
            5 => {
                let (left, right) = (
                    if self.below(3) == 0 {
                        self.cast(Sort::Int, "uint", 0)
                    } else {
                        self.atom(Sort::Int)
                    },
                    self.atom(Sort::Int),
                );
                let remainder = self.binary("arithmetic", "mod", left, right);
                let multiple = self.binary("arithmetic", "sub", left, remainder);
                self.binary("arithmetic", "div", multiple, right)
            }
            6 | 7 => self.index(Sort::Array, depth),
            8 => {
                let array = self.expression(Sort::Array, depth);
                self.node("length", [("array", array.into())])
            }
            9 => self.field_of(Sort::Entity, "x", depth),
            10 => {
                let to = self.pick(&["int", "uint"]);
                self.cast(Sort::Number, to, depth)
            }
            11 | 12 => {
                let [function, x, y] =
                    [Sort::Function, Sort::Int, Sort::Int].map(|sort| self.expression(sort, depth));
                let count = self.pick(&[1, 1, 1, 2]);
                self.apply(function, &[("x", x), ("y", y)][..count])
            }
            13 => {
                let operation = self.pick(&["and", "or", "xor", "shl", "shr", "ushr"]);
                self.handler(
                    "ribo/bits",
                    operation,
                    &[("left", Sort::Int), ("right", Sort::Int)],
                    depth,
                )
            }
            14 => self.lookup("rules/r"),
            _ => {
                let (path, param, sort) = self
                    .pick(&[("ribo/text", "text", Sort::Text), ("ribo/dict", "dict", Sort::Dict)]);
                self.handler(path, "len", &[(param, sort)], depth)
            }
        }
    }

    fn number(&mut self, depth: u32) -> Hash {
        let (op, sorts) = (
            self.pick(&["div", "add", "mul", "sub"]),
            [(); 2].map(|()| self.pick(&[Sort::Number, Sort::Int])),
        );
        match self.below(8) {
            0 => self.cast(sorts[0], "float", depth),
            1 => {
                let operation = self.pick(&["sqrt", "abs", "floor", "round", "min", "max", "pow"]);
                self.handler(
                    "ribo/float",
                    operation,
                    &[("value", sorts[0]), ("left", sorts[1]), ("right", Sort::Number)],
                    depth.min(1),
                )
            }
            2 => {
                let [op, left, right] =
                    [Sort::Text, sorts[0], sorts[1]].map(|sort| self.expression(sort, depth));
                self.builtin("arithmetic", &[("op", op), ("left", left), ("right", right)])
            }
            _ => {
                let [left, right] = sorts.map(|sort| self.expression(sort, depth));
                self.binary("arithmetic", op, left, right)
            }
        }
    }

    fn boolean(&mut self, depth: u32) -> Hash {
        let (node, op, sort) = match self.below(8) {
            0..4 => (
                "compare",
                self.pick(&["lt", "eq", "gte", "neq", "gt", "lte"]),
                self.pick(&[Sort::Int, Sort::Int, Sort::Number, Sort::Text]),
            ),
            4 => ("compare", self.pick(&["eq", "neq"]), self.sort()),
            5 => ("logic", self.pick(&["and", "or", "not"]), self.sort()),
            6 => {
                return self.handler(
                    "ribo/dict",
                    "contains",
                    &[("dict", Sort::Dict), ("key", Sort::Int)],
                    depth,
                );
            }
            _ => {
                let (tag, wanted) =
                    (self.field_of(Sort::Entity, "$variant", depth), self.literal("Left"));
                return self.binary("compare", "eq", tag, wanted);
            }
        };
        let [left, right] = [sort; 2].map(|sort| self.expression(sort, depth));
        self.binary(node, op, left, right)
    }

    fn array(&mut self, sort: Sort, element: Sort, depth: u32) -> Hash {
        match self.below(10) {
            0..3 => {
                let [collection, index, value] = [(sort, depth), (Sort::Int, 0), (element, depth)]
                    .map(|(sort, depth)| self.expression(sort, depth));
                self.builtin(
                    "assoc",
                    &[("collection", collection), ("index", index), ("value", value)],
                )
            }
            3 | 4 => {
                let (left, mut right) = (self.atom(sort), self.atom(sort));
                if self.below(3) > 0 {
                    right = self.atom(element);
                    right = self.array_of(&[right]);
                }
                let collections = self.array_of(&[left, right]);
                self.builtin("concat", &[("collections", collections)])
            }
            5 | 6 => {
                let (count, function) =
                    (self.pick(&[3, 0, 20, -1]), self.lambda(&[("x", Sort::Int)], element, depth));
                let count = self.literal(count);
                let collection = if self.below(2) == 0 {
                    self.builtin("range", &[("n", count)])
                } else {
                    self.expression(Sort::Array, depth)
                };
                self.builtin("map", &[("collection", collection), ("fn", function)])
            }
            7 => {
                let (collection, function) = (
                    self.expression(sort, depth),
                    self.lambda(&[("y", element)], Sort::Bool, depth),
                );
                let name = self.pick(&["filter", "filter", "filter", "group-by"]);
                self.builtin(name, &[("collection", collection), ("fn", function)])
            }
            8 => self.handler(
                "ribo/array",
                "slice",
                &[("array", sort), ("from", Sort::Int), ("to", Sort::Int)],
                depth.min(1),
            ),
            _ => {
                let elements = [(); 3].map(|()| self.atom(element));
                self.array_of(&elements)
            }
        }
    }

    fn array_of(&mut self, elements: &[Hash]) -> Hash {
        (0_i64..).zip(elements).fold(
            self.literal(vec![Data::Null; elements.len()]),
            |collection, (index, &value)| {
                let index = self.literal(index);
                self.builtin(
                    "assoc",
                    &[("collection", collection), ("index", index), ("value", value)],
                )
            },
        )
    }

    fn entity(&mut self, depth: u32) -> Hash {
        match self.below(8) {
            0 => self.field_of(Sort::Entity, "next", depth),
            1 => self.node("lookup/tree", [("path", "d".into()), ("relative", true.into())]),
            _ => {
                let (tag, count) = (self.pick(&["Left", "Right"]), self.pick(&[3, 3, 4, 1]));
                let mut fields = vec![("$variant", self.literal(tag))];
                let sorts = [("x", Sort::Int), ("xs", Sort::Array), ("next", Sort::Entity)];
                fields.extend(
                    sorts[..count - 1]
                        .iter()
                        .map(|&(name, sort)| (name, self.expression(sort, depth))),
                );
                self.node(
                    "construct",
                    [("entity_type", "app/node".into()), ("fields", hashes(&fields))],
                )
            }
        }
    }
}

fn hashes(named: &[(&str, Hash)]) -> Data {
    Data::map(named.iter().map(|&(name, hash)| (name, hash.into())))
}
