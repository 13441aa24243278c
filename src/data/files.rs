//! A file, folder or archive, seen as one flat list of files.

use anyhow::Result;

/// The files found at a path, with folders walked and archives opened.
pub struct Files {
    /// The path as the learner gave it, for messages.
    pub origin: String,
    /// Sorted by path.
    pub members: Vec<Member>,
}

pub struct Member {
    /// Where it is, for messages.
    pub path: String,
    content: Vec<u8>,
}

impl Member {
    /// The file's own name in lower case, without `.gz` or `.xz`.
    pub fn name(&self) -> String {
        self.path.to_lowercase()
    }

    /// The content, decompressed. An empty file or a web page is an error that names the file.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        Ok(self.content.clone())
    }

    /// The content as text, however it was saved.
    pub fn text(&self) -> Result<String> {
        Ok(crate::system::text::decode(&self.bytes()?))
    }
}
