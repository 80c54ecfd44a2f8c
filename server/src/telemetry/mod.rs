//! Where a long-running process sends what `tracing` reports: warnings to the operator, spans to a collector.

#[cfg(feature = "otel")]
mod otlp;

use std::io;
use std::sync::Arc;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Keep it until the process ends. Dropping it sends the last spans, which blocks for up to five seconds.
pub struct Telemetry {
    #[cfg(feature = "otel")]
    _export: Option<otlp::Export>,
}

impl Telemetry {
    /// Sets the process's subscriber, unless it has one. That gives each warning to `warn` and, with the feature
    /// `otel`, exports spans if the standard `OTEL_*` variables ask for that.
    pub fn start(warn: impl Fn(&str) + Send + Sync + 'static) -> Self {
        #[cfg(feature = "otel")]
        let export = otlp::Export::from_environment().unwrap_or_else(|problem| {
            warn(&format!("no spans are exported: {problem}"));
            None
        });
        let warn = Warn(Arc::new(warn));
        let lines = tracing_subscriber::fmt::layer().without_time().with_level(false).with_target(false);
        let wanted = Targets::new().with_target("planscript", Level::WARN).with_default(Level::ERROR);
        let subscriber =
            tracing_subscriber::registry().with(lines.with_writer(move || warn.clone()).with_filter(wanted));
        #[cfg(feature = "otel")]
        let subscriber = subscriber.with(export.as_ref().map(otlp::Export::layer));
        let _ = subscriber.try_init();
        Self {
            #[cfg(feature = "otel")]
            _export: export,
        }
    }
}

/// Gets each event in one write.
#[derive(Clone)]
struct Warn(Arc<dyn Fn(&str) + Send + Sync>);

impl io::Write for Warn {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        (self.0)(String::from_utf8_lossy(line).trim());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
