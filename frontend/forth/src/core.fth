\ The words that are defined in Forth. This file only compiles: no word here is lowered until a
\ program runs it. A short word without branches is copied into its callers, and a name in brackets
\ is hidden from programs.

\ Stacks

: DUP    1 PICK ;
: OVER   2 PICK ;
: SWAP   2 ROLL ;
: ROT    3 ROLL ;
: -ROT   ROT ROT ;
: NIP    SWAP DROP ;
: TUCK   SWAP OVER ;
: 2DROP  DROP DROP ;
: 2DUP   OVER OVER ;
: 2OVER  4 PICK 4 PICK ;
: 2SWAP  4 ROLL 4 ROLL ;
: 2ROT   6 ROLL 6 ROLL ;
: ?DUP   DUP IF DUP THEN ;
: R@     R> DUP >R ;

\ Arithmetic

: 1+      1 + ;
: 1-      1 - ;
: 2+      2 + ;
: 2-      2 - ;
: 2*      2 * ;
: 2/      1 (ARSHIFT) ;
: CELL    8 ;
: CELLS   8 * ;
: CELL+   8 + ;
: CHARS   ;
: CHAR+   1 + ;
: ALIGNED 7 + -8 AND ;
: NEGATE  0 SWAP - ;
: INVERT  -1 XOR ;
: FALSE   0 ;
: TRUE    1 ;
: 0=      0 = ;
: NOT     0 = ;
: 0<>     0 <> ;
: 0<      0 < ;
: 0>      0 > ;
: <=      > 0= ;
: >=      < 0= ;
: U>      SWAP U< ;
: WITHIN  ( n low high -- flag )  OVER - -ROT - U> ;
: ABS     DUP 0< IF NEGATE THEN ;
: MAX     2DUP < IF SWAP THEN DROP ;
: MIN     2DUP > IF SWAP THEN DROP ;
: /MOD    2DUP / ROT ROT 3 PICK * - SWAP ;

\ Counted loops keep the limit on the return stack, and the index above it.

: (DO)     ( limit index -- )  SWAP >R >R ;
: (?DO)    ( limit index -- runs )  2DUP (DO) <> ;
: (LOOP)   ( -- ends )  R> 1+ DUP R@ < SWAP >R 0= ;
: (+LOOP)  ( step -- ends )  DUP 0< SWAP R> + DUP R@ < SWAP >R = ;
: UNLOOP   R> R> 2DROP ;
: LEAVE    R> R> DROP DUP >R >R ;
: I        R@ ;
: J        R> R> R@ SWAP >R SWAP >R ;

\ Double numbers

: S>D      DUP 63 (ARSHIFT) ;
: D+       ROT + ROT ROT OVER + DUP ROT U< ROT + ;
: DNEGATE  INVERT OVER 0= + SWAP NEGATE SWAP ;
: D-       DNEGATE D+ ;
: D0=      OR 0= ;
: D=       ROT = ROT ROT = AND ;
: D<       ROT 2DUP = IF 2DROP U< ELSE > NIP NIP THEN ;
: DU<      ROT 2DUP = IF 2DROP U< ELSE SWAP U< NIP NIP THEN ;
: DABS     DUP 0< IF DNEGATE THEN ;
: DMAX     2OVER 2OVER D< IF 2SWAP THEN 2DROP ;
: DMIN     2OVER 2OVER D< IF ELSE 2SWAP THEN 2DROP ;

: (HALVES)  ( u -- low high )  DUP 4294967295 AND SWAP 32 RSHIFT ;

: U*  ( u u -- ud )
  2DUP * ROT (HALVES) 4 ROLL (HALVES)       ( low a0 a1 b0 b1 )
  4 PICK 3 PICK * 32 RSHIFT ROT 4 PICK * +  ( low a0 a1 b1 a1*b0+carry )
  (HALVES) SWAP 5 ROLL 4 PICK * + 32 RSHIFT +  ROT ROT * + ;

: U/MOD  ( ud u -- remainder quotient )
  OVER IF 3 PICK ROT 3 PICK (UD/) ELSE NIP 2DUP (U/) THEN
  DUP >R * - R> ;

: (NARROW)  ( a b -- flag: both fit in 32 bits )
  2147483648 + SWAP 2147483648 + OR 32 RSHIFT 0= ;

: (SIGNED/MOD)  ( ud sign divisor -- remainder quotient )
  DUP >R SWAP >R ABS U/MOD
  R@ 0< IF SWAP NEGATE SWAP THEN
  R> R> XOR 0< IF NEGATE THEN ;

: (WIDE*/MOD)  ( a b c -- remainder quotient )
  >R 2DUP XOR >R ABS SWAP ABS U* R> R> (SIGNED/MOD) ;

: */MOD  3 PICK 3 PICK (NARROW) IF >R * R> /MOD ELSE (WIDE*/MOD) THEN ;
: */     3 PICK 3 PICK (NARROW) IF >R * R> / ELSE (WIDE*/MOD) NIP THEN ;

: UM*     U* ;
: UM/MOD  U/MOD ;

\ As unsigned, a negative factor is too large by 2^64, so the high cell is by the other factor.
: M*  ( a b -- d )  2DUP 0< * >R  2DUP SWAP 0< * >R  U* R> - R> - ;

: SM/REM  ( d n -- remainder quotient )  >R DUP >R DABS R> R> (SIGNED/MOD) ;
: FM/MOD  ( d n -- remainder quotient )
  DUP >R SM/REM  OVER 0<> 3 PICK R@ XOR 0< AND IF 1- SWAP R@ + SWAP THEN  R> DROP ;

\ Memory

: +!     DUP @ ROT + SWAP ! ;
: 2@     DUP CELL+ @ SWAP @ ;
: 2!     TUCK ! CELL+ ! ;
: COUNT  DUP 1+ SWAP C@ ;

: MOVE  ( from to cells -- )
  BEGIN DUP 0> WHILE >R OVER @ OVER ! CELL+ SWAP CELL+ SWAP R> 1- REPEAT DROP 2DROP ;

\ For a few bytes, a loop is quicker than a call to the system.
: CMOVE  ( from to count -- )
  DUP 64 > IF (CMOVE) EXIT THEN
  BEGIN DUP 0> WHILE >R OVER C@ OVER C! 1+ SWAP 1+ SWAP R> 1- REPEAT DROP 2DROP ;

: FILL  ( address count byte -- )
  OVER 64 > IF (FILL) EXIT THEN
  >R BEGIN DUP 0> WHILE OVER R@ SWAP C! 1- SWAP 1+ SWAP REPEAT 2DROP R> DROP ;

: ERASE  0 FILL ;

\ DEPTH leaves the whole stack in memory. With a literal count, these two are never reached.
: (ITEM)  ( n -- address )  DUP 1- DEPTH 2- U< (?POSITION)  DEPTH 1- SWAP - CELLS (STACK) + ;
: (PICK)  (ITEM) @ ;
: (ROLL)  DUP >R (ITEM) DUP @ R> SWAP >R >R DUP CELL+ SWAP R> 1- MOVE DROP R> ;

\ The dictionary

: HERE   (DP) @ ;
: ALLOT
  DUP (FENCE) @ HERE - < 0= (?FENCE)  DUP (DICTIONARY-END) HERE - > 0= (?ROOM)  (DP) +! ;
: ,      HERE 8 ALLOT ! ;
: C,     HERE 1 ALLOT C! ;
: ALIGN  HERE ALIGNED HERE - ALLOT ;

: VARIABLE    CREATE 0 , ;
: 2VARIABLE   CREATE 0 , 0 , ;
: CONSTANT    CREATE , DOES> @ ;
: 2CONSTANT   CREATE , , DOES> 2@ ;
: VOCABULARY  CREATE DOES> CONTEXT ! ;

\ A value is known for one before its cell is filled, which may fail while a file is only checked.
: (VALUE)  CREATE DOES> @ ;
: VALUE    (VALUE) , ;
: DEFER    CREATE 0 , DOES> @ DUP (?DEFERRED) EXECUTE ;

\ POSTPONE puts these around a word that does one thing when compiled and another when interpreted.
: (COMPILING)  STATE @ >R 1 STATE ! ;
: (AS-BEFORE)  R> STATE ! ;

: FORTH        (FORTH) CONTEXT ! ; IMMEDIATE
: DEFINITIONS  CONTEXT @ CURRENT ! ;
: [            0 STATE ! ; IMMEDIATE
: ]            1 STATE ! ;
: DECIMAL      10 BASE ! ;
: HEX          16 BASE ! ;
: ABORT        0 0 (ABORT) ;
: 79-STANDARD  ;

\ Output

\ Characters gather in a buffer until the end of the line, or until the system is asked for anything.
: EMIT  ( char -- )
  (PENDING) @ 2DUP (OUTPUT-SIZE) U< SWAP 10 <> AND
  IF TUCK (OUTPUT) + C! 1+ (PENDING) ! ELSE DROP (EMIT) THEN ;

: BL      32 ;
: CR      10 EMIT ;
: SPACE   BL EMIT ;
: SPACES  BEGIN DUP 0> WHILE SPACE 1- REPEAT DROP ;
: D.      0 D.R SPACE ;
: .       S>D D. ;
: U.      0 D. ;
: .R      SWAP S>D ROT D.R ;
: U.R     0 SWAP D.R ;
: ?       @ . ;

: -TRAILING  ( address count -- address count' )
  BEGIN DUP 0> WHILE 2DUP + 1- C@ BL = WHILE 1- REPEAT THEN ;

\ Pictured output grows downwards from the end of its buffer.

VARIABLE (HELD)
: (RADIX)  BASE @ DUP 2- 35 U< (?BASE) ;
: <#       0 (HELD) ! ;
: HOLD     (HELD) @ DUP (PICTURE-SIZE) U< (?PICTURE) 1+ DUP (HELD) ! (PICTURE-END) SWAP - C! ;
: #>       2DROP (PICTURE-END) (HELD) @ TUCK - SWAP ;
: SIGN     0< IF 45 HOLD THEN ;
: #        0 (RADIX) U/MOD >R BASE @ U/MOD SWAP DUP 9 > 7 * + 48 + HOLD R> ;
: #S       BEGIN # 2DUP D0= UNTIL ;

\ Input

: (DIGIT)  ( char -- value, which is 36 or more if it is no digit )
  DUP 48 - 10 U< IF 48 - ELSE 32 OR 97 - DUP 26 U< IF 10 + ELSE DROP 36 THEN THEN ;

: >NUMBER  ( ud address count -- ud' address' count' )
  BEGIN DUP WHILE OVER C@ (DIGIT) DUP (RADIX) < WHILE
    -ROT >R >R >R  BASE @ * SWAP BASE @ U* ROT +  R> 0 D+  R> 1+ R> 1-
  REPEAT DROP THEN ;

: CONVERT  ( d address -- d' address' )  1+ -1 >NUMBER DROP ;
: SOURCE   (SOURCE) (SOURCE-SIZE) ;

\ (INTERPRET) goes as far as the next word that needs the backend, and leaves its token.
: (INTERPRET-ALL)  BEGIN (INTERPRET) ?DUP WHILE EXECUTE REPEAT ;
: EVALUATE         ( address count -- )  (ENTER-TEXT) (INTERPRET-ALL) (LEAVE-TEXT) ;

: EXPECT  ( address count -- )
  DUP 1 < IF 2DROP EXIT THEN
  BEGIN KEY DUP 0< OVER 10 = OR IF DROP 1 ELSE 3 PICK C! 1- SWAP 1+ SWAP DUP 0= THEN UNTIL
  DROP 0 SWAP C! ;

\ Blocks

VARIABLE SCR
: BUFFER  BLOCK ;

: LOAD  ( block -- )
  DUP 0> (?BLOCK)  BLK @ >R >IN @ >R  BLK ! 0 >IN !  (INTERPRET-ALL)  R> >IN ! R> BLK ! ;

: LIST  ( block -- )
  DUP BLOCK SWAP DUP SCR !  BASE @ >R DECIMAL  ." Screen " 0 .R CR
  16 0 DO I 2 .R SPACE DUP I 64 * + 64 -TRAILING TYPE CR LOOP
  DROP R> BASE ! ;
