//! Archives that try to leave their folder, or to fill the disk or the memory.

use std::io::{Cursor, Write};

use tar::EntryType::{self, Link, Regular, Symlink};
use zip::write::SimpleFileOptions;

use super::limits::capped;
use crate::harness::Place;

/// A path, its kind, and a link's target. The builder's own checks are passed by.
type Entry<'a> = (&'a str, EntryType, &'a str);

fn header(path: &str, kind: EntryType, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    header.set_entry_type(kind);
    header.set_mode(0o644);
    header.set_size(size);
    header.set_cksum();
    header
}

fn tar_of(entries: &[Entry<'_>]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, kind, target) in entries {
        for (kind, name) in [
            (EntryType::GNULongName, path),
            (EntryType::GNULongLink, target),
        ] {
            let long = header("long", kind, name.len() as u64);
            if !name.is_empty() {
                builder.append(&long, name.as_bytes()).unwrap();
            }
        }
        builder.append(&header("short", *kind, 0), &[][..]).unwrap();
    }
    builder.into_inner().unwrap()
}

fn zip_of(entries: &[Entry<'_>]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, kind, target) in entries {
        match kind {
            Regular => zip.start_file(path, SimpleFileOptions::default()),
            _ => zip.add_symlink(path, target, SimpleFileOptions::default()),
        }
        .unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[track_caller]
fn add(place: &Place, archive: Vec<u8>, code: i32, says: &str) {
    place.write("archive", archive);
    capped(place, "add archive --dry-run").assert(code, says);
}

#[test]
fn no_entry_is_written_or_read_outside() {
    let place = Place::without_engine();
    place.write("mine/README.md", "    make\n");
    let [mine, readme, planted] = ["mine", "mine/README.md", "mine/planted"]
        .map(|name| place.path(name).display().to_string());
    let cases: [&[Entry<'_>]; 7] = [
        &[("../../../mine/planted", Regular, "")],
        &[("a\\..\\..\\..\\..\\mine\\planted", Regular, "")],
        &[(&planted, Regular, "")],
        &[("a", Symlink, &mine), ("a/planted", Regular, "")],
        &[
            ("a", Symlink, "../../../mine"),
            ("a/b/planted", Regular, ""),
        ],
        &[
            ("README.md", Symlink, &readme),
            ("./README.md", Regular, ""),
        ],
        &[("README.md", Link, &readme), ("Makefile", Regular, "")],
    ];
    for entries in cases {
        for archive in [tar_of(entries), zip_of(entries)] {
            place.write("archive", archive);
            let outcome = place.run(&["add", "archive", "--dry-run"]);
            assert!(matches!(outcome.code, 1 | 2), "{entries:?}: {outcome:?}");
            assert_eq!(place.shell("ls mine; cat mine/*"), "README.md\n    make");
        }
    }
    for archive in [tar_of(cases[0]), zip_of(cases[0])] {
        add(&place, archive, 2, "leads out of its folder");
    }
}

#[test]
fn folders_nest_to_the_limit() {
    let place = Place::without_engine();
    for (depth, code, says) in [(100, 1, "no-document"), (101, 2, "more than 100 deep")] {
        let path = vec!["a"; depth].join("/");
        let entries = [(path.as_str(), Regular, "")];
        add(&place, tar_of(&entries), code, says);
        add(&place, zip_of(&entries), code, says);
    }
}

#[test]
fn a_bomb_is_refused_before_it_is_unpacked() {
    let place = Place::without_engine();
    let huge = header("huge", Regular, (2 << 30) + 1);
    add(&place, huge.as_bytes().to_vec(), 2, "2 GiB");
    let name = header("long", EntryType::GNULongName, 8 << 30);
    let archive = [&name.as_bytes()[..], &vec![b'a'; 1 << 20]].concat();
    add(&place, archive, 2, "a header is over the limit of 1 MiB");

    // A streamed zip file has its sizes only in the directory at its end, which may also lie.
    let mut zip = zip::ZipWriter::new_stream(Vec::new());
    zip.start_file("zeros", SimpleFileOptions::default())
        .unwrap();
    zip.write_all(&[0; 100_000]).unwrap();
    let honest = zip.finish().unwrap().into_inner();
    let size_at = 24
        + honest
            .windows(4)
            .rposition(|mark| mark == b"PK\x01\x02")
            .unwrap();
    for (size, says) in [(3_u32 << 30, "2 GiB"), (10, "not a readable")] {
        let mut archive = honest.clone();
        archive[size_at..size_at + 4].copy_from_slice(&size.to_le_bytes());
        add(&place, archive, 2, says);
    }
}

#[test]
#[ignore = "writes 2 GiB and 200,000 files; `make test-limits` runs it"]
fn a_source_may_be_as_large_as_stated() {
    let place = Place::without_engine();
    for (more, code, says) in [(0, 1, "no-document"), (1, 2, "200000 files or 2 GiB")] {
        let names = Vec::from_iter((0..200_000 + more).map(|number| number.to_string()));
        let entries = Vec::from_iter(names.iter().map(|name| (name.as_str(), Regular, "")));
        add(&place, tar_of(&entries), code, says);
        place.shell(&format!(
            "rm -r cache; truncate -s {} zeros; tar -c zeros | gzip -1 >zeros.tgz",
            (2_usize << 30) + more
        ));
        capped(&place, "add zeros.tgz --dry-run").assert(code, says);
    }
    for (dictionary, code, says) in [("192MiB", 1, "no-document"), ("256MiB", 2, "memory limit")] {
        place.shell(&format!(
            "touch a; tar -c a | xz --lzma2=dict={dictionary},mf=hc3 >a.txz"
        ));
        capped(&place, "add a.txz --dry-run").assert(code, says);
    }
}
