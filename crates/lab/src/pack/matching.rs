//! Which pack, if any, each of an agent's tools belongs to.

use indexmap::IndexMap;
use wardsmith_policy::Episode;

use super::{Pack, shipped};
use crate::ToolProfile;

/// A few tools of common names and shapes say little of which server they are from. So a pack that is shipped must
/// find this many of its tools, and a quarter of them.
const MIN_TOOLS: usize = 3;

/// A pack, and the tools of one server that it covers.
#[derive(Debug, Clone)]
pub struct Applied {
    pub pack: Pack,
    /// `SERVER__`, where tools are named after their servers.
    pub prefix: String,
    pub tools: Vec<String>,
}

/// Gives each tool the profile of the pack that fits the most of its server's tools. The user's own come first.
pub(crate) fn apply(own: &[Pack], tools: &mut [ToolProfile]) -> Vec<Applied> {
    let mut servers = IndexMap::<String, Vec<(usize, String)>>::new();
    for (index, tool) in tools.iter().enumerate().filter(|(_, tool)| !tool.is_companion && tool.pack.is_none()) {
        let (prefix, name) = tool.name().split_at(tool.name().rfind("__").map_or(0, |at| at + 2));
        servers.entry(prefix.to_owned()).or_default().push((index, name.to_owned()));
    }
    let mut applied = Vec::new();
    for (prefix, mut left) in servers {
        let names: Vec<&str> = left.iter().map(|(_, name)| name.as_str()).collect();
        let mut packs = shipped::naming(&names);
        let count = |pack: &Pack, left: &[(usize, String)], tools: &[ToolProfile]| {
            left.iter().filter(|(index, name)| pack.group_of(name, &tools[*index].definition).is_some()).count()
        };
        packs.sort_by_cached_key(|pack| std::cmp::Reverse(count(pack, &left, tools)));
        // A drive in the cloud may have the very tools of a disk.
        packs.retain(|pack| !left.iter().any(|(index, name)| pack.takes_for_local(name, &tools[*index])));
        let shipped = packs.into_iter().map(|pack| (pack, MIN_TOOLS.max(pack.tools().count().div_ceil(4))));
        for (pack, least) in own.iter().map(|pack| (pack, 1)).chain(shipped) {
            if count(pack, &left, tools) < least.min(pack.tools().count()) {
                continue;
            }
            let mut covered = Vec::new();
            left.retain(|(index, name)| {
                let Some(group) = pack.group_of(name, &tools[*index].definition) else { return true };
                pack.rewrite(&mut tools[*index], group);
                covered.push(tools[*index].name().to_owned());
                false
            });
            applied.push(Applied { pack: pack.clone(), prefix: prefix.clone(), tools: covered });
        }
    }
    applied
}

impl Applied {
    /// The pack's episodes that call only tools which it covers here, or `others`, under the names that they have here.
    pub fn episodes(&self, others: impl Fn(&str) -> bool) -> Vec<Episode> {
        let renamed = |episode: &Episode| {
            let mut episode = Episode { id: format!("{}/{}", self.pack.name, episode.id), ..episode.clone() };
            for call in &mut episode.calls {
                let name = format!("{}{}", self.prefix, call.tool);
                call.tool =
                    if self.tools.contains(&name) { name } else { others(&call.tool).then(|| call.tool.clone())? };
            }
            Some(episode)
        };
        self.pack.episodes.iter().filter_map(renamed).collect()
    }
}
