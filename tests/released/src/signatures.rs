//! Every released function, with its arguments and its result. Compiling this is the check.

#![allow(clippy::type_complexity)]

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use gdbcases::*;
use include_dir::Dir;

const _: fn(String, String) -> Error = Error::unexpected;

const _: fn(&MiValue) -> Option<&str> = MiValue::text;

const _: fn(Case, Gpus) -> Case = Case::gpus;
const _: fn(&Case) -> &'static str = Case::name;
const _: fn(Case, &'static [Need]) -> Case = Case::needs;
const _: fn(&'static str, fn(&Cx) -> Result<()>) -> Case = Case::new;
const _: fn(Case, fn() -> Vec<Program>) -> Case = Case::programs;
const _: fn(Case, &'static str) -> Case = Case::summary;
const _: fn(Case, Duration) -> Case = Case::time_limit;

const _: fn(&Cx, &Program) -> Result<Executable> = Cx::build;
const _: fn(&Cx) -> Result<Debugger> = Cx::debug;
const _: fn(&Cx) -> Result<Executable> = Cx::executable;
const _: fn(&Cx) -> &Path = Cx::folder;
const _: fn(&Cx) -> usize = Cx::gpu_count;
const _: fn(&Cx, fn(bool) -> Result<()>) = Cx::in_both_stop_modes;
const _: fn(&Cx, &Executable) -> Launch = Cx::launch;
const _: fn(&Cx) -> Launch = Cx::launch_bare;
const _: fn(&Cx, String, fn() -> Result<u8>) -> Result<u8> = Cx::prefixed;
const _: fn(&Cx, &str, &str) = Cx::snapshot;
const _: fn(&Cx, &str, &str) = Cx::snapshot_by_wave_size;
const _: fn(&Cx, String, fn() -> Result<()>) = Cx::variant;
const _: fn(&Cx) -> u32 = Cx::wave_size;
const _: fn(&Cx, &'static str, bool) -> bool = Cx::check;
const _: fn(&Cx, &'static str, u8, u8) -> bool = Cx::check_eq;
const _: fn(&Cx, &'static str, &str, &str) -> Option<Vec<String>> = Cx::check_match;
const _: fn(&Cx, &'static str, u8, fn(&u8) -> bool) -> bool = Cx::check_that;
const _: fn(&Cx, Need) -> bool = Cx::has;
const _: for<'a> fn(&'a Cx, &[&str], &str) -> &'a Cx = Cx::kfail;
const _: fn(&Cx, Need, &str, fn() -> Result<()>) -> Result<()> = Cx::needing;
const _: fn(&Cx, Need) -> Result<()> = Cx::require;
const _: fn(&Cx, &str, &str) = Cx::unresolved;
const _: fn(&Cx, &str, &str) = Cx::untested;
const _: for<'a> fn(&'a Cx, &[&str], &str) -> &'a Cx = Cx::xfail;

const _: fn(&mut Debugger) -> Result<Vec<Agent>> = Debugger::agents;
const _: fn(&mut Debugger) -> Result<Vec<Frame>> = Debugger::backtrace;
const _: fn(&mut Debugger) -> Result<Vec<Dispatch>> = Debugger::dispatches;
const _: fn(&mut Debugger) -> Result<Focus> = Debugger::focus;
const _: fn(&mut Debugger, LaneFilter, &str) -> Result<Vec<(u32, i128)>> = Debugger::ints_on_lanes;
const _: fn(&mut Debugger, LaneFilter) -> Result<Vec<u32>> = Debugger::lane_numbers;
const _: fn(&mut Debugger, LaneFilter) -> Result<Vec<Lane>> = Debugger::lanes;
const _: fn(&mut Debugger, &str) -> Result<Value> = Debugger::print;
const _: fn(&mut Debugger, &str) -> Result<i128> = Debugger::print_int;
const _: fn(&mut Debugger, LaneFilter, &str) -> Result<Vec<(LaneId, Value)>> =
    Debugger::print_on_lanes;
const _: fn(&mut Debugger) -> Result<Vec<Queue>> = Debugger::queues;
const _: fn(&mut Debugger, u32) -> Result<Focus> = Debugger::select_lane;
const _: fn(&mut Debugger, ThreadId) -> Result<Focus> = Debugger::select_thread;
const _: fn(&mut Debugger, Dim3, u32) -> Result<Focus> = Debugger::select_wave;
const _: fn(&mut Debugger) -> Result<Vec<Thread>> = Debugger::threads;
const _: fn(&mut Debugger) -> Result<Vec<Thread>> = Debugger::waves;
const _: fn(&mut Debugger, bool) -> Result<String> = Debugger::answer;
const _: fn(&mut Debugger, &str) -> Result<String> = Debugger::ask;
const _: fn(&mut Debugger, &str, &[&str]) -> Result<String> = Debugger::block;
const _: fn(&mut Debugger, &'static str, &str, &str) -> Result<Option<Vec<String>>> =
    Debugger::check;
const _: fn(&mut Debugger, &'static str, &str, &str) -> Result<()> = Debugger::check_reply;
const _: fn(&mut Debugger, &str) -> Result<String> = Debugger::command;
const _: fn(&mut Debugger, &str) -> Result<String> = Debugger::command_agreeing;
const _: fn(&Debugger) -> String = Debugger::last_transcript;
const _: fn(&Debugger, &str) -> Result<u32> = Debugger::line_of;
const _: fn(&Debugger) -> Result<String> = Debugger::program_output;
const _: fn(&mut Debugger, &str) -> Result<()> = Debugger::quietly;
const _: fn(Debugger) -> Result<(String, Exit)> = Debugger::quit;
const _: fn(&mut Debugger, &[&str]) -> Result<String> = Debugger::transcript;
const _: fn(&mut Debugger, &str) -> Result<String> = Debugger::wait_for_program_line;
const _: fn(&mut Debugger, u32) -> Result<String> = Debugger::attach;
const _: fn(&mut Debugger, Location) -> Result<Breakpoint> = Debugger::break_at;
const _: fn(&mut Debugger, Location, &str) -> Result<Breakpoint> = Debugger::break_if;
const _: fn(&mut Debugger, Location) -> Result<Breakpoint> = Debugger::break_once;
const _: fn(&Debugger, &'static str, &Stop, &str) -> Result<()> = Debugger::check_at;
const _: fn(&mut Debugger) -> Result<()> = Debugger::continue_to_exit;
const _: fn(&mut Debugger) -> Result<()> = Debugger::delete_breakpoints;
const _: fn(&mut Debugger) -> Result<String> = Debugger::detach;
const _: fn(&mut Debugger, &str) -> Result<String> = Debugger::in_background;
const _: fn(&mut Debugger, &str) -> Result<()> = Debugger::in_foreground;
const _: fn(&mut Debugger) -> Result<Stop> = Debugger::interrupt;
const _: fn(&mut Debugger) -> Result<()> = Debugger::press_ctrl_c;
const _: fn(&mut Debugger, &str) -> Result<Stop> = Debugger::resume;
const _: fn(&mut Debugger, Location) -> Result<Stop> = Debugger::run_to;
const _: fn(&mut Debugger, Location, &str) -> Result<Stop> = Debugger::run_to_if;
const _: fn(&mut Debugger, Location, Dim3, u32) -> Result<Stop> = Debugger::run_to_wave;
const _: fn(&mut Debugger, Duration) -> Result<Option<Stop>> = Debugger::stop_within;
const _: fn(&mut Debugger, Location) -> Result<Stop> = Debugger::until;
const _: fn(&mut Debugger) -> Result<Stop> = Debugger::wait_for_stop;
const _: fn(&mut Debugger, usize) -> Result<Vec<Stop>> = Debugger::wait_for_stops;
const _: fn(&mut Debugger, &str) -> Result<Breakpoint> = Debugger::watch;
const _: fn(&Debugger, Dim3, u32) -> String = Debugger::wave_condition;

const _: fn(&Executable) -> &Path = Executable::path;

const _: for<'a> fn(&'a Frame, &str) -> Option<&'a str> = Frame::argument;

const _: fn(&Hang) -> Vec<&Rank> = Hang::missing;
const _: fn(Vec<Rank>) -> Hang = Hang::new;

const _: fn(Launch, OsString) -> Launch = Launch::arg;
const _: fn(Launch) -> Result<Debugger> = Launch::debug;
const _: fn(Launch) -> Result<MiDebugger> = Launch::debug_mi;
const _: fn(Launch, String) -> Launch = Launch::debugger_arg;
const _: fn(Launch, &str, &str) -> Launch = Launch::env;
const _: fn(Launch, bool) -> Launch = Launch::non_stop;
const _: fn(Launch) -> Result<Process> = Launch::spawn;
const _: fn(Launch, u32) -> Result<Process> = Launch::spawn_ranks;

const _: fn(&mut MiDebugger, Location) -> Result<MiRecord> = MiDebugger::break_at;
const _: fn(&mut MiDebugger, &str) -> Result<MiReply> = MiDebugger::command;
const _: fn(&MiDebugger, &str) -> Result<u32> = MiDebugger::line_of;
const _: fn(&mut MiDebugger, &str) -> Result<MiRecord> = MiDebugger::query;
const _: fn(&mut MiDebugger, &str) -> Result<MiRecord> = MiDebugger::resume;
const _: fn(&mut MiDebugger) -> Result<MiRecord> = MiDebugger::wait_for_stop;

const _: fn(&Process) -> Result<String> = Process::output;
const _: fn(&Process) -> u32 = Process::pid;
const _: fn(&mut Process) -> Result<Exit> = Process::wait;
const _: fn(&mut Process, &str) -> Result<String> = Process::wait_for_line;

const _: fn(Program, &str, i32) -> Program = Program::define;
const _: fn(Program, String) -> Program = Program::flag;
const _: fn(PathBuf) -> Program = Program::new;
const _: fn(Program) -> Program = Program::relocatable_device_code;
const _: fn(Program, PathBuf) -> Program = Program::source;
const _: fn(Program) -> Program = Program::with_mpi;
const _: fn(Program) -> Program = Program::with_rocshmem;
const _: fn(Program) -> Program = Program::without_debug_info;

const _: fn(&mut Debugger, u32) -> Result<Rank> = Rank::sample;

const _: fn(Runner, &'static Dir<'static>, &'static Dir<'static>) -> Runner = Runner::embed;
const _: fn(Runner) -> ExitCode = Runner::main;
const _: fn(&[Case]) -> Runner = Runner::new;
const _: fn(Runner, &'static str) -> Runner = Runner::sanity_program;

const _: fn(&Stop) -> &str = Stop::function;

const _: fn(&ThreadId) -> u32 = ThreadId::inferior;

const _: fn(&Value) -> Result<Dim3> = Value::dim3;
const _: fn(&Value) -> Result<Vec<Value>> = Value::elements;
const _: fn(&Value, &str) -> Result<Value> = Value::field;
const _: fn(&Value) -> Result<f64> = Value::float;
const _: fn(&Value) -> Result<i128> = Value::int;
const _: fn(&Value) -> Result<Vec<i128>> = Value::ints;
const _: fn(&Value) -> Result<String> = Value::string;
const _: fn(&Value) -> &str = Value::text;

const _: fn(&WaveGroup) -> &str = WaveGroup::wait_function;

const _: fn(&str) -> Location = marker;
