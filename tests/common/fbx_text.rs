//! Small ASCII FBX files, written in code.

#![allow(dead_code, reason = "each test binary uses a part")]

const TICKS_A_SECOND: f64 = 46_186_158_000.0;

/// How a key goes on to the next, as FBX's flags.
pub const HOLDS: u32 = 0x2;
pub const TAKES_NEXT: u32 = 0x102;
pub const LINEAR: u32 = 0x4;
/// With flat tangents.
pub const CUBIC: u32 = 0x408;

/// The keys of one axis of one property.
pub struct Curve<'a> {
    pub node: usize,
    /// `Translation`, `Rotation` or `Scaling`.
    pub property: &'a str,
    pub axis: char,
    pub keys: &'a [(f64, f64)],
    pub flags: u32,
    /// What comes after the last key: `C` holds, `R` repeats, `M` mirrors and `A` adds up.
    pub after: char,
}

/// Linear keys that hold at the end.
pub fn curve<'a>(node: usize, property: &'a str, axis: char, keys: &'a [(f64, f64)]) -> Curve<'a> {
    Curve { node, property, axis, keys, flags: LINEAR, after: 'C' }
}

pub struct Fbx {
    objects: String,
    connections: String,
    last_id: usize,
}

impl Fbx {
    /// A chain of nodes, each 1 along X from the last. With `compensates`, none inherits its parent's scale.
    pub fn chain(names: &[&str], compensates: bool) -> Self {
        let mut fbx = Self { objects: String::new(), connections: String::new(), last_id: 0 };
        for (index, name) in names.iter().enumerate() {
            let (x, inherits) = (index.min(1), if compensates { 2 } else { 1 });
            let properties = format!(
                "Properties70: {{\nP: \"Lcl Translation\", \"Lcl Translation\", \"\", \"A\",{x},0,0\n\
                 P: \"InheritType\", \"enum\", \"\", \"\",{inherits}\n}}"
            );
            let id = fbx.object("Model", name, &properties);
            fbx.connect(id, index, None);
        }
        fbx
    }

    pub fn take(mut self, name: &str, [start, stop]: [f64; 2], curves: &[Curve]) -> Self {
        let time =
            |key: &str, seconds| format!("P: \"{key}\", \"KTime\", \"Time\", \"\",{}\n", ticks(seconds));
        let range = format!("Properties70: {{\n{}{}}}", time("LocalStart", start), time("LocalStop", stop));
        let (stack, layer) =
            (self.object("AnimationStack", name, &range), self.object("AnimationLayer", "base", ""));
        self.connect(layer, stack, None);
        for &Curve { node, property, axis, keys, flags, after } in curves {
            let list = |each: fn(&(f64, f64)) -> String| keys.iter().map(each).collect::<Vec<_>>().join(",");
            let (count, times, values) =
                (keys.len(), list(|key| ticks(key.0).to_string()), list(|key| key.1.to_string()));
            let body = format!(
                "KeyTime: *{count} {{\na: {times}\n}}\nKeyValueFloat: *{count} {{\na: {values}\n}}\n\
                 KeyAttrFlags: *1 {{\na: {flags}\n}}\nKeyAttrDataFloat: *4 {{\na: 0,0,218434821,0\n}}\n\
                 KeyAttrRefCount: *1 {{\na: {count}\n}}\nPost-Extrapolation: {{\nType: {after}\nRepetition: -1\n}}"
            );
            let default = u8::from(property == "Scaling");
            let defaults =
                ["X", "Y", "Z"].map(|axis| format!("P: \"d|{axis}\", \"Number\", \"\", \"A\",{default}\n"));
            let value =
                self.object("AnimationCurveNode", "", &format!("Properties70: {{\n{}}}", defaults.concat()));
            let keyed = self.object("AnimationCurve", "", &body);
            self.connect(value, layer, None);
            self.connect(value, node + 1, Some(format!("Lcl {property}")));
            self.connect(keyed, value, Some(format!("d|{axis}")));
        }
        self
    }

    pub fn text(&self) -> String {
        let Self { objects, connections, .. } = self;
        format!(
            "; FBX 7.5.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7500\n}}\n\
             Objects: {{\n{objects}}}\nConnections: {{\n{connections}}}\n"
        )
    }

    fn object(&mut self, class: &str, name: &str, body: &str) -> usize {
        self.last_id += 1;
        self.objects += &format!("{class}: {}, \"{class}::{name}\", \"\" {{\n{body}\n}}\n", self.last_id);
        self.last_id
    }

    fn connect(&mut self, from: usize, to: usize, property: Option<String>) {
        self.connections += &match property {
            Some(property) => format!("C: \"OP\",{from},{to}, \"{property}\"\n"),
            None => format!("C: \"OO\",{from},{to}\n"),
        };
    }
}

fn ticks(seconds: f64) -> i64 {
    (seconds * TICKS_A_SECOND).round() as i64
}

/// A file with a little of everything.
pub fn sample() -> String {
    let keys = [(0.0, 1.0), (0.25, 3.0), (0.5, 2.0)];
    let curves = [
        Curve { flags: CUBIC, after: 'M', ..curve(0, "Rotation", 'Z', &keys) },
        Curve { flags: HOLDS, after: 'A', ..curve(1, "Translation", 'X', &keys) },
        curve(1, "Scaling", 'Y', &keys),
    ];
    Fbx::chain(&["hub", "arm", "tip"], true).take("take", [0.0, 2.0], &curves).text()
}
