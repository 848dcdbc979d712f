//! A new system: the primitives, and then `core.fth`.

use super::compiler::Known;
use super::{Machine, Progress};
use crate::Devices;
use crate::budget::{Budget, CodeLimits};
use crate::code::{Definitions, Instruction, Op};
use crate::dictionary::FORTH;
use crate::error::{Problem, Result};
use crate::input::Input;
use crate::memory::{
    self, CELL, CONTEXT, CURRENT, DICTIONARY, Memory, OUTPUT, PAD, PICTURE, STACK,
};
use crate::operator::Operator;
use crate::service::{Service, Usage};

const PRIMITIVES: &[(&str, Op)] = &[
    ("DROP", Op::Drop),
    ("DEPTH", Op::Depth),
    (">R", Op::ToReturn),
    ("R>", Op::FromReturn),
    ("EXECUTE", Op::Execute),
    ("EXIT", Op::Exit),
    ("@", Op::Fetch(CELL)),
    ("!", Op::Store(CELL)),
    ("C@", Op::Fetch(1)),
    ("C!", Op::Store(1)),
    ("+", Op::Binary(Operator::Add)),
    ("-", Op::Binary(Operator::Subtract)),
    ("*", Op::Binary(Operator::Multiply)),
    ("/", Op::Binary(Operator::Divide)),
    ("MOD", Op::Binary(Operator::Remainder)),
    ("AND", Op::Binary(Operator::And)),
    ("OR", Op::Binary(Operator::Or)),
    ("XOR", Op::Binary(Operator::Xor)),
    ("LSHIFT", Op::Binary(Operator::ShiftLeft)),
    ("RSHIFT", Op::Binary(Operator::ShiftRight)),
    ("=", Op::Binary(Operator::Equal)),
    ("<>", Op::Binary(Operator::NotEqual)),
    ("<", Op::Binary(Operator::Less)),
    (">", Op::Binary(Operator::Greater)),
    ("U<", Op::Binary(Operator::LessUnsigned)),
    ("(ARSHIFT)", Op::Binary(Operator::ShiftRightSigned)),
    ("(U/)", Op::Binary(Operator::DivideUnsigned)),
    ("(UD/)", Op::DivideWide),
    ("(?POSITION)", Op::Ensure(Problem::BadPosition)),
    ("(?FENCE)", Op::Ensure(Problem::BelowFence)),
    ("(?PICTURE)", Op::Ensure(Problem::PictureFull)),
    ("(?BASE)", Op::Ensure(Problem::BadBase)),
    ("(?BLOCK)", Op::Ensure(Problem::BadBlock)),
    ("(?DEFERRED)", Op::Ensure(Problem::UnsetDeferred)),
    ("BASE", Op::Literal(memory::BASE)),
    ("STATE", Op::Literal(memory::STATE)),
    (">IN", Op::Literal(memory::TO_IN)),
    ("BLK", Op::Literal(memory::BLK)),
    ("CONTEXT", Op::Literal(CONTEXT)),
    ("CURRENT", Op::Literal(CURRENT)),
    ("PAD", Op::Literal(PAD.start)),
    ("(FORTH)", Op::Literal(FORTH)),
    ("(DP)", Op::Literal(memory::DP)),
    ("(FENCE)", Op::Literal(memory::FENCE)),
    ("(PENDING)", Op::Literal(memory::PENDING)),
    ("(OUTPUT)", Op::Literal(OUTPUT.start)),
    ("(OUTPUT-SIZE)", Op::Literal(OUTPUT.len() as i64)),
    ("(STACK)", Op::Literal(STACK.start)),
    ("(PICTURE-END)", Op::Literal(PICTURE.end)),
    ("(PICTURE-SIZE)", Op::Literal(PICTURE.len() as i64)),
];

impl<'a> Machine<'a> {
    pub fn new(
        name: &str,
        memory: Memory<'a>,
        limits: CodeLimits,
        devices: &'a mut dyn Devices,
    ) -> Machine<'a> {
        let definitions = Definitions::default();
        let mut machine = Machine {
            memory,
            input: Input::new("core.fth"),
            first_definition: definitions.next_id(),
            definitions,
            linker: Default::default(),
            pointer: STACK.start,
            stop: None,
            heat: None,
            devices,
            dictionary: Default::default(),
            blocks: Default::default(),
            compiler: None,
            known: Known::default(),
            latest: 0,
            protected: 0,
            budget: Budget::unlimited(),
            skipping: None,
            word_offset: 0,
            string_offset: 0,
        };
        machine.boot().expect("the system's own words compile");
        (machine.input, machine.budget) = (Input::new(name), Budget::new(limits));
        machine
    }

    fn boot(&mut self) -> Result<()> {
        let variables = [
            (memory::BASE, 10),
            (CONTEXT, FORTH),
            (CURRENT, FORTH),
            (memory::DP, DICTIONARY.start),
        ];
        variables.into_iter().for_each(|(address, value)| self.memory.set(address, value));
        self.leave_calls();

        self.known.created =
            Some(self.define("CREATE".into(), Vec::new(), true, [self.input.word; 2])?);
        let by_size = [
            ("(?ROOM)", Op::Ensure(self.memory.no_room())),
            ("(DICTIONARY-END)", Op::Literal(self.memory.end())),
        ];
        for &(name, op) in PRIMITIVES.iter().chain(&by_size) {
            self.primitive(name, &[op], Usage::Ordinary)?;
        }
        for &(service, usage) in Service::ALL {
            self.primitive(service.name(), &[Op::Service(service)], usage)?;
        }
        // Until `core.fth` is read, these two work only with a literal count.
        self.known.pick = self.primitive("PICK", &[], Usage::Ordinary)?;
        self.known.roll = self.primitive("ROLL", &[], Usage::Ordinary)?;

        self.input.append(include_str!("../core.fth"));
        while self.input.refill(self.memory) {
            while let Progress::Done = self.interpret()? {}
        }
        for (address, name) in [(self.known.pick, "(PICK)"), (self.known.roll, "(ROLL)")] {
            let code = self.code_at(self.dictionary.core(name))?;
            self.set_code(address, code);
        }
        self.known.query_dup = self.code_at(self.dictionary.core("?DUP")).ok();
        self.known.emit = self.code_at(self.dictionary.core("EMIT")).ok();
        let is_assignable =
            |&id: &_| matches!(&*self.definitions[id].name, "(VALUE) DOES>" | "DEFER DOES>");
        self.known.assignable = self.definitions.ids().filter(is_assignable).collect();
        self.dictionary.seal();

        self.first_definition = self.definitions.next_id();
        self.protected = self.memory.get(memory::DP);
        self.memory.set(memory::FENCE, self.protected);
        Ok(())
    }

    fn primitive(&mut self, name: &str, ops: &[Op], usage: Usage) -> Result<i64> {
        let address = self.add_header(name.as_bytes(), usage)?;
        let code = ops.iter().map(|&op| Instruction { op, span: None }).collect();
        let code = self.define(name.into(), code, false, [self.input.word; 2])?;
        self.set_code(address, code);
        Ok(address)
    }
}
