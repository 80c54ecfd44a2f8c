//! Exports spans as OTLP over HTTP.

use std::sync::atomic::{AtomicBool, Ordering};

use opentelemetry::Key;
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanData, SpanExporter};
use planscript::models::Environment;
use tracing::Subscriber;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::registry::LookupSpan;

pub struct Export(SdkTracerProvider);

impl Export {
    /// `None` unless a collector or the exporter is named. The SDK reads the other variables itself.
    pub fn from_environment() -> Result<Option<Self>, String> {
        let get = |name: &str| Environment::default().get(&format!("OTEL_{name}")).map(|value| value.to_lowercase());
        let otlp =
            |name| get(&format!("EXPORTER_OTLP_TRACES_{name}")).or_else(|| get(&format!("EXPORTER_OTLP_{name}")));
        let is_wanted = match get("TRACES_EXPORTER") {
            Some(exporters) => exporters.split(',').any(|name| name.trim() == "otlp"),
            None => otlp("ENDPOINT").is_some(),
        };
        if !is_wanted || get("SDK_DISABLED").is_some_and(|is| is == "true") {
            return Ok(None);
        }
        if let Some(protocol) = otlp("PROTOCOL").filter(|protocol| protocol != "http/protobuf") {
            return Err(format!("OTEL_EXPORTER_OTLP_PROTOCOL is {protocol:?}, and only http/protobuf is spoken"));
        }
        // The library's errors quote the settings, which may hold a key.
        let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().build();
        let exporter = exporter.map_err(|_| "check the OTEL_EXPORTER_OTLP_* variables; there is no compression")?;
        let mut resource = Resource::builder().build();
        if resource.get(&Key::new("service.name")).is_none_or(|name| name.as_str().starts_with("unknown_service")) {
            resource = Resource::builder().with_service_name("planscript").build();
        }
        let exporter = Watched { exporter, was_failing: AtomicBool::new(false) };
        Ok(Some(Self(SdkTracerProvider::builder().with_resource(resource).with_batch_exporter(exporter).build())))
    }

    /// Only our own spans. Events and other libraries' spans may quote arguments, results or addresses.
    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        let layer = tracing_opentelemetry::layer().with_tracer(self.0.tracer("planscript"));
        let is_ours = filter_fn(|what| what.is_span() && what.target().starts_with("planscript"));
        layer.with_location(false).with_threads(false).with_target(false).with_filter(is_ours)
    }
}

impl Drop for Export {
    fn drop(&mut self) {
        if self.0.shutdown().is_err() {
            tracing::warn!("the last spans may not have reached the OpenTelemetry collector");
        }
    }
}

/// The SDK says nothing when an export fails.
#[derive(Debug)]
struct Watched {
    exporter: opentelemetry_otlp::SpanExporter,
    was_failing: AtomicBool,
}

impl SpanExporter for Watched {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let outcome = self.exporter.export(batch).await;
        if !self.was_failing.swap(outcome.is_err(), Ordering::Relaxed) && outcome.is_err() {
            tracing::warn!("spans are being lost: the OpenTelemetry collector cannot be reached, or refuses them");
        }
        outcome
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.exporter.set_resource(resource);
    }
}
