//! The GPUs of one job. Its debuggers and programs share one lease, which ends with the last of
//! them.
//!
//! Where there is no choice of GPUs, a lease is first only *promised*, so that a debugger can start,
//! read its symbols and set breakpoints while another job has the GPU. It is *taken* before anything
//! can start a process. Otherwise it is taken at once, since the debugger's environment names them.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use crate::machine::lease::{Lease, LeaseRequest, LockFiles};
use crate::machine::need::Gpus;
use crate::machine::target::{Device, DevicePool};
use crate::replay::ReplayLog;
use crate::replay::{Question, RecordedDevice};
use crate::results::event::CaseEvent;
use crate::results::log::Log;
use crate::sys::error::Result;
use crate::sys::system;

pub(crate) struct GpuAccess {
    source: Rc<LeaseSource>,
    current: RefCell<Weak<SharedLease>>,
}

struct LeaseSource {
    pool: DevicePool,
    wanted: Gpus,
    wants_watch_registers: Cell<bool>,
    lock_files: LockFiles,
    log: Rc<Log>,
    replay_log: Rc<ReplayLog>,
    latest_devices: RefCell<Vec<Device>>,
    /// Whether the job has been told of `latest_devices`, and so must get one like them from now on.
    keeps_to_kind: Cell<bool>,
}

/// The job's lease, for as long as something that uses it lives.
pub(crate) struct SharedLease {
    source: Rc<LeaseSource>,
    taken: OnceCell<TakenLease>,
}

struct TakenLease {
    devices: Vec<Device>,
    /// A replay has none.
    locks: Option<Lease>,
}

impl GpuAccess {
    pub fn new(
        pool: &DevicePool,
        wanted: Gpus,
        lock_files: LockFiles,
        log: Rc<Log>,
        replay_log: Rc<ReplayLog>,
    ) -> Self {
        let source = LeaseSource {
            latest_devices: RefCell::new(vec![pool.typical()]),
            keeps_to_kind: Cell::new(false),
            pool: pool.clone(),
            wanted,
            wants_watch_registers: Cell::new(false),
            lock_files,
            log,
            replay_log,
        };
        Self {
            source: Rc::new(source),
            current: RefCell::default(),
        }
    }

    /// The job's lease, taken now. The wait for it counts against no limit.
    pub fn lease(&self) -> Result<Rc<SharedLease>> {
        let lease = self.current_or_new();
        lease.take()?;
        Ok(lease)
    }

    /// The job's lease. It is left untaken if its GPUs are known without it.
    pub fn promise(&self) -> Result<Rc<SharedLease>> {
        match self.source.only_choice() {
            Some(_) => Ok(self.current_or_new()),
            None => self.lease(),
        }
    }

    fn current_or_new(&self) -> Rc<SharedLease> {
        let current = self.current.borrow().upgrade();
        current.unwrap_or_else(|| {
            let new = Rc::new(SharedLease {
                source: self.source.clone(),
                taken: OnceCell::new(),
            });
            self.current.replace(Rc::downgrade(&new));
            new
        })
    }

    /// Makes what [`devices`](Self::devices) says hold for the rest of the job: takes a lease that is
    /// only promised, and keeps later leases of one GPU to that kind.
    pub fn settle(&self) {
        let current = self.current.borrow().upgrade();
        if let Some(lease) = current {
            // A failure comes again at the next command, where it can be returned.
            let _ = lease.take();
        }
        self.source.keeps_to_kind.set(true);
    }

    /// Makes the leases that the job takes from now on cover the machine's watch registers.
    pub fn reserve_watch_registers(&self) {
        self.source.wants_watch_registers.set(true);
    }

    pub fn is_leased(&self) -> bool {
        self.current.borrow().strong_count() > 0
    }

    /// Those of the latest lease; before any, one that is typical of the target. Never empty.
    pub fn devices(&self) -> Vec<Device> {
        self.source.latest_devices.borrow().clone()
    }
}

impl SharedLease {
    pub fn take(&self) -> Result<()> {
        if self.taken.get().is_some() {
            return Ok(());
        }
        let source = &self.source;
        let taken = source.take()?;
        let devices = &self.taken.get_or_init(|| taken).devices;
        if !devices.is_empty() {
            source.latest_devices.replace(devices.clone());
        }
        Ok(())
    }

    pub fn devices(&self) -> &[Device] {
        match self.taken.get() {
            Some(taken) => &taken.devices,
            None => self.source.only_choice().unwrap_or_default(),
        }
    }
}

impl LeaseSource {
    /// The GPUs that a lease must get. `None` if they depend on which are free, or are too few.
    fn only_choice(&self) -> Option<&[Device]> {
        let pool = &self.pool;
        let size = Lease::size(pool, self.wanted).ok()?;
        let is_forced = !pool.contended || size == 0 || size == pool.devices.len();
        is_forced.then(|| &pool.devices[..size])
    }

    fn take(&self) -> Result<TakenLease> {
        // The recorded case failed before it had a lease, which this machine would take sooner.
        if !self.replay_log.can_answer(&Question::Gpus) {
            let devices = self.pool.devices.clone();
            return Ok(TakenLease {
                devices,
                locks: None,
            });
        }
        let mut locks = None;
        let recorded: Vec<RecordedDevice> = self.replay_log.answer(Question::Gpus, || {
            let devices = &locks.insert(self.wait_for_locks()?).devices;
            Ok(devices.iter().map(RecordedDevice::of).collect())
        })?;
        let devices = match &locks {
            Some(lease) => lease.devices.clone(),
            None => recorded
                .into_iter()
                .zip(0..)
                .map(|(device, number)| device.numbered(number))
                .collect(),
        };
        Ok(TakenLease { devices, locks })
    }

    fn wait_for_locks(&self) -> Result<Lease> {
        let mut pool = self.pool.clone();
        if self.keeps_to_kind.get() && self.wanted == Gpus::Exactly(1) {
            let kind = &self.latest_devices.borrow()[0];
            pool.devices.retain(|device| device.is_like(kind));
        }
        self.log.emit_now(&CaseEvent::LeaseAwaited);
        let request = LeaseRequest {
            gpus: self.wanted,
            watch_registers: self.wants_watch_registers.get(),
        };
        let lease = system::uncounted(|| Lease::acquire_with(&self.lock_files, &pool, request));
        let devices = lease.iter().flat_map(|lease| &lease.devices);
        self.log.emit_now(&CaseEvent::LeaseAcquired {
            devices: devices.map(|device| device.id.clone()).collect(),
        });
        if lease.is_err() {
            self.log.emit_now(&CaseEvent::LeaseReleased);
        }
        lease
    }
}

impl Drop for SharedLease {
    fn drop(&mut self) {
        // Nothing of this job may still use the GPU when the next one gets it.
        if !system::kill_other_sessions() {
            self.source.log.emit_now(&CaseEvent::unkillable_process());
        }
        if self.taken.get().is_some_and(|taken| taken.locks.is_some()) {
            self.source.log.emit_now(&CaseEvent::LeaseReleased);
        }
    }
}
