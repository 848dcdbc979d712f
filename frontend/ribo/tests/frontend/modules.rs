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
    two_imports_of_one_name: "import a.x;\nimport x;\n--- a/x.ribo\n\n--- x.ribo\n",
}
