//! Destructuring, in declarations, parameters and assignments.

use swc_ecma_ast as ast;

use super::assignment::Target;
use super::control::Iteration;
use super::{Lowerer, Use, deeper, extent, start};
use crate::ir::{BinaryOp, Element, Expr, Extent, Op, Place, UnaryOp};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    /// The names have been declared, and get their first values.
    Initialise,
    Assign,
}

/// Lowers the value for a pattern. It is asked once the pattern's own operands have been evaluated.
type Source<'s, 'a> = Box<dyn FnOnce(&mut Lowerer<'a>) -> Expr + 's>;

impl<'a> Lowerer<'a> {
    pub(super) fn bind(&mut self, pattern: &ast::Pat, binding: Binding, value: Expr, text: Extent) {
        self.bind_lazily(pattern, binding, text, Box::new(|_| value));
    }

    fn bind_lazily(&mut self, pattern: &ast::Pat, binding: Binding, text: Extent, source: Source<'_, 'a>) {
        deeper(|| match pattern {
            ast::Pat::Ident(name) => {
                let value = source(self);
                self.bind_name(name, binding, value);
            }
            ast::Pat::Assign(choice) => {
                let name = choice.left.as_ident().map(|name| &name.id);
                let with_default = |this: &mut Self| {
                    let value = source(this);
                    this.or_default(value, &choice.right, name)
                };
                self.bind_lazily(&choice.left, binding, text, Box::new(with_default));
            }
            ast::Pat::Array(array) => {
                let value = source(self);
                self.array_pattern(array, value, binding, text);
            }
            ast::Pat::Object(object) => {
                let value = source(self);
                self.object_pattern(object, value, binding);
            }
            ast::Pat::Rest(rest) => self.bind_lazily(&rest.arg, binding, text, source),
            ast::Pat::Expr(expr) if let Some(target) = Target::of(expr) => {
                _ = self.assign_to(target, Use::Dropped, source)
            }
            _ => _ = self.invalid_target(start(pattern)),
        });
    }

    fn bind_name(&mut self, name: &ast::Ident, binding: Binding, value: Expr) {
        match self.find(&name.sym) {
            Some(variable) if binding == Binding::Initialise => self.initialise_from(variable, value),
            _ => self.assign_name(name, value),
        }
    }

    fn or_default(&mut self, value: Expr, default: &ast::Expr, name: Option<&ast::Ident>) -> Expr {
        let value = self.repeatable(value);
        let missing = value.clone().binary(BinaryOp::EqEqEq, Expr::UNDEFINED, start(default));
        self.conditional(missing, |this| this.named(default, || name.map_or("", |name| &name.sym).into()), |_| value)
    }

    pub(super) fn object_pattern(&mut self, pattern: &ast::ObjectPat, value: Expr, binding: Binding) {
        let at = start(pattern);
        // Reading a named property first throws by itself, and names it.
        let reads_first = pattern.props.first().is_some_and(|first| match first {
            ast::ObjectPatProp::KeyValue(entry) => !entry.key.is_computed() && binding == Binding::Initialise,
            other => other.is_assign(),
        });
        let object = self.spill(if reads_first { value } else { value.unary(UnaryOp::Destructurable, at) });
        let has_rest = pattern.props.last().is_some_and(ast::ObjectPatProp::is_rest);
        let mut taken = Vec::new();
        for property in &pattern.props {
            let (object, at) = (object.clone(), start(property));
            match property {
                ast::ObjectPatProp::KeyValue(entry) => {
                    let key = self.key(&entry.key);
                    let key = self.spill(key);
                    taken.extend(has_rest.then(|| Element::One(key.clone())));
                    self.bind(&entry.value, binding, object.member(key, at), extent(&entry.key));
                }
                ast::ObjectPatProp::Assign(entry) => {
                    taken.extend(has_rest.then(|| Element::One(Expr::text(&entry.key.sym))));
                    let mut value = object.member(Expr::text(&entry.key.sym), at);
                    if let Some(default) = &entry.value {
                        value = self.or_default(value, default, Some(&entry.key));
                    }
                    self.bind_name(&entry.key, binding, value);
                }
                ast::ObjectPatProp::Rest(rest) => {
                    let args = [Expr::Object(Vec::new()), object, Expr::Array(std::mem::take(&mut taken))];
                    self.bind_lazily(
                        &rest.arg,
                        binding,
                        Extent::default(),
                        Box::new(|this| this.intrinsic("$copyProperties", args)),
                    );
                }
            }
        }
    }

    pub(super) fn array_pattern(&mut self, pattern: &ast::ArrayPat, source: Expr, binding: Binding, text: Extent) {
        if pattern.elems.iter().flatten().all(ast::Pat::is_ident) {
            return self.unpack(pattern, source, binding, text);
        }
        let cursor = self.open(source, text);
        self.guarded(Iteration::Sync(cursor), |this| {
            for element in &pattern.elems {
                let next = |this: &mut Self| {
                    let (value, done) = (this.temporary(), this.label());
                    this.emit(Op::Next { cursor, to: Place::Slot(value), done, skip: element.is_none() });
                    this.place(done);
                    Expr::slot(value)
                };
                let rest = |this: &mut Self| {
                    let (list, done) = (this.spill(Expr::Array(Vec::new())), this.label());
                    let (again, value) = (this.label_here(), this.temporary());
                    this.emit(Op::Next { cursor, to: Place::Slot(value), done, skip: false });
                    this.intrinsic("$append", [list.clone(), Expr::slot(value)]);
                    this.jump(again);
                    this.place(done);
                    list
                };
                match element {
                    None => _ = next(this),
                    Some(element) if element.is_rest() => {
                        this.bind_lazily(element, binding, Extent::default(), Box::new(rest))
                    }
                    Some(element) => this.bind_lazily(element, binding, Extent::default(), Box::new(next)),
                }
            }
        });
        self.emit(Op::Close { cursor, quietly: false });
    }

    /// A pattern of nothing but names and holes takes one step.
    fn unpack(&mut self, pattern: &ast::ArrayPat, source: Expr, binding: Binding, text: Extent) {
        let mut assignments = Vec::new();
        let mut place = |name: &ast::BindingIdent| match self.find(&name.sym) {
            Some(variable) if binding == Binding::Initialise => self.mark_initialised(variable),
            _ => {
                let slot = self.temporary();
                assignments.push((name.id.clone(), slot));
                Place::Slot(slot)
            }
        };
        let to = pattern.elems.iter().map(|element| element.as_ref()?.as_ident().map(&mut place)).collect();
        self.emit_at(Op::Unpack { source, to, text }, start(pattern));
        for (name, slot) in assignments {
            self.assign_name(&name, Expr::slot(slot));
        }
    }
}
