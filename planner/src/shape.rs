//! Reads the shape of a machine's variable, which is TypeScript text.

use std::sync::Arc;

use planscript_syntax::{Options, offset, parse};
use planscript_tools::{Field, Object, Type};
use swc_common::Span;
use swc_ecma_ast::*;
use swc_ecma_visit::{Visit, VisitWith};

/// What lies deeper is `unknown`.
const MAX_DEPTH: usize = 12;
const ALIAS: &str = "type T = ";

fn with_type<T>(shape: &str, visit: impl FnOnce(&TsType) -> T) -> Option<T> {
    let of_alias = |body: &[Stmt]| match body {
        [Stmt::Decl(Decl::TsTypeAlias(alias))] => Some(visit(&alias.type_ann)),
        _ => None,
    };
    parse(&format!("{ALIAS}{shape}"), Options { typescript_first: true, ..Options::default() }, of_alias).ok().flatten()
}

/// What is more than plain data, such as a function or a `Map`, is `unknown`.
pub(crate) fn to_type(shape: &str) -> Type {
    with_type(shape, |ty| convert(ty, 0)).unwrap_or(Type::Unknown)
}

fn convert(ty: &TsType, depth: usize) -> Type {
    let inner = |ty| if depth < MAX_DEPTH { convert(ty, depth + 1) } else { Type::Unknown };
    match ty {
        TsType::TsKeywordType(keyword) => match keyword.kind {
            TsKeywordTypeKind::TsStringKeyword => Type::String,
            TsKeywordTypeKind::TsNumberKeyword => Type::Number,
            TsKeywordTypeKind::TsBooleanKeyword => Type::Boolean,
            TsKeywordTypeKind::TsNullKeyword => Type::Null,
            _ => Type::Unknown,
        },
        TsType::TsParenthesizedType(parenthesized) => inner(&parenthesized.type_ann),
        TsType::TsArrayType(array) => Type::Array(Arc::new(inner(&array.elem_type))),
        TsType::TsTupleType(tuple) => Type::Tuple(tuple.elem_types.iter().map(|element| inner(&element.ty)).collect()),
        TsType::TsUnionOrIntersectionType(TsUnionOrIntersectionType::TsUnionType(union)) => {
            Type::union(union.types.iter().map(|member| inner(member)))
        }
        TsType::TsTypeRef(reference) => {
            let arguments = reference.type_params.as_ref().map_or(&[][..], |arguments| &arguments.params);
            match (reference.type_name.as_ident().map(|name| &*name.sym), arguments) {
                (Some("Date"), []) => Type::Date,
                (Some("Record"), [_, value]) => {
                    Type::Object(Object { rest: Some(inner(value)), ..Object::default() }.into())
                }
                _ => Type::Unknown,
            }
        }
        TsType::TsTypeLit(literal) => {
            let mut object = Object { rest: literal.members.is_empty().then_some(Type::Unknown), ..Object::default() };
            for member in &literal.members {
                if let Some(property) = member.as_ts_property_signature()
                    && let (Some(name), Some(annotation)) = (key_of(property), &property.type_ann)
                {
                    let ty = inner(&annotation.type_ann);
                    object.fields.insert(name, Field { ty, required: !property.optional, description: String::new() });
                } else {
                    object.rest = Some(Type::Unknown);
                }
            }
            Type::Object(object.into())
        }
        _ => Type::Unknown,
    }
}

fn key_of(property: &TsPropertySignature) -> Option<String> {
    match &*property.key {
        Expr::Ident(name) if !property.computed => Some(name.sym.to_string()),
        Expr::Lit(Lit::Str(name)) => Some(name.value.to_string_lossy().into_owned()),
        Expr::Lit(Lit::Num(number)) => Some(number.value.to_string()),
        _ => None,
    }
}

/// Keys come from tools too. An object with a key that reads like a sentence or an address becomes a plain record.
pub(crate) fn without_data_keys(shape: &str) -> String {
    let mut tables = Tables(Vec::new());
    if with_type(shape, |ty| ty.visit_with(&mut tables)).is_none() {
        return "unknown".into();
    }
    let (mut text, mut copied) = (String::new(), 0);
    for span in tables.0 {
        let [start, end] = [span.lo, span.hi].map(|at| (offset(at) as usize).saturating_sub(ALIAS.len()));
        text += shape.get(copied..start).unwrap_or_default();
        text += "Record<string, unknown>";
        copied = end;
    }
    text + shape.get(copied..).unwrap_or_default()
}

struct Tables(Vec<Span>);

impl Visit for Tables {
    fn visit_ts_type_lit(&mut self, object: &TsTypeLit) {
        let is_name = |key: String| {
            let is_ordinary =
                |(at, c): (usize, char)| c.is_alphanumeric() || " _-$.#:()%".contains(c) || (at, c) == (0, '@');
            key.len() <= 48 && key.split(' ').count() <= 3 && key.char_indices().all(is_ordinary)
        };
        if object.members.iter().filter_map(|member| key_of(member.as_ts_property_signature()?)).all(is_name) {
            object.visit_children_with(self);
        } else {
            self.0.push(object.span);
        }
    }
}
