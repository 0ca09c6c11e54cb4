//! The process that the caller started. It stays outside for the whole run.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::net::TcpListener;
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{CWD, FileType, RenameFlags};
use rustix::process::{self, Pid, PidfdFlags, Signal};

use super::channel::{Channel, Message};
use super::inside::Inside;
use super::net::{Hosts, Proxy};
use super::newcomers::Newcomers;
use super::plan::Plan;
use super::sys::{self, Signals};
use super::{files, kernel, notes};
use crate::{Error, Level, Spec};

const PASSED_ON: &[i32] =
    &[libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2, libc::SIGWINCH];

pub(crate) fn run(spec: &Spec, command: &[OsString], tell: fn(&str)) -> Result<u8, Error> {
    // Paths that start from a folder's descriptor would pass by every mount of ours.
    let is_folder =
        |stream| rustix::fs::fstat(stream).is_ok_and(|about| FileType::from_raw_mode(about.st_mode).is_dir());
    if [io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()].into_iter().any(is_folder) {
        return Err(Error::Unenforceable("standard input or output is a folder".into()));
    }
    let signals = Signals::catch(&[PASSED_ON, &[libc::SIGCHLD]].concat()).map_err(unenforceable)?;
    let mut plan = Plan::new(spec, command, tell)?;
    let newcomers = Newcomers::expect(&mut plan);
    let run = Run { plan: &plan, newcomers: &newcomers, signals: &signals, tell };
    let mut understudy = None;
    let hosts = plan.sealed.as_ref().map_or_else(|| Ok(Hosts::default()), |sealed| Hosts::new(spec, &sealed.settings));
    let status = hosts.and_then(|hosts| run.start(hosts, command, &mut understudy).map_err(unenforceable));
    run.tidy().iter().for_each(|line| tell(line));
    if let Some(understudy) = understudy {
        let _ = process::kill_process(understudy, Signal::KILL);
        let _ = kernel::wait(understudy);
    }
    // A signal is no sign that confinement was in the way.
    if let (Ok(1..128), Some(sealed)) = (&status, &plan.sealed) {
        notes::on_failure(&plan, sealed).iter().for_each(|line| tell(line));
    }
    if matches!(status, Ok(1..128)) && spec.level == Level::Secrets {
        tell("the server ran without your secret files. If it needs one and you trust it, give --danger-unconfined");
    }
    status
}

/// Prefers the probe's account, which says what to mend.
fn unenforceable(error: io::Error) -> Error {
    Error::Unenforceable(kernel::probe().reason.unwrap_or_else(|| error.to_string()))
}

struct Run<'a> {
    plan: &'a Plan,
    newcomers: &'a Newcomers,
    signals: &'a Signals,
    tell: fn(&str),
}

impl Run<'_> {
    /// Runs the command to its end.
    fn start(&self, hosts: Hosts, command: &[OsString], understudy: &mut Option<Pid>) -> io::Result<u8> {
        let (outer, inner) = Channel::pair()?;
        let is_sealed = self.plan.sealed.is_some();
        let is_detached = is_sealed && !io::stdin().is_terminal();
        let inside =
            Inside { plan: self.plan, hosts: &hosts, command, channel: &inner, signals: self.signals, is_detached };
        let mut outer = Some(outer);
        let first = sys::fork(if is_sealed { kernel::EVERYTHING } else { kernel::FILES }, || {
            // With a copy of our end, it would not see that end close.
            outer = None;
            inside.run()
        })?;
        drop(inner);
        let outer = outer.ok_or(io::ErrorKind::NotConnected)?;
        let attended = kernel::map_ids(first).and_then(|()| {
            *understudy = is_sealed.then(|| self.start_understudy(first)).transpose()?;
            outer.send(&Message::Begin).or_else(|error| match error.kind() {
                // It has failed already, and said why.
                io::ErrorKind::BrokenPipe => Ok(()),
                _ => Err(error),
            })?;
            sys::let_go_of(&[0, 1]);
            self.attend(&outer, hosts, is_detached)
        });
        if attended.is_err() {
            let _ = process::kill_process(first, Signal::KILL);
        }
        let status = kernel::wait(first);
        attended.and(status)
    }

    /// An agent's host kills a command that takes too long, and a command can see to it that it does.
    fn start_understudy(&self, first: Pid) -> io::Result<Pid> {
        let watched = [process::getpid(), first].map(|id| process::pidfd_open(id, PidfdFlags::empty()));
        let watched = watched.into_iter().collect::<Result<Vec<_>, _>>()?;
        let understudy = sys::fork(0, || {
            let _ = process::setsid();
            sys::let_go_of(&[0, 1, 2]);
            for process in &watched {
                let _ = rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(process, PollFlags::IN)], None));
            }
            self.tidy();
            0
        })?;
        Ok(understudy)
    }

    /// Serves the inside until it ends.
    fn attend(&self, channel: &Channel, hosts: Hosts, is_detached: bool) -> io::Result<()> {
        let proxy = Proxy::new(hosts, self.tell);
        let mut listeners: Vec<(TcpListener, bool)> = Vec::new();
        loop {
            let sources = [channel.as_fd(), self.signals.as_fd()].into_iter();
            let sources = sources.chain(listeners.iter().map(|(listener, _)| listener.as_fd()));
            let mut waiting: Vec<_> = sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
            rustix::io::retry_on_intr(|| poll(&mut waiting, None))?;
            let ready: Vec<_> = waiting.iter().map(|source| !source.revents().is_empty()).collect();
            for ((listener, is_proxy), _) in listeners.iter().zip(&ready[2..]).filter(|(_, ready)| **ready) {
                proxy.accept(listener, *is_proxy);
            }
            while let Some((number, by_terminal)) = self.signals.take() {
                if PASSED_ON.contains(&number) && (is_detached || !by_terminal) {
                    let _ = channel.send(&Message::Signal(number as u8));
                }
            }
            match ready[0].then(|| channel.receive()) {
                Some(None) => return Ok(()),
                Some(Some(Message::Failed(why))) => return Err(io::Error::other(why)),
                Some(Some(Message::Note(note))) => (self.tell)(&note),
                Some(Some(Message::Listener { socket, is_proxy })) => {
                    let listener = TcpListener::from(socket);
                    listener.set_nonblocking(true)?;
                    listeners.push((listener, is_proxy));
                }
                _ => {}
            }
        }
    }

    /// Deals with what the command left behind, and gives the lines to tell.
    fn tidy(&self) -> Vec<String> {
        let Some(sealed) = &self.plan.sealed else { return Vec::new() };
        let mut lines = self.newcomers.dismiss(self.plan, sealed);
        // What the command was told to make in a temporary folder is meant for whoever gave it.
        for (real, own) in &sealed.temporary {
            let names = sealed.spelled.iter().filter_map(|path| path.strip_prefix(real).ok()?.iter().next());
            for (from, to) in names.map(|name| (own.join(name), real.join(name))) {
                let is_made = from.symlink_metadata().is_ok_and(|about| about.is_file() || about.is_dir());
                if is_made
                    && to.symlink_metadata().is_err()
                    && !sealed.view.has_part_under(&to)
                    && let Err(error) = rustix::fs::renameat_with(CWD, &from, CWD, &to, RenameFlags::NOREPLACE)
                {
                    lines.push(format!("{} was not kept ({error}); write it in the workspace", to.display()));
                }
            }
        }
        files::remove(&sealed.scratch);
        lines
    }
}
