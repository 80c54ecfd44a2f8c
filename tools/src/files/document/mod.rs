//! The text of PDF and Word files.

mod doc;
mod docx;
mod pdf;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Goes by the contents, since `.doc` is often the name of a `.docx`.
pub(super) fn extract(bytes: &[u8]) -> std::result::Result<String, String> {
    let text = std::panic::catch_unwind(|| {
        let text = match bytes {
            [b'P', b'K', ..] => docx::text(bytes),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => doc::text(bytes),
            _ => pdf::text(bytes),
        };
        text.map_err(|error| format!("it is not a PDF or Word file that can be read: {error}"))
    });
    let text = text.map_err(|_| "it is damaged, or uses a feature that cannot be read")??;
    // Passing on nothing would have the model make up what the file says.
    Some(text.trim().to_owned()).filter(|text| !text.is_empty()).ok_or("it holds no text; it may be a scan".into())
}
