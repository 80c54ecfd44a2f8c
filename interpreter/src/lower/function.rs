//! Functions of every kind, and the bodies of units.

use planscript_syntax::unwrapped;
use swc_ecma_ast as ast;

use super::control::Exit;
use super::emit::Draft;
use super::expression::constant;
use super::pattern::Binding;
use super::scope::{Implicit, VariableId};
use super::{Lowerer, extent};
use crate::heap::TextBuf;
use crate::ir::{CodeId, Expr, Extent, Extra, Function, Op, Pause, Role, Slot, Start};

/// A function as written.
#[derive(Default)]
pub(super) struct Signature<'f> {
    pub function: Function,
    pub parameters: Vec<&'f ast::Pat>,
    pub body: &'f [ast::Stmt],
    /// The body of an arrow that has no braces.
    pub result: Option<&'f ast::Expr>,
    pub is_arrow: bool,
    /// The name by which a function expression sees itself.
    pub own_name: Option<&'f ast::Ident>,
    pub home: Option<VariableId>,
    pub fields: Option<VariableId>,
}

impl<'f> Signature<'f> {
    pub fn method(function: &'f ast::Function, name: TextBuf, home: Option<VariableId>, extent: Extent) -> Self {
        let (is_async, is_generator) = (function.is_async, function.is_generator);
        Self {
            function: Function { name, is_async, is_generator, extent, ..Function::default() },
            parameters: function.params.iter().map(|parameter| &parameter.pat).collect(),
            body: function.body.as_ref().map_or(&[], |body| &body.stmts),
            home,
            ..Self::default()
        }
    }

    pub fn ordinary(function: &'f ast::Function, name: TextBuf) -> Self {
        let mut signature = Self::method(function, name, None, extent(function));
        if !function.is_async && !function.is_generator {
            signature.function.role = Role::Ordinary;
        }
        signature
    }
}

pub(super) fn is_anonymous(expr: &ast::Expr) -> bool {
    match unwrapped(expr) {
        ast::Expr::Fn(function) => function.ident.is_none(),
        ast::Expr::Class(class) => class.ident.is_none(),
        other => other.is_arrow(),
    }
}

impl Lowerer<'_> {
    /// A value that, if it is a function or class with no name, gets this one.
    pub(super) fn named(&mut self, expr: &ast::Expr, name: impl FnOnce() -> TextBuf) -> Expr {
        let choose = |own: Option<&ast::Ident>| own.map_or_else(name, |own| own.sym.as_str().into());
        match unwrapped(expr) {
            ast::Expr::Class(class) => self.class(&class.class, class.ident.as_ref(), choose(class.ident.as_ref())),
            ast::Expr::Fn(function) => {
                let own_name = function.ident.as_ref();
                self.function(Signature { own_name, ..Signature::ordinary(&function.function, choose(own_name)) })
            }
            ast::Expr::Arrow(arrow) => {
                let (body, result) = match &*arrow.body {
                    ast::ArrowFunctionBody::FunctionBody(body) => (body.stmts.as_slice(), None),
                    ast::ArrowFunctionBody::Expr(result) => ([].as_slice(), Some(&**result)),
                };
                let function = Function {
                    name: choose(None),
                    is_async: arrow.is_async,
                    extent: extent(arrow),
                    ..Function::default()
                };
                let parameters = arrow.params.iter().collect();
                self.function(Signature { function, parameters, body, result, is_arrow: true, ..Signature::default() })
            }
            other => self.value(other),
        }
    }

    pub(super) fn function(&mut self, signature: Signature) -> Expr {
        self.function_with(signature, |_| {})
    }

    /// `prologue` runs between the parameters and the body.
    pub(super) fn function_with(&mut self, signature: Signature, prologue: impl FnOnce(&mut Self)) -> Expr {
        self.done.push(None);
        self.numbered_function(self.done.len() - 1, signature, prologue)
    }

    fn numbered_function(&mut self, number: usize, mut signature: Signature, prologue: impl FnOnce(&mut Self)) -> Expr {
        let mut draft = Draft::default();
        draft.function = Function { source: self.source, ..std::mem::take(&mut signature.function) };
        (draft.number, draft.is_arrow, draft.at) = (number, signature.is_arrow, draft.function.extent.0);
        (draft.home, draft.fields) = (signature.home, signature.fields);
        self.outer.push(std::mem::replace(&mut self.draft, draft));
        let nesting = std::mem::take(&mut self.nesting);
        super::deeper(|| self.in_scope(|this| this.function_body(&signature, prologue)));
        self.nesting = nesting;
        self.done[number] = Some(std::mem::replace(&mut self.draft, self.outer.pop().unwrap_or_default()));
        Expr::Closure(CodeId(self.first_id.0 + number as u32))
    }

    fn function_body(&mut self, signature: &Signature, prologue: impl FnOnce(&mut Self)) {
        let positional = signature.parameters.iter().filter(|parameter| !parameter.is_rest()).count();
        let required =
            signature.parameters.iter().take_while(|parameter| !parameter.is_assign() && !parameter.is_rest());
        let function = &mut self.draft.function;
        (function.parameters, function.length) = (positional as u32, required.count() as u32);
        let (is_async, is_generator, role) = (function.is_async, function.is_generator, function.role);
        self.draft.slots.resize(1 + positional, None);
        if let Some(name) = signature.own_name {
            let slot = self.extra_slot(Extra::Callee);
            self.declare_given(&name.sym, slot, true);
        }
        if role == Role::DerivedConstructor {
            let this = self.implicit(Implicit::This);
            self.variables[this].reassigned = true;
            self.emit(Op::Declare { slot: 0, start: Start::Given });
        }
        let body = |this: &mut Self| {
            let since = this.variables.len();
            this.parameters(&signature.parameters);
            prologue(this);
            this.hoist_function_body(signature.body, since);
            if is_generator {
                this.start_generator();
            }
            signature.body.iter().for_each(|statement| this.statement(statement));
            signature.result.inspect(|result| this.draft.at = super::start(*result));
            this.return_statement(signature.result);
        };
        if is_async && !is_generator {
            self.draft.coroutine = self.draft.new_slot(None);
            let promise = self.intrinsic("$newPromise", []);
            self.set_slot(self.draft.coroutine, promise);
            self.promised(body);
        } else {
            body(self);
        }
    }

    pub(super) fn extra_slot(&mut self, extra: Extra) -> Slot {
        let slot = self.draft.new_slot(None);
        self.draft.function.extras.push((extra, slot));
        slot
    }

    /// Lowers the body of an async function, whose exceptions reject its promise.
    fn promised(&mut self, body: impl FnOnce(&mut Self)) {
        let (exception, on_error, promise) = (self.temporary(), self.label(), Expr::slot(self.draft.coroutine));
        self.with_handler(Some((exception, on_error)), |this| {
            // A scout finds this handler as that of the first step that has any.
            this.emit(Op::Pass);
            body(this);
        });
        self.place(on_error);
        self.intrinsic("$reject", [promise.clone(), Expr::slot(exception)]);
        self.emit(Op::Return(promise));
    }

    fn parameters(&mut self, parameters: &[&ast::Pat]) {
        // From the first default or pattern on, a parameter may be seen before it has its value.
        let plain = parameters.iter().take_while(|parameter| parameter.is_ident()).count();
        for (name, slot) in parameters[..plain].iter().filter_map(|parameter| parameter.as_ident()).zip(1..) {
            self.declare_given(&name.sym, slot, false);
        }
        parameters[plain..].iter().for_each(|parameter| self.declare_pattern(parameter, false));
        for (parameter, slot) in parameters.iter().zip(1..).skip(plain) {
            let slot = if parameter.is_rest() { self.extra_slot(Extra::Rest) } else { slot };
            self.with_temporaries(|this| {
                this.bind(parameter, Binding::Initialise, Expr::slot(slot), Extent::default())
            });
        }
    }

    fn start_generator(&mut self) {
        let (callee, is_async) = (self.extra_slot(Extra::Callee), self.draft.function.is_async);
        self.draft.coroutine = self.draft.new_slot(None);
        let generator = self.intrinsic("$newGenerator", [Expr::slot(callee), constant(is_async)]);
        self.set_slot(self.draft.coroutine, generator.clone());
        let (result, on_return, body) = (self.temporary(), self.label(), self.label());
        let step = self.pause(generator, result, Pause::Start, on_return);
        self.step(step).next = body;
        self.place(on_return);
        let value = if is_async { self.wait(Expr::slot(result), self.draft.at) } else { Expr::slot(result) };
        self.leave(Exit::Return, value);
        self.place(body);
    }

    /// A unit is an async function that is given its promise. What it declares are top-level variables.
    pub(super) fn unit_body(&mut self, body: &[ast::Stmt]) {
        self.function_with(Signature::default(), |this| {
            (this.draft.function.is_async, this.draft.function.parameters) = (true, 1);
            this.draft.coroutine = this.draft.new_slot(None);
            this.scopes.top_level = true;
            this.promised(|this| {
                this.hoist_function_body(body, 0);
                body.iter().for_each(|statement| this.statement(statement));
                this.return_statement(None);
            });
        });
    }

    pub(super) fn plain_body(&mut self, body: &[ast::Stmt]) {
        self.function(Signature { body, ..Signature::default() });
    }

    pub(super) fn library_body(&mut self, body: &[ast::Stmt]) {
        let functions: Vec<_> = body.iter().filter_map(|statement| statement.as_decl()?.as_fn_decl()).collect();
        self.done.resize_with(functions.len(), || None);
        for (number, declaration) in functions.into_iter().enumerate() {
            let signature = Signature::method(&declaration.function, TextBuf::default(), None, Extent::default());
            self.numbered_function(number, signature, |_| {});
        }
    }
}
