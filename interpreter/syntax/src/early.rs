//! The errors that the parser does not report, the syntax that we leave out, and the depth of the tree.

use std::mem::replace;

use rustc_hash::{FxHashMap, FxHashSet};
use swc_atoms::Atom;
use swc_common::Spanned;
use swc_ecma_ast::*;
use swc_ecma_visit::{Visit, VisitWith};

use crate::diagnostic::{Refusal, TOO_DEEP};
use crate::grammar::NO_WITH;
use crate::scopes::{Kind, Scopes};
use crate::{MAX_DEPTH, bound_names, offset, stack_left, unwrapped};

const NO_MODULES: &str = "Modules are not supported: tools need no `import`, and the output needs no `export`";

/// Gives the depth of the tree.
pub(crate) fn check(items: &[ModuleItem], modules: bool) -> Result<usize, Refusal> {
    let mut check = Check { modules, ..Check::default() };
    items.iter().for_each(|item| check.visit_module_item(item));
    match check.limit {
        Some(refusal) => Err(refusal),
        None if check.errors.is_empty() => Ok(check.deepest),
        None => Err(Refusal::Errors(check.errors)),
    }
}

/// How `super` may be used.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Home {
    #[default]
    None,
    Method,
    DerivedConstructor,
}

#[derive(Default)]
struct Check {
    modules: bool,
    errors: Vec<(u32, String)>,
    limit: Option<Refusal>,
    depth: usize,
    deepest: usize,
    scopes: Scopes,
    home: Home,
    /// For each private name, how many of the enclosing classes declare it.
    private: FxHashMap<Atom, usize>,
    /// Inside a type or a `declare`, which are erased.
    erased: bool,
}

impl Check {
    fn error(&mut self, node: &impl Spanned, message: impl Into<String>) {
        if !self.erased {
            self.errors.push((offset(node.span_lo()), message.into()));
        }
    }

    fn level(&mut self, node: &impl Spanned, inside: impl FnOnce(&mut Self)) {
        if self.limit.is_some() {
        } else if self.depth >= MAX_DEPTH {
            self.limit = Some(Refusal::Limit(offset(node.span_lo()), TOO_DEEP.into()));
        } else if self.depth >= self.deepest && stack_left() < 128 << 10 {
            self.limit = Some(Refusal::OutOfStack(offset(node.span_lo())));
        } else {
            self.depth += 1;
            self.deepest = self.deepest.max(self.depth);
            inside(self);
            self.depth -= 1;
        }
    }

    fn erased(&mut self, inside: impl FnOnce(&mut Self)) {
        let outer = replace(&mut self.erased, true);
        inside(self);
        self.erased = outer;
    }

    fn block(&mut self, inside: impl FnOnce(&mut Self)) {
        let outer = self.scopes.open(false);
        inside(self);
        self.scopes.close(outer);
    }

    fn function(&mut self, home: Home, inside: impl FnOnce(&mut Self)) {
        let (outer, outer_home) = (self.scopes.open(true), replace(&mut self.home, home));
        inside(self);
        self.scopes.close(outer);
        self.home = outer_home;
    }

    fn declare(&mut self, name: &Ident, kind: Kind) {
        if !self.erased && !self.scopes.declare(&name.sym, kind) {
            self.error(name, format!("Identifier '{}' has already been declared", name.sym));
        }
    }

    fn declare_all(&mut self, pattern: &Pat, kind: Kind) {
        bound_names(pattern, &mut |name| self.declare(name, kind));
    }

    fn method(&mut self, function: &Function) {
        self.function(Home::Method, |this| function.visit_children_with(this));
    }

    fn private_name(&mut self, name: &PrivateName) {
        if self.private.get(&name.name).is_none_or(|&classes| classes == 0) {
            self.error(name, format!("Private field '#{}' must be declared in an enclosing class", name.name));
        }
    }

    /// A private name is declared once, or by one getter and one setter.
    fn private_members(&mut self, class: &Class) -> FxHashSet<Atom> {
        let mut declared: FxHashMap<Atom, (u8, bool)> = FxHashMap::default();
        for member in &class.body {
            let (key, roles, is_static) = match member {
                ClassMember::PrivateProp(field) => (&field.key, 0b11, field.is_static),
                ClassMember::PrivateMethod(method) if method.function.body.is_some() => match method.kind {
                    MethodKind::Getter => (&method.key, 0b01, method.is_static),
                    MethodKind::Setter => (&method.key, 0b10, method.is_static),
                    MethodKind::Method => (&method.key, 0b11, method.is_static),
                },
                _ => continue,
            };
            let (taken, was_static) = declared.entry(key.name.clone()).or_insert((0, is_static));
            if replace(taken, *taken | roles) & roles != 0 || *was_static != is_static {
                self.error(key, format!("Identifier '#{}' has already been declared", key.name));
            }
        }
        declared.into_keys().collect()
    }

    fn class_member(&mut self, member: &ClassMember, derived: bool) {
        match member {
            ClassMember::Constructor(constructor) => {
                let home = if derived { Home::DerivedConstructor } else { Home::Method };
                self.function(home, |this| constructor.visit_children_with(this));
            }
            ClassMember::Method(method) => {
                method.key.visit_with(self);
                self.method(&method.function);
            }
            ClassMember::PrivateMethod(method) => self.method(&method.function),
            ClassMember::ClassProp(field) => {
                field.key.visit_with(self);
                field.decorators.visit_with(self);
                field.type_ann.visit_with(self);
                self.function(Home::Method, |this| field.value.visit_with(this));
            }
            ClassMember::StaticBlock(block) => self.function(Home::Method, |this| block.body.stmts.visit_with(this)),
            ClassMember::AutoAccessor(field) => {
                self.error(field, "`accessor` fields are not supported: use a plain field")
            }
            _ => self.function(Home::Method, |this| member.visit_children_with(this)),
        }
    }

    fn assigned(&mut self, target: &Expr) {
        match unwrapped(target) {
            Expr::Ident(name) => self.assigned_name(name),
            Expr::Member(_) | Expr::SuperProp(_) => {}
            _ => self.error(target, "This cannot be assigned to"),
        }
    }

    fn assigned_name(&mut self, name: &Ident) {
        if matches!(&*name.sym, "eval" | "arguments" | "this") {
            self.error(name, format!("`{}` cannot be declared or assigned in strict mode", name.sym));
        }
    }

    fn deleted(&mut self, operand: &Expr) {
        let member = match unwrapped(operand) {
            Expr::Ident(name) => return self.error(name, "`delete` needs a property, not a variable"),
            Expr::OptChain(chain) => chain.base.as_member(),
            other => other.as_member(),
        };
        if member.is_some_and(|member| member.prop.is_private_name()) {
            self.error(operand, "Private fields cannot be deleted");
        }
    }
}

impl Visit for Check {
    fn visit_stmt(&mut self, stmt: &Stmt) {
        self.level(stmt, |this| match stmt {
            Stmt::With(_) => this.error(stmt, NO_WITH),
            Stmt::For(_) | Stmt::ForIn(_) | Stmt::ForOf(_) | Stmt::Switch(_) => {
                this.block(|this| stmt.visit_children_with(this));
            }
            _ => stmt.visit_children_with(this),
        });
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.level(expr, |this| {
            match expr {
                Expr::Bin(BinExpr { op: BinaryOp::In, left, right, .. }) if let Expr::PrivateName(name) = &**left => {
                    this.private_name(name);
                    return right.visit_with(this);
                }
                Expr::PrivateName(_) => this.error(expr, "A private name belongs after `.` or before `in`"),
                Expr::Unary(UnaryExpr { op: UnaryOp::Delete, arg, .. }) => this.deleted(arg),
                Expr::Update(update) => this.assigned(&update.arg),
                Expr::SuperProp(_) if this.home == Home::None => this.error(expr, "`super` works only in a method"),
                Expr::MetaProp(meta) if meta.kind == MetaPropKind::ImportMeta => this.error(expr, NO_MODULES),
                _ => {}
            }
            expr.visit_children_with(this);
        });
    }

    fn visit_pat(&mut self, pattern: &Pat) {
        if let Pat::Expr(target) = pattern {
            self.assigned(target);
        }
        self.level(pattern, |this| pattern.visit_children_with(this));
    }

    fn visit_binding_ident(&mut self, name: &BindingIdent) {
        self.assigned_name(name);
        name.type_ann.visit_with(self);
    }

    fn visit_simple_assign_target(&mut self, target: &SimpleAssignTarget) {
        match target {
            SimpleAssignTarget::Paren(ParenExpr { expr, .. })
            | SimpleAssignTarget::TsAs(TsAsExpr { expr, .. })
            | SimpleAssignTarget::TsSatisfies(TsSatisfiesExpr { expr, .. })
            | SimpleAssignTarget::TsNonNull(TsNonNullExpr { expr, .. })
            | SimpleAssignTarget::TsTypeAssertion(TsTypeAssertion { expr, .. }) => self.assigned(expr),
            SimpleAssignTarget::OptChain(_) | SimpleAssignTarget::TsInstantiation(_) => {
                self.error(target, "This cannot be assigned to");
            }
            SimpleAssignTarget::SuperProp(_) if self.home == Home::None => {
                self.error(target, "`super` works only in a method");
            }
            _ => {}
        }
        target.visit_children_with(self);
    }

    fn visit_ts_type(&mut self, node: &TsType) {
        self.level(node, |this| this.erased(|this| node.visit_children_with(this)));
    }

    fn visit_ts_entity_name(&mut self, node: &TsEntityName) {
        self.level(node, |this| node.visit_children_with(this));
    }

    fn visit_ts_namespace_body(&mut self, node: &TsNamespaceBody) {
        self.level(node, |this| node.visit_children_with(this));
    }

    fn visit_module_decl(&mut self, decl: &ModuleDecl) {
        if !self.modules {
            self.error(decl, NO_MODULES);
        }
        decl.visit_children_with(self);
    }

    fn visit_decl(&mut self, decl: &Decl) {
        let declared = match decl {
            Decl::Class(class) => (!class.declare).then_some((&class.ident, Kind::Lexical)),
            Decl::TsEnum(members) => (!members.declare).then_some((&members.id, Kind::Lexical)),
            Decl::Fn(function) if function.function.body.is_some() => {
                Some((&function.ident, if self.scopes.at_top_of_function() { Kind::Var } else { Kind::Lexical }))
            }
            Decl::Var(variables) if !variables.declare => return variables.visit_with(self),
            Decl::Using(using) => return using.visit_with(self),
            Decl::TsModule(module) if !module.declare => {
                return self.error(decl, "Namespaces are not supported: use a plain object");
            }
            _ => None,
        };
        let Some((name, kind)) = declared else { return self.erased(|this| decl.visit_children_with(this)) };
        self.declare(name, kind);
        decl.visit_children_with(self);
    }

    fn visit_var_decl(&mut self, decl: &VarDecl) {
        for declarator in &decl.decls {
            self.declare_all(&declarator.name, if decl.kind == VarDeclKind::Var { Kind::Var } else { Kind::Lexical });
            declarator.visit_children_with(self);
        }
    }

    fn visit_block_stmt(&mut self, block: &BlockStmt) {
        self.block(|this| block.stmts.visit_with(this));
    }

    fn visit_catch_clause(&mut self, clause: &CatchClause) {
        self.block(|this| {
            if let Some(pattern) = &clause.param {
                this.declare_all(pattern, if pattern.is_ident() { Kind::Caught } else { Kind::Lexical });
                pattern.visit_with(this);
            }
            clause.body.stmts.visit_with(this);
        });
    }

    fn visit_function(&mut self, function: &Function) {
        self.function(Home::None, |this| function.visit_children_with(this));
    }

    fn visit_arrow_expr(&mut self, arrow: &ArrowExpr) {
        self.function(self.home, |this| {
            arrow.params.iter().for_each(|pattern| this.declare_all(pattern, Kind::Parameter));
            arrow.visit_children_with(this);
        });
    }

    fn visit_param(&mut self, param: &Param) {
        self.declare_all(&param.pat, Kind::Parameter);
        param.visit_children_with(self);
    }

    fn visit_ts_param_prop_param(&mut self, param: &TsParamPropParam) {
        match param {
            TsParamPropParam::Ident(name) => self.declare(name, Kind::Parameter),
            TsParamPropParam::Assign(default) => self.declare_all(&default.left, Kind::Parameter),
        }
        param.visit_children_with(self);
    }

    fn visit_class(&mut self, class: &Class) {
        class.decorators.visit_with(self);
        class.super_class.visit_with(self);
        class.type_params.visit_with(self);
        class.super_type_params.visit_with(self);
        class.implements.visit_with(self);
        let names = self.private_members(class);
        names.iter().for_each(|name| *self.private.entry(name.clone()).or_default() += 1);
        class.body.iter().for_each(|member| self.class_member(member, class.super_class.is_some()));
        names.into_iter().for_each(|name| *self.private.entry(name).or_default() -= 1);
    }

    fn visit_object_lit(&mut self, object: &ObjectLit) {
        let is_proto = |key: &&PropName| match key {
            PropName::Ident(name) => name.sym == "__proto__",
            PropName::Str(name) => name.value == "__proto__",
            _ => false,
        };
        let keys = object.props.iter().filter_map(|entry| Some(&entry.as_prop()?.as_key_value()?.key));
        if let Some(second) = keys.filter(is_proto).nth(1) {
            self.error(second, "An object literal can set `__proto__` only once");
        }
        object.visit_children_with(self);
    }

    fn visit_prop(&mut self, property: &Prop) {
        match property {
            Prop::Getter(GetterProp { key, function, .. })
            | Prop::Setter(SetterProp { key, function, .. })
            | Prop::Method(MethodProp { key, function }) => {
                key.visit_with(self);
                self.method(function);
            }
            Prop::Assign(default) => self.error(&default.key, "A property takes its value after `:`, not after `=`"),
            _ => property.visit_children_with(self),
        }
    }

    fn visit_member_prop(&mut self, property: &MemberProp) {
        match property {
            MemberProp::PrivateName(name) => self.private_name(name),
            _ => property.visit_children_with(self),
        }
    }

    fn visit_callee(&mut self, callee: &Callee) {
        match callee {
            Callee::Super(_) if self.home < Home::DerivedConstructor => {
                self.error(callee, "`super()` works only in the constructor of a class that extends another");
            }
            Callee::Import(_) => self.error(callee, NO_MODULES),
            _ => callee.visit_children_with(self),
        }
    }

    fn visit_regex(&mut self, literal: &Regex) {
        let pattern: Vec<_> = literal.exp.encode_utf16().collect();
        if let Err(error) = literal.flags.parse().and_then(|flags| planscript_regex::Regex::check(&pattern, flags)) {
            self.error(literal, format!("Invalid regular expression: {error}"));
        }
    }

    fn visit_big_int(&mut self, literal: &BigInt) {
        self.error(literal, "BigInt is not supported: use a number, or a string for a long id");
    }

    fn visit_decorator(&mut self, decorator: &Decorator) {
        self.error(decorator, "Decorators are not supported: call the function yourself");
    }

    fn visit_using_decl(&mut self, decl: &UsingDecl) {
        self.error(decl, "`using` is not supported: use `try` and `finally`");
    }

    fn visit_invalid(&mut self, node: &Invalid) {
        self.error(node, "This is not valid syntax");
    }
}
