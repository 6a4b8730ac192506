//! The commands that show a kernel's instructions.
//!
//! The commands are held against each other as well, so the case needs to know no instruction set.
//! The controls are a listing with no option, which the patterns of the options must refuse, and
//! another place, which must give another instruction.

use gdbcases::{Case, Cx, Debugger, Need, Result, Rows, gpu_marker};

use super::listing::{Instruction, instructions};

pub const CASE: Case = Case::new("disassemble", run)
    .summary("disassemble with /r, /m and /s, x/i, and disassemble-next-line in a kernel")
    .needs(&[Need::GpuCode]);

const HEADING: &str = r"\ADump of assembler code for function count_up\(\):$";
const ENDING: &str = r"^End of assembler dump\.$";
const ENCODED: &str = r" <\+0>:\s+(?:[0-9a-f]{2,}\s+)+\S";
const UNDER_SOURCE: &str = r"^\d+\s+tally = 20;.*\n(?:=>|  ) 0x";

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_marker("first"))?;
    gdb.quietly("set print asm-demangle on")?;

    let listing = gdb.command_expecting("disassemble count_up", ENDING)?;
    cx.check_no_match("with no option it has no bytes", &listing, ENCODED);
    cx.check_no_match("with no option it has no source", &listing, UNDER_SOURCE);
    let plain = instructions(&listing);
    cx.check(
        "the kernel has at least four instructions",
        plain.len() >= 4,
    );
    for option in ["/r", "/m", "/s"] {
        cx.prefixed(option, || check_listing(cx, &mut gdb, option, &plain))?;
    }

    let three = gdb.reply_to("x/3i count_up")?;
    cx.check_match(
        "x/3i names the kernel three times",
        &three,
        r"\A(?:(?:=>|  ) 0x[0-9a-f]+ <count_up\(\)(?:\+\d+)?>:\s+\S.*\n){3}\z",
    );
    let first_three = &plain[..plain.len().min(3)];
    cx.check_eq("they begin the kernel", instructions(&three), first_three);

    step_with_and_without(cx, &mut gdb)?;
    check_another_place(cx, &mut gdb, &plain)?;
    gdb.continue_to_exit()
}

fn check_another_place(cx: &Cx, gdb: &mut Debugger, plain: &[Instruction]) -> Result<()> {
    let pc = gdb.print_int("$pc")?;
    let listed = plain
        .such_that(|row| row.address == pc)
        .only("an instruction at the pc")?;
    cx.check("the pc is at a later instruction", pc > plain[0].address);

    let shown = instructions(&gdb.command("x/i $pc")?).only("one instruction")?;
    cx.check_eq("x/i shows that address", shown.address, pc);
    cx.check("x/i marks it as the pc", shown.is_at_pc);
    cx.check_eq("x/i shows that one", shown.text, listed.text);
    Ok(())
}

fn check_listing(cx: &Cx, gdb: &mut Debugger, option: &str, plain: &[Instruction]) -> Result<()> {
    let listing = gdb.reply_to(&format!("disassemble {option} count_up"))?;
    cx.check_match("it names the kernel", &listing, HEADING);
    cx.check_match("it comes to its end", &listing, ENDING);
    if option == "/r" {
        cx.check_match("an instruction follows its bytes", &listing, ENCODED);
    } else {
        cx.check_match("it has the entry", &listing, r" <\+0>:\s+\S");
        cx.check_match("instructions follow their line", &listing, UNDER_SOURCE);
    }
    // `/m` goes by line, and leaves out instructions that have none.
    if option != "/m" {
        let listed = instructions(&listing);
        cx.check_eq("it has the same instructions", listed, plain);
    }
    Ok(())
}

fn step_with_and_without(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    gdb.quietly("set disassemble-next-line off")?;
    let without = gdb.resume("next")?;
    cx.check_eq(
        "next shows no instructions",
        instructions(&without.text),
        [],
    );

    gdb.quietly("set disassemble-next-line on")?;
    let with = gdb.resume("next")?;
    let marked = instructions(&with.text).such_that(|row| row.is_at_pc);
    cx.check_eq(
        "next marks the pc",
        marked.column(|row| row.address),
        [gdb.print_int("$pc")?],
    );

    if cx.supports(Need::Unoptimized, "the lines") {
        gdb.check_at("the first step ends on its line", &without, "second")?;
        gdb.check_at("and so does the second", &with, "third")?;
        // The compiler chooses the instructions, and how many there are.
        cx.mask(r"(?:^(?:=>|  ) 0x.*\n)+", "<instructions>\n")?;
        cx.snapshot_once_recorded("next", &format!("{}{}", without.text, with.text));
    }
    Ok(())
}
