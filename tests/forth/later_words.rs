//! The words of later standards that FORTH-79 leaves room for.

use crate::{fails, prints};

/// The text interpreter performs many words itself, and the compiler folds literals. So a phrase
/// is tried as it stands, in a definition, and with each word hidden behind its token.
#[track_caller]
fn gives(phrase: &str, expected: &str) {
    let by_token = |word: &str| match word.parse::<i64>() {
        Ok(_) => format!("{word} "),
        Err(_) => format!("['] {word} EXECUTE "),
    };
    let hidden: String = phrase.split_whitespace().map(by_token).collect();
    prints(&format!("{phrase} : A {phrase} ; A : B {hidden} ; B"), &expected.repeat(3));
}

#[test]
fn comparisons_leave_the_flags_of_forth_79() {
    gives("1 2 >= . 2 2 >= . 3 2 >= . -1 1 >= .", "0 1 1 0 ");
    gives("1 2 <= . 2 2 <= . 3 2 <= . -1 1 <= .", "1 1 0 1 ");
    gives("1 2 U> . 2 2 U> . 3 2 U> . -1 1 U> .", "0 0 1 1 ");
    gives("TRUE . FALSE . 1 2 < TRUE = . TRUE NOT FALSE = .", "1 0 1 1 ");
}

#[test]
fn within_takes_its_range_round_the_circle() {
    gives("0 1 3 WITHIN . 1 1 3 WITHIN . 2 1 3 WITHIN . 3 1 3 WITHIN .", "0 1 1 0 ");
    gives("-1 -2 2 WITHIN . 1 1 1 WITHIN . 5 3 1 WITHIN . 2 3 1 WITHIN .", "1 0 1 0 ");
    gives("9223372036854775807 1 -9223372036854775808 WITHIN .", "1 ");
}

#[test]
fn cells_characters_and_alignment() {
    gives("1 2 3 -ROT . . .", "2 1 3 ");
    gives("CELL . 3 CHARS . 3 CHAR+ .", "8 3 4 ");
    gives("0 ALIGNED . 1 ALIGNED . 8 ALIGNED . 9 ALIGNED .", "0 8 8 16 ");
    gives("ALIGN HERE 1 C, ALIGN HERE OVER - . ALIGN HERE SWAP - .", "8 8 ");
    gives("PAD 200 7 FILL PAD 1+ 2 ERASE PAD C@ . PAD 2 + C@ . PAD 3 + C@ .", "7 0 7 ");
    gives("PAD 200 7 FILL PAD 199 ERASE PAD 198 + C@ . PAD 199 + C@ .", "0 7 ");
    gives("42 5 U.R 42 1 U.R -1 21 U.R", "   4242 18446744073709551615");
}

#[test]
fn mixed_arithmetic_agrees_with_128_bit_integers() {
    let edges = [0, 1, -1, 7, -10, 1 << 32, 0x1234_5678_9abc_def1, i64::MAX, i64::MIN];
    let mut source = String::from(
        ": PRODUCTS OVER S>D D. 2DUP M* D. UM* U. U. ;
         : QUOTIENTS >R M* 2DUP R@ SM/REM . . R> FM/MOD . . ;
         : UNSIGNED >R UM* R> UM/MOD U. U. ;\n",
    );
    let mut expected = String::new();
    for (a, b) in edges.iter().flat_map(|&a| edges.map(|b| (a, b))) {
        let signed = i128::from(a) * i128::from(b);
        let unsigned = u128::from(a as u64) * u128::from(b as u64);
        source += &format!("{a} {b} PRODUCTS\n");
        expected += &format!("{a} {signed} {} {} ", unsigned >> 64, unsigned as u64);
        for &c in &edges[1..] {
            let (quotient, remainder) = (signed / i128::from(c), signed % i128::from(c));
            let floored = quotient - i128::from(remainder != 0 && (signed < 0) != (c < 0));
            if i64::try_from(quotient).is_ok() && i64::try_from(floored).is_ok() {
                source += &format!("{a} {b} {c} QUOTIENTS\n");
                let modulus = signed - floored * i128::from(c);
                expected += &format!("{quotient} {remainder} {floored} {modulus} ");
            }
            let divisor = u128::from(c as u64);
            if u64::try_from(unsigned / divisor).is_ok() {
                source += &format!("{a} {b} {c} UNSIGNED\n");
                expected += &format!("{} {} ", unsigned / divisor, unsigned % divisor);
            }
        }
    }
    prints(&source, &expected);
    gives("-7 S>D 2 FM/MOD . . -7 S>D 2 SM/REM . . 7 S>D -2 FM/MOD . .", "-4 1 -3 -1 -4 -1 ");
    for word in ["UM/MOD", "FM/MOD", "SM/REM"] {
        fails(&format!("1 0 0 {word}"), "division_by_zero");
    }
}

#[test]
fn to_number_stops_at_the_count_or_at_what_is_no_digit() {
    prints(r#": N >NUMBER TYPE SPACE D. ; 0 0 S" 123x4" N 5 0 S" 678" 1- N"#, "x4 123  567 ");
    prints(r#"0 0 S" -1" >NUMBER . DROP D. 7 0 PAD 0 >NUMBER . PAD - . D."#, "2 0 0 0 7 ");
    prints(r#"HEX 0 0 S" fFg" >NUMBER DECIMAL . DROP D."#, "1 255 ");
    prints(r#"0 0 S" 36893488147419103233" >NUMBER 2DROP . ."#, "2 1 ");
}

#[test]
fn a_value_is_changed_by_to() {
    prints("5 VALUE V V . 6 TO V V . : BUMP V 1+ TO V ; BUMP BUMP V .", "5 6 8 ");
    prints("0 VALUE SUM : T 1000 0 DO SUM I + TO SUM LOOP ; T SUM .", "499500 ");
    prints("1 VALUE V : OLD 2 TO V V ; 3 VALUE V OLD . V .", "2 3 ");
    for source in ["1 CONSTANT K 2 TO K", "VARIABLE V : T TO V ;", "' DUP IS DROP", "1 TO"] {
        fails(source, "bad_structure");
    }
    fails("1 TO NOTHING", "unknown_word");
    fails("1 VALUE V TO V", "stack_underflow");
}

#[test]
fn a_deferred_word_does_what_is_gave_it_last() {
    prints("DEFER OP : T 6 3 OP . ; ' + IS OP T : MINUS ['] - IS OP ; MINUS T 5 1 OP .", "9 3 4 ");
    prints("DEFER A DEFER B ' A IS B ' 1+ IS A 1 B . 1 ' B EXECUTE .", "2 2 ");
    prints(
        "DEFER ODD : EVEN DUP IF 1- ODD ELSE DROP 7 THEN ;
         :NONAME DUP IF 1- EVEN ELSE DROP 8 THEN ; IS ODD 5000 EVEN . 5001 EVEN .",
        "7 8 ",
    );
    for source in ["DEFER D D", "DEFER D : T D ; T", "DEFER D 1 IS D D"] {
        fails(source, "bad_token");
    }
}

#[test]
fn a_word_without_a_name_is_known_by_its_token() {
    prints(":NONAME DUP * ; :NONAME 1+ ; 3 SWAP EXECUTE SWAP EXECUTE . DEPTH .", "16 0 ");
    prints(":NONAME DUP 1 > IF DUP 1- RECURSE * THEN ; 5 SWAP EXECUTE .", "120 ");
    prints(
        ": ADDER >R :NONAME R> POSTPONE LITERAL POSTPONE + POSTPONE ; ;
         2 ADDER 30 ADDER 10 SWAP EXECUTE SWAP EXECUTE .",
        "42 ",
    );
    prints(":NONAME ; DROP FIND\n.", "0 ");
    fails(":NONAME 1", "bad_structure");
    fails(": T [ :NONAME ] ;", "bad_structure");
}

#[test]
fn postpone_appends_what_a_word_does_in_a_definition() {
    prints(": SQUARE POSTPONE DUP POSTPONE * ; IMMEDIATE : T SQUARE ; 7 T .", "49 ");
    prints(": ENDIF POSTPONE THEN ; IMMEDIATE : T IF 1 . ENDIF 2 . ; 0 T 1 T", "2 1 2 ");
    prints(": NOW 1 . ; IMMEDIATE : LATER POSTPONE NOW ; 2 . LATER", "2 1 ");
    prints(": PEEK POSTPONE I POSTPONE . ; IMMEDIATE : T 2 0 DO PEEK LOOP ; T", "0 1 ");
    prints(": NOTE POSTPONE \\ ; IMMEDIATE 1 . NOTE 2 .\n3 .", "1 3 ");
    prints(": LIT, POSTPONE LITERAL ; : T [ 5 LIT, 1 . ] 1+ ; T . DEPTH .", "1 6 0 ");
    prints(r#": SAY POSTPONE ." ; : T [ SAY later" ] ; 1 . T"#, "1 later");
    fails(": T POSTPONE NOTHING ;", "unknown_word");
    fails("POSTPONE DUP", "bad_structure");
}

#[test]
fn evaluate_interprets_a_text_and_comes_back() {
    prints(r#"S" 1 2 +" EVALUATE . S" : SQ DUP * ; 5 SQ" EVALUATE SQ . PAD 0 EVALUATE"#, "3 625 ");
    prints(r#": TWICE S" 2 *" EVALUATE ; IMMEDIATE : T TWICE 1+ ; 4 T . 4 TWICE ."#, "9 8 ");
    prints(r#": A S" 1 ." EVALUATE ; : B 7 >R S" A 2 . A" EVALUATE R> . ; B 3 ."#, "1 2 1 7 3 ");
    prints(r#"S" 1 . \ 2 ." EVALUATE 3 . S" ( 4 ." EVALUATE 5 ."#, "1 3 5 ");
    prints(r#"0 : T 300 0 DO S" 1+" EVALUATE LOOP ; T ."#, "300 ");
    prints(&format!(r#"0 S" {}" EVALUATE ."#, "1+ ".repeat(500)), "500 ");
    fails(r#"S" NOTHING" EVALUATE"#, "unknown_word");
    fails("-1 5 EVALUATE", "index_out_of_range");
}

#[test]
fn two_interpreted_strings_last_side_by_side() {
    prints(r#"S" one" S" two" TYPE TYPE S" three" S" TYPE" EVALUATE"#, "twoonethree");
}

#[test]
fn evaluate_and_load_nest_in_each_other() {
    prints(
        r#": INNER S" BLK @ ." EVALUATE ; S" INNER BLK @ . SOURCE . 1 BLOCK - ." 1 BLOCK SWAP CMOVE
           S" 1 LOAD BLK @ ." EVALUATE 9 ."#,
        "0 1 1024 0 0 9 ",
    );
}

#[test]
fn source_is_what_is_being_read() {
    prints("1 . SOURCE TYPE\r\n: SKIP SOURCE NIP >IN ! ; SKIP 2 .\n3 .", "1 1 . SOURCE TYPE3 ");
    prints(r#": T S" SOURCE" 2DUP EVALUATE ROT - . - . ; T"#, "0 0 ");
    prints(": REST SOURCE >IN @ - SWAP >IN @ + SWAP EVALUATE ; REST 1 .", "1 1 ");
    fails(&format!("SOURCE {}", " ".repeat(1 << 16)), "index_out_of_range");
}

#[test]
fn a_branch_that_is_not_taken_is_not_read() {
    prints("1 [IF] 1 . [ELSE] 2 . [THEN] 0 [IF] 3 . [ELSE] 4 . [THEN]", "1 4 ");
    prints("0 [if] OOPS\n1 [IF] 1 . [ELSE]\n2 . [THEN]\n3 . [else] 4 .\n[then] 5 .", "4 5 ");
    prints("1 [IF] 1 . [ELSE] 0 [IF] [ELSE] [THEN] 2 . [THEN] 3 .", "1 3 ");
    prints(": T [ 0 ] [IF] 1 ; [ELSE] 2 [THEN] ; T .", "2 ");
    prints("0 [IF] \\ [THEN] 1 .", "1 ");
    prints(r#"S" 0 [IF] 1 [ELSE] 2 [THEN]" EVALUATE ."#, "2 ");
    for source in
        ["0 [IF] 1 .", "[ELSE]", r#"S" 0 [IF]" EVALUATE [THEN]"#, "0 [IF] \u{202e} [THEN]"]
    {
        fails(source, "bad_structure");
    }
    fails("[IF] [THEN]", "stack_underflow");
}

#[test]
fn dot_paren_prints_at_once() {
    prints(".( a b) : T .( compiling) 1 . ; .( ) T T", "a bcompiling1 1 ");
}

#[test]
fn only_the_first_line_may_name_an_interpreter() {
    prints("#!/usr/bin/env -S ribo forth\n1 .", "1 ");
    prints("#! /usr/bin/gforth\n1 .", "1 ");
    prints("#!\n: #! 2 . ;\n#!", "2 ");
    fails("1 .\n#!/bin/sh", "unknown_word");
}
