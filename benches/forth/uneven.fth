( Words whose stack effect depends on their data, so that the stack is in memory )
: DIGITS ( n -- digits count ) 0 SWAP BEGIN 10 /MOD ROT 1+ SWAP DUP 0= UNTIL DROP ;
: SUM ( xs count -- n ) 0 SWAP 0 DO + LOOP ;
: MAIN 0 6000000 0 DO I DIGITS SUM + LOOP . CR ;
MAIN BYE
