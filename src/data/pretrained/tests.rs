//! Fetching a model from a server on the loopback interface, and from the hub's cache.

use std::fs;
use std::time::{Duration, UNIX_EPOCH};

use super::hub::{Hub, MODELS, Published};
use super::*;
use crate::data::Store;
use crate::data::catalogue::Download;
use crate::data::download::Transfer;
use crate::data::download::tests::{reply, serve, whole};
use crate::report::Recorder;

const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

/// Each of its files holds `abc`.
const TINY: Published = Published {
    name: "tiny",
    about: "",
    credit: "",
    repository: "maker/tiny",
    revision: "c0ffee",
    downloads: &[
        Download { file: CONFIG, bytes: 3, contents: &[(CONFIG, ABC)] },
        Download { file: TOKENIZER, bytes: 3, contents: &[(TOKENIZER, ABC)] },
        Download { file: WEIGHTS, bytes: 3, contents: &[(WEIGHTS, ABC)] },
    ],
};

struct Trial {
    store: Store,
    hub: Hub,
    _folder: tempfile::TempDir,
}

impl Trial {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let hub = Hub { endpoint: String::new(), cache: folder.path().join("hub") };
        Self { store: Store { folder: folder.path().join("data") }, hub, _folder: folder }
    }

    /// Also gives the path of each request.
    fn fetch(&mut self, replies: Vec<Vec<u8>>) -> (Result<()>, Vec<String>) {
        let ((address, requests), sink) = (serve(replies), Recorder::default());
        self.hub.endpoint = address;
        let client = reqwest::blocking::Client::builder().no_proxy();
        let (mirrors, transfer) =
            (self.hub.addresses(&TINY), Transfer::new(client, &sink).unwrap());
        let outcome = TINY.fetch_from(&self.store, &self.hub, &mirrors, &transfer);
        let path = |request: String| request.split(' ').nth(1).unwrap().to_owned();
        (outcome, requests.try_iter().map(path).collect())
    }

    fn cache(&self, model: &str, contents: [&str; 3]) -> PathBuf {
        let folder = self.hub.cache.join(model).join("snapshots/1234");
        for (file, content) in FILES.into_iter().zip(contents) {
            files::write_atomically(&folder.join(file), content.as_bytes()).unwrap();
        }
        folder
    }

    fn folder(&self) -> Option<PathBuf> {
        TINY.folder(&self.store, &self.hub)
    }
}

#[test]
fn a_model_is_stored_only_once_every_file_is_right() -> Result<()> {
    let mut trial = Trial::new();
    let missing = reply("404 Not Found", "", 0, b"");
    let replies = vec![whole(b"abc"), missing.clone(), whole(b"abc"), whole(b"abd"), missing];
    let (outcome, requests) = trial.fetch(replies);
    assert!(outcome.unwrap_err().to_string().contains("model.safetensors has the wrong checksum"));
    assert_eq!(requests[0], "/maker/tiny/resolve/c0ffee/config.json");
    assert_eq!(requests[2], "/maker/tiny/resolve/main/tokenizer.json");
    assert_eq!(trial.folder(), None);

    let elsewhere = reply("302 Found", "Location: /blobs/1\r\n", 0, b"");
    let (outcome, requests) = trial.fetch(vec![elsewhere, whole(b"abc")]);
    outcome?;
    assert_eq!(requests, ["/maker/tiny/resolve/c0ffee/model.safetensors", "/blobs/1"]);
    assert_eq!(fs::read(trial.folder().unwrap().join(WEIGHTS))?, b"abc");
    Ok(())
}

#[test]
fn a_sound_copy_in_the_cache_is_used_where_it_lies() {
    for name in ["models--maker--tiny", "models--tiny"] {
        let trial = Trial::new();
        let cached = trial.cache(name, ["abc"; 3]);
        assert_eq!(trial.folder(), Some(cached));
    }
}

#[test]
fn a_sound_copy_is_read_again_only_if_it_has_changed_or_is_to_be_stored() -> Result<()> {
    let mut trial = Trial::new();
    let cached = trial.cache("models--tiny", ["abc"; 3]);
    let write = |text: &str, seconds| {
        fs::write(cached.join(WEIGHTS), text)?;
        let file = fs::File::options().write(true).open(cached.join(WEIGHTS))?;
        file.set_modified(UNIX_EPOCH + Duration::from_secs(seconds))
    };
    write("abc", 1_000_000_000)?;
    assert!(trial.folder().is_some());
    write("abd", 1_000_000_010)?;
    assert!(trial.folder().is_none());
    write("abd", 1_000_000_000)?;
    assert!(trial.folder().is_some());
    let (outcome, requests) = trial.fetch(vec![whole(b"abc")]);
    assert_eq!(requests, ["/maker/tiny/resolve/c0ffee/model.safetensors"]);
    outcome
}

#[test]
fn only_what_the_cache_has_wrong_is_downloaded() -> Result<()> {
    let mut trial = Trial::new();
    let cached = trial.cache("models--maker--tiny", ["abc", "abd", "abc"]);
    assert_eq!(trial.folder(), None);
    let (outcome, requests) = trial.fetch(vec![whole(b"abc")]);
    outcome?;
    assert_eq!(requests, ["/maker/tiny/resolve/c0ffee/model.safetensors"]);
    assert_eq!(fs::read(cached.join(WEIGHTS))?, b"abd");
    fs::remove_dir_all(&trial.hub.cache)?;
    assert_eq!(fs::read(trial.folder().unwrap().join(CONFIG))?, b"abc");
    Ok(())
}

#[test]
fn the_environment_places_the_cache_as_for_hugging_faces_tools() {
    let cache = |set: &[(&str, &str)]| {
        Hub::of(|name| set.iter().find(|(own, _)| *own == name).map(|(_, it)| it.to_string())).cache
    };
    let all = [("HF_HUB_CACHE", "a"), ("HF_HOME", "~/b"), ("XDG_CACHE_HOME", "c")];
    let home = std::env::home_dir().unwrap_or_default();
    assert_eq!(cache(&all), Path::new("a"));
    assert_eq!(cache(&all[1..]), home.join("b/hub"));
    assert_eq!(cache(&all[2..]), Path::new("c/huggingface/hub"));
    assert_eq!(cache(&[("HF_HOME", "")]), home.join(".cache/huggingface/hub"));
}

#[test]
fn each_published_model_lists_a_checksum_for_each_file() {
    for (model, file) in MODELS.iter().flat_map(|model| FILES.map(|file| (model, file))) {
        let download = model.downloads.iter().find(|download| download.file == file).unwrap();
        assert!(matches!(download.contents, [(name, sum)] if *name == file && sum.len() == 64));
    }
}
