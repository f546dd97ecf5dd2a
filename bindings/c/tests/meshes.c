// The C API's assets from arrays, meshes, skinning and export.
#include "check.h"

// A TGA of one red pixel.
static const uint8_t IMAGE[] = {0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 24, 0, 0, 0, 255};
static const char *RIG = "(version: 1, graph: Clip(clip: \"bend\", looping: Once),"
                         "meshes: [Choice(parameter: \"hidden\", options: [\"sleeve\", []])])";

static size_t count;

// An arm along Y, whose elbow turns by a quarter about Z in a second while its sleeve swells along Z.
static ThrongRig *arm(void) {
    ThrongAsset *asset;
    ThrongRig *rig;
    ThrongSkeletonArrays skeleton = {
        .size = sizeof skeleton, .joint_count = 2, .names = (const char *[]){"shoulder", "elbow"},
        .parents = (int32_t[]){1, -1}, .translations = (float[]){0, 0, 0, 0, 1, 0},
    };
    FAILS(INVALID, "must come before it", asset_new(&skeleton, &asset));
    skeleton.parents = (int32_t[]){-1, 0};
    OK(asset_new(&skeleton, &asset));
    ThrongClipArrays clip = {
        .size = sizeof clip, .name = "bend", .key_count = 2, .times = (float[]){0, 1},
        .rotations = (float[]){0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 1},
        .curve_count = 1, .curve_names = (const char *[]){"swell"}, .curve_values = (float[]){0, 1},
    };
    OK(asset_add_clip(asset, &clip));
    FAILS(INVALID, "name of its own", asset_add_clip(asset, &clip));
    ThrongMeshArrays mesh = {
        .size = sizeof mesh, .name = "sleeve", .vertex_count = 3, .positions = (float[]){0, 0, 0, 1, 0, 0, 0, 2, 0},
        .triangle_count = 1, .indices = (uint32_t[]){0, 1, 2},
        .weight_count = 1, .weights = (float[]){1, 1, 1}, .joints = (int32_t[]){0, 0, 2},
        .uvs = (float[]){0, 0, 1, 0, 0, 1}, .image = IMAGE, .image_len = sizeof IMAGE, .cutoff = 0.5f,
        .morph_count = 1, .morph_names = clip.curve_names, .morph_offsets = (float[9]){[8] = 0.25f},
    };
    FAILS(INVALID, "mesh \"sleeve\": vertex 2", asset_add_mesh(asset, &mesh));
    mesh.joints = (int32_t[]){0, 0, 1};
    OK(asset_add_mesh(asset, &mesh));
    OK(rig_from_asset(asset, NULL, NULL, &rig));
    throng_rig_free(rig);
    OK(rig_from_asset(asset, RIG, ".", &rig));
    throng_asset_free(asset);
    return rig;
}

static void rig_tells_how_its_meshes_look(const ThrongRig *rig) {
    ThrongSurface surface = {.size = sizeof surface};
    ThrongMorph morph = {.size = sizeof morph};
    ThrongImage image = {.size = 1};
    OK(rig_surface(rig, 0, &surface));
    ASSERT(surface.uvs[2] == 1 && !surface.colors && surface.morph_count == 1 && surface.wrap[1] == THRONG_WRAP_REPEAT);
    ASSERT(surface.alpha == THRONG_ALPHA_CUTOUT && surface.cutoff == 0.5f);
    OK(rig_morph(rig, 0, 0, &morph));
    ASSERT(morph.offset_count == 1 && morph.offsets[0].vertex == 2 && morph.curve == 0);
    FAILS(INVALID, "sizeof", rig_image(rig, surface.image, &image));
    image.size = sizeof image;
    OK(rig_image(rig, surface.image, &image));
    ASSERT(image.len == sizeof IMAGE && image.width == 1 && strcmp(image.media_type, "image/x-tga") == 0);
    FAILS(INVALID, "no morph target 1", rig_morph(rig, 0, 1, &morph));

    static uint8_t baked[1 << 14];
    ThrongRig *plain;
    OK(rig_to_baked_with(rig, THRONG_BAKE_WITHOUT_IMAGES, baked, sizeof baked, &count));
    OK(rig_from_baked(baked, count, &plain));
    OK(rig_surface(plain, 0, &surface));
    ASSERT(surface.image == THRONG_NO_IMAGE);
    throng_rig_free(plain);
}

static void vertices_follow_joints_and_curves(const ThrongRig *rig, ThrongCrowd *crowd) {
    ThrongSkinner *skinner;
    float poses[2 * 24], curves[2], vertices[2 * 3 * 6];
    OK(crowd_update(crowd, 1, (ThrongOutput){THRONG_SPACE_SKINNING, poses, 48, curves, 2}));
    OK(skinner_new(rig, 1, &skinner));
    OK(skinner_skin(skinner, 0, poses, 48, curves, 2, vertices, 36));
    float wanted[] = {-1, 1, 0.25f, 0, 0, 1};
    for (int index = 0; index < 6; index++) ASSERT(fabsf(vertices[30 + index] - wanted[index]) < 1e-3f);
    OK(skinner_set_unit_normals(skinner, 0));
    OK(skinner_skin(skinner, 0, (float[24]){[10] = 2}, 24, NULL, 0, vertices, 18));
    ASSERT(vertices[5] == 2);
    FAILS(BUFFER_SIZE, "need 6 vertices", skinner_skin(skinner, 0, poses, 48, NULL, 0, vertices, 35));
    FAILS(INVALID, "overlaps", skinner_skin(skinner, 0, poses, 24, NULL, 0, poses + 20, 18));
    throng_skinner_free(skinner);
}

static int32_t count_and_stop(void *context, uint64_t done, uint64_t total) {
    *(uint64_t *)context = total;
    return done == total;
}

static void recording_is_a_file_that_loads(const ThrongRig *rig, ThrongCrowd *crowd, const uint64_t *who) {
    ThrongRecorder *recorder;
    ThrongRecipes *recipes;
    ThrongRig *loaded;
    uint64_t estimate, total = 0;
    uint32_t hidden, meshes;
    uint8_t shown[2];
    char warnings[1];
    OK(crowd_parameter(crowd, "hidden", THRONG_PARAMETER_INT, &hidden));
    OK(crowd_set_ints(crowd, hidden, who + 1, 1, (int32_t[]){1}, 1));
    OK(crowd_rows_showing_mesh(crowd, 0, shown, 2));
    ASSERT(shown[0] == 1 && shown[1] == 0);

    OK(recorder_new(rig, 30, 1, &recorder));
    OK(recorder_warnings(recorder, warnings, 1, &count));
    OK(recorder_estimate_glb(recorder, 2, 1, &estimate));
    FAILS(LIMIT, "GLB holds", recorder_estimate_glb(recorder, 60000000, 2, &estimate));
    OK(recorder_record(recorder, crowd, who, 2));
    OK(recipes_new(rig, &recipes));
    OK(crowd_write_recipes(crowd, who, 1, recipes));
    OK(recorder_record_recipes(recorder, recipes, (uint64_t[]){77}, 1));
    OK(recorder_truncate(recorder, 1));
    remove("arms.glb");
    FAILS(IO, "stopped", recorder_save_glb(recorder, "arms.glb", count_and_stop, &total));
    ASSERT(!fopen("arms.glb", "rb") && total > estimate / 2 && total < 2 * estimate);
    OK(recorder_save_glb(recorder, "arms.glb", NULL, NULL));
    OK(rig_load("arms.glb", &loaded));
    OK(rig_count(loaded, THRONG_LIST_MESHES, &meshes));
    ASSERT(meshes == 1 && remove("arms.glb") == 0);
    throng_rig_free(loaded), throng_recipes_free(recipes), throng_recorder_free(recorder);
}

int main(void) {
    ThrongRig *rig = arm();
    ThrongCrowd *crowd;
    uint64_t who[2];
    OK(crowd_new(rig, 1, &crowd));
    OK(crowd_spawn(crowd, who, 2));
    rig_tells_how_its_meshes_look(rig);
    vertices_follow_joints_and_curves(rig, crowd);
    recording_is_a_file_that_loads(rig, crowd, who);
    throng_crowd_free(crowd), throng_rig_free(rig);
}
