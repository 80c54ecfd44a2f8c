//! Where prompts, templates and scripts are found by name.

use std::collections::HashMap;
use std::error::Error;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};

use crate::models::net;
use crate::workflows::{Disk, Loader as _, MAX_FILE_BYTES};

const WEB_TIMEOUT: Duration = Duration::from_secs(30);

/// The text, or `None` if the next loader should be asked.
type Loaded = io::Result<Option<String>>;
type Load = Arc<dyn Fn(String) -> BoxFuture<'static, Loaded> + Send + Sync>;

/// Gives the text of a name, passes to the next loader, or fails. A clone is the same loader.
#[derive(Clone)]
pub struct Loader(Kind);

#[derive(Clone)]
enum Kind {
    One { label: Arc<str>, load: Load },
    Race { group: String, members: Vec<Loader> },
}

impl Loader {
    /// The files in a folder. A name that leads out of it, also by a link, or to a hidden file, is an error.
    pub fn folder(folder: impl Into<PathBuf>) -> Self {
        let folder: Arc<Path> = folder.into().into();
        Self::labelled(format!("the folder {}", folder.display()), move |name| {
            let folder = folder.clone();
            async move { tokio::task::spawn_blocking(move || read(&folder, &name)).await? }
        })
    }

    /// The files under an `http` or `https` address. Only the status 404 passes on, and a request may take 30 seconds.
    pub fn web(address: impl Into<String>) -> Self {
        Self::web_within(address, WEB_TIMEOUT)
    }

    /// Like [`web`](Self::web), with another time-out.
    pub fn web_within(address: impl Into<String>, timeout: Duration) -> Self {
        let site = net::parse_url(&address.into()).and_then(|url| Ok((net::client(&url)?, url)));
        // The rest of an address may hold a key.
        let label = site.as_ref().map_or("a web address".into(), |(_, url)| url.origin().ascii_serialization());
        Self::labelled(label, move |name| {
            let site = site.clone();
            async move {
                let (client, mut url) = site.map_err(io::Error::other)?;
                let parts = downward(&name)?;
                url.path_segments_mut().into_iter().for_each(|mut path| _ = path.pop_if_empty().extend(&parts));
                let broken = |error| io::Error::other(net::root_cause(&error));
                let mut response = client.get(url).timeout(timeout).send().await.map_err(broken)?;
                match response.status().as_u16() {
                    404 => return Ok(None),
                    200 => {}
                    status => return Err(io::Error::other(format!("the server answered HTTP {status}"))),
                }
                let mut bytes = Vec::new();
                while let Some(chunk) = response.chunk().await.map_err(broken)? {
                    bytes.extend(chunk);
                    check_size(bytes.len())?;
                }
                String::from_utf8(bytes).map(Some).map_err(|_| io::Error::other("it is not UTF-8 text"))
            }
        })
    }

    /// Texts by name.
    pub fn memory(texts: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        let texts: HashMap<String, String> = texts.into_iter().map(|(name, text)| (name.into(), text.into())).collect();
        Self::labelled("memory".into(), move |name| std::future::ready(Ok(texts.get(&name).cloned())))
    }

    /// Your own function, which gives `None` to pass.
    pub fn custom<F, E>(load: impl Fn(String) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Option<String>, E>> + Send + 'static,
        E: Into<Box<dyn Error + Send + Sync>>,
    {
        Self::labelled("a custom loader".into(), move |name| load(name).map(|text| text.map_err(io::Error::other)))
    }

    /// Asks all at once, and takes the first text. If none has it, a failure of any is the result.
    ///
    /// Races of one `group` merge, also between a parent and its child. An empty name merges with nothing.
    pub fn race(group: impl Into<String>, loaders: impl IntoIterator<Item = Loader>) -> Self {
        Self(Kind::Race { group: group.into(), members: merged(loaders) })
    }

    fn labelled<F: Future<Output = Loaded> + Send + 'static>(
        label: String,
        load: impl Fn(String) -> F + Send + Sync + 'static,
    ) -> Self {
        Self(Kind::One { label: label.into(), load: Arc::new(move |name| load(name).boxed()) })
    }

    fn load<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Loaded> {
        Box::pin(async move {
            match &self.0 {
                Kind::One { label, load } => {
                    let text = load(name.into()).await.and_then(|text| text.map(tidy).transpose());
                    text.map_err(|error| io::Error::other(format!("{label}: {error}")))
                }
                Kind::Race { members, .. } => {
                    let mut pending: FuturesUnordered<_> = members.iter().map(|member| member.load(name)).collect();
                    let mut nothing = Ok(None);
                    while let Some(loaded) = pending.next().await {
                        match loaded {
                            Ok(Some(text)) => return Ok(Some(text)),
                            other => nothing = nothing.and(other),
                        }
                    }
                    nothing
                }
            }
        })
    }
}

/// Asks one after another.
pub(super) async fn load(chain: &[Loader], name: &str) -> Loaded {
    for loader in chain {
        if let Some(text) = loader.load(name).await? {
            return Ok(Some(text));
        }
    }
    Ok(None)
}

/// In order, without repeats, and with each named race at the place of its first part.
pub(super) fn merged(loaders: impl IntoIterator<Item = Loader>) -> Vec<Loader> {
    let mut chain = Vec::<Loader>::new();
    for loader in loaders {
        let joined = chain.iter_mut().find_map(|known| match (&mut known.0, &loader.0) {
            (Kind::Race { group, members }, Kind::Race { group: other, members: more })
                if group == other && !group.is_empty() =>
            {
                *members = merged(members.iter().chain(more).cloned());
                Some(())
            }
            _ => None,
        });
        if joined.is_none() && !chain.contains(&loader) {
            chain.push(loader);
        }
    }
    chain
}

fn read(folder: &Path, name: &str) -> Loaded {
    let (root, parts) = (folder.canonicalize()?, downward(name)?);
    match root.join(PathBuf::from_iter(parts)).canonicalize() {
        Ok(real) if real.starts_with(&root) => Disk.read(&real).map(Some),
        Ok(_) => Err(io::Error::other("a link leads out of the folder")),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(error),
    }
}

/// The parts of a name that only goes down. Hidden files hold keys, as `.env` does.
fn downward(name: &str) -> io::Result<Vec<&str>> {
    let parts = Path::new(name).components().filter(|part| *part != Component::CurDir).map(|part| match part {
        Component::Normal(part) => part.to_str().filter(|part| !part.starts_with('.')),
        _ => None,
    });
    let parts = parts.collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty());
    parts.ok_or_else(|| io::Error::other("the name must be relative, with no `..` and no hidden part"))
}

fn check_size(bytes: usize) -> io::Result<()> {
    let too_large = || io::Error::other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20));
    (bytes <= MAX_FILE_BYTES).then_some(()).ok_or_else(too_large)
}

fn tidy(text: String) -> io::Result<String> {
    check_size(text.len())?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).replace("\r\n", "\n"))
}

impl PartialEq for Loader {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Kind::One { load, .. }, Kind::One { load: other, .. }) => Arc::ptr_eq(load, other),
            (Kind::Race { group, members }, Kind::Race { group: other, members: others }) => {
                group == other && members == others
            }
            _ => false,
        }
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::One { label, .. } => f.write_str(label),
            Kind::Race { group, members } => write!(f, "the race {group:?} of {members:?}"),
        }
    }
}
