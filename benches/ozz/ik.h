// What the `ik` workload adds to `blend2`, with ozz's jobs: both feet on a plane, and a look along neck and head.
//
// Each job needs model matrices, and changes local rotations. So only the joints beneath each are taken to model space
// again, and the hips are lowered by moving the whole character.

#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "ozz/animation/runtime/ik_aim_job.h"
#include "ozz/animation/runtime/ik_two_bone_job.h"
#include "ozz/animation/runtime/local_to_model_job.h"
#include "ozz/animation/runtime/skeleton.h"
#include "ozz/animation/runtime/skeleton_utils.h"
#include "ozz/base/maths/simd_quaternion.h"
#include "ozz/base/maths/soa_transform.h"

// In model space. The plane goes through the origin.
struct Surroundings {
  float slope_x = 0;
  float slope_z = 0;
  float target_x = 0;
  float target_z = 0;
};

class Ik {
  using Vector = ozz::math::SimdFloat4;
  using Matrix = ozz::math::Float4x4;

 public:
  static constexpr float kTargetHeight = 1.5f;

  // The skeleton must be the reference input's, and `rest` its rest pose in model space.
  Ik(const ozz::animation::Skeleton& skeleton, ozz::span<const Matrix> rest) : skeleton_(skeleton) {
    const char* names[] = {"DEF-thigh.L", "DEF-shin.L", "DEF-foot.L", "DEF-thigh.R",
                           "DEF-shin.R",  "DEF-foot.R", "DEF-neck",   "DEF-head"};
    for (int i = 0; i < 8; ++i) {
      joints_[i] = ozz::animation::FindJoint(skeleton, names[i]);
      if (joints_[i] < 0) std::abort();
      const Matrix to_joint = ozz::math::Invert(rest[joints_[i]]);
      for (int axis = 0; axis < 3; ++axis) axes_[i][axis] = ozz::math::Normalize3(to_joint.cols[axis]);
    }
  }

  // Returns how far the whole character has to be raised.
  float Apply(const Surroundings& around, ozz::span<ozz::math::SoaTransform> locals, ozz::span<Matrix> models) {
    using namespace ozz::math;
    locals_ = locals;
    models_ = models;
    const Vector up = simd_float4::y_axis(), upright = simd_float4::Load(-around.slope_x, 1, -around.slope_z, 0);
    const float secant = GetX(Length3(upright));
    float grounds[2];
    for (int leg = 0; leg < 2; ++leg) {
      const Vector ankle = Model(3 * leg + 2).cols[3];
      grounds[leg] = around.slope_x * GetX(ankle) + around.slope_z * GetZ(ankle);
    }
    const float hips = std::min(grounds[0], grounds[1]);
    for (int leg = 0; leg < 2; ++leg) {
      const float rise = grounds[leg] - hips + GetY(Model(3 * leg + 2).cols[3]) * (secant - 1);
      PlaceFoot(3 * leg, up * simd_float4::Load1(rise), SimdQuaternion::FromVectors(up, upright));
    }
    const Vector target = simd_float4::Load(around.target_x, kTargetHeight - hips, around.target_z, 1);
    for (const int joint : {kNeck, kHead}) {
      Aim(joint, target, up, joint == kNeck ? 0.5f : 1.0f);
    }
    const Vector sight = Normalize3(target - Model(kHead).cols[3]);
    least_aim_cosine = std::min(least_aim_cosine, GetX(Dot3(sight, TransformVector(Model(kHead), axes_[kHead][2]))));
    return hips;
  }

  // They show that the work is done.
  float largest_ankle_miss = 0;
  float least_aim_cosine = 1;

 private:
  static constexpr int kNeck = 6, kHead = 7;

  const Matrix& Model(int joint) const { return models_[joints_[joint]]; }

  void PlaceFoot(int hip, Vector shift, const ozz::math::SimdQuaternion& tilt) {
    using namespace ozz::math;
    const int knee = hip + 1, foot = hip + 2;
    const Vector ahead = TransformVector(tilt, TransformVector(Model(foot), axes_[foot][2]));
    const Vector above = TransformVector(tilt, TransformVector(Model(foot), axes_[foot][1]));
    SimdQuaternion at_hip, at_knee;
    ozz::animation::IKTwoBoneJob job;
    job.target = Model(foot).cols[3] + shift;
    job.pole_vector = TransformVector(Model(knee), axes_[knee][2]) + TransformVector(Model(hip), axes_[hip][2]);
    job.mid_axis = axes_[knee][0];
    job.start_joint = &Model(hip);
    job.mid_joint = &Model(knee);
    job.end_joint = &Model(foot);
    job.start_joint_correction = &at_hip;
    job.mid_joint_correction = &at_knee;
    if (!job.Run()) std::abort();
    Turn(hip, at_hip);
    Turn(knee, at_knee);
    ToModel(hip, joints_[foot]);
    largest_ankle_miss = std::max(largest_ankle_miss, GetX(Length3(Model(foot).cols[3] - job.target)));
    Aim(foot, job.target + ahead, above, 1);
  }

  void Aim(int joint, Vector target, Vector pole, float weight) {
    ozz::math::SimdQuaternion correction;
    ozz::animation::IKAimJob job;
    job.target = target;
    job.forward = axes_[joint][2];
    job.up = axes_[joint][1];
    job.pole_vector = pole;
    job.weight = weight;
    job.joint = &Model(joint);
    job.joint_correction = &correction;
    if (!job.Run()) std::abort();
    Turn(joint, correction);
    ToModel(joint, ozz::animation::Skeleton::kMaxJoints);
  }

  void Turn(int joint, const ozz::math::SimdQuaternion& correction) {
    ozz::math::SoaQuaternion& group = locals_[joints_[joint] / 4].rotation;
    Vector four[4];
    ozz::math::Transpose4x4(&group.x, four);
    four[joints_[joint] % 4] = (ozz::math::SimdQuaternion{four[joints_[joint] % 4]} * correction).xyzw;
    ozz::math::Transpose4x4(four, &group.x);
  }

  void ToModel(int from, int last_joint) {
    ozz::animation::LocalToModelJob job;
    job.skeleton = &skeleton_;
    job.from = joints_[from];
    job.to = last_joint;
    job.input = locals_;
    job.output = models_;
    if (!job.Run()) std::abort();
  }

  const ozz::animation::Skeleton& skeleton_;
  // The hip, knee and foot of each leg, then the neck and the head.
  int joints_[8];
  // For each of those, the character's left, up and ahead at rest, in its own frame.
  Vector axes_[8][3];
  ozz::span<ozz::math::SoaTransform> locals_;
  ozz::span<Matrix> models_;
};
