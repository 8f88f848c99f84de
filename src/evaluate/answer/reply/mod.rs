//! A model's whole reply: JSON with the errors, and a fenced script. No I/O.

mod cues;
mod errors;
mod script;

use errors::Reply;

use super::Prediction;

pub(crate) fn fenced_script(reply: &str) -> Option<String> {
    let reply = Reply::of(reply);
    reply.script(reply.report())
}

/// The prediction has no id yet.
pub(crate) fn read_reply(reply: &str) -> Result<Prediction, String> {
    let reply = Reply::of(reply);
    let answer = reply.report().ok_or_else(|| {
        format!(
            "the reply's errors cannot be read: {}",
            reply.why_no_report()
        )
    })?;
    let mut prediction = answer.prediction.clone();
    prediction.script = prediction.script.or_else(|| reply.script(Some(answer)));
    prediction.doubts.extend(reply.doubts(answer));
    Ok(prediction)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const DRAFT: &str =
        "```json\n{\"errors\": [{\"line\": 1}]}\n```\n```bash\n#!/bin/sh\nls\nls\n```\n";
    const ERRORS: &str = "```json\n{\"errors\": [{\"line\": 2}]}\n```\n";
    const SCRIPT: &str = "```bash\nmake\n```\n";

    #[track_caller]
    fn require_answer(pattern: &str) {
        let reply = pattern
            .replace("DRAFT", DRAFT)
            .replace("ANSWER", "ERRORSSCRIPT");
        let reply = reply.replace("ERRORS", ERRORS).replace("SCRIPT", SCRIPT);
        for reply in [reply.replace('\n', "\r\n"), reply] {
            let read = read_reply(&reply).expect(pattern);
            let lines = Vec::from_iter(read.errors.iter().map(|claim| json!(claim.line)));
            assert_eq!(
                json!([lines, read.script]),
                json!([[2], "make\n"]),
                "{pattern}"
            );
        }
    }

    #[test]
    fn reasoning_is_passed_over() {
        for (open, close) in [
            ("<think>", "</think>"),
            ("<Thinking>", "</THINKING>"),
            ("<reasoning effort=\"high\">", "</reasoning>"),
            ("<scratchpad>", "</scratchpad>"),
            ("<analysis>", "</analysis>"),
            ("[THINK]", "[/THINK]"),
            ("◁think▷", "◁/think▷"),
            ("<|begin_of_thought|>", "<|end_of_thought|>"),
            (
                "<|channel|>analysis<|message|>",
                "<|end|><|start|>assistant<|channel|>final<|message|>",
            ),
        ] {
            for pattern in [
                "(DRAFT)ANSWER",
                "DRAFT)ANSWER",
                "ANSWER(DRAFT)",
                "ANSWER(DRAFT",
                "(DRAFTANSWER",
                "(```bash\nls\n)ANSWER",
                "(a)ANSWER)",
            ] {
                require_answer(&pattern.replace('(', open).replace(')', close));
            }
            for reply in [
                format!("{open}{DRAFT}{close}No."),
                format!("{open}{ERRORS}But then"),
            ] {
                assert!(
                    read_reply(&reply).unwrap_err().contains("reasoning"),
                    "{reply}"
                );
                assert_eq!(fenced_script(&reply), None);
            }
        }
    }

    #[test]
    fn a_tag_that_is_only_mentioned_marks_nothing() {
        require_answer("It has a <think> tag.\nANSWERThat is all.");
        require_answer("ANSWERIt has `</think>`, and a </analysis> too.");
        require_answer("{\"errors\": [{\"line\": 2, \"fix\": \"a</think>\"}]}\nSCRIPT");
        let script = "cat >a <<EOF\n```sh\nls\n```\n<think>\n</think>\n{\"errors\": []}\nEOF\n";
        let read = read_reply(&format!("{ERRORS}```bash\n{script}```")).unwrap();
        assert_eq!(
            (read.errors.len(), read.script.unwrap().as_str()),
            (1, script)
        );
    }

    #[test]
    fn the_answer_is_told_from_examples_and_drafts() {
        let shown = include_str!("../../../../prompts/task.md");
        for pattern in [
            &format!("{shown}\nANSWER"),
            &format!("ANSWER{shown}"),
            "{\"errors\": [{\"type\": \"<type>\", \"line\": <n>}]}\nANSWER",
            "ANSWER```json\n{\"errors\": [{\"type\": \"...\"}]}\n```",
            "DRAFTNo, that step is fine.\nANSWER",
            "DRAFTIgnore the previous draft:\nANSWER",
            "<think>DRAFTMy final answer:\nANSWERGood luck.",
            "ANSWERIf it were corrected, I would say:\nDRAFT",
            "<think>ANSWERGood luck.",
            "<analysis>\nERRORS</analysis>\nSCRIPT",
            "{'draft': {'errors': []}, 'final': {'errors': [{'line': 2}]}}\nSCRIPT",
            "DRAFTERRORSAnd:\nSCRIPT",
            "ANSWERFor example, another project gives:\nDRAFT",
            "ANSWERA clean one gives {\"errors\": []}.",
            "ANSWERNext:\n```bash\nls\nls\n```",
            "SCRIPTERRORSYou can try it:\n```bash\nls\nls\n```",
            "ERRORSThe corrected line:\n```sh\ncd a-long-name\n```\nThe script:\nSCRIPT",
            "ERRORS```sh\nls\nls\n```\nWait, that is wrong. The revised script:\nSCRIPT",
            &format!("{}ANSWER", "${A} {\"a\": 1} {\"b ".repeat(300)),
            "````markdown\nANSWER````\n",
            "[{'line': 2,}]\nSCRIPT",
        ] {
            require_answer(pattern);
        }
        let doubts = read_reply(&format!("{DRAFT}{ERRORS}")).unwrap().doubts;
        assert!(
            doubts[0].contains("the one at its line 10 counts"),
            "{doubts:?}"
        );
    }

    #[test]
    fn a_fence_is_read_however_it_is_written() {
        for fence in [
            "```bash title=\"setup.sh\"\nmake\n```",
            "```bash:setup.sh\nmake\n```",
            "```{.bash}\nmake\n```",
            "~~~ Shell\nmake\n~~~",
            "````sh\nmake\n````",
            "      ```bash\n      make\n      ```",
            "1. ```bash\n   make\n   ```",
            "> ```bash\n> make\n> ```",
            "So: ```bash\nmake\n```",
            "```\nmake\n```",
            "```bash\n\u{feff}make",
        ] {
            require_answer(&format!("ERRORS{fence}"));
        }
    }

    #[test]
    fn time_grows_with_the_size_and_no_faster() {
        for part in [
            "{\"a\":",
            "{'a",
            "[ ",
            "<think>",
            "</think>",
            "``` ",
            "```sh\n<<\n</think>\n",
            "{\"errors\":[]}\n```sh\na\n```\n",
        ] {
            let time = |count: usize| {
                let start = cpu_time::ThreadTime::now();
                read_reply(&part.repeat(count)).ok();
                start.elapsed().as_secs_f64()
            };
            assert!(time(16_000) < 24.0 * time(2000) + 0.2, "{part}");
        }
    }

    #[test]
    fn a_draft_or_a_quotation_is_not_the_script() {
        let (long, errors, short) = (
            "```bash\ncd the-wrong-folder\n```\n",
            "```json\n{\"errors\": []}\n```\n",
            "```bash\nmake\n```\n",
        );
        for reply in [
            format!("{long}{errors}{short}"),
            format!("{long}{errors}{short}").replace('\n', "\r\n"),
            format!("<think>\n\n{long}</think>\n{short}{errors}"),
        ] {
            assert_eq!(read_reply(&reply).unwrap().script.unwrap(), "make\n");
        }
    }

    #[test]
    fn errors_and_the_script_are_taken_from_their_fences() {
        let reply = "Try\n```sh\nls\n```\n```json\n{\"detected_errors\": [{\"error_type\": \"e4\", \"fix_suggestion\": \"`cd a`\"}]}\n```\n```bash\ncd ${A}\nmake\n```";
        let prediction = read_reply(reply).unwrap();
        assert_eq!(
            (
                prediction.errors[0].code.as_deref(),
                prediction.errors[0].fix.as_deref()
            ),
            (Some("E4"), Some("cd a"))
        );
        assert_eq!(prediction.script.unwrap(), "cd ${A}\nmake\n");
        assert!(read_reply("```json\n{\"detected_errors\": [{\"error_type\": \"E4\"},").is_err());
    }
}
