//! Kills, a lost engine, a full disk and other faults, after which nothing is lost.

use std::process::{Child, Command};
use std::sync::atomic::Ordering;
use std::thread::sleep;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::engine_proxy::EngineProxy;
use crate::harness::{Outcome, Place, docker, place_with_docker, skip, wait_for};
use crate::ordeal::{Ordeal, Task};

fn ordeals() -> impl Iterator<Item = Ordeal> {
    [Task::Generate, Task::Run]
        .into_iter()
        .filter_map(Ordeal::new)
}

#[track_caller]
fn ended(child: Child) -> Outcome {
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    assert!(!outcome.stderr.contains("panicked"), "{}", outcome.stderr);
    outcome
}

/// Starts the command, and returns when a container of it is there.
fn under_way(ordeal: &Ordeal) -> Child {
    let child = ordeal.start("out", &[]);
    wait_for(|| ordeal.place.containers().pop());
    child
}

/// Each try goes on from the last, so the moments fall all over the work. Every fifth is at the very start.
fn kill_at_twenty_moments(task: Task) {
    let Some(ordeal) = Ordeal::new(task) else {
        return;
    };
    let (mut moments, mut kills) = (ChaCha8Rng::seed_from_u64(9), 0);
    while kills < 20 {
        let mut child = ordeal.start("out", &[]);
        sleep(Duration::from_millis(
            moments.random_range(0..if kills % 5 == 0 { 150 } else { 2500 }),
        ));
        child.kill().unwrap();
        let outcome = ended(child);
        if outcome.code == -1 {
            kills += 1;
        } else {
            outcome.assert(0, "");
        }
        if outcome.code == 0 || kills % 10 == 0 {
            ordeal.finish("out");
            ordeal.forget();
        }
    }
    assert_eq!(ordeal.place.shell("find cache/processes-v1 -name lock"), "");
}

#[test]
fn generate_survives_twenty_kills() {
    kill_at_twenty_moments(Task::Generate);
}

#[test]
fn run_survives_twenty_kills() {
    kill_at_twenty_moments(Task::Run);
}

#[test]
fn a_container_that_outlives_a_kill_goes_with_the_next_command() {
    let place = place_with_docker!();
    place.project(
        "stuck",
        &["kill -STOP $(cat /proc/1/task/1/children); sleep 600"],
        "false",
        "",
    );
    let mut child = place
        .command(&["generate", "stuck.toml", "--out=d"])
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let id = wait_for(|| {
        place
            .containers()
            .into_iter()
            .find(|id| docker(&["top", id]).stdout.contains("sleep 600"))
    });
    Outcome::of(&mut place.command(&["doctor"])).assert(0, "");
    assert!(place.containers().contains(&id), "its process is alive");
    child.kill().and_then(|()| child.wait()).unwrap();
    sleep(Duration::from_secs(1));
    assert!(place.containers().contains(&id));
    place.run(&["doctor"]).assert(0, "");
}

#[test]
fn ctrl_c_loses_nothing() {
    for ordeal in ordeals() {
        let child = under_way(&ordeal);
        Command::new("kill")
            .args(["-INT", &child.id().to_string()])
            .status()
            .unwrap();
        ended(child).assert(130, "interrupted");
        assert_eq!(ordeal.place.containers(), [""; 0]);
        ordeal.finish("out");
    }
}

#[test]
fn an_engine_that_goes_away_proves_nothing_and_loses_nothing() {
    for mut ordeal in ordeals() {
        let proxy = EngineProxy::start(&mut ordeal.place);
        let child = under_way(&ordeal);
        proxy.unplug();
        ended(child).assert(3, "engine");
        ended(ordeal.start("out", &[])).assert(3, "no Docker engine answers");
        proxy.plug_in();
        let (mut child, mut moments) = (ordeal.start("out", &[]), ChaCha8Rng::seed_from_u64(9));
        for blip in 0..12 {
            sleep(Duration::from_millis(moments.random_range(100..900)));
            proxy.drop_latest([1, 2, usize::MAX][blip % 3]);
            if child.try_wait().unwrap().is_some() {
                break;
            }
        }
        let outcome = ended(child);
        assert!(matches!(outcome.code, 0 | 3), "{outcome:?}");
        ordeal.finish("out");
    }
}

#[test]
fn a_shell_that_the_engine_let_go_of_has_not_failed() {
    let mut place = place_with_docker!();
    let proxy = EngineProxy::start(&mut place);
    place.project("slow", &["sleep 2", "touch made"], "test -e made", "");
    let mut command = place.command(&[
        "generate",
        "slow.toml",
        "--out=d",
        "--snapshot-mb=0",
        "--errors=0",
    ]);
    let child = command
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    wait_for(|| {
        place
            .containers()
            .into_iter()
            .find(|id| docker(&["top", id]).stdout.contains("sleep 2"))
    });
    proxy.drop_latest(1);
    ended(child).assert(0, "");
}

/// A file system of 4 MB, mounted on a folder of the place.
struct SmallDisk<'a>(&'a Place, &'a str);

impl<'a> SmallDisk<'a> {
    fn mount(place: &'a Place, folder: &'a str) -> Option<Self> {
        place.shell(&format!("rm -rf {folder}; mkdir {folder}"));
        let mounted = Outcome::of(
            Command::new("mount")
                .args(["-t", "tmpfs", "-o", "size=4m", "tmpfs"])
                .arg(place.path(folder)),
        );
        if mounted.code != 0 {
            skip("the right to mount");
        }
        (mounted.code == 0).then(|| Self(place, folder))
    }

    fn leave_free(&self, pages: usize) {
        let filler = format!("{}/filler", self.1);
        self.0.shell(&format!(
            "cat /dev/zero >>{filler} || truncate --size=-{} {filler}",
            pages * 4096
        ));
    }
}

impl Drop for SmallDisk<'_> {
    fn drop(&mut self) {
        Command::new("umount")
            .arg(self.0.path(self.1))
            .status()
            .ok();
    }
}

#[test]
fn a_full_disk_is_trouble_and_loses_nothing() {
    for ordeal in ordeals() {
        for (folder, out) in [("cache", "out"), ("disk", "disk/out")] {
            let Some(disk) = SmallDisk::mount(&ordeal.place, folder) else {
                return;
            };
            // More room each time, so that the disk fills at one write after another.
            let mut refusals = 0;
            for pages in 0.. {
                disk.leave_free(pages);
                let outcome = ended(ordeal.start(out, &[]));
                if outcome.code == 0 {
                    break;
                }
                outcome.assert(3, "No space left on device");
                refusals += 1;
            }
            assert!(refusals >= 2, "{refusals}");
            ordeal.place.shell(&format!("rm {folder}/filler"));
            ordeal.finish(out);
        }
    }
}

#[test]
fn a_model_that_stalls_is_trouble_and_loses_nothing() {
    for ordeal in [Task::GenerateWithModel, Task::Run]
        .into_iter()
        .filter_map(Ordeal::new)
    {
        ordeal.model_stalls.store(true, Ordering::SeqCst);
        ended(ordeal.start("out", &["--model-timeout=1"])).assert(3, "");
        ordeal.model_stalls.store(false, Ordering::SeqCst);
        ordeal.finish("out");
    }
}

#[test]
fn two_processes_share_a_cache_but_not_a_folder() {
    for ordeal in ordeals() {
        let first = under_way(&ordeal);
        let (same, other) = (ordeal.start("out", &[]), ordeal.start("other", &[]));
        ended(same).assert(3, "another breakme is writing to out");
        ended(first).assert(0, "");
        ended(other).assert(0, "");
        ordeal.finish("out");
        ordeal.finish("other");
    }
}

#[test]
fn a_folder_that_holds_something_else_is_left_as_it_is() {
    for ordeal in ordeals() {
        let place = &ordeal.place;
        place.shell("mkdir notes marked linked; echo mine | tee notes/README.md marked/README.md file; touch marked/.breakme; ln -s ../file linked/.breakme");
        place.copy(
            if ordeal.task == Task::Run {
                "tests/stored/dataset-1"
            } else {
                "tests/stored/run-1"
            },
            "ours",
        );
        let contents = || {
            place.shell("find notes marked linked ours file -type f -exec sha256sum {} + | sort")
        };
        let before = contents();
        for out in ["notes", "marked", "linked", "ours", "file"] {
            ended(ordeal.start(out, &[])).assert(2, out);
        }
        assert_eq!(contents(), before);
    }
}

const FORK_BOMB: &str = "bomb() { bomb | bomb & }; bomb; read -t 2 <> <(:) || true";

#[test]
fn a_runaway_step_is_contained_and_named() {
    let place = place_with_docker!();
    place.project(
        "bomb",
        &[FORK_BOMB],
        "ls absent",
        "limits = { processes = 30, seconds = 200 }",
    );
    place
        .run(&["generate", "bomb.toml", "--out=bombed"])
        .assert(3, "process limit");
    place.project(
        "daemon",
        &["setsid nohup sleep 600 >/dev/null &", "touch made"],
        "test -e made",
        "",
    );
    place
        .run(&["generate", "daemon.toml", "--out=d", "--errors=0"])
        .assert(0, "its steps leave {\"sleep\"} running");
    assert_eq!(
        place.read_json("d/proofs/daemon.json")["recipe"]["fresh"]["left_running"][0],
        "sleep"
    );
}

#[test]
fn a_runaway_script_fails_its_attempt_and_names_the_limit() {
    let place = place_with_docker!();
    let limits = "limits = { processes = 30, memory_mb = 100, output_mb = 5, seconds = 200 }";
    place.project(
        "mill",
        &["mkdir out", "cd out", "touch made"],
        "ls out/made",
        limits,
    );
    place.generate_wrong_directory("mill", &[]);
    let id = place.read_lines("d/instances.jsonl")[0]["id"].take();
    let scripts = [
        FORK_BOMB,
        "python -c 'b\"x\" * 2**30'",
        "yes",
        "false || break",
        "setsid nohup sleep 600 &",
    ];
    let predictions = scripts.iter().zip(0..).map(|(script, repeat)| {
        format!(
            "{}\n",
            serde_json::json!({"id": id, "repeat": repeat, "script": script})
        )
    });
    place.write("p.jsonl", String::from_iter(predictions));
    place.shell("rm -r cache/runs-v1");
    let scores = place.run(&["score", "d", "p.jsonl", "--json"]).json();
    assert_eq!(
        (&scores["pass_at_1"], &scores["inconclusive"]),
        (&0.0.into(), &0.into())
    );
    let records = place.shell("cat cache/runs-v1/*");
    for named in [
        r#""detail":"processes""#,
        r#""detail":"memory""#,
        r#""detail":"output""#,
        r#""left_running":["sleep"]"#,
    ] {
        assert!(records.contains(named), "{named}: {records}");
    }
}
