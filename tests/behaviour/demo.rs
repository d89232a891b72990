//! `cargo demo` tells its stories to the end. Each story asserts what it says.

use clap::Parser;
use sandbox::demo::Demo;

async fn transcript(args: &[&str]) -> String {
    let mut out = Vec::new();
    Demo::parse_from(["demo"].iter().chain(args)).run(&mut out).await.unwrap();
    String::from_utf8(out).unwrap()
}

#[tokio::test]
async fn the_examples_become_ready_on_both_paths_and_leave_nothing() {
    let story = transcript(&[]).await;
    for line in
        ["goalert.example.com:443", "splunk.vpce.example.com:9997", "1 of 3 connections failed", "exactly as it was"]
    {
        assert!(story.contains(line), "no {line:?} in\n{story}");
    }
}

#[tokio::test]
async fn two_clusters_share_a_name() {
    let story = transcript(&["shared-vpc"]).await;
    for line in ["of blue", "green-worker-sg", "the nodes of green connect", "exactly as it was"] {
        assert!(story.contains(line), "no {line:?} in\n{story}");
    }
}

#[tokio::test]
async fn a_service_is_published_to_two_clusters_of_another_account() {
    let story = transcript(&["provider"]).await;
    for line in ["TXT \"vpce:", "the nodes of green connect", "account 111111111111", "exactly as they were"] {
        assert!(story.contains(line), "no {line:?} in\n{story}");
    }
}
