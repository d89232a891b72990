//! Route 53 Resolver's JSON protocol: the two listings of rules, each on one page.

use serde_json::{Value, json};

use super::error::{Error, refuse};
use super::request::Request;
use super::world::World;
use super::{ResolverRule, Vpc};

pub(super) const SERVICE: &str = "route53resolver";

pub(super) fn answer(world: &World, request: &Request) -> Result<Value, Error> {
    // Every VPC has this one.
    let internet = ResolverRule { id: "rslvr-autodefined-rr-internet-resolver".into(), ..ResolverRule::system("") };
    let vpcs = world.vpcs.live.iter().filter(|vpc| vpc.place == request.place);
    let associated = vpcs.flat_map(|vpc| vpc.resolver_rules.iter().chain([&internet]).map(move |rule| (vpc, rule)));
    match request.call.action.as_str() {
        "ListResolverRules" => {
            let mut rules: Vec<&ResolverRule> = associated.map(|(_, rule)| rule).collect();
            rules.sort_by_key(|rule| &rule.id);
            rules.dedup();
            let kind = |rule: &ResolverRule| match rule.forwards {
                true => "FORWARD",
                false if *rule == internet => "RECURSIVE",
                false => "SYSTEM",
            };
            let rule = |rule: &ResolverRule| json!({"Id": rule.id, "DomainName": format!("{}.", rule.domain), "RuleType": kind(rule), "Status": "COMPLETE"});
            Ok(json!({"ResolverRules": rules.into_iter().map(rule).collect::<Value>()}))
        }
        "ListResolverRuleAssociations" => {
            let filters = request.params.members("Filters");
            if filters.iter().any(|filter| filter.get("Name") != Some("VPCId")) {
                refuse!("InvalidParameterException", "The filter's name is not valid");
            }
            let passes = |vpc: &Vpc| filters.iter().all(|filter| filter.list("Values").contains(&vpc.id.as_str()));
            let association = |(vpc, rule): (&Vpc, &ResolverRule)| json!({"ResolverRuleId": rule.id, "VPCId": vpc.id, "Status": "COMPLETE"});
            Ok(
                json!({"ResolverRuleAssociations": associated.filter(|(vpc, _)| passes(vpc)).map(association).collect::<Value>()}),
            )
        }
        other => refuse!("UnknownOperationException", "There is no operation {other}"),
    }
}

/// Turns a request's body into parameters like EC2's, with list members numbered from 1.
pub(super) fn flatten(name: &str, value: Value) -> Vec<(String, String)> {
    let members: Vec<(String, Value)> = match value {
        Value::Object(fields) => fields.into_iter().collect(),
        Value::Array(items) => (1..).map(|index: usize| index.to_string()).zip(items).collect(),
        Value::String(text) => return vec![(name.into(), text)],
        other => return vec![(name.into(), other.to_string())],
    };
    members
        .into_iter()
        .flat_map(|(key, value)| flatten(format!("{name}.{key}").trim_start_matches('.'), value))
        .collect()
}
