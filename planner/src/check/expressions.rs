//! Follows values through expressions.

use planscript_syntax::unwrapped;
use swc_common::Spanned;
use swc_ecma_ast::*;

use super::flow::{Flow, deeper};
use super::heap::Class;
use super::members::{Key, Use};
use super::resolve::wrapped_target;
use super::value::{Case, Value};

impl<'a> Flow<'a> {
    pub(crate) fn expr(&mut self, expr: &'a Expr) -> Value {
        self.used(expr, Use::Value)
    }

    pub(crate) fn used(&mut self, expr: &'a Expr, usage: Use) -> Value {
        if !self.spend(1) {
            return Value::NONE;
        }
        let value = deeper(|| self.evaluate(unwrapped(expr), usage));
        self.spend(value.len());
        value
    }

    fn evaluate(&mut self, expr: &'a Expr, usage: Use) -> Value {
        match expr {
            Expr::Ident(name) => self.load(name),
            Expr::Lit(literal) => self.literal(literal),
            Expr::Tpl(template) => self.template(template),
            Expr::Array(array) => self.array_literal(array),
            Expr::Object(object) => self.object_literal(object),
            Expr::Arrow(arrow) => self.arrow(arrow),
            Expr::Fn(expr) => {
                let function = self.function(&expr.function);
                expr.ident.iter().for_each(|name| self.store(name, &function));
                function
            }
            Expr::Class(expr) => {
                expr.ident.iter().for_each(|name| self.store(name, &Value::unknown()));
                self.class(&expr.class);
                Value::unknown()
            }
            Expr::Member(member) => {
                let (receiver, key) = self.place(member);
                self.read(&receiver, &key, usage)
            }
            Expr::OptChain(chain) => self.chain(chain, usage),
            Expr::Call(call) => match &call.callee {
                Callee::Expr(callee) => self.call_expr(callee, &call.args, call.span, Use::Value),
                _ => {
                    let arguments = self.arguments(&call.args, call.span);
                    self.call_unknown(&arguments)
                }
            },
            Expr::New(new) => self.construct(new),
            Expr::TaggedTpl(tagged) => self.tagged(tagged),
            Expr::Unary(unary) => self.unary(unary, usage),
            Expr::Update(update) => {
                let number = Value::from(Case::Number);
                if let Expr::Member(member) = unwrapped(&update.arg) {
                    let (receiver, key) = self.place(member);
                    self.read(&receiver, &key, Use::Value);
                    self.update(&receiver, &key, &number);
                } else {
                    self.assign_to(&update.arg, &number);
                }
                number
            }
            Expr::Bin(binary) => self.binary(binary, usage),
            Expr::Assign(assign) => self.assignment(assign),
            Expr::Cond(choice) => {
                let (may_hold, may_fail) = self.test(&choice.test);
                self.branch(may_hold, &choice.cons, usage).or(&self.branch(may_fail, &choice.alt, usage))
            }
            Expr::Seq(sequence) => sequence.exprs.iter().fold(Value::NONE, |_, expr| self.expr(expr)),
            Expr::Await(wait) => {
                let value = self.used(&wait.arg, usage);
                self.awaited(&value)
            }
            Expr::Yield(step) => {
                let value = step.arg.as_ref().map_or_else(|| Case::Undefined.into(), |arg| self.expr(arg));
                let value = if step.delegate { self.iterate(&value, step.span) } else { value };
                self.yielded(&value);
                Value::unknown()
            }
            _ => Value::unknown(),
        }
    }

    fn branch(&mut self, reached: bool, expr: &'a Expr, usage: Use) -> Value {
        let (value, _) = self.when(reached, |this| this.used(expr, usage));
        if reached { value } else { Value::NONE }
    }

    pub(crate) fn may_be(&self, truthy: bool, case: Case) -> bool {
        match case {
            Case::Undefined | Case::Null => !truthy,
            Case::Bool(value) => value == truthy,
            Case::NumberIs(bits) => (f64::from_bits(bits) != 0.0) == truthy,
            Case::StringIs(text) => self.texts.get(text).is_empty() != truthy,
            Case::Tool(_) | Case::Namespace(_) | Case::Function(_) | Case::Object(_) => truthy,
            Case::Unknown | Case::Builtin(_) | Case::Number | Case::String | Case::Member(_) => true,
        }
    }

    pub(crate) fn string(&mut self, text: &str) -> Value {
        self.spend(text.len() / 64);
        Case::StringIs(self.texts.intern(text)).into()
    }

    fn literal(&mut self, literal: &Lit) -> Value {
        match literal {
            Lit::Str(text) => text.value.as_str().map_or(Case::String.into(), |text| self.string(text)),
            Lit::Num(number) => Case::number(number.value).into(),
            Lit::Bool(truth) => Case::Bool(truth.value).into(),
            Lit::Null(_) => Case::Null.into(),
            Lit::Regex(regex) => self.holder((regex.span, Class::RegExp, 0), &Value::NONE),
            Lit::BigInt(_) | Lit::JSXText(_) => Value::unknown(),
        }
    }

    fn template(&mut self, template: &'a Tpl) -> Value {
        for part in &template.exprs {
            let value = self.expr(part);
            self.check_printable(&value, part.span());
        }
        match template.quasis.as_slice() {
            [only] if let Some(text) = only.cooked.as_ref().and_then(|text| text.as_str()) => self.string(text),
            _ => Case::String.into(),
        }
    }

    fn chain(&mut self, chain: &'a OptChainExpr, usage: Use) -> Value {
        let before = if chain.optional { usage.probing(chain.span) } else { Use::Value };
        let value = match &*chain.base {
            OptChainBase::Member(member) => {
                let receiver = self.used(&member.obj, before);
                let key = self.member_key(&member.prop);
                self.read(&receiver.only(|case| !case.is_nullish()), &key, usage)
            }
            OptChainBase::Call(call) => self.call_expr(&call.callee, &call.args, call.span, before),
        };
        value.with(Case::Undefined)
    }

    fn unary(&mut self, unary: &'a UnaryExpr, usage: Use) -> Value {
        match unary.op {
            UnaryOp::Bang => {
                let value = self.used(&unary.arg, usage.testing(unary.span));
                Value::truth(value.any(|case| self.may_be(false, case)), value.any(|case| self.may_be(true, case)))
            }
            UnaryOp::TypeOf => {
                let value = self.used(&unary.arg, usage.probing(unary.span));
                value.cases().fold(Value::NONE, |all, case| {
                    all.or(&type_of(case).map_or(Case::String.into(), |name| self.string(name)))
                })
            }
            UnaryOp::Delete => {
                let member = match unwrapped(&unary.arg) {
                    Expr::OptChain(chain) => chain.base.as_member(),
                    other => other.as_member(),
                };
                if let Some((receiver, key)) = member.map(|member| self.place(member)) {
                    self.write(&receiver, &key, &Case::Undefined.into());
                }
                Value::boolean()
            }
            op => match (op, self.expr(&unary.arg), unwrapped(&unary.arg)) {
                (UnaryOp::Void, ..) => Case::Undefined.into(),
                (UnaryOp::Minus, _, Expr::Lit(Lit::Num(number))) => Case::number(-number.value).into(),
                _ => Case::Number.into(),
            },
        }
    }

    fn binary(&mut self, binary: &'a BinExpr, usage: Use) -> Value {
        use BinaryOp::*;
        let BinExpr { span, op, left, right } = binary;
        if matches!(op, LogicalAnd | LogicalOr | NullishCoalescing) {
            let probe = if *op == LogicalAnd { usage.testing(*span) } else { usage.probing(*span) };
            let first = self.used(left, probe);
            let (kept, goes_on) = self.short_circuit(*op, &first);
            return kept.or(&self.branch(goes_on, right, if usage == Use::Value { usage } else { probe }));
        }
        let is_nothing = |side: &Expr| match unwrapped(side) {
            Expr::Ident(name) => name.sym == "undefined",
            other => matches!(other, Expr::Lit(Lit::Null(_))),
        };
        let side = |other| if is_nothing(other) { usage.probing(*span) } else { Use::Value };
        let (a, b) = (self.used(left, side(right)), self.used(right, side(left)));
        match op {
            EqEqEq | NotEqEq | EqEq | NotEq => {
                let around = usage.around().unwrap_or(*span);
                self.check_member(&a, &b, right.span(), around);
                self.check_member(&b, &a, left.span(), around);
                let equal = if matches!(op, EqEqEq | NotEqEq) { a.equals(&b) } else { loosely_equal(&a, &b) };
                let holds = matches!(op, EqEqEq | EqEq);
                Value::truth(equal.has(Case::Bool(holds)), equal.has(Case::Bool(!holds)))
            }
            In => self.has_key(&b, &a),
            InstanceOf => self.instance_of(&a, &b),
            Lt | LtEq | Gt | GtEq => Value::boolean(),
            Add => {
                self.check_printable(&a, left.span());
                self.check_printable(&b, right.span());
                sum(&a, &b)
            }
            _ => {
                self.check_numeric(&a, left.span());
                self.check_numeric(&b, right.span());
                Case::Number.into()
            }
        }
    }

    /// What `&&`, `||` or `??` keeps of its left side, and whether it may go on to the right.
    fn short_circuit(&self, op: BinaryOp, left: &Value) -> (Value, bool) {
        if op == BinaryOp::NullishCoalescing {
            return (left.only(|case| !case.is_nullish()), left.any(|case| case.is_nullish() || case.is_opaque()));
        }
        let stops_at = op == BinaryOp::LogicalOr;
        (left.only(|case| self.may_be(stops_at, case)), left.any(|case| self.may_be(!stops_at, case)))
    }

    fn assignment(&mut self, assign: &'a AssignExpr) -> Value {
        let target = match &assign.left {
            AssignTarget::Simple(target) => target,
            AssignTarget::Pat(pattern) => {
                let value = self.expr(&assign.right);
                match pattern {
                    AssignTargetPat::Array(array) => self.bind_array(array, &value),
                    AssignTargetPat::Object(object) => self.bind_object(object, &value),
                    AssignTargetPat::Invalid(_) => {}
                }
                return value;
            }
        };
        let inner = wrapped_target(target).map(unwrapped);
        if let Some(name) = target.as_ident().map(|name| &name.id).or(inner.and_then(Expr::as_ident)) {
            let value = self.assigned(assign, |this| this.load(name));
            self.store(name, &value);
            return value;
        }
        let (receiver, key) = match target.as_member().or(inner.and_then(Expr::as_member)) {
            Some(member) => self.place(member),
            None => (Value::unknown(), Key::any(assign.span)),
        };
        let usage = if assign.op.may_short_circuit() { Use::Probe(assign.span) } else { Use::Value };
        let value = self.assigned(assign, |this| this.read(&receiver, &key, usage));
        if assign.op == AssignOp::Assign || assign.op.may_short_circuit() {
            self.write(&receiver, &key, &value);
        } else {
            self.update(&receiver, &key, &value);
        }
        value
    }

    fn assigned(&mut self, assign: &'a AssignExpr, current: impl FnOnce(&mut Self) -> Value) -> Value {
        let Some(op) = assign.op.to_update() else { return self.expr(&assign.right) };
        let current = current(self);
        if assign.op.may_short_circuit() {
            let (kept, goes_on) = self.short_circuit(op, &current);
            return kept.or(&self.branch(goes_on, &assign.right, Use::Value));
        }
        let operand = self.expr(&assign.right);
        self.check_printable(&operand, assign.right.span());
        if op == BinaryOp::Add { sum(&current, &operand) } else { Case::Number.into() }
    }

    fn instance_of(&mut self, value: &Value, constructor: &Value) -> Value {
        let name = if let Some(Case::Builtin(name)) = constructor.single() { &**self.texts.get(name) } else { "" };
        let outcome = |case| match case {
            // A tool's result may also be a promise of it.
            _ if name == "Promise" => None,
            Case::Object(id) if matches!(name, "Array" | "Map" | "Set" | "Date" | "RegExp") => {
                Some(self.type_name(Case::Object(id)) == Some(name))
            }
            Case::Object(id) if self.objects[id].source.is_some() && name != "Object" => Some(false),
            Case::Object(_) | Case::Function(_) | Case::Tool(_) | Case::Namespace(_) => None,
            _ if case.is_opaque() => None,
            _ => Some(false),
        };
        Value::truth(value.any(|case| outcome(case) != Some(false)), value.any(|case| outcome(case) != Some(true)))
    }
}

fn type_of(case: Case) -> Option<&'static str> {
    Some(match case {
        Case::Unknown | Case::Builtin(_) => return None,
        Case::Undefined => "undefined",
        Case::Bool(_) => "boolean",
        Case::Number | Case::NumberIs(_) => "number",
        Case::String | Case::StringIs(_) | Case::Member(_) => "string",
        Case::Tool(_) | Case::Function(_) => "function",
        Case::Null | Case::Namespace(_) | Case::Object(_) => "object",
    })
}

fn loosely_equal(a: &Value, b: &Value) -> Value {
    let all = |value: &Value, test: fn(Case) -> bool| value.cases().all(test);
    if all(a, Case::is_nullish) || all(b, Case::is_nullish) || (all(a, Case::is_string) && all(b, Case::is_string)) {
        let merged =
            |value: &Value| value.cases().map(|case| if case.is_nullish() { Case::Null } else { case }).collect();
        Value::equals(&merged(a), &merged(b))
    } else {
        Value::boolean()
    }
}

fn sum(a: &Value, b: &Value) -> Value {
    if a.is_empty() || b.is_empty() {
        return Value::NONE;
    }
    // An object may turn into either.
    let numeric = |case: Case| !case.is_string();
    let textual = |case: Case| case.is_string() || case.is_opaque() || case >= Case::Tool(0);
    let number = (a.any(numeric) && b.any(numeric)).then_some(Case::Number);
    number.into_iter().chain((a.any(textual) || b.any(textual)).then_some(Case::String)).collect()
}
