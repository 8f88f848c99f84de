//! The lines of a snippet that give a key a value, in any of the usual formats.

use std::ops::Range;

use regex::regex;

/// As bytes of the snippet.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub key: Range<usize>,
    pub value: Range<usize>,
    /// Those of its value, if that is a list.
    pub items: Vec<Range<usize>>,
}

impl Setting {
    pub fn range(&self) -> Range<usize> {
        self.key.start..self.value.end
    }
}

fn items(value: &str, offset: usize) -> Vec<Range<usize>> {
    let is_list = value.contains(',')
        || regex!(r"^[\w./-]*[A-Za-z][\w./-]*(?::[\w./-]*[A-Za-z][\w./-]*)+$").is_match(value)
            && !value.contains("://");
    let found = regex!(r#""[^"]*"|'[^']*'|[^\s,:\[\]()]+"#).find_iter(value);
    let found = Vec::from_iter(found.map(|item| offset + item.start()..offset + item.end()));
    if is_list && found.len() > 1 {
        found
    } else {
        Vec::new()
    }
}

pub(crate) fn settings(snippet: &str) -> Vec<Setting> {
    let lines = regex!(r"(?mR)^[ \t]*(?:export )?([A-Za-z_][\w.-]*)(?: *= *|: +)(\S(?:.*\S)?)")
        .captures_iter(snippet);
    let setting = |line: regex::Captures<'_>| {
        let value = line.get(2)?;
        Some(Setting {
            key: line.get(1)?.range(),
            items: items(value.as_str(), value.start()),
            value: value.range(),
        })
    };
    Vec::from_iter(lines.filter_map(setting))
}
