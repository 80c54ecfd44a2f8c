//! Expressions in general: operators, conditions, `await` and `yield`.

use planscript_syntax::unwrapped;
use swc_ecma_ast as ast;

use super::control::Exit;
use super::scope::Implicit;
use super::{Lowerer, Use, deeper, start};
use crate::heap::{Value, name};
use crate::ir::{BinaryOp, Expr, Extra, Label, Op, Pause, Place, Slot, UnaryOp};

/// A deeper tree is cut into steps, so that evaluating one needs little stack.
const DEEPEST_TREE: usize = 20;

impl Lowerer<'_> {
    /// A value that is passed on or stored.
    pub(super) fn value(&mut self, expr: &ast::Expr) -> Expr {
        self.expr(expr, Use::Escapes)
    }

    pub(super) fn plain(&mut self, expr: &ast::Expr) -> Expr {
        self.expr(expr, Use::Plain)
    }

    pub(super) fn effect(&mut self, expr: &ast::Expr) {
        let rest = self.expr(expr, Use::Dropped);
        self.discard(rest);
    }

    pub(super) fn expr(&mut self, expr: &ast::Expr, usage: Use) -> Expr {
        self.nested(|this| this.any_expr(unwrapped(expr), usage))
    }

    /// Lowers one level further down in a tree.
    pub(super) fn nested(&mut self, lower: impl FnOnce(&mut Self) -> Expr) -> Expr {
        self.nesting += 1;
        let mut lowered = deeper(|| lower(self));
        if self.nesting.is_multiple_of(DEEPEST_TREE) {
            lowered = self.spill(lowered);
        }
        self.nesting -= 1;
        lowered
    }

    fn any_expr(&mut self, expr: &ast::Expr, usage: Use) -> Expr {
        use ast::Expr::*;
        match expr {
            Ident(name) => self.identifier(name, usage),
            This(_) => self.this(),
            Lit(literal) => self.literal(literal),
            Tpl(template) => self.template(template),
            TaggedTpl(tagged) => self.tagged_template(tagged, usage),
            Array(array) => Expr::Array(self.elements(array.elems.iter().map(Option::as_ref))),
            Object(object) => self.object(object),
            Fn(_) | Arrow(_) | Class(_) => self.named(expr, crate::heap::TextBuf::default),
            Member(member) => Expr::Member(Box::new(self.member(member, None))),
            SuperProp(member) => self.super_member(member),
            OptChain(_) => self.chain(Expr::UNDEFINED, |this, short| this.link(expr, usage, Some(short))),
            Call(call) => self.call(call, usage),
            New(new) => self.construct(new),
            Unary(unary) => self.unary(unary),
            Update(update) => self.update(update, usage),
            Assign(assign) => self.assign(assign, usage),
            Bin(binary) => self.binary(binary, usage),
            Cond(choice) => {
                let test = self.expr(&choice.test, Use::Tested);
                self.conditional(test, |this| this.expr(&choice.cons, usage), |this| this.expr(&choice.alt, usage))
            }
            Seq(sequence) if let Some((last, others)) = sequence.exprs.split_last() => {
                others.iter().for_each(|other| self.effect(other));
                self.expr(last, usage)
            }
            Await(wait) => {
                let value = self.expr(&wait.arg, Use::Awaited);
                self.wait(value, start(wait))
            }
            Yield(pause) => {
                let value = pause.arg.as_ref().map_or(Expr::UNDEFINED, |value| self.value(value));
                if pause.delegate { self.delegate(value) } else { self.yield_value(value) }
            }
            MetaProp(_) => {
                let new_target = self.implicit(Implicit::Extra(Extra::NewTarget));
                self.read(new_target)
            }
            PrivateName(private) => self.private_name(private),
            _ => {
                self.refuse(start(expr), "This kind of expression is not available in scripts");
                Expr::UNDEFINED
            }
        }
    }

    fn unary(&mut self, unary: &ast::UnaryExpr) -> Expr {
        let op = match (unary.op, unwrapped(&unary.arg)) {
            (ast::UnaryOp::Minus, ast::Expr::Lit(ast::Lit::Num(number))) => return Expr::Const((-number.value).into()),
            (ast::UnaryOp::TypeOf, ast::Expr::Ident(name)) => {
                let value = self.resolve(&name.sym, Use::Tested).unwrap_or(Expr::UNDEFINED);
                return value.unary(UnaryOp::TypeOf, start(unary));
            }
            (ast::UnaryOp::Void, operand) => {
                self.effect(operand);
                return Expr::UNDEFINED;
            }
            (ast::UnaryOp::Delete, operand) => return self.delete(operand),
            (ast::UnaryOp::Minus, _) => UnaryOp::Negate,
            (ast::UnaryOp::Plus, _) => UnaryOp::ToNumber,
            (ast::UnaryOp::Bang, _) => UnaryOp::Not,
            (ast::UnaryOp::Tilde, _) => UnaryOp::Invert,
            (ast::UnaryOp::TypeOf, _) => UnaryOp::TypeOf,
        };
        self.expr(&unary.arg, Use::Tested).unary(op, start(unary))
    }

    fn binary(&mut self, binary: &ast::BinExpr, usage: Use) -> Expr {
        use BinaryOp::*;
        let (op, left, right) = (binary.op, &*binary.left, &*binary.right);
        if op.may_short_circuit() {
            let left = self.expr(left, if usage == Use::Tested { usage } else { Use::Plain });
            return self.logical(op, left, |this| this.expr(right, usage));
        }
        let literal = |side: &ast::Expr| side.is_lit() || side.is_ident_ref_to("undefined");
        let usage = match op {
            InstanceOf if right.is_ident_ref_to("Promise") => Use::Awaited,
            EqEq | NotEq | EqEqEq | NotEqEq if !literal(left) && !literal(right) => Use::Compared,
            EqEq | NotEq | EqEqEq | NotEqEq => Use::Tested,
            _ => Use::Plain,
        };
        let left = self.expr(left, usage);
        let (left, right) = self.pair(left, |this| this.expr(right, usage));
        left.binary(op, right, start(binary))
    }

    /// Jumps to `label` if the truth of `test` is `when`.
    pub(super) fn branch(&mut self, test: &ast::Expr, when: bool, label: Label) {
        deeper(|| match unwrapped(test) {
            ast::Expr::Unary(unary) if unary.op == ast::UnaryOp::Bang => self.branch(&unary.arg, !when, label),
            ast::Expr::Bin(binary) if matches!(binary.op, BinaryOp::LogicalAnd | BinaryOp::LogicalOr) => {
                let (decides, skip) = (binary.op == BinaryOp::LogicalOr, self.label());
                self.branch(&binary.left, decides, if decides == when { label } else { skip });
                self.branch(&binary.right, when, label);
                self.place(skip);
            }
            test => {
                let test = self.expr(test, Use::Tested);
                if when { self.jump_if(test, label) } else { self.jump_unless(test, label) }
            }
        });
    }

    pub(super) fn wait(&mut self, value: Expr, at: u32) -> Expr {
        let (result, coroutine) = (self.temporary(), self.draft.coroutine);
        if self.draft.function.is_generator {
            let next = self.label();
            self.pause(value, result, Pause::Await, next);
            self.place(next);
        } else {
            self.emit_at(Op::Await { value, to: Place::Slot(result), promise: coroutine }, at);
        }
        Expr::slot(result)
    }

    /// `await value` in an async generator, and the value itself in any other.
    fn wait_if_async(&mut self, value: Expr) -> Expr {
        if self.draft.function.is_async { self.wait(value, self.draft.at) } else { value }
    }

    pub(super) fn pause(&mut self, value: Expr, to: Slot, pause: Pause, on_return: Label) -> usize {
        self.emit(Op::Yield { value, to: Place::Slot(to), generator: self.draft.coroutine, pause, on_return })
    }

    fn yield_value(&mut self, value: Expr) -> Expr {
        let value = self.wait_if_async(value);
        let (result, on_return, next) = (self.temporary(), self.label(), self.label());
        let step = self.pause(value, result, Pause::Yield, on_return);
        self.step(step).next = next;
        self.place(on_return);
        let returned = self.wait_if_async(Expr::slot(result));
        self.leave(Exit::Return, returned);
        self.place(next);
        Expr::slot(result)
    }

    /// `yield*`: passes each `next`, `throw` and `return` on to another iterator.
    fn delegate(&mut self, source: Expr) -> Expr {
        let (is_async, at) = (self.draft.function.is_async, self.draft.at);
        let inner = self.intrinsic(if is_async { "openAsync" } else { "openSync" }, [source]);
        let [method, received] = [(); 2].map(|()| self.temporary());
        let [on_next, on_throw, on_return, again, done, end] = [(); 6].map(|()| self.label());
        self.set_slot(received, Expr::UNDEFINED);
        for (label, name) in [(on_next, "next"), (on_throw, "throw"), (on_return, "return")] {
            self.place(label);
            if label == on_return {
                let value =
                    self.with_handler(Some((received, on_throw)), |this| this.wait_if_async(Expr::slot(received)));
                self.set_slot(received, value);
            }
            self.set_slot(method, Expr::text(name));
            self.jump(again);
        }
        self.place(again);
        let result = self.intrinsic("delegate", [inner.clone(), Expr::slot(method), Expr::slot(received)]);
        let result = self.wait_if_async(result);
        let finished = self.intrinsic("isDelegationDone", [inner, result.clone()]);
        self.jump_if(finished, done);
        let value = result.clone().member(Expr::Const(name::VALUE.value()), at);
        let (passed, pause) =
            if is_async { (self.spill(value.clone()), Pause::Yield) } else { (result, Pause::Delegate) };
        let step = self.with_handler(Some((received, on_throw)), |this| this.pause(passed, received, pause, on_return));
        self.step(step).next = on_next;
        self.place(done);
        self.set_slot(received, value);
        self.jump_unless(Expr::slot(method).binary(BinaryOp::EqEqEq, Expr::text("return"), at), end);
        self.leave(Exit::Return, Expr::slot(received));
        self.place(end);
        Expr::slot(received)
    }
}

pub(super) fn constant(value: impl Into<Value>) -> Expr {
    Expr::Const(value.into())
}
