//! Follows values into and out of functions.
//!
//! A function has one set of variables for all its calls. So a helper that serves several shapes is held only to
//! what fits none of them.

use std::mem::replace;

use planscript_syntax::unwrapped;
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

use super::flow::Flow;
use super::heap::Class;
use super::members::Use;
use super::value::{Case, Value};

/// Calls that are nested deeper wait for the end of the pass.
const MAX_NESTED_CALLS: usize = 48;

pub(crate) struct Closure<'a> {
    span: Span,
    parameters: Vec<Parameter<'a>>,
    body: Body<'a>,
    is_async: bool,
    is_generator: bool,
    /// One for each parameter; for a rest parameter, its elements.
    arguments: Vec<Value>,
    returns: Value,
    yields: Value,
    pub(crate) escaped: bool,
    called: bool,
    /// Code that is not reached names it.
    pub(crate) guarded: bool,
    /// Code that is reached defines it.
    defined: bool,
    running: bool,
    pub(crate) last_pass: u32,
}

impl Closure<'_> {
    pub(crate) fn is_unused(&self) -> bool {
        !(self.called || self.escaped || self.guarded)
    }
}

#[derive(Clone, Copy)]
enum Parameter<'a> {
    Pattern(&'a Pat),
    Property(&'a TsParamPropParam),
}

#[derive(Clone, Copy)]
enum Body<'a> {
    Block(&'a [Stmt]),
    Expr(&'a Expr),
}

pub(crate) struct Arguments<'a> {
    pub(crate) fixed: Vec<Value>,
    /// Everything from the first spread on.
    pub(crate) spread: Option<Value>,
    /// The arguments as written, unless a built-in makes the call.
    pub(crate) written: &'a [ExprOrSpread],
    pub(crate) span: Span,
}

impl Arguments<'_> {
    pub(crate) fn of(span: Span, fixed: impl Into<Vec<Value>>) -> Self {
        Self { fixed: fixed.into(), spread: None, written: &[], span }
    }

    pub(crate) fn get(&self, index: usize) -> Value {
        let beyond = || self.spread.clone().unwrap_or_default().with(Case::Undefined);
        self.fixed.get(index).cloned().unwrap_or_else(beyond)
    }

    /// All from this position on.
    pub(crate) fn from(&self, index: usize) -> Value {
        self.fixed.iter().skip(index).chain(&self.spread).fold(Value::NONE, Value::or)
    }

    pub(crate) fn may_have(&self, index: usize) -> bool {
        index < self.fixed.len() || self.spread.is_some()
    }
}

impl<'a> Flow<'a> {
    pub(crate) fn function(&mut self, function: &'a Function) -> Value {
        let Some(body) = &function.body else { return Value::NONE };
        let parameters = function.params.iter().map(|param| Parameter::Pattern(&param.pat));
        self.closure(function.span, parameters, Body::Block(&body.stmts), function.is_async, function.is_generator)
    }

    pub(crate) fn arrow(&mut self, arrow: &'a ArrowExpr) -> Value {
        let body = match &*arrow.body {
            ArrowFunctionBody::FunctionBody(body) => Body::Block(&body.stmts),
            ArrowFunctionBody::Expr(value) => Body::Expr(value),
        };
        self.closure(arrow.span, arrow.params.iter().map(Parameter::Pattern), body, arrow.is_async, false)
    }

    pub(crate) fn constructor(&mut self, constructor: &'a Constructor) -> Value {
        let Some(body) = &constructor.body else { return Value::NONE };
        let parameters = constructor.params.iter().map(|param| match param {
            ParamOrTsParamProp::Param(param) => Parameter::Pattern(&param.pat),
            ParamOrTsParamProp::TsParamProp(property) => Parameter::Property(&property.param),
        });
        self.closure(constructor.span, parameters, Body::Block(&body.stmts), false, false)
    }

    fn closure(
        &mut self,
        span: Span,
        parameters: impl ExactSizeIterator<Item = Parameter<'a>>,
        body: Body<'a>,
        is_async: bool,
        is_generator: bool,
    ) -> Value {
        let id = *self.function_places.entry(span.lo).or_insert(self.functions.len());
        if id == self.functions.len() {
            self.functions.push(Closure {
                span,
                arguments: vec![Value::NONE; parameters.len()],
                parameters: parameters.collect(),
                body,
                is_async,
                is_generator,
                returns: Value::NONE,
                yields: Value::NONE,
                escaped: false,
                called: false,
                guarded: false,
                defined: false,
                running: false,
                last_pass: 0,
            });
        }
        self.changed |= self.reached && !replace(&mut self.functions[id].defined, true);
        Case::Function(id).into()
    }

    pub(crate) fn arguments(&mut self, written: &'a [ExprOrSpread], span: Span) -> Arguments<'a> {
        let mut arguments = Arguments { written, ..Arguments::of(span, []) };
        for argument in written {
            let value = self.element(argument);
            if argument.spread.is_some() || arguments.spread.is_some() {
                arguments.spread.get_or_insert_default().join(&value);
            } else {
                arguments.fixed.push(value);
            }
        }
        arguments
    }

    /// `usage` is a probe for `callee?.()`.
    pub(crate) fn call_expr(&mut self, callee: &'a Expr, written: &'a [ExprOrSpread], span: Span, usage: Use) -> Value {
        let usage = if usage == Use::Value { Use::Call } else { usage };
        let (member, before) = match unwrapped(callee) {
            Expr::Member(member) => (member, Use::Value),
            Expr::OptChain(chain) if let OptChainBase::Member(member) = &*chain.base => {
                (member, if chain.optional { Use::Probe(chain.span) } else { Use::Value })
            }
            _ => {
                let function = self.used(callee, usage);
                let arguments = self.arguments(written, span);
                self.check_callable(&function, callee.span());
                return self.call(&function, &Value::NONE, &arguments);
            }
        };
        let receiver = self.used(&member.obj, before);
        let receiver = if callee.is_opt_chain() { receiver.only(|case| !case.is_nullish()) } else { receiver };
        let key = self.member_key(&member.prop);
        let arguments = self.arguments(written, span);
        let name = key.name().map(|name| (name, self.texts.get(name).clone()));
        let (mut value, mut others) = (Value::NONE, Value::NONE);
        for case in receiver.cases() {
            let has_own = |name| match case {
                Case::Object(id) => self.objects[id].fields.contains_key(&name),
                _ => self.prototype(case).is_none(),
            };
            match &name {
                _ if !self.has_budget() => return value,
                Some((name, text)) if !has_own(*name) && self.inherits(case, text) => {
                    value.join(&self.method(case, text, &arguments));
                }
                _ => _ = others.add(case),
            }
        }
        // One case of the receiver has the method, so the others are no mistake.
        let fits = others.len() < receiver.len();
        let key = super::members::Key { literal: key.literal && !fits, ..key };
        let function = self.read(&others, &key, usage);
        if key.literal {
            self.check_callable(&function, key.span);
        }
        value.or(&self.call(&function, &others, &arguments))
    }

    pub(crate) fn tagged(&mut self, tagged: &'a TaggedTpl) -> Value {
        let tag = self.expr(&tagged.tag);
        let values = tagged.tpl.exprs.iter().map(|part| self.expr(part));
        let arguments = Arguments::of(tagged.span, std::iter::once(Value::unknown()).chain(values).collect::<Vec<_>>());
        self.call(&tag, &Value::NONE, &arguments)
    }

    pub(crate) fn construct(&mut self, new: &'a NewExpr) -> Value {
        let constructor = self.expr(&new.callee);
        let arguments = self.arguments(new.args.as_deref().unwrap_or_default(), new.span);
        if let Some(Case::Builtin(name)) = constructor.single() {
            return self.new_builtin(&self.texts.get(name).clone(), &arguments);
        }
        if constructor.is_empty() {
            return Value::NONE;
        }
        let returned = self.call(&constructor, &Value::NONE, &arguments);
        self.escape(&returned);
        Value::unknown()
    }

    pub(crate) fn call(&mut self, callee: &Value, receiver: &Value, arguments: &Arguments<'a>) -> Value {
        let mut value = Value::NONE;
        let tools: Vec<_> =
            callee.cases().filter_map(|case| if let Case::Tool(tool) = case { Some(tool) } else { None }).collect();
        // With several possible callees, we cannot tell which the arguments are meant for.
        let is_certain = callee.cases().filter(|case| !case.is_nullish()).count() == 1;
        for tool in tools {
            value.join(&self.call_tool(tool, arguments, is_certain));
        }
        for case in callee.cases() {
            let returned = match case {
                _ if !self.spend(1 + arguments.fixed.len()) => break,
                Case::Function(id) if self.reached => self.invoke(id, receiver, arguments),
                Case::Builtin(name) => self.builtin(&self.texts.get(name).clone(), arguments),
                Case::Unknown => {
                    self.escape(&receiver.only(|case| !matches!(case, Case::Namespace(_))));
                    self.call_unknown(arguments)
                }
                _ => continue,
            };
            value.join(&returned);
        }
        value
    }

    /// Calls a function that a built-in was given.
    pub(crate) fn call_back(&mut self, callee: &Value, span: Span, arguments: impl Into<Vec<Value>>) -> Value {
        self.call(callee, &Value::NONE, &Arguments::of(span, arguments))
    }

    pub(crate) fn call_unknown(&mut self, arguments: &Arguments) -> Value {
        self.escape(&arguments.from(0));
        Value::unknown()
    }

    fn invoke(&mut self, id: usize, receiver: &Value, arguments: &Arguments) -> Value {
        self.spend(self.functions[id].parameters.len() + arguments.fixed.iter().map(Value::len).sum::<usize>());
        let function = &mut self.functions[id];
        let mut grew = !replace(&mut function.called, true);
        for (index, (parameter, known)) in function.parameters.iter().zip(&mut function.arguments).enumerate() {
            let is_rest = matches!(parameter, Parameter::Pattern(Pat::Rest(_)));
            grew |= known.join(&if is_rest { arguments.from(index) } else { arguments.get(index) });
        }
        let (stale, running) = (grew || function.last_pass != self.pass, function.running);
        if self.names.reflective.contains(&function.span.lo) {
            self.escape(&arguments.from(0).or(receiver));
        }
        self.changed |= grew;
        if stale && !running && self.nested_calls < MAX_NESTED_CALLS {
            self.run(id);
        }
        self.outcome(id)
    }

    fn outcome(&mut self, id: usize) -> Value {
        let Closure { span, is_async, is_generator, ref returns, ref yields, .. } = self.functions[id];
        let (returns, yields) = (returns.clone(), yields.clone());
        if is_generator {
            self.escape(&returns);
            let yields = if is_async { self.awaited(&yields) } else { yields };
            self.holder((span, Class::Iterator, 0), &yields)
        } else if is_async {
            self.promise(span, &returns)
        } else {
            returns
        }
    }

    /// Goes through a function's body with all the arguments that it is known to get.
    pub(crate) fn run(&mut self, id: usize) {
        let function = &mut self.functions[id];
        (function.running, function.last_pass) = (true, self.pass);
        let Closure { body, escaped, called, defined, .. } = *function;
        let outer = (self.current.replace(id), replace(&mut self.reached, defined && (called || escaped)));
        self.nested_calls += 1;
        for index in 0..self.functions[id].parameters.len() {
            let mut value = self.functions[id].arguments[index].clone();
            if escaped {
                value.add(Case::Unknown);
            }
            self.spend(1 + value.len());
            match self.functions[id].parameters[index] {
                Parameter::Pattern(Pat::Rest(rest)) => {
                    let array = self.array(rest.span, &value);
                    self.bind(&rest.arg, &array);
                }
                Parameter::Pattern(pattern) => self.bind(pattern, &value),
                Parameter::Property(TsParamPropParam::Ident(name)) => self.store(name, &value),
                Parameter::Property(TsParamPropParam::Assign(default)) => {
                    let value = self.defaulted(&value, &default.right);
                    self.escape(&value);
                    self.bind(&default.left, &value);
                }
            }
        }
        let last = match body {
            Body::Expr(value) => self.expr(value),
            Body::Block(body) => {
                self.block(body);
                Case::Undefined.into()
            }
        };
        self.exit(&last, None);
        if self.functions[id].escaped {
            let outcome = self.outcome(id);
            self.escape(&outcome);
        }
        self.nested_calls -= 1;
        self.functions[id].running = false;
        (self.current, self.reached) = outer;
    }

    pub(crate) fn exit(&mut self, value: &Value, statement: Option<&'a ReturnStmt>) {
        match (self.current, statement) {
            _ if !self.reached => {}
            (Some(id), _) => self.changed |= self.functions[id].returns.join(value),
            (None, Some(ReturnStmt { arg: Some(output), .. })) => {
                self.check_output(value, Some(output), output.span_lo())
            }
            (None, _) => {}
        }
    }

    pub(crate) fn yielded(&mut self, value: &Value) {
        if let Some(id) = self.current.filter(|_| self.reached) {
            self.changed |= self.functions[id].yields.join(value);
        }
    }
}
