//! Compiled kernels on disk, one file each, named by a hash of all that went into them.
//!
//! A file is a CRC-32 and then the compiled code. It is replaced in one step, so two running
//! copies never see half of one, and a damaged one is simply compiled again.

use std::path::{Path, PathBuf};

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::Compiled;
use crate::system::files;

/// Part of every hash: raise it when the files' layout changes.
const VERSION: u32 = 1;

pub fn file(folder: &Path, request: &impl Serialize) -> PathBuf {
    let hash = Sha256::digest(postcard::to_stdvec(&(VERSION, request)).unwrap_or_default());
    folder.join(crate::report::words::hex(&hash[..16]))
}

pub fn read(file: &Path) -> Option<Compiled> {
    let bytes = std::fs::read(file).ok()?;
    let (checksum, content) = bytes.split_first_chunk()?;
    let intact = u32::from_le_bytes(*checksum) == crc32fast::hash(content);
    intact.then(|| postcard::from_bytes(content).ok())?
}

/// A full or read-only disk only makes the next start slower, so failure is not an error.
pub fn write(file: &Path, compiled: &Compiled) {
    if let Ok(content) = postcard::to_stdvec(compiled) {
        let checksum = crc32fast::hash(&content).to_le_bytes();
        files::write_atomically(file, &[&checksum[..], &content].concat()).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_damage_is_a_miss() -> std::io::Result<()> {
        let folder = tempfile::tempdir()?;
        let path = file(folder.path(), &"source");
        assert_ne!(path, file(folder.path(), &"other source"));
        let compiled = Compiled { image: b"machine code".into(), lowered_names: vec!["f".into()] };
        write(&path, &compiled);
        assert_eq!(read(&path), Some(compiled));

        let intact = std::fs::read(&path)?;
        for position in 0..intact.len() {
            let mut flipped = intact.clone();
            flipped[position] ^= 4;
            for damaged in [&flipped[..], &intact[..position]] {
                std::fs::write(&path, damaged)?;
                assert_eq!(read(&path), None, "damage at byte {position}");
            }
        }
        Ok(())
    }
}
