//! A listing, indexed so that one object's pass costs the same in a fleet of any size.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use jiff::Timestamp;

pub trait Row: Clone + Eq {
    fn id(&self) -> &str;

    /// The keys, from [`key`], that find this row.
    fn keys(&self) -> Vec<u64>;

    /// Keeps what only an earlier listing could show.
    fn follow(&mut self, _earlier: &Self) {}

    /// What to remember of a row that is surely gone.
    fn tombstone(&self, _now: Timestamp) -> Option<Self> {
        None
    }
}

pub(super) fn key(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

#[derive(Clone, Debug)]
pub struct Table<T> {
    rows: BTreeMap<Arc<str>, Arc<T>>,
    index: BTreeSet<(u64, Arc<str>)>,
    /// Rows that the last listing lacked. Paging can skip a row, so one listing is no proof.
    missed: BTreeSet<Arc<str>>,
}

impl<T: Row> Table<T> {
    pub fn get(&self, id: &str) -> Option<&Arc<T>> {
        self.rows.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<T>> {
        self.rows.values()
    }

    pub(super) fn find(&self, key: u64) -> impl Iterator<Item = &Arc<T>> {
        let entries = self.index.range((key, Arc::default())..).take_while(move |(candidate, _)| *candidate == key);
        entries.filter_map(|(_, id)| self.rows.get(id))
    }

    pub fn insert(&mut self, row: impl Into<Arc<T>>) {
        let row = row.into();
        self.remove(row.id());
        let id: Arc<str> = row.id().into();
        self.index.extend(row.keys().into_iter().map(|key| (key, id.clone())));
        self.rows.insert(id, row);
    }

    pub fn remove(&mut self, id: &str) -> bool {
        let Some((id, row)) = self.rows.remove_entry(id) else { return false };
        for key in row.keys() {
            self.index.remove(&(key, id.clone()));
        }
        self.missed.remove(&id);
        true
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

    /// Continues an earlier listing: a row goes only once two listings in a row lack it.
    pub fn follow(&mut self, earlier: &Self, now: Timestamp) {
        for (id, before) in &earlier.rows {
            if let Some(row) = self.rows.get_mut(id) {
                if row != before {
                    // A row that stays as it was listed is shared with the next listing, so it is not edited in place.
                    let mut followed = T::clone(row);
                    followed.follow(before);
                    if followed != **row {
                        *row = Arc::new(followed);
                    }
                }
                continue;
            }
            let tombstone = before.tombstone(now);
            if earlier.missed.contains(id) || tombstone.as_ref() == Some(before) {
                tombstone.into_iter().for_each(|tombstone| self.insert(tombstone));
            } else {
                self.insert(before.clone());
                self.missed.insert(id.clone());
            }
        }
    }

    pub fn awaits_confirmation(&self) -> bool {
        !self.missed.is_empty()
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { rows: BTreeMap::new(), index: BTreeSet::new(), missed: BTreeSet::new() }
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

/// In bulk, which is faster than inserting each and packs the trees tightly. Of two rows with one id, the later stays.
impl<T: Row> FromIterator<Arc<T>> for Table<T> {
    fn from_iter<I: IntoIterator<Item = Arc<T>>>(rows: I) -> Self {
        let rows: BTreeMap<Arc<str>, Arc<T>> = rows.into_iter().map(|row| (row.id().into(), row)).collect();
        let index = rows.iter().flat_map(|(id, row)| row.keys().into_iter().map(|key| (key, id.clone()))).collect();
        Self { rows, index, missed: BTreeSet::new() }
    }
}
