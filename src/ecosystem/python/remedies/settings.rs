//! The variables that a traceback says are not set.

use regex::regex;

use crate::ecosystem::interface::{Facts, Failure, Remedy, Subject};
use crate::text::patterns::latest_captures;
use crate::text::shell::quote;

/// The module with the Django settings for development, or else for the tests.
fn settings_module(facts: &Facts) -> Option<String> {
    let named = regex!(
        r"^(?:\w+/){0,4}(?:(?:dev|test)\w*_settings|settings(?:_test|/(?:dev|local|test)\w*)?)\.py$"
    );
    let rank = |path: &&str| (!path.contains("dev"), !path.contains("test"), path.len());
    let path = facts
        .paths()
        .filter(|path| named.is_match(path))
        .min_by_key(rank)?;
    Some(
        path.trim_start_matches("src/")
            .trim_end_matches(".py")
            .replace('/', "."),
    )
}

/// What a developer would set `variable` to, if its name tells.
fn usual_value(variable: &str, subject: &Subject<'_>) -> Option<String> {
    let dependencies = &subject.facts.metadata.dependencies;
    let uses_postgresql = dependencies.iter().any(|name| name.starts_with("psycopg"));
    let database = subject.name.replace(['-', '.'], "_");
    Some(match variable {
        "DJANGO_SETTINGS_MODULE" => settings_module(subject.facts)?,
        _ if regex!("(?:DATABASE|DB)_UR[LI]$").is_match(variable) => match uses_postgresql {
            true => format!("postgresql://postgres@localhost/{database}"),
            false => format!("sqlite:///{database}.sqlite3"),
        },
        _ if regex!("(?:REDIS|BROKER)_UR[LI]$").is_match(variable) => {
            "redis://localhost:6379/0".to_owned()
        }
        _ if regex!("SECRET|SALT$").is_match(variable) => "for-development-only".to_owned(),
        _ => return None,
    })
}

pub(super) fn of(failure: &Failure<'_>) -> Vec<Remedy> {
    let mut unset = latest_captures(
        &[
            regex!(r"raise KeyError\(key\).*\n(?:E +)?KeyError: '([A-Z][A-Z0-9_]+)'"),
            regex!(
                r#"\b([A-Z][A-Z0-9_]{3,})['"`]? (?:environment variable|not found\. Declare it|setting must not be empty|(?:is )?not set|must be set)"#
            ),
            regex!(
                r#"(?i:environment variable) ['"`]?([A-Z][A-Z0-9_]{3,})['"`]? (?:is |was )?(?:required|missing|undefined|not )"#
            ),
        ],
        failure.output,
    );
    if failure.output.contains("but settings are not configured") {
        unset = vec!["DJANGO_SETTINGS_MODULE".to_owned()];
    }
    if failure
        .output
        .contains("settings.DATABASES is improperly configured")
    {
        unset.push("DATABASE_URL".to_owned());
    }
    let export = |variable: String| {
        let value = usual_value(&variable, failure.subject)?;
        Some(Remedy::Run(format!("export {variable}={}", quote(&value))))
    };
    Vec::from_iter(unset.into_iter().filter_map(export))
}
