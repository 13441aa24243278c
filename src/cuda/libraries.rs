//! Picks NVRTC and cuBLAS out of the searched folders, and loads them for cudarc.
//!
//! cudarc asks the system for a library by its bare name, and panics if that fails. The system
//! answers with a library of that name that is loaded already, so we load ours first, by its path.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::search::{self, Place};
use super::{Unavailable, device};

/// The releases of CUDA that we work with, the preferred one first.
const RELEASES: [u32; 2] = [13, 12];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    Nvrtc,
    Cublas,
    CublasLt,
}

type Once<T> = [OnceLock<Result<T, Unavailable>>; 3];

impl Library {
    pub fn name(self) -> &'static str {
        match self {
            Self::Nvrtc => "NVRTC",
            Self::Cublas => "cuBLAS",
            Self::CublasLt => "cuBLASLt",
        }
    }

    pub fn file_name(self, release: u32) -> String {
        match (self, cfg!(windows)) {
            (Self::Nvrtc, false) => format!("libnvrtc.so.{release}"),
            (Self::Nvrtc, true) => format!("nvrtc64_{release}0_0.dll"),
            (Self::Cublas, false) => format!("libcublas.so.{release}"),
            (Self::Cublas, true) => format!("cublas64_{release}.dll"),
            (Self::CublasLt, false) => format!("libcublasLt.so.{release}"),
            (Self::CublasLt, true) => format!("cublasLt64_{release}.dll"),
        }
    }

    /// Files beside this library that it opens by their bare names.
    fn companions(self) -> &'static [&'static str] {
        match self {
            Self::Nvrtc => &["libnvrtc-builtins.so.1*", "nvrtc-builtins64_*.dll"],
            Self::Cublas => &["libcublasLt.so.1*", "cublasLt64_*.dll"],
            Self::CublasLt => &[],
        }
    }

    /// Finds the file without loading it, which is slow: each of them is 100 MB or more.
    pub fn locate(self) -> Result<&'static Path, Unavailable> {
        static FOUND: Once<PathBuf> = [const { OnceLock::new() }; 3];
        FOUND[self as usize].get_or_init(|| self.search()).as_deref().map_err(Clone::clone)
    }

    fn search(self) -> Result<PathBuf, Unavailable> {
        let usable = usable_releases();
        let find = |release: &u32| self.file_of(*release);
        // Last, ask the system, which knows of folders that we do not.
        let ask_system = |release: &u32| {
            let name = PathBuf::from(self.file_name(*release));
            (std::env::var_os(search::ONLY).is_none() && keep_loaded(&name).is_ok()).then_some(name)
        };
        let found = usable.iter().find_map(find).or_else(|| usable.iter().find_map(ask_system));
        found.ok_or_else(|| {
            let reason = match RELEASES.iter().find(|release| find(release).is_some()) {
                Some(release) => {
                    format!(
                        "{} is from CUDA {release}, too new for this driver or card",
                        self.name()
                    )
                }
                None => format!("{} was not found", self.name()),
            };
            Unavailable::new(reason, install_command())
        })
    }

    fn file_of(self, release: u32) -> Option<PathBuf> {
        let folders = places().iter().flat_map(|place| &place.folders);
        folders.map(|folder| folder.join(self.file_name(release))).find(|file| file.is_file())
    }

    /// After this succeeds, cudarc's functions for the library can be called.
    pub fn load(self) -> Result<(), Unavailable> {
        static LOADED: Once<()> = [const { OnceLock::new() }; 3];
        LOADED[self as usize].get_or_init(|| self.open()).clone()
    }

    fn open(self) -> Result<(), Unavailable> {
        let file = self.locate()?;
        let broken = |why: String| {
            Unavailable::new(format!("{} does not load: {why}", file.display()), install_command())
        };
        let folder = file.parent().unwrap_or(file);
        for companion in self.companions().iter().flat_map(|name| search::glob(folder, name)) {
            // If this one mattered, the library itself will say so.
            keep_loaded(&companion).ok();
        }
        keep_loaded(file).map_err(broken)?;
        // SAFETY: these only ask the system for a library by name.
        let visible = unsafe {
            match self {
                Self::Nvrtc => cudarc::nvrtc::sys::is_culib_present(),
                Self::Cublas => cudarc::cublas::sys::is_culib_present(),
                Self::CublasLt => cudarc::cublaslt::sys::is_culib_present(),
            }
        };
        if visible { Ok(()) } else { Err(broken(format!("it is not {}", self.name()))) }
    }
}

pub fn places() -> &'static [Place] {
    static PLACES: OnceLock<Vec<Place>> = OnceLock::new();
    PLACES.get_or_init(|| search::places(&|name| std::env::var_os(name)))
}

/// The folder of NVIDIA's own headers (`mma.h` and the like), if they came with NVRTC.
pub fn toolkit_headers() -> Option<PathBuf> {
    let near = Library::Nvrtc.locate().ok()?.ancestors().skip(2).take(2);
    near.map(|folder| folder.join("include")).find(|folder| folder.join("crt/mma.h").is_file())
}

/// Loads a library for the rest of the process's life.
fn keep_loaded(file: &Path) -> Result<(), String> {
    // SAFETY: loading runs the library's start-up code, which for NVIDIA's asks nothing of us.
    let library = unsafe { libloading::Library::new(file.as_os_str()) };
    library.map(std::mem::forget).map_err(|error| format!("{:#}", anyhow::Error::new(error)))
}

fn usable_releases() -> Vec<u32> {
    let newest =
        device::card().map_or(u32::MAX, |card| newest_release(card.cuda.0, card.capability));
    RELEASES.into_iter().filter(|&release| release <= newest).collect()
}

/// A driver runs nothing from a later release, and CUDA 13 dropped the cards before Turing.
fn newest_release(driver_release: u32, capability: (u32, u32)) -> u32 {
    if capability < (7, 5) { 12 } else { driver_release }
}

/// The one command that gives a machine with a driver everything else.
pub fn install_command() -> String {
    let packages = match usable_releases().first() {
        Some(12) => "nvidia-cuda-nvrtc-cu12 nvidia-cublas-cu12",
        _ => "\"nvidia-cuda-nvrtc==13.*\" \"nvidia-cublas==13.*\"",
    };
    let python = if cfg!(windows) { "py" } else { "python3" };
    let target = search::own_wheels();
    format!("{python} -m pip install --upgrade --target \"{}\" {packages}", target.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_driver_or_an_old_card_rules_out_cuda_13() {
        assert_eq!(newest_release(13, (9, 0)), 13);
        assert_eq!(newest_release(12, (9, 0)), 12);
        assert_eq!(newest_release(13, (6, 1)), 12);
    }
}
