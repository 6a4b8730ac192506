//! The verbs that read and change the selected inferior, thread, lane and frame.

use super::Debugger;
use crate::gdb::model::{Dim3, Focus, Frame, LaneId, Required, Thread, ThreadId, WaveId};
use crate::gdb::parse;
use crate::sys::error::{Error, Result};

/// Reading and changing the selection.
impl Debugger {
    /// `thread`, which names the selected thread and lane.
    #[track_caller]
    pub fn focus(&mut self) -> Result<Focus> {
        self.in_dialect(|dialect, session| dialect.focus(session))
    }

    /// `thread`. Says whether a wave is selected, rather than a host thread.
    #[track_caller]
    pub fn is_on_wave(&mut self) -> Result<bool> {
        Ok(self.wave_in_focus()?.is_some())
    }

    /// `thread`. Returns the wave, whose `index` may be absent. It is an error on a host thread.
    #[track_caller]
    pub fn selected_wave(&mut self) -> Result<WaveId> {
        self.wave_in_focus()?.required("a selected wave")
    }

    /// `thread`. Returns the wave's work-group. It is an error on a host thread.
    #[track_caller]
    pub fn selected_group(&mut self) -> Result<Dim3> {
        self.selected_wave()?.group.required("a known work-group")
    }

    /// `thread`. Returns the number of the wave's GPU. It is an error on a host thread.
    #[track_caller]
    pub fn selected_agent(&mut self) -> Result<u32> {
        self.selected_wave()?.agent.required("the wave's agent")
    }

    /// `thread`. Returns the lane. It is an error on a host thread, and under a debugger without
    /// lanes.
    #[track_caller]
    pub fn selected_lane(&mut self) -> Result<LaneId> {
        self.focus()?.lane.required("a selected lane")
    }

    /// `thread ID`, for a host thread or a wave.
    #[track_caller]
    pub fn select_thread(&mut self, thread: ThreadId) -> Result<Focus> {
        self.in_dialect(|dialect, session| dialect.select_thread(session, thread))
    }

    /// `thread 1`, the first host thread of the selected inferior.
    #[track_caller]
    pub fn select_main_thread(&mut self) -> Result<Focus> {
        self.select_thread(ThreadId {
            inferior: None,
            number: 1,
        })
    }

    /// `info threads`, then `thread ID` for the wave with this index in this work-group.
    #[track_caller]
    pub fn select_wave(&mut self, group: Dim3, index: u32) -> Result<Focus> {
        let is_wanted = |thread: &Thread| {
            thread
                .wave
                .is_some_and(|wave| (wave.group, wave.index) == (Some(group), Some(index)))
        };
        match self.threads()?.into_iter().find(is_wanted) {
            Some(thread) => self.select_thread(thread.id),
            None => Err(Error::unexpected(
                format!("wave {index} of work-group {group:?}"),
                self.last_transcript(),
            )),
        }
    }

    /// `lane NUMBER`.
    #[track_caller]
    pub fn select_lane(&mut self, lane: u32) -> Result<Focus> {
        self.in_dialect(|dialect, session| dialect.select_lane(session, lane))
    }

    /// `frame LEVEL`.
    #[track_caller]
    pub fn select_frame(&mut self, level: u32) -> Result<Frame> {
        let reply = self.reply_to(&format!("frame {level}"))?;
        let frames = parse::backtrace(&reply).unwrap_or_default();
        match frames.into_iter().find(|frame| frame.level == Some(level)) {
            Some(frame) => Ok(frame),
            None => Err(Error::unexpected(format!("frame {level}"), reply)),
        }
    }

    /// `inferior NUMBER`.
    #[track_caller]
    pub fn select_inferior(&mut self, number: u32) -> Result<()> {
        let switch = format!(r"^\[Switching to inferior {number} ");
        self.command_expecting(&format!("inferior {number}"), &switch)?;
        Ok(())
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
