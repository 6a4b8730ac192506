//! The layers of `docs/architecture.md` import only downwards.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// From the bottom up.
const LAYERS: [&str; 8] = [
    "base", "data", "engine", "targets", "case", "report", "run", "cli",
];

/// What is wrong with the imports of a file that lies `depth` modules below the root, in `layer`.
fn faults(layer: &str, depth: usize, source: &str) -> Vec<String> {
    let code = source
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let code = code.collect::<Vec<_>>().join("\n");
    let allowed = &LAYERS[..=LAYERS.iter().position(|known| *known == layer).unwrap()];
    let mut found = Vec::new();
    let through_root = format!(r"\b(?:crate::|(?:super::){{{depth}}})(\w+|\{{|\*)");
    for import in regex::Regex::new(&through_root)
        .unwrap()
        .captures_iter(&code)
    {
        // The crate's root holds the helpers of the unit tests.
        if !allowed.contains(&&import[1]) && &import[1] != "testing" {
            found.push(import[0].to_owned());
        }
    }
    found
}

/// Each file of the library with its modules, such as `["engine", "session", "mi"]`.
fn sources() -> Vec<(Vec<String>, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut all = Vec::new();
    for entry in walkdir::WalkDir::new(&root).min_depth(2) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let relative = path.strip_prefix(&root).unwrap().with_extension("");
            let names = relative
                .iter()
                .map(|name| name.to_str().unwrap().to_owned());
            let modules = names.filter(|name| name != "mod").collect();
            all.push((modules, std::fs::read_to_string(path).unwrap()));
        }
    }
    all
}

/// A file's code, without the module of tests at its end, which lies one level deeper.
fn without_tests(source: &str) -> &str {
    source.split("\n#[cfg(test)]\nmod tests {").next().unwrap()
}

#[test]
fn no_layer_imports_from_above_or_through_the_root() {
    let mut problems = Vec::new();
    for (modules, source) in sources() {
        let code = without_tests(&source);
        let mut found = faults(&modules[0], modules.len(), code);
        found.extend(faults(
            &modules[0],
            modules.len() + 1,
            &source[code.len()..],
        ));
        problems.extend(
            found
                .iter()
                .map(|import| format!("{}: {import}", modules.join("::"))),
        );
    }
    assert_eq!(problems, [""; 0]);
}

#[test]
fn the_parts_of_the_lower_layers_form_no_cycle() {
    let pattern = regex::Regex::new(r"\bcrate::(\w+::\w+)").unwrap();
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (modules, source) in sources() {
        if modules.len() < 2 || !LAYERS[..3].contains(&&*modules[0]) {
            continue;
        }
        let part = modules[..2].join("::");
        let sibling = format!("crate::{}::", modules[0]);
        let code = without_tests(&source)
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        let code = code
            .collect::<Vec<_>>()
            .join("\n")
            .replace(&"super::".repeat(modules.len() - 1), &sibling);
        let used = pattern
            .captures_iter(&code)
            .map(|import| import[1].to_owned());
        imports
            .entry(part.clone())
            .or_default()
            .extend(used.filter(|used| *used != part));
    }
    while let Some(leaf) = imports
        .iter()
        .find(|(_, used)| !used.iter().any(|part| imports.contains_key(part)))
    {
        imports.remove(&leaf.0.clone());
    }
    assert!(imports.is_empty(), "there is a cycle among {imports:#?}");
}

#[test]
fn every_spelling_of_an_upward_import_is_seen() {
    for source in [
        "use crate::run::Job;",
        "use crate::Cx;",
        "use crate::{base, run};",
        "let _ = super::super::cli::X;",
    ] {
        assert_eq!(faults("engine", 2, source).len(), 1, "{source}");
    }
    assert_eq!(
        faults("engine", 2, "use crate::data::X; use super::log;"),
        [""; 0]
    );
}
