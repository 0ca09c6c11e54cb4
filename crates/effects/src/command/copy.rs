//! Copies, moves, links and archives, whose sources and targets are read together.

use wardsmith_core::{Access, path};

use super::acts::Act;
use super::invoke::Call;
use super::operands::is_address;
use super::reader::Reader;
use super::record::{Talk, Use};
use crate::marks::GLOB;

impl Reader {
    pub(super) fn copy(&mut self, call: &mut Call) {
        let arguments = &call.arguments;
        let sources: Vec<&str> = arguments.values(Act::Source).filter(|source| !source.is_empty()).collect();
        let (moves, links) = (arguments.has(Act::Moves), arguments.has(Act::Links));
        let is_tree = moves || links || arguments.has(Act::Recursive);
        let target = arguments.values(Act::Into).chain(arguments.values(Act::Target)).next();
        let Some(target) = target.or(links.then_some(".")).filter(|_| !sources.is_empty()) else {
            return sources.iter().for_each(|source| self.file(source, &Use { is_tree, ..Use::of(Access::Read) }));
        };
        let is_remote = |name: &str| arguments.has(Act::Copied) && is_address(name);
        let is_folder = sources.len() > 1
            || arguments.has(Act::Into)
            || matches!(target.rsplit('/').next(), Some("" | "." | ".."))
            || target == self.home
            || target == "/tmp"
            || self.state.folders.iter().any(|folder| folder == target);
        for name in sources.iter().chain([&target]).filter(|name| is_remote(name)) {
            let talk = Talk { sends: *name == target && !call.is_harmless, shows_text: false };
            call.has_party = true;
            match name.split_once("://") {
                _ if arguments.has(Act::Elsewhere) => {}
                Some(("s3" | "gs" | "az", _)) => self.named_place(name, talk),
                _ => self.address(name, talk),
            }
        }
        for source in sources {
            let is_fetched = is_remote(source);
            // A symbolic link's text is read from the folder that the link is in.
            let beside = target.rsplit_once('/').filter(|_| links && !source.starts_with(['/', '~']));
            let beside = beside.map(|(folder, _)| format!("{folder}/{source}"));
            let origins: Vec<&str> = [source].into_iter().chain(beside.as_deref()).filter(|_| !is_fetched).collect();
            for origin in &origins {
                self.file(origin, &Use { is_tree, ..Use::of(Access::Read) });
                if moves && !call.is_harmless {
                    self.file(origin, &Use::tree(Access::Delete));
                }
            }
            if is_remote(target) || call.is_harmless {
                continue;
            }
            let name = source.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
            // `rsync` and the `cp` of BSD copy what is in `folder/`, and not the folder.
            let spills = matches!(name, "." | ".." | "") || (source.ends_with('/') && !moves && !links);
            let inside = format!("{}/{name}", target.trim_end_matches('/'));
            let landings =
                [(!is_folder || spills).then_some(target), (!matches!(name, "." | ".." | "")).then_some(&*inside)];
            let landings: Vec<&str> = landings.into_iter().flatten().collect();
            let how = Use { is_tree, is_fetched, from: origins.last().copied(), ..Use::of(Access::Write) };
            landings.iter().for_each(|landing| self.file(landing, &how));
            for (landing, origin) in
                landings.iter().filter(|_| links).flat_map(|at| origins.iter().map(move |to| (at, to)))
            {
                for (link, origin) in self.places(landing).into_iter().zip(self.places(origin)) {
                    self.links.push((path::resolve(&link, None), path::resolve(&origin, None)));
                }
            }
        }
    }

    /// An archive is written when files are packed, and otherwise read. What it unpacks is not known.
    pub(super) fn archive(&mut self, call: &Call) {
        let arguments = &call.arguments;
        let is_packed = arguments.has(Act::Packs);
        let archive = arguments.values(Act::Archive).next().unwrap_or_default();
        if is_address(archive) {
            self.address(archive, Talk { sends: is_packed, shows_text: false });
        } else if !is_packed {
            self.file(archive, &Use::of(Access::Read));
        }
        for member in arguments.values(Act::Tree).filter(|_| is_packed && !is_address(archive)) {
            self.file(archive, &Use { from: Some(member), ..Use::of(Access::Write) });
        }
    }

    pub(super) fn unpack(&mut self, call: &Call) {
        let archive = call.arguments.values(Act::Archive).next().filter(|name| *name != "-");
        let is_fetched = call.input.is_some_and(|input| input.is_fetched);
        let how = Use { is_fetched, from: archive, ..Use::tree(Access::Write) };
        let members: Vec<&str> = call.arguments.values(Act::Tree).filter(|member| !member.contains(GLOB)).collect();
        members.iter().chain(members.is_empty().then_some(&".")).for_each(|member| self.file(member, &how));
    }
}
