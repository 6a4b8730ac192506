//! Memory is copied from each GPU to the next in four ways, and read from a wave on both.
//!
//! Unlike ROCgdb's test, it needs every GPU to reach the others. `sim`'s devices
//! share one address space, so there a read from the wrong GPU would go unnoticed.

use gdbcases::{Case, Cx, Debugger, Need, Required, Result, StopReason, ThreadId, marker};

use super::multi_gpu::{
    EVERY_GPU, check_device, device_after, first_value, live_waves, select_live_wave,
};

pub const CASE: Case = Case::new("multi-gpu-memcpy", run)
    .summary("Plain, queued, 2D and 3D copies between GPUs are read from both; a watchpoint outlives one")
    .gpus(EVERY_GPU)
    .needs(&[
        Need::PeerAccess,
        Need::DeviceWatchpoints]);

/// From a wave, gdb finds a host global only with its file's name.
const FILE: &str = "'multi-gpu-memcpy.cpp'";
const ZEROS: [i128; 4] = [0; 4];

/// The copies from one device to the next.
struct Copies<'a> {
    cx: &'a Cx,
    gdb: &'a mut Debugger,
    from: usize,
    /// One on each of the two devices.
    waves: [ThreadId; 2],
}

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    for from in 0..cx.gpu_count() {
        cx.prefixed(format!("from device {from}"), || {
            let mut copies = Copies::begin(cx, &mut gdb, from)?;
            copies.plain()?;
            copies.queued()?;
            copies.pitched()?;
            if from == 0 {
                copies.at_the_end()?;
            }
            Ok(())
        })?;
    }
    gdb.continue_to_exit()
}

impl<'a> Copies<'a> {
    fn begin(cx: &'a Cx, gdb: &'a mut Debugger, from: usize) -> Result<Self> {
        gdb.run_to(marker("before the copies"))?;
        let waves = if cx.supports(Need::DeviceVariables, "each wave is on its device") {
            let on_source = select_live_wave(gdb, "ON_SOURCE")?;
            check_device(cx, gdb, "the source's wave", from)?;
            let on_destination = select_live_wave(gdb, "ON_DESTINATION")?;
            check_device(cx, gdb, "the destination's wave", device_after(cx, from))?;
            [on_source, on_destination]
        } else {
            live_waves(gdb)?.try_into().ok().required("two waves")?
        };
        gdb.select_thread(waves[0])?;
        let first_agent = gdb.selected_agent()?;
        gdb.select_thread(waves[1])?;
        cx.check(
            "the waves are on two GPUs",
            gdb.selected_agent()? != first_agent,
        );
        Ok(Self {
            cx,
            gdb,
            from,
            waves,
        })
    }

    fn plain(&mut self) -> Result<()> {
        self.check_row("the source", "source", self.source_row(0))?;
        self.check_row("the destination before", "copied", ZEROS)?;
        self.gdb.run_to(marker("after the plain copy"))?;
        self.check_row("the plain copy", "copied", self.source_row(0))
    }

    /// A wave on the copy's stream holds it back.
    fn queued(&mut self) -> Result<()> {
        let cx = self.cx;
        let value = first_value(self.from);
        self.gdb.run_to(marker("the copy is queued"))?;
        self.gdb.check(
            "the copy waits",
            "print state_of_copy",
            "= hipErrorNotReady$",
        )?;
        self.check_row("nothing has arrived", "copied_later", ZEROS)?;
        if cx.supports(
            Need::DeviceVariables,
            "the wave before the copy is on its device",
        ) {
            select_live_wave(self.gdb, "BEFORE_COPY")?;
            let to = device_after(cx, self.from);
            check_device(cx, self.gdb, "the wave before the copy", to)?;
            self.gdb.select_main_thread()?;
        }

        let point = self
            .gdb
            .watch(&format!("-location *{FILE}::copied_later"))?;
        self.gdb.break_once(marker("after the queued copy"))?;
        let mut stop = self.gdb.resume("continue")?;
        let is_reported = matches!(stop.reason, StopReason::Watchpoint { .. });
        // With no DMA engine the runtime copies with a kernel of its own, whose write is a wave's.
        let is_by_kernel = stop.function().starts_with("__amd_rocclr_");
        cx.given(Need::AmdRuntime).check(
            "a DMA engine's write is not reported",
            !is_reported || is_by_kernel,
        );
        if is_reported {
            stop = self.gdb.resume("continue")?;
        }
        self.gdb
            .check_at("the host goes on", &stop, "after the queued copy")?;
        self.gdb
            .check("the copy is done", "print state_of_copy", "= hipSuccess$")?;
        self.check_row("the queued copy", "copied_later", self.source_row(0))?;

        // The debugger's old value is from before the copy, unless it has looked since.
        let change = format!(
            r"(?s)watchpoint {point}: .*^Old value = (0|{value})\nNew value = {}$",
            value + 1000
        );
        let stop = self.gdb.resume("continue")?;
        cx.check_match("a kernel's later write is seen", &stop.text, &change);
        self.gdb.delete_breakpoints()
    }

    fn pitched(&mut self) -> Result<()> {
        self.gdb.run_to(marker("after the square"))?;
        self.check_row("the 2D copy", "row_of_square", self.source_row(2))?;
        self.gdb.run_to(marker("after the cube"))?;
        self.check_row("the 3D copy", "row_of_cube", self.source_row(3 * 4 + 1))
    }

    /// Only the copies from the first device make a snapshot, whatever the number of GPUs.
    fn at_the_end(&mut self) -> Result<()> {
        self.gdb.select_thread(self.waves[0])?;
        let dialogue = self.gdb.dialogue(|gdb| {
            gdb.check_ints("the plain copy has lasted", &row_at("copied"), 100..104)?;
            let later = [1100, 101, 102, 103];
            gdb.check_ints(
                "the kernel's write has lasted",
                &row_at("copied_later"),
                later,
            )?;
            gdb.check_ints("the 2D copy has lasted", &row_at("row_of_square"), 108..112)?;
            gdb.check_ints("the 3D copy has lasted", &row_at("row_of_cube"), 152..156)
        })?;
        self.cx.snapshot("read from the source", &dialogue);
        Ok(())
    }

    /// The source's words count up, four to a row.
    fn source_row(&self, row: i128) -> [i128; 4] {
        [0, 1, 2, 3].map(|column| first_value(self.from) + 4 * row + column)
    }

    /// Checks four words, as each of the two GPUs sees them.
    #[track_caller]
    fn check_row(&mut self, name: &str, pointer: &str, expected: [i128; 4]) -> Result<()> {
        let row = row_at(pointer);
        self.gdb.select_thread(self.waves[0])?;
        self.gdb
            .check_ints(format!("{name}, from one GPU"), &row, expected)?;
        self.gdb.select_thread(self.waves[1])?;
        self.gdb
            .check_ints(format!("{name}, from the other"), &row, expected)?;
        self.gdb.select_main_thread()?;
        Ok(())
    }
}

/// The four words to which a global of the program points.
fn row_at(pointer: &str) -> String {
    format!("*{FILE}::{pointer}@4")
}
