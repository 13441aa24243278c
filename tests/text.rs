//! The text data sets and the translator, through the binary.

mod common;

use std::io::Write;

use common::Home;
use flate2::Compression;
use flate2::write::GzEncoder;

const TANAKA: &str = "# an old edition\r\n\
    A: 猫が好きです。\tI adore cats.#ID=1\r\nB: 猫 が 好き です\r\n\
    A: 犬が走っています。\tA dog is running.#ID=2_3\r\nB: 犬 が 走る\r\n";

#[test]
fn an_imported_corpus_trains_a_translator_that_another_run_can_use() {
    let home = Home::new();
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(&encoding_rs::EUC_JP.encode(TANAKA).0).unwrap();
    home.write("examples.gz", gzip.finish().unwrap());
    // This builds the dictionary, which must not wait for a second thread of the pool.
    home.run(&["--threads", "1", "data", "import", "examples.gz", "--as", "tanaka"])
        .succeeds()
        .prints("2 training");

    home.script(
        "d = dataset(\"tanaka\");  m = translator(d, #{embedding: 8, hidden: 12})\n\
         train(m, d, #{epochs: 80, optimizer: adam(0.05)});  save(m, \"m.safetensors\")",
    )
    .succeeds();
    home.script(
        "m = load(\"m.safetensors\")\n\
         show_translation(m, \"猫が好きです\", #{beam: 3})\n\
         translate(m, \"象が好きです。\")\n\
         show_translation(m, \" \")",
    )
    .succeeds()
    .prints("猫 | が | 好き | です | 。\nI adore cats.")
    .says("does not know 象")
    .says("nothing to translate");
    assert!(home.path().join("attention.png").exists());
}

#[test]
fn trec_keeps_every_test_question_and_a_bad_file_is_named() {
    let home = Home::new();
    home.write("qc/train_5500.label", b"LOC:city Which twin\xf0town ?\nHUM:ind Who is it ?\n");
    home.write("qc/TREC_10.label", "HUM:ind Who\nLOC:other Where ?\nNUM:date When ?\n");
    home.write("qc/README.txt", "Question classification");
    let import = || home.run(&["data", "import", "qc", "--as", "trec"]);
    import().succeeds().prints("2 training and 3 test examples");
    home.write("qc/TREC_10.label", "HUM:ind Who\nno label here\n");
    import().exits(1).says("TREC_10.label, line 2");
}
