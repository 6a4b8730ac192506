//! The least that any driver can do: write a line, and `poll` and `read` up to the prompt.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, OptionalActions, OutputModes};

/// The seconds that `commands` take, each of which must have its part in its reply.
pub fn time(gdb_arguments: &[String], commands: impl Iterator<Item = (String, String)>) -> f64 {
    let mut master = File::from(
        pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap(),
    );
    pty::unlockpt(&master).unwrap();
    let slave = File::from(
        pty::ioctl_tiocgptpeer(&master, OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap(),
    );
    let mut modes = termios::tcgetattr(&slave).unwrap();
    modes.local_modes.remove(LocalModes::ECHO);
    modes.output_modes.remove(OutputModes::OPOST);
    termios::tcsetattr(&slave, OptionalActions::Now, &modes).unwrap();
    let mut gdb = Command::new("gdb");
    gdb.args([
        "-nw",
        "-nx",
        "-q",
        "-iex",
        "set height 0",
        "-iex",
        "set width 0",
    ])
    .args(gdb_arguments);
    gdb.env_clear().envs([
        ("TERM", "dumb"),
        ("LC_ALL", "C"),
        ("PATH", &std::env::var("PATH").unwrap()),
    ]);
    let mut gdb = gdb
        .stdin(slave.try_clone().unwrap())
        .stdout(slave.try_clone().unwrap())
        .stderr(slave)
        .spawn()
        .unwrap();

    let mut buffer = vec![0; 64 << 10];
    let mut reply = |master: &mut File| {
        let mut reply = Vec::new();
        while !reply.ends_with(b"(gdb) ") {
            poll(&mut [PollFd::new(master, PollFlags::IN)], None).unwrap();
            let count = master.read(&mut buffer).unwrap();
            reply.extend_from_slice(&buffer[..count]);
        }
        String::from_utf8(reply).unwrap()
    };
    reply(&mut master);
    let start = Instant::now();
    for (command, part) in commands {
        master.write_all((command + "\n").as_bytes()).unwrap();
        assert!(reply(&mut master).contains(&part));
    }
    let seconds = start.elapsed().as_secs_f64();
    gdb.kill().and_then(|()| gdb.wait()).unwrap();
    seconds
}
