//! Fetching what has a name: mirrors, checksums, and a store that never holds half a set.

#[cfg(test)]
pub(super) mod tests;
mod transfer;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

use super::catalogue::{Download, Entry};
use super::{Dataset, Earlier, Files, Member, Store, import};
use crate::report::words::hex;
use crate::report::{Progress, Report, Sink};
use crate::system::files;
use crate::system::interrupt::{self, Interrupted};
pub(super) use transfer::Transfer;

const MIRROR_VARIABLE: &str = "LEARN_DATA_MIRROR";

/// Downloads a set and stores it. Unfinished downloads are kept aside for the next try to resume.
pub fn fetch(store: &Store, entry: &Entry, sink: &dyn Sink) -> Result<Dataset> {
    ensure!(
        !entry.downloads.is_empty(),
        "`{}` is built in, so there is nothing to fetch",
        entry.name
    );
    let usual = || entry.mirrors.iter().map(|&mirror| mirror.to_owned()).collect();
    let mirrors = chosen_mirrors(entry.name).unwrap_or_else(usual);
    fetch_from(store, entry, &mirrors, &Transfer::new(reqwest::blocking::Client::builder(), sink)?)
}

/// The learner's mirror, which replaces the usual ones.
pub(super) fn chosen_mirrors(name: &str) -> Option<Vec<String>> {
    mirrors_at(&std::env::var(MIRROR_VARIABLE).ok()?, name)
}

/// A mirror may hold the files, or a folder for each name.
fn mirrors_at(address: &str, name: &str) -> Option<Vec<String>> {
    let address = address.trim().trim_end_matches('/');
    (!address.is_empty()).then(|| vec![format!("{address}/"), format!("{address}/{name}/")])
}

/// The folder for a name's unfinished files, and the lock that keeps other copies out of it.
pub(super) fn workplace(store: &Store, name: &str) -> Result<(PathBuf, File)> {
    let downloads = store.folder.join("downloads");
    let lock = files::lock(&downloads.join(format!("{name}.lock")))?;
    let folder = downloads.join(name);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Ok((folder, lock))
}

fn fetch_from(
    store: &Store,
    entry: &Entry,
    mirrors: &[String],
    transfer: &Transfer,
) -> Result<Dataset> {
    let name = entry.name;
    let (folder, _only_this_copy) = workplace(store, name)?;
    let mut members = Vec::new();
    for download in entry.downloads {
        let verify = |path: &Path| verify_unpacked(download, path);
        members.extend(fetch_file(name, download, mirrors, &folder, transfer, verify)?);
    }
    let dataset = (entry.read)(&Files::new(format!("the download of {name}"), members));
    if dataset.as_ref().is_err_and(|error| !error.is::<Interrupted>()) {
        _ = fs::remove_dir_all(&folder);
    }
    let dataset = import::keep(store, name.to_owned(), dataset?, Earlier::Keep)?;
    // The set is safe by now, so leftovers cost only space.
    _ = fs::remove_dir_all(&folder);
    Ok(dataset)
}

/// Gets one of `name`'s files into `folder`, and gives what `verify` makes of it.
pub(super) fn fetch_file<T>(
    name: &str,
    download: &Download,
    mirrors: &[String],
    folder: &Path,
    transfer: &Transfer,
    verify: impl Fn(&Path) -> Result<T>,
) -> Result<T> {
    let fetched = try_mirrors(download, mirrors, folder, transfer, verify);
    transfer.sink.show(Report::Progress(Progress::Finished))?;
    match fetched {
        Err(error) if !error.is::<Interrupted>() => bail!(
            "{error:#}\nTry again later, set {MIRROR_VARIABLE} to another address, or get the files \
             yourself and run `learn data import PATH --as {name}`."
        ),
        outcome => outcome,
    }
}

/// Takes a download from the first mirror that has it right.
fn try_mirrors<T>(
    download: &Download,
    mirrors: &[String],
    folder: &Path,
    transfer: &Transfer,
    verify: impl Fn(&Path) -> Result<T>,
) -> Result<T> {
    let (whole, partial) =
        (folder.join(download.file), folder.join(format!("{}.part", download.file)));
    if let Ok(content) = verify(&whole) {
        return Ok(content);
    }
    let mut failures = String::new();
    for mirror in mirrors {
        let address = format!("{mirror}{}", download.file);
        let attempt = || -> Result<T> {
            transfer.complete(&address, &partial, download)?;
            let verified = verify(&partial);
            match &verified {
                Ok(_) => fs::rename(&partial, &whole)?,
                Err(error) if error.is::<Interrupted>() => {}
                Err(_) => fs::remove_file(&partial)?,
            }
            verified
        };
        let resuming = partial.exists();
        let mut outcome = attempt();
        if resuming && !partial.exists() && outcome.is_err() {
            // The fault may lie in the part from before, so this mirror gets a clean try.
            outcome = attempt();
        }
        match outcome {
            Err(error) if !error.is::<Interrupted>() => {
                failures.push_str(&format!("\n  {address}: {error:#}"))
            }
            outcome => return outcome,
        }
    }
    bail!("cannot download {}{failures}", download.file)
}

/// Checksums are of the unpacked content, since mirrors pack the same files differently.
fn verify_unpacked(download: &Download, path: &Path) -> Result<Vec<Member>> {
    let members = Member::in_memory(download.file, files::read(path)?).unpack()?;
    for (name, expected) in download.contents {
        let member = members.iter().find(|member| member.name().eq_ignore_ascii_case(name));
        let member = member.with_context(|| format!("{} does not hold {name}", download.file))?;
        compare(&member.path, &hex(&Sha256::digest(member.bytes()?)), expected)?;
    }
    Ok(members)
}

/// Checks a file that is used as it comes, without holding it in memory.
pub(super) fn verify_plain(download: &Download, path: &Path) -> Result<()> {
    let found = sha256(path)?;
    download.contents.iter().try_for_each(|(name, expected)| compare(name, &found, expected))
}

pub(super) fn sha256(path: &Path) -> Result<String> {
    let unreadable = || format!("cannot read {}", path.display());
    let mut file = File::open(path).with_context(unreadable)?;
    let (mut digest, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        interrupt::check()?;
        match file.read(&mut buffer).with_context(unreadable)? {
            0 => return Ok(hex(&digest.finalize())),
            count => digest.update(&buffer[..count]),
        }
    }
}

fn compare(name: &str, found: &str, expected: &str) -> Result<()> {
    ensure!(
        found == expected,
        "{name} has the wrong checksum: its SHA-256 is {found}, not {expected}"
    );
    Ok(())
}
