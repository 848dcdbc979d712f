//! The MIR as text. Variables and blocks are numbered as they appear, so that equal code reads
//! alike.

use std::fmt;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use ribo_runtime::code::Constant;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::{Block, Cfg, SiteId, Var};
use ribo_runtime::value::object::Storage;
use ribo_runtime::value::{Class, Family, Text};

use super::{Failure, Function, FunctionId, Immediate, Op, Part, Sharing, Tables, Ty};

impl Function {
    pub fn show(&self, id: FunctionId, tables: &Tables) -> String {
        let lines = self.lines(id, tables, &|id| id.to_string());
        lines.into_iter().map(|(line, ..)| line + "\n").collect()
    }

    /// Each line with the site of its instruction, and its block.
    pub fn lines(
        &self,
        id: FunctionId,
        tables: &Tables,
        name: &dyn Fn(FunctionId) -> String,
    ) -> Vec<(String, SiteId, Block)> {
        let cfg = Cfg::new(&self.body);
        let vars =
            cfg.order().iter().flat_map(|&block| self.body.blocks[block].defined()).collect();
        Listing { function: self, tables, cfg: &cfg, vars, name }.lines(id)
    }
}

struct Listing<'a> {
    function: &'a Function,
    tables: &'a Tables,
    cfg: &'a Cfg,
    vars: IndexSet<Var, RandomState>,
    name: &'a dyn Fn(FunctionId) -> String,
}

impl Listing<'_> {
    fn lines(&self, id: FunctionId) -> Vec<(String, SiteId, Block)> {
        let results = list(&self.function.results, snake_case);
        let mut lines =
            vec![(format!("{} -> {results}", (self.name)(id)), SiteId::default(), Block::ENTRY)];
        for &block in self.cfg.order() {
            let data = &self.function.body.blocks[block];
            let params = list(&data.params, |&param| self.typed(param));
            let params = if params.is_empty() { params } else { format!("({params})") };
            lines.push((format!("  {}{params}:", self.block(block)), SiteId::default(), block));
            for (index, inst) in data.insts.iter().enumerate() {
                let results = list(&inst.results, |&result| self.typed(result));
                let mut line = format!(
                    "    {results}{}{}",
                    if results.is_empty() { "" } else { " = " },
                    self.op(&inst.op)
                );
                line += &format!(" {}", list(&inst.args, |&arg| self.var(arg)));
                if index + 1 == data.insts.len() && !data.targets.is_empty() {
                    line = format!(
                        "{} -> {}",
                        line.trim_end(),
                        list(&data.targets, |&target| self.block(target))
                    );
                }
                lines.push((line.trim_end().into(), inst.site, block));
            }
        }
        lines
    }

    fn op(&self, op: &Op) -> String {
        match op {
            Op::Call(callee) => format!("call({})", (self.name)(*callee)),
            Op::TailCall(callee) => format!("tail_call({})", (self.name)(*callee)),
            Op::Int(op) => snake_case(op),
            Op::Fits(op) => format!("fits.{}", snake_case(op)),
            Op::Guard(Failure::Checked(_)) => "guard(overflow)".into(),
            Op::Compare(condition) => condition.to_string(),
            Op::Float(op) => format!("float.{}", snake_case(op)),
            Op::Math(function) => format!("math({})", function.signature().name),
            Op::FloatCompare(condition) => format!("float.{condition}"),
            Op::Load(part) => format!("load{}", self.part(*part)),
            &Op::Peek(record_type, slot) => {
                format!("peek{}", self.part(Part::Field(record_type, slot)))
            }
            Op::Take(part) => format!("take{}", self.part(*part)),
            Op::Store(part) => format!("store{}", self.part(*part)),
            Op::UniqueChild(part) => format!("unique_child{}", self.part(*part)),
            Op::New(record_type) => format!("new {}", show_class(&self.tables[*record_type].class)),
            Op::Renew(record_type) => {
                format!("renew {}", show_class(&self.tables[*record_type].class))
            }
            Op::OneOf(record_types) => {
                format!(
                    "one_of({})",
                    list(record_types, |&record_type| show_class(&self.tables[record_type].class))
                )
            }
            Op::Update(update) => {
                let path: String = update.path.iter().map(|&part| self.part(part)).collect();
                format!("update{path}({})", list(&update.replaced, |&part| self.part(part)))
            }
            Op::Push { sharing: Sharing::Unique, .. } => "push_unique".into(),
            Op::Push { sharing: Sharing::UniqueOrEmpty, .. } => "push_unique_or_empty".into(),
            Op::Push { .. } => "push".into(),
            Op::Reserve(_) => "reserve".into(),
            Op::Variant(_) => "variant".into(),
            Op::ArrayOf(Storage::Packed(kind)) => format!("array_of({})", snake_case(kind)),
            Op::Slice(Storage::Packed(kind)) => format!("slice({})", snake_case(kind)),
            Op::Pop(Storage::Packed(kind)) => format!("pop({})", snake_case(kind)),
            Op::DropRecord(record_type, _) => {
                format!("drop_record {}", show_class(&self.tables[*record_type].class))
            }
            Op::DictFind(_) => "dict_find".into(),
            Op::DictPut { .. } => "dict_put".into(),
            Op::Prepare { .. } => "prepare".into(),
            Op::Runtime { operation, .. } => format!("runtime {}", show_operation(operation)),
            Op::LoadMemo(constant, part) => {
                format!("load_memo.{} {}", snake_case(part), show_class(constant))
            }
            Op::StoreMemo(constant, _) => format!("store_memo {}", show_class(constant)),
            op => snake_case(op),
        }
    }

    fn part(&self, part: Part) -> String {
        match part {
            Part::Element => "[]".into(),
            Part::Entry => "{}".into(),
            Part::Field(record_type, slot) => {
                format!(".{}", self.tables[record_type].class.fields[slot as usize])
            }
        }
    }

    fn block(&self, block: Block) -> String {
        format!("b{}", self.cfg.rank(block))
    }

    fn typed(&self, var: Var) -> String {
        format!("{}: {}", self.var(var), snake_case(&self.function.ty(var)))
    }

    fn var(&self, var: Var) -> String {
        match (self.function.body.vars[var].value, self.function.ty(var)) {
            (None, _) => self
                .vars
                .get_index_of(&var)
                .map_or_else(|| format!("undefined({var})"), |number| format!("v{number}")),
            _ if self.function.is_hole(var) => "hole".into(),
            (Some(Immediate::Bits(bits)), Ty::Bool) => (bits != 0).to_string(),
            (Some(Immediate::Bits(bits)), Ty::Float) => format!("{:?}", f64::from_bits(bits)),
            (Some(Immediate::Bits(bits)), Ty::Text) => {
                format!("{:?}", Text::short_to_string(bits))
            }
            (Some(Immediate::Bits(bits)), _) => (bits as i64).to_string(),
            (Some(Immediate::Object(index)), ty) => match &self.tables.objects[index] {
                Constant::Text(text) => format!("{:?}", text.chars().take(40).collect::<String>()),
                Constant::Bare(bare) => show_class(bare),
                _ => format!("constant({})", snake_case(&ty)),
            },
        }
    }
}

pub fn show_operation(operation: &Operation) -> String {
    match operation {
        Operation::Raise { code, .. } => format!("raise({code})"),
        Operation::Dispatch(dispatch) => {
            format!("dispatch({}, {})", dispatch.path, dispatch.operation)
        }
        Operation::Resolve(dispatch) => format!("resolve({})", dispatch.path),
        Operation::Adapt(_) => "adapt".into(),
        Operation::Wrap(_) => "wrap".into(),
        operation => snake_case(operation),
    }
}

pub fn show_class(class: &Class) -> String {
    match &class.family {
        Family::Entity { tag: Some(name), .. }
        | Family::Entity { type_name: name, .. }
        | Family::Opaque { type_name: name } => name.to_string(),
        Family::Closure(key) => format!(
            "closure({}@{})",
            key.origin.path.rsplit('/').next().unwrap_or_default(),
            key.origin.occurrence
        ),
        family => snake_case(family),
    }
}

fn list<T>(items: &[T], show: impl FnMut(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(", ")
}

/// A name in Rust's style for types, written in its style for values.
pub fn snake_case(item: &impl fmt::Debug) -> String {
    let (mut text, mut is_quoted, mut after_lower) = (String::new(), false, false);
    for character in format!("{item:?}").chars() {
        is_quoted ^= character == '"';
        if character.is_ascii_uppercase() && after_lower && !is_quoted {
            text.push('_');
        }
        text.push(if is_quoted { character } else { character.to_ascii_lowercase() });
        after_lower = character.is_ascii_lowercase();
    }
    text
}
