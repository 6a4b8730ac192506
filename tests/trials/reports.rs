//! The reports are whole, other tools read them, and output in them stays text.

use std::path::Path;
use std::process::Command;

use crate::lab::Lab;
use crate::support::dejagnu::Testsuite;
use crate::support::{
    CHECKOUT, assert_contains, assert_lacks, assert_matches, expect_exit, gdb_source, optional_tool,
};

crate::tests![
    output_cannot_forge_a_result,
    bad_names_are_reported,
    gdbs_own_script_merges_ours_with_dejagnus,
    compare_lists_what_changed,
    the_page_shows_causes_first_and_runs_no_script,
    results_of_format_1_open,
];

/// What GDB's `dg-extract-results.py` makes of the files. It warns of one that it cannot read.
pub fn merged_by_gdb(lab: &Lab, arguments: &[&str]) -> Option<String> {
    let mut merge = Command::new(optional_tool("python3")?);
    let merged = expect_exit(
        merge
            .arg(gdb_source()?.join("contrib/dg-extract-results.py"))
            .args(arguments)
            .current_dir(lab.path("")),
        0,
    );
    assert_lacks(&merged, "warning: ");
    Some(merged)
}

fn output_cannot_forge_a_result() {
    let lab = Lab::new();
    lab.write("fail", "");
    assert_lacks(&lab.run("--tests prompt bad-names", 1), "\x1b");
    for file in ["out/gdb.sum", "out/gdb.log"] {
        let text = lab.read(file);
        let lines = text.split(['\n', '\r']).filter(|line| {
            ["PASS", "FAIL", "Running gdb"]
                .iter()
                .any(|start| line.starts_with(start))
        });
        assert_eq!(lines.count(), 2 + 7, "{text}");
    }
    assert_contains(&lab.read("out/gdb.log"), "| PASS: forged");
    let xml = lab.read("out/junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    assert_eq!(
        document
            .descendants()
            .filter(|node| node.has_tag_name("testcase"))
            .count(),
        7
    );
    assert_contains(
        document
            .descendants()
            .find(|node| node.has_tag_name("failure"))
            .unwrap()
            .text()
            .unwrap(),
        "]]></x><script>",
    );
    assert_eq!(
        (&lab.results()["format"], &lab.results()["target"]["name"]),
        (&1.into(), &"sim".into())
    );
}

fn bad_names_are_reported() {
    let lab = Lab::new();
    assert_contains(
        &lab.run("--tests bad-names", 0),
        "DUPLICATE check name in bad-names: twice",
    );
    assert_matches(
        &lab.sum(),
        r"\nDUPLICATE: gdb.rocm/bad-names.exp: twice\nPATH: gdb.rocm/bad-names.exp: in /",
    );
    assert_contains(
        &lab.sum(),
        "# of paths in test names\t1\n# of duplicate test names\t1\n",
    );
}

fn gdbs_own_script_merges_ours_with_dejagnus() {
    let (Some(source), Some(_)) = (gdb_source(), optional_tool("runtest")) else {
        return;
    };
    let lab = Lab::new();
    // DejaGnu cannot work in a folder whose name has a space.
    let plain = tempfile::tempdir().unwrap();
    expect_exit(
        Testsuite::new(&source, plain.path()).runtest("gdb.base/echo.exp"),
        0,
    );
    std::os::unix::fs::symlink(&plain, lab.path("theirs")).unwrap();
    lab.write("architecture", "*");
    lab.run("--tests prompt known-failure unsupported no-check", 1);

    let Some(merged) = merged_by_gdb(&lab, &["out/gdb.sum", "theirs/gdb.sum"]) else {
        return;
    };
    let theirs = lab
        .read("theirs/gdb.sum")
        .matches("\nPASS: gdb.base/echo.exp")
        .count();
    assert!(theirs > 0);
    assert_eq!(merged.matches("\nPASS: ").count(), theirs + 4);
    assert_contains(
        &merged,
        &format!(
            "# of expected passes\t\t{}\n# of expected failures\t\t1\n# of known failures\t\t1\n# of unresolved testcases\t1\n",
            theirs + 4
        ),
    );
    let log = merged_by_gdb(&lab, &["-L", "out/gdb.log", "theirs/gdb.log"]).unwrap();
    assert_contains(&log, "  print 1 + 1\n  $1 = 2\n");
    assert_contains(&log, "Running gdb.rocm/unsupported.exp");
    assert_contains(
        &lab.run("compare theirs/gdb.sum theirs", 0),
        "No regression.",
    );
}

fn compare_lists_what_changed() {
    let lab = Lab::new();
    lab.write("old.sum", "PASS: a.exp: broke\r\nFAIL: a.exp: mended (timeout)\r\nPASS: a.exp: gone\r\nPASS: a.exp: skipped\r\nPASS: a.exp: twice\r\nPASS: a.exp: twice\r\n");
    lab.write("new.sum", "FAIL: a.exp: broke (got 1)\nPASS: a.exp: mended\nUNSUPPORTED: a.exp: skipped (no GPU)\nPASS: a.exp: twice\nPASS: a.exp: new\n");
    let expected = "Fixed (1):\n  FAIL -> PASS: a.exp: mended\n\nNo longer tested (1):\n  PASS -> UNSUPPORTED: a.exp: skipped\n\n\
                    Vanished (2):\n  PASS -> absent: a.exp: gone\n  PASS -> absent: a.exp: twice\n\n\
                    New failures (1):\n  PASS -> FAIL: a.exp: broke\n\n4 regressions.";
    assert_contains(&lab.run("compare old.sum new.sum", 1), expected);
    lab.run("--tests a-pass --out before", 0);
    lab.write("fail", "");
    lab.run("--tests a-pass --out after", 1);
    lab.run("compare before after", 1);
    assert_contains(&lab.run("compare after before", 0), "Fixed (1)");
    assert_contains(&lab.run("compare before fail", 2), "holds no results");
}

fn the_page_shows_causes_first_and_runs_no_script() {
    let lab = Lab::new();
    lab.write("text-one", "<img src=x onerror=alert(1)>");
    lab.run("--tests prompt bad-names snap-a --devices 2", 1);
    let Some(chromium) = optional_tool("chromium") else {
        return;
    };
    let mut browser = Command::new(chromium);
    // In the C locale it cannot open a path with accents.
    browser.env("LC_ALL", "C.UTF-8");
    browser.args([
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        // It still looks up its maker's hosts at every start, and a test must stay on this machine.
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--dump-dom",
    ]);
    // Chromium won't start as root with its sandbox.
    browser.args(
        rustix::process::geteuid()
            .is_root()
            .then_some("--no-sandbox"),
    );
    browser
        .arg(format!("--user-data-dir={}", lab.path("browser").display()))
        .arg(lab.path("out/report.html"));
    let page = String::from_utf8(browser.output().unwrap().stdout).unwrap();
    assert_matches(
        &page,
        r#"(?s)<h1>rocgdb-tests on sim</h1>.*1 cause.*\+&lt;img src=x.*worker 1.*GPU 0.*<table>.*id="snap-a".*id="bad-names""#,
    );
    assert_contains(&page, "&lt;/x&gt;&lt;script&gt;");
    for markup in [
        " open=",
        "<img",
        "<script",
        "lines <b>",
        "href=\"http",
        "src=\"",
    ] {
        assert_lacks(&page, markup);
    }
}

fn results_of_format_1_open() {
    let lab = Lab::new();
    let text = lab.run(&format!("merge '{CHECKOUT}/tests/fixtures/format-1'"), 1);
    assert_contains(&text, "FAIL: snapshot: one");
    let (stored, merged) = (
        crate::support::results(&Path::new(CHECKOUT).join("tests/fixtures/format-1")),
        lab.results(),
    );
    for (case, stored) in stored["cases"].as_array().unwrap().iter().enumerate() {
        assert_eq!(
            merged["cases"][case]["attempts"][0]["checks"],
            stored["attempts"][0]["checks"]
        );
    }
    lab.write("later/results.json", r#"{"format": 999}"#);
    assert_contains(&lab.run("merge later", 2), "has format 999");
}
