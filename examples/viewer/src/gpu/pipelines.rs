//! The pipelines, and the textures that they draw to.

use eframe::wgpu::{self, util::DeviceExt};
use throng::Instance;

use super::shape::Vertex;

const COLOUR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const SAMPLES: u32 = 4;

pub struct Pipelines {
    pub bindings: wgpu::BindGroupLayout,
    pub texture_bindings: wgpu::BindGroupLayout,
    pub character: wgpu::RenderPipeline,
    pub shadow: wgpu::RenderPipeline,
    pub scenery: wgpu::RenderPipeline,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        let entry = |binding, ty| {
            let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
                ty,
                count: None,
            }
        };
        // The view; and poses, their curves, the characters' looks and the morph targets' offsets.
        let storage =
            (1..=4).map(|binding| entry(binding, wgpu::BufferBindingType::Storage { read_only: true }));
        let entries: &Vec<_> =
            &[entry(0, wgpu::BufferBindingType::Uniform)].into_iter().chain(storage).collect();
        let bindings =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let image = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let entries = &[(0, image), (1, wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering))]
            .map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::FRAGMENT,
                ty,
                count: None,
            });
        let texture_bindings =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&bindings), Some(&texture_bindings)],
            ..Default::default()
        });
        let module = &device.create_shader_module(wgpu::include_wgsl!("draw.wgsl"));
        let pipeline = |vertex: &str, fragment: &str, buffers: &[Option<wgpu::VertexBufferLayout>]| {
            let (compilation_options, targets) =
                (wgpu::PipelineCompilationOptions::default, &[Some(COLOUR.into())]);
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(vertex),
                layout: Some(&layout),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(vertex),
                    compilation_options: compilation_options(),
                    buffers,
                },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(fragment),
                    compilation_options: compilation_options(),
                    targets,
                }),
                primitive: wgpu::PrimitiveState::default(),
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(true),
                    depth_compare: Some(wgpu::CompareFunction::Less),
                    stencil: wgpu::StencilState::default(),
                    bias: wgpu::DepthBiasState::default(),
                }),
                multisample: wgpu::MultisampleState { count: SAMPLES, ..Default::default() },
                multiview_mask: None,
                cache: None,
            })
        };
        let buffer = |stride: usize, step_mode, attributes| {
            Some(wgpu::VertexBufferLayout { array_stride: stride as u64, step_mode, attributes })
        };
        let vertex = wgpu::vertex_attr_array![
            0 => Float32x3, 1 => Float32x3, 2 => Uint16x4, 3 => Float32x4, 4 => Float32x4,
            9 => Float32x4, 10 => Uint32x3
        ];
        let (instance, corner) = (
            wgpu::vertex_attr_array![5 => Float32x4, 6 => Float32x2, 7 => Uint32, 8 => Uint32],
            wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3],
        );
        let skinned = [
            buffer(size_of::<Vertex>(), wgpu::VertexStepMode::Vertex, &vertex[..]),
            buffer(size_of::<Instance>(), wgpu::VertexStepMode::Instance, &instance),
        ];
        let scenery = pipeline(
            "scenery",
            "paved",
            &[buffer(size_of::<[f32; 6]>(), wgpu::VertexStepMode::Vertex, &corner)],
        );
        Self {
            character: pipeline("character", "surface", &skinned),
            shadow: pipeline("shadow", "shade", &skinned),
            scenery,
            bindings,
            texture_bindings,
        }
    }
}

pub struct Target {
    pub size: [u32; 2],
    pub picture: wgpu::Texture,
    pub samples: wgpu::TextureView,
    pub depth: wgpu::TextureView,
}

impl Target {
    pub fn new(device: &wgpu::Device, size: [u32; 2]) -> Self {
        let texture = |format, sample_count, more: wgpu::TextureUsages| {
            device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: wgpu::TextureUsages::RENDER_ATTACHMENT | more,
                view_formats: &[],
            })
        };
        let [samples, depth] = [COLOUR, DEPTH].map(|format| {
            texture(format, SAMPLES, wgpu::TextureUsages::empty()).create_view(&Default::default())
        });
        Self {
            size,
            picture: texture(COLOUR, 1, wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::TEXTURE_BINDING),
            samples,
            depth,
        }
    }
}

/// A buffer may not be empty, so one of no items gets a few bytes.
pub fn filled<T: bytemuck::Pod>(
    device: &wgpu::Device,
    items: &[T],
    usage: wgpu::BufferUsages,
) -> wgpu::Buffer {
    let contents = if items.is_empty() { &[0; 64] } else { bytemuck::cast_slice(items) };
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}
