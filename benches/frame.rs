//! Each phase, the whole frame, and the cost of writing the output alone.

#![allow(missing_docs, reason = "criterion's macros make public items")]

use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use throng::def::{Mixer1d, RigDef, SyncMode};
use throng::{Crowd, Execution, NodeId, Phase, Rig, Space, mannequin};

const CHARACTERS: usize = 10_000;
const DT: f64 = 1.0 / 60.0;

fn crowd(rig: &Rig) -> throng::Result<Crowd> {
    let (mut crowd, mut random) = (Crowd::new(rig), fastrand::Rng::with_seed(1));
    crowd.set_execution(Execution::default().threads(1)?);
    for character in crowd.spawn_many(CHARACTERS)? {
        crowd.set_by_key(character, "speed", 1.4 + 2.6 * random.f32())?;
        crowd.set_by_key(character, "direction", [random.f32() - 0.5, random.f32() - 0.5])?;
        crowd.set_by_key(character, "wave", throng::Trigger(character.row() % 8 == 0))?;
        crowd.seek(character, NodeId::BASE, random.f64())?;
    }
    Ok(crowd)
}

fn frames(criterion: &mut Criterion) {
    let mixer = Mixer1d::new()
        .parameter("speed")
        .sync(SyncMode::Phase)
        .child(0.0, "idle")
        .child(1.4, "walk")
        .child(4.0, "run");
    for (name, def) in [("blend2", RigDef::new().graph(mixer)), ("game", mannequin::def())] {
        let rig = def.build_on(&mannequin::asset()).expect("it compiles");
        let (mut crowd, mut poses) =
            (crowd(&rig).expect("it spawns"), rig.pose_buffer(Space::Skinning, CHARACTERS).expect("it fits"));
        let mut group = criterion.benchmark_group(name);
        group
            .throughput(Throughput::Elements(CHARACTERS as u64))
            .sample_size(20)
            .measurement_time(Duration::from_secs(2));
        group.bench_function("frame", |bencher| bencher.iter(|| crowd.update(DT, &mut poses)));
        group.bench_function("step alone", |bencher| bencher.iter(|| crowd.step(DT)));
        group.bench_function("pose alone", |bencher| bencher.iter(|| crowd.pose(&mut poses)));
        for &phase in Phase::ALL {
            // Criterion sizes a run by the time that it takes, of which the phase is a part.
            group.bench_function(phase.name(), |bencher| {
                bencher.iter_custom(|frames| {
                    (0..frames)
                        .map(|_| {
                            crowd.update(DT, &mut poses).map(|()| crowd.stats().time(phase)).expect("it runs")
                        })
                        .sum()
                });
            });
        }
    }
}

fn write_floor(criterion: &mut Criterion) {
    let mut poses =
        mannequin::rig().and_then(|rig| rig.pose_buffer(Space::Skinning, CHARACTERS)).expect("it fits");
    let mut group = criterion.benchmark_group("write floor");
    group.throughput(Throughput::Elements(CHARACTERS as u64)).sample_size(20);
    group.bench_function("memset", |bencher| {
        bencher.iter(|| bytemuck::cast_slice_mut::<f32, u8>(std::hint::black_box(&mut poses)).fill(1))
    });
}

criterion_group!(benches, frames, write_floor);
criterion_main!(benches);
