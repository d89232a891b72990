use super::{own_zone, target};
use crate::aws::Zone;
use crate::aws::error::refuse;
use crate::aws::request::{Reply, Request};
use crate::aws::world::World;
use crate::aws::xml::{Xml, xml};

/// How many tags, keys or zones one call may name.
const MOST_A_CALL: usize = 10;

fn tag_set(zone: &Zone) -> Xml {
    let tags = zone.tags.iter().map(|(key, value)| xml().text("Key", key).text("Value", value));
    xml().text("ResourceType", "hostedzone").text("ResourceId", &zone.id).list("Tags", "Tag", tags)
}

pub fn of_one(world: &mut World, request: &Request) -> Reply {
    Ok(xml().node("ResourceTagSet", tag_set(target(world, request)?)))
}

pub fn of_many(world: &mut World, request: &Request) -> Reply {
    let ids = request.params.list("ResourceIds");
    if !(1..=MOST_A_CALL).contains(&ids.len()) {
        refuse!("InvalidInput", "ResourceIds must have 1 to {MOST_A_CALL} members");
    }
    let sets = ids.iter().map(|id| own_zone(world, request, id).map(tag_set)).collect::<Result<Vec<_>, _>>()?;
    Ok(xml().list("ResourceTagSets", "ResourceTagSet", sets))
}

pub fn change(world: &mut World, request: &Request) -> Reply {
    let mut zone = target(world, request)?.clone();
    let (added, removed) = (request.params.members("AddTags"), request.params.list("RemoveTagKeys"));
    let is_empty_list = |name| request.params.get(name).is_some();
    if !(1..=MOST_A_CALL).contains(&added.len().max(removed.len()))
        || ["AddTags", "RemoveTagKeys"].into_iter().any(is_empty_list)
    {
        refuse!("InvalidInput", "AddTags and RemoveTagKeys must each have 1 to {MOST_A_CALL} members, if given");
    }
    zone.tags.retain(|key, _| !removed.contains(&key.as_str()));
    for tag in added {
        let (key, value) = (tag.require("Key")?, tag.get("Value").unwrap_or_default());
        if key.chars().count() > 128 || value.chars().count() > 256 || key.starts_with("aws:") {
            refuse!("InvalidInput", "The tag '{key}' is too long or has a reserved prefix");
        }
        if !key.chars().chain(value.chars()).all(|c| c.is_alphanumeric() || " _.:/=+-@".contains(c)) {
            refuse!("InvalidInput", "The tag '{key}' has an invalid character");
        }
        zone.tags.insert(key.into(), value.into());
    }
    if zone.tags.len() > 50 {
        refuse!("InvalidInput", "A hosted zone can have at most 50 tags");
    }
    world.zones.put(zone);
    Ok(xml())
}
