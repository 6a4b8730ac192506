//! Verbs that read or change what is selected, and fail if it is not what the case asked for.

use super::Debugger;
use crate::gdb::model::{Dim3, Focus, Frame, LaneId, Required, ThreadId, WaveId};
use crate::gdb::parse;
use crate::sys::error::{Error, Result};

impl Debugger {
    /// Whether a wave is selected, rather than a host thread.
    #[track_caller]
    pub fn is_on_wave(&mut self) -> Result<bool> {
        Ok(self.wave_in_focus()?.is_some())
    }

    /// The selected wave, whose `index` may be absent. It is an error on a host thread.
    #[track_caller]
    pub fn selected_wave(&mut self) -> Result<WaveId> {
        self.wave_in_focus()?.required("a selected wave")
    }

    /// The work-group of the selected wave. It is an error on a host thread.
    #[track_caller]
    pub fn selected_group(&mut self) -> Result<Dim3> {
        self.selected_wave()?.group.required("a known work-group")
    }

    /// The selected lane. It is an error on a host thread, and under a debugger without lanes.
    #[track_caller]
    pub fn selected_lane(&mut self) -> Result<LaneId> {
        self.focus()?.lane.required("a selected lane")
    }

    /// Selects the first host thread of the selected inferior.
    #[track_caller]
    pub fn select_main_thread(&mut self) -> Result<Focus> {
        self.select_thread(ThreadId {
            inferior: None,
            number: 1,
        })
    }

    /// Selects the frame at this level of the backtrace.
    #[track_caller]
    pub fn select_frame(&mut self, level: u32) -> Result<Frame> {
        let reply = self.command(&format!("frame {level}"))?;
        let frames = parse::backtrace(&reply).unwrap_or_default();
        match frames.into_iter().find(|frame| frame.level == Some(level)) {
            Some(frame) => Ok(frame),
            None => Err(Error::unexpected(format!("frame {level}"), reply)),
        }
    }

    /// Selects the inferior with this number.
    #[track_caller]
    pub fn select_inferior(&mut self, number: u32) -> Result<()> {
        let switch = format!(r"^\[Switching to inferior {number} ");
        self.command_expecting(&format!("inferior {number}"), &switch)?;
        Ok(())
    }

    /// The functions of the selected thread's frames, innermost first.
    #[track_caller]
    pub fn function_names(&mut self) -> Result<Vec<String>> {
        let frames = self.backtrace()?;
        Ok(frames.into_iter().map(|frame| frame.function).collect())
    }

    #[track_caller]
    fn wave_in_focus(&mut self) -> Result<Option<WaveId>> {
        if let Some(lane) = self.focus()?.lane {
            return Ok(Some(lane.wave));
        }
        // A debugger without lanes names none, even on a wave.
        let selected = self.threads()?.into_iter().find(|thread| thread.current);
        Ok(selected.and_then(|thread| thread.wave))
    }
}
