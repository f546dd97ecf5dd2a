//! Loads a rig, and every file that it names, through the asset server.
//!
//! Compiling takes long and reads files as it goes, while Bevy reads asynchronously. So a rig is compiled on threads of
//! its own, which end with it, and the loader's task fetches what they ask for. None of Bevy's threads waits.

use std::io;
use std::path::{Path, PathBuf};

use async_channel::{Sender, bounded};
use bevy::asset::io::{AssetReaderError, Reader};
use bevy::asset::{AssetLoader, AssetPath, LoadContext, ReadAssetBytesError};
use bevy::prelude::*;
use bevy::tasks::AsyncComputeTaskPool;
use bevy::tasks::futures_lite::StreamExt;
use throng::{Files, Rig};

use crate::asset::RigAsset;

#[derive(TypePath)]
pub(crate) struct RigLoader {
    pub server: AssetServer,
    #[cfg(feature = "render")]
    pub makes_shapes: bool,
}

/// What the compiling thread tells the loader's task.
enum Request {
    Read(PathBuf, Sender<io::Result<Vec<u8>>>),
    List(PathBuf, Sender<Vec<PathBuf>>),
    Finish(throng::Result<RigAsset>),
}

impl AssetLoader for RigLoader {
    type Asset = RigAsset;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<RigAsset> {
        let own = context.path().clone();
        let mut unread = Some(reader);
        let (sender, requests) = bounded(1);
        self.start_compiling(own.path().to_owned(), Requests(sender))?;
        loop {
            match requests.recv().await.map_err(|_| "the thread that compiled the rig ended early")? {
                Request::Read(path, reply) => {
                    // The rig's own file is asked for first. Read by its path, it would depend on itself.
                    let bytes = match unread.take() {
                        Some(reader) => read_whole(reader).await,
                        None if path == own.path() => self.read_again(&own).await,
                        None => read_dependency(context, path).await,
                    };
                    reply.send(bytes).await?;
                }
                Request::List(folder, reply) => {
                    reply.send(self.list(&own, &folder).await.unwrap_or_default()).await?
                }
                Request::Finish(asset) => {
                    let asset = asset?;
                    asset.rig().warnings().iter().for_each(|warning| warn!("{own}: {warning}"));
                    return Ok(asset);
                }
            }
        }
    }

    /// A load with the asset's type takes any file. `glb` and the like are left to Bevy for loads without one.
    fn extensions(&self) -> &[&str] {
        &["throng", "rig.ron", "rig.json"]
    }
}

impl RigLoader {
    fn start_compiling(&self, path: PathBuf, requests: Requests) -> Result {
        let threads = AsyncComputeTaskPool::try_get().map_or(1, |pool| pool.thread_num().max(1));
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "throng loader".into());
        // Without a handler rayon would abort. The closed channel becomes the asset's error.
        let pool = pool.panic_handler(|_| ()).stack_size(8 << 20).build()?;
        #[cfg(feature = "render")]
        let makes_shapes = self.makes_shapes;
        pool.spawn(move || {
            let asset = Rig::load_from(&requests, path).map(RigAsset::from);
            #[cfg(feature = "render")]
            let asset = asset.and_then(|mut asset| {
                asset.shapes =
                    makes_shapes.then(|| crate::model::shapes::Shapes::of(asset.rig())).transpose()?;
                Ok(asset)
            });
            // No one listens if the load was cancelled.
            _ = requests.0.send_blocking(Request::Finish(asset));
        });
        Ok(())
    }

    async fn read_again(&self, own: &AssetPath<'_>) -> io::Result<Vec<u8>> {
        let source = self.server.get_source(own.source()).map_err(io::Error::other)?;
        read_whole(&mut *source.reader().read(own.path()).await.map_err(io::Error::other)?).await
    }

    async fn list(&self, own: &AssetPath<'_>, folder: &Path) -> Option<Vec<PathBuf>> {
        beside(own, folder.to_owned()).ok()?;
        let reader = self.server.get_source(own.source()).ok()?.reader();
        Some(reader.read_directory(folder).await.ok()?.collect().await)
    }
}

async fn read_whole(reader: &mut dyn Reader) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).await?;
    Ok(bytes)
}

/// Reads a file so that a change to it loads the rig again.
async fn read_dependency(context: &mut LoadContext<'_>, path: PathBuf) -> io::Result<Vec<u8>> {
    let path = beside(context.path(), path)?;
    context.read_asset_bytes(path).await.map_err(|error| match error {
        ReadAssetBytesError::AssetReaderError(AssetReaderError::NotFound(_)) => {
            io::Error::other("there is no such asset")
        }
        other => io::Error::other(other),
    })
}

/// A path in the rig's own asset source. It may leave the source's folder only if the app let the rig's path do so.
fn beside(own: &AssetPath, path: PathBuf) -> io::Result<AssetPath<'static>> {
    let path = AssetPath::from_path_buf(path).with_source(own.source().clone_owned());
    if path.is_unapproved() && !own.is_unapproved() {
        return Err(io::Error::other("it is outside the folder of assets"));
    }
    Ok(path)
}

struct Requests(Sender<Request>);

impl Requests {
    fn ask<T>(&self, request: impl FnOnce(Sender<T>) -> Request) -> Option<T> {
        let (reply, answer) = bounded(1);
        self.0.send_blocking(request(reply)).ok()?;
        answer.recv_blocking().ok()
    }
}

impl Files for Requests {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let answer = self.ask(|reply| Request::Read(path.to_owned(), reply));
        answer.unwrap_or_else(|| Err(io::Error::other("the load was cancelled")))
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        self.ask(|reply| Request::List(folder.to_owned(), reply)).unwrap_or_default()
    }
}
