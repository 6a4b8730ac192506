//! What to do about a snapshot that differs, in commands that work from where the user is.

use super::file::SnapshotFile;
use super::key::SnapshotKey;
use super::origin::Origin;
use crate::suite::Suite;
use crate::sys::text::quote;

/// The command that reviews this run's snapshots, with where to run it. `ending` is added to it.
fn review_command(suite: &Suite, ending: &str) -> String {
    let command = format!("{} review{ending}", suite.command);
    match suite.checkout {
        Some(_) => format!("`{command}`"),
        None => {
            let out = suite.pending.parent().unwrap_or(&suite.pending);
            format!("`{command} --from {}` in a checkout", quote(out))
        }
    }
}

pub(super) fn for_new_text(
    suite: &Suite,
    key: &SnapshotKey,
    old: Option<&SnapshotFile>,
    origin: &Origin,
) -> String {
    let review = |flag: &str| review_command(suite, &format!(" {}{flag}", key.case));
    let own = origin.authority();
    let mut advice = match old.map(|old| &old.origin) {
        Some(old) if old.outranks(origin) => format!(
            "The baseline was recorded on {old}. Hardware is the authority, so {own} is held to it; \
             to replace it all the same, run {}.",
            review(" --overwrite-hardware")
        ),
        Some(old) if origin.outranks(old) => format!(
            "The baseline was recorded on {old}, not on {own}. Hardware is the authority: if this \
             output is right, accept it with {}.",
            review("")
        ),
        _ => format!("If this output is right, accept it with {}.", review("")),
    };
    advice += "\nOn another machine, fetch the output folder and give it to `review --from`.";
    advice
}

pub(super) fn for_varying_text() -> String {
    "This run gave the snapshot different texts, so none of them can be its baseline. \
     Take what varies out of it, with `cx.mask`."
        .into()
}
