//! The events on which the runtime's threads sleep.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use crate::abi::{CreateEvent, EventData, MemoryException, WaitEvents};
use crate::client::Call;
use crate::failure::{Failure, INVALID, Result, not_modelled};
use crate::memory::AddressSpace;

const SIGNAL: u32 = 0;
const HARDWARE_EXCEPTION: u32 = 3;
const MEMORY: u32 = 8;

/// A signal event's id is also its slot in the event page.
const SIGNAL_IDS: Range<u32> = 1..4096;
const OTHER_IDS: Range<u32> = 1 << 30..1 << 31;
const EMPTY_SLOT: u64 = u64::MAX;

const COMPLETE: u32 = 0;
const TIMED_OUT: u32 = 1;
const FAILED: u32 = 2;

struct Event {
    kind: u32,
    resets_itself: bool,
    is_set: bool,
    /// Rises each time that it is set, so a waiter can tell that it has missed one.
    age: u64,
    fault: MemoryException,
}

struct Awaited {
    data: EventData,
    has_come: bool,
}

struct Wait {
    call: Call,
    request: WaitEvents,
    awaited: Vec<Awaited>,
    deadline: Option<Instant>,
    has_lost_an_event: bool,
}

#[derive(Default)]
pub struct Events {
    all: BTreeMap<u32, Event>,
    waits: Vec<Wait>,
    /// The address of the slots in which a wave marks an event before it interrupts.
    page: u64,
}

impl Events {
    pub fn create(&mut self, request: &mut CreateEvent, memory: &AddressSpace) -> Result {
        let mut ids = match request.kind {
            SIGNAL => SIGNAL_IDS,
            HARDWARE_EXCEPTION | MEMORY => OTHER_IDS,
            kind => return Err(not_modelled(format!("an event of type {kind}"))),
        };
        if request.page != 0 {
            self.page = request.page;
            memory.write_slice(self.page, &[EMPTY_SLOT; SIGNAL_IDS.end as usize])?;
        }
        let id = ids.find(|id| !self.all.contains_key(id));
        let id = id.ok_or(Failure::Refused(libc::ENOMEM))?;
        request.event_id = id;
        if request.kind == SIGNAL {
            (request.page, request.slot) = (self.page, id);
        }
        let event = Event {
            kind: request.kind,
            resets_itself: request.auto_reset != 0,
            is_set: false,
            age: 1,
            fault: MemoryException::default(),
        };
        self.all.insert(id, event);
        Ok(())
    }

    pub fn destroy(&mut self, id: u32) -> Result {
        self.all.remove(&id).ok_or(INVALID)?;
        for wait in &mut self.waits {
            wait.has_lost_an_event |= wait.awaited.iter().any(|one| one.data.event_id == id);
        }
        Ok(())
    }

    pub fn set(&mut self, id: u32) -> Result {
        let event = self.all.get_mut(&id).ok_or(INVALID)?;
        event.age += 1;
        event.is_set = true;
        let awaited = self.waits.iter_mut().flat_map(|wait| &mut wait.awaited);
        for awaited in awaited.filter(|one| one.data.event_id == id) {
            awaited.has_come = true;
            event.is_set = !event.resets_itself;
        }
        Ok(())
    }

    pub fn reset(&mut self, id: u32) -> Result {
        self.all.get_mut(&id).ok_or(INVALID)?.is_set = false;
        Ok(())
    }

    /// Sets the events that waves have marked in the event page.
    pub fn set_marked(&mut self, memory: &AddressSpace) -> Result {
        for id in Vec::from_iter(self.all.range(SIGNAL_IDS).map(|(&id, _)| id)) {
            let slot = self.page + 8 * u64::from(id);
            if memory.read::<u64>(slot)? != EMPTY_SLOT {
                memory.write(slot, EMPTY_SLOT)?;
                self.set(id)?;
            }
        }
        Ok(())
    }

    pub fn report_fault(&mut self, fault: MemoryException) -> Result {
        let mut ids = Vec::new();
        for (&id, event) in self.all.iter_mut().filter(|(_, one)| one.kind == MEMORY) {
            event.fault = fault;
            ids.push(id);
        }
        ids.into_iter().try_for_each(|id| self.set(id))
    }

    /// Begins a wait, which [`Self::wake_waiters`] ends.
    pub fn wait(&mut self, call: &Call) -> Result {
        let request: WaitEvents = call.read()?;
        let mut awaited = Vec::new();
        for data in (call.client).read_array::<EventData>(request.events, request.count)? {
            let event = self.all.get_mut(&data.event_id).ok_or(INVALID)?;
            let has_come =
                event.is_set || known_age(event, &data).is_some_and(|age| age != event.age);
            event.is_set &= !event.resets_itself;
            awaited.push(Awaited { data, has_come });
        }
        let limit = Duration::from_millis(request.milliseconds.into());
        self.waits.push(Wait {
            call: call.clone(),
            request,
            awaited,
            deadline: (request.milliseconds != u32::MAX).then(|| Instant::now() + limit),
            has_lost_an_event: false,
        });
        Ok(())
    }

    pub fn next_timeout(&self) -> Option<Instant> {
        self.waits.iter().filter_map(|wait| wait.deadline).min()
    }

    pub fn wake_waiters(&mut self) {
        self.waits.retain(|wait| {
            let Some(result) = wait.result() else {
                return true;
            };
            wait.call.answer(match wait.hand_back(result, &self.all) {
                Err(_) => -libc::EFAULT,
                Ok(()) if result == FAILED => -libc::EIO,
                Ok(()) => 0,
            });
            false
        });
    }
}

/// The age at which the waiter last saw the event, if it keeps count.
fn known_age(event: &Event, data: &EventData) -> Option<u64> {
    (event.kind == SIGNAL && data.payload[0] != 0).then_some(data.payload[0])
}

impl Wait {
    fn result(&self) -> Option<u32> {
        let come = self.awaited.iter().filter(|one| one.has_come).count();
        if self.has_lost_an_event {
            Some(FAILED)
        } else if come == self.awaited.len() || come > 0 && self.request.waits_for_all == 0 {
            Some(COMPLETE)
        } else {
            let has_passed = |deadline| deadline <= Instant::now();
            self.deadline.is_some_and(has_passed).then_some(TIMED_OUT)
        }
    }

    fn hand_back(&self, result: u32, events: &BTreeMap<u32, Event>) -> Result {
        for (index, awaited) in self.awaited.iter().enumerate() {
            if result != COMPLETE || !awaited.has_come {
                continue;
            }
            let event = &events[&awaited.data.event_id];
            let place = self.request.events + (index * size_of::<EventData>()) as u64;
            if event.kind == MEMORY {
                self.call.client.write(place, event.fault)?;
            } else if known_age(event, &awaited.data).is_some() {
                self.call.client.write(place, event.age)?;
            }
        }
        self.call.write(WaitEvents {
            result,
            ..self.request
        })
    }
}
