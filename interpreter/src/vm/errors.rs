//! Making errors, and ending a run with one.

use super::{Abrupt, Frame, Vm};
use crate::heap::{Attrs, Kind, Obj, Type, Value, name, proto};
use crate::ir::Site;
use crate::{Failure, Stop};

const MOST_TRACED_FRAMES: usize = 10;

impl Vm<'_> {
    #[inline(always)]
    pub fn set_site(&mut self, site: Site) {
        self.work.sites[self.work.depth & 255] = site;
    }

    /// Where the user's functions on the stack are, innermost first.
    pub fn trace(&self) -> Box<[Site]> {
        let running = self.work.sites.iter().take(self.work.depth + 1).skip(1).rev().copied();
        let suspended = self.state.stack.iter().rev().take(20 * MOST_TRACED_FRAMES).filter_map(|frame| match frame {
            Frame::Script(paused, _) => paused.site(self.program),
            _ => None,
        });
        running.chain(suspended).filter(|site| self.program.is_users(site.code)).take(MOST_TRACED_FRAMES).collect()
    }

    /// An error that was made here and now. `prototype` is an object, `message` a string or undefined.
    pub fn new_error(&mut self, prototype: Value, message: Value) -> Obj {
        self.heap.spend(100);
        let error = self.heap.create(prototype, Kind::Error(self.trace()));
        if !message.is_undefined() {
            self.heap.put_own(error, name::MESSAGE, message, Attrs::HIDDEN);
        }
        error
    }

    /// An exception with one of the error prototypes.
    #[cold]
    pub fn error(&mut self, prototype: Obj, message: impl AsRef<str>) -> Abrupt {
        let message = self.string(message.as_ref());
        Abrupt::throw(self.new_error(prototype.value(), message).value())
    }

    #[cold]
    pub fn type_error(&mut self, message: impl AsRef<str>) -> Abrupt {
        self.error(proto::TYPE_ERROR, message)
    }

    #[cold]
    pub fn range_error(&mut self, message: impl AsRef<str>) -> Abrupt {
        self.error(proto::RANGE_ERROR, message)
    }

    /// A `TypeError` that reads "`value` `complaint`", such as "3 is not a function".
    #[cold]
    pub fn wrong(&mut self, value: Value, complaint: &str) -> Abrupt {
        if self.is_unknown(value) {
            return Abrupt::UNKNOWN;
        }
        let value = self.describe(value);
        self.type_error(format!("{value} {complaint}"))
    }

    /// The error of a method such as `Map.prototype.get` whose `this` is of another kind.
    #[cold]
    pub fn incompatible(&mut self, method: &str, this: Value) -> Abrupt {
        if self.is_unknown(this) {
            return Abrupt::UNKNOWN;
        }
        let this = self.describe(this);
        self.type_error(format!("Method {method} called on incompatible receiver {this}"))
    }

    pub fn is_unknown(&self, value: Value) -> bool {
        value == Value::UNKNOWN || matches!(self.heap.kind(value), Kind::Unknown)
    }

    /// A short text for a message. It runs no script code.
    pub fn describe(&mut self, value: Value) -> String {
        match value.unpack() {
            Type::Symbol(symbol) => {
                let description =
                    self.heap.description(symbol).as_string().map(|text| self.heap.text(text).to_string());
                let description = description.unwrap_or_default();
                if symbol.is_private() { description } else { format!("Symbol({description})") }
            }
            Type::Object(_) if self.heap.is_array(value) => "[object Array]".into(),
            Type::Object(_) if self.heap.is_callable(value) => "function".into(),
            Type::Object(_) | Type::Unknown => "#<Object>".into(),
            _ => self.heap.primitive_string(value).map_or_else(String::new, |text| {
                let text = self.heap.text(text);
                if text.len() > 200 { format!("{}…", text.slice(0..200)) } else { text.to_string() }
            }),
        }
    }

    /// Ends the run for passing a limit.
    #[cold]
    pub fn limit(&mut self, message: String) -> Abrupt {
        self.fail("LimitError", message)
    }

    /// Ends the run in a way that the script cannot catch.
    #[cold]
    pub fn fail(&mut self, name: &str, message: String) -> Abrupt {
        let failure = Failure { name: name.into(), message, stack: self.program.stack(&self.trace()) };
        self.state.ending.get_or_insert(Stop::Failed(failure));
        Abrupt::FATAL
    }

    /// Ends the run where its state makes no sense, which takes a damaged snapshot or a fault of ours.
    #[cold]
    pub fn broken(&mut self) -> Abrupt {
        let Failure { name, message, .. } = Failure::internal();
        self.fail(&name, message)
    }

    /// Notes where a value without a position of its own was thrown.
    pub fn throw(&mut self, value: Value) -> Abrupt {
        if !matches!(self.heap.kind(value), Kind::Error(_)) && self.state.last_thrown.0 != value {
            self.state.last_thrown = (value, self.trace());
        }
        Abrupt::throw(value)
    }

    /// Ends the run with an exception that nothing caught.
    pub(super) fn uncaught(&mut self, thrown: Value) {
        let mut text = |key| self.heap.get(thrown, key).as_string().map(|text| self.heap.text(text).to_string());
        let (name, message) = (text(name::NAME), text(name::MESSAGE));
        let message = message.unwrap_or_else(|| crate::builtins::preview(self, thrown));
        let sites = match self.heap.kind(thrown) {
            Kind::Error(sites) => sites,
            _ if self.state.last_thrown.0 == thrown => &self.state.last_thrown.1,
            _ => [].as_slice(),
        };
        let failure =
            Failure { name: name.unwrap_or_else(|| "Error".into()), message, stack: self.program.stack(sites) };
        self.state.ending.get_or_insert(Stop::Failed(failure));
    }
}
