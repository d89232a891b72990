//! A rule, and how a reply is compared with it.

use std::fmt::{self, Debug, Display};

use anyhow::Result;
use aws_sdk_ec2::error::{DisplayErrorContext, ProvideErrorMetadata};
use futures::future::LocalBoxFuture;

use crate::fixture::Fixture;

/// Why the simulator has the rule.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// No recorded reply and no word of AWS's shows it.
    Inferred,
    Documented,
}

pub struct Rule {
    pub basis: Basis,
    pub statement: &'static str,
    pub check: for<'a> fn(&'a Fixture) -> LocalBoxFuture<'a, Result<()>>,
}

/// Each is written as `Basis "The statement." function`.
macro_rules! rules {
    ($($basis:ident $statement:literal $check:ident,)*) => {
        pub(super) fn rules() -> Vec<$crate::rule::Rule> {
            vec![$($crate::rule::Rule {
                basis: $crate::rule::Basis::$basis,
                statement: $statement,
                check: |fixture| Box::pin($check(fixture)),
            }),*]
        }
    };
}
pub(crate) use rules;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Held,
    Differs,
    /// Something else failed first, such as a permission.
    Unknown,
}

/// The error of a rule that does not hold.
#[derive(Debug)]
struct Difference(String);

impl Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Difference {}

impl Basis {
    pub fn word(self) -> &'static str {
        if self == Self::Inferred { "inferred" } else { "documented" }
    }
}

impl Verdict {
    pub fn of(result: &Result<()>) -> Self {
        match result {
            Ok(()) => Self::Held,
            Err(error) if error.is::<Difference>() => Self::Differs,
            Err(_) => Self::Unknown,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Held => "held",
            Self::Differs => "DIFFERS",
            Self::Unknown => "unknown",
        }
    }
}

pub fn expect<T: Debug + PartialEq<U>, U: Debug>(found: T, expected: U) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Difference(format!("expected {expected:?}, found {found:?}")).into()) }
}

/// The call must fail with this code, and with these words in its message.
pub fn refused<T, E: ProvideErrorMetadata + std::error::Error>(
    reply: Result<T, E>,
    code: &str,
    words: &str,
) -> Result<()> {
    const UNRELATED: [&str; 5] =
        ["Unauthorized", "AccessDenied", "RequestLimitExceeded", "Throttling", "InternalError"];
    let found = match &reply {
        Ok(_) => "the call succeeded".to_owned(),
        Err(error) => match (error.code(), error.message().unwrap_or_default()) {
            (Some(found), message) if found == code && message.contains(words) => return Ok(()),
            (Some(found), message) if !UNRELATED.iter().any(|it| found.starts_with(it)) => {
                format!("found {found}: {message}")
            }
            _ => anyhow::bail!("{}", describe(error)),
        },
    };
    Err(Difference(format!("expected {code} {words}; {found}")).into())
}

pub fn describe(error: &(impl ProvideErrorMetadata + std::error::Error)) -> String {
    match error.code() {
        Some(code) => format!("{code}: {}", error.message().unwrap_or_default()),
        None => DisplayErrorContext(error).to_string(),
    }
}
