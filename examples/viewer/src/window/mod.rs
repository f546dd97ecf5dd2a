//! The window: the picture, the camera's controls, and reloading.

mod panel;
mod timeline;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};
use eframe::egui::{self, Color32, Pos2, Rect, Sense};
use eframe::egui_wgpu::RenderState;
use glam::{Quat, Vec3};
use throng::def::RigDef;

use crate::gpu::{Renderer, Target};
use crate::show::Show;
use crate::{Arguments, offscreen};
use timeline::Timeline;

struct Viewer {
    arguments: Arguments,
    show: Show,
    gpu: RenderState,
    renderer: Renderer,
    target: Option<(Target, egui::TextureId)>,
    texture: Option<egui::TextureId>,
    timeline: Timeline,
    /// The files to reload on, each with when it was last written.
    watched: Vec<(PathBuf, Option<SystemTime>)>,
    picked: usize,
    is_paused: bool,
    error: Option<String>,
}

pub fn run(show: Show, arguments: Arguments) -> Result<()> {
    // Only for its message, if there is no adapter.
    offscreen::device()?;
    let viewport =
        egui::ViewportBuilder::default().with_inner_size(arguments.size.map(|pixels| pixels as f32));
    let create = |context: &eframe::CreationContext| {
        let gpu = context.wgpu_render_state.clone().context(offscreen::NO_ADAPTER)?;
        let (renderer, timeline) =
            (Renderer::new(&gpu.device, &gpu.queue, &show, usize::MAX), Timeline::default());
        let mut viewer = Viewer {
            arguments,
            show,
            gpu,
            renderer,
            target: None,
            texture: None,
            timeline,
            watched: Vec::new(),
            picked: 0,
            is_paused: false,
            error: None,
        };
        viewer.watch()?;
        Ok(Box::new(viewer) as Box<dyn eframe::App>)
    };
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    eframe::run_native("throng", options, Box::new(create))
        .map_err(|error| anyhow!("no window: {error}; --output draws without one"))
}

fn written(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|about| about.modified()).ok()
}

impl Viewer {
    fn watch(&mut self) -> Result<()> {
        let marker_file = self.arguments.file.as_ref().and_then(|file| RigDef::load(file).ok()?.marker_file);
        let extended = |file: &PathBuf| RigDef::load(file).ok()?.extends;
        let rig_files =
            std::iter::successors(self.arguments.file.clone(), extended).take(throng::limits::EXTENDS);
        self.watched =
            rig_files.chain(marker_file.clone()).map(|path| (path.clone(), written(&path))).collect();
        self.timeline.open(marker_file)
    }

    /// If it fails, the old show goes on.
    fn reopen(&mut self) -> Result<()> {
        self.watched.iter_mut().for_each(|(path, time)| *time = written(path));
        let mut show = self.arguments.open()?;
        show.stage.camera = self.show.stage.camera;
        self.renderer = Renderer::new(&self.gpu.device, &self.gpu.queue, &show, usize::MAX);
        (self.picked, self.show, self.error) = (self.picked.min(show.stage.characters.len() - 1), show, None);
        self.watch()
    }

    fn picture(&mut self, ui: &mut egui::Ui) -> Result<()> {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
        let size = [rect.width(), rect.height()]
            .map(|points| ((points * ui.pixels_per_point()) as u32).clamp(16, 4_096));
        let (dt, scroll) = ui.input(|input| (input.unstable_dt.min(0.1), input.smooth_scroll_delta.y));
        let (camera, drag) = (&mut self.show.stage.camera, response.drag_delta());
        if response.dragged_by(egui::PointerButton::Primary) {
            (camera.round, camera.down) =
                (camera.round - drag.x / 200.0, (camera.down + drag.y / 200.0).clamp(0.02, 1.5));
        } else {
            camera.target -=
                Quat::from_rotation_y(camera.round) * Vec3::new(drag.x, 0.0, drag.y) * camera.distance
                    / rect.height();
        }
        let zoom = if response.hovered() { (-scroll / 300.0).exp() } else { 1.0 };
        camera.distance =
            (camera.distance * zoom).clamp(0.5 * self.show.stage.size, 500.0 * self.show.stage.size);
        self.show.frame(if self.is_paused { 0.0 } else { dt }, rect.aspect_ratio())?;

        let (target, texture) = self
            .target
            .take()
            .filter(|(target, _)| target.size == size)
            .unwrap_or_else(|| self.new_target(size));
        self.renderer.upload(&self.show);
        self.renderer.draw(&self.show, &target);
        ui.painter().image(
            texture,
            rect,
            Rect::from_min_max(Pos2::ZERO, egui::pos2(1.0, 1.0)),
            Color32::WHITE,
        );
        self.target = Some((target, texture));

        let stage = &self.show.stage;
        let (matrix, rows) = (stage.camera.matrix(rect.aspect_ratio()), 0..stage.characters.len());
        let on_screen = |row: usize, height: f32| {
            let clip = matrix
                * (Vec3::from(stage.worlds[row].translation) + Vec3::Y * (stage.floor + height * stage.size))
                    .extend(1.0);
            (clip.w > 0.0).then(|| rect.center() + egui::vec2(clip.x, -clip.y) / clip.w * rect.size() / 2.0)
        };
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.clicked()) {
            let gaps = rows.filter_map(|row| Some((on_screen(row, 0.6)?.distance(pointer), row)));
            self.picked = gaps.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(self.picked, |nearest| nearest.1);
        }
        if let Some(above) = on_screen(self.picked, 1.1) {
            ui.painter_at(rect).circle(above, 5.0, Color32::YELLOW, (1.0, Color32::BLACK));
        }
        Ok(())
    }

    /// It keeps the id that the first one was given.
    fn new_target(&mut self, size: [u32; 2]) -> (Target, egui::TextureId) {
        let (device, filter) = (&self.gpu.device, eframe::wgpu::FilterMode::Linear);
        let (target, mut painter) = (Target::new(device, size), self.gpu.renderer.write());
        let view = target.picture.create_view(&Default::default());
        let id = *self.texture.get_or_insert_with(|| painter.register_native_texture(device, &view, filter));
        painter.update_egui_texture_from_wgpu_texture(device, &view, filter, id);
        (target, id)
    }
}

impl eframe::App for Viewer {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        let is_stale = self.watched.iter().any(|(path, time)| written(path) != *time);
        let character = self.show.stage.characters[self.picked];
        let results = [
            egui::Panel::bottom("timeline")
                .exact_size(130.0)
                .show(ui, |ui| {
                    self.timeline.show(ui, &mut self.show.stage.crowd, character, &mut self.is_paused)
                })
                .inner,
            if is_stale { self.reopen() } else { Ok(()) },
            egui::Panel::left("panel")
                .exact_size(290.0)
                .show(ui, |ui| egui::ScrollArea::vertical().show(ui, |ui| self.panel(ui)).inner)
                .inner,
            egui::CentralPanel::no_frame().show(ui, |ui| self.picture(ui)).inner,
        ];
        if let Some(error) = results.into_iter().find_map(Result::err) {
            self.error = Some(format!("{error:#}"));
        }
        ui.ctx().request_repaint();
    }
}
