//! What a script is lowered to: for each function, a list of steps that hold trees of pure expressions.
//!
//! Names are slots, and a call is always a step of its own. So a paused frame is a function, a step and its slots.

use serde::{Deserialize, Serialize};
pub(crate) use swc_ecma_ast::BinaryOp;

use crate::heap::{BUILT_IN, Obj, TextBuf, Value};

/// An index into a frame. `this` is in slot 0 and the parameters follow.
pub(crate) type Slot = u32;
/// An index into a function's steps.
pub(crate) type Label = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CodeId(pub u32);

impl CodeId {
    pub const fn in_library(module: usize, function: usize) -> Self {
        Self(BUILT_IN | (module as u32) << 16 | function as u32)
    }

    /// The module and the function in it, if this belongs to a built-in that is written as script.
    pub fn library(self) -> Option<(usize, usize)> {
        (self.0 & BUILT_IN != 0).then_some(((self.0 ^ BUILT_IN) as usize >> 16, self.0 as usize & 0xFFFF))
    }
}

/// A place in the source of a function.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Site {
    pub code: CodeId,
    pub offset: u32,
}

impl Site {
    pub const NOWHERE: Self = Self { code: CodeId(u32::MAX), offset: 0 };
}

/// Byte offsets in the source.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent(pub u32, pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    /// Can be called and constructed.
    Ordinary,
    /// Can only be called: a method, an arrow, or any async function or generator.
    #[default]
    Method,
    BaseConstructor,
    DerivedConstructor,
}

#[derive(Default)]
pub(crate) struct Function {
    pub name: TextBuf,
    pub length: u32,
    pub role: Role,
    pub is_async: bool,
    pub is_generator: bool,
    /// An index into the program's sources.
    pub source: usize,
    pub extent: Extent,
    pub parameters: u32,
    pub slots: Vec<SlotInfo>,
    /// For each captured variable: its slot in the frame that makes the closure, and its slot here.
    pub captures: Vec<(Slot, Slot)>,
    /// Slots that a call fills besides `this` and the parameters.
    pub extras: Vec<(Extra, Slot)>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Default)]
pub(crate) struct SlotInfo {
    /// Empty for a temporary.
    pub name: swc_atoms::Atom,
    /// The slot holds a cell, which closures share, and the cell holds the value.
    pub boxed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extra {
    Callee,
    NewTarget,
    Arguments,
    Rest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Slot(Slot),
    Global(u32),
}

#[derive(Clone)]
pub(crate) enum Expr {
    /// A number, an oddball or a built-in.
    Const(Value),
    Text(TextBuf),
    Read(Place),
    /// Like `Read`, but `undefined` before the variable is initialised.
    Peek(Place),
    Closure(CodeId),
    /// Throws an error with this prototype.
    Fail {
        error: Obj,
        message: String,
        at: u32,
    },
    Member(Box<Member>),
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
        at: u32,
    },
    /// `&&`, `||` and `??` are among these.
    Binary {
        op: BinaryOp,
        operands: Box<[Expr; 2]>,
        at: u32,
    },
    Conditional(Box<[Expr; 3]>),
    Template(Vec<Expr>),
    Array(Vec<Element>),
    Object(Vec<Field>),
}

#[derive(Clone)]
pub(crate) struct Member {
    pub object: Expr,
    /// A private name is a symbol here.
    pub key: Expr,
    pub at: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnaryOp {
    Negate,
    Not,
    Invert,
    TypeOf,
    IsNullish,
    ToNumber,
    ToString,
    ToKey,
    ToObject,
    /// Gives the operand, or throws if it is null or undefined.
    Destructurable,
}

#[derive(Clone)]
pub(crate) enum Element {
    One(Expr),
    Spread(Expr, Extent),
    Hole,
}

#[derive(Clone)]
pub(crate) enum Field {
    Data { key: Expr, value: Expr },
    Spread(Expr),
}

pub(crate) struct Step {
    pub op: Op,
    pub next: Label,
    /// Where an exception is put, and where the function goes on then.
    pub handler: Option<(Slot, Label)>,
    pub at: u32,
}

pub(crate) enum Op {
    /// Goes to the next step, which need not be the one that follows.
    Pass,
    /// Starts a new life of a variable, with a new cell if it is boxed.
    Declare {
        slot: Slot,
        start: Start,
    },
    /// `checked` throws if the variable is not yet initialised.
    Set {
        to: Place,
        value: Expr,
        checked: bool,
    },
    /// `define` makes an own property, as a class field does.
    Put {
        target: Member,
        value: Expr,
        define: bool,
    },
    Branch {
        test: Expr,
        otherwise: Label,
    },
    Call(Box<Call>),
    Return(Expr),
    Throw(Expr),
    Open {
        source: Expr,
        cursor: CursorSlots,
        text: Extent,
    },
    /// With `skip`, the value is not even read.
    Next {
        skip: bool,
        cursor: CursorSlots,
        to: Place,
        done: Label,
    },
    /// `quietly` ignores what closing throws, as another exception is on its way.
    Close {
        cursor: CursorSlots,
        quietly: bool,
    },
    /// `[a, , b] = source`
    Unpack {
        source: Expr,
        to: Vec<Option<Place>>,
        text: Extent,
    },
    /// Leaves the frame with the promise of `value`, and returns the function's own `promise`.
    Await {
        value: Expr,
        to: Place,
        promise: Slot,
    },
    /// Leaves the frame with the generator, and returns `value`. `on_return` is where `return()` goes on.
    Yield {
        value: Expr,
        to: Place,
        generator: Slot,
        pause: Pause,
        on_return: Label,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    Uninitialised,
    Undefined,
    /// With what the call put in its slot.
    Given,
    /// With the value of its last life, as for each pass of a `for` loop.
    Carried,
}

/// Why a generator is not running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Pause {
    Start,
    Yield,
    /// It passes on the result object of another iterator.
    Delegate,
    Await,
}

/// The two slots of a [`Cursor`](crate::vm::Cursor).
#[derive(Clone, Copy)]
pub(crate) struct CursorSlots {
    pub iterator: Slot,
    pub next: Slot,
}

pub(crate) struct Call {
    pub to: Place,
    pub callee: Callee,
    pub args: Vec<Element>,
    /// If the callee is a tool, the call blocks and gives its value instead of a promise.
    pub direct: bool,
    /// The callee as written, for an error.
    pub text: Extent,
}

pub(crate) enum Callee {
    Function { function: Expr, this: Expr },
    Method(Member),
    New { constructor: Expr, new_target: Option<Expr> },
}

impl Expr {
    pub const UNDEFINED: Self = Self::Const(Value::UNDEFINED);

    pub fn slot(slot: Slot) -> Self {
        Self::Read(Place::Slot(slot))
    }

    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn member(self, key: Self, at: u32) -> Self {
        Self::Member(Box::new(Member { object: self, key, at }))
    }

    pub fn unary(self, op: UnaryOp, at: u32) -> Self {
        Self::Unary { op, operand: Box::new(self), at }
    }

    pub fn binary(self, op: BinaryOp, right: Self, at: u32) -> Self {
        Self::Binary { op, operands: Box::new([self, right]), at }
    }
}

impl Element {
    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Self::One(expr) | Self::Spread(expr, _) => Some(expr),
            Self::Hole => None,
        }
    }
}

impl Op {
    /// Where the step puts the one value that it makes.
    pub fn result(&self) -> Option<Place> {
        match *self {
            Self::Call(ref call) => Some(call.to),
            Self::Set { to, .. } | Self::Next { to, .. } | Self::Await { to, .. } | Self::Yield { to, .. } => Some(to),
            _ => None,
        }
    }

    /// Where the step may go, other than to its `next` or its handler.
    pub fn alternative(&self) -> Option<Label> {
        match *self {
            Self::Branch { otherwise: label, .. } | Self::Next { done: label, .. } => Some(label),
            Self::Yield { on_return, .. } => Some(on_return),
            _ => None,
        }
    }
}
