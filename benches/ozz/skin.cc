// Skins a mesh with ozz-animation 0.16's SkinningJob, for bindings/benches/skin.py, which writes IN and checks OUT.
//
//   skin IN OUT REPEATS
//
// Link it against ozz_geometry and ozz_base from a copy of ozz built elsewhere. It prints the median nanoseconds a
// vertex. As in ozz's own samples, the mesh is in parts by the count of influences, so no vertex pays for a weight of 0.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "ozz/base/maths/simd_math.h"
#include "ozz/geometry/runtime/skinning_job.h"

namespace {

constexpr int kMostInfluences = 4;
// A position and a normal.
constexpr size_t kFloats = 6;

struct Part {
  int influences;
  size_t vertices;
  std::vector<float> shape;
  std::vector<uint16_t> joints;
  // The last of each vertex's is left out, as ozz works it out.
  std::vector<float> weights;
};

template <typename T>
std::vector<T> Read(std::ifstream& in, size_t count) {
  std::vector<T> items(count);
  in.read(reinterpret_cast<char*>(items.data()), count * sizeof(T));
  return items;
}

bool Skin(const Part& part, ozz::span<const ozz::math::Float4x4> matrices, float* out) {
  const size_t floats = kFloats * part.vertices, stride = kFloats * sizeof(float);
  ozz::geometry::SkinningJob job;
  job.vertex_count = static_cast<int>(part.vertices);
  job.influences_count = part.influences;
  job.joint_matrices = matrices;
  job.joint_indices = ozz::make_span(part.joints);
  job.joint_indices_stride = part.influences * sizeof(uint16_t);
  job.joint_weights = ozz::make_span(part.weights);
  job.joint_weights_stride = (part.influences - 1) * sizeof(float);
  job.in_positions = {part.shape.data(), floats};
  job.in_normals = {part.shape.data() + 3, floats - 3};
  job.out_positions = {out, floats};
  job.out_normals = {out + 3, floats - 3};
  job.in_positions_stride = job.in_normals_stride = job.out_positions_stride = job.out_normals_stride = stride;
  return job.Run();
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return std::fputs("usage: skin IN OUT REPEATS\n", stderr), 2;
  std::ifstream in(arguments[1], std::ios::binary);
  const std::vector<uint32_t> sizes = Read<uint32_t>(in, 2 + kMostInfluences);
  const size_t poses = sizes[0], joints = sizes[1];
  const auto matrices = Read<ozz::math::Float4x4>(in, poses * joints);
  std::vector<Part> parts;
  size_t vertices = 0;
  for (int influences = 1; influences <= kMostInfluences; ++influences) {
    const size_t own = sizes[1 + influences];
    if (own == 0) continue;
    parts.push_back({influences, own, Read<float>(in, kFloats * own), Read<uint16_t>(in, influences * own),
                     Read<float>(in, (influences - 1) * own)});
    vertices += own;
  }
  if (!in) return std::fprintf(stderr, "%s cannot be read\n", arguments[1]), 1;

  std::vector<float> skinned(poses * vertices * kFloats);
  std::vector<double> times;
  for (int repeat = 0; repeat < std::max(1, std::atoi(arguments[3])); ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    float* out = skinned.data();
    for (size_t pose = 0; pose < poses; ++pose) {
      for (const Part& part : parts) {
        if (!Skin(part, {&matrices[pose * joints], joints}, out)) return std::fputs("ozz refused the job\n", stderr), 1;
        out += kFloats * part.vertices;
      }
    }
    times.push_back(std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  std::printf("%f\n", times[times.size() / 2] / static_cast<double>(poses * vertices));
  std::ofstream(arguments[2], std::ios::binary)
      .write(reinterpret_cast<const char*>(skinned.data()), skinned.size() * sizeof(float));
}
