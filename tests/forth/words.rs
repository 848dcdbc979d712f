//! What programs may rely on, beyond the cases.

use crate::prints;

#[test]
fn a_word_needs_only_the_cells_of_the_path_that_it_takes() {
    let words = ": ?SWAP IF SWAP THEN ; : TWICE DUP >R ?SWAP R> ?SWAP ; : UNEVEN ?DUP DROP ;";
    prints(&format!("{words} 0 ?SWAP DEPTH . 7 0 TWICE . 1 2 1 ?SWAP . ."), "0 7 1 2 ");
    prints(
        &format!("{words} : T 0 UNEVEN 0 ?SWAP DEPTH ; T . 0 FIND ?SWAP EXECUTE DEPTH ."),
        "0 0 ",
    );
}

#[test]
fn the_return_stack_may_be_uneven_inside_a_word() {
    prints(
        ": REVERSE ( xs n -- ) DUP BEGIN DUP WHILE ROT >R 1- REPEAT DROP
           BEGIN DUP WHILE R> . 1- REPEAT DROP ;
         : NESTED DUP IF 9 >R THEN 4 5 2 REVERSE IF R> . THEN ;
         1 2 3 3 REVERSE 1 NESTED 0 NESTED",
        "1 2 3 4 5 9 4 5 ",
    );
}

#[test]
fn cells_cross_between_the_stacks_at_a_jump() {
    prints(": T >R 3 BEGIN R> ROT >R SWAP 1- DUP 0= UNTIL DROP R> ; 1 2 T . .", "1 2 ");
}

#[test]
fn a_loop_may_have_several_exits() {
    prints(
        ": FIND7 BEGIN DUP 20 < WHILE DUP 7 MOD WHILE 1+ REPEAT . ELSE DROP .\" none \" THEN ;
         8 FIND7 15 FIND7
         : DOWN BEGIN DUP . 1- ?DUP 0= UNTIL ; 3 DOWN
         : FIRST BEGIN DUP 5 > * ?DUP 0= IF 9 0 THEN ?DUP UNTIL ; 6 FIRST . DEPTH .",
        "14 none 3 2 1 6 0 ",
    );
}

#[test]
fn a_token_follows_does_and_forget() {
    prints(
        ": RUN EXECUTE . ; : DOUBLES DOES> @ 2* ; : NEGATES DOES> @ NEGATE ;
         CREATE A 21 , FIND A DOUBLES DUP RUN NEGATES RUN
         : OLD 1 ; FIND OLD DUP RUN FORGET OLD : NEW 2 ; RUN",
        "42 -21 1 2 ",
    );
}

#[test]
fn a_token_works_even_if_its_code_field_is_overwritten() {
    prints(": A 5 ; : RUN EXECUTE . ; FIND A 0 OVER 8 - ! RUN", "5 ");
}

#[test]
fn a_running_word_can_define_find_and_execute() {
    prints(": MAKE 3 0 DO I CONSTANT FIND EXECUTE . LOOP ; MAKE A A B B C C", "0 1 2 ");
}

#[test]
fn execute_nests_as_deeply_as_calls() {
    prints(
        "VARIABLE NEXT : D DUP IF 1- NEXT @ EXECUTE 1+ THEN ; FIND D NEXT ! 20000 D .
         3 FIND DUP FIND EXECUTE EXECUTE + . : T EXECUTE ; 4 FIND 1+ FIND EXECUTE T .",
        "20000 6 5 ",
    );
}

#[test]
fn many_tokens_take_turns() {
    let words = (0..300).map(|n| format!(": W{n} {n} + ; FIND W{n} RUN\n"));
    prints(&format!(": RUN EXECUTE ; 0 {} .", words.collect::<String>()), "44850 ");
}

#[test]
fn a_word_survives_forgetting_itself() {
    prints(": HELPER 7 . ; : GONE FORGET HELPER ; GONE HELPER FIND GONE .", "7 0 ");
}

#[test]
fn forgetting_a_vocabulary_goes_back_to_forth() {
    prints("VOCABULARY V V DEFINITIONS : A ; FORGET V : B 1 . ; VOCABULARY W FORTH B", "1 ");
}

#[test]
fn redefining_a_word_does_not_change_the_control_words() {
    prints(
        ": UNLOOP ; : (LOOP) ; : 1+ ; : PICK 7 ; : T 3 0 DO I . LOOP 2 PICK . . ; T",
        "0 1 2 7 2 ",
    );
}

#[test]
fn a_constant_changes_however_its_cell_is_reached() {
    prints("5 CONSTANT K HERE 8 - : T 3 0 DO K . I OVER ! LOOP DROP ; T", "5 0 1 ");
}

#[test]
fn wide_arithmetic_agrees_with_128_bit_integers() {
    let edges = [1, -1, 7, -10, 1 << 31, -(1 << 31) - 1, 0x1234_5678_9abc_def1, i64::MAX, i64::MIN];
    let (mut source, mut expected) = (String::new(), String::new());
    for (a, b, c) in
        edges.iter().flat_map(|&a| edges.iter().flat_map(move |&b| edges.map(|c| (a, b, c))))
    {
        let product = i128::from(a) * i128::from(b);
        let (quotient, remainder) = ((product / i128::from(c)) as i64, product % i128::from(c));
        let (unsigned, divisor) =
            (u128::from(a as u64) * u128::from(b as u64), u128::from(c as u64));
        let [left, right] =
            [(a, b), (b, c)].map(|(low, high)| i128::from(high) << 64 | i128::from(low as u64));
        source += &format!("{a} {b} {c} T\n");
        expected += &format!("{quotient} {quotient} {remainder} ");
        expected += &format!("{} {} ", (unsigned / divisor) as u64, unsigned % divisor);
        expected += &format!("{} {} ", left.wrapping_sub(right), u8::from(left < right));
    }
    let words = ": 3DUP 3 PICK 3 PICK 3 PICK ;
        : T 3DUP */ . 3DUP */MOD . . 3DUP >R U* R> U/MOD U. U. OVER SWAP 2OVER 2OVER D- D. D< . ;\n";
    prints(&format!("{words}{source}"), &expected);
}

#[test]
fn long_and_short_copies_agree() {
    prints(
        "CREATE B 300 ALLOT B 300 46 FILL 97 B C! 98 B 1+ C! B B 2+ 200 CMOVE B 198 + 6 TYPE
         B 10 + 100 45 FILL B 108 + 4 TYPE",
        "abab..--ab",
    );
}

#[test]
fn output_stays_in_order_and_none_is_lost() {
    let stars = "*".repeat(3000);
    prints(": T 3000 0 DO 42 EMIT LOOP 1 . 43 EMIT BYE ; 45 EMIT T", &format!("-{stars}1 +"));
}

const PUT: &str =
    ": PUT ( block line -- ) 64 * SWAP BLOCK + 124 WORD COUNT ROT SWAP CMOVE UPDATE ;";

#[test]
fn a_block_can_define_and_run_words_and_go_on_in_the_next() {
    prints(
        &format!(
            "{PUT} : --> 1 BLK +! 0 >IN ! ; IMMEDIATE
             1 0 PUT \\ 1 . a comment ends with its line|
             1 1 PUT : TWICE 2* --> 9 .|
             2 0 PUT ; : SHOW 3 0 DO I TWICE . LOOP ; SHOW ( so does an open one|
             : BOOT 7 >R 1 LOAD R> . ; BOOT BLK @ . SHOW"
        ),
        "0 2 4 7 0 0 2 4 ",
    );
}

#[test]
fn a_long_block_is_read_to_its_end() {
    prints(": ONES 1 BLOCK DUP 1024 + SWAP DO 49 I C! 2 +LOOP ; ONES 1 LOAD DEPTH .", "512 ");
}

#[test]
fn line_ends_and_a_byte_order_mark_are_not_part_of_the_text() {
    prints("\u{feff}: T 0 WORD COUNT TYPE ; T a b\r\n.\" é\"\r\n1 .", "a bé1 ");
    prints("1 . \\ a\r2 . ( b\r) 3 .\r", "1 2 3 ");
    crate::fails("\\ a\u{2028}1 .", "bad_structure");
    crate::fails("( a\u{202e} ) 1 .", "bad_structure");
}

#[test]
fn the_system_describes_itself() {
    prints("1 -2 .S DEPTH .", "<2> 1 -2 2 ");
    let words = crate::outcome(&Default::default(), ": A ; : B ; : A ; WORDS").unwrap();
    assert!(words.starts_with("A B ") && words.contains("SWAP ") && !words.contains("(DO)"));
}

#[test]
fn sizes_grow_without_trouble() {
    let chain: String = (1..2000).map(|n| format!(": W{n} W{} 1+ ;\n", n - 1)).collect();
    prints(&format!(": W0 0 ; {chain} W1999 ."), "1999 ");
    let doubling: String = (1..16).map(|n| format!(": P{n} P{0} P{0} ;\n", n - 1)).collect();
    prints(&format!(": P0 1 ; {doubling} P15 DEPTH ."), "32768 ");
    let (open, close) = ("1 0 DO ".repeat(40), "LOOP ".repeat(40));
    prints(&format!(": T {open} I J + . {close} ; T"), "0 ");
    let arms: String = (0..500).map(|n| format!("{n} OF {} ENDOF ", n * 2)).collect();
    prints(&format!(": T CASE {arms} 0 SWAP ENDCASE ; 499 T . 500 T ."), "998 0 ");
}

#[test]
fn the_manual_is_right() {
    let manual = include_str!("../../docs/forth.md");
    let between = |start, end| manual.split_once(start).unwrap().1.split_once(end).unwrap().0;
    for example in manual.split("```forth").skip(1).filter_map(|rest| rest.split("```").next()) {
        prints(example, &example.split_once("\\ prints ").unwrap().1.replace('\n', " "));
    }
    let rows = between("| Set | Words |", "\n\n").lines().filter_map(|row| row.split('`').nth(1));
    let mut listed: Vec<_> = rows.flat_map(str::split_whitespace).collect();
    let words = crate::outcome(&Default::default(), "WORDS").unwrap();
    let mut defined: Vec<_> = words.split_whitespace().collect();
    listed.sort_unstable();
    defined.sort_unstable();
    assert_eq!(listed, defined);
}
