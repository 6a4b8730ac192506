//! The one thread that is driver and GPU for every client. It must be outside them, since a
//! debugger stops all threads of a process before it asks the driver for the waves.

use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::{Duration, Instant};

use crate::driver::Driver;
use crate::failure::{Failure, checked};
use crate::gpu::Activity;
use crate::protocol;

/// A doorbell is a plain store, so queues are polled: often at first, and then more seldom.
const SHORTEST_PAUSE: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);
/// Waves that have computed for this long with none starting or ending are taken to be endless.
const ENDLESS_AFTER: Duration = Duration::from_secs(3);
/// Waves that spin or are endless rest this many times as long as they run.
const REST_RATIO: u32 = 15;

pub struct Server {
    pub driver: Driver,
    listener: UnixListener,
    /// Connections whose request has not come. A debugger may have stopped their thread.
    silent: Vec<UnixStream>,
    last_busy: Instant,
    /// The CPU time for which waves have run since the last progress.
    computing_for: Duration,
}

impl Server {
    pub fn listen(driver: Driver) -> io::Result<Self> {
        let listener = UnixListener::bind(protocol::SOCKET)?;
        listener.set_nonblocking(true)?;
        Ok(Self {
            driver,
            listener,
            silent: Vec::new(),
            last_busy: Instant::now(),
            computing_for: Duration::ZERO,
        })
    }

    pub fn serve_until_readable(&mut self, other: BorrowedFd) -> Result<(), String> {
        let describe = |failure| match failure {
            Failure::Fatal(message) => message,
            other => format!("unexpected {other:?}"),
        };
        let cannot_serve = |error| format!("cannot take driver calls: {error}");
        loop {
            let pause = self.run_gpus().map_err(describe)?;
            if self.wait(other, pause).map_err(cannot_serve)? {
                return Ok(());
            }
            for (connection, [request, argument]) in self.take_calls().map_err(cannot_serve)? {
                let pid = peer(&connection).map_err(cannot_serve)?;
                self.last_busy = Instant::now();
                (self.driver.serve(pid, request, argument, connection)).map_err(describe)?;
            }
        }
    }

    /// Returns how long the GPUs can be left alone, if there is a limit.
    fn run_gpus(&mut self) -> Result<Option<Duration>, Failure> {
        let cpu_time = || crate::client::read_clock(libc::CLOCK_THREAD_CPUTIME_ID);
        let started = cpu_time();
        let activity = self.driver.run_gpus()?;
        let spent = cpu_time() - started;
        match activity {
            Activity::Progress => self.computing_for = Duration::ZERO,
            Activity::Computing => self.computing_for += spent,
            Activity::Spinning | Activity::Idle => {}
        }
        if activity >= Activity::Computing {
            self.last_busy = Instant::now();
        }
        let polling = (self.last_busy.elapsed() / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        let pause = match activity {
            Activity::Idle if !self.driver.has_clients() => return Ok(None),
            Activity::Idle => polling,
            Activity::Spinning => polling.max(spent * REST_RATIO),
            Activity::Computing if self.computing_for > ENDLESS_AFTER => spent * REST_RATIO,
            Activity::Computing | Activity::Progress => Duration::ZERO,
        };
        let until_timeout = self.driver.next_timeout().map(|at| at - Instant::now());
        Ok(Some(until_timeout.map_or(pause, |left| left.min(pause))))
    }

    /// Waits for a call, or for `other`. Returns whether that one can be read.
    fn wait(&self, other: BorrowedFd, limit: Option<Duration>) -> io::Result<bool> {
        let fds = [other.as_raw_fd(), self.listener.as_raw_fd()].into_iter();
        let fds = fds.chain(self.silent.iter().map(AsRawFd::as_raw_fd));
        let readable = |fd| libc::pollfd {
            fd,
            events: libc::POLLIN,
            revents: 0,
        };
        let mut fds: Vec<libc::pollfd> = fds.map(readable).collect();
        let limit = limit.map(|limit| libc::timespec {
            tv_sec: limit.as_secs() as _,
            tv_nsec: limit.subsec_nanos().into(),
        });
        let limit = limit.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
        // SAFETY: the pointers are to live values, or null.
        let ready =
            unsafe { libc::ppoll(fds.as_mut_ptr(), fds.len() as _, limit, std::ptr::null()) };
        match checked(ready) {
            Err(error) if error.kind() != ErrorKind::Interrupted => Err(error),
            _ => Ok(fds[0].revents != 0),
        }
    }

    fn take_calls(&mut self) -> io::Result<Vec<(UnixStream, [u64; 2])>> {
        loop {
            match self.listener.accept() {
                Ok((connection, _)) => {
                    connection.set_nonblocking(true)?;
                    self.silent.push(connection);
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(error),
            }
        }
        let mut calls = Vec::new();
        for mut connection in std::mem::take(&mut self.silent) {
            let mut message = [0u64; 2];
            match connection.read_exact(bytemuck::cast_slice_mut(&mut message)) {
                Ok(()) => calls.push((connection, message)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.silent.push(connection),
                // The caller has died.
                Err(_) => {}
            }
        }
        Ok(calls)
    }
}

fn peer(connection: &UnixStream) -> io::Result<i32> {
    let mut peer = libc::ucred {
        pid: 0,
        uid: 0,
        gid: 0,
    };
    let (fd, mut size) = (connection.as_raw_fd(), size_of_val(&peer) as u32);
    let place = (&raw mut peer).cast();
    // SAFETY: `place` and `size` describe `peer`.
    checked(unsafe {
        libc::getsockopt(fd, libc::SOL_SOCKET, libc::SO_PEERCRED, place, &mut size)
    })?;
    Ok(peer.pid)
}
