//! How much memory there is.

/// Linux grants more memory than it has, and kills the process that then uses it. So ask first.
pub fn is_available(bytes: usize) -> bool {
    let available = || -> Option<usize> {
        let info = std::fs::read_to_string("/proc/meminfo").ok()?;
        let line = info.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
        line.split_whitespace().next()?.parse::<usize>().ok()?.checked_mul(1024)
    };
    bytes < 64 << 20 || available().is_none_or(|available| bytes < available / 10 * 9)
}
