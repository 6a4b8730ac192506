//! `table` makes a document's table of cases from output folders.

use std::os::unix::fs::{MetadataExt, chown};
use std::path::Path;

use crate::support::{
    ROCGDB_TESTS, assert_contains, assert_lacks, expect_exit, on_sim, read, report_skip,
    rocgdb_tests, with, write,
};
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
fn assert_row(document: &str, case: &str, cells: &str) {
    let start = format!("| `{case}` |");
    let row = document.lines().find(|row| row.starts_with(&start));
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
    expect_exit(with(rocgdb_tests(dir.path()), "table cases.md a b c"), 0);

    let document = read(&path);
    assert!(document.starts_with("Before.\n") && document.ends_with("\nAfter.\n"));
    assert_contains(&document, "| `sim` | `cuda` | `rocm` |");
    assert_row(
        &document,
        "simple",
        "| passes | passes, in part | never run |",
    );
    assert_row(&document, "names", "| fails | never run | never run |");
    assert_row(&document, "finish", "| passes | UNSUPPORTED | fails |");
    assert_lacks(&document, "`gone`");
    assert_lacks(&document, "Old words");

    expect_exit(with(rocgdb_tests(dir.path()), "table cases.md"), 0);
    assert_eq!(read(&path), document);
}

#[test]
fn bad_input_leaves_the_document_alone() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("cases.md");
    for (text, folder, cause) in [
        ("No marks.\n", "", "has no place for the table"),
        (DOCUMENT, "missing", "results.json"),
    ] {
        write(&path, text);
        let arguments = format!("table cases.md {folder}");
        let said = expect_exit(with(rocgdb_tests(dir.path()), &arguments), 2);
        assert_contains(&said, cause);
        assert_eq!(read(&path), text);
    }
}

#[test]
fn a_document_keeps_its_mark_and_line_ends() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("cases.md");
    let rewritten = |text: &str| {
        write(&path, text);
        expect_exit(with(rocgdb_tests(dir.path()), "table cases.md"), 0);
        read(&path)
    };
    let saved_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(
        rewritten(&saved_on_windows(DOCUMENT)),
        saved_on_windows(&rewritten(DOCUMENT))
    );
    let pasted = "One line from elsewhere.\r\n";
    assert_eq!(
        rewritten(&format!("{pasted}{DOCUMENT}")),
        format!("{pasted}{}", rewritten(DOCUMENT))
    );
}

#[test]
fn root_leaves_a_document_to_its_owner() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("cases.md");
    write(&path, DOCUMENT);
    if chown(&path, Some(4711), Some(4712)).is_err() {
        return report_skip("only root can give a file to another user");
    }
    expect_exit(with(rocgdb_tests(dir.path()), "table cases.md"), 0);
    let rewritten = path.metadata().unwrap();
    assert_ne!(read(&path), DOCUMENT);
    assert_eq!((rewritten.uid(), rewritten.gid()), (4711, 4712));
}

#[test]
fn a_document_in_another_encoding_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("cases.md");
    let latin_1 = [b"Caf\xe9\n", DOCUMENT.as_bytes()].concat();
    std::fs::write(&path, &latin_1).unwrap();
    let said = expect_exit(with(rocgdb_tests(dir.path()), "table cases.md"), 2);
    assert_contains(&said, "cases.md");
    assert_contains(&said, "UTF-8");
    assert_eq!(std::fs::read(&path).unwrap(), latin_1);
}

#[test]
fn a_write_that_fails_leaves_the_document_whole() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("cases.md");
    write(&path, DOCUMENT);
    let mut command = on_sim("sh", dir.path());
    let disk_is_full = "trap '' XFSZ; ulimit -f 1; exec \"$0\" table cases.md";
    command.args(["-c", disk_is_full, ROCGDB_TESTS]);
    assert_contains(&expect_exit(command, 2), "cannot write cases.md");
    assert_eq!(read(&path), DOCUMENT);
}

#[test]
fn the_checkout_around_the_document_must_have_the_binarys_cases() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("newer/docs/cases.md");
    write(&path, DOCUMENT);
    write(dir.path().join("newer/cases/gone.rs"), "");
    write(dir.path().join("newer/programs/gone.cpp"), "");
    let command = with(rocgdb_tests(dir.path()), "table newer/docs/cases.md");
    let said = expect_exit(command, 2);
    assert_contains(&said, "not built from this cases/gone.rs");
    assert_contains(&said, "must be named in cases/mod.rs");
    assert_eq!(read(&path), DOCUMENT);
}
