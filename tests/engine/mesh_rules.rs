//! Which meshes show, for a rig and for each character.

use throng::def::*;
use throng::replication::{ParameterReceiver, ParameterSender};
use throng::*;

use crate::common::*;
use crate::{flag, surfaces};

fn shown(crowd: &Crowd, character: Character) -> Vec<&str> {
    let meshes = crowd.rig().meshes().iter().enumerate();
    meshes
        .filter(|(index, _)| crowd.shows_mesh(character, *index).unwrap())
        .map(|(_, mesh)| &*mesh.name)
        .collect()
}

fn dressed(rules: &str) -> Result<Rig> {
    Rig::from_text(&format!("(version: 1, extends: \"@mannequin\",\n{rules})"), "")
}

#[test]
fn hidden_meshes_are_left_out() {
    let Some(folder) = real("gltf") else { return };
    let knight = |rules: &str| {
        let text = format!(r#"(version: 1, asset: "Knight.glb", graph: "Idle", meshes: [{rules}])"#);
        Solo::of(Rig::from_text(&text, &folder).unwrap())
    };
    let arms = |crowd: &Crowd, character| -> Vec<String> {
        shown(crowd, character)
            .into_iter()
            .filter(|name| !name.starts_with("Knight_"))
            .map(str::to_owned)
            .collect()
    };
    let (mut all, mut chosen) =
        (knight(""), knight(r#"Hide("*Sword*"), Hide("*_Shield"), Show("1H_Sword"), Show("Round_Shield")"#));
    assert_eq!((all.rig.meshes().len(), arms(&all.crowd, all.one).len()), (15, 7));
    assert_eq!(chosen.rig.meshes().len(), 10);
    assert_eq!(arms(&chosen.crowd, chosen.one), ["Round_Shield", "1H_Sword"]);
    assert_eq!(all.rig.pose_hash(), chosen.rig.pose_hash());
    let [whole, less] = [&mut all, &mut chosen].map(|solo| {
        let pose = solo.pose(Space::Skinning);
        solo.rig.bounds(pose.matrices(0)).unwrap()
    });
    assert!(less[1][2] < whole[1][2] - 0.1, "the long sword still counts: {less:?} {whole:?}");

    let Solo { mut crowd, one, .. } = knight(
        r#"Hide("*Sword*"), Choice(parameter: "sword", options: ["1H_Sword", "2H_Sword"]),
           Choice(parameter: "shield", options: ["Round_Shield", "Badge_Shield", "Spike_Shield", "Rectangle_Shield"])"#,
    );
    let other = crowd.spawn().unwrap();
    crowd.set_by_key(other, "sword", 1).and(crowd.set_by_key(other, "shield", 2)).unwrap();
    assert_eq!(arms(&crowd, one), ["Round_Shield", "1H_Sword"]);
    assert_eq!(arms(&crowd, other), ["Spike_Shield", "2H_Sword"]);

    let mut recorder = export::Recorder::new(crowd.rig(), 30.0).unwrap();
    recorder.record(&crowd, &[one, other]).unwrap();
    let exported = crate::export::read_back(&recorder);
    let names = exported.meshes.iter().map(|mesh| &*mesh.name).filter(|name| !name.contains("Knight_"));
    let wanted = ["0 Round_Shield", "0 1H_Sword", "1 Spike_Shield", "1 2H_Sword"]
        .map(|name| format!("character {name}"));
    assert_eq!(names.collect::<Vec<_>>(), wanted);
}

#[test]
fn last_rule_that_names_a_mesh_counts() {
    let rules = r#"parameters: [(key: "bald", value: Bool(false))], meshes: [
        Hide("*"), Show("sk?n"),
        Choice(parameter: "outfit", options: [["shirt", "trousers"], "trousers", []]),
        Choice(parameter: "bald", options: ["hair*", []]),
    ]"#;
    let rig = dressed(rules).unwrap();
    for rig in [Rig::from_baked(&rig.to_baked()).unwrap(), rig] {
        let mut solo = Solo::of(rig);
        assert_eq!(shown(&solo.crowd, solo.one), ["skin", "shirt", "trousers", "hair_and_shoes"]);
        solo.set("bald", true);
        for (outfit, wanted) in
            [(1, &["skin", "trousers"][..]), (2, &["skin"]), (-1, &["skin"]), (3, &["skin"])]
        {
            solo.set("outfit", outfit);
            assert_eq!(shown(&solo.crowd, solo.one), wanted);
        }
    }
}

#[test]
fn choices_are_saved_rolled_back_and_replicated_at_any_detail() {
    let rules = r#"parameters: [(key: "top", value: Int(0), random: (0, 1))],
        meshes: [Choice(parameter: "top", options: ["shirt", []])]"#;
    let rig = dressed(rules).unwrap();
    let [mut crowd, mut loaded, mut client] = [(); 3].map(|()| Crowd::new(&rig));
    [&mut crowd, &mut client].into_iter().for_each(Crowd::freeze);
    let (characters, own) = (crowd.spawn_many(100).unwrap(), client.spawn_many(100).unwrap());
    let shirts = |crowd: &Crowd| {
        let mut rows = vec![false; 100];
        crowd.rows_showing_mesh(1, &mut rows).map(|()| rows).unwrap()
    };
    assert!((30..70).contains(&shirts(&crowd).iter().filter(|&&shows| shows).count()));
    let (top, mut snapshot) = (crowd.parameter::<i32>("top").unwrap(), Snapshot::default());
    crowd.set_all(top, &(0..100).map(|row| i32::from(row % 3 == 0)).collect::<Vec<_>>()).unwrap();
    let wanted: Vec<bool> = (0..100).map(|row| row % 3 != 0).collect();
    crowd.set_details(&[[Detail::SHARED, Detail::UNSEEN]; 50].concat()).unwrap();
    crowd.snapshot(&mut snapshot);
    loaded.load(&crowd.save()).unwrap();
    let mut receiver = ParameterReceiver::new(&client, crowd.schema_hash(), 100).unwrap();
    let receive =
        |packet: &[u8]| _ = receiver.receive(packet, &mut client, |sent| Some(own[sent.row()])).unwrap();
    ParameterSender::new(&crowd).unwrap().write(&crowd, 1, &characters, receive).unwrap();
    crowd.despawn(characters[1]).unwrap();
    assert!(!shirts(&crowd)[1]);
    crowd.restore(&snapshot).unwrap();
    assert!([crowd, loaded, client].iter().all(|crowd| shirts(crowd) == wanted));
}

#[test]
fn rules_add_to_those_of_a_base_and_go_with_its_asset() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("base.json"),
        r#"{"version": 1, "asset": "@mannequin", "meshes": [{"Hide": "s*"}]}"#,
    )
    .unwrap();
    std::fs::write(folder.path().join("flag.gltf"), flag::gltf().to_string()).unwrap();
    let names = |more: &str| {
        let rig =
            Rig::from_text(&format!(r#"(version: 1, extends: "base.json", {more})"#), folder.path()).unwrap();
        rig.meshes().iter().map(|mesh| mesh.name.clone()).collect::<Vec<_>>()
    };
    assert_eq!(names(r#"meshes: [Show("skin")]"#), ["skin", "trousers", "hair_and_shoes"]);
    assert_eq!(names(r#"asset: "flag.gltf", graph: "Gust""#), ["flag"]);
}

#[test]
fn image_of_a_hidden_mesh_goes_with_it() {
    let mut asset = surfaces::load(&flag::gltf());
    let mut other = asset.meshes[0].clone();
    (other.name, other.texture) = ("pennant".into(), Some(Texture::new(1)));
    asset.meshes.push(other);
    asset.images.push(Image::new("silk", flag::png()).unwrap());
    let rig = RigDef::new().mesh(MeshRule::Hide("flag".into())).build_on(&asset).unwrap();
    assert_eq!((rig.images(), rig.meshes()[0].texture), (&asset.images[1..], Some(Texture::new(0))));
}

#[test]
fn bad_rules_name_their_line_and_cause() {
    let cases = [
        (r#"meshes: [Hide("shrit")]"#, ErrorKind::UnknownName, "did you mean \"shirt\""),
        (r#"meshes: [Show("*Hat*")]"#, ErrorKind::UnknownName, "there are \"skin\""),
        (
            r#"meshes: [Choice(parameter: "speed", options: ["shirt"])]"#,
            ErrorKind::WrongType,
            "meshes[0].parameter",
        ),
        (r#"meshes: [Choice(parameter: "top", options: [])]"#, ErrorKind::Invalid, "needs an option"),
        (
            r#"meshes: [Choice(parameter: "top", options: [3])]"#,
            ErrorKind::Invalid,
            "a mesh's name in quotes",
        ),
    ];
    for (rules, kind, words) in cases {
        assert_refused(dressed(rules), kind, &["<text>:2:", words]);
    }
    let many = RigDef::new().mesh(MeshRule::choice("top", &[&["shirt"; 5_000]]));
    assert_refused(many.build_on(&mannequin::asset()), ErrorKind::Limit, &["4096"]);
    let solo = Solo::of(game_rig());
    assert_refused(solo.crowd.shows_mesh(solo.one, 4), ErrorKind::Invalid, &["no mesh 4"]);
}
