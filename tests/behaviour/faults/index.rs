//! `docs/design/guarantees.md` names only tests that exist.

use std::fs;
use std::path::Path;

fn sources(dir: &Path) -> String {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let text_of = |path: &Path| match path.extension() {
        _ if path.is_dir() => sources(path),
        Some(suffix) if suffix == "rs" => fs::read_to_string(path).unwrap(),
        _ => String::new(),
    };
    paths.map(|path| text_of(&path)).collect()
}

#[test]
fn every_guarantee_names_a_test_that_exists() {
    let root = sandbox::repository();
    let code = sources(&root.join("src")) + &sources(&root.join("tests"));
    let page = fs::read_to_string(root.join("docs/design/guarantees.md")).unwrap();
    let tables = page.split("\n\n").filter(|block| block.starts_with("| Guarantee | Test |"));
    let rows: Vec<&str> = tables.flat_map(|table| table.lines().skip(2)).collect();
    assert!(!rows.is_empty());

    for row in rows {
        let (_, tests) = row.trim_end_matches('|').rsplit_once('|').unwrap();
        for name in tests.split(',').map(|name| name.trim().trim_matches('`')) {
            let (above, _) =
                code.split_once(&format!("fn {name}(")).unwrap_or_else(|| panic!("no test is named {name}"));
            assert!(
                above.rsplit("\n\n").next().is_some_and(|lead| lead.contains("#[test]") || lead.contains("::test")),
                "{name} is not a test"
            );
        }
    }
}
