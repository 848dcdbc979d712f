//! Imports.

crate::snapshots! {
    missing_module: "import shapes.round;\nfn main() { round.f(); }",
    import_cycle: "import a;\n--- a.ribo\nimport b;\n--- b.ribo\nimport a;",
    private_and_missing_items: "
import geo;
fn main(s: geo.Secret) {
    geo.hidden();
    geo.aera();
    area();
    print(geo);
}
--- geo.ribo
struct Secret {}
fn hidden() {}
pub fn area() {}",
    an_error_names_the_file_that_has_it: "import a.b;\nfn main() { b.f(); }\n--- a/b.ribo\npub fn f() { print(1 + true); }",
    a_missing_import: "fn main(p: geo.P) { geo.s(); let geo.Q(_) = p; }",
    a_method_is_public_and_beside_its_type: "
import geo;
fn main() { print((geo.P(x: 1).area(), geo.P(x: 1).secret(), 1.double())); }
--- geo.ribo
pub struct P { x: Int }
pub fn area(p: P) -> Int { p.x }
fn secret(p: P) -> Int { p.x }
pub fn double(n: Int) -> Int { 2 * n }",
    imported_items_exist_and_are_public: "
import geo.{aera, secret, unit};
--- geo.ribo
import units.{unit};
pub fn area() -> Int { secret() + unit() }
fn secret() -> Int { 1 }
--- units.ribo
pub fn unit() -> Int { 1 }",
    an_imported_item_may_not_clash: "
import geo.{area};
fn area() {}
--- geo.ribo
pub fn area() {}",
    an_unused_item_is_pointed_out: "
import geo.{area, Shape, Size};
fn main() { print(Dot); }
--- geo.ribo
pub fn area() {}
pub enum Shape { Dot }
pub type Size = Int;",
    types_are_written_as_the_file_would_write_them: "
import lib.heap;
import lib.node as n;
fn main() { let _: heap.Heap = n.Node(); print(heap.Heap(f: || 1) == heap.Heap(f: || 1)); }
--- lib/heap.ribo
pub struct Heap { f: fn() -> Int }
pub fn size(heap: Heap) -> Int { heap }
--- lib/node.ribo
pub struct Node {}",
    two_types_of_one_spelling_get_their_full_names: "
import other;
import lib.geo;
fn main() { let _: geo.P = other.make(); }
--- other.ribo
import geo;
pub fn make() -> geo.P { geo.P() }
--- geo.ribo
pub struct P {}
--- lib/geo.ribo
pub struct P {}",
    two_imports_of_one_name: "import a.x;\nimport x;\n--- a/x.ribo\n\n--- x.ribo\n",
}
