//! Code fences as models write them, which Markdown would often not take for one.

use regex::regex;

/// Longer marks count as this long, so that few fences can lie within each other.
const LONGEST_MARK: usize = 8;

pub(crate) struct Fence<'a> {
    /// What follows the opening mark, in lower case.
    pub info: String,
    margin: &'a str,
    mark: &'a str,
    /// Where its first line of code starts.
    pub start: usize,
}

impl<'a> Fence<'a> {
    /// The fence that opens at `at`: with its margin at the start of a line, or after other text.
    pub fn opened_at(text: &'a str, at: usize) -> Option<Self> {
        let opening = regex!(r"\A([^`~\n]*)(`{3,}|~{3,})([^`\n]*)\n").captures(&text[at..])?;
        let (whole, [margin, mark, info]) = opening.extract();
        let info = info.trim().to_lowercase();
        let is_in_place = at == 0 || text[..at].ends_with(['\n', '>', ']', '▷']);
        let is_named = regex!(r"^\{?\.?[\w-]+(?::\S+|\s+\w+=.*)?\}?$").is_match(&info);
        ((is_in_place || is_named) && !info.contains("{\"")).then(|| Self {
            info,
            margin,
            mark: &mark[..mark.len().min(LONGEST_MARK)],
            start: at + whole.len(),
        })
    }

    /// The first word of `bash title="a"`, `bash:a.sh` or `{.bash}`.
    pub fn language(&self) -> &str {
        let word = regex!(r"^[{.\s]*(?:language-)?([\w./-]*)").captures(&self.info);
        word.map_or("", |word| word.extract::<1>().1[0])
    }

    pub fn is_shell(&self) -> bool {
        regex!(r"^(?:(?:ba|z)?sh|shell(?:-?script)?|.*\.(?:ba)?sh)$").is_match(self.language())
    }

    /// Where its code ends, and where the text goes on. One that is never closed ends at the next
    /// fence, or before that where `break_in` finds the end of what it stands in.
    pub fn end(&self, text: &str, break_in: impl Fn(&str) -> Option<usize>) -> (usize, usize) {
        let (mut at, mut broken_at, mut has_heredoc, mut inner) = (self.start, None, false, 0);
        for line in text[self.start..].split_inclusive('\n') {
            let bare = line.trim_start_matches([' ', '\t', '>']);
            let rest = bare.trim_start_matches(&self.mark[..1]);
            let is_mark = bare.starts_with(self.mark)
                && (!has_heredoc || line.len() - bare.len() < self.margin.len() + 4);
            let opens = |rest: &str| regex!(r"^ ?[{.]*[a-zA-Z]").is_match(rest);
            if is_mark && !opens(rest) {
                if inner == 0 {
                    return (at, at + line.len() - rest.len());
                }
                inner -= 1;
            } else if is_mark {
                // A script may write a document that has fences of its own.
                if !has_heredoc || broken_at.is_some() {
                    return (broken_at.unwrap_or(at), broken_at.unwrap_or(at));
                }
                inner += 1;
            } else if let Some(code) = line.trim_end().strip_suffix(self.mark)
                && code.ends_with(['}', ']'])
            {
                return (at + code.len(), at + line.len());
            } else if let Some(found) = break_in(line) {
                let found = *broken_at.get_or_insert(at + found);
                if line
                    .rsplit_once(self.mark)
                    .is_some_and(|(_, info)| opens(info))
                {
                    return (found, found);
                }
            }
            has_heredoc |= line.contains("<<");
            at += line.len();
        }
        (broken_at.unwrap_or(at), broken_at.unwrap_or(at))
    }

    /// Its code, without the margin.
    pub fn code(&self, text: &str, end: usize) -> String {
        let is_quoted = self.margin.contains('>');
        let lines = text[self.start..end].lines().map(|line| {
            let margin = line.bytes().take(self.margin.len());
            let margin = margin.take_while(|c| b" \t".contains(c) || (is_quoted && *c == b'>'));
            format!("{}\n", &line[margin.count()..])
        });
        lines.collect()
    }
}
