//! The reference models of `peers/torch_steps.py`, from the ordinary layers, with random data.

use std::ops::Range;

use anyhow::Result;

use super::gpt::{CHARACTERS, Gpt};
use crate::data::text::Vocabulary;
use crate::data::{Column, Split};
use crate::nn::layers::{Linear, Plain, Sequential};
use crate::nn::sequence::{Conv1d, Design, Embedding, MaxOverTime, Padding, Translator};
use crate::nn::vision::{BatchNorm, Conv2d, ConvOptions, GlobalPool, Pair, Pool2d, Residual};
use crate::nn::{Init, Model};
use crate::tensor::Tensor;
use crate::tensor::sequence::RowUpdate;
use crate::tensor::vision::Pooling;

const ROWS: usize = 10_000;

pub struct Reference {
    pub name: &'static str,
    pub batch: usize,
    /// Whether a step takes a CPU seconds.
    pub is_large: bool,
    pub make: fn() -> Result<(Model, Split)>,
}

pub const REFERENCES: &[Reference] = &[
    Reference { name: "mlp", batch: 100, is_large: false, make: mlp },
    Reference { name: "autoencoder", batch: 100, is_large: false, make: autoencoder },
    Reference { name: "cnn", batch: 100, is_large: false, make: cnn },
    Reference { name: "textcnn", batch: 50, is_large: false, make: textcnn },
    Reference { name: "seq2seq", batch: 64, is_large: false, make: seq2seq },
    Reference { name: "gpt-small", batch: 12, is_large: false, make: || gpt(SMALL_GPT) },
    Reference { name: "gpt", batch: 64, is_large: true, make: || gpt(GPT) },
    Reference { name: "resnet", batch: 250, is_large: true, make: resnet },
];

const SMALL_GPT: Gpt = Gpt { layers: 4, heads: 4, width: 128, context: 64 };
const GPT: Gpt = Gpt { layers: 6, heads: 6, width: 384, context: 256 };

fn numbers(shape: &[usize]) -> Result<Column> {
    Ok(Column::floats(shape, Tensor::rand(&[&[ROWS], shape].concat())?.to_vec()?))
}

fn ids(range: Range<i64>, shape: &[usize]) -> Result<Column> {
    let ids = Tensor::randint(range.start, range.end, &[&[ROWS], shape].concat())?;
    Ok(Column::floats(shape, ids.to_vec()?))
}

/// Ids start at 1, so no position is padding and none of the work can be skipped.
fn sentences(words: i64, length: usize) -> Result<Column> {
    ids(1..words, &[length])
}

pub(super) fn linear(inputs: usize, outputs: usize) -> Result<Model> {
    Ok(Model::new(Linear::new(inputs, outputs, true, Init::default())?))
}

fn relu() -> Model {
    Model::new(Plain::Relu)
}

fn max_pool() -> Model {
    let (kernel, options) = (Pair::Same(2), ConvOptions::default());
    Model::new(Pool2d { pooling: Pooling::Max, kernel, options })
}

fn labelled_pictures() -> Result<Vec<Column>> {
    Ok(vec![Column { channels_last: true, ..numbers(&[32, 32, 3])? }, ids(0..10, &[])?])
}

fn sequential(layers: Vec<Model>, columns: Vec<Column>) -> Result<(Model, Split)> {
    Ok((Model::new(Sequential(layers)), Split::new(columns)?))
}

fn mlp() -> Result<(Model, Split)> {
    let layers = vec![linear(784, 1024)?, relu(), linear(1024, 1024)?, relu(), linear(1024, 10)?];
    sequential(layers, vec![numbers(&[784])?, ids(0..10, &[])?])
}

fn autoencoder() -> Result<(Model, Split)> {
    sequential(vec![linear(784, 100)?, relu(), linear(100, 784)?], vec![numbers(&[784])?])
}

fn cnn() -> Result<(Model, Split)> {
    let padded = ConvOptions { padding: Some(Pair::Same(1)), ..ConvOptions::default() };
    let conv =
        |inputs| Conv2d::new(inputs, 32, Pair::Same(3), padded, Init::default()).map(Model::new);
    let mut layers = Vec::new();
    for channels in [3, 32, 32] {
        layers.extend([conv(channels)?, relu(), conv(32)?, relu(), max_pool()]);
    }
    layers.extend([Model::new(Plain::Flatten), linear(512, 512)?, relu()]);
    layers.extend([Model::new(Plain::Dropout(0.5)), linear(512, 10)?]);
    sequential(layers, labelled_pictures()?)
}

fn textcnn() -> Result<(Model, Split)> {
    let layers = vec![
        Model::new(Embedding::new(9000, 128, 0.1, RowUpdate::Dense)?.padded(Some(Padding::Id(0)))?),
        Model::new(Conv1d::new(128, 100, &[3, 4, 5])?),
        relu(),
        Model::new(MaxOverTime),
        Model::new(Plain::Dropout(0.5)),
        linear(300, 6)?,
    ];
    sequential(layers, vec![sentences(9000, 32)?, ids(0..6, &[])?])
}

fn seq2seq() -> Result<(Model, Split)> {
    let words: Vec<String> = (0..10_000).map(|word| word.to_string()).collect();
    let vocabulary = Vocabulary::count([&words[..]], 10_000);
    let model = Translator::new(Design::default(), vocabulary.clone(), vocabulary)?;
    Ok((Model::new(model), Split::new(vec![sentences(10_000, 16)?, sentences(10_000, 17)?])?))
}

fn gpt(design: Gpt) -> Result<(Model, Split)> {
    let text = || ids(0..CHARACTERS as i64, &[design.context]);
    Ok((design.model()?, Split::new(vec![text()?, text()?])?))
}

/// ResNet-9.
fn resnet() -> Result<(Model, Split)> {
    let options =
        ConvOptions { padding: Some(Pair::Same(1)), bias: Some(false), ..ConvOptions::default() };
    let unit = |inputs, outputs, pool: Option<Model>| {
        let conv = Conv2d::new(inputs, outputs, Pair::Same(3), options, Init::default())?;
        let rest = pool.into_iter().chain([Model::new(BatchNorm::new(outputs)?), relu()]);
        anyhow::Ok(Vec::from_iter([Model::new(conv)].into_iter().chain(rest)))
    };
    let down = |inputs| unit(inputs, 2 * inputs, Some(max_pool()));
    let residual = |width| {
        let body = Sequential([unit(width, width, None)?, unit(width, width, None)?].concat());
        anyhow::Ok(vec![Model::new(Residual { body: Model::new(body), shortcut: None })])
    };
    let head = vec![Model::new(GlobalPool(Pooling::Average)), linear(512, 10)?];
    let first = [unit(3, 64, None)?, down(64)?, residual(128)?].concat();
    sequential([first, down(128)?, down(256)?, residual(512)?, head].concat(), labelled_pictures()?)
}
