//! The dialogue over a transport that plays a script, with no process behind it.

use std::collections::VecDeque;
use std::rc::Rc;

use super::{Breakage, Channel, Dialect, Dialogue, Interface, MiSession, Session, State};
use crate::gdb::model::StopReason;
use crate::gdb::transport::{Arrival, Transport};
use crate::results::log::Log;
use crate::sys::error::{Error, Result};
use crate::sys::job_clock::{Clock, Deadline};
use crate::sys::limits::Limits;
use crate::sys::system::Exit;

const EXITED: &str = "[Inferior 1 (process 7) exited normally]\n";

enum Step {
    /// The driver must type this.
    Typed(String),
    Comes(Arrival),
}

struct Script(VecDeque<Step>);

impl Transport for Script {
    fn pid(&self) -> u32 {
        0
    }

    fn send(&mut self, keys: &[u8]) -> Result<()> {
        let typed = String::from_utf8_lossy(keys);
        match self.0.pop_front() {
            Some(Step::Typed(expected)) if expected == typed.trim_end() => Ok(()),
            _ => Err(Error::other(format!("the script has no {typed:?} here"))),
        }
    }

    fn receive(&mut self, _: Deadline) -> Result<Arrival> {
        match self.0.front() {
            Some(Step::Comes(arrival)) => {
                let arrival = arrival.clone();
                self.0.pop_front();
                Ok(arrival)
            }
            _ => Ok(Arrival::Silence),
        }
    }

    fn take_printed(&mut self) -> Result<String> {
        Ok(String::new())
    }

    fn is_waiting_for_input(&mut self) -> bool {
        matches!(self.0.front(), Some(Step::Typed(_)))
    }

    fn terminate(&mut self) {
        self.send(b"SIGTERM").unwrap();
    }
}

/// In `script`, `«...»` is typed, `$ ` is the prompt, and the rest is said a character at a time.
fn channel(interface: Interface, script: &str, exit: Option<Exit>) -> Channel {
    let mut steps = VecDeque::new();
    for part in script.replace("$ ", super::framer::PROMPT).split('»') {
        let mut halves = part.split('«');
        let said = halves.next().unwrap().chars();
        steps.extend(said.map(|letter| Step::Comes(Arrival::Said(letter.into()))));
        steps.extend(halves.next().map(|typed| Step::Typed(typed.into())));
    }
    steps.extend(exit.map(|exit| Step::Comes(Arrival::Ended(exit))));
    let dialect: Rc<dyn Dialect> = crate::testing::rocgdb_dialect().into();
    let clock = Clock::start(Limits::default(), None);
    let log = Rc::new(Log::new(std::io::sink()));
    Channel::new(Box::new(Script(steps)), interface, dialect, clock, log)
}

fn session(script: &str, exit: Option<Exit>) -> Session {
    let mut session = Session::new(channel(
        Interface::CommandLine,
        &format!("$ {script}"),
        exit,
    ));
    session.await_first_prompt().unwrap();
    session
}

fn mi_session(script: &str) -> MiSession {
    let mut session = MiSession::new(channel(Interface::Mi, &format!("(gdb)\n{script}"), None));
    session.await_first_prompt().unwrap();
    session
}

#[test]
fn a_question_is_one_only_where_the_debugger_waits() {
    let mut gdb = session(
        "«echo»Sure? (y or n) no\n$ «kill»Kill? (y or n) «n»$ «echo»$ ",
        None,
    );
    assert_eq!(gdb.command("echo").unwrap(), "Sure? (y or n) no\n");
    assert!(matches!(gdb.command("kill"), Err(Error::Unexpected { .. })));
    assert_eq!(gdb.command("echo").unwrap(), "");
}

#[test]
fn a_stop_behind_the_prompt_is_no_part_of_a_reply() {
    let stop = "\nThread 2 hit Breakpoint 1, f () at a.c:3\n3\tx++;\n";
    let mut gdb = session(&format!("«c &»$ «print 1»{stop}$1 = 1\n$ "), None);
    gdb.command("c &").unwrap();
    assert_eq!(gdb.command("print 1").unwrap(), "$1 = 1\n");
    assert_eq!(gdb.next_stop().unwrap().reason, StopReason::Breakpoint(1));
}

#[test]
fn the_stop_mode_is_the_debuggers_word() {
    let script = "«set non-stop no»$ «show non-stop»Controlling the inferior in non-stop mode is off.\n$ \
                  «set non-stop»$ «show non-stop»Controlling the inferior in non-stop mode is on.\n$ ";
    let mut gdb = session(script, None);
    gdb.command("set non-stop no").unwrap();
    assert!(!gdb.is_non_stop());
    gdb.command("set non-stop").unwrap();
    assert!(gdb.is_non_stop());
}

#[test]
fn nothing_is_sent_after_a_timeout() {
    let mut gdb = session("«next»so far", None);
    assert!(
        matches!(gdb.command("next"), Err(Error::Timeout { actual, .. }) if actual == "so far")
    );
    assert_eq!(gdb.channel.state, State::Broken(Breakage::TimedOut));
    assert!(
        gdb.command("next")
            .unwrap_err()
            .to_string()
            .contains("it timed out")
    );
}

#[test]
fn a_wait_ends_with_the_last_process() {
    let no_process = "«info inferiors»* 1    <null>   /a.out\n$ ";
    let mut gdb = session(&format!("«run»{EXITED}$ {no_process}"), None);
    gdb.resume("run").unwrap();
    assert!(matches!(gdb.next_stop(), Err(Error::Unexpected { actual, .. }) if actual == EXITED));

    let mut gdb = session(&format!("«run &»$ {EXITED}«echo»$ {no_process}"), None);
    gdb.command("run &").unwrap();
    assert!(matches!(
        gdb.wait_for_program_line("ready"),
        Err(Error::Unexpected { .. })
    ));
}

#[test]
fn a_report_that_is_half_understood_is_an_error() {
    let lane = "[Switching to thread 6, lane 0 (AMDGPU Lane 1:1:1:1/0 (0,0,0)[0,0,0])]\n\n";
    let reports = [
        "Thread 6 hit Breakpoint 1, on lane 0, k () at a.c:3\n".into(),
        "Thread 6 hit Breakpoint 1, lanes [0-3] k () at a.c:3\n".into(),
        "Thread 6 reached Breakpoint 1 in k () at a.c:3\n".into(),
        "Thread 6 hit Breakpoint 1, somewhere\n".into(),
        format!("{lane}Thread 6 hit Breakpoint 1, k () at a.c:3\n"),
        lane.replace("1/0", "1#0") + "Thread 6 hit Breakpoint 1, with lane 0, k () at a.c:3\n",
    ];
    for report in reports {
        let error = session(&format!("«c»{report}$ "), None)
            .resume("c")
            .unwrap_err();
        assert!(
            error.to_string().contains("of a known form"),
            "{report}{error}"
        );
    }
}

#[test]
fn only_a_wave_may_hit_a_breakpoint_in_device_code() {
    let hit_by = |thread: &str| {
        let table = format!(
            "  Id   Target Id{:30}Frame\n* 2    {thread:39}k () at a.c:3\n",
            ""
        );
        let script =
            format!("«c»Thread 2 hit Breakpoint 1, k () at a.c:3\n$ «info threads»{table}$ ");
        let mut gdb = session(&script, None);
        gdb.gpu_breakpoints.insert(1);
        gdb.resume("c")
    };
    hit_by("AMDGPU Wave 1:1:1:1 (0,0,0)/0").unwrap();
    let error = hit_by("Thread 0x7f (LWP 9)").unwrap_err();
    assert!(error.to_string().contains("no host thread"), "{error}");
}

#[test]
fn quitting_answers_what_is_open_and_tells_how_it_ended() {
    let abort = Exit::Signal("SIGABRT".into());
    let mut gdb = session(
        "«kill»Kill? (y or n) «n»$ «quit»Quit? (y or n) «y»",
        Some(abort.clone()),
    );
    gdb.exchange("kill").unwrap();
    assert_eq!(gdb.quit().unwrap(), abort);

    let mut busy = session("«c»Continuing.\n«SIGTERM»", Some(Exit::Code(0)));
    busy.start_in_foreground("c").unwrap();
    assert_eq!(busy.quit().unwrap(), Exit::Code(0));
    assert!(matches!(
        session("«quit»", None).quit(),
        Err(Error::Timeout { .. })
    ));
}

#[test]
fn an_error_after_running_belongs_to_the_command_that_ran() {
    let aborted = "«1-exec-continue»1^running\n";
    let late = "(gdb)\n1^error,msg=\"Command aborted.\"\n(gdb)\n";
    let mut gdb = mi_session(&format!("{aborted}{late}"));
    let _ = gdb.command("-exec-continue").unwrap();
    assert!(
        matches!(gdb.next_stop(), Err(Error::Unexpected { actual, .. }) if actual.contains("aborted"))
    );

    let mut gdb = mi_session(&format!("{aborted}«2-gdb-version»{late}2^done\n"));
    let _ = gdb.command("-exec-continue").unwrap();
    let result = gdb.command("-gdb-version").unwrap().result;
    assert_eq!(result.class, "^done");
    assert_eq!(result.token, None);
}
