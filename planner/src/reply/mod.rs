//! Reads a model's reply as models really write them.

mod fences;
mod unwrap;

use planscript_syntax::{Options, offset, parse_module};
use swc_common::Spanned;
use swc_ecma_ast::{Decl, Expr, ModuleItem, Stmt};

use crate::check::has_output;
use fences::Block;

/// What a reply holds.
#[derive(Debug, PartialEq)]
pub(crate) enum Reply {
    Script {
        explanation: String,
        code: String,
    },
    /// Names of tools, or words to search them by.
    WantsTools(String),
}

/// Why a reply cannot be used. The text is for the model and for people alike.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Unusable {
    #[error("The reply was empty.")]
    Empty,
    #[error("The reply reached the token limit before it ended.")]
    CutOff,
    #[error("Reasoning used up the token limit before any answer came.")]
    SpentOnReasoning,
    #[error("The reasoning never ended, so there was no answer.")]
    StillReasoning,
    #[error("The provider withheld the reply, or the model declined.")]
    Withheld,
    #[error("The reply held no script.")]
    NoScript,
    #[error("The code block was empty.")]
    EmptyBlock,
    #[error("The code block was never closed, so the script may be incomplete.")]
    Unclosed,
    #[error("The code was written in {0}, and only JavaScript can run here.")]
    OtherLanguage(String),
    #[error("The reply held several code blocks, and it is unclear which is the plan.")]
    SeveralScripts,
}

/// How a reply ended, by the provider's account.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    Complete,
    CutOff,
    Unknown,
}

pub(crate) fn read(text: &str, ending: Ending) -> Result<Reply, Unusable> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let answer = match (fences::answer(&text).filter(|answer| !answer.trim().is_empty()), ending) {
        (None, Ending::CutOff) => return Err(Unusable::SpentOnReasoning),
        (Some(_), Ending::CutOff) => return Err(Unusable::CutOff),
        (None, _) if fences::answer(&text).is_some() => return Err(Unusable::Empty),
        (None, _) => return Err(Unusable::StillReasoning),
        (Some(answer), _) => fences::unquoted(answer),
    };
    let blocks = fences::blocks(answer);
    // A fence and its closing twin also parse, as template literals.
    let is_bare_code =
        blocks.is_empty() || (blocks.iter().all(|block| !block.closed) && !answer.trim_start().starts_with('`'));
    if is_bare_code && role(answer) >= Role::Fragment {
        return Ok(Reply::Script { explanation: String::new(), code: unwrap::script(answer.trim()) });
    }
    let block = match choose(answer, &blocks) {
        Ok(block) => block,
        Err(unusable) => {
            let wanted: Vec<_> =
                blocks.iter().filter(|block| block.language == "tools").map(|block| &*block.code).collect();
            return if wanted.is_empty() { Err(unusable) } else { Ok(Reply::WantsTools(wanted.concat())) };
        }
    };
    if !block.closed && ending != Ending::Complete {
        return Err(Unusable::Unclosed);
    }
    let (before, after) = (answer[..block.place.start].trim(), answer[block.place.end..].trim());
    let explanation = if before.is_empty() { after } else { before }.to_owned();
    Ok(Reply::Script { explanation, code: unwrap::script(block.code.trim_end()) })
}

/// The part of a reply that is worth sending back to the model.
pub(crate) fn without_reasoning(text: &str) -> &str {
    fences::answer(text).unwrap_or_default().trim()
}

/// Whether a `// @continue` comment stands between a script's statements.
pub(crate) fn asks_to_continue(code: &str) -> bool {
    let marks = code.match_indices("@continue").filter(|&(at, _)| code[..at].trim_end_matches(' ').ends_with("//"));
    let marks: Vec<_> = marks.map(|(at, _)| at as u32).take(100).collect();
    let is_free = |items: &[ModuleItem], at| {
        !items.iter().any(|item| (offset(item.span_lo())..offset(item.span_hi())).contains(at))
    };
    !marks.is_empty()
        && parse_module(code, Options::default(), |items| marks.iter().any(|at| is_free(items, at))).unwrap_or(false)
}

fn parses(code: &str) -> bool {
    parse_module(code, Options::default(), |_| ()).is_ok()
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Role {
    /// Nothing but comments.
    Blank,
    /// Data or types, with nothing to run.
    Sample,
    Broken,
    /// Code that gives no output.
    Fragment,
    Whole,
}

fn role(code: &str) -> Role {
    if serde_json::from_str::<serde::de::IgnoredAny>(code).is_ok() {
        return Role::Sample;
    }
    let of_tree = |items: &[ModuleItem]| {
        let body: Vec<_> = items.iter().filter_map(ModuleItem::as_stmt).collect();
        match items {
            [] => Role::Blank,
            _ if has_output(&body) => Role::Whole,
            _ if body.iter().all(|stmt| is_inert(stmt)) => Role::Sample,
            _ => Role::Fragment,
        }
    };
    let is_braced = code.trim().starts_with('{') && code.trim().ends_with('}');
    parse_module(&unwrap::script(code), Options::default(), of_tree).unwrap_or(if is_braced {
        Role::Sample
    } else {
        Role::Broken
    })
}

/// Also true of short prose that happens to parse, such as `Done` or `Plan: none`.
fn is_inert(mut stmt: &Stmt) -> bool {
    loop {
        stmt = match stmt {
            Stmt::Labeled(labeled) => &labeled.body,
            Stmt::Block(block) if let [only] = block.stmts.as_slice() => only,
            Stmt::Expr(stmt) => {
                let value = planscript_syntax::unwrapped(&stmt.expr);
                return !matches!(
                    value,
                    Expr::Call(_) | Expr::Await(_) | Expr::Assign(_) | Expr::Arrow(_) | Expr::Fn(_) | Expr::OptChain(_)
                );
            }
            Stmt::Decl(Decl::Fn(decl)) => return decl.function.body.is_none(),
            _ => {
                return matches!(
                    stmt,
                    Stmt::Empty(_) | Stmt::Decl(Decl::TsInterface(_) | Decl::TsTypeAlias(_) | Decl::TsModule(_))
                );
            }
        };
    }
}

/// Whether a block only shows what the output will be: the words before it say so, and it computes nothing.
fn shows_output(answer: &str, block: &Block) -> bool {
    is_led_by(answer, block, &["example", "sample", "output", "will be", "would be", "like", "e.g."])
        && !block.code.contains('(')
}

/// Whether the words before a block offer it as a variation or a further step, and not in place of the earlier ones.
fn is_addition(answer: &str, block: &Block) -> bool {
    let additions =
        ["if you", "you can also", "you could", "optional", "usage", "to use", "step ", "part ", "then", "next"];
    let corrections = ["wait", "correct", "fix", "final", "actually", "full", "complete", "together"];
    is_led_by(answer, block, &additions) && !is_led_by(answer, block, &corrections)
}

/// Whether the line before a block has a word that starts with one of these.
fn is_led_by(answer: &str, block: &Block, phrases: &[&str]) -> bool {
    let lead = answer[..block.place.start].trim_end().lines().last().unwrap_or_default().to_lowercase();
    let starts_word = |(at, _): (usize, &str)| !lead[..at].ends_with(char::is_alphabetic);
    phrases.iter().any(|phrase| lead.match_indices(phrase).any(starts_word))
}

fn choose<'a>(answer: &str, blocks: &'a [Block]) -> Result<&'a Block, Unusable> {
    let possible = blocks.iter().filter(|block| block.is_tagged_script() || block.language.is_empty());
    let roles: Vec<_> = possible.map(|block| (block, role(&block.code))).collect();
    // A block with no language may as well be a log or a shell line, unless it is a whole script or the only code.
    let best_tagged = roles.iter().any(|(block, role)| block.is_tagged_script() && *role >= Role::Broken);
    let any_parses = roles.iter().any(|(_, role)| *role >= Role::Fragment);
    let least_untagged = if best_tagged {
        Role::Whole
    } else if any_parses {
        Role::Fragment
    } else {
        Role::Broken
    };
    let is_script =
        |(block, role): &&(&Block, Role)| *role >= if block.is_tagged_script() { Role::Broken } else { least_untagged };
    let mut scripts: Vec<_> = roles.iter().filter(is_script).collect();
    scripts.dedup_by_key(|(block, _)| block.code.trim());
    while let [_, .., (last, _)] = scripts.as_slice()
        && shows_output(answer, last)
    {
        scripts.pop();
    }
    match scripts.as_slice() {
        [(only, _)] => Ok(only),
        [_, .., (last, _)] if is_addition(answer, last) => Err(Unusable::SeveralScripts),
        // The last of several rivals is the model's final word. A fragment may be a step that the last one counts on.
        [earlier @ .., (last, Role::Whole)] if earlier.iter().all(|(_, role)| *role != Role::Fragment) => Ok(last),
        [_, _, ..] => Err(Unusable::SeveralScripts),
        [] if roles.iter().any(|(_, role)| *role == Role::Blank) => Err(Unusable::EmptyBlock),
        [] => {
            let is_program = |block: &&Block| {
                !matches!(&*block.language, "" | "json" | "text" | "txt" | "tools") && !block.is_tagged_script()
            };
            Err(blocks
                .iter()
                .find(is_program)
                .map_or(Unusable::NoScript, |block| Unusable::OtherLanguage(block.language.clone())))
        }
    }
}
