//! The first process in the new namespaces. It builds them, starts the command, and stays to keep the covers on.
//!
//! It has capabilities that the command lacks, so the command can neither trace it nor read its memory.

mod mounts;
mod restrict;

use std::ffi::OsString;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::{AddressFamily, SocketType};
use rustix::process::{self, DumpableBehavior, Pid, Signal, WaitOptions};

use super::channel::{Channel, Message};
use super::net::Hosts;
use super::plan::Plan;
use super::sys::{self, Signals};
use super::{kernel, notes};

/// How often the covers are checked. A watch on the files would be prompter, but closing one delays every exit.
const RENEWAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };

pub(super) struct Inside<'a> {
    pub plan: &'a Plan,
    pub hosts: &'a Hosts,
    pub command: &'a [OsString],
    pub channel: &'a Channel,
    pub signals: &'a Signals,
    /// The command leads a session of its own, where it has no terminal to keep.
    pub is_detached: bool,
}

impl Inside<'_> {
    /// Gives the command's status.
    pub(super) fn run(&self) -> u8 {
        self.attend().unwrap_or_else(|error| self.fail(&error))
    }

    fn fail(&self, error: &io::Error) -> u8 {
        let _ = self.channel.send(&Message::Failed(error.to_string()));
        sys::FAILED
    }

    fn attend(&self) -> io::Result<u8> {
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        // The network needs no ids, so it is set up while they are mapped.
        let proxy = self.plan.sealed.as_ref().map(|_| self.listen()).transpose()?;
        let Some(Message::Begin) = self.channel.receive() else { return Ok(sys::FAILED) };
        mounts::build(self.plan)?;
        process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
        let child = sys::fork(0, || self.become_command(proxy).unwrap_or_else(|error| self.fail(&error)))?;
        sys::let_go_of(&[0, 1]);
        let status = self.wait_for(child)?;
        if let Some(note) = proxy.and_then(|_| notes::on_the_network(status)) {
            self.channel.send(&Message::Note(note))?;
        }
        Ok(status)
    }

    /// Hands the supervisor the sockets that lead out, and gives the proxy's port.
    fn listen(&self) -> io::Result<u16> {
        sys::raise_loopback(rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?.as_fd())?;
        let hand_over = |port, is_proxy| {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            let port = listener.local_addr()?.port();
            self.channel.send(&Message::Listener { socket: listener.into(), is_proxy }).map(|()| port)
        };
        self.hosts.loopback_ports().into_iter().try_for_each(|port| hand_over(port, false).map(drop))?;
        hand_over(0, true)
    }

    /// Returns only if the program cannot be run.
    fn become_command(&self, proxy: Option<u16>) -> io::Result<u8> {
        let (program, arguments) = self.command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = Command::new(program);
        if let Some((sealed, port)) = self.plan.sealed.as_ref().zip(proxy) {
            command.env_clear().envs(&sealed.variables.given).envs(self.hosts.variables(port));
        }
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        if self.is_detached {
            process::setsid()?;
        }
        restrict::apply(self.plan.sealed.as_ref())?;
        self.signals.release();
        let error = command.args(arguments).exec();
        self.channel.send(&Message::Note(format!("cannot run {}: {error}", program.display())))?;
        Ok(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
    }

    fn wait_for(&self, child: Pid) -> io::Result<u8> {
        let mut renewed = std::time::Instant::now();
        loop {
            let mut waiting = [PollFd::new(self.channel, PollFlags::IN), PollFd::new(self.signals, PollFlags::IN)];
            rustix::io::retry_on_intr(|| poll(&mut waiting, Some(&RENEWAL)))?;
            if !waiting[0].revents().is_empty() {
                let Some(Message::Signal(number)) = self.channel.receive() else { return Ok(sys::FAILED) };
                if let Some(signal) = Signal::from_named_raw(number.into())
                    && (!self.is_detached || process::kill_process_group(child, signal).is_err())
                {
                    let _ = process::kill_process(child, signal);
                }
            }
            // Only the supervisor's signals are passed on. Ours just say that a child may have ended.
            while self.signals.take().is_some() {}
            while let Some((ended, status)) = process::wait(WaitOptions::NOHANG)? {
                if ended == child {
                    return Ok(kernel::as_in_a_shell(status));
                }
            }
            if renewed.elapsed().as_nanos() >= RENEWAL.tv_nsec as u128 {
                mounts::renew_covers(self.plan)?;
                renewed = std::time::Instant::now();
            }
        }
    }
}
