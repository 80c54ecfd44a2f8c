//! Leaving early: `break`, `continue`, `return` and exceptions, through iterators to close and `finally` blocks.

use swc_atoms::Atom;
use swc_ecma_ast as ast;

use super::expression::constant;
use super::pattern::Binding;
use super::scope::Implicit;
use super::{Lowerer, extent};
use crate::ir::{BinaryOp, CursorSlots, Expr, Extent, Label, Op, Role, Slot, UnaryOp};

/// Something that the point being lowered is inside of.
pub(super) enum Control {
    /// A loop, a `switch` or a labelled statement. Only the last has no `plain_break`.
    Target { labels: Vec<Atom>, end: Label, again: Option<Label>, plain_break: bool },
    /// `handler` is the one outside it.
    Iteration { iteration: Iteration, handler: Option<(Slot, Label)> },
    /// `route` says how to go on after the block: 0 normally, 1 by throwing `value`, and then by each of `exits`.
    Finally { entry: Label, route: Slot, value: Slot, exits: Vec<Exit> },
}

#[derive(Clone, Copy)]
pub(super) enum Iteration {
    Sync(CursorSlots),
    /// The slot of what the library's `openAsync` gave.
    Async(Slot),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    /// Leaves all but the first `depth` controls.
    Jump {
        depth: usize,
        to: Label,
    },
    Return,
}

impl Lowerer<'_> {
    pub(super) fn inside(&mut self, control: Control, lower: impl FnOnce(&mut Self)) -> Option<Control> {
        self.draft.controls.push(control);
        lower(self);
        self.draft.controls.pop()
    }

    pub(super) fn break_or_continue(&mut self, label: Option<&ast::Ident>, continues: bool) {
        let controls = &self.draft.controls;
        let exit = controls.iter().enumerate().rev().find_map(|(index, control)| {
            let Control::Target { labels, end, again, plain_break } = control else { return None };
            let to = if continues { (*again)? } else { *end };
            // A loop's iterator is the control inside it, and stays open when the loop continues.
            let kept = continues && matches!(controls.get(index + 1), Some(Control::Iteration { .. }));
            let exit = Exit::Jump { depth: index + 1 + usize::from(kept), to };
            label.map_or(*plain_break, |label| labels.contains(&label.sym)).then_some(exit)
        });
        match exit {
            Some(exit) => self.leave(exit, Expr::UNDEFINED),
            None => self.refuse(self.draft.at, "There is no such loop or label to leave"),
        }
    }

    /// `value` is what a return gives.
    pub(super) fn leave(&mut self, exit: Exit, mut value: Expr) {
        let depth = if let Exit::Jump { depth, .. } = exit { depth } else { 0 };
        for index in (depth..self.draft.controls.len()).rev() {
            match &mut self.draft.controls[index] {
                Control::Target { .. } => {}
                &mut Control::Iteration { iteration, handler } => {
                    value = self.spill(value);
                    self.with_handler(handler, |this| this.close(iteration, false));
                }
                &mut Control::Finally { entry, route, value: slot, ref mut exits } => {
                    let known = exits.iter().position(|&other| other == exit);
                    let number = known.unwrap_or(exits.len());
                    exits.extend(known.is_none().then_some(exit));
                    self.set_slot(slot, value);
                    self.set_slot(route, constant(number + 2));
                    return self.jump(entry);
                }
            }
        }
        match exit {
            Exit::Jump { to, .. } => self.jump(to),
            Exit::Return => self.finish_function(value),
        }
    }

    fn finish_function(&mut self, value: Expr) {
        let function = &self.draft.function;
        let (promised, derived) =
            (function.is_async && !function.is_generator, function.role == Role::DerivedConstructor);
        if !promised && !derived {
            self.emit(Op::Return(value));
            return;
        }
        let value = self.spill(value);
        self.with_handler(None, |this| {
            let result = if promised {
                let promise = Expr::slot(this.draft.coroutine);
                this.intrinsic("$resolve", [promise.clone(), value]);
                promise
            } else {
                let object = this.implicit(Implicit::This);
                let object = Expr::Peek(this.locate(object));
                this.intrinsic("$derivedResult", [value, object])
            };
            this.emit(Op::Return(result));
        });
    }

    pub(super) fn open(&mut self, source: Expr, text: Extent) -> CursorSlots {
        let cursor = CursorSlots { iterator: self.temporary(), next: self.temporary() };
        self.emit(Op::Open { source, cursor, text });
        cursor
    }

    fn close(&mut self, iteration: Iteration, quietly: bool) {
        let record = match iteration {
            Iteration::Sync(cursor) => {
                self.emit(Op::Close { cursor, quietly });
                return;
            }
            Iteration::Async(record) => Expr::slot(record),
        };
        let (ignored, end, at) = (self.temporary(), self.label(), self.draft.at);
        self.with_handler(if quietly { Some((ignored, end)) } else { self.draft.handler }, |this| {
            let closing = this.intrinsic("startClosing", [record]);
            this.jump_if(closing.clone().unary(UnaryOp::IsNullish, at), end);
            let result = this.wait(closing.member(constant(0), at), at);
            this.intrinsic("iteratorResult", [result]);
        });
        self.place(end);
    }

    /// Lowers `body` so that the iterator is closed if it is left early.
    pub(super) fn guarded(&mut self, iteration: Iteration, body: impl FnOnce(&mut Self)) {
        let (exception, on_error, end) = (self.temporary(), self.label(), self.label());
        self.inside(Control::Iteration { iteration, handler: self.draft.handler }, |this| {
            this.with_handler(Some((exception, on_error)), body);
        });
        self.jump(end);
        self.place(on_error);
        self.close(iteration, true);
        self.emit(Op::Throw(Expr::slot(exception)));
        self.place(end);
    }

    pub(super) fn try_statement(&mut self, statement: &ast::TryStmt) {
        let Some(finalizer) = &statement.finalizer else { return self.try_and_catch(statement) };
        let (route, value, entry, on_error) = (self.temporary(), self.temporary(), self.label(), self.label());
        let control = self.inside(Control::Finally { entry, route, value, exits: Vec::new() }, |this| {
            this.with_handler(Some((value, on_error)), |this| this.try_and_catch(statement));
        });
        self.set_slot(route, constant(0));
        self.jump(entry);
        self.place(on_error);
        self.set_slot(route, constant(1));
        self.place(entry);
        self.block(&finalizer.stmts);
        let exits = if let Some(Control::Finally { exits, .. }) = control { exits } else { Vec::new() };
        for (number, exit) in [None].into_iter().chain(exits.into_iter().map(Some)).enumerate() {
            let other = self.label();
            self.jump_unless(Expr::slot(route).binary(BinaryOp::EqEqEq, constant(number + 1), self.draft.at), other);
            match exit {
                Some(exit) => self.leave(exit, Expr::slot(value)),
                None => _ = self.emit(Op::Throw(Expr::slot(value))),
            }
            self.place(other);
        }
    }

    fn try_and_catch(&mut self, statement: &ast::TryStmt) {
        let Some(clause) = &statement.handler else { return self.block(&statement.block.stmts) };
        let (exception, on_error, end) = (self.temporary(), self.label(), self.label());
        let (body, outer) = (&statement.block, (self.draft.catches, self.draft.needs_values));
        self.draft.catches = true;
        self.draft.needs_values = self.survey.promises.plain_blocks.contains(&body.span);
        self.with_handler(Some((exception, on_error)), |this| this.block(&body.stmts));
        (self.draft.catches, self.draft.needs_values) = outer;
        self.jump(end);
        self.place(on_error);
        self.in_scope(|this| {
            if let Some(pattern) = &clause.param {
                this.declare_pattern(pattern, false);
                this.bind(pattern, Binding::Initialise, Expr::slot(exception), extent(pattern));
            }
            this.block(&clause.body.stmts);
        });
        self.place(end);
    }
}
