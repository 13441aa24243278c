//! Every format, imported from disk as people have it: whole, faulty and fuzzed.

use super::samples::*;
use super::*;
use crate::data::{Column, Store, import};
use crate::system::files::write_atomically;

type Layout<'a> = &'a [(&'a str, &'a [u8])];

const LABELS: [u8; 3] = [7, 0, 9];

/// Lays the files out in a folder, and imports the folder or, if there is just one, the file.
fn imported(layout: Layout, name: &str) -> Result<Dataset> {
    let (folder, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
    for (path, bytes) in layout {
        write_atomically(&folder.path().join(path), bytes)?;
    }
    let path =
        if let [(only, _)] = layout { folder.path().join(only) } else { folder.path().into() };
    let store = Store { folder: home.path().into() };
    let outcome = import(&store, &path, name, &ReadOptions::default());
    assert_eq!(store.load(name)?.as_ref(), outcome.as_ref().ok());
    outcome
}

fn digits() -> (Vec<u8>, Vec<u8>) {
    (idx(&[3, 28, 28], &pixels(3 * 784)), idx(&[3], &LABELS))
}

fn digits_csv(header: Option<&str>, label_last: bool) -> Vec<u8> {
    let line = |label: String, cells: Vec<String>| match label_last {
        true => format!("{},{label}\n", cells.join(",")),
        false => format!("{label},{}\n", cells.join(",")),
    };
    let mut text = header
        .map(|name| line(name.into(), (0..784).map(|place| format!("pixel{place}")).collect()))
        .unwrap_or_default();
    for (row, label) in pixels(3 * 784).chunks(784).zip(LABELS) {
        text.push_str(&line(label.to_string(), row.iter().map(u8::to_string).collect()));
    }
    text.into_bytes()
}

fn digits_npz() -> Vec<u8> {
    let floats: Vec<u8> = pixels(3 * 784)
        .iter()
        .flat_map(|&pixel| (f32::from(pixel) / 255.0).to_le_bytes())
        .collect();
    zip(&[
        ("x_train.npy", &npy("|u1", "3, 28, 28", "False", &pixels(3 * 784))),
        ("y_train.npy", &npy("|u1", "3,", "False", &LABELS)),
        ("x_test.npy", &npy("<f4", "3L, 784L", "False", &floats)),
        ("y_test.npy", &npy(">i2", "3, 1", "False", &[0, 7, 0, 0, 0, 9])),
    ])
}

#[test]
fn mnist_reads_alike_in_every_form() -> Result<()> {
    let (images, labels) = digits();
    let official: Layout = &[
        ("train-images-idx3-ubyte", &images),
        ("train-labels-idx1-ubyte", &labels),
        ("t10k-images-idx3-ubyte", &images),
        ("t10k-labels-idx1-ubyte", &labels),
    ];
    let untidy: Layout = &[
        ("MNIST/raw/Train-Images.IDX3-ubyte", &images),
        ("MNIST/raw/train-images-idx3-ubyte.gz", &gzip(&images)),
        ("MNIST/raw/._train-images-idx3-ubyte", b"clutter"),
        ("train-labels.idx1-ubyte/train-labels.idx1-ubyte", &labels),
        ("t10k-images-idx3-ubyte.GZ", &images),
        ("t10k-labels-idx1-ubyte", &gzip(&labels)),
    ];
    let layouts: [Layout; 7] = [
        official,
        untidy,
        &[("mnist.tar.gz", &gzip(&tar(official)))],
        &[("archive.zip", &zip(untidy)), ("README.md", b"notes")],
        &[("mnist.npz", &digits_npz())],
        &[
            ("mnist_train.csv", &digits_csv(None, false)),
            ("mnist_test.csv", &digits_csv(Some("label"), false)),
        ],
        &[
            ("train.csv.gz", &gzip(&digits_csv(Some("class"), true))),
            ("test.csv", &digits_csv(None, false)),
            ("sample_submission.csv", b"a,b\n"),
        ],
    ];
    let expected = Split::new(vec![
        Column::pictures([28, 28, 1], pixels(3 * 784)),
        Column::labels([7, 0, 9]),
    ])?;
    for layout in layouts {
        let dataset = imported(layout, "mnist")?;
        assert!(dataset.train == expected && dataset.test == expected, "{}", layout[0].0);
    }
    Ok(())
}

#[test]
fn kaggles_unlabelled_test_table_gives_way_to_a_held_out_part() -> Result<()> {
    let unlabelled = vec!["0"; 784].join(",");
    let dataset = imported(
        &[("train.csv", &digits_csv(Some("label"), false)), ("test.csv", unlabelled.as_bytes())],
        "mnist",
    )?;
    assert_eq!((dataset.train.labels(), dataset.test.labels()), (vec![7, 0], vec![9]));
    assert!(dataset.notes[0].contains("test.csv has no labels"));
    Ok(())
}

#[test]
fn cifar_reads_alike_in_every_form() -> Result<()> {
    let planes = pixels(3072);
    let binary = [&[6], &planes[..]].concat();
    let pickles: [&[u8]; 4] = [
        &python_2_batch(&planes, 6),
        include_bytes!("../../../tests/fixtures/data/batch-protocol-2.pickle"),
        include_bytes!("../../../tests/fixtures/data/batch-protocol-4.pickle"),
        include_bytes!("../../../tests/fixtures/data/batch-protocol-5.pickle"),
    ];
    let packed = gzip(&tar(&[("c/data_batch_1.bin", &binary), ("c/test_batch.bin", &binary)]));
    let mut datasets = vec![imported(&[("cifar-10-binary.tar.gz", &packed)], "cifar10")?];
    for pickle in pickles {
        datasets
            .push(imported(&[("py/data_batch_1", pickle), ("py/test_batch", pickle)], "CIFAR-10")?);
    }
    for dataset in datasets {
        let picture = &dataset.train.columns[0];
        let second_pixel = [1, 1025, 2049].map(|place| f32::from(planes[place]) * (1.0 / 255.0));
        assert_eq!(
            (picture.shown_shape(), &picture.gather([0])[3..6]),
            (vec![3, 32, 32], &second_pixel[..])
        );
        assert_eq!(dataset.classes[dataset.test.labels()[0]], "frog");
    }
    Ok(())
}

#[test]
fn a_fortran_array_is_put_in_row_order() -> Result<()> {
    let array = npy::parse(&npy("|u1", "2, 3", "True", &[1, 4, 2, 5, 3, 6]))?;
    assert_eq!(
        (array.shape.clone(), array.into_floats()),
        (vec![2, 3], vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0])
    );
    Ok(())
}

#[test]
fn folders_of_pictures_become_classes() -> Result<()> {
    let (red, blue) = (png(100, 70, [255, 0, 0]), png(8, 8, [0, 0, 255]));
    let dataset = imported(
        &[
            ("train/red/a.PNG", &red),
            ("train/blue/b.png", &blue),
            ("test/red/c.png", &red),
            ("cover.png", &blue),
        ],
        "colours",
    )?;
    assert_eq!(
        (&dataset.classes, dataset.train.labels(), dataset.test.labels()),
        (&vec!["blue".into(), "red".into()], vec![0, 1], vec![1])
    );
    assert_eq!(dataset.test.columns[0], Column::pictures([32, 32, 3], [255, 0, 0].repeat(1024)));
    let grey = png(6, 4, [9, 9, 9]);
    let dataset = imported(&[("10/a.png", &grey), ("9/b.png", &grey)], "greys")?;
    assert_eq!(
        (dataset.classes[0].as_str(), dataset.train.columns[0].shown_shape()),
        ("9", vec![1, 4, 6])
    );
    Ok(())
}

#[test]
fn each_fault_names_the_file_and_the_cause() {
    let (images, labels) = digits();
    let with_images = |bytes: &[u8]| {
        imported(
            &[("train-images-idx3-ubyte", bytes), ("train-labels-idx1-ubyte", &labels)],
            "mnist",
        )
    };
    let alone = |name: &str, bytes: &[u8]| imported(&[(name, bytes)], "cifar10");
    let cases = [
        (with_images(&images[..900]), "train-images", "truncated"),
        (with_images(&gzip(&images)[..60]), "train-images", "truncated"),
        (with_images(&[b"\x01\x02", &images[2..]].concat()), "train-images", "wrong magic number"),
        (with_images(&idx(&[2, 28, 28], &pixels(2 * 784))), "train-labels", "counts disagree"),
        (with_images(&idx(&[u32::MAX; 3], &[])), "train-images", "impossible"),
        (with_images(b"\n<!DOCTYPE html><title>403</title>"), "train-images", "web page"),
        (with_images(b""), "train-images", "empty"),
        (with_images(&labels), "train-images", "holds labels"),
        (with_images(&idx(&[3, 2, 2], &pixels(12))), "[1, 2, 2]", "another name"),
        (alone("train-images-idx3-ubyte", &images), "train-images", "labels for"),
        (alone("data_batch_1.bin", &[0; 4000]), "data_batch_1.bin", "truncated"),
        (alone("data_batch_1.bin", &[10; 3073]), "data_batch_1.bin", "label 10"),
        (
            alone("data_batch_1", b"\x80\x02cos\nsystem\nU\x02ls\x85R."),
            "data_batch_1",
            "`os.system`",
        ),
        (alone("a.tar", &tar(&[("../data_batch_1.bin", &[0; 3073])])), "a.tar", "escapes"),
        (alone("a.tar", &tar(&[("data_batch_1.bin", &[0; 3073])])[..2000]), "a.tar", "truncated"),
        (alone("a.zip", &zip(&[("/etc/data_batch_1.bin", &[0; 3073])])), "a.zip", "escapes"),
        (alone("a.npz", &digits_npz()[..500]), "a.npz", "truncated"),
        (
            imported(&[("a/1.png", b"not a picture"), ("b/2.png", &png(1, 1, [0; 3]))], "own"),
            "1.png",
            "PNG or JPEG",
        ),
        (imported(&[("notes.md", b"hello"), ("more.md", b"hello")], "own"), "tmp", "found no data"),
    ];
    for (outcome, file, cause) in cases {
        let message = format!("{:#}", outcome.expect_err(cause));
        assert!(message.contains(file) && message.contains(cause), "{message}");
    }
}

#[test]
fn no_damage_makes_a_reader_panic() {
    let (images, labels) = digits();
    let originals: [(&str, Vec<u8>); 8] = [
        ("train-images-idx3-ubyte", images),
        ("train-images.npy", npy("<i2", "3, 2, 2", "True", &pixels(24))),
        ("data_batch_1", python_2_batch(&pixels(3072), 1)),
        (
            "data_batch_1",
            include_bytes!("../../../tests/fixtures/data/batch-protocol-5.pickle").into(),
        ),
        ("a.zip", zip(&[("t.csv", b"a,b\n1,x\n")])),
        ("a.tar", tar(&[("t.csv", b"a,b\n1,x\n")])),
        ("t.csv", "T\n\nid;a;\"b\";label\n1;1,5;é;x\n2;(2);f;y\n3;1.200;f;x\n".into()),
        ("a/1.png", png(3, 2, [1, 2, 3])),
    ];
    let (mut random, mut rejected) = (fastrand::Rng::with_seed(1), 0);
    for (name, original) in &originals {
        for _ in 0..250 {
            let mut bytes = original.clone();
            for _ in 0..random.usize(1..4) {
                // Headers and trailers are where the structure is.
                let near = random.usize(..bytes.len().min(200));
                let place = if random.bool() { near } else { bytes.len() - 1 - near };
                match random.u8(..4) {
                    0 => bytes[place] = random.u8(..),
                    1 => bytes[place] = random.choice(*b"\0\xff\n;,\"-").unwrap(),
                    2 => bytes.insert(place, bytes[near]),
                    _ => bytes.truncate(place + 1),
                }
            }
            let members = crate::data::Member::in_memory(*name, bytes).unpack();
            let outcome = members.and_then(|mut members| {
                members.extend(
                    files(&[("b/2.png", &originals[7].1)])
                        .members
                        .into_iter()
                        .filter(|_| name.ends_with("png")),
                );
                members.extend(
                    files(&[("train-labels-idx1-ubyte", &labels)])
                        .members
                        .into_iter()
                        .filter(|_| name.starts_with("train")),
                );
                read(&Files::new("fuzz", members), &ReadOptions::default())
            });
            rejected += usize::from(outcome.is_err());
        }
    }
    assert!((500..2000).contains(&rejected), "{rejected}");
}
