//! The folders of `src/` are subjects, with no cycle between them, and no two types share a name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The folders that a file reaches through the crate's root, when it lies `depth` modules below it.
fn imported_folders(depth: usize, source: &str) -> BTreeSet<String> {
    let code = source
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let code = code.collect::<Vec<_>>().join("\n");
    let through_root = format!(r"(?:^|[^$\w])(?:crate::|(?:super::){{{depth}}})(\w+|\{{|\*)");
    let pattern = regex::Regex::new(&through_root).unwrap();
    let imports = pattern.captures_iter(&code);
    imports.map(|import| import[1].to_owned()).collect()
}

/// Each file in a folder of the library, with its modules, such as `["gdb", "session", "mi"]`.
/// Unit tests are left out, since they may use anything.
fn sources() -> Vec<(Vec<String>, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut all = Vec::new();
    for entry in walkdir::WalkDir::new(&root).min_depth(2) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs")
            && !path.ends_with("tests.rs")
        {
            let relative = path.strip_prefix(&root).unwrap().with_extension("");
            let names = relative
                .iter()
                .map(|name| name.to_str().unwrap().to_owned());
            let modules = names.filter(|name| name != "mod").collect();
            let text = std::fs::read_to_string(path).unwrap();
            let code = text.split("\n#[cfg(test)]\nmod tests {").next().unwrap();
            all.push((modules, code.to_owned()));
        }
    }
    all
}

#[test]
fn the_folders_form_no_cycle() {
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (modules, source) in sources() {
        let mut used = imported_folders(modules.len(), &source);
        used.remove(&modules[0]);
        // Only unit tests can reach their helpers.
        used.remove("testing");
        imports.entry(modules[0].clone()).or_default().extend(used);
    }
    // A name from the root that is no folder is never removed, since it could hide a cycle.
    while let Some((leaf, _)) = imports.iter().find(|(_, used)| used.is_empty()) {
        let leaf = leaf.clone();
        imports.remove(&leaf);
        for used in imports.values_mut() {
            used.remove(&leaf);
        }
    }
    assert!(imports.is_empty(), "there is a cycle among {imports:#?}");
}

#[test]
fn every_spelling_of_an_import_is_seen() {
    for (source, seen) in [
        ("use crate::run::Job;", "run"),
        ("use crate::Cx;", "Cx"),
        ("use crate::{sys, run};", "{"),
        ("let _ = super::super::cli::X; use super::log;", "cli"),
    ] {
        assert_eq!(imported_folders(2, source), [seen.to_owned()].into());
    }
}

#[test]
fn every_type_has_a_name_of_its_own() {
    let definition = r"(?m)^(?:pub(?:\(.*?\))? )?(?:struct|enum|trait|type) (\w+)";
    let definition = regex::Regex::new(definition).unwrap();
    let mut places: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (modules, source) in sources() {
        for found in definition.captures_iter(&source) {
            let name = found[1].to_owned();
            places.entry(name).or_default().push(modules.join("::"));
        }
    }
    assert!(places.contains_key("Cx"));
    places.retain(|_, modules| modules.len() > 1);
    assert!(places.is_empty(), "{places:#?}");
}
