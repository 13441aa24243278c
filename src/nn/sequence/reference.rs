//! The two reference models for text, each with random data of the shape that benchmarks time.

use anyhow::Result;

use super::{Conv1d, Design, Embedding, MaxOverTime, Translator};
use crate::data::text::Vocabulary;
use crate::data::{Column, Split};
use crate::nn::layers::{Linear, Plain, Sequential};
use crate::nn::{Init, Model};
use crate::tensor::Tensor;
use crate::tensor::sequence::RowUpdate;

const ROWS: usize = 10_000;

pub fn textcnn() -> Result<(Model, Split)> {
    let layers = vec![
        Model::new(Embedding::new(9000, 128, 0.1, RowUpdate::Dense)?),
        Model::new(Conv1d::new(128, 100, &[3, 4, 5])?),
        Model::new(Plain::Relu),
        Model::new(MaxOverTime),
        Model::new(Plain::Dropout(0.5)),
        Model::new(Linear::new(300, 6, true, Init::default())?),
    ];
    let labels = Column::floats(&[], Tensor::randint(0, 6, &[ROWS])?.to_vec()?);
    Ok((Model::new(Sequential(layers)), Split::new(vec![sentences(9000, 32)?, labels])?))
}

pub fn seq2seq() -> Result<(Model, Split)> {
    let words: Vec<String> = (0..10_000).map(|word| word.to_string()).collect();
    let vocabulary = Vocabulary::count([&words[..]], 10_000);
    let model = Translator::new(Design::default(), vocabulary.clone(), vocabulary)?;
    Ok((Model::new(model), Split::new(vec![sentences(10_000, 16)?, sentences(10_000, 17)?])?))
}

/// Ids start at 1, so no position is padding and none of the work can be skipped.
fn sentences(words: i64, length: usize) -> Result<Column> {
    Ok(Column::floats(&[length], Tensor::randint(1, words, &[ROWS, length])?.to_vec()?))
}
