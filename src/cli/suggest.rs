//! What a mistyped name may have meant.

use crate::transform::{Pass, Passes};

/// The name that `typed` is a slip of the fingers for.
pub(super) fn closest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let slips = names.map(|name| (strsim::osa_distance(typed, name), name));
    slips.filter(|&(slips, _)| slips <= (typed.len() / 4).max(1)).min().map(|(_, name)| name)
}

/// The passes that `typed` is a slip, the initials or a part of, such as `licm` or `tile`.
pub(super) fn pass<'a>(typed: &str, passes: &'a Passes) -> Vec<&'a str> {
    if let Some(name) = closest(typed, passes.iter().map(Pass::name)) {
        return vec![name];
    }
    // Without their endings, "tile" matches "tiling" and "hoist" matches "Hoists".
    let stems = typed.split('-').map(|word| word.trim_end_matches("ing").trim_end_matches('e'));
    let is_meant = |pass: &&Pass| {
        let (words, summary) = (pass.name().split('-'), pass.summary().to_lowercase());
        let has = |stem| summary.starts_with(stem) || words.clone().any(|it| it.starts_with(stem));
        (typed.len() > 2 && stems.clone().all(has))
            || words.clone().filter_map(|word| word.chars().next()).eq(typed.chars())
    };
    passes.iter().filter(is_meant).map(Pass::name).take(4).collect()
}

/// The end of a message that offers `names`, each after `prefix`; empty if there are none.
pub(super) fn tip(prefix: &str, names: &[&str]) -> String {
    let quoted: Vec<_> = names.iter().map(|name| format!("'{prefix}{name}'")).collect();
    match quoted[..] {
        [] => String::new(),
        _ => format!("\n\n  tip: did you mean {}?", quoted.join(" or ")),
    }
}
