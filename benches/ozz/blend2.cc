// The `blend2` workload on ozz-animation 0.16: its median is the unit U of docs/performance.md.
//
//   blend2 SKELETON.ozz WALK.ozz JOG.ozz SPRINT.ozz [CHARACTERS] [FRAMES] [ik]
//
// With `ik` it does that workload instead.
//
// Link it against ozz_animation and ozz_base from a copy of ozz built elsewhere. Beside the times, it prints how the
// first characters started and their last matrices, which bindings/benches/ozz.py compares with throng's.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "ik.h"
#include "ozz/animation/runtime/animation.h"
#include "ozz/animation/runtime/blending_job.h"
#include "ozz/animation/runtime/local_to_model_job.h"
#include "ozz/animation/runtime/sampling_job.h"
#include "ozz/animation/runtime/skeleton.h"
#include "ozz/animation/runtime/skeleton_utils.h"
#include "ozz/base/io/archive.h"
#include "ozz/base/io/stream.h"
#include "ozz/base/maths/simd_math.h"
#include "ozz/base/maths/soa_transform.h"

namespace {

namespace anim = ozz::animation;
using Matrix = ozz::math::Float4x4;
using Pose = std::vector<ozz::math::SoaTransform>;

constexpr int kClips = 3;
constexpr int kWarmUpFrames = 20;
constexpr int kPrintedCharacters = 100;
constexpr float kTurn = 6.2831853f;
constexpr float kSteepest = kTurn / 12;
constexpr float kDt = 1.0f / 60.0f;

[[noreturn]] void Fail(const char* what, const char* detail) {
  std::fprintf(stderr, "blend2: %s %s\n", what, detail);
  std::exit(1);
}

template <typename Object>
void Load(const char* path, Object& object) {
  ozz::io::File file(path, "rb");
  if (!file.opened()) Fail("cannot open", path);
  ozz::io::IArchive archive(&file);
  if (!archive.TestTag<Object>()) Fail("wrong kind of archive:", path);
  archive >> object;
}

struct Gait {
  float phase = 0;
  float speed = 0;
  float speed_change = 0;
};

struct Character : Gait {
  std::array<anim::SamplingJob::Context, kClips> contexts;
};

class Evaluator {
 public:
  Evaluator(char** paths, bool has_ik) {
    Load(paths[0], skeleton_);
    for (int i = 0; i < kClips; ++i) Load(paths[i + 1], clips_[i]);
    for (Pose& pose : sampled_) pose.resize(skeleton_.num_soa_joints());
    blended_.resize(skeleton_.num_soa_joints());
    models_.resize(joints());
    // Archives hold no skin, so the rest pose stands in as the bind pose: the work is the same.
    ToModel(skeleton_.joint_rest_poses());
    for (const Matrix& model : models_) inverse_binds_.push_back(ozz::math::Invert(model));
    if (has_ik) ik.emplace(skeleton_, ozz::make_span(models_));
    const int root = std::max(0, anim::FindJoint(skeleton_, "root"));
    anim::IterateJointsDF(skeleton_, [this](int joint, int) { skinned_.push_back(joint); }, root);
  }

  int joints() const { return skeleton_.num_joints(); }

  // gltf2ozz keeps the scene's other nodes too; only the skin's joints are output.
  int outputs() const { return static_cast<int>(skinned_.size()); }

  const char* output_name(int output) const { return skeleton_.joint_names()[skinned_[output]]; }

  // `around` is read only with `ik`.
  void Step(Character& character, const Surroundings* around, float* out) {
    const int low = character.speed < 1.0f ? 0 : 1;
    const float high_weight = character.speed - static_cast<float>(low);
    const float weights[2] = {1.0f - high_weight, high_weight};
    const float period = weights[0] * clips_[low].duration() + weights[1] * clips_[low + 1].duration();
    character.phase += kDt / period;
    if (character.phase >= 1.0f) character.phase -= 1.0f;

    anim::BlendingJob::Layer layers[2];
    for (int i = 0; i < 2; ++i) {
      anim::SamplingJob sampling;
      sampling.animation = &clips_[low + i];
      sampling.context = &character.contexts[low + i];
      sampling.ratio = character.phase;
      sampling.output = ozz::make_span(sampled_[i]);
      if (!sampling.Run()) Fail("sampling", "failed");
      layers[i].weight = weights[i];
      layers[i].transform = ozz::make_span(sampled_[i]);
    }
    anim::BlendingJob blending;
    blending.layers = layers;
    blending.rest_pose = skeleton_.joint_rest_poses();
    blending.output = ozz::make_span(blended_);
    if (!blending.Run()) Fail("blending", "failed");
    ToModel(ozz::make_span(blended_));
    if (ik) {
      const float rise = ik->Apply(*around, ozz::make_span(blended_), ozz::make_span(models_));
      for (Matrix& model : models_) model.cols[3] = model.cols[3] + ozz::math::simd_float4::Load(0, rise, 0, 0);
    }

    for (const int joint : skinned_) {
      const Matrix skinning = models_[joint] * inverse_binds_[joint];
      ozz::math::SimdFloat4 rows[3];
      ozz::math::Transpose4x3(skinning.cols, rows);
      for (int row = 0; row < 3; ++row) ozz::math::StorePtrU(rows[row], out + 4 * row);
      out += 12;
    }
  }

  std::optional<Ik> ik;

 private:
  void ToModel(ozz::span<const ozz::math::SoaTransform> locals) {
    anim::LocalToModelJob job;
    job.skeleton = &skeleton_;
    job.input = locals;
    job.output = ozz::make_span(models_);
    if (!job.Run()) Fail("local to model", "failed");
  }

  anim::Skeleton skeleton_;
  std::array<anim::Animation, kClips> clips_;
  std::array<Pose, 2> sampled_;
  Pose blended_;
  std::vector<Matrix> models_;
  std::vector<Matrix> inverse_binds_;
  std::vector<int> skinned_;
};

// Prints the members "names" and "samples" of a JSON object. A name is a list of bytes, which needs no escapes.
void PrintSamples(const Evaluator& evaluator, const std::vector<Gait>& starts, const float* output) {
  std::printf("\"names\":[");
  for (int joint = 0; joint < evaluator.outputs(); ++joint) {
    const char* name = evaluator.output_name(joint);
    std::printf("%s[", joint ? "," : "");
    for (int at = 0; name[at]; ++at) std::printf("%s%d", at ? "," : "", static_cast<unsigned char>(name[at]));
    std::printf("]");
  }
  std::printf("],\"samples\":[");
  for (size_t i = 0; i < starts.size(); ++i) {
    std::printf("%s{\"phase\":%.9g,\"speed\":%.9g,\"speed_change\":%.9g,\"matrices\":[", i ? "," : "",
                starts[i].phase, starts[i].speed, starts[i].speed_change);
    for (int at = 0; at < 12 * evaluator.outputs(); ++at) std::printf("%s%.7g", at ? "," : "", *output++);
    std::printf("]}");
  }
  std::printf("]");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 5) Fail("usage:", "SKELETON WALK JOG SPRINT [CHARACTERS] [FRAMES] [ik]");
  const int count = argc > 5 ? std::atoi(argv[5]) : 10000;
  const int frames = argc > 6 ? std::atoi(argv[6]) : 120;
  if (count < 1 || frames < 1) Fail("CHARACTERS and FRAMES", "must be at least 1");

  Evaluator evaluator(argv + 1, argc > 7);
  const size_t stride = 12 * static_cast<size_t>(evaluator.outputs());
  std::vector<float> output(stride * count);
  const auto crowd = std::make_unique<Character[]>(count);
  std::mt19937 random(1);
  std::uniform_real_distribution<float> unit(0.0f, 1.0f);
  for (int i = 0; i < count; ++i) {
    crowd[i].phase = unit(random);
    crowd[i].speed = 0.01f + 1.98f * unit(random);
    crowd[i].speed_change = (unit(random) - 0.5f) * kDt;
    for (auto& context : crowd[i].contexts) context.Resize(evaluator.joints());
  }

  const std::vector<Gait> starts(crowd.get(), crowd.get() + std::min(count, kPrintedCharacters));

  std::vector<Surroundings> surroundings(evaluator.ik ? count : 0);
  for (Surroundings& around : surroundings) {
    const float slope = std::tan(unit(random) * kSteepest), uphill = unit(random) * kTurn, at = unit(random) * kTurn;
    around = {slope * std::cos(uphill), slope * std::sin(uphill), 3 * std::cos(at), 3 * std::sin(at)};
  }
  const float cosine = std::cos(0.02f), sine = std::sin(0.02f);

  std::vector<double> times;
  for (int frame = -kWarmUpFrames; frame < frames; ++frame) {
    const auto start = std::chrono::steady_clock::now();
    for (auto& [slope_x, slope_z, x, z] : surroundings) {
      const float turned_x = cosine * x - sine * z;
      z = sine * x + cosine * z;
      x = turned_x;
    }
    for (int i = 0; i < count; ++i) {
      Character& character = crowd[i];
      const float next = character.speed + character.speed_change;
      if (next < 0.01f || next > 1.99f) character.speed_change = -character.speed_change;
      character.speed += character.speed_change;
      evaluator.Step(character, evaluator.ik ? &surroundings[i] : nullptr, &output[stride * i]);
    }
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
    if (frame >= 0) times.push_back(took.count() / count);
  }
  std::sort(times.begin(), times.end());
  double sum = 0;
  for (const float value : output) sum += value;
  std::printf("{\"characters\":%d,\"joints\":%d,\"ns_per_character\":{\"min\":%.1f,\"median\":%.1f},\"sum\":%.3f,",
              count, evaluator.outputs(), times.front(), times[times.size() / 2], sum);
  if (const auto& ik = evaluator.ik) {
    std::printf("\"ankle_miss\":%.4f,\"aim_cosine\":%.5f,", ik->largest_ankle_miss, ik->least_aim_cosine);
  }
  PrintSamples(evaluator, starts, output.data());
  std::printf("}\n");
}
