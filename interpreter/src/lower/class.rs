//! Classes: constructors, methods, fields, private names and TypeScript's parameter properties.

use swc_atoms::Atom;
use swc_ecma_ast as ast;

use super::expression::constant;
use super::function::Signature;
use super::literal::key_text;
use super::scope::VariableId;
use super::{Lowerer, Use, extent, start};
use crate::heap::{TextBuf, Value};
use crate::ir::{Element, Expr, Extent, Extra, Function, Member, Op, Role, Start};

/// What is done to each instance, or to the class itself, in this order within each kind.
enum Setup<'c> {
    PrivateMethod { name: &'c ast::PrivateName, function: VariableId, kind: ast::MethodKind },
    Field { key: FieldKey<'c>, value: Option<&'c ast::Expr>, at: u32 },
    Block(&'c ast::BlockStmt),
}

enum FieldKey<'c> {
    Named(TextBuf),
    Private(&'c ast::PrivateName),
    Computed(VariableId),
}

fn private_text(name: &ast::PrivateName) -> Atom {
    format!("#{}", name.name).into()
}

fn prefix(kind: ast::MethodKind) -> &'static str {
    match kind {
        ast::MethodKind::Method => "",
        ast::MethodKind::Getter => "get ",
        ast::MethodKind::Setter => "set ",
    }
}

impl Lowerer<'_> {
    pub(super) fn private_name(&mut self, name: &ast::PrivateName) -> Expr {
        self.resolve(&private_text(name), Use::Escapes).unwrap_or(Expr::UNDEFINED)
    }

    pub(super) fn class(&mut self, class: &ast::Class, own_name: Option<&ast::Ident>, name: TextBuf) -> Expr {
        super::deeper(|| self.in_scope(|this| this.class_in_scope(class, own_name, name)))
    }

    fn class_in_scope(&mut self, class: &ast::Class, own_name: Option<&ast::Ident>, name: TextBuf) -> Expr {
        let binding = own_name.map(|name| self.declare(&name.sym, true, Start::Uninitialised));
        let parent = class.super_class.as_ref().map(|parent| self.plain(parent)).map(|parent| self.spill(parent));
        // The homes of instance members and of static ones, indexed by `is_static`.
        let homes = [self.declare_hidden(), self.declare_hidden()];
        self.declare_private_names(class);
        let (setups, keys) = self.plan_setups(class, homes);
        let [instance_setup, static_setup] = setups;
        let fields = (!instance_setup.is_empty()).then(|| {
            let (fields, function) = (self.declare_hidden(), self.setup_function(instance_setup, homes[0]));
            self.initialise(fields, function);
            fields
        });
        let constructor = self.constructor(class, name, homes[0], fields);
        self.initialise(homes[1], constructor);
        let constructor = self.read(homes[1]);
        let prototype = self.intrinsic("$makeClass", [constructor.clone()].into_iter().chain(parent));
        self.initialise(homes[0], prototype);
        let mut keys = keys.into_iter();
        for member in &class.body {
            match member {
                ast::ClassMember::Method(method) if method.function.body.is_some() => {
                    let home = homes[usize::from(method.is_static)];
                    let signature = Signature::method(&method.function, TextBuf::default(), Some(home), extent(method));
                    let object = self.read(home);
                    self.define_method(object, &method.key, signature, method.kind, false);
                }
                ast::ClassMember::ClassProp(field) if field.key.is_computed() && exists(field) => {
                    let key = self.key(&field.key);
                    keys.next().into_iter().for_each(|variable| self.initialise(variable, key.clone()));
                }
                _ => {}
            }
        }
        binding.into_iter().for_each(|binding| self.initialise(binding, constructor.clone()));
        if !static_setup.is_empty() {
            let function = self.setup_function(static_setup, homes[1]);
            self.call_with(function, constructor.clone(), []);
        }
        constructor
    }

    fn declare_private_names(&mut self, class: &ast::Class) {
        let since = self.variables.len();
        for member in &class.body {
            let name = match member {
                ast::ClassMember::PrivateMethod(method) => private_text(&method.key),
                ast::ClassMember::PrivateProp(field) => private_text(&field.key),
                _ => continue,
            };
            if self.find_since(&name, since).is_none() {
                let variable = self.declare(&name, true, Start::Uninitialised);
                let symbol = self.intrinsic("$privateName", [Expr::text(&name)]);
                self.initialise(variable, symbol);
            }
        }
    }

    /// The setups of instances and of the class, and the variables that the computed keys of fields go in.
    fn plan_setups<'c>(
        &mut self,
        class: &'c ast::Class,
        homes: [VariableId; 2],
    ) -> ([Vec<Setup<'c>>; 2], Vec<VariableId>) {
        let (mut setups, mut keys) = ([Vec::new(), Vec::new()], Vec::new());
        for member in &class.body {
            let (is_static, setup) = match member {
                ast::ClassMember::PrivateMethod(method) if method.function.body.is_some() => {
                    let name = [prefix(method.kind), &private_text(&method.key)].concat().as_str().into();
                    let home = Some(homes[usize::from(method.is_static)]);
                    let function = self.declare_hidden();
                    let closure = self.function(Signature::method(&method.function, name, home, extent(method)));
                    self.initialise(function, closure);
                    (method.is_static, Setup::PrivateMethod { name: &method.key, function, kind: method.kind })
                }
                ast::ClassMember::PrivateProp(field) => (
                    field.is_static,
                    Setup::Field {
                        key: FieldKey::Private(&field.key),
                        value: field.value.as_deref(),
                        at: start(field),
                    },
                ),
                ast::ClassMember::ClassProp(field) if exists(field) => {
                    let variable = field.key.is_computed().then(|| self.declare_hidden());
                    keys.extend(variable);
                    let key = variable.map_or_else(|| FieldKey::Named(key_text(&field.key)), FieldKey::Computed);
                    (field.is_static, Setup::Field { key, value: field.value.as_deref(), at: start(field) })
                }
                ast::ClassMember::StaticBlock(block) => (true, Setup::Block(&block.body)),
                _ => continue,
            };
            setups[usize::from(is_static)].push(setup);
        }
        setups.iter_mut().for_each(|list| list.sort_by_key(|setup| !matches!(setup, Setup::PrivateMethod { .. })));
        (setups, keys)
    }

    fn setup_function(&mut self, setups: Vec<Setup>, home: VariableId) -> Expr {
        let signature = Signature { home: Some(home), ..Signature::default() };
        self.function_with(signature, |this| {
            setups.into_iter().for_each(|setup| this.with_temporaries(|this| this.set_up(setup)))
        })
    }

    fn set_up(&mut self, setup: Setup) {
        let object = self.this();
        match setup {
            Setup::PrivateMethod { name, function, kind } => {
                let args = [object, self.private_name(name), self.read(function), Expr::text(prefix(kind))];
                self.intrinsic("$definePrivateMethod", args);
            }
            Setup::Field { key, value, at } => {
                self.draft.at = at;
                let (key, name) = match key {
                    FieldKey::Named(name) => (Expr::Text(name.clone()), Expr::Text(name)),
                    FieldKey::Private(name) => (self.private_name(name), Expr::text(&private_text(name))),
                    FieldKey::Computed(variable) => (self.read(variable), self.read(variable)),
                };
                let value = value.map_or(Expr::UNDEFINED, |value| self.keyed(value, name));
                self.emit(Op::Put { target: Member { object, key, at }, value, define: true });
            }
            Setup::Block(block) => {
                let function =
                    self.function(Signature { body: &block.stmts, home: self.draft.home, ..Signature::default() });
                self.call_with(function, object, []);
            }
        }
    }

    /// In a constructor, once there is an object.
    pub(super) fn set_up_fields(&mut self, object: Expr) {
        for name in self.method().properties.clone() {
            let value = self.resolve(&name, Use::Escapes).unwrap_or(Expr::UNDEFINED);
            let target = Member { object: object.clone(), key: Expr::text(&name), at: self.draft.at };
            self.emit(Op::Put { target, value, define: true });
        }
        if let Some(fields) = self.method().fields {
            let function = self.read(fields);
            self.call_with(function, object, []);
        }
    }

    fn constructor(&mut self, class: &ast::Class, name: TextBuf, home: VariableId, fields: Option<VariableId>) -> Expr {
        let derived = class.super_class.is_some();
        let role = if derived { Role::DerivedConstructor } else { Role::BaseConstructor };
        let function = Function { name, role, extent: extent(class), ..Function::default() };
        let mut signature = Signature { function, home: Some(home), fields, ..Signature::default() };
        let mut constructors = class.body.iter().filter_map(ast::ClassMember::as_constructor);
        let Some((written, body)) = constructors.find_map(|written| Some((written, written.body.as_ref()?))) else {
            return self.function_with(signature, |this| {
                if derived {
                    let args = Expr::slot(this.extra_slot(Extra::Rest));
                    this.super_call(|_| vec![Element::Spread(args, Extent::default())], class);
                } else {
                    this.set_up_fields(Expr::slot(0));
                }
            });
        };
        let pattern = |parameter: &ast::ParamOrTsParamProp| match parameter {
            ast::ParamOrTsParamProp::Param(parameter) => parameter.pat.clone(),
            ast::ParamOrTsParamProp::TsParamProp(property) => match &property.param {
                ast::TsParamPropParam::Ident(name) => name.clone().into(),
                ast::TsParamPropParam::Assign(default) => default.clone().into(),
            },
        };
        let patterns: Vec<ast::Pat> = written.params.iter().map(pattern).collect();
        let mut properties = Vec::new();
        for (pattern, _) in patterns.iter().zip(&written.params).filter(|(_, parameter)| parameter.is_ts_param_prop()) {
            planscript_syntax::bound_names(pattern, &mut |name| properties.push(name.sym.clone()));
        }
        (signature.parameters, signature.body) = (patterns.iter().collect(), &body.stmts);
        self.function_with(signature, |this| {
            this.draft.properties = properties;
            if !derived {
                this.set_up_fields(Expr::slot(0));
            }
        })
    }

    pub(super) fn define_method(
        &mut self,
        object: Expr,
        key: &ast::PropName,
        mut signature: Signature,
        kind: ast::MethodKind,
        enumerable: bool,
    ) {
        signature.function.name.push_str(prefix(kind));
        signature.function.name.push(key_text(key).text());
        let computed = key.is_computed();
        let (key, function) = (self.key(key), self.function(signature));
        let flags = [enumerable, computed].map(|flag| constant(Value::from(flag)));
        self.intrinsic("$defineMethod", [object, key, function, Expr::text(prefix(kind))].into_iter().chain(flags));
    }
}

/// False for a field that is only a type.
fn exists(field: &ast::ClassProp) -> bool {
    !field.declare && !field.is_abstract
}
