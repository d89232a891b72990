//! Every link in the manual leads somewhere, and every page can be found.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn pages(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { pages(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|suffix| suffix == "md")).collect()
}

/// As GitHub makes them.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let kept =
            heading.trim_start_matches('#').trim().chars().filter(|it| it.is_alphanumeric() || " -_".contains(*it));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    fs::read_to_string(page).unwrap().lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn links_lead_somewhere_and_the_index_has_every_page() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).canonicalize().unwrap();
    let (link, index) = (Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap(), root.join("docs/README.md"));
    let mut unlisted = BTreeSet::from_iter(pages(&root.join("docs")));
    let mut broken = Vec::new();
    for page in unlisted.clone().into_iter().chain(["README.md", "CONTRIBUTING.md"].map(|name| root.join(name))) {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_anchor =
                |path: &PathBuf| found.get(2).is_none_or(|it| anchors(path).contains(&it.as_str().to_owned()));
            match target.canonicalize().ok().filter(has_anchor) {
                Some(target) => unlisted.retain(|other| *other != index && (page != index || *other != target)),
                None => broken.push(format!("{}: {}", page.display(), &found[0])),
            }
        }
    }
    assert!(broken.is_empty() && unlisted.is_empty(), "broken: {broken:#?}, not in the index: {unlisted:#?}");
}
