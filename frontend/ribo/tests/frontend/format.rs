//! The formatter's style. Its promises are tested in the root package, in `tests/language`.

fn format(source: &str) -> String {
    let format = |source: &str| {
        ribo_frontend::format(crate::ROOT, source.as_bytes(), &Default::default())
            .unwrap_or_else(|errors| panic!("{}\n{source}", crate::rendered(&errors)))
    };
    let formatted = format(source);
    assert_eq!(format(&formatted), formatted, "from\n{source}");
    formatted
}

/// Makes a test of each source, whose snapshot shows it above the result.
macro_rules! styles {
    ($($name:ident: $source:expr,)+) => {$(
        #[test]
        fn $name() {
            let source = $source.trim_start_matches('\n');
            let report = format!("{source}\n----\n{}", format(source));
            insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(report) });
        }
    )+};
}

styles! {
    items: r#"


import a . b;import a.b as c ;
pub   const N:Int=0xFF_ff;



extern"app/users"fn name<T>(id:Int,)->Text;
input rate:Float at"shop/rate";
cell total:Float at"shop/total"=rate*2.5e-3;
struct Empty{} struct P<T>{pub x:T,
y:(fn(Int)->[T]),}
enum Shape{Point,Circle(Float),

Rectangle(Float,Float),Polygon([(Float,Float)]),Group(Dict<Text,Option<Shape>>),Label((Text,))}
fn twice(n:Int)->Int{
2*n
}
fn nothing(){}
fn longer(price:Float,rate:Float)->Float{price*(1.0+rate)+shipping_for(price)}
fn merge<T>(from:[T],var to:[T],(low,high):(Int,Int),less:fn(T,T)->Bool)->Result<Dict<Text,[T]>,Text>{to}
test"adds"{assert_eq(1+1,2)}
"#,
    later_forms: r##"
import a.b.{ f,T as U, };import c.{a_first_long_name,a_second_long_name,a_third_long_name,a_fourth_long_name,AFifthLongName};
pub type Pairs<T>=[(Text,T)];
enum Shape tagged"type"{Circle(radius:Float as"r")as"circle",Box(width:Int,height:Int,),Dot as"."}
fn next(inout rng:Rng,var n:Int)->Int{
let Some(x)=next( & rng.inner[0],n)else{return 0;};
let[first,..rest]=(1..=4)else{break};
'outer:for(key,value)in{"a":1,r#"b""#:'\''}{'inner : loop{continue 'outer;break 'inner 1}}
let table={"a first long key":"a first long value","a second long key":"a second long value","a third long key":r"\d"};
match x{[]|[..]=>0,[..,'a'..='z']=>1,-9..=-1=>2}}
"##,
    statements: r#"
fn main(){;

let(a,b):(Int,_)=(1,-2);;var xs=[0;n+1];let one=(1,);


xs[a].y>>=1;xs++=[! true];(a,b)=(b,a);let p=P(x:,y:1,..old);
for i in 0..=n{print(i)}
while let Some(x)=next()?{if x>=1||x>>2<3{continue}else{break}}
loop{}
if a{f()}else{g()};
let sign=if a<0{-1}else if a>0{1}else{0};
let f=|x||y:Int|->Int{x as Int+y};let g=| |t.0 .1+1 .0;
return((a));
}
fn sign(a:Int)->Int{if a<0{-1}else if a>0{1}else{0}}
fn abs(a:Int)->Int{if a<0{-a}else{a}}
"#,
    matches: r#"
fn main(){
let name=match token{Name(name)=>name,_=>""};
match shape{
-1|(2)=>{}
P(x:,y:(1,),..)if x>0=>{total+=x}

Node(left,key,_,right)=>key==wanted||has(if wanted<key{left}else{right},wanted_by_the_caller),
Node(left_subtree,key,height,right_subtree)if height>height_of(left_subtree)+height_of(right_subtree)=>key,
"January"|"February"|"March"|"April"|"May"|"June"|"July"|"August"|"September"|"October"|"November"=>1,
Rectangle(width:0.0,height:_)|Rectangle(width:_,height:0.0)|Circle(centre:_,radius:0.0)|Polygon(corners:_)=>0,
Some(inner)=>match inner{A=>1,B=>{return 2;}}
_=>Decision(user:request.user,action:request.action,resource:request.resource,allowed:false,rule:None)
}}
"#,
    chains: r#"
fn main(){
let total=order.lines.map(|line|line.price*line.quantity).filter(|amount|amount>minimum).fold(0,|a,b|a+b)?.0;
xs.map(|line|line.price*line.quantity).filter(|amount|amount>minimum).fold(0,|sum,amount|sum+amount);
let segments=target.split("?")[0].split("/").map(|segment|segment.trim()).filter(is_meaningful).len();
let rows=text.lines().map(|line|{let cells=line.split(",");cells.len()});
let rows=text.lines().map(|line|{let cells=line.split(",");cells.len()}).sum();
[first_of_all_the_candidates,second_of_all_the_candidates,third_of_all_the_candidates,the_last_one].sort().first();
let allowed=request.user==resource.owner&&request.hour>=opening_hour||request.roles.contains("admin")&&!locked;
if request.user==resource.owner&&request.hour>=opening_hour&&request.hour<closing_hour&&!locked{allow();}
}
"#,
    arguments: r#"
fn main(){
let rules=policy.rules.filter(|rule|{rule.actions.any(covers)&&rule.resource.covers(resource)&&rule.when.holds(request)});
items.fold(dict(),|counts,item|match item{Some(key)=>counts.insert(key,1),None=>counts,_=>dict()});
items.fold(0,|sum,item|if item.is_discounted{sum+item.price*item.quantity/2}else{sum+item.price*item.quantity});
let is_valid=checksum(first_argument_of_the_call,second_argument_of_the_call,third_argument_of_the_call)==0;
Some(Hit(client:parts[0].words().first()?,status:reply.get(0)?.parse_int()?,millis:reply.get(2)?.parse_int()?));
report_the_outcome(summarise(orders_of_this_month,orders_of_last_month,currency,rounding_of_cents));
draw(canvas_of_the_main_window,Point(x:left+margin,y:top+margin),Size(width:columns*8,height:rows*16));
print("a text that is too long for any line stays where it is, and so does ${ all.of( 1+2 ):>8} in its holes");
let primes=[2,3,5,7,11,13,17,19,23,29,31,37,41,43,47,53,59,61,67,71,73,79,83,89,97,101,103,107,109,113,127,131];
let rows=[[1.0,0.0,0.0,0.0],[0.0,1.0,0.0,0.0],[0.0,0.0,1.0,0.0],[0.0,0.0,0.0,1.0],[0.0,0.0,0.0,0.0]];
let wide=["日本語日本語日本語日本語日本語日本語日本語日本語日本語日本語","日本語日本語日本語日本語日本語"];
let poem="two
  lines";
}
"#,
    closures: r#"
fn main(){
let a=xs.fold(dict(),|seen,item|seen.insert(item,seen.get(item).or(0)+weight_of(item,all_the_other_items)));
let b=xs.fold(dict(),|seen,item|seen.insert(item,seen.get(item).or(0)+weight_of(item,all_the_other_items_of_the_same_kind)));
let c=rules.any(|rule|rule.actions.any(covers)&&rule.resource.covers(resource)&&rule.when.holds(request)&&!rule.is_off);
let d=Some(rows.map(|row|Hit(client:row[0].words().first()?,status:row.get(1)?.parse_int()?,millis:row.get(2)?.parse_int()?)));
let e=rows.flat_map(|row|row.cells.map(|cell|{let text=cell.trim();text.len()}));
let f=rows.map(|row|// why
row.len());
}
"#,
    comments_beside_operators_and_else: r#"
import a;
import b;
const N:Int=- -1;
fn main(){
let ok=aaa>1&&// first
bbb>2||
// second
ccc>=/* third */3;
match n{1|// one
2=>{}}
if a{b}
// otherwise
else{c}
	/*
	 * moved

	 *   as a whole
	 */
  /* kept, since a line
 starts further left */
}
"#,
    comments: r#"

// The file.


/// The struct.
struct P{x:Int,// trailing
// own line
y:Int/* inline */}
fn empty(/* none */){/* nothing */}
fn todo(){
// later
}
fn main(){// after the brace

  // first
let a=/* one */1+f(/* two */2,3/* three */);   // end
let b=// why
a;
let c=a// left
+b;
items// all
.map(|x|{let y=x;y});
g(a// before the comma
,b,

// before the bracket

);
let grid=[1,2,3,// top
4,5,6];
if a{b}// then
else{c}
    /* a block
       comment */
a// value
}// after
// The end."#,
}

#[test]
fn a_file_may_have_no_items() {
    assert_eq!(format(""), "");
    assert_eq!(format("\u{feff} \n\n"), "");
    assert_eq!(format("\n\n  // a  \n\n\n/* b */ /* c */"), "// a\n\n/* b */ /* c */\n");
}

#[test]
fn line_endings_become_newlines_and_texts_keep_their_values() {
    assert_eq!(
        format("\u{feff}// é\r\n\r\nconst\tA: Text = \"a\t\r\nb \r\r\nc\r${1 /* d */}\";"),
        "// é\n\nconst A: Text = \"a\t\nb \n\nc\n${1 /* d */}\";\n"
    );
    let tidy = "// a\n\nfn f() {\n    /* b\n       c */\n    g(); // d\n\n    h();\n}\n";
    assert_eq!(format(&tidy.replace('\n', "\r")), tidy);
}

#[test]
fn a_comment_does_not_join_the_token_before_it() {
    let formatted = format("const A: Int = 1 /*\n*/ / // c\n2;");
    assert!(formatted.contains("*/ // c\n    / 2"), "{formatted}");
}

#[test]
fn a_comment_survives_between_any_two_tokens() {
    let source = "import a . b as c ; pub struct S < T , > { pub x : ( T ) , } enum E { A ( ) , B } \
        extern \"h\" fn e ( ) -> fn ( [ _ ] ) -> ( T , ) ; cell c : D < K > at \"p\" = [ 1 ; 2 ] ; \
        test \"t\" { } fn f ( var a : T ) { ; let ( x , ) : T = - a . b ( ) . c ( 1 , ) ? [ 0 ] . 0 ; ; \
        x >>= ( 1 as T ) || h ( | y , | -> T { y } ) ; g ( | | { 1 } ) ; P ( x : , y : [ 1 , 2 ] , .. p ) ; \
        for _ in 0 .. 1 { break } while let - 1 | ( 2 ) = x { } loop { return 1 ; } ; \
        match x { A ( k : 1 , .. ) if x => { } _ => \"${x}\" , } if a { 1 } else if b { 2 } else { 3 } }";
    let words = Vec::from_iter(source.split(' '));
    let comments = ["// #\n", "\n\n// #\n\n", "/* # */", "/* # */\n", "\n/* # */", "/* #\n*/"];
    for at in 0..words.len() {
        for (first, second) in comments.iter().flat_map(|a| comments.map(|b| (a, b))) {
            let (before, after) = (words[..at].join(" "), words[at + 1..].join(" "));
            let second = second.replace('#', "@");
            let formatted = format(&format!("{before} {first} {} {second} {after}", words[at]));
            let marks = String::from_iter(formatted.matches(['#', '@']));
            assert_eq!(marks, "#@", "{formatted}");
            assert!(formatted.lines().all(|line| !line.ends_with(' ')), "{formatted}");
        }
    }
}

#[test]
fn deep_and_long_sources_give_output_in_proportion() {
    let shapes = [
        ("(", ")"),
        ("[", "]"),
        ("f(", ")"),
        ("{ ", " }"),
        ("|x| ", ""),
        ("-", ""),
        ("", " + 1"),
        ("", "?"),
        ("if a { 1 } else ", ""),
        ("match a { _ => ", " }"),
    ];
    let pairs = [("", ".f()"), ("f(1, ", ").a"), ("(1 + ", ")"), ("x = ", "")];
    let cases = shapes.map(|shape| (shape, 9_000)).into_iter().chain(pairs.map(|it| (it, 4_500)));
    for ((open, close), depth) in cases {
        let body = format!("{}{{ 1 }}{}", open.repeat(depth), close.repeat(depth));
        let formatted = format(&format!("const A: Int = {body};"));
        assert!(formatted.len() < 250 * depth, "{open}{close}: {}", formatted.len());
    }
}
