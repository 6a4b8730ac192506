//! `table` prints a document's table of cases from output folders.

use std::path::Path;

use crate::support::{assert_contains, assert_lacks, expect_exit, read, rocgdb_tests, with, write};
use serde_json::json;

const DOCUMENT: &str = "Before.

<!-- begin: table of cases -->
| Case | What it checks | `sim` | `cuda` |
|---|---|---|---|
| `simple` | One \\| two | flaky | passes, in part |
| `finish` | Old words | passes | UNSUPPORTED |
| `gone` | It is no case | passes | passes |
<!-- end: table of cases -->

After.
";

fn write_results(folder: &Path, target: &str, statuses: &[(&str, &str)]) {
    let mut cases = Vec::new();
    for (name, status) in statuses {
        cases.push(json!({"name": name, "status": status, "rerun": "", "attempts": []}));
    }
    let target = json!({"name": target, "debugger": "", "architecture": "", "wave_size": 64});
    let results = json!({
        "format": 1, "target": target, "started": "", "seconds": 0, "warnings": [], "cases": cases
    });
    std::fs::create_dir(folder).unwrap();
    write(folder.join("results.json"), &results.to_string());
}

#[track_caller]
fn assert_row(table: &str, case: &str, cells: &str) {
    let start = format!("| `{case}` |");
    let row = table.lines().find(|row| row.starts_with(&start));
    assert!(row.is_some_and(|row| row.ends_with(cells)), "{row:?}");
}

#[test]
fn results_replace_their_own_cells_and_no_others() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("cases.md");
    write(&path, DOCUMENT);
    let first = [
        ("simple", "passed"),
        ("names", "failed"),
        ("finish", "not_run"),
    ];
    write_results(&dir.path().join("a"), "sim", &first);
    write_results(&dir.path().join("b"), "sim", &[("names", "passed")]);
    write_results(&dir.path().join("c"), "rocm", &[("finish", "ignored")]);
    let table = expect_exit(with(rocgdb_tests(dir.path()), "table cases.md a b c"), 0);
    assert_contains(&table, "| `sim` | `cuda` | `rocm` |");
    assert_row(&table, "simple", "| passes | passes, in part | never run |");
    assert_row(&table, "names", "| fails | never run | never run |");
    assert_row(&table, "finish", "| passes | UNSUPPORTED | fails |");
    assert_lacks(&table, "`gone`");
    assert_lacks(&table, "Old words");
    assert_eq!(read(&path), DOCUMENT);
}

#[test]
fn bad_input_is_named() {
    let dir = tempfile::tempdir().unwrap();
    for (text, folder, cause) in [
        ("No marks.\n", "", "has no table between"),
        (DOCUMENT, "missing", "results.json"),
    ] {
        write(dir.path().join("cases.md"), text);
        let arguments = format!("table cases.md {folder}");
        let said = expect_exit(with(rocgdb_tests(dir.path()), &arguments), 2);
        assert_contains(&said, cause);
    }
}
