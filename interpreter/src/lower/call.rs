//! Member access, optional chains, calls and `new`.

use planscript_syntax::unwrapped;
use swc_ecma_ast as ast;

use super::emit::awaiting;
use super::expression::constant;
use super::promises::{is_promise_method, puts_in};
use super::scope::Implicit;
use super::{Lowerer, Use, extent, start};
use crate::heap::proto;
use crate::ir::{Callee, Element, Expr, Extra, Label, Member, Op, UnaryOp};

/// Where an optional chain goes once it meets null or undefined. `None` outside a chain.
type Short = Option<Label>;

impl Lowerer<'_> {
    pub(super) fn chain(&mut self, when_cut: Expr, lower: impl FnOnce(&mut Self, Label) -> Expr) -> Expr {
        let (result, short, end) = (self.temporary(), self.label(), self.label());
        let value = lower(self, short);
        self.set_slot(result, value);
        self.jump(end);
        self.place(short);
        self.set_slot(result, when_cut);
        self.place(end);
        Expr::slot(result)
    }

    /// An expression that may be a link of the chain being lowered.
    pub(super) fn link(&mut self, expr: &ast::Expr, usage: Use, short: Short) -> Expr {
        match (expr, short) {
            (ast::Expr::TsNonNull(inner), _) => self.link(&inner.expr, usage, short),
            (ast::Expr::OptChain(link), Some(label)) => self.nested(|this| match &*link.base {
                ast::OptChainBase::Member(member) => {
                    Expr::Member(Box::new(this.member(member, Some((label, link.optional)))))
                }
                ast::OptChainBase::Call(call) => {
                    let mut callee = this.callee(&call.callee, short);
                    if link.optional {
                        let (function, receiver) = this.take_apart(callee);
                        callee = Callee::Function { function: this.present(function, label), this: receiver };
                    }
                    this.finish_call(callee, &call.callee, &call.args, usage)
                }
            }),
            _ => self.expr(expr, usage),
        }
    }

    /// Cuts the chain short if the value is null or undefined.
    fn present(&mut self, value: Expr, short: Label) -> Expr {
        let value = self.repeatable(value);
        self.jump_if(value.clone().unary(UnaryOp::IsNullish, self.draft.at), short);
        value
    }

    /// `chain` is where the chain that this is in goes when it is cut, and whether this link is `?.`.
    pub(super) fn member(&mut self, member: &ast::MemberExpr, chain: Option<(Label, bool)>) -> Member {
        self.member_for(member, Use::Plain, chain)
    }

    /// A member that is called. Only then does `then` speak of a promise: data can have a field of that name.
    fn called_member(&mut self, member: &ast::MemberExpr, chain: Option<(Label, bool)>) -> Member {
        let awaited = member.prop.as_ident().is_some_and(|name| is_promise_method(&name.sym));
        self.member_for(member, if awaited { Use::Awaited } else { Use::Plain }, chain)
    }

    fn member_for(&mut self, member: &ast::MemberExpr, usage: Use, chain: Option<(Label, bool)>) -> Member {
        let mut object = self.link(&member.obj, usage, chain.map(|(short, _)| short));
        if let Some((short, true)) = chain {
            object = self.present(object, short);
        }
        self.member_of(object, &member.prop)
    }

    pub(super) fn member_of(&mut self, object: Expr, property: &ast::MemberProp) -> Member {
        let (object, key) = self.pair(object, |this| match property {
            ast::MemberProp::Ident(name) => Expr::text(&name.sym),
            ast::MemberProp::PrivateName(private) => this.private_name(private),
            ast::MemberProp::Computed(computed) => this.plain(&computed.expr),
        });
        Member { object, key, at: start(property) }
    }

    /// The arguments of `$superGet` and `$superSet` before the value: `this`, the key and the home object.
    pub(super) fn super_reference(&mut self, member: &ast::SuperPropExpr) -> [Expr; 3] {
        let this = self.this();
        let this = self.spill(this);
        let key = match &member.prop {
            ast::SuperProp::Ident(name) => Expr::text(&name.sym),
            ast::SuperProp::Computed(computed) => self.plain(&computed.expr),
        };
        [this, self.spill(key), self.method().home.map_or(Expr::UNDEFINED, |home| self.read(home))]
    }

    pub(super) fn super_member(&mut self, member: &ast::SuperPropExpr) -> Expr {
        let reference = self.super_reference(member);
        self.intrinsic("$superGet", reference)
    }

    pub(super) fn delete(&mut self, operand: &ast::Expr) -> Expr {
        let delete = |this: &mut Self, member, chain| {
            let Member { object, key, .. } = this.member(member, chain);
            this.intrinsic("$delete", [object, key])
        };
        match operand {
            ast::Expr::Member(member) => delete(self, member, None),
            ast::Expr::OptChain(link) if let Some(member) = link.base.as_member() => {
                self.chain(constant(true), |this, short| delete(this, member, Some((short, link.optional))))
            }
            ast::Expr::SuperProp(member) => {
                self.super_reference(member);
                Expr::Fail {
                    error: proto::REFERENCE_ERROR,
                    message: "Unsupported reference to 'super'".into(),
                    at: start(member),
                }
            }
            _ => {
                self.effect(operand);
                constant(true)
            }
        }
    }

    pub(super) fn callee(&mut self, callee: &ast::Expr, short: Short) -> Callee {
        let function = |function, this| Callee::Function { function, this };
        match unwrapped(callee) {
            ast::Expr::Member(member) => Callee::Method(self.called_member(member, None)),
            ast::Expr::SuperProp(member) => function(self.super_member(member), self.this()),
            ast::Expr::OptChain(link) if let Some(member) = link.base.as_member() => match short {
                Some(short) if !callee.is_paren() => {
                    Callee::Method(self.called_member(member, Some((short, link.optional))))
                }
                // `(a?.b)()` ends the chain, and still has `a` for `this`.
                _ => {
                    let receiver = self.temporary();
                    let method = self.chain(Expr::UNDEFINED, |this, short| {
                        let Member { object, key, at } = this.member(member, Some((short, link.optional)));
                        this.set_slot(receiver, object);
                        Expr::slot(receiver).member(key, at)
                    });
                    function(method, Expr::slot(receiver))
                }
            },
            other => {
                self.refuse_function_constructor(other);
                function(self.link(callee, Use::Plain, short), Expr::UNDEFINED)
            }
        }
    }

    fn refuse_function_constructor(&mut self, callee: &ast::Expr) {
        if let Some(name) = callee.as_ident().filter(|name| name.sym == "Function" && self.find(&name.sym).is_none()) {
            self.refuse(start(name), "Scripts cannot make functions from text");
        }
    }

    /// The function and its `this`.
    fn take_apart(&mut self, callee: Callee) -> (Expr, Expr) {
        match callee {
            Callee::Method(Member { object, key, at }) => {
                let object = self.spill(object);
                (object.clone().member(key, at), object)
            }
            Callee::Function { function, this } => (function, this),
            Callee::New { constructor, .. } => (constructor, Expr::UNDEFINED),
        }
    }

    /// Lowers the arguments. If that takes steps, the callee is looked up before them.
    pub(super) fn with_callee(
        &mut self,
        callee: Callee,
        args: impl FnOnce(&mut Self) -> Vec<Element>,
    ) -> (Callee, Vec<Element>) {
        match callee {
            Callee::Method(member) => {
                let (object, lookup) = (self.hold(member.object), self.emit(Op::Pass));
                let args = args(self);
                if self.cancel(lookup, 1) {
                    return (Callee::Method(Member { object: self.release(object), ..member }), args);
                }
                let (this, function) = (self.release(object), self.temporary());
                self.step(lookup).op = super::emit::set(function, this.clone().member(member.key, member.at));
                (Callee::Function { function: Expr::slot(function), this }, args)
            }
            Callee::Function { function, this } => {
                let (function, args) = (self.hold(function), args(self));
                (Callee::Function { function: self.release(function), this }, args)
            }
            Callee::New { constructor, new_target } => {
                let (constructor, args) = (self.hold(constructor), args(self));
                (Callee::New { constructor: self.release(constructor), new_target }, args)
            }
        }
    }

    fn finish_call(&mut self, callee: Callee, written: &ast::Expr, args: &[ast::ExprOrSpread], usage: Use) -> Expr {
        let at = if let Callee::Method(member) = &callee { member.at } else { start(written) };
        // A function that is handed a promise may wait for it.
        let needs_values = self.draft.needs_values;
        self.draft.needs_values &= puts_in(written);
        let (callee, args) = self.with_callee(callee, |this| this.elements(args.iter().map(Some)));
        self.draft.needs_values = needs_values;
        let result = self.emit_call(callee, args, extent(written), at, usage);
        // A helper's call is as direct as the tool's own would be here.
        if usage != Use::Tested
            && self.gives_promises()
            && self.survey.promises.is_relay(written)
            && let Some(settle) = self.last_call(&result).filter(|call| call.direct).and_then(|call| awaiting(call))
        {
            self.emit_at(settle, at);
        }
        result
    }

    pub(super) fn call(&mut self, call: &ast::CallExpr, usage: Use) -> Expr {
        let Some(written) = call.callee.as_expr() else {
            return self.super_call(|this| this.elements(call.args.iter().map(Some)), &call.callee);
        };
        let usage = match &self.survey.promises {
            promises if promises.gathered.contains(&call.span) => Use::Awaited,
            promises if promises.discarded.contains(&call.span) => Use::Plain,
            _ => usage,
        };
        let callee = self.callee(written, None);
        self.finish_call(callee, written, &call.args, usage)
    }

    pub(super) fn construct(&mut self, new: &ast::NewExpr) -> Expr {
        self.refuse_function_constructor(&new.callee);
        let callee = Callee::New { constructor: self.plain(&new.callee), new_target: None };
        let (callee, args) = self.with_callee(callee, |this| this.elements(new.args.iter().flatten().map(Some)));
        self.emit_call(callee, args, extent(&*new.callee), start(new), Use::Escapes)
    }

    pub(super) fn super_call(
        &mut self,
        args: impl FnOnce(&mut Self) -> Vec<Element>,
        written: &impl swc_common::Spanned,
    ) -> Expr {
        let [class, new_target] = [Extra::Callee, Extra::NewTarget].map(|extra| {
            let variable = self.implicit(Implicit::Extra(extra));
            self.read(variable)
        });
        let callee = Callee::New { constructor: self.intrinsic("$parentClass", [class]), new_target: Some(new_target) };
        let (callee, args) = self.with_callee(callee, args);
        let object = self.emit_call(callee, args, Default::default(), start(written), Use::Escapes);
        let this = self.implicit(Implicit::This);
        let (to, first_time) = (self.locate(this), self.label());
        self.jump_unless(Expr::Peek(to), first_time);
        let message = "Super constructor may only be called once".into();
        self.discard(Expr::Fail { error: proto::REFERENCE_ERROR, message, at: start(written) });
        self.place(first_time);
        self.emit(Op::Set { to, value: object.clone(), checked: false });
        self.set_up_fields(object.clone());
        object
    }
}
