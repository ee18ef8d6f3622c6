#include "kernels/seawater/reference.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace overlap::kernels::seawater {
namespace {

/// coefficient * t^t_power * sqrt(S)^root_s_power * p^p_power
struct Term {
  double coefficient;
  int t_power;
  int root_s_power;
  int p_power;
};

// McDougall, Wright, Jackett and Feistel (2003).
constexpr std::array<Term, 12> numerator_terms{{
    {9.99843699e+2, 0, 0, 0},
    {7.35212840e+0, 1, 0, 0},
    {-5.45928211e-2, 2, 0, 0},
    {3.98476704e-4, 3, 0, 0},
    {2.96938239e+0, 0, 2, 0},
    {-7.23268813e-3, 1, 2, 0},
    {2.12382341e-3, 0, 4, 0},
    {1.04004591e-2, 0, 0, 1},
    {1.03970529e-7, 2, 0, 1},
    {5.18761880e-6, 0, 2, 1},
    {-3.24041825e-8, 0, 0, 2},
    {-1.23869360e-11, 2, 0, 2},
}};

constexpr std::array<Term, 13> denominator_terms{{
    {1, 0, 0, 0},
    {7.28606739e-3, 1, 0, 0},
    {-4.60835542e-5, 2, 0, 0},
    {3.68390573e-7, 3, 0, 0},
    {1.80809186e-10, 4, 0, 0},
    {2.14691708e-3, 0, 2, 0},
    {-9.27062484e-6, 1, 2, 0},
    {-1.78343643e-10, 3, 2, 0},
    {4.76534122e-6, 0, 3, 0},
    {1.63410736e-9, 2, 3, 0},
    {5.30848875e-6, 0, 0, 1},
    {-3.03175128e-16, 3, 0, 2},
    {-1.27934137e-17, 1, 0, 3},
}};

using Powers = std::array<double, 5>;

Powers powers_of(double x) { return {1, x, x * x, x * x * x, x * x * x * x}; }

template <const auto& Terms>
Density sum(const Powers& t, const Powers& root_s, const Powers& p) {
  Density total{};
#pragma GCC unroll 16
  for (const auto& [coefficient, i, j, k] : Terms) {
    total.value += coefficient * t[i] * root_s[j] * p[k];
    if (i > 0) total.by_temperature += coefficient * i * t[i - 1] * root_s[j] * p[k];
    if (j > 0) total.by_salinity += coefficient * j / 2 * t[i] * root_s[j - 2] * p[k];
  }
  return total;
}

}  // namespace

Density published_density(double temperature, double salinity, double pressure) {
  const Powers t = powers_of(temperature);
  const Powers root_s = powers_of(std::sqrt(salinity));
  const Powers p = powers_of(pressure);
  const Density top = sum<numerator_terms>(t, root_s, p);
  const Density bottom = sum<denominator_terms>(t, root_s, p);
  const double square = bottom.value * bottom.value;
  return {top.value / bottom.value,
          (top.by_temperature * bottom.value - top.value * bottom.by_temperature) / square,
          (top.by_salinity * bottom.value - top.value * bottom.by_salinity) / square};
}

Density model_density(double temperature, double salinity, double pressure) {
  return published_density(std::clamp(temperature, -2.0, 999.0),
                           1000 * std::clamp(salinity, 0.0, 0.999), pressure);
}

}  // namespace overlap::kernels::seawater
