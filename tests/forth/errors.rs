//! Every way to go wrong ends in an error that has a code and a place.

use std::time::Duration;

use ribo::forth::Forth;
use ribo::{Limits, Tier};

use crate::{fails, on, outcome, run_with};

#[test]
fn stacks_have_ends() {
    for source in [
        ": T DUP DROP ; T",
        ": T 0 DO DROP LOOP ; 1 2 3 T",
        ": T ?DUP + ; 0 T",
        ": T PICK ; 1 2 3 T",
        ": T ROLL ; 1 2 -1 T",
        ": T EXECUTE ; T",
        ": T DUP IF 1 >R THEN DROP R> ; 0 T",
        ": T EXECUTE ; FIND I T",
    ] {
        fails(source, "stack_underflow");
    }
    fails(": T BEGIN 1 >R AGAIN ; T", "stack_overflow");
}

#[test]
fn a_recursion_in_tail_position_still_runs_out_of_stack() {
    for tier in Tier::ALL {
        let forth = Forth { limits: Limits { depth: Some(5000), ..Limits::default() }, ..on(tier) };
        for source in [
            ": T RECURSE ; T",
            ": T DUP IF RECURSE THEN ; 1 T",
            "VARIABLE V : T V @ EXECUTE ; FIND T V ! T",
            "1 BLOCK S\" 1 LOAD\" ROT SWAP CMOVE 1 LOAD",
            "DEFER D ' D IS D D",
            "S\" SOURCE EVALUATE\" EVALUATE",
        ] {
            assert_eq!(outcome(&forth, source), Err("depth_exceeded".into()), "{source}");
        }
    }
}

#[test]
fn structure_is_checked() {
    for source in [
        ": T R> DROP ;",
        ": T >R ;",
        ": T 3 0 DO EXIT LOOP ;",
        ": T DUP IF >R THEN ; 1 T",
        ": T 3 0 DO THEN ;",
        ": T BEGIN REPEAT ;",
        ": T 1 OF ENDOF ;",
        ": T CREATE IF DOES> THEN ;",
        ": T [ : U ; ] ;",
        ": T [ FORGET DUP ] ;",
        "1 >R",
        "I",
        "EXIT",
        ";",
        "] 1",
        ":",
        "( open",
        "IMMEDIATE",
        "FORGET SWAP",
        ": E [COMPILE] THEN ; E",
        &format!(": T {} ;", "BEGIN ".repeat(300)),
        &format!("CREATE {}", "N".repeat(300)),
        ": MANY BEGIN COMPILE DUP AGAIN ; IMMEDIATE : T MANY ;",
    ] {
        fails(source, "bad_structure");
    }
}

#[test]
fn addresses_are_checked() {
    for source in [
        "HERE 9223372036854775807 TYPE",
        "HERE 9223372036854775807 0 FILL",
        "-1 HERE 100 CMOVE",
        ": T -1 HERE 2 MOVE ; T",
        "CREATE A -1 ALLOT",
        "-9223372036854775808 ALLOT",
        ": T <# BEGIN 48 HOLD AGAIN ; T",
        "1 9223372036854775807 .R",
        &format!("32 WORD {}", "N".repeat(256)),
    ] {
        fails(source, "index_out_of_range");
    }
    fails("9223372036854775807 ALLOT", "dictionary_full");
    fails(": T BEGIN 1000000 ALLOT AGAIN ; T", "dictionary_full");
}

#[test]
fn other_operands_are_checked() {
    fails("1 1 BASE ! .", "bad_base");
    fails("1 0 37 BASE ! <# #S", "bad_base");
    for source in ["0 BLOCK", "4096 LIST", "0 LOAD", "-1 BLK ! 1"] {
        fails(source, "bad_block");
    }
    for source in ["1 1 0 U/MOD", "1 0 0 U/MOD", "1 2 0 */", "1 0 /MOD"] {
        fails(source, "division_by_zero");
    }
    for source in
        [": T EXECUTE ; 0 T", ": T EXECUTE ; -1 T", ": T EXECUTE ; : A ; FIND A FORGET A T"]
    {
        fails(source, "bad_token");
    }
    fails(": D DOES> ; D", "not_created");
}

#[test]
fn limits_cover_the_whole_run_and_the_text_interpreter() {
    let spin = ": SPIN 100 0 DO LOOP ;\n";
    let endless = [
        ": T BEGIN AGAIN ; T",
        "0 >IN !",
        "S\" 0 >IN !\" EVALUATE",
        "1 BLOCK S\" 0 >IN !\" ROT SWAP CMOVE 1 LOAD",
    ];
    for tier in Tier::ALL {
        let budget =
            Forth { limits: Limits { steps: Some(5000), ..Limits::default() }, ..on(tier) };
        assert_eq!(outcome(&budget, &format!("{spin} SPIN")), Ok(String::new()));
        for source in endless.into_iter().chain([&*format!("{spin} {}", "SPIN ".repeat(50))]) {
            assert_eq!(outcome(&budget, source), Err("budget_exhausted".into()), "{source}");
        }
        let timeout = Some(Duration::from_millis(20));
        let hurried = Forth { limits: Limits { timeout, ..Limits::default() }, ..on(tier) };
        for source in endless {
            assert_eq!(outcome(&hurried, source), Err("timeout".into()), "{source}");
        }
    }
}

#[test]
fn diagnostics_show_the_word_and_how_it_was_reached() {
    let reports = Tier::ALL.map(|tier| {
        let sources = [
            ": MEAN ( sum count -- n ) / ;\n: REPORT 3 0 DO 10 I MEAN . LOOP ;\nREPORT",
            ": PAIR + ;\n1 PAIR",
            ": CHECK 0< ABORT\" the balance is negative\" ;\n-1 CHECK",
            ": T 1 IF\n  2 LOOP ;",
            ": T 5 0 DO I 2 = IF EXIT THEN LOOP ;",
            "' MISSING",
            "3 BLOCK 64 + S\" 1 2 OOPS\" ROT SWAP CMOVE\n3 LOAD",
            ": OPEN 1 2\n3",
            ": RUN S\" 1 OOPS\" EVALUATE ;\nRUN",
            "DEFER HOOK : T HOOK ;\nT",
            "1 CONSTANT K\n2 TO K",
            "0 [IF] 1 .\n2 .",
        ];
        sources.map(|source| run_with(&on(tier), source, "").unwrap_err().to_string()).join("\n")
    });
    assert!(reports.iter().all(|report| *report == reports[0]), "{}", reports.join("\n=====\n"));
    insta::assert_snapshot!(reports[0]);
}
