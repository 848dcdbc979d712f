( Output: numbers, pictured numbers and single characters )
: CENTS ( n -- ) 0 <# # # 46 HOLD #S #> TYPE ;
: BAR ( n -- ) 31 AND 0 ?DO 42 EMIT LOOP ;
: MAIN 300000 0 DO I . I CENTS SPACE I BAR CR LOOP ;
MAIN BYE
