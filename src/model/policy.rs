//! Endpoint policies, compared by meaning rather than by text.

use std::cell::RefCell;

use serde_json::{Map, Value, json};

use super::table::key;

/// A policy's fingerprint. The default is full access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Policy(Option<u64>);

impl Policy {
    pub fn of(document: Option<&Value>) -> Self {
        let Some(document) = document else { return Self::default() };
        let statements = canonical(document.get("Statement").unwrap_or(document));
        let full_access = canonical(&json!({"Action": "*", "Effect": "Allow", "Principal": "*", "Resource": "*"}));
        Self((statements != full_access).then(|| key(statements.to_string())))
    }

    pub fn parse(text: &str) -> Self {
        thread_local! {
            /// Nearly every endpoint of a listing has the same text.
            static LAST: RefCell<(String, Policy)> = RefCell::default();
        }
        LAST.with_borrow_mut(|(last_text, policy)| {
            if last_text != text {
                text.clone_into(last_text);
                *policy = match serde_json::from_str(text) {
                    Ok(document) => Self::of(Some(&document)),
                    Err(_) => Self((!text.trim().is_empty()).then(|| key(text))),
                };
            }
            *policy
        })
    }
}

/// IAM reads a list of one as its element, ignores order, and does not act on `Sid`.
fn canonical(value: &Value) -> Value {
    match value {
        Value::Array(items) => {
            let mut items: Vec<Value> = items.iter().map(canonical).collect();
            items.sort_by_cached_key(Value::to_string);
            if items.len() == 1 { items.remove(0) } else { items.into() }
        }
        Value::Object(fields) => {
            let fields = fields.iter().filter(|(name, _)| *name != "Sid");
            let mut fields: Map<_, _> = fields.map(|(name, value)| (name.clone(), canonical(value))).collect();
            fields.sort_keys();
            fields.into()
        }
        scalar => scalar.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_does_not_matter_but_meaning_does() {
        let allowing =
            |actions: &str| Policy::parse(&format!(r#"{{"Statement":[{{"Effect":"Allow","Action":{actions}}}]}}"#));
        assert_eq!(allowing(r#"["a"]"#), Policy::parse(r#"{ "Statement": {"Action": "a", "Effect": "Allow"} }"#));
        assert_eq!(allowing(r#"["a","b"]"#), allowing(r#"["b","a"]"#));
        assert_ne!(allowing(r#"["a"]"#), allowing(r#"["b"]"#));
        let full =
            r#"{"Version":"2008-10-17","Statement":[{"Action":"*","Effect":"Allow","Principal":"*","Resource":"*"}]}"#;
        assert_eq!(Policy::parse(full), Policy::default());
    }
}
