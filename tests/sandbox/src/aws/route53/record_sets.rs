use std::collections::BTreeMap;

use crate::aws::Record;

/// Name with its labels reversed, type and set identifier: the order of Route53's listings.
type Key = (String, String, String);

/// One zone's records.
pub(in crate::aws) struct RecordSets(BTreeMap<Key, Record>);

/// `www.example.com` gives `com.example.www.`.
pub fn reversed(name: &str) -> String {
    name.rsplit('.').flat_map(|label| [label, "."]).collect()
}

pub fn key(record: &Record) -> Key {
    let set = record.weighted.as_ref().map(|(set, _)| set.clone());
    (reversed(&record.name), record.kind.clone(), set.unwrap_or_default())
}

impl RecordSets {
    pub fn for_new_zone(name: &str) -> Self {
        let servers =
            ["ns-1536.awsdns-00.co.uk.", "ns-0.awsdns-00.com.", "ns-1024.awsdns-00.org.", "ns-512.awsdns-00.net."];
        let authority = format!("{} awsdns-hostmaster.amazon.com. 1 7200 900 1209600 86400", servers[0]);
        let records =
            [Record::new(name, "NS", &servers).with_ttl(172_800), Record::new(name, "SOA", &[authority]).with_ttl(900)];
        Self(records.map(|record| (key(&record), record)).into())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Record> {
        self.0.values()
    }

    pub fn starting_at<'a>(&'a self, name: &str, kind: &str, set: &str) -> impl Iterator<Item = &'a Record> + use<'a> {
        self.0.range((reversed(name), kind.into(), set.into())..).map(|(_, record)| record)
    }

    pub fn named<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Record> + use<'a> {
        let wanted = name.to_owned();
        self.starting_at(name, "", "").take_while(move |record| record.name == wanted)
    }

    /// Whether the name exists in the sense of DNS: it, or a name below it, has a record.
    pub fn has_any_within(&self, name: &str) -> bool {
        self.starting_at(name, "", "").next().is_some_and(|record| crate::aws::is_within(&record.name, name))
    }

    /// The record that this one would replace.
    pub fn counterpart(&self, record: &Record) -> Option<&Record> {
        self.0.get(&key(record))
    }

    pub fn put(&mut self, record: Record) {
        self.0.insert(key(&record), record);
    }

    pub fn remove(&mut self, record: &Record) {
        self.0.remove(&key(record));
    }
}
