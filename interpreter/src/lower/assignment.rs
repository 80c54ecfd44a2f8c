//! Assignment in its plain, compound and logical forms, and `++` and `--`.

use planscript_syntax::unwrapped;
use swc_ecma_ast as ast;

use super::expression::constant;
use super::pattern::Binding;
use super::{Lowerer, Use, start};
use crate::ir::{BinaryOp, Expr, Member, Op, UnaryOp};

/// Something that can be assigned to, as written.
#[derive(Clone, Copy)]
pub(super) enum Target<'t> {
    Name(&'t ast::Ident),
    Member(&'t ast::MemberExpr),
    Super(&'t ast::SuperPropExpr),
}

/// The same, with its operands lowered.
#[derive(Clone)]
enum Reference<'t> {
    Name(&'t ast::Ident),
    Member(Member),
    Super([Expr; 3]),
}

impl<'t> Target<'t> {
    pub fn of(expr: &'t ast::Expr) -> Option<Self> {
        match unwrapped(expr) {
            ast::Expr::Ident(name) => Some(Self::Name(name)),
            ast::Expr::Member(member) => Some(Self::Member(member)),
            ast::Expr::SuperProp(member) => Some(Self::Super(member)),
            _ => None,
        }
    }

    fn simple(target: &'t ast::SimpleAssignTarget) -> Option<Self> {
        use ast::SimpleAssignTarget::*;
        match target {
            Ident(name) => Some(Self::Name(name)),
            Member(member) => Some(Self::Member(member)),
            SuperProp(member) => Some(Self::Super(member)),
            Paren(inner) => Self::of(&inner.expr),
            TsAs(inner) => Self::of(&inner.expr),
            TsSatisfies(inner) => Self::of(&inner.expr),
            TsNonNull(inner) => Self::of(&inner.expr),
            TsTypeAssertion(inner) => Self::of(&inner.expr),
            OptChain(_) | TsInstantiation(_) | Invalid(_) => None,
        }
    }
}

impl Lowerer<'_> {
    /// `operand` is applied to the object and key of a member.
    fn reference<'t>(&mut self, target: Target<'t>, operand: fn(&mut Self, Expr) -> Expr) -> Reference<'t> {
        match target {
            Target::Name(name) => Reference::Name(name),
            Target::Super(member) => Reference::Super(self.super_reference(member)),
            Target::Member(member) => {
                let object = self.value(&member.obj);
                let Member { object, key, at } = self.member_of(object, &member.prop);
                let object = operand(self, object);
                let (object, key) = self.pair(object, |this| operand(this, key));
                Reference::Member(Member { object, key, at })
            }
        }
    }

    fn load(&mut self, reference: Reference) -> Expr {
        match reference {
            Reference::Name(name) => self.identifier(name, Use::Plain),
            Reference::Member(member) => Expr::Member(Box::new(member)),
            Reference::Super(parts) => self.intrinsic("$superGet", parts),
        }
    }

    /// Stores what `value` gives. Unless `usage` drops it, the result is that value.
    fn store(&mut self, reference: Reference, usage: Use, value: impl FnOnce(&mut Self) -> Expr) -> Expr {
        let mut result = Expr::UNDEFINED;
        let value = |this: &mut Self| {
            let value = value(this);
            if usage == Use::Dropped {
                return value;
            }
            result = this.spill(value);
            // So that a call is not taken for one whose result goes only to the target.
            this.emit(Op::Pass);
            result.clone()
        };
        match reference {
            Reference::Name(name) => {
                let value = value(self);
                self.assign_name(name, value);
            }
            Reference::Super(parts) => {
                let value = value(self);
                self.intrinsic("$superSet", parts.into_iter().chain([value]));
            }
            Reference::Member(Member { object, key, at }) => {
                let object = self.hold(object);
                let (key, value) = self.pair(key, value);
                let target = Member { object: self.release(object), key, at };
                self.emit_at(Op::Put { target, value, define: false }, at);
            }
        }
        result
    }

    pub(super) fn assign_to(&mut self, target: Target, usage: Use, value: impl FnOnce(&mut Self) -> Expr) -> Expr {
        let reference = self.reference(target, |_, operand| operand);
        self.store(reference, usage, value)
    }

    pub(super) fn invalid_target(&mut self, at: u32) -> Expr {
        self.refuse(at, "Invalid left-hand side in assignment");
        Expr::UNDEFINED
    }

    pub(super) fn assign(&mut self, assign: &ast::AssignExpr, usage: Use) -> Expr {
        let at = start(assign);
        let target = match &assign.left {
            ast::AssignTarget::Simple(simple) if let Some(target) = Target::simple(simple) => target,
            ast::AssignTarget::Pat(pattern) => {
                let value = self.plain(&assign.right);
                let value = if usage == Use::Dropped { value } else { self.spill(value) };
                let result = if usage == Use::Dropped { Expr::UNDEFINED } else { value.clone() };
                match pattern {
                    ast::AssignTargetPat::Array(array) => {
                        self.array_pattern(array, value, Binding::Assign, super::extent(&*assign.right))
                    }
                    ast::AssignTargetPat::Object(object) => self.object_pattern(object, value, Binding::Assign),
                    ast::AssignTargetPat::Invalid(_) => _ = self.invalid_target(at),
                }
                return result;
            }
            _ => return self.invalid_target(at),
        };
        let right = |this: &mut Self| match assign.left.as_ident() {
            Some(name) => this.named(&assign.right, || name.sym.as_str().into()),
            None => this.value(&assign.right),
        };
        match assign.op.to_update() {
            None => self.assign_to(target, usage, right),
            Some(op) if op.may_short_circuit() => {
                let reference = self.reference(target, Self::spill);
                let old = self.load(reference.clone());
                self.logical(op, old, |this| this.store(reference, usage, right))
            }
            Some(op) => {
                let reference = self.reference(target, Self::repeatable);
                self.store(reference.clone(), usage, |this| {
                    let old = this.load(reference);
                    let (old, right) = this.pair(old, |this| this.plain(&assign.right));
                    old.binary(op, right, at)
                })
            }
        }
    }

    pub(super) fn update(&mut self, update: &ast::UpdateExpr, usage: Use) -> Expr {
        let at = start(update);
        let Some(target) = Target::of(&update.arg) else { return self.invalid_target(at) };
        // Subtracting converts to a number, which adding would not.
        let change = constant(if update.op == ast::UpdateOp::PlusPlus { -1 } else { 1 });
        let reference = self.reference(target, Self::repeatable);
        if update.prefix || usage == Use::Dropped {
            return self.store(reference.clone(), usage, |this| this.load(reference).binary(BinaryOp::Sub, change, at));
        }
        let mut before = Expr::UNDEFINED;
        self.store(reference.clone(), Use::Dropped, |this| {
            let old = this.load(reference).unary(UnaryOp::ToNumber, at);
            before = this.spill(old);
            before.clone().binary(BinaryOp::Sub, change, at)
        });
        before
    }
}
