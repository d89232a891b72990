//! The filters of Describe calls.

use std::collections::HashSet;

use crate::aws::Tags;
use crate::aws::error::{Error, refuse};
use crate::aws::params::Params;

const MOST_VALUES: usize = 200;

/// A filter's name, and how to get a resource's values for it.
pub type Field<T> = (&'static str, fn(&T) -> Vec<String>);

pub fn one(value: impl ToString) -> Vec<String> {
    vec![value.to_string()]
}

enum Subject<'a, T> {
    Tag(&'a str),
    TagKey,
    TagValue,
    Field(fn(&T) -> Vec<String>),
}

pub struct Filter<'a, T> {
    subject: Subject<'a, T>,
    literals: HashSet<&'a str>,
    patterns: Vec<Vec<Token>>,
}

impl<'a, T> Filter<'a, T> {
    pub fn read_all(params: &Params<'a>, fields: &[Field<T>]) -> Result<Vec<Self>, Error> {
        let filters = params.members("Filter");
        if filters.iter().map(|filter| filter.list("Value").len()).sum::<usize>() > MOST_VALUES {
            refuse!(
                "FilterLimitExceeded",
                "The maximum number of filter values specified on a single call is {MOST_VALUES}"
            );
        }
        filters.iter().map(|filter| Self::read(filter, fields)).collect()
    }

    fn read(filter: &Params<'a>, fields: &[Field<T>]) -> Result<Self, Error> {
        let name = filter.require("Name")?;
        let subject = match (name, name.strip_prefix("tag:"), fields.iter().find(|(field, _)| *field == name)) {
            ("tag-key", ..) => Subject::TagKey,
            ("tag-value", ..) => Subject::TagValue,
            (_, Some(key), _) => Subject::Tag(key),
            (.., Some((_, values))) => Subject::Field(*values),
            _ => refuse!("InvalidParameterValue", "The filter '{name}' is invalid"),
        };
        let (patterns, literals): (Vec<_>, Vec<_>) =
            filter.list("Value").into_iter().partition(|value| value.contains(['*', '?', '\\']));
        Ok(Self {
            subject,
            literals: literals.into_iter().collect(),
            patterns: patterns.into_iter().map(tokens).collect(),
        })
    }

    pub fn passes(&self, resource: &T, tags: &Tags) -> bool {
        let accepts = |value: &String| {
            self.literals.contains(value.as_str()) || self.patterns.iter().any(|pattern| fits(pattern, value))
        };
        match self.subject {
            Subject::Tag(key) => tags.get(key).is_some_and(accepts),
            Subject::TagKey => tags.keys().any(accepts),
            Subject::TagValue => tags.values().any(accepts),
            Subject::Field(values) => values(resource).iter().any(accepts),
        }
    }
}

enum Token {
    Literal(char),
    ZeroOrOne,
    AnyRun,
}

fn tokens(pattern: &str) -> Vec<Token> {
    let mut chars = pattern.chars();
    let next = || match chars.next()? {
        '*' => Some(Token::AnyRun),
        '?' => Some(Token::ZeroOrOne),
        '\\' => Some(Token::Literal(chars.next().unwrap_or('\\'))),
        other => Some(Token::Literal(other)),
    };
    std::iter::from_fn(next).collect()
}

fn fits(pattern: &[Token], text: &str) -> bool {
    let text: Vec<char> = text.chars().collect();
    // Whether the pattern so far matches each length of the text's start.
    let mut reached: Vec<bool> = (0..=text.len()).map(|length| length == 0).collect();
    for token in pattern {
        let Some(shortest) = reached.iter().position(|matches| *matches) else { return false };
        for length in (0..=text.len()).rev() {
            let one_short = length > 0 && reached[length - 1];
            reached[length] = match token {
                Token::Literal(literal) => one_short && text[length - 1] == *literal,
                Token::ZeroOrOne => one_short || reached[length],
                Token::AnyRun => length >= shortest,
            };
        }
    }
    reached[text.len()]
}
