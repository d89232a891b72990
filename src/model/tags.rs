//! AWS tags, and the ones that carry meaning for the operator.

use std::collections::BTreeMap;
use std::fmt;

use super::By;
use crate::api::endpoint::DeletionPolicy;

pub const NAME: &str = "Name";
pub const OPERATOR: &str = "kubernetes.io/aws-vpce-operator";
pub const MANAGED: &str = "managed";
pub const RED_HAT_MANAGED: &str = "red-hat-managed";
pub const CLUSTER_PREFIX: &str = "kubernetes.io/cluster/";
pub const OWNED: &str = "owned";
pub const SHARED: &str = "shared";
/// `<namespace>/<name>` of the object that a resource belongs to.
pub const OBJECT: &str = "avo.openshift.io/object";
/// The DNS path. An endpoint of the Go operator lacks it.
pub const PRIVATE_DNS: &str = "avo.openshift.io/private-dns";
/// The Route 53 Profiles that may hold the endpoint, separated by spaces. No call lists them.
pub const PROFILES: &str = "avo.openshift.io/profiles";
/// The Route53 names that the endpoint's cluster resolves, space-separated. Overflows into `names-2` and so on.
pub const NAMES: &str = "avo.openshift.io/names";
/// The endpoint is on its way out, so no name may be handed to it.
pub const LEAVING: &str = "avo.openshift.io/leaving";
/// The endpoint is being moved to private DNS, so it needs that name's holder to admit it.
pub const MIGRATING: &str = "avo.openshift.io/migrating";
/// The rule admits another cluster, so it is not to be copied onwards.
pub const PEER: &str = "avo.openshift.io/peer";
pub const ADOPTABLE: &str = "avo.openshift.io/adoptable";
/// `true` if another tool made the resource, or [`RETAINED`] if an operator did.
pub const ADOPTED: &str = "avo.openshift.io/adopted";
pub const RETAINED: &str = "retained";
/// The cluster whose object manages a resource that is tagged `shared`. Empty once that object has released it.
pub const MANAGED_BY: &str = "avo.openshift.io/managed-by";
/// The namespace of the template that the resource's object came from, if a policy applies there.
pub const TEMPLATE: &str = "avo.openshift.io/template-namespace";
/// Differences that came with the endpoint are still deferred.
pub const INHERITED: &str = "avo.openshift.io/inherited";

/// Which object of which installation manages the resource, since clusters can share an id by mistake. A second word
/// is an object that is about to adopt it.
pub const OWNER: &str = "avo.openshift.io/owner";
/// What the endpoint's operator says about admitting peers: one of the three values below.
pub const ADMISSION: &str = "avo.openshift.io/admission";
pub const OPEN: &str = "open";
/// It is running, and will not or cannot admit some peer.
pub const REFUSED: &str = "refused";
/// The endpoint is about to be retained, and its cluster needs to be admitted by the name's next holder.
pub const HANDING_OVER: &str = "handing-over";

/// external-dns publishes the service's private name for this endpoint, so its cluster goes to that name's holder.
pub const USES_PRIVATE_NAME: &str = "avo.openshift.io/uses-private-name";

/// `<zone id> <name>` of the verification record that the operator wrote for an endpoint service.
pub const RECORD: &str = "avo.openshift.io/verification-record";
/// The role that it was written as.
pub const RECORD_ROLE: &str = "avo.openshift.io/verification-role";

/// How many tags a resource can have.
pub const LIMIT: usize = 50;
pub const LONGEST_VALUE: usize = 256;

/// Tags on their way to AWS.
pub type TagMap = BTreeMap<String, String>;

pub fn tag(key: &str, value: impl ToString) -> (String, String) {
    (key.to_owned(), value.to_string())
}

pub fn cluster_key(cluster_id: &str) -> String {
    format!("{CLUSTER_PREFIX}{cluster_id}")
}

/// A resource's tags in one allocation: thousands of these stay in memory. Before each key and value is its length, as
/// one character, so that a search skips the text.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Tags(Box<str>);

impl Tags {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut rest = &*self.0;
        let mut next = move || {
            let mut characters = rest.chars();
            let length = characters.next()? as usize;
            let (text, after) = characters.as_str().split_at_checked(length)?;
            rest = after;
            Some(text)
        };
        std::iter::from_fn(move || Some((next()?, next()?)))
    }

    /// A resource's attributes to filter by: its tags' keys, and these.
    pub(super) fn with<'a, const N: usize>(
        &'a self,
        others: [(By, &'a str); N],
    ) -> impl Iterator<Item = (By, &'a str)> {
        others.into_iter().chain(self.iter().map(|(key, _)| (By::TagKey, key)))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter().find(|(candidate, _)| *candidate == key).map(|(_, value)| value)
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key) == Some("true")
    }

    /// Whether some cluster's operator, this one or the Go one, made the resource.
    pub fn by_operator(&self) -> bool {
        self.get(OPERATOR) == Some(MANAGED)
    }

    /// Each cluster id that has a tag here, with that tag's value.
    pub fn clusters(&self) -> impl Iterator<Item = (&str, &str)> {
        self.iter().filter_map(|(key, value)| Some((key.strip_prefix(CLUSTER_PREFIX)?, value)))
    }

    pub fn is_owned_by(&self, cluster_id: &str) -> bool {
        self.clusters().any(|tag| tag == (cluster_id, OWNED))
    }

    /// The cluster that manages the resource, or else one that shares it.
    pub fn cluster(&self) -> Option<&str> {
        self.clusters().map(|(id, _)| id).min_by_key(|id| (!self.is_managed_by(id), !self.is_owned_by(id)))
    }

    /// Whether an object of this cluster answers for the resource.
    pub fn is_managed_by(&self, cluster_id: &str) -> bool {
        self.by_operator() && (self.is_owned_by(cluster_id) || self.get(MANAGED_BY) == Some(cluster_id))
    }

    /// Whether any object answers for the resource. A released one has none.
    pub fn is_managed(&self) -> bool {
        self.clusters().any(|(id, _)| self.is_managed_by(id))
    }

    /// Whether an operator of this cluster had the resource, and no object answers for it now.
    pub fn is_left_by(&self, cluster_id: &str) -> bool {
        self.by_operator() && !self.is_managed() && self.clusters().any(|(id, _)| id == cluster_id)
    }

    /// Whether the resource must never be deleted. What another tool made goes only if the spec says so.
    pub fn is_protected(&self, policy: Option<DeletionPolicy>) -> bool {
        policy.map_or(self.is_true(ADOPTED), |policy| policy == DeletionPolicy::Retain)
    }

    /// The namespace of the object that the resource was made for.
    pub fn namespace(&self) -> Option<&str> {
        self.get(OBJECT)?.split('/').next()
    }

    /// The tags that say which cluster manages the resource. A cluster's uninstaller deletes what is `owned`.
    pub fn for_management(&self, cluster_id: &str, is_protected: bool) -> TagMap {
        let mut tags = TagMap::from([(cluster_key(cluster_id), if is_protected { SHARED } else { OWNED }.to_owned())]);
        if is_protected || self.get(MANAGED_BY).is_some() {
            tags.insert(MANAGED_BY.to_owned(), cluster_id.to_owned());
        }
        tags
    }

    /// What it lacks of the tags that leave it to no object, safe from the uninstaller and free to be adopted.
    pub fn for_release(&self, cluster_id: &str) -> TagMap {
        let mut tags = TagMap::from([(cluster_key(cluster_id), SHARED.to_owned())]);
        for (key, value) in [(ADOPTABLE, "true"), (MANAGED_BY, "")] {
            if self.edited(&tags, &[]).can_take(key) {
                tags.insert(key.to_owned(), value.to_owned());
            }
        }
        self.lacking(&tags)
    }

    /// The value for [`ADOPTED`] when the resource is adopted.
    pub fn origin(&self) -> &'static str {
        if self.by_operator() && !self.is_true(ADOPTED) { RETAINED } else { "true" }
    }

    /// How many more tags the resource can take. AWS's own do not count.
    pub fn room(&self) -> usize {
        LIMIT.saturating_sub(self.iter().filter(|(key, _)| !key.starts_with("aws:")).count())
    }

    pub fn can_take(&self, key: &str) -> bool {
        self.room() > 0 || self.get(key).is_some()
    }

    pub fn advertised_names(&self) -> impl Iterator<Item = &str> {
        self.iter().filter(|(key, _)| key.starts_with(NAMES)).flat_map(|(_, names)| names.split_whitespace())
    }

    /// Those of `wanted` that are absent or have another value.
    pub fn lacking(&self, wanted: &TagMap) -> TagMap {
        let lacking = wanted.iter().filter(|(key, value)| self.get(key) != Some(value));
        lacking.map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    pub fn edited(&self, set: &TagMap, removed: &[String]) -> Self {
        self.iter().filter(|(key, _)| !removed.iter().any(|gone| gone == key)).chain(pairs(set)).collect()
    }
}

fn pairs(tags: &TagMap) -> impl Iterator<Item = (&str, &str)> {
    tags.iter().map(|(key, value)| (key.as_str(), value.as_str()))
}

impl From<&TagMap> for Tags {
    fn from(tags: &TagMap) -> Self {
        pairs(tags).collect()
    }
}

impl<'a> FromIterator<(&'a str, &'a str)> for Tags {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(tags: I) -> Self {
        // Sorted, because AWS lists them in any order.
        let sorted: BTreeMap<_, _> = tags.into_iter().collect();
        let length = |text: &str| char::from_u32(text.len().try_into().ok()?);
        let mut packed = String::new();
        for parts in sorted.into_iter().filter_map(|(key, value)| Some([(length(key)?, key), (length(value)?, value)]))
        {
            for (length, text) in parts {
                packed.push(length);
                packed.push_str(text);
            }
        }
        // A copy, since shrinking in place would leave a hole behind each.
        Self(packed.as_str().into())
    }
}

impl fmt::Debug for Tags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
