//! The text of PDF and Word files, which are built here.

use std::io::{Cursor, Write};

use serde_json::json;

use crate::assert_has;
use crate::files::Folders;

async fn read(name: &str, bytes: &[u8]) -> Result<String, String> {
    let folders = Folders::new();
    folders.write(&format!("work/{name}"), bytes);
    let read = folders.call("read", json!({ "path": name })).await;
    read.map(|file| file["text"].as_str().unwrap().into()).map_err(|error| error.message)
}

/// One page, which may draw the form `/X`.
fn pdf(page: &str, form: &str) -> Vec<u8> {
    let stream =
        |keys: &str, content: &str| format!("<<{keys}/Length {}>>\nstream\n{content}\nendstream", content.len());
    let resources = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/XObject<</X 5 0 R>>>>";
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".into(),
        format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R{resources}>>"),
        stream("", page),
        stream("/Subtype/Form", form),
    ];
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "xref\n0 6\n0000000000 65535 f \n".to_owned());
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{}\n%%EOF", file.len()).into()
}

#[tokio::test]
async fn pdf_keeps_lines_apart_and_refuses_what_has_no_text() {
    let lines = "BT /F 12 Tf 50 700 Td (Total due) Tj 0 -14 Td (12 euros) Tj ET /X Do";
    let text = read("a.pdf", &pdf(lines, "BT /F 12 Tf 50 600 Td (Thanks) Tj ET")).await.unwrap();
    assert_eq!(text.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>(), ["Total due", "12 euros", "Thanks"]);
    assert_has(read("a.pdf", &pdf("", "")).await.unwrap_err(), "no text");
    assert_has(read("a.pdf", &pdf("/X Do", "/X Do")).await.unwrap_err(), "without end");
    assert_has(read("a.pdf", b"plain text").await.unwrap_err(), "not a PDF or Word file");
}

#[tokio::test]
async fn a_pdf_that_unpacks_without_measure_is_refused() {
    let mut packer = flate2::write::ZlibEncoder::new(b"stream\n".to_vec(), flate2::Compression::fast());
    packer.write_all(&vec![0; 4 << 20]).unwrap();
    let file = [pdf("", ""), packer.finish().unwrap().repeat(130)].concat();
    assert_has(read("a.pdf", &file).await.unwrap_err(), "unpacks to more than 512 MiB");
}

#[tokio::test]
async fn docx_gives_the_text_as_it_reads_now() {
    let xml = "<w:document><w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>R&amp;D caf&#233; </w:t></w:r>\
        <w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:ins><w:r><w:t>new</w:t></w:r></w:ins></w:p>\
        <w:tr><w:tc><w:p><w:t>a</w:t></w:p></w:tc><w:tc><w:p><w:t>b</w:t></w:p></w:tc></w:tr></w:document>";
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("word/document.xml", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(xml.as_bytes()).unwrap();
    assert_eq!(read("a.docx", archive.finish().unwrap().get_ref()).await.unwrap(), "R&D café new\na\tb");
}

#[tokio::test]
async fn doc_joins_its_pieces_and_drops_field_codes_and_deleted_text() {
    let (narrow, wide) = (b"caf\xe9 \x13LINK x\x14site\x15\r", "日本".encode_utf16().flat_map(u16::to_le_bytes));
    let mut main = vec![0; 0x200];
    (main[2], main[0x4c]) = (0xc1, narrow.len() as u8 + 2);
    main.extend(narrow.iter().copied().chain(wide));
    let (n, mut table) = (narrow.len() as u32, vec![2]);
    table.extend([28, 0, n, n + 2].into_iter().flat_map(u32::to_le_bytes));
    for place in [0x4000_0400, 0x200 + n] {
        table.extend([&[0, 0], &place.to_le_bytes()[..], &[0, 0]].concat());
    }
    // A page of properties, at 0x400, which says that a tracked change has removed the first character.
    main.resize(0x400, 0);
    main.extend([0x00, 2, 0, 0, 0x01, 2, 0, 0, 5, 0, 3, 0x00, 0x08, 1]);
    main.resize(0x600, 0);
    (main[0x5ff], main[0xfa], main[0xfe]) = (1, table.len() as u8, 12);
    table.extend([0x200, 0x201, 2].into_iter().flat_map(u32::to_le_bytes));
    for (length, expected) in [(table.len(), Some("afé site\n日本")), (table.len() - 20, None)] {
        let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
        file.create_stream("WordDocument").unwrap().write_all(&main).unwrap();
        file.create_stream("0Table").unwrap().write_all(&table[..length]).unwrap();
        assert_eq!(read("a.doc", file.into_inner().get_ref()).await.ok().as_deref(), expected);
    }
}
