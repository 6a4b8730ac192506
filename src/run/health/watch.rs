//! When a GPU is checked during a run, and which attempts must make way. It touches nothing outside
//! itself.
//!
//! Attempts that wait for a lease cannot be overtaken, and each would sit out a timeout on a sick
//! GPU before the check got its turn. So one that leases a suspected GPU is *recalled*: it is ended
//! at once, and started again later. So is one that goes on timing out while it holds that GPU.

use std::collections::BTreeMap;

use crate::machine::target::{Device, DevicePool};

/// So many timeouts and crashes lead to a check.
const TROUBLES_BEFORE_A_CHECK: u32 = 3;

/// What an attempt says while it runs.
#[derive(Clone, Debug)]
pub(crate) struct GpuNews {
    pub event: GpuEvent,
    /// Those of its latest lease. Before any, the first that it could get.
    pub gpus: Vec<String>,
    /// Whether that lease still lasts.
    pub is_held: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GpuEvent {
    Awaited,
    Leased,
    Released,
    TimedOut,
    Crashed,
    /// A process survived SIGKILL, and may still be on the GPU.
    LeftAProcess,
    /// The attempt has ended with none of those troubles.
    EndedWell,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct GpuReaction {
    pub recalls_attempt: bool,
    pub gpus_to_check: Vec<String>,
}

/// The default watches nothing.
#[derive(Default)]
pub(crate) struct GpuWatch {
    states: BTreeMap<String, GpuState>,
    /// Whether the one GPU that is watched stands for all.
    is_one_for_all: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum GpuState {
    Trusted { timeouts: u32, crashes: u32 },
    Suspected,
    Retired,
}

const UNTROUBLED: GpuState = GpuState::Trusted {
    timeouts: 0,
    crashes: 0,
};

/// Where each job has GPUs of its own, the first stands for all.
pub(super) fn distinct_gpus(pool: &DevicePool) -> &[Device] {
    match pool.contended {
        true => &pool.devices,
        false => pool.devices.get(..1).unwrap_or_default(),
    }
}

impl GpuWatch {
    pub fn over(pool: &DevicePool) -> Self {
        let gpus = distinct_gpus(pool).iter();
        Self {
            states: gpus.map(|gpu| (gpu.id.clone(), UNTROUBLED)).collect(),
            is_one_for_all: !pool.contended,
        }
    }

    pub fn hear(&mut self, news: &GpuNews) -> GpuReaction {
        let mut reaction = GpuReaction::default();
        for gpu in &news.gpus {
            let Some(state) = self.states.get_mut(gpu) else {
                continue;
            };
            let GpuState::Trusted { timeouts, crashes } = state else {
                let stays_in_the_way = news.event == GpuEvent::TimedOut && news.is_held;
                reaction.recalls_attempt |= news.event == GpuEvent::Leased || stays_in_the_way;
                continue;
            };
            match news.event {
                GpuEvent::Awaited | GpuEvent::Leased | GpuEvent::Released => {}
                GpuEvent::TimedOut => *timeouts += 1,
                GpuEvent::Crashed => *crashes += 1,
                GpuEvent::LeftAProcess => *timeouts = TROUBLES_BEFORE_A_CHECK,
                // Timeouts stay counted: they cost far more than a check, and a test that starts
                // no program under the debugger passes between them.
                GpuEvent::EndedWell => *crashes = 0,
            }
            if *timeouts + *crashes >= TROUBLES_BEFORE_A_CHECK {
                *state = GpuState::Suspected;
                reaction.gpus_to_check.push(gpu.clone());
            }
        }
        reaction
    }

    pub fn end_check(&mut self, gpu: &str, is_sick: bool) {
        let state = if is_sick {
            GpuState::Retired
        } else {
            UNTROUBLED
        };
        self.states.insert(gpu.into(), state);
    }

    /// No attempt starts meanwhile, since it is not known which GPUs it may have.
    pub fn is_checking(&self) -> bool {
        let mut states = self.states.values();
        states.any(|state| *state == GpuState::Suspected)
    }

    pub fn is_retired(&self, gpu: &str) -> bool {
        let mut states = self.states.iter();
        states.any(|(id, state)| *state == GpuState::Retired && (id == gpu || self.is_one_for_all))
    }
}

#[cfg(test)]
mod tests {
    use super::GpuEvent::{Crashed, EndedWell, Leased, LeftAProcess, TimedOut};
    use super::*;

    fn watch() -> GpuWatch {
        GpuWatch {
            states: [("0".into(), UNTROUBLED), ("1".into(), UNTROUBLED)].into(),
            is_one_for_all: false,
        }
    }

    fn hear(watch: &mut GpuWatch, event: GpuEvent, gpu: &str, is_held: bool) -> GpuReaction {
        let gpus = vec![gpu.into()];
        watch.hear(&GpuNews {
            event,
            gpus,
            is_held,
        })
    }

    /// The index of the first of `events` that leads to a check.
    fn first_check(events: &[GpuEvent]) -> Option<usize> {
        let mut watch = watch();
        let is_checked = |&event| hear(&mut watch, event, "0", false).gpus_to_check == ["0"];
        events.iter().position(is_checked)
    }

    #[test]
    fn the_third_trouble_in_a_row_leads_to_a_check() {
        assert_eq!(first_check(&[TimedOut, Leased, Crashed, Crashed]), Some(3));
        assert_eq!(first_check(&[Crashed, Crashed, EndedWell, Crashed]), None);
        let between_timeouts = [TimedOut, TimedOut, EndedWell, TimedOut];
        assert_eq!(first_check(&between_timeouts), Some(3));
        assert_eq!(first_check(&[LeftAProcess]), Some(0));
    }

    #[test]
    fn only_an_attempt_that_would_delay_the_check_is_recalled() {
        let mut watch = watch();
        hear(&mut watch, LeftAProcess, "0", false);
        assert!(watch.is_checking());
        let mut recalls = |event, gpu, is_held| {
            let reaction = hear(&mut watch, event, gpu, is_held);
            assert!(reaction.gpus_to_check.is_empty());
            reaction.recalls_attempt
        };
        assert!(recalls(Leased, "0", true) && recalls(TimedOut, "0", true));
        assert!(!recalls(TimedOut, "0", false) && !recalls(Crashed, "0", true));
        assert!(!recalls(Leased, "1", true) && !recalls(TimedOut, "1", true));
    }

    #[test]
    fn a_sick_gpu_is_retired_and_a_healthy_one_starts_afresh() {
        let mut watch = watch();
        for (gpu, is_sick) in [("0", true), ("1", false)] {
            hear(&mut watch, LeftAProcess, gpu, false);
            watch.end_check(gpu, is_sick);
        }
        assert!(!watch.is_checking() && watch.is_retired("0") && !watch.is_retired("1"));
        assert!(hear(&mut watch, Leased, "0", true).recalls_attempt);
        assert_eq!(
            hear(&mut watch, TimedOut, "1", true),
            GpuReaction::default()
        );
    }
}
