//! A stand-in for AMD's kernel driver and a gfx942. See `README.md`.

mod abi;
mod client;
mod driver;
mod failure;
mod gpu;
mod launcher;
mod memory;
mod namespace;
#[path = "../shim/src/protocol.rs"]
mod protocol;
mod server;
mod topology;

use std::ffi::OsString;
use std::process::ExitCode;

use launcher::Launch;

const USAGE: &str = "\
usage: mirage run --profile mi300x [--gpus-per-node N] [--statistics] -- COMMAND...
       mirage cleanup
       mirage --version";

fn parse_run(arguments: &[OsString]) -> Result<Launch, String> {
    let end = arguments.iter().position(|word| word == "--");
    let (options, command) = match end {
        Some(end) if end + 1 < arguments.len() => (&arguments[..end], &arguments[end + 1..]),
        _ => return Err(format!("run needs a command after --\n{USAGE}")),
    };
    let mut launch = Launch {
        command: command.to_vec(),
        gpus: 1,
        prints_statistics: false,
    };
    let mut options = options.iter().map(|word| word.to_string_lossy());
    while let Some(option) = options.next() {
        match &*option {
            "--profile" => match &*options.next().unwrap_or_default() {
                "mi300x" => {}
                other => return Err(format!("the only profile is mi300x, not '{other}'")),
            },
            "--gpus-per-node" => {
                let (value, most) = (options.next().unwrap_or_default(), topology::MOST_GPUS);
                let count = value.parse().ok();
                launch.gpus = count
                    .filter(|count| (1..=most).contains(count))
                    .ok_or_else(|| format!("{option} takes 1 to {most}, not '{value}'"))?;
            }
            "--statistics" => launch.prints_statistics = true,
            _ => return Err(format!("the option '{option}' is unknown\n{USAGE}")),
        }
    }
    Ok(launch)
}

fn obey(arguments: &[OsString]) -> Result<u8, String> {
    match arguments.first().and_then(|word| word.to_str()) {
        Some("run") => return parse_run(&arguments[1..])?.run(),
        // A run keeps everything in its own mount namespace, so even SIGKILL leaves nothing.
        Some("cleanup") => {}
        Some("--version") => println!("{}", launcher::version()),
        Some("--help") => println!("{USAGE}"),
        _ => return Err(USAGE.into()),
    }
    Ok(0)
}

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    // A panic is a failure of the virtual GPU like any other, and must not look like the command's.
    let result = std::panic::catch_unwind(|| obey(&arguments));
    let result = result.unwrap_or_else(|_| Err("it has a bug, and has stopped".into()));
    ExitCode::from(result.unwrap_or_else(|message| {
        eprintln!("virtual GPU: {message}");
        protocol::FAILURE_STATUS
    }))
}
