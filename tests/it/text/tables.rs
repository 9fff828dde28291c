//! Spellings as data. In each table a case takes one line, and the indented line below it holds
//! what is printed, or the error. `UPDATE_EXPECT=1` writes those lines.

use std::fmt::Write;

/// A file of cases.
pub struct Table {
    name: &'static str,
    text: &'static str,
    /// What goes before and after a case to make it a program.
    frame: [&'static str; 2],
}

pub const ATTRIBUTES: Table = Table {
    name: "attributes.txt",
    text: include_str!("attributes.txt"),
    frame: ["\"t.op\"() {a = ", "} : () -> ()"],
};

pub const PROGRAMS: Table =
    Table { name: "programs.txt", text: include_str!("programs.txt"), frame: ["", ""] };

impl Table {
    fn lines(&self) -> impl Iterator<Item = &'static str> {
        self.text.lines().filter(|line| !line.starts_with(' '))
    }

    /// The programs that MLIR treats as we do.
    pub fn cases(&self) -> impl Iterator<Item = String> {
        self.lines().take_while(|line| !line.starts_with("//")).map(|line| self.frame.join(line))
    }

    fn result(&self, case: &str) -> String {
        let [before, after] = self.frame;
        match loopwright::parse(&self.frame.join(case)) {
            Ok(module) => {
                let text = module.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
                let inner = text.replacen(&format!("module {{ {before}"), "", 1);
                let inner =
                    inner.strip_suffix(&format!("{after} }}")).filter(|_| !after.is_empty());
                inner.unwrap_or(&text).into()
            }
            Err(error) => {
                format!("error at {}: {}", error.column as usize - before.len(), error.message)
            }
        }
    }

    fn check(&self) {
        let mut actual = String::new();
        for line in self.lines() {
            writeln!(actual, "{line}").unwrap();
            if !line.starts_with("//") {
                writeln!(actual, "    {}", self.result(line)).unwrap();
            }
        }
        let path = format!("{}/tests/it/text/{}", env!("CARGO_MANIFEST_DIR"), self.name);
        expect_test::expect_file![path].assert_eq(&actual);
    }
}

#[test]
fn attributes_and_types() {
    ATTRIBUTES.check();
}

#[test]
fn programs() {
    PROGRAMS.check();
}
