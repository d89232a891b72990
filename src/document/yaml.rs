//! From bytes to documents that remember their lines.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::Spanned;

use super::{Diagnostic, Document, child_path};
use crate::api::conditions::shortened;
use crate::api::field_error::Invalid;

/// Longer than any field of ours. Remembering longer paths would only cost memory.
const LONGEST_PATH: usize = 256;

/// How many values and bytes of text aliases may add to what is written.
const ALIASED_NODES: usize = 100_000;
const ALIASED_BYTES: usize = 1 << 20;
/// The memory for remembering lines. Beyond it, a finding has the line of its document.
const LINE_MEMORY: usize = 32 << 20;

/// How much input is read before it is refused.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub bytes: usize,
    pub depth: usize,
    pub aliases: usize,
    /// Scalars, lists and mappings, counted after aliases are expanded.
    pub nodes: usize,
}

/// Reads enough of a file for [`parse`] to accept it or to say that it is too large.
pub fn read_file(path: &Path, limits: Limits) -> io::Result<Vec<u8>> {
    limits.read(std::fs::File::open(path)?)
}

impl Limits {
    /// As [`read_file`], from any source.
    pub fn read(self, source: impl Read) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        source.take(self.bytes as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// The documents in YAML or JSON text, without the empty ones.
pub fn parse(bytes: &[u8], limits: Limits) -> Result<Vec<Document>, Diagnostic> {
    if bytes.len() > limits.bytes {
        let problem = format!("the text is larger than {} KiB", limits.bytes / 1024);
        return Err(Diagnostic::at_line(1, Invalid::new(problem, "shorten it")));
    }
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: limits.depth,
            max_aliases: limits.aliases,
            max_nodes: limits.nodes,
            max_events: limits.nodes * 2,
            max_documents: limits.nodes / 10,
            max_total_scalar_bytes: limits.bytes + ALIASED_BYTES,
            max_recorded_anchor_events: ALIASED_NODES,
            max_recorded_anchor_bytes: limits.bytes,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: ALIASED_NODES },
    };
    let text = decode(bytes)?;
    let roots: Vec<Spanned<Node>> = serde_saphyr::from_str_multiple_with_options(&text, options)
        .map_err(|error| pasting_damage(&text).unwrap_or_else(|| unreadable(&error, limits)))?;
    // A mapping takes far more memory than any other value. Real objects have few, for their size.
    if roots.iter().map(|root| root.value.mappings()).sum::<usize>() > limits.nodes / 6 {
        return Err(Diagnostic::at_line(1, too_complex(limits)));
    }
    let mut memory = LINE_MEMORY;
    let documents = roots.into_iter().map(|root| {
        let mut lines = BTreeMap::from([(String::new(), root.referenced.line())]);
        Document { value: root.value.into_value("", &mut lines, &mut memory), lines }
    });
    Ok(documents.filter(|document| !document.value.is_null()).collect())
}

/// What copying from a web page leaves behind. The parser trips over it lines later, if it says anything useful at all.
fn pasting_damage(text: &str) -> Option<Diagnostic> {
    text.lines().zip(1..).find_map(|(line, number)| {
        let invalid = if line.starts_with("```") {
            Invalid::new("a Markdown fence is not YAML", "remove it")
        } else if line.contains(":\u{a0}") || line.trim_start_matches(' ').starts_with('\u{a0}') {
            Invalid::new("a no-break space is not a space to YAML", "replace it with a plain one")
        } else {
            return None;
        };
        Some(Diagnostic::at_line(number, invalid))
    })
}

fn unreadable(error: &serde_saphyr::Error, limits: Limits) -> Diagnostic {
    let line = error.location().map_or(1, |location| location.line().max(1));
    let text = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let invalid = if is_beyond_limits(error) {
        too_complex(limits)
    } else {
        Invalid::new(format!("not valid YAML: {}", shortened(&text, 300)), "correct the syntax")
    };
    Diagnostic::at_line(line, invalid)
}

fn is_beyond_limits(error: &serde_saphyr::Error) -> bool {
    use serde_saphyr::granit_parser::ErrorKind;
    use serde_saphyr::{Error, ExternalMessageSource};
    match error {
        Error::AliasError { error, .. } => is_beyond_limits(error),
        Error::ExternalMessage { source, .. } => {
            matches!(&**source, ExternalMessageSource::Parser(it) if *it.kind() == ErrorKind::RecursionLimitExceeded)
        }
        _ => matches!(
            error,
            Error::Budget { .. }
                | Error::AliasReplayLimitExceeded { .. }
                | Error::AliasExpansionLimitExceeded { .. }
                | Error::AliasReplayStackDepthExceeded { .. }
        ),
    }
}

fn too_complex(Limits { depth, aliases, nodes, .. }: Limits) -> Invalid {
    let fix = format!(
        "keep within {depth} levels of nesting, {aliases} aliases and {nodes} values, or split the file; aliases may add \
         {ALIASED_NODES} values"
    );
    Invalid::new("the YAML is too complex", fix)
}

/// UTF-8, or the UTF-16 that Windows PowerShell writes, without the byte order mark.
fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Diagnostic> {
    let undecodable = |line| Diagnostic::at_line(line, Invalid::new("the text is not UTF-8", "save it as UTF-8"));
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = rest.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).map(Cow::Owned).map_err(|_| undecodable(1))
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => match std::str::from_utf8(bytes) {
            Ok(text) => Ok(text.trim_start_matches('\u{feff}').into()),
            Err(error) => Err(undecodable(bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count() as u64)),
        },
    }
}

enum Node {
    Scalar(Value),
    /// Each entry with its line.
    List(Box<[(u64, Node)]>),
    Mapping(Box<[(u64, String, Node)]>),
}

impl Node {
    fn mappings(&self) -> usize {
        match self {
            Self::Scalar(_) => 0,
            Self::List(entries) => entries.iter().map(|(_, node)| node.mappings()).sum(),
            Self::Mapping(entries) => {
                entries.len().min(1) + entries.iter().map(|(.., node)| node.mappings()).sum::<usize>()
            }
        }
    }
    fn into_value(self, path: &str, lines: &mut BTreeMap<String, u64>, memory: &mut usize) -> Value {
        let mut nested = |path: String, line, node: Node| {
            let value = node.into_value(&path, lines, memory);
            if let Some(left) = memory.checked_sub(path.capacity() + 64).filter(|_| path.len() <= LONGEST_PATH) {
                *memory = left;
                lines.insert(path, line);
            }
            value
        };
        match self {
            Self::Scalar(value) => value,
            Self::List(entries) => (entries.into_iter().enumerate())
                .map(|(index, (line, node))| nested(format!("{path}[{index}]"), line, node))
                .collect(),
            Self::Mapping(entries) => (entries.into_iter())
                .map(|(line, key, node)| {
                    // A long key would otherwise be copied into the path of everything beneath it.
                    let value = nested(child_path(path, &shortened(&key, 100)), line, node);
                    (key, value)
                })
                .collect(),
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

macro_rules! visit_scalars {
    ($($method:ident($type:ty)),*) => {
        $(fn $method<E>(self, value: $type) -> Result<Node, E> {
            Ok(Node::Scalar(value.into()))
        })*
    };
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a YAML value")
    }

    visit_scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let entries = std::iter::from_fn(|| list.next_element::<Spanned<Node>>().transpose());
        entries.map(|entry| entry.map(|it| (it.referenced.line(), it.value))).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut mapping: A) -> Result<Node, A::Error> {
        let entries = std::iter::from_fn(|| mapping.next_entry::<Spanned<String>, Node>().transpose());
        entries
            .map(|entry| entry.map(|(key, node)| (key.referenced.line(), key.value, node)))
            .collect::<Result<_, _>>()
            .map(Node::Mapping)
    }
}
