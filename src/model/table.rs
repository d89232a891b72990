//! A listing, indexed so that one object's pass costs the same in a fleet of any size.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;

use super::lookups::{self, Lookup};
use super::{By, Filters};

/// Far more than go at once. Without its tombstone, a row's absence only takes longer to prove.
const MOST_TOMBSTONES: usize = 256;
/// The key of a look at every row.
const EVERY_ROW: u64 = 0;

pub trait Row: Clone + Eq {
    /// Whether paging can skip it, so that one listing that lacks it is no proof.
    const MAY_BE_SKIPPED: bool = true;

    fn id(&self) -> &str;

    /// The keys, from [`key`], that find this row.
    fn keys(&self) -> Vec<u64>;

    /// The filters that select it.
    fn attributes(&self) -> impl Iterator<Item = (By, &str)> {
        std::iter::once((By::Id, self.id()))
    }

    /// Keeps what only an earlier listing could show.
    fn follow(&mut self, _earlier: &Self) {}

    /// What to remember of a row that is surely gone.
    fn tombstone(&self, _now: Timestamp) -> Option<Self> {
        None
    }
}

/// A digest for use within this process.
pub fn key(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

#[derive(Clone, Debug)]
pub struct Table<T> {
    rows: BTreeMap<Arc<str>, Arc<T>>,
    /// Built at the first lookup, which a listing that is only merged into another never has.
    index: OnceLock<BTreeSet<(u64, Arc<str>)>>,
    /// Rows that the last listing of them lacked.
    missed: BTreeSet<Arc<str>>,
    /// The oldest first.
    tombstones: Vec<Arc<str>>,
    /// The lookups whose results have changed since [`Self::take_changes`].
    changes: Vec<Lookup>,
}

impl<T: Row> Table<T> {
    pub fn get(&self, id: &str) -> Option<&Arc<T>> {
        lookups::note(|| Self::lookup(key(id)));
        self.rows.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<T>> {
        lookups::note(|| Self::lookup(EVERY_ROW));
        self.rows.values()
    }

    /// It does not count as a lookup.
    pub fn size(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn find(&self, key: u64) -> impl Iterator<Item = &Arc<T>> + use<'_, T> {
        lookups::note(|| Self::lookup(key));
        let index = self.index.get_or_init(|| {
            self.rows.iter().flat_map(|(id, row)| row.keys().into_iter().map(|key| (key, id.clone()))).collect()
        });
        let entries = index.range((key, Arc::default())..).take_while(move |(candidate, _)| *candidate == key);
        entries.filter_map(|(_, id)| self.rows.get(id))
    }

    fn lookup(key_in_table: u64) -> Lookup {
        key((std::any::type_name::<T>(), key_in_table)) as Lookup
    }

    pub fn insert(&mut self, row: impl Into<Arc<T>>) {
        let row = row.into();
        self.remove(row.id());
        let (id, keys): (Arc<str>, _) = (row.id().into(), row.keys());
        self.note_change(&id, &keys);
        if let Some(index) = self.index.get_mut() {
            index.extend(keys.into_iter().map(|key| (key, id.clone())));
        }
        self.rows.insert(id, row);
    }

    pub fn remove(&mut self, id: &str) -> bool {
        let Some((id, row)) = self.rows.remove_entry(id) else { return false };
        let keys = row.keys();
        self.note_change(&id, &keys);
        if let Some(index) = self.index.get_mut() {
            for key in keys {
                index.remove(&(key, id.clone()));
            }
        }
        self.missed.remove(&id);
        true
    }

    fn note_change(&mut self, id: &str, keys: &[u64]) {
        self.changes.extend([key(id), EVERY_ROW].iter().chain(keys).map(|key| Self::lookup(*key)));
    }

    pub fn take_changes(&mut self) -> Vec<Lookup> {
        let mut changes = std::mem::take(&mut self.changes);
        changes.sort_unstable();
        changes
    }

    /// Edits a row, and says whether that changed it.
    pub fn update(&mut self, id: &str, edit: impl FnOnce(&mut T)) -> bool {
        let Some(before) = self.get(id) else { return false };
        let mut after = T::clone(before);
        edit(&mut after);
        let changed = after != **before;
        if changed {
            self.insert(after);
        }
        changed
    }

    /// Takes in a listing of what `asked` selects, and leaves the other rows alone. `known` are all the filters that
    /// have been read. A row goes only once two listings in a row lack it: says whether one awaits the second.
    pub fn merge(&mut self, listed: &Self, asked: &Filters, known: &Filters, now: Timestamp) -> bool {
        let lacking = self.rows.iter().filter(|(id, row)| !listed.rows.contains_key(*id) && asked.selects(&***row));
        let lacking: Vec<(Arc<str>, Arc<T>)> = lacking.map(|(id, row)| (id.clone(), row.clone())).collect();
        listed.rows.iter().for_each(|(id, row)| self.take_in(id, row));
        let mut wants_second_look = false;
        for (id, row) in lacking {
            // A listing by tag also lacks what has only lost its tag.
            let is_proof = asked.always_selects(&*row);
            let tombstone = row.tombstone(now);
            if tombstone.as_ref() == Some(&*row) || (!is_proof && known.always_selects(&*row)) {
                continue;
            }
            if T::MAY_BE_SKIPPED && !self.tombstones.contains(&id) && self.missed.insert(id.clone()) {
                wants_second_look = true;
                continue;
            }
            self.remove(&id);
            if let Some(tombstone) = tombstone.filter(|_| is_proof) {
                self.insert(tombstone);
                self.tombstones.push(id);
            }
        }
        self.tombstones.retain(|id| self.rows.contains_key(id) && !listed.rows.contains_key(id));
        let excess = self.tombstones.len().saturating_sub(MOST_TOMBSTONES);
        for id in self.tombstones.drain(..excess).collect::<Vec<_>>() {
            self.remove(&id);
        }
        wants_second_look
    }

    fn take_in(&mut self, id: &str, row: &Arc<T>) {
        self.missed.remove(id);
        match self.rows.get(id) {
            Some(before) if before == row => {}
            Some(before) => {
                let mut followed = T::clone(row);
                followed.follow(before);
                if followed != **before {
                    self.insert(if followed == **row { row.clone() } else { Arc::new(followed) });
                }
            }
            None => self.insert(row.clone()),
        }
    }

    /// Forgets the rows that nothing keeps up to date any more.
    pub fn keep_only(&mut self, known: &Filters) {
        let others: Vec<Arc<T>> = self.rows.values().filter(|row| !known.selects(&***row)).cloned().collect();
        for row in others {
            self.remove(row.id());
        }
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        let (rows, index, missed, tombstones, changes) = Default::default();
        Self { rows, index, missed, tombstones, changes }
    }
}

impl<T: PartialEq> PartialEq for Table<T> {
    fn eq(&self, other: &Self) -> bool {
        self.rows == other.rows
    }
}

/// This also lets an `Arc` of one be compared by address first.
impl<T: Eq> Eq for Table<T> {}

impl<T: Row> FromIterator<T> for Table<T> {
    fn from_iter<I: IntoIterator<Item = T>>(rows: I) -> Self {
        rows.into_iter().map(Arc::new).collect()
    }
}

/// In bulk, which is faster than inserting each and packs the tree tightly. Of two rows with one id, the later stays.
impl<T: Row> FromIterator<Arc<T>> for Table<T> {
    fn from_iter<I: IntoIterator<Item = Arc<T>>>(rows: I) -> Self {
        Self { rows: rows.into_iter().map(|row| (row.id().into(), row)).collect(), ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::tags::TagMap;
    use crate::model::{Endpoint, Endpoints, Filter, Lookups, State, tags};

    fn endpoint(id: &str, vpc_id: &str) -> Endpoint {
        let tags = (&TagMap::from([(tags::cluster_key("a"), String::new())])).into();
        Endpoint { id: id.into(), vpc_id: vpc_id.into(), tags, ..Endpoint::default() }
    }

    /// Lists nothing, twice.
    fn miss(table: &mut Endpoints, asked: Filter, also_known: &[Filter]) {
        let (known, asked) = (also_known.iter().chain([&asked]).collect(), [asked].iter().collect());
        for _ in 0..2 {
            table.merge(&Table::default(), &asked, &known, Timestamp::UNIX_EPOCH);
        }
    }

    #[test]
    fn a_listing_proves_the_absence_only_of_what_it_asked_for_and_not_by_a_tag() {
        let mut table: Endpoints =
            [("1", "a"), ("2", "b"), ("3", "c")].map(|(id, vpc)| endpoint(id, vpc)).into_iter().collect();
        miss(&mut table, By::Vpc.of("a"), &[]);
        miss(&mut table, Filter::cluster("a"), &[By::Vpc.of("b")]);
        let states = ["1", "2", "3"].map(|id| table.get(id).map(|it| it.state));
        assert_eq!(states, [Some(State::Deleted), Some(State::Pending), None]);
    }

    #[test]
    fn tombstones_do_not_pile_up() {
        let mut table: Endpoints = (0..1000).map(|id| endpoint(&id.to_string(), "a")).collect();
        miss(&mut table, By::Vpc.of("a"), &[]);
        assert_eq!(table.size(), MOST_TOMBSTONES);
    }

    #[test]
    fn a_change_concerns_whoever_looked_for_that_row_before_or_after_it() {
        let mut table: Endpoints = [endpoint("1", "a")].into_iter().collect();
        let looks: [fn(&Endpoints) -> usize; 6] = [
            |table| table.get("1").iter().count(),
            |table| table.in_vpc(&"a".into()).count(),
            |table| table.in_vpc(&"b".into()).count(),
            |table| table.iter().count(),
            |table| table.get("2").iter().count(),
            |table| table.in_vpc(&"c".into()).count(),
        ];
        let lookups = looks.map(|look| Lookups::record(|| look(&table)).1);
        table.insert(endpoint("1", "b"));
        let changes = table.take_changes();
        assert_eq!(lookups.map(|it| it.include_any(&changes)), [true, true, true, true, false, false]);
    }
}
