//! `list`.

use super::selection::select;
use super::{App, say};
use crate::Result;
use crate::snapshot::{self, SnapshotFile};
use crate::text::one_line;

pub(super) fn cases(app: &App) -> Result<u8> {
    let cases = app.cases(&[])?;
    let width = cases.iter().map(|case| case.name.len()).max().unwrap_or(0);
    for case in cases {
        say!(
            "{}",
            format!("{:<width$}  {}", case.name, case.summary).trim_end()
        );
    }
    Ok(0)
}

pub(super) fn snapshots(app: &App) -> Result<u8> {
    let suite = app.suite()?;
    let files = select(
        snapshot::baselines(&suite),
        |file| snapshot::case_of(file),
        &app.common.filter,
        &[],
        "snapshot",
    )?;
    let width = files
        .iter()
        .map(|file| file.as_os_str().len())
        .max()
        .unwrap_or(0);
    for file in files {
        if let Some(found) = SnapshotFile::read(&suite.snapshots.join(&file))? {
            say!(
                "{}",
                one_line(&format!("{:<width$}  {}", file.display(), found.origin))
            );
        }
    }
    Ok(0)
}
