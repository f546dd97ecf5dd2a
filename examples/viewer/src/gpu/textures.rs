//! A rig's images on the GPU.

use eframe::wgpu::{self, util::DeviceExt};
use throng::{Pixels, Rig, Texture, Wrap};

/// A larger image is shrunk to this as it is decoded. Every adapter takes it.
const MOST_SIDE: u32 = 2_048;

/// Each of a rig's images. A broken one is a warning, and has none.
pub fn decode(rig: &Rig) -> Vec<Option<Pixels>> {
    let warn = |error: &throng::Error| eprintln!("warning: {error}; it gives way to a plain colour");
    rig.images().iter().map(|image| image.decode(MOST_SIDE).inspect_err(warn).ok()).collect()
}

pub struct Textures {
    /// By image, and then a white one.
    views: Vec<wgpu::TextureView>,
}

impl Textures {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, images: &[Option<Pixels>]) -> Self {
        let upload = |image: &Option<Pixels>| {
            let levels: Vec<_> = match image.clone() {
                Some(image) => image.mipmap().into_iter().map(|level| level.rgba).collect(),
                None => vec![vec![[u8::MAX; 4]]],
            };
            let [width, height] = image.as_ref().map_or([1, 1], |image| image.size);
            let descriptor = wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
                mip_level_count: levels.len() as u32,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: wgpu::TextureFormat::Rgba8UnormSrgb,
                usage: wgpu::TextureUsages::TEXTURE_BINDING,
                view_formats: &[],
            };
            let texture = device.create_texture_with_data(
                queue,
                &descriptor,
                Default::default(),
                levels.concat().as_flattened(),
            );
            texture.create_view(&Default::default())
        };
        Self { views: images.iter().chain([&None]).map(upload).collect() }
    }

    /// With no texture, it is white.
    pub fn bind(
        &self,
        device: &wgpu::Device,
        layout: &wgpu::BindGroupLayout,
        texture: Option<Texture>,
    ) -> wgpu::BindGroup {
        let texture = texture.unwrap_or(Texture::new(self.views.len() - 1));
        let [address_mode_u, address_mode_v] = texture.wrap.map(|wrap| match wrap {
            Wrap::Repeat => wgpu::AddressMode::Repeat,
            Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
            Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        });
        let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u,
            address_mode_v,
            mag_filter: if texture.is_nearest { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear },
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Nearest,
            ..Default::default()
        });
        let resources = [
            wgpu::BindingResource::TextureView(&self.views[texture.image]),
            wgpu::BindingResource::Sampler(&sampler),
        ];
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}
