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

/// IAM reads a list of one as its element and a number as its text, ignores order, and does not act on `Sid`.
fn canonical(value: &Value) -> Value {
    match value {
        Value::Array(items) => {
            let mut items: Vec<Value> = items.iter().map(canonical).collect();
            items.sort_by_cached_key(Value::to_string);
            items.dedup();
            if items.len() == 1 { items.remove(0) } else { items.into() }
        }
        Value::Object(fields) => {
            let fields = fields.iter().filter(|(name, _)| *name != "Sid");
            let mut fields: Map<_, _> =
                fields.map(|(name, value)| (name.clone(), canonical_field(name, value))).collect();
            fields.sort_keys();
            fields.into()
        }
        Value::Bool(_) | Value::Number(_) => value.to_string().into(),
        Value::String(_) | Value::Null => value.clone(),
    }
}

fn canonical_field(name: &str, value: &Value) -> Value {
    match (name, canonical(value)) {
        ("Principal" | "NotPrincipal", principal) if principal == json!({"AWS": "*"}) => "*".into(),
        ("AWS", Value::Array(principals)) => canonical(&principals.into_iter().map(as_account_id).collect()),
        ("AWS", principal) => as_account_id(principal),
        (_, other) => other,
    }
}

/// AWS gives an account id back as the account's root ARN.
fn as_account_id(principal: Value) -> Value {
    match principal.as_str().unwrap_or_default().split(':').collect::<Vec<_>>()[..] {
        ["arn", _, "iam", "", account_id, "root"] => account_id.into(),
        _ => principal,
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

    #[test]
    fn a_policy_equals_what_iam_stores_for_it() {
        let of = |principal: Value, secure: Value| {
            let condition = json!({"Bool": {"aws:SecureTransport": secure}});
            Policy::of(Some(&json!({"Statement": {"Principal": principal, "Condition": condition}})))
        };
        let root = |id: &str| format!("arn:aws-cn:iam::{id}:root");
        let written = of(json!({"AWS": ["222222222222", root("111111111111"), 111111111111_u64]}), json!(true));
        assert_eq!(written, of(json!({"AWS": [root("111111111111"), root("222222222222")]}), json!("true")));
        assert_ne!(written, of(json!({"AWS": root("111111111111")}), json!("true")));
        assert_eq!(of(json!("*"), json!(true)), of(json!({"AWS": ["*"]}), json!(true)));
        assert_ne!(of(json!("*"), json!(true)), of(json!("*"), json!(false)));
    }
}
