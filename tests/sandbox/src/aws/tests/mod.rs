//! The simulator's main rules, checked over HTTP.

mod ec2;
mod route53;
mod traffic;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use super::*;

const NAME: &str = "api.example.org";
const PATIENCE: Duration = Duration::from_secs(30);
const FOR_EVER: Duration = Duration::from_secs(3600);

/// The body of a reply, or its error as `code: message`.
type Response = Result<String, String>;

/// A cluster and a service, in an AWS where nothing takes time.
struct Scene {
    aws: Aws,
    user: Credentials,
    cluster: Cluster,
    service: Service,
}

impl Scene {
    fn new() -> Self {
        let aws = Aws::start().unwrap();
        aws.configure(|it| [it.pending, it.modifying, it.deleting, it.read_lag] = [Duration::ZERO; 4]);
        let cluster = aws.add_cluster(&aws.add_vpc(Vpc::default()).id, "one");
        let service = aws.add_service(Service::default().with_private_name(NAME));
        Self { user: aws.add_user("operator"), aws, cluster, service }
    }

    fn send(&self, method_and_path: &str, body: &str) -> Response {
        self.send_as(&self.user.access_key_id, "", method_and_path, body)
    }

    fn send_as(&self, key: &str, token: &str, method_and_path: &str, body: &str) -> Response {
        let host = self.aws.url().trim_start_matches("http://");
        let mut stream = TcpStream::connect(host).unwrap();
        let scope =
            if method_and_path.contains("/2013-04-01/") { "us-gov-west-1/route53" } else { &format!("{REGION}/ec2") };
        let request = format!(
            "{method_and_path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\nContent-Length: {}\r\n\
             Authorization: AWS4-HMAC-SHA256 Credential={key}/20250101/{scope}/aws4_request\r\n\
             X-Amz-Security-Token: {token}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(request.as_bytes()).unwrap();
        let mut reply = String::new();
        let is_whole = stream.read_to_string(&mut reply).is_ok() && reply.ends_with('>');
        let body = reply.split_once("\r\n\r\n").filter(|_| is_whole).ok_or("NoReply: the connection broke")?.1;
        if reply.starts_with("HTTP/1.1 2") {
            return Ok(body.into());
        }
        Err(format!("{}: {}", texts(body, "Code")[0], texts(body, "Message")[0]))
    }

    fn ec2(&self, action: &str, params: &str) -> Response {
        self.send("POST /", &format!("Action={action}&{params}"))
    }

    /// Returns the endpoint's id.
    fn create_endpoint(&self, more: &str) -> Response {
        let Self { cluster: Cluster { vpc_id, subnet_ids, .. }, service, .. } = self;
        let basics = format!("VpcEndpointType=Interface&VpcId={vpc_id}&ServiceName={}", service.name);
        let reply = self.ec2("CreateVpcEndpoint", &format!("{basics}&SubnetId.1={}&{more}", subnet_ids[0]))?;
        Ok(texts(&reply, "vpcEndpointId").remove(0))
    }

    /// A group that admits the cluster's nodes on port 443.
    fn open_group(&self) -> String {
        let group = self.aws.add_group(Group::new(&self.cluster.vpc_id, "open")).id;
        for nodes in &self.cluster.node_group_ids {
            self.aws.add_rule(Rule::ingress(&group, 443, nodes));
        }
        group
    }
}

fn texts(document: &str, element: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(document).unwrap();
    let found = document.descendants().filter(|node| node.has_tag_name(element));
    found.map(|node| node.text().unwrap_or_default().into()).collect()
}

#[track_caller]
fn assert_fails(response: Response, reason: &str) {
    assert!(response.as_ref().is_err_and(|error| error.contains(reason)), "expected {reason}, got {response:?}");
}

#[track_caller]
fn eventually(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "timed out");
        std::thread::sleep(Duration::from_millis(5));
    }
}
