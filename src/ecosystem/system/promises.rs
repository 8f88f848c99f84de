//! What a procedure has brought about besides its build: databases, installed programs, served pages.
//!
//! Each is found by looking at the state that the steps left, and is asked for in a way that does
//! not depend on how that state was reached.

use regex::regex;

use crate::ecosystem::interface::{FoundCheck, Interrupted, Probe, Service};
use crate::text::patterns::captures;
use crate::text::shell::quote;

const SECONDS: u32 = 30;
/// A few tables show that a schema is there.
const MOST_TABLES: usize = 6;
/// How much of a program's name the kernel keeps.
const PROCESS_NAME_LENGTH: usize = 15;
const MOST_DATABASES: usize = 2;
const LIST_SQLITE_FILES: &str = r"git ls-files --others | grep -Ev 'site-packages/|(^|/)\.(coverage|tox|mypy_cache)' | grep -E '\.(db|sqlite3?)$'";
/// Prints the first column of each row that the query `$2` gives in the file `$1`.
const SQLITE: &str = r#"python3 -Ic 'import sqlite3, sys; [print(row[0]) for row in sqlite3.connect(f"file:{sys.argv[1]}?mode=ro", uri=True).execute(sys.argv[2])]'"#;
const POSTGRESQL: &str = "sudo -u postgres psql -XAt";

/// In words for the task, and as a command.
pub(crate) struct FoundPromise {
    pub goal: String,
    pub check: FoundCheck,
}

/// What the steps are known to have started.
pub(crate) struct Running<'a> {
    pub services: &'a [&'static Service],
    /// The port and program of each of the project's own servers.
    pub servers: &'a [(u16, &'a str)],
    /// The paths of addresses on this machine that the documents give.
    pub paths: &'a [String],
    /// A step installed what was built.
    pub has_installed: bool,
    /// All that the steps ran.
    pub commands: &'a str,
}

struct Finder<'a> {
    probe: &'a mut dyn Probe,
    found: Vec<FoundPromise>,
}

impl Finder<'_> {
    async fn lines(&mut self, command: &str) -> Result<Vec<String>, Interrupted> {
        let (code, output) = self
            .probe
            .run(&format!("{{ {command}; }} 2>/dev/null"), SECONDS)
            .await?;
        let lines = output
            .lines()
            .filter(|line| code == 0 && !line.trim().is_empty());
        Ok(Vec::from_iter(lines.map(str::to_owned)))
    }

    /// Keeps the promise if `run` succeeds now.
    async fn keep(
        &mut self,
        goal: String,
        run: String,
        expect: Option<String>,
    ) -> Result<bool, Interrupted> {
        let (code, output) = self.probe.run(&run, SECONDS).await?;
        let holds = code == 0 && expect.as_ref().is_none_or(|text| output.contains(text));
        self.found.extend(holds.then_some(FoundPromise {
            goal,
            check: FoundCheck { run, expect },
        }));
        Ok(holds)
    }

    /// `client` takes a query as its last argument. False if the database has no tables.
    async fn tables(
        &mut self,
        what: &str,
        client: &str,
        listing: &str,
    ) -> Result<bool, Interrupted> {
        let mut tables = self.lines(&format!("{client} {}", quote(listing))).await?;
        tables.retain(|table| {
            regex!(r"^\w+$").is_match(table) && !regex!("^sqlite_|session|log").is_match(table)
        });
        let count = |table: &String| format!("select count(*) from \"{table}\"");
        let counts = Vec::from_iter(tables.iter().take(200).map(count)).join(" union all ");
        let counts = self.lines(&format!("{client} {}", quote(&counts))).await?;
        let mut tables = Vec::from_iter(
            tables
                .iter()
                .zip(counts)
                .map(|(table, count)| (count != "0", table)),
        );
        // What steps put in by hand has few rows, and is asked for before the bookkeeping.
        tables.sort_by_key(|(has_rows, table)| {
            (
                !has_rows,
                regex!("migration|version|permission|content_type").is_match(table),
            )
        });
        tables.truncate(MOST_TABLES);
        let Some((has_rows, _)) = tables.first().copied() else {
            return Ok(false);
        };
        let holds = |(has_rows, table): &(bool, &String)| {
            format!("({}) >= {}", count(table), u8::from(*has_rows))
        };
        let query = format!(
            "select 'complete' where {}",
            Vec::from_iter(tables.iter().map(holds)).join(" and ")
        );
        let rows = if has_rows {
            ", and the accounts and other rows that the instructions put in"
        } else {
            ""
        };
        let goal = format!("{what} has its tables{rows}.");
        self.keep(
            goal,
            format!("{client} {}", quote(&query)),
            Some("complete".to_owned()),
        )
        .await
    }

    async fn postgresql_databases(&mut self) -> Result<Vec<String>, Interrupted> {
        let listing = "select datname from pg_database where not datistemplate and datname <> 'postgres' order by 1";
        self.lines(&format!("{POSTGRESQL} -c {}", quote(listing)))
            .await
    }

    /// That it runs, with the databases that the steps' `commands` name and that nothing else asks for.
    async fn service(&mut self, service: &Service, commands: &str) -> Result<(), Interrupted> {
        let is_promised = |found: &[FoundPromise], words: &str| {
            found.iter().any(|promise| promise.goal.contains(words))
        };
        if service.package == "postgresql" {
            let is_named = |name: &&String| {
                commands
                    .split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
                    .any(|word| word == *name)
            };
            for name in self
                .postgresql_databases()
                .await?
                .iter()
                .filter(is_named)
                .take(MOST_DATABASES)
            {
                let what = format!("The PostgreSQL database `{name}`");
                if !is_promised(&self.found, &what) {
                    self.keep(
                        format!("{what} exists."),
                        format!("{POSTGRESQL} -d {} -c 'select 1'", quote(name)),
                        None,
                    )
                    .await?;
                }
            }
        }
        if !is_promised(&self.found, service.name) {
            self.keep(
                format!("{} is running.", service.name),
                service.ready.to_owned(),
                None,
            )
            .await?;
        }
        Ok(())
    }

    async fn server(
        &mut self,
        port: u16,
        program: &str,
        paths: &[String],
    ) -> Result<(), Interrupted> {
        let usual = ["/", "/admin/"].map(str::to_owned);
        for path in paths.iter().take(3).chain(&usual) {
            let run = format!(
                "curl -fsSL -m 20 {}",
                quote(&format!("http://localhost:{port}{path}"))
            );
            let (code, page) = self.probe.run(&run, SECONDS).await?;
            let (_, again) = self.probe.run(&run, SECONDS).await?;
            // Words of its own tell the project's page from any other server's.
            let signs = [
                regex!(r"(?is)<title>\s*([^<\n]{2,60}?)\s*</"),
                regex!(r#"("\w{3,30}"):"#),
                regex!(r"\A\s*([^\n]{2,40})"),
            ];
            let sign = signs
                .iter()
                .flat_map(|sign| captures(sign, &page))
                .find(|sign| again.contains(sign));
            if code == 0 && sign.is_some() {
                let goal = format!("The project's server answers at http://localhost:{port}{path}");
                return self.keep(goal, run, sign).await.map(drop);
            }
        }
        // Anything can listen, so the program has to be among those that run.
        let run = format!(": </dev/tcp/localhost/{port} && cat /proc/[0-9]*/comm");
        let name = String::from_iter(program.chars().take(PROCESS_NAME_LENGTH));
        let goal = format!(
            "The project's server takes connections on port {port}, and its process is `{program}`."
        );
        self.keep(goal, run, Some(name)).await.map(drop)
    }

    async fn installed(&mut self) -> Result<(), Interrupted> {
        let new = |folders: &str, kind: &str| {
            format!("find {folders} -maxdepth 2 -cnewer .git/HEAD {kind} -printf '%f\\n' | sort")
        };
        for program in self
            .lines(&new(
                "/usr/local/bin /usr/local/sbin",
                "-type f -executable",
            ))
            .await?
            .iter()
            .take(3)
        {
            for option in ["--version", "-V", "--help", "-h"] {
                let run = format!("timeout 10 {} {option} </dev/null", quote(program));
                let first = self.lines(&format!("{run} 2>&1")).await?.into_iter().next();
                let sign = first.and_then(|line| {
                    captures(regex!(r"^\s*([A-Za-z][\w .:-]{2,30})"), &line).pop()
                });
                if sign.is_some()
                    && self
                        .keep(
                            format!("The program `{program}` is installed, and starts."),
                            run,
                            sign,
                        )
                        .await?
                {
                    return Ok(());
                }
            }
        }
        if let Some(library) = self
            .lines(&new(
                "/usr/local/lib",
                r"\( -name 'lib*.so' -o -name 'lib*.a' \)",
            ))
            .await?
            .first()
        {
            let run = format!(
                "find /usr/local/lib /usr/lib -maxdepth 2 -name {} -exec nm -g {{}} + | grep -c ' T '",
                quote(library)
            );
            self.keep(format!("The library `{library}` is installed."), run, None)
                .await?;
        }
        Ok(())
    }
}

/// The tables of the databases that are there now. Tests leave tables of their own, so this is asked
/// before any has run. `probe` runs at the checkout's root.
pub(crate) async fn of_stored_data(
    probe: &mut dyn Probe,
) -> Result<Vec<FoundPromise>, Interrupted> {
    let mut finder = Finder {
        probe,
        found: Vec::new(),
    };
    for name in finder
        .postgresql_databases()
        .await?
        .iter()
        .take(MOST_DATABASES)
    {
        let listing = "select tablename from pg_tables where schemaname = 'public' order by 1";
        finder
            .tables(
                &format!("The PostgreSQL database `{name}`"),
                &format!("{POSTGRESQL} -d {} -c", quote(name)),
                listing,
            )
            .await?;
    }
    for file in finder
        .lines(LIST_SQLITE_FILES)
        .await?
        .iter()
        .take(MOST_DATABASES)
    {
        let listing = "select name from sqlite_master where type = 'table' order by 1";
        finder
            .tables(
                &format!("The database `{file}`"),
                &format!("{SQLITE} {}", quote(file)),
                listing,
            )
            .await?;
    }
    Ok(finder.found)
}

/// `stored`, which is what [`of_stored_data`] found, and the rest. This is asked after the last step.
pub(crate) async fn all(
    probe: &mut dyn Probe,
    stored: Vec<FoundPromise>,
    running: &Running<'_>,
) -> Result<Vec<FoundPromise>, Interrupted> {
    let mut finder = Finder {
        probe,
        found: stored,
    };
    if running.has_installed {
        finder.installed().await?;
    }
    for service in running.services {
        finder.service(service, running.commands).await?;
    }
    for (port, program) in running.servers {
        finder.server(*port, program, running.paths).await?;
    }
    Ok(finder.found)
}
