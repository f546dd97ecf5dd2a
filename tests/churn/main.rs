//! Every feature at once, for a long time. One crowd just plays. Its twin has the baked rig, other threads and other
//! instructions, and is saved, loaded and rolled back; one client hears the first one's poses over a bad link, and
//! another its parameters. All must agree to the bit. It is one test, as the count of memory is the whole process's.
//! `THRONG_CHURN_FRAMES` sets its length.

mod host;
mod links;

use std::alloc::System;

use fastrand::Rng;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use throng::export::Recorder;
use throng::replication::Receiver;
use throng::*;

use host::{Host, MOST};
use links::{Follower, send_badly, send_well_and_compare};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// In each cycle of ticks the link is bad, and then good for longer than anything waits to be sent again.
const CYCLE: u32 = 125;
const BAD_TICKS: u32 = 90;

/// On a body with other legs, and no clips of its own.
fn rig() -> Rig {
    let mut body = mannequin::asset();
    let mut joints = body.skeleton.joints().to_vec();
    for joint in joints.iter_mut().filter(|joint| joint.name.starts_with("shin")) {
        joint.rest.translation[1] *= 0.8;
    }
    body.skeleton = Skeleton::new(joints).unwrap();
    body.clips.clear();
    Rig::from_text_on(include_str!("../frozen/version-2/hiker.ron"), ".", &body).unwrap()
}

/// A frame of some characters, as a glTF file.
fn exported(crowd: &Crowd, characters: &[Character]) -> Result<Vec<u8>> {
    let (mut recorder, mut bytes) = (Recorder::new(crowd.rig(), 30.0)?, Vec::new());
    recorder.record(crowd, characters)?;
    recorder.glb()?.write(&mut bytes)?;
    Ok(bytes)
}

#[test]
fn a_crowd_its_restored_twin_and_its_clients_agree_and_do_not_grow() -> Result<()> {
    let frames: u32 = std::env::var("THRONG_CHURN_FRAMES").map_or(2_000, |text| text.parse().unwrap());
    let (rig, threads) = (rig(), |count| Execution::default().threads(count));
    let baked = Rig::from_baked(&rig.to_baked())?;
    let (mut server, mut twin) =
        (Host::new(&rig, threads(1)?.simd(Simd::Portable))?, Host::new(&baked, threads(2)?)?);
    let (mut client, mut late) = (Receiver::new(&baked, rig.pose_hash(), MOST)?, Vec::new());
    let (hit, mut snapshot, mut random) =
        (server.crowd.event_key("hit")?, Snapshot::default(), Rng::with_seed(5));
    client.event_key("hit");
    let mut follower = Follower::new(&baked, &server.crowd)?;
    let (mut hits, mut heard, mut highs) = (0, 0, [0; 2]);

    for tick in 0..frames {
        match random.u8(..20) {
            0 => twin.crowd.load(&twin.crowd.save())?,
            1 => {
                twin.crowd.snapshot(&mut snapshot);
                (0..3).try_for_each(|ahead| twin.frame(tick + ahead, random.u64(..)))?;
                twin.crowd.restore(&snapshot)?;
            }
            _ => {}
        }
        let seed = random.u64(..);
        server.frame(tick, seed).and(twin.frame(tick, seed))?;
        let characters: Vec<_> = server.crowd.characters().collect();
        assert_eq!(server.events(), twin.events(), "tick {tick}");
        let exact = server.poses(&characters, Space::World)?;
        assert!(*exact == *twin.poses(&characters, Space::World)?, "tick {tick}: the twin differs");

        hits += server.crowd.events_of(hit).count();
        server.sender.queue_events(server.crowd.events());
        if tick % CYCLE >= BAD_TICKS {
            send_well_and_compare(&mut server, &mut client, tick, &exact)?;
        } else {
            send_badly(&mut server, &mut client, &mut late, tick, &mut random)?;
        }
        follower.tick(&server.crowd, tick, tick % CYCLE < BAD_TICKS, &mut random)?;
        heard += client.drain_events().len();
        if (tick + 1) % CYCLE == 0 {
            let shown = (0..client.rows()).filter_map(|row| client.character(row)).count();
            assert_eq!((shown, heard), (characters.len(), hits), "tick {tick}");
            follower.compare(&mut server.crowd, tick)?;
            let some = &characters[..8];
            assert!(server.skin(some)? == twin.skin(some)?, "tick {tick}: the twin's vertices differ");
            assert!(
                exported(&server.crowd, some)? == exported(&twin.crowd, some)?,
                "tick {tick}: the exports differ"
            );
        }
        let (stats, high) = (ALLOCATOR.stats(), &mut highs[usize::from(tick >= frames / 2)]);
        *high = (stats.bytes_allocated - stats.bytes_deallocated).max(*high);
    }
    println!("{frames} frames; {heard} of {hits} hits heard; at most {highs:?} bytes in each half");
    assert!(hits > 0);
    assert!(highs[1] <= highs[0] + (256 << 10), "{highs:?}");
    Ok(())
}
