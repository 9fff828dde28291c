//! Makes each Rust block of the manual a doctest.

macro_rules! pages {
    ($($name:ident = $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme = "README.md",
    analysis = "docs/analysis.md",
    checking = "docs/checking.md",
    fuzzing = "docs/fuzzing.md",
    new_yields = "docs/new-yields.md",
    rewriting = "docs/rewriting.md",
    semantics = "docs/semantics.md",
    text = "docs/text.md",
    transformations = "docs/transformations.md",
    tutorial = "docs/tutorial.md",
}
