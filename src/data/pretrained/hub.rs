//! Models that have names: where each is on the Hugging Face hub, in its cache, and in the store.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::{FILES, Pretrained};
use crate::data::catalogue::{self, Download};
use crate::data::download::{self, Transfer};
use crate::data::{Earlier, ReadOptions, Store};
use crate::report::{Report, Sink};
use crate::system::files;

const HUB: &str = "https://huggingface.co";
/// A file younger than this may change again and keep its time.
const COARSEST_FILE_TIME: Duration = Duration::from_secs(2);

pub struct Published {
    pub name: &'static str,
    pub about: &'static str,
    pub credit: &'static str,
    pub repository: &'static str,
    /// The commit that the checksums are of.
    pub revision: &'static str,
    /// The [`FILES`], with their exact sizes.
    pub downloads: &'static [Download],
}

const GPT2_TOKENIZER: Download = Download {
    file: "tokenizer.json",
    bytes: 1_355_256,
    contents: &[(
        "tokenizer.json",
        "8414cab924d8b9b33013f0d221c5862f365ee9be39c5c2bfae8a5a9e970478a6",
    )],
};

pub const MODELS: &[Published] = &[
    Published {
        name: "gpt2",
        about: "GPT-2, a model of 124 million weights",
        credit: "OpenAI, 2019; MIT",
        repository: "openai-community/gpt2",
        revision: "607a30d783dfa663caf39e06633721c8d4cfcd7e",
        downloads: &[
            Download {
                file: "config.json",
                bytes: 665,
                contents: &[(
                    "config.json",
                    "0daed7749b4f02b8f76240d5444551d7b08712dab4d0adb8239c56ba823bb7b4",
                )],
            },
            GPT2_TOKENIZER,
            Download {
                file: "model.safetensors",
                bytes: 548_105_171,
                contents: &[(
                    "model.safetensors",
                    "248dfc3911869ec493c76e65bf2fcf7f615828b0254c12b473182f0f81d3a707",
                )],
            },
        ],
    },
    Published {
        name: "distilgpt2",
        about: "A GPT-2 with half the layers",
        credit: "Hugging Face, 2019; Apache 2.0",
        repository: "distilbert/distilgpt2",
        revision: "2290a62682d06624634c1f46a6ad5be0f47f38aa",
        downloads: &[
            Download {
                file: "config.json",
                bytes: 762,
                contents: &[(
                    "config.json",
                    "4ec5947c1d59fee6212cdf3b0ec1a53eac02092554c5ff0a733488cbd2c64f3a",
                )],
            },
            GPT2_TOKENIZER,
            Download {
                file: "model.safetensors",
                bytes: 352_824_413,
                contents: &[(
                    "model.safetensors",
                    "e1ff18884359fe8beb795a5f414feb85a6ce3d929ad019c0d958c039d2b94a1b",
                )],
            },
        ],
    },
];

/// Finds a model by its name or its repository, however that is spelled.
pub fn find(name: &str) -> Option<&'static Published> {
    let is_it = |own| catalogue::plain(own) == catalogue::plain(name);
    MODELS.iter().find(|model| is_it(model.name) || is_it(model.repository))
}

/// What the environment says of the hub, read as Hugging Face's own tools read it.
pub struct Hub {
    pub(super) endpoint: String,
    pub(super) cache: PathBuf,
}

impl Hub {
    pub fn usual() -> Self {
        Self::of(|name| env::var(name).ok())
    }

    pub(super) fn of(variable: impl Fn(&str) -> Option<String>) -> Self {
        let variable = |name| variable(name).filter(|value| !value.trim().is_empty());
        let home = env::home_dir().unwrap_or_default();
        let folder = |name| {
            let path = PathBuf::from(variable(name)?);
            Some(path.strip_prefix("~").map_or(path.clone(), |rest| home.join(rest)))
        };
        let caches = folder("XDG_CACHE_HOME").unwrap_or_else(|| home.join(".cache"));
        let own = folder("HF_HOME").unwrap_or_else(|| caches.join("huggingface"));
        let cache = folder("HF_HUB_CACHE").or_else(|| folder("HUGGINGFACE_HUB_CACHE"));
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| HUB.to_owned());
        Self {
            endpoint: endpoint.trim().trim_end_matches('/').to_owned(),
            cache: cache.unwrap_or_else(|| own.join("hub")),
        }
    }

    /// A mirror may know only `main`. The checksums hold either way.
    pub(super) fn addresses(&self, model: &Published) -> Vec<String> {
        let start = format!("{}/{}/resolve", self.endpoint, model.repository);
        [model.revision, "main"].map(|revision| format!("{start}/{revision}/")).into()
    }

    /// The cache has a folder for each name that a model was asked for by, and in it one a commit.
    fn snapshots(&self, model: &Published) -> Vec<PathBuf> {
        let folder = |name: &str| self.cache.join(format!("models--{}", name.replace('/', "--")));
        let lists =
            [model.repository, model.name].map(|name| folder(name).join("snapshots").read_dir());
        lists.into_iter().flatten().flatten().flatten().map(|entry| entry.path()).collect()
    }
}

impl Published {
    pub fn download_megabytes(&self) -> u64 {
        catalogue::megabytes(self.downloads)
    }

    /// Where it is in the store, or else where the hub's cache has a sound copy.
    pub fn folder(&self, store: &Store, hub: &Hub) -> Option<PathBuf> {
        let is_whole = |folder: &PathBuf| self.downloads.iter().all(|file| still_has(folder, file));
        let stored = Some(self.place(store)).filter(|folder| folder.is_dir());
        stored.or_else(|| hub.snapshots(self).into_iter().find(is_whole))
    }

    /// Like [`Self::folder`], with an error that says how to get it.
    pub fn require_folder(&self) -> Result<PathBuf> {
        let (name, size) = (self.name, self.download_megabytes());
        self.folder(&Store::usual(), &Hub::usual()).with_context(|| {
            format!(
                "`{name}` has not been fetched\n\
                 help: `learn data fetch {name}` or `:data fetch {name}` downloads it ({size} MB)\n\
                 help: if you have its files, give their folder in place of the name"
            )
        })
    }

    pub fn place(&self, store: &Store) -> PathBuf {
        store.folder.join("models").join(self.name)
    }

    pub fn describe(&self, model: &Pretrained) -> Vec<Report> {
        let lines = [
            format!("{}: {}", self.name, model.summary()),
            format!("folder: {}", model.folder.display()),
            format!("credit: {}", self.credit),
            format!("At the prompt: m = pretrained(\"{}\")", self.name),
        ];
        lines.map(Report::Text).into()
    }

    /// Puts it in the store. Only files that the hub's cache lacks are downloaded.
    pub fn fetch(&self, store: &Store, sink: &dyn Sink) -> Result<Pretrained> {
        let hub = Hub::usual();
        let mirrors = download::chosen_mirrors(self.name).unwrap_or_else(|| hub.addresses(self));
        let transfer = Transfer::new(reqwest::blocking::Client::builder(), sink)?;
        self.fetch_from(store, &hub, &mirrors, &transfer)?;
        Pretrained::open(&self.place(store))
    }

    pub(super) fn fetch_from(
        &self,
        store: &Store,
        hub: &Hub,
        mirrors: &[String],
        transfer: &Transfer,
    ) -> Result<()> {
        let (folder, _only_this_copy) = download::workplace(store, self.name)?;
        for file in self.downloads {
            if let Some(snapshot) = hub.snapshots(self).iter().find(|folder| has(folder, file)) {
                link_or_copy(&snapshot.join(file.file), &folder.join(file.file))?;
                let note = format!("{} is taken from {}.", file.file, hub.cache.display());
                transfer.sink.show(Report::Note(note))?;
            } else {
                let verify = |path: &Path| download::verify_plain(file, path);
                download::fetch_file(self.name, file, mirrors, &folder, transfer, verify)?;
            }
        }
        self.keep(store, &folder, Earlier::Keep, transfer.sink)
    }

    /// Copies any GPT-2's folder into the store, to go by this name.
    pub fn import(
        &self,
        store: &Store,
        from: &Path,
        (options, earlier): (&ReadOptions, Earlier),
        sink: &dyn Sink,
    ) -> Result<Pretrained> {
        let name = self.name;
        ensure!(*options == ReadOptions::default(), "`{name}` is a model, and takes no options");
        Pretrained::open(from)?;
        let (folder, _only_this_copy) = download::workplace(store, &format!("{name}.import"))?;
        for file in FILES {
            copy(&from.join(file), &folder.join(file))?;
        }
        self.keep(store, &folder, earlier, sink)?;
        Pretrained::open(&self.place(store))
    }

    /// Moves a whole folder into the store.
    fn keep(&self, store: &Store, new: &Path, earlier: Earlier, sink: &dyn Sink) -> Result<()> {
        let place = self.place(store);
        let unwritable = || format!("cannot write {}", place.display());
        fs::create_dir_all(place.parent().unwrap_or(&place)).with_context(unwritable)?;
        let mut names = (1..).map(|number| place.with_extension(format!("old-{number}")));
        let aside = names.find(|name| !name.exists()).filter(|_| place.exists());
        if let Some(aside) = &aside {
            fs::rename(&place, aside).with_context(unwritable)?;
        }
        fs::rename(new, &place).with_context(unwritable)?;
        if let Some(aside) = aside {
            let digest = |folder: &Path, file| download::sha256(&folder.join(file)).ok();
            let is_same = |file| digest(&aside, file) == digest(&place, file);
            if earlier == Earlier::Replace || FILES.into_iter().all(is_same) {
                // The new one is safe by now, so leftovers cost only space.
                _ = fs::remove_dir_all(aside);
            } else {
                let note = format!("The model that had this name is kept as {}.", aside.display());
                sink.show(Report::Note(note))?;
            }
        }
        Ok(())
    }
}

/// Whether a folder holds just the file that was published.
fn has(folder: &Path, file: &Download) -> bool {
    let path = folder.join(file.file);
    path.metadata().is_ok_and(|about| about.len() == file.bytes)
        && download::verify_plain(file, &path).is_ok()
}

/// The same, but a file that this process has found sound is not read again until it changes.
fn still_has(folder: &Path, file: &Download) -> bool {
    static SOUND: Mutex<Vec<(PathBuf, SystemTime)>> = Mutex::new(Vec::new());
    let path = folder.join(file.file);
    let about = path.metadata().ok().filter(|about| about.len() == file.bytes);
    let Some(changed) = about.and_then(|about| about.modified().ok()) else {
        return has(folder, file);
    };
    let (mut sound, stamp) =
        (SOUND.lock().unwrap_or_else(PoisonError::into_inner), (path, changed));
    if sound.contains(&stamp) {
        return true;
    }
    let is_settled = changed.elapsed().is_ok_and(|age| age > COARSEST_FILE_TIME);
    let is_sound = has(folder, file);
    sound.extend((is_sound && is_settled).then_some(stamp));
    is_sound
}

/// A link takes no room, and the cache never changes a file that it holds.
fn link_or_copy(from: &Path, to: &Path) -> Result<()> {
    _ = fs::remove_file(to);
    fs::canonicalize(from).and_then(|from| fs::hard_link(from, to)).or_else(|_| copy(from, to))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let mut source =
        fs::File::open(from).with_context(|| format!("cannot read {}", from.display()))?;
    files::write_with(to, |file| std::io::copy(&mut source, file).map(drop))
}
