//! A day of the calendar, as recipes state one.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::time::SystemTime;

use regex::regex;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// In UTC. It is written `2024-12-31`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Day(time::Date);

impl Day {
    pub fn plus(self, days: i64) -> Self {
        Self(self.0.saturating_add(time::Duration::days(days)))
    }
}

impl From<SystemTime> for Day {
    fn from(moment: SystemTime) -> Self {
        Self(time::OffsetDateTime::from(moment).date())
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Day {
    type Err = String;

    /// Any time of day after it is left out.
    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let parts =
                regex!(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:$|[T ])").captures(text.trim())?;
            let month = time::Month::try_from(parts[2].parse::<u8>().ok()?).ok()?;
            time::Date::from_calendar_date(parts[1].parse().ok()?, month, parts[3].parse().ok()?)
                .ok()
        };
        read().map(Self).ok_or_else(|| {
            format!("`{text}` is not a date; write year, month and day, as 2024-12-31")
        })
    }
}

impl Serialize for Day {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Day {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(from)? {
            toml::Value::String(text) => text.parse(),
            other => other.to_string().parse(),
        }
        .map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for Day {
    fn schema_name() -> Cow<'static, str> {
        "Day".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "date"})
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_date_is_read_with_or_without_quotes_unless_it_is_ambiguous() {
        let read = |value: &str| toml::from_str::<BTreeMap<String, Day>>(&format!("a = {value}"));
        for value in [
            "2024-03-01",
            "'2024-03-01'",
            "'2024/3/1'",
            "2024-03-01T10:00:00Z",
        ] {
            assert_eq!(read(value).unwrap()["a"].plus(-1).to_string(), "2024-02-29");
        }
        for value in ["'01/03/2024'", "'2024-02-30'", "2024"] {
            assert!(read(value).unwrap_err().to_string().contains("not a date"));
        }
    }
}
