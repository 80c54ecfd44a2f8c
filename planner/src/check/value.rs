//! The set of things that an expression may be.

use std::rc::Rc;

use rustc_hash::FxHashMap;

/// Beyond this many literals of a type, a value is just of that type.
const MAX_LITERALS: usize = 48;

/// An interned string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Text(u32);

#[derive(Default)]
pub(crate) struct Texts {
    ids: FxHashMap<Rc<str>, Text>,
    texts: Vec<Rc<str>>,
}

impl Texts {
    pub(crate) fn intern(&mut self, text: &str) -> Text {
        self.ids.get(text).copied().unwrap_or_else(|| {
            let (id, text) = (Text(self.texts.len() as u32), Rc::<str>::from(text));
            self.texts.push(text.clone());
            self.ids.insert(text, id);
            id
        })
    }

    pub(crate) fn get(&self, text: Text) -> &Rc<str> {
        &self.texts[text.0 as usize]
    }
}

/// One possibility.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Case {
    /// Anything at all, including any object or function that has escaped.
    Unknown,
    Undefined,
    Null,
    Bool(bool),
    Number,
    /// A literal, as the bits of a double.
    NumberIs(u64),
    String,
    StringIs(Text),
    /// A member of a schema's enum. It decides no branch, since a server may have more members than it lists.
    Member(Text),
    /// A global or a static member of one, by its dotted name.
    Builtin(Text),
    Tool(usize),
    Namespace(usize),
    Function(usize),
    Object(usize),
}

impl Case {
    pub(crate) fn is_nullish(self) -> bool {
        matches!(self, Self::Undefined | Self::Null)
    }

    pub(crate) fn is_string(self) -> bool {
        matches!(self, Self::String | Self::StringIs(_) | Self::Member(_))
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self, Self::Number | Self::NumberIs(_))
    }

    /// Whether we know nothing of its type.
    pub(crate) fn is_opaque(self) -> bool {
        matches!(self, Self::Unknown | Self::Builtin(_))
    }

    pub(crate) fn number(number: f64) -> Self {
        Self::NumberIs(number.to_bits())
    }

    /// Whether it stands for exactly one value.
    fn is_exact(self) -> bool {
        matches!(self, Self::Undefined | Self::Null | Self::Bool(_) | Self::NumberIs(_) | Self::StringIs(_))
    }

    fn may_equal(self, other: Self) -> bool {
        match (self, other) {
            (Self::NumberIs(a), Self::NumberIs(b)) => f64::from_bits(a) == f64::from_bits(b),
            (Self::StringIs(a), Self::StringIs(b)) | (Self::Builtin(a), Self::Builtin(b)) => a == b,
            (Self::Object(_), Self::Object(_)) => true,
            (a, b) if a.is_opaque() || b.is_opaque() => true,
            (a, b) => a == b || (a.is_string() && b.is_string()) || (a.is_number() && b.is_number()),
        }
    }
}

/// A sorted set of cases. The empty set belongs to code that is not reached.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Value(Vec<Case>);

impl From<Case> for Value {
    fn from(case: Case) -> Self {
        Self(vec![case])
    }
}

impl FromIterator<Case> for Value {
    fn from_iter<I: IntoIterator<Item = Case>>(cases: I) -> Self {
        let mut value = Self::default();
        cases.into_iter().for_each(|case| _ = value.add(case));
        value
    }
}

impl Value {
    pub(crate) const NONE: Self = Self(Vec::new());

    pub(crate) fn unknown() -> Self {
        Case::Unknown.into()
    }

    pub(crate) fn boolean() -> Self {
        Self::truth(true, true)
    }

    pub(crate) fn truth(may_be_true: bool, may_be_false: bool) -> Self {
        Self(
            [may_be_false.then_some(false), may_be_true.then_some(true)]
                .into_iter()
                .flatten()
                .map(Case::Bool)
                .collect(),
        )
    }

    pub(crate) fn cases(&self) -> impl ExactSizeIterator<Item = Case> + Clone + '_ {
        self.0.iter().copied()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn has(&self, case: Case) -> bool {
        self.0.binary_search(&case).is_ok()
    }

    pub(crate) fn any(&self, test: impl Fn(Case) -> bool) -> bool {
        self.cases().any(test)
    }

    pub(crate) fn only(&self, keep: impl Fn(Case) -> bool) -> Self {
        Self(self.cases().filter(|&case| keep(case)).collect())
    }

    pub(crate) fn single(&self) -> Option<Case> {
        self.0.first().copied().filter(|_| self.0.len() == 1)
    }

    /// True if that made it larger.
    pub(crate) fn add(&mut self, mut case: Case) -> bool {
        let general = match case {
            Case::NumberIs(_) => Some(Case::Number),
            Case::StringIs(_) | Case::Member(_) => Some(Case::String),
            _ => None,
        };
        if let Some(general) = general {
            if self.has(general) || self.has(case) {
                return false;
            }
            if self.0.partition_point(|known| *known < Case::Builtin(Text(0))) >= MAX_LITERALS {
                case = general;
            }
        }
        let Err(at) = self.0.binary_search(&case) else { return false };
        self.0.insert(at, case);
        match case {
            Case::Number => self.0.retain(|known| !matches!(known, Case::NumberIs(_))),
            Case::String => self.0.retain(|known| !matches!(known, Case::StringIs(_) | Case::Member(_))),
            _ => {}
        }
        true
    }

    /// True if that made it larger.
    pub(crate) fn join(&mut self, other: &Self) -> bool {
        if self.is_empty() {
            self.0.clone_from(&other.0);
            return !other.is_empty();
        }
        self != other && other.cases().fold(false, |grew, case| self.add(case) | grew)
    }

    pub(crate) fn with(mut self, case: Case) -> Self {
        self.add(case);
        self
    }

    pub(crate) fn or(mut self, other: &Self) -> Self {
        self.join(other);
        self
    }

    /// The outcomes of `===`.
    pub(crate) fn equals(&self, other: &Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return Self::NONE;
        }
        if self.len().min(other.len()) > MAX_LITERALS {
            return Self::boolean();
        }
        let may_equal = self.any(|a| other.any(|b| a.may_equal(b)));
        Self::truth(may_equal, !(may_equal && self == other && self.single().is_some_and(Case::is_exact)))
    }
}
