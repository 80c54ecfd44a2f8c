//! The web page: the files of `page/`, built into the program. They hold no data, so they need no token.

use axum::Router;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;

/// Only the page's own files may be loaded or run, no string can become markup, and no other site may frame it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! files {
    ($($name:literal,)*) => {
        [
            ("/", include_str!("../page/index.html")),
            $((concat!("/page/", $name), include_str!(concat!("../page/", $name))),)*
        ]
    };
}

/// Each path, and what it serves.
const FILES: &[(&str, &str)] = &files![
    "icon.svg",
    "lib/api.js",
    "lib/dom.js",
    "lib/json.js",
    "lib/layout.js",
    "lib/live.js",
    "lib/scale.js",
    "lib/steady.js",
    "lib/words.js",
    "main.js",
    "parts/basics.js",
    "parts/code.js",
    "parts/controls.js",
    "parts/decide.js",
    "parts/form.js",
    "parts/graph.js",
    "parts/icons.js",
    "parts/pager.js",
    "parts/schema.js",
    "parts/text.js",
    "parts/value.js",
    "parts/wait.js",
    "style/base.css",
    "style/controls.css",
    "style/data.css",
    "style/frame.css",
    "style/views.css",
    "views/inbox.js",
    "views/run/index.js",
    "views/run/now.js",
    "views/run/replies.js",
    "views/run/source.js",
    "views/run/state.js",
    "views/run/step.js",
    "views/run/timeline.js",
    "views/runs.js",
    "views/signin.js",
    "views/start.js",
    "views/workflows.js",
];

pub(crate) fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |router, &(path, text)| router.route(path, get(async move || file(path, text))))
}

fn file(path: &str, text: &'static str) -> impl IntoResponse + use<> {
    let content_type = match path.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    };
    ([(header::CONTENT_TYPE, content_type), (header::CONTENT_SECURITY_POLICY, POLICY)], text)
}
