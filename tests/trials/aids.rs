//! What helps a person to debug the debugger: tools around it, its logs, a pause, and taking over.

use std::os::fd::AsFd;

use rexpect::session::PtySession;
use rustix::termios::{Winsize, tcsetwinsize};

use crate::lab::Lab;
use crate::support::{assert_contains, on_terminal, write_script};

crate::tests![
    a_tool_gets_the_real_debugger_and_no_probe,
    logs_go_to_a_file_and_change_no_reply,
    a_pause_comes_before_the_command_is_sent,
    the_user_takes_over_at_a_failure,
    the_prompt_works_like_gdbs_own,
    the_user_takes_over_just_before_a_crash,
];

const CASE: &str = "--tests given-command";
const FOLDER: &str = "out/outputs/given-command";

fn a_tool_gets_the_real_debugger_and_no_probe() {
    let lab = Lab::new();
    write_script(
        lab.path("rocgdb"),
        "export SET_BY_SCRIPT=1\nexec gdb -iex 'set $a = 2' \"$@\"",
    );
    let calls = lab.path("calls");
    let tool = format!("head -c 4 \"$1\" >>'{}'\nexec \"$@\"", calls.display());
    write_script(lab.path("tool"), &tool);
    let sum = r#"$a + $b + $_isvoid($c) == 6 ? "yes" : "no""#;
    lab.write("command", &format!("print {sum}"));
    let mut run = lab.command(&format!(
        "{CASE} --gdb ./rocgdb --wrap ./tool --gdb-arg -iex"
    ));
    run.args(["--gdb-arg", "set $b = 3"]);
    crate::support::expect_exit(run, 0);
    assert_eq!(lab.read("calls"), "\x7fELF");
    assert_contains(
        &lab.read(&format!("{FOLDER}/gdb.wrapper")),
        "SET_BY_SCRIPT=1",
    );

    let refusal = lab.run(&format!("{CASE} --wrap no-such-tool"), 2);
    assert_contains(&refusal, r#"there is no program "no-such-tool""#);
}

fn logs_go_to_a_file_and_change_no_reply() {
    let lab = Lab::new();
    lab.write("command", "echo yes");
    lab.run(&format!("{CASE} --debug-log infrun,frame"), 0);
    let log = lab.read(&format!("{FOLDER}/gdb.debug"));
    assert_contains(&log, "[infrun]");
    assert_contains(&log, "[frame]");
    assert!(!lab.read("out/gdb.log").contains("[infrun]"));

    let refusal = lab.run(&format!("{CASE} --debug-log nonsense"), 2);
    assert_contains(&refusal, "Undefined set debug command");
}

fn a_pause_comes_before_the_command_is_sent() {
    let lab = Lab::new();
    let sent = lab.path("sent");
    lab.write(
        "command",
        &format!("shell touch '{}'; echo yes", sent.display()),
    );
    // It does not exec, so the process that the driver started is not the debugger.
    write_script(lab.path("tool"), "\"$@\"\nexit");
    for glob in ["it?prints?yes", "shell*"] {
        let flags = "--wrap ./tool --default-timeout 0.001 --case-timeout 0.001";
        let mut user = on_terminal(lab.command(&format!("{CASE} {flags} --pause-before {glob}")));
        user.exp_string("The debugger is process ").unwrap();
        let pid = user.exp_char(':').unwrap();
        assert_eq!(crate::support::read(format!("/proc/{pid}/comm")), "gdb\n");
        user.exp_string("Press Enter").unwrap();
        assert!(!sent.exists());
        user.send_line("").unwrap();
        assert_contains(&user.exp_eof().unwrap(), "1 passed");
        std::fs::remove_file(&sent).unwrap();
    }
    let mut user = on_terminal(lab.command(&format!("{CASE} --pause-before nothing")));
    assert_contains(&user.exp_eof().unwrap(), "no check or command matched");
}

fn the_user_takes_over_at_a_failure() {
    let lab = Lab::new();
    assert_contains(
        &lab.run("--tests given-command --interactive", 2),
        "needs a terminal",
    );
    // A failed check, and an error that ends the case.
    for (command, news) in [
        ("echo no", "FAIL: it prints yes"),
        ("break nowhere", "asks for nothing more"),
    ] {
        lab.write("command", command);
        let mut user = on_terminal(lab.command("--tests given-command --interactive"));
        user.exp_string(news).unwrap();
        user.exp_string("The debugger is yours").unwrap();
        user.send_line("backtrace").unwrap();
        user.exp_regex(r"(?s)backtrace.*#0  ready \(\).*#1 .* main ")
            .unwrap();
        user.send_line("quit").unwrap();
        user.exp_string("Quit anyway?").unwrap();
        user.send_line("y").unwrap();
        assert_contains(&user.exp_eof().unwrap(), "1 failed");
    }
}

fn taken_over(lab: &Lab, command: &str) -> PtySession {
    lab.write("command", command);
    on_terminal(lab.command(&format!("{CASE} --interactive")))
}

fn press(user: &mut PtySession, keys: &str, awaited: &str) -> String {
    user.send(keys).unwrap();
    user.flush().unwrap();
    user.exp_regex(awaited).unwrap().0
}

fn quit(mut user: PtySession) {
    press(&mut user, "quit\r", "Quit anyway");
    user.send_line("y").unwrap();
    assert_contains(&user.exp_eof().unwrap(), "1 failed");
}

fn the_prompt_works_like_gdbs_own() {
    let lab = Lab::new();
    let mut user = taken_over(&lab, "echo no");
    user.exp_string("The debugger is yours").unwrap();
    // The left arrow, and then Ctrl-E for the end of the line.
    let echoed = press(&mut user, "print 6*\x1b[D7\x052\r", r"= 134\s+\(gdb\) ");
    assert_contains(&echoed, "print 6*");
    assert!(echoed.len() < 200, "{echoed:?}");
    press(&mut user, "\x1b[A\r", r"= 134\s+\(gdb\) ");
    press(&mut user, "info inferio\t", "info inferiors ");
    press(&mut user, "\x03", r"Quit\s+\(gdb\) ");

    let size = Winsize {
        ws_row: 50,
        ws_col: 132,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    tcsetwinsize(user.process().get_file_handle().unwrap().as_fd(), size).unwrap();
    press(&mut user, "shell stty size\r", r"50 132\s+\(gdb\) ");
    quit(user);
}

fn the_user_takes_over_just_before_a_crash() {
    for command in ["shell kill -KILL $PPID", "maint internal-error planted"] {
        let lab = Lab::new();
        let mut user = taken_over(&lab, command);
        user.exp_string(&format!("the command that comes next is: {command}"))
            .unwrap();
        user.exp_string("The debugger is yours").unwrap();
        press(&mut user, "backtrace\r", r"#0  ready \(\)");
        quit(user);
    }
}
