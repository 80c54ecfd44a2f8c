//! The files of one compilation, and the problems found in them.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use planscript_syntax::Lines;

use crate::loader::{tidy, too_large};
use crate::{MAX_FILE_BYTES, MAX_TOTAL_BYTES, Options, Place, Problem, Refused, Severity};

/// More problems than this, of one severity, help nobody.
const MAX_PROBLEMS: usize = 200;

/// A byte of one of the files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct At {
    pub file: usize,
    pub offset: usize,
}

impl At {
    pub fn plus(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

/// A file's text, with no byte-order mark and with `\n` for every line end.
pub(crate) struct File {
    pub index: usize,
    pub path: PathBuf,
    pub text: Rc<str>,
    lines: Lines,
}

impl File {
    pub fn at(&self, offset: usize) -> At {
        At { file: self.index, offset }
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }
}

pub(crate) struct Sources<'a> {
    pub options: &'a Options<'a>,
    files: Vec<Rc<File>>,
    by_path: HashMap<PathBuf, Rc<File>>,
    bytes: usize,
    errors: Vec<Problem>,
    warnings: Vec<Problem>,
}

impl<'a> Sources<'a> {
    /// Also gives the main file.
    pub fn new(path: &Path, text: &str, options: &'a Options<'a>) -> Result<(Self, Rc<File>), Refused> {
        let (files, by_path, errors, warnings) = Default::default();
        let mut sources = Self { options, files, by_path, bytes: 0, errors, warnings };
        let main = sources.add(path, text).map_err(|error| Refused::whole(unreadable(path, &error)))?;
        Ok((sources, main))
    }

    /// Reads a file, once, or says why it cannot.
    pub fn read(&mut self, path: &Path) -> Result<Rc<File>, String> {
        if let Some(file) = self.by_path.get(&tidy(path)) {
            return Ok(file.clone());
        }
        self.options.loader.read(path).and_then(|text| self.add(path, &text)).map_err(|error| unreadable(path, &error))
    }

    fn add(&mut self, path: &Path, text: &str) -> io::Result<Rc<File>> {
        if text.len() > MAX_FILE_BYTES {
            return Err(too_large());
        }
        self.bytes += text.len();
        if self.bytes > MAX_TOTAL_BYTES {
            return Err(io::Error::other(format!("the workflow's files pass {} MiB in all", MAX_TOTAL_BYTES >> 20)));
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
        let file =
            Rc::new(File { index: self.files.len(), path: path.into(), lines: Lines::new(&text), text: text.into() });
        self.files.push(file.clone());
        self.by_path.insert(tidy(path), file.clone());
        Ok(file)
    }

    /// The file that is being compiled.
    pub fn main(&self) -> &File {
        &self.files[0]
    }

    /// The names of the files, by index.
    pub fn names(&self) -> Vec<String> {
        self.files.iter().map(|file| tidy(&file.path).display().to_string()).collect()
    }

    pub fn line_and_column(&self, at: At) -> (u32, u32) {
        self.files.get(at.file).map_or((1, 1), |file| file.lines.locate(&file.text, at.offset as u32))
    }

    pub fn place(&self, at: At) -> Place {
        let (line, column) = self.line_and_column(at);
        let file = self.files.get(at.file).filter(|_| at.file > 0).map(|file| tidy(&file.path).display().to_string());
        Place { file, line, column }
    }

    pub fn error(&mut self, at: At, message: impl Into<String>) {
        if self.errors.len() < MAX_PROBLEMS {
            self.errors.push(Problem::new(Severity::Error, message.into(), self.place(at)));
        }
    }

    /// Reports an error in place of a value.
    pub fn refuse<T>(&mut self, at: At, message: impl Into<String>) -> Option<T> {
        self.error(at, message);
        None
    }

    pub fn warn(&mut self, at: At, message: impl Into<String>) {
        if self.warnings.len() < MAX_PROBLEMS {
            self.warnings.push(Problem::new(Severity::Warning, message.into(), self.place(at)));
        }
    }

    /// `None` once there is an error, to end a stage with `?`.
    pub fn sound(&self) -> Option<()> {
        self.errors.is_empty().then_some(())
    }

    /// The value and the warnings, or else every problem.
    pub fn finish<T>(self, value: Option<T>) -> Result<(T, Vec<Problem>), Refused> {
        let value = value.filter(|_| self.errors.is_empty());
        let mut problems = [self.errors, self.warnings].concat();
        problems.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
        problems.dedup();
        match value {
            Some(value) => Ok((value, problems)),
            None => Err(Refused { problems }),
        }
    }
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> String {
    let path = tidy(path);
    match error.kind() {
        io::ErrorKind::NotFound => format!("There is no file {}", path.display()),
        _ => format!("Cannot read {}: {error}", path.display()),
    }
}

pub(crate) fn too_deep(what: &str) -> String {
    format!("{what} nested more than {} deep here", crate::MAX_DEPTH)
}
