//! A long, seeded run of everything at random: no panic, no NaN, and no growth in memory. One test, as the count
//! of memory is the whole process's. `THRONG_SOAK_FRAMES` sets its length.

#[path = "frozen/script.rs"]
mod script;

use std::alloc::System;

use script::{Random, push, rig};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use throng::replication::{Receiver, Sender};
use throng::*;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const MOST: usize = 12;
/// An event buffer may still double once, after a rare long step.
const SLACK_BYTES: usize = 32 << 10;

struct Soak {
    crowd: Crowd,
    random: Random,
    snapshot: Snapshot,
    sender: Sender,
    receiver: Receiver,
    poses: PoseBuffer,
    remote: PoseBuffer,
    characters: Vec<Character>,
}

impl Soak {
    fn disturb(&mut self) -> Result<()> {
        let Self { crowd, random, snapshot, characters, .. } = self;
        let someone = crowd.character(random.below(MOST as u32) as usize);
        match (random.below(400), someone) {
            (0..=15, _) if crowd.len() < MOST => drop(crowd.spawn()?),
            (16..=35, Some(one)) => crowd.despawn(one)?,
            (36..=39, Some(one)) => {
                crowd.set_detail(one, Detail::UNSEEN.step_every(random.below(9) as u16))?
            }
            (40..=43, Some(one)) => {
                crowd.set_detail(one, Detail::FULL.joints(crowd.rig().find_mask("upper")?))?
            }
            (44..=47, Some(one)) => crowd.release(one)?,
            (48..=51, Some(one)) => crowd.sweep(one, NodeId::BASE, (3.0 * random.unit()).into())?,
            (52..=55, Some(one)) => {
                let states: Vec<StateId> = crowd.rig().states().map(|state| state.0).collect();
                let state = states[random.below(states.len() as u32) as usize];
                crowd.play(one, state, random.unit().into(), def::FadeCurve::Smooth)?;
            }
            (56..=59, _) => crowd.snapshot(snapshot),
            (60, _) => crowd.restore(snapshot)?,
            (61, _) => crowd.load(&crowd.save())?,
            (62, _) => crowd.set_budget([Budget::Unlimited, Budget::Poses(1)][random.below(2) as usize]),
            _ => {}
        }
        characters.clear();
        characters.extend(crowd.characters());
        characters.iter().try_for_each(|&one| push(crowd, one, random))
    }

    fn frame(&mut self, tick: u32) -> Result<()> {
        self.disturb()?;
        let Self { crowd, random, sender, receiver, poses, remote, characters, .. } = self;
        let dt = match random.below(1_000) {
            0 => 3_600.0,
            1..=20 => 0.0,
            21..=60 => -f64::from(random.unit()),
            _ => f64::from(random.unit()) / 20.0,
        };
        crowd.update(dt, &mut *poses)?;
        characters.clear();
        characters.extend(crowd.characters());
        let is_finite = |numbers: &[f32]| numbers.iter().all(|number| number.is_finite());
        for &one in &*characters {
            let pose = crowd.pose_index(one)?.unwrap_or(0);
            assert!(
                is_finite(bytemuck::cast_slice(poses.matrices(pose))) && is_finite(poses.curves(pose)),
                "tick {tick}"
            );
            assert!(is_finite(bytemuck::cast_slice(&[crowd.world(one)?])), "tick {tick}");
        }
        assert!(crowd.events().iter().all(|event| is_finite(&[event.time, event.weight])), "tick {tick}");
        sender.queue_events(crowd.events());
        if tick.is_multiple_of(4) {
            let lossy = |packet: &[u8]| {
                assert!(random.below(4) == 0 || receiver.receive(packet).is_ok(), "tick {tick}")
            };
            sender.write(crowd, tick, characters, lossy)?;
            receiver.pose(f64::from(tick) - 2.5, &mut *remote)?;
            assert!(is_finite(remote), "tick {tick}");
        }
        Ok(())
    }
}

#[test]
fn long_random_run_stays_finite_and_does_not_grow() {
    let frames: u32 = std::env::var("THRONG_SOAK_FRAMES").map_or(30_000, |text| text.parse().unwrap());
    let (rig, mut snapshot) = (rig(), Snapshot::default());
    let (mut crowd, mut receiver) = (Crowd::new(&rig), Receiver::new(&rig, rig.pose_hash(), MOST).unwrap());
    crowd.set_execution(Execution::default().threads(1).unwrap());
    receiver.set_execution(Execution::default().threads(1).unwrap());
    crowd.keep_world_transforms();
    let (characters, sender) = (crowd.spawn_many(MOST).unwrap(), Sender::new(&mut crowd));
    crowd.snapshot(&mut snapshot);
    let [poses, remote] = [2_000, MOST].map(|count| rig.pose_buffer(Space::Skinning, count).unwrap());
    let mut soak = Soak { crowd, random: Random(7), snapshot, sender, receiver, poses, remote, characters };

    // The most that is held in each half of the run.
    let mut highs = [0; 2];
    for tick in 0..frames {
        soak.frame(tick).unwrap_or_else(|error| panic!("tick {tick}: {error}"));
        let (stats, high) = (ALLOCATOR.stats(), &mut highs[usize::from(tick >= frames / 2)]);
        *high = (stats.bytes_allocated - stats.bytes_deallocated).max(*high);
    }
    println!("{frames} frames; at most {highs:?} bytes in each half");
    assert!(highs[1] <= highs[0] + SLACK_BYTES, "{highs:?}");
}
