// Prints the dense kernel's GFLOP/s on a layer of 200 by 200, beside the core's peak and an OpenBLAS. The arguments
// are that library's path and the name of its sgemm with 64-bit integers; kernel.py gives NumPy's.
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <iostream>

#include "model/network.h"
#include "numeric/random.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace elsewise::HWY_NAMESPACE {

/// Independent fused multiply-adds in registers, enough to hide their latency. Returns their floating-point operations.
double spin(float* seed) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr int kChains = 12;
  constexpr int kRounds = 20'000;
  const hn::ScalableTag<float> d;
  const auto factor = hn::Set(d, *seed);
  hn::Vec<decltype(d)> sums[kChains];  // NOLINT(modernize-avoid-c-arrays): std::array drops the alignment
  for (int c = 0; c < kChains; ++c) sums[c] = hn::Set(d, static_cast<float>(c));
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 16
    for (auto& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
#pragma GCC unroll 16
  for (const auto& sum : sums) seed[1] += hn::GetLane(sum);
  return 2.0 * kChains * kRounds * static_cast<double>(hn::Lanes(d));
}

}  // namespace elsewise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace elsewise {
namespace {

HWY_EXPORT(spin);

constexpr std::int64_t kWidth = 200;
constexpr int kCalls = 20;
using Sgemm = void (*)(int, int, int, std::int64_t, std::int64_t, std::int64_t, float, const float*, std::int64_t,
                       const float*, std::int64_t, float, float*, std::int64_t);

/// The best rate of each job, which returns its operations. They take turns, so that all see the same noise.
std::vector<double> gigaflops(const std::vector<std::function<double()>>& jobs) {
  std::vector<double> best(jobs.size());
  for (int round = 0; round < 300; ++round) {
    for (std::size_t j = 0; j < jobs.size(); ++j) {
      const auto start = std::chrono::steady_clock::now();
      double operations = 0;
      for (int call = 0; call < kCalls; ++call) operations += jobs[j]();
      const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
      best[j] = std::max(best[j], operations / time.count());
    }
  }
  return best;
}

void measure(Sgemm sgemm) {
  constexpr int kRowMajor = 101;
  constexpr int kAsItIs = 111;
  constexpr std::int64_t kMostRows = 48;
  Network<float> network{kWidth, {}};
  DenseLayer<float>& layer = network.add_layer(0, kWidth, kWidth, true);
  Random random(0);
  for (float& weight : layer.weights) weight = static_cast<float>(random.uniform(-1, 1));
  // No input is zero, so the kernel skips nothing. OpenBLAS gets the same aligned arrays, and adds no bias or ReLU.
  Activations<float> values(network, kMostRows);
  for (std::size_t row = 0; row < kMostRows; ++row)
    std::generate_n(values.row(row), kWidth, [&] { return static_cast<float>(random.uniform(0.5, 1)); });
  const auto stride = static_cast<std::int64_t>(network.wires());
  std::vector seed{0.5F, 0.0F};
  std::cout << "| Batch | Ours | Of the peak | OpenBLAS | Ours over OpenBLAS |\n|---|---|---|---|---|\n";
  for (const std::int64_t rows : {1, 6, 12, 24, 48}) {
    const auto operations = static_cast<double>(2 * rows * kWidth * kWidth);
    const auto peak = [&] { return HWY_DYNAMIC_DISPATCH(spin)(seed.data()); };
    const auto ours = [&] { return values.run(rows), operations; };
    const auto theirs = [&] {
      sgemm(kRowMajor, kAsItIs, kAsItIs, rows, kWidth, kWidth, 1, values.row(0), stride, layer.weights.data(),
            static_cast<std::int64_t>(layer.stride()), 0, values.row(0) + layer.first_output, stride);
      return operations;
    };
    const std::vector<double> rates = gigaflops({peak, ours, theirs});
    std::cout << fmt::format("| {} | {:.0f} | {:.0f}% of {:.0f} | {:.0f} | {:.2f} x |\n", rows, rates[1],
                             100 * rates[1] / rates[0], rates[0], rates[2], rates[1] / rates[2]);
  }
}

}  // namespace
}  // namespace elsewise

int main(int count, char** words) try {
  void* library = count == 3 ? dlopen(words[1], RTLD_NOW) : nullptr;
  void* sgemm = library == nullptr ? nullptr : dlsym(library, words[2]);
  if (sgemm == nullptr) throw std::runtime_error("give the path of an OpenBLAS, and the name of its sgemm");
  elsewise::measure(reinterpret_cast<elsewise::Sgemm>(sgemm));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
#endif
