//! Where a database is.

use std::fmt;
use std::path::{Path, PathBuf};

/// The path of a SQLite file, or a URL. It is shown without its password.
#[derive(Clone, PartialEq, Eq)]
pub enum Location {
    File(PathBuf),
    Url(String),
}

impl Location {
    /// Text that holds `://` is a URL.
    pub fn new(path_or_url: impl AsRef<Path>) -> Self {
        let text = path_or_url.as_ref().to_string_lossy();
        if text.contains("://") { Self::Url(text.trim().into()) } else { Self::File(path_or_url.as_ref().into()) }
    }

    /// Whether it is a file that is known not to exist.
    pub fn is_missing(&self) -> bool {
        matches!(self, Self::File(path) if path.try_exists().is_ok_and(|exists| !exists))
    }
}

/// What it was made from, password and all.
impl AsRef<Path> for Location {
    fn as_ref(&self) -> &Path {
        match self {
            Self::File(path) => path,
            Self::Url(url) => url.as_ref(),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Url(url) => f.write_str(&without_password(url)),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(f)
    }
}

/// It does not parse the URL, which may be malformed by the very password: one with `/`, `?` or `#` in it.
fn without_password(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let parameter = rest.match_indices(['?', '&']).map(|(at, _)| at).find(|at| {
        let name = rest[at + 1..].split_once('=').map_or("", |(name, _)| name);
        !name.contains('&') && name.to_ascii_lowercase().contains("pass")
    });
    let (rest, cut) = rest.split_at(parameter.unwrap_or(rest.len()));
    if cut.contains('@') {
        // Either part may hold the password.
        return format!("{scheme}://…");
    }
    match rest.rsplit_once('@') {
        Some((user, place)) => format!("{scheme}://{}@{place}", user.split(':').next().unwrap_or_default()),
        None => format!("{scheme}://{rest}"),
    }
}
