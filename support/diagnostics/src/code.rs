//! The codes by which programs tell diagnostics apart. A message may be reworded, but a code keeps
//! its name and its meaning. `docs/diagnostics.md` gives the meanings.

macro_rules! codes {
    ($($variant:ident = $name:literal,)*) => {
        /// What a diagnostic is about, unless it is a failure at run time.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Code {
            $($variant,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    Encoding = "encoding",
    Unreadable = "unreadable",
    Syntax = "syntax",
    Unclosed = "unclosed",
    MisleadingCharacter = "misleading_character",
    InvalidLiteral = "invalid_literal",
    LimitExceeded = "limit_exceeded",
    UnknownName = "unknown_name",
    UnknownType = "unknown_type",
    UnknownField = "unknown_field",
    UnknownMethod = "unknown_method",
    AmbiguousName = "ambiguous_name",
    PrivateItem = "private_item",
    Duplicate = "duplicate",
    WrongCase = "wrong_case",
    NotAValue = "not_a_value",
    TypeMismatch = "type_mismatch",
    TypeNeeded = "type_needed",
    UnsupportedType = "unsupported_type",
    UnusedResult = "unused_result",
    WrongArguments = "wrong_arguments",
    MissingField = "missing_field",
    InvalidAssignment = "invalid_assignment",
    InvalidInout = "invalid_inout",
    StreamMisuse = "stream_misuse",
    InvalidPattern = "invalid_pattern",
    NotExhaustive = "not_exhaustive",
    InvalidControlFlow = "invalid_control_flow",
    InvalidDeclaration = "invalid_declaration",
    RecursiveDefinition = "recursive_definition",
    EffectInConstant = "effect_in_constant",
    MissingFunction = "missing_function",
    WrongSignature = "wrong_signature",
    UnansweredExtern = "unanswered_extern",
    MistypedExtern = "mistyped_extern",
    NotGranted = "not_granted",
    InvalidProgram = "invalid_program",
    InvalidInput = "invalid_input",
    StoreError = "store_error",
    Unused = "unused",
    LostChange = "lost_change",
    Unreachable = "unreachable",
    AlwaysFails = "always_fails",
    HiddenItem = "hidden_item",
}
