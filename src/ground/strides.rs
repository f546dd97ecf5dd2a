//! Finds, for each frame of a clip, the footprint that a foot last left and the one that it will make next.

use glam::{Vec3, Vec3A, Vec3Swizzles, Vec4, vec3a};

use crate::base::motion::Motion;

/// The ball of a foot is this share of the way from its heel to its tip.
const BALL: f32 = 0.7;
/// The share of frames in which a foot is lowest, and which tell how the ground moves.
const LOWEST_FRAMES: f32 = 0.15;
/// A planted foot has at most this share of its greatest speed, or else moves by less than the second a second. That
/// and the rest are in lengths of a leg.
const PLANTED_SPEED: [f32; 2] = [0.2, 0.15];
const PLANTED_HEIGHT: f32 = 0.1;
/// In seconds.
const SHORTEST_SWING: f32 = 0.12;
/// A clip is a loop if a foot ends this near to where it starts.
const LOOP_GAP: f32 = 0.05;
/// Both prints always have some weight, so that both are always known.
const LEAST_WEIGHT: f32 = 1e-4;

/// The print that a foot comes from, the one that it goes to, and its only one in a clip that takes no step. Each is
/// the x and z of its heel and of its tip, in model space, times its weight. So strides blend as sums.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stride {
    prints: [Vec4; 3],
    weights: Vec3A,
}

impl Stride {
    /// `swing` is `None` in a clip that takes no step.
    fn new([from, to]: [Vec4; 2], swing: Option<f32>) -> Self {
        let weights =
            swing.map_or(Vec3A::Z, |swing| vec3a(1.0 - swing + LEAST_WEIGHT, swing + LEAST_WEIGHT, 0.0));
        Self { prints: [from * weights.x, to * weights.y, from * weights.z], weights }
    }

    #[inline(always)]
    pub fn plus(self, other: Self, weight: f32) -> Self {
        let prints = [0, 1, 2].map(|print| self.prints[print] + other.prints[print] * weight);
        Self { prints, weights: self.weights + other.weights * weight }
    }

    /// The same blend with a weight of 1, unless it has none.
    #[inline(always)]
    pub fn normalized(self) -> Option<Self> {
        let total = self.weights.element_sum();
        (total > 1e-20).then(|| Self::default().plus(self, 1.0 / total))
    }

    /// Where a foot comes from, or goes to, in a blend whose weight is 1. An idle shortens a walk's steps.
    #[inline(always)]
    pub fn print(self, index: usize) -> Vec4 {
        let stepping = (self.weights.x + self.weights.y) / self.weights[index].max(f32::MIN_POSITIVE);
        self.prints[index] * stepping + self.prints[2]
    }

    /// How far the foot is from one print to the other. It is exactly 0 or 1 for one that is planted.
    #[inline(always)]
    pub fn swing(self) -> f32 {
        let share = self.weights.y / (self.weights.x + self.weights.y).max(f32::MIN_POSITIVE);
        ((share - 2.0 * LEAST_WEIGHT) / (1.0 - 4.0 * LEAST_WEIGHT)).clamp(0.0, 1.0)
    }
}

/// A foot through one clip, in evenly spaced frames from its start to its end. There are at least two.
pub(super) struct FootTrack<'a> {
    /// Its heel and its tip, in model space.
    pub soles: Vec<[Vec3; 2]>,
    /// The clip's root motion so far.
    pub travel: &'a [Motion],
    pub frames_a_second: f32,
    pub leg_length: f32,
}

impl FootTrack<'_> {
    pub fn strides(&self) -> Vec<Stride> {
        let last = self.soles.len() - 1;
        let loops = self.soles[0][0].distance(self.soles[last][0]) < LOOP_GAP * self.leg_length;
        // A swing may cross the seam, so a loop is looked at with a lap before it and a lap after.
        let (laps, skipped) = if loops { (3, last) } else { (1, 0) };
        let within_lap = |frame: usize| if loops { frame % last } else { frame };
        let travel = |frame: usize| {
            self.travel[last]
                .repeated(((frame - within_lap(frame)) / last) as u64)
                .then(self.travel[within_lap(frame)])
        };
        let soles: Vec<[Vec3; 2]> = (0..=laps * last).map(|frame| self.soles[within_lap(frame)]).collect();
        let mut places: Vec<Motion> = (0..soles.len()).map(travel).collect();
        // A clip that is played in place moves the ground beneath it instead.
        let drift = ground_velocity(&placed(&soles, &places));
        for (frame, place) in places.iter_mut().enumerate() {
            place.translation = (Vec3::from(place.translation) - drift * frame as f32).into();
        }
        let soles = placed(&soles, &places);
        let strides = self.between_prints(&soles).into_iter().zip(places).skip(skipped).take(last + 1);
        let in_model = |print: usize, place: Motion| {
            let [heel, tip] = soles[print].map(|point| Vec3::from(place.towards(at(point)).translation).xz());
            Vec4::from((heel, tip))
        };
        strides
            .map(|((prints, swing), place)| Stride::new(prints.map(|print| in_model(print, place)), swing))
            .collect()
    }

    /// For each frame, the frames of the prints before and after it, and how far the foot is between those.
    fn between_prints(&self, soles: &[[Vec3; 2]]) -> Vec<([usize; 2], Option<f32>)> {
        let mut is_planted = self.planted_frames(soles);
        // A foot that slips for a moment has not taken a step.
        let is_slip = |run: &&mut [bool]| (run.len() as f32) < SHORTEST_SWING * self.frames_a_second;
        is_planted.chunk_by_mut(bool::eq).filter(is_slip).for_each(|run| run.fill(true));
        (is_planted[0], is_planted[soles.len() - 1]) = (true, true);
        let frames: Vec<usize> = (0..soles.len()).collect();
        let plants: Vec<&[usize]> = frames
            .chunk_by(|&a, &b| is_planted[a] == is_planted[b])
            .filter(|run| is_planted[run[0]])
            .collect();
        let flattest = |plant: &[usize]| {
            plant.iter().copied().min_by(|a, b| height(soles[*a]).total_cmp(&height(soles[*b]))).unwrap_or(0)
        };
        let mut strides = vec![([flattest(plants[0]); 2], (plants.len() > 1).then_some(0.0)); soles.len()];
        for pair in plants.windows(2) {
            let (prints, lifts, lands) =
                ([flattest(pair[0]), flattest(pair[1])], pair[0][pair[0].len() - 1], pair[1][0]);
            let (middle, end) = (pair[0][pair[0].len() / 2], pair[1][pair[1].len() - 1]);
            for (frame, stride) in (middle..).zip(&mut strides[middle..=end]) {
                let time = (frame.saturating_sub(lifts) as f32 / (lands - lifts) as f32).min(1.0);
                *stride = (prints, Some(time * time * time * (10.0 + time * (6.0 * time - 15.0))));
            }
        }
        strides
    }

    fn planted_frames(&self, soles: &[[Vec3; 2]]) -> Vec<bool> {
        // A foot rolls from its heel to its ball, and one of them stays still.
        let speed = |frame: usize| {
            let (before, after) = (frame.saturating_sub(1), (frame + 1).min(soles.len() - 1));
            let [from, to] = [soles[before], soles[after]];
            from[0].distance(to[0]).min(ball(from).distance(ball(to))) / (after - before) as f32
        };
        let fastest = (0..soles.len()).map(speed).fold(0.0, f32::max);
        let slow =
            (PLANTED_SPEED[0] * fastest).max(PLANTED_SPEED[1] * self.leg_length / self.frames_a_second);
        let low =
            soles.iter().copied().map(height).fold(f32::MAX, f32::min) + PLANTED_HEIGHT * self.leg_length;
        (0..soles.len())
            .map(|frame| speed(frame) <= slow && soles[frame][0].y.min(ball(soles[frame]).y) <= low)
            .collect()
    }
}

fn ball([heel, tip]: [Vec3; 2]) -> Vec3 {
    heel.lerp(tip, BALL)
}

/// It is least where the foot is flat, even if its tip dips into the floor as it swings.
fn height(sole: [Vec3; 2]) -> f32 {
    sole[0].y.max(ball(sole).y)
}

fn at(point: Vec3) -> Motion {
    Motion { translation: point.into(), yaw: 0.0 }
}

fn placed(soles: &[[Vec3; 2]], places: &[Motion]) -> Vec<[Vec3; 2]> {
    let moved = |(sole, place): (&[Vec3; 2], &Motion)| {
        sole.map(|point| Vec3::from(place.then(at(point)).translation))
    };
    soles.iter().zip(places).map(moved).collect()
}

/// The foot's usual movement along the ground in a frame, while it is lowest.
fn ground_velocity(soles: &[[Vec3; 2]]) -> Vec3 {
    let mut steps: Vec<&[[Vec3; 2]]> = soles.windows(2).collect();
    steps.sort_by(|a, b| height(a[0]).max(height(a[1])).total_cmp(&height(b[0]).max(height(b[1]))));
    steps.truncate((steps.len() as f32 * LOWEST_FRAMES) as usize + 1);
    let median = |axis: usize| {
        let mut moves: Vec<f32> = steps.iter().map(|step| (ball(step[1]) - ball(step[0]))[axis]).collect();
        moves.sort_by(f32::total_cmp);
        moves[moves.len() / 2]
    };
    Vec3::new(median(0), 0.0, median(2))
}
