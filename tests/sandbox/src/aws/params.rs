use std::collections::BTreeMap;
use std::str::FromStr;

use super::error::{Error, refuse};

/// A call's flat parameters, or the part of them under a prefix such as `Filter.1.`.
#[derive(Clone)]
pub(super) struct Params<'a> {
    all: &'a BTreeMap<String, String>,
    prefix: String,
    /// The service's codes for a missing and for a malformed parameter.
    codes: [&'static str; 2],
}

impl<'a> Params<'a> {
    pub fn of(call: &'a super::Call) -> Self {
        let codes = match call.service {
            "ec2" => ["MissingParameter", "InvalidParameterValue"],
            "sts" => ["ValidationError"; 2],
            _ => ["InvalidInput"; 2],
        };
        Self { all: &call.params, prefix: String::new(), codes }
    }

    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.all.get(&format!("{}{name}", self.prefix)).map(String::as_str)
    }

    pub fn require(&self, name: &str) -> Result<&'a str, Error> {
        let Some(value) = self.get(name).filter(|value| !value.is_empty()) else {
            refuse!(self.codes[0], "The request must contain the parameter {}{name}", self.prefix);
        };
        Ok(value)
    }

    pub fn parse<T: FromStr>(&self, name: &str) -> Result<Option<T>, Error> {
        let invalid = |value| Error::new(self.codes[1], format!("Invalid value '{value}' for {name}"));
        self.get(name).map(|value| value.parse().map_err(|_| invalid(value))).transpose()
    }

    /// The values `name.1`, `name.2` and so on.
    pub fn list(&self, name: &str) -> Vec<&'a str> {
        (1..).map_while(|index| self.get(&format!("{name}.{index}"))).collect()
    }

    /// The structures `name.1.`, `name.2.` and so on.
    pub fn members(&self, name: &str) -> Vec<Self> {
        (1..).map(|index| self.under(&format!("{name}.{index}"))).take_while(Self::is_present).collect()
    }

    pub fn under(&self, name: &str) -> Self {
        Self { prefix: format!("{}{name}.", self.prefix), ..self.clone() }
    }

    pub fn is_present(&self) -> bool {
        self.all.range(self.prefix.clone()..).next().is_some_and(|(key, _)| key.starts_with(&self.prefix))
    }
}
