//! Scores chunks against a query: by embeddings, or by their words.

use std::collections::{HashMap, HashSet};

use planscript_models::{Model, ModelError};

use super::chunks::Chunk;
use crate::{CallContext, Progress};

/// Texts in one request for embeddings.
const BATCH: usize = 64;

/// The cosine similarities. What is embedded goes into `known` and is counted in `added`, even if a later request fails.
pub(super) async fn by_meaning(
    model: &Model,
    query: &str,
    chunks: &[Chunk],
    known: &mut HashMap<String, Vec<f32>>,
    added: &mut usize,
    context: &CallContext,
) -> Result<Vec<f64>, ModelError> {
    let query = embed(model, &[query.into()], context).await?.pop().unwrap_or_default();
    // Another model may have taken this one's name.
    known.retain(|_, vector| vector.len() == query.len());
    let mut seen = HashSet::new();
    let missing =
        chunks.iter().map(|chunk| &chunk.text).filter(|text| !known.contains_key(*text) && seen.insert(*text));
    for texts in missing.cloned().collect::<Vec<_>>().chunks(BATCH) {
        known.extend(texts.iter().cloned().zip(embed(model, texts, context).await?));
        *added += texts.len();
    }
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(*a) * f64::from(*b)).sum::<f64>();
    let scale = dot(&query, &query);
    let cosine = |vector: &Vec<f32>| dot(vector, &query) / (dot(vector, vector) * scale).sqrt();
    Ok(chunks.iter().map(|chunk| known.get(&chunk.text).map(cosine).filter(|c| c.is_finite()).unwrap_or(0.0)).collect())
}

async fn embed(model: &Model, texts: &[String], context: &CallContext) -> Result<Vec<Vec<f32>>, ModelError> {
    let made = model.embed(texts).await?;
    context.emit(Progress::Usage(made.usage));
    Ok(made.vectors.into_iter().map(|vector| vector.into_iter().map(|part| part as f32).collect()).collect())
}

/// The BM25 scores, with its usual constants.
pub(super) fn by_words(query: &str, chunks: &[Chunk]) -> Vec<f64> {
    const K: f64 = 1.2;
    const B: f64 = 0.75;
    let query = query.to_lowercase();
    let mut holders: HashMap<&str, f64> = words(&query).map(|word| (word, 0.0)).collect();
    let mut counted = Vec::new();
    for chunk in chunks {
        let (text, mut counts, mut length) = (chunk.text.to_lowercase(), std::collections::BTreeMap::new(), 0.0);
        for word in words(&text) {
            length += 1.0;
            if let Some((word, _)) = holders.get_key_value(word) {
                *counts.entry(*word).or_insert(0.0) += 1.0;
            }
        }
        counts.keys().for_each(|word| *holders.entry(word).or_default() += 1.0);
        counted.push((counts, length));
    }
    let total = chunks.len() as f64;
    let average = counted.iter().map(|(_, length)| length).sum::<f64>() / total;
    let weight = |word: &str, count: f64, length: f64| {
        let rarity = ((total + 1.0) / (holders[word] + 0.5)).ln();
        rarity * count * (K + 1.0) / (count + K * (1.0 - B + B * length / average))
    };
    counted.iter().map(|(counts, length)| counts.iter().map(|(word, n)| weight(word, *n, *length)).sum()).collect()
}

/// Chinese and Japanese have no spaces, so there each character counts as a word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_alphanumeric());
    runs.flat_map(|run| run.split_inclusive(|c| matches!(c, '\u{3040}'..='\u{9fff}')))
}
