//! A change of the debugger's wording fails snapshots alone, and one answer in `review` settles it.

use crate::support::{
    assert_contains, copy_from_checkout, expect_exit, read, rocgdb_tests, with, write, write_script,
};

#[test]
fn a_reworded_debugger_is_accepted_with_one_answer() {
    let dir = tempfile::tempdir().unwrap();
    let path = |name: &str| dir.path().join(name);
    copy_from_checkout(&["programs", "snapshots"], dir.path());
    let script = path("reword.py").display().to_string();
    write_script(path("gdb"), &format!("exec gdb -x '{script}' \"$@\""));
    let driver =
        |arguments: &str| with(rocgdb_tests(dir.path()), &format!("{arguments} --suite ."));
    write(path("answer"), "all\n");

    let mut rewording = String::from("write = gdb.write\nchanges = {}\n");
    rewording += "def reworded(text, *rest, **named):\n";
    rewording += "    for old, new in changes.items(): text = text.replace(old, new)\n";
    rewording += "    write(text, *rest, **named)\ngdb.write = reworded\n";
    for (old, new) in [
        ("Target Id", "Target ID"),
        ("(inactive)", "(masked off)"),
        ("AMDGPU Lane", "AMDGPU lane"),
    ] {
        rewording += &format!("changes['{old}'] = '{new}'\n");
        write(&script, &rewording);
        let run = "--gdb ./gdb --out out --tests lane-info";
        expect_exit(driver(run), 1);
        let summary = read(path("out/gdb.sum"));
        for failure in summary.lines().filter(|line| line.starts_with("FAIL")) {
            assert_contains(failure, "snapshot: ");
        }
        let answer = std::fs::File::open(path("answer")).unwrap();
        let review = expect_exit(driver("review").stdin(answer), 0);
        assert_contains(&review, "[1/1]");
        assert_contains(&review, "0 rejected, 0 still pending");
        expect_exit(driver(run), 0);
    }
}
