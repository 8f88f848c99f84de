//! The servers that projects need, as Debian packages and starts them.

use crate::ecosystem::interface::{Call, Service};

pub(super) static POSTGRESQL: Service = Service {
    name: "PostgreSQL",
    package: "postgresql",
    script: "postgresql",
    ready: "pg_isready",
    aliases: &["postgresql", "pg_ctlcluster"],
};
pub(super) static REDIS: Service = Service {
    name: "Redis",
    package: "redis-server",
    script: "redis-server",
    ready: "redis-cli ping",
    aliases: &["redis", "redis-server"],
};
pub(super) static MARIADB: Service = Service {
    name: "MariaDB",
    package: "mariadb-server",
    script: "mariadb",
    ready: "sudo mariadb-admin ping",
    aliases: &["mariadb", "mysql"],
};
pub(super) static MEMCACHED: Service = Service {
    name: "Memcached",
    package: "memcached",
    script: "memcached",
    ready: ": </dev/tcp/localhost/11211",
    aliases: &["memcached"],
};
static ALL: [&Service; 4] = [&POSTGRESQL, &REDIS, &MARIADB, &MEMCACHED];

/// The words of a sentence that describe a database, each as a slot of a step's command.
pub(crate) struct Database<'a> {
    pub name: &'a str,
    pub owner: Option<&'a str>,
    pub password: Option<&'a str>,
}

impl Service {
    pub fn in_package(package: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|service| service.package == package)
    }

    /// The one that `call` has the system start.
    pub fn started_by(call: &Call) -> Option<&'static Self> {
        let is_manager = matches!(
            call.tool.as_str(),
            "service" | "systemctl" | "pg_ctlcluster"
        ) || call.program.value.starts_with("/etc/init.d/");
        let words = || {
            call.operands()
                .map(|word| word.value.trim_end_matches(".service"))
        };
        let is_named = |service: &&Self| {
            words()
                .chain([call.tool.as_str()])
                .any(|word| service.aliases.contains(&word))
        };
        let starts = is_manager && call.has(&["start", "restart", "--now"]);
        ALL.into_iter().find(is_named).filter(|_| starts)
    }

    pub fn start(&self) -> String {
        format!("sudo service {} start", self.script)
    }

    /// Runs the `statements` as its administrator, without the client's prompts in them.
    pub fn execute(&self, statements: &str) -> Option<String> {
        let client = match self.package {
            "postgresql" => "sudo -u postgres psql -v ON_ERROR_STOP=1",
            "mariadb-server" => "sudo mariadb",
            _ => return None,
        };
        Some(format!(
            "printf '%s\\n' {statements} | sed -E 's/^[a-z]*(=#|>) //' | {client}"
        ))
    }

    /// Makes the database, and a user for it. One that names no owner is the reader's own.
    pub fn create(
        &self,
        Database {
            name,
            owner,
            password,
        }: &Database<'_>,
    ) -> Option<String> {
        let admin = "sudo -u postgres";
        Some(match (self.package, owner, password) {
            ("postgresql", Some(owner), Some(password)) => format!(
                "{admin} psql -v ON_ERROR_STOP=1 -v owner={owner} -v password={password} <<<\"CREATE ROLE :\\\"owner\\\" LOGIN CREATEDB PASSWORD :'password'\" && {admin} createdb --owner {owner} {name}"
            ),
            ("postgresql", Some(owner), None) => format!(
                "{admin} createuser --createdb {owner} && {admin} createdb --owner {owner} {name}"
            ),
            ("postgresql", None, _) => {
                format!("{admin} createuser --superuser \"$(id -un)\"; {admin} createdb {name}")
            }
            ("mariadb-server", Some(owner), _) => format!(
                "sudo mariadb-admin create {name} && printf \"GRANT ALL ON \\`%s\\`.* TO '%s'@localhost IDENTIFIED BY '%s'\" {name} {owner} {} | sudo mariadb",
                password.unwrap_or("''")
            ),
            ("mariadb-server", None, _) => format!("sudo mariadb-admin create {name}"),
            _ => return None,
        })
    }
}

/// Whether `call` is a client that makes a database or a user, or runs statements that it is given.
pub(crate) fn prepares_a_database(call: &Call) -> bool {
    match call.tool.as_str() {
        "createdb" | "createuser" | "mysqladmin" | "mariadb-admin" => true,
        "psql" | "mysql" | "mariadb" | "sqlite3" => !call.arguments.is_empty(),
        _ => false,
    }
}
