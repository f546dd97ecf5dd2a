//! A crowd with every feature on, and all that is done to it in a frame.

use fastrand::Rng;
use throng::replication::Sender;
use throng::*;

/// More than a batch.
pub const MOST: usize = 80;
const OUTPUTS: usize = 3;

fn terraces([x, _, z]: [f32; 3]) -> Option<f32> {
    (x < 60.0).then(|| 0.2 * x.abs() + 0.15 * (1.5 * z).floor())
}

/// A crowd, with the outputs that it draws into in turn.
pub struct Host {
    pub crowd: Crowd,
    pub sender: Sender,
    skinner: Skinner,
    bands: Bands,
    hand: JointSet,
    outputs: [(PoseBuffer, Vec<f32>, Vec<Instance>); OUTPUTS],
}

impl Host {
    pub fn new(rig: &Rig, execution: Execution) -> Result<Self> {
        let mut crowd = Crowd::new(rig);
        let mut skinner = Skinner::new(rig);
        skinner.set_execution(execution.clone());
        crowd.set_execution(execution);
        crowd.freeze();
        crowd.keep_world_transforms();
        crowd.round_world_transforms(0.001)?;
        crowd.watch_edges();
        crowd.spawn_many(MOST)?;
        let mut sender = Sender::new(&mut crowd);
        sender.send_world_transforms(true);
        sender.send_departures(true);
        sender.send_reliably("hit")?;
        let bands = Bands::new(Detail::FULL)
            .beyond(10.0, Detail::FULL.pose_every(3).joints(rig.find_mask("no_fingers")?))
            .beyond(20.0, Detail::FULL.without_modifiers().step_every(2))
            .beyond(30.0, Detail::SHARED.step_every(4))
            .beyond(45.0, Detail::UNSEEN.step_every(8));
        let (hand, room) = (rig.select_sockets(&[("hand_right", Transform::IDENTITY)])?, 4_000);
        let output =
            (rig.pose_buffer(Space::Skinning, room)?, vec![0.0; 12 * room], vec![Instance::NONE; room]);
        Ok(Self { crowd, sender, skinner, bands, hand, outputs: [(); OUTPUTS].map(|()| output.clone()) })
    }

    /// What happens in it follows from `seed` alone.
    pub fn frame(&mut self, tick: u32, seed: u64) -> Result<()> {
        let (Self { crowd, bands, hand, outputs, .. }, mut random) = (self, Rng::with_seed(seed));
        for row in 0..MOST {
            match crowd.character(row) {
                Some(one) => disturb(crowd, one, &mut random)?,
                None if random.u8(..20) == 0 => drop(crowd.spawn()?),
                None => {}
            }
        }
        if random.u8(..50) == 0 {
            crowd.set_budget(if random.bool() { Budget::Unlimited } else { Budget::Poses(64) });
        }
        crowd.place_on_ground(terraces).and(crowd.follow_ground(terraces))?;
        crowd.set_details_by_camera(bands, &Camera::at([25.0 * (tick as f32 / 90.0).sin(), 2.0, 0.0]))?;
        let dt = match random.u8(..100) {
            0 => 2.5,
            1 => 0.0,
            2 => -0.1,
            _ => random.f64() / 15.0,
        };
        crowd.name_output(tick as usize % OUTPUTS)?;
        let (poses, hands, instances) = &mut outputs[tick as usize % OUTPUTS];
        crowd.update(dt, Output::from(&mut *poses).with_sockets(hand, hands).with_instances(instances))?;
        for record in instances[..crowd.instance_count()].iter().filter(|record| record.scale > 0.0) {
            let one = crowd.character(record.row as usize).expect("a record is of someone");
            assert_eq!(record.position, crowd.world(one)?.translation, "tick {tick}");
            // A pose that was never written is all zeros.
            let drawn = crowd.pose_index(one)?.map(|index| poses.joints(index).iter().map(|x| x.abs()).sum());
            assert!(drawn.is_none_or(f32::is_normal), "tick {tick}: row {} draws {drawn:?}", record.row);
        }
        Ok(())
    }

    /// The characters' exact poses, in their order.
    pub fn poses(&self, characters: &[Character], space: Space) -> Result<PoseBuffer> {
        let rig = self.crowd.rig();
        let (mut recipes, mut poses) = (Recipes::new(rig), rig.pose_buffer(space, characters.len())?);
        self.crowd.write_recipes(characters, &mut recipes)?;
        Evaluator::new(rig).evaluate(&recipes, &mut poses)?;
        Ok(poses)
    }

    /// Where their first mesh's vertices are.
    pub fn skin(&mut self, characters: &[Character]) -> Result<Vec<[f32; 3]>> {
        let (rig, poses) = (self.crowd.rig(), self.poses(characters, Space::Skinning)?);
        let mut vertices = vec![SkinnedVertex::default(); characters.len() * rig.meshes()[0].vertices.len()];
        self.skinner.skin(0, &poses, poses.all_curves(), &mut vertices)?;
        Ok(vertices.iter().map(|vertex| vertex.position).collect())
    }

    pub fn events(&self) -> Vec<(Character, EventKind, &str, f32)> {
        let each = self.crowd.events().iter();
        each.map(|event| (event.character, event.kind, self.crowd.event_name(event.key), event.time))
            .collect()
    }
}

fn disturb(crowd: &mut Crowd, one: Character, random: &mut Rng) -> Result<()> {
    let (choice, mut within) = (random.u16(..600), |range: f32| range * (2.0 * random.f32() - 1.0));
    match choice {
        0..12 => crowd.set_by_key(one, "speed", 2.0 + within(2.5)),
        12..18 => crowd.set_by_key(one, "direction", [within(1.0), within(1.0)]),
        18..24 => crowd.set_by_key(one, "goal", [within(1.0), 1.0 + within(1.0), within(1.0)]),
        24..28 => crowd.set_by_key(one, "reaching", within(1.5).clamp(0.0, 1.0)),
        28..32 => crowd.set_by_key(one, "mood", i32::from(choice % 2)),
        32..34 => crowd.set_by_key(one, "shown", i32::from(choice % 2)),
        34..43 => crowd.set_by_key(one, ["jump", "attack", "wave"][usize::from(choice % 3)], Trigger(true)),
        43 => crowd.seek(one, NodeId::BASE, within(2.0).abs().into()),
        44..47 => {
            crowd.teleport(one, Motion { translation: [within(30.0), 0.0, within(30.0)], yaw: within(3.0) })
        }
        47 => crowd.despawn(one),
        _ => Ok(()),
    }
}
