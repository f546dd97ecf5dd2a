//! Texture coordinates, colours, images and morph targets, from files and through a bake.

use std::path::Path;

use image::ImageFormat;
use serde_json::{Value, json};
use throng::def::*;
use throng::*;

use crate::common::*;
use crate::flag;
use crate::replication::resealed;

pub fn load(document: &Value) -> Asset {
    Asset::from_bytes(document.to_string().as_bytes(), &ImportOptions::default()).unwrap()
}

fn load_file(path: &Path, text: impl ToString, allow_outside_folder: bool) -> Asset {
    let mut options = ImportOptions::default();
    options.allow_outside_folder = allow_outside_folder;
    std::fs::write(path, text.to_string()).unwrap();
    Asset::load_with(path, &options).unwrap()
}

#[track_caller]
fn assert_plain(asset: &Asset, words: &str) {
    assert!(asset.meshes[0].texture.is_none() && asset.meshes[0].triangles.len() == 2);
    assert!(asset.warnings.len() == 1 && asset.warnings[0].contains(words), "{:?}", asset.warnings);
}

/// The top right corner, half a second into the gust.
fn billowed(asset: &Asset) -> SkinnedVertex {
    let mut solo = Solo::new(&RigDef::new().graph("Gust"), asset);
    let (poses, mut vertices) = (solo.step(0.5).pose(Space::Skinning), [SkinnedVertex::default(); 4]);
    Skinner::new(&solo.rig).skin(0, &poses, poses.all_curves(), &mut vertices).unwrap();
    vertices[asset.meshes[0].morphs[0].offsets[0].vertex as usize]
}

#[test]
fn gltf_gives_whole_meshes() {
    let asset = load(&flag::gltf());
    let (mesh, image) = (&asset.meshes[0], &asset.images[0]);
    assert_eq!(asset.warnings, [""; 0]);
    assert_eq!((mesh.uvs[1], mesh.colors[3]), ([1.0, 1.0], [0.75, 0.75, 0.75, 1.0]));
    assert_eq!((mesh.base_color[0], mesh.alpha, mesh.is_double_sided), (0.9, Alpha::Cutout(0.25), true));
    assert!(matches!(
        mesh.texture,
        Some(Texture { image: 0, wrap: [Wrap::Clamp, Wrap::Mirror], is_nearest: true, .. })
    ));
    assert_eq!((image.name(), image.media_type(), image.size()), ("cloth", "image/png", [2, 2]));
    assert_eq!(image.bytes(), flag::png());
    assert_eq!(mesh.morphs[0].curve, "flag.billow");
    assert_eq!(
        mesh.morphs[0].offsets,
        [MorphOffset { vertex: 3, position: [1.0, 0.0, 0.0], normal: [0.0, 1.0, 0.0] }]
    );
}

#[test]
fn morphs_follow_their_mesh_through_nodes_and_units() {
    let (mut document, mut options) = (flag::gltf(), ImportOptions::default());
    let mut skinned = json!({"name": "flag", "mesh": 0, "scale": [2, 2, 2], "rotation": [0, 1, 0, 0]});
    // With a skin on its parent, it becomes a prop whose place is folded into its vertices.
    skinned["weights"] = json!([0.5]);
    document["nodes"] = json!([skinned, {"name": "pole", "children": [0]}]);
    document["skins"] = json!([{"joints": [1]}]);
    options.scale = Some(10.0);
    let corner = billowed(&Asset::from_bytes(document.to_string().as_bytes(), &options).unwrap());
    let wanted = [-30.0, 20.0, 0.0, 0.0, 0.2_f64.sqrt(), -(0.8_f64.sqrt())];
    bytemuck::cast::<_, [f32; 6]>(corner)
        .into_iter()
        .zip(wanted)
        .for_each(|(got, wanted)| assert_near(got, wanted));
}

#[test]
fn exporters_ways_of_naming_a_texture_are_read() {
    let mut document = flag::gltf();
    let transform =
        json!({"offset": [0.5, 0], "scale": [2, 3], "rotation": std::f64::consts::FRAC_PI_2, "texCoord": 1});
    let usage = json!({"index": 0, "extensions": {"KHR_texture_transform": transform}});
    document["materials"] =
        json!([{"extensions": {"KHR_materials_pbrSpecularGlossiness": {"diffuseTexture": usage}}}]);
    document["meshes"][0]["primitives"][0]["attributes"] = json!({"POSITION": 0, "TEXCOORD_1": 2});
    document["textures"] = json!([{"extensions": {"EXT_texture_webp": {"source": 0}}}]);
    document["images"][0]["uri"] = flag::uri(&flag::picture(ImageFormat::WebP));
    let asset = load(&document);
    assert_eq!(
        (asset.meshes[0].texture, asset.images[0].media_type()),
        (Some(Texture::new(0)), "image/webp")
    );
    assert_near(asset.meshes[0].uvs[1][0], 3.5);
    assert_near(asset.meshes[0].uvs[1][1], -2.0);
}

#[test]
fn images_decode_to_their_pixels() {
    for format in [ImageFormat::Png, ImageFormat::WebP, ImageFormat::Tga, ImageFormat::Bmp] {
        let image = Image::new("cloth", flag::picture(format)).unwrap();
        assert_eq!(
            image.decode(2).unwrap().rgba,
            [flag::RED, flag::GREEN, flag::BLUE, flag::CLEAR],
            "{format:?}"
        );
        // The clear pixel's magenta has no part in the mean.
        assert_eq!(image.decode(1).unwrap().rgba, [[85, 85, 85, 191]]);
    }
    let cut = Image::new("cloth", &flag::png()[..45]).unwrap();
    assert_refused(cut.decode(2), ErrorKind::Invalid, &["\"cloth\" cannot be decoded"]);
}

#[test]
fn broken_image_is_a_warning_and_a_plain_colour() {
    let mut huge = flag::png();
    huge[16..20].copy_from_slice(&16_385_u32.to_be_bytes());
    let cases = [
        ("/images/0/uri", flag::uri(b"<html>not found</html>"), "it is not a PNG"),
        ("/images/0/uri", flag::uri(&flag::png()[..18]), "cut short"),
        ("/images/0/uri", flag::uri(&huge), "the limit is 16384 a side"),
        ("/images/0/uri", json!("data:image/png;base64,@@"), "base64 is damaged"),
        ("/images/0/uri", json!("cloth.png"), "an asset in memory cannot name"),
        ("/images/0", json!({"bufferView": 9}), "no buffer view 9"),
        ("/images", json!("none"), "no image 0"),
        ("/textures", json!([]), "no texture 0"),
        ("/accessors/2/count", json!(3), "TEXCOORD_0: 3 elements for 4 vertices"),
        (
            "/materials/0/pbrMetallicRoughness/baseColorTexture",
            json!({"index": 0, "texCoord": 1}),
            "no TEXCOORD_1",
        ),
    ];
    for (pointer, value, words) in cases {
        let mut document = flag::gltf();
        *document.pointer_mut(pointer).unwrap() = value;
        let asset = load(&document);
        assert_plain(&asset, words);
        assert_eq!((asset.meshes[0].base_color[0], asset.meshes[0].morphs.len()), (0.9, 1));
    }
}

#[test]
fn broken_colours_and_morphs_cost_only_themselves() {
    let mut document = flag::gltf();
    [3, 4].into_iter().for_each(|accessor| document["accessors"][accessor]["count"] = 2.into());
    document["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = json!([1, 0, 0]);
    let Asset { meshes, warnings, .. } = load(&document);
    assert!(meshes[0].base_color == [1.0; 4] && warnings[0].contains("not four numbers"), "{warnings:?}");
    assert!(meshes[0].colors.is_empty() && meshes[0].morphs.is_empty() && meshes[0].texture.is_some());
    assert!(warnings[1].contains("COLOR_0") && warnings[2].contains("targets[0].POSITION"), "{warnings:?}");
}

#[test]
fn an_assets_images_have_a_limit_together() {
    let (mut document, mut large) = (flag::gltf(), flag::png());
    large[16..24].copy_from_slice([16_384_u32.to_be_bytes(); 2].as_flattened());
    let primitive = |material| json!({"attributes": {"POSITION": 0, "TEXCOORD_0": 2}, "material": material});
    document["meshes"][0]["primitives"] = (0..6).map(primitive).collect();
    document["materials"] =
        (0..6).map(|index| json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": index}}})).collect();
    document["textures"] = (0..6).map(|source| json!({"source": source})).collect();
    document["images"] = json!(vec![json!({"uri": flag::uri(&large)}); 6]);
    let asset = load(&document);
    assert!(
        asset.images.len() == 4
            && asset.warnings.iter().filter(|text| text.contains("pixels in all")).count() == 2
    );
}

#[test]
fn paths_of_images_follow_the_rules_for_buffers() {
    let root = tempfile::tempdir().unwrap();
    let (folder, outside) = (root.path().join("model"), root.path().join("secret.png"));
    std::fs::create_dir_all(folder.join("maps")).unwrap();
    [&folder.join("maps/a é.png"), &outside]
        .into_iter()
        .for_each(|path| std::fs::write(path, flag::png()).unwrap());
    let with_uri = |uri: &str, allows_outside: bool| {
        let mut document = flag::gltf();
        document["images"][0]["uri"] = uri.into();
        load_file(&folder.join("flag.gltf"), document, allows_outside)
    };
    for uri in ["maps/a%20%C3%A9.png", "maps\\a é.png", "./maps/../maps/a é.png"] {
        assert_eq!(with_uri(uri, false).images.len(), 1, "{uri}");
    }
    for uri in ["../secret.png", "..%2Fsecret.png", outside.to_str().unwrap()] {
        assert_plain(&with_uri(uri, false), "outside the asset's folder");
        assert_eq!(with_uri(uri, true).images.len(), 1, "{uri}");
    }
    assert_plain(&with_uri("https://example.invalid/a.png", true), "nothing is fetched");
    assert_plain(&with_uri("absent.png", false), "absent.png: cannot be read");

    // A file that only lends its clips does not miss its images.
    let clip = ClipDef::new("lent").source("Gust").file(folder.join("flag.gltf"));
    let rig = RigDef::new().clip(clip).build_on(&load(&flag::gltf())).unwrap();
    assert!(!rig.warnings().iter().any(|warning| warning.contains("image")), "{:?}", rig.warnings());
}

#[test]
fn fbx_gives_whole_meshes() {
    let text =
        flag::fbx(&format!("RelativeFilename: \"cloth.png\"\nContent: , \"{}\"", flag::base64(&flag::png())));
    let asset = Asset::from_bytes(text.as_bytes(), &ImportOptions::default()).unwrap();
    let mesh = &asset.meshes[0];
    let corner = mesh.vertices.iter().position(|vertex| vertex.position == [1.0, 1.0, 0.0]).unwrap();
    assert_eq!(asset.warnings, [""; 0]);
    assert_eq!((mesh.uvs[corner], mesh.base_color, mesh.alpha), ([1.0, 0.0], [1.0; 4], Alpha::Cutout(0.5)));
    assert_near(mesh.colors[corner][0], 0.214);
    assert_eq!(
        (asset.images[mesh.texture.unwrap().image].bytes(), &*mesh.morphs[0].curve),
        (&flag::png()[..], "flag.billow")
    );
    assert_near(billowed(&asset).position[0], 1.5);
}

#[test]
fn fbx_goes_by_way_of_a_shape_in_between() {
    let half_way = "Geometry: 13, \"Geometry::half\", \"Shape\" {\n\
        Indexes: *1 {\na: 2\n}\nVertices: *3 {\na: 0,0,1\n}\n}";
    let text = flag::fbx("RelativeFilename: \"\"")
        .replace("FullWeights: *1 {\na: 100", "FullWeights: *2 {\na: 25,100")
        .replace("Objects: {", &format!("Objects: {{\n{half_way}"))
        .replace("Connections: {", "Connections: {\nC: \"OO\",13,7");
    let asset = Asset::from_bytes(text.as_bytes(), &ImportOptions::default()).unwrap();
    assert_eq!(asset.curves[1].name, "flag.billow.25");
    let [x, _, z] = billowed(&asset).position;
    assert!((x - 4.0 / 3.0).abs() < 1e-3 && (z - 2.0 / 3.0).abs() < 1e-3, "{x} {z}");
}

#[test]
fn fbx_finds_an_image_that_came_along_from_the_artists_machine() {
    let text = flag::fbx(r#"RelativeFilename: "..\..\Users\art\cloth.tga""#);
    for place in ["cloth.tga", "flag.fbm/cloth.tga", "textures/cloth.tga"] {
        let folder = tempfile::tempdir().unwrap();
        let (path, image) = (folder.path().join("flag.fbx"), folder.path().join(place));
        let without = load_file(&path, &text, false);
        assert_plain(&without, "cloth.tga");
        assert_eq!(without.meshes[0].base_color, [0.5, 0.25, 0.0, 1.0]);
        std::fs::create_dir_all(image.parent().unwrap()).unwrap();
        std::fs::write(image, flag::picture(ImageFormat::Tga)).unwrap();
        assert_eq!(load_file(&path, &text, false).images[0].media_type(), "image/x-tga");
    }
}

#[test]
fn real_characters_have_their_textures_and_morphs() {
    let cases = [
        ("gltf/Knight.glb", 1, 0),
        ("gltf/Fox_gltfpack.glb", 1, 0),
        ("gltf/RobotExpressive_quantized.glb", 0, 9),
        ("characters/human-sintel.glb", 1, 40),
        ("characters/valid-avatar.glb", 1, 96),
    ];
    for (file, images, morphs) in cases {
        let Some(path) = real(file) else { return };
        let asset = Asset::load(path).unwrap();
        let found: usize = asset.meshes.iter().map(|mesh| mesh.morphs.len()).sum();
        assert_eq!((asset.images.len(), found, &asset.warnings), (images, morphs, &vec![]), "{file}");
        assert_eq!(asset.meshes.iter().any(|mesh| mesh.texture.is_some()), images > 0, "{file}");
    }
}

#[test]
fn mesh_made_in_code_is_checked() {
    type Change = fn(&mut Mesh);
    let changes: [(Change, &str); 5] = [
        (|mesh| mesh.uvs.truncate(3), "meshes[0].uvs: there are 3 for 4 vertices"),
        (|mesh| mesh.uvs.clear(), "a texture needs `uvs`"),
        (|mesh| mesh.colors[0][0] = f32::NAN, "meshes[0].colors: a number is not finite"),
        (|mesh| mesh.texture = Some(Texture::new(1)), "there is no image 1"),
        (|mesh| mesh.morphs[0].offsets[0].vertex = 4, "meshes[0].morphs[0]"),
    ];
    for (change, words) in changes {
        let mut asset = load(&flag::gltf());
        change(&mut asset.meshes[0]);
        assert_refused(RigDef::new().build_on(&asset), ErrorKind::Invalid, &[words]);
    }
}

#[test]
fn baked_rig_carries_its_meshes_and_images_or_leaves_them_out() {
    let rig = RigDef::new().build_on(&load(&flag::gltf())).unwrap();
    let [whole, plain, bare] =
        [BakedMeshes::WithImages, BakedMeshes::WithoutImages, BakedMeshes::WithoutMeshes]
            .map(|meshes| Rig::from_baked(&rig.to_baked_with(meshes)).unwrap());
    assert!(whole.meshes() == rig.meshes() && whole.images() == rig.images());
    let mut untextured = rig.meshes().to_vec();
    untextured[0].texture = None;
    assert!(plain.meshes() == untextured && plain.images().is_empty());
    assert!(bare.meshes().is_empty() && bare.images().is_empty());
    for baked in [whole, plain, Rig::from_baked(&bare.to_baked()).unwrap()] {
        assert_eq!((baked.pose_hash(), baked.curves()), (rig.pose_hash(), rig.curves()));
        // The morph target takes a corner to 2.
        assert_eq!(baked.bounds(&[Matrix::IDENTITY]).unwrap(), [[0.0; 3], [2.0, 1.0, 0.0]]);
    }
}

#[test]
fn server_with_no_meshes_puts_feet_where_its_clients_do() {
    let rig = mannequin::def().modifier(Feet::new()).build_on(&mannequin::asset()).unwrap();
    let [client, server] =
        [rig.clone(), Rig::from_baked(&rig.to_baked_with(BakedMeshes::WithoutMeshes)).unwrap()].map(|rig| {
            let mut solo = Solo::of(rig);
            let stairs = |[_, _, z]: [f32; 3]| Some(0.15 * (z / 0.4).floor());
            let frames = (0..90).map(|_| {
                solo.crowd.place_on_ground(stairs).and(solo.crowd.follow_ground(stairs)).unwrap();
                bits(&solo.set("speed", 1.4_f32).step(1.0 / 30.0).pose(Space::Model))
            });
            frames.collect::<Vec<_>>()
        });
    assert!(client == server);
}

#[test]
fn damaged_meshes_in_a_baked_rig_are_an_error_or_can_be_used() {
    let (rig, mut random) =
        (RigDef::new().build_on(&load(&flag::gltf())).unwrap(), fastrand::Rng::with_seed(1));
    for round in 0..3_000 {
        let mut bytes = rig.to_baked_with([BakedMeshes::WithImages, BakedMeshes::WithoutMeshes][round % 2]);
        let place = random.usize(..bytes.len());
        bytes[place] ^= random.u8(1..);
        let Ok(rig) = Rig::from_baked(&resealed(bytes)) else { continue };
        let (mut solo, mut recorder) = (Solo::of(rig.clone()), export::Recorder::new(&rig, 30.0).unwrap());
        let poses = solo.step(0.3).pose(Space::Skinning);
        rig.bounds(poses.matrices(0)).unwrap();
        let skinned =
            Skinner::new(&rig).skin(0, &poses, poses.all_curves(), &mut [SkinnedVertex::default(); 4]);
        assert_eq!(skinned.is_ok(), !rig.meshes().is_empty());
        recorder.record(&solo.crowd, &[solo.one]).unwrap();
        _ = recorder.glb().and_then(|glb| glb.write(std::io::sink()));
    }
}
