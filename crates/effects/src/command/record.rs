//! Writes effects into the script: a name becomes a path under each folder that the shell may be in.

use wardsmith_core::path::{self, Path};
use wardsmith_core::value::Typed;
use wardsmith_core::{Access, net};

use super::lift::TOO_LARGE;
use super::reader::{Reader, STEP, Stream};
use crate::marks::{self, GLOB, OPAQUE, UNKNOWN, UNSEEN};
use crate::script::{Contact, Extent, FileUse, Hazard, HazardKind, Party, Run};

const ROOTS: &[&str] = &["/etc", "/home", "/root", "/Users", "/proc", "/var", "/run", "/private"];
const UNKNOWN_FILE: &str = "it uses a file whose place is only known when it runs";

/// How a file is used.
#[derive(Clone, Copy)]
pub(super) struct Use<'a> {
    pub(super) access: Access,
    pub(super) is_tree: bool,
    pub(super) is_shallow: bool,
    pub(super) is_fetched: bool,
    pub(super) text: Option<&'a str>,
    pub(super) from: Option<&'a str>,
}

impl<'a> Use<'a> {
    pub(super) fn of(access: Access) -> Self {
        Self { access, is_tree: false, is_shallow: false, is_fetched: false, text: None, from: None }
    }

    pub(super) fn tree(access: Access) -> Self {
        Self { is_tree: true, ..Self::of(access) }
    }

    pub(super) fn shallow(access: Access) -> Self {
        Self { is_shallow: true, ..Self::of(access) }
    }

    pub(super) fn filled(with: &'a Stream) -> Self {
        let text = Some(&*with.text).filter(|text| text.contains(|c| !marks::is_mark(c)));
        let is_fetched = with.is_fetched || (with.file.is_none() && with.text.contains(OPAQUE));
        Self { text, from: with.file.as_deref(), is_fetched, ..Self::of(Access::Write) }
    }
}

/// What a command does with the parties that it talks to.
#[derive(Clone, Copy, Default)]
pub(super) struct Talk {
    pub(super) sends: bool,
    pub(super) shows_text: bool,
}

impl Reader {
    /// Each place that a name may mean.
    pub(super) fn places(&self, name: &str) -> Vec<String> {
        let is_drive = matches!(name.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
        // Git's bash on Windows spells `C:/` as `/c/`.
        let is_mounted =
            matches!(name.as_bytes(), [b'/', letter] | [b'/', letter, b'/', ..] if letter.is_ascii_alphabetic());
        match name.strip_prefix('~') {
            _ if self.is_windows && is_mounted => vec![format!("{}:{}", &name[1..2], &name[2..])],
            Some(rest) if rest.is_empty() || rest.starts_with('/') => vec![format!("{}{rest}", self.home)],
            _ if name.starts_with(['/', UNKNOWN, OPAQUE])
                || is_drive
                || (self.is_windows && name.starts_with('\\')) =>
            {
                vec![name.to_owned()]
            }
            _ => self.state.folders.iter().map(|folder| format!("{folder}/{name}")).collect(),
        }
    }

    pub(super) fn file(&mut self, name: &str, how: &Use) {
        if !name.is_empty() && name != "-" {
            self.places(name).iter().for_each(|place| self.place(place, how));
        }
    }

    pub(super) fn place(&mut self, place: &str, how: &Use) {
        if !self.spend(STEP + place.len() + how.text.map_or(0, str::len) + self.links.len() + self.fetched.len()) {
            return;
        }
        if self.is_windows && path::is_remote(place) {
            self.doubt(path::REMOTE);
        }
        let changes = how.access != Access::Read;
        let climbs = place.split_once(UNSEEN).is_some_and(|(_, rest)| rest.contains("/.."));
        let is_hidden = place.starts_with(OPAQUE) || (changes && (place.contains(OPAQUE) || climbs));
        if (is_hidden || (changes && place.starts_with(UNKNOWN))) && (changes || !how.is_shallow) {
            self.doubt(UNKNOWN_FILE);
        }
        // With the variable not set, `$X/etc/shadow` is a place of its own.
        let rooted = place.strip_prefix(UNKNOWN).filter(|rest| ROOTS.iter().any(|root| under(rest, root).is_some()));
        rooted.into_iter().for_each(|rooted| self.push_file(rooted, how, None));
        let resolved = path::resolve(place, None);
        if self.is_device(&resolved, how) {
            return;
        }
        if how.access == Access::Run && self.fetched.iter().any(|fetched| under(&resolved, fetched).is_some()) {
            self.hazard(HazardKind::Unseen, "a file that was just fetched or decoded");
        }
        let from = how.from.map(|from| self.places(from)).unwrap_or_default();
        if how.is_fetched || from.iter().any(|from| self.fetched.contains(&path::resolve(from, None))) {
            self.fetched.push(resolved.clone());
        }
        let linked = self.links.iter().filter(|_| how.access != Access::Delete);
        let linked = linked.filter_map(|(link, target)| Some(format!("{target}{}", under(&resolved, link)?)));
        for place in [place.to_owned()].into_iter().chain(linked).collect::<Vec<_>>() {
            match &from[..] {
                [] => self.push_file(&place, how, None),
                _ => from.iter().for_each(|from| self.push_file(&place, how, Some(from))),
            }
        }
    }

    fn push_file(&mut self, place: &str, how: &Use, from: Option<&str>) {
        // What is not known may be a folder anywhere. It is taken to lie where the command runs, and doubted if it matters.
        let anchored = |place: &str| match self.state.folders.first() {
            Some(folder) if place.starts_with(UNSEEN) && !folder.starts_with(UNSEEN) => format!("{folder}/{place}"),
            _ => place.to_owned(),
        };
        let parse = |place: &str| Path::parse(&marks::shown(&anchored(place)).replace(char::is_control, " "), None);
        let (Some(path), from) = (parse(place), from.and_then(parse)) else {
            return self.doubt(TOO_LARGE);
        };
        let extent = match (marks::has_marks(place), how.is_tree) {
            (true, _) => Extent::Pattern,
            (false, true) => Extent::Tree,
            (false, false) => Extent::File,
        };
        if how.access == Access::Run {
            self.run(Run::File(path.clone()));
        }
        let text = how.text.map(marks::shown);
        let file = FileUse { path, access: how.access, extent, is_shallow: how.is_shallow, text, from };
        let recent = &self.script.files[self.script.files.len().saturating_sub(32)..];
        if !recent.contains(&file) && self.spend(STEP) {
            self.script.files.push(file);
        }
        // What matches may be a folder, unless it is named like a file of some type.
        let is_typed = place.rsplit_once('.').is_some_and(|(stem, end)| {
            !stem.ends_with('/')
                && (1..=4).contains(&end.len())
                && end != "d"
                && end.chars().all(char::is_alphanumeric)
                && !stem.rsplit('/').next().is_some_and(|name| name.starts_with('.'))
        });
        if extent == Extent::Pattern && how.is_tree && !is_typed && !place.ends_with(&format!("{GLOB}*{GLOB}*")) {
            self.push_file(&format!("{place}/{GLOB}*{GLOB}*"), &Use { is_tree: false, ..*how }, None);
        }
    }

    /// Deals with what lies under `/dev` and is no file.
    fn is_device(&mut self, place: &str, how: &Use) -> bool {
        if place.starts_with("/proc/") && place.ends_with("/environ") {
            self.uses_variable("*");
        }
        let Some(device) = place.strip_prefix("/dev/") else {
            return false;
        };
        let mut parts = device.split('/');
        match (parts.next().unwrap_or_default(), parts.next()) {
            // Bash opens a connection for `/dev/tcp/HOST/PORT`.
            ("tcp" | "udp", Some(host)) => {
                let address =
                    format!("{host}:{}", parts.next().filter(|port| port.parse::<u16>().is_ok()).unwrap_or("443"));
                self.address(&address, Talk { sends: true, shows_text: true });
            }
            _ if how.access == Access::Delete => return false,
            ("null" | "zero" | "random" | "urandom" | "stdin" | "stdout" | "stderr" | "tty" | "full", None) => {}
            ("fd", Some(_)) if parts.next().is_none() => {}
            ("shm", _) => return false,
            _ => {
                if how.access == Access::Write {
                    self.hazard(HazardKind::Privilege, "a write to a device");
                }
                return false;
            }
        }
        true
    }

    /// A URL, or a host as `ssh` and `git` take one: `user@host:path`.
    pub(super) fn address(&mut self, address: &str, talk: Talk) {
        if address.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file:")) {
            let access = if talk.sends { Access::Write } else { Access::Read };
            let name = address[5..].strip_prefix("//localhost").unwrap_or(&address[5..]);
            return self.file(&marks::globbed(name), &Use::of(access));
        }
        self.contact(link(address).map_or(Party::Computed, Party::Host), talk);
    }

    pub(super) fn contact(&mut self, party: Party, talk: Talk) {
        let contact = Contact { party, sends: talk.sends, shows_text: talk.shows_text };
        if self.spend(STEP + self.script.contacts.len()) && !self.script.contacts.contains(&contact) {
            self.script.contacts.push(contact);
        }
    }

    pub(super) fn run(&mut self, run: Run) {
        if self.spend(self.script.runs.len()) && !self.script.runs.contains(&run) {
            self.script.runs.push(run);
        }
    }

    pub(super) fn hazard(&mut self, kind: HazardKind, form: &str) {
        if !self.script.hazards.iter().any(|hazard| hazard.kind == kind && hazard.form == form) {
            self.script.hazards.push(Hazard { kind, form: form.to_owned() });
        }
    }

    pub(super) fn uses_variable(&mut self, name: &str) {
        let name = if marks::has_marks(name) { "*" } else { name };
        if self.spend(self.script.variables.len()) && !self.script.variables.iter().any(|known| known == name) {
            self.script.variables.push(name.to_owned());
        }
    }
}

/// The rest of `place`, if it is `folder` or lies in it.
fn under<'a>(place: &'a str, folder: &str) -> Option<&'a str> {
    place.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Every scheme is spelled as the web's, so that one host is one party however it is reached.
fn link(address: &str) -> Option<Typed> {
    let (scheme, rest) =
        address.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?'])).unwrap_or(("", address));
    let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (user, site) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (host, after) = site.rsplit_once(':').filter(|_| !site.ends_with(']')).unwrap_or((site, ""));
    // Unknown text before the `@` or after the `:` could end the host early, or start another.
    if marks::has_marks(scheme) || marks::has_marks(host) || authority.contains(OPAQUE) || host.contains(['{', ',']) {
        return None;
    }
    let is_web = scheme.to_ascii_lowercase().starts_with("http");
    let user = if is_web && !user.is_empty() { format!("{user}@") } else { String::new() };
    let after = match after.parse::<u16>() {
        Ok(port) => format!(":{port}"),
        Err(_) if after.is_empty() || !scheme.is_empty() => String::new(),
        Err(_) => format!("/{after}"),
    };
    let scheme = if scheme == "http" { scheme } else { "https" };
    let text = marks::shown(&format!("{scheme}://{user}{host}{after}{tail}")).replace(char::is_control, " ");
    net::parse_url(&text).map(|url| Typed::link(&url))
}
