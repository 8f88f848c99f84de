//! Debian's packages for the libraries and tools that documents name in plain words.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, regex};

pub(crate) const COMPILER: &str = "build-essential";

/// Each pattern with its packages. Of two that begin at one place, the earlier counts.
/// A word that is also plain English needs its capital, or a mark around it.
const NAMES: &[(&str, &str)] = &[
    (
        r"(?:c|c\+\+|c/c\+\+|c\d\d)(?:[ -]\w+)? (?:compiler|toolchain)|gcc|g\+\+|build-essential",
        COMPILER,
    ),
    (
        r"python3?(?:'s)? (?:development )?(?:header|development)s?|python3?-devel|python-dev",
        "python3-dev",
    ),
    (r"(?:gnu )?autotools", "autoconf automake libtool"),
    (r"autoconf", "autoconf"),
    (r"automake", "automake"),
    (r"libtool", "libtool"),
    (r"autopoint", "autopoint"),
    (r"gettext", "gettext"),
    (r"pkg-?conf(?:ig)?", "pkg-config"),
    (r"cmake", "cmake"),
    (r"meson", "meson"),
    (r"ninja(?:-build)?", "ninja-build"),
    (r"bison|yacc", "bison"),
    (r"flex", "flex"),
    (r"gperf", "gperf"),
    (r"g?awk", "gawk"),
    (r"swig", "swig"),
    (r"nasm", "nasm"),
    (r"gfortran|fortran compiler", "gfortran"),
    (r"libclang", "libclang-dev"),
    (r"protoc|protobuf compiler", "protobuf-compiler"),
    (r"xsltproc", "xsltproc docbook-xsl"),
    (r"pandoc", "pandoc"),
    (r"help2man", "help2man"),
    (r"makeinfo|texinfo", "texinfo"),
    (
        r"libpq|pg_config|postgres(?:ql)?(?:'s)? (?:client|development|header)s?(?: \w+)?",
        "libpq-dev",
    ),
    (r"postgis", "postgresql-postgis"),
    (r"postgres(?:ql)?", "postgresql"),
    (
        r"libmysqlclient|mysql_config|(?:mysql|mariadb)(?:'s)? (?:client|development|header)s?",
        "default-libmysqlclient-dev",
    ),
    (r"mariadb|mysql", "mariadb-server"),
    (r"hiredis", "libhiredis-dev"),
    (r"redis", "redis-server"),
    (r"libmemcached", "libmemcached-dev"),
    (r"memcached", "memcached"),
    (
        r"libsqlite3?|sqlite ?3? (?:library|headers|development)",
        "libsqlite3-dev",
    ),
    (r"spatialite", "libsqlite3-mod-spatialite"),
    (r"slapd|openldap server", "slapd ldap-utils"),
    (r"openldap|libldap", "libldap2-dev"),
    (r"cyrus[ -]sasl|libsasl2?", "libsasl2-dev"),
    (r"kerberos|krb5", "libkrb5-dev"),
    (r"openssl|libssl|libcrypto", "libssl-dev"),
    (r"gnutls", "libgnutls28-dev"),
    (r"libgcrypt", "libgcrypt20-dev"),
    (r"libsodium", "libsodium-dev"),
    (r"gnupg|gpg", "gnupg"),
    (
        r"libpam|pam (?:librar\w+|headers|development)",
        "libpam0g-dev",
    ),
    (r"libcurl", "libcurl4-openssl-dev"),
    (r"libevent", "libevent-dev"),
    (r"libuv", "libuv1-dev"),
    (r"c-ares", "libc-ares-dev"),
    (r"libpcap", "libpcap-dev"),
    (r"libusb", "libusb-1.0-0-dev"),
    (r"zeromq|libzmq", "libzmq3-dev"),
    (r"zlib", "zlib1g-dev"),
    (r"bzip2|libbz2", "libbz2-dev"),
    (r"liblzma", "liblzma-dev"),
    (r"(?:lib)?lz4", "liblz4-dev"),
    (r"(?:lib)?zstd|zstandard", "libzstd-dev"),
    (r"(?:lib)?xxhash", "libxxhash-dev"),
    (r"libacl", "libacl1-dev"),
    (r"libffi", "libffi-dev"),
    (r"libxml2?", "libxml2-dev"),
    (r"libxslt", "libxslt1-dev"),
    (r"(?:lib)?xmlsec1?", "libxmlsec1-dev"),
    (r"(?:lib)?expat", "libexpat1-dev"),
    (r"libyaml", "libyaml-dev"),
    (r"cjson", "libcjson-dev"),
    (r"json-c", "libjson-c-dev"),
    (r"jansson", "libjansson-dev"),
    (r"(?:lib)?pcre2", "libpcre2-dev"),
    (r"(?:lib)?pcre", "libpcre3-dev"),
    (r"oniguruma", "libonig-dev"),
    (r"(?:lib)?ncursesw?", "libncurses-dev"),
    (r"(?:gnu |lib)readline", "libreadline-dev"),
    (r"(?:lib)?popt", "libpopt-dev"),
    (r"glib(?:-?2(?:\.0)?)?", "libglib2.0-dev"),
    (r"(?:lib)?gmp", "libgmp-dev"),
    (r"(?:lib)?mpfr", "libmpfr-dev"),
    (r"gsl", "libgsl-dev"),
    (r"fftw3?", "libfftw3-dev"),
    (r"(?:open)?blas|lapack", "libopenblas-dev"),
    (r"hdf5", "libhdf5-dev"),
    (r"(?-i:GEOS)", "libgeos-dev"),
    (r"gdal", "libgdal-dev"),
    (r"(?-i:ICU)|libicu", "libicu-dev"),
    (r"libmagic", "libmagic1"),
    (r"(?:lib)?enchant", "libenchant-2-2"),
    (r"libpng", "libpng-dev"),
    (r"libjpeg(?:-turbo)?", "libjpeg-dev"),
    (r"freetype2?", "libfreetype-dev"),
    (r"(?:lib)?cairo", "libcairo2-dev"),
    (r"pango", "libpango-1.0-0 libpangoft2-1.0-0"),
    (r"(?:lib)?zbar", "libzbar0"),
    (r"libsndfile", "libsndfile1-dev"),
    (r"portaudio", "portaudio19-dev"),
    (r"ghostscript", "ghostscript"),
    (r"tesseract", "tesseract-ocr"),
    (r"poppler(?:-utils)?|pdftotext", "poppler-utils"),
    (r"imagemagick", "imagemagick"),
    (r"graphviz", "graphviz"),
    (r"ffmpeg", "ffmpeg"),
    (r"exiftool", "libimage-exiftool-perl"),
    (r"dejavu", "fonts-dejavu"),
    (r"softhsm2?", "softhsm2"),
    (r"cppunit", "libcppunit-dev"),
    (r"cmocka", "libcmocka-dev"),
    (r"cunit", "libcunit1-dev"),
    (r"tcl-?tls", "tcl-tls"),
    (r"tcl", "tcl"),
    (r"jq", "jq"),
];

/// A part of a text that names software.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mention {
    pub range: Range<usize>,
    /// Debian's names, with spaces between. A guess where the text has a package's own name.
    pub packages: String,
}

/// The packages for `name`, if it is a whole name of the list.
pub(crate) fn packages_for(name: &str) -> Option<&'static str> {
    static WHOLE: LazyLock<regex::RegexSet> = LazyLock::new(|| {
        let patterns = NAMES
            .iter()
            .map(|(pattern, _)| format!("(?i-u)^(?:{pattern})$"));
        regex::RegexSet::new(patterns).expect("they are patterns")
    });
    Some(NAMES[WHOLE.matches(name).into_iter().next()?].1)
}

/// The software that `text` names, in order.
pub(crate) fn mentions(text: &str) -> Vec<Mention> {
    static ANY: LazyLock<Regex> = LazyLock::new(|| {
        let listed = Vec::from_iter(NAMES.iter().map(|(pattern, _)| *pattern)).join("|");
        let packaged = r"[a-z][a-z0-9.+-]*-dev(?:el)?|lib[a-z][a-z0-9+-]*[a-z0-9]";
        let name = format!("(?-i:[a-z][a-z0-9.+-]*-dev)|{listed}|(?-i:{packaged})");
        Regex::new(&format!(r"(?i-u)\b(?P<name>{name})(?u:[^\w+/-]|_\W|_?$)"))
            .expect("they are patterns")
    });
    let mention = |found: regex::Match<'_>| {
        // A part of an address, a path, an option or a longer name.
        let is_part = text[..found.start()].ends_with(['/', '-', '.', '_', '=', '#'])
            || regex!(r"^\.\w").is_match(&text[found.end()..]);
        let name = found.as_str();
        let packages = match (packages_for(name), name.strip_suffix("-devel")) {
            _ if is_part || regex!("^lib(?:rar|er|re)").is_match(name) => return None,
            (Some(packages), _) => packages.to_owned(),
            (None, Some(other_system)) => packages_for(other_system)?.to_owned(),
            (None, None) if name.ends_with("-dev") => name.to_owned(),
            (None, None) => format!("{name}-dev"),
        };
        Some(Mention {
            range: found.range(),
            packages,
        })
    };
    let names = ANY
        .captures_iter(text)
        .filter_map(|found| found.name("name"));
    Vec::from_iter(names.filter_map(mention))
}

/// What Debian may call a package that it no longer has, the likeliest first.
pub(crate) fn successors(package: &str) -> Vec<String> {
    let unversioned = regex!(r"-?\d[\d.]*").replace_all(package, "");
    let bare = unversioned
        .trim_end_matches("-dev")
        .trim_end_matches("-devel");
    let mut names = vec![
        package.replacen("python-", "python3-", 1),
        package.replace("mysql", "mariadb"),
        format!("{package}3"),
        unversioned.to_string(),
    ];
    names.extend(packages_for(bare).map(str::to_owned));
    names.extend(["1", "2"].map(|number| package.replace("-dev", &format!("{number}-dev"))));
    names.retain(|name| name != package);
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_words_and_package_names_are_found_but_not_addresses() {
        let text = "A C99 compliant compiler, OpenSSL_ (libssl-dev), the PostgreSQL client library, libkelp, \
            a library, [Redis](https://redis.example.org/redis), --with-zlib, pcre2-devel and libcurl.so.";
        let found = Vec::from_iter(mentions(text).into_iter().map(|mention| mention.packages));
        let expected = [
            COMPILER,
            "libssl-dev",
            "libssl-dev",
            "libpq-dev",
            "libkelp-dev",
            "redis-server",
            "libpcre2-dev",
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn a_package_that_is_gone_has_likely_successors() {
        for (old, new) in [
            ("libpng12-dev", "libpng-dev"),
            ("cython", "cython3"),
            ("postgresql-14", "postgresql"),
            ("mysql-server", "mariadb-server"),
        ] {
            assert!(successors(old).contains(&new.to_owned()), "{old}");
        }
    }
}
