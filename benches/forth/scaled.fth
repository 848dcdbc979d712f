( Fixed-point arithmetic with */, narrow and wide, and double sums )
: GROW ( n -- n' ) 10007 10000 */ 1048575 AND 1+ ;
: WIDE ( n -- n' ) 6364136223846793005 1442695040888963407 */ 4294967295 AND 1+ ;
: MAIN 0 0 1 10000000 0 DO GROW WIDE DUP >R 0 D+ R> 1048575 AND LOOP . D. CR ;
MAIN BYE
