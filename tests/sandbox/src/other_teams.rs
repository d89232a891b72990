//! What other teams have in a busy account.

use crate::Sandbox;
use crate::aws::{Endpoint, Group, Rule, Service, Subnet, Vpc};

const VPCS: usize = 20;
const RULES_PER_GROUP: u16 = 30;

impl Sandbox {
    /// Adds 20 VPCs with these endpoints, and groups of 30 rules each: in `groups_in`, or else in those VPCs too.
    pub fn add_other_teams(&self, groups: usize, endpoints: usize, groups_in: Option<&str>) {
        let aws = &self.aws;
        let add_vpc = |index| {
            let vpc = aws.add_vpc(Vpc::new(&format!("10.{}.0.0/16", 100 + index)));
            ['a', 'b', 'c'].map(|zone| aws.add_subnet(Subnet::new(&vpc.id, zone)))
        };
        let vpcs: Vec<[Subnet; 3]> = (0..VPCS).map(add_vpc).collect();
        for (index, [subnet, ..]) in (0..groups).zip(vpcs.iter().cycle()) {
            let group = aws.add_group(Group::new(groups_in.unwrap_or(&subnet.vpc_id), &format!("team-{index}")));
            for port in 0..RULES_PER_GROUP {
                aws.add_rule(Rule::ingress(&group.id, 1000 + port, "10.0.0.0/8"));
            }
        }
        for subnets in vpcs.iter().cycle().take(endpoints) {
            let ids: Vec<String> = subnets.iter().map(|subnet| subnet.id.clone()).collect();
            aws.add_endpoint(Endpoint::new(&subnets[0].vpc_id, &aws.add_service(Service::default())).in_subnets(&ids));
        }
    }
}
