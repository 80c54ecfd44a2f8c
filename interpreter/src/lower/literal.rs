//! Literals: primitives, templates, arrays and objects.

use planscript_syntax::{raw_text, unwrapped};
use swc_atoms::Wtf8Atom;
use swc_ecma_ast as ast;

use super::expression::constant;
use super::function::{Signature, is_anonymous};
use super::{Lowerer, Use, extent, start};
use crate::heap::{TextBuf, Value};
use crate::ir::{BinaryOp, Element, Expr, Field, Member, Op, Place, UnaryOp};
use crate::program::GlobalKind;

pub(super) fn text_of(text: &Wtf8Atom) -> TextBuf {
    text.as_str().map_or_else(|| TextBuf::Wide(text.to_ill_formed_utf16().collect()), TextBuf::from)
}

/// The name that a function gets from a key that is not computed.
pub(super) fn key_text(key: &ast::PropName) -> TextBuf {
    let mut text = TextBuf::default();
    match key {
        ast::PropName::Ident(name) => text.push_str(&name.sym),
        ast::PropName::Str(string) => return text_of(&string.value),
        ast::PropName::Num(number) => text.push_number(number.value),
        ast::PropName::Computed(_) | ast::PropName::BigInt(_) => {}
    }
    text
}

impl Lowerer<'_> {
    pub(super) fn literal(&mut self, literal: &ast::Lit) -> Expr {
        match literal {
            ast::Lit::Str(string) => Expr::Text(text_of(&string.value)),
            ast::Lit::Bool(truth) => constant(truth.value),
            ast::Lit::Num(number) => constant(number.value),
            ast::Lit::Regex(regex) => self.intrinsic("$regexp", [Expr::text(&regex.exp), Expr::text(&regex.flags)]),
            _ => Expr::Const(Value::NULL),
        }
    }

    pub(super) fn template(&mut self, template: &ast::Tpl) -> Expr {
        let mut held = Vec::new();
        for (index, part) in template.quasis.iter().enumerate() {
            if let Some(text) = part.cooked.as_ref().filter(|text| !text.is_empty()) {
                held.push(self.hold(Expr::Text(text_of(text))));
            }
            if let Some(expr) = template.exprs.get(index) {
                let value = self.plain(expr);
                held.push(self.hold(value));
            }
        }
        let at = start(template);
        let early = |part| if matches!(part, Expr::Text(_)) { part } else { Expr::unary(part, UnaryOp::ToString, at) };
        let mut parts: Vec<_> = held.into_iter().rev().map(|part| self.release_as(part, early)).collect();
        parts.reverse();
        Expr::Template(parts)
    }

    pub(super) fn tagged_template(&mut self, tagged: &ast::TaggedTpl, usage: Use) -> Expr {
        let callee = self.callee(&tagged.tag, None);
        let (callee, args) = self.with_callee(callee, |this| {
            let parts = &tagged.tpl.quasis;
            let list = |text: &dyn Fn(&ast::TplElement) -> Expr| {
                Expr::Array(parts.iter().map(text).map(Element::One).collect())
            };
            let cooked = list(&|part| part.cooked.as_ref().map_or(Expr::UNDEFINED, |text| Expr::Text(text_of(text))));
            let raw = list(&|part| Expr::text(&raw_text(part)));
            // Each place in the source always passes the same object.
            let cache = Place::Global(this.globals.add(Default::default(), GlobalKind::Mutable));
            let strings = this.logical(BinaryOp::NullishCoalescing, Expr::Peek(cache), |this| {
                this.intrinsic("templateObject", [cooked, raw])
            });
            this.emit(Op::Set { to: cache, value: strings.clone(), checked: false });
            let values = tagged.tpl.exprs.iter().map(|expr| Some((&**expr, false)));
            [Element::One(strings)].into_iter().chain(this.operands(values)).collect()
        });
        self.emit_call(callee, args, extent(&*tagged.tag), start(tagged), usage)
    }

    /// The elements of an array, or the arguments of a call.
    pub(super) fn elements<'e>(
        &mut self,
        elements: impl Iterator<Item = Option<&'e ast::ExprOrSpread>>,
    ) -> Vec<Element> {
        self.operands(elements.map(|element| element.map(|element| (&*element.expr, element.spread.is_some()))))
    }

    fn operands<'e>(&mut self, operands: impl Iterator<Item = Option<(&'e ast::Expr, bool)>>) -> Vec<Element> {
        let mut hold = |(expr, spread): (&ast::Expr, bool)| {
            let value = self.expr(expr, if spread { Use::Plain } else { Use::Escapes });
            (self.hold(value), spread.then(|| extent(expr)))
        };
        let held: Vec<_> = operands.map(|operand| operand.map(&mut hold)).collect();
        let release = |held| match held {
            None => Element::Hole,
            Some((held, None)) => Element::One(self.release(held)),
            Some((held, Some(text))) => {
                Element::Spread(self.release_as(held, |source| Expr::Array(vec![Element::Spread(source, text)])), text)
            }
        };
        let mut elements: Vec<_> = held.into_iter().rev().map(release).collect();
        elements.reverse();
        elements
    }

    pub(super) fn key(&mut self, key: &ast::PropName) -> Expr {
        match key {
            ast::PropName::Computed(computed) => self.plain(&computed.expr).unary(UnaryOp::ToKey, start(computed)),
            _ => Expr::Text(key_text(key)),
        }
    }

    pub(super) fn object(&mut self, object: &ast::ObjectLit) -> Expr {
        let is_plain = |property: &ast::Prop| match property {
            ast::Prop::KeyValue(entry) => {
                !(sets_prototype(entry) || entry.key.is_computed() && is_anonymous(&entry.value))
            }
            ast::Prop::Method(method) => !self.survey.uses_super && !method.key.is_computed(),
            other => other.is_shorthand(),
        };
        if !object.props.iter().filter_map(ast::PropOrSpread::as_prop).all(|property| is_plain(property)) {
            return self.object_in_steps(object);
        }
        let mut held = Vec::with_capacity(object.props.len());
        for property in &object.props {
            let (key, value) = match property.as_prop().map(|property| &**property) {
                Some(ast::Prop::Shorthand(name)) => {
                    (Some(self.hold(Expr::text(&name.sym))), self.identifier(name, Use::Escapes))
                }
                Some(ast::Prop::KeyValue(entry)) => {
                    let key = self.key(&entry.key);
                    (Some(self.hold(key)), self.named(&entry.value, || key_text(&entry.key)))
                }
                Some(ast::Prop::Method(method)) => {
                    let signature = Signature::method(&method.function, key_text(&method.key), None, extent(method));
                    (Some(self.hold(Expr::Text(key_text(&method.key)))), self.function(signature))
                }
                _ => (None, property.as_spread().map_or(Expr::UNDEFINED, |spread| self.plain(&spread.expr))),
            };
            held.push((key, self.hold(value)));
        }
        let release = |(key, value)| match key {
            Some(key) => Field::Data { value: self.release(value), key: self.release(key) },
            None => Field::Spread(self.release_as(value, |source| Expr::Object(vec![Field::Spread(source)]))),
        };
        let mut fields: Vec<_> = held.into_iter().rev().map(release).collect();
        fields.reverse();
        Expr::Object(fields)
    }

    /// For a literal with accessors, a prototype, `super`, or functions named by computed keys.
    fn object_in_steps(&mut self, literal: &ast::ObjectLit) -> Expr {
        let home = self.declare_hidden();
        self.initialise(home, Expr::Object(Vec::new()));
        let object = self.read(home);
        for property in &literal.props {
            let at = start(property);
            let (key, function, kind) = match property {
                ast::PropOrSpread::Spread(spread) => {
                    let source = self.plain(&spread.expr);
                    self.intrinsic("$copyProperties", [object.clone(), source]);
                    continue;
                }
                ast::PropOrSpread::Prop(property) => match &**property {
                    ast::Prop::Getter(getter) => (&getter.key, &getter.function, ast::MethodKind::Getter),
                    ast::Prop::Setter(setter) => (&setter.key, &setter.function, ast::MethodKind::Setter),
                    ast::Prop::Method(method) => (&method.key, &method.function, ast::MethodKind::Method),
                    data => {
                        self.data_property(object.clone(), data, at);
                        continue;
                    }
                },
            };
            let signature = Signature::method(function, TextBuf::default(), Some(home), extent(property));
            self.define_method(object.clone(), key, signature, kind, true);
        }
        object
    }

    fn data_property(&mut self, object: Expr, property: &ast::Prop, at: u32) {
        let (key, value) = match property {
            ast::Prop::KeyValue(entry) if sets_prototype(entry) => {
                let prototype = self.value(&entry.value);
                self.intrinsic("$inherit", [object, prototype]);
                return;
            }
            ast::Prop::KeyValue(entry) => {
                let key = self.key(&entry.key);
                let key = self.spill(key);
                (key.clone(), self.keyed(&entry.value, key))
            }
            ast::Prop::Shorthand(name) => (Expr::text(&name.sym), self.identifier(name, Use::Escapes)),
            _ => return self.refuse(at, "Invalid shorthand property initializer"),
        };
        self.emit(Op::Put { target: Member { object, key, at }, value, define: true });
    }

    /// A value that, if it is a function with no name, is named after `key`.
    pub(super) fn keyed(&mut self, value: &ast::Expr, key: Expr) -> Expr {
        match key {
            Expr::Text(name) => self.named(value, || name),
            _ if is_anonymous(unwrapped(value)) => {
                let function = self.value(value);
                self.intrinsic("$nameFunction", [function, key])
            }
            _ => self.value(value),
        }
    }
}

fn sets_prototype(entry: &ast::KeyValueProp) -> bool {
    match &entry.key {
        ast::PropName::Ident(name) => name.sym == "__proto__",
        ast::PropName::Str(string) => string.value == "__proto__",
        _ => false,
    }
}
