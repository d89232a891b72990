//! What a template needs done, decided without I/O.

use std::collections::BTreeMap;

use super::child::{Blueprint, Child};
use crate::api::FieldError;
use crate::operator::mirror::{Availability, Key};

/// The VpcEndpoints that have a template's name, by namespace.
pub type Namesakes<'a> = BTreeMap<&'a str, &'a Child>;

pub struct ControlPlanes {
    pub availability: Availability,
    /// Each namespace that has any, and whether one of them is not terminating.
    namespaces: BTreeMap<String, bool>,
}

impl ControlPlanes {
    pub fn new(availability: Availability, terminating: &BTreeMap<Key, bool>) -> Self {
        let mut namespaces = BTreeMap::new();
        for ((namespace, _), terminating) in terminating {
            *namespaces.entry(namespace.clone()).or_default() |= !terminating;
        }
        Self { availability, namespaces }
    }

    /// Whether the namespace surely has no living control plane.
    fn has_left(&self, namespace: &str) -> bool {
        self.namespaces.get(namespace).map_or(self.availability == Availability::Listed, |living| !living)
    }
}

/// Each but `Create` names the uid of the object that it was decided for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Create,
    Update(Option<String>),
    Delete(Option<String>),
}

#[derive(Debug, Default)]
pub struct Plan {
    /// By namespace.
    pub actions: BTreeMap<String, Action>,
    /// While there are any, no child is created or updated.
    pub problems: Vec<FieldError>,
    /// Namespaces in which someone else's VpcEndpoint has the name.
    pub conflicts: Vec<String>,
    pub wanted: i32,
    pub current: i32,
    pub ready: i32,
}

pub fn plan(blueprint: &Blueprint, control_planes: &ControlPlanes, namesakes: &Namesakes) -> Plan {
    let template = blueprint.template;
    let leaving = template.metadata.deletion_timestamp.is_some();
    let mut plan = Plan { problems: template.spec.problems(), ..Plan::default() };
    for (namespace, child) in namesakes {
        let beside_control_plane = control_planes.namespaces.contains_key(*namespace);
        if (leaving || control_planes.has_left(namespace))
            && !child.terminating
            && blueprint.owns(child, beside_control_plane)
        {
            plan.actions.insert((*namespace).to_owned(), Action::Delete(child.uid.clone()));
        }
    }
    for (namespace, _) in control_planes.namespaces.iter().filter(|(_, living)| **living && !leaving) {
        plan.want_child(blueprint, namespace, namesakes.get(namespace.as_str()).copied());
    }
    plan
}

impl Plan {
    fn want_child(&mut self, blueprint: &Blueprint, namespace: &str, namesake: Option<&Child>) {
        self.wanted += 1;
        let action = match namesake {
            None => Action::Create,
            Some(child) if child.terminating => return,
            Some(child) if !blueprint.owns(child, true) => return self.conflicts.push(namespace.to_owned()),
            Some(child) if !blueprint.is_met_by(child) => Action::Update(child.uid.clone()),
            Some(child) => {
                self.current += 1;
                self.ready += i32::from(child.ready);
                return;
            }
        };
        if self.problems.is_empty() {
            self.actions.insert(namespace.to_owned(), action);
        }
    }
}
