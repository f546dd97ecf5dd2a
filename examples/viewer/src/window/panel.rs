//! The side panel: the crowd, its parameters, its phases, and the picked character.

use anyhow::Result;
use eframe::egui::{self, Color32, ProgressBar, Slider, SliderClamping, Ui};
use throng::def::{ParameterDef, ParameterType};
use throng::{ParameterValue, Phase, Task, Trigger};

use super::Viewer;

impl Viewer {
    pub(super) fn panel(&mut self, ui: &mut Ui) -> Result<()> {
        if let Some(error) = &self.error {
            ui.colored_label(Color32::LIGHT_RED, error);
        }
        let mut count = self.arguments.characters.unwrap_or(self.show.stage.characters.len());
        let slider = ui.add(Slider::new(&mut count, 1..=200_000).logarithmic(true).text("characters"));
        self.arguments.characters = Some(count);
        if slider.drag_stopped() || (slider.changed() && !slider.dragged()) {
            self.reopen()?;
        }
        ui.checkbox(&mut self.is_paused, "paused");
        ui.label(self.show.scene.figures());

        ui.heading("Parameters");
        let hosts = self.show.stage.crowd.parameters().filter(|def| !def.key.starts_with("@modifiers/"));
        let parameters: Vec<ParameterDef> = hosts.cloned().collect();
        parameters.iter().try_for_each(|parameter| self.parameter(ui, parameter))?;

        ui.heading("Phases");
        let stats = self.show.stage.crowd.stats();
        ui.label(format!("{:.2?} a frame; {} poses", self.show.took, stats.posed));
        for &phase in Phase::ALL {
            ui.monospace(format!("{:11}{:7.3} ms", phase.name(), stats.time(phase).as_secs_f64() * 1e3));
        }
        self.character(ui)
    }

    /// Shows the picked character's value, and gives a changed one to everyone.
    fn edit<T: ParameterValue>(&mut self, key: &str, widget: impl FnOnce(&mut T) -> bool) -> Result<()> {
        let stage = &mut self.show.stage;
        let parameter = stage.crowd.parameter(key)?;
        let mut value = stage.crowd.get(stage.characters[self.picked], parameter)?;
        if widget(&mut value) {
            stage.crowd.set_all(parameter, &vec![value; stage.characters.len()])?;
        }
        Ok(())
    }

    fn parameter(&mut self, ui: &mut Ui, ParameterDef { key, value, .. }: &ParameterDef) -> Result<()> {
        let float = |ui: &mut Ui, value: &mut f32, text: &str| {
            ui.add(Slider::new(value, -5.0..=5.0).clamping(SliderClamping::Never).text(text)).changed()
        };
        let most = self.show.stage.crowd.rig().clips().len().max(8) as i32 - 1;
        match value {
            ParameterType::Float(_) => self.edit(key, |value| float(ui, value, key)),
            ParameterType::Vec2(..) => self.edit(key, |[x, y]: &mut [f32; 2]| {
                float(ui, x, &format!("{key} x")) | float(ui, y, &format!("{key} y"))
            }),
            ParameterType::Vec3(..) => self.edit(key, |parts: &mut [f32; 3]| {
                let axes = parts.iter_mut().zip(["x", "y", "z"]);
                axes.fold(false, |changed, (part, axis)| changed | float(ui, part, &format!("{key} {axis}")))
            }),
            ParameterType::Int(_) => self.edit(key, |value: &mut i32| {
                ui.add(Slider::new(value, 0..=most).clamping(SliderClamping::Never).text(key)).changed()
            }),
            ParameterType::Bool(_) => self.edit(key, |value| ui.checkbox(value, key).changed()),
            ParameterType::Trigger => self.edit(key, |Trigger(set)| {
                *set = ui.button(key).clicked();
                *set
            }),
            _ => Ok(()),
        }
    }

    fn character(&self, ui: &mut Ui) -> Result<()> {
        let (crowd, character) = (&self.show.stage.crowd, self.show.stage.characters[self.picked]);
        let bar =
            |weight: f32, text: String| ProgressBar::new(weight).text(egui::RichText::new(text).monospace());
        ui.heading(format!("Character {}", self.picked));
        for (layer, name) in crowd.rig().layers() {
            for slot in crowd.slots(character, layer)? {
                let (state, time) = (crowd.rig().state_name(slot.state)?, slot.time);
                ui.add(bar(
                    slot.weight,
                    format!("{name} {}: {state} {:.2}/{:.2}", slot.id.serial(), time.position, time.length),
                ));
            }
        }
        ui.separator();
        for task in crowd.recipe(character)? {
            if let Task::Sample { clip, time, weight } = task {
                ui.add(bar(weight, format!("{} at {time:.2} x {weight:.2}", crowd.rig().clip(clip)?.name())));
            }
        }
        Ok(())
    }
}
