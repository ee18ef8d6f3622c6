#pragma once

#include <cmath>

#ifdef __CUDACC__
#define OVERLAP_HOST_DEVICE __host__ __device__
#else
#define OVERLAP_HOST_DEVICE
#endif

namespace overlap::kernels::seawater {

struct Fraction {
  double numerator;
  double denominator;
};

/// The equation of state of McDougall, Wright, Jackett and Feistel (2003), arranged for the GPU.
///
/// Density is a ratio of two polynomials in pressure. The constructor works out their coefficients,
/// square root included, so the same water costs five multiply-adds at each further pressure.
class Water {
 public:
  /// Potential temperature in degrees C and salinity in g/g, clamped as the ocean model does.
  OVERLAP_HOST_DEVICE Water(double temperature, double salinity)
      : t_(clamp(temperature, -2, 999)),
        s_(1000 * clamp(salinity, 0, 0.999)),
        root_s_(root(s_)),
        n0_(9.99843699e+2 + t_ * (7.35212840e+0 + t_ * (-5.45928211e-2 + t_ * 3.98476704e-4)) +
            s_ * (2.96938239e+0 + t_ * -7.23268813e-3 + s_ * 2.12382341e-3)),
        n1_(1.04004591e-2 + t_ * t_ * 1.03970529e-7 + s_ * 5.18761880e-6),
        n2_(-3.24041825e-8 + t_ * t_ * -1.23869360e-11),
        d0_(1 +
            t_ * (7.28606739e-3 +
                  t_ * (-4.60835542e-5 + t_ * (3.68390573e-7 + t_ * 1.80809186e-10))) +
            s_ * (2.14691708e-3 + t_ * (-9.27062484e-6 + t_ * t_ * -1.78343643e-10) +
                  root_s_ * (4.76534122e-6 + t_ * t_ * 1.63410736e-9))),
        d2_(t_ * t_ * t_ * -3.03175128e-16),
        d3_(t_ * -1.27934137e-17) {}

  /// Density in kg/m^3 at `p` dbar.
  [[nodiscard]] OVERLAP_HOST_DEVICE Fraction density(double p) const {
    return {n0_ + p * (n1_ + p * n2_), d0_ + p * (5.30848875e-6 + p * (d2_ + p * d3_))};
  }

  /// The derivatives of both polynomials by temperature.
  [[nodiscard]] OVERLAP_HOST_DEVICE Fraction by_temperature(double p) const {
    return {7.35212840e+0 + t_ * (2 * -5.45928211e-2 + t_ * (3 * 3.98476704e-4)) +
                s_ * -7.23268813e-3 + p * t_ * (2 * 1.03970529e-7 + p * (2 * -1.23869360e-11)),
            7.28606739e-3 +
                t_ * (2 * -4.60835542e-5 + t_ * (3 * 3.68390573e-7 + t_ * (4 * 1.80809186e-10))) +
                s_ * (-9.27062484e-6 +
                      t_ * (t_ * (3 * -1.78343643e-10) + root_s_ * (2 * 1.63410736e-9))) +
                p * p * (t_ * t_ * (3 * -3.03175128e-16) + p * -1.27934137e-17)};
  }

  /// The derivatives of both polynomials by salinity in psu.
  [[nodiscard]] OVERLAP_HOST_DEVICE Fraction by_salinity(double p) const {
    return {2.96938239e+0 + t_ * -7.23268813e-3 + s_ * (2 * 2.12382341e-3) + p * 5.18761880e-6,
            2.14691708e-3 + t_ * (-9.27062484e-6 + t_ * t_ * -1.78343643e-10) +
                root_s_ * (1.5 * 4.76534122e-6 + t_ * t_ * (1.5 * 1.63410736e-9))};
  }

 private:
  // Unlike fmin and fmax, this keeps a NaN, and it takes fewer instructions.
  OVERLAP_HOST_DEVICE static double clamp(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
  }

  // CUDA's `sqrt` spends a branch on arguments that the clamp rules out. One cubic step takes the
  // hardware's guess to within a few ulps. The tiny addend keeps that guess finite at zero.
  OVERLAP_HOST_DEVICE static double root(double x) {
#ifdef __CUDA_ARCH__
    double guess = 0;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x + 1e-300));
    const double rough = x * guess;
    const double error = 1 - rough * guess;
    return rough + rough * error * (0.5 + 0.375 * error);
#else
    return sqrt(x);
#endif
  }

  double t_, s_, root_s_;
  double n0_, n1_, n2_;  // the numerator's coefficients, by power of pressure
  double d0_, d2_, d3_;  // the denominator's; that of the first power is a constant
};

}  // namespace overlap::kernels::seawater
