//! Counting tokens, as a server states them or by estimate. No I/O.

use serde::{Deserialize, Serialize};
use serde_json::Value;

const BYTES_PER_TOKEN: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tokens {
    pub input: u64,
    pub output: u64,
}

impl Tokens {
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }

    pub fn add(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
    }

    /// For servers that report no usage.
    pub(super) fn estimate(request: &Value, reply_bytes: usize) -> Self {
        Self {
            input: (request.to_string().len() / BYTES_PER_TOKEN) as u64,
            output: (reply_bytes / BYTES_PER_TOKEN) as u64,
        }
    }

    /// From the `usage` of any of the APIs. Reasoning is output, and cached tokens are input.
    pub(super) fn stated(usage: &Value) -> Option<Self> {
        let figure = |name: &str| usage[name].as_u64();
        let parts = [
            "input_tokens",
            "cache_creation_input_tokens",
            "cache_read_input_tokens",
        ];
        let sum = parts
            .into_iter()
            .filter_map(figure)
            .reduce(u64::saturating_add);
        // A gateway may give two APIs' fields, and `prompt_tokens` has the cached ones in it.
        let input = figure("prompt_tokens").or(sum)?;
        let output = figure("completion_tokens").or(figure("output_tokens"));
        // Some servers have the reasoning in the total alone.
        let rest = figure("total_tokens").map(|total| total.saturating_sub(input));
        Some(Self {
            input,
            output: output.max(rest).unwrap_or(0),
        })
    }

    /// Whether the server has silently cut these chat messages to fit its context, as Ollama does.
    /// It then counts about a power of two, which is too few for the text.
    pub(super) fn shows_cut_prompt(self, request: &Value) -> bool {
        const SMALLEST_CONTEXT: u64 = 1024;
        const SLACK: u64 = 8;
        let is_context_size = self.input >= SMALLEST_CONTEXT
            && (self.input - SLACK..=self.input.saturating_add(SLACK)).any(u64::is_power_of_two);
        let messages = request["messages"].as_array().into_iter().flatten();
        let bytes = messages
            .filter_map(|message| message["content"].as_str())
            .map(str::len);
        is_context_size && (bytes.sum::<usize>() / (BYTES_PER_TOKEN + 1)) as u64 > self.input
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn cached_and_reasoning_tokens_are_counted_once() {
        for usage in [
            json!({"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5}),
            json!({"prompt_tokens": 100, "cache_read_input_tokens": 90, "completion_tokens": 5}),
            json!({"prompt_tokens": 100, "completion_tokens": 2, "total_tokens": 105}),
            json!({"input_tokens": 100, "input_tokens_details": {"cached_tokens": 90},
                "output_tokens": 5, "output_tokens_details": {"reasoning_tokens": 3}, "total_tokens": 105}),
        ] {
            assert_eq!(
                Tokens::stated(&usage),
                Some(Tokens {
                    input: 100,
                    output: 5
                }),
                "{usage}"
            );
        }
    }

    #[test]
    fn a_prompt_is_cut_if_a_long_text_counts_as_a_whole_or_half_context() {
        let is_cut = |bytes: usize, input| {
            let request = json!({"messages": [{"content": "a".repeat(bytes)}]});
            Tokens { input, output: 0 }.shows_cut_prompt(&request)
        };
        assert!(is_cut(30_000, 4096) && is_cut(17_000, 2050));
        assert!(!is_cut(16_000, 4096) && !is_cut(30_000, 3000) && !is_cut(30_000, 128));
    }
}
