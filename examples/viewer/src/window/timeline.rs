//! The picked character's clip on a timeline: scrubbing, and editing the marker file.

use std::path::PathBuf;

use anyhow::{Context, Result};
use eframe::egui::{self, Align2, Color32, FontId, Rect, Sense, Ui, pos2};
use throng::def::{FadeCurve, Marker, MarkerTrack, Region};
use throng::{Character, ClipId, ClipInfo, Crowd, LayerId, MarkerFile, NodeId, Task};

const ROW: f32 = 18.0;

#[derive(Default)]
pub struct Timeline {
    path: Option<PathBuf>,
    file: MarkerFile,
    /// As it was read, before any edit.
    on_disk: MarkerFile,
    /// A clip, a track of it, and an index through that track's markers and then its regions.
    selected: Option<(String, usize, usize)>,
}

/// From a clip's seconds to the screen.
#[derive(Clone, Copy)]
struct Ruler {
    rect: Rect,
    length: f64,
}

/// To the millisecond below, so that the file stays readable.
fn tidy(seconds: f64) -> f64 {
    (seconds * 1e3).floor() / 1e3
}

impl Ruler {
    fn x(self, seconds: f64) -> f32 {
        self.rect.left() + self.rect.width() * (seconds / self.length) as f32
    }

    fn seconds(self, x: f32) -> f64 {
        tidy(f64::from((x - self.rect.left()) / self.rect.width()).clamp(0.0, 1.0) * self.length)
    }

    /// Draws a marker, or a region if it has length, and returns where.
    fn paint(self, ui: &Ui, row: f32, [start, end]: [f64; 2], name: &str, colour: Color32) -> Rect {
        let top = self.rect.top() + row * ROW;
        let rect = Rect::from_min_max(
            pos2(self.x(start) - 3.0, top + 1.0),
            pos2(self.x(end) + 3.0, top + ROW - 1.0),
        );
        ui.painter().rect_filled(rect, 2.0, colour);
        ui.painter().text(
            rect.left_center() + egui::vec2(9.0, 0.0),
            Align2::LEFT_CENTER,
            name,
            FontId::proportional(12.0),
            Color32::WHITE,
        );
        rect
    }

    /// A handle at a time in a track's own units. Returns whether it was touched.
    fn drag(self, ui: &Ui, id: egui::Id, row: Rect, time: &mut f64, rate: f64) -> bool {
        let handle =
            Rect::from_center_size(pos2(self.x(*time / rate), row.center().y), egui::vec2(12.0, ROW));
        let response = ui.interact(handle, id, Sense::click_and_drag());
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.dragged()) {
            *time = self.seconds(pointer.x) * rate;
        }
        response.clicked() || response.dragged()
    }
}

impl Timeline {
    /// Edits that are not saved outlive a reload, unless the marker file itself has changed.
    pub fn open(&mut self, path: Option<PathBuf>) -> Result<()> {
        let read = path.as_ref().map(MarkerFile::load).transpose()?.unwrap_or_default();
        if (&path, &read) != (&self.path, &self.on_disk) {
            (self.file, self.on_disk, self.path) = (read.clone(), read, path);
        }
        Ok(())
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        crowd: &mut Crowd,
        character: Character,
        is_paused: &mut bool,
    ) -> Result<()> {
        let samples = crowd.recipe(character)?.into_iter().map_while(|task| {
            if let Task::Sample { clip, time, weight } = task { Some((clip, time, weight)) } else { None }
        });
        let (mut clip, time, _) =
            samples.max_by(|a, b| a.2.total_cmp(&b.2)).unwrap_or((ClipId::REST, 0.0, 1.0));
        let (rig, playing, time) = (crowd.rig().clone(), clip, f64::from(time));
        let info = rig.clip(clip)?;
        let saved = ui.horizontal(|ui| {
            egui::ComboBox::from_id_salt("clip").selected_text(info.name()).show_ui(ui, |ui| {
                rig.clips()
                    .filter(|(_, other)| !other.is_additive())
                    .for_each(|(id, other)| _ = ui.selectable_value(&mut clip, id, other.name()));
            });
            ui.monospace(format!("{time:.2} s"));
            self.tools(ui, info, time, is_paused)
        });

        let rect = ui
            .allocate_exact_size(egui::vec2(ui.available_width(), 5.0 * ROW), Sense::hover())
            .0
            .shrink2(egui::vec2(12.0, 0.0));
        let (ruler, response) = (
            Ruler { rect, length: info.length().max(1e-3) },
            ui.interact(rect, egui::Id::unique("scrub"), Sense::click_and_drag()),
        );
        ui.painter().rect_filled(rect, 2.0, Color32::from_gray(45));
        // What the rig was compiled with, and below it what the marker file holds now.
        let compiled =
            info.markers().iter().map(|marker| (0.0, [marker.time; 2], &marker.name, &marker.comment));
        let compiled = info
            .regions()
            .iter()
            .map(|region| (1.0, [region.start, region.end], &region.name, &region.comment))
            .chain(compiled);
        for (index, (row, ends, name, comment)) in compiled.enumerate() {
            let rect = ruler.paint(ui, row, ends, name, Color32::from_gray(95));
            ui.interact(rect, egui::Id::unique(("compiled", index)), Sense::hover())
                .on_hover_text(comment.as_ref().unwrap_or(name));
        }
        self.handles(ui, ruler, info.name(), is_paused);
        ui.painter().vline(ruler.x(time), rect.y_range(), (2.0, Color32::YELLOW));

        let scrubbed = response.interact_pointer_pos().map(|pointer| ruler.seconds(pointer.x));
        if scrubbed.is_some() || clip != playing {
            *is_paused |= scrubbed.is_some();
            crowd.play_clip(character, LayerId::BASE, clip, 0.0, FadeCurve::Linear)?;
            crowd.step(0.0)?;
            crowd.seek(character, NodeId::BASE, scrubbed.unwrap_or(0.0))?;
        }
        saved.inner
    }

    fn handles(&mut self, ui: &Ui, ruler: Ruler, clip: &str, is_paused: &mut bool) {
        for (number, track) in self.file.clips.get_mut(clip).into_iter().flatten().enumerate() {
            let rate = track.fps.unwrap_or(1.0);
            let markers = track.markers.iter_mut().map(|marker| (&marker.name, &mut marker.time, None));
            let regions = track
                .regions
                .iter_mut()
                .map(|region| (&region.name, &mut region.start, Some(&mut region.end)));
            for (index, (name, start, end)) in markers.chain(regions).enumerate() {
                let own = Some((clip.to_owned(), number, index));
                let colour = if self.selected == own {
                    Color32::from_rgb(215, 120, 30)
                } else {
                    Color32::from_rgb(50, 110, 180)
                };
                let (row, ends) = (
                    if end.is_some() { 3.5 + (index % 2) as f32 * 0.5 } else { 2.4 },
                    [*start, *end.as_deref().unwrap_or(start)],
                );
                let (rect, id) = (
                    ruler.paint(ui, row, ends.map(|time| time / rate), name, colour),
                    egui::Id::unique((number, index)),
                );
                let mut is_touched = ruler.drag(ui, id, rect, start, rate);
                if let Some(end) = end {
                    is_touched |= ruler.drag(ui, id.with("end"), rect, end, rate);
                    let least = 1e-3 * rate;
                    *end = end.max(least);
                    *start = start.min(*end - least);
                }
                if is_touched {
                    (self.selected, *is_paused) = (own, true);
                }
            }
        }
    }

    fn tools(&mut self, ui: &mut Ui, clip: &ClipInfo, time: f64, is_paused: &mut bool) -> Result<()> {
        let Some(path) = self.path.clone() else {
            ui.label("To edit markers, open a rig file that names a marker_file.");
            return Ok(());
        };
        let [marker, region] = ["add marker", "add region"].map(|text| {
            ui.add_enabled(clip.bytes() > 0 && clip.length() > 0.0, egui::Button::new(text)).clicked()
        });
        if marker || region {
            let tracks = self.file.clips.entry(clip.name().to_owned()).or_default();
            tracks.resize_with(tracks.len().max(1), MarkerTrack::new);
            let (track, length) = (&mut tracks[0], clip.length());
            let (rate, start) = (track.fps.unwrap_or(1.0), tidy(time.min(0.85 * length)));
            track.markers.extend(marker.then(|| Marker::new("marker", tidy(time) * rate)));
            track.regions.extend(
                region.then(|| Region::new("region", start * rate, tidy(start + 0.15 * length) * rate)),
            );
            let last = track.markers.len() + if region { track.regions.len() } else { 0 } - 1;
            (self.selected, *is_paused) = (Some((clip.name().to_owned(), 0, last)), true);
        }
        if ui.button("save").clicked() {
            self.file.save(&path).context("the markers were not saved")?;
        }
        self.edit_selected(ui, clip.name());
        Ok(())
    }

    fn edit_selected(&mut self, ui: &mut Ui, clip: &str) -> Option<()> {
        let (_, track, index) = self.selected.clone().filter(|selected| selected.0 == clip)?;
        let track = self.file.clips.get_mut(clip)?.get_mut(track)?;
        let region = index.checked_sub(track.markers.len());
        let (name, comment) = match region {
            Some(region) => {
                track.regions.get_mut(region).map(|region| (&mut region.name, &mut region.comment))?
            }
            None => track.markers.get_mut(index).map(|marker| (&mut marker.name, &mut marker.comment))?,
        };
        let mut text = comment.take().unwrap_or_default();
        ui.add(egui::TextEdit::singleline(name).desired_width(110.0));
        ui.add(egui::TextEdit::singleline(&mut text).hint_text("comment").desired_width(280.0));
        *comment = Some(text).filter(|text| !text.is_empty());
        if ui.button("delete").clicked() {
            match region {
                Some(region) => drop(track.regions.remove(region)),
                None => drop(track.markers.remove(index)),
            }
            self.selected = None;
        }
        Some(())
    }
}
