//! The IR as a graph for Graphviz: a frame for each function, and a box for each node in it.
//!
//! Literals, variables and functions' names are written in the box that uses them. Equal nodes of
//! one function are one box, as they are one entity.

use foldhash::HashMap;
use indexmap::IndexSet;
use ribo_diagnostics::wording::cut;
use ribo_ir::{BUILTINS, Checked, DECODED_NODE_BYTES, Data, Hash, Node, Numeric, Operand};

use super::{Subject, append, printable};
use crate::Error;

const HEAD: &str = r##"digraph program {
  graph [fontname="Helvetica-Bold", fontsize=13, rankdir=LR, nodesep=0.14, ranksep=0.45, labeljust=l,
    style="rounded,filled", color="#d0d7de", fillcolor="#f6f8fa"]
  node [fontname="Helvetica", fontsize=11, shape=plain]
  edge [color="#57606a", arrowsize=0.6]
"##;

/// The colours of the boxes' titles.
const CONTROL: &str = "#fff1b8";
const CALL: &str = "#cfe5ff";
const HANDLER: &str = "#ffd8d3";
const DATA: &str = "#d3f2d9";
const OTHER: &str = "#e4e8ec";

/// What a box shows: its title, and its operands with their roles.
struct Card {
    title: String,
    colour: &'static str,
    rows: Vec<(String, Operand)>,
}

impl Subject {
    pub fn dot(&self) -> Result<String, Error> {
        let (task, mut words) = (self.task(), HashMap::default());
        let (mut text, mut drawn) = (HEAD.to_owned(), HashMap::<Hash, String>::default());
        for (frame, (_, item)) in self.shown().enumerate() {
            text +=
                &format!("  subgraph cluster_{frame} {{\n    label=<{}>\n", escaped(&item.name));
            let (mut boxes, mut edges) = (IndexSet::from([item.hash]), String::new());
            let id = |index: usize| format!("n{frame}_{index}");
            let mut next = 0;
            while let Some(&hash) = boxes.get_index(next) {
                let (card, mut rows) = (self.card(hash), String::new());
                for (row, (role, operand)) in card.rows.iter().enumerate() {
                    let word = operand.map_or(Some("missing".into()), |operand| {
                        // A long literal or name is decoded once, however many boxes show its start.
                        let start = || self.word(operand).map(|word| cut(&word, 64).into_owned());
                        words.entry(operand).or_insert_with(start).clone()
                    });
                    if let (Some(operand), None) = (*operand, &word) {
                        let shared =
                            drawn.get(&operand).filter(|_| drawn.len() > MAX_BOXES).cloned();
                        let target = shared.unwrap_or_else(|| id(boxes.insert_full(operand).0));
                        edges += &format!("  {}:r{row}:e -> {target}:title:w\n", id(next));
                    }
                    append(&mut rows, &row_markup(row, role, word.as_deref()), &task)?;
                }
                task.budget().allocate(DECODED_NODE_BYTES);
                let drawing = format!("    {} [label=<{}>]\n", id(next), card_markup(&card, &rows));
                append(&mut text, &drawing, &task)?;
                drawn.insert(hash, id(next));
                next += 1;
            }
            // An edge inside a frame would pull in a box of another.
            text += &format!("  }}\n{edges}");
        }
        Ok(text + "}\n")
    }

    /// How a node without operands is written.
    fn word(&self, hash: Hash) -> Option<String> {
        let Some(entity) = self.artifact.entities.get(&hash) else { return Some("missing".into()) };
        Some(match Node::decode(entity) {
            Some(Node::Literal(value)) => literal(&value),
            Some(Node::LookupScope(name)) => name,
            Some(Node::LookupTree { path, .. }) => match self.items.get(&path) {
                Some(item) => format!("@{}", item.name),
                None => format!("tree {path:?}"),
            },
            Some(Node::LookupHash { hash, .. }) => format!("#{}", cut(&hash.hex(), 10)),
            Some(Node::Malformed) | None => format!("entity {:?}", entity.type_name()),
            Some(_) => return None,
        })
    }

    fn card(&self, hash: Hash) -> Card {
        let row = |role: &str, operand| (role.to_owned(), operand);
        let both = |left, right| vec![row("", left), row("", right)];
        let known = |name: Option<&str>| name.unwrap_or("unknown").to_owned();
        let (title, colour, rows) = match self.node(hash) {
            Some(Node::If { condition, then, otherwise }) => {
                let rows = [row("", condition), row("then", then)].into_iter();
                ("if".into(), CONTROL, rows.chain(otherwise.map(|it| row("else", it))).collect())
            }
            Some(node) if let Some((op, [left, right])) = Checked::recognise(&node) => {
                let sign = if op.numeric() == Numeric::UInt { "unsigned " } else { "" };
                let title = format!("checked {sign}{}", op.arithmetic().name());
                (title, OTHER, both(Some(left), Some(right)))
            }
            Some(Node::Let { bindings, body }) => {
                ("let".into(), CONTROL, [bindings, vec![row("in", body)]].concat())
            }
            Some(Node::Lambda { params, body }) => {
                (format!("fn({})", params.join(", ")), CALL, vec![row("body", Some(body))])
            }
            Some(Node::Apply { function, args }) => {
                ("apply".into(), CALL, [vec![row("", function)], args].concat())
            }
            Some(Node::Dispatch { path, operation, mut args, resource, capability }) => {
                args.extend(resource.map(|it| row("resource", it)));
                args.extend(capability.map(|it| row("capability", it)));
                match path.strip_prefix(BUILTINS) {
                    Some(builtin) => (builtin.into(), DATA, args),
                    None => (format!("{path} {}", known(operation.as_deref())), HANDLER, args),
                }
            }
            Some(Node::Arithmetic { op, left, right }) => {
                (known(op.map(|it| it.name())), OTHER, both(left, right))
            }
            Some(Node::Compare { op, left, right }) => {
                (known(op.map(|it| it.name())), OTHER, both(left, right))
            }
            Some(Node::Logic { op, left, right: None }) => {
                (known(op.map(|it| it.name())), OTHER, vec![row("", left)])
            }
            Some(Node::Logic { op, left, right }) => {
                (known(op.map(|it| it.name())), OTHER, both(left, right))
            }
            Some(Node::Cast { value, to }) => (
                format!("as {}", known(to.map(|it| it.name().trim_start_matches("primitive/")))),
                OTHER,
                vec![row("", value)],
            ),
            Some(Node::Field { name, entity }) => {
                (format!(".{name}"), DATA, vec![row("of", entity)])
            }
            Some(Node::Construct { entity_type, fields }) => {
                (format!("new {entity_type}"), DATA, fields)
            }
            Some(Node::Index { array, index }) => {
                ("index".into(), DATA, vec![row("of", array), row("at", index)])
            }
            Some(Node::Length { array }) => ("length".into(), DATA, vec![row("of", array)]),
            _ => (self.word(hash).unwrap_or_default(), OTHER, Vec::new()),
        };
        Card { title, colour, rows }
    }
}

/// Past so many boxes, frames share those that they have in common, so that the graph stays linear
/// in the program.
const MAX_BOXES: usize = 2000;

fn literal(value: &Data) -> String {
    match value {
        Data::Null => "null".into(),
        Data::Bool(value) => value.to_string(),
        Data::Int(number) => number.to_string(),
        Data::UInt(number) => number.to_string(),
        Data::Float(number) => format!("{number:?}"),
        Data::Text(text) => format!("{:?}", cut(text, 30)),
        Data::Bytes(bytes) => format!("{} bytes", bytes.len()),
        Data::Array(elements) => format!("array of {}", elements.len()),
        Data::Map(entries) => format!("map of {}", entries.len()),
    }
}

fn card_markup(Card { title, colour, .. }: &Card, rows: &str) -> String {
    let table = r##"<table border="1" color="#8c959f" bgcolor="white" cellborder="0" cellspacing="0" cellpadding="3">"##;
    format!(
        r#"{table}<tr><td port="title" bgcolor="{colour}"><b>{} </b></td></tr>{rows}</table>"#,
        escaped(title)
    )
}

/// An operand that has a box of its own is only a dot here, where its edge starts.
fn row_markup(row: usize, role: &str, word: Option<&str>) -> String {
    let word = match word {
        Some(name) if name.starts_with('@') => {
            format!(r##"<font color="#0969da">{}</font>"##, escaped(name))
        }
        _ => word.map_or("•".into(), escaped),
    };
    let role = if role.is_empty() {
        String::new()
    } else {
        format!(r##"<font color="#6e7781">{} </font>"##, escaped(role))
    };
    format!(r#"<tr><td port="r{row}" align="right">{role}{word}</td></tr>"#)
}

/// Graphviz reads entities in a label, and then escapes such as `\N`.
fn escaped(text: &str) -> String {
    let text = printable(&cut(text, 48)).replace('\\', "\\\\");
    if text.is_empty() { " ".into() } else { html_escape::encode_text(&text).into() }
}
