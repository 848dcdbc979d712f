//! The words that need the system itself: the input, the dictionary, the compiler and the devices.
//!
//! Compiled code reaches one by a dispatch whose operation is its name. A name in brackets is for
//! `core.fth` alone.

use crate::Effect;

/// How a word behaves while a definition is compiled, and outside of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    Ordinary,
    Immediate,
    /// Immediate, and an error to interpret.
    Control,
    /// Compiled like any word, and an error to interpret.
    Inside,
}

macro_rules! services {
    (@effect (stack)) => { None };
    (@effect ($inputs:literal -- never)) => { Some(Effect { inputs: $inputs, outputs: None }) };
    (@effect ($inputs:literal -- $outputs:literal)) => { Some(Effect::new($inputs, $outputs)) };
    ($($usage:ident { $($service:ident = $name:literal $effect:tt,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Service {
            $($($service,)*)*
        }

        impl Service {
            pub const ALL: &[(Service, Usage)] = &[$($((Service::$service, Usage::$usage),)*)*];

            pub fn named(name: &str) -> Option<Service> {
                match name {
                    $($($name => Some(Service::$service),)*)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $($(Service::$service => $name,)*)*
                }
            }

            /// At most three inputs and one output. A service without an effect works on the stack
            /// in memory: compiled code passes it the pointer, and gets the new one back.
            pub fn effect(self) -> Option<Effect> {
                match self {
                    $($(Service::$service => services!(@effect $effect),)*)*
                }
            }
        }
    };
}

services! {
    Ordinary {
        Emit = "(EMIT)" (1 -- 0),
        Type = "TYPE" (2 -- 0),
        Number = "D.R" (3 -- 0),
        ShowStack = ".S" (stack),
        Key = "KEY" (0 -- 1),
        Fill = "(FILL)" (3 -- 0),
        Move = "(CMOVE)" (3 -- 0),

        Word = "WORD" (1 -- 1),
        Char = "CHAR" (0 -- 1),
        Query = "QUERY" (0 -- 0),
        Interpret = "(INTERPRET)" (stack),
        EnterText = "(ENTER-TEXT)" (2 -- 0),
        LeaveText = "(LEAVE-TEXT)" (0 -- 0),
        Source = "(SOURCE)" (0 -- 1),
        SourceSize = "(SOURCE-SIZE)" (0 -- 1),

        Create = "CREATE" (0 -- 0),
        Colon = ":" (0 -- 0),
        NoName = ":NONAME" (0 -- 1),
        SetCode = "(DOES>)" (1 -- 0),
        CompileWord = "(COMPILE)" (1 -- 0),
        MakeImmediate = "IMMEDIATE" (0 -- 0),
        Find = "FIND" (0 -- 1),
        Forget = "FORGET" (0 -- 0),
        Words = "WORDS" (0 -- 0),
        Entropy = "WORD-ENTROPY" (0 -- 0),

        Block = "BLOCK" (1 -- 1),
        Update = "UPDATE" (0 -- 0),
        SaveBuffers = "SAVE-BUFFERS" (0 -- 0),
        EmptyBuffers = "EMPTY-BUFFERS" (0 -- 0),

        Bye = "BYE" (0 -- never),
        Quit = "QUIT" (0 -- never),
        Abort = "(ABORT)" (2 -- never),
    }
    Immediate {
        Comment = "(" (0 -- 0),
        LineComment = "\\" (0 -- 0),
        DotQuote = ".\"" (0 -- 0),
        StringQuote = "S\"" (stack),
        Tick = "'" (stack),
        Literal = "LITERAL" (stack),
        To = "TO" (stack),
        Is = "IS" (stack),
        DotParen = ".(" (0 -- 0),
        BracketIf = "[IF]" (1 -- 0),
        BracketElse = "[ELSE]" (0 -- 0),
        BracketThen = "[THEN]" (0 -- 0),
    }
    Control {
        Semicolon = ";" (0 -- 0),
        Does = "DOES>" (0 -- 0),
        Recurse = "RECURSE" (0 -- 0),
        Compile = "COMPILE" (0 -- 0),
        Postpone = "POSTPONE" (0 -- 0),
        BracketCompile = "[COMPILE]" (0 -- 0),
        BracketTick = "[']" (0 -- 0),
        BracketChar = "[CHAR]" (0 -- 0),
        AbortQuote = "ABORT\"" (0 -- 0),
        If = "IF" (0 -- 0),
        Else = "ELSE" (0 -- 0),
        Then = "THEN" (0 -- 0),
        Begin = "BEGIN" (0 -- 0),
        Until = "UNTIL" (0 -- 0),
        Again = "AGAIN" (0 -- 0),
        While = "WHILE" (0 -- 0),
        Repeat = "REPEAT" (0 -- 0),
        Do = "DO" (0 -- 0),
        QueryDo = "?DO" (0 -- 0),
        Loop = "LOOP" (0 -- 0),
        PlusLoop = "+LOOP" (0 -- 0),
        Case = "CASE" (0 -- 0),
        Of = "OF" (0 -- 0),
        EndOf = "ENDOF" (0 -- 0),
        EndCase = "ENDCASE" (0 -- 0),
    }
}

impl Service {
    /// Whether it is immediate, and looks at `STATE` to choose between compiling and acting at once.
    pub fn is_state_smart(self) -> bool {
        use Service::{DotQuote, Is, Literal, StringQuote, Tick, To};
        matches!(self, DotQuote | StringQuote | Tick | Literal | To | Is)
    }
}
