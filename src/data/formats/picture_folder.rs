//! A folder of pictures for each class, perhaps under `train`, `val` and `test`.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::{Part, ReadOptions};
use crate::data::picture::Picture;
use crate::data::{Column, Dataset, Files, Member, Split};

/// Pictures of one size up to this are kept as they are.
const LARGEST_KEPT_SIDE: u32 = 64;
const DEFAULT_SIDE: u32 = 32;
const LARGEST_SIDE: u32 = 512;

const UNREAD_FORMATS: &[&str] = &["heic", "webp", "bmp", "tif", "tiff", "avif"];

struct Example<'a> {
    member: &'a Member,
    part: Part,
    class: String,
}

pub fn read(files: &Files, options: &ReadOptions) -> Result<Option<Dataset>> {
    let examples: Vec<Example> =
        files.members.iter().filter_map(|member| example(member, &files.origin)).collect();
    let mut classes: Vec<String> = examples.iter().map(|example| example.class.clone()).collect();
    classes.sort_by_key(|class| (class.parse::<u64>().ok(), class.clone()));
    classes.dedup();
    if classes.len() < 2 {
        let has_table = files.members.iter().any(|member| member.has_extension(&["csv", "tsv"]));
        ensure!(
            examples.is_empty() || has_table,
            "the pictures in {} are all in one folder; put each class in a folder of its own",
            files.origin
        );
        return Ok(None);
    }
    let mut dataset = Dataset::default();
    let side = options.size.unwrap_or(DEFAULT_SIDE);
    ensure!(
        (1..=LARGEST_SIDE).contains(&side),
        "the size is {side}, but must be from 1 to {LARGEST_SIDE}"
    );
    let (pictures, scaled) = decode(&examples, side, options.size.is_some())?;
    if scaled {
        dataset.notes.push(format!(
            "The pictures are cropped and scaled to {side}×{side}; the `size` option changes that."
        ));
    }
    let unread = files.members.iter().filter(|member| member.has_extension(UNREAD_FORMATS)).count();
    if unread > 0 {
        dataset
            .notes
            .push(format!("Pictures that are not PNG, JPEG or GIF are left out: {unread}."));
    }
    let channels = if pictures.iter().all(Picture::is_grey) { 1 } else { 3 };
    let (width, height) = pictures[0].size();
    for part in Part::ALL {
        let (mut pixels, mut labels) = (Vec::new(), Vec::new());
        for (example, picture) in
            examples.iter().zip(&pictures).filter(|(example, _)| example.part == part)
        {
            pixels.extend(picture.pixels(channels));
            labels.extend(classes.iter().position(|class| *class == example.class));
        }
        let inputs = Column::pictures([height as usize, width as usize, channels], pixels);
        *part.of(&mut dataset) = Split::new(vec![inputs, Column::labels(labels)])?;
    }
    dataset.classes = classes;
    Ok(Some(dataset))
}

fn example<'a>(member: &'a Member, origin: &str) -> Option<Example<'a>> {
    if !member.has_extension(&["png", "jpg", "jpeg", "gif"]) {
        return None;
    }
    let inside = member.path.strip_prefix(origin).unwrap_or(&member.path);
    let mut folders = inside.rsplit(['/', '\\']).skip(1).filter(|folder| !folder.is_empty());
    let class = folders.next().filter(|folder| Part::from_word(folder).is_none())?;
    let part = folders.find_map(Part::from_word).unwrap_or(Part::Train);
    Some(Example { member, part, class: class.nfc().collect() })
}

/// The pictures, all of one size, and whether they had to be scaled to get there.
fn decode(examples: &[Example], side: u32, always_scale: bool) -> Result<(Vec<Picture>, bool)> {
    // A photograph is scaled at once, so that only one a thread is ever whole in memory.
    let decode_one = |example: &Example| -> Result<(Picture, bool)> {
        let picture = Picture::decode(&example.member.bytes()?, &example.member.path)?;
        let (width, height) = picture.size();
        let scale = always_scale || width.max(height) > LARGEST_KEPT_SIDE;
        Ok((if scale { picture.filling(side, side) } else { picture }, scale))
    };
    let decoded = examples.par_iter().map(decode_one).collect::<Result<Vec<_>>>()?;
    let kept =
        decoded.iter().all(|(picture, scaled)| !scaled && picture.size() == decoded[0].0.size());
    let finish =
        |(picture, _): (Picture, bool)| if kept { picture } else { picture.filling(side, side) };
    Ok((decoded.into_iter().map(finish).collect(), !kept))
}
