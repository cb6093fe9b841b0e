//! Short names for content. They tell texts apart; they do not resist someone who looks for a
//! collision.

use std::fmt::Write as _;

use xxhash_rust::xxh3::Xxh3Default;

/// Sixteen hex digits for some bytes.
pub fn of(bytes: impl AsRef<[u8]>) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes.as_ref()))
}

/// Sixteen hex digits for a list, in which the boundaries count.
pub(crate) fn of_all<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = Xxh3Default::new();
    for part in parts {
        hasher.update(&(part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part.as_ref());
    }
    format!("{:016x}", hasher.digest())
}

/// Twice `bytes` hex digits that nobody can guess.
pub(crate) fn random(bytes: usize) -> std::io::Result<String> {
    let mut buffer = vec![0; bytes];
    getrandom::fill(&mut buffer)
        .map_err(|error| std::io::Error::other(format!("no random bytes: {error}")))?;
    Ok(buffer.iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    }))
}
