use super::done;
use crate::aws::Tags;
use crate::aws::error::{Error, refuse};
use crate::aws::params::Params;
use crate::aws::request::{Reply, Request};
use crate::aws::world::World;

const MOST_TAGS: usize = 50;

pub fn create(world: &mut World, request: &Request) -> Reply {
    request.params.require("Tag.1.Key")?;
    let added = read(&request.params)?;
    retag(world, request, |tags| tags.extend(added.clone()))
}

/// A tag given with a value goes only if it has that value. With no tags given, all go.
pub fn delete(world: &mut World, request: &Request) -> Reply {
    let named = request.params.members("Tag");
    let is_named = |key: &str, value: &str| {
        named.iter().any(|tag| tag.get("Key") == Some(key) && tag.get("Value").is_none_or(|given| given == value))
    };
    retag(world, request, |tags| tags.retain(|key, value| !named.is_empty() && !is_named(key, value)))
}

/// Changes every resource or none.
fn retag(world: &mut World, request: &Request, edit: impl Fn(&mut Tags)) -> Reply {
    request.params.require("ResourceId.1")?;
    let ids = request.params.list("ResourceId");
    for id in &ids {
        let mut tags = current(world, request, id)?.clone();
        edit(&mut tags);
        check_count(&tags)?;
    }
    ids.iter().for_each(|id| world.edit_tags(id, &edit));
    Ok(done())
}

fn current<'a>(world: &'a World, request: &Request, id: &str) -> Result<&'a Tags, Error> {
    Ok(match id.split('-').next() {
        Some("vpc") => &world.find(&world.vpcs, request, id)?.tags,
        Some("subnet") => &world.find(&world.subnets, request, id)?.tags,
        Some("sg") => &world.find(&world.groups, request, id)?.tags,
        Some("sgr") => &world.find(&world.rules, request, id)?.tags,
        _ if id.starts_with("vpce-svc-") => &world.find(&world.services, request, id)?.tags,
        Some("vpce") => &world.find(&world.endpoints, request, id)?.tags,
        _ => refuse!("InvalidID", "The ID '{id}' is not valid"),
    })
}

/// The tags for a new resource of this type.
pub fn specified(request: &Request, resource_type: &str) -> Result<Tags, Error> {
    let mut tags = Tags::new();
    for specification in request.params.members("TagSpecification") {
        let given = specification.require("ResourceType")?;
        if given != resource_type {
            refuse!("InvalidParameterValue", "'{given}' is not a valid taggable resource type for this operation.");
        }
        if specification.members("Tag").is_empty() {
            refuse!("InvalidParameterValue", "Tag specification must have at least one tag");
        }
        tags.extend(read(&specification)?);
    }
    check_count(&tags)?;
    Ok(tags)
}

fn read(params: &Params) -> Result<Tags, Error> {
    let mut tags = Tags::new();
    for tag in params.members("Tag") {
        let (key, value) = (tag.require("Key")?, tag.get("Value").unwrap_or_default());
        if key.chars().count() > 127 || value.chars().count() > 256 {
            refuse!("InvalidParameterValue", "Tag '{key}' exceeds the maximum length of a key (127) or value (256)");
        }
        if key.to_lowercase().starts_with("aws:") {
            refuse!("InvalidParameterValue", "Tag keys starting with 'aws:' are reserved for internal use");
        }
        if tags.insert(key.into(), value.into()).is_some() {
            refuse!("InvalidParameterValue", "Duplicate tag key '{key}' specified.");
        }
    }
    Ok(tags)
}

fn check_count(tags: &Tags) -> Result<(), Error> {
    if tags.len() > MOST_TAGS {
        refuse!("TagLimitExceeded", "The maximum number of Tags for a resource has been reached.");
    }
    Ok(())
}
