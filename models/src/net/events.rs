//! Reads a response whole, by lines or as server-sent events, in linear time and bounded space.

use std::time::Duration;

use reqwest::Response;
use reqwest::header::CONTENT_TYPE;

/// The largest message that is read from any server.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// A body could not be read to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BodyError {
    #[error("the connection broke: {0}")]
    Broken(String),
    #[error("a message is larger than the limit of {} MiB", MAX_MESSAGE_BYTES >> 20)]
    TooLarge,
}

/// The body of a response.
#[derive(Debug)]
pub struct Body {
    response: Response,
    buffer: Vec<u8>,
    /// Where the unread part of the buffer starts.
    start: usize,
    /// The id of the last whole event, by which the stream can be resumed.
    pub last_event_id: Option<String>,
    /// How long the server asks to be left alone before that.
    pub retry: Option<Duration>,
}

impl Body {
    /// Starts reading.
    pub fn new(response: Response) -> Self {
        Self { response, buffer: Vec::new(), start: 0, last_event_id: None, retry: None }
    }

    /// Whether the media type of a response starts with this.
    pub fn has_type(response: &Response, media_type: &str) -> bool {
        let header = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        header.is_some_and(|value| value.to_ascii_lowercase().starts_with(media_type))
    }

    /// All of it.
    pub async fn text(mut self) -> Result<String, BodyError> {
        while self.fill().await? {}
        Ok(String::from_utf8_lossy(&self.buffer[self.start..]).into_owned())
    }

    /// The next line, without its ending.
    pub async fn line(&mut self) -> Result<Option<String>, BodyError> {
        let mut length = 0;
        loop {
            let unsearched = &self.buffer[self.start + length..];
            let end = unsearched.iter().position(|&byte| byte == b'\n');
            length += end.map_or(unsearched.len(), |end| end + 1);
            if end.is_some() || !self.fill().await? {
                let line = String::from_utf8_lossy(&self.buffer[self.start..][..length]);
                self.start += length;
                return Ok((length > 0).then(|| line.trim_end_matches(['\r', '\n']).to_owned()));
            }
        }
    }

    /// The data of the next server-sent event that has any.
    pub async fn event(&mut self) -> Result<Option<String>, BodyError> {
        let (mut data, mut id) = (String::new(), None);
        while let Some(line) = self.line().await? {
            match line.split_once(':').map(|(field, value)| (field, value.strip_prefix(' ').unwrap_or(value))) {
                Some(("data", _)) if data.len() > MAX_MESSAGE_BYTES => return Err(BodyError::TooLarge),
                Some(("data", value)) => data.extend([value, "\n"]),
                Some(("id", value)) => id = Some(value.to_owned()),
                Some(("retry", value)) => self.retry = value.parse().ok().map(Duration::from_millis),
                _ if line.is_empty() => {
                    self.last_event_id = id.take().or(self.last_event_id.take());
                    if !data.trim().is_empty() {
                        return Ok(Some(data));
                    }
                }
                _ => {}
            }
        }
        Ok(Some(data).filter(|data| !data.trim().is_empty()))
    }

    /// Reads more, and says whether there was any.
    async fn fill(&mut self) -> Result<bool, BodyError> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let chunk = self.response.chunk().await.map_err(|error| BodyError::Broken(super::root_cause(&error)))?;
        let Some(chunk) = chunk else { return Ok(false) };
        self.buffer.extend_from_slice(&chunk);
        if self.buffer.len() > MAX_MESSAGE_BYTES { Err(BodyError::TooLarge) } else { Ok(true) }
    }
}
