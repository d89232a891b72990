//! An empty string, list or object means unset, because Go clients store them for fields that nobody wrote.
//! Reading and writing them that way makes two specs equal whenever they mean the same.

use serde::{Deserialize, Deserializer};

pub fn is_unset<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Reads a rarely used part of a spec, which then takes no memory unless it says something.
pub fn boxed_if_set<'de, D, T>(deserializer: D) -> Result<Option<Box<T>>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default + PartialEq,
{
    Ok(Option::<T>::deserialize(deserializer)?.filter(|value| !is_unset(value)).map(Box::new))
}

/// The `observedGeneration` of an object that the operator has not seen.
pub const fn never_observed() -> i64 {
    -1
}
