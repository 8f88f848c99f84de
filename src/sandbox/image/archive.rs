//! Images as files, for bundles.

use std::io::Write;
use std::path::Path;

use bollard::query_parameters::ImportImageOptions;
use flate2::{Compression, write::GzEncoder};
use futures_util::{StreamExt, TryStreamExt};
use tokio_util::io::ReaderStream;

use crate::sandbox::{Image, Sandbox, Trouble};
use crate::{Result, store};

impl Sandbox {
    /// Saves by id, so that loading it elsewhere takes no name from another image.
    pub async fn save_image(&self, image: &Image, path: &Path) -> Result<()> {
        let mut file = GzEncoder::new(store::draft(path)?, Compression::fast());
        let mut chunks = self.docker.export_image(&image.id);
        while let Some(chunk) = chunks.next().await {
            file.write_all(&chunk.map_err(Trouble::from)?)?;
        }
        store::publish(file.finish()?, path)
    }

    pub(super) async fn load_image(&self, path: &Path) -> Result<()> {
        let file = ReaderStream::with_capacity(fs_err::tokio::File::open(path).await?, 1 << 18);
        let replies = self.docker.import_image(
            ImportImageOptions::default(),
            bollard::body_try_stream(file),
            None,
        );
        Ok(replies
            .map_ok(drop)
            .try_collect()
            .await
            .map_err(Trouble::from)?)
    }
}
