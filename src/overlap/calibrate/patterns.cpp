#include "overlap/calibrate/patterns.hpp"

#include <algorithm>
#include <memory>

#include "overlap/calibrate/probe_kernels.hpp"
#include "overlap/runtime/hold.hpp"

namespace overlap {

Patterns::Patterns(const Rig& rig, const Profile& rough) : Experiments(rig) {
  add_mixes();
  add_read_backs();
  add_gathers();
  add_pitched_copies();
  add_inline_copies();
  add_embedded_copies();
  add_registering();
  add_copy_beside_kernel(rough.alone(Path::CopyIn));
}

void Patterns::add_mixes() {
  for (const std::size_t twelfths : {2, 3, 4, 5, 6, 7, 8, 9, 10}) {
    const Bytes part = rig().first.capacity() / 16;
    const WordTraffic traffic{
        rig().first.pinned(), part * twelfths, rig().second.pinned(), part * (12 - twelfths), {}};
    add({Path::MappedRead,
         [=, this] { move_words(traffic, rig().first.blocks(), rig().first.stream()); },
         [=](Profile& profile, Seconds time) {
           profile.mapped_mixes.push_back({traffic.loads / time, traffic.stores / time});
         }});
  }
}

void Patterns::add_read_backs() {
  const Side& side = rig().second;
  for (const Bytes size : {2_MiB, 6_MiB, 12_MiB, 32_MiB}) {
    add({.path = Path::CopyOut,
         .enqueue = [=, &side] { side.enqueue(Path::CopyIn, size); },
         .record =
             [=](Profile& profile, Seconds time) {
               const double gain = size / time / profile.alone(Path::CopyIn, size);
               profile.read_back.push_back({size, std::max(1.0, gain)});
             },
         .prepare =
             [=, &side] {
               side.enqueue(Path::CopyOut, size);
               OVERLAP_CUDA(cudaStreamSynchronize(side.stream()));
             }});
  }
}

void Patterns::add_gathers() {
  const Bytes size = rig().first.capacity() / 4;
  constexpr std::size_t gathers = 500'000;
  add({Path::MappedRead,
       [=, &side = rig().first] {
         gather_words(side.pinned(), size, gathers, side.blocks(), side.stream());
       },
       [](Profile& profile, Seconds time) {
         profile.gathers_per_second = gathers / time.count();
       }});
}

void Patterns::add_pitched_copies() {
  static constexpr std::size_t pitch = 16384;
  for (const Bytes row : {64_B, 256_B, 512_B, 1_KiB, 2_KiB, 4_KiB, 15_KiB}) {
    const std::size_t rows =
        std::min(rig().first.capacity().count() / pitch, (16_MiB).count() / row.count());
    const auto copy = [=](std::byte* to, const std::byte* from, const Side& side) {
      return [=, &side] {
        OVERLAP_CUDA(cudaMemcpy2DAsync(to, pitch, from, pitch, row.count(), rows, cudaMemcpyDefault,
                                       side.stream()));
      };
    };
    add({Path::CopyIn, copy(rig().first.device(), rig().first.pinned(), rig().first),
         [=](Profile& profile, Seconds time) {
           profile.pitched_copies.push_back({row, row * rows / time, {}});
         }});
    add({Path::CopyOut, copy(rig().second.pinned(), rig().second.device(), rig().second),
         [=](Profile& profile, Seconds time) {
           profile.pitched_copies.back().out = row * rows / time;
         }});
  }
}

/// Finds the largest size that takes `height` times as long as some larger one.
void Patterns::add_cliff(std::initializer_list<Bytes> falling_sizes, double height,
                         Bytes Profile::* limit, const std::function<void(Bytes)>& enqueue) {
  const auto larger = std::make_shared<Seconds>(Seconds::max());
  for (const Bytes size : falling_sizes) {
    add({Path::CopyIn, [=] { enqueue(size); },
         [=](Profile& profile, Seconds time) {
           if (time / height > *larger) profile.*limit = std::max(profile.*limit, size);
           *larger = std::min(*larger, time);
         }});
  }
}

/// A small copy between large ones is slow if it changes engines.
void Patterns::add_inline_copies() {
  add_cliff({64_KiB, 32_KiB, 16_KiB, 8_KiB, 4_KiB, 2_KiB, 1_KiB, 512_B, 128_B}, 1.3,
            &Profile::inline_copy_limit, [&side = rig().first](Bytes size) {
              for (int pair = 0; pair < 16; ++pair) {
                side.enqueue(Path::CopyIn, size);
                side.enqueue(Path::CopyIn, 128_KiB, 128_KiB);
              }
            });
}

/// A copy on an idle stream is slow if the host writes its bytes into the command.
void Patterns::add_embedded_copies() {
  add_cliff({80_KiB, 64_KiB, 48_KiB, 32_KiB, 24_KiB, 16_KiB}, 1.1, &Profile::embedded_copy_limit,
            [&side = rig().first](Bytes size) {
              for (int copy = 0; copy < 16; ++copy) {
                side.enqueue(Path::CopyIn, size);
                OVERLAP_CUDA(cudaStreamSynchronize(side.stream()));
              }
            });
}

void Patterns::add_registering() {
  const Bytes size = rig().first.capacity() / 16;
  add({Path::CopyIn,
       [=, &side = rig().first] {
         OVERLAP_CUDA(cudaHostRegister(side.pageable(), size.count(), cudaHostRegisterMapped));
         OVERLAP_CUDA(cudaHostUnregister(side.pageable()));
       },
       [=](Profile& profile, Seconds time) { profile.registering = size / time; }});
}

void Patterns::add_copy_beside_kernel(Rate copy_rate) {
  const Bytes size = rig().first.capacity() / 4;
  const Seconds each = size / copy_rate;
  add({Path::CopyOut,
       [=, this] {
         hold(rig().second.stream(), each);
         rig().first.enqueue(Path::CopyIn, size);
         OVERLAP_CUDA(cudaEventRecord(copied_.get(), rig().first.stream()));
         OVERLAP_CUDA(cudaStreamWaitEvent(rig().second.stream(), copied_.get()));
       },
       [=](Profile& profile, Seconds time) {
         profile.copy_hidden_by_kernel = std::clamp(2 - time / each, 0.0, 1.0);
       }});
}

}  // namespace overlap
