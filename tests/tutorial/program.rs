use throng::export::Recorder;
use throng::{Bands, Camera, Crowd, Detail, Instance, Motion, Output, Rig, Space, Trigger};

const COUNT: usize = 20_000;
const DT: f64 = 1.0 / 30.0;

/// The ground's height beneath a point. A game would ask its terrain.
fn hills([x, _, z]: [f32; 3]) -> Option<f32> {
    Some((0.2 * x).sin() + (0.15 * z).cos())
}

fn main() -> throng::Result<()> {
    let rig = Rig::load("hiker.ron")?;
    let mut crowd = Crowd::new(&rig);
    crowd.keep_world_transforms();
    let characters = crowd.spawn_many(COUNT)?;

    // Names are looked up once, and not in the frame.
    let (interest, punch) = (crowd.parameter("interest")?, crowd.parameter("punch")?);
    let footstep = crowd.event_key("footstep")?;
    for (row, &character) in characters.iter().enumerate() {
        let translation = [2.0 * (row / 100) as f32, 0.0, -2.0 * (row % 100) as f32];
        crowd.set_world(character, Motion { translation, yaw: 0.0 })?;
    }
    crowd.set_all(interest, &vec![[10.0, 6.0, 20.0]; COUNT])?;
    let nearest: Vec<_> = characters.chunks(100).take(10).flat_map(|line| &line[..5]).copied().collect();

    // Far characters are posed less often, and the farthest share their poses.
    let bands = Bands::new(Detail::FULL)
        .beyond(30.0, Detail::FULL.pose_every(4))
        .beyond(80.0, Detail::SHARED.step_every(8));
    let camera = Camera::at([0.0, 5.0, 10.0]);
    let (mut room, mut poses, mut instances) = (0, rig.pose_buffer(Space::Skinning, 0)?, Vec::new());
    let (mut recorder, mut footsteps) = (Recorder::new(&rig, 1.0 / DT)?, 0);

    for frame in 0..90 {
        crowd.set(nearest[frame % 50], punch, Trigger(true))?;
        crowd.place_on_ground(hills)?;
        crowd.follow_ground(hills)?;
        crowd.set_details_by_camera(&bands, &camera)?;
        if room < crowd.pose_count() {
            room = crowd.pose_count() * 5 / 4;
            poses = rig.pose_buffer(Space::Skinning, room)?;
        }
        instances.resize(crowd.instance_count(), Instance::NONE);

        crowd.update(DT, Output::from(&mut poses).with_instances(&mut instances))?;
        // A renderer would now upload `poses` and `instances`, and draw `rig.meshes()` once for each instance.
        footsteps += crowd.events_of(footstep).count();
        recorder.record(&crowd, &nearest)?;
    }

    println!("{COUNT} characters took {footsteps} steps, in {} poses", crowd.pose_count());
    recorder.glb()?.save("hikers.glb", |_| Ok(()))
}
