//! The parser and its edits, through the library.

mod readmes;

use std::path::Path;

use breakme::{Document, Format, Splice};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn commands(name: &str, text: &str) -> Vec<(usize, String)> {
    let document = Document::parse(text, Format::of(name, text)).unwrap();
    document
        .commands()
        .iter()
        .map(|command| (command.line(), command.text().to_owned()))
        .collect()
}

#[track_caller]
fn assert_commands(name: &str, text: &str, expected: &[(usize, &str)]) {
    let expected: Vec<_> = expected
        .iter()
        .map(|(line, text)| (*line, text.to_string()))
        .collect();
    assert_eq!(commands(name, text), expected, "{text}");
    assert_eq!(
        commands(name, &text.replace('\n', "\r\n")),
        expected,
        "with CRLF: {text}"
    );
}

#[test]
fn the_cases_give_their_answers() {
    let cases: Vec<_> =
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases"))
            .unwrap()
            .collect();
    assert!(cases.len() >= 48);
    for case in cases {
        let folder = case.unwrap().path();
        let name = ["md", "mdx", "rst", "txt", "adoc", "org"]
            .map(|extension| format!("README.{extension}"))
            .into_iter()
            .find(|name| folder.join(name).exists())
            .unwrap();
        let answer: serde_json::Value =
            serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
        let expected = answer["commands"].as_array().unwrap().iter();
        let expected: Vec<_> = expected
            .map(|command| {
                (
                    command["line"].as_u64().unwrap() as usize,
                    command["text"].as_str().unwrap(),
                )
            })
            .collect();
        assert_commands(
            &name,
            &std::fs::read_to_string(folder.join(&name))
                .unwrap()
                .replace('\r', ""),
            &expected,
        );
    }
}

#[test]
fn markdown_in_its_rarer_forms() {
    for (text, expected) in [
        (
            "> ```sh\n> pip install \\\n>   tox\n> ```\n",
            &[(2, "pip install \\\n  tox")][..],
        ),
        (
            "~~~ {.bash name=x}\nmytool init\n~~~\n",
            &[(2, "mytool init")],
        ),
        (
            "```python\npip install tox\n```\n",
            &[(2, "pip install tox")],
        ),
        (
            "```sh\nfor f in a b; do\n  make $f\ndone\nls\n```\n",
            &[(2, "for f in a b; do\n  make $f\ndone"), (5, "ls")],
        ),
        (
            "```sh\npython -c \"\nimport a\n\"\n```\n",
            &[(2, "python -c \"\nimport a\n\"")],
        ),
        (
            "```sh\nmake &&\n  make check\n```\n",
            &[(2, "make &&\n  make check")],
        ),
        (
            "```console\n$ pip install \\\n> tox\nok\n```\n",
            &[(2, "pip install \\\ntox")],
        ),
        (
            "```console\n$ cat install.sh\npip install .\n```\n",
            &[(2, "cat install.sh")],
        ),
        (
            "```console\n# apt-get install git\nDone\n```\n",
            &[(2, "apt-get install git")],
        ),
        (
            "```\nme@box:~/x$ make\n[me@box x]$ make check\n% ls\n```\n",
            &[(2, "make"), (3, "make check"), (4, "ls")],
        ),
        (
            "```sh\nsource v/bin/activate\nv\\Scripts\\activate  # Windows\n```\n",
            &[(2, "source v/bin/activate")],
        ),
        (
            "1. Do:\n\n    pip install .\n\n2. Then:\n    $ pytest\n",
            &[(3, "pip install ."), (6, "pytest")],
        ),
        (
            "=== \"pip\"\n\n    ```sh\n    mytool init\n    ```\n",
            &[(4, "mytool init")],
        ),
        (
            "Run:\n\n```\nmytool init\n```\nOutput:\n\n```\ngcc -c a.c\n```\n",
            &[(4, "mytool init")],
        ),
        (
            "```sh\npytest\ncollected 3 items\ntests/a.py ... [100%]\n```\n",
            &[(2, "pytest")],
        ),
        (
            "Never run `sudo pip install .`; test with `tox`.\n",
            &[(1, "tox")],
        ),
        (
            "```sh\ncat > a <<E\n$ x\nE\n```\n",
            &[(2, "cat > a <<E\n$ x\nE")],
        ),
        ("```\npy -m venv v\npip install -r win.txt\n```\n", &[]),
        (
            "Activate it (on Windows use another script):\n\n    . v/bin/activate\n",
            &[(3, ". v/bin/activate")],
        ),
        ("On Windows:\n\n    pip install pywin32\n", &[]),
        (
            "<details>\n<summary>More</summary>\n```sh\nmake\n```\n</details>\n",
            &[(4, "make")],
        ),
        (
            "<div>\n<pre>\nmake\n\nmake check\n</pre>\n</div>\n",
            &[(3, "make"), (5, "make check")],
        ),
        ("<!--\n<pre>make</pre>\n-->\n", &[]),
        (
            "Then run `make`, not `pip`. Or `pip install\ntox`.\n",
            &[(1, "make"), (1, "pip install tox")],
        ),
        ("```\npython 3.9\ncmake >= 3.10\n```\n", &[]),
    ] {
        assert_commands("README.md", text, expected);
    }
}

#[test]
fn restructured_text_in_its_rarer_forms() {
    for (text, expected) in [
        (
            "1. Build::\n\n     make\n\n   Then make sure it is there.\n",
            &[(3, "make")][..],
        ),
        (
            ".. note::\n\n   Like so:\n\n   .. code:: sh\n\n      mytool init\n",
            &[(7, "mytool init")],
        ),
        (
            ".. prompt:: bash $\n\n   mytool init\n",
            &[(3, "mytool init")],
        ),
        (
            "Run::\n\n$ make\n$ make check\n",
            &[(3, "make"), (4, "make check")],
        ),
        (
            ".. highlight:: bash\n\nSo::\n\n  mytool init\n",
            &[(5, "mytool init")],
        ),
        ("Run this:\n\n    pip install .\n", &[(3, "pip install .")]),
        ("..\n   pip install commented-out\n", &[]),
        (
            "Create a\nconda environment, and run::\n\n\tmake\n",
            &[(4, "make")],
        ),
        ("Work in the\nsource checkout as follows:\n", &[]),
    ] {
        assert_commands("README.rst", text, expected);
    }
}

#[test]
fn plain_text_asciidoc_and_org() {
    let text = "NEEDS\n\n  gcc\n  cmake\n\nmake is needed.\n\n1. ./configure\n2. make all\n\nType \"make install\" as root.\n";
    assert_commands(
        "INSTALL",
        text,
        &[(8, "./configure"), (9, "make all"), (11, "make install")],
    );
    assert_commands(
        "README.adoc",
        "= Tool\n\n[source,bash]\n----\nmytool init\n----\n\n[source,python]\n----\nimport a\n----\n",
        &[(5, "mytool init")],
    );
    assert_commands(
        "README.org",
        "* Tool\n#+BEGIN_SRC sh\n  mytool init\n#+END_SRC\n",
        &[(3, "mytool init")],
    );
}

#[test]
fn an_edit_changes_only_what_differs() {
    let text = "> ```sh\r\n> $ pip install \\\r\n>     -e . # é\r\n> ```\r\n";
    let document = Document::parse(text, Format::Markdown).unwrap();
    let splice = document.replace(&document.commands()[0], "pip install \\\n    -r .");
    assert_eq!((splice.old.as_str(), splice.new.as_str()), ("e", "r"));
    assert_eq!(
        Splice::apply(&[splice], text).unwrap(),
        text.replace("-e", "-r")
    );
}

#[test]
fn an_edit_reads_back_in_any_markup() {
    let (piped, continued) = ("cat b | sort | uniq", "pip install \\\n  tox");
    for (name, text, new) in [
        ("a.md", "| a |\n|---|\n| `cat a \\| sort` |\n", piped),
        ("a.md", "| a |\n|---|\n| `cat a \\| sort` |\n", "cat a b"),
        (
            "a.md",
            "!!! note\n    === \"a\"\n        ```sh\n        make\n        ```\n",
            continued,
        ),
        ("a.md", ":::{code} sh\n:name: a\nmake\n:::\n", continued),
        ("a.md", "> Run:\n>     make\n", continued),
        ("a.org", "Run:\n\n: make\n", continued),
        ("a.adoc", "[source,sh]\n----\nmake <1>\n----\n", continued),
    ] {
        let document = Document::parse(text, Format::of(name, text)).unwrap();
        let command = &document.commands()[0];
        let edited = Splice::apply(&[document.replace(command, new)], text).unwrap();
        assert_commands(name, &edited, &[(command.line(), new)]);
    }
}

#[test]
fn documents_past_the_limits_are_refused() {
    let refusal = |text: String| {
        Document::parse(text, Format::Markdown)
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(">".repeat(101) + " a").contains("nest more than 100"));
    assert!(refusal("a".repeat((8 << 20) + 1)).contains("8 MiB"));
}

#[test]
#[ignore = "needs BREAKME_DOCUMENTS, a folder with the EnConda-Bench release"]
fn thousands_of_real_documents_parse() {
    let documents = readmes::below(std::env::var("BREAKME_DOCUMENTS").unwrap().as_ref());
    assert!(documents.len() >= 4201);
    let mut with_commands = 0;
    for (path, text) in &documents {
        let commands = Document::parse(text.as_str(), Format::of(path, text))
            .unwrap()
            .commands();
        let first_word = |command: &breakme::Command| {
            command
                .text()
                .split([' ', '\t', '\n', '&', '<', '>', '"'])
                .next()
                .unwrap()
                .to_owned()
        };
        assert!(
            commands
                .iter()
                .all(|command| text[command.span()].starts_with(&first_word(command))),
            "{path}"
        );
        with_commands += usize::from(!commands.is_empty());
    }
    // About one in eight has no command at all, and leaves set-up to a manual.
    assert!(
        with_commands * 100 >= documents.len() * 85,
        "{with_commands}"
    );
}

fn documents() -> impl Strategy<Value = (String, Format)> {
    let fragments = [
        "```",
        "```sh",
        "~~~",
        "    ",
        "\t",
        "> ",
        "- ",
        "1. ",
        "$ ",
        "# ",
        "(v) $ ",
        "pip install é",
        "make",
        "cd 日本",
        "./a -b",
        " \\",
        " &&",
        "\"",
        "'",
        "`",
        "``",
        "<<EOF",
        "EOF",
        "<pre>",
        "</pre>",
        "<code>",
        "</code>",
        "&amp;",
        "<you>",
        "::",
        "..",
        ".. code:: sh",
        "====",
        "----",
        "for a in b; do",
        "done",
        "{",
        "(",
        "\u{a0}",
        "\u{1f980}",
        "\r",
        "\0",
        "run ",
        "\n=== \"é\"\n    ",
        "!!! note ",
        "\n:::{code} sh\n",
        ":::",
        "```{tab} a",
        "/// tab | a",
        "<Tab>",
        "</Tab>",
        "<!--",
        "-->",
        "\n|a|\n|-|\n|",
        "\\|",
        "[source]",
        " <1>",
        ": ",
        "➜  ",
        "＄",
        "\n",
        "\n",
        "\n",
        "\n",
        "\n\n",
        "\n\n",
    ];
    let formats = prop::sample::select(vec![Format::Markdown, Format::Rst, Format::Text]);
    (
        prop::collection::vec(prop::sample::select(fragments.to_vec()), 0..60),
        any::<bool>(),
        formats,
    )
        .prop_map(|(parts, crlf, format)| {
            (
                if crlf {
                    parts.concat().replace('\n', "\r\n")
                } else {
                    parts.concat()
                },
                format,
            )
        })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn spans_fall_on_the_text_they_report((text, format) in documents()) {
        let mut end = 0;
        for command in Document::parse(text.as_str(), format).unwrap().commands() {
            prop_assert!(!command.text().is_empty() && command.span().start >= end);
            end = command.span().end;
            prop_assert_eq!(command.parts().map(|(part, _)| part).collect::<String>(), command.text());
            for (part, range) in command.parts() {
                prop_assert!(part == &text[range.clone()] || part.trim().is_empty() || text[range].starts_with('&'));
            }
            let ending = if text.contains('\n') { '\n' } else { '\r' };
            // A line between two NULs begins another file, whose lines count from 1.
            if command.file().is_none() {
                prop_assert_eq!(command.line(), text[..command.span().start].matches(ending).count() + 1);
            }
        }
    }

    #[test]
    fn edits_stay_in_their_spans_and_undo_exactly((text, format) in documents(), new in "[a-zé日 \n-]{0,12}") {
        let document = Document::parse(text.as_str(), format).unwrap();
        let commands = document.commands();
        let splices: Vec<Splice> = commands.iter().map(|command| document.replace(command, &new)).collect();
        for (splice, command) in splices.iter().zip(&commands) {
            prop_assert!(splice.start >= command.span().start && splice.start + splice.old.len() <= command.span().end);
        }
        prop_assert_eq!(Splice::undo(&splices, &Splice::apply(&splices, &text).unwrap()), Some(text));
    }
}

#[test]
fn a_fence_right_below_a_summary_keeps_its_blank_lines_and_what_follows() {
    let readme = "<details>\r\n<summary>From source</summary>\r\n```sh\r\ncd kelp\r\n\r\nmake\r\n```\r\n</details>\r\n\r\nThen:\r\n\r\n```sh\r\nmake install\r\n```\r\n";
    let commands = Document::parse(readme, Format::Markdown)
        .unwrap()
        .commands();
    assert_eq!(
        Vec::from_iter(
            commands
                .iter()
                .map(|command| (command.text(), command.line()))
        ),
        [("cd kelp", 4), ("make", 6), ("make install", 13)]
    );
}
