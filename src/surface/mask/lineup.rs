//! Decides which items of today's probes, and which recorded item, are one and the same.
//!
//! That is nearly always a matter of their names. A name that is random, or holds a date, is not.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::surface::{Digest, Item, Kind, Surface};

/// Bounds the search among items whose names differ between probes.
const MAX_LOOSE_ITEMS: usize = 300;

/// One item. Each list is empty where the item is absent, and longer than one for namesakes.
pub struct ItemLineup<'a> {
    /// One list for each probe.
    pub served: Vec<&'a [Item]>,
    pub recorded: &'a [Item],
    /// The name that the previous run's masks know it by.
    pub name: &'a str,
}

impl<'a> ItemLineup<'a> {
    pub fn has_varying_name(&self) -> bool {
        let mut items = self.served.iter().copied().flatten();
        items.any(|item| item.name() != self.name)
    }

    fn probes_with_it(&self) -> usize {
        self.served.iter().filter(|items| !items.is_empty()).count()
    }
}

/// `masked_names` are lined up even if nothing has them, so that their masks can end.
pub fn line_up<'a>(
    kind: Kind,
    probes: &[&'a Surface],
    recorded: Option<&'a Surface>,
    masked_names: &[&'a str],
) -> Vec<ItemLineup<'a>> {
    let surfaces = probes.iter().copied().chain(recorded);
    let served_names = surfaces
        .flat_map(|surface| surface.items(kind))
        .map(Item::name);
    let mut by_name = BTreeMap::new();
    for name in served_names.chain(masked_names.iter().copied()) {
        by_name.entry(name).or_insert_with(|| ItemLineup {
            served: probes.iter().map(|probe| probe.named(kind, name)).collect(),
            recorded: recorded.map_or(&[][..], |surface| surface.named(kind, name)),
            name,
        });
    }

    let mut lineups = join_varying_names(kind, probes, &mut by_name);
    let mut unserved = Vec::new();
    for lineup in by_name.into_values() {
        if lineup.probes_with_it() == 0 {
            unserved.push(lineup);
        } else {
            lineups.push(lineup);
        }
    }
    pair_with_recorded(&mut lineups, &mut unserved, masked_names);
    lineups.append(&mut unserved);
    lineups
}

/// An item that may go by another name elsewhere.
struct LooseItem<'a> {
    item: &'a Item,
    /// The digest of its definition without its name.
    body: Digest,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    has_same_body: bool,
    shared_name_bytes: usize,
}

impl<'a> LooseItem<'a> {
    fn new(item: &'a Item) -> Self {
        let mut definition = item.normal();
        if let Some(members) = definition.as_object_mut() {
            members.remove("name");
        }
        Self {
            item,
            body: Digest::of_json(&definition),
        }
    }

    fn likeness(&self, other: &Self) -> Likeness {
        let own = self.item.name().bytes();
        let others = other.item.name().bytes();
        let is_same = |(left, right): &(u8, u8)| left == right;
        let start = own.clone().zip(others.clone()).take_while(is_same).count();
        let end = own.rev().zip(others.rev()).take_while(is_same).count();
        Likeness {
            has_same_body: self.body == other.body,
            shared_name_bytes: start + end,
        }
    }
}

/// Finds items that every probe has, under different names, and takes them out of `by_name`.
fn join_varying_names<'a>(
    kind: Kind,
    probes: &[&'a Surface],
    by_name: &mut BTreeMap<&'a str, ItemLineup<'a>>,
) -> Vec<ItemLineup<'a>> {
    let mut loose_by_probe: Vec<Vec<LooseItem>> = Vec::new();
    for probe in probes {
        let is_loose = |item: &&Item| {
            by_name[item.name()].probes_with_it() < probes.len()
                && probe.named(kind, item.name()).len() == 1
        };
        let loose = probe.items(kind).iter().filter(is_loose);
        loose_by_probe.push(loose.take(MAX_LOOSE_ITEMS).map(LooseItem::new).collect());
    }
    let is_unrepeated = |loose: &LooseItem| by_name[loose.item.name()].probes_with_it() == 1;

    let mut joined = Vec::new();
    for first in loose_by_probe.remove(0) {
        let could_be_it = |other: &LooseItem| {
            other.body == first.body || (is_unrepeated(&first) && is_unrepeated(other))
        };
        let best_among = |loose: &Vec<LooseItem>| {
            let candidates = (0..loose.len()).filter(|&index| could_be_it(&loose[index]));
            candidates.max_by_key(|&index| first.likeness(&loose[index]))
        };
        let Some(partners): Option<Vec<usize>> = loose_by_probe.iter().map(best_among).collect()
        else {
            continue;
        };
        let mut served = vec![std::slice::from_ref(first.item)];
        for (loose, index) in loose_by_probe.iter_mut().zip(partners) {
            served.push(std::slice::from_ref(loose.remove(index).item));
        }
        joined.push(ItemLineup {
            served,
            recorded: &[],
            name: first.item.name(),
        });
    }

    for lineup in &joined {
        for (probe, items) in lineup.served.iter().enumerate() {
            if let Some(namesake) = by_name.get_mut(items[0].name()) {
                namesake.served[probe] = &[];
            }
        }
    }
    joined
}

/// Gives each served item that has no recorded one the likeliest of those that were not served.
/// The walk then decides whether the name has only varied, or has changed.
fn pair_with_recorded<'a>(
    lineups: &mut [ItemLineup<'a>],
    unserved: &mut Vec<ItemLineup<'a>>,
    masked_names: &[&str],
) {
    let mut candidates = Vec::new();
    for (index, lineup) in unserved.iter().enumerate() {
        if let [item] = lineup.recorded
            && candidates.len() < MAX_LOOSE_ITEMS
        {
            candidates.push((index, LooseItem::new(item)));
        }
    }
    let is_unpaired = |lineup: &ItemLineup| {
        lineup.recorded.is_empty() && lineup.served.iter().all(|items| items.len() == 1)
    };
    let unpaired = (0..lineups.len()).filter(|&index| is_unpaired(&lineups[index]));

    let mut pairs = Vec::new();
    for served_index in unpaired.take(MAX_LOOSE_ITEMS.min(MAX_LOOSE_ITEMS * candidates.len())) {
        let lineup = &lineups[served_index];
        let served = LooseItem::new(&lineup.served[0][0]);
        for (recorded_index, recorded) in &candidates {
            let name = recorded.item.name();
            let likeness = served.likeness(recorded);
            let may_vary = lineup.has_varying_name() || masked_names.contains(&name);
            let may_hold_date = name.contains(|c: char| c.is_ascii_digit());
            if may_vary || may_hold_date || likeness.has_same_body {
                pairs.push((Reverse(likeness), served_index, *recorded_index));
            }
        }
    }
    pairs.sort();

    let mut is_taken = vec![false; unserved.len()];
    for (_, served_index, recorded_index) in pairs {
        let lineup = &mut lineups[served_index];
        if lineup.recorded.is_empty() && !is_taken[recorded_index] {
            lineup.recorded = unserved[recorded_index].recorded;
            lineup.name = unserved[recorded_index].name;
            is_taken[recorded_index] = true;
        }
    }
    let all = std::mem::take(unserved);
    for (lineup, is_taken) in all.into_iter().zip(is_taken) {
        if !is_taken {
            unserved.push(lineup);
        }
    }
}
