//! Keeps `include/loopwright.h` current. `UPDATE_EXPECT=1 cargo test -p loopwright-c` rewrites it.

use std::path::Path;

#[test]
fn the_header_is_what_cbindgen_generates() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    let mut header = Vec::new();
    bindings.generate().unwrap().write(&mut header);
    let header = spell_out_pointers(&String::from_utf8(header).unwrap());
    expect_test::expect_file![folder.join("include/loopwright.h")].assert_eq(&header);
}

/// cbindgen names each `In<T>` and `Out<T>` by a typedef. A reader wants to see the pointer.
fn spell_out_pointers(header: &str) -> String {
    let mut pointers: Vec<(String, String)> = Vec::new();
    let mut paragraphs = Vec::new();
    for paragraph in header.split("\n\n") {
        let mut text = paragraph.to_owned();
        for (name, pointer) in &pointers {
            text = text
                .replace(&format!("{name} *"), &format!("{pointer}const *"))
                .replace(&format!("{name} "), pointer);
        }
        let typedef =
            text.lines().last().and_then(|line| line.strip_prefix("typedef ")?.strip_suffix(';'));
        match typedef.and_then(|typedef| typedef.rsplit_once('*')) {
            Some((pointee, name)) if name.starts_with("In_") || name.starts_with("Out_") => {
                // A longer name may end in a shorter one, so it goes first.
                pointers.insert(
                    0,
                    (name.to_owned(), format!("{}*", pointee.replacen("const const", "const", 1))),
                );
            }
            _ => paragraphs.push(text),
        }
    }
    paragraphs.join("\n\n")
}
