//! Measures how far planted feet slide.

use anyhow::{Context, Result};
use glam::{Vec2, Vec3, Vec3Swizzles};
use throng::{Evaluator, JointSet, Matrix, Recipes, Rig, Space, Task};

use super::Stage;

/// The walkers whose feet are measured.
const WATCHED: usize = 200;
/// A toe is planted while it is within this many metres of its height when standing.
const PLANTED: f32 = 0.004;
/// A toe that is down for less of its walker's way than this only brushed the ground.
const LEAST_WALKED: f32 = 0.15;

#[derive(Clone, Copy, Default)]
struct Foot {
    /// While it is planted: where it landed, where it is, and where its walker is.
    plant: Option<[Vec2; 3]>,
    walked: f32,
}

pub struct Feet {
    evaluator: Evaluator,
    recipes: Recipes,
    toes: JointSet,
    /// The toes of one who stands at the origin, at a height of 1.
    standing: [Matrix; 2],
    feet: [Foot; 2 * WATCHED],
    /// How many plants slid by each whole percentage of the way that their walker went meanwhile.
    slides: [u32; 101],
}

impl Feet {
    pub fn new(rig: &Rig) -> Result<Self> {
        let humanoid = rig.find_humanoid()?;
        let lowest = |side: &str| {
            let joint = ["toes", "foot", "lower_leg"]
                .iter()
                .find_map(|bone| humanoid.joint(&format!("{side}_{bone}")));
            joint.context("every humanoid has legs")
        };
        let toes = rig.select_joints(&[lowest("left")?, lowest("right")?])?;
        let (mut evaluator, mut recipes, mut standing) =
            (Evaluator::new(rig), Recipes::new(rig), [Matrix::IDENTITY; 2]);
        recipes.push(&[Task::Sample { clip: rig.find_clip("idle")?, time: 0.0, weight: 1.0 }])?;
        evaluator.joints(&recipes, &toes, &mut standing)?;
        let feet = [Foot::default(); 2 * WATCHED];
        Ok(Self { evaluator, recipes, toes, standing, feet, slides: [0; 101] })
    }

    pub fn measure(&mut self, stage: &Stage) -> Result<()> {
        let watched = &stage.characters[..WATCHED.min(stage.characters.len())];
        let mut toes = [Matrix::IDENTITY; 2 * WATCHED];
        self.recipes.clear();
        stage.crowd.write_recipes(watched, &mut self.recipes)?;
        self.evaluator.sockets(
            &self.recipes,
            &self.toes,
            Space::World,
            bytemuck::cast_slice_mut(&mut toes),
        )?;
        for (index, foot) in self.feet.iter_mut().enumerate().take(2 * watched.len()) {
            let (toe, walker) = (Vec3::from(toes[index].translation()), stage.position(index / 2));
            let (standing, size) =
                (self.standing[index % 2], |toe: Matrix| Vec3::from_slice(&toe.rows[0][..3]).length());
            let scale = size(toes[index]) / size(standing);
            match (foot.plant, toe.y < (standing.translation()[1] + PLANTED) * scale) {
                (None, true) => *foot = Foot { plant: Some([toe.xz(), toe.xz(), walker]), walked: 0.0 },
                (Some([landed, _, before]), true) => {
                    *foot = Foot {
                        plant: Some([landed, toe.xz(), walker]),
                        walked: foot.walked + before.distance(walker),
                    };
                }
                (Some([landed, left, _]), false) => {
                    let percent = (100.0 * landed.distance(left) / foot.walked).ceil().min(100.0);
                    self.slides[percent as usize] += u32::from(foot.walked > LEAST_WALKED * scale);
                    foot.plant = None;
                }
                (None, false) => {}
            }
        }
        Ok(())
    }

    pub fn figures(&self) -> String {
        let plants: u32 = self.slides.iter().sum();
        let percentile = |share: f32| {
            let mut below = 0;
            let is_enough = |&count: &u32| {
                below += count;
                below as f32 >= share * plants as f32
            };
            self.slides.iter().position(is_enough).unwrap_or(0)
        };
        let [median, high, most] = [0.5, 0.99, 1.0].map(percentile);
        format!(
            "over {plants} plants, a foot slides at {median}% of its walker's speed (p99 {high}%, at most {most}%)"
        )
    }
}
