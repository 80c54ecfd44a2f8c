//! A lexer that ends the input early once the parser has used too much stack or time.

use std::cell::{Cell, OnceCell};

use swc_atoms::Atom;
use swc_common::{BytePos, Span};
use swc_ecma_ast::EsVersion;
use swc_ecma_parser::error::Error;
use swc_ecma_parser::input::Tokens;
use swc_ecma_parser::unstable::{Token, TokenAndSpan, TokenFlags, TokenValue};
use swc_ecma_parser::{Context, Lexer, SyntaxFlags};

use crate::diagnostic::Refusal;
use crate::{offset, stack_left};

/// Plain code spends under one; only backtracking spends more.
const TOKENS_PER_BYTE: usize = 8;
/// The parser takes quadratic time over a chain of these, without reading a token.
const MAX_ELSE_IFS: usize = 5_000;

/// The stack that the parser must leave alone. It builds chains in a loop but drops them by recursion, and each byte
/// can add a link.
pub(crate) fn reserve(source: &str) -> usize {
    (128 << 10) + source.len() * 128
}

/// What one parse may spend. The parser's copies of the lexer share it.
pub(crate) struct Budget {
    reserve: usize,
    tokens: Cell<usize>,
    else_ifs: Cell<usize>,
    /// The furthest token so far, so that backtracking counts no `else if` twice.
    furthest: Cell<(BytePos, Token)>,
    spent: OnceCell<Refusal>,
}

impl Budget {
    pub(crate) fn new(source: &str) -> Self {
        Self {
            reserve: reserve(source),
            tokens: Cell::new(4096 + source.len() * TOKENS_PER_BYTE),
            else_ifs: Cell::new(0),
            furthest: Cell::new((BytePos(0), Token::Eof)),
            spent: OnceCell::new(),
        }
    }

    /// Why the input was cut short. The parser may not have noticed.
    pub(crate) fn into_refusal(self) -> Option<Refusal> {
        self.spent.into_inner()
    }

    fn charge(&self, token: TokenAndSpan) -> Option<Refusal> {
        let at = offset(token.span.lo);
        let (furthest, previous) = self.furthest.get();
        if token.span.lo > furthest {
            self.furthest.set((token.span.lo, token.token));
            self.else_ifs.update(|count| count + usize::from(previous == Token::Else && token.token == Token::If));
        }
        self.tokens.update(|left| left.saturating_sub(1));
        if stack_left() < self.reserve {
            Some(Refusal::OutOfStack(at))
        } else if self.tokens.get() == 0 {
            Some(Refusal::Limit(at, "The code is nested too deeply to be read in time: simplify it".into()))
        } else if self.else_ifs.get() > MAX_ELSE_IFS {
            let advice = "use a `switch` or a lookup table";
            Some(Refusal::Limit(at, format!("The script has more than {MAX_ELSE_IFS} `else if` arms: {advice}")))
        } else {
            None
        }
    }
}

#[derive(Clone)]
pub(crate) struct Guarded<'a> {
    pub(crate) lexer: Lexer<'a>,
    pub(crate) budget: &'a Budget,
}

macro_rules! forward {
    (&self $($name:ident($($arg:ident: $kind:ty),*) $(-> $output:ty)?;)*) => {
        $(#[inline] fn $name(&self, $($arg: $kind),*) $(-> $output)? { Tokens::$name(&self.lexer, $($arg),*) })*
    };
    (&mut self $($name:ident($($arg:ident: $kind:ty),*) $(-> $output:ty)?;)*) => {
        $(#[inline] fn $name(&mut self, $($arg: $kind),*) $(-> $output)? { Tokens::$name(&mut self.lexer, $($arg),*) })*
    };
}

impl<'a> Tokens for Guarded<'a> {
    type Checkpoint = <Lexer<'a> as Tokens>::Checkpoint;

    #[inline]
    fn next_token(&mut self) -> TokenAndSpan {
        if self.budget.spent.get().is_some() {
            let end = Tokens::end_pos(&self.lexer);
            return TokenAndSpan { token: Token::Eof, had_line_break: true, span: Span::new(end, end) };
        }
        let token = self.lexer.next_token();
        if let Some(refusal) = self.budget.charge(token) {
            self.budget.spent.get_or_init(|| refusal);
        }
        token
    }

    forward! { &self
        ctx() -> Context;
        syntax() -> SyntaxFlags;
        target() -> EsVersion;
        checkpoint_save() -> Self::Checkpoint;
        read_string(span: Span) -> &str;
        read_atom(span: Span) -> Atom;
        start_pos() -> BytePos;
        end_pos() -> BytePos;
        has_errors() -> bool;
        diagnostic_checkpoint_save() -> (usize, usize);
        token_flags() -> TokenFlags;
        clone_token_value() -> Option<TokenValue>;
        get_token_value() -> Option<&TokenValue>;
    }

    forward! { &mut self
        set_ctx(ctx: Context);
        ctx_mut() -> &mut Context;
        checkpoint_load(checkpoint: Self::Checkpoint);
        try_load_lookahead(checkpoint: Self::Checkpoint) -> bool;
        set_expr_allowed(allow: bool);
        set_next_regexp(start: Option<BytePos>);
        add_error(error: Error);
        add_module_mode_error(error: Error);
        take_errors() -> Vec<Error>;
        diagnostic_checkpoint_load(checkpoint: (usize, usize));
        take_script_module_errors() -> Vec<Error>;
        update_token_flags(update: impl FnOnce(&mut TokenFlags));
        take_token_value() -> Option<TokenValue>;
        set_token_value(value: Option<TokenValue>);
        first_token() -> TokenAndSpan;
        scan_jsx_token() -> TokenAndSpan;
        scan_jsx_open_el_terminal_token() -> TokenAndSpan;
        rescan_jsx_open_el_terminal_token(reset: BytePos) -> TokenAndSpan;
        rescan_jsx_token(reset: BytePos) -> TokenAndSpan;
        rescan_type_gt(span: Span) -> TokenAndSpan;
        scan_jsx_identifier(start: BytePos) -> TokenAndSpan;
        scan_jsx_attribute_value() -> TokenAndSpan;
        rescan_template_token(start: BytePos, start_with_back_tick: bool) -> TokenAndSpan;
    }
}
